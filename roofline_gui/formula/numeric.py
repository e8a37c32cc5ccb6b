"""Excel's arithmetic, written once for single numbers and for arrays of them. Arguments are finite floats."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roofline_gui.formula.values import CellError

Numbers = Any
"""A float, or a float64 array of any shape."""

DIV_ZERO = CellError("#DIV/0!")
BAD_NUMBER = CellError("#NUM!")

_DECADES = np.array([float(f"1e{power}") for power in range(12)])
_HALF_LAST_DIGIT = np.minimum(np.append(0.1, _DECADES) * 5e-15, 2.0**-12)
"""Half a unit in the 15th digit, by decade. The cap keeps a large number's real fraction."""
_CANCELLED = 2.0**-48
_NEAR = 1.1e-14
_EXACT_INTEGERS = 2.0**53


@dataclass(frozen=True, slots=True)
class Operation:
    """Call it with floats for a float or an error. `over` takes arrays."""

    compute: Callable[..., Numbers]
    """A result that is not finite is an error."""
    divides_by_zero: Callable[..., Any] | None = None
    """Where that error is #DIV/0!. Elsewhere it is #NUM!."""
    defaults: tuple[float | None, ...] = (None,)
    """For each argument, its value when it is not given; None where it is needed."""
    shortcut: Callable[..., float] | None = None
    """The same in plain Python, for speed. It gives NaN where `compute` has to decide."""

    def __call__(self, *numbers: float) -> float | CellError:
        if self.shortcut and math.isfinite(quick := self.shortcut(*numbers)):
            return quick + 0.0
        result, by_zero = self.over(*map(np.float64, numbers))
        return float(result) if math.isfinite(result) else DIV_ZERO if by_zero else BAD_NUMBER

    def over(self, *numbers: Numbers) -> tuple[Numbers, Any]:
        """The results, not finite where there is an error, and a mask (or False) of the errors that are #DIV/0!."""
        arguments = (*map(np.asarray, numbers), *self.defaults[len(numbers) :])
        with np.errstate(all="ignore"):
            # Adding zero turns -0 into 0.
            return self.compute(*arguments) + 0.0, self.divides_by_zero(*arguments) if self.divides_by_zero else False


def snapped(x: Numbers) -> Numbers:
    """The whole number that `x` is to 15 digits, if there is one, and otherwise `x`."""
    whole = np.rint(x)
    return np.where(abs(x - whole) < _HALF_LAST_DIGIT[_DECADES.searchsorted(abs(x), "right")] * (whole != 0), whole, x)


def _is_integer(x: Numbers) -> Any:
    return (x == np.rint(x)) & (abs(x) < _EXACT_INTEGERS)


def _add(a: Numbers, b: Numbers) -> Numbers:
    """What is left of two numbers that cancel is rounding error, so 0.1+0.2-0.3 is 0."""
    total = a + b
    cancelled = abs(total) < abs(a) * _CANCELLED
    return np.where(cancelled & ~(_is_integer(a) & _is_integer(b)), 0.0, total) if cancelled.any() else total


def _quick_add(a: float, b: float) -> float:
    return total if abs(total := a + b) >= abs(a) * _CANCELLED else math.nan


def _quick_power(x: float, y: float) -> float:
    return math.pow(x, y) if 1e-15 < x < 1e15 and abs(y) <= 20 else math.nan


def _if_whole(x: float, digits: float = 0.0) -> float:
    """No rounding changes a whole number."""
    return x if digits == 0 and x.is_integer() else math.nan


def _quick_mod(x: float, divisor: float) -> float:
    is_exact = x.is_integer() and divisor.is_integer() and max(abs(x), abs(divisor)) < _EXACT_INTEGERS
    return x % divisor if is_exact and divisor else math.nan


def _power(x: Numbers, y: Numbers) -> Numbers:
    if y.ndim == 0 and y == 2:
        return x * x
    # Unlike np.power, this is the C library's, whichever processor it runs on.
    result = np.where(y == 2, x * x, np.float_power(x, y))
    if (x <= 0).any():
        odd_root = (x < 0) & (abs(y) < 1) & (np.mod(snapped(1 / y), 2) == 1)
        result = np.where(odd_root, -np.float_power(-x, y), np.where((x == 0) & (y == 0), math.nan, result))
    return result


def _to_digits(whole: Callable[[Numbers], Numbers]) -> Callable[[Numbers, Numbers], Numbers]:
    """A rounding to decimal places, from one that makes a positive number whole."""

    def rounded(x: Numbers, digits: Numbers) -> Numbers:
        digits = np.trunc(snapped(digits))
        scale = np.float_power(10.0, np.minimum(abs(digits), 308))
        up, down = np.where(digits > 0, scale, 1.0), np.where(digits > 0, 1.0, scale)
        scaled = abs(x) * up / down
        return np.where(scaled < _EXACT_INTEGERS / 2, np.copysign(whole(scaled) * down / up, x), x)

    return rounded


def _floor(x: Numbers) -> Numbers:
    return np.floor(snapped(x))


def _ceiling(x: Numbers) -> Numbers:
    return np.ceil(snapped(x))


def _nearest(x: Numbers) -> Numbers:
    return _floor(x + 0.5)


def _multiple(whole: Callable[[Numbers], Numbers], x: Numbers, step: Numbers) -> Numbers:
    count, parts = whole(x / step), 1 / step
    # 3/10 is the nearest float to 0.3, and 3*0.1 is not.
    return np.where((x == 0) | (step == 0), 0.0, np.where(_is_integer(parts), count / parts, count * step))


def _floor_to(x: Numbers, step: Numbers) -> Numbers:
    return np.where((x > 0) & (step < 0) | (x != 0) & (step == 0), math.nan, _multiple(_floor, x, step))


def _ceiling_to(x: Numbers, step: Numbers) -> Numbers:
    return np.where((x > 0) & (step < 0), math.nan, _multiple(_ceiling, x, step))


def _mod(x: Numbers, divisor: Numbers) -> Numbers:
    times = snapped(x / divisor)
    divides = _is_integer(times) & (times != 0) & ~(_is_integer(x) & _is_integer(divisor))
    return np.where(divides, 0.0, np.mod(x, divisor))


def _log(x: Numbers, base: Numbers) -> Numbers:
    general = np.where(base > 0, np.log(x) / np.log(base), math.nan)
    return np.where(base == 10, np.log10(x), np.where(base == 2, np.log2(x), general))


def _second_is_zero(_: Numbers, divisor: Numbers) -> Any:
    return divisor == 0


_TWO = (None, None)
OPERATORS = {
    "+": Operation(_add, None, _TWO, _quick_add),
    "-": Operation(lambda a, b: _add(a, -b), None, _TWO, lambda a, b: _quick_add(a, -b)),
    "*": Operation(operator.mul, None, _TWO, operator.mul),
    "/": Operation(operator.truediv, _second_is_zero, _TWO, lambda a, b: a / b if b else math.nan),
    "^": Operation(_power, lambda x, y: (x == 0) & (y < 0), _TWO, _quick_power),
}
SIGNS = {
    "-": Operation(operator.neg, shortcut=operator.neg),
    "%": Operation(lambda x: x / 100, shortcut=lambda x: x / 100),
}
"""The operators with one operand. A leading `+` changes nothing, not even text."""
FUNCTIONS = {
    "ABS": Operation(abs, shortcut=abs),
    "CEILING": Operation(_ceiling_to, None, _TWO),
    "EXP": Operation(np.exp),
    "FLOOR": Operation(_floor_to, _second_is_zero, _TWO),
    "INT": Operation(_floor, shortcut=_if_whole),
    "LN": Operation(np.log),
    "LOG": Operation(_log, lambda x, base: (x > 0) & (base == 1), (None, 10.0)),
    "LOG10": Operation(np.log10),
    "MOD": Operation(_mod, _second_is_zero, _TWO, _quick_mod),
    "MROUND": Operation(lambda x, step: np.where(x * step < 0, math.nan, _multiple(_nearest, x, step)), None, _TWO),
    "POWER": OPERATORS["^"],
    "QUOTIENT": Operation(lambda x, divisor: np.trunc(snapped(x / divisor)), _second_is_zero, _TWO),
    "ROUND": Operation(_to_digits(_nearest), None, _TWO, _if_whole),
    "ROUNDDOWN": Operation(_to_digits(_floor), None, _TWO, _if_whole),
    "ROUNDUP": Operation(_to_digits(_ceiling), None, _TWO, _if_whole),
    "SIGN": Operation(np.sign),
    "SQRT": Operation(np.sqrt),
    "TRUNC": Operation(_to_digits(_floor), None, (None, 0.0)),
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
"""Each applies to an order and 0: `COMPARISONS["<="](order(a, b), 0)`."""


def order(a: float, b: float) -> int:
    """-1, 0 or 1 as `a` is below, equal to or above `b`, to 15 significant digits."""
    if a == b or (abs(a - b) <= abs(a) * _NEAR and f"{a:.14e}" == f"{b:.14e}"):
        return 0
    return -1 if a < b else 1


def orders(a: Numbers, b: Numbers) -> NDArray[np.float64]:
    """`order`, of arrays. It is NaN where either is."""
    with np.errstate(all="ignore"):
        difference = np.subtract(a, b)
        signs = np.array(np.sign(difference), np.float64)
        near = (abs(difference) <= np.abs(a) * _NEAR) & (difference != 0)
    if near.any():
        signs[near] = list(map(order, *(np.broadcast_to(side, near.shape)[near].tolist() for side in (a, b))))
    return signs


def number_text(number: float) -> str:
    """As `&` writes it: 15 significant digits, with an exponent only where it would take over 20 characters."""
    if number == 0:
        return "0"
    mantissa, exponent = f"{abs(number):.14e}".split("e")
    digits, power = mantissa.replace(".", "").rstrip("0"), int(exponent)
    if power < 0:
        text = "0." + "0" * (-power - 1) + digits
    else:
        text = f"{digits[: power + 1].ljust(power + 1, '0')}.{digits[power + 1 :]}".rstrip(".")
    if len(text) > 20:
        text = f"{mantissa.rstrip('0').rstrip('.')}E{power:+03d}"
    return "-" * (number < 0) + text
