"""Functions that make, filter, sort and reshape arrays."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from roofline_gui.formula.coercion import as_logical, as_whole, key_of, require, sort_key
from roofline_gui.formula.functions.declaration import (
    ANY,
    ARRAY,
    LOGICAL,
    NUMBER,
    VALUE_OR_ERROR,
    WHOLE,
    Result,
    matrix_of,
    offer,
)
from roofline_gui.formula.functions.maths import random_whole
from roofline_gui.formula.matrix import Cells, Matrix, aligned, require_size
from roofline_gui.formula.values import BAD_VALUE, EMPTY_ARRAY, NOT_FOUND, CellError, Value

_offer = partial(offer, gives_array=True, skips=True)


def _filled(cells: Cells) -> Matrix:
    require(cells.size, EMPTY_ARRAY)
    return Matrix(cells)


def _transposed(matrix: Matrix) -> Matrix:
    return Matrix(matrix.full().T)


def _require_shape(rows: int, columns: int) -> None:
    require(rows >= 0 and columns >= 0, BAD_VALUE)
    require(rows and columns, EMPTY_ARRAY)
    require_size(float(rows) * columns)


@_offer("SEQUENCE([rows], [columns], [start], [step])", WHOLE, WHOLE, NUMBER)
def _sequence(rows: int = 1, columns: int = 1, start: float = 1, step: float = 1) -> Matrix:
    _require_shape(rows, columns)
    return Matrix.of_numbers(start + step * np.arange(float(rows * columns)).reshape(rows, columns))


@_offer(
    "RANDARRAY([rows], [columns], [lowest], [highest], [whole])", WHOLE, WHOLE, NUMBER, NUMBER, LOGICAL, volatile=True
)
def _random(rows: int = 1, columns: int = 1, lowest: float = 0, highest: float = 1, whole: bool = False) -> Matrix:
    _require_shape(rows, columns)
    require(lowest <= highest, BAD_VALUE)
    draw = random_whole if whole else random.uniform
    return Matrix.of_numbers(np.array([draw(lowest, highest) for _ in range(rows * columns)], float).reshape(rows, -1))


offer("TRANSPOSE(array)", ARRAY, gives_array=True)(_transposed)


@_offer("FILTER(array, tests, [otherwise])", ARRAY, ARRAY, ANY)
def _filter(matrix: Matrix, tests: Matrix, otherwise: Result = EMPTY_ARRAY) -> Result:
    if tests.shape != (matrix.height, 1):
        require(tests.shape == (1, matrix.width), BAD_VALUE)
        kept = tests.mapped(as_logical, bool)[0]
        return Matrix(matrix.cells[:, kept], matrix.height) if kept.any() else otherwise
    matrix, tests = aligned([matrix, tests])
    kept = tests.mapped(as_logical, bool)[:, 0]
    return Matrix(matrix.cells[kept], int(kept.sum() + kept[-1] * matrix.repeats)) if kept.any() else otherwise


def _sorted_rows(matrix: Matrix, keys: Sequence[tuple[Matrix, int]]) -> Matrix:
    """By columns and their directions. Blanks go last either way."""
    require(all(key.shape == (matrix.height, 1) and abs(direction) == 1 for key, direction in keys), BAD_VALUE)
    matrix, *columns = aligned([matrix, *(key for key, _ in keys)])
    if any(column.cells[-1, 0] is not None for column in columns):
        matrix, *columns = (each.spelled_out(matrix.height) for each in (matrix, *columns))
    rows = list(range(len(matrix.cells)))
    for column, (_, direction) in zip(columns[::-1], keys[::-1], strict=True):
        values = column.cells[:, 0].tolist()
        rows.sort(key=list(map(sort_key, values)).__getitem__, reverse=direction < 0)
        rows.sort(key=[value is None for value in values].__getitem__)
    return Matrix(matrix.cells[rows], matrix.height)


@_offer("SORT(array, [index], [direction], [by_column])", ARRAY, ARRAY, ARRAY, LOGICAL)
def _sort(
    matrix: Matrix, indexes: Matrix | None = None, order: Matrix | None = None, by_column: bool = False
) -> Matrix:
    if by_column:
        return _transposed(_sort(_transposed(matrix), indexes, order))
    columns, directions = (_wholes([each]) if each else [1] for each in (indexes, order))
    directions *= len(columns) if len(directions) == 1 else 1
    require(len(directions) == len(columns) and all(1 <= each <= matrix.width for each in columns), BAD_VALUE)
    return _sorted_rows(matrix, list(zip((matrix.column(each - 1) for each in columns), directions, strict=True)))


@_offer("SORTBY(array, by, [direction], …)", ARRAY, ARRAY, WHOLE, repeat=2)
def _sort_by(matrix: Matrix, *given: Any) -> Matrix:
    directions = [1 if each is None else each for each in (*given[1::2], 1)]
    require(all(given[::2]), BAD_VALUE)
    if given[0].width == 1:
        return _sorted_rows(matrix, list(zip(given[::2], directions, strict=False)))
    keys = list(zip(map(_transposed, given[::2]), directions, strict=False))
    return _transposed(_sorted_rows(_transposed(matrix), keys))


@_offer("UNIQUE(array, [by_column], [only_once])", ARRAY, LOGICAL)
def _unique(matrix: Matrix, by_column: bool = False, only_once: bool = False) -> Matrix:
    if by_column:
        return _transposed(_unique(_transposed(matrix), False, only_once))
    keys = [tuple(map(key_of, row)) for row in matrix.cells.tolist()]
    counts = Counter(keys + keys[-1:] * bool(matrix.repeats))
    first = {key: row for row, key in reversed(list(enumerate(keys)))}
    return _filled(matrix.cells[[first[key] for key, count in counts.items() if count == 1 or not only_once]])


def _cut(matrix: Matrix, rows: slice, columns: slice) -> Matrix:
    kept, last = range(matrix.height)[rows], len(matrix.cells) - 1
    require(kept and range(matrix.width)[columns], EMPTY_ARRAY)
    return Matrix(matrix.cells[min(kept.start, last) : kept.stop, columns], len(kept))


def _taken(count: int | None) -> slice:
    return slice(count, None) if count and count < 0 else slice(count)


def _left(count: int | None) -> slice:
    return slice(count) if count and count < 0 else slice(count, None)


for _name, _slice in (("TAKE", _taken), ("DROP", _left)):
    _offer(f"{_name}(array, [rows], [columns])", ARRAY, WHOLE)(
        lambda matrix, rows=None, columns=None, part=_slice: _cut(matrix, part(rows), part(columns))
    )


def _wholes(matrices: Sequence[Matrix]) -> list[int]:
    return [as_whole(value) for matrix in matrices for value in matrix.full().flat]


def _chosen(matrices: Sequence[Matrix], count: int) -> list[int]:
    """Negative numbers count from the end."""
    numbers = _wholes(matrices)
    require(all(1 <= abs(number) <= count for number in numbers), BAD_VALUE)
    return [number - 1 if number > 0 else count + number for number in numbers]


@offer("CHOOSEROWS(array, row, …)", ARRAY, gives_array=True)
def _choose_rows(matrix: Matrix, *numbers: Matrix) -> Matrix:
    rows = _chosen(numbers, matrix.height)
    require_size(len(rows) * matrix.width, matrix.cells.size)
    return Matrix(matrix.cells[np.minimum(rows, len(matrix.cells) - 1)])


@offer("CHOOSECOLS(array, column, …)", ARRAY, gives_array=True)
def _choose_columns(matrix: Matrix, *numbers: Matrix) -> Matrix:
    columns = _chosen(numbers, matrix.width)
    require_size(len(columns) * len(matrix.cells), matrix.cells.size)
    return Matrix(matrix.cells[:, columns], matrix.height)


def padded(cells: Cells, rows: int, columns: int, filler: Value = NOT_FOUND) -> Cells:
    require_size(float(rows) * columns, cells.size)
    result = np.full((rows, columns), filler, object)
    result[: len(cells), : cells.shape[1]] = cells
    return result


def _stacked(axis: int, *arguments: Result) -> Matrix:
    matrices = [Matrix.of([[each]]) if isinstance(each, CellError) else matrix_of(each) for each in arguments]
    if axis and len({each.height for each in matrices}) == 1:
        parts = [each.cells for each in aligned(matrices)]
        require_size(count := sum(each.size for each in parts), count)
        return Matrix(np.hstack(parts), matrices[0].height)
    breadth = max(each.shape[1 - axis] for each in matrices)
    require_size(breadth * sum(each.shape[axis] for each in matrices), sum(each.size for each in matrices))
    shapes = [(breadth, each.width) if axis else (each.height, breadth) for each in matrices]
    return Matrix(np.concatenate([padded(m.full(), *shape) for m, shape in zip(matrices, shapes, strict=True)], axis))


offer("VSTACK(array, …)", ANY, gives_array=True)(partial(_stacked, 0))
offer("HSTACK(array, …)", ANY, gives_array=True)(partial(_stacked, 1))


@_offer("TOCOL(array, [ignore], [by_column])", ARRAY, WHOLE, LOGICAL)
def _to_column(matrix: Matrix, ignore: int = 0, by_column: bool = False) -> Matrix:
    require(0 <= ignore <= 3, BAD_VALUE)
    dropped = (type(None),) * (ignore & 1) + (CellError,) * (ignore & 2)
    cells = matrix.cells if all(isinstance(value, dropped) for value in matrix.cells[-1]) else matrix.full()
    values = cells.ravel("F" if by_column else "C")
    return _filled(values[[not isinstance(value, dropped) for value in values], None])


@_offer("TOROW(array, [ignore], [by_column])", ARRAY, WHOLE, LOGICAL)
def _to_row(matrix: Matrix, ignore: int = 0, by_column: bool = False) -> Matrix:
    return _transposed(_to_column(matrix, ignore, by_column))


@_offer("EXPAND(array, [rows], [columns], [filler])", ARRAY, WHOLE, WHOLE, VALUE_OR_ERROR)
def _expand(matrix: Matrix, rows: int | None = None, columns: int | None = None, filler: Value = NOT_FOUND) -> Matrix:
    rows, columns = matrix.height if rows is None else rows, matrix.width if columns is None else columns
    require(rows >= matrix.height and columns >= matrix.width, BAD_VALUE)
    return Matrix(padded(matrix.full(), rows, columns, filler))


@_offer("WRAPROWS(line, count, [filler])", ARRAY, WHOLE, VALUE_OR_ERROR)
def _wrap_rows(line: Matrix, count: int, filler: Value = NOT_FOUND) -> Matrix:
    require(1 in line.shape, BAD_VALUE)
    require(count >= 1)
    cells = padded(line.full().reshape(1, -1), 1, math.ceil(line.size / count) * count, filler)
    return Matrix(cells.reshape(-1, count))


@_offer("WRAPCOLS(line, count, [filler])", ARRAY, WHOLE, VALUE_OR_ERROR)
def _wrap_columns(line: Matrix, count: int, filler: Value = NOT_FOUND) -> Matrix:
    return _transposed(_wrap_rows(line, count, filler))
