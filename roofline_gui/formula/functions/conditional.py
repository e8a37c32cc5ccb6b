"""Counts and summaries of the cells that meet criteria."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from roofline_gui.formula.coercion import require
from roofline_gui.formula.functions.declaration import ARRAY, TABLE, VALUE_OR_ERROR, matrix_of, offer
from roofline_gui.formula.functions.searching import Positions, meeting
from roofline_gui.formula.functions.summaries import greatest, least, mean, total
from roofline_gui.formula.matrix import Floats, Matrix, aligned, require_size
from roofline_gui.formula.store import Range
from roofline_gui.formula.values import BAD_VALUE, FormulaError, Value

Summary = Callable[[Floats], float]


def _selected(values: Matrix, conditions: Sequence[Any]) -> tuple[Matrix, Positions, Positions]:
    """`values` spelled out as far as any range, the positions that meet all conditions, and those that repeat."""
    require(all(matrix.shape == values.shape for matrix in conditions[::2]), BAD_VALUE)
    values, *tested = aligned([values, *conditions[::2]])
    found, *others = sorted(map(meeting, tested, conditions[1::2]), key=len)
    for positions in others:
        meets = np.zeros(values.cells.size, bool)
        meets[positions] = True
        found = found[meets[found]]
    return values, found, found[found >= values.cells.size - values.width] if values.repeats else found[:0]


@offer("COUNTIF(range, criterion)", ARRAY, VALUE_OR_ERROR)
@offer("COUNTIFS(range, criterion, …)", ARRAY, VALUE_OR_ERROR, repeat=2)
def _count(*conditions: Any) -> int:
    matrix, found, repeating = _selected(conditions[0], conditions)
    return len(found) + len(repeating) * matrix.repeats


def _summarise(summary: Summary, values: Matrix, *conditions: Any) -> float:
    values, found, repeating = _selected(values, conditions)
    flat = values.numbers.ravel()
    numbers = flat[found]
    if not (counts := np.isfinite(numbers)).all():
        if len(errors := found[numbers == math.inf]):
            raise FormulaError(values.cells.flat[errors.min()])
        numbers = numbers[counts]
    if len(repeating) and len(last := flat[repeating][np.isfinite(flat[repeating])]):
        require_size(len(last) * values.height, values.size)
        numbers = np.append(numbers, np.tile(last, values.repeats))
    return summary(numbers)


def _summarise_one(summary: Summary, tested: Matrix, criterion: Value, values: Range | Matrix | None = None) -> float:
    """Only the first cell of `values` matters: the rest follows from the shape of `tested`."""
    if isinstance(values, Range):
        values = values.part(0, 0, *tested.shape)
    return _summarise(summary, tested if values is None else matrix_of(values), tested, criterion)


for _name, _summary in (("SUM", total), ("AVERAGE", mean), ("MAX", greatest), ("MIN", least)):
    offer(f"{_name}IFS(numbers, range, criterion, …)", ARRAY, ARRAY, VALUE_OR_ERROR, repeat=2)(
        partial(_summarise, _summary)
    )
for _name, _summary in (("SUM", total), ("AVERAGE", mean)):
    offer(f"{_name}IF(range, criterion, [numbers])", ARRAY, VALUE_OR_ERROR, TABLE)(partial(_summarise_one, _summary))
