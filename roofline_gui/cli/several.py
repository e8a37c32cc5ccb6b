"""What `compare` and `sweep` share: several machines on the way in, and a table of their own on the way out."""

import argparse
import csv
import math
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

from roofline_gui.analysis.grids import Grid
from roofline_gui.analysis.measures import Reading
from roofline_gui.analysis.scenarios import column_of, keep_all, remove_scenario
from roofline_gui.chart.overlay import Overlay
from roofline_gui.cli import options
from roofline_gui.cli.loading import load, with_flags
from roofline_gui.cli.text import aligned
from roofline_gui.cli.wording import with_flags as with_words
from roofline_gui.document.clipboard_text import outgoing
from roofline_gui.document.machine_edits import add_machine
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import State
from roofline_gui.formats.json_report import print_json

Records = Sequence[Sequence[Reading]]
"""The rows of a CSV file, headers first."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    options.add_input_flags(parser)
    options.add_machine_flags(parser, several=True)
    options.add_output_flags(parser)


def load_machines(args: argparse.Namespace) -> tuple[State, list[int], list[str]]:
    """The state, the columns of the `--machine` flags in their order, and warnings.

    Those machines take the place of the file's. The first is active and the baseline, so `--peak` applies to it.
    """
    if not args.machines:
        state, warnings = load(args)
        return state, [], warnings
    from roofline_gui.formats.machine_files import find_machine

    state, warnings = load(_without(args, precision=None, peak=None, bandwidth=None))
    warnings = [warning for warning in warnings if "--machine" not in with_words(warning)]
    ids: list[str] = []
    for name in args.machines:
        machine = find_machine(name, warnings.extend)
        column = column_of(state, machine)
        if column is None or state.machines[column].base.id in ids:
            state, column = add_machine(state, machine), len(state.machines)
        ids.append(state.machines[column].base.id)
    recalculator = Recalculator()
    for column in reversed(range(len(state.machines))):
        if state.machines[column].base.id not in ids:
            state = remove_scenario(recalculator.evaluate(state), column)
    columns = [[scenario.base.id for scenario in state.machines].index(each) for each in ids]
    state = keep_all(replace(state, active=columns[0], baseline=columns[0]))
    return with_flags(state, _without(args, set=())), columns, warnings


def _without(args: argparse.Namespace, **blanks: object) -> argparse.Namespace:
    changed = copy(args)
    vars(changed).update(blanks)
    return changed


def grid_text(grid: Grid) -> str:
    return aligned(grid.texts(), grid.left)


def deliver(
    args: argparse.Namespace,
    snapshot: Snapshot,
    report: dict[str, object],
    records: Records,
    overlay: Overlay,
    paragraphs: Iterable[str],
    warnings: Sequence[str],
) -> int:
    """Write the `-o` files and print the results. A .csv gets `records`, not the kernels."""
    report = {**report, "warnings": list(map(with_words, warnings))}
    options.write_outputs(args, snapshot, report, overlay, partial(_write_records, records))
    options.warn(warnings)
    if args.json:
        print_json(report)
    else:
        print("\n\n".join(paragraphs))
    return 0


def _write_records(records: Records, path: Path) -> None:
    from roofline_gui.formats.files import replacing

    def field(value: Reading) -> str:
        return "" if isinstance(value, float) and not math.isfinite(value) else outgoing(value)

    with replacing(path) as temporary, temporary.open("w", -1, "utf-8-sig", "replace", "") as file:
        csv.writer(file).writerows(map(field, record) for record in records)
