"""What raising each roof would gain, and the point past which more is useless."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.comparison import outcome_of, workload_notes
from roofline_gui.analysis.steps import Steps, finish
from roofline_gui.analysis.subject import workload
from roofline_gui.analysis.trials import Trials
from roofline_gui.core.display import format_quantity, significant
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kernels import Mask
from roofline_gui.core.machine import Machine
from roofline_gui.core.precision import PRECISIONS, precision_label
from roofline_gui.core.roofline import TIE, Results, Status
from roofline_gui.core.units import Kind
from roofline_gui.core.workload import Totals
from roofline_gui.document.own_values import own_values
from roofline_gui.document.snapshot import Snapshot

SENSITIVITY = "sensitivity"

_ENDLESS = 1e30
_FARTHEST = 1e6
"""A roof that still gains at this many times its height has no limit worth stating."""


@dataclass(frozen=True)
class SensitivitySetup:
    percent: int = 50


@dataclass(frozen=True)
class Gain:
    key: str
    """The machine's figure: `peak.bf16`, `bandwidth.memory` or `latency`, which improves by falling."""
    bound: str
    title: str
    kind: Kind
    figure: float
    """As on the Machines sheet, before derating."""
    speedup: float
    limit: float
    """How many times better it can get before more is useless: 1 where that is so already, or infinity."""
    most: float
    """The speed-up at that limit."""
    expected_speedup: float = math.nan
    """Like `speedup`, in the expected time. The limit is always that of the best case."""

    @property
    def shown_speedup(self) -> float:
        return self.speedup if math.isnan(self.expected_speedup) else self.expected_speedup

    @property
    def limit_figure(self) -> float:
        return self.figure / self.limit if self.key == "latency" else self.figure * self.limit

    @property
    def gain_text(self) -> str:
        if 1 + TIE < self.expected_speedup < 1.001:
            return "under 0.1%"
        return speedup_text(self.shown_speedup) if self.shown_speedup > 1 + TIE else "no gain"

    @property
    def limit_text(self) -> str:
        if self.limit == 1:
            return "More would not help"
        if math.isinf(self.limit):
            return "More always helps" + (
                "" if math.isinf(self.most) else f", but never over {speedup_text(self.most)}"
            )
        beyond = "below" if self.key == "latency" else "past"
        return (
            f"Useless {beyond} {format_quantity(self.limit_figure, self.kind)}, which gains {speedup_text(self.most)}"
        )


@dataclass(frozen=True)
class Sensitivity:
    machine: Machine
    percent: float
    gains: tuple[Gain, ...]
    """The largest first. Empty where the workload has no time."""
    notes: tuple[str, ...]

    @property
    def is_expected(self) -> bool:
        """Whether the gains that are shown are in the expected time."""
        return any(not math.isnan(gain.expected_speedup) for gain in self.gains)


def speedup_text(speedup: float) -> str:
    """With enough digits that a small change does not read as none. Blank for NaN."""
    if math.isnan(speedup):
        return ""
    return significant(speedup, 4 if 0.0005 <= abs(speedup - 1) < 0.005 else 3) + "×"


class _Roof(NamedTuple):
    key: str
    bound: str
    title: str
    kind: Kind
    rows: Mask
    """Those that it can bind."""


def _roofs(results: Results) -> Iterator[_Roof]:
    timed, machine = results.status == Status.COUNTS, results.machine
    for code, precision in enumerate(PRECISIONS):
        if precision in machine.peaks and (rows := timed & (results.used_precision == code) & (results.work > 0)).any():
            yield _Roof(f"peak.{precision}", "compute", f"{precision_label(precision)} peak", Kind.RATE, rows)
    for role in results.roles:
        if (rows := timed & (results.traffic[role] > 0)).any():
            yield _Roof(f"bandwidth.{role}", role, f"{machine.label(role)} bandwidth", Kind.BANDWIDTH, rows)
    if machine.latency > 0:
        yield _Roof("latency", "latency", "Launch latency", Kind.TIME, timed)


def sensitivity(snapshot: Snapshot, percent: float = 50, column: int | None = None) -> Sensitivity:
    """On the machine in `column`, or else the active one."""
    return finish(sensing(snapshot, percent, column))


def sensing(snapshot: Snapshot, percent: float, column: int | None = None) -> Steps[Sensitivity]:
    if not 0 < percent < _FARTHEST:
        raise RooflineError(f"A roof can be raised by more than 0% and less than {_FARTHEST:,.0f}%.")
    if column is not None and own_values(snapshot.state, column):
        trials = Trials(snapshot.state)
        snapshot = trials.evaluate(trials.on(column))
    results = Results(workload(snapshot), *snapshot.setups[snapshot.state.active if column is None else column], False)
    outcome, figures = outcome_of(snapshot, results, {}), results.machine.figures()
    now = outcome.totals
    # Where links overlap the rest, a roof can matter to rows that it does not bind, and not to some that it does.
    overlaps = now.uses_links and bool(snapshot.named("workload_overlap"))

    def totals_with(key: str, factor: float) -> Totals:
        figure = figures[key] / factor if key == "latency" else figures[key] * factor
        return snapshot.totals_of(replace(results, machine=results.machine.with_figures({key: figure})))

    def time_with(key: str, factor: float) -> float:
        return totals_with(key, factor).time

    roofs, gains = list(_roofs(results)) if now.time > 0 else [], []
    for done, roof in enumerate(roofs):
        yield done / len(roofs)
        time = partial(time_with, roof.key)
        floor = time(_ENDLESS)
        yield done / len(roofs)
        limit = (yield from _search(time, floor, done / len(roofs))) if overlaps else _last_crossing(results, roof)
        most = now.time / floor if now.time < floor * _FARTHEST**2 else math.inf
        raised = totals_with(roof.key, 1 + percent / 100)
        speedup, likely = now.time / raised.time, now.expected_time / raised.expected_time
        gains.append(Gain(roof.key, roof.bound, roof.title, roof.kind, figures[roof.key], speedup, limit, most, likely))
    gains.sort(key=lambda gain: (-round(gain.shown_speedup, 9), -gain.most))
    return Sensitivity(results.machine, percent, tuple(gains), (*workload_notes(snapshot, [outcome]), *outcome.notes))


def _last_crossing(results: Results, roof: _Roof) -> float:
    """The factor at which the last row that the roof binds meets another limit."""
    times = {**results.times, "latency": np.broadcast_to(results.machine.latency, len(results))}
    own = times.pop(roof.bound)[roof.rows]
    with np.errstate(divide="ignore"):
        factor = float(np.max(own / reduce(np.fmax, (time[roof.rows] for time in times.values()), np.zeros(len(own)))))
    return factor if factor > 1 + TIE else 1.0


def _search(time: Callable[[float], float], floor: float, done: float) -> Steps[float]:
    """The least factor at which the time is down to `floor`."""

    def reached(factor: float) -> bool:
        return time(factor) <= floor * (1 + TIE)

    low, high = 1.0, _FARTHEST
    if reached(low) or not reached(high):
        return low if reached(low) else math.inf
    while high > low * (1 + 1e-7):
        yield done
        middle = math.sqrt(low * high)
        low, high = (low, middle) if reached(middle) else (middle, high)
    return high
