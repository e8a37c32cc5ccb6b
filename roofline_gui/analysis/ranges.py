"""The values of a sweep, written `1:1024` (doubling), `0:100:10` (in steps) or `1,8,16` (a list)."""

import math
from decimal import Decimal

import numpy as np

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kernels import Floats
from roofline_gui.core.units import Unit, UnitError, read_quantity

MAX_POINTS = 1000


def read_number(text: str, unit: Unit) -> float:
    """In `unit`, whichever prefix it is written with."""
    if not text.strip():
        raise RooflineError("A number is missing.")
    try:
        return read_quantity(text, unit)[0]
    except UnitError as error:
        raise RooflineError(f"{error}.") from None


class TooManyValues(RooflineError):
    """A range has more values than its reader takes."""


def read_range(text: str, unit: Unit) -> tuple[float, ...]:
    """A sweep's values."""
    return tuple(read_values(text, unit, MAX_POINTS).tolist())


def read_values(text: str, unit: Unit, most: int) -> Floats:
    """The last value is the range's end, whether or not a step lands on it."""
    parts = text.split(":")
    if len(parts) > 3 or not text.strip():
        raise RooflineError(f"'{text}' is not a range. Write 1:1024 to double, 0:100:10 for steps, or 1,8,16.")
    if len(parts) == 1:
        listed = [read_number(part, unit) for part in text.split(",")]
        _check_count(len(listed), most)
        return np.array(listed)
    start, stop, *step = (read_number(part, unit) for part in parts)
    if stop < start:
        raise RooflineError(f"The range ends at {parts[1].strip()}, below its start at {parts[0].strip()}.")
    values = _in_steps(start, stop, step[0], most) if step else _doubling(start, stop, most)
    return np.append(values[: values.searchsorted(stop - 1e-12 * abs(stop))], stop)


def _doubling(start: float, stop: float, most: int) -> Floats:
    if start <= 0:
        raise RooflineError("A doubling range must start above zero. Give it a step to start from zero.")
    count = math.floor(math.log2(stop) - math.log2(start)) + 1
    _check_count(count, most)
    return np.array([math.ldexp(start, power) for power in range(count)])


def _in_steps(start: float, stop: float, step: float, most: int) -> Floats:
    if step <= 0:
        raise RooflineError("The step must be above zero.")
    # Decimal arithmetic keeps three steps of 0.1 at 0.3, and so does counting in tenths.
    first, last, stride = (Decimal(repr(number)) for number in (start, stop, step))
    count = math.ceil((last - first) / stride)
    _check_count(count + 1, most)
    scale = 10 ** -min(0, *(int(each.as_tuple().exponent) for each in (first, stride)))
    if scale * max(1, abs(first), abs(last), stride) < 2**52:
        return np.asarray((int(first * scale) + int(stride * scale) * np.arange(count)) / scale, np.float64)
    return np.fromiter((float(first + stride * index) for index in range(count)), np.float64, count)


def _check_count(count: int, most: int) -> None:
    if count > most:
        raise TooManyValues(f"A sweep can have {most:,} points, and this one has more. Take larger steps.")
