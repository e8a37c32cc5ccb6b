"""From whatever a script passes to what the services take. Each refusal names the argument."""

import math
import numbers
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from roofline_gui.core.display import exact
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kinds import KINDS, find_kind
from roofline_gui.core.machine import MEMORY, Machine
from roofline_gui.core.precision import known_precision, precision_label
from roofline_gui.core.units import GB, GFLOP, MS, NUMBER, TB_S, TFLOP_S, Unit, UnitError, read_quantity
from roofline_gui.document.cells import Cell, checked
from roofline_gui.formula.parse import Formula
from roofline_gui.services.machines import NamedMachine, Overrides, named_machine

Number = float | np.integer[Any] | np.floating[Any]
Amount = Number | str
"""A number in FLOP, bytes or seconds, or text with a unit, such as `3.35 TB/s`."""
FileName = str | os.PathLike[str]
MachineName = FileName | Machine
"""A preset's id, a file, or a machine."""

T = TypeVar("T")

_MOST_ITEMS = 1_000_000
_LEAST_BARE_ROOF = 1e6
"""In FLOP/s or B/s. A smaller number was meant in the unit of a data sheet."""


def wrong(name: str, expected: str, value: object) -> RooflineError:
    return RooflineError(f"{name} must be {expected}, not {reprlib.repr(value)}.")


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong(name, "text", value)
    try:
        value.encode()
    except UnicodeError:
        raise wrong(name, "valid Unicode", value) from None
    return str(value)


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong(name, "True or False", value)
    return bool(value)


def number(name: str, value: object) -> float:
    """Also from numpy's numbers, and from an array of no dimensions."""
    value = value[()] if isinstance(value, np.ndarray) and not value.ndim else value
    if not isinstance(value, numbers.Real | Decimal) or isinstance(value, bool | np.timedelta64):
        raise wrong(name, "a number", value)
    try:
        result = float(value)
    except (OverflowError, ValueError):
        raise RooflineError(f"{name} must be a finite number.") from None
    if not math.isfinite(result):
        raise wrong(name, "a finite number", result)
    return result


def whole_number(name: str, value: object) -> int:
    if not (result := number(name, value)).is_integer():
        raise wrong(name, "a whole number", value)
    return int(result)


def path(name: str, value: object) -> Path:
    spelled = os.fspath(value) if isinstance(value, os.PathLike) else value
    if isinstance(spelled, str) and spelled and "\0" not in spelled:
        with suppress(UnicodeError):
            os.fsencode(spelled)
            return Path(os.path.expanduser(spelled))
    raise wrong(name, "a file's name", value)


def optional(read: Callable[[str, object], T], name: str, value: object) -> T | None:
    return None if value is None else read(name, value)


def several(read: Callable[[str, object], T], name: str, value: object) -> list[T]:
    """One item stands for a list of one."""
    is_one = isinstance(value, str | bytes | Mapping) or (isinstance(value, np.ndarray) and not value.ndim)
    if is_one or not isinstance(value, Iterable):
        return [] if value is None else [read(name, value)]
    items = list(islice(value, _MOST_ITEMS + 1))
    if len(items) > _MOST_ITEMS:
        raise RooflineError(f"{name} has more than {_MOST_ITEMS:,} items.")
    return [read(f"Each of {name}", item) for item in items]


def by_name(read: Callable[[str, object], T], name: str, value: object) -> dict[str, T]:
    if value is not None and not isinstance(value, Mapping):
        raise wrong(name, "a dict", value)
    return {text(f"Each key of {name}", key): read(key, each) for key, each in (value or {}).items()}


def machine(name: str, value: object) -> NamedMachine:
    if isinstance(value, Machine):
        return NamedMachine(value)
    if not isinstance(value, str | os.PathLike) or not value:
        raise wrong(name, "a preset's id, a file's name or a Machine", value)
    file = path(name, value)
    return named_machine(os.path.expanduser(value) if isinstance(value, str) else file)


def parameter(name: str, value: object) -> float | str:
    """A builder's switches hold yes or no, and its model may be a file."""
    if isinstance(value, os.PathLike):
        return str(path(name, value))
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return text(name, value).strip() if isinstance(value, str) else number(name, value)


def parameter_or_none(name: str, value: object) -> float | str | None:
    return optional(parameter, name, value)


def amount(name: str, value: object, unit: Unit, zero_allowed: bool = True) -> float:
    """An `Amount`, in `unit`."""
    spelled = value if isinstance(value, str) else exact(number(name, value))
    try:
        result, written = read_quantity(spelled, unit)
        if written is None:
            result, _ = read_quantity(f"{spelled} {unit.kind.base}", unit)
    except UnitError as error:
        raise RooflineError(f"{name}: {error}.") from None
    if result < 0 or (result == 0 and not zero_allowed):
        raise wrong(name, "zero or more" if zero_allowed else "above zero", value)
    return result


def _roof(name: str, value: object, unit: Unit) -> float | None:
    """`--peak 990` is in TFLOP/s, so `peak=990` is a likely slip."""
    if value is None:
        return None
    result = amount(name, value, unit, zero_allowed=False)
    bare, written = read_quantity(value, unit) if isinstance(value, str) else (number(name, value), None)
    if written is None and bare < _LEAST_BARE_ROOF:
        raise RooflineError(
            f"{name}={exact(bare)} would be {exact(bare)} {unit.kind.base}. "
            f"Give it a unit, as in {name}='{exact(bare)} {unit.symbol}'."
        )
    return result


def overrides(precision: object, peak: object, bandwidth: object) -> Overrides:
    return Overrides(
        optional(text, "precision", precision), _roof("peak", peak, TFLOP_S), _roof("bandwidth", bandwidth, TB_S)
    )


def _figure(name: str, value: object, unit: Unit) -> Cell:
    """A formula gives base units too, so the cell's formula converts them."""
    if not isinstance(value, str) or not text(name, value).startswith("="):
        return None if value is None else amount(name, value, unit)
    if fault := Formula(value).parsed.fault:
        raise RooflineError(f"{name}: {fault.reason}")
    return checked(Formula(value if unit.scale == 1 else f"=({value[1:]})/1E{math.log10(unit.scale):.0f}"))


def kernel_cells(
    roles: Iterable[str],
    name: object,
    flops: object,
    moved: object,
    count: object,
    precision: object,
    group: object,
    kind: object,
) -> dict[str, Cell]:
    """By input column. `roles` are the document's."""
    if not text("name", name).strip():
        raise RooflineError("A kernel needs a name.")
    by_role = moved if isinstance(moved, Mapping) else {MEMORY: moved}
    if unknown := [role for role in by_role if role not in roles]:
        raise RooflineError(f"bytes: there is no tier called {unknown[0]!r}. The tiers are {', '.join(roles)}.")
    known = None if kind is None else find_kind(text("kind", kind))
    if kind is not None and known is None:
        raise wrong("kind", f"one of {', '.join(KINDS)}", kind)
    return {
        **({"kind": known} if known else {}),
        "name": str(name),
        "flops": _figure("flops", flops, GFLOP),
        **{f"bytes.{role}": _figure("bytes", each, GB) for role, each in by_role.items()},
        "count": _figure("count", count, NUMBER),
        "precision": None if precision is None else precision_label(known_precision(text("precision", precision))),
        "group": optional(text, "group", group) or None,
    }


def measured_time(value: object) -> Cell:
    return _figure("time", value, MS)
