"""Results as JSON: base units, unrounded, and null for what is absent or not finite."""

import json
import math
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from roofline_gui.core.expected import kinds_used
from roofline_gui.core.kernels import UNKNOWN, Floats
from roofline_gui.core.kinds import KINDS, LAUNCHES
from roofline_gui.core.machine import SCALARS, Machine
from roofline_gui.core.precision import PRECISIONS
from roofline_gui.core.roofline import Results, Status
from roofline_gui.core.workload import Totals, totals
from roofline_gui.document.result_columns import MAIN
from roofline_gui.document.run_records import RunRecord

if TYPE_CHECKING:
    from roofline_gui.document.snapshot import Snapshot

Json = dict[str, Any]


def finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _finite_list(column: Floats) -> list[float | None]:
    values: list[float | None] = np.where(np.isfinite(column), column, np.array(None)).tolist()
    return values


def machine_json(machine: Machine) -> Json:
    return {
        "id": machine.id,
        "name": machine.name,
        "vendor": machine.vendor,
        "peaks": {precision: finite(peak) for precision, peak in machine.peaks.items()},
        "tiers": {role: {"label": t.label, "bandwidth": finite(t.bandwidth)} for role, t in machine.tiers.items()},
        **{key: finite(getattr(machine, key)) for key in SCALARS},
        "currency": machine.currency or None,
        "topology": machine.topology or None,
        "ceilings": {name: finite(rate) for name, rate in machine.ceilings.items()},
        "bandwidth_ceilings": {name: finite(rate) for name, rate in machine.bandwidth_ceilings.items()},
        "expected": {name: finite(value) for name, value in machine.expected.items()},
        "borrowed_from": dict(machine.borrowed_from),
    }


def total_json(total: Totals) -> Json:
    expected = math.isfinite(total.expected_range[1])
    return {
        "flops": finite(total.flops),
        "bytes": {role: finite(amount) for role, amount in total.bytes.items()},
        **{key: finite(getattr(total, key)) for key in ("time", "time_overlapped", "measured_time", "energy", "cost")},
        "left_out": total.left_out,
        "expected_time": finite(total.expected_time),
        "expected_range": list(total.expected_range) if expected else None,
        "expected_split": dict(total.expected_split) if expected else None,
    }


def run_times_json(run: RunRecord) -> Json:
    return {key: finite(getattr(run, key)) for key in ("wall_time", "idle_time", "exposed_time")}


def kernels_json(results: Results, problem: Callable[[int], str | None]) -> list[Json]:
    """`problem` is asked about the rows that have one."""
    k, status = results.kernels, results.status
    confident = results.classified & ~k.undercounted
    has_verdict = confident | (status == Status.IDLE) | (status == Status.INVALID)
    moved = {role: _finite_list(column) for role, column in results.moved.items()}
    troubled = (status >= Status.INVALID) | (results.classified & k.undercounted)
    columns: dict[str, Iterable[Any]] = {
        "name": k.name.tolist(),
        "group": k.group.tolist(),
        "count": [int(n) if n is not None and n.is_integer() else n for n in _finite_list(k.launches)],
        "precision": np.where(
            k.precision == UNKNOWN, np.array(None), np.array(PRECISIONS, object)[results.asked_precision]
        ),
        "kind": np.array([*KINDS, None, None], object)[np.where(k.collective, kinds_used(k), k.kind)],
        "launch": np.array([*LAUNCHES, None, None], object)[k.launch],
        "flops": _finite_list(np.where(k.collective & np.isnan(k.flops), 0.0, k.flops)),
        "bytes": (
            {role: amount for role, amount in zip(moved, row, strict=True) if amount is not None}
            for row in zip(*moved.values(), strict=True)
        ),
        "measured_time": _finite_list(k.measured_time),
        **{column.key: _finite_list(column.compute(results)) for column in MAIN if column.unit},
        "bound": np.where(confident, np.array(results.bounds, object)[results.bound], np.array(None)),
        "verdict": np.where(has_verdict, results.verdict, np.array(None)),
        "problem": (problem(row) if has else None for row, has in enumerate(troubled.tolist())),
    }
    rows = zip(*columns.values(), strict=True)
    return [
        dict(zip(columns, row, strict=True)) for row, empty in zip(rows, k.empty.tolist(), strict=True) if not empty
    ]


def workload_json(snapshot: "Snapshot", warnings: Iterable[str] = ()) -> Json:
    """With no kernel table, the Calculator's kernel is the workload."""
    if not snapshot.on_calculator:
        kernels, total = kernels_json(snapshot.results, snapshot.problem), snapshot.totals
    else:
        kernels = kernels_json(snapshot.calculator, lambda _: snapshot.calculator_problem)
        total = totals(snapshot.calculator)
    return {
        "machine": machine_json(snapshot.machine),
        "kernels": kernels,
        "total": total_json(total) | run_times_json(RunRecord() if snapshot.on_calculator else snapshot.state.run),
        "facts": snapshot.facts(),
        "warnings": list(warnings),
    }


def _text(report: object) -> str:
    """A line for each key, and for each item of a list, which keeps a million kernels quick to write and to grep."""
    encode = json.JSONEncoder(allow_nan=False).encode
    if not isinstance(report, dict):
        return encode(report) + "\n"

    def member(value: object) -> str:
        return (
            "[\n    " + ",\n    ".join(map(encode, value)) + "\n  ]" if value and type(value) is list else encode(value)
        )

    return "{\n" + ",\n".join(f"  {encode(key)}: {member(value)}" for key, value in report.items()) + "\n}\n"


def print_json(report: object) -> None:
    sys.stdout.write(_text(report))


def write_json(report: object, path: Path) -> None:
    from roofline_gui.formats.files import replacing

    with replacing(path) as temporary:
        temporary.write_text(_text(report), encoding="utf-8")
