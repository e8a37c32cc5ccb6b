"""How a table's measurements stand against its roofs."""

import math
from typing import NamedTuple

import numpy as np

from roofline_gui.core.roofline import Results
from roofline_gui.document.snapshot import Snapshot


class Measured(NamedTuple):
    """Over all launches of the rows that have both a measurement and a known roof."""

    rows: int
    time: float
    best: float
    headroom: float

    @property
    def share_of_roof(self) -> float:
        return self.best / self.time if self.time > 0 else math.nan


def is_profile(snapshot: Snapshot) -> bool:
    return snapshot.totals.measured_time > 0 and not snapshot.state.workloads


def measured_against_roofs(results: Results) -> Measured:
    known = ~(np.isnan(results.headroom) | results.kernels.undercounted)
    chosen = slice(None) if known.all() else known
    best, headroom = float(results.total_time[chosen].sum()), results.headroom[chosen]
    time = float((results.measured_time * results.kernels.launches)[chosen].sum())
    return Measured(len(headroom), time, best, float(np.maximum(headroom, 0.0).sum()))
