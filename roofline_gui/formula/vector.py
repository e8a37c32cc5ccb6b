"""Many values at once. Numbers are a float64 array, and every other value is a code into a short list."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roofline_gui.formula.values import Value

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]

_ONLY_NUMBERS = (0.0,)


@lru_cache(maxsize=256, typed=True)
def _filled(value: float, shape: tuple[int, ...]) -> NDArray[Any]:
    """Read-only, and with no memory of its own. Making one takes longer than most arithmetic."""
    return np.broadcast_to(value, shape)


def _no_codes(shape: tuple[int, ...]) -> Codes:
    return _filled(0, shape)


@dataclass(frozen=True, eq=False, slots=True)
class Vector:
    """Its two arrays have one shape, and vectors broadcast together as arrays do."""

    numbers: Floats
    """Finite, or NaN where the value is no number."""
    codes: Codes
    """0 for a number, and otherwise the value's place in `others`."""
    others: tuple[Value, ...] = _ONLY_NUMBERS
    """The first is 0.0, which stands for every number."""

    @classmethod
    def of(cls, values: Sequence[Value]) -> "Vector":
        places: dict[Value, int] = {}
        codes = [0 if isinstance(value, float) else places.setdefault(value, len(places) + 1) for value in values]
        numbers = [value if isinstance(value, float) else math.nan for value in values]
        return cls(np.array(numbers, np.float64), np.array(codes, np.intp), (0.0, *places))

    @classmethod
    def uniform(cls, value: Value) -> "Vector":
        """With no dimensions, so that it broadcasts to any shape."""
        if isinstance(value, float):
            return cls(np.array(value), np.array(0))
        return cls(np.array(math.nan), np.array(1), (0.0, value))

    @classmethod
    def of_numbers(cls, numbers: Floats, blank: Value = None, infinite: Value = None) -> "Vector":
        """NaN becomes `blank`, and an infinity `infinite`."""
        finite = np.isfinite(numbers := np.asarray(numbers))
        if finite.all():
            return cls(numbers, _no_codes(numbers.shape))
        codes = ~finite + np.isinf(numbers).astype(np.intp)
        return cls(np.where(finite, numbers, math.nan), codes, (0.0, blank, infinite))

    @classmethod
    def of_truths(cls, truths: Mask) -> "Vector":
        return cls(_filled(math.nan, np.shape(truths)), np.add(truths, 1, dtype=np.intp), (0.0, False, True))

    @classmethod
    def assembled(cls, shape: tuple[int, ...], parts: Iterable[tuple[Any, "Vector"]]) -> "Vector":
        """Blank, but for each part at its index. A later part overwrites an earlier one."""
        numbers, codes, others = np.full(shape, math.nan), np.ones(shape, np.intp), list[Value]([0.0, None])
        for index, part in parts:
            numbers[index], codes[index] = part.numbers, part.codes_after(len(others))
            others += part.others[1:]
        return cls(numbers, codes, tuple(others)) if codes.any() else cls(numbers, _no_codes(shape))

    def overlaid(self, width: int, parts: Sequence[tuple[Any, "Vector"]]) -> "Vector":
        """This one column `width` times side by side, with each part in place of the rows at its index."""
        shape = self.shape[0], width
        if not all(part.only_numbers for _, part in parts):
            return Vector.assembled(shape, [(slice(None), self), *parts])
        numbers, codes, kept = np.empty(shape), self.codes.copy(), np.ones(shape[0], bool)
        for index, part in parts:
            numbers[index], codes[index], kept[index] = part.numbers, 0, False
        numbers[kept] = self.numbers[kept]
        return Vector(numbers, np.broadcast_to(codes, shape), self.others if codes.any() else _ONLY_NUMBERS)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape

    @property
    def only_numbers(self) -> bool:
        """False does not say that any other value is there."""
        return len(self.others) == 1

    def __getitem__(self, index: Any) -> "Vector":
        numbers = np.asarray(self.numbers[index])
        if self.only_numbers or not np.isnan(numbers).any():
            return Vector(numbers, _no_codes(numbers.shape))
        return Vector(numbers, np.asarray(self.codes[index]), self.others)

    def item(self, *index: int) -> Value:
        return self.others[code] if (code := self.codes.item(*index)) else self.numbers.item(*index)

    def spread(self, shape: tuple[int, ...]) -> "Vector":
        if shape == self.shape:
            return self
        return Vector(np.broadcast_to(self.numbers, shape), np.broadcast_to(self.codes, shape), self.others)

    def codes_after(self, taken: int) -> Any:
        """Its codes, when its other values are added to a list of `taken`."""
        return 0 if self.only_numbers else np.where(self.codes, self.codes + (taken - 1), 0)

    def each(self, convert: Callable[[Value], Any], kind: type = bool) -> NDArray[Any]:
        """`convert` of each value, where it gives the same for every number."""
        if self.only_numbers and kind is bool:
            return _filled(bool(convert(0.0)), self.shape)
        table: NDArray[Any] = np.array([convert(value) for value in self.others], kind)
        return (
            np.broadcast_to(table[:1].reshape(()), self.shape) if self.only_numbers else np.asarray(table[self.codes])
        )

    def floats(self, convert: Callable[[Value], float]) -> Floats:
        """The numbers, with `convert` of each value that is none."""
        return self.numbers if self.only_numbers else np.where(self.codes, self.each(convert, float), self.numbers)

    def objects(self) -> NDArray[np.object_]:
        values = self.numbers.astype(object)
        if not self.only_numbers:
            values[self.codes > 0] = np.array(self.others, object)[self.codes[self.codes > 0]]
        return values

    def converted(self, convert: Callable[[Value], Value]) -> "Vector":
        """With each value that is no number replaced, perhaps by a number."""
        if self.only_numbers:
            return self
        table = Vector.of([0.0, *map(convert, self.others[1:])])
        numbers, codes = np.where(self.codes, table.numbers[self.codes], self.numbers), table.codes[self.codes]
        return Vector(numbers, np.asarray(codes), table.others) if codes.any() else Vector.of_numbers(numbers)


def chosen(where: Mask, these: Vector, those: Vector) -> Vector:
    """`np.where`, of vectors."""
    numbers = np.where(where, these.numbers, those.numbers)
    if these.only_numbers and those.only_numbers:
        return Vector(numbers, _no_codes(numbers.shape))
    codes = np.where(where, these.codes, those.codes_after(len(these.others)))
    return Vector(numbers, np.broadcast_to(codes, numbers.shape), these.others + those.others[1:])
