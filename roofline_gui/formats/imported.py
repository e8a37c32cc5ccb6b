"""What every reader is given and returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from roofline_gui.core.machine import Machine
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.state import State


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None
    header_row: int | None = None
    """Counted from 1, as in the file."""
    mapping: Mapping[str, str] = field(default_factory=dict)
    """By field, `COLUMN` or `COLUMN:UNIT`."""
    fold: bool = True
    """Whether a profile's repeated launches become one row with a count."""
    progress: Progress = no_progress


@dataclass
class Report:
    """What a reader did, in whole sentences."""

    read: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    derived: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return [*self.assumed, *self.derived, *self.skipped]


@dataclass(frozen=True)
class Imported:
    state: State
    """The file as a document. It is on the example machine, unless the file defines its own."""
    report: Report = field(default_factory=Report)
    device: str | None = None
    """The device that the file names, which its measurements belong to."""
    preset: Machine | None = None
    """The preset that matches that device."""
    own_roofs: Machine | None = None
    """A machine from the clocks and peaks in a profile, to offer beside the preset."""
    is_summary: bool = False
    """Whether the profiler has already added up each kernel's launches, so that they cannot be had one by one."""
