"""Short ways to write a table to a file and see how it reads."""

import math
import re
from pathlib import Path

import openpyxl
import pytest

from roofline_gui.cli.wording import with_flags
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.kernel_inputs import KernelInputs
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.sheets.kernels import KernelSheet
from roofline_gui.formats.imported import ReadOptions
from roofline_gui.formats.reading import read_file

TYPED = Path(__file__).parent / "typed"
FAULTS = Path(__file__).parent / "faults"
THREE = [("decode", 66, 11, 4.5), ("batch 64", 4224, 11, 5.25), ("copy", 0, 2.5, 0.8)]
"""The kernels of the typed samples, in GFLOP, GB and ms."""
HEADER = ("Kernel", "GFLOPs", "GBytes", "Time (ms)")


def read(path, sheet=None, header_row=None, **mapping):
    return read_file(path, ReadOptions(sheet, header_row, {k.replace("__", "."): v for k, v in mapping.items()}))


def kernels_of(imported):
    """Name, GFLOP, GB and ms of each row, with None for blank."""
    state = imported.state
    has_formulas = any(column.formulas for column in state.kernels.columns.values())
    k = evaluate(state).kernels if has_formulas else KernelInputs().read(KernelSheet(state), {})
    columns = (k.flops / 1e9, k.bytes["memory"] / 1e9, k.measured_time * 1e3)
    return [(name, *(None if math.isnan(v) else v for v in row)) for name, *row in zip(k.name, *columns, strict=True)]


def about(rows, rel=1e-12):
    return [(name, *(value and pytest.approx(value, rel=rel) for value in values)) for name, *values in rows]


def said(imported):
    return "\n".join(map(with_flags, imported.report.warnings))


def refused_with(pattern):
    """Expects a refusal that matches, as the command line words it."""
    return pytest.raises(RooflineError, check=lambda error: bool(re.search(pattern, with_flags(error.message))))


def write_book(path, **sheets):
    """With formulas that have no stored values."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(path)
    return path
