"""Advice as plain data, and as lines of text and JSON."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from roofline_gui.core.display import format_quantity, percent, significant
from roofline_gui.core.names import short_name
from roofline_gui.core.units import Kind

WORTHWHILE = 1.01
"""A smaller gain is listed under what will not help."""

_SAME = 1e-9


class Edit(NamedTuple):
    """A change that a remedy assumes: `key` is multiplied by `factor`, or set to `value` in base units.

    A `kernel` edit is to an input column, in every row that the advice is about. A `measurement` edit brings each
    measurement that is below its roof up to it.
    """

    target: Literal["kernel", "machine", "parameter", "workload", "measurement"]
    key: str
    factor: float | None = None
    value: float | str | None = None


@dataclass(frozen=True)
class Remedy:
    key: str
    change: str
    """What to do, in a few words."""
    edits: tuple[Edit, ...]
    gain: float = math.nan
    """`work` × the time before the edits / the time after them."""
    work: float = 1.0
    """How many times the work is done after the edits. Unless it is 1, the gain is one of throughput."""
    basis: Literal["best_case", "measured", "workload"] = "best_case"
    """Which time that is; `workload` where the advice is about one kernel and the time is that of all.
    In a workload's measured time, a kernel that has no measurement counts at its best case."""
    remarks: tuple[str, ...] = ()
    """Sentences on how it can be done, and on what follows."""
    expected_gain: float = math.nan
    """Like `gain`, with the expected time in place of the best case. NaN where there is no expected time."""
    devices: float = 1.0
    """How many times the devices it takes."""
    row: int | None = None
    """The row of the kernel table to look at, counted from 0, where the change is not one to make in the document."""
    makes_room: bool = False
    """Whether its point is that the workload then fits in memory. It comes first, whatever it costs in time."""
    saves: float = 0.0
    """Seconds of a trace's wall time, where it wins back time that the GPU waits. The gain is then the wall time's."""

    @property
    def text(self) -> str:
        """The released name of `change`."""
        return self.change

    @property
    def consequence(self) -> str:
        each = (
            f"It takes {_multiple(self.devices)} the devices: {significant(self.shown_gain / self.devices)}× for each."
        )
        return " ".join([each] * (self.devices != 1) + list(self.remarks))

    @property
    def description(self) -> str:
        saving = f", to save up to {duration(self.saves)}" if self.saves else ""
        return f"{self.change}{saving}. {self.consequence}".rstrip()

    @property
    def can_try(self) -> bool:
        """Whether `trying.tried` can make the edits. Tuning and fusing take a new kernel, and not a new number."""
        targets = {edit.target for edit in self.edits}
        return self.row is None and "measurement" not in targets and not ("kernel" in targets and self.work != 1)

    @property
    def shown_gain(self) -> float:
        """The gain that remedies are ranked by: the expected one where there is one."""
        return self.gain if math.isnan(self.expected_gain) else self.expected_gain

    @property
    def gain_text(self) -> str:
        gain = self.shown_gain
        if self.makes_room:
            return "fits"
        if math.isinf(gain):
            return "all its time"
        if abs(gain - 1) < WORTHWHILE - 1:
            return "under 1%" if gain > 1 + _SAME else "no gain"
        return f"{significant(gain)}×"


class Leader(NamedTuple):
    """A kernel that stands out in a workload."""

    row: int
    """In the kernel table, counted from 0."""
    name: str
    time: float
    """Its headroom, or its best-case time, over all launches."""
    share: float
    """Of its roof, or of the best-case time of all."""
    reason: str = ""
    """A sentence on why it has that headroom."""


@dataclass(frozen=True)
class Advice:
    subject: str
    verdict: str
    """What binds, or what stands in its place, as in the verdict column."""
    summary: str = ""
    """Follows the verdict on its line."""
    detail: str = ""
    """By how much it binds, and what binds next."""
    bound: str | None = None
    next_bound: str | None = None
    margin: float = math.nan
    """The time of what binds over that of what binds next."""
    problem: str | None = None
    warnings: tuple[str, ...] = ()
    """What to know before relying on the remedies."""
    measured_elsewhere: str | None = None
    remedies: tuple[Remedy, ...] = ()
    """The largest gain first."""
    no_help: tuple[Remedy, ...] = ()
    most_headroom: tuple[Leader, ...] = ()
    most_time: tuple[Leader, ...] = ()
    notes: tuple[str, ...] = ()
    untried_parameters: bool = False
    """Whether there were too many formulas to look for gains from parameters."""
    complete: bool = True
    """False where only the first lines have been worked out so far."""
    row: int | None = None
    """Of the kernel table, where the advice is about one row."""
    expected_time: float = math.nan
    """Of one launch of a kernel, or of the workload."""
    launch_bound: bool = False
    """Whether the fixed cost of launches is most of the expected time."""
    times_only: bool = False
    """Whether most of the time is in rows without counts. `most_time` is then by measured time."""

    @property
    def gain_basis(self) -> str:
        """What `Remedy.gain_text` is, for a heading."""
        only_waits = self.remedies and all(remedy.saves for remedy in self.remedies)
        return "gain at best" if only_waits or math.isnan(self.expected_time) else "expected gain"


def ranked(remedies: Iterable[Remedy]) -> dict[str, Any]:
    """`remedies` and `no_help` for an `Advice`. One whose edits leave no result is dropped."""
    tried = sorted((remedy for remedy in remedies if remedy.gain > 0), key=lambda remedy: -round(remedy.shown_gain, 9))
    room, tried = [each for each in tried if each.makes_room], [each for each in tried if not each.makes_room]
    return {
        "remedies": (*room, *(remedy for remedy in tried if remedy.shown_gain >= WORTHWHILE)),
        "no_help": tuple(remedy for remedy in tried if remedy.shown_gain < WORTHWHILE),
    }


def duration(seconds: float) -> str:
    return format_quantity(seconds, Kind.TIME)


def portion(share: float) -> str:
    """A share for a sentence: `10%`, `2.5%`. One that is nearly the whole, or nearly none, never reads as that."""
    if 0 < share < 1e-4 or 1e-14 < 1 - share < 1e-4:
        return "under 0.01%" if share < 1e-4 else "over 99.99%"
    if _SAME < abs(share - 1) < 0.01 or not share < 1e6:
        return percent(share)
    return f"{share:,.0%}" if share >= 0.095 else f"{share * 100:.2g}%"


def as_long(ratio: float) -> str:
    """Follows `takes`, for a ratio above 1: `50 times as long as`, `4% longer than`."""
    return f"{portion(ratio - 1)} longer than" if ratio < 1.1 else f"{_multiple(ratio)} as long as"


def _multiple(ratio: float) -> str:
    number = significant(ratio, 2).removesuffix(".0")
    return "twice" if number == "2" else f"{number} times"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def leader_lists(advice: Advice) -> list[tuple[str, list[tuple[Leader, str]]]]:
    """Each list of kernels that is not empty, with its title and each kernel's figures."""
    lists = (
        ("Most headroom", advice.most_headroom, "of its roof"),
        ("Most time", advice.most_time, "of the measured time" if advice.times_only else "of the best case"),
    )

    def figures(leader: Leader, among: tuple[Leader, ...], whole: str) -> str:
        namesake = sum(other.name == leader.name for other in among) > 1
        return f"row {leader.row + 2}, " * namesake + f"{duration(leader.time)}, {portion(leader.share)} {whole}"

    return [(title, [(each, figures(each, some, whole)) for each in some]) for title, some, whole in lists if some]


def advice_lines(advice: Advice) -> list[str]:
    """One line for each sentence, heading and remedy. None holds a line break or an escape code."""
    lines = [f"{short_name(advice.subject)}: {', '.join(filter(None, [advice.verdict, advice.summary]))}"]
    lines += filter(None, [advice.problem, advice.detail, *advice.warnings, advice.measured_elsewhere])
    width = max((len(remedy.gain_text) for remedy in (*advice.remedies, *advice.no_help)), default=0)
    helping = f"What would help, with the {advice.gain_basis}:"
    for title, remedies in ((helping, advice.remedies), ("Will not help:", advice.no_help)):
        if remedies:
            lines += [title, *(f"  {remedy.gain_text:>{width}}  {remedy.description}" for remedy in remedies)]
    for title, leaders in leader_lists(advice):
        lines.append(f"{title}:")
        lines += (
            f"  {short_name(each.name)}: {figures}. {each.reason}".removesuffix(". ") for each, figures in leaders
        )
    lines += advice.notes
    return ["".join(sign if sign.isprintable() else " " for sign in line) for line in lines]


def advice_json(advice: Advice) -> dict[str, Any]:
    """In base units, with None for what is absent or not finite."""

    def number(value: float) -> float | None:
        return value if math.isfinite(value) else None

    def remedy_json(remedy: Remedy) -> dict[str, Any]:
        return {
            "key": remedy.key,
            "text": remedy.description,
            "change": remedy.change,
            "consequence": remedy.consequence,
            "gain": number(remedy.gain),
            "expected_gain": number(remedy.expected_gain),
            "gain_per_device": number(remedy.gain / remedy.devices),
            "expected_gain_per_device": number(remedy.expected_gain / remedy.devices),
            "basis": remedy.basis,
            "work": remedy.work,
            "edits": [edit._asdict() for edit in remedy.edits],
        }

    def leaders_json(leaders: Iterable[Leader], time: str, share: str) -> list[dict[str, Any]]:
        return [{"row": row, "name": name, time: number(t), share: number(s)} for row, name, t, s, _ in leaders]

    return {
        "subject": advice.subject,
        "verdict": advice.verdict,
        "summary": advice.summary,
        "detail": advice.detail,
        "bound": advice.bound,
        "next_bound": advice.next_bound,
        "margin": number(advice.margin),
        "expected_time": number(advice.expected_time),
        "launch_bound": advice.launch_bound,
        "times_only": advice.times_only,
        "problem": advice.problem,
        "warnings": [*advice.warnings, *filter(None, [advice.measured_elsewhere])],
        "remedies": list(map(remedy_json, advice.remedies)),
        "no_help": list(map(remedy_json, advice.no_help)),
        "most_headroom": leaders_json(advice.most_headroom, "headroom", "share_of_roof"),
        "most_time": leaders_json(advice.most_time, "time", "share_of_time"),
        "notes": list(advice.notes),
    }
