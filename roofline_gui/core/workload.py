"""Sums over a workload."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from roofline_gui.core import expected
from roofline_gui.core.display import format_quantity
from roofline_gui.core.kernels import Floats, Mask, Rows
from roofline_gui.core.machine import is_link
from roofline_gui.core.roofline import Results, Status
from roofline_gui.core.units import Kind


@dataclass(frozen=True)
class Totals:
    """Over all launches, for one device. A sum over no rows is NaN, not zero."""

    rows: int
    left_out: int
    """Rows that have no best-case time, and so are in the measured time at most."""
    cannot_run: int
    """Those of them that this machine is the cause of."""
    flops: float
    bytes: dict[str, float]
    time: float
    """Best-case time at the given overlap of links with the rest."""
    time_serial: float
    """With no overlap: the sum of the rows' times."""
    time_overlapped: float
    """With all link traffic hidden behind the rest."""
    measured_time: float
    energy: float
    """Joules for all devices at rated power: a rough estimate."""
    cost: float
    expected_time: float = math.nan
    """Never less than `time`. NaN unless every row that has a best-case time has an expected one."""
    expected_range: tuple[float, float] = (math.nan, math.nan)
    """Where the real time is likely to lie."""
    expected_split: dict[str, float] = field(default_factory=lambda: dict.fromkeys(expected.PARTS, math.nan))
    """The expected time by `compute`, `memory`, `links` and `launch`. Links count as far as they are waited for."""

    @property
    def attainable(self) -> float:
        return self.flops / self.time if self.time > 0 else math.nan

    @property
    def uses_links(self) -> bool:
        return any(is_link(role) and amount > 0 for role, amount in self.bytes.items())


def expected_words(total: Totals) -> str:
    """The expected time with its range: `12 ms (likely 9.6 ms to 15 ms)`."""
    time, low, high = (format_quantity(each, Kind.TIME) for each in (total.expected_time, *total.expected_range))
    return f"{time} (likely {low} to {high})"


class Pool(NamedTuple):
    """Rows that run on a number of devices of their own."""

    rows: Mask
    devices: float


@np.errstate(all="ignore")
def totals(
    results: Results,
    overlap: float = 0.0,
    devices: float = 1.0,
    rows: Rows | Mask | None = None,
    pools: Sequence[Pool] = (),
) -> Totals:
    """The totals of all rows, or of some. Energy and cost count `devices` for the rows that are in none of `pools`."""
    k, machine = results.kernels, results.machine
    chosen = slice(None) if rows is None else rows
    status, launches = results.status[chosen], k.launches[chosen]
    counted = status == Status.COUNTS
    all_counted = bool(counted.all())
    timed = int(np.count_nonzero(counted | (status == Status.IDLE)))

    def total(column: Floats, weights: Floats | None = None) -> float:
        values = column[chosen] if weights is None else column[chosen] * weights
        values = values if all_counted else values[counted]
        plain = float(values.sum())
        return math.nan if not timed else float(np.nansum(values)) if math.isnan(plain) else plain

    serial = overlapped = total(results.total_time)
    if has_links := any(map(is_link, results.roles)):
        overlapped = max(total(results.local_time), total(results.link_time))
    time = serial - overlap * (serial - overlapped) if 0 <= overlap <= 1 else math.nan
    measured = k.measured_time[chosen] * launches
    if not all_counted or math.isnan(measured.sum()):
        measured = measured[~np.isnan(measured) & (status != Status.INVALID)]
    used = int(np.count_nonzero(status != Status.EMPTY))

    def time_of(some: Mask) -> float:
        columns = [results.total_time, *((results.local_time, results.link_time) if has_links else ())]
        apart, *overlapping = (float(np.nansum(column[chosen][some])) for column in columns)
        return apart - overlap * (apart - max(overlapping, default=apart))

    device_time = time * devices
    if pools and math.isfinite(time):
        rest = Pool(~np.logical_or.reduce([pool.rows for pool in pools]), devices)
        device_time = math.fsum(time_of(pool.rows[chosen] & counted) * pool.devices for pool in (*pools, rest))

    def charged(rate: float | None) -> float:
        return device_time * rate if rate is not None and 0 <= rate < math.inf and devices > 0 else math.nan

    return Totals(
        rows=used,
        left_out=used - timed,
        cannot_run=int(np.count_nonzero(status == Status.CANNOT_RUN)),
        flops=total(results.work, launches),
        bytes={role: total(column, launches) for role, column in results.moved.items()},
        time=time,
        time_serial=serial,
        time_overlapped=overlapped,
        measured_time=float(measured.sum()) if len(measured) else math.nan,
        energy=charged(machine.power),
        cost=charged(machine.price) / 3600,
        **(_expected(results, rows, overlap, time) if machine.expected and math.isfinite(time) else {}),
    )


def _expected(results: Results, rows: Rows | Mask | None, overlap: float, best: float) -> dict[str, Any]:
    """The fields of `Totals` that are about the expected time."""
    chosen = None if rows is None else np.arange(len(results))[rows]
    added = np.zeros(len(expected.Sums._fields))
    for block in expected.blocks(len(results), chosen):
        added += [column.sum() for column in expected.over_launches(results, block)]
    sums = expected.Sums(*added.tolist())
    time = float(expected.workload_time(sums, overlap, best))
    if not math.isfinite(time):
        return {}
    low, high = expected.likely_range(time, sums.error / sums.time if sums.time else 0.0, best)
    rest = sums.time - sums.links
    waited = max((1 - overlap) * (sums.links - sums.hidden), max(sums.links, best) - rest) if sums.links else 0.0
    split = {"compute": sums.compute, "memory": sums.memory, "links": waited, "launch": sums.launch}
    return {"expected_time": time, "expected_range": (float(low), float(high)), "expected_split": split}
