"""How one value is read as a number, as text or as a test, and how two values compare."""

import datetime
import math
import re
import unicodedata

from roofline_gui.formula.numeric import BAD_NUMBER, number_text, order
from roofline_gui.formula.values import BAD_VALUE, CellError, FormulaError, UnsupportedError, Value

MAX_CHARACTERS = 32_767
DAY_ZERO = datetime.datetime(1899, 12, 30)
"""Dates count days from here. That holds from March 1900, because Excel takes 1900 for a leap year."""

_TOO_LONG = CellError("#VALUE!", f"The text would be longer than the limit of {MAX_CHARACTERS:,} characters.")
_NUMBER = re.compile(r"([-+]?)\$?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)([eE][-+]?\d+)? *(%?)", re.ASCII)
_MOMENT = re.compile(r"(?:(\d{4})-(\d\d?)-(\d\d?))? ?(?:(\d{1,4}):([0-5]?\d)(?::([0-5]?\d(?:\.\d+)?))?)?", re.ASCII)
_SIGNS = ' !"#$%&()*,./:;?@[\\]^_`{|}~+<=>'
_COLLATION = (
    {ord(sign): place for place, sign in enumerate(_SIGNS, 1)}
    | dict.fromkeys(map(ord, "-'"))
    | dict.fromkeys(range(0x300, 0x370))
)
"""Signs sort before digits and letters. Hyphens, apostrophes and accents only break ties."""
_RANKS = {float: 0, str: 1, bool: 2, CellError: 3, type(None): 4}

Key = float | str | tuple[bool] | CellError | None
"""Equal for two values exactly when `=` holds them equal, but for blanks."""


def number_in(text: str) -> float | None:
    """The number that text spells, as in `1,200`, `5%`, `2024-02-29` or `13:30`."""
    text = text.strip(" ")
    if match := _NUMBER.fullmatch(text):
        sign, digits, exponent, percent = match.groups("")
        number = float(sign + digits.replace(",", "") + exponent) / (100 if percent else 1)
        return number if math.isfinite(number) else None
    if not text or not (match := _MOMENT.fullmatch(text)):
        return None
    year, month, day, hours, minutes, seconds = map(float, match.groups("0"))
    try:
        days = (datetime.datetime(int(year), int(month), int(day)) - DAY_ZERO).days if match[1] else 0
    except ValueError:
        return None
    return None if match[1] and days < 61 else days + (hours * 3600 + minutes * 60 + seconds) / 86_400


def as_value(value: Value) -> float | str | bool | None:
    if isinstance(value, CellError):
        raise FormulaError(value)
    return value


def as_number(value: Value) -> float:
    if type(value) is float:
        return value
    plain = as_value(value)
    number = number_in(plain) if isinstance(plain, str) else float(plain or 0)
    if number is None:
        raise FormulaError(BAD_VALUE)
    return number


def as_whole(value: Value) -> int:
    """Without its fraction. A number that is whole to 15 digits has none."""
    number = as_number(value)
    return int(number if number.is_integer() else rounded(number))


def as_integer(value: Value) -> int:
    """For an argument whose fraction spreadsheets do not round alike."""
    if not rounded(as_number(value)).is_integer():
        raise UnsupportedError(
            f"A fraction ({as_text(value)}) is not supported where a whole number is needed. Use ROUND."
        )
    return as_whole(value)


def as_text(value: Value) -> str:
    plain = as_value(value)
    if isinstance(plain, bool):
        return str(plain).upper()
    return number_text(plain) if isinstance(plain, float) else plain or ""


def as_logical(value: Value) -> bool:
    if not isinstance(value, str):
        return bool(as_value(value))
    if value.upper() not in ("TRUE", "FALSE"):
        raise FormulaError(BAD_VALUE)
    return value.upper() == "TRUE"


def require(condition: object, error: CellError = BAD_NUMBER) -> None:
    if not condition:
        raise FormulaError(error)


def require_length(characters: int) -> None:
    """Call it before the text is built."""
    require(characters <= MAX_CHARACTERS, _TOO_LONG)


def rounded(number: float) -> float:
    """To the 15 digits that comparisons see."""
    return number if abs(number) < 1e15 and number % 1 == 0 else float(f"{number:.14e}")


def key_of(value: Value) -> Key:
    if isinstance(value, str):
        return value.lower()
    if isinstance(value, bool):
        return (value,)
    return rounded(value) if isinstance(value, float) else value


def sort_key(value: Value) -> tuple[int, float, str, str]:
    """Numbers, then text whatever its case, FALSE, TRUE, errors and blanks."""
    if isinstance(value, str):
        return 1, 0, unicodedata.normalize("NFD", lower := value.lower()).translate(_COLLATION), lower
    return _RANKS[type(value)], rounded(float(value)) if isinstance(value, float | bool) else 0, "", ""


def compare(a: Value, b: Value) -> int:
    """-1, 0 or 1. A blank is whichever of 0, "" and FALSE suits the other side."""
    if type(a) is float and type(b) is float:
        return order(a, b)
    a, b = as_value(a), as_value(b)
    if a is None or b is None:
        other = b if a is None else a
        empty = 0.0 if other is None else type(other)()
        return compare(empty if a is None else a, empty if b is None else b)
    first, second = sort_key(a), sort_key(b)
    return (first > second) - (first < second)


def equal(a: Value, b: Value) -> bool:
    return a.lower() == b.lower() if type(a) is str and type(b) is str else compare(a, b) == 0
