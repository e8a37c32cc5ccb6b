"""The run that the dots are compared with.

The window takes it from the document, with `of_run`. `pin` and `from_file` make one for a script's own `Scene`.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from roofline_gui.chart.dots import Dots, dots_of
from roofline_gui.core.display import counted, format_quantity, significant
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kernels import Rows, Texts
from roofline_gui.core.machine import EXAMPLE_MACHINE
from roofline_gui.core.roofline import Results, Status
from roofline_gui.core.units import Kind
from roofline_gui.core.workload import Totals, totals
from roofline_gui.document.history.pairing import labels
from roofline_gui.document.history.sides import Side
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import State


@dataclass(eq=False)
class Baseline:
    name: str
    results: Results
    totals: Totals
    ids: Rows | None = None
    """Of its rows, where it is this document's own past. Without them rows are matched by name."""
    _matched: tuple[object, Rows] | None = field(default=None, repr=False)

    @cached_property
    def as_drawn(self) -> Dots:
        return dots_of(self.results)

    @cached_property
    def at_best(self) -> Dots:
        return dots_of(self.results, measurements=False) if self.as_drawn.measured.any() else self.as_drawn

    def match(self, ids: Rows, names: Texts) -> Rows:
        """For each row of now, its row in the baseline, or -1."""
        key = names if self.ids is None else ids
        if self._matched is None or self._matched[0] is not key:
            found = _by_name(self.results.kernels.name, names) if self.ids is None else _by_id(self.ids, ids)
            self._matched = key, found
        return self._matched[1]

    def notes(self, results: Results, now: Totals, matched: Rows) -> list[str]:
        """The change in total time, over the whole of both tables, where the two can be compared."""
        before, changes = self.totals, []
        if before.time > 0 and now.time > 0:
            uneven = before.left_out != now.left_out or before.cannot_run != now.cannot_run
            caveat = f"not comparable: {before.left_out:,} left out before and {now.left_out:,} now" if uneven else ""
            changes.append("best-case time " + _change(before.time, now.time, caveat))
        if _all_measured(self.results) and _all_measured(results):
            changes.append("measured " + _change(before.measured_time, now.measured_time))
        notes = [f"Since {self.name}: {'; '.join(changes) or 'no total time to compare'}."]
        new = np.count_nonzero((matched < 0) & (results.status != Status.EMPTY))
        gone = before.rows - np.count_nonzero(self.results.status[matched[matched >= 0]] != Status.EMPTY)
        if new or gone:
            notes.append(f"Not matched: {counted(int(new), 'kernel')} here and {gone:,} in the baseline.")
        return notes


def _change(before: float, after: float, caveat: str = "") -> str:
    ratio = before / after
    gain = f"{significant(ratio)}× faster" if ratio > 1 else f"{significant(after / before)}× slower"
    words = caveat or ("no change" if math.isclose(ratio, 1) else gain)
    return f"{format_quantity(before, Kind.TIME)} → {format_quantity(after, Kind.TIME)} ({words})"


def _all_measured(results: Results) -> bool:
    has_time = results.measured_time > 0
    return results.measured_here and bool(has_time.any() and has_time[results.status == Status.COUNTS].all())


def _by_id(old: Rows, new: Rows) -> Rows:
    rows = np.full(max(old.max(initial=0), new.max(initial=0)) + 1, -1)
    rows[old] = np.arange(len(old))
    return rows[new]


def _by_name(old: Texts, new: Texts) -> Rows:
    """Kernels that share a name are paired in their order."""
    rows = {label: row for row, label in enumerate(labels(old)) if old[row].strip()}
    return np.array([rows.get(label, -1) for label in labels(new)], np.intp)


_of_runs: WeakKeyDictionary[Side, Baseline] = WeakKeyDictionary()


def of_run(side: Side) -> Baseline:
    """The same one each time, so that its dots are placed once."""
    return _of_runs.get(side) or _of_runs.setdefault(side, Baseline(side.name, side.results, side.totals))


@dataclass(frozen=True)
class Baselines:
    calculator: Baseline | None
    table: Baseline | None


def _baselines(snapshot: Snapshot, name: str, ids: Rows | None) -> Baselines:
    table = None if snapshot.on_calculator else Baseline(name, snapshot.results, snapshot.totals, ids)
    return Baselines(Baseline(name, snapshot.calculator, totals(snapshot.calculator)), table)


def pin(snapshot: Snapshot) -> Baselines:
    return _baselines(snapshot, "the baseline", snapshot.state.kernels.ids)


def from_file(state: State, name: str, current: Snapshot, is_document: bool = False) -> Baselines:
    """A saved document stands as it was. Any other table differs from `current` only in what its file says: where
    it names no machine, or the active one's preset, it is put on the active one."""
    snapshot = evaluate(state)
    if snapshot.on_calculator:
        if not current.on_calculator:
            raise RooflineError(f"{name}: it has no kernel table to compare with.")
        return _baselines(snapshot, name, None)
    if is_document:
        return _baselines(snapshot, name, None)
    own = state.scenario
    shared = not own.cells and own.base in (EXAMPLE_MACHINE, current.state.scenario.base)
    machine, precision, factor = current.setups[current.state.active] if shared else snapshot.setups[state.active]
    results = Results(snapshot.kernels, machine, state.precision or precision, factor, snapshot.results.measured_here)
    return Baselines(None, Baseline(name, results, current.totals_of(results)))
