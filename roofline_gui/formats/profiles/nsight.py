"""Nsight Compute's CSV, as a row for each launch or each run of like launches."""

import math
import re
import shlex
from collections import Counter, deque
from dataclasses import dataclass
from pathlib import Path

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError, check_size
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.precision import PRECISIONS, precision_label
from roofline_gui.formats.imported import Imported, ReadOptions, Report
from roofline_gui.formats.profiles.kernel_names import kind_by_name
from roofline_gui.formats.profiles.nsight_counts import INSTRUCTIONS, Counts, capability, count, instruction_metric
from roofline_gui.formats.profiles.nsight_layouts import Launch, Launches, OutOfOrder
from roofline_gui.formats.profiles.nsight_roofs import own_roofs
from roofline_gui.formats.profiles.nsight_values import DURATION, DecimalComma, Numbers
from roofline_gui.formats.profiles.rows import Row, chosen_device, listed, measured_on
from roofline_gui.formats.profiles.source import lines

_BYTE_METRICS = ("dram__bytes.sum", "lts__t_bytes.sum", "l1tex__t_bytes.sum")
COLLECT = (
    f"ncu --set roofline --metrics {','.join(_BYTE_METRICS)},sm__inst_executed_pipe_tensor.sum"
    " --csv --page raw --print-units base --log-file profile.csv ./your-program"
)
_BASIC = {precision: [name for name in names if not name.endswith("2")] for precision, names in INSTRUCTIONS.items()}

_RATE_TOLERANCE = 0.01
"""FLOPs that come from a rate and a clock, each rounded to two decimals, differ this much for the same work."""
_BYTES_TOLERANCE = 0.05
"""Traffic varies with what the caches held. Past this, launches are taken to have different shapes."""
_STRAY_SHARE = 0.001
"""A difference on one tier that is this small beside the busiest tier's bytes is noise."""
_SHAPES_TRIED = 64
"""How many of the latest rows with its name and grid a launch is compared with, which keeps reading linear."""


def conversion_advice(path: Path) -> str:
    source, target = (shlex.quote(str(name)) for name in (path, path.with_suffix(".csv")))
    if source == target:
        target = "profile.csv"
    return (
        "it is Nsight Compute's binary report. Convert it, and open the CSV:\n"
        f"  ncu --import {source} --csv --page raw --print-units base > {target}"
    )


@dataclass
class _Fold:
    """Launches of one shape, with their figures summed."""

    name: str
    grid: str
    block: str
    first: Counts
    launches: float
    sums: dict[str | tuple[str, bool], float]

    def takes(self, counts: Counts) -> bool:
        first, stray = self.first, _STRAY_SHARE * max(self.first.bytes.values(), default=0)
        tolerance = 0 if first.exact and counts.exact else _RATE_TOLERANCE
        pairs = [(amount, counts.flops[kind]) for kind, amount in first.flops.items()]
        if not math.isnan(first.tensor_instructions):
            pairs.append((first.tensor_instructions, counts.tensor_instructions))
        return all(math.isclose(*pair, rel_tol=tolerance) for pair in pairs) and all(
            math.isclose(amount, counts.bytes[role], rel_tol=_BYTES_TOLERANCE, abs_tol=stray)
            for role, amount in first.bytes.items()
        )

    def row(self, kinds: list[tuple[str, bool]]) -> Row:
        mean = {key: amount / self.launches for key, amount in self.sums.items()}
        by_precision = dict.fromkeys((precision for precision, _ in self.first.flops), 0.0)
        for kind in self.first.flops:
            by_precision[kind[0]] += mean[kind]
        flops = sum(by_precision.values()) if by_precision else None
        precision = max(by_precision, key=by_precision.__getitem__) if flops else None
        notes = [self.first.note]
        if precision == "fp16" and not mean.get(("fp16", True)):
            notes.append("Its FP16 work is outside the tensor cores, where a data sheet's FP16 peak is out of reach.")
        return {
            "name": self.name,
            "flops": flops,
            **{f"bytes.{role}": mean[role] for role in self.first.bytes},
            "time": mean["time"],
            "count": self.launches,
            "precision": precision,
            "kind": kind_by_name(self.name),
            "undercounted": self.first.undercounted,
            "note": " ".join(filter(None, notes)),
            **{f"own.{_title(*kind)} (GFLOP)": mean.get(kind, math.nan) / 1e9 for kind in kinds},
            "own.Tensor instructions": self.first.tensor_instructions or None,
            "own.Grid": self.grid,
            "own.Block": self.block,
        }


def _title(precision: str, tensor: bool) -> str:
    return precision_label(precision).removesuffix(" tensor") + (" tensor" if tensor else "")


def _size(text: str) -> str:
    """`(256, 1, 1)` and `  256,    1,    1` as `256×1×1`. An older file has one number, which may be grouped."""
    parts = re.split(r",\s+|(?<=\d)x", text.strip("() "))
    return "×".join(parts) if len(parts) > 1 else text


class _Profile:
    """What is kept of a file: its rows, and what the report needs."""

    def __init__(self, fold: bool) -> None:
        self.folds: list[_Fold] = []
        self.devices = Counter[str]()
        self.longest: dict[str, tuple[float, Launch]] = {}
        """By device. Clocks are measured badly over a short launch."""
        self.counters: set[str] = set()
        self.failed = 0
        self._recent: dict[tuple[object, ...], deque[_Fold]] | None = {} if fold else None

    def add(self, launch: Launch) -> None:
        counts, facts = count(launch), launch.facts
        device, seconds = facts.get("device", ""), counts.seconds if counts.seconds > 0 else 0.0
        if device:
            self.devices[device] += 1
        if device not in self.longest or seconds > self.longest[device][0]:
            self.longest[device] = seconds, launch
        self.failed += any(map(math.isnan, launch.metrics.values()))
        self.counters |= counts.counters
        name = facts.get("name") or facts.get("function") or f"Kernel on line {launch.line}"
        grid, block = _size(facts.get("grid", "")), _size(facts.get("block", ""))
        launches = max(1.0, float(re.sub(r"[^0-9]", "", facts.get("count", ""))[:15] or 1))
        figures: dict[str | tuple[str, bool], float] = {"time": counts.seconds}
        figures.update(counts.flops.items())
        figures.update(counts.bytes.items())
        fold = _Fold(name, grid, block, counts, 0.0, dict.fromkeys(figures, 0.0))
        if self._recent is None:
            self.folds.append(fold)
        else:
            blank = math.isnan(counts.seconds), math.isnan(counts.tensor_instructions), not counts.undercounted
            work = tuple(counts.flops.values()) if counts.exact else ()
            like = (name, grid, block, device, tuple(figures), frozenset(counts.counters), blank, work)
            recent = self._recent.setdefault(like, deque(maxlen=_SHAPES_TRIED))
            if same := next((other for other in recent if other.takes(counts)), None):
                fold = same
            else:
                recent.appendleft(fold)
                self.folds.append(fold)
        check_size(len(self.folds))
        fold.launches += launches
        for key, amount in figures.items():
            fold.sums[key] += launches * amount


def read(path: Path, options: ReadOptions) -> Imported:
    decimal, gather = None, False
    while True:
        launches, profile = Launches(Numbers(decimal), gather), _Profile(options.fold)
        try:
            for launch in launches.read(lines(path, options.progress)):
                profile.add(launch)
        except DecimalComma:
            decimal = ","
        except OutOfOrder:
            gather = True
        else:
            return _imported(launches, profile)


def _imported(launches: Launches, profile: _Profile) -> Imported:
    _refuse_if_useless(launches, profile)
    _mark_incomplete(profile)
    kinds = {kind for fold in profile.folds for kind in fold.first.flops if fold.sums[kind]}
    split = sorted(kinds, key=lambda kind: (PRECISIONS.index(kind[0]), kind[1]))
    rows = [fold.row(split) for fold in profile.folds]
    report = _report(launches, profile)
    device = chosen_device(profile.devices, report)
    longest = profile.longest[device or ""][1]
    gpu = f"GPU, which has compute capability {cc}" if (cc := capability(longest)) else "GPU"
    return measured_on(rows, report, device, f"The file does not name its {gpu}.", own_roofs(longest, device))


def _refuse_if_useless(launches: Launches, profile: _Profile) -> None:
    said = f" Nsight Compute reported: {' / '.join(launches.errors)}" if launches.errors else ""
    collect = f"\n\nThis collects all that a roofline needs:\n  {COLLECT}"
    if not profile.folds:
        cause = "no kernel launch was profiled" if launches.layout else "no kernel was profiled, or --csv was not given"
        raise RooflineError(f"it is Nsight Compute's output, but has no CSV rows: {cause}.{said}{collect}")
    firsts, missing = [fold.first for fold in profile.folds], []
    if not any(counts.flops for counts in firsts):
        names = ",".join(name for names in _BASIC.values() for name in names)
        missing.append(f"FLOP counts: {instruction_metric('{' + names + '}')}.sum, or sm__ops_path_tensor_src_*.sum")
    if not any(counts.bytes for counts in firsts):
        missing.append(f"bytes: {listed(_BYTE_METRICS, 'or')}")
    if missing:
        if all(math.isnan(counts.seconds) for counts in firsts):
            missing.append(f"duration: {DURATION}")
        cause = "are missing or have no value (nan), as after a failed launch" if profile.failed else "are missing"
        if launches.layout in ("long", "summary") and not profile.failed:
            collect += "\n\nFrom a report that has them, export with --page raw: the details page leaves them out."
        raise RooflineError(
            f"it is a Nsight Compute profile without roofline metrics.{said}\n\nThese {cause}:\n  "
            + "\n  ".join(missing)
            + collect
        )


def _mark_incomplete(profile: _Profile) -> None:
    """A launch with fewer counters than the rest was cut short, or profiled another way."""
    for counts in (fold.first for fold in profile.folds):
        if counts.flops and not counts.undercounted and (lacking := profile.counters - counts.counters):
            counts.undercounted = f"It lacks counters that other launches have: {listed(sorted(lacking))}."


def _report(launches: Launches, profile: _Profile) -> Report:
    report, folds = Report(), profile.folds
    total = round(sum(fold.launches for fold in folds))
    report.read.append(f"Nsight Compute CSV: {total:,} launch{'es' * (total != 1)} in {counted(len(folds), 'row')}.")
    if total > len(folds):
        report.read.append("Launches with the same name, grid and work share a row, which holds their means.")
    if launches.layout == "summary":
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
    if lacking:
        report.assumed.append(
            f"The file has no counts of {listed(dict.fromkeys(lacking), 'or')} instructions, "
            "so any such work is missing from the FLOPs."
        )
    if under := sum(bool(fold.first.undercounted) for fold in folds):
        report.skipped.append(
            f"Work that cannot be counted leaves {counted(under, 'row')} undercounted, with no confident verdict. "
            f"With a recent Nsight Compute, this counts it: {COLLECT}"
        )
    for what, number in (
        ("DRAM bytes (dram__bytes.sum) are", sum(MEMORY not in fold.first.bytes for fold in folds)),
        (f"The duration ({DURATION}) is", sum(math.isnan(fold.first.seconds) for fold in folds)),
    ):
        if number:
            report.skipped.append(f"{what} missing from {counted(number, 'row')}.")
    if profile.failed:
        report.skipped.append(f"Some metrics are nan or not a number in {profile.failed:,} of the launches.")
    if launches.cut_lines:
        where = f"line{'s' * (len(launches.cut_lines) > 1)} {listed(map(str, launches.cut_lines))}"
        report.skipped.append(f"Left out incomplete rows, on {where}.")
    if launches.errors:
        report.skipped.append(f"Launches may be missing. Nsight Compute reported: {' / '.join(launches.errors)}")
    return report
