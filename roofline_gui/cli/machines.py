"""`roofline machines`: the presets, or one machine with the source of each figure."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from roofline_gui.cli.output import show, show_json, warn
from roofline_gui.core.display import format_quantity, significant
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.core.machine import EXAMPLE_MACHINE, MEMORY, Machine
from roofline_gui.core.precision import precision_label
from roofline_gui.core.units import Kind
from roofline_gui.formats import machine_toml
from roofline_gui.formats.json_report import machine_json
from roofline_gui.formats.machine_text import figure_rows, rests_on_estimate
from roofline_gui.formats.plain_text import aligned
from roofline_gui.formats.presets import load_presets, own_folder
from roofline_gui.services.machines import check_machine_target, named_machine, write_machine


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("machine", nargs="?", metavar="ID|FILE", help="a preset, a file, or one part of it: FILE#PART")
    add_machine_outputs(parser)


def add_machine_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, in FLOP, bytes and seconds")
    help = "also write the machine as .toml, .json or .roofline; repeatable"
    parser.add_argument("-o", dest="outputs", action="append", default=[], type=Path, metavar="FILE", help=help)


def run(args: argparse.Namespace) -> int:
    if args.machine is None:
        if args.outputs:
            raise RooflineError("-o writes one machine: name it, as in 'roofline machines h100-sxm -o mine.toml'.")
        return _list(args.json)
    machine, notes, inputs = named_machine(args.machine)
    for path in args.outputs:
        check_machine_target(path, inputs)
    report = sourced_json(machine)
    for path in args.outputs:
        write_machine(machine, path, report)
    warn(notes)
    if args.json:
        show_json(report)
    else:
        show(*_described(machine))
    return 0


def sourced_json(machine: Machine) -> dict[str, object]:
    sources = {key: vars(source) for key, source in machine.sources.items()}
    return machine_json(machine) | {"note": machine.note, "sustained": dict(machine.achieved), "sources": sources}


def _list(as_json: bool) -> int:
    presets = load_presets()
    warn(presets.problems)
    machines = (EXAMPLE_MACHINE, *presets.machines)
    if as_json:
        show_json({"machines": [machine_json(machine) for machine in machines]})
        return 0
    rows = [["Id", "Name", "Precision", "Peak", "", "Memory", "", "Ridge"], *map(_summary, machines)]
    legend = "~ An estimate. 'roofline machines ID' gives every figure with its source."
    show(aligned(rows, left=(0, 1, 2, 4, 6)), f"{legend}\nYour own presets go in {own_folder()}")
    return 0


def _summary(machine: Machine) -> list[str]:
    precision = machine.usual_precision
    return [
        machine.id,
        machine.name,
        precision_label(precision),
        format_quantity(machine.peak(precision), Kind.RATE),
        "~" * rests_on_estimate(machine, f"peak.{precision}"),
        format_quantity(machine.bandwidth(MEMORY), Kind.BANDWIDTH),
        "~" * rests_on_estimate(machine, f"bandwidth.{MEMORY}"),
        significant(machine.ridge_point()),
    ]


def _described(machine: Machine) -> Iterator[str]:
    yield aligned([[line] for line in (f"{machine.name} ({machine.id})", machine.note) if line])
    yield aligned([("Figure", "Value", "Source"), *figure_rows(machine)], left=(0, 2))
    if machine.peaks and MEMORY in machine.tiers:
        peaks = [
            field_key(key).member for key in machine_toml.stated_figures(machine) if field_key(key).family == "peak"
        ]
        ridges = (f"{precision_label(p)} {significant(machine.ridge_point(p))}" for p in peaks)
        yield f"Ridge points (FLOP/B): {', '.join(ridges)}"
