"""Variables, and functions that a formula defines for itself."""

from collections.abc import Iterable
from itertools import accumulate, islice

from roofline_gui.formula.coercion import require
from roofline_gui.formula.functions.declaration import (
    ANY,
    ARRAY,
    LAMBDA,
    WHOLE,
    Lambda,
    Result,
    Scope,
    matrix_of,
    offer,
    operand_of,
)
from roofline_gui.formula.matrix import Matrix, Operand, each_cell, require_size
from roofline_gui.formula.parse import Name
from roofline_gui.formula.tree import Node
from roofline_gui.formula.values import BAD_VALUE, EMPTY_ARRAY, CellError, FormulaError, Value

_NO_VARIABLE = CellError("#NAME?", "A variable of LET or LAMBDA needs a name that is not the address of a cell.")


def _variable(node: Node) -> str:
    if not isinstance(node, Name):
        raise FormulaError(_NO_VARIABLE)
    return node.text.lower()


@offer("LET(name, value, …, result)", ANY, repeat=2, lazy=True)
def _let(scope: Scope, *nodes: Node) -> Result:
    for name, value in zip(nodes[::2], nodes[1::2], strict=False):
        scope = scope.binding({_variable(name): scope.evaluate(value)})
    return scope.evaluate(nodes[-1])


@offer("LAMBDA([name], …, result)", ANY, lazy=True)
def _lambda(scope: Scope, *nodes: Node) -> Lambda:
    names = list(map(_variable, nodes[:-1]))

    def call(*arguments: Result) -> Result:
        if len(arguments) != len(names):
            return BAD_VALUE
        return scope.binding(dict(zip(names, arguments, strict=True))).evaluate(nodes[-1])

    return Lambda(call)


def _single(result: Result) -> Value:
    """Arrays do not nest."""
    return EMPTY_ARRAY if isinstance(operand := operand_of(result), Matrix) else operand


def _gathered(results: Iterable[Result], width: int) -> Matrix:
    return Matrix.filled(map(_single, results), width)


@offer("MAP(array, …, lambda)", ANY, gives_array=True)
def _map(*arguments: Result) -> Operand:
    function = LAMBDA.convert(arguments[-1])
    return each_cell(lambda *values: _single(function.call(*values)), list(map(matrix_of, arguments[:-1])))


@offer("REDUCE(start, array, lambda)", ANY, ARRAY, LAMBDA, gives_array=True)
def _reduce(result: Result, matrix: Matrix, function: Lambda) -> Result:
    for value in matrix.full().flat:
        result = function.call(result, value)
    return result


@offer("SCAN(start, array, lambda)", ANY, ARRAY, LAMBDA, gives_array=True)
def _scan(start: Result, matrix: Matrix, function: Lambda) -> Matrix:
    results: Iterable[Result] = accumulate([start, *matrix.full().flat], function.call)
    return _gathered(islice(results, 1, None), matrix.width)


@offer("BYROW(array, lambda)", ARRAY, LAMBDA, gives_array=True)
def _by_row(matrix: Matrix, function: Lambda) -> Matrix:
    results = (_single(function.call(matrix.row(index))) for index in range(len(matrix.cells)))
    return Matrix.filled(results, 1, matrix.height)


@offer("BYCOL(array, lambda)", ARRAY, LAMBDA, gives_array=True)
def _by_column(matrix: Matrix, function: Lambda) -> Matrix:
    return _gathered((function.call(matrix.column(index)) for index in range(matrix.width)), matrix.width)


@offer("MAKEARRAY(rows, columns, lambda)", WHOLE, WHOLE, LAMBDA, gives_array=True)
def _make_array(rows: int, columns: int, function: Lambda) -> Matrix:
    require(rows > 0 and columns > 0, BAD_VALUE)
    require_size(float(rows) * columns)
    return _gathered(
        (function.call(row + 1.0, column + 1.0) for row in range(rows) for column in range(columns)), columns
    )
