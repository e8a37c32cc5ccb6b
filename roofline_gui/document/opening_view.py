"""What the Kernels sheet shows until the user chooses otherwise: the columns that matter, and the longest rows."""

from collections.abc import Collection

import numpy as np

from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Mask
from roofline_gui.core.roofline import Status
from roofline_gui.document.result_columns import RESULT
from roofline_gui.document.sheets.kernels import KernelSheet
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS
from roofline_gui.document.views import SortKey

VERDICT = RESULT + "verdict"
FOR_TYPING = ("name", "flops", "bytes.memory", "time", "count", "precision", "group")
"""The inputs of a table that is still to be typed."""

_MEASURED = ("total_measured", "measured_share", "share_of_roof", "achieved", "achieved_bandwidth")
_MODELLED = ("intensity", "attainable", "time", "expected_time", "total_time", "share_of_time", "total_expected")
_LEADING = tuple(RESULT + key for key in (*_MEASURED, *_MODELLED, "verdict"))
_ASIDE = ("kind", "launch", "note", "undercounted")
"""Inputs that describe a row, which builders and the readers of profiles fill in."""
_MOST_COMPARED = 5_000
_MOST_OWN = 4
_SORTED_LENGTHS = range(13, 50_000)
"""A shorter table is seen whole, and its order may mean something. A longer one would be slow to open."""


def usual_order(sheet: KernelSheet) -> list[str]:
    """The inputs, then what was measured, then what the model says."""
    return list(dict.fromkeys([*sheet.inputs, *(key for key in _LEADING if key in sheet.index), *sheet.keys]))


def _is_expected(snapshot: Snapshot) -> bool:
    return bool(snapshot.machine.expected)


def _share(snapshot: Snapshot) -> str:
    return RESULT + ("total_expected" if _is_expected(snapshot) else "share_of_time")


def opening_sort(snapshot: Snapshot) -> tuple[SortKey, ...]:
    if snapshot.state.workloads:
        return (SortKey(_share(snapshot), descending=True),)
    is_profile = snapshot.kernels.any_measured and len(snapshot.kernels) in _SORTED_LENGTHS
    return (SortKey(RESULT + "total_measured", descending=True),) if is_profile else ()


def idle_rows(snapshot: Snapshot) -> Mask | None:
    """Those that a workload has only for other settings, such as an all-reduce on one device."""
    if not snapshot.state.workloads:
        return None
    idle = (snapshot.results.status == Status.IDLE) | (snapshot.results.total_time == 0)
    return idle if idle.any() and not idle.all() else None


def _tells_rows_apart(snapshot: Snapshot, key: str) -> bool:
    sheet = snapshot.book.kernels
    if not sheet.table[key].is_used:
        return False
    if len(sheet.table) > _MOST_COMPARED or key not in ("count", "precision", "group"):
        return True
    values = set(snapshot.column(KERNELS, sheet.index[key], np.arange(1, sheet.rows)).tolist())
    return bool(values - {None, 1.0}) if key == "count" else len(values) > 1


def opening_inputs(snapshot: Snapshot) -> set[str]:
    """The columns to type in that are worth their room, the user's own among them."""
    sheet = snapshot.book.kernels
    if snapshot.on_calculator:
        return {*FOR_TYPING, *sheet.table.columns}
    own = [key for key in sheet.keys if field_key(key).is_own]
    if snapshot.state.workloads:
        inputs = ["time", "count", "group"]
    elif snapshot.kernels.any_measured and len(own) > _MOST_OWN:
        inputs, own = ["time", "count"], []
    else:
        inputs = [key for key in sheet.inputs if key not in _ASIDE]
    return {"name", "flops", "bytes.memory", *(key for key in (*inputs, *own) if _tells_rows_apart(snapshot, key))}


def opening_results(snapshot: Snapshot, inputs: Collection[str]) -> tuple[list[str], list[str]]:
    """The results that are always shown, and those that are as far as there is room, the most telling first."""
    is_typed, measured = all(key in inputs for key in FOR_TYPING), snapshot.kernels.any_measured
    judged = "share_of_roof" if snapshot.results.measured_here else "time"
    if measured and not is_typed:
        always = ["measured_share", judged]
        extra = ["achieved_bandwidth", "intensity", "achieved", "total_measured", "time"]
    else:
        always = ["intensity", "time", *["expected_time"] * _is_expected(snapshot), *[judged] * measured]
        extra = [*["achieved"] * measured, "attainable"]
        (extra if is_typed else always).insert(0, _share(snapshot).removeprefix(RESULT))
    always += ["verdict", *["remarks"] * bool(is_typed and snapshot.has_problem.any())]
    return [RESULT + key for key in always], [RESULT + key for key in extra]
