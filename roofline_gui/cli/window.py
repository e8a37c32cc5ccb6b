"""`roofline [FILE]`: the window, or where there is no display, the same figures as text."""

import argparse
import os
import sys
from pathlib import Path

from roofline_gui.cli import options
from roofline_gui.core.errors import RooflineError

_NO_WINDOW = "ROOFLINE_NO_WINDOW"
"""Set by `make run` to the reason, where it knows that Qt cannot start."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="any file that the program reads")
    options.add_input_flags(parser)
    options.add_machine_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.file and not args.file.exists():
        hint = "" if args.file.suffix else " It is no command either: see roofline --help."
        raise RooflineError(f"{args.file}: there is no such file.{hint}")
    if reason := _why_no_window():
        print(f"{reason}, so no window can open. Here is the calculation.\n")
        return _print_instead(args)
    from roofline_gui.cli.loading import load, with_flags
    from roofline_gui.document.state import State
    from roofline_gui.ui.shell.app import run_window

    overrides = (args.sheet, args.header_row, args.map, args.no_fold, args.set, args.machine, args.precision)
    if args.file is None:
        return run_window(with_flags(State(), args))
    if not any((*overrides, args.peak, args.bandwidth)):
        return run_window(path=args.file)
    state, warnings = load(args)
    return run_window(state, args.file, warnings)


def _why_no_window() -> str | None:
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform.startswith("linux") and not has_display:
        return "There is no display"
    return os.environ.get(_NO_WINDOW) or None


def _print_instead(args: argparse.Namespace) -> int:
    from roofline_gui.cli import analyze, calc

    command = analyze if args.file else calc
    parser = argparse.ArgumentParser()
    command.configure(parser)
    defaults = parser.parse_args(["--", str(args.file)] if args.file else [])
    status: int = command.run(argparse.Namespace(**vars(defaults) | vars(args)))
    return status
