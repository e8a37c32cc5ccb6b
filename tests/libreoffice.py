"""LibreOffice as the oracle for exported workbooks.

    before, after = recalculate(program("soffice"), tmp_path, path, (path, {"Calculator!B3": 4.95}))
    assert after["Calculator!B11"] == pytest.approx(29.7)
    assert differences(before, snapshot) == []

Starting it takes seconds, so give one call all the workbooks of a test module.
"""

import atexit
import math
import re
import shutil
import subprocess
import tempfile
import zipfile
from functools import cache
from itertools import zip_longest
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl

from roofline_gui.document.cells import Use
from roofline_gui.document.sheets.kernels import REMARKS
from roofline_gui.formula.address import Address, parse_reference
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import CellError

_MODULE = """<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
Dim Book
Function Setting(key, value)
  Dim made As New com.sun.star.beans.PropertyValue
  made.Name = key : made.Value = value : Setting = made
End Function
Function Sheet(title)
  Sheet = Book.Sheets.getByName(title)
End Function
Function At(title, cells)
  At = Sheet(title).getCellRangeByName(cells)
End Function
Sub Main
On Error GoTo Done
{}
Done:
End Sub
</script:module>
"""


def _rows(sheet):
    """LibreOffice may state a size that runs to the sheet's last row."""
    sheet.reset_dimensions()
    rows = list(sheet.values)
    while rows and not any(value is not None for value in rows[-1]):
        rows.pop()
    width = max(map(len, rows), default=0)
    return [["" if value is None else value for value in row] + [""] * (width - len(row)) for row in rows]


class Values:
    """The values that a workbook stores. Blank is "", and an error is its code."""

    def __init__(self, path):
        self.path = path
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        self.sheets = {sheet.title: _rows(sheet) for sheet in book}
        self._names = {name: each.attr_text for name, each in book.defined_names.items()}
        book.close()

    def __getitem__(self, place):
        """By `Kernels!B2`, by an `Address`, or by a defined name."""
        sheet, row, column, *_ = parse_reference(self._names.get(place, str(place)))
        rows = self.sheets[sheet]
        return rows[row][column] if row < len(rows) and column < len(rows[row]) else ""


@cache
def _profile():
    """A profile of its own keeps it from joining a LibreOffice that the user has open."""
    folder = Path(tempfile.mkdtemp(prefix="roofline-libreoffice-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def run(soffice, *arguments):
    command = [soffice, f"-env:UserInstallation={_profile().as_uri()}", "--headless", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, timeout=600)


def convert(soffice, folder, paths, suffix="xlsx"):
    """Open each file and save it in `folder`, as it is. Returns the new files."""
    run(soffice, "--convert-to", suffix, "--outdir", folder, *paths)
    converted = [Path(folder, f"{path.stem}.{suffix}") for path in paths]
    assert all(path.exists() for path in converted), "LibreOffice could not open one of the files"
    return converted


def edited(path, changes, target):
    """A copy with some cells set and, because openpyxl keeps none, without stored values."""
    book = openpyxl.load_workbook(path)
    for place, value in changes.items():
        sheet, _, cell = str(place).rpartition("!")
        book[sheet][cell] = value
    book.save(target)
    return target


def _without_values(path, target):
    """Much quicker than openpyxl, where nothing is to be changed."""
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(target, "w") as copy:
        for name in source.namelist():
            cells = re.sub(rb'(?: t="\w+")?(><f[^>]*/>|><f[^>]*>[^<]*</f>)<v>[^<]*</v>', rb"\1", source.read(name))
            assert not re.search(rb"(</f>|<f [^>]*/>)<v", cells)
            copy.writestr(name, cells)
    return target


def recalculate(soffice, folder, *workbooks):
    """The `Values` that LibreOffice works out for each workbook: a path, or a path and the cells to set first."""
    work = Path(tempfile.mkdtemp(dir=folder))
    jobs = [each if isinstance(each, tuple) else (each, {}) for each in workbooks]
    bare = [
        edited(path, changes, work / f"{index}.xlsx") if changes else _without_values(path, work / f"{index}.xlsx")
        for index, (path, changes) in enumerate(jobs)
    ]
    return [Values(path) for path in convert(soffice, work / "recalculated", bare)]


def run_basic(soffice, lines):
    """Run lines of Basic, which may use `Book`, `Setting`, `Sheet` and `At`. An error ends them in silence."""
    module = _profile() / "user" / "basic" / "Standard" / "Module1.xba"
    if not module.exists():
        run(soffice, "--terminate_after_init")
    module.write_text(_MODULE.format(escape(lines)), "utf-8")
    run(soffice, "macro:///Standard.Module1.Main")


def by_hand(soffice, folder, *jobs):
    """Open each workbook as it is, change it as a person would, and save it. Returns the new files.

    A job is a path and lines of Basic, in which `Sheet("Kernels")` is a sheet and `At("Kernels", "B2")` a range.
    """
    saved = [Path(tempfile.mkdtemp(dir=folder), path.name) for path, _ in jobs]
    steps = [
        f'Book = StarDesktop.loadComponentFromURL("{path.as_uri()}", "_blank", 0, Array(Setting("Hidden", True)))\n'
        f"{lines}\n"
        f'Book.storeToURL("{target.as_uri()}", Array(Setting("FilterName", "Calc MS Excel 2007 XML")))\n'
        "Book.close(True)"
        for (path, lines), target in zip(jobs, saved, strict=True)
    ]
    run_basic(soffice, "\n".join(steps))
    assert all(path.exists() for path in saved), "one of the lines of Basic failed"
    return saved


def agree(theirs, ours):
    """To 1e-9 for numbers and exactly for text. Any error stands for any other."""
    if isinstance(ours, CellError):
        return isinstance(theirs, str) and theirs.startswith("#")
    if isinstance(ours, float) and not isinstance(theirs, str):
        return math.isclose(theirs, ours, rel_tol=1e-9)
    return theirs == ("" if ours is None else ours)


def stale_values(stored, recalculated):
    """Every cell, on any sheet, whose stored value is not what its formula gives."""
    return [
        f"{Address(name, row, column)}: {ours!r} is stored, and it gives {theirs!r}"
        for name, rows in stored.sheets.items()
        for row, (our_row, their_row) in enumerate(zip_longest(rows, recalculated.sheets[name], fillvalue=()))
        for column, (ours, theirs) in enumerate(zip_longest(our_row, their_row, fillvalue=""))
        if not agree(theirs, float(ours) if type(ours) is int else ours)
    ]


def differences(values, snapshot):
    """Every result or formula of the document's sheets on which the workbook disagrees, in words."""
    found = []
    for sheet in snapshot.book:
        for column in range(sheet.columns):
            if sheet is snapshot.book.kernels and sheet.keys[column] == REMARKS:
                continue
            for row in range(sheet.rows):
                if sheet.spec(row, column).use is Use.RESULT or isinstance(sheet.cell(row, column), Formula):
                    address = Address(sheet.name, row, column)
                    if not agree(values[address], ours := snapshot.value(address)):
                        found.append(f"{address} ({sheet.spec(row, column).title}): {values[address]!r}, not {ours!r}")
    return found
