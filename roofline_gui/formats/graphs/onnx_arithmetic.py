"""The values of the small tensors with which a graph works out its own shapes."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from roofline_gui.formats.graphs.onnx_shapes import slices
from roofline_gui.formats.graphs.onnx_values import MOST_FOLLOWED, Data, Node, Unknown, followed
from roofline_gui.workloads.graphs import sizes
from roofline_gui.workloads.graphs.sizes import Open

_Rule = Callable[[Node], Any]


def _each(function: Callable[..., Any], arity: int = 2) -> _Rule:
    def rule(node: Node) -> Any:
        operands = [node.data(index) for index in range(len(node.inputs))]
        apply = np.frompyfunc(function, arity, 1)
        return reduce(apply, operands) if arity == 2 else apply(*operands)

    return rule


def _sized(on_sizes: Callable[[Any, Any], Any], on_numbers: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def function(a: Any, b: Any) -> Any:
        if not isinstance(a, Open) and not isinstance(b, Open):
            return on_numbers(a, b)
        if isinstance(a, float) or isinstance(b, float) or (result := on_sizes(a, b)) is None:
            raise TypeError("an open size is followed only through whole numbers")
        return result

    return function


_add, _times = _sized(operator.add, operator.add), _sized(operator.mul, operator.mul)
_equal, _less = _sized(sizes.is_equal, operator.eq), _sized(sizes.is_less, operator.lt)


def _divide(node: Node) -> Any:
    if node[0].element.is_float:
        return _each(_sized(sizes.divided, operator.truediv))(node)
    return _each(_sized(operator.floordiv, lambda a, b: abs(a) // abs(b) * (1 if a * b > 0 else -1)))(node)


def _rounded(function: Callable[[float], int]) -> _Rule:
    return _each(lambda n: function(n) if isinstance(n, float) else n, 1)


def _cast(node: Node) -> Any:
    result = node.outputs[0]
    if result.element.bits == 8 and result.element.precision is None:
        return np.frompyfunc(lambda n: 1 - _equal(n, 0), 1, 1)(node.data(0))
    return node.data(0) if result.element.is_float else _rounded(math.trunc)(node)


def _reshaped(node: Node) -> Any:
    return node.data(0).reshape(_sides(node))


def _sides(node: Node) -> list[int]:
    return [operator.index(side) for side in node.outputs[0].shape]  # type: ignore[arg-type]


def _slice(node: Node) -> Any:
    data = node.data(0)
    for axis, start, end, step in slices(node):
        data = data[(*[slice(None)] * axis, slice(start, end, step))]
    return data


def _product(node: Node) -> Any:
    return np.reshape(reduce(_times, node.data(0).flat, 1), _sides(node))


_RULES: dict[str, _Rule] = {
    "Shape": lambda node: node[0].shape[node.get("start", 0) : node.get("end")],
    "Size": lambda node: sizes.product(node[0].shape),
    "Add": _each(_add),
    "Sub": _each(_sized(operator.sub, operator.sub)),
    "Mul": _each(_times),
    "And": _each(_times),
    "Or": _each(lambda a, b: a + b - a * b),
    "Div": _divide,
    "Mod": _each(_sized(lambda a, b: a - a // b * b, operator.mod)),
    "Min": _each(_sized(sizes.smaller, min)),
    "Max": _each(_sized(sizes.larger, max)),
    "Equal": _each(_equal),
    "Less": _each(_less),
    "Greater": _each(lambda a, b: _less(b, a)),
    "LessOrEqual": _each(lambda a, b: 1 - _less(b, a)),
    "GreaterOrEqual": _each(lambda a, b: 1 - _less(a, b)),
    "Not": _each(lambda a: 1 - a, 1),
    "Neg": _each(operator.neg, 1),
    "Abs": _each(lambda a: _sized(sizes.larger, max)(a, -a), 1),
    "Sqrt": _each(math.sqrt, 1),
    "Pow": _each(math.pow),
    "Reciprocal": _each(lambda a: 1 / a, 1),
    "Where": _each(lambda test, a, b: _add(_times(test, a), _times(1 - test, b)), 3),
    "Floor": _rounded(math.floor),
    "Ceil": _rounded(math.ceil),
    "Cast": _cast,
    "CastLike": _cast,
    **dict.fromkeys(("Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"), _reshaped),
    "Transpose": lambda node: node.data(0).transpose(node.get("perm")),
    "Gather": lambda node: np.take(node.data(0), node.data(1).astype(np.int64), node.axis(0)),
    "Concat": lambda node: np.concatenate([node.data(index) for index in range(len(node.inputs))], node.axis(0)),
    "Slice": _slice,
    "Expand": lambda node: np.broadcast_to(node.data(0), _sides(node)),
    "Range": lambda node: [node.numbers(0)[0] + n * node.numbers(2)[0] for n in range(_sides(node)[0])],
    "ReduceProd": _product,
}


def data_of(node: Node, fill: Data | None) -> Data | None:
    """Of its first output, where that is small and follows from shapes and constants. `fill` is a ConstantOfShape's."""
    try:
        if math.prod(_sides(node)) > MOST_FOLLOWED:
            return None
        if fill is not None:
            return np.full(_sides(node), fill.flat[0], dtype=object)
        return followed(_RULES[node.type](node)).reshape(_sides(node)) if node.type in _RULES else None
    except (Unknown, TypeError, ValueError, LookupError, ArithmeticError):
        return None
