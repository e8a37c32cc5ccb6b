"""Nsight Compute's metric names, units and numbers."""

import math
import re
from functools import lru_cache

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import PREFIXES, UnitError, plain_digits
from roofline_gui.formats.profiles import printed

DURATION = "gpu__time_duration.sum"
OTHER_DURATION = "gpu__time_duration.avg"
"""Also stands for `gpu__time_active`, which is as long for a single launch."""
TENSOR_ACTIVITY = "tensor activity"
"""Stands for every metric that shows the tensor pipe, or Blackwell's TC pipe, at work without counting that work."""
TENSOR_BUSY, TC_BUSY, DRAM_BUSY = "tensor busy", "TC busy", "DRAM busy"
OCCUPANCY, POSSIBLE_OCCUPANCY = "occupancy", "possible occupancy"
STALL = "stall "
"""Before a family of metrics and a reason: `stall ratio long_scoreboard`."""

_WANTED = re.compile(
    r"(?:gpu__time_duration|(?:sm|gpc|dram|lts|l1tex)__cycles_elapsed|dram__(?:bytes|sectors)(?:_read|_write)?"
    r"|(?:lts|l1tex)__t_(?:bytes|sectors)|sm__sass_thread_inst_executed_op_[dfh](?:add|mul|fma)2?_pred_on"
    r"|sm__inst_executed_pipe_tensor|sm__ops_path_tensor_\w+(?<!_realtime))"
    r"\.(?:sum|avg)(?:\.(?:per_second|per_cycle_elapsed|peak_sustained))?"
    r"|device__attribute_(?:compute_capability_m(?:aj|in)or|multiprocessor_count|total_memory)"
)
_ACTIVITY = re.compile(
    r"sm(?:sp)?__(?:(?:inst_executed_)?pipe_(?:tensor|tc(?![a-z]))|ops_path_tensor)(?!\w*(?:hfma2|realtime))\w*"
    r"\.(?:sum|avg)(?:\.pct_of_peak_\w+|\.per_cycle_\w+|\.per_second)?"
)
_SHARES = {
    TENSOR_BUSY: r"sm(?:sp)?__pipe_tensor_cycles_active(?:_v2)?\.(?:avg|sum)\.pct_of_peak_sustained_\w+|Tensor \(All\)",
    TC_BUSY: r"sm(?:sp)?__pipe_tc_cycles_active\.(?:avg|sum)\.pct_of_peak_sustained_\w+",
    DRAM_BUSY: r"(?:gpu__dram_throughput|dram__throughput|dram__cycles_active)\.avg\.pct_of_peak_sustained_elapsed"
    r"|DRAM Throughput|SOL DRAM",
    OCCUPANCY: r"sm__warps_active\.avg\.pct_of_peak_sustained_active|Achieved Occupancy",
    POSSIBLE_OCCUPANCY: r"sm__maximum_warps_per_active_cycle_pct|Theoretical Occupancy",
}
"""All in per cent."""
_STALLS = {
    "ratio": r"smsp__average_warps_issue_stalled_(\w+)_per_issue_active\.ratio",
    "latency": r"smsp__average_warp_latency_issue_stalled_(\w+)\.ratio",
    "percent": r"smsp__warps?_issue_stalled_(\w+)_per_warp_active\.pct",
    "samples": r"smsp__pcsamp_warps_issue_stalled_(\w+)(?<!_not_issued)",
    "label": r"Stall ((?:[A-Z]\w+ ?){1,3})|(Selected)",
}
_INSTRUCTION_LABEL = re.compile(r"(Theoretical )?Predicated-On (\w+) Thread Instructions Executed(?: Per Cycle)?")
_LABELS = {
    "Duration": DURATION,
    "SM Frequency": "sm__cycles_elapsed.avg.per_second",
    "DRAM Frequency": "dram__cycles_elapsed.avg.per_second",
    "DRAM Bandwidth": "dram__bytes.sum.per_second",
    "Theoretical DRAM Bytes Accessible": "dram__bytes.sum.peak_sustained",
    "# SMs": "device__attribute_multiprocessor_count",
}


@lru_cache(maxsize=16384)
def metric_name(written: str, unit: str) -> str | None:
    """The metric that a name, a details page's label or `label (name)` stands for. None if no roofline needs it."""
    if len(written) > 400 or written.count("(") > written.count(")"):  # Half a name may be another metric's.
        return None
    name = written.rpartition(" (")[2].removesuffix(")") if "__" in written else written
    for share, pattern in _SHARES.items():
        if ("__" in name or unit == "%") and re.fullmatch(pattern, name):
            return share
    for family, pattern in _STALLS.items():
        if stall := re.fullmatch(pattern, name):
            return f"{STALL}{family} {stall[stall.lastindex or 0].lower().replace(' ', '_')}"
    if name == "Memory Throughput" and "byte/" in unit:
        return "dram__bytes.sum.per_second"
    if name in ("gpu__time_duration.avg", "gpu__time_active.sum", "gpu__time_active.avg"):
        return OTHER_DURATION
    if "__" in name:
        # A sum over the SMs' partitions is the sum over the SMs, and they share a clock.
        same = name.replace("dram__bytes_op_", "dram__bytes_")
        if re.fullmatch(r"smsp__(?:cycles_elapsed\.avg|(?!cycles_)\w+\.sum)\S*", name):
            same = name.replace("smsp__", "sm__")
        return same if _WANTED.fullmatch(same) else TENSOR_ACTIVITY if _ACTIVITY.fullmatch(name) else None
    # With the unit `inst`, the same label is on a figure that has already been doubled.
    if (label := _INSTRUCTION_LABEL.fullmatch(name)) and unit.endswith("/cycle"):
        suffix = "peak_sustained" if label[1] else "per_cycle_elapsed"
        return metric_name(f"sm__sass_thread_inst_executed_op_{label[2].lower()}_pred_on.sum.{suffix}", unit)
    if re.search(r"Tensor(?! Memory)", name) and (unit == "%" or name.startswith(("Predicated", "Achieved"))):
        return TENSOR_ACTIVITY
    return _LABELS.get(name)


_SECONDS = re.compile(printed.TIME_UNIT)
_AMOUNT = re.compile(r"([kKMGTP]?)(bytes?|B|cycles?|inst|sectors?|ops?|[hH]z|1|SM|%|)")


@lru_cache(maxsize=16384)
def unit_scale(metric: str, unit: str) -> float:
    """What turns a value of `metric` into base units. Prefixes are powers of 1000."""
    if " " in metric or metric == OCCUPANCY:
        return 1.0
    above, _, below = unit.replace("µ", "u").replace("μ", "u").partition("/")
    amount, per_time = _AMOUNT.fullmatch(above), _SECONDS.fullmatch(below)
    if metric.startswith("gpu__time_duration"):
        if time := _SECONDS.fullmatch(above):
            return printed.time_scale(time[1])
    elif amount and (amount[2] or "__bytes" not in metric.replace("_t_", "_")):
        scale = PREFIXES[amount[1].replace("K", "k")]
        if not metric.endswith(".per_second"):
            if below in ("", "cycle"):
                return scale
        elif per_time or amount[2].lower() == "hz":
            return scale / (printed.time_scale(per_time[1]) if per_time else 1.0)
    raise UnitError(f"'{unit}' is not a unit of {metric}" if unit else f"{metric} has no unit")


class DecimalComma(Exception):
    """The file turns out to write 65,77 for 65.77, so it has to be read again."""


_ABSENT = {"", "n/a", "(!) n/a", "no data", "-"}
_DIGITS = re.compile(r"\d[\d.,]*(?:[eE][-+]?\d+)?", re.A)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPING = str.maketrans("", "", " '’\u00a0\u202f\ufffd")
"""The last is what becomes of the others in a Windows code page, read as UTF-8."""
_WHOLE_UNITS = ("byte", "inst", "sector", "ns", "nsecond", "")


class Numbers:
    """Reads the cells of one file. 117.344 alone can mean two things, so the whole file decides."""

    def __init__(self, decimal: str | None = None) -> None:
        self._decimal = decimal
        self._doubtful: str | None = None

    @property
    def doubtful(self) -> str | None:
        """A cell whose point was taken as a decimal point, where nothing in the file confirms that."""
        return None if self._decimal else self._doubtful

    def read(self, cell: str, metric: str, unit: str) -> float | None:
        """None where the metric was not collected, and NaN where it failed or is not a number."""
        if cell.isascii() and cell.isdigit():
            return float(cell) if len(cell) < 40 else math.nan
        if cell.strip().lower() in _ABSENT:
            return None
        # After a value can come its instances: `8 {2}` or `8 (3; 5)`.
        text = cell.partition("{")[0].partition("(")[0].translate(_GROUPING)
        if not _DIGITS.fullmatch(text):
            return math.nan
        if not _EITHER.fullmatch(text):
            self._learn(text)
        elif "." in text and not self._decimal:
            if metric.endswith(".sum") and unit in _WHOLE_UNITS and not text.endswith(".000"):
                raise DecimalComma
            self._doubtful = self._doubtful or text
        try:
            value = float(plain_digits(text, self._decimal or "."))
        except ValueError:
            return math.nan
        return value if value < 1e40 else math.nan

    def _learn(self, text: str) -> None:
        marks = [mark for mark in text if mark in ".,"]
        if marks and not self._decimal:
            decimal = marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")
            if decimal == ",":
                raise DecimalComma
            self._decimal = decimal


def in_base_units(value: float, metric: str, unit: str, line: int) -> float:
    try:
        return value and value * unit_scale(metric, unit)
    except UnitError as error:
        raise RooflineError(f"line {line}: {error}. Export the profile again with --print-units base.") from None
