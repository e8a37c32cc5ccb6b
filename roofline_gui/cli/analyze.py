"""`roofline analyze`: a file's kernels on a machine."""

import argparse

from roofline_gui.cli import options
from roofline_gui.cli.documents import deliver, machine_keywords, open_document


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_file_flags(parser)
    options.add_all_flag(parser)


def run(args: argparse.Namespace) -> int:
    return deliver(args, open_document(args, **machine_keywords(args)))
