"""`roofline build`: kernel rows from a shape."""

import argparse
import textwrap
from typing import Any

from roofline_gui.api.functions import build
from roofline_gui.cli import options
from roofline_gui.cli.documents import deliver, machine_keywords
from roofline_gui.cli.output import show
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.messages import Argument, Message
from roofline_gui.formats.model_config import model_presets
from roofline_gui.workloads.builder import Builder
from roofline_gui.workloads.catalog import BUILDERS
from roofline_gui.workloads.options import MODEL, Option

_HELP_WIDTH, _HELP_INDENT = 100, 23


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=BUILDERS, metavar="KIND", help=", ".join(BUILDERS))
    parser.add_argument("values", nargs="*", metavar="key=value", help="a number, a choice, or =FORMULA")
    parser.add_argument("--keys", action="store_true", help="explain the keys that KIND takes")
    options.add_set_flag(parser)
    options.add_machine_flags(parser)
    options.add_output_flags(parser)
    options.add_all_flag(parser)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    lines = (_hanging(kind, " ".join(option.key for option in each.options)) for kind, each in BUILDERS.items())
    parser.epilog = "keys:\n" + "\n".join(lines)


def run(args: argparse.Namespace) -> int:
    builder = BUILDERS[args.kind]
    if args.keys:
        show("\n".join(_hanging(option.key, _explained(builder, option)) for option in builder.options))
        return 0
    keys: dict[str, Any] = options.pairs(args.values, f"build {args.kind}")
    if flags := [key for key in keys if key in ("machine", "precision", "peak", "bandwidth", "parameters")]:
        raise RooflineError(Message(f"{args.kind} has no parameter '{flags[0]}'. Use ", Argument(flags[0]), "."))
    return deliver(
        args, build(args.kind, parameters=options.pairs(args.set, "--set"), **machine_keywords(args), **keys)
    )


def _explained(builder: Builder, option: Option) -> str:
    choices = list(model_presets(builder.kind)) if option.key == MODEL else option.choices
    parts = [option.help, f"One of {', '.join(choices)}." if choices else ""]
    if isinstance(option.default, str):
        parts.append(f"Default: {option.default}.")
    elif isinstance(option.default, int | float):
        parts.append(f"Default: {option.written(float(option.default))}.")
    return " ".join(filter(None, parts))


def _hanging(title: str, text: str) -> str:
    first = f"  {title} ".ljust(_HELP_INDENT)
    return textwrap.fill(
        text, _HELP_WIDTH, initial_indent=first, subsequent_indent=" " * _HELP_INDENT, break_on_hyphens=False
    )
