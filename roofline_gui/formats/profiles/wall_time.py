"""How long a trace lasts on its devices, and how much of that they spend idle or only communicating."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from roofline_gui.document.run_records import PAUSE, RunRecord

_IN_USE = 0.01
"""A device that is busy for less than this share of the busiest one's time was only touched, as by a copy."""


class Activity(NamedTuple):
    """A kernel or a copy, in nanoseconds."""

    device: Hashable
    start: int
    finish: int
    communicates: bool


@dataclass
class _Union:
    """The time that some stretches cover, taken in the order of their starts."""

    end: int
    covered: int = 0
    paused: int = 0

    def add(self, start: int, finish: int) -> None:
        if start - self.end >= PAUSE * 1e9:
            self.paused += start - self.end
        self.covered += max(0, finish - max(start, self.end))
        self.end = max(self.end, finish)


def timed_run(activities: Iterable[Activity]) -> RunRecord:
    """From activities in the order of their starts. Of several devices it gives the mean."""
    busy, working, first = dict[Hashable, _Union](), dict[Hashable, _Union](), None
    for device, start, finish, communicates in activities:
        first = start if first is None else first
        if device not in busy:
            busy[device], working[device] = _Union(first), _Union(first)
        busy[device].add(start, finish)
        if not communicates:
            working[device].add(start, finish)
    if first is None:
        return RunRecord()
    last, most = max(each.end for each in busy.values()), max(each.covered for each in busy.values())
    used = [device for device, union in busy.items() if union.covered >= _IN_USE * most]
    for union in busy.values():
        union.add(last, last)
    return RunRecord(
        wall_time=(last - first) / 1e9,
        idle_time=fmean(last - first - busy[device].covered for device in used) / 1e9,
        paused_time=fmean(busy[device].paused for device in used) / 1e9,
        exposed_time=fmean(busy[device].covered - working[device].covered for device in used) / 1e9,
    )
