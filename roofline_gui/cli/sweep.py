"""`roofline sweep`: a file's workload over a range of one input, or the value that meets a goal."""

import argparse

from roofline_gui.cli import options
from roofline_gui.cli.documents import deliver, figure_keywords, open_document
from roofline_gui.core.errors import RooflineError


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_file_flags(parser, several=True)
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="NAME=RANGE",
        help="a parameter or an input cell, and its values: batch=1:1024 doubles, batch=8:64:8 goes in steps, "
        "batch=1,8,16 lists them. Without it: the sweep saved in the file",
    )
    parser.add_argument(
        "--show",
        action="append",
        default=[],
        metavar="RESULT",
        help="time, throughput, a row of the Summary by its key or its name, or a cell; repeatable",
    )
    parser.add_argument(
        "--seek",
        metavar="GOAL",
        help="also find the smallest value in the range that meets a goal: compute-bound, or a time such as 5ms",
    )
    parser.add_argument(
        "--kernel",
        metavar="NAME",
        help="the kernel that --seek makes compute-bound; the one that takes longest unless set",
    )
    parser.add_argument("--largest", action="store_true", help="make --seek find the largest value")
    parser.add_argument(
        "--plot", action="store_true", help="make a picture show the result against the input, and not the roofline"
    )


def run(args: argparse.Namespace) -> int:
    if len(args.vary) > 1:
        raise RooflineError("A sweep varies one input. Fix the others with --set.")
    vary, values = next(iter(options.pairs(args.vary, "--vary").items()), (None, ""))
    asked = {"seek": args.seek, "kernel": args.kernel, "largest": args.largest, "plot": args.plot}
    document = open_document(args)
    study = document.sweep(vary, values, machines=args.machines, show=args.show, **asked, **figure_keywords(args))
    return deliver(args, study)
