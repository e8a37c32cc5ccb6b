"""The last check: whether a reading has most kernels run far faster than any machine."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from roofline_gui.core.display import format_quantity
from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Floats
from roofline_gui.core.machine import CACHES, MEMORY
from roofline_gui.formats.tables.headers import UNITS
from roofline_gui.formats.tables.meaning.agreement import relations
from roofline_gui.formats.tables.meaning.readings import Reading

FASTEST = {"performance": 1e5, f"bandwidth.{MEMORY}": 200.0} | {f"bandwidth.{role}": 2000.0 for role in CACHES}
"""In TFLOP/s and TB/s, several times what any GPU or CPU does. A wafer or a cluster costs its user one answer."""
_RARELY_PASSED = 3000.0
"""In TFLOP/s. Only the newest GPUs pass it, and only with their narrowest formats."""


class Excess(NamedTuple):
    speed: str
    """That of the typical row."""
    sources: list[Reading]


@np.errstate(all="ignore")
def _worked_out(field: str, readings: Mapping[str, Reading], depth: int = 2) -> tuple[Floats, list[Reading]] | None:
    if field in readings:
        return readings[field].values, [readings[field]]
    for left, operator, right in relations(field) if depth else ():
        if (a := _worked_out(left, readings, depth - 1)) and (b := _worked_out(right, readings, depth - 1)):
            return a[0] * b[0] if operator == "*" else a[0] / b[0], a[1] + b[1]
    return None


def excess(readings: Mapping[str, Reading], may_be_rate: bool = False) -> Excess | None:
    """`may_be_rate` says that only its header's spelling makes the work a count."""
    for field, limit in (FASTEST | {"performance": _RARELY_PASSED} if may_be_rate else FASTEST).items():
        if found := _worked_out(field, readings):
            speeds, unit = found[0][np.isfinite(found[0]) & (found[0] > 0)], UNITS[field_key(field).family]
            if 2 * np.count_nonzero(speeds > limit) > len(speeds):
                speed = format_quantity(float(np.median(speeds)) * unit.scale, unit.kind)
                return Excess(speed, list(dict.fromkeys(found[1])))
    return None
