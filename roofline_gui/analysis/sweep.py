"""The workload over a range of one input, on one or several machines."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from roofline_gui.analysis.caches import cache_notes, unshared_caches
from roofline_gui.analysis.caveats import unlike_roofs
from roofline_gui.analysis.measures import (
    EXPECTED,
    INTENSITY,
    OVERLAPPED,
    THROUGHPUT,
    TIME,
    Facts,
    Measure,
    Reading,
    Variable,
    find_measure,
    find_variable,
    usual_measures,
)
from roofline_gui.analysis.ranges import read_range
from roofline_gui.analysis.saved import saved
from roofline_gui.analysis.steps import Steps, finish
from roofline_gui.analysis.subject import kernel_name, time_shares
from roofline_gui.analysis.trials import Trials
from roofline_gui.core.display import counted, listed
from roofline_gui.core.kernels import Floats, Mask, Rows
from roofline_gui.core.machine import MEMORY, Machine
from roofline_gui.core.roofline import Results, Status
from roofline_gui.core.workload import Totals
from roofline_gui.document.batch import Batch, Configuration
from roofline_gui.document.edits import set_cells
from roofline_gui.document.expected_remarks import borrowing
from roofline_gui.document.machine_edits import activate
from roofline_gui.document.own_values import own_values
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR, State
from roofline_gui.document.workloads import fit_in_memory
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import CellError

NOT_FITTING = "At the points marked * the workload does not fit in the machine's memory."
SWEEP = "sweep"
_FEW_VALUES = 12
"""Fewer are quicker one by one."""
_PATHS = 6
"""How many dots are followed, over all the machines."""


@dataclass(frozen=True)
class SweepSetup:
    vary: str = ""
    """A parameter's name or a cell's address."""
    values: str = ""
    """As `read_range` takes them."""
    show: str = TIME.key
    machines: tuple[str, ...] = ()
    """Ids; with none, the active machine."""


@dataclass(frozen=True, eq=False)
class Point:
    value: float
    """In the variable's unit."""
    totals: Totals
    facts: Facts
    verdict: str
    """What binds the largest share of the time."""
    cell: Reading
    """The cell that is shown, where one is."""
    complete: bool = True
    """False where it leaves out a row that another point has, so that its totals are of less work."""
    fits: bool = True
    """False only where the Summary says that a workload is too large for the machine's memory."""
    further: Mapping[Measure, Reading] = field(default_factory=dict)
    """Any further cells that are shown."""
    currency: str = ""

    def text(self, measure: Measure) -> str:
        return measure.text(self.read(measure), self.currency)

    def read(self, measure: Measure) -> Reading:
        """In base units. An incomplete point has no totals to show."""
        if measure.address:
            return self.further.get(measure, self.cell) if self.complete else None
        totals = self.totals
        moved = totals.bytes[MEMORY]
        intensity = totals.flops / moved if moved > 0 else math.nan
        own = {
            TIME: totals.time,
            EXPECTED: totals.expected_time,
            OVERLAPPED: totals.time_overlapped,
            THROUGHPUT: totals.attainable,
            INTENSITY: intensity,
        }
        return own.get(measure, self.facts.get(measure.key)) if self.complete else None

    def number(self, measure: Measure) -> float:
        reading = self.read(measure)
        return float(reading) if isinstance(reading, float | bool) else math.nan

    @property
    def remark(self) -> str:
        """The verdict, and whatever spoils the point."""
        if not self.complete:
            cause = "Cannot run" if self.totals.cannot_run else "No valid input in"
            return f"{cause} {counted(self.totals.cannot_run or self.totals.left_out, 'row')}"
        return self.verdict + ", does not fit" * (not self.fits)


@dataclass(frozen=True, eq=False)
class Path:
    """The way of one kernel's dot."""

    name: str
    intensity: Floats
    attainable: Floats


@dataclass(frozen=True, eq=False)
class Series:
    column: int
    """Of the Machines sheet."""
    machine: Machine
    points: tuple[Point, ...]
    paths: tuple[Path, ...]


@dataclass(frozen=True, eq=False)
class Sweep:
    variable: Variable
    values: tuple[float, ...]
    measure: Measure
    """The one that was asked for."""
    measures: tuple[Measure, ...]
    """Those worth a column each: `measure` first, then time and throughput."""
    series: tuple[Series, ...]
    notes: tuple[str, ...]
    also: tuple[Measure, ...] = ()
    """Any others that were asked for."""

    def heading(self, measure: Measure) -> str:
        return measure.heading_in(each.machine.currency for each in self.series)


def with_value(state: State, variable: Variable, value: float) -> State:
    return set_cells(state, variable.address.sheet, {variable.address[1:]: value})


def with_swept_value(snapshot: Snapshot, sweep: Sweep, index: int) -> State:
    """A machine's figure on the Calculator is the active machine's, so one that was swept must be active."""
    state, (sheet, *place) = snapshot.state, sweep.variable.address
    swept = [series.column for series in sweep.series]
    if sheet == CALCULATOR and tuple(place) in snapshot.book.calculator.machine_keys and state.active not in swept:
        state = activate(state, swept[0])
    return with_value(state, sweep.variable, sweep.values[index])


class Probe:
    """Tries values of one variable."""

    def __init__(
        self, snapshot: Snapshot, variable: Variable, columns: Sequence[int], also: Sequence[Measure] = ()
    ) -> None:
        self.variable, self._further = variable, [each for each in also if each.address]
        self.ignored_caches = unshared_caches([snapshot.setups[index].machine for index in columns])
        self._trials = Trials(snapshot.state, self.ignored_caches)
        self._never_timed: Mask | bool = True
        sheet, *place = variable.address
        self.on_calculator = snapshot.on_calculator or (
            sheet == CALCULATOR
            and tuple(place) in snapshot.book.calculator.kernel_keys
            and self._evaluate(1.0, columns[0]).kernels is self._evaluate(2.0, columns[0]).kernels
        )
        """Also where the variable is an input of the Calculator's kernel that the table does not read."""

    def _evaluate(self, value: float, column: int) -> Snapshot:
        return self._trials.evaluate(with_value(self._trials.on(column), self.variable, value))

    def results(self, snapshot: Snapshot) -> Results:
        if self.on_calculator:
            return Results(snapshot.calculator.kernels, *snapshot.setups[snapshot.state.active])
        return snapshot.results

    def at(self, value: float, column: int, measure: Measure) -> tuple[Point, Results]:
        snapshot = self._evaluate(value, column)
        results = self.results(snapshot)
        return self._point(value, snapshot, results, snapshot.totals_of(results), measure), results

    def over(self, values: Sequence[float], column: int, measure: Measure) -> Iterator[tuple[Point, Results]]:
        """`at`, for each of `values`. Many are worked out together, which is far quicker."""
        shown = [each.address for each in (measure, *self._further) if each.address]
        batch = Batch(self._trials.on(column), [self.variable.address], shown, self._trials.evaluate)
        if self.on_calculator or len(values) < _FEW_VALUES or not batch.is_on_arrays:
            yield from (self.at(value, column, measure) for value in values)
            return
        for value, tried in zip(values, chain.from_iterable(batch.over(values)), strict=True):
            yield self._point(value, tried, tried.results, tried.totals, measure), tried.results

    def _point(self, value: float, tried: Configuration, results: Results, totals: Totals, measure: Measure) -> Point:
        self._never_timed &= np.isnan(results.time) & (results.status != Status.EMPTY)
        shares = time_shares(results)
        if shares:
            bound = max(shares, key=shares.__getitem__)
            verdict = results.machine.verdict(bound) + (f" ({shares[bound]:.0%})" if shares[bound] < 0.995 else "")
        else:
            verdict = str(results.verdict[0]) if len(results) == 1 else ""
        further = {each: _cell(tried, each) for each in self._further}
        fits = fit_in_memory(self._trials.state.workloads, facts := tried.facts())
        return Point(
            value,
            totals,
            facts,
            verdict,
            _cell(tried, measure),
            fits=fits,
            currency=results.machine.currency,
            further=further,
        )

    @property
    def always_left_out(self) -> int:
        """How many rows have had no time in any trial. A trial that leaves out more is of less work."""
        return int(np.count_nonzero(self._never_timed))

    def notes(self, snapshot: Snapshot, left_out: int) -> list[str]:
        notes = cache_notes(self.results(snapshot).kernels, self.ignored_caches)
        if self.on_calculator and not snapshot.on_calculator:
            notes.append("The table does not read this cell, so the results are those of the Calculator's kernel.")
        if isinstance(snapshot.book.cell(self.variable.address), Formula):
            notes.append(f"{self.variable.title} holds a formula. The sweep tries each value in its place.")
        if left_out:
            notes.append(f"The sweep leaves out {counted(left_out, 'row')} with no best-case time.")
        return notes


def _cell(tried: Configuration, measure: Measure) -> Reading:
    cell = tried.value(measure.address) if measure.address else None
    return cell * measure.unit.scale if isinstance(cell, float) else str(cell) if isinstance(cell, CellError) else cell


def chosen_columns(state: State, ids: Sequence[str]) -> list[int]:
    """The machines of a set-up that are still in the document, or else the active one."""
    columns = {scenario.base.id: index for index, scenario in enumerate(state.machines)}
    return [columns[each] for each in ids if each in columns] or [state.active]


def saved_sweep(snapshot: Snapshot, progress: Progress = no_progress) -> Sweep | None:
    """None where the document has no sweep set up. Raises `RooflineError` where the set-up no longer works."""
    setup = saved(snapshot.state, SWEEP, SweepSetup)
    return finish(sweeping(snapshot, setup), progress) if setup else None


def sweeping(
    snapshot: Snapshot, setup: SweepSetup, selected: Rows | None = None, also: Sequence[str] = ()
) -> Steps[Sweep]:
    """Follows the dots of the `selected` rows, or of those that take longest. `also` are further results to show."""
    variable, measure = find_variable(snapshot, setup.vary), find_measure(snapshot, setup.show)
    values, columns = read_range(setup.values, variable.unit), chosen_columns(snapshot.state, setup.machines)
    asked = dict.fromkeys([measure, *(find_measure(snapshot, name) for name in also)])
    others = tuple(asked)[1:]
    probe = Probe(snapshot, variable, columns, others)
    now = probe.results(snapshot)
    if selected is None or not len(selected) or probe.on_calculator:
        selected = np.flatnonzero(~now.kernels.empty)
    followed = heaviest(now, selected, max(1, _PATHS // len(columns)))
    series, borrowed = [], []
    for turn, column in enumerate(columns):
        points, dots = [], []
        trials = probe.over(values, column, measure)
        for done in range(len(values)):
            yield (turn + done / len(values)) / len(columns)
            point, results = next(trials)
            points.append(point)
            dots.append((results.intensity[followed], results.attainable[followed]))
        borrowed += [borrowing(results).words] if any("expected_" in each.key for each in asked) else []
        places = np.array(dots)
        paths = tuple(Path(kernel_name(now.kernels, row), *places[:, :, at].T) for at, row in enumerate(followed))
        series.append(Series(column, snapshot.setups[column].machine, tuple(points), paths))
    fewest = probe.always_left_out
    series = [
        replace(each, points=tuple(replace(point, complete=point.totals.left_out == fewest) for point in each.points))
        for each in series
    ]
    notes = [*probe.notes(snapshot, fewest), *filter(None, borrowed)]
    notes += unlike_roofs((snapshot.state.machines[column].base, snapshot.setups[column]) for column in sorted(columns))
    if own := {name for column in columns for name in own_values(snapshot.state, column)} - {variable.title}:
        notes.append(f"Each machine has its own {listed(sorted(own))}, as on Scenarios.")
    if len(values) > 1 and all(len({repr(point.read(measure)) for point in each.points}) == 1 for each in series):
        notes.append(f"{measure.title} is the same at every value of {variable.title} in this range.")
    if not all(point.fits for each in series for point in each.points):
        notes.append(NOT_FITTING)
    shown = usual_measures(snapshot, measure, any(point.totals.uses_links for point in series[0].points))
    return Sweep(variable, values, measure, tuple(dict.fromkeys([*asked, *shown])), tuple(series), tuple(notes), others)


def heaviest(results: Results, rows: Rows, most: int) -> list[int]:
    """Up to `most` of `rows`, those that take longest first."""
    weights = -np.nan_to_num(results.total_time[rows])
    few = np.sort(np.argpartition(weights, most)[:most]) if len(rows) > most else np.arange(len(rows))
    return [int(row) for row in rows[few[np.argsort(weights[few], kind="stable")]]]
