"""The expected time: how long a kernel is likely to take, from its best-case times and the figures for its kind."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from roofline_gui.core.collectives import OPERATIONS
from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import UNKNOWN, Codes, Floats, Kernels, Mask, Rows
from roofline_gui.core.kinds import (
    KINDS,
    LAUNCHES,
    OF_OPERATION,
    PROFILES,
    Profile,
    figures_used,
    profile_for,
    stand_ins,
)
from roofline_gui.core.machine import MEMORY, Machine, is_link
from roofline_gui.core.precision import PRECISIONS

PROFILE_NAMES = tuple(PROFILES)
MOSTLY = 0.5
"""Above this share of an expected time, the launch is said to bind."""
PARTS = ("compute", "memory", "links", "launch")
SHARED, HIDDEN = LAUNCHES.index("shared"), LAUNCHES.index("hidden")

_BLOCK = 16_384
"""Rows that are worked out at once. The steps then stay in the cache, and take no memory to speak of."""
_ASKED = np.array([[PROFILE_NAMES.index(profile_for(kind, p)) for p in PRECISIONS] for kind in KINDS], np.int8)
_OF_OPERATION = np.array([PROFILE_NAMES.index(OF_OPERATION.get(name, "collective")) for name in OPERATIONS], np.int8)
_GENERAL, _COLLECTIVE, _CUSTOM = map(KINDS.index, ("general", "collective", "custom_collective"))
_PEAK_OF = {"32": "fp32", "8": "fp8", "4": "fp4"}
"""By the width that ends a profile's name."""
_NONE = Profile(*[math.nan] * len(Profile._fields))


class BestCase(Protocol):
    """What the expected time is worked out from. `Results` is one."""

    @property
    def kernels(self) -> Kernels: ...
    @property
    def machine(self) -> Machine: ...
    @property
    def roles(self) -> list[str]: ...
    @property
    def asked_precision(self) -> Codes: ...
    @property
    def members(self) -> Floats: ...
    @property
    def times(self) -> dict[str, Floats]: ...
    @property
    def time(self) -> Floats: ...
    @property
    def expected_figures(self) -> Floats: ...
    def __len__(self) -> int: ...


class Split(NamedTuple):
    """Seconds for one launch of each row. The first four add up to `time`."""

    compute: Floats
    memory: Floats
    links: Floats
    launch: Floats
    time: Floats
    error: Floats
    """Relative, as in `Profile`."""


def kinds_used(kernels: Kernels, rows: Rows | slice = slice(None)) -> Codes:
    """Indexes `KINDS`: general where a row has no kind, and a collective's where it has an operation."""
    kind = kernels.kind[rows]
    used = np.where(kernels.collective[rows] & (kind != _CUSTOM), np.int8(_COLLECTIVE), np.maximum(kind, _GENERAL))
    used[kind == UNKNOWN] = UNKNOWN
    return used


def profiles_asked(results: BestCase, rows: Rows | slice = slice(None)) -> Codes:
    """Indexes `PROFILE_NAMES`; `UNKNOWN` where a row's kind or launch is no known word."""
    k, kinds = results.kernels, kinds_used(results.kernels, rows)
    asked: Codes = _ASKED[kinds, results.asked_precision[rows]] if kinds.any() else kinds.copy()
    if k.collective[rows].any():
        asked = np.where(k.collective[rows] & (kinds == _COLLECTIVE), _OF_OPERATION[k.operation[rows]], asked)
        asked[results.members[rows] < k.devices[rows]] = PROFILE_NAMES.index("network")
    asked[(kinds == UNKNOWN) | (k.launch[rows] == UNKNOWN)] = UNKNOWN
    return asked


def figure_table(results: BestCase) -> Floats:
    """A row for each field of `Profile`, and a column for each code of `profiles_asked`, the negative ones too."""
    return _table_of(tuple(results.machine.expected.items()))


@lru_cache(maxsize=128)
def _table_of(figures: tuple[tuple[str, float], ...]) -> Floats:
    by_key = dict(figures)
    found = [figures_used(by_key, name) or _NONE for name in PROFILE_NAMES]
    return np.array([*found, _NONE, _NONE]).T


@np.errstate(all="ignore")
def split(results: BestCase, rows: Rows | slice = slice(None)) -> Split:
    """Of some rows. All is NaN where a row has no best-case time or no usable figures, and 0 where it is idle."""
    k, machine, best = results.kernels, results.machine, results.time[rows]
    asked = profiles_asked(results, rows)
    same = len(asked) and (asked == asked[0]).all()
    figures: Any = results.expected_figures[:, asked[0]] if same else results.expected_figures.take(asked, axis=1)
    launch, of_peak, of_bandwidth, per_device, ramp, error = figures

    def longest(roles: list[str]) -> Floats:
        time = np.zeros(len(best))
        for role in roles:
            np.fmax(time, results.times[role][rows], out=time)
        return time

    # The shares are of the data sheet's rates, so a derating counts only as far as it goes beyond them.
    slower = np.maximum(1.0, _share(machine.sustained_bandwidth) / of_bandwidth)
    compute = longest(["compute"]) * np.maximum(1.0, _share(machine.sustained_compute) / of_peak)
    memory = longest([role for role in results.roles if not is_link(role)]) * slower
    local = np.hypot(compute, memory) if _is_extreme(best) else np.sqrt(compute * compute + memory * memory)
    links = longest(linked := [role for role in results.roles if is_link(role)])
    if linked:
        devices = np.where(k.collective[rows], k.devices[rows], 0.0)
        links = links * slower + np.sqrt(ramp * links) + per_device * devices
    launch = launch * (k.launch[rows] != SHARED)
    launch = np.maximum(launch, machine.latency - local - links) if machine.latency else launch
    # Only rounding could take it below the best case.
    time = np.maximum(launch + local + links, best)
    compute = np.where(compute > 0, compute * (compute / local), compute)
    found = Split(compute, local - compute, links, launch, time, error + 0 * time)
    if not (time > 0).all() or not (best > 0).all():
        blank = np.where((best == 0) & bool(machine.expected), 0.0, np.nan)
        found = Split(*(np.where((best > 0) & (time > 0), column, blank) for column in found))
    return found


def _share(sustained: float) -> float:
    return sustained if 0 < sustained < 1 else 1.0


def _is_extreme(best: Floats) -> bool:
    """Whether squares might overflow or vanish. Only then is `hypot` worth its cost."""
    return bool(((best > 1e100) | ((best < 1e-100) & (best > 0))).any())


def blocks(count: int, rows: Rows | None = None) -> Iterator[Rows | slice]:
    """`rows`, or all of `count` rows, a block at a time."""
    for start in range(0, count if rows is None else len(rows), _BLOCK):
        yield slice(start, start + _BLOCK) if rows is None else rows[start : start + _BLOCK]


def column(results: BestCase, field: str) -> Floats:
    """One field of `Split` for all rows."""
    found = np.empty(len(results))
    for rows in blocks(len(results)):
        found[rows] = getattr(split(results, rows), field)
    return found


def shares_of_sustained(machine: Machine, keys: Iterable[str]) -> dict[str, float]:
    """The figures to change when these roofs take their published sustained rates.

    A share is of the data sheet's rate, so left as it is, it would count the shortfall twice.
    """
    rated, changes = machine.figures(), {}
    for key in keys:
        family, name = field_key(key)
        if family == "peak":
            profiles = [p for p in PROFILES if name == _PEAK_OF.get(p.rpartition("_")[2], machine.usual_precision)]
        elif is_link(name):
            inside = [p for p in PROFILES if "collective" in stand_ins(p) and p != "network"]
            profiles = {"scaleup": inside, "scaleout": ["network"]}.get(name, [])
        else:
            profiles = [p for p in PROFILES if name == MEMORY and "collective" not in stand_ins(p)]
        for share in (f"expected.{p}.{'compute' if family == 'peak' else 'bandwidth'}" for p in profiles):
            if share in rated:
                changes[share] = min(1.0, rated[share] * rated[key] / machine.achieved[key])
    return changes


@np.errstate(all="ignore")
def launch_bound(results: BestCase, rows: Rows) -> Mask:
    """Which of `rows` spend most of their expected time on the fixed cost of a launch."""
    each = split(results, rows)
    return each.launch > MOSTLY * each.time


class Sums(NamedTuple):
    """Seconds over all launches: of each row, or added up."""

    time: Any
    compute: Any
    memory: Any
    links: Any
    launch: Any
    hidden: Any
    """The part of `links` that is in hidden rows."""
    error: Any
    """The time times its relative error."""


@np.errstate(all="ignore")
def over_launches(results: BestCase, rows: Rows | slice = slice(None)) -> Sums:
    """Of each of some rows. It is 0 where a row has no best-case time, and NaN where it lacks only an expected one."""
    each, k = split(results, rows), results.kernels
    columns = [each.time, *each[:4], each.links * (k.launch[rows] == HIDDEN), each.time * each.error]
    columns = [part * k.launches[rows] for part in columns]
    untimed = np.isnan(results.time[rows])
    return Sums(*([np.where(untimed, 0.0, part) for part in columns] if untimed.any() else columns))


def columns_over_launches(results: BestCase) -> dict[str, Floats]:
    """The fields of `Sums` for all rows, blank where a row has no expected time."""
    if len(results) <= _BLOCK and not np.isnan(results.time).any():
        return over_launches(results)._asdict()
    found = {name: np.empty(len(results)) for name in Sums._fields}
    for rows in blocks(len(results)):
        for name, part in over_launches(results, rows)._asdict().items():
            found[name][rows] = np.where(np.isnan(results.time[rows]), np.nan, part)
    return found


def workload_time(sums: Sums, overlap: Floats | float, best: Floats | float) -> Any:
    """The rows one after another, less what runs alongside; but no less than the links need, or than `best`."""
    exposed = sums.time - sums.hidden - overlap * (sums.links - sums.hidden)
    return np.maximum(np.maximum(exposed, sums.links), best)


@np.errstate(all="ignore")
def likely_range(time: Any, error: Any, best: Any) -> tuple[Any, Any]:
    """Around an expected time with this relative error."""
    return np.maximum(time / (1 + error), best), time * (1 + error)
