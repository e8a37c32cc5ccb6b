"""`roofline search`: the best values of a file's inputs, on each of several machines."""

import argparse

from roofline_gui.cli import options
from roofline_gui.cli.documents import deliver, figure_keywords, open_document
from roofline_gui.core.errors import RooflineError

_REPEATED = {
    "--vary": (
        "NAME=RANGE",
        "a parameter or an input cell, and its values: batch=1:512 doubles, batch=8:64:8 goes in steps, tp=1,2,4 "
        "lists them. Without it: the search saved in the file, or its workload's usual one",
    ),
    "--where": ("CONDITION", 'such as "expected_time_per_token<=33ms", with <=, >=, <, > or ='),
    "--price": ("ID=AMOUNT", "a machine's price for one device and one hour"),
    "--show": ("RESULT", "a further result to list"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_file_flags(parser, several=True)
    for flag, (metavar, help) in _REPEATED.items():
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=f"{help}; repeatable")
    for flag in ("--maximize", "--minimize"):
        help = "the goal: a fact, a total, a parameter or a cell"
        parser.add_argument(flag, action="append", default=[], metavar="RESULT", help=help)
    parser.add_argument(
        "--x", metavar="RESULT", help="the trade-off's horizontal axis; a condition's result unless set"
    )
    parser.add_argument("--y", metavar="RESULT", help="its vertical axis; the goal unless set")


def run(args: argparse.Namespace) -> int:
    if len(args.maximize + args.minimize) > 1:
        raise RooflineError("A search has one goal. Give the others limits with --where.")
    if len(vary := options.pairs(args.vary, "--vary")) < len(args.vary):
        raise RooflineError("--vary names one input twice. Give it one range.")
    study = open_document(args).search(
        vary,
        machines=args.machines,
        where=args.where,
        maximize=next(iter(args.maximize), None),
        minimize=next(iter(args.minimize), None),
        prices=options.pairs(args.price, "--price"),
        x=args.x,
        y=args.y,
        show=args.show,
        **figure_keywords(args),
    )
    return deliver(args, study)
