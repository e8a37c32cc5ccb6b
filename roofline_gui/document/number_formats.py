"""A number as its format shows it. A number that has a unit is never shown as if it had another."""

import math
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext

from roofline_gui.core.money import with_currency
from roofline_gui.core.units import PREFIXES, Kind, Unit, UnitError, parse_unit
from roofline_gui.document.cell_formats import (
    CURRENCY,
    FIXED,
    GENERAL,
    MAX_DECIMALS,
    PERCENT,
    SCIENTIFIC,
    SUFFIX,
    UNIT,
    CellFormat,
)
from roofline_gui.document.cells import Spec, show
from roofline_gui.document.sheets.base import ValueAt
from roofline_gui.document.sheets.summary import VALUE
from roofline_gui.document.state import SUMMARY
from roofline_gui.formula.address import Address

PREFIXED = (Kind.WORK, Kind.BYTES, Kind.TIME, Kind.RATE, Kind.BANDWIDTH, Kind.ENERGY, Kind.POWER)

_SHOWN = re.compile(r"(?P<before>[^\d.]*)[\d,]*(?:\.(?P<decimals>\d+))?(?P<exponent>[eE][-+]?\d+)? ?(?P<after>.*)")


def unit_of(address: Address, spec: Spec, value_at: ValueAt) -> Unit | None:
    """That of a cell's number. A line of Summary names its own in the next cell."""
    if spec.unit or address.sheet != SUMMARY or address.column != VALUE:
        return spec.unit
    try:
        return parse_unit(show(value_at(address._replace(column=VALUE + 1))))
    except UnitError:
        return None


def units_like(unit: Unit | None) -> list[str]:
    """The units in which a number of this one can be shown."""
    if unit is None or unit.kind not in PREFIXED:
        return []
    if unit.kind is Kind.TIME:
        return ["ns", "µs", "ms", "s", "min", "h"]
    binary = ["KiB", "MiB", "GiB", "TiB"] if unit.kind is Kind.BYTES else []
    return [prefix + unit.kind.base for prefix in PREFIXES] + binary


def suits(chosen: CellFormat, unit: Unit | None) -> bool:
    """Whether a number in `unit` can be shown so. Where it cannot, it is shown as the program would show it."""
    kind = unit.kind if unit else Kind.NUMBER
    if chosen.number == UNIT:
        return kind in PREFIXED and parse_unit(chosen.symbol).kind is kind
    if chosen.number == PERCENT:
        return kind is Kind.NUMBER or (unit is not None and kind is Kind.SHARE and unit.scale == 1)
    return kind is Kind.NUMBER if chosen.number in (CURRENCY, SUFFIX) else chosen.number != GENERAL


def formatted(value: float, chosen: CellFormat, unit: Unit | None, with_unit: bool = False) -> str | None:
    """None where the format has nothing to say. `with_unit` is for a cell whose unit is written nowhere near it."""
    if not math.isfinite(value) or not suits(chosen, unit):
        return None
    symbol = chosen.symbol if chosen.number in (UNIT, SUFFIX) else unit.symbol if unit and with_unit else ""
    with localcontext(prec=400, rounding=ROUND_HALF_UP):
        # Excel rounds the fifteen digits that it shows, so 2.675 is 2.68.
        number = Decimal(f"{abs(value):.15g}") * (100 if chosen.number == PERCENT else 1)
        if unit and chosen.number == UNIT:
            number = number * Decimal(repr(unit.scale)) / Decimal(repr(parse_unit(symbol).scale))
        sign, least = "-" * (value < 0), Decimal(1).scaleb(-chosen.decimals)
        if chosen.number == SCIENTIFIC:
            mantissa, _, exponent = f"{number:.{chosen.decimals}E}".partition("E")
            digits = f"{mantissa}E{int(exponent) if number else 0:+03}"
        else:
            if 0 < number < least / 2:
                sign, number = ">-" if value < 0 else "<", least
            digits = f"{number:,.{chosen.decimals}f}"
    digits = with_currency(digits, chosen.symbol) if chosen.number == CURRENCY else digits
    return f"{sign}{digits}{'%' * (chosen.number == PERCENT)} {symbol}".rstrip()


def like_shown(text: str, unit: Unit | None) -> CellFormat:
    """The format nearest to how the program shows a number, from which more or fewer decimals start."""
    match = _SHOWN.fullmatch(text.lstrip("-<>"))
    if match is None or not any(map(str.isdigit, text)):
        return CellFormat(FIXED)
    decimals, after = min(len(match["decimals"] or ""), MAX_DECIMALS), match["after"]
    if after in units_like(unit):
        return CellFormat(UNIT, decimals, after)
    if match["before"] in tuple("$€£¥"):
        return CellFormat(CURRENCY, decimals, match["before"])
    return CellFormat(SCIENTIFIC if match["exponent"] else PERCENT if after == "%" else FIXED, decimals)
