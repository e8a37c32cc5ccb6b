"""The workload's totals in a line of words."""

import math

from roofline_gui.core.display import counted, format_quantity
from roofline_gui.core.kernels import Rows
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.messages import spaced
from roofline_gui.core.units import Kind
from roofline_gui.core.workload import Totals
from roofline_gui.core.workload import expected_words as expected_words
from roofline_gui.document.expected_remarks import held_at_best
from roofline_gui.document.run_records import RunRecord
from roofline_gui.document.snapshot import Snapshot


def split_line(total: Totals) -> str:
    """What the expected time goes on. Empty where there is none."""
    if not total.expected_time > 0:
        return ""
    shares = {part: time / total.expected_time for part, time in total.expected_split.items()}
    parts = [f"{part} {share:.0%}" for part, share in shares.items() if share >= 0.005]
    return spaced(f"Of the expected time: {', '.join(parts)}.", held_at_best(total))


def wall_line(run: RunRecord) -> str:
    """Empty unless the table is a trace's."""
    if run.wall_time is None:
        return ""
    how_long = f"idle for {format_quantity(run.idle_time, Kind.TIME)}" if run.idle_time else "never idle"
    idle = "" if run.idle_time is None else f", with the GPU {how_long}"
    alone = f" and only communicating for {format_quantity(run.exposed_time, Kind.TIME)}" if run.exposed_time else ""
    return f"The trace's wall time is {format_quantity(run.wall_time, Kind.TIME)}{idle}{alone}."


def totals_line(snapshot: Snapshot, rows: Rows | None = None) -> str:
    """Of all kernels, or of the rows of the table that a filter leaves."""
    total = snapshot.totals if rows is None else snapshot.totals_of(snapshot.results, rows)
    parts = []
    if not math.isnan(total.flops):
        parts += [format_quantity(total.flops, Kind.WORK), format_quantity(total.bytes[MEMORY], Kind.BYTES)]
        time = format_quantity(total.time, Kind.TIME)
        parts.append(f"at best {time}" if time else "no time, because the overlap on Summary is not from 0% to 100%")
        if total.uses_links:
            parts[1] += " of memory traffic"
            parts[-1] += f" ({format_quantity(total.time_overlapped, Kind.TIME)} with full overlap)"
    if not math.isnan(total.expected_time):
        parts.append(f"expected {expected_words(total)}")
    if not math.isnan(total.measured_time):
        parts.append(f"measured {format_quantity(total.measured_time, Kind.TIME)}")
    which = counted(total.rows, "kernel")
    if rows is not None:
        which = f"the {total.rows:,} of {counted(snapshot.totals.rows, 'kernel')} that pass the filter"
    line = f"Total of {which}: {', '.join(parts) or 'no times'}."
    if total.left_out and not (total.left_out == total.rows and total.measured_time > 0):
        line += f" The best case leaves out {counted(total.left_out, 'row')}."
    return line
