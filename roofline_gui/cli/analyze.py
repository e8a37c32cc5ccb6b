"""`roofline analyze`: a file's kernels on a machine."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from roofline_gui.analysis.advice import advice_json, advice_lines, advise_calculator, advise_workload
from roofline_gui.cli import options
from roofline_gui.cli.loading import load
from roofline_gui.cli.text import aligned, machine_line
from roofline_gui.cli.wording import with_flags
from roofline_gui.core import explain
from roofline_gui.core.display import counted, format_quantity, general, significant
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.names import short_name
from roofline_gui.core.roofline import Results
from roofline_gui.core.units import Kind
from roofline_gui.document.cells import as_number, show
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.result_columns import MAIN
from roofline_gui.document.sheets.summary import SummarySheet
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import SUMMARY
from roofline_gui.document.totals_line import totals_line
from roofline_gui.formats.json_report import print_json, workload_json
from roofline_gui.formula.address import Address
from roofline_gui.formula.values import Value

_SHOWN = ("intensity", "attainable", "time", "achieved", "share_of_roof")
_LONGEST_FIGURE = 24
"""A Summary value that is longer is a sentence, and gets a line of its own."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    options.add_input_flags(parser)
    options.add_machine_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    state, warnings = load(args)
    return present(args, evaluate(state), warnings)


def present(args: argparse.Namespace, snapshot: Snapshot, warnings: Sequence[str] = ()) -> int:
    """Print a document's results as the output flags ask, and write its `-o` files."""
    warnings = [*map(with_flags, warnings), *_row_warnings(snapshot)]
    wants_json = args.json or any(path.suffix.lower() == ".json" for path in args.outputs)
    advice = advise_workload(snapshot) if not snapshot.on_calculator else advise_calculator(snapshot)
    report = workload_json(snapshot, warnings) | {"advice": advice_json(advice)} if wants_json else None
    options.write_outputs(args, snapshot, report)
    options.warn(warnings)
    if args.json:
        print_json(report)
    else:
        print("\n\n".join(filter(None, [*_paragraphs(snapshot), "\n".join(advice_lines(advice))])))
    return 0


def _row_warnings(snapshot: Snapshot) -> Iterator[str]:
    results = snapshot.results if not snapshot.on_calculator else snapshot.calculator

    def place(row: int) -> str:
        return f"row {row + 2} ({short_name(name)})" if (name := results.kernels.name[row]) else f"row {row + 2}"

    if snapshot.on_calculator and snapshot.calculator_problem:
        yield f"Calculator: {snapshot.calculator_problem}"
    for row in np.flatnonzero(snapshot.has_problem).tolist():
        yield f"Kernels {place(row)}: {snapshot.problem(row)}"
    for text, holds in explain.remarks(results):
        more = f" and {counted(int(holds.sum()) - 1, 'other')}" if holds.sum() > 1 else ""
        yield (
            f"Kernels {place(int(holds.argmax()))}{more}: {text}"
            if not snapshot.on_calculator
            else f"Calculator: {text}"
        )
    if snapshot.measured_elsewhere:
        yield snapshot.measured_elsewhere


def _paragraphs(snapshot: Snapshot) -> Iterator[str]:
    yield machine_line(snapshot.machine, snapshot.precision)
    if snapshot.on_calculator:
        yield _table(snapshot.calculator)
        return
    yield _table(snapshot.results)
    yield totals_line(snapshot)
    rows = range(SummarySheet.offset, snapshot.book.summary.rows)
    facts = [_fact(*(snapshot.value(Address(SUMMARY, row, column)) for column in range(3))) for row in rows]
    yield aligned([fact for fact in facts if 0 < len(fact[1]) <= _LONGEST_FIGURE], left=(0, 2))
    yield "\n".join(aligned([[f"{label}: {text}"]]) for label, text, _ in facts if len(text) > _LONGEST_FIGURE)


def _fact(label: Value, value: Value, unit: Value) -> list[str]:
    is_bytes = isinstance(value, float) and unit == "B"
    return [
        show(label),
        *(format_quantity(as_number(value), Kind.BYTES).split() if is_bytes else map(show, (value, unit))),
    ]


def _table(results: Results) -> str:
    """Columns that are blank throughout are left out."""
    k = results.kernels
    figures = [("Work", k.flops, Kind.WORK)]
    figures += [("Data" if r == MEMORY else results.machine.label(r), b, Kind.BYTES) for r, b in results.moved.items()]
    figures += [("Measured", k.measured_time, Kind.TIME)]
    figures += [(c.title, c.compute(results), c.unit.kind) for c in MAIN if c.key in _SHOWN and c.unit]
    columns = [["Kernel", *map(short_name, k.name.tolist())]]
    if not np.isnan(k.count).all():
        columns.append(["Count", *map(general, k.launches.tolist())])
    for title, values, kind in figures:
        # Infinity in an input stands for a cell that could not be read.
        numbers = (values if kind is Kind.INTENSITY else np.where(np.isinf(values), np.nan, values)).tolist()
        texts = (
            list(map(significant, numbers)) if kind is Kind.INTENSITY else [format_quantity(n, kind) for n in numbers]
        )
        if any(texts):
            columns.append([title, *texts])
    columns.append(["Verdict", *results.verdict.tolist()])
    return aligned([row for row in zip(*columns, strict=True) if any(row)], left=(0, len(columns) - 1))
