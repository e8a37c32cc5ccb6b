"""One formula for many rows, or many configurations, at once. Each of those is a lane.

Numbers are worked out on numpy. What any other value does is asked of the general engine, once for each distinct
case, so the two cannot disagree about text, blanks and errors.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import chain
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from roofline_gui.formula import numeric
from roofline_gui.formula.address import Area, Reference
from roofline_gui.formula.engine import value_of
from roofline_gui.formula.functions.searching import meeting
from roofline_gui.formula.functions.summaries import FEW_TERMS
from roofline_gui.formula.matrix import Matrix
from roofline_gui.formula.parse import Name
from roofline_gui.formula.tree import ArrayConstant, Binary, Constant, Function, Node, Unary, children, walk
from roofline_gui.formula.values import CellError, Value
from roofline_gui.formula.vector import Mask, Vector, chosen

Operand = Value | Vector
"""A plain value is the same in every lane."""
Leaf = Reference | Name
Sums = dict[tuple[Name | str, ...], Operand]
"""What SUMIF and its kin gave for names and texts, which mean the same in every cell."""

_BY_KIND = {"ISBLANK", "ISERR", "ISERROR", "ISLOGICAL", "ISNA", "ISNONTEXT", "ISNUMBER", "ISTEXT"}
_BY_VALUE = {"CHOOSE", "CONCATENATE", "EXACT", "FALSE", "LEFT", "LEN", "LOWER", "MATCH", "MID", "NA", "GCD"}
_BY_VALUE |= {"PI", "RIGHT", "TRIM", "TRUE", "UPPER"}
_AGGREGATES = {"AND", "AVERAGE", "COUNT", "MAX", "MIN", "OR", "PRODUCT", "SUM"}
_CONDITIONAL = {"COUNTIF", "COUNTIFS", "SUMIF", "SUMIFS"}
FUNCTIONS = frozenset(
    {*numeric.FUNCTIONS, *_BY_KIND, *_BY_VALUE, *_AGGREGATES, *_CONDITIONAL, "COUNTBLANK", "IF", "IFERROR", "N", "NOT"}
)
"""The subset. Only the aggregates, COUNTBLANK, SUMIF and its kin take ranges, and MATCH a short list.

None of them may raise `UnsupportedError`, which IFERROR would catch here.
"""
_OPERATORS = {*numeric.OPERATORS, *numeric.COMPARISONS, "&", "%"}
_WIDEST_RANGE = 64
_FEW_VALUES = 16
_BLANK = Reference(None, 0, 0, 0, 0)
"""The general engine is asked with no cells. It would take a blank constant for an argument that is left out."""


class Range(NamedTuple):
    cells: Vector
    """A row for each cell, in reading order, and a column for each lane, or one for all."""
    beyond: int = 0
    """How many blank cells follow them."""


class Cells(Protocol):
    """What a formula reads."""

    def value(self, leaf: Leaf) -> Operand: ...

    def range(self, leaf: Leaf) -> Range: ...


def in_subset(node: Node, area: Callable[[Leaf], Area], varies: Callable[[Leaf], bool]) -> bool:
    """Whether `evaluate` takes a formula. It must compile. `varies` says if a leaf may differ from lane to lane."""

    def size(leaf: Leaf) -> tuple[str, int, int]:
        sheet, top, left, bottom, right = area(leaf)
        return sheet, bottom - top + 1, right - left + 1

    def is_range(node: Node) -> bool:
        return isinstance(node, Leaf) and size(node)[2] <= _WIDEST_RANGE

    def is_argument(node: Node) -> bool:
        """An aggregate treats a reference unlike a value, and some functions pass either on."""
        if isinstance(node, Function) and node.name == "IF":
            return is_single(node) and all(map(is_argument, node.arguments[1:]))
        match node:
            case Function("CHOOSE") | Unary("+"):
                return False
        return is_range(node) or is_single(node)

    def is_single(node: Node) -> bool:
        if isinstance(node, Leaf):
            return size(node)[1:] == (1, 1)
        if isinstance(node, Unary | Binary):
            return node.operator in _OPERATORS and all(map(is_single, children(node)))
        if not isinstance(node, Function) or node.name not in FUNCTIONS:
            return isinstance(node, Constant) and node.value is not None
        if node.name in _CONDITIONAL:
            ranges, tests = _ranges_and_tests(node)
            sizes = {size(each) if isinstance(each, Leaf) and is_range(each) else None for each in ranges}
            steady = not any(varies(leaf) for test in tests for leaf in walk(test) if isinstance(leaf, Leaf))
            return len(sizes) == 1 and None not in sizes and steady and all(map(is_single, tests))
        if node.name == "GCD" and any(getattr(each, "name", "") in ("IF", "CHOOSE") for each in node.arguments):
            return False
        if node.name == "MATCH":
            value, among, *rest = node.arguments
            is_short = isinstance(among, Leaf) and not varies(among) and sorted(size(among)[1:]) <= [1, _WIDEST_RANGE]
            return (is_short or isinstance(among, ArrayConstant)) and all(map(is_single, [value, *rest]))
        takes = is_range if node.name == "COUNTBLANK" else is_argument if node.name in _AGGREGATES else is_single
        return all(map(takes, node.arguments))

    return is_single(node)


def evaluate(node: Node, cells: Cells, sums: Sums | None = None) -> Operand:
    """What a formula of the subset gives in each lane. Formulas over the same lanes may share `sums`."""
    with np.errstate(all="ignore"):
        found = _Evaluation(cells, {} if sums is None else sums).operand(node)
        return _converted(found, lambda value: 0.0 if value is None else value)


def vector_of(operand: Operand) -> Vector:
    return operand if isinstance(operand, Vector) else Vector.uniform(operand)


def _ranges_and_tests(node: Function) -> tuple[Sequence[Node], Sequence[Node]]:
    """The range of each test, and last the one that is summed, if any is."""
    given = node.arguments
    if node.name == "SUMIF":
        return (given[0], given[2 if len(given) > 2 else 0]), given[1:2]
    return ((*given[1::2], given[0]), given[2::2]) if node.name == "SUMIFS" else (given[::2], given[1::2])


def _spelled(node: Function) -> tuple[Name | str, ...]:
    """Its name and arguments; nothing unless those are all names or texts."""
    given = (each.value if isinstance(each, Constant) else each for each in node.arguments)
    kept = [each for each in given if isinstance(each, Name | str)]
    return (node.name, *kept) if len(kept) == len(node.arguments) else ()


def _general(node: Node, *values: Value) -> Value:
    """What the general engine makes of an operator or function, with these values for its operands."""
    given = iter(values)

    def standing_for(operand: Node) -> Node:
        if isinstance(operand, ArrayConstant):
            return operand
        if isinstance(node, Function) and node.name == "GCD":
            # Like the aggregates, it treats a reference unlike a value.
            return ArrayConstant(((next(given),),)) if isinstance(operand, Leaf) else Constant(next(given))
        return _BLANK if (value := next(given)) is None else Constant(value)

    operands = tuple(map(standing_for, children(node)))
    if isinstance(node, Function):
        return value_of(Function(node.name, operands))
    assert isinstance(node, Unary | Binary)
    return value_of(type(node)(node.operator, *operands))


def _as_number(value: Value) -> Value:
    return value if isinstance(value, float | CellError) else value_of(Binary("*", Constant(value), Constant(1.0)))


@lru_cache(maxsize=1024, typed=True)
def _as_truth(value: Value) -> Value:
    """1, 0 or an error."""
    return value_of(Function("IF", (Constant(value), Constant(1.0), Constant(0.0))))


def _is_error(value: Value) -> bool:
    return isinstance(value, CellError)


def _converted(operand: Operand, convert: Callable[[Value], Value]) -> Operand:
    if isinstance(operand, Vector):
        return operand.converted(convert)
    return operand if isinstance(operand, float) else convert(operand)


def _bare(operand: Operand) -> Operand:
    """An error's detail is about its own cell, so a formula that reads it gets only the code."""
    values = operand.others if isinstance(operand, Vector) else [operand]
    if not any(isinstance(value, CellError) and value.detail for value in values):
        return operand
    return _converted(operand, lambda value: CellError(value.code) if isinstance(value, CellError) else value)


def _settled(vector: Vector) -> Operand:
    """A plain value, where that is quick to see. What follows from it then costs nothing."""
    first = (0,) * len(vector.shape)
    alike = vector.numbers.size == 1 or (vector.codes[first] and (vector.codes == vector.codes[first]).all())
    return vector.item(*first) if alike else vector


def _with_errors(result: Vector, operands: Sequence[Vector]) -> Vector:
    """`result`, but where operands hold errors, the first of those."""
    for operand in reversed(operands):
        if any(map(_is_error, operand.others)):
            result = chosen(operand.each(_is_error), operand, result)
    return result


def _calculated(numbers: Any, by_zero: Any = False) -> Vector:
    """From numbers that are not finite where there is an error."""
    result = Vector.of_numbers(numbers, numeric.BAD_NUMBER, numeric.BAD_NUMBER)
    return (
        result
        if result.only_numbers
        else chosen(by_zero & (result.codes > 0), Vector.uniform(numeric.DIV_ZERO), result)
    )


class _Evaluation:
    def __init__(self, cells: Cells, sums: Sums, wanted: Mask | None = None) -> None:
        """Under an IF, only the `wanted` lanes have to be right."""
        self._cells, self._sums, self._wanted = cells, sums, wanted

    def operand(self, node: Node) -> Operand:
        if isinstance(node, Constant):
            return node.value
        if isinstance(node, Leaf):
            return _bare(self._cells.value(node))
        assert isinstance(node, Function | Unary | Binary)
        name = node.name if isinstance(node, Function) else node.operator
        if isinstance(node, Function):
            if name == "IF":
                return self._branch(node, _Evaluation.operand)
            if name in _AGGREGATES:
                return _settled(self._aggregate(node))
            if name in _CONDITIONAL or name == "COUNTBLANK":
                if not (key := _spelled(node)):
                    return _settled(self._conditional(node))
                if key not in self._sums:
                    self._sums[key] = _settled(self._conditional(node))
                return self._sums[key]
            if name == "MATCH" and isinstance(among := node.arguments[1], Leaf):
                listed = ArrayConstant(((*self._range(among).cells.objects().flat, None),))
                node = Function(name, (node.arguments[0], listed, *node.arguments[2:]))
        operands = [self.operand(each) for each in children(node) if not isinstance(each, ArrayConstant)]
        plain = [each for each in operands if not isinstance(each, Vector)]
        if len(plain) == len(operands):
            if isinstance(node, Binary) and name in numeric.OPERATORS and all(type(each) is float for each in plain):
                return numeric.OPERATORS[name](*cast(list[float], plain))
            return _general(node, *plain)
        return _settled(self._apply(node, name, list(map(vector_of, operands))))

    def _range(self, leaf: Leaf) -> Range:
        cells, beyond = self._cells.range(leaf)
        return Range(vector_of(_bare(cells)), beyond)

    def _apply(self, node: Node, name: str, operands: list[Vector]) -> Vector:
        operations = numeric.SIGNS if isinstance(node, Unary) else numeric.OPERATORS | numeric.FUNCTIONS
        first = operands[0]
        if name in operations:
            operands = [each.converted(_as_number) for each in operands]
            return _with_errors(_calculated(*operations[name].over(*(each.numbers for each in operands))), operands)
        if name in numeric.COMPARISONS:
            return self._compare(node, name, *operands)
        if name in _BY_KIND:
            return Vector.of_truths(first.each(lambda value: _general(node, value)))
        if name == "N":
            return first.converted(lambda value: _general(node, value))
        if name == "NOT":
            truth = first.converted(_as_truth)
            return _with_errors(Vector.of_truths(truth.numbers == 0), [truth])
        if name == "IFERROR":
            return chosen(first.each(_is_error), operands[1], first)
        return first if name == "+" else self._by_distinct(node, operands, True)

    def _compare(self, node: Node, name: str, left: Vector, right: Vector) -> Vector:
        a, b = (side.floats(lambda value: 0.0 if value is None else math.nan) for side in (left, right))
        order = numeric.orders(a, b)
        result = Vector.of_truths(numeric.COMPARISONS[name](order, 0))
        if not (unlike := np.isnan(order)).any():
            return result
        # Every number stands alike to text, TRUE and FALSE.
        sides = [Vector(side.numbers * 0 + 0, side.codes, side.others) for side in (left, right)]
        return chosen(unlike, self._by_distinct(node, sides, unlike), result)

    def _by_distinct(self, node: Node, operands: list[Vector], lanes: Any) -> Vector:
        """In `lanes`, through the general engine. The others are blank."""
        lanes = lanes if self._wanted is None else lanes & self._wanted
        shape = np.broadcast_shapes(np.shape(lanes), *(each.shape for each in operands))
        picked = np.flatnonzero(np.broadcast_to(lanes, shape))
        columns = [each.spread(shape)[picked] for each in operands]
        cases = firsts = np.zeros(len(picked), np.intp)
        for operand, column in zip(operands, columns, strict=True):
            if operand.shape:
                labels = column.codes
                if not labels.all():
                    ranks = np.unique(np.nan_to_num(column.numbers), return_inverse=True)[1]
                    labels = np.where(labels, labels, len(column.others) + ranks)
                combined = cases * (len(column.others) + len(picked)) + labels
                _, firsts, cases = np.unique(combined, return_index=True, return_inverse=True)
        distinct = zip(*(column[firsts].objects().tolist() for column in columns), strict=True)
        return Vector.assembled(shape, [(picked, Vector.of([_general(node, *case) for case in distinct])[cases])])

    def _branch(self, node: Function, take: Callable[["_Evaluation", Node], Operand]) -> Operand:
        test, then, otherwise, *_ = *node.arguments, Constant(False)
        truth = _converted(self.operand(test), _as_truth)
        if not isinstance(truth, Vector):
            return truth if isinstance(truth, CellError) else take(self, then if truth else otherwise)

        def side(branch: Node, lanes: Mask) -> Vector:
            lanes = lanes if self._wanted is None else lanes & self._wanted
            return vector_of(take(_Evaluation(self._cells, self._sums, lanes), branch) if lanes.any() else 0.0)

        fails = truth.numbers == 0
        return _settled(_with_errors(chosen(fails, side(otherwise, fails), side(then, ~fails)), [truth]))

    def _aggregate(self, node: Function) -> Vector:
        logical = node.name in ("AND", "OR")

        def referred(value: Value) -> Value:
            return float(value) if logical and isinstance(value, bool) else value if _is_error(value) else None

        def taken(evaluation: _Evaluation, argument: Node) -> Operand:
            """Numbers, errors, and blanks for what is passed over."""
            if isinstance(argument, Function) and argument.name == "IF":
                return evaluation._branch(argument, taken)
            direct = _as_truth if logical else _as_number
            return _converted(evaluation.operand(argument), referred if isinstance(argument, Leaf) else direct)

        parts = [
            self._range(each).cells.converted(referred) if isinstance(each, Leaf) else _as_row(taken(self, each))
            for each in node.arguments
        ]

        def across(function: np.ufunc, neutral: float) -> Any:
            filled = (part.floats(lambda _: neutral) for part in parts)
            few = (each if len(each) <= FEW_TERMS else [function.reduce(each, axis=0)] for each in filled)
            return reduce(function, chain.from_iterable(few), np.array(neutral))

        count = _count(parts)
        if node.name == "COUNT":
            return Vector.of_numbers(np.asarray(count, np.float64))
        if logical:
            test, neutral = (np.logical_and, 1.0) if node.name == "AND" else (np.logical_or, 0.0)
            result = chosen(
                np.equal(count, 0), Vector.uniform(CellError("#VALUE!")), Vector.of_truths(across(test, neutral))
            )
        elif node.name in ("SUM", "AVERAGE"):
            result = _calculated(_total(parts, count) / np.where(node.name == "SUM", 1, count), np.equal(count, 0))
        else:
            result = _calculated(np.where(count, across(*_REDUCTIONS[node.name]), 0.0))
        return _with_errors(result, [_first_error(part) for part in parts])

    def _conditional(self, node: Function) -> Vector:
        ranges, tests = (node.arguments, [Constant("")]) if node.name == "COUNTBLANK" else _ranges_and_tests(node)
        read = [self._range(each) for each in ranges if isinstance(each, Leaf)]
        rows, passing, beyond = np.arange(len(read[0].cells.codes)), np.array([[True]]), read[0].beyond
        # A test of a range that is the same in every lane picks rows, which spares the work on the others.
        for (cells, _), test in sorted(zip(read, tests, strict=False), key=lambda pair: pair[0].cells.shape[1]):
            wanted = self.operand(test)
            assert not isinstance(wanted, Vector)
            beyond *= int(_meeting([None], wanted)[0])
            if cells.shape[1] == 1:
                rows = rows[_passing(cells[rows], wanted)[:, 0]]
            else:
                passing = passing & _passing(cells[rows], wanted)
        if node.name.startswith("COUNT"):
            passing = np.broadcast_to(passing, (len(rows), passing.shape[1]))
            return Vector.of_numbers(passing.sum(axis=0) + float(beyond))
        summed = read[-1].cells[rows]
        summed = summed if passing.all() else chosen(passing, summed, Vector.uniform(None))
        return _with_errors(_calculated(_total([summed], _count([summed]))), [_first_error(summed)])


_REDUCTIONS: dict[str, tuple[np.ufunc, float]] = {
    "PRODUCT": (np.multiply, 1.0),
    "MIN": (np.minimum, math.inf),
    "MAX": (np.maximum, -math.inf),
}


def _as_row(operand: Operand) -> Vector:
    vector = vector_of(operand)
    return vector.spread((1, vector.numbers.size))


def _first_error(cells: Vector) -> Vector:
    """For each lane, a value of the range that is its first error if it has any."""
    if not any(map(_is_error, cells.others)) or not len(cells.codes):
        return Vector.uniform(0.0)
    return cells[cells.each(_is_error).argmax(axis=0), np.arange(cells.shape[1])]


def _total(parts: Sequence[Vector], count: Any) -> Any:
    """Of each lane's `count` numbers. As in the general engine, a few are added as `+` adds them."""
    numbers = [part.floats(lambda _: 0.0) for part in parts]
    plain = sum(each.sum(axis=0) for each in numbers)
    if not np.any(count <= FEW_TERMS) or not any((each < 0).any() for each in numbers):
        return plain
    terms = (term for each in numbers for term in each[each.any(axis=1)])
    return np.where(count <= FEW_TERMS, reduce(lambda a, b: numeric.OPERATORS["+"].over(a, b)[0], terms, 0.0), plain)


def _count(parts: Sequence[Vector]) -> Any:
    return sum(len(part.codes) if part.only_numbers else np.sum(part.codes == 0, axis=0) for part in parts)


def _meeting(values: Sequence[Value], criterion: Value) -> Mask:
    if len(values) <= _FEW_VALUES:
        return np.array([_meets(value, criterion) for value in values], bool)
    meets = np.zeros(len(values), bool)
    meets[meeting(Matrix.of([[value] for value in values]), criterion)] = True
    return meets


@lru_cache(maxsize=1024, typed=True)
def _meets(value: Value, criterion: Value) -> bool:
    return len(meeting(Matrix.of([[value]]), criterion)) > 0


def _passing(cells: Vector, criterion: Value) -> Mask:
    """A criterion treats alike the numbers below the one that it names, those equal to it, and those above."""
    passing: Mask = (
        np.zeros(cells.shape, bool) if cells.only_numbers else _meeting(cells.others, criterion)[cells.codes]
    )
    named = _as_number(criterion.lstrip("<>=") if isinstance(criterion, str) else criterion)
    if np.isnan(cells.numbers).all():
        return passing
    named = named if isinstance(named, float) else 0.0
    if cells.only_numbers:
        least, most = float(cells.numbers.min()), float(cells.numbers.max())
        if len(verdicts := {_meets(each, criterion) for each in (least, min(max(named, least), most), most)}) == 1:
            return np.full(cells.shape, verdicts.pop())
    order = numeric.orders(cells.numbers, named)
    for side in (order < 0, order == 0, order > 0):
        if side.any():
            passing = np.where(side, _meeting([cells.numbers.item(int(side.argmax()))], criterion)[0], passing)
    return passing
