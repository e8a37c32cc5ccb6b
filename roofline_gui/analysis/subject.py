"""The kernels that an analysis is about: the table's, or while that is empty, the Calculator's."""

import numpy as np

from roofline_gui.core.kernels import Kernels
from roofline_gui.core.roofline import Results, Status
from roofline_gui.document.snapshot import Snapshot

NOTABLE_SHARE = 0.01
"""A roof that accounts for less of a workload's time is neither drawn nor named."""


def uses_calculator(snapshot: Snapshot) -> bool:
    """The released name of `Snapshot.on_calculator`."""
    return snapshot.on_calculator


def workload(snapshot: Snapshot) -> Kernels:
    return snapshot.calculator.kernels if snapshot.on_calculator else snapshot.kernels


def kernel_name(kernels: Kernels, row: int) -> str:
    return str(kernels.name[row]) or f"Row {row + 2}"


def time_shares(results: Results) -> dict[str, float]:
    """Each bound's part of the sum of best-case times, where it has any."""
    timed = results.status == Status.COUNTS
    sums = np.bincount(results.bound[timed], results.total_time[timed], len(results.bounds)).tolist()
    return {bound: time / sum(sums) for bound, time in zip(results.bounds, sums, strict=True) if time > 0}
