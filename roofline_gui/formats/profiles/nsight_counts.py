"""One launch's FLOPs, bytes and time, from whichever metrics were collected."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from roofline_gui.analysis.advice.occupancy import stall_text
from roofline_gui.core.machine import MEMORY
from roofline_gui.formats.presets import match_device
from roofline_gui.formats.profiles.folding import Counts as Counts
from roofline_gui.formats.profiles.nsight_layouts import Launch
from roofline_gui.formats.profiles.nsight_values import (
    DRAM_BUSY,
    DURATION,
    OCCUPANCY,
    OTHER_DURATION,
    POSSIBLE_OCCUPANCY,
    STALL,
    TC_BUSY,
    TENSOR_ACTIVITY,
    TENSOR_BUSY,
)

SECTOR_BYTES = 32
VOLTA_FLOPS = 512
"""In one tensor instruction. On later GPUs it depends on the instruction's shape, which no metric gives."""

INSTRUCTIONS = {
    "fp64": {"dadd": 1, "dmul": 1, "dfma": 2},
    "fp32": {"fadd": 1, "fmul": 1, "ffma": 2, "fadd2": 2, "fmul2": 2, "ffma2": 4},
    "fp16": {"hadd": 2, "hmul": 2, "hfma": 4},
}
"""FLOPs in each, as NVIDIA's roofline sections weigh them. A half-precision instruction works on a pair."""

TENSOR_INSTRUCTIONS = "sm__inst_executed_pipe_tensor"
_TENSOR_OPERATIONS = re.compile(r"sm__ops_path_tensor_(op_[a-z]+_)?src_(\w+?)(_dst_\w+?)?(_sparsity_o(?:n|ff))?")
_TENSOR_KERNEL = re.compile(
    r"[hsdi](?:884|1688|16816|8816|16832)|tensorop|wmma|[hgi]mma|tensor\d+x|warpgroup|nvjet|fmha|flash_(?:fwd|bwd)"
)
_SOURCES = {"fp64": "fp64_tensor", "fp4_fp6": "fp8", "fp4_fp6_fp8": "fp8", "fp6": "fp8", "fp16_bf16_tf32": "fp16"}
"""Where a counter pools types, they share a rate: FP4 and FP6 without block scaling run at FP8's."""
_WITH_TC_PIPE = ("10.", "11.")
"""Compute capabilities that issue matrix instructions on a second pipe, so that none on the first proves nothing."""
UNCOUNTED_TENSOR_WORK = "Its tensor work is not counted."
_CLEAR_MARGIN = 2
_EVERY_STALL = 12
"""Every GPU has more stall reasons than this. Fewer were picked by hand."""
_PLAIN_SOURCES = ("tf32", "fp16", "bf16", "fp8", "fp4", "int8", "int4")


def instruction_metric(instruction: str) -> str:
    return f"sm__sass_thread_inst_executed_op_{instruction}_pred_on"


class TensorPath(NamedTuple):
    instruction: str
    source: str
    destination: str
    sparsity: str

    @property
    def precision(self) -> str | None:
        return self.source if self.source in _PLAIN_SOURCES else _SOURCES.get(self.source)

    def within(self, other: "TensorPath") -> bool:
        """Whether `other` counts this path's operations too."""
        return self != other and self[:2] == other[:2] and all(other[i] in ("", self[i]) for i in (2, 3))


@lru_cache(maxsize=4096)
def tensor_path(metric: str) -> TensorPath | None:
    match = _TENSOR_OPERATIONS.fullmatch(metric.partition(".")[0])
    return TensorPath(*match.groups("")) if match else None


def _first(*values: float) -> float:
    return next((value for value in values if not math.isnan(value)), math.nan)


def clock(metrics: Mapping[str, float], unit: str = "sm") -> float:
    units = (unit, "gpc") if unit in ("sm", "l1tex") else (unit,)
    return _first(*(metrics.get(f"{name}__cycles_elapsed.avg.per_second", math.nan) for name in units))


def capability(launch: Launch) -> str:
    """The compute capability, such as `8.0`, or nothing."""
    major, minor = (
        launch.metrics.get(f"device__attribute_compute_capability_{p}", math.nan) for p in ("major", "minor")
    )
    if stated := re.fullmatch(r"(\d{1,2})(?:[.,](\d)0*)?", launch.facts.get("cc", "")):
        return f"{stated[1]}.{stated[2] or 0}"
    return "" if math.isnan(major + minor) else f"{major:.0f}.{minor:.0f}"


class _Totals:
    """A counter's total over one launch, from the counter or from a rate of it."""

    def __init__(self, metrics: Mapping[str, float]) -> None:
        self.metrics = metrics
        cycles, hertz = metrics.get("sm__cycles_elapsed.avg", math.nan), clock(metrics)
        stated = (metrics.get(metric, math.nan) for metric in (DURATION, OTHER_DURATION))
        self.seconds = _first(*stated, cycles / hertz if hertz else math.nan)
        self.cycles = _first(cycles, hertz * self.seconds)

    def __call__(self, counter: str) -> float:
        get = self.metrics.get
        total = get(f"{counter}.sum", math.nan)
        if math.isnan(total) and counter.startswith("sm__"):
            total = get(f"{counter}.sum.per_cycle_elapsed", math.nan) * self.cycles
        return get(f"{counter}.sum.per_second", math.nan) * self.seconds if math.isnan(total) else total

    def has(self, counter: str) -> bool:
        return any(f"{counter}.sum{rate}" in self.metrics for rate in ("", ".per_cycle_elapsed", ".per_second"))

    def from_rate(self, counter: str) -> bool:
        return f"{counter}.sum" not in self.metrics and self(counter) > 0


def count(launch: Launch) -> Counts:
    total = _Totals(launch.metrics)
    counts = Counts(total.seconds, _bytes(total), tensor_instructions=total(TENSOR_INSTRUCTIONS))
    failed = []
    for precision, weights in INSTRUCTIONS.items():
        for instruction, weight in weights.items():
            if not total.has(metric := instruction_metric(instruction)):
                continue
            if math.isnan(executed := total(metric)):
                failed.append(metric)
                continue
            counts.flops[precision, False] = counts.flops.get((precision, False), 0.0) + weight * executed
            counts.counters.add(instruction)
            counts.exact &= not total.from_rate(metric)
    names = {name.partition(".")[0] for name in launch.metrics if name.startswith("sm__ops_path")}
    counters = {path: name for name in sorted(names) if (path := tensor_path(name)) and total.has(name)}
    failed += [name for name in counters.values() if math.isnan(total(name))]
    counts.exact &= not any(map(total.from_rate, counters.values()))
    operations = {path: done for path, name in counters.items() if not math.isnan(done := total(name))}
    _add_tensor_work(counts, operations, launch, total)
    if failed and counts.flops:
        counts.undercounted = f"{failed[0]} has no usable value."
    elif not counts.undercounted and counts.flops and not any(counts.flops.values()) and "ffma" not in counts.counters:
        counts.undercounted = "Every counter that was collected is zero, and FP32 instructions were not counted."
    _refuse_if_needed(launch, counts, total)
    counts.occupancy, counts.possible_occupancy = (
        launch.metrics.get(key, math.nan) for key in (OCCUPANCY, POSSIBLE_OCCUPANCY)
    )
    counts.stalls = _main_stalls(launch.metrics)
    return counts


def _refuse_if_needed(launch: Launch, counts: Counts, total: _Totals) -> None:
    for metric, error in launch.unreadable.items():
        counter = metric.partition(".")[0]
        if ".sum" not in metric or metric.endswith(".peak_sustained") or total.has(counter):
            continue
        if metric == DURATION:
            needed = math.isnan(counts.seconds)
        elif counter.startswith("dram__"):
            needed = MEMORY not in counts.bytes and "cycles" not in counter
        elif path := tensor_path(counter):
            needed = not counts.flops.get((path.precision or "", True))
        else:
            needed = "_inst_executed_op_" in counter
        if needed:
            raise error


def _main_stalls(metrics: Mapping[str, float]) -> str:
    """The reasons for which warps wait longest, with their shares where the file has all that they are shares of."""
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for metric, value in metrics.items():
        if metric.startswith(STALL) and value >= 0:
            _, family, reason = metric.split(" ", 2)
            families[family][reason] = value
    if not families:
        return ""
    family, reasons = max(families.items(), key=lambda item: (len(item[1]) >= _EVERY_STALL, item[0] != "samples"))
    whole = 100 if family == "percent" else sum(reasons.values())
    if not whole or (family != "percent" and len(reasons) < _EVERY_STALL):
        return ""
    main = sorted((reason for reason in reasons if reason != "selected"), key=lambda reason: -reasons[reason])[:2]
    shares = {reason.replace("_", " "): reasons[reason] / whole for reason in main}
    return " and ".join(stall_text(reason, share) for reason, share in shares.items() if share >= 0.05)


def _bytes(total: _Totals) -> dict[str, float]:
    def both_ways(counter: str) -> float:
        return total(f"{counter}_read") + total(f"{counter}_write")

    found = {
        "l1": _first(total("l1tex__t_bytes"), SECTOR_BYTES * total("l1tex__t_sectors")),
        "l2": _first(total("lts__t_bytes"), SECTOR_BYTES * total("lts__t_sectors")),
        MEMORY: _first(
            total.metrics.get("dram__bytes.sum", math.nan),
            sum(total.metrics.get(f"dram__bytes_{way}.sum", math.nan) for way in ("read", "write")),
            total("dram__bytes"),
            both_ways("dram__bytes"),
            SECTOR_BYTES * _first(total("dram__sectors"), both_ways("dram__sectors")),
        ),
    }
    return {role: amount for role, amount in found.items() if not math.isnan(amount)}


def _by_source(operations: Mapping[TensorPath, float]) -> dict[TensorPath, float]:
    """Each operation once. The counters nest: by type, by instruction, by result type and by sparsity."""
    busy = [path for path, done in operations.items() if done]
    families: dict[TensorPath, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for path in busy:
        if not any(map(path.within, busy)):
            families[TensorPath("", path.source, "", "")][bool(path.instruction)] += operations[path]
    return {path: max(sums) for path, sums in families.items()}


def _add_tensor_work(counts: Counts, operations: Mapping[TensorPath, float], launch: Launch, total: _Totals) -> None:
    instructions, activity = counts.tensor_instructions, _largest(launch, TENSOR_ACTIVITY, TENSOR_BUSY, TC_BUSY)
    name = launch.facts.get("name") or launch.facts.get("function", "")
    if operations or not math.isnan(_first(instructions, activity)):
        counts.counters.add("tensor")
    counts.flops.update({(path.precision, True): 0.0 for path in operations if path.precision})
    for path, done in _by_source(operations).items():
        if path.precision:
            counts.flops[path.precision, True] += done
        else:
            counts.undercounted = f"It did {done:,.0f} tensor operations on {path.source}, which has no roof here."
    if any(done and path.sparsity == "_sparsity_on" for path, done in operations.items()):
        counts.note = "It uses structured sparsity, so it can lie above the dense roof."
    if any(operations.values()):
        return
    if capability(launch) == "7.0" and not math.isnan(instructions):
        counts.flops["fp16", True] = VOLTA_FLOPS * instructions
        counts.exact &= not total.from_rate(TENSOR_INSTRUCTIONS)
    elif instructions > 0 and instructions == -(-total(instruction_metric("hfma")) // 32):
        # Data-centre GPUs issue HFMA2 on the tensor pipe: one instruction for a warp of 32 threads.
        counts.note = "Its tensor-pipe instructions match its FP16 multiply-adds, which are counted."
    elif _covers_every_type(operations) and not _TENSOR_KERNEL.search(name):
        return
    elif (instructions > 0 or activity > 0) and (slight := _too_slight_to_bind(launch, counts)):
        counts.note = slight
    elif (busy := _largest(launch, TENSOR_BUSY, TC_BUSY)) > _CLEAR_MARGIN * (memory := _memory_busy(launch, counts)):
        counts.undercounted = (
            f"The file does not count its tensor work. That pipe was busy {busy:.3g}% of the time and the memory "
            f"{memory:.3g}%, so compute binds."
        )
    elif instructions > 0:
        counts.undercounted = f"It ran {instructions:,.0f} tensor instructions, whose FLOPs the file does not give."
    elif activity > 0 and (instructions != 0 or capability(launch).startswith(_WITH_TC_PIPE)):
        counts.undercounted = "Its tensor pipe was active, and the file does not count that work."
    elif math.isnan(_first(instructions, activity)) and _TENSOR_KERNEL.search(name):
        counts.undercounted = "Its name is a tensor-core kernel's, and the file does not count that work."


def _largest(launch: Launch, *metrics: str) -> float:
    return max((value for metric in metrics if (value := launch.metrics.get(metric, math.nan)) >= 0), default=math.nan)


@lru_cache(maxsize=16)
def _preset_bandwidth(device: str) -> float:
    return preset.bandwidth(MEMORY) if (preset := match_device(device)) else math.nan


def _memory_busy(launch: Launch, counts: Counts) -> float:
    """In per cent of the launch's time."""
    if (stated := launch.metrics.get(DRAM_BUSY, math.nan)) >= 0:
        return stated
    peak = launch.metrics.get("dram__bytes.sum.peak_sustained", math.nan) * clock(launch.metrics, "dram")
    most = counts.seconds * (peak if peak > 0 else _preset_bandwidth(launch.facts.get("device", "")))
    return 100 * counts.bytes.get(MEMORY, math.nan) / most if most > 0 else math.nan


def _too_slight_to_bind(launch: Launch, counts: Counts) -> str:
    """A note, where the tensor pipe's busy time shows that its uncounted work needs far less time than the memory."""
    needs = (TENSOR_BUSY, TC_BUSY) if capability(launch).startswith(_WITH_TC_PIPE) else (TENSOR_BUSY,)
    busy, memory = _largest(launch, TENSOR_BUSY, TC_BUSY), _memory_busy(launch, counts)
    if not (all(launch.metrics.get(metric, math.nan) >= 0 for metric in needs) and busy < memory / _CLEAR_MARGIN):
        return ""
    return (
        f"{UNCOUNTED_TENSOR_WORK} That pipe was busy {busy:.2g}% of the time and the memory {memory:.3g}%, "
        "so it cannot change the verdict on this GPU."
    )


def _covers_every_type(paths: Iterable[TensorPath]) -> bool:
    """Every GPU has counters for at least this many types. Fewer were picked by hand, and may miss the one used."""
    return len({path.source for path in paths}) >= 5
