"""The arrays that formulas work on, and how a function of single values is applied to each of their cells."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from roofline_gui.formula.parse import MAX_GENERATED
from roofline_gui.formula.values import NOT_FOUND, CellError, FormulaError, UnsupportedError, Value

MAX_CELLS = 5_000_000
MAX_GROWTH = 16
MAX_ARRAY_CHARACTERS = 50_000_000

Cells = NDArray[Any]
"""An array of objects, each a `Value`."""
Floats = NDArray[np.float64]
_T = TypeVar("_T")


def require_size(cells: float, given: int = 0) -> None:
    """Call it before an array is built out of `given` cells."""
    if cells > MAX_CELLS:
        raise UnsupportedError(f"An array of {cells:,.0f} cells is past the limit of {MAX_CELLS:,}.", "#NUM!")
    if cells > max(MAX_GENERATED, given * MAX_GROWTH):
        raise UnsupportedError(f"It generates {cells:,.0f} cells, and the limit is {MAX_GENERATED:,}.", "#NUM!")


def number_code(value: Value) -> float:
    """A number itself, infinity for an error, and NaN for anything else."""
    return value if type(value) is float else math.inf if type(value) is CellError else math.nan


class Matrix:
    """Rows of values, which never change. The last row of `cells` repeats down to `height`, so `A:A` costs little."""

    __slots__ = ("_derived", "_numbers", "cells", "characters", "height", "origin")

    def __init__(self, cells: Cells, height: int | None = None, numbers: Floats | None = None) -> None:
        self.cells, self._numbers = cells, numbers
        self.height = len(cells) if height is None else height
        self.origin: tuple[Callable[[], Matrix | None], int] | None = None
        """For a part of a sheet's column: how to get the whole column, and the row at which the part starts."""
        self.characters = 0
        """How much text was made for it."""
        self._derived: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, rows: Sequence[Sequence[Value]]) -> "Matrix":
        return cls(np.array(rows, object))

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Matrix":
        cells = numbers.astype(object)
        cells[~np.isfinite(numbers)] = CellError("#NUM!")
        return cls(cells)

    @classmethod
    def filled(cls, values: Iterable[Value], width: int, height: int | None = None) -> "Matrix":
        """Row by row. It stops asking for values once their text is past the limit."""
        kept, characters = [], 0
        for value in values:
            kept.append(value)
            if type(value) is str and (characters := characters + len(value)) > MAX_ARRAY_CHARACTERS:
                raise UnsupportedError(f"An array holds more than the limit of {MAX_ARRAY_CHARACTERS:,} characters.")
        matrix = cls(np.array(kept, object).reshape(-1, width), height)
        matrix.characters = characters
        return matrix

    @property
    def width(self) -> int:
        return int(self.cells.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def size(self) -> int:
        return self.height * self.width

    @property
    def repeats(self) -> int:
        """How many rows follow those of `cells`."""
        return self.height - len(self.cells)

    @property
    def numbers(self) -> Floats:
        """The `number_code` of each of `cells`."""
        if self._numbers is None:
            self._numbers = self.mapped(number_code, np.float64)
        return self._numbers

    def mapped(self, change: Callable[[Value], Any], kind: type) -> NDArray[Any]:
        return np.fromiter(map(change, self.cells.flat), kind, self.cells.size).reshape(self.cells.shape)

    def at(self, row: int, column: int) -> Value:
        value: Value = self.cells[min(row, len(self.cells) - 1), column]
        return value

    def derived(self, work: Callable[..., _T], *arguments: Any) -> _T:
        """`work(self, *arguments)`, done once. The formulas of one recalculation share a range's matrix."""
        if (key := (work, *arguments)) not in self._derived:
            self._derived[key] = work(self, *arguments)
        result: _T = self._derived[key]
        return result

    def spelled_out(self, rows: int) -> "Matrix":
        """The same matrix with that many rows in `cells`."""
        return self if rows == len(self.cells) else self.derived(_spelled_out, rows)

    def full(self) -> Cells:
        return self.spelled_out(self.height).cells

    def row(self, index: int) -> "Matrix":
        return Matrix(self.cells[[min(index, len(self.cells) - 1)]])

    def column(self, index: int) -> "Matrix":
        return self if self.width == 1 else self.derived(_column, index)

    def raise_errors(self) -> None:
        if (errors := self.numbers == math.inf).any():
            raise FormulaError(self.cells[errors][0])


def _spelled_out(matrix: Matrix, rows: int) -> Matrix:
    require_size(rows * matrix.width, matrix.size)
    taken = np.minimum(np.arange(rows), len(matrix.cells) - 1)
    longer = Matrix(matrix.cells[taken], matrix.height, matrix.numbers[taken])
    longer.origin = matrix.origin
    return longer


def _column(matrix: Matrix, index: int) -> Matrix:
    return Matrix(matrix.cells[:, index : index + 1], matrix.height)


Operand = Value | Matrix


def aligned(matrices: Sequence[Matrix]) -> list[Matrix]:
    """Matrices of one height, with as many rows in the `cells` of each."""
    rows = max(len(matrix.cells) for matrix in matrices)
    return [matrix.spelled_out(rows) for matrix in matrices]


class Broadcast:
    """The shape in which operands meet. One row or column repeats, and what a shorter operand lacks is #N/A."""

    def __init__(self, operands: Iterable[Operand]) -> None:
        matrices = [each for each in operands if isinstance(each, Matrix)]
        self.height, self.width = max(each.height for each in matrices), max(each.width for each in matrices)
        self.rows = max(len(each.cells) if each.height in (1, self.height) else each.height + 1 for each in matrices)
        require_size(self.rows * self.width, max(self.rows, *(each.cells.size for each in matrices)))

    def spread(self, matrix: Matrix, stored: NDArray[Any], missing: object) -> NDArray[Any]:
        """`stored`, which has an entry for each of the matrix's `cells`, in the common shape."""
        if stored.shape == (self.rows, self.width):
            return stored
        result = np.full((self.rows, self.width), missing, stored.dtype)
        rows = self.rows if matrix.height == 1 else min(matrix.height, self.rows)
        columns = self.width if matrix.width == 1 else matrix.width
        result[:rows, :columns] = stored[np.minimum(np.arange(rows), len(stored) - 1)]
        return result

    def cells(self, operand: Operand) -> Cells:
        if isinstance(operand, Matrix):
            return self.spread(operand, operand.cells, NOT_FOUND)
        return np.broadcast_to(np.array(operand, object), (self.rows, self.width))


def each_cell(function: Callable[..., Value], operands: Sequence[Operand]) -> Operand:
    """`function` of the operands, cell by cell where any is a matrix."""
    if Matrix not in map(type, operands):
        return function(*operands)
    shape = Broadcast(operands)
    values = map(function, *(shape.cells(operand).flat for operand in operands))
    return Matrix.filled(values, shape.width, shape.height)
