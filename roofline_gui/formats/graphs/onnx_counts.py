"""Which of the shared counts each ONNX operator has, and which tensors it moves."""

from collections.abc import Callable

from roofline_gui.formats.graphs import onnx_attention
from roofline_gui.formats.graphs.onnx_shapes import OPERANDS, matrices, operands
from roofline_gui.formats.graphs.onnx_values import Node, Unknown
from roofline_gui.workloads import counts
from roofline_gui.workloads.counts import Pass
from roofline_gui.workloads.graphs.graph import Element, Fuses, Operator, Tensor, passing, picked
from roofline_gui.workloads.graphs.sizes import Count, Size, product

_Rule = Callable[[Node], Operator]

_WIDE_ON_ENTRY = ("DynamicQuantizeMatMul",)
"""They quantise their first operand themselves."""


def _bare(node: Node, *reads: int) -> Operator:
    """With those inputs, or all but the single numbers among its constants."""
    values = [node[index] for index in reads if node.has(index)] or node.given
    tensors = [each.tensor for at, each in enumerate(values) if not at or each.is_live or product(each.shape) != 1]
    return Operator(node.type, tuple(tensors), tuple(each.tensor for each in node.outputs))


def _host(node: Node, flops: Count, kind: str) -> Operator:
    places = OPERANDS.get(node.type, (0, 1))
    # A bias is too small to matter, and scales count only where there is one for each block of weights.
    scales = (2, 3) if node.type.startswith(("MatMulNBits", "MatMulBnb")) else ()
    added = [at for at, each in enumerate(node.inputs) if each and at not in places and not each.is_weight]
    reads = tuple(node[at].tensor for at in (*places, *scales, *added) if node.has(at))
    element = node[1 if node.type in _WIDE_ON_ENTRY else 0].element
    if element.precision is None:
        raise Unknown("No machine has a peak for integers of this width.")
    return _bare(node)._replace(reads=reads, flops=flops, kind=kind, precision=element.precision, fuses=Fuses.HOST)


def _written(node: Node) -> Count:
    return node.outputs[0].tensor.elements


def _product(node: Node) -> Operator:
    inner = node[0].shape[-1] if node.get("K") else matrices(node)[0][-1]
    return _host(node, counts.product_flops(_written(node), Count.of(inner)), "gemm")


def _convolution(node: Node) -> Operator:
    image, weight = operands(node)
    batch, _, *sides = image if node.type == "ConvTranspose" else node.outputs[0].shape
    return _host(node, counts.convolution_flops(Count.of(batch, *sides), Count.of(*weight)), "general")


def _einsum(node: Node) -> Operator:
    given = node.get("equation").replace(" ", "").partition("->")
    if len(node.inputs) != 2:
        raise Unknown("Only an Einsum of two tensors is counted.")
    sides: dict[str, Size] = {}
    for letters, value in zip(given[0].split(","), node.given, strict=True):
        head, _, tail = letters.partition("...")
        sides |= dict(zip(head, value.shape, strict=False)) | dict(zip(tail[::-1], value.shape[::-1], strict=False))
    summed = [side for each, side in sides.items() if (each not in given[2] if given[1] else given[0].count(each) > 1)]
    if not summed:
        return _pointwise(node, counts.ARITHMETIC)
    return _host(node, counts.product_flops(_written(node), Count.of(*summed)), "gemm")


def _recurrence(node: Node) -> Operator:
    steps, weights = Count.of(*node[0].shape[:2]), node[1].tensor.elements + node[2].tensor.elements
    host = _host(node, counts.product_flops(steps, weights), "general")
    note = "Its matrix products are counted, with the weights read once for all the steps."
    return host._replace(reads=_bare(node, 0, 1, 2).reads, note=note, fuses=Fuses.NEVER)


def _attention(node: Node) -> Operator:
    found, bare = onnx_attention.attention(node), _bare(node)
    kind = "attention_decode" if found.is_decoding else "attention_prefill"
    # A cache is added to in place, and a rotary table is read only at the positions in use.
    reads = bare.reads if node.type != "GroupQueryAttention" else _bare(node, *range(5)).reads
    return Operator(node.type, reads, bare.writes[:1], found.flops, kind, node[0].element.precision)


def _pointwise(node: Node, each: Pass, *reads: int) -> Operator:
    bare = _bare(node, *reads)
    return passing(bare._replace(writes=bare.writes[:1]), each)


def _copy(*reads: int, fuses: Fuses = Fuses.NEVER) -> _Rule:
    return lambda node: passing(_bare(node, *reads), counts.COPY)._replace(fuses=fuses)


def _view(node: Node) -> Operator:
    return _pointwise(node, counts.COPY, 0)._replace(fuses=Fuses.VIEW)


def _cast(node: Node) -> Operator:
    return _view(node) if node[0].type == node.outputs[0].type else _pointwise(node, counts.COPY, 0)


def _filled(node: Node) -> Operator:
    return _pointwise(node, counts.COPY)._replace(reads=())


def _part(node: Node) -> Operator:
    """It reads only what it keeps."""
    copy = _copy(0, *[1] * node.type.startswith("Gather"))(node)
    return copy._replace(reads=(picked(copy.reads[0], copy.writes[0]), *copy.reads[1:]))


def _quantised_part(node: Node) -> Operator:
    part = _part(node)
    table = picked(node[0].tensor, part.writes[0])._replace(element=Element(node.get("bits", 4)))
    return part._replace(reads=(table, *part.reads[1:]))


def _embeddings(node: Node) -> Operator:
    result = node.outputs[0].tensor
    tables = [picked(node[at].tensor, result) for at in (2, 3, 4) if node.has(at)]
    return _pointwise(node, counts.NORM)._replace(reads=(node[0].tensor, *tables), fuses=Fuses.NEVER)


def _over(node: Node, flops: Count, fuses: Fuses = Fuses.NEVER) -> Operator:
    copy = _copy(0, fuses=fuses)(node)
    return copy._replace(flops=flops if copy.precision else Count())


def _reduction(node: Node) -> Operator:
    before, after = node[0].shape, node.outputs[0].shape
    is_rowwise = after in (before[:-1], (*before[:-1], 1))
    return _over(node, Count.of(*before), Fuses.ROWWISE if is_rowwise else Fuses.NEVER)


def _resize(node: Node) -> Operator:
    axes = sum(a != b for a, b in zip(node[0].shape, node.outputs[0].shape, strict=True))
    is_sampling = node.type == "GridSample"
    axes = len(node[0].shape) - 2 if is_sampling else axes
    taps = {"linear": 2, "cubic": 4}.get(node.get("mode", "linear" * is_sampling).removeprefix("bi"))
    return _over(node, counts.product_flops(_written(node), Count.of(taps**axes)) if taps else Count())


def _skip_norm(node: Node) -> Operator:
    """Its last output, if it has four, is the sum before the norm."""
    norm = _pointwise(node, counts.Pass(counts.NORM_FLOPS + 1, counts.NORM.kind))
    return norm._replace(
        writes=(*norm.writes, *(each.tensor for each in node.outputs[1:][-1:] * (node.output_count > 3)))
    )


def _dequantise(node: Node) -> Operator:
    return _pointwise(node, counts.TWO_STEPS)._replace(fuses=Fuses.VIEW)


_RULES: dict[str, _Rule] = {
    name: rule
    for names, rule in {
        "MatMul Gemm MatMulInteger QLinearMatMul QGemm FusedMatMul FusedGemm DynamicQuantizeMatMul "
        "MatMulIntegerToFloat MatMulNBits MatMulBnb4": _product,
        "Conv ConvInteger QLinearConv FusedConv ConvTranspose": _convolution,
        "Einsum": _einsum,
        "LSTM GRU RNN": _recurrence,
        " ".join(onnx_attention.TYPES): _attention,
        "Reshape Flatten Squeeze Unsqueeze Identity Dropout": _view,
        "Cast CastLike": _cast,
        "Transpose": _copy(0, fuses=Fuses.OPERAND),
        "Expand Trilu": lambda node: _pointwise(node, counts.COPY, 0),
        "Not And Or Xor BitShift BitwiseAnd BitwiseOr BitwiseXor BitwiseNot": lambda node: _pointwise(
            node, counts.COPY
        ),
        "ConstantOfShape Range EyeLike RandomNormal RandomNormalLike RandomUniform RandomUniformLike": _filled,
        "Concat ScatterND ScatterElements Scatter OneHot": _copy(),
        "Split Pad Tile DepthToSpace SpaceToDepth ReverseSequence NonZero": _copy(0),
        "Slice Gather GatherElements GatherND": _part,
        "MaxPool AveragePool LpPool": lambda node: _over(node, _written(node) * Count.of(*node.get("kernel_shape"))),
        "GlobalAveragePool GlobalMaxPool GlobalLpPool QLinearGlobalAveragePool CumSum TopK": lambda node: _over(
            node, node[0].tensor.elements
        ),
        "ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum "
        "ReduceLogSumExp ArgMax ArgMin": _reduction,
        "Resize Upsample GridSample": _resize,
        "DequantizeLinear": _dequantise,
        "DynamicQuantizeLinear": lambda node: _over(node, 4 * node[0].tensor.elements),
        "BatchNormalization": lambda node: _pointwise(node, counts.FIXED_NORM),
        "SkipLayerNormalization SkipSimplifiedLayerNormalization": _skip_norm,
        "GatherBlockQuantized": _quantised_part,
        "EmbedLayerNormalization": _embeddings,
        "RotaryEmbedding": lambda node: _over(node, 3 * _written(node)),
    }.items()
    for name in names.split()
}


def is_counted(type: str) -> bool:
    return type in _RULES or counts.pass_of(type.removeprefix("QLinear")) is not None


def operator_of(node: Node) -> Operator:
    if node.type in _RULES:
        return _RULES[node.type](node)
    each = counts.pass_of(node.type.removeprefix("QLinear"))
    assert each is not None
    if node.type in ("Sum", "Mean", "Max", "Min"):
        each = each._replace(flops=max(len(node.inputs) - 1, 1))
    return _pointwise(node, each)


def moved(node: Node) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
    """What an operator that is not counted reads and writes, or nothing where that is not known either."""
    try:
        bare = _bare(node)
    except Unknown:
        return (), ()
    return bare.reads, bare.writes
