"""The output shapes of the ONNX operators that do arithmetic on their sides, or that the onnx library does not know.

The library carries an open dimension through an operator, but cannot add to it or multiply it.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from roofline_gui.formats.graphs.onnx_values import Node, Shape
from roofline_gui.workloads.graphs import sizes
from roofline_gui.workloads.graphs.graph import BATCH
from roofline_gui.workloads.graphs.sizes import Size, larger, product, sign, smaller

_Rule = Callable[[Node], list[Shape]]

_TO_THE_END = 2**31 - 1

OPERANDS = {"QLinearConv": (0, 3), "QLinearMatMul": (0, 3), "QGemm": (0, 3), "QLinearAdd": (0, 3), "QLinearMul": (0, 3)}
"""The places of the two main inputs, where scales come between them."""


def operands(node: Node) -> tuple[Shape, Shape]:
    first, second = OPERANDS.get(node.type, (0, 1))
    return node[first].shape, node[second].shape


def _with(shape: Sequence[Size], axis: int, side: Size) -> Shape:
    return (*shape[:axis], side, *shape[axis + 1 :])


def _broadcast(node: Node) -> list[Shape]:
    if node.get("broadcast"):  # Before opset 7.
        return [node[0].shape]
    return [node.broadcast(*(each.shape for each in node.given))]


def _reshape(node: Node) -> list[Shape]:
    source, target = node[0].shape, node.numbers(1, "shape")
    if not node.get("allowzero"):
        target = [source[axis] if side == 0 else side for axis, side in enumerate(target)]
    if node.fixed_batch:
        target = _with_batch(source, target, node.fixed_batch)
    if -1 not in target:
        node.same(product(source), product(target))
        return [tuple(target)]
    rest = node.split(product(source), product(side for side in target if side != -1))
    return [_with(target, target.index(-1), rest)]


def _with_batch(source: Shape, target: list[Size], fixed: int) -> list[Size]:
    """A constant shape that was written for one batch. The batch goes to the axis that has as much before it."""
    places = [axis for axis, side in enumerate(source) if BATCH in sizes.factors(side)]
    if not places or any(BATCH in sizes.factors(side) for side in target):
        return target
    was = sizes.substituted(product(source), {BATCH: fixed})
    sides = [was // product(each for each in target if each != -1) if side == -1 else side for side in target]
    before = product(source[: places[0]])
    starts = [axis for axis in range(len(sides)) if sizes.divided(before, product(sides[:axis])) is not None]
    exact = [axis for axis in starts if product(sides[:axis]) == before and sides[axis] == fixed]
    axis = exact[0] if exact else starts[-1]
    if target[axis] == -1 or (items := sizes.divided(sides[axis], fixed)) is None:
        return target
    return list(_with(target, axis, items * sizes.named(BATCH)))


def _flatten(node: Node) -> list[Shape]:
    shape, axis = node[0].shape, node.get("axis", 1)
    return [(product(shape[:axis]), product(shape[axis:]))]


def _squeeze(node: Node) -> list[Shape]:
    shape = node[0].shape
    axes = {range(len(shape))[axis] for axis in node.numbers(1, "axes")}
    for axis in axes:
        node.same(shape[axis], 1)
    return [tuple(side for axis, side in enumerate(shape) if (axis not in axes if axes else side != 1))]


def _concat(node: Node) -> list[Shape]:
    axis, shapes = node.axis(1), [each.shape for each in node.given]
    shapes = [shape for shape in shapes if shape != (0,)] or shapes
    columns = enumerate(zip(*shapes, strict=True))
    return [tuple(sum(sides) if at == axis else reduce(node.same, sides) for at, sides in columns)]


def _split(node: Node) -> list[Shape]:
    shape, axis, count = node[0].shape, node.axis(0), node.output_count
    if not (parts := node.numbers(1, "split")):
        each = (shape[axis] + count - 1) // count
        parts = [*[each] * (count - 1), shape[axis] - each * (count - 1)]
    node.same(shape[axis], sum(parts))
    return [_with(shape, axis, part) for part in parts]


def slices(node: Node) -> Iterator[tuple[int, Any, Any, int]]:
    """Each axis, start, end and step."""
    starts, ends = node.numbers(1, "starts"), node.numbers(2, "ends")
    axes = [range(len(node[0].shape))[axis] for axis in node.numbers(3, "axes", range(len(starts)))]
    return zip(axes, starts, ends, node.numbers(4, default=[1] * len(starts)), strict=True)


def _slice(node: Node) -> list[Shape]:
    def place(index: Size, side: Size, low: int, high: Size) -> Size:
        if isinstance(index, int) and abs(index) >= _TO_THE_END:
            return high if index > 0 else low
        return larger(index + side, low) if sign(index) == -1 else smaller(index, high)

    shape = node[0].shape
    for axis, start, end, step in slices(node):
        side, back = shape[axis], int(step < 0)
        span = place(end, side, -back, side - back) - place(start, side, 0, side - back)
        length = ((-span if back else span) + abs(step) - 1) // abs(step)
        shape = _with(shape, axis, max(length, 0) if isinstance(length, int) else length)
    return [shape]


def _pad(node: Node) -> list[Shape]:
    shape, pads = list(node[0].shape), node.numbers(1, "pads")
    axes = node.numbers(3, default=range(len(shape)))
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        shape[axis] += before + after
    return [tuple(shape)]


def _resize(node: Node) -> list[Shape]:
    shape = list(node[0].shape)
    axes = node.get("axes", range(len(shape)))
    if node.get("keep_aspect_ratio_policy", "stretch") != "stretch":
        raise ValueError
    if wanted := node.numbers(3):
        for axis, side in zip(axes, wanted, strict=True):
            is_batch = side == node.fixed_batch and shape[axis] == sizes.named(BATCH)
            shape[axis] = shape[axis] if is_batch else side
        return [tuple(shape)]
    for axis, scale in zip(axes, node.numbers(2 if node.has(2) else 1, "scales"), strict=True):
        ratio = Fraction(scale).limit_denominator(10_000)
        shape[axis] = shape[axis] * ratio.numerator // ratio.denominator
    return [tuple(shape)]


def _range(node: Node) -> list[Shape]:
    start, limit, step = (node.numbers(index)[0] for index in range(3))
    span = limit - start if step > 0 else start - limit
    return [
        ((span + abs(step) - 1) // abs(step) if isinstance(span, sizes.Open) else max(0, int(-(-span // abs(step)))),)
    ]


def _windows(node: Node, filters: Sequence[Size]) -> Iterator[tuple[Size, Size, int, int, int]]:
    """For each axis of the image: its side, the filter's reach, the stride, and the padding before and after."""
    rank = len(filters)
    strides, dilations, pads = node.get("strides", [1] * rank), node.get("dilations", [1] * rank), node.get("pads")
    pads = pads if pads and node.get("auto_pad", "NOTSET") in ("NOTSET", "") else [0] * 2 * rank
    reaches = [(side - 1) * dilation + 1 for side, dilation in zip(filters, dilations, strict=True)]
    return zip(node[0].shape[2:], reaches, strides, pads[:rank], pads[rank:], strict=True)


def _slid(node: Node, filters: Sequence[Size]) -> Iterator[Size]:
    for side, reach, stride, before, after in _windows(node, filters):
        if node.get("auto_pad", "").startswith("SAME"):
            yield (side + stride - 1) // stride
        elif node.get("ceil_mode"):  # The last window may hang over, but must start inside.
            yield (side + before + smaller(after - reach + stride - 1, -1)) // stride + 1
        else:
            yield (side + before + after - reach) // stride + 1


def _convolution(node: Node) -> list[Shape]:
    image, weight = operands(node)
    node.same(image[1], weight[1] * node.get("group", 1))
    return [(image[0], weight[0], *_slid(node, weight[2:]))]


def _transposed_convolution(node: Node) -> list[Shape]:
    image, weight = operands(node)
    node.same(image[1], weight[0])
    extra, is_same = node.get("output_padding", [0] * len(weight[2:])), node.get("auto_pad", "").startswith("SAME")
    sides = [
        side * stride if is_same else (side - 1) * stride + reach + more - before - after
        for (side, reach, stride, before, after), more in zip(_windows(node, weight[2:]), extra, strict=True)
    ]
    return [(image[0], weight[1] * node.get("group", 1), *node.get("output_shape", sides)[-len(sides) :])]


def _pool(node: Node) -> list[Shape]:
    return [(*node[0].shape[:2], *_slid(node, node.get("kernel_shape")))] * 2


def _global_pool(node: Node) -> list[Shape]:
    first, *others = node[0].shape
    ones = [1] * (len(others) - 1)
    return [(first, *ones, others[-1]) if node.get("channels_last") else (first, others[0], *ones)]


def matrices(node: Node) -> tuple[Shape, Shape]:
    """The operands of a matrix product, after any transposing."""
    if node.get("transBatchA") or node.get("transBatchB"):
        raise ValueError
    a, b = (
        (*shape[:-2], *shape[:-3:-1]) if node.get(flag) else shape
        for shape, flag in zip(operands(node), ("transA", "transB"), strict=True)
    )
    return a, b


def _product(node: Node) -> list[Shape]:
    a, b = matrices(node)
    node.same(a[-1], b[-2:][0])
    return [(*node.broadcast(a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))]


def _blocks(node: Node) -> list[Shape]:
    (batch, channels, *sides), block = node[0].shape, node.get("blocksize")
    if node.type == "DepthToSpace":
        return [(batch, node.split(channels, block**2), *(side * block for side in sides))]
    return [(batch, channels * block**2, *(node.split(side, block) for side in sides))]


def _like_first(node: Node) -> list[Shape]:
    return [node[0].shape] * node.output_count


def _of_quantised_table(node: Node) -> list[Shape]:
    """Bytes may hold several weights each."""
    (*sides, last), axis = node[0].shape, node.get("gather_axis", 0)
    table = (*sides, last * node[0].element.bits // node.get("bits", 4))
    return [(*table[:axis], *node[1].shape, *table[axis:][1:])]


def _of_embeddings(node: Node) -> list[Shape]:
    shape = (*node[0].shape, node[2].shape[1])
    return [shape, shape[:1], shape]


RULES: dict[str, _Rule] = {
    name: rule
    for names, rule in {
        "Add Sub Mul Div Pow Mod Max Min Mean Sum Where PRelu And Or Xor Equal Less Greater LessOrEqual "
        "GreaterOrEqual BitShift BitwiseAnd BitwiseOr BitwiseXor": _broadcast,
        "QLinearAdd QLinearMul": lambda node: [node.broadcast(*operands(node))],
        "Reshape": _reshape,
        "Flatten": _flatten,
        "Squeeze": _squeeze,
        "Concat": _concat,
        "Split": _split,
        "Slice": _slice,
        "Pad": _pad,
        "Resize Upsample": _resize,
        "Range": _range,
        "Expand": lambda node: [node.broadcast(node[0].shape, node.numbers(1))],
        "Tile": lambda node: [tuple(a * b for a, b in zip(node[0].shape, node.numbers(1), strict=True))],
        "ConstantOfShape": lambda node: [tuple(node.numbers(0))],
        "TopK": lambda node: [_with(node[0].shape, node.axis(-1), node.numbers(1, "k")[0])] * 2,
        "DepthToSpace SpaceToDepth": _blocks,
        "Conv ConvInteger QLinearConv FusedConv": _convolution,
        "ConvTranspose": _transposed_convolution,
        "MaxPool AveragePool LpPool": _pool,
        "QLinearGlobalAveragePool": _global_pool,
        "MatMul Gemm MatMulInteger QLinearMatMul QGemm FusedMatMul FusedGemm DynamicQuantizeMatMul "
        "MatMulIntegerToFloat": _product,
        "MatMulNBits MatMulBnb4": lambda node: [(*node[0].shape[:-1], node.get("N"))],
        "Dropout Gelu BiasGelu FastGelu QuickGelu RotaryEmbedding QuantizeLinear DequantizeLinear QLinearSigmoid "
        "QLinearLeakyRelu QLinearSoftmax LayerNormalization SimplifiedLayerNormalization GroupNormalization "
        "SkipLayerNormalization SkipSimplifiedLayerNormalization": _like_first,
        "GatherBlockQuantized": _of_quantised_table,
        "EmbedLayerNormalization": _of_embeddings,
    }.items()
    for name in names.split()
}
