"""CONVERT, for the units that this program deals in."""

from roofline_gui.formula.coercion import require
from roofline_gui.formula.functions.declaration import NUMBER, TEXT, offer
from roofline_gui.formula.values import NOT_FOUND, UnsupportedError

_DECIMAL = {"": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18, "m": -3, "u": -6, "n": -9, "p": -12, "f": -15}
_PREFIXED = {
    "bit": ("data", 1),
    "byte": ("data", 8),
    "s": ("time", 1),
    "sec": ("time", 1),
    "J": ("energy", 1),
    "Wh": ("energy", 3600),
    "wh": ("energy", 3600),
    "W": ("power", 1),
    "w": ("power", 1),
}
_UNITS: dict[str, tuple[str, float]] = {
    prefix + unit: (quantity, size * 10.0**power)
    for unit, (quantity, size) in _PREFIXED.items()
    for prefix, power in _DECIMAL.items()
}
_UNITS |= {
    f"{prefix}i{unit}": ("data", _PREFIXED[unit][1] * 1024.0**power)
    for unit in ("bit", "byte")
    for power, prefix in enumerate("kMGTPE", 1)
}
_SECONDS = {"mn": 60, "min": 60, "hr": 3_600, "d": 86_400, "day": 86_400, "yr": 31_557_600}
_UNITS |= {unit: ("time", seconds) for unit, seconds in _SECONDS.items()}


@offer("CONVERT(number, from_unit, to_unit)", NUMBER, TEXT)
def _convert(number: float, old: str, new: str) -> float:
    for unit in (old, new):
        if unit not in _UNITS:
            raise UnsupportedError(
                f"The unit '{unit}' is not supported. CONVERT knows data, time, energy and power.", "#N/A"
            )
    require(_UNITS[old][0] == _UNITS[new][0], NOT_FOUND)
    return number * _UNITS[old][1] / _UNITS[new][1]
