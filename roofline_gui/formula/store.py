"""The values of the cells that the engine holds, and ranges of them."""

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from roofline_gui.formula.address import LAST_ROW, Area
from roofline_gui.formula.matrix import Matrix, Operand, number_code, require_size
from roofline_gui.formula.values import CellError, Value

Place = tuple[str, int, int]
"""A sheet, a column and a row."""

_STALE = object()
_STALE_CODE = -math.inf
_RANGES_KEPT = 64
_LONG = 64


class StaleError(Exception):
    """A formula has read formulas that must be evaluated before it."""

    def __init__(self, places: list[Place]) -> None:
        self.places = places


class _Column:
    __slots__ = ("numbers", "stale", "used", "values")

    def __init__(self) -> None:
        self.values = np.empty(0, object)
        self.numbers = np.empty(0)
        """The `number_code` of each value."""
        self.stale = 0
        self.used = 0
        """The rows down to the last that is not blank."""

    def reach(self, row: int) -> None:
        if (lacking := row + 1 - len(self.values)) > 0:
            more = max(lacking, len(self.values) // 2, 32)
            self.values = np.append(self.values, np.full(more, None))
            self.numbers = np.append(self.numbers, np.full(more, math.nan))
        self.used = max(self.used, row + 1)


_BLANK = _Column()


class Store:
    def __init__(self) -> None:
        self._columns: dict[tuple[str, int], _Column] = {}
        self._matrices = lru_cache(_RANGES_KEPT)(self._gather)
        self.results: dict[Hashable, Value] = {}
        """What calls on long ranges have given in this recalculation."""
        self.subtotals: set[Place] = set()
        """The formulas that SUBTOTAL and AGGREGATE leave out, because they hold one of the two."""

    def forget(self) -> None:
        """Drop what was worked out from ranges, since their cells may change."""
        self._matrices.cache_clear()
        self.results.clear()

    def _column(self, sheet: str, column: int) -> _Column:
        return self._columns.get((sheet, column)) or self._columns.setdefault((sheet, column), _Column())

    def write(self, sheet: str, column: int, rows: Sequence[int], values: Sequence[Value]) -> None:
        """`rows` are ascending. An error's detail is about its own cell, and does not pass to its readers."""
        cells = self._column(sheet, column)
        cells.reach(rows[-1])
        at = np.asarray(rows)
        cells.stale -= int(np.count_nonzero(cells.numbers[at] == _STALE_CODE))
        kept = [each if type(each) is float else _plain(each) for each in values]
        cells.values[at], cells.numbers[at] = kept, list(map(number_code, kept))
        while cells.used and cells.values[cells.used - 1] is None:
            cells.used -= 1

    def mark_stale(self, place: Place) -> bool:
        """Whether it was not stale before."""
        cells, row = self._column(*place[:2]), place[2]
        if row >= cells.used:
            cells.reach(row)
        if cells.values[row] is _STALE:
            return False
        cells.values[row], cells.numbers[row] = _STALE, _STALE_CODE
        cells.stale += 1
        return True

    def is_stale(self, place: Place) -> bool:
        return self._columns[place[:2]].values[place[2]] is _STALE

    def settle(self, place: Place, value: Value) -> None:
        """Give a stale cell its result."""
        cells, row = self._columns[place[:2]], place[2]
        cells.values[row], cells.numbers[row] = value if type(value) is float else _plain(value), number_code(value)
        cells.stale -= 1

    def value(self, sheet: str, column: int, row: int) -> Value:
        cells = self._columns.get((sheet, column), _BLANK)
        value: Value = cells.values[row] if row < cells.used else None
        if value is _STALE:
            raise StaleError([(sheet, column, row)])
        return value

    def matrix(self, area: Area) -> Matrix:
        return self._matrices(area)

    def _gather(self, area: Area) -> Matrix:
        sheet, top, left, bottom, right = area
        columns = [self._columns.get((sheet, column), _BLANK) for column in range(left, right + 1)]
        stale = [
            (sheet, column, top + row)
            for column, cells in enumerate(columns, left)
            if cells.stale
            for row in np.flatnonzero(cells.numbers[top : bottom + 1] == _STALE_CODE).tolist()
        ]
        if stale:
            raise StaleError(stale)
        # One blank row below the last in use stands for all the rest.
        stop = min(bottom, max(top, *(cells.used for cells in columns))) + 1
        if left == right and stop <= len(columns[0].values):
            values, numbers = columns[0].values[top:stop, None], columns[0].numbers[top:stop, None]
        else:
            shape = stop - top, len(columns)
            require_size(math.prod(shape), math.prod(shape))
            values, numbers = np.full(shape, None), np.full(shape, math.nan)
            for index, cells in enumerate(columns):
                if (count := min(stop, cells.used) - top) > 0:
                    values[:count, index] = cells.values[top : top + count]
                    numbers[:count, index] = cells.numbers[top : top + count]
        matrix = Matrix(values, bottom - top + 1, numbers)
        if left == right and matrix.height <= LAST_ROW:
            matrix.origin = partial(self._settled_column, sheet, left), top
        return matrix

    def _settled_column(self, sheet: str, column: int) -> Matrix | None:
        is_stale = self._columns.get((sheet, column), _BLANK).stale
        return None if is_stale else self.matrix(Area(sheet, 0, column, LAST_ROW, column))


def _plain(value: Value) -> Value:
    if isinstance(value, CellError):
        return CellError(value.code)
    return value if value is None or isinstance(value, str | bool) else float(value)


class Range(NamedTuple):
    """Cells that a formula refers to. They are read only when their values are asked for."""

    store: Store
    area: Area

    @property
    def shape(self) -> tuple[int, int]:
        return self.area.bottom - self.area.top + 1, self.area.right - self.area.left + 1

    @property
    def is_long(self) -> bool:
        """Whether a call on it is worth remembering for the other formulas of a column."""
        return self.area.bottom - self.area.top >= _LONG

    def part(self, row: int, column: int, height: int, width: int) -> "Range":
        top, left = self.area.top + row, self.area.left + column
        return Range(self.store, Area(self.area.sheet, top, left, top + height - 1, left + width - 1))

    def matrix(self) -> Matrix:
        return self.store.matrix(self.area)

    def read(self) -> Operand:
        """The value of one cell, or the matrix of several."""
        sheet, top, left, bottom, right = self.area
        return self.store.value(sheet, left, top) if top == bottom and left == right else self.matrix()
