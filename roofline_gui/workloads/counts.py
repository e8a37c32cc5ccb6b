"""What one operator costs. Builders, ONNX graphs, PyTorch modules and traces all count with these.

A size is a whole number, or anything else that multiplies and adds as one does, such as a formula.
"""

from typing import NamedTuple, Protocol, Self, TypeVar

SOFTMAX_FLOPS, NORM_FLOPS, ACTIVATION_FLOPS = 5, 7, 5
"""For each element."""


class Multiplies(Protocol):
    def __mul__(self, other: Self | int, /) -> Self: ...
    def __rmul__(self, other: int, /) -> Self: ...
    def __add__(self, other: Self | int, /) -> Self: ...


N = TypeVar("N", bound=Multiplies)


def product_flops(outputs: N, inner: N) -> N:
    """A matrix product takes a multiplication and an addition for each output and each step of its inner side."""
    return 2 * outputs * inner


def convolution_flops(positions: N, weights: N) -> N:
    """Each weight is used once at each position of each image: of the output, or if transposed of the input."""
    return product_flops(positions, weights)


def attention_flops(scores: N, key_dim: N, value_dim: N, backward: bool = False) -> N:
    """The backward pass works out the scores again, and then four gradients."""
    products = 6 * key_dim + 4 * value_dim if backward else 2 * key_dim + 2 * value_dim
    return scores * (products + SOFTMAX_FLOPS)


def visible_scores(queries: int, keys: int, offset: int, left: int, right: int) -> int:
    """Query i sees the keys from i + offset - left to i + offset + right. A negative side has no limit."""

    def triangle(n: int) -> int:
        side = max(0, min(n, keys))
        return side * (side + 1) // 2 + max(0, n - keys) * keys

    def up_to(diagonal: int) -> int:
        return triangle(queries + diagonal) - triangle(diagonal)

    return (up_to(offset + right) if right >= 0 else queries * keys) - (up_to(offset - left - 1) if left >= 0 else 0)


class Pass(NamedTuple):
    """An operator that works through a tensor element by element."""

    flops: int
    """For each element."""
    kind: str
    """One of `core.kinds.KINDS`."""


ARITHMETIC, TWO_STEPS, COPY = Pass(1, "elementwise"), Pass(2, "elementwise"), Pass(0, "elementwise")
CLAMP, ACTIVATION = Pass(1, "activation"), Pass(ACTIVATION_FLOPS, "activation")
SOFTMAX, NORM = Pass(SOFTMAX_FLOPS, "norm"), Pass(NORM_FLOPS, "norm")
FIXED_NORM = Pass(2, "norm")
"""A batch norm in inference, which only scales and shifts."""

_PASSES = {
    ARITHMETIC: "abs acos acosh add asin asinh atan atanh ceil clamp clampmax clampmin clip cos cosh div eq equal erf "
    "exp exp2 expm1 floor floordivide fmod ge greater greaterorequal gt isinf isnan le less lessorequal log log1p "
    "log2 lt maskedfill max maximum mean min minimum mod mul nativedropout ne neg pow reciprocal remainder round "
    "rsqrt rsub sgn sign sin sinh sqrt sub sum tan where",
    TWO_STEPS: "addcdiv addcmul lerp quantizelinear dequantizelinear",
    CLAMP: "hardsigmoid hardswish hardtanh leakyrelu prelu relu relu6 shrink sigmoid tanh threshold thresholdedrelu",
    ACTIVATION: "biasgelu celu elu fastgelu gelu mish quickgelu selu silu softplus softsign swish",
    SOFTMAX: "hardmax logsoftmax safesoftmax softmax",
    NORM: "batchnorm groupnorm instancenorm layernorm lpnorm lrn meanvariancenorm rmsnorm",
}
_BY_NAME = {name: each for each, names in _PASSES.items() for name in names.split()}


def pass_of(name: str) -> Pass | None:
    """By an operator's name in ONNX or in PyTorch. Its gradient is taken to cost as much as it does."""
    letters = name.lower().replace("_", "").replace("normalization", "norm").removesuffix("data")
    letters = letters.removesuffix("backward")
    norm = next((each for each in _PASSES[NORM].split() if each in letters), None)
    return _BY_NAME.get(norm or letters)
