"""`roofline measure`: this computer's own roofs."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace

from roofline_gui.cli.machines import add_machine_outputs, sourced_json
from roofline_gui.cli.output import show, show_json, tell, warn
from roofline_gui.core.display import counted, format_quantity
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import Kind
from roofline_gui.formats.plain_text import aligned
from roofline_gui.formats.presets import own_preset_path, save_preset
from roofline_gui.measure.plan import SECONDS
from roofline_gui.measure.results import HEADERS, Measurement, Reading, size_text
from roofline_gui.measure.runner import CHILD_FLAG, measure
from roofline_gui.services.machines import check_machine_target, write_machine

_BAR = 24
_LONGEST_S = 3600


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="how many to use; one for each core unless set")
    parser.add_argument("--seconds", type=float, default=SECONDS, metavar="S", help="about how long to take (20)")
    parser.add_argument("--name", help="what to call the machine")
    parser.add_argument("--save", action="store_true", help="save it among your presets, over any of the same name")
    add_machine_outputs(parser)
    parser.add_argument(CHILD_FLAG, action="store_true", help=argparse.SUPPRESS)


def _show_progress(share: float) -> None:
    if sys.stderr.isatty():
        tell(f"\rMeasuring: {share:4.0%} (Ctrl+C cancels)", end="")


def run(args: argparse.Namespace) -> int:
    if args.child:
        from roofline_gui.measure.child import serve

        return serve()
    if not 0 < args.seconds <= _LONGEST_S:
        raise RooflineError(f"--seconds must be above zero and at most {_LONGEST_S}.")
    for path in args.outputs:
        check_machine_target(path)
    try:
        measured = measure(_show_progress, args.threads, args.seconds)
    finally:
        if sys.stderr.isatty():
            tell("\r" + " " * 40, end="\r")
    machine = measured.machine()
    machine = replace(machine, name=(args.name or "").strip() or machine.name)
    report = sourced_json(machine) | {
        "readings": [_reading_json(reading) for reading in measured.readings],
        "warnings": measured.warnings,
    }
    # The figures are printed first, so that a file that cannot be written does not lose them.
    warn(measured.warnings)
    if args.json:
        show_json(report)
    else:
        show(machine.name, *_tables(measured), *filter(None, [measured.calibration_text()]))
    for path in args.outputs:
        write_machine(machine, path, report)
    if args.save:
        id = save_preset(machine).id
        tell(f"Saved in {own_preset_path(machine.name)}. Use it with --machine {id}")
    elif not args.outputs and not args.json:
        show("\nNothing was saved: --save keeps it among your presets, and -o FILE.toml writes it.")
    return 0


def _reading_json(reading: Reading) -> dict[str, object]:
    probe = reading.probe
    return {
        "pattern": probe.pattern,
        "threads": probe.threads,
        "role": probe.role,
        "bytes_per_thread": probe.size or None,
        "best": reading.best,
        "spread": reading.spread,
        "repeats": reading.rates,
    }


def _tables(measured: Measurement) -> Iterator[str]:
    yield aligned([HEADERS, *(reading.cells for reading in measured.roofs)], left=(0, 1))
    curves = [{r.probe.size: r.best for r in measured.curve(threads)} for threads in measured.thread_counts]
    rows = [["Set per thread", *(f"Read on {counted(n, 'thread')}" for n in measured.thread_counts), ""]]
    highest = max(curves[0].values())
    for size in sorted({size for curve in curves for size in curve}):
        rates = (format_quantity(curve[size], Kind.BANDWIDTH) if size in curve else "" for curve in curves)
        rows.append([size_text(size), *rates, "#" * round(_BAR * curves[0].get(size, 0) / highest)])
    yield aligned(rows, left=(len(curves) + 1,))
