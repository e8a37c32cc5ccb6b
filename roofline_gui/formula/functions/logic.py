"""Choices and tests. A choice evaluates only the branch that it takes, unless it is made for each cell of an array."""

from collections.abc import Callable, Sequence

from roofline_gui.formula.coercion import as_logical, as_number, as_value, as_whole, equal, require
from roofline_gui.formula.functions.declaration import (
    ANY,
    LOGICAL,
    VALUE,
    VALUE_OR_ERROR,
    WHOLE,
    Result,
    Scope,
    first_value,
    matrix_of,
    offer,
    operand_of,
)
from roofline_gui.formula.matrix import Matrix, Operand, each_cell
from roofline_gui.formula.store import Range
from roofline_gui.formula.tree import Constant, Node
from roofline_gui.formula.values import BAD_VALUE, NOT_FOUND, CellError, FormulaError, UnsupportedError, Value

_ERROR_NUMBERS = {"#NULL!": 1, "#DIV/0!": 2, "#VALUE!": 3, "#REF!": 4, "#NAME?": 5, "#NUM!": 6, "#N/A": 7}
_ERROR_NUMBERS |= {"#SPILL!": 9, "#CALC!": 14}
_FALSE = Constant(False)


def _in_each_cell(choose: Callable[..., Value], operands: Sequence[Operand]) -> Operand:
    """A blank that is chosen becomes 0, as in Excel."""

    def chosen(*values: Value) -> Value:
        try:
            return 0.0 if (value := choose(*values)) is None else value
        except FormulaError as failure:
            return failure.error

    return each_cell(chosen, operands)


@offer("IF(test, then, [else])", VALUE, ANY, lazy=True)
def _if(scope: Scope, test: Node, then: Node, otherwise: Node = _FALSE) -> Result:
    holds = scope.operand(test)
    if not isinstance(holds, Matrix):
        return scope.evaluate(then if as_logical(holds) else otherwise)
    return _in_each_cell(
        lambda each, a, b: a if as_logical(each) else b, [holds, *map(scope.operand, (then, otherwise))]
    )


def _first_that_holds(*values: Value) -> Value:
    return next((value for test, value in zip(values[::2], values[1::2], strict=True) if as_logical(test)), NOT_FOUND)


@offer("IFS(test, value, …)", VALUE, ANY, repeat=2, lazy=True)
def _ifs(scope: Scope, *nodes: Node) -> Result:
    for index in range(0, len(nodes), 2):
        if isinstance(holds := scope.operand(nodes[index]), Matrix):
            return _in_each_cell(_first_that_holds, [holds, *map(scope.operand, nodes[index + 1 :])])
        if as_logical(holds):
            return scope.evaluate(nodes[index + 1])
    return NOT_FOUND


def _case_of(value: Value, *cases: Value) -> Value:
    found = (result for case, result in zip(cases[::2], cases[1::2], strict=False) if equal(value, case))
    return next(found, cases[-1] if len(cases) % 2 else NOT_FOUND)


@offer("SWITCH(value, case, result, …, [else])", VALUE, lazy=True)
def _switch(scope: Scope, tested: Node, *nodes: Node) -> Result:
    value = scope.operand(tested)
    for index in range(0, len(nodes) - 1, 2):
        case = scope.operand(nodes[index])
        if isinstance(value, Matrix) or isinstance(case, Matrix):
            return _in_each_cell(_case_of, [value, case, *map(scope.operand, nodes[index + 1 :])])
        if equal(value, case):
            return scope.evaluate(nodes[index + 1])
    return scope.evaluate(nodes[-1]) if len(nodes) % 2 else NOT_FOUND


def _place(index: Value, count: int) -> int:
    require(1 <= (number := as_whole(index)) <= count, BAD_VALUE)
    return number - 1


@offer("CHOOSE(index, value, …)", WHOLE, ANY, lazy=True)
def _choose(scope: Scope, chooser: Node, *nodes: Node) -> Result:
    index = scope.operand(chooser)
    if not isinstance(index, Matrix):
        return scope.evaluate(nodes[_place(index, len(nodes))])
    return _in_each_cell(lambda each, *values: values[_place(each, len(values))], [index, *map(scope.operand, nodes)])


def _is_error(value: Value) -> bool:
    return isinstance(value, CellError)


def _is_not_found(value: Value) -> bool:
    return isinstance(value, CellError) and value.code == NOT_FOUND.code


def _catching(is_caught: Callable[[Value], bool]) -> Callable[[Scope, Node, Node], Result]:
    def catch(scope: Scope, tried: Node, otherwise: Node) -> Result:
        value = scope.operand(tried)
        if not isinstance(value, Matrix):
            return scope.operand(otherwise) if is_caught(value) else value
        return _in_each_cell(lambda each, other: other if is_caught(each) else each, [value, scope.operand(otherwise)])

    return catch


offer("IFERROR(value, otherwise)", VALUE_OR_ERROR, lazy=True)(_catching(_is_error))
offer("IFNA(value, otherwise)", VALUE_OR_ERROR, lazy=True)(_catching(_is_not_found))


def _tally(arguments: Sequence[Result]) -> tuple[int, int]:
    """How many tests hold, and how many fail. Text and blanks in a range or an array are no tests."""
    counts = [0, 0]
    for argument in arguments:
        if not isinstance(argument, Range | Matrix):
            counts[not (argument if type(argument) is bool else as_logical(first_value(argument)))] += 1
            continue
        matrix = matrix_of(argument)
        for cells, times in ((matrix.cells, 1), (matrix.cells[-1], matrix.repeats)):
            for value in map(as_value, cells.flat):
                if isinstance(value, float | bool):
                    counts[not value] += times
    require(any(counts), BAD_VALUE)
    return counts[0], counts[1]


offer("AND(test, …)", ANY)(lambda *tests: _tally(tests)[1] == 0)
offer("OR(test, …)", ANY)(lambda *tests: _tally(tests)[0] > 0)
offer("XOR(test, …)", ANY)(lambda *tests: _tally(tests)[0] % 2 == 1)
offer("NOT(test)", LOGICAL)(lambda test: not test)
offer("TRUE()")(lambda: True)
offer("FALSE()")(lambda: False)
offer("NA()")(lambda: NOT_FOUND)

_TESTS: dict[str, Callable[[Value], bool]] = {
    "ISBLANK": lambda value: value is None,
    "ISERR": lambda value: _is_error(value) and not _is_not_found(value),
    "ISERROR": _is_error,
    "ISNA": _is_not_found,
    "ISLOGICAL": lambda value: isinstance(value, bool),
    "ISNUMBER": lambda value: isinstance(value, float),
    "ISTEXT": lambda value: isinstance(value, str),
    "ISNONTEXT": lambda value: not isinstance(value, str),
}
for _name, _test in _TESTS.items():
    offer(f"{_name}(value)", VALUE_OR_ERROR)(_test)
offer("ISEVEN(number)", WHOLE)(lambda number: number % 2 == 0)
offer("ISODD(number)", WHOLE)(lambda number: number % 2 == 1)
offer("ISREF(value)", ANY)(lambda value: isinstance(value, Range))


@offer("ERROR.TYPE(error)", VALUE_OR_ERROR)
def _error_number(value: Value) -> int | CellError:
    return _ERROR_NUMBERS.get(value.code, value) if isinstance(value, CellError) else NOT_FOUND


offer("TYPE(value)", ANY)(lambda value: {str: 2, bool: 4, CellError: 16, Matrix: 64}.get(type(operand_of(value)), 1))


def _of_one_cell(read: Callable[[Value], Value]) -> Callable[[Result], Operand]:
    def each(given: Result) -> Operand:
        operand = operand_of(given)
        if isinstance(given, Range) and isinstance(operand, Matrix):
            raise UnsupportedError("N or T of a range is not supported, because Excel reads only its first cell.")
        return each_cell(lambda value: value if isinstance(value, CellError) else read(value), [operand])

    return each


offer("N(value)", ANY)(_of_one_cell(lambda value: 0.0 if isinstance(value, str) else as_number(value)))
offer("T(value)", ANY)(_of_one_cell(lambda value: value if isinstance(value, str) else ""))
