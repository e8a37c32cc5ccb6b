"""Filled-down formulas in workbooks: each is read, held and written once."""

import gc
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter

from roofline_gui.core.garbage import uncollected
from roofline_gui.document.edits import set_parameter, type_into
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import KERNELS
from roofline_gui.formats.reading import read_file
from roofline_gui.formats.spreadsheets.grid import Grid
from roofline_gui.formats.writing import write_file
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula
from tests.document.test_runs import document, filled, is_one_formula, typed

ROWS = 100


def workbook(path, stored=True, gap=None):
    """Kernel n does 3n MFLOP, and moves n GB up to the 50th and 1 GB after. The table starts at B3."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        book.add_worksheet("Inputs").write_row("A1", ["Batch", 3])
        sheet.write_row("B3", ["Kernel", "Size", "MFLOP", "GB"])
        for n in range(1, ROWS + 1):
            row = n + 3 + (gap is not None and n > gap)
            sheet.write_row(f"B{row}", [f"k{n}", n])
            sheet.write_formula(f"D{row}", f"=Inputs!$B$1*C{row}", None, 3 * n * stored)
            sheet.write_formula(
                f"E{row}", f"=IF(C{row}<=50,D{row}/Inputs!$B$1,1)", None, (n if n <= 50 else 1) * stored
            )
    return path


def respelled(path, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(new_path := path.with_stem("respelled"), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if name.endswith("sheet1.xml") else old.read(name))
    return new_path


def shared(xml):
    xml = re.sub(r"<f>(Inputs!\$B\$1\*C4)</f>", r'<f t="shared" ref="D4:D103" si="0">\1</f>', xml)
    return re.sub(r"<f>Inputs[^<]*</f>", '<f t="shared" si="0"/>', xml)


SPELLINGS = {
    "written out": lambda path: workbook(path),
    "with no stored values": lambda path: workbook(path, stored=False),
    "round a blank row": lambda path: workbook(path, gap=60),
    "shared": lambda path: respelled(workbook(path), shared),
    "on many lines": lambda path: respelled(workbook(path), lambda xml: shared(xml).replace("><f", ">\n<f")),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_imported_column_is_one_formula(spelling, tmp_path):
    imported = read_file(SPELLINGS[spelling](tmp_path / "table.xlsx"))
    assert any(line.startswith("Kept 200 formulas alive.") for line in imported.report.read)
    assert is_one_formula(imported.state, "flops") and is_one_formula(imported.state, "bytes.memory")
    kernels = evaluate(set_parameter(imported.state, "Batch", 6.0)).kernels
    assert kernels.flops == pytest.approx([6e6 * n for n in range(1, ROWS + 1)])
    assert kernels.bytes["memory"] == pytest.approx([1e9 * (n if n <= 50 else 1) for n in range(1, ROWS + 1)])


def test_a_copy_whose_stored_value_is_another_keeps_that_value(tmp_path):
    path = respelled(workbook(tmp_path / "table.xlsx"), lambda xml: xml.replace("1)</f><v>7</v>", "1)</f><v>9</v>"))
    imported = read_file(path)
    column = imported.state.kernels["bytes.memory"]
    assert (column[6], column.runs.count) == (9, ROWS - 1)
    assert any("1 formula (E10)" in line for line in imported.report.assumed)


def test_an_export_writes_each_cells_formula_and_comes_back_the_same(tmp_path):
    state = filled(document(), "own.x", '=IFS({n}2>3,"many",TRUE,{y}2)', range(1, 101))
    state = type_into(state, Address(KERNELS, 50, 2), "=B51*2")
    write_file(evaluate(state), path := tmp_path / "export.xlsx")
    sheet = openpyxl.load_workbook(path)["Kernels"]
    assert [sheet[cell].value for cell in ("C2", "C51", "C101")] == ["=B2+1", "=B51*2", "=B101+1"]
    assert openpyxl.load_workbook(path, data_only=True)["Kernels"]["C101"].value == 201
    again = read_file(path)
    assert typed(again.state) == typed(state) and not again.report.assumed
    assert is_one_formula(again.state, "flops") and again.state.kernels["bytes.memory"][49] == Formula("=B51*2")


def test_an_import_leaves_no_cells_for_the_garbage_collector(tmp_path):
    """Collecting those of a long table would hold up the window, at some time after the import."""

    def grids():
        return sum(type(each) is Grid for each in gc.get_objects())

    path = workbook(tmp_path / "book.xlsx")
    with uncollected():
        before = grids()
        read_file(path)
        assert grids() == before
