"""Working out the value of one formula from its tree. It treats arrays as Excel does in an array formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from roofline_gui.formula.address import Area, Reference
from roofline_gui.formula.functions import DECLARED
from roofline_gui.formula.functions.declaration import (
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

_LONG = 64
"""From this many rows on, a call on a range is worth remembering for the other formulas of a column."""
_SEVERAL = CellError("#SPILL!")
_NESTED = "An array of arrays is not supported: give one value where the function takes one."
_AS_IT_IS = Kind(lambda default: default, False)


def interpret(tree: Node, names: Mapping[str, Area], store: Store, place: Place) -> Value:
    """Raises `StaleError` where it reads a formula that has no value yet."""
    try:
        result = _Scope(store, names, place, {}, [0]).evaluate(tree)
    except UnsupportedError as refusal:
        return refusal.error
    except RecursionError:
        return CellError("#NUM!", "Its LAMBDA calls are nested deeper than is supported.")
    if type(result) is float:
        return result
    if isinstance(result, Range | Matrix) and result.shape != (1, 1):
        return _SEVERAL
    return EMPTY_ARRAY if isinstance(result, Lambda) else first_value(result)


@dataclass(slots=True)
class _Scope:
    store: Store
    names: Mapping[str, Area]
    place: Place
    variables: Mapping[str, Result]
    bindings: list[int]
    """How often the formula has bound variables, in a list that all its scopes share."""

    @property
    def here(self) -> Range:
        sheet, column, row = self.place
        return Range(self.store, Area(sheet, row, column, row, column))

    def binding(self, variables: Mapping[str, Result]) -> "_Scope":
        self.bindings[0] += 1
        if self.bindings[0] > MAX_BINDINGS:
            raise UnsupportedError(f"It calls LAMBDA more than the limit of {MAX_BINDINGS:,} times.", "#NUM!")
        return replace(self, variables={**self.variables, **variables})

    def operand(self, node: Node) -> Operand:
        """The value of a node, with a range read. The first three cases only save time."""
        if type(node) is Constant:
            return node.value
        if type(node) is Reference and not node.is_range:
            return self.store.value(node.sheet or self.place[0], node.left, node.top)
        if type(node) is Name and not node.local:
            return Range(self.store, self.names[node.text.lower()]).read()
        result = self.evaluate(node)
        return result if type(result) is float else operand_of(result)

    def evaluate(self, node: Node) -> Result:
        if type(node) is Binary:
            if node.operator == ":":
                return _span(self.evaluate(node.left), self.evaluate(node.right))
            return binary(node.operator, self.operand(node.left), self.operand(node.right))
        if type(node) is Function:
            return self._call(node)
        if type(node) is Reference:
            return Range(self.store, node.area(self.place[0]))
        if type(node) is Name:
            name = node.text.lower()
            return self.variables.get(name, BAD_VALUE) if node.local else Range(self.store, self.names[name])
        if type(node) is Constant:
            return node.value
        if type(node) is Unary:
            if node.operator == "@":
                return self._call(Function("SINGLE", (node.operand,)))
            operand = self.operand(node.operand)
            return operand if node.operator == "+" else calculate(SIGNS[node.operator], [operand])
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
        kinds, arguments = [], list[Any]()
        for position, each in enumerate(node.arguments):
            if function.skips and position >= function.counts.start and is_omitted(each):
                kinds.append(_AS_IT_IS)
                arguments.append(function.default(position))
            else:
                kinds.append(kind := function.kind(position))
                arguments.append(self.operand(each) if kind.single else self.evaluate(each))
        types = tuple(map(type, arguments))
        if Matrix in types:
            return _apply_to_each(function, kinds, arguments)
        if not any(type(each) is Range and each.area.bottom - each.area.top >= _LONG for each in arguments):
            return _apply(function, kinds, arguments)
        # The types are in the key because Python holds TRUE equal to 1.
        if (key := (function, types, *arguments)) in self.store.results:
            return self.store.results[key]
        result = _apply(function, kinds, arguments)
        if not isinstance(result, Matrix | Range | Lambda) and Lambda not in types:
            self.store.results[key] = result
        return result


def _apply(function: Declaration, kinds: Sequence[Kind], arguments: Sequence[Any]) -> Result:
    return attempt(lambda: function.compute(*[kind.convert(each) for kind, each in zip(kinds, arguments, strict=True)]))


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
