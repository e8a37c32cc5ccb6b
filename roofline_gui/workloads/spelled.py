"""The shared counts of operators, for sizes that are the text of formulas."""

from dataclasses import dataclass

from roofline_gui.workloads import counts
from roofline_gui.workloads.plan import times


@dataclass(frozen=True)
class _Spelled:
    text: str

    def __mul__(self, other: "_Spelled | int") -> "_Spelled":
        return _Spelled(times(self.text, str(other)))

    def __rmul__(self, other: int) -> "_Spelled":
        return _Spelled(times(str(other), self.text))

    def __add__(self, other: "_Spelled | int") -> "_Spelled":
        return _Spelled(f"{self}+{other}")

    def __str__(self) -> str:
        return self.text


def product_flops(outputs: str, inner: str) -> str:
    return str(counts.product_flops(_Spelled(outputs), _Spelled(inner)))


def convolution_flops(positions: str, weights: str) -> str:
    return str(counts.convolution_flops(_Spelled(positions), _Spelled(weights)))


def attention_flops(scores: str, key_dim: str, value_dim: str) -> str:
    return str(counts.attention_flops(_Spelled(scores), _Spelled(key_dim), _Spelled(value_dim)))
