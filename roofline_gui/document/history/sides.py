"""A run with its results: one side of a comparison."""

from collections import deque
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from roofline_gui.core.kernels import Floats, Texts
from roofline_gui.core.machine import EXAMPLE_MACHINE, MEMORY
from roofline_gui.core.roofline import Results, Status
from roofline_gui.core.workload import Totals, totals
from roofline_gui.document.history.pairing import labels
from roofline_gui.document.kernel_inputs import KernelInputs
from roofline_gui.document.machine_rows import Setup
from roofline_gui.document.run_records import EarlierRun, RunRecord
from roofline_gui.document.sheets.kernels import KernelSheet
from roofline_gui.document.state import State

_labelled: deque[tuple[Texts, list[str]]] = deque(maxlen=2)
"""Most edits leave the column of names as it is."""


class Basis(Enum):
    """Which time is compared: the first of these that both runs have."""

    MEASURED = "measured"
    EXPECTED = "expected"
    BEST_CASE = "best_case"

    @property
    def words(self) -> str:
        return self.value.replace("_", "-")


@dataclass(frozen=True, eq=False)
class Side:
    record: RunRecord
    results: Results
    totals: Totals
    measured_elsewhere: str = ""
    """The machine that its times belong to, where that is not the one that it is judged on."""

    @property
    def name(self) -> str:
        return self.record.name or "Now"

    @cached_property
    def data(self) -> Floats:
        """Each row's memory traffic."""
        return self.results.moved.get(MEMORY, np.full(len(self.results), np.nan))

    @cached_property
    def shares_of_roof(self) -> Floats:
        """NaN throughout on the example machine, on which nothing was measured."""
        known = ~self.results.kernels.undercounted & (self.results.machine != EXAMPLE_MACHINE)
        return np.where(known, self.results.share_of_roof, np.nan)

    @property
    def lacks_machine(self) -> bool:
        """Whether it has measured times, and nobody has said on what."""
        return self.has(Basis.MEASURED) and self.results.machine == EXAMPLE_MACHINE and not self.measured_elsewhere

    @property
    def machine_name(self) -> str:
        return self.measured_elsewhere or self.results.machine.name

    @cached_property
    def labels(self) -> list[str]:
        names = self.results.kernels.name
        known = next((each for each in tuple(_labelled) if each[0] is names), None)
        if known is None:
            _labelled.append(known := (names, labels(names)))
        return known[1]

    def has(self, basis: Basis) -> bool:
        return self.total(basis) > 0

    def total(self, basis: Basis) -> float:
        sums = self.totals
        return {Basis.MEASURED: sums.measured_time, Basis.EXPECTED: sums.expected_time}.get(basis, sums.time)

    def times(self, basis: Basis) -> Floats:
        """Of one launch of each row. NaN where it has none."""
        results = self.results
        if basis is Basis.MEASURED:
            return np.where(results.kernels.invalid, np.nan, results.kernels.measured_time)
        times = results.expected_time if basis is Basis.EXPECTED else results.time
        return np.where(results.status == Status.IDLE, 0.0, times)


_evaluated: WeakKeyDictionary[EarlierRun, tuple[Setup, Side]] = WeakKeyDictionary()


def side_of(run: EarlierRun, table: Setup) -> Side:
    """Worked out once. A run that names no machine is judged on the `table`'s."""
    setup = Setup(run.machine or table.machine, run.precision or table.precision, run.bytes_factor)
    known = _evaluated.get(run)
    if known is None or known[0] != setup:
        kernels = known[1].results.kernels if known else KernelInputs().read(_sheet(run), {})
        results = Results(kernels, *setup, not run.measured_elsewhere)
        side = Side(run.record, results, totals(results, run.overlap), run.measured_elsewhere)
        known = _evaluated[run] = setup, side
    return known[1]


def _sheet(run: EarlierRun) -> KernelSheet:
    return KernelSheet(State(kernels=run.kernels).with_roles_listed())
