"""What has changed from an earlier run to the table's, row by row and in all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from roofline_gui.core.kernels import Floats, Kernels, Mask, Rows
from roofline_gui.document.history.pairing import Pairing, Renames, pair_rows
from roofline_gui.document.history.sides import Basis, Side, side_of
from roofline_gui.document.machine_rows import Setup
from roofline_gui.document.run_records import EarlierRun

NOISE = 0.02
"""A time that has changed by less than this share counts as the same."""


def at(values: Floats, rows: Rows) -> Floats:
    """NaN for the row -1."""
    picked: Floats = np.append(values, math.nan)[rows]
    return picked


def common_basis(sides: Sequence[Side]) -> Basis:
    return next((basis for basis in Basis if all(side.has(basis) for side in sides)), Basis.BEST_CASE)


@dataclass(frozen=True, eq=False)
class Diff:
    """Its arrays have an entry for each row of `after`."""

    before: Side
    after: Side
    rows: Rows
    """Each one's row in `before`, or -1."""
    parted: frozenset[str] = frozenset()
    """The labels of the earlier kernels that the user has said are to stay alone."""

    @cached_property
    def basis(self) -> Basis:
        return common_basis([self.before, self.after])

    @cached_property
    def time_before(self) -> Floats:
        """Of one launch, like `time_after`."""
        return at(self.before.times(self.basis), self.rows)

    @cached_property
    def time_after(self) -> Floats:
        return self.after.times(self.basis)

    @cached_property
    @np.errstate(all="ignore")
    def speedups(self) -> Floats:
        """Of one launch."""
        ratio = self.time_before / self.time_after
        return np.where((ratio > 0) & np.isfinite(ratio), ratio, np.nan)

    @cached_property
    def launches_before(self) -> Floats:
        return at(self.before.results.kernels.launches, self.rows)

    @cached_property
    @np.errstate(all="ignore")
    def saved(self) -> Floats:
        """Over all launches. A new kernel has cost all its time."""
        before = np.where(self.rows < 0, 0.0, self.time_before * self.launches_before)
        return before - self.time_after * self.after.results.kernels.launches

    @cached_property
    def came(self) -> Rows:
        return np.flatnonzero((self.rows < 0) & ~self.after.results.kernels.empty)

    @cached_property
    def went(self) -> Rows:
        """Rows of `before`."""
        left = ~self.before.results.kernels.empty
        left[self.rows[self.rows >= 0]] = False
        return np.flatnonzero(left)

    @cached_property
    @np.errstate(all="ignore")
    def saved_by_going(self) -> Floats:
        """For each of `went`."""
        return (self.before.times(self.basis) * self.before.results.kernels.launches)[self.went]

    @cached_property
    def faster(self) -> Mask:
        return self.speedups > 1 + NOISE

    @cached_property
    def slower(self) -> Mask:
        return self.speedups < 1 / (1 + NOISE)

    @cached_property
    def lopsided(self) -> Mask:
        """Pairs that have a time in only one of the runs."""
        lopsided: Mask = (self.rows >= 0) & (np.isnan(self.time_before) != np.isnan(self.time_after))
        return lopsided

    @cached_property
    @np.errstate(all="ignore")
    def totals(self) -> tuple[float, float]:
        """Before and after, without the `lopsided` pairs, since a missing time is no gain."""
        if not self.lopsided.any():
            return self.before.total(self.basis), self.after.total(self.basis)
        fair = ~self.lopsided
        before = np.nansum((self.time_before * self.launches_before)[fair]) + np.nansum(self.saved_by_going)
        return float(before), float(np.nansum((self.time_after * self.after.results.kernels.launches)[fair]))

    @property
    def speedup(self) -> float:
        return ratio(*self.totals)

    @property
    def wall_times(self) -> tuple[float, float]:
        return self.before.record.wall_time or math.nan, self.after.record.wall_time or math.nan

    @property
    def wall_speedup(self) -> float:
        return ratio(*self.wall_times)


def ratio(before: float, after: float) -> float:
    return before / after if 0 < before < math.inf and 0 < after < math.inf else math.nan


class _Paired(NamedTuple):
    kernels: Kernels
    renames: Renames
    pairing: Pairing


_paired: WeakKeyDictionary[EarlierRun, _Paired] = WeakKeyDictionary()


def diff_with(runs: Sequence[EarlierRun], index: int, after: Side, setup: Setup) -> Diff:
    """Rows are paired again only after an edit that could change the pairs."""
    before, kernels = side_of(runs[index], setup), after.results.kernels
    renames, known = [run.pairs for run in runs[index:]], _paired.get(runs[index])
    same_names = known and known.kernels.name is kernels.name and not known.pairing.by_figures
    if not (known and known.renames == renames and (same_names or known.kernels is kernels)):
        known = _paired[runs[index]] = _Paired(kernels, renames, pair_rows(before.results.kernels, kernels, renames))
    return Diff(before, after, known.pairing.rows, frozenset(old for old, new in renames[0].items() if not new))
