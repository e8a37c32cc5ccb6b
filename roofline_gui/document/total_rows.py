"""A total that is typed or pasted into the kernel table is no kernel. It goes to Summary, so nothing counts twice."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell, Quantity
from roofline_gui.document.edits import set_cells
from roofline_gui.document.sheets.kernels import NAMED_COLUMNS, KernelSheet
from roofline_gui.document.sheets.summary import VALUE
from roofline_gui.document.state import KERNELS, SUMMARY, State
from roofline_gui.formula.address import LAST_ROW, Address, Reference, column_letters
from roofline_gui.formula.parse import Call, Formula
from roofline_gui.formula.rewrite import map_references, rehomed

TOTAL_WORDS = r"(?:grand |sub-? ?)?totals?|gesamt(?:summe|ergebnis)?|summe|totale|合计|总计|合計|итого"
_TOTAL = re.compile(rf"\W*(?:{TOTAL_WORDS})\W*", re.I)
_MAYBE_TOTAL = re.compile(r"\W*(?:sum|σ|∑|all|overall|average|avg|(?:geo)?mean|median|min|max|count|total .*)\W*", re.I)
"""Kernels have these names too, so the row's formulas decide."""

_PLAIN = {"SUM": "Sum", "AVERAGE": "Average", "MEDIAN": "Median", "MIN": "Least", "MAX": "Most", "COUNT": "Count"}
"""These pass over text, so they can read a whole column with its title."""
_SUMMARISING = re.compile(r"SUM.*|AVERAGE.*|COUNT.*|M(IN|AX)(A|IFS)?|MEDIAN|SUBTOTAL|GEOMEAN|HARMEAN|STDEV.*|VAR.*")


def is_total_label(text: str) -> bool:
    return _TOTAL.fullmatch(text) is not None


def _in_table(formula: Formula, home: str) -> list[Reference]:
    return [each for each in formula.references() if (each.sheet or home) == KERNELS]


def _sums_up(cell: Cell, column: int, rows: int) -> bool:
    """Whether a cell in a table with so many other rows is a function of several of them, or adds them all."""
    if not isinstance(cell, Formula):
        return False
    references = _in_table(cell, KERNELS)
    if any(map(_SUMMARISING.fullmatch, cell.functions())):
        if any(each.is_range and each.left == each.right for each in references):
            return True
        return len({each.top for each in references}) > 1 or not NAMED_COLUMNS.keys().isdisjoint(cell.names())
    return "+" in cell.text and len({each.top for each in references if each.left == column}) >= max(rows, 2)


def _plain(formula: Formula) -> tuple[str, Reference] | None:
    """The word for a formula such as `=SUM(D2:D9)`, and its range."""
    match [part for part in formula.parsed.parts if str(part).strip()]:
        case ["=", Call() as call, Reference() as area, ")"] if call.function in _PLAIN and area.left == area.right:
            return _PLAIN[call.function], area
    return None


def _with_total(state: State, column: int, cell: Cell, label: str, last: int) -> State:
    """`last` is the last row that holds a kernel. A total of all kernels goes on to take in new ones."""
    book = Book(state)
    spec, word = book.kernels.specs[column], None
    if isinstance(cell, Formula):
        if plain := _plain(cell):
            word, area = plain
            if area.top <= 1 and area.bottom >= last:
                cell = map_references(cell, lambda each: each._replace(top=0, bottom=LAST_ROW, fixed=(True, False) * 2))
        cell = rehomed(cell, KERNELS, SUMMARY)
        if cell in book.summary.table["value"].formulas.values():
            return state
    unit = spec.symbol if word != "Count" and (word or not isinstance(cell, Formula)) else None
    value = cell.value if isinstance(cell, Quantity) else cell
    line = (f"{label.strip(' :') or word or 'Total'} of {spec.title}", value, unit or None)
    return set_cells(state, SUMMARY, {(book.summary.rows, place): each for place, each in enumerate(line)})


def with_column_sums(state: State, columns: Sequence[int]) -> State:
    for column in columns:
        letters = column_letters(column)
        state = _with_total(state, column, Formula(f"=SUM({letters}:{letters})"), "", 0)
    return state


def _total_in(sheet: KernelSheet, row: int, label: str) -> tuple[str, dict[int, Cell]] | None:
    """The label and the other cells of a row that is a total."""
    cells = {sheet.index[key]: column[row - 1] for key, column in sheet.table.columns.items()}
    cells = {column: cell for column, cell in sorted(cells.items()) if cell is not None}
    if isinstance(cells.get(0), str):
        label = str(cells.pop(0))
    if is_total_label(label):
        return label, cells
    is_total = cells and all(_sums_up(cell, column, sheet.rows - 2) for column, cell in cells.items())
    return (label, cells) if is_total and (not label or _MAYBE_TOTAL.fullmatch(label)) else None


def without_totals(state: State, rows: Iterable[int], label: str = "") -> State:
    """With the totals among some rows of Kernels moved to Summary. `label` stands for a name that they lack.

    A row that is left empty goes only at the table's end, so that no kernel slides under the cell being typed in.
    """
    sheet = Book(state).kernels
    found = {row: total for row in rows if 1 < row < sheet.rows and (total := _total_in(sheet, row, label))}
    if not found:
        return state
    last = sheet.rows - 1
    while last in found:
        last -= 1
    for row, (name, cells) in found.items():
        for column, cell in cells.items():
            state = _with_total(state, column, cell, name, last)
        state = set_cells(state, KERNELS, {(row, column): None for column in (0, *cells)})
    return replace(state, kernels=state.kernels.take(np.arange(last))) if last + 1 < sheet.rows else state


class ColumnTotal(NamedTuple):
    """A row of the user's own on Summary that sums up a column of Kernels."""

    word: str
    """What it is of the whole column, or else its formula."""
    column: int
    address: Address
    has_unit: bool
    """Whether it is in the column's unit."""


def column_totals(book: Book) -> list[ColumnTotal]:
    sheet, totals = book.summary, []
    for row, formula in sheet.table["value"].formulas.items():
        if sheet.table["key"][row] is not None or not (references := _in_table(formula, SUMMARY)):
            continue
        typed, plain = rehomed(formula, SUMMARY, KERNELS), _plain(formula)
        if _sums_up(typed, column := references[0].left, 2):
            word = plain[0] if plain and plain[1].whole_columns else typed.text
            address = Address(SUMMARY, sheet.offset + row, VALUE)
            totals.append(ColumnTotal(word, column, address, plain is not None and plain[0] != "Count"))
    return totals
