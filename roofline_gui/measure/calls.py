"""The numpy calls that calibrate this computer's expected time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from roofline_gui.core.kernels import Kernels
from roofline_gui.measure.plan import PRODUCTS

_TYPES = {"fp64": np.float64, "fp32": np.float32}
_PRODUCTS = (
    *((side,) * 3 for side in (4, 16, 48, 96, 192, 384, 768)),
    *((rows, 2048, 4096) for rows in (4, 16, 64)),
    (1536, 1536, 32),
)
_TINY = (8, 64, 256)
"""Elements: so few that the call is all that takes time."""
_MOST_BYTES = 2**29
_ELEMENTWISE = ("add", "negative")


class Call(NamedTuple):
    """A product of an m × k and a k × n matrix, or an elementwise function on m elements. It allocates nothing."""

    function: str
    precision: str
    m: int
    n: int = 1
    k: int = 1

    @property
    def is_product(self) -> bool:
        return self.function == "matmul"

    @property
    def flops(self) -> int:
        return 2 * self.m * self.n * self.k if self.is_product else self.m

    @property
    def bytes(self) -> int:
        m, n, k = self[2:]
        elements = m * k + k * n + m * n if self.is_product else (getattr(np, self.function).nin + 1) * m
        return int(elements * np.dtype(_TYPES[self.precision]).itemsize)

    def prepared(self) -> Callable[[], object]:
        function, (m, n, k) = getattr(np, self.function), self[2:]
        shapes = [(m, k), (k, n), (m, n)] if self.is_product else [(m,)] * (function.nin + 1)
        return partial(function, *(np.ones(shape, _TYPES[self.precision]) for shape in shapes))


def product_calls() -> list[Call]:
    return [Call("matmul", precision, *sides) for sides in _PRODUCTS for precision in PRODUCTS]


def elementwise_calls(overflowing: int) -> Iterator[Call]:
    """`overflowing` is a working set in bytes that is many times the caches. Data in a cache can beat the memory roof,
    which no expected time does, so the sizes between are left out."""
    for function in _ELEMENTWISE:
        yield from (Call(function, "fp64", elements) for elements in _TINY)
        for part in (2, 3, 4):
            yield Call(function, "fp64", min(overflowing, _MOST_BYTES) // part // Call(function, "fp64", 1).bytes)


class Timed(NamedTuple):
    call: Call
    threads: int
    """That BLAS could use. numpy's elementwise functions use one whatever it is."""
    seconds: float


def as_kernels(timings: Iterable[Timed]) -> Kernels:
    calls, _, seconds = zip(*timings, strict=True)
    return Kernels.of(
        [call.flops for call in calls],
        [call.bytes for call in calls],
        precision=[call.precision for call in calls],
        kind=["gemm" if call.is_product else "elementwise" for call in calls],
        measured_time=seconds,
    )
