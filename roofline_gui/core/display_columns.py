"""Printing a column of numbers at once. The texts are those of `display`, which a test holds them to."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roofline_gui.core.display import format_quantity
from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.core.units import Kind

_FEW = 200
_DECADES = 30
_MOST_STEPS = 100_000
_CLEAR_OF_A_TIE = 0.499_999


class CodedTexts(NamedTuple):
    """A column of texts that holds each distinct one once, so that work on them is done once too."""

    texts: list[str]
    codes: Rows
    """For each row, its place in `texts`."""

    def expanded(self) -> list[str]:
        rows: list[str] = np.array(self.texts, object)[self.codes].tolist()
        return rows

    def under(self, title: str) -> "CodedTexts":
        return CodedTexts([*self.texts, title], np.append(len(self.texts), self.codes))


def each_distinct(values: Floats, text_of: Callable[[float], str]) -> CodedTexts:
    distinct, codes = np.unique(values, return_inverse=True)
    return CodedTexts(list(map(text_of, distinct.tolist())), codes)


def format_quantities(values: Floats, kind: Kind) -> CodedTexts:
    """`format_quantity` of each value. Within a power of ten they share a prefix and a number of decimals."""
    texts, codes = [""], np.where(np.isnan(values), 0, -1)
    with np.errstate(all="ignore"):
        decades = np.floor(np.log10(values))
    decades = np.where(np.abs(decades) < _DECADES, decades + _DECADES, 0).astype(np.int8)
    for decade in np.flatnonzero(np.bincount(decades) > _FEW).tolist():
        power = 10.0 ** (decade - _DECADES)
        if decade and (style := _style(power, kind)):
            template, first, decimals = style
            rows = np.flatnonzero(decades == decade)
            exact = values[rows] * (first / power)
            steps = np.rint(exact)
            # A tie, and a number that rounds up to the next power of ten, are left to `format_quantity`.
            plain = (np.abs(exact - steps) < _CLEAR_OF_A_TIE) & (exact >= first) & (exact < 9.994 * first)
            whole = steps[plain].astype(np.intp)
            used = np.bincount(whole) > 0
            codes[rows[plain]] = (len(texts) - 1 + np.cumsum(used))[whole]
            texts += map(template.format, (np.flatnonzero(used) / 10**decimals).tolist())
    others = each_distinct(values[codes < 0], lambda value: format_quantity(value, kind))
    codes[codes < 0] = len(texts) + others.codes
    return CodedTexts(texts + others.texts, codes)


def _style(power: float, kind: Kind) -> tuple[str, int, int] | None:
    """How a power of ten is shown: a template, its digits as a whole number, and how many of them are decimals."""
    text = format_quantity(power, kind)
    unit = text.lstrip("0123456789.,")
    number = text.removesuffix(unit)
    first, decimals = int(number.replace(",", "").replace(".", "")), len(number.partition(".")[2])
    # Hours and days begin inside a power of ten.
    if unit.startswith("e") or first > _MOST_STEPS or (kind is Kind.TIME and power >= 1e3):
        return None
    return f"{{:{',' * (',' in number)}.{decimals}f}}{unit}", first, decimals
