"""The flags that several commands share."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import Unit, UnitError, read_quantity


def add_file_flags(parser: argparse.ArgumentParser, several: bool = False) -> None:
    """All those of a command that reads a file."""
    parser.add_argument("file", type=Path, metavar="FILE")
    add_input_flags(parser)
    add_machine_flags(parser, several)
    add_output_flags(parser)


def add_all_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="on a terminal too, print every kernel and every warning")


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
        help="say what a column is: name, group, count, precision, kind, flops, bytes, bytes.ROLE, time, intensity, "
        "performance or bandwidth; own to keep it as it is, skip to leave it out. COLUMN may be A+B, and UNIT may "
        "end in total or each. Also decimal=comma or decimal=point",
    )
    parser.add_argument(
        "--no-fold", action="store_true", help="give a row to each launch of a profile, or operator of a model"
    )
    parser.add_argument(
        "--update-presets", action="store_true", help="give a saved document today's presets in place of its copies"
    )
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


def pairs(items: Iterable[str], flag: str, form: str = "NAME=VALUE") -> dict[str, str]:
    """`NAME=VALUE` arguments by name."""
    found = {}
    for item in items:
        name, equals, value = item.partition("=")
        if not equals or not name.strip():
            raise RooflineError(f"{flag} takes {form}, not '{item}'.")
        found[name.strip()] = value.strip()
    return found


def positive_flag(flag: str, text: str, unit: Unit) -> float:
    try:
        value, _ = read_quantity(text, unit)
    except UnitError as error:
        raise RooflineError(f"{flag}: {error}.") from None
    if value <= 0:
        raise RooflineError(f"{flag} must be above zero, and is {text}.")
    return value
