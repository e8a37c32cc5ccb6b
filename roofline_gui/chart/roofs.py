"""Which roofs there are to draw."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from roofline_gui.analysis.subject import NOTABLE_SHARE
from roofline_gui.chart.dots import Dots
from roofline_gui.chart.options import Options
from roofline_gui.core.display import format_quantity, significant
from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Floats, Mask
from roofline_gui.core.machine import MEMORY, Machine, in_role_order, positive
from roofline_gui.core.precision import PRECISIONS, fall_back, precision_label
from roofline_gui.core.roofline import Results
from roofline_gui.core.units import Kind
from roofline_gui.document.snapshot import Snapshot


class Weight(Enum):
    USED = auto()
    IDLE = auto()
    """No kernel needs it, so it limits nothing yet."""
    MINOR = auto()
    """The kernels that need it take too little of the time for it to matter."""
    CEILING = auto()
    OTHER = auto()
    """Another machine's, or the baseline's."""


@dataclass(frozen=True)
class Roof:
    key: str
    """The figure's key on the Machines sheet."""
    name: str
    value: float
    """FLOP/s or B/s, after derating."""
    weight: Weight
    derating: float = 1.0
    source: str = ""
    estimate: bool = False
    owner: int | None = None
    """For another machine's roof, a number that it shares with that machine's other roof."""
    machine: str = ""
    """That machine's name."""
    spare: bool = False
    """Whether it would only crowd the table's dots."""

    @property
    def flat(self) -> bool:
        return not self.key.startswith("bandwidth")

    @property
    def kind(self) -> Kind:
        return Kind.RATE if self.flat else Kind.BANDWIDTH

    @property
    def bound(self) -> str:
        """Whose colour it has."""
        return "compute" if self.flat else MEMORY if self.weight is Weight.CEILING else field_key(self.key).member

    @property
    def level(self) -> float:
        return math.log10(self.value)

    @property
    def figure(self) -> str:
        """As a data sheet has it, with no zeros at the end."""
        share = "" if self.derating == 1 else " sustained"
        value = re.sub(r"(\.\d*[1-9])0+ |\.0+ ", r"\1 ", format_quantity(self.value, self.kind))
        return f"{value}{share}{' (est.)' if self.estimate else ''}"


def peaks_in_use(results: Results) -> list[str]:
    """The precisions that kernels are judged against, the one with most FLOPs first; else the document's."""
    usual = fall_back(results.precision, results.machine.peaks)
    if results.kernels.precision.max(initial=-1) >= 0:
        rows = results.classified & (results.work > 0) & (results.used_precision >= 0)
        with np.errstate(over="ignore"):
            work = np.bincount(results.used_precision[rows], (results.work * results.kernels.launches)[rows])
        if used := [PRECISIONS[code] for code in np.argsort(-work, kind="stable") if work[code] > 0]:
            return used
    return [usual] if usual else []


@np.errstate(all="ignore")
def minor_roofs(dots: Dots, peaks: Sequence[str], tiers: Sequence[str]) -> set[str]:
    """The keys of those of `peaks` and `tiers` that carry no notable share of the kernels' time.

    A tier carries the time that its bytes take, and a peak the time of the kernels that are judged against it.
    Memory and the first peak always count, so that a roofline is left.
    """
    results, minor = dots.results, set[str]()

    def is_minor(part: Floats, rows: Mask, whole: Floats) -> bool:
        return bool(np.nansum(part[rows]) < NOTABLE_SHARE * np.nansum(whole[dots.drawn]))

    for name in peaks[1:]:
        rows = dots.drawn & (results.work > 0) & (results.used_precision == PRECISIONS.index(name))
        minor |= {f"peak.{name}"} if is_minor(dots.time, rows, dots.time) else set()
    for role in (role for role in tiers if role != MEMORY and len(tiers) > 1):
        if is_minor(results.times[role] * results.kernels.launches, dots.drawn, results.total_time):
            minor.add(f"bandwidth.{role}")
    return minor


def machine_roofs(
    snapshot: Snapshot, peaks: Collection[str], tiers: Collection[str], minor: Collection[str] | None = None
) -> list[Roof]:
    """Every usable roof of the active machine: `peaks` and `tiers` are those in use.

    Behind a table, `minor` has the keys of those that hardly matter, and tiers that matter little or nothing are spare.
    """
    machine, sheet = snapshot.machine, snapshot.book.machines
    figures = machine.figures()

    def roof(key: str, name: str, weight: Weight, derating: float = 1.0) -> Roof:
        place = sheet.address(key)[1:]
        value = positive(figures[key]) * positive(derating)
        weight = Weight.MINOR if key in (minor or ()) else weight
        spare = minor is not None and weight in (Weight.IDLE, Weight.MINOR)
        return Roof(key, name, value, weight, derating, sheet.source(*place), sheet.is_estimate(*place), spare=spare)

    def weight(used: bool) -> Weight:
        return Weight.USED if used else Weight.IDLE

    roofs = [
        roof(f"peak.{name}", precision_label(name), weight(name in peaks), machine.sustained_compute)
        for name in dict.fromkeys([*peaks, *PRECISIONS])
        if name in machine.peaks
    ]
    roofs += [
        roof(f"bandwidth.{role}", machine.label(role), weight(role in tiers), machine.sustained_bandwidth)
        for role in in_role_order(machine.tiers)
    ]
    roofs += [roof(f"ceiling.{name}", name, Weight.CEILING) for name in machine.ceilings]
    roofs += [roof(f"bandwidth_ceiling.{name}", name, Weight.CEILING) for name in machine.bandwidth_ceilings]
    return [each for each in roofs if 0 < each.value < math.inf]


def on_request(roof: Roof) -> bool:
    """Whether it is drawn only where the user asks for it."""
    return roof.spare or (roof.flat and roof.weight is Weight.IDLE)


def is_shown(roof: Roof, options: Options) -> bool:
    return roof.key in options.peaks if on_request(roof) else roof.key not in options.hidden


def toggled(roof: Roof, options: Options) -> dict[str, tuple[str, ...]]:
    """The change of options that hides a roof which is shown, or shows one which is hidden."""
    name, keys = ("peaks", options.peaks) if on_request(roof) else ("hidden", options.hidden)
    return {name: tuple(sorted({*keys} ^ {roof.key}))}


def other_roofs(machine: Machine, precision: str, name: str, owner: int) -> Iterator[Roof]:
    """The compute and memory roofs of a machine that is not the active one."""
    used = fall_back(precision, machine.peaks) or precision
    for key, label, value, derating in (
        (f"peak.{used}", precision_label(used), machine.peak(used), machine.sustained_compute),
        (f"bandwidth.{MEMORY}", "", machine.bandwidth(MEMORY), machine.sustained_bandwidth),
    ):
        if 0 < value < math.inf:
            source = machine.sources.get(key)
            estimate = source is not None and source.estimate
            title = name if label in re.split(r"[\s,()]+", name) else f"{name} {label}".strip()
            yield Roof(key, title, value, Weight.OTHER, derating, str(source or ""), estimate, owner, name)


def roof_names(roofs: Collection[Roof]) -> dict[Roof, list[str]]:
    """The roofs to label, each with the names that its label carries. Other machines' roofs that coincide share one,
    and need none on a roof of the active machine."""
    names = {roof: [roof.name] for roof in roofs if roof.weight is not Weight.OTHER}
    if len(names) == len(roofs):
        return names
    labelled = {format_quantity(roof.value, roof.kind): roof for roof in names if roof.weight is Weight.USED}
    for roof in (roof for roof in roofs if roof.weight is Weight.OTHER):
        first = labelled.setdefault(format_quantity(roof.value, roof.kind), roof)
        # A what-if goes without saying where it leaves its original's roof alone.
        if first.weight is Weight.OTHER and not roof.machine.startswith(f"{first.machine}, "):
            names.setdefault(first, []).append(roof.name)
    return names


def without_maker(name: str) -> str:
    """`H200, FP8` for `NVIDIA H200, FP8`. Any other first word may be all that tells two machines apart."""
    return re.sub(r"^(NVIDIA|AMD Instinct|AMD|Intel|Google) ", "", name)


def describe_roof(roof: Roof, peak: Roof | None) -> str:
    lines = [f"{roof.name}: {format_quantity(roof.value, roof.kind)}"]
    if roof.derating != 1:
        lines.append(f"{roof.derating * 100:.4g}% of {format_quantity(roof.value / roof.derating, roof.kind)}")
    if peak and not roof.flat and roof.owner is None:
        lines.append(f"Ridge point with {peak.name}: {significant(peak.value / roof.value)} FLOP/B")
    if roof.weight is Weight.IDLE:
        lines.append("No kernel uses it, so it limits nothing yet.")
    if roof.weight is Weight.MINOR:
        lines.append(f"It accounts for less than {NOTABLE_SHARE:.0%} of the time.")
    if roof.weight is Weight.CEILING:
        lines.append("This ceiling is drawn for reference. It changes no result.")
    return "\n".join([*lines, roof.source or "No source is recorded for this figure."])
