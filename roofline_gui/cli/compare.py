"""`roofline compare`: a file's workload on several machines."""

import argparse

from roofline_gui.cli import options
from roofline_gui.cli.documents import deliver, figure_keywords, open_document
from roofline_gui.services.comparing import WHAT_IFS


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_file_flags(parser, several=True)
    parser.add_argument(
        "--what-if",
        action="append",
        default=[],
        choices=WHAT_IFS,
        help="add the baseline again, with 1.5 times its bandwidth or compute, at FP8, with half the bytes, or with "
        "twice its link speed; repeatable",
    )
    parser.add_argument("--rank", action="store_true", help="also put every preset in order")
    parser.add_argument(
        "--sensitivity", type=float, metavar="PERCENT", help="also show the gain from raising each roof of the baseline"
    )


def run(args: argparse.Namespace) -> int:
    study = open_document(args).compare(
        args.machines, what_if=args.what_if, rank=args.rank, sensitivity=args.sensitivity, **figure_keywords(args)
    )
    return deliver(args, study)
