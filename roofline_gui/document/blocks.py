"""Sets of cells as the user sees them: only visible rows and columns, in the order shown."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Quantity, show
from roofline_gui.document.edits import set_cells
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.sheets.kernels import SINCE_BEFORE
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS, State
from roofline_gui.formula.address import Address, Area, Reference
from roofline_gui.formula.parse import Formula

_CHUNK_ROWS = 2_000
_LONGEST = 8


@dataclass(frozen=True, eq=False)
class Block:
    sheet: str
    rows: Rows
    columns: Sequence[int]

    def chunks(self, progress: Progress = no_progress) -> Iterator["Block"]:
        """Stretches of its rows, short enough not to hold up another thread."""
        for start in range(0, len(self.rows), _CHUNK_ROWS):
            progress(start / len(self.rows))
            yield Block(self.sheet, self.rows[start : start + _CHUNK_ROWS], self.columns)

    def reference(self, home: str, book: Book) -> str:
        """How a formula on sheet `home` names these cells. Those that the view has brought together are listed."""
        rows = np.sort(self.rows)
        is_sorted = not np.array_equal(rows, self.rows)
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if is_sorted else [rows]
        names = {area: name for name, area in book.parameters.names().items()}
        columns = np.sort(self.columns)
        spans = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
        areas = [
            Area(self.sheet, int(run[0]), int(span[0]), int(run[-1]), int(span[-1])) for span in spans for run in runs
        ]
        sheet = None if self.sheet == home else self.sheet
        return ",".join(names.get(a) or str(Reference(sheet, *a[1:], is_range=a[1:3] != a[3:])) for a in areas)


def clear(state: State, blocks: Sequence[Block]) -> State:
    for block in blocks:
        sheet = Book(state)[block.sheet]
        rows = block.rows[block.rows < sheet.rows]
        if block.sheet == KERNELS:
            kernels = Book(state).kernels
            state = kernels.with_table(kernels.table.cleared([kernels.keys[c] for c in block.columns], rows - 1))
        else:
            columns = [column for column in block.columns if column < sheet.columns]
            state = set_cells(state, block.sheet, {(row, column): None for row in rows.tolist() for column in columns})
    return state


class Statistics(NamedTuple):
    filled: int
    numbers: int
    total: float


def statistics(snapshot: Snapshot, blocks: Sequence[Block]) -> Statistics:
    """For the status bar. A cell in two of the blocks counts once."""
    filled, numbers, total = 0, 0, 0.0
    for column in {column for block in blocks for column in block.columns}:
        sheet = snapshot.book[blocks[0].sheet]
        chosen = np.zeros(sheet.rows, bool)
        for block in blocks:
            if column in block.columns and column < sheet.columns:
                chosen[block.rows[block.rows < sheet.rows]] = True
        values = column_numbers(snapshot, sheet.name, column, np.flatnonzero(chosen))
        finite = np.isfinite(values)
        filled += int(np.count_nonzero(values == values))
        numbers += int(np.count_nonzero(finite))
        total += math.fsum(values[finite]) if len(values) < _CHUNK_ROWS else float(values.sum(where=finite))
    return Statistics(filled, numbers, total)


def column_numbers(snapshot: Snapshot, name: str, column: int, rows: Rows) -> Floats:
    """Some cells in use as numbers: NaN for blank, and infinity for text and errors."""
    sheet = snapshot.book.kernels
    if name == KERNELS and len(rows) > _CHUNK_ROWS:
        key = sheet.keys[column]
        if key in sheet.results:
            computed, unit = sheet.results[key].compute(snapshot.results), sheet.results[key].unit
            numbers: Floats = computed / unit.scale if unit else np.where(snapshot.kernels.empty, math.nan, math.inf)
        elif key in SINCE_BEFORE:
            numbers = snapshot.since_before(key)
        elif sheet.specs[column].editable:
            numbers = sheet.table[key].numbers(snapshot.formula_results(column))
        else:
            numbers = np.where(snapshot.has_remarks, math.inf, math.nan)
        return numbers[rows - 1]
    values = snapshot.column(name, column, rows).tolist()
    return np.array([v if type(v) is float else math.nan if v is None or v == "" else math.inf for v in values])


def longest_texts(snapshot: Snapshot, block: Block, progress: Progress = no_progress) -> list[int]:
    """Where, among the rows of a block of one column, its longest texts are."""
    lengths: list[int] = []
    for chunk in block.chunks(progress):
        values = snapshot.column(block.sheet, block.columns[0], chunk.rows).tolist()
        lengths += [len(value) if type(value) is str else 0 for value in values]
    return [int(row) for row in np.argsort(lengths)[-_LONGEST:]]


def find(snapshot: Snapshot, block: Block, text: str, progress: Progress = no_progress) -> Iterator[Address]:
    """The cells, row by row, whose value or formula holds `text` in any letter case."""
    wanted, sheet = text.casefold(), snapshot.book[block.sheet]
    numeric = any(character.isdigit() for character in text)
    columns = [column for column in block.columns if column < sheet.columns]
    for chunk in block.chunks(progress):
        rows = chunk.rows.tolist()
        hits = []
        for position, column in enumerate(columns):
            for index, value in enumerate(snapshot.column(block.sheet, column, chunk.rows).tolist()):
                if value is None:
                    continue
                spec = sheet.spec(rows[index], column)
                typed = sheet.cell(rows[index], column) if spec.editable else None
                shown = show(value, spec.style) if numeric or type(value) is not float else ""
                texts = (shown, shown.replace(",", ""), typed.text if isinstance(typed, Formula | Quantity) else "")
                if any(wanted in each.casefold() for each in texts):
                    hits.append((index, position))
        yield from (Address(block.sheet, rows[index], columns[position]) for index, position in sorted(hits))
