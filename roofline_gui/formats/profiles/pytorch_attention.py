"""The work of PyTorch's and flash-attn's fused attention operators."""

from functools import partial
from typing import NamedTuple

from roofline_gui.formats.profiles.pytorch_inputs import Cost, Inputs, Rule, Tensor, Uncountable
from roofline_gui.workloads.counts import attention_flops, visible_scores


class _Schema(NamedTuple):
    """Where an operator's arguments are, counted from 0, and what they mean."""

    causal: int
    mask: int | None = None
    window: int | None = None
    """Its left side; the right side follows."""
    lengths: tuple[int, int] | None = None
    """For sequences packed end to end: the queries' offsets, and the longest's length. The keys' follow each."""
    backward: bool = False
    """The gradient then comes before the queries, keys and values."""
    heads_first: bool = True
    lower_right: bool = False
    """Whether a causal mask lines the last query up with the last key, and not the first with the first."""
    hiding: tuple[int, ...] = ()
    """Arguments that, where given, hide keys in a way that the trace does not show."""


def _sides(inputs: Inputs, schema: _Schema, q: Tensor, k: Tensor) -> tuple[int, int, int, int]:
    """The batch, the heads, and the queries and keys of one sequence."""
    if schema.lengths is None or (offsets := inputs.optional(schema.lengths[0])) is None:
        (batch, heads, queries, _), keys = q.shape, k.shape[2 if schema.heads_first else 1]
        return (batch, heads, queries, keys) if schema.heads_first else (batch, queries, heads, keys)
    batch, longest = offsets.elements - 1, schema.lengths[1]
    queries, keys = (max(inputs.numbers(index), default=0) for index in (longest, longest + 1))
    if len(q.shape) != len(k.shape) or (q.shape[-3], k.shape[-3]) != (batch * queries, batch * keys):
        raise Uncountable("Its sequences differ in length, and the trace does not record their lengths.")
    return batch, q.shape[-2], queries, keys


def _cost(inputs: Inputs, schema: _Schema) -> Cost:
    if any(inputs.optional(index) or max(inputs.numbers(index), default=0) > 0 for index in schema.hiding):
        raise Uncountable("The trace does not say how many of its keys are used.")
    q, k, v = (inputs.tensor(index + schema.backward) for index in range(3))
    batch, heads, queries, keys = _sides(inputs, schema, q, k)
    causal = max(inputs.numbers(schema.causal), default=None)
    left, right = (-1, -1)
    if schema.window is not None:
        left, right = (max(inputs.numbers(schema.window + side), default=-1) for side in range(2))
    # The memory-efficient kernels take a type of mask, of which 2 is the lower right one.
    offset = keys - queries if schema.lower_right or causal == 2 else 0
    scores = visible_scores(queries, keys, offset, left, 0 if causal else right)
    note = "It is causal: masked scores are not counted." if causal else ""
    if causal is None:
        note = "The trace does not say whether it is causal: every score is counted."
    elif left >= 0 or (right >= 0 and not causal):
        note = "Scores outside its sliding window are not counted."
    depth, value_depth = q.shape[-1], v.shape[-1]
    seen = min(keys, queries + offset if causal else keys) - (max(0, offset - left) if left >= 0 else 0)
    result = batch * heads * queries * value_depth * max(q.size, 2)  # FP8 inputs give a BF16 result.
    moved = (q.bytes + (k.bytes + v.bytes) * seen // max(keys, 1) + result) * (1 + schema.backward)
    flops = attention_flops(batch * heads * scores, depth, value_depth, schema.backward)
    kind = "attention_decode" if queries == 1 else "attention_prefill"
    return Cost(f"{q} over {k}", flops, moved + inputs.bytes(schema.mask), q.precision, note, kind)


_flash = partial(_Schema, heads_first=False, lower_right=True)
_efficient = partial(_Schema, heads_first=False)
_SDPA = "aten::_scaled_dot_product_"
_SCHEMAS = {
    f"{_SDPA}flash_attention": _Schema(4, lower_right=True),
    f"{_SDPA}flash_attention_for_cpu": _Schema(4, mask=5),
    f"{_SDPA}efficient_attention": _Schema(6, mask=3),
    f"{_SDPA}cudnn_attention": _Schema(6, mask=3),
    f"{_SDPA}fused_attention_overrideable": _Schema(5, mask=3),
    f"{_SDPA}flash_attention_backward": _Schema(11, backward=True, lower_right=True),
    f"{_SDPA}flash_attention_for_cpu_backward": _Schema(7, mask=8, backward=True),
    f"{_SDPA}efficient_attention_backward": _Schema(11, mask=4, backward=True),
    f"{_SDPA}cudnn_attention_backward": _Schema(14, mask=8, backward=True),
    f"{_SDPA}fused_attention_overrideable_backward": _Schema(13, mask=4, backward=True),
    "aten::_flash_attention_forward": _flash(8, window=11, lengths=(3, 5), hiding=(13,)),
    "aten::_flash_attention_backward": _flash(11, window=15, lengths=(6, 8), backward=True),
    "aten::_efficient_attention_forward": _efficient(9, mask=3, lengths=(4, 6), hiding=(12, 13)),
    "aten::_efficient_attention_backward": _efficient(14, mask=4, lengths=(6, 8), backward=True, hiding=(18,)),
    "flash_attn::_flash_attn_forward": _flash(5, window=6),
    "flash_attn::_flash_attn_backward": _flash(11, window=12, backward=True),
    "flash_attn::_flash_attn_varlen_forward": _flash(9, window=10, lengths=(3, 5), hiding=(17,)),
    "flash_attn::_flash_attn_varlen_backward": _flash(15, window=16, lengths=(9, 11), backward=True),
}
_QUANTIZED = {
    (f"{_SDPA}flash_attention", 10): _Schema(7, lower_right=True),
    ("aten::_flash_attention_forward", 18): _flash(8, window=14, lengths=(3, 5), hiding=(16,)),
}
"""A trace does not name overloads, so these are told by their number of arguments."""


def _rule(name: str) -> Rule:
    return lambda inputs: _cost(inputs, _QUANTIZED.get((name, len(inputs.types)), _SCHEMAS[name]))


RULES = {name: _rule(name) for name in _SCHEMAS}
