"""Where each kernel lies. Every array has an entry for each row, so that an edit sorts and gathers nothing."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from roofline_gui.chart.axes import Frame
from roofline_gui.chart.shapes import Points
from roofline_gui.core import expected
from roofline_gui.core.kernels import Codes, Floats, Mask, Rows, Texts
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.names import short_name
from roofline_gui.core.roofline import Results

NO_BYTES = "compute"
"""The layer of the kernels that move no bytes at all."""
MOST_EXPECTED = 40
"""The expected rate is marked for this many of the kernels with most time, and for as many selected ones."""


def _log(values: Floats) -> Points:
    return np.log10(values).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Dots:
    """Positions are log10, and NaN where there is no dot. No FLOPs is an x of -inf, and no bytes of +inf."""

    results: Results
    layers: tuple[str, ...]
    """The roles on which any row moves bytes, and `NO_BYTES`."""
    x: Points
    """By layer and row."""
    y: Points
    main: Codes
    """Each row's binding layer; where compute or latency binds, the one that gives its intensity."""
    drawn: Mask
    measured: Mask

    @cached_property
    def time(self) -> Floats:
        """What ranks the kernels: the measured time of all launches, or else their best-case time."""
        results = self.results
        time = results.total_time
        if self.measured.any():
            with np.errstate(over="ignore"):
                time = np.where(results.measured_time > 0, results.measured_time * results.kernels.launches, time)
        return np.fmax(time, 0.0)

    @cached_property
    def idle(self) -> Rows:
        """The rows that do no FLOPs."""
        return np.flatnonzero(self.drawn & (self.results.work == 0))

    @np.errstate(all="ignore")
    def pixels(self, frame: Frame) -> tuple[Points, Points]:
        """By layer and row, with the dots that have no place on log axes pinned at the edge."""
        box, limits, rows = frame.box, frame.limits, self.idle
        x, y = frame.x(self.x), np.tile(frame.y(self.y), (len(self.layers), 1))
        x[np.isposinf(x)], y[np.isposinf(y)] = box.right, box.bottom
        time = np.where(self.measured[rows], self.results.measured_time[rows], self.results.longest[rows])
        for layer, role in enumerate(self.layers):
            if len(rows) and role != NO_BYTES:
                # As its FLOPs tend to zero, a kernel slides out of view down the slope of its own bandwidth.
                level = np.log10(self.results.traffic[role][rows] / time) + np.where(
                    np.isnan(x[layer, rows]), np.nan, 0
                )
                foot = np.clip(limits.y0 - level, limits.x0, limits.x1)
                x[layer, rows], y[layer, rows] = frame.x(foot), frame.y(np.clip(foot + level, limits.y0, limits.y1))
        return x, y


@np.errstate(all="ignore")
def dots_of(results: Results, visible: Mask | None = None, measurements: bool = True) -> Dots:
    """Without `measurements`, every dot is at its attainable rate."""
    drawn = results.classified if visible is None else results.classified & visible
    measured, rate = np.zeros(len(results), bool), results.attainable
    if measurements and results.measured_here and results.kernels.any_measured:
        measured = drawn & np.where(results.work > 0, results.achieved >= 0, results.measured_time > 0)
        rate = np.where(measured, results.achieved, rate)
    moving = {role: rows for role in results.roles if (rows := drawn & (results.traffic[role] > 0)).any()}
    xs = {role: np.where(rows, _log(results.intensity_on(role)), np.nan) for role, rows in moving.items()}
    still = drawn & ~np.any(list(moving.values()), axis=0)
    if still.any():
        xs[NO_BYTES], moving[NO_BYTES] = np.where(still, np.float32("inf"), np.nan), still
    main = np.zeros(len(results), np.int8)
    if len(xs) > 1:
        # The tier that binds comes first, then memory, then whichever takes longest.
        best = np.full(len(results), -1.0)
        for layer, role in enumerate(xs):
            claim = np.where(moving[role], 2.0 if role == MEMORY else results.times[role] / results.longest, -1.0)
            if role != NO_BYTES:
                claim[results.bound == results.bounds.index(role)] = 3.0
            main[claim > best], best = layer, np.fmax(best, claim)
    x = np.array(list(xs.values()), np.float32).reshape(len(xs), len(results))
    return Dots(results, tuple(xs), x, np.where(drawn, _log(rate), np.nan), main, drawn, measured)


class Expected(NamedTuple):
    rows: Rows
    levels: Points
    """The log10 of their expected rates."""
    times: Floats
    """Of all their launches."""

    def where(self, wanted: Mask) -> "Expected":
        return Expected(self.rows[wanted], self.levels[wanted], self.times[wanted])


@np.errstate(all="ignore")
def expected_of(results: Results, rows: Rows) -> Expected:
    """Those of `rows` that have an expected rate to draw."""
    if not (len(rows) and results.machine.expected):
        return Expected(rows[:0], np.empty(0, np.float32), np.empty(0))
    time = expected.split(results, rows).time
    found = Expected(rows, _log(results.work[rows] / time), time * results.kernels.launches[rows])
    return found.where(np.isfinite(found.levels) & ~results.kernels.undercounted[rows])


def longest(time: Floats, rows: Rows, count: int) -> Rows:
    """Up to `count` of `rows`, those with most time first."""
    if len(rows) > count:
        times = time[rows]
        least = np.partition(times, -count)[-count]
        rows = np.concatenate([rows[times > least], rows[times == least][:count]])[:count]
    return rows[np.lexsort((rows, -time[rows]))]


def distinct(*parts: Rows) -> Rows:
    """Each number of `parts` once, in order. `np.unique` is slower on rows, and loads `numpy.ma` at the launch."""
    ordered = np.sort(np.concatenate(parts), kind="stable")
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def sums(codes: Rows, values: Floats, least: int = 0) -> Floats:
    """The sum of the values that have each code, for at least `least` codes."""
    return np.bincount(codes, values, least).astype(np.float64, copy=False)


def kernel_name(results: Results, row: int, whole: bool = False) -> str:
    """As the Kernels sheet numbers its rows, where it has no name."""
    name = str(results.kernels.name[row])
    return (name if whole else short_name(name)) or f"Row {row + 2}"


_last_groups: list[tuple[Texts, tuple[list[str], Rows]]] = []


def groups_of(results: Results) -> tuple[list[str], Rows]:
    """The groups as they first appear, and each row's. Kept for as long as edits leave the column alone."""
    column = results.kernels.group
    if not _last_groups or _last_groups[0][0] is not column:
        texts = column.tolist()
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        found = [text or "No group" for text in codes], np.fromiter(map(codes.__getitem__, texts), np.intp, len(texts))
        _last_groups[:] = [(column, found)]
    return _last_groups[0][1]
