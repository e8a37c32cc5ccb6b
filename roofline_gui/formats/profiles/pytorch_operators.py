"""The FLOPs and the least bytes of PyTorch's operators, from the shapes and types of their inputs."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import zip_longest
from math import prod
from typing import Any, NamedTuple

from roofline_gui.formats.profiles.pytorch_inputs import Inputs, Tensor, Uncountable, is_shape, shape_words

MATRIX, CONVOLUTION, ATTENTION, ELEMENTWISE = "matrix product", "convolution", "attention", "elementwise"

_SCALAR_TYPE_BYTES = {5: 2, 6: 4, 15: 2}
"""By the number of a c10::ScalarType: half, float and bfloat16."""

SOFTMAX_FLOPS, NORM_FLOPS = 5, 7

_ACTIVATION = re.compile(r"aten::(\w*lu|sigmoid|tanh|mish|softplus|hard[a-z]+|threshold)(_|_backward)?")


class Operator(NamedTuple):
    """One call. Those with the same shapes and work are equal."""

    name: str
    label: str
    kind: str | None = None
    """None where it is not counted."""
    flops: float | None = None
    bytes: float | None = None
    precision: str | None = None
    note: str = ""
    kernel_kind: str | None = None
    """One of `core.kinds.KINDS`, where the expected time has figures for such an operator."""

    @property
    def opaque(self) -> bool:
        """A compiled region, a CUDA graph or an extension says less about its time than its kernels' names do."""
        return self.name not in _RULES and not self.name.startswith("aten::")


class _Cost(NamedTuple):
    shapes: str
    flops: int
    bytes: int
    precision: str | None
    note: str = ""
    kernel_kind: str | None = None


def _product(inputs: Inputs, first: int = 0, summed: bool = False, scaled: bool = False) -> _Cost:
    """The input before `first` is added to the result: it is read, and its additions are not counted."""
    a, b = inputs.tensor(first), inputs.tensor(first + 1)
    *batch, m, k = a.shape if len(a.shape) > 1 else (1, *a.shape)
    *other_batch, other_k, n = b.shape if len(b.shape) > 1 else (*b.shape, 1)
    if (batch, k) != (other_batch, other_k):
        raise ValueError
    precision, size = a.precision, a.size
    if scaled:
        size = _SCALAR_TYPE_BYTES.get(next(iter(inputs.numbers(6)), 0), a.size)
    elif precision is None:
        precision, size = ("int8", 4) if a.size == 1 else (None, size)
    if precision is None:
        raise Uncountable("No machine has a peak for integers of this width.")
    result = (1 if summed else prod(batch)) * m * n * size
    flops = 2 * prod(batch) * m * n * k * (2 if precision == "fp4" else 1)  # FP4 is stored in pairs.
    return _Cost(
        f"{a}x{b}", flops, a.bytes + b.bytes + result + (inputs.bytes(0) if first else 0), precision, kernel_kind="gemm"
    )


def _recorded(inputs: Inputs, index: int, length: int = 1) -> list[int]:
    if not (values := inputs.numbers(index)):
        raise Uncountable("The trace lacks its scalar arguments, which PyTorch records from version 2.1.")
    return values * length if len(values) == 1 else values


def _convolution_flops(image: Tensor, weight: Tensor, positions: tuple[int, ...], transposed: int) -> int:
    """Each weight is used once for each position: of the output, or if transposed of the input."""
    return 2 * image.shape[0] * weight.elements * prod(image.shape[2:] if transposed else positions)


def _convolution(inputs: Inputs) -> _Cost:
    image, weight = inputs.tensor(0), inputs.tensor(1)
    stride, padding, dilation, transposed, extra, groups = (
        _recorded(inputs, index, len(weight.shape) - 2) for index in range(3, 9)
    )
    axes = zip(image.shape[2:], weight.shape[2:], stride, padding, dilation, strict=True)
    if transposed[0]:
        sides = [(n - 1) * s - 2 * p + d * (k - 1) + 1 + e for (n, k, s, p, d), e in zip(axes, extra, strict=True)]
    else:
        sides = [(n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, p, d in axes]
    if min(*sides, *groups) < 1:
        raise ValueError
    result = (image.shape[0], weight.shape[1] * groups[0] if transposed[0] else weight.shape[0], *sides)
    flops = _convolution_flops(image, weight, tuple(sides), transposed[0])
    moved = inputs.bytes(0, 1, 2) + prod(result) * image.size
    return _Cost(f"{image}*{weight} → {shape_words(result)}", flops, moved, image.precision)


def _convolution_backward(inputs: Inputs) -> _Cost:
    gradient, image, weight = map(inputs.tensor, range(3))
    of_image, of_weight, _ = _recorded(inputs, 10)
    passes = bool(of_image) + bool(of_weight)
    flops = passes * _convolution_flops(image, weight, gradient.shape[2:], _recorded(inputs, 7)[0])
    # Each gradient reads one of the two, and writes one the size of the other.
    moved = gradient.bytes + passes * (image.bytes + weight.bytes)
    return _Cost(f"{image}*{weight} ← {gradient}", flops, moved, image.precision)


def _attention(
    inputs: Inputs, causal: int, mask: int | None = None, backward: bool = False, fa2: bool = False
) -> _Cost:
    """`fa2` is the flash-attn package, which puts positions before heads and aligns its mask to the last key."""
    q, k, v = (inputs.tensor(index + backward) for index in range(3))
    (batch, heads, queries, depth), keys = q.shape, k.shape[1 if fa2 else 2]
    if fa2:
        heads, queries = queries, heads
        if max(inputs.numbers(causal + 1), default=-1) >= 0:
            raise Uncountable("Attention over a sliding window is not counted.")
    scores, note = queries * keys, ""
    if inputs.numbers(causal) == [1]:
        side = min(queries, keys)
        scores = side * (side + 1) // 2 + (queries * (keys - side) if fa2 else (queries - side) * keys)
        note = "It is causal: masked scores are not counted."
    elif not inputs.numbers(causal):
        note = "The trace does not say whether it is causal: every score is counted."
    # The backward pass works out the scores again, and then four gradients.
    per_score = (6 * depth + 4 * v.shape[3] if backward else 2 * depth + 2 * v.shape[3]) + SOFTMAX_FLOPS
    moved = (q.bytes + k.bytes + v.bytes + batch * heads * queries * v.shape[3] * q.size) * (1 + backward)
    flops, kind = batch * heads * scores * per_score, "attention_decode" if queries == 1 else "attention_prefill"
    return _Cost(f"{q} over {k}", flops, moved + inputs.bytes(mask), q.precision, note, kind)


def _pointwise(inputs: Inputs, arity: int, flops: int = 1, result_size: int | None = None, reads: int = 0) -> _Cost:
    """The first `arity` inputs are operands, read from `reads` on. Any after them is `out=`."""
    operands = [tensor for tensor in map(inputs.optional, range(arity)) if tensor]
    shapes = zip_longest(*(reversed(tensor.shape) for tensor in operands), fillvalue=1)
    elements = prod(min(sides) and max(sides) for sides in shapes)
    # A number that Python passed is recorded as a double with no dimensions, and sets no type.
    widest = max(operands[: reads or None], key=lambda t: (bool(t.shape), bool(t.precision), t.size))
    moved = sum(tensor.bytes for tensor in operands[reads:] if tensor.shape or tensor is widest)
    work = flops * elements if widest.precision else 0
    words = " ".join(str(tensor) for tensor in operands if tensor.shape)
    return _Cost(
        words, work, moved + elements * (result_size or widest.size), widest.precision, kernel_kind="elementwise"
    )


def _pass_over(inputs: Inputs, flops: int, reads: int = 1) -> _Cost:
    """Reads tensors of one shape and writes another, as a softmax or a norm does."""
    x = inputs.tensor(0)
    return _Cost(str(x), flops * x.elements, inputs.bytes(*range(reads)) + x.elements * x.size, x.precision)


def _reduction(inputs: Inputs) -> _Cost:
    x = inputs.tensor(0)
    axes = inputs.numbers(1) if inputs.types[1:2] == ["ScalarList"] else []
    reduced = {axis % len(x.shape) for axis in axes if x.shape} or set(range(len(x.shape)))
    kept = prod(side for axis, side in enumerate(x.shape) if axis not in reduced)
    return _Cost(str(x), x.elements if x.precision else 0, x.bytes + kept * x.size, x.precision)


def _gather(inputs: Inputs) -> _Cost:
    table, axis, index = inputs.tensor(0), _recorded(inputs, 1)[0], inputs.tensor(2)
    picked = table.elements // table.shape[axis] * index.elements * table.size
    return _Cost(f"{table} {index}", 0, min(picked, table.bytes) + picked + index.bytes, None)


_Rule = Callable[[Inputs], _Cost]


def _aten(kind: str, rules: Mapping[str, _Rule]) -> dict[str, tuple[str, _Rule]]:
    """An operator that works in place, with an underscore after its name, costs the same."""
    return {
        f"aten::{n}{end}": (kind, rule) for names, rule in rules.items() for n in names.split() for end in ("", "_")
    }


_SDPA = "_scaled_dot_product_"
_RULES: dict[str, tuple[str, _Rule]] = {
    **_aten(
        MATRIX,
        {
            "mm bmm mv dot vdot _int_mm": _product,
            "addmm baddbmm addmv _addmm_activation": partial(_product, first=1),
            "addbmm": partial(_product, first=1, summed=True),
            "_scaled_mm _scaled_mm_v2": partial(_product, scaled=True),
        },
    ),
    **_aten(CONVOLUTION, {"convolution _convolution": _convolution, "convolution_backward": _convolution_backward}),
    **_aten(
        ATTENTION,
        {
            f"{_SDPA}flash_attention": partial(_attention, causal=4),
            f"{_SDPA}flash_attention_for_cpu": partial(_attention, causal=4, mask=5),
            f"{_SDPA}efficient_attention {_SDPA}cudnn_attention": partial(_attention, causal=6, mask=3),
            f"{_SDPA}fused_attention_overrideable": partial(_attention, causal=5, mask=3),
            f"{_SDPA}flash_attention_backward": partial(_attention, causal=11, backward=True),
            f"{_SDPA}flash_attention_for_cpu_backward": partial(_attention, causal=7, mask=8, backward=True),
            f"{_SDPA}efficient_attention_backward": partial(_attention, causal=11, mask=4, backward=True),
            f"{_SDPA}cudnn_attention_backward": partial(_attention, causal=14, mask=8, backward=True),
        },
    ),
    "flash_attn::_flash_attn_forward": (ATTENTION, partial(_attention, causal=5, fa2=True)),
    "flash_attn::_flash_attn_backward": (ATTENTION, partial(_attention, causal=11, backward=True, fa2=True)),
    **_aten(
        ELEMENTWISE,
        {
            "abs neg exp exp2 expm1 log log2 log1p sqrt rsqrt reciprocal sin cos tanh erf sigmoid relu gelu silu elu "
            "mish softplus leaky_relu hardtanh hardswish hardsigmoid threshold clamp clamp_min clamp_max floor ceil "
            "round sign sgn": partial(_pointwise, arity=1),
            "add sub rsub mul div pow maximum minimum remainder fmod masked_fill threshold_backward gelu_backward "
            "silu_backward sigmoid_backward tanh_backward hardtanh_backward hardswish_backward leaky_relu_backward "
            "native_dropout_backward": partial(_pointwise, arity=2),
            "eq ne lt le gt ge": partial(_pointwise, arity=2, result_size=1),
            "where": partial(_pointwise, arity=3),
            "addcmul addcdiv lerp": partial(_pointwise, arity=3, flops=2),
            "copy": partial(_pointwise, arity=2, flops=0, reads=1),
            "fill zero": partial(_pointwise, arity=1, flops=0, reads=1),
            "native_dropout": partial(_pass_over, flops=1),
            "_softmax _log_softmax": partial(_pass_over, flops=SOFTMAX_FLOPS),
            "_softmax_backward_data _log_softmax_backward_data": partial(_pass_over, flops=SOFTMAX_FLOPS, reads=2),
            "native_layer_norm native_group_norm native_batch_norm cudnn_batch_norm miopen_batch_norm "
            "_native_batch_norm_legit _fused_rms_norm": partial(_pass_over, flops=NORM_FLOPS),
            "native_layer_norm_backward native_group_norm_backward native_batch_norm_backward "
            "cudnn_batch_norm_backward miopen_batch_norm_backward "
            "_fused_rms_norm_backward": partial(_pass_over, flops=NORM_FLOPS, reads=2),
            "sum mean amax amin": _reduction,
            "index_select": _gather,
        },
    ),
}


class Operators:
    """Costs each distinct call once, and numbers the distinct results."""

    def __init__(self) -> None:
        self.all: list[Operator] = []
        self._numbers: dict[Operator, int] = {}
        self._seen: dict[str, int] = {}

    def number(self, name: str, args: Mapping[str, Any]) -> int:
        given = [args.get("Input Dims", args.get("Input dims")), args.get("Input type"), None, None]
        if name in _RULES:
            given[2:] = args.get("Input Strides"), args.get("Concrete Inputs")
        key = f"{name}{given}"
        if key not in self._seen:
            if len(self._seen) > 20_000:  # Scalars such as a learning rate can differ in every call.
                self._seen.clear()
            operator = _operator(name, Inputs(*given))
            self._seen[key] = self._numbers.setdefault(operator, len(self.all))
            if self._seen[key] == len(self.all):
                self.all.append(operator)
        return self._seen[key]


def _operator(name: str, inputs: Inputs) -> Operator:
    note = ""
    if name in _RULES:
        kind, rule = _RULES[name]
        try:
            cost = rule(inputs)
            label = f"{name} {cost.shapes}".rstrip()
            by_name = "norm" if "_norm" in name else "activation" if _ACTIVATION.fullmatch(name) else None
            figures = float(cost.flops), float(cost.bytes), cost.precision
            return Operator(name, label, kind, *figures, cost.note, by_name or cost.kernel_kind)
        except Uncountable as reason:
            note = str(reason)
        except (ValueError, IndexError, TypeError, ArithmeticError):
            note = "Its recorded shapes do not fit the operator."
    shapes = [shape_words(dims) for dims in inputs.dims if dims and is_shape(dims)]
    return Operator(name, " ".join([name, *shapes]), note=note)
