"""`roofline [FILE]`: the window, or where there is no display, the same figures as text."""

import argparse
import gc
import os
import sys
from pathlib import Path

from roofline_gui.cli import options
from roofline_gui.cli.output import show
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.garbage import uncollected

_NO_WINDOW = "ROOFLINE_NO_WINDOW"
"""Set by `make run` to the reason, where it knows that Qt cannot start."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="any file that the program reads")
    options.add_input_flags(parser)
    options.add_machine_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.file and not os.path.exists(args.file):
        hint = "" if args.file.suffix else " It is no command either: see roofline --help."
        raise RooflineError(f"{args.file}: there is no such file.{hint}")
    if reason := _why_no_window():
        show(f"{reason}, so no window can open. Here is the calculation.\n")
        return _print_instead(args)
    with uncollected():
        from roofline_gui.ui.starting import import_qt

        import_qt()
        from roofline_gui.ui.shell.app import run_window

        gc.freeze()

    reading = (args.sheet, args.header_row is not None, args.map, args.no_fold, args.update_presets)
    if not any((*reading, args.set, args.machine, args.precision, args.peak, args.bandwidth)):
        return run_window(path=args.file)
    from roofline_gui.api.functions import new
    from roofline_gui.cli.documents import machine_keywords, open_document
    from roofline_gui.services.editing import with_parameters

    if args.file:
        loaded = open_document(args, **machine_keywords(args)).loaded
    else:
        loaded = new(**machine_keywords(args)).loaded
        loaded = loaded.changed(with_parameters(loaded.state, options.pairs(args.set, "--set")))
    return run_window(loaded.state, args.file, loaded.history, loaded.inputs)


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
