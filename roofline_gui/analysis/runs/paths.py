"""Each of the table's kernels through all of a document's runs."""

from dataclasses import dataclass

import numpy as np

from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.document.history.diff import at, common_basis
from roofline_gui.document.history.sides import Basis, Side
from roofline_gui.document.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Paths:
    sides: list[Side]
    """The oldest first, and the table's last."""
    rows: list[Rows]
    """For each run, its row for each of the table's, or -1."""
    basis: Basis

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Paths":
        diffs = [snapshot.diff_with(index) for index in range(len(snapshot.state.earlier_runs))]
        sides = [*(diff.before for diff in diffs), snapshot.run]
        return cls(sides, [*(diff.rows for diff in diffs), np.arange(len(snapshot.run.results))], common_basis(sides))

    @np.errstate(all="ignore")
    def times(self, rows: Rows) -> Floats:
        """Of all launches, by run and by each of `rows`. NaN where a run lacks the kernel."""
        every = (side.times(self.basis) * side.results.kernels.launches for side in self.sides)
        return np.array([at(times, own[rows]) for times, own in zip(every, self.rows, strict=True)])

    def longest(self, most: int) -> Rows:
        """The table's rows that took most time in any run."""
        rows = np.flatnonzero(~self.sides[-1].results.kernels.empty)
        return rows[np.argsort(-np.nan_to_num(self.times(rows)).max(axis=0), kind="stable")[:most]]
