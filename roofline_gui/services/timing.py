"""Timing a function on this computer, and adding it to a document as a measured row."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.units import MS
from roofline_gui.document.cells import Cell
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.measure.timing import time_calls
from roofline_gui.services.editing import check_can_take_time, with_kernel
from roofline_gui.services.loading import Loaded


def with_timed_kernel(
    loaded: Loaded, cells: Mapping[str, Cell], function: Callable[[], object], seconds: float
) -> Loaded:
    """The time belongs to the document's machine, since nothing can tell which device the function uses."""
    check_can_take_time(loaded.state)
    try:
        timing = time_calls(function, seconds)
    except Exception as error:
        raise RooflineError(f"'{cells['name']}' was not timed: it raised {type(error).__name__}: {error}") from error
    note = f"Timed from Python: the median of {counted(timing.calls, 'call')}, after a warm-up."
    after = loaded.changed(with_kernel(loaded.state, {**cells, "time": timing.seconds / MS.scale, "note": note}))
    return replace(after, checks=tuple(dict.fromkeys([*after.checks, _whose_times])))


def _whose_times(snapshot: Snapshot) -> list[str]:
    """Say which machine this computer is taken for, unless the user has measured that machine's roofs."""
    source, owner = snapshot.machine.sources.get(f"bandwidth.{MEMORY}"), snapshot.state.measured_on
    # Someone else's measurement has a reference.
    if snapshot.results.measured_here and source and source.basis == "measured" and not source.reference:
        return []
    return [
        f"What was timed on this computer is taken to have run on {(owner or snapshot.machine).name}. If it did not, "
        "its share of the roof means nothing: 'roofline measure' finds this computer's own roofs."
    ]
