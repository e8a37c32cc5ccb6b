"""The machine file: TOML, with every unit written out and a source for each figure."""

import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_type_hints

from roofline_gui.core.display import exact
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.core.kinds import PROFILES, faults, figures_of
from roofline_gui.core.machine import (
    MEMORY,
    SCALARS,
    TOPOLOGIES,
    Machine,
    Source,
    Tier,
    find_topology,
    in_role_order,
    role_title,
)
from roofline_gui.core.money import split_price, with_currency
from roofline_gui.core.precision import PRECISIONS, find_precision
from roofline_gui.core.units import (
    GB,
    GB_S,
    NUMBER,
    PERCENT,
    PREFIXES,
    TFLOP_S,
    US,
    WATT,
    Kind,
    Unit,
    UnitError,
    parse_quantity,
    read_quantity,
)
from roofline_gui.formats.files import replacing

FORMAT = 1
ACHIEVED = "achieved."

_TABLES = {"peaks": "peak", "tiers": "bandwidth", "ceilings": "ceiling", "bandwidth_ceilings": "bandwidth_ceiling"}
"""The file's tables, and the family of figure keys that each holds."""
_UNITS = {
    "peak": TFLOP_S,
    "ceiling": TFLOP_S,
    "bandwidth": GB_S,
    "bandwidth_ceiling": GB_S,
    "capacity": GB,
    "power": WATT,
    "latency": US,
    "sustained_compute": PERCENT,
    "sustained_bandwidth": PERCENT,
}
_MAY_BE_ZERO = ("power", "price", "latency")
_TEXTS = ("name", "vendor", "kind", "note")
_SOURCED = ("value", "basis", "note", "source", "estimate")
_BASES = get_args(get_type_hints(Source)["basis"])


class MachineFile(NamedTuple):
    machine: Machine
    known_as: tuple[str, ...]
    """What profilers call this device."""


def unit_of(key: str) -> Unit:
    """A unit of the kind that a figure has."""
    if field_key(key).family == "expected":
        return US if key.endswith((".launch", ".per_device", ".ramp")) else PERCENT
    return _UNITS.get(field_key(key).family, NUMBER)


def parse(text: str, id: str) -> MachineFile:
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise RooflineError(f"it is not valid TOML: {error}.") from None
    version = data.get("format")
    if type(version) is int and version > FORMAT:
        raise RooflineError(f"it is in format {version}, from a newer Roofline. This one reads format {FORMAT}.")
    if version != FORMAT:
        raise RooflineError(f"a machine file starts with the line: format = {FORMAT}")
    _check_keys(data, ("format", *_TEXTS, "known_as", *_TABLES, *SCALARS, "topology", "expected"), "")
    texts = {key: _text(data, key, "") for key in _TEXTS}
    if not texts["name"].strip():
        raise RooflineError('it has no name. Add a line such as: name = "My machine"')
    known_as = data.get("known_as", [])
    if not isinstance(known_as, list) or not all(isinstance(name, str) for name in known_as):
        raise RooflineError("known_as must be a list of names in quotes.")

    figures, sources, labels = dict[str, float | None](), dict[str, Source](), dict[str, str]()
    achieved, currency = dict[str, float](), ""
    for key, place, entry in _entries(data):
        family, name = field_key(key)
        if key in figures:
            raise RooflineError(f"{place}: this figure is given twice.")
        extra = {"peak": ("sustained",), "bandwidth": ("sustained", "label")}.get(family, ())
        if key == "price" and (price := split_price(str(entry.get("value")))):
            entry, currency = {**entry, "value": price[0]}, price[1]
        figures[key] = _figure(entry, key, place, extra)
        sources |= _source(entry, key, place)
        if family == "bandwidth":
            labels[name] = _text(entry, "label", place) or role_title(name)
        if "sustained" in entry:
            sustained = _as_table(entry["sustained"])
            achieved[key] = _figure(sustained, key, f"{place}.sustained", ())
            sources |= _source(sustained, ACHIEVED + key, f"{place}.sustained")
    machine = Machine("", {}, {role: Tier(label, 0) for role, label in labels.items()}).with_figures(figures)
    if not machine.peaks and not machine.tiers:
        raise RooflineError("it has no [peaks] and no [tiers].")
    machine = replace(machine, id=id, name=texts["name"], vendor=texts["vendor"], note=texts["note"], currency=currency)
    machine = replace(machine, kind=texts["kind"].lower() or "gpu", sources=sources, achieved=achieved)
    if "topology" in data:
        machine = _with_topology(machine, _as_table(data["topology"]))
    return MachineFile(with_profiles(machine, data.get("expected", {})), tuple(known_as))


def with_profiles(machine: Machine, tables: Any) -> Machine:
    """With the figures of a file's `[expected.…]` tables added."""
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise RooflineError("expected must hold a table for each kind, which starts with a line like [expected.gemm].")
    _check_keys(tables, tuple(PROFILES), "expected")
    expected, sources, borrowed = dict(machine.expected), dict(machine.sources), dict(machine.borrowed_from)
    for profile, table in tables.items():
        place = f"expected.{profile}"
        _check_keys(table, (*figures_of(profile), *_SOURCED[1:], "borrowed_from"), place)
        for name in figures_of(profile):
            if name in table:
                key = f"{place}.{name}"
                expected[f"{profile}.{name}"] = _quantity(str(table[name]), unit_of(key), key)
                sources |= _source(table, key, place)
        _check_profile(expected, profile, "")
        if lender := _text(table, "borrowed_from", place):
            borrowed[profile] = lender
    return replace(machine, expected=expected, sources=sources, borrowed_from=borrowed)


def _check_profile(expected: Mapping[str, float], profile: str, lead: str) -> None:
    for name, fault in faults(expected, profile).items():
        raise RooflineError(f"{lead}expected.{profile}.{name} {fault.replace('blank', 'missing')}.")


def profile_tables(machine: Machine) -> dict[str, dict[str, Any]]:
    """The `[expected.…]` tables. One has a source only while all of its figures have that source."""
    tables: dict[str, dict[str, Any]] = {}
    for profile in PROFILES:
        keys = {name: key for name in figures_of(profile) if (key := f"{profile}.{name}") in machine.expected}
        if keys:
            _check_profile(machine.expected, profile, f"{machine.name} cannot be saved: its ")
            table = {name: written(f"expected.{key}", machine.expected[key]) for name, key in keys.items()}
            sources = {machine.sources.get(f"expected.{key}") for key in keys.values()}
            about = _about(sources.pop() if len(sources) == 1 else None)
            lender = machine.borrowed_from.get(profile)
            tables[profile] = table | about | ({"borrowed_from": lender} if lender else {})
    return tables


def _about(source: Source | None) -> dict[str, Any]:
    if source is None:
        return {}
    found = {"basis": source.basis, "note": source.note, "source": source.reference, "estimate": source.estimate}
    return {name: item for name, item in found.items() if item}


def _with_topology(machine: Machine, entry: Mapping[str, Any]) -> Machine:
    _check_keys(entry, _SOURCED, "topology")
    text = _text(entry, "value", "topology")
    if not (topology := find_topology(text)):
        raise RooflineError(f"topology: '{text}' is not one of {', '.join(TOPOLOGIES)}.")
    return replace(machine, topology=topology, sources={**machine.sources, **_source(entry, "topology", "topology")})


def _entries(data: Mapping[str, Any]) -> Iterable[tuple[str, str, Mapping[str, Any]]]:
    """Each figure's key, its place in the file, and its table."""
    for table, family in _TABLES.items():
        if not isinstance(data.get(table, {}), dict):
            raise RooflineError(f"{table} must be a table, which starts with the line [{table}].")
        for name, entry in data.get(table, {}).items():
            yield f"{family}.{_checked_name(table, name)}", f"{table}.{name}", _as_table(entry)
    yield from ((key, key, _as_table(data[key])) for key in SCALARS if key in data)


def _as_table(entry: Any) -> Mapping[str, Any]:
    return entry if isinstance(entry, dict) else {"value": entry}


def _checked_name(table: str, name: str) -> str:
    # In TOML, a line that follows a table's heading belongs to that table.
    if name in (*SCALARS, *_TEXTS, "topology") and table in ("peaks", "tiers"):
        raise RooflineError(f"{table}.{name}: move the line '{name} = …' above the first [table].")
    if table == "peaks":
        if precision := find_precision(name):
            return precision
        choices = ", ".join(PRECISIONS)
        raise RooflineError(f"peaks.{name}: it is not a precision. Choose from {choices}, or put it in [ceilings].")
    if table == "tiers":
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", name) or name.lower() == "compute":
            raise RooflineError(f"tiers.{name}: a tier's role is one word, such as memory, l2, scaleup or disk.")
        return name.lower()
    if not name.strip():
        raise RooflineError(f"{table}: a ceiling needs a name.")
    return name


def _check_keys(table: Mapping[str, Any], known: tuple[str, ...], place: str) -> None:
    for key in table:
        if key not in known:
            close = get_close_matches(key.lower(), known, 1)
            hint = f"Did you mean '{close[0]}'?" if close else f"The keys here are {', '.join(known)}."
            raise RooflineError(f"{place + ': ' if place else ''}'{key}' is not a known key. {hint}")


def _text(table: Mapping[str, Any], key: str, place: str) -> str:
    text = table.get(key, "")
    if not isinstance(text, str):
        raise RooflineError(f"{place + '.' if place else ''}{key} must be text in quotes.")
    return text


def _figure(entry: Mapping[str, Any], key: str, place: str, extra: tuple[str, ...]) -> float:
    _check_keys(entry, (*_SOURCED, *extra), place)
    unit = unit_of(key)
    if "value" not in entry:
        raise RooflineError(f'{place}: it has no value. Add a line such as: value = "{unit.kind.example}"')
    text = str(entry["value"])
    value = _quantity(text, unit, place)
    if not _is_usable(key, value):
        raise RooflineError(f"{place}: it must be a number above zero, and is {text}.")
    return value


def _quantity(text: str, unit: Unit, place: str) -> float:
    try:
        if read_quantity(text, unit)[1] is None and unit is not NUMBER:
            raise UnitError(f'{text} has no unit: write it in quotes with its unit, such as "{unit.kind.example}"')
        return parse_quantity(text, unit)
    except UnitError as error:
        raise RooflineError(f"{place}: {error}.") from None


def _is_usable(key: str, value: float) -> bool:
    return 0 < value < math.inf or (value == 0 and key in _MAY_BE_ZERO)


def _source(entry: Mapping[str, Any], key: str, place: str) -> dict[str, Source]:
    if not entry.keys() & _SOURCED[1:]:
        return {}
    basis, estimate = entry.get("basis", "secondary"), entry.get("estimate", False)
    if basis not in _BASES:
        raise RooflineError(f"{place}.basis: '{basis}' is not one of {', '.join(_BASES)}.")
    if not isinstance(estimate, bool):
        raise RooflineError(f"{place}.estimate must be true or false.")
    return {key: Source(basis, _text(entry, "source", place), _text(entry, "note", place), estimate)}


def written(key: str, value: float) -> str:
    """A figure with its unit and all its digits: `3.35 TB/s`, `80 GiB`."""
    unit = unit_of(key)
    if unit is NUMBER:
        return exact(value)
    if unit.kind is Kind.BYTES and value % 2**30 == 0:
        return f"{exact(value / 2**30)} GiB"
    symbol, scale = unit.symbol, 0.01 if unit is PERCENT else unit.scale
    if unit.kind in (Kind.RATE, Kind.BANDWIDTH):
        prefix = next((prefix for prefix in "TGMk" if value >= PREFIXES[prefix]), "")
        symbol, scale = prefix + ("OP/s" if key.startswith("peak.int") else unit.kind.base), PREFIXES[prefix]
    # Fifteen digits drop the noise that a change of unit leaves in the last one.
    number = (Decimal(f"{value:.15g}") / Decimal(repr(scale))).normalize()
    return f"{number:f}{'' if unit is PERCENT else ' '}{symbol}"


def stated_figures(machine: Machine) -> dict[str, float]:
    """A machine's figures in the usual order, without the defaults that nobody set or the expected time's."""
    machine = replace(machine, expected={})
    figures = {key: value for key, value in machine.figures().items() if value != getattr(Machine, key, None)}
    order = [f"peak.{p}" for p in PRECISIONS] + [f"bandwidth.{role}" for role in in_role_order(machine.tiers)]
    return {key: figures[key] for key in order if key in figures} | figures


def dumps(machine: Machine, known_as: Iterable[str] = ()) -> str:
    import tomli_w

    def entry(key: str, value: float, source: Source | None) -> dict[str, Any]:
        if not _is_usable(key, value):
            raise RooflineError(f"{machine.name} cannot be saved: its {key} is not a number above zero.")
        number = int(value) if value == int(value) and value < 2**53 else value
        return {"value": number if unit_of(key) is NUMBER else written(key, value)} | _about(source)

    data: dict[str, Any] = {"format": FORMAT} | {key: text for key in _TEXTS if (text := getattr(machine, key))}
    if names := list(known_as):
        data["known_as"] = names
    tables = {family: table for table, family in _TABLES.items()}
    for key, value in stated_figures(machine).items():
        family, name = field_key(key)
        figure = entry(key, value, machine.sources.get(key))
        if key == "price" and machine.currency:
            figure["value"] = with_currency(f"{Decimal(repr(value)):f}", machine.currency)
        if family == "bandwidth":
            figure = {"label": machine.label(name), **figure}
        if key in machine.achieved:
            figure["sustained"] = entry(key, machine.achieved[key], machine.sources.get(ACHIEVED + key))
        holder = data.setdefault(tables[family], {}) if name else data
        holder[name or key] = figure if len(figure) > 1 else figure["value"]
    if machine.topology:
        about = _about(machine.sources.get("topology"))
        data["topology"] = {"value": machine.topology} | about if about else machine.topology
    if not machine.peaks and MEMORY not in machine.tiers:
        raise RooflineError(f"{machine.name} cannot be saved: it has no peak and no memory bandwidth.")
    return tomli_w.dumps(data | ({"expected": profiles} if (profiles := profile_tables(machine)) else {}))


def write(machine: Machine, path: Path) -> None:
    text = dumps(machine)
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")
