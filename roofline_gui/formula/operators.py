"""Excel's operators, on values of any type and on matrices of them."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from roofline_gui.formula import numeric
from roofline_gui.formula.coercion import as_number, as_text, compare, equal, require_length
from roofline_gui.formula.matrix import Broadcast, Floats, Matrix, Operand, each_cell
from roofline_gui.formula.values import FormulaError, Value


def binary(operator: str, left: Operand, right: Operand) -> Operand:
    operation = numeric.OPERATORS.get(operator)
    if type(left) is float and type(right) is float:
        if operation:
            return operation(left, right)
        if holds := numeric.COMPARISONS.get(operator):
            return bool(holds(numeric.order(left, right), 0))
    return calculate(operation, (left, right)) if operation else each_cell(_OTHERS[operator], (left, right))


def calculate(operation: numeric.Operation, operands: Sequence[Operand]) -> Operand:
    """numpy does the cells of a matrix that it can, and the rest are done one by one."""
    if Matrix not in map(type, operands):
        return _calculate_one(operation, *operands)  # type: ignore[arg-type]
    shape = Broadcast(operands)
    matrices = [each if isinstance(each, Matrix) else Matrix.of([[each]]) for each in operands]
    numbers = [shape.spread(each, each.derived(_plain_numbers), math.nan) for each in matrices]
    results, _ = operation.over(*numbers)
    cells = results.astype(object)
    rest = ~np.isfinite([results, *numbers]).all(axis=0)
    if rest.any():
        cells[rest] = list(map(partial(_calculate_one, operation), *(shape.cells(each)[rest] for each in operands)))
        return Matrix(cells, shape.height)
    return Matrix(cells, shape.height, results)


def _plain_numbers(matrix: Matrix) -> Floats:
    """With blanks, TRUE and FALSE as arithmetic reads them."""
    numbers = matrix.numbers.copy()
    others = np.isnan(numbers)
    numbers[others] = [math.nan if type(each) is str else bool(each) for each in matrix.cells[others].tolist()]
    return numbers


def _calculate_one(operation: numeric.Operation, *values: Value) -> Value:
    try:
        return operation(*map(as_number, values))
    except FormulaError as failure:
        return failure.error


def _joined(left: Value, right: Value) -> Value:
    try:
        text = as_text(left) + as_text(right)
        require_length(len(text))
    except FormulaError as failure:
        return failure.error
    return text


def _comparison(operator: str) -> Callable[[Value, Value], Value]:
    holds, is_equality = numeric.COMPARISONS[operator], operator in ("=", "<>")

    def compared(left: Value, right: Value) -> Value:
        try:
            return bool(holds(not equal(left, right) if is_equality else compare(left, right), 0))
        except FormulaError as failure:
            return failure.error

    return compared


_OTHERS = {"&": _joined} | {operator: _comparison(operator) for operator in numeric.COMPARISONS}
