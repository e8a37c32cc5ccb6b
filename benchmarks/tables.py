"""Seeded kernel tables, in memory and as files."""

import csv

import numpy as np

from roofline_gui.document.book import Book
from roofline_gui.document.edits import fill_down
from roofline_gui.document.machine_edits import pick_machine
from roofline_gui.document.state import KERNELS, Parameter, State, table_of
from roofline_gui.document.table import Column, Table
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.model_config import load_model
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula
from roofline_gui.workloads.builder import add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS

TITLES = ("Kernel", "Group", "GFLOP", "GB", "Time (ms)")
KEYS = ("name", "group", "flops", "bytes.memory", "time")


def columns(count):
    """Intensities over five decades, each measured at 5% to 95% of its roof on the example machine."""
    random = np.random.default_rng(1)
    data = (10 ** random.uniform(-2, 1, count)).round(6)
    work = (data * 10 ** random.uniform(-1, 4, count)).round(6)
    time = (np.maximum(work / 990, data / 3.3) / random.uniform(0.05, 0.95, count)).round(6)
    names = np.array([f"kernel {number}" for number in random.permutation(count).tolist()], object)
    groups = np.array([f"group {number}" for number in range(12)], object)[random.integers(0, 12, count)]
    return names, groups, work, data, time


def rows(count):
    return zip(*(column.tolist() for column in columns(count)), strict=True)


def state(count):
    return State(kernels=Table.of(dict(zip(KEYS, map(Column, columns(count)), strict=True))))


def llm_state():
    state = pick_machine(State(), find_machine("h100-sxm"))
    request = read_request(BUILDERS["llm"], {"model": "llama-3-70b", "tp": "8", "batch": "32"}, state, load_model, True)
    return add_workload(state, request).state


def _gemms(count):
    """Names and sides of square weights, and for a batch of 8 their GFLOP and GB."""
    sides = np.random.default_rng(1).integers(2, 20_000, count).astype(float)
    return columns(count)[0], sides, 2 * 8 * sides**2 / 1e9, 2 * (sides**2 + 2 * 8 * sides) / 1e9


def _gemm_formulas(side, batch):
    return f"=2*{batch}*{side}^2/1E9", f"=2*({side}^2+2*{batch}*{side})/1E9"


def formula_state(count, live=True):
    """With two formulas filled down, or with their values."""
    table = Table.of(dict(zip(("name", "own.Side", "flops", "bytes.memory"), map(Column, _gemms(count)), strict=True)))
    state = State(table, table_of([Parameter("batch", 8.0), Parameter("spare", 1.0)]))
    side = Address(KERNELS, 1, Book(state).kernels.index["own.Side"]).local
    for column, text in enumerate(_gemm_formulas(side, "batch") if live else (), 1):
        state = fill_down(state, Address(KERNELS, 1, column), Formula(text), np.arange(1, count + 1))
    return state


def formula_xlsx(folder, count):
    """The same table, with each cell's formula written out and its value stored."""
    import xlsxwriter

    if not (path := folder / f"formulas-{count}.xlsx").exists():
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet("Kernels")
            book.add_worksheet("Inputs").write_row(0, 0, ["Batch", 8])
            sheet.write_row(0, 0, ["Kernel", "Side", "GFLOP", "GB"])
            for row, (name, side, *values) in enumerate(
                zip(*(each.tolist() for each in _gemms(count)), strict=True), 1
            ):
                sheet.write_row(row, 0, [name, side])
                for column, text in enumerate(_gemm_formulas(f"B{row + 1}", "Inputs!$B$1"), 2):
                    sheet.write_formula(row, column, text, None, values[column - 2])
    return path


def csv_file(folder, count):
    if not (path := folder / f"{count}.csv").exists():
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([TITLES, *rows(count)])
    return path


def xlsx_file(folder, count):
    import xlsxwriter

    if not (path := folder / f"{count}.xlsx").exists():
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([TITLES, *rows(count)]):
                sheet.write_row(number, 0, row)
    return path
