"""From flags to the Python interface, and from what that returns to files and the terminal."""

import argparse
import sys
from typing import Any

from roofline_gui.api import functions
from roofline_gui.api.document import RooflineDocument
from roofline_gui.api.shown import MOST_KERNELS, MOST_WARNINGS, Shown
from roofline_gui.cli.options import pairs, positive_flag
from roofline_gui.cli.output import printing, show_json, warn
from roofline_gui.cli.wording import as_flag
from roofline_gui.core.units import TB_S, TFLOP_S
from roofline_gui.services.exporting import check_target


def figure_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """A bare number is in the Calculator's unit here, and in base units in Python, so it is given its unit."""
    keywords = {"precision": args.precision}
    for name, unit in (("peak", TFLOP_S), ("bandwidth", TB_S)):
        if (text := getattr(args, name)) is not None:
            keywords[name] = f"{positive_flag(f'--{name}', text, unit)!r} {unit.symbol}"
    return keywords


def machine_keywords(args: argparse.Namespace) -> dict[str, Any]:
    return {"machine": args.machine or None, **figure_keywords(args)}


def open_document(args: argparse.Namespace, **keywords: Any) -> RooflineDocument:
    return functions.open(
        args.file,
        parameters=pairs(args.set, "--set"),
        sheet=args.sheet,
        header_row=args.header_row,
        columns=pairs(args.map, "--map"),
        fold=not args.no_fold,
        update_presets=args.update_presets,
        **keywords,
    )


def write_outputs(args: argparse.Namespace, shown: Shown) -> None:
    """Write each `-o` file, or none where one of them is plainly refused."""
    shown.wording = as_flag
    for path in args.outputs:
        check_target(shown.findings, path)
    for path in args.outputs:
        warn(shown.save(path, values_only=args.values_only))


def deliver(args: argparse.Namespace, shown: Shown) -> int:
    """Write the `-o` files and print the results. A terminal gets what a person can read, unless `--all` is given."""
    write_outputs(args, shown)
    brief = not getattr(args, "all", False)
    warn(shown.findings.warnings(MOST_WARNINGS if brief and sys.stderr.isatty() else None))
    if args.json:
        show_json(shown.results())
    else:
        with printing():
            sys.stdout.writelines(shown.text_pieces(MOST_KERNELS if brief and sys.stdout.isatty() else None))
            print()
    return 0
