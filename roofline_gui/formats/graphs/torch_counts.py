"""Which of the shared counts each call of a PyTorch module has, and which tensors it moves."""

import re
from collections.abc import Callable

from roofline_gui.formats.graphs.torch_calls import ATTENTION, Call
from roofline_gui.workloads import counts
from roofline_gui.workloads.graphs.graph import Fuses, Operator, passing, picked
from roofline_gui.workloads.graphs.sizes import Count, Size, smaller

_Rule = Callable[[Call, Operator], Operator]


def _host(operator: Operator, flops: Count, kind: str, first: int = 0) -> Operator:
    """`first` is the place of its first operand. A bias is too small to matter."""
    reads = operator.reads
    others = [each for each in (*reads[:first], *reads[first + 2 :]) if not each.is_weight]
    if (precision := reads[first].element.precision) is None:
        return operator._replace(note="No machine has a peak for integers of this width.")
    reads = (*reads[first : first + 2], *others)
    return operator._replace(reads=reads, flops=flops, kind=kind, precision=precision, fuses=Fuses.HOST)


def _product(call: Call, operator: Operator) -> Operator:
    first = int("add" in call.type)
    *outer, inner = call.inputs[first].shape
    columns = call.inputs[first + 1].shape[1:][-1:]
    return _host(operator, counts.product_flops(Count.of(*outer, *columns), Count.of(inner)), "gemm", first)


def _experts(call: Call, operator: Operator) -> Operator:
    """Each row of a matrix meets one of a stack of matrices."""
    (*outer, inner), (*stack, _, columns) = call.inputs[0].shape, call.inputs[1].shape
    host = _host(operator, counts.product_flops(Count.of(*outer, columns), Count.of(inner)), "experts")
    if len(outer) > 1 or not stack:
        return host
    used = host.reads[1]._replace(shape=(smaller(stack[0], outer[0]), inner, columns))
    return host._replace(reads=(host.reads[0], used), note="Tokens are taken to go to as many experts as they can.")


def _convolution(call: Call, operator: Operator) -> Operator:
    is_backward = call.type.endswith("backward")
    result, image, weight = call.inputs[:3] if is_backward else (call.outputs[0], *call.inputs[:2])
    batch, _, *sides = (image if call.flags["transposed"] else result).shape
    flops = counts.convolution_flops(Count.of(batch, *sides), Count.of(*weight.shape))
    if not is_backward:
        return _host(operator, flops, "general")
    of_image, of_weight, _ = call.flags["output_mask"]
    reads = (result.tensor, *[weight.tensor] * of_image, *[image.tensor] * of_weight)
    return _host(operator, (of_image + of_weight) * flops, "general")._replace(reads=reads)


def _attention(call: Call, operator: Operator) -> Operator:
    (*heads, queries, depth), (*_, keys, value_depth) = call.inputs[0].shape, call.inputs[2].shape
    scores: list[Size] = [queries, keys]
    if call.flags["is_causal"] and isinstance(queries, int) and isinstance(keys, int):
        scores = [counts.visible_scores(queries, keys, 0, -1, 0)]
    is_backward = call.type.endswith("backward")
    flops = counts.attention_flops(Count.of(*heads, *scores), Count.of(depth), Count.of(value_depth), is_backward)
    kind = "attention_decode" if queries == 1 else "attention_prefill"
    note = "It is causal: masked scores are not counted." * call.flags["is_causal"]
    return operator._replace(flops=flops, kind=kind, precision=operator.reads[0].element.precision, note=note)


def _copy(_: Call, operator: Operator) -> Operator:
    return passing(operator, counts.COPY)._replace(fuses=Fuses.NEVER)


def _overwrite(call: Call, operator: Operator) -> Operator:
    """Its first input is only the place, or the pattern, of its result."""
    return _copy(call, operator._replace(reads=operator.reads[1:]))


def _part(call: Call, operator: Operator) -> Operator:
    table, *indices = operator.reads
    return _copy(call, operator._replace(reads=(picked(table, operator.writes[0]), *indices)))


def _scattered(call: Call, operator: Operator) -> Operator:
    """In place, it touches no more than it is given."""
    if not call.type.endswith("_"):
        return _copy(call, operator)
    return _overwrite(call, operator._replace(writes=(picked(operator.writes[0], operator.reads[-1]),)))


def _over(call: Call, operator: Operator, flops: Count) -> Operator:
    copy = _copy(call, operator)
    return copy._replace(flops=flops if copy.precision else Count())


def _reduction(call: Call, operator: Operator) -> Operator:
    before, after = call.inputs[0].shape, call.outputs[0].shape
    fuses = Fuses.ROWWISE if after in (before[:-1], (*before[:-1], 1)) else Fuses.NEVER
    return _over(call, operator, Count.of(*before))._replace(fuses=fuses)


def _pool(call: Call, operator: Operator) -> Operator:
    if call.type.endswith("backward"):
        return _over(call, operator._replace(reads=operator.reads[::2]), operator.writes[0].elements)
    window = call.flags.get("kernel_size")
    return _over(
        call, operator, operator.writes[0].elements * Count.of(*window) if window else operator.reads[0].elements
    )


def _resize(call: Call, operator: Operator) -> Operator:
    taps = 1 if "nearest" in call.type else (4 if "cubic" in call.type else 2) ** (len(call.outputs[0].shape) - 2)
    larger = operator.reads[0] if call.type.endswith("backward") else operator.writes[0]
    return _over(call, operator, counts.product_flops(larger.elements, Count.of(taps)) if taps > 1 else Count())


def _batch_norm(call: Call, operator: Operator) -> Operator:
    if call.flags.get("training") or call.type.endswith("backward"):
        return passing(operator, counts.NORM)._replace(fuses=Fuses.NEVER)
    return passing(operator._replace(writes=operator.writes[:1]), counts.FIXED_NORM)


def _loss(call: Call, operator: Operator) -> Operator:
    """It reads one score for each label."""
    scores, labels = operator.reads[call.type.endswith("backward") :][:2]
    return _over(call, operator._replace(reads=(picked(scores, labels), labels)), labels.elements)


_RULES: dict[str, _Rule] = {
    "mm|bmm|mv|v?dot|addmm|baddbmm|addbmm|addmv|addmm_activation|int_mm|scaled_mm(_v2)?": _product,
    "grouped_mm": _experts,
    "convolution(_backward)?": _convolution,
    f"{ATTENTION}(_backward)?": _attention,
    ".*batch_norm.*": _batch_norm,
    "to_copy|clone": lambda _, operator: passing(operator, counts.COPY),
    "copy|fill|zero|bernoulli|normal|uniform|new_.*|.*_like": _overwrite,
    "cat|stack|repeat|roll|flip|tri[lu]|.*pad(_nd|\\dd)(_backward)?|pixel_(un)?shuffle|im2col|col2im|zeros|ones|full|"
    "arange|linspace|eye|scalar_tensor|randn?|(slice|select|embedding_dense|unfold)_backward|(slice|select)_scatter|"
    "sort|topk": _copy,
    "embedding|index|index_select|gather": _part,
    "index_(put|copy|add)|scatter(_add)?": _scattered,
    "sum|mean|a?max|a?min|arg(max|min)|prod|var|std|var_mean|any|all|cumsum|histc|linalg_vector_norm|"
    "logsumexp|mse_loss": _reduction,
    ".*(avg|max)_pool.*": _pool,
    "upsample_.*": _resize,
    "nll_loss(2d)?_(forward|backward)": _loss,
}
_PATTERNS = [(re.compile(pattern), rule) for pattern, rule in _RULES.items()]


def operator_of(call: Call) -> Operator:
    plain = call.type.strip("_")
    reads, writes = (tuple(each.tensor for each in seen) for seen in (call.inputs, call.outputs))
    name = "/".join(filter(None, [call.scope, plain])) + ", backward" * (call.backward and "backward" not in plain)
    operator = Operator(plain, reads, writes, name=name, scope=(call.scope,))
    if "::" not in plain:
        if rule := next((rule for pattern, rule in _PATTERNS if pattern.fullmatch(plain)), None):
            return rule(call, operator)
        if each := counts.pass_of(plain) or (counts.ARITHMETIC if call.is_pointwise else None):
            return passing(operator, each)
    return operator._replace(note="Roofline has no count for this operator. Type one in, or delete the row.")
