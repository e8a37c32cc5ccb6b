"""Printing a large table, beside reading it."""

import os
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace

import roofline_gui as roofline
from benchmarks import tables
from benchmarks.measuring import Row, medians, seconds
from roofline_gui.cli.documents import deliver

_FLAGS = SimpleNamespace(outputs=[], json=False)


def printing_seconds(path, **keywords):
    """All that `roofline analyze` does once the file is read: results, advice, warnings, layout and writing."""
    document = roofline.open(path, **keywords)
    with open(os.devnull, "w", encoding="utf-8") as sink, redirect_stdout(sink), redirect_stderr(sink):
        return seconds(lambda: deliver(_FLAGS, document))


def measure(folder):
    path = tables.csv_file(folder, 100_000)
    ours, reading = medians(lambda: printing_seconds(path), lambda: seconds(lambda: roofline.open(path)))
    yield Row("print 100,000 rows", ours, "reading them from CSV", reading, 1)
