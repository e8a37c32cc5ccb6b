"""What is kept of one machine's candidates as they go by. Its size does not grow with their number."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from roofline_gui.analysis.measures import Measure
from roofline_gui.analysis.search.data import SAME
from roofline_gui.analysis.search.problem import Problem
from roofline_gui.core.kernels import Floats, Mask, Rows
from roofline_gui.document.searches import EQUAL

MOST_ON_FRONTIER = 500
_MOST_KEPT = 200_000


def _coarse(values: Floats) -> Floats:
    """Without the last bits, in which results that are equal on paper differ."""
    fraction, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.round(fraction * 2.0**36), exponent - 36))


def winner(loss: Floats, *devices: Floats) -> int:
    """The place of the least loss. Ties go to fewer devices, and then to the first."""
    tied = np.flatnonzero(loss <= loss.min() + SAME * abs(loss.min()))
    return int(tied[np.lexsort([each[tied] for each in devices[::-1]])[0]])


class Front:
    """The candidates that no other beats on both of two losses. Each is a row: the losses, tie-breakers, its number."""

    def __init__(self) -> None:
        self._rows: Floats | None = None
        self._thinned = False

    def add(self, chosen: Mask, *columns: Floats | Rows) -> None:
        rows: Floats = np.column_stack([each[chosen] for each in columns]).astype(np.float64)
        rows = rows[~np.isnan(rows[:, :2]).any(axis=1)]
        if not len(rows):
            return
        rows[:, :2] = _coarse(rows[:, :2])
        rows = rows if self._rows is None else np.concatenate([self._rows, rows])
        rows = rows[np.lexsort(rows.T[::-1])]
        rows = rows[np.append(True, rows[1:, 1] < np.minimum.accumulate(rows[:-1, 1]))]
        self._thinned |= len(rows) > _MOST_KEPT
        self._rows = _spaced(rows, _MOST_KEPT // 2) if len(rows) > _MOST_KEPT else rows

    @property
    def is_thinned(self) -> bool:
        return self._thinned or (self._rows is not None and len(self._rows) > MOST_ON_FRONTIER)

    @property
    def candidates(self) -> list[int]:
        return [] if self._rows is None else _spaced(self._rows, MOST_ON_FRONTIER)[:, -1].astype(int).tolist()


def _spaced(rows: Floats, most: int) -> Floats:
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]


class Tally:
    """Of the candidates that pass their check, fit, and leave out no more than `left_out` rows."""

    def __init__(self, problem: Problem, left_out: float = math.inf) -> None:
        self._problem, self.left_out = problem, left_out
        self.tried = self.judged = self.feasible = 0
        self.blank = Counter[Measure]()
        self.frontier, self.unbounded = Front(), Front()
        """The second takes no notice of the conditions on the axes."""
        self._leaders = np.empty((0, 4))
        self._nearest: tuple[float, ...] | None = None

    def add(self, numbers: Rows, readings: Mapping[Measure, Floats], devices: tuple[Floats, Floats]) -> None:
        """`devices` are those needed in all, and those of one copy of the workload."""
        problem, judged = self._problem, np.ones(len(numbers), bool)
        for measure in problem.deciding:
            blank = np.isnan(readings[measure])
            self.blank[measure] += int(blank.sum())
            judged &= ~blank
        qualifies, elsewhere = judged.copy(), judged.copy()
        for limit in problem.limits:
            qualifies &= (holds := limit.holds(readings[limit.measure]))
            if limit.relation == EQUAL or limit.measure not in (problem.x.measure, problem.y.measure):
                elsewhere &= holds
        self.tried += len(numbers)
        self.judged += int(judged.sum())
        self.feasible += int(qualifies.sum())
        x, y, loss = (axis.loss(readings[axis.measure]) for axis in (problem.x, problem.y, problem.goal))
        self.frontier.add(qualifies, x, y, *devices, numbers)
        self.unbounded.add(elsewhere, x, y, *devices, numbers)
        if qualifies.any():
            self._lead(np.column_stack([loss, *devices, numbers])[qualifies])
        elif judged.any() and not self.feasible:
            self._approach(judged, readings, [loss, *devices, numbers])

    def _lead(self, rows: Floats) -> None:
        """Keeps whichever could still win a tie, should the least loss fall a little."""
        rows = np.concatenate([self._leaders, rows])
        least = rows[:, 0].min()
        rows = rows[rows[:, 0] <= least + SAME * abs(least)]
        rows = rows[np.lexsort(rows.T[:0:-1])]
        self._leaders = rows[np.append(True, rows[1:, 0] < np.minimum.accumulate(rows[:-1, 0]))]

    def _approach(self, judged: Mask, readings: Mapping[Measure, Floats], ties: list[Floats | Rows]) -> None:
        """An exact condition, such as the number of devices, is the last to be given up."""
        offs = [(each.relation, each.shortfall(readings[each.measure])) for each in self._problem.limits]
        exact = sum((off for relation, off in offs if relation == EQUAL), np.zeros(len(judged)))
        rows = np.column_stack([_coarse(exact), _coarse(np.sum([off for _, off in offs], axis=0)), *ties])[judged]
        nearest = tuple(rows[np.lexsort(rows.T[::-1])[0]].tolist())
        self._nearest = min(nearest, self._nearest or nearest)

    @property
    def best(self) -> int | None:
        return int(self._leaders[0, -1]) if self.feasible else None

    @property
    def nearest(self) -> int | None:
        return int(self._nearest[-1]) if self._nearest and not self.feasible else None
