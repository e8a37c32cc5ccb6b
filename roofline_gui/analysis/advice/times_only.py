"""Tables whose measured time is mostly in rows without counts, so that no roof can speak for the whole."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.advice.data import Advice, duration, portion
from roofline_gui.core.display import counted
from roofline_gui.core.kernels import Rows
from roofline_gui.core.messages import todo
from roofline_gui.core.roofline import Results, Status

TIMES_ONLY = "Times only"
MOST = 0.5


class Uncounted(NamedTuple):
    """The rows that have a measured time, and lack their work or their data."""

    rows: int = 0
    time: float = 0.0
    share: float = 0.0
    """Of the time of all rows: as measured, or else at best."""
    lacking: str = ""


def uncounted(results: Results, rows: Rows | slice = slice(None)) -> Uncounted:
    if not results.kernels.any_measured or not (only := results.time_only[rows]).any():
        return Uncounted()
    measured = results.total_measured[rows]
    time = float(measured[only].sum())
    whole = float(np.nansum(np.where(measured > 0, measured, results.total_time[rows])))
    has_data = np.any([column[rows][only] >= 0 for column in results.moved.values()], axis=0)
    lacks = {"work": (results.status[rows][only] == Status.NO_FLOPS).any(), "data": not has_data.all()}
    lacking = " and ".join(word for word, holds in lacks.items() if holds) or "data"
    return Uncounted(int(only.sum()), time, time / whole, lacking)


def led_by_times(advice: Advice, part: Uncounted) -> Advice:
    """`advice` is about the rows that have counts. It gives way where they are the lesser part."""
    if not part.share > MOST:
        return advice
    whole = portion(part.share) if advice.bound else "all"
    rest = f" The other kernels are {advice.verdict} {advice.summary}." * bool(advice.bound)
    return Advice(
        advice.subject,
        TIMES_ONLY,
        summary=f"for {whole} of the time: {duration(part.time)} in {counted(part.rows, 'kernel')}",
        detail=todo(f"Type a kernel's {part.lacking} to get its verdict, starting with the longest.") + rest,
        problem=advice.problem,
        times_only=True,
    )


def with_times_warning(advice: Advice, part: Uncounted) -> Advice:
    if advice.times_only or not part.rows:
        return advice
    warning = f"The verdict does not cover {portion(part.share)} of the time, which is in rows with only a time."
    return replace(advice, warnings=(warning, *advice.warnings))
