"""Working out the value of one formula from its tree. It treats arrays as Excel does in an array formula."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from roofline_gui.formula.address import Area, Reference
from roofline_gui.formula.functions import DECLARED
from roofline_gui.formula.functions.declaration import (
    ANY,
    Declaration,
    Kind,
    Lambda,
    Result,
    attempt,
    first_value,
    is_omitted,
    operand_of,
)
from roofline_gui.formula.matrix import Matrix, Operand, each_cell
from roofline_gui.formula.numeric import SIGNS, Operation
from roofline_gui.formula.operators import binary, calculate
from roofline_gui.formula.parse import Name
from roofline_gui.formula.store import Place, Range, Store
from roofline_gui.formula.tree import ArrayConstant, Binary, Constant, Function, Invocation, Node, Unary
from roofline_gui.formula.values import BAD_VALUE, EMPTY_ARRAY, CellError, FormulaError, UnsupportedError, Value

MAX_BINDINGS = 500_000
MAX_WORK = 50_000_000
"""The cells of all the arrays that one formula builds on its way."""

_SEVERAL = CellError("#SPILL!")
_NESTED = "An array of arrays is not supported: give one value where the function takes one."
_AS_IT_IS = Kind(lambda default: default, False)


def interpret(tree: Node, names: Mapping[str, Area], store: Store, place: Place) -> Value:
    """Raises `StaleError` where it reads a formula that has no value yet."""
    try:
        result = _Scope(store, names, place, {}, _Budget()).evaluate(tree)
    except UnsupportedError as refusal:
        return refusal.error
    except RecursionError:
        return CellError("#NUM!", "Its LAMBDA calls are nested deeper than is supported.")
    if type(result) is float:
        return result
    if isinstance(result, Range | Matrix) and result.shape != (1, 1):
        return _SEVERAL
    return EMPTY_ARRAY if isinstance(result, Lambda) else first_value(result)


class _Budget:
    """What a formula has used up, so that none can hold the program for long or take all its memory."""

    bindings = 0
    work = 0

    def charge(self, matrix: Matrix) -> None:
        self.work += matrix.cells.size + matrix.characters // 8
        if self.work > MAX_WORK:
            raise UnsupportedError(f"Its arrays come to more than the limit of {MAX_WORK:,} cells in all.", "#NUM!")


class _Scope:
    __slots__ = ("budget", "names", "place", "store", "variables")

    def __init__(
        self, store: Store, names: Mapping[str, Area], place: Place, variables: Mapping[str, Result], budget: _Budget
    ) -> None:
        self.store, self.names, self.place, self.variables, self.budget = store, names, place, variables, budget

    @property
    def here(self) -> Range:
        sheet, column, row = self.place
        return Range(self.store, Area(sheet, row, column, row, column))

    def binding(self, variables: Mapping[str, Result]) -> "_Scope":
        self.budget.bindings += 1
        if self.budget.bindings > MAX_BINDINGS:
            raise UnsupportedError(f"It calls LAMBDA more than the limit of {MAX_BINDINGS:,} times.", "#NUM!")
        return _Scope(self.store, self.names, self.place, {**self.variables, **variables}, self.budget)

    def operand(self, node: Node) -> Operand:
        """The value of a node, with a range read. This is where the time goes, so the common cases come first."""
        if type(node) is Name and not node.local:
            sheet, top, left, bottom, right = area = self.names[node.text.lower()]
            return self.store.value(sheet, left, top) if top == bottom and left == right else self.store.matrix(area)
        if type(node) is Binary and node.operator != ":":
            result = binary(node.operator, self.operand(node.left), self.operand(node.right))
        elif type(node) is Constant:
            return node.value
        elif type(node) is Reference and not node.is_range:
            return self.store.value(node.sheet or self.place[0], node.left, node.top)
        elif type(node) is Unary and node.operator != "@":
            result = self.operand(node.operand)
            result = result if node.operator == "+" else calculate(SIGNS[node.operator], [result])
        else:
            whole = self.evaluate(node)
            return whole if type(whole) is float else operand_of(whole)
        if type(result) is Matrix:
            self.budget.charge(result)
        return result

    def evaluate(self, node: Node) -> Result:
        if type(node) is Function:
            if type(result := self._call(node)) is Matrix:
                self.budget.charge(result)
            return result
        if type(node) is Binary:
            return _span(*map(self.evaluate, (node.left, node.right))) if node.operator == ":" else self.operand(node)
        if type(node) is Reference:
            return Range(self.store, node.area(self.place[0]))
        if type(node) is Name:
            name = node.text.lower()
            return self.variables.get(name, BAD_VALUE) if node.local else Range(self.store, self.names[name])
        if type(node) is Constant:
            return node.value
        if type(node) is Unary:
            return self._call(Function("SINGLE", (node.operand,))) if node.operator == "@" else self.operand(node)
        if type(node) is ArrayConstant:
            return Matrix.of(node.rows)
        assert isinstance(node, Invocation)
        return self._invoke(self.evaluate(node.callee), node.arguments)

    def _invoke(self, callee: Result, arguments: Sequence[Node]) -> Result:
        if isinstance(callee, Lambda):
            return callee.call(*map(self.evaluate, arguments))
        return callee if isinstance(callee, CellError) else BAD_VALUE

    def _call(self, node: Function) -> Result:
        function = DECLARED.get(node.name)
        if function is None:
            return self._invoke(self.variables.get(node.name.lower()), node.arguments)
        if function.lazy:
            try:
                return function.compute(self, *node.arguments)  # type: ignore[no-any-return]
            except FormulaError as failure:
                return failure.error
        if type(function.compute) is Operation:
            return calculate(function.compute, [self.operand(each) for each in node.arguments])
        kinds, pairs = function.kinds_for(len(node.arguments)), enumerate(node.arguments)
        arguments = [self.operand(each) if kinds[index].single else self.evaluate(each) for index, each in pairs]
        if function.skips:
            kinds = list(kinds)
            for index in range(function.counts.start, len(kinds)):
                if is_omitted(node.arguments[index]):
                    kinds[index], arguments[index] = _AS_IT_IS, function.default(index)
        types = tuple(map(type, arguments))
        if Matrix in types:
            return _apply_to_each(function, kinds, arguments)
        if Range not in types or Lambda in types or not any(type(each) is Range and each.is_long for each in arguments):
            return _apply(function, kinds, arguments)
        if (key := (node.name, *map(_remembered, arguments))) in self.store.results:
            return self.store.results[key]
        result = _apply(function, kinds, arguments)
        if not isinstance(result, Matrix | Range | Lambda):
            self.store.results[key] = result
        return result


def _remembered(argument: Result) -> Hashable:
    """In plain tuples, which the garbage collector skips. TRUE is set apart, since Python holds it equal to 1."""
    return tuple(argument.area) if type(argument) is Range else (argument,) if type(argument) is bool else argument


def _apply(function: Declaration, kinds: Sequence[Kind], arguments: Sequence[Any]) -> Result:
    converted = (each if kind is ANY else kind.convert(each) for kind, each in zip(kinds, arguments, strict=True))
    return attempt(function.compute, converted)


def _apply_to_each(function: Declaration, kinds: Sequence[Kind], arguments: Sequence[Any]) -> Result:
    """Once for each cell of the arrays that stand where single values are wanted."""
    arrays = [index for index, kind in enumerate(kinds) if kind.single and type(arguments[index]) is Matrix]
    if not arrays:
        return _apply(function, kinds, arguments)
    if function.gives_array:
        raise UnsupportedError(_NESTED)
    current = list(arguments)

    def once(*values: Value) -> Value:
        for index, value in zip(arrays, values, strict=True):
            current[index] = value
        result = _apply(function, kinds, current)
        if isinstance(result, Range | Matrix) and result.shape != (1, 1):
            raise UnsupportedError(_NESTED)
        return first_value(result)

    return each_cell(once, [arguments[index] for index in arrays])


def _span(first: Result, last: Result) -> Result:
    if isinstance(first, Range) and isinstance(last, Range) and first.area.sheet == last.area.sheet:
        return Range(first.store, first.area.spanning(last.area))
    return next((each for each in (first, last) if isinstance(each, CellError)), BAD_VALUE)
