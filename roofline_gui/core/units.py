"""Reading quantities such as `3.35 TB/s`. Base units are FLOP, byte and second."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal, DecimalException
from enum import Enum
from functools import lru_cache

from roofline_gui.core.errors import RooflineError


class UnitError(RooflineError, ValueError):
    """Text that is not a quantity of the expected kind."""


class Kind(Enum):
    """What a quantity measures: its base unit, its name in messages, and an example."""

    WORK = ("FLOP", "a count of operations", "66 GFLOP")
    BYTES = ("B", "an amount of data", "11 GB")
    TIME = ("s", "a time", "4.5 ms")
    RATE = ("FLOP/s", "a compute rate", "990 TFLOP/s")
    BANDWIDTH = ("B/s", "a bandwidth", "3.35 TB/s")
    INTENSITY = ("FLOP/B", "an intensity", "6 FLOP/B")
    POWER = ("W", "a power", "700 W")
    ENERGY = ("J", "an energy", "12 kJ")
    SHARE = ("%", "a percentage", "80%")
    NUMBER = ("", "a plain number", "64")

    def __init__(self, base: str, noun: str, example: str) -> None:
        self.base = base
        self.noun = noun
        self.example = example


@dataclass(frozen=True)
class Unit:
    symbol: str
    kind: Kind
    scale: float
    """Base units in one of this unit."""


GFLOP = Unit("GFLOP", Kind.WORK, 1e9)
BYTE = Unit("B", Kind.BYTES, 1.0)
GB = Unit("GB", Kind.BYTES, 1e9)
MS = Unit("ms", Kind.TIME, 1e-3)
US = Unit("µs", Kind.TIME, 1e-6)
TFLOP_S = Unit("TFLOP/s", Kind.RATE, 1e12)
GB_S = Unit("GB/s", Kind.BANDWIDTH, 1e9)
TB_S = Unit("TB/s", Kind.BANDWIDTH, 1e12)
FLOP_B = Unit("FLOP/B", Kind.INTENSITY, 1.0)
WATT = Unit("W", Kind.POWER, 1.0)
JOULE = Unit("J", Kind.ENERGY, 1.0)
NUMBER = Unit("", Kind.NUMBER, 1.0)
PERCENT = Unit("%", Kind.SHARE, 1.0)
"""Holds a fraction. As in a spreadsheet's percentage cell, typing 80 or 80% gives 0.8."""

PREFIXES = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18}
_SPELLED = {"kilo": "k", "mega": "M", "giga": "G", "tera": "T", "peta": "P", "exa": "E"}
_SECONDS = {"": ("", 1.0), "m": ("m", 1e-3), "u": ("µ", 1e-6), "n": ("n", 1e-9), "p": ("p", 1e-12)}
_SPELLED_SECONDS = {"milli": "m", "micro": "u", "nano": "n", "pico": "p"}
_LONG_TIMES = {"min": 60.0, "h": 3600.0, "days": 86400.0}

_TIME = re.compile(r"(milli|micro|nano|pico|[munp]?)(?:s|secs?|seconds?)", re.I)
_PREFIXED = re.compile(
    r"(?P<prefix>kilo|mega|giga|tera|peta|exa|[kmgtpe]?)(?P<binary>i?)"
    r"(?P<what>flops?|ops?|macc?s?|bytes?|bits?|b|w|j)(?P<per>/s|/sec|/second|ps)?",
    re.I,
)
_PERIODS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600, "day": 86400}
_PER_PERIOD = re.compile(rf"(?P<prefix>[kKM]?)(?i:(?:req|requests?)?(?:/|per)(?P<period>{'|'.join(_PERIODS)}))")
_INTENSITY = re.compile(r"(?:fl)?ops?/b(?:yte)?", re.I)
_QUANTITY = re.compile(r"([-+]?[.,]?\d(?:[\d.,]|['’ ](?=\d{3}))*(?:[eE][-+]?\d+)?) ?(.*)", re.S | re.A)
_PLAIN_SIGNS = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "µ": "u", "μ": "u", "Μ": "u"})


@lru_cache(maxsize=1024)
def parse_unit(symbol: str, expected: Kind | None = None) -> Unit:
    """The unit that `symbol` names, in any letter case, except that `Gb` is bits and `GB` bytes.

    `expected` settles spellings with two meanings: `GFLOPS`, and a prefix alone, as in `69G`. A plain number may be
    a rate, which is then for each second: `120/min` is 2.
    """
    text = symbol.translate(_PLAIN_SIGNS).replace(" ", "")
    if text == "%":
        return Unit("%", Kind.SHARE, 0.01)
    if text.lower() in _LONG_TIMES:
        return Unit(text.lower(), Kind.TIME, _LONG_TIMES[text.lower()])
    if match := _TIME.fullmatch(text):
        spelled = match[1].lower()
        prefix, scale = _SECONDS[_SPELLED_SECONDS.get(spelled, spelled)]
        return Unit(prefix + "s", Kind.TIME, scale)
    if _INTENSITY.fullmatch(text):
        return FLOP_B
    if match := _PREFIXED.fullmatch(text):
        return _prefixed_unit(match, expected)
    if expected is Kind.NUMBER and (match := _PER_PERIOD.fullmatch(text)):
        return Unit(text, Kind.NUMBER, PREFIXES[_prefix(match["prefix"])] / _PERIODS[match["period"].lower()])
    # A lone "m" could be milli or mega, and a lone "E" is an unfinished exponent.
    if text in tuple("kKMGgTtP") and expected not in (None, Kind.TIME, Kind.SHARE):
        assert expected is not None
        prefix = _prefix(text)
        return Unit(prefix + expected.base, expected, PREFIXES[prefix])
    raise UnitError(f"'{symbol}' is not a known unit")


def is_unit(symbol: str) -> bool:
    """Whether a number can end in `symbol`, which may be nothing."""
    try:
        return not symbol or bool(parse_unit(symbol, Kind.NUMBER))
    except UnitError:
        return False


def _prefix(spelled: str) -> str:
    return _SPELLED.get(spelled.lower()) or ("k" if spelled.lower() == "k" else spelled.upper())


def _prefixed_unit(match: re.Match[str], expected: Kind | None) -> Unit:
    prefix, what, per_second = _prefix(match["prefix"]), match["what"].lower(), bool(match["per"])
    scale = PREFIXES[prefix]
    is_data = what.startswith("b")
    if (match["binary"] and not (prefix and is_data)) or (what in "wj" and (per_second or match["prefix"] == "m")):
        raise UnitError(f"'{match[0]}' is not a known unit")
    if match["binary"]:
        prefix, scale = prefix.upper() + "i", 1024.0 ** list(PREFIXES).index(prefix)
    if what in "wj":
        return Unit(prefix + what.upper(), Kind.POWER if what == "w" else Kind.ENERGY, scale)
    if is_data:
        small_b = match["what"] == "b"
        if small_b and match[0].islower() and match["per"] == "ps":
            raise UnitError(f"'{match[0]}' could be bits or bytes: write {prefix}b/s or {prefix}B/s")
        bits = what.startswith("bit") or (small_b and match["prefix"].isupper())
        name, scale = ("bit", scale / 8) if bits else ("B", scale)
        kind = Kind.BANDWIDTH if per_second else Kind.BYTES
    else:
        name, scale = ("MAC", scale * 2) if what.startswith("mac") else (what.removesuffix("s").upper(), scale)
        either = what.endswith("ops") and match["what"] not in ("FLOPs", "OPs")
        per_second = per_second or (either and expected is Kind.RATE)
        kind = Kind.RATE if per_second else Kind.WORK
    return Unit(prefix + name + ("/s" if per_second else ""), kind, scale)


def plain_digits(digits: str, decimal: str = ".") -> str:
    """`digits` without grouping and with a decimal point. `decimal` decides only forms such as 1,234 and 1.234."""
    mantissa, e, exponent = digits.lower().partition("e")
    mantissa = re.sub("['’ ]", "", mantissa)
    for mark in (decimal, "," if decimal == "." else "."):
        group = "," if mark == "." else "."
        whole, _, fraction = mantissa.partition(mark)
        grouped = rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:\{group}\d{{3}})+|[1-9]\d?(?:\{group}\d\d)+\{group}\d{{3}})"
        if re.fullmatch(grouped, whole) and (not fraction or fraction.isdigit()):
            return f"{whole.replace(group, '')}.{fraction}{e}{exponent}"
    raise UnitError(f"'{digits}' is not a number")


def split_quantity(text: str) -> tuple[str, str] | None:
    """The digits and the unit in `text`, or None where it does not start with a number."""
    match = _QUANTITY.fullmatch(text.translate(_PLAIN_SIGNS).strip())
    return (match[1], match[2].strip()) if match else None


def read_quantity(text: str, unit: Unit, decimal: str = ".") -> tuple[float, Unit | None]:
    """The value of `text` in `unit`, and the unit that it was written in (None for a bare number)."""
    expected = f"expected {unit.kind.noun}, such as {unit.kind.example}"
    parts = split_quantity(text)
    if parts is None:
        raise UnitError(f"'{text}' is not a number: {expected}")
    digits, symbol = parts
    try:
        written = parse_unit(symbol, unit.kind) if symbol else None
        number = Decimal(plain_digits(digits, decimal))
        if written is None:
            value = float(number / 100 if unit.kind is Kind.SHARE else number)
        else:
            # Decimal arithmetic keeps 4.224 TFLOP at exactly 4224 GFLOP.
            value = float(number * Decimal(repr(written.scale)) / Decimal(repr(unit.scale)))
    except UnitError as error:
        raise UnitError(f"{error}: {expected}") from None
    except DecimalException:
        raise UnitError(f"'{text}' is too large") from None
    if written and written.kind is not unit.kind and (written.kind, unit.kind) != (Kind.SHARE, Kind.NUMBER):
        raise UnitError(f"'{text}' is {written.kind.noun}: {expected}")
    if not math.isfinite(value):
        raise UnitError(f"'{text}' is too large")
    return value, written


def parse_quantity(text: str, unit: Unit, decimal: str = ".") -> float:
    """The value of `text` in base units. A bare number is in `unit`."""
    value, _ = read_quantity(text, unit, decimal)
    return float(Decimal(repr(value)) * Decimal(repr(unit.scale)))
