"""Importing and exporting large tables."""

import csv

import openpyxl
import xlsxwriter
from python_calamine import CalamineWorkbook

from benchmarks import tables
from benchmarks.measuring import Row, median_seconds
from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.reading import read_file
from roofline_gui.formats.writing import write_file


def imported(path, count):
    assert evaluate(read_file(path).state).totals.rows == count


def bare_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        list(csv.reader(file))


def kernel_cells(path, count):
    """The Kernels sheet of an export, as rows of content and stored value, from its first row and the document."""
    snapshot = evaluate(tables.state(count))
    sheet = openpyxl.load_workbook(path, read_only=True)["Kernels"]
    width, book = len(next(sheet.values)), snapshot.book.kernels
    assert width == book.columns, "the export has columns that the baseline would not write"
    everything = snapshot.state.kernels.ids + 1
    values = zip(*(snapshot.column("Kernels", column, everything).tolist() for column in range(width)), strict=True)
    templates = [book.templates.get(key) for key in book.keys]
    return [
        [(template and template.format(row=number), value) for template, value in zip(templates, row, strict=True)]
        for number, row in enumerate(values, 2)
    ]


def bare_export(path, cells):
    """With XlsxWriter's quickest settings."""
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(cells, 1):
            for column, (formula, value) in enumerate(row):
                if formula:
                    sheet.write_formula(number, column, formula, None, value)
                elif value:
                    sheet.write(number, column, value)


def measure(folder):
    book = tables.xlsx_file(folder, 100_000)
    ours, bare = median_seconds(
        lambda: imported(book, 100_000), lambda: CalamineWorkbook.from_path(book).get_sheet_by_index(0).to_python()
    )
    yield Row("import 100,000 rows of .xlsx", ours, "python-calamine's bare read", bare, 2)
    text = tables.csv_file(folder, 1_000_000)
    ours, bare = median_seconds(lambda: imported(text, 1_000_000), lambda: bare_csv(text))
    yield Row("import 1,000,000 rows of CSV", ours, "list(csv.reader(…))", bare, 2)
    snapshot, export = evaluate(tables.state(100_000)), folder / "export.xlsx"
    write_file(evaluate(tables.state(20_000)), export)
    cells = kernel_cells(export, 100_000)
    ours, bare = median_seconds(
        lambda: write_file(snapshot, export), lambda: bare_export(folder / "bare.xlsx", cells), repeats=3, warm_up=False
    )
    yield Row("export 100,000 rows with formulas", ours, "a bare XlsxWriter loop", bare, 1.3)
