"""Printing a column of numbers at once. The texts are those of `display`, which a test holds them to."""

from collections.abc import Callable

import numpy as np

from roofline_gui.core.display import format_quantity
from roofline_gui.core.kernels import Floats, Texts
from roofline_gui.core.units import Kind

_FEW = 200
_DECADES = range(-30, 30)
_MOST_STEPS = 100_000
_CLEAR_OF_A_TIE = 0.499_999


def each_distinct(values: Floats, text_of: Callable[[float], str]) -> Texts:
    """`text_of` each value, called once for each distinct one."""
    distinct, places = np.unique(values, return_inverse=True)
    texts: Texts = np.array(list(map(text_of, distinct.tolist())), object)[places]
    return texts


def format_quantities(values: Floats, kind: Kind) -> list[str]:
    """`format_quantity` of each value. Within a power of ten they share a prefix and a number of decimals."""
    texts, done = np.full(len(values), "", object), np.isnan(values)
    with np.errstate(all="ignore"):
        decades = np.floor(np.log10(values))
    for decade in _DECADES:
        rows = np.flatnonzero(decades == decade)
        if len(rows) > _FEW and (style := _style(10.0**decade, kind)):
            template, first, decimals = style
            exact = values[rows] * (first / 10.0**decade)
            steps = np.rint(exact)
            # A tie, and a number that rounds up to the next power of ten, are left to `format_quantity`.
            plain = (np.abs(exact - steps) < _CLEAR_OF_A_TIE) & (exact >= first) & (exact < 9.99 * first)
            rows, whole = rows[plain], steps[plain].astype(np.intp)
            used, table = np.flatnonzero(np.bincount(whole)), np.empty(10 * first, object)
            table[used] = list(map(template.format, (used / 10**decimals).tolist()))
            texts[rows], done[rows] = table[whole], True
    texts[~done] = each_distinct(values[~done], lambda value: format_quantity(value, kind))
    result: list[str] = texts.tolist()
    return result


def _style(power: float, kind: Kind) -> tuple[str, int, int] | None:
    """How a power of ten is shown: a template, its digits as a whole number, and how many of them are decimals."""
    text = format_quantity(power, kind)
    unit = text.lstrip("0123456789.,")
    number = text.removesuffix(unit)
    first, decimals = int(number.replace(",", "").replace(".", "")), len(number.partition(".")[2])
    if unit.startswith("e") or first > _MOST_STEPS:
        return None
    return f"{{:{',' * (',' in number)}.{decimals}f}}{unit}", first, decimals
