"""The sides of tensors, as expressions in a graph's open dimensions."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import gcd
from typing import NamedTuple, Union

Size = Union[int, "Open"]
"""One that depends on no open dimension is always an `int`."""
Values = Mapping[str, int]

_MOST_TERMS = 64
_FORMULAS = {
    "floor": "INT({}/{})",
    "min": "MIN({},{})",
    "max": "MAX({},{})",
    "equal": "IF({}={},1,0)",
    "less": "IF({}<{},1,0)",
}


class Step(NamedTuple):
    """What is neither a sum nor a product, such as the rounding in a strided convolution."""

    function: str
    left: Size
    right: Size

    def text(self, name_of: "NameOf") -> str:
        left, right = text(self.left, name_of), text(self.right, name_of)
        if self.function == "floor":
            left, right = (each if each.replace("_", "").isalnum() else f"({each})" for each in (left, right))
        return _FORMULAS[self.function].format(left, right)


Factor = str | Step
NameOf = Callable[[Factor], str]
_Term = tuple[Factor, ...]


@dataclass(frozen=True)
class Open:
    """A sum of products, each with its whole coefficient. Equal sums are equal objects."""

    terms: tuple[tuple[_Term, int], ...]

    @cached_property
    def _hash(self) -> int:
        return hash(self.terms)

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: Size) -> Size:
        return _collected([*self.terms, *_terms(other)])

    def __mul__(self, other: Size) -> Size:
        return _collected((a + b, m * n) for a, m in self.terms for b, n in _terms(other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return _floor(self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return _floor(other, self)


def named(factor: Factor) -> Size:
    return Open((((factor,), 1),))


def _terms(size: Size) -> tuple[tuple[_Term, int], ...]:
    return size.terms if isinstance(size, Open) else (((), size),) if size else ()


def _order(factor: Factor) -> tuple[bool, str]:
    return isinstance(factor, Step), str(factor)


def _collected(terms: Iterable[tuple[_Term, int]]) -> Size:
    sums: dict[_Term, int] = {}
    for factors, times in terms:
        key = tuple(sorted(factors, key=_order))
        sums[key] = sums.get(key, 0) + times
    kept = sorted(((key, n) for key, n in sums.items() if n), key=lambda t: (-len(t[0]), [*map(_order, t[0])]))
    if len(kept) > _MOST_TERMS:
        raise OverflowError("a size is too intricate")
    return Open(tuple(kept)) if kept and kept[0][0] else sums.get((), 0)


def divided(size: Size, by: Size) -> Size | None:
    """None unless `by` divides it whatever the open dimensions are."""
    if not by:
        return None
    (lead, coefficient), quotient = _terms(by)[0], list[tuple[_Term, int]]()
    while size and len(quotient) < _MOST_TERMS:
        factors, times = _terms(size)[0]
        if times % coefficient or Counter(lead) - Counter(factors):
            return None
        quotient.append((tuple((Counter(factors) - Counter(lead)).elements()), times // coefficient))
        size = size - _collected(quotient[-1:]) * by
    return None if size else _collected(quotient)


def _floor(size: Size, by: Size) -> Size:
    if (exact := divided(size, by)) is not None:
        return exact
    if isinstance(by, Open):
        return named(Step("floor", size, by))
    if by <= 0:
        return _floor(-size, -by) if by else 1 // by
    rest = _collected((key, n if key else n % by) for key, n in _terms(size) if n % by)
    whole = _collected((key, n // by) for key, n in _terms(size - rest))
    if isinstance(rest, int):
        return whole
    if all(n < 0 for key, n in rest.terms if key):  # So that no step is below zero.
        return whole - (by - 1 - rest) // by
    common = gcd(by, *(n for key, n in rest.terms if key))
    rest, by = _collected((key, n // common) for key, n in rest.terms), by // common
    (inner, *others), times = _terms(rest)[0]
    if isinstance(inner, Step) and inner.function == "floor" and isinstance(inner.right, int):
        offset = rest - named(inner)
        if not others and times == 1 and isinstance(offset, int):  # Rounding down twice is rounding down once.
            return whole + (inner.left + offset * inner.right) // (inner.right * by)
    return whole + named(Step("floor", rest, by))


def sign(size: Size) -> int | None:
    """1 or -1 where it has that sign for any open dimensions, which are at least 1. None where that cannot be told."""
    if isinstance(size, int):
        return (size > 0) - (size < 0)
    signs = {1 if n > 0 else -1 for _, n in size.terms}
    steps = (each for term, _ in size.terms for each in term if isinstance(each, Step))
    return signs.pop() if len(signs) == 1 and all(map(_is_positive, steps)) else None


def _is_positive(step: Step) -> bool:
    """A side that is rounded down is taken to leave something."""
    sides = [sign(step.left) == 1, sign(step.right) == 1]
    return any(sides) if step.function == "max" else all(sides) and step.function in ("floor", "min")


def smaller(a: Size, b: Size) -> Size:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    if isinstance(step := alone(a), Step) and step.function == "min" and b in step[1:]:
        return a
    return a if sign(b - a + 1) == 1 else b if sign(a - b + 1) == 1 else named(Step("min", a, b))


def larger(a: Size, b: Size) -> Size:
    if isinstance(a, int) and isinstance(b, int):
        return max(a, b)
    return b if sign(b - a + 1) == 1 else a if sign(a - b + 1) == 1 else named(Step("max", a, b))


def is_equal(a: Size, b: Size) -> Size:
    """1 or 0, as is `is_less`."""
    return named(Step("equal", a, b)) if (found := sign(a - b)) is None else int(found == 0)


def is_less(a: Size, b: Size) -> Size:
    return named(Step("less", a, b)) if (found := sign(a - b)) is None else int(found < 0)


def factors(size: Size) -> Iterator[Factor]:
    """All that it is made of. What a step is made of comes before the step."""
    for term, _ in _terms(size):
        for each in term:
            if isinstance(each, Step):
                yield from (*factors(each.left), *factors(each.right))
            yield each


def alone(size: Size) -> Factor | None:
    """The open dimension or the step that it is, if it is nothing more."""
    return next((each for each in factors(size) if size == named(each)), None)


_STEPS: dict[str, Callable[[Size, Size], Size]] = {
    "floor": lambda a, b: a // b if b else 0,
    "min": smaller,
    "max": larger,
    "equal": is_equal,
    "less": is_less,
}


def substituted(size: Size, given: Mapping[str, Size]) -> Size:
    def value(factor: Factor) -> Size:
        if isinstance(factor, str):
            return given[factor] if factor in given else named(factor)
        return _STEPS[factor.function](substituted(factor.left, given), substituted(factor.right, given))

    total: Size = 0
    for term, times in _terms(size):
        total = total + product([times, *map(value, term)])
    return total


def at(size: Size, values: Values) -> int:
    """`values` has every open dimension."""
    found = substituted(size, values)
    assert isinstance(found, int)
    return found


def spelled_out(factor: Factor) -> str:
    return factor if isinstance(factor, str) else factor.text(spelled_out)


def text(size: Size, name_of: NameOf = spelled_out) -> str:
    """As in a formula."""
    if isinstance(size, int):
        return str(size)
    pieces = (
        "+-"[n < 0] + "*".join([*[str(abs(n))] * (abs(n) != 1 or not term), *map(name_of, term)])
        for term, n in size.terms
    )
    return "".join(pieces).removeprefix("+")


@dataclass(frozen=True)
class Count:
    """A sum of products that is never multiplied out, so that its formula shows where each number came from."""

    terms: tuple[tuple[Size, ...], ...] = ()

    @classmethod
    def of(cls, *sides: Size) -> "Count":
        return cls(() if 0 in sides else (tuple(side for side in sides if side != 1),))

    def __add__(self, other: "Count | int") -> "Count":
        return Count(self.terms + _count(other).terms)

    def __mul__(self, other: "Count | int") -> "Count":
        other = _count(other)
        theirs = ((other.size,),) if len(other.terms) > 1 else other.terms
        return Count(tuple(a + b for a in self.terms for b in theirs))

    def __rmul__(self, other: int) -> "Count":
        return _count(other) * self

    def __bool__(self) -> bool:
        return bool(self.terms)

    @cached_property
    def size(self) -> Size:
        if len(self.terms) == 1:
            return product(self.terms[0])
        return _collected(each for term in self.terms for each in _terms(product(term)))

    def text(self, name_of: NameOf) -> str:
        def factor(side: Size) -> str:
            return f"({text(side, name_of)})" if len(_terms(side)) > 1 else text(side, name_of)

        alike = Counter(self.terms).items()
        return "+".join("*".join(map(factor, (n,) * (n > 1) + term)) or "1" for term, n in alike) or "0"


def _count(number: Count | int) -> Count:
    return number if isinstance(number, Count) else Count.of(number)


def product(sides: Iterable[Size]) -> Size:
    return _product(tuple(sides))


@lru_cache(maxsize=4096)
def _product(sides: tuple[Size, ...]) -> Size:
    """The layers of a model repeat a few shapes."""
    result: Size = 1
    for side in sides:
        result = result * side
    return result
