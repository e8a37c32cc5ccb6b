"""`roofline report`: a file's answer, for someone else to read."""

import argparse
from pathlib import Path

from roofline_gui.analysis.report.data import SUBJECTS
from roofline_gui.cli import options
from roofline_gui.cli.documents import figure_keywords, open_document
from roofline_gui.cli.output import show, warn
from roofline_gui.core.display import listed
from roofline_gui.services.reporting import files_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "-o",
        dest="outputs",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="write .pdf, .html or .md; repeatable. Without it, Markdown is printed",
    )
    parser.add_argument("--title", metavar="TEXT", help="in place of the title that is saved with the document")
    parser.add_argument("--note", metavar="TEXT", help="your own words, under the title")
    parser.add_argument("--about", choices=SUBJECTS, help="unless set, the first of these that the document has")
    parser.add_argument(
        "--price", action="append", default=[], metavar="ID=AMOUNT", help="for one device and one hour; repeatable"
    )
    options.add_input_flags(parser)
    options.add_machine_flags(parser, several=True)
    parser.epilog = "Give --machine several times to compare machines."


def run(args: argparse.Namespace) -> int:
    document = open_document(args, machine=args.machines[0] if len(args.machines) == 1 else None)
    written = document.report(
        *args.outputs,
        title=args.title,
        note=args.note,
        about=args.about,
        machines=args.machines,
        prices=options.pairs(args.price, "--price"),
        **figure_keywords(args),
    )
    warn(written.notes)
    files = [str(file) for path in args.outputs for file in files_of(path)]
    show(f"Wrote {listed(files)}." if files else written.markdown.rstrip())
    return 0
