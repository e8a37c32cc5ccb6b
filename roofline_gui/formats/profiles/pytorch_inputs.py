"""The inputs of one call of a PyTorch operator, as a trace records them, and the cost that a rule makes of them."""

import re
from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

_TYPES: dict[str, tuple[int, str | None]] = {
    "double": (8, "fp64"),
    "float": (4, "fp32"),
    "c10::Half": (2, "fp16"),
    "c10::BFloat16": (2, "bf16"),
    "long int": (8, None),
    "long": (8, None),
    "long long": (8, None),
    "__int64": (8, None),
    "int": (4, None),
    "short int": (2, None),
    "short": (2, None),
    "signed char": (1, None),
    "unsigned char": (1, None),
    "bool": (1, None),
}
"""Bytes in an element, and its precision if it is floating-point."""


class Uncountable(Exception):
    """Says, in a sentence, why an operator's work cannot be counted."""


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    size: int
    precision: str | None
    stored: int
    """Its distinct elements: an expanded view has fewer than its shape says."""

    @property
    def elements(self) -> int:
        return prod(self.shape)

    @property
    def bytes(self) -> int:
        return self.stored * self.size

    def __str__(self) -> str:
        return shape_words(self.shape)


def shape_words(shape: tuple[int, ...] | list[int]) -> str:
    return f"[{','.join(map(str, shape))}]"


def is_shape(dims: Any) -> bool:
    return isinstance(dims, list) and len(dims) <= 16 and all(type(n) is int and 0 <= n < 2**48 for n in dims)


def whole_number(value: Any) -> int | None:
    """Also as a tool that rewrote the trace may spell it: `7.0` or `"7"`."""
    if (type(value) is float and value.is_integer()) or (type(value) is str and value.isdecimal() and len(value) < 20):
        value = int(value)
    return value if type(value) is int and 0 <= value < 2**63 else None


class Inputs:
    def __init__(self, dims: Any, types: Any, strides: Any, values: Any) -> None:
        self.dims, self.types, self.strides, self.values = (
            given if isinstance(given, list) else [] for given in (dims, types, strides, values)
        )
        self.dims, self.strides = (
            [list(map(whole_number, each)) if isinstance(each, list) else each for each in lists]
            for lists in (self.dims, self.strides)
        )

    def optional(self, index: int | None) -> Tensor | None:
        if index is None or index >= min(len(self.dims), len(self.types)):
            return None
        dims, name = self.dims[index], str(self.types[index]).replace("struct ", "").replace("class ", "")
        eight_bit = (1, "fp8" if "Float8" in name else "fp4") if re.search("Float[48]_", name) else None
        element = _TYPES.get(name, eight_bit)
        if element is None or not is_shape(dims):
            if dims:
                raise Uncountable(f"Inputs of type {name[:40]} are not counted.")
            return None
        strides = self.strides[index] if index < len(self.strides) else None
        if not isinstance(strides, list):
            return Tensor(tuple(dims), *element, prod(dims))
        if len(strides) != len(dims):
            raise Uncountable("An input is sparse, or in a layout that hides its size.")
        return Tensor(
            tuple(dims), *element, prod(n for n, step in zip(dims, strides, strict=True) if step != 0 or not n)
        )

    def tensor(self, index: int) -> Tensor:
        if (found := self.optional(index)) is None:
            raise Uncountable("The trace lacks the shape or the type of an input.")
        return found

    def bytes(self, *indices: int | None) -> int:
        return sum(tensor.bytes for tensor in map(self.optional, indices) if tensor)

    def numbers(self, index: int) -> list[int]:
        """A scalar or a list of them, with true as 1. Empty where the trace does not record it."""
        text = str(self.values[index]) if index < len(self.values) else ""
        return [int(n) for n in re.findall(r"-?\d{1,18}", text.replace("True", "1").replace("False", "0"))]

    def recorded(self, index: int, length: int = 1) -> list[int]:
        """Like `numbers`, for an argument that is needed. One number stands for `length` of them."""
        if not (values := self.numbers(index)):
            raise Uncountable("The trace lacks its scalar arguments, which PyTorch records from version 2.1.")
        return values * length if len(values) == 1 else values


class Cost(NamedTuple):
    shapes: str
    flops: int
    bytes: int
    precision: str | None
    note: str = ""
    kernel_kind: str | None = None


Rule = Callable[[Inputs], Cost]
