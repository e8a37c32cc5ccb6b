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
    text: str
    """The condition under which the gain holds."""
    edits: tuple[Edit, ...]
    gain: float = math.nan
    """`work` × the time before the edits / the time after them."""
    work: float = 1.0
    """How many times the work is done after the edits. Unless it is 1, the gain is one of throughput."""
    basis: Literal["best_case", "measured", "workload"] = "best_case"
    """Which time that is; `workload` where the advice is about one kernel and the time is that of all.
    In a workload's measured time, a kernel that has no measurement counts at its best case."""
    remarks: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        return "; ".join([self.text, *self.remarks])

    @property
    def gain_text(self) -> str:
        if math.isinf(self.gain):
            return "all its time"
        if abs(self.gain - 1) < WORTHWHILE - 1:
            return "under 1%" if self.gain > 1 + _SAME else "no gain"
        return f"{significant(self.gain)}×"


class Leader(NamedTuple):
    """A kernel that stands out in a workload."""

    row: int
    """In the kernel table, counted from 0."""
    name: str
    time: float
    """Its headroom, or its best-case time, over all launches."""
    share: float
    """Of its roof, or of the best-case time of all."""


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


def ranked(remedies: Iterable[Remedy]) -> dict[str, Any]:
    """`remedies` and `no_help` for an `Advice`. One whose edits leave no result is dropped."""
    tried = sorted((remedy for remedy in remedies if remedy.gain > 0), key=lambda remedy: -round(remedy.gain, 9))
    return {
        "remedies": tuple(remedy for remedy in tried if remedy.gain >= WORTHWHILE),
        "no_help": tuple(remedy for remedy in tried if remedy.gain < WORTHWHILE),
    }


def duration(seconds: float) -> str:
    return format_quantity(seconds, Kind.TIME)


def leader_lists(advice: Advice) -> list[tuple[str, list[tuple[Leader, str]]]]:
    """Each list of kernels that is not empty, with its title and each kernel's figures."""
    lists = (("Most headroom", advice.most_headroom, "of its roof"), ("Most time", advice.most_time, "of the time"))

    def figures(leader: Leader, among: tuple[Leader, ...], whole: str) -> str:
        namesake = sum(other.name == leader.name for other in among) > 1
        return f"row {leader.row + 2}, " * namesake + f"{duration(leader.time)}, {percent(leader.share)} {whole}"

    return [(title, [(each, figures(each, some, whole)) for each in some]) for title, some, whole in lists if some]


def advice_lines(advice: Advice) -> list[str]:
    """One line for each sentence, heading and remedy. None holds a line break or an escape code."""
    lines = [f"{short_name(advice.subject)}: {', '.join(filter(None, [advice.verdict, advice.summary]))}"]
    lines += filter(None, [advice.problem, advice.detail, *advice.warnings, advice.measured_elsewhere])
    width = max((len(remedy.gain_text) for remedy in (*advice.remedies, *advice.no_help)), default=0)
    for title, remedies in (("Remedies, with the gain at best:", advice.remedies), ("Will not help:", advice.no_help)):
        if remedies:
            lines += [title, *(f"  {remedy.gain_text:>{width}}  {remedy.description}" for remedy in remedies)]
    for title, leaders in leader_lists(advice):
        lines += [f"{title}:", *(f"  {short_name(leader.name)}: {figures}" for leader, figures in leaders)]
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
            "gain": number(remedy.gain),
            "basis": remedy.basis,
            "work": remedy.work,
            "edits": [edit._asdict() for edit in remedy.edits],
        }

    def leaders_json(leaders: Iterable[Leader], time: str, share: str) -> list[dict[str, Any]]:
        return [{"row": row, "name": name, time: number(t), share: number(s)} for row, name, t, s in leaders]

    return {
        "subject": advice.subject,
        "verdict": advice.verdict,
        "summary": advice.summary,
        "detail": advice.detail,
        "bound": advice.bound,
        "next_bound": advice.next_bound,
        "margin": number(advice.margin),
        "problem": advice.problem,
        "warnings": [*advice.warnings, *filter(None, [advice.measured_elsewhere])],
        "remedies": list(map(remedy_json, advice.remedies)),
        "no_help": list(map(remedy_json, advice.no_help)),
        "most_headroom": leaders_json(advice.most_headroom, "headroom", "share_of_roof"),
        "most_time": leaders_json(advice.most_time, "time", "share_of_time"),
        "notes": list(advice.notes),
    }
