"""The least work and data of the kernels that torch.compile writes, and of vLLM's and SGLang's own operators."""

import re
from functools import partial
from math import prod

from roofline_gui.formats.profiles.pytorch_inputs import (
    Cost,
    Inputs,
    Rule,
    Tensor,
    Uncountable,
)
from roofline_gui.workloads.counts import ACTIVATION_FLOPS, NORM_FLOPS

COMPILED = re.compile(r"triton_(?:poi|red|per|spl)_")
"""Pointwise kernels and reductions. Templates, which are products or attention, say too little of their work."""
_AT_LEAST = (
    "These figures are lower bounds: the trace does not say what it works out, or whether it writes a tensor back."
)


def _tensors(inputs: Inputs) -> list[Tensor]:
    if found := [tensor for tensor in map(inputs.optional, range(len(inputs.dims))) if tensor]:
        return found
    raise Uncountable("The trace lacks the shapes of its inputs.")


def compiled(inputs: Inputs, name: str, blocks: object) -> Cost:
    """Its arguments are its tensors, the results among them, and then the sides of the space that it loops over.

    `blocks` names a block size for each side, where the trace has it.
    """
    tensors = _tensors(inputs)
    sides = [n for index, kind in enumerate(inputs.types) if kind == "Scalar" for n in inputs.numbers(index)[:1]]
    loops = 1 + ("_poi_" not in name[:11]) + len(re.findall(r"\b(?:[YZ]|R1_)BLOCK", str(blocks)))
    if isinstance(blocks, str) and len(sides) >= loops:
        # Sizes that are known only at run time come first, and newer versions put the block sizes last.
        sizes = [int(size) for size in re.findall(r"BLOCK=(\d{1,9})\b", blocks)]
        if sizes and len(sides) >= loops + len(sizes) and sorted(sides[-len(sizes) :]) == sorted(sizes):
            sides = sides[: -len(sizes)]
        sides = sides[-loops:]
    elif re.search("embedding|index|gather|scatter|slice|select", name) and len(sides) != loops:
        raise Uncountable("It uses only a part of a tensor, and the trace does not say how much.")
    largest = max(tensors, key=lambda tensor: (bool(tensor.precision), tensor.elements))
    steps = prod(sides) if len(sides) == loops else largest.elements
    # A table that it looks rows up in is passed whole, but each step reads one element of it.
    moved = sum(min(tensor.stored, steps) * tensor.size for tensor in tensors)
    flops = min(steps, largest.elements) if largest.precision else 0
    precision = "fp32" if largest.precision in ("fp8", "fp4") else largest.precision
    kind = "elementwise" if "_poi_" in name[:11] else None
    return Cost(str(largest), flops, moved, precision, _AT_LEAST, kind)


def _each_once(inputs: Inputs, flops: int, kind: str, source: int = 1, written_back: tuple[int, ...] = ()) -> Cost:
    """Every tensor is read or written, and those that are `written_back` are both. `flops` go by the `source`."""
    x = inputs.tensor(source)
    moved = sum(tensor.bytes for tensor in _tensors(inputs)) + inputs.bytes(*written_back)
    return Cost(str(x), flops * x.elements, moved, x.precision, kernel_kind=kind)


def _activation(inputs: Inputs) -> Cost:
    """Its result comes first, and if it is gated is half the size of its input."""
    return _each_once(inputs, 0, "activation")._replace(flops=ACTIVATION_FLOPS * inputs.tensor(0).elements)


def _rotary(inputs: Inputs) -> Cost:
    """Each position reads one row of the table, and turns that many elements of each head in place."""
    positions, query, table = inputs.tensor(0), inputs.tensor(1), inputs.tensor(4)
    heads = sum(each.elements for each in map(inputs.optional, (1, 2)) if each) // inputs.recorded(3)[0]
    turned, rows = heads * table.shape[-1], min(table.bytes, positions.elements * table.shape[-1] * table.size)
    moved = 2 * turned * query.size + rows + positions.bytes
    return Cost(str(query), 3 * turned, moved, query.precision, kernel_kind="elementwise")


def _into_cache(inputs: Inputs) -> Cost:
    """Only the tokens that have a slot are copied; the rest are padding."""
    key, value, cache, slots = map(inputs.tensor, (0, 1, 2, 4))
    copied = (key.elements + value.elements) // key.shape[0] * min(key.shape[0], slots.elements)
    return Cost(str(key), 0, copied * (key.size + cache.size) + slots.bytes, None, kernel_kind="elementwise")


def _lacking(_: Inputs, what: str) -> Cost:
    raise Uncountable(f"The trace does not record {what}.")


_GATED = "silu_and_mul mul_and_silu gelu_and_mul gelu_tanh_and_mul fatrelu_and_mul swigluoai_and_mul silu_and_mul_quant"
_QUANTISING = (
    "static_scaled_fp8_quant dynamic_scaled_fp8_quant dynamic_per_token_scaled_fp8_quant static_scaled_int8_quant "
    "dynamic_scaled_int8_quant"
)
_NORM = partial(_each_once, flops=NORM_FLOPS, kind="norm")
_BY_LIBRARY: dict[tuple[str, str], Rule] = {
    ("_C", "rms_norm rms_norm_static_fp8_quant"): _NORM,
    ("sgl_kernel", "rmsnorm gemma_rmsnorm"): _NORM,
    ("_C", "fused_add_rms_norm"): partial(_NORM, written_back=(0, 1)),
    ("sgl_kernel", "fused_add_rmsnorm gemma_fused_add_rmsnorm"): partial(_NORM, written_back=(0, 1)),
    ("_C", "fused_add_rms_norm_static_fp8_quant"): partial(_NORM, written_back=(2,)),
    ("_C sgl_kernel", f"{_GATED} gelu_new gelu_fast gelu_quick"): _activation,
    ("_C", _QUANTISING): partial(_each_once, flops=1, kind="elementwise"),
    ("_C sgl_kernel", "rotary_embedding"): _rotary,
    ("_C_cache_ops", "reshape_and_cache reshape_and_cache_flash"): _into_cache,
    ("vllm", "moe_forward moe_forward_shared"): partial(_lacking, what="the experts' sizes, or which of them ran"),
    ("vllm", "unified_attention unified_attention_with_output"): partial(_lacking, what="the sequences' lengths"),
}
RULES = {
    f"{library}::{name}": rule
    for (libraries, names), rule in _BY_LIBRARY.items()
    for library in libraries.split()
    for name in names.split()
}
