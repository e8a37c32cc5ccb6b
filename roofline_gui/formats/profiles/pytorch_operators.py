"""The FLOPs and the least bytes of PyTorch's operators, from the shapes and types of their inputs."""

import re
from collections.abc import Mapping
from functools import partial
from itertools import zip_longest
from math import prod
from typing import Any, NamedTuple

from roofline_gui.formats.profiles import pytorch_attention, pytorch_collectives, pytorch_fused
from roofline_gui.formats.profiles.pytorch_collectives import Collective
from roofline_gui.formats.profiles.pytorch_inputs import Cost, Inputs, Rule, Tensor, Uncountable, is_shape, shape_words
from roofline_gui.workloads import counts
from roofline_gui.workloads.counts import NORM_FLOPS as NORM_FLOPS
from roofline_gui.workloads.counts import SOFTMAX_FLOPS as SOFTMAX_FLOPS

MATRIX, CONVOLUTION, ATTENTION, ELEMENTWISE = "matrix product", "convolution", "attention", "elementwise"
COLLECTIVE = "collective"

_SCALAR_TYPE_BYTES = {5: 2, 6: 4, 15: 2}
"""By the number of a c10::ScalarType: half, float and bfloat16."""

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
    collective: Collective | None = None

    @property
    def opaque(self) -> bool:
        """A compiled region, a CUDA graph or an extension says less about its time than its kernels' names do."""
        return self.kind is None and not self.name.startswith("aten::")


def _product(inputs: Inputs, first: int = 0, summed: bool = False, out_dtype: int | None = None) -> Cost:
    """The input before `first` is added to the result: it is read, and its additions are not counted.

    Unless `out_dtype` says otherwise, an overload has the result's type straight after the two factors, and
    so one scalar more.
    """
    a, b = inputs.tensor(first), inputs.tensor(first + 1)
    *batch, m, k = a.shape if len(a.shape) > 1 else (1, *a.shape)
    *other_batch, other_k, n = b.shape if len(b.shape) > 1 else (*b.shape, 1)
    if (batch, k) != (other_batch, other_k):
        raise ValueError
    precision, size = a.precision, a.size
    if precision is None:
        precision, size = ("int8", 4) if a.size == 1 else (None, size)
    elif out_dtype or inputs.types.count("Scalar") == (3 if first else 1):
        size = _SCALAR_TYPE_BYTES.get(next(iter(inputs.numbers(out_dtype or first + 2)), 0), size)
    if precision is None:
        raise Uncountable("No machine has a peak for integers of this width.")
    result = (1 if summed else prod(batch)) * m * n * size
    flops = counts.product_flops(prod(batch) * m * n, k * (2 if precision == "fp4" else 1))  # FP4 is stored in pairs.
    return Cost(
        f"{a}x{b}", flops, a.bytes + b.bytes + result + (inputs.bytes(0) if first else 0), precision, kernel_kind="gemm"
    )


def _scaled_product(inputs: Inputs) -> Cost:
    """Up to PyTorch 2.4, the result's type came before the scales."""
    return _product(inputs, out_dtype=3 if inputs.types[3:4] == ["Scalar"] else 6)


def _product_into(inputs: Inputs) -> Cost:
    """vLLM's product takes its result first."""
    cost = _product(Inputs(inputs.dims[1:3], inputs.types[1:3], inputs.strides[1:3], None))
    return cost._replace(bytes=inputs.bytes(*range(len(inputs.dims))))


def _convolution_flops(image: Tensor, weight: Tensor, positions: tuple[int, ...], transposed: int) -> int:
    return counts.convolution_flops(
        image.shape[0] * prod(image.shape[2:] if transposed else positions), weight.elements
    )


def _convolution(inputs: Inputs) -> Cost:
    image, weight = inputs.tensor(0), inputs.tensor(1)
    stride, padding, dilation, transposed, extra, groups = (
        inputs.recorded(index, len(weight.shape) - 2) for index in range(3, 9)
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
    return Cost(f"{image}*{weight} → {shape_words(result)}", flops, moved, image.precision)


def _convolution_backward(inputs: Inputs) -> Cost:
    gradient, image, weight = map(inputs.tensor, range(3))
    of_image, of_weight, _ = inputs.recorded(10)
    passes = bool(of_image) + bool(of_weight)
    flops = passes * _convolution_flops(image, weight, gradient.shape[2:], inputs.recorded(7)[0])
    # Each gradient reads one of the two, and writes one the size of the other.
    moved = gradient.bytes + passes * (image.bytes + weight.bytes)
    return Cost(f"{image}*{weight} ← {gradient}", flops, moved, image.precision)


def _pointwise(inputs: Inputs, arity: int, flops: int = 1, result_size: int | None = None, reads: int = 0) -> Cost:
    """The first `arity` inputs are operands, read from `reads` on. Any after them is `out=`."""
    operands = [tensor for tensor in map(inputs.optional, range(arity)) if tensor]
    shapes = zip_longest(*(reversed(tensor.shape) for tensor in operands), fillvalue=1)
    elements = prod(min(sides) and max(sides) for sides in shapes)
    # A number that Python passed is recorded as a double with no dimensions, and sets no type.
    widest = max(operands[: reads or None], key=lambda t: (bool(t.shape), bool(t.precision), t.size))
    moved = sum(tensor.bytes for tensor in operands[reads:] if tensor.shape or tensor is widest)
    work = flops * elements if widest.precision else 0
    words = " ".join(str(tensor) for tensor in operands if tensor.shape)
    return Cost(
        words, work, moved + elements * (result_size or widest.size), widest.precision, kernel_kind="elementwise"
    )


def _pass_over(inputs: Inputs, flops: int = 1, reads: int = 1) -> Cost:
    """Reads tensors of one shape and writes another, as a softmax or a norm does."""
    x = inputs.tensor(0)
    return Cost(str(x), flops * x.elements, inputs.bytes(*range(reads)) + x.elements * x.size, x.precision)


def _reduction(inputs: Inputs) -> Cost:
    x = inputs.tensor(0)
    axes = inputs.numbers(1) if inputs.types[1:2] == ["ScalarList"] else []
    reduced = {axis % len(x.shape) for axis in axes if x.shape} or set(range(len(x.shape)))
    kept = prod(side for axis, side in enumerate(x.shape) if axis not in reduced)
    return Cost(str(x), x.elements if x.precision else 0, x.bytes + kept * x.size, x.precision)


def _gather(inputs: Inputs) -> Cost:
    table, axis, index = inputs.tensor(0), inputs.recorded(1)[0], inputs.tensor(2)
    picked = table.elements // table.shape[axis] * index.elements * table.size
    return Cost(f"{table} {index}", 0, min(picked, table.bytes) + picked + index.bytes, None)


def _batch_norm(inputs: Inputs) -> Cost:
    """Its sixth argument says whether it is training."""
    return _pass_over(inputs, (counts.FIXED_NORM if inputs.numbers(5) == [0] else counts.NORM).flops)


def _with_flops(name: str, rule: Rule) -> Rule:
    """A rule that goes element by element takes the shared count for its name."""
    each = counts.pass_of(name)
    return partial(rule, flops=each.flops) if each and isinstance(rule, partial) else rule


def _aten(kind: str, rules: Mapping[str, Rule]) -> dict[str, tuple[str, Rule]]:
    """An operator that works in place, with an underscore after its name, costs the same."""
    named = {name: _with_flops(name, rule) for names, rule in rules.items() for name in names.split()}
    return {f"aten::{name}{end}": (kind, rule) for name, rule in named.items() for end in ("", "_")}


_RULES: dict[str, tuple[str, Rule]] = {
    **_aten(
        MATRIX,
        {
            "mm bmm mv dot vdot _int_mm": _product,
            "addmm baddbmm addmv _addmm_activation": partial(_product, first=1),
            "addbmm": partial(_product, first=1, summed=True),
            "_scaled_mm": _scaled_product,
            "_scaled_mm_v2": partial(_product, out_dtype=9),
        },
    ),
    **_aten(CONVOLUTION, {"convolution _convolution": _convolution, "convolution_backward": _convolution_backward}),
    "_C::cutlass_scaled_mm": (MATRIX, _product_into),
    **{name: (ATTENTION, rule) for name, rule in pytorch_attention.RULES.items()},
    **{name: (ELEMENTWISE, rule) for name, rule in pytorch_fused.RULES.items()},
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
            "addcmul addcdiv lerp": partial(_pointwise, arity=3),
            "copy": partial(_pointwise, arity=2, flops=0, reads=1),
            "fill zero": partial(_pointwise, arity=1, flops=0, reads=1),
            "native_dropout _softmax _log_softmax native_layer_norm native_group_norm _fused_rms_norm": partial(
                _pass_over, reads=1
            ),
            "native_batch_norm cudnn_batch_norm miopen_batch_norm _native_batch_norm_legit": _batch_norm,
            "_softmax_backward_data _log_softmax_backward_data "
            "native_layer_norm_backward native_group_norm_backward native_batch_norm_backward "
            "cudnn_batch_norm_backward miopen_batch_norm_backward "
            "_fused_rms_norm_backward": partial(_pass_over, reads=2),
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
        details = None
        if name in _RULES or pytorch_fused.COMPILED.match(name):
            given[2:], details = (args.get("Input Strides"), args.get("Concrete Inputs")), args.get("kernel_kwargs")
        elif name == pytorch_collectives.RECORDED:
            details = [args.get(key) for key in pytorch_collectives.RECORDED_KEYS]
        key = f"{name}{given}{details}"
        if key not in self._seen:
            if len(self._seen) > 20_000:  # Scalars such as a learning rate can differ in every call.
                self._seen.clear()
            operator = _operator(name, Inputs(*given), args)
            self._seen[key] = self._numbers.setdefault(operator, len(self.all))
            if self._seen[key] == len(self.all):
                self.all.append(operator)
        return self._seen[key]


def _counted(name: str, inputs: Inputs, args: Mapping[str, Any]) -> Operator | None:
    if name == pytorch_collectives.RECORDED:
        word, collective = pytorch_collectives.recorded(args)
        return Operator(name, f"{word} {collective.payload:,} B", COLLECTIVE, collective=collective)
    if not inputs.dims:
        return None
    if name in pytorch_collectives.ALL_REDUCES:
        collective = pytorch_collectives.all_reduce(name, inputs)
        return Operator(name, f"{name} {collective.payload:,} B", COLLECTIVE, collective=collective)
    if name in _RULES:
        kind, cost = _RULES[name][0], _RULES[name][1](inputs)
    elif pytorch_fused.COMPILED.match(name):
        kind, cost = ELEMENTWISE, pytorch_fused.compiled(inputs, name, args.get("kernel_kwargs"))
    else:
        return None
    by_name = "norm" if "_norm" in name else "activation" if _ACTIVATION.fullmatch(name) else None
    figures = float(cost.flops), float(cost.bytes), cost.precision
    return Operator(name, f"{name} {cost.shapes}".rstrip(), kind, *figures, cost.note, by_name or cost.kernel_kind)


def _operator(name: str, inputs: Inputs, args: Mapping[str, Any]) -> Operator:
    note = ""
    try:
        if operator := _counted(name, inputs, args):
            return operator
    except Uncountable as reason:
        note = str(reason)
    except (ValueError, IndexError, TypeError, ArithmeticError):
        note = "Its recorded shapes do not fit the operator."
    shapes = [shape_words(dims) for dims in inputs.dims if dims and is_shape(dims)]
    return Operator(name, " ".join([name, *shapes]), note=note)
