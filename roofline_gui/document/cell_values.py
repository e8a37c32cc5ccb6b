"""Reading the values of a book's cells, one at a time or as vectors."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofline_gui.core.kernels import Rows
from roofline_gui.core.roofline import Results
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Use, constant
from roofline_gui.document.result_columns import ResultColumn
from roofline_gui.document.runs import by_table_row
from roofline_gui.document.sheets.base import Evaluated
from roofline_gui.document.state import KERNELS
from roofline_gui.formula.address import Address, Area
from roofline_gui.formula.arrays import Range
from roofline_gui.formula.values import Value
from roofline_gui.formula.vector import Vector


class CellValues(NamedTuple):
    book: Book
    formulas: Mapping[tuple[str, int], Mapping[int, Value]]
    """What the formulas give, by sheet and column, and by row."""
    evaluated: Evaluated | None
    """None until the core has run. Its results are then blank."""

    def value(self, address: Address) -> Value:
        name, row, column = address
        results = self.formulas.get((name, column))
        if results and row in results:
            return results[row]
        sheet = self.book[name]
        if sheet.spec(row, column).use is not Use.RESULT:
            return constant(sheet.cell(row, column))
        if row >= sheet.rows or self.evaluated is None:
            return None
        value: Value = sheet.computed(self.evaluated, column, np.array([row]))[0]
        return value

    def vector(self, name: str, column: int, rows: Rows) -> Vector:
        """Some cells of one column."""
        sheet = self.book[name]
        used = (rows < sheet.rows) & (column < sheet.columns)
        body = used & (rows > 0) & (name == KERNELS)
        if len(rows) and body.all():
            return self._kernels(column, rows)
        rest = used & ~body
        parts = [(rest, Vector.of([self.value(Address(name, row, column)) for row in rows[rest].tolist()]))]
        return Vector.assembled(
            rows.shape, [*parts, (body, self._kernels(column, rows[body]))] if body.any() else parts
        )

    def _kernels(self, column: int, rows: Rows) -> Vector:
        sheet = self.book.kernels
        key = sheet.keys[column]
        if sheet.specs[column].use is not Use.RESULT or self.evaluated is None:
            return sheet.table[key].vector(by_table_row(self.formulas.get((KERNELS, column), {})))[rows - 1]
        if key in sheet.results:
            return result_vector(sheet.results[key], self.evaluated.results)[rows - 1]
        return Vector.of(sheet.computed(self.evaluated, column, rows).tolist())

    def used_rows(self, area: Area) -> Rows:
        return np.arange(area.top, min(area.bottom + 1, self.book[area.sheet].rows))

    def stamps(self, area: Area) -> Iterator[object]:
        """Things that stay the same for as long as the values in `area` do."""
        sheet = self.book[area.sheet]
        for column in range(area.left, min(area.right + 1, sheet.columns)):
            if area.sheet != KERNELS or area.top == area.bottom:
                yield from (self.value(Address(area.sheet, row, column)) for row in self.used_rows(area).tolist())
            elif sheet.spec(1, column).use is not Use.RESULT:
                yield from (sheet.cell(0, column), sheet.stamp(column), self.formulas.get((KERNELS, column)))
            elif self.evaluated and self.book.kernels.keys[column] in self.book.kernels.results:
                yield from (sheet.cell(0, column), self.evaluated.results)
            else:
                yield object()


def stacked(area: Area, columns: list[Vector]) -> Range:
    """A range from each of its columns, whose shape is the rows in use by the lanes."""
    height, lanes = np.broadcast_shapes(*(column.shape for column in columns))
    width = len(columns)
    parts = ((slice(index, None, width), column) for index, column in enumerate(columns))
    cells = columns[0] if width == 1 else Vector.assembled((height * width, lanes), parts)
    return Range(cells, (area.bottom - area.top + 1 - height) * width)


@np.errstate(all="ignore")
def result_vector(column: ResultColumn, results: Results) -> Vector:
    """`column.cells`, as a vector."""
    return as_cells(column, column.compute(results))


@np.errstate(all="ignore")
def as_cells(column: ResultColumn, computed: NDArray[Any]) -> Vector:
    """What a result column has computed, in any shape."""
    if column.unit is None:
        return Vector.of(computed.ravel().tolist())[np.arange(computed.size).reshape(computed.shape)]
    return Vector.of_numbers(computed / column.unit.scale, "", column.infinity)
