"""The totals of many variants of one table at once, as `workload.totals` gives them for one."""

import math
from collections import defaultdict
from dataclasses import fields
from typing import Any

import numpy as np

from roofline_gui.core import expected
from roofline_gui.core.kernels import Floats, Mask
from roofline_gui.core.machine import Machine, in_role_order, is_link
from roofline_gui.core.roofline import Results, Status
from roofline_gui.core.workload import Totals


class TotalsOfEach:
    """It is given the table a few rows at a time: each row in all `count` variants, and then the next row."""

    def __init__(self, machine: Machine, count: int) -> None:
        self._machine, self._count, self._roles = machine, count, set[str]()
        self._sums = defaultdict[str, Floats](lambda: np.zeros(count))

    def _add(self, key: str, column: Floats | Mask, where: Mask | None = None) -> None:
        column = column if where is None or where.all() else np.where(where, column, 0.0)
        self._sums[key] += column if len(column) == self._count else column.reshape(-1, self._count).sum(axis=0)

    @np.errstate(all="ignore")
    def add(self, results: Results) -> None:
        status, launches = results.status, results.kernels.launches
        counted = status == Status.COUNTS
        self._roles |= results.moved.keys()
        self._add("rows", status != Status.EMPTY)
        self._add("timed", counted | (status == Status.IDLE))
        self._add("cannot_run", status == Status.CANNOT_RUN)
        columns = {"serial": results.total_time, "local": results.local_time, "flops": results.work * launches}
        columns |= {"link": results.link_time} if any(map(is_link, results.roles)) else {}
        columns |= {f"bytes.{role}": column * launches for role, column in results.moved.items()}
        for key, column in columns.items():
            self._add(key, column, counted & (column == column))
        if results.kernels.any_measured:
            measured = results.kernels.measured_time * launches
            self._add("measured", measured, known := (measured == measured) & (status != Status.INVALID))
            self._add("any_measured", known)
        if self._machine.expected:
            timed = results.time == results.time
            for name, column in results.expected_sums.items():
                self._add(f"expected.{name}", column, timed)

    @np.errstate(all="ignore")
    def totals(self, overlap: Floats, devices: Floats) -> Totals:
        """With an array in place of each number. All rows are charged for `devices`."""
        sums, machine = self._sums, self._machine

        def total(key: str) -> Any:
            return np.where(sums["timed"], sums[key], math.nan)

        serial = total("serial")
        overlapped = np.maximum(total("local"), total("link")) if "link" in sums else serial
        time = np.where((overlap >= 0) & (overlap <= 1), serial - overlap * (serial - overlapped), math.nan)

        def charged(rate: float | None) -> Any:
            usable = rate is not None and 0 <= rate < math.inf
            return np.where((devices > 0) & usable, time * devices * (rate or 0.0), math.nan)

        added = expected.Sums(*(sums[f"expected.{name}"] for name in expected.Sums._fields))
        likely = expected.workload_time(added, overlap, time)
        known = np.isfinite(likely) & bool(machine.expected)
        ends = expected.likely_range(likely, np.where(added.time, added.error / added.time, 0.0), time)
        waited = np.maximum(
            (1 - overlap) * (added.links - added.hidden), np.maximum(added.links, time) - (added.time - added.links)
        )
        split = added._replace(links=np.where(added.links, waited, 0.0))
        arrays: dict[str, Any] = {
            "rows": sums["rows"].astype(int),
            "left_out": (sums["rows"] - sums["timed"]).astype(int),
            "cannot_run": sums["cannot_run"].astype(int),
            "flops": total("flops"),
            "bytes": {role: total(f"bytes.{role}") for role in in_role_order(self._roles)},
            "time": time,
            "time_serial": serial,
            "time_overlapped": overlapped,
            "measured_time": np.where(sums["any_measured"], sums["measured"], math.nan),
            "energy": charged(machine.power),
            "cost": charged(machine.price) / 3600,
            "expected_time": np.where(known, likely, math.nan),
            "expected_range": tuple(np.where(known, end, math.nan) for end in ends),
            "expected_split": {part: np.where(known, getattr(split, part), math.nan) for part in expected.PARTS},
        }
        return Totals(**arrays)


def one_of(totals: Totals, index: int) -> Totals:
    """One variant's, from those of all."""

    def item(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: each.item(index) for key, each in value.items()}
        return tuple(each.item(index) for each in value) if isinstance(value, tuple) else value.item(index)

    return Totals(**{field.name: item(getattr(totals, field.name)) for field in fields(Totals)})
