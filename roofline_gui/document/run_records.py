"""The runs of a document: the one in its table, and the earlier ones that it is compared with."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from roofline_gui.core.machine import Machine
from roofline_gui.document.table import Table

PAUSE = 1e-3
"""Seconds. A gap this long is more than launching a kernel explains."""


@dataclass(frozen=True)
class RunRecord:
    """What is known of a run beside its rows."""

    name: str = ""
    source: str = ""
    """The name of the file that it was read from, without its folder."""
    wall_time: float | None = None
    """Seconds from its start to its end, where a trace says so."""
    idle_time: float | None = None
    """Seconds of that in which the device ran nothing."""
    paused_time: float | None = None
    """The part of the idle time that is in gaps of `PAUSE` or longer."""
    exposed_time: float | None = None
    """Seconds in which the device communicated and did nothing else."""

    def followed_by(self, other: "RunRecord") -> "RunRecord":
        """For a table with the rows of both. A time that only one of them has would not be the whole table's."""

        def added(first: float | None, second: float | None) -> float | None:
            return None if first is None or second is None else first + second

        keys = "wall_time", "idle_time", "paused_time", "exposed_time"
        return RunRecord(self.name, self.source, *(added(getattr(self, key), getattr(other, key)) for key in keys))


@dataclass(frozen=True, eq=False)
class EarlierRun:
    """A run as it stood when it was kept. It has values only, so no edit of the document changes it."""

    record: RunRecord
    machine: Machine | None
    """None where none was chosen for it: it is then judged on the table's."""
    precision: str | None
    kernels: Table
    """Keyed as in `input_columns`."""
    bytes_factor: float = 1.0
    overlap: float = 0.0
    measured_elsewhere: str = ""
    """The name of the machine that its measured times belong to, where that is not `machine`."""
    pairs: Mapping[str, str] = field(default_factory=dict)
    """By the label of one of its kernels, what that is called later; "" keeps it from being paired."""
    of_calculator: bool = False
    """Whether its one row is the Calculator's kernel."""

    @property
    def name(self) -> str:
        return self.record.name
