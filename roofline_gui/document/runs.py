"""Filled-down formulas, held once each. A run is the rows of a column that share a pattern, together or not."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from roofline_gui.core.kernels import Mask, Rows
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.pattern import Pattern, pattern_of, patterns_in
from roofline_gui.formula.rewrite import Following
from roofline_gui.formula.values import Value
from roofline_gui.formula.vector import Vector

T = TypeVar("T")

SHORTEST_RUN = 32
"""Fewer copies than this are quicker one by one."""


class Run(NamedTuple):
    pattern: Pattern
    rows: Rows
    """Ascending."""
    steps: Rows
    """The formula in `rows[i]` is `pattern.at(steps[i])`."""

    @property
    def first(self) -> Formula:
        return self.pattern.at(int(self.steps[0]))

    def part(self, index: Mask | Rows | slice) -> "Run":
        return Run(self.pattern, self.rows[index], self.steps[index])

    def formulas(self) -> Iterator[tuple[int, Formula]]:
        return zip(self.rows.tolist(), map(self.pattern.at, self.steps.tolist()), strict=True)

    def stretches(self) -> list["Run"]:
        """Cut into parts that are each one formula filled down over consecutive rows."""
        broken = (np.diff(self.rows) != 1) | (np.diff(self.steps) != 1) & bool(self.pattern.distances)
        cuts = [0, *(np.flatnonzero(broken) + 1).tolist(), len(self.rows)]
        return [self.part(slice(start, stop)) for start, stop in pairwise(cuts)]


def filled_down(formula: Formula, row: int, rows: Rows) -> Run | None:
    """The copies in `rows` of the formula in `row`; None where a reference would leave the sheet."""
    pattern, step = pattern_of(formula)
    steps = (rows := np.sort(rows)) + (step - row)
    return Run(pattern, rows, steps) if pattern.allows(int(steps[0])) and pattern.allows(int(steps[-1])) else None


def runs_in(formulas: Mapping[int, Formula], known: Collection[Pattern] = ()) -> list[Run]:
    """Those among some formulas, by row, that are long enough to be runs, or have a `known` pattern."""
    if len(formulas) < SHORTEST_RUN and not known:
        return []
    found: dict[Pattern, list[int]] = {}
    rows = sorted(formulas)
    for pattern, copies in groupby(patterns_in(zip(rows, map(formulas.__getitem__, rows), strict=True)), itemgetter(1)):
        found.setdefault(pattern, []).extend(chain.from_iterable(map(itemgetter(0, 2), copies)))
    return [
        Run(pattern, *np.array(pairs, np.intp).reshape(-1, 2).T)
        for pattern, pairs in found.items()
        if len(pairs) >= 2 * SHORTEST_RUN or pattern in known
    ]


@dataclass(frozen=True, eq=False)
class Runs:
    """The runs of one column."""

    patterns: tuple[Pattern, ...]
    which: NDArray[np.int32]
    """By row, an index into `patterns`, or -1."""
    steps: NDArray[np.int32]

    @classmethod
    def none(cls, length: int) -> "Runs":
        return cls((), np.broadcast_to(np.int32(-1), length), np.broadcast_to(np.int32(0), length))

    @cached_property
    def held(self) -> Mask:
        return self.which >= 0

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.held)) if self.patterns else 0

    def holds(self, row: int) -> bool:
        return 0 <= row < len(self.which) and self.which.item(row) >= 0

    def origin(self, row: int) -> tuple[Pattern, int]:
        return self.patterns[self.which.item(row)], self.steps.item(row)

    def __iter__(self) -> Iterator[Run]:
        rows = np.flatnonzero(self.held)
        parts = _split_by(rows, self.which[rows]) if len(self.patterns) > 1 else [rows]
        return (Run(self.origin(int(own[0]))[0], own, self.steps[own].astype(np.intp)) for own in parts if len(own))

    def with_runs(self, runs: list[Run]) -> "Runs":
        if not runs:
            return self
        places = {pattern: index for index, pattern in enumerate(self.patterns)}
        which, steps = self.which.copy(), self.steps.copy()
        for run in runs:
            which[run.rows], steps[run.rows] = places.setdefault(run.pattern, len(places)), run.steps
        return Runs(tuple(places), which, steps)

    def without(self, rows: Rows) -> "Runs":
        if not self.patterns or not self.held[rows].any():
            return self
        which = self.which.copy()
        which[rows] = -1
        return Runs(self.patterns, which, self.steps)

    def take(self, rows: Rows) -> "Runs":
        """The given rows in that order; -1 makes a blank one."""
        if not self.count:
            return Runs.none(len(rows))
        return Runs(self.patterns, np.append(self.which, np.int32(-1))[rows], self.steps[rows])

    def found_in(self, formulas: Mapping[int, Formula]) -> list[Run]:
        """The runs that some new formulas make, alone or with those that are here."""
        return runs_in(formulas, set(self.patterns) if self.count else set())

    def rewritten(self, change: Callable[[Formula], Formula]) -> tuple["Runs", dict[int, Formula]]:
        """The runs that stay runs, and the formulas that had to be changed one by one."""
        kept, loose, same = [], dict[int, Formula](), True
        for run in self:
            parts, rest = _changed_together(run, change)
            same &= not len(rest.rows) and all(
                part.pattern == run.pattern and np.array_equal(part.steps, self.steps[part.rows]) for part in parts
            )
            kept += parts
            loose.update((row, change(formula)) for row, formula in rest.formulas())
        return self if same else Runs.none(len(self.which)).with_runs(kept), loose


def _changed_together(run: Run, change: Callable[[Formula], Formula]) -> tuple[list[Run], Run]:
    """The parts of a run that a change treats alike, changed, and the rest as it was."""
    ends = change.destinations(run.first, run.steps - run.steps[0]) if isinstance(change, Following) else None
    if ends is None:
        return [], run
    lost = np.any([end < 0 for end in ends], axis=0) if ends else np.zeros(len(run.rows), bool)
    # Copies stay alike where the rows that they name stay as far apart as each other's.
    groups = [np.flatnonzero(~lost)] if not lost.all() else []
    for end in ends[1:]:
        groups = [part for group in groups for part in _split_by(group, end[group] - ends[0][group])]
    parts = []
    for group in groups:
        part = run if len(group) == len(run.rows) else run.part(group)
        pattern, step = pattern_of(change(part.first))
        steps = ends[0][group] if ends else part.steps
        parts.append(Run(pattern, part.rows, steps + (step - steps[0]) if pattern.distances else part.steps))
    return parts, run.part(lost)


def _split_by(items: Rows, labels: Rows | NDArray[np.int32]) -> list[Rows]:
    if (labels == labels[:1]).all():
        return [items]
    order = np.argsort(labels, kind="stable")
    return np.split(items[order], np.flatnonzero(np.diff(labels[order])) + 1)


class WithRuns(Mapping[int, T | Formula]):
    """A column's cells by row: those that are held singly, and the formulas of its runs, written when asked for."""

    def __init__(self, singles: Mapping[int, T], runs: Runs) -> None:
        self.singles, self.runs = singles, runs

    def __getitem__(self, row: int) -> T | Formula:
        if not self.runs.holds(row):
            return self.singles[row]
        pattern, step = self.runs.origin(row)
        return pattern.at(step)

    def __contains__(self, row: object) -> bool:
        return row in self.singles or (isinstance(row, int | np.integer) and self.runs.holds(int(row)))

    def __iter__(self) -> Iterator[int]:
        return chain(self.singles, np.flatnonzero(self.runs.held).tolist())

    def __len__(self) -> int:
        return len(self.singles) + self.runs.count


def samples(formulas: Mapping[int, Formula]) -> Iterator[tuple[int, Formula]]:
    """The formulas with their rows, but of each run only the two that read furthest up and down."""
    if not isinstance(formulas, WithRuns):
        return iter(formulas.items())
    ends = (run.part(np.array([run.steps.argmin(), run.steps.argmax()])).formulas() for run in formulas.runs)
    return chain(formulas.singles.items(), *ends)


class RunValues(Mapping[int, Value]):
    """What a column's formulas give, by row, where some were worked out as arrays."""

    def __init__(self, singles: Mapping[int, Value], vector: Vector, held: Mask, offset: int) -> None:
        """`vector` and `held`, which says where it counts, start at row `offset`."""
        self.singles, self.vector, self.held, self.offset = singles, vector, held, offset

    def _holds(self, row: int) -> bool:
        return 0 <= row - self.offset < len(self.held) and self.held.item(row - self.offset)

    def __getitem__(self, row: int) -> Value:
        return self.vector.item(row - self.offset) if self._holds(row) else self.singles[row]

    def __contains__(self, row: object) -> bool:
        return row in self.singles or (isinstance(row, int | np.integer) and self._holds(int(row)))

    def __iter__(self) -> Iterator[int]:
        return chain(self.singles, (np.flatnonzero(self.held) + self.offset).tolist())

    def __len__(self) -> int:
        return len(self.singles) + int(np.count_nonzero(self.held))

    def __bool__(self) -> bool:
        return True


def by_table_row(values: Mapping[int, Value], offset: int = 1) -> Mapping[int, Value]:
    """A column's values by the table's row, from those by the sheet's."""
    if isinstance(values, RunValues):
        return RunValues(by_table_row(values.singles, offset), values.vector, values.held, values.offset - offset)
    return {row - offset: value for row, value in values.items()}
