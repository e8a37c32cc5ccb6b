"""Nsight Compute's CSV or text, as a row for each launch or each run of like launches."""

import math
import re
from collections import Counter
from pathlib import Path

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.precision import precision_label
from roofline_gui.formats.imported import Imported, ReadOptions, Report
from roofline_gui.formats.profiles import printed
from roofline_gui.formats.profiles.folding import Folds
from roofline_gui.formats.profiles.nsight_counts import (
    INSTRUCTIONS,
    UNCOUNTED_TENSOR_WORK,
    capability,
    count,
    instruction_metric,
)
from roofline_gui.formats.profiles.nsight_layouts import Launch, Launches, OutOfOrder
from roofline_gui.formats.profiles.nsight_roofs import own_roofs
from roofline_gui.formats.profiles.nsight_values import DURATION, DecimalComma, Numbers
from roofline_gui.formats.profiles.recipes import BYTE_METRICS, NSIGHT_COMPUTE, nsight_compute, only_times
from roofline_gui.formats.profiles.recipes import conversion_advice as conversion_advice
from roofline_gui.formats.profiles.rows import chosen_device, listed, measured_on
from roofline_gui.formats.profiles.source import lines, untagged

COLLECT = NSIGHT_COMPUTE
_BASIC = {precision: [name for name in names if not name.endswith("2")] for precision, names in INSTRUCTIONS.items()}
_SHARED_MEMORY = ("7.2", "8.7", "11.0", "12.1")
"""The compute capabilities of Xavier, Orin, Thor and GB10, which use the CPU's memory and have no DRAM counters."""


def _size(text: str) -> str:
    """`(256, 1, 1)` and `  256,    1,    1` as `256×1×1`. An older file has one number, which may be grouped."""
    parts = re.split(r",\s+|(?<=\d)x", text.strip("() "))
    return "×".join(parts) if len(parts) > 1 else text


class _Profile(Folds):
    """What is kept of a file: its rows, and what the report needs."""

    def __init__(self, fold: bool) -> None:
        super().__init__(fold)
        self.devices = Counter[str]()
        self.longest: dict[str, tuple[float, Launch]] = {}
        """By device. Clocks are measured badly over a short launch."""
        self.failed = 0
        self.averaged = False

    def add_launch(self, launch: Launch) -> None:
        counts, facts = count(launch), launch.facts
        device, seconds = facts.get("device", ""), counts.seconds if counts.seconds > 0 else 0.0
        if device:
            self.devices[device] += 1
        if device not in self.longest or seconds > self.longest[device][0]:
            self.longest[device] = seconds, launch
        self.failed += any(math.isnan(value) for metric, value in launch.metrics.items() if "__" in metric)
        self.averaged |= "count" in facts
        name = facts.get("name") or facts.get("function") or f"Kernel on line {launch.line}"
        launches = max(1.0, float(re.sub(r"[.,]00?$|[^0-9]", "", facts.get("count", ""))[:15] or 1))
        self.add(name, _size(facts.get("grid", "")), _size(facts.get("block", "")), device, counts, launches)

    @property
    def byte_metrics(self) -> tuple[str, ...]:
        """Those that its GPU has."""
        shares_memory = any(capability(launch) in _SHARED_MEMORY for _, launch in self.longest.values())
        return BYTE_METRICS[1:] if shares_memory else BYTE_METRICS


def read(path: Path, options: ReadOptions) -> Imported:
    decimal, gather = None, False
    while True:
        launches, profile = Launches(Numbers(decimal), gather), _Profile(options.fold)
        try:
            for launch in launches.read(untagged(lines(path, options.progress))):
                profile.add_launch(launch)
        except DecimalComma:
            decimal = ","
        except OutOfOrder:
            gather = True
        else:
            return _imported(launches, profile)


def _imported(launches: Launches, profile: _Profile) -> Imported:
    _refuse_if_useless(launches, profile)
    rows = profile.rows("tensor")
    report = _report(launches, profile)
    device = chosen_device(profile.devices, report)
    longest = profile.longest[device or ""][1]
    gpu = f"GPU, which has compute capability {cc}" if (cc := capability(longest)) else "GPU"
    return measured_on(rows, report, device, f"The file does not name its {gpu}.", own_roofs(longest, device))


def _missing_metrics(profile: _Profile) -> dict[str, str]:
    firsts = [fold.first for fold in profile.folds]
    names = ",".join(name for names in _BASIC.values() for name in names)
    missing = {
        "FLOP counts": f"{instruction_metric('{' + names + '}')}.sum, or sm__ops_path_tensor_src_*.sum",
        "bytes": listed(profile.byte_metrics, "or"),
        "duration": DURATION,
    }
    has = (any(c.flops for c in firsts), any(c.bytes for c in firsts), any(c.seconds > 0 for c in firsts))
    return {what: metrics for (what, metrics), present in zip(missing.items(), has, strict=True) if not present}


def _raw_page_advice(launches: Launches, profile: _Profile) -> str:
    lacks_them = launches.layout in ("long", "summary", "text") and not profile.failed
    is_summary = profile.averaged or launches.layout == "summary"
    how = ", and without --print-summary" if is_summary else ": the details page leaves them out"
    return f"From a report that has them, export with --page raw{how}." * lacks_them


def _refuse_if_useless(launches: Launches, profile: _Profile) -> None:
    said = f" Nsight Compute reported: {' / '.join(launches.errors)}" if launches.errors else ""
    said += "".join(f" Line {line} is cut short." for line in launches.cut_lines[-1:])
    metrics = BYTE_METRICS[1:] if re.search(r"find metric \S*dram__", said) else profile.byte_metrics
    collect = f"\n\nThis collects all that a roofline needs:\n  {nsight_compute(metrics)}"
    if not profile.folds and launches.layout != "summary":
        raise RooflineError(f"it is Nsight Compute's output, but lists no kernel launch.{said}{collect}")
    if len(missing := _missing_metrics(profile)) > 1 and "duration" in missing:
        cause = "are missing or have no value (nan), as after a failed launch" if profile.failed else "are missing"
        raise RooflineError(
            f"it is a Nsight Compute profile without roofline metrics.{said}\n\nThese {cause}:\n  "
            + "\n  ".join(f"{what}: {metrics}" for what, metrics in missing.items())
            + f"{collect}\n\n{_raw_page_advice(launches, profile)}".rstrip()
        )


def _report(launches: Launches, profile: _Profile) -> Report:
    report, folds = profile.report("Nsight Compute"), profile.folds
    collect, missing = nsight_compute(profile.byte_metrics), _missing_metrics(profile)
    if lacks := [what for what in missing if what != "duration"]:
        report.skipped += filter(None, [only_times(collect, " or ".join(lacks)), _raw_page_advice(launches, profile)])
    if profile.averaged:
        report.assumed.append("The file holds averages by kernel and grid, which may mix launches of several shapes.")
    if cell := launches.numbers.doubtful:
        report.assumed.append(f"The point in {cell} is taken as a decimal point; nothing else in the file settles it.")
    if not all(fold.first.exact for fold in folds):
        report.read.append("FLOPs come from rates per cycle, which the file rounds to two decimals.")
    lacking = [
        precision_label(precision) if set(names).isdisjoint(profile.counters) else name.upper()
        for precision, names in _BASIC.items()
        for name in names
        if name not in profile.counters
    ]
    lacking += [] if "tensor" in profile.counters else ["tensor-core"]
    if lacking and "FLOP counts" not in missing:
        report.assumed.append(
            f"The file has no counts of {listed(dict.fromkeys(lacking), 'or')} instructions, "
            "so any such work is missing from the FLOPs."
        )
    if under := sum(bool(fold.first.undercounted and fold.first.flops) for fold in folds):
        report.skipped.append(
            f"Work that cannot be counted leaves {counted(under, 'row')} undercounted, with no confident verdict. "
            f"With a recent Nsight Compute, this counts it: {collect}"
        )
    if slight := sum(fold.first.note.startswith(UNCOUNTED_TENSOR_WORK) and bool(fold.first.flops) for fold in folds):
        report.assumed.append(
            f"The FLOPs of {counted(slight, 'row')} lack some tensor work, too little to change a verdict on this GPU."
        )
    without_dram = sum(MEMORY not in fold.first.bytes for fold in folds)
    if without_dram and profile.byte_metrics != BYTE_METRICS:
        report.assumed.insert(0, "This GPU has no DRAM counters, so type each kernel's data.")
    elif without_dram and "bytes" not in missing:
        report.skipped.append(f"DRAM bytes (dram__bytes.sum) are missing from {counted(without_dram, 'row')}.")
    if untimed := sum(math.isnan(fold.first.seconds) for fold in folds):
        report.skipped.append(f"The duration ({DURATION}) is missing from {counted(untimed, 'row')}.")
    if profile.failed:
        report.skipped.append(f"Some metrics are nan or not a number in {profile.failed:,} of the launches.")
    printed.report_unread(launches.cut_lines, report)
    if launches.errors:
        report.skipped.append(f"Launches may be missing. Nsight Compute reported: {' / '.join(launches.errors)}")
    return report
