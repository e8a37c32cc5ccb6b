"""The flags that several commands share, and what they do to a document."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from roofline_gui.cli.wording import with_flags
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import Unit, UnitError, read_quantity

if TYPE_CHECKING:
    from roofline_gui.chart.overlay import Overlay
    from roofline_gui.document.snapshot import Snapshot


def add_machine_flags(parser: argparse.ArgumentParser, several: bool = False) -> None:
    """With `several`, `--machine` can be repeated and goes to `machines`."""
    help = "a preset, such as h100-sxm, or a machine file; add +sustained for its published sustained figures"
    if several:
        parser.add_argument("--machine", dest="machines", action="append", default=[], metavar="ID|FILE", help=help)
    else:
        parser.add_argument("--machine", metavar="ID|FILE", help=help)
    parser.add_argument("--precision", metavar="P", help="the document's precision, such as bf16")
    parser.add_argument("--peak", metavar="X", help="peak compute: TFLOP/s, or with a unit")
    parser.add_argument("--bandwidth", metavar="X", help="memory bandwidth: TB/s, or with a unit")


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook to read")
    parser.add_argument("--header-row", type=int, metavar="N", help="the row that holds the headers; 0 for none")
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="FIELD=COLUMN[:UNIT]",
        help="say what a column is: name, group, count, precision, flops, bytes, bytes.ROLE, time, intensity, "
        "performance or bandwidth; own to keep it as it is, skip to leave it out. COLUMN may be A+B, and UNIT may "
        "end in total or each. Also decimal=comma or decimal=point",
    )
    parser.add_argument("--no-fold", action="store_true", help="keep a profile's repeated launches as separate rows")
    add_set_flag(parser)


def add_set_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="override a parameter")


def add_output_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, in FLOP, bytes and seconds")
    parser.add_argument(
        "-o",
        dest="outputs",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="also write .xlsx, .csv, .json, .roofline, .png, .svg or .pdf; repeatable",
    )
    parser.add_argument("--values-only", action="store_true", help="write .xlsx with values in place of formulas")


def pairs(items: Iterable[str], flag: str) -> dict[str, str]:
    """`NAME=VALUE` arguments by name."""
    found = {}
    for item in items:
        name, equals, value = item.partition("=")
        if not equals or not name.strip():
            raise RooflineError(f"{flag} takes NAME=VALUE, not '{item}'.")
        found[name.strip()] = value.strip()
    return found


def flag_value(flag: str, text: str, unit: Unit) -> float:
    try:
        return read_quantity(text, unit)[0]
    except UnitError as error:
        raise RooflineError(f"{flag}: {error}.") from None


def positive_flag(flag: str, text: str, unit: Unit) -> float:
    value = flag_value(flag, text, unit)
    if value <= 0:
        raise RooflineError(f"{flag} must be above zero, and is {text}.")
    return value


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"warning: {with_flags(warning)}", file=sys.stderr)


def write_outputs(
    args: argparse.Namespace,
    snapshot: "Snapshot",
    report: object,
    overlay: "Overlay | None" = None,
    write_csv: Callable[[Path], None] | None = None,
) -> None:
    """Write each `-o` file. `report` is what a .json gets, and `write_csv` stands in for the kernel table's."""
    for path in args.outputs:
        source = getattr(args, "file", None)
        suffix = path.suffix.lower()
        if source and suffix != ".roofline" and path.exists() and path.samefile(source):
            raise RooflineError(f"{path}: this is the file that was read, which is never written to.")
        if suffix == ".json":
            from roofline_gui.formats.json_report import write_json

            write_json(report, path)
        elif suffix == ".csv" and write_csv:
            write_csv(path)
        elif suffix in (".png", ".svg", ".pdf"):
            from roofline_gui.ui.plot.export import write_picture

            write_picture(snapshot, path, overlay)
        else:
            from roofline_gui.formats.writing import write_file

            warn(write_file(snapshot, path, values_only=args.values_only))
