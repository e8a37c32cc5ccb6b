"""`roofline calibrate`: a machine's expected times, fitted to a file's measurements."""

import argparse
from pathlib import Path

from roofline_gui.cli import options
from roofline_gui.cli.documents import machine_keywords, open_document
from roofline_gui.cli.machines import add_machine_outputs
from roofline_gui.cli.output import show, show_json, tell, warn
from roofline_gui.core.units import MS
from roofline_gui.formats.presets import own_preset_path, save_preset
from roofline_gui.services.machines import check_machine_target


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    options.add_input_flags(parser)
    options.add_machine_flags(parser)
    parser.add_argument(
        "--step", metavar="TIME", help="scale to the whole workload's measured time: ms, or with a unit"
    )
    parser.add_argument("--name", help="what to call the machine")
    parser.add_argument("--save", action="store_true", help="save it among your presets, over any of the same name")
    add_machine_outputs(parser)


def run(args: argparse.Namespace) -> int:
    step = None if args.step is None else options.positive_flag("--step", args.step, MS) * MS.scale
    document = open_document(args, **machine_keywords(args))
    for path in args.outputs:
        check_machine_target(path, document.loaded.inputs)
    calibrated = document.calibrate(step=step, name=args.name)
    warn(document.loaded.warnings)
    if args.json:
        show_json(calibrated.results())
    else:
        show(str(calibrated))
    for path in args.outputs:
        calibrated.save(path)
    if args.save:
        id = save_preset(calibrated.machine).id
        tell(f"Saved in {own_preset_path(calibrated.machine.name)}. Use it with --machine {id}")
    elif not args.outputs and not args.json:
        show("\nNothing was saved: --save keeps it among your presets, and -o FILE.toml writes it.")
    return 0
