"""Time in a trace that no roof explains: the GPU runs nothing, or only communicates."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.advice.data import Advice, Edit, Remedy, duration, portion, ranked
from roofline_gui.core.messages import spaced
from roofline_gui.document.run_records import PAUSE
from roofline_gui.document.snapshot import Snapshot

WIDENED = "Profiling slows the CPU and so widens the gaps: time a step without it too."

_LEADS = 0.3
"""The share of the wall time from which a wait is the verdict."""
_NOTABLE = 0.05


class Waits(NamedTuple):
    """In seconds."""

    wall: float
    idle: float
    paused: float
    exposed: float

    @property
    def busy(self) -> float:
        return self.wall - self.idle

    @property
    def lead(self) -> tuple[str, float] | None:
        """The verdict and its share of the wall time, where a wait is the story."""
        if max(self.idle, self.exposed) < _LEADS * self.wall:
            return None
        if self.idle >= self.exposed:
            return "The GPU is idle", self.idle / self.wall
        return "The GPU only communicates", self.exposed / self.wall


def waits_of(snapshot: Snapshot) -> Waits | None:
    """None without a GPU's trace, and once the table is no longer that trace's: built upon, or mostly deleted."""
    run = snapshot.state.run
    if not run.wall_time or run.idle_time is None or snapshot.state.workloads:
        return None
    waits = Waits(run.wall_time, run.idle_time, run.paused_time or 0.0, run.exposed_time or 0.0)
    return waits if 0 < waits.busy <= 2 * snapshot.totals.measured_time and waits.idle >= 0 else None


def _longest_collective(snapshot: Snapshot) -> int | None:
    kernels = snapshot.kernels
    times = np.where(kernels.collective, np.fmax(kernels.measured_time * kernels.launches, 0.0), 0.0)
    return int(times.argmax()) if times.any() else None


def _remedies(waits: Waits, snapshot: Snapshot) -> list[Remedy]:
    def winning(key: str, time: float, change: str, *remarks: str, row: int | None = None) -> Remedy:
        edits, gain = (Edit("measurement", key),), waits.wall / (waits.wall - time)
        return Remedy(key, change, edits, gain, basis="measured", remarks=remarks, row=row, saves=time)

    # Only as much can be hidden as there is other work to hide it behind.
    hidden, collective = min(waits.exposed, waits.busy - waits.exposed), _longest_collective(snapshot)
    remedies = [
        winning(
            "gaps",
            waits.idle - waits.paused,
            "Close the gaps between launches",
            "Use CUDA graphs, torch.compile or a larger batch.",
            "Profiling widens them.",
        ),
        winning(
            "pauses",
            waits.paused,
            f"Shorten the pauses of {PAUSE * 1e3:g} ms or more",
            "Look for warm-up, data loading or work on the CPU.",
        ),
        winning(
            "exposed",
            hidden,
            "Overlap communication with the other kernels",
            f"Nothing else runs during {duration(waits.exposed)} of it.",
            row=collective,
        ),
        winning(
            "communication",
            waits.exposed - hidden,
            "Send less, or balance the devices' work",
            "A collective's time includes waiting for the slowest device.",
            row=collective,
        ),
    ]
    return sorted((each for each in remedies if each.saves >= _NOTABLE * waits.wall), key=lambda each: -each.saves)


def with_waits(advice: Advice, snapshot: Snapshot) -> Advice:
    """The advice for a whole table, led by a wait where that is the story."""
    if (waits := waits_of(snapshot)) is None:
        return advice
    own, lead = _remedies(waits, snapshot) if advice.complete else [], waits.lead
    working = portion((waits.busy - waits.exposed) / waits.wall)
    # The trace shows what really overlaps, which the model's own remedy only supposes.
    others = [each for each in (*advice.remedies, *advice.no_help) if each.key != "overlap"]
    notes = advice.notes
    if lead and waits.idle + waits.exposed > waits.wall / 2:
        others, notes = [], (f"Faster kernels or a faster GPU could save {working} of the time at most.", *notes)
    elif others and waits.idle >= _NOTABLE * waits.wall:
        notes = (
            f"The kernels' gains apply to the {portion(waits.busy / waits.wall)} of the time that they run.",
            *notes,
        )
    advice = replace(advice, notes=notes, **ranked(others if lead else [*own, *others]))
    if lead is None:
        return advice
    on_kernels = ", ".join(filter(None, [advice.verdict, advice.summary]))
    sentences = [
        f"Kernels and copies run for {duration(waits.busy)} of it.",
        WIDENED * (waits.idle >= _LEADS * waits.wall),
        f"The kernels alone: {on_kernels}.",
    ]
    return replace(
        advice,
        subject="Workload",
        verdict=lead[0],
        summary=f"for {portion(lead[1])} of the {duration(waits.wall)} in the trace",
        detail=spaced(*sentences, advice.detail),
        remedies=(*own, *advice.remedies),
    )
