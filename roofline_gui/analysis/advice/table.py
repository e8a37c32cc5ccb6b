"""Advice as the rows of a table: gain, change and consequence."""

from typing import NamedTuple

from roofline_gui.analysis.advice.data import Advice, Leader, Remedy, duration, portion
from roofline_gui.core.names import short_name


class Line(NamedTuple):
    gain: str
    change: str
    consequence: str
    helps: bool = True
    remedy: Remedy | None = None
    """Where it can be tried."""
    row: int | None = None
    """The kernel to look at, counted from 0."""


class AdviceTable(NamedTuple):
    title: str
    basis: str
    """What the first column holds."""
    lines: list[Line]


def advice_table(advice: Advice) -> AdviceTable:
    """Where there are measurements, the kernels with most time to win come first."""

    def kernel(leader: Leader) -> Line:
        namesake = sum(other.name == leader.name for other in advice.most_headroom or advice.most_time) > 1
        name = short_name(leader.name) + f" (row {leader.row + 2})" * namesake
        share = f"{portion(leader.share)} of the time. " * advice.times_only
        return Line(duration(leader.time), name, share + leader.reason, row=leader.row)

    def change(remedy: Remedy, helps: bool) -> Line:
        tried = remedy if helps and remedy.can_try else None
        return Line(remedy.gain_text, remedy.change, remedy.consequence, helps, tried, remedy.row if helps else None)

    waits = [
        (each.saves, change(each, True)._replace(gain=duration(each.saves))) for each in advice.remedies if each.saves
    ]

    def by_time(leaders: tuple[Leader, ...]) -> list[Line]:
        timed = [*waits, *((leader.time, kernel(leader)) for leader in leaders)]
        return [line for _, line in sorted(timed, key=lambda pair: -pair[0])]

    if advice.times_only:
        return AdviceTable("What takes longest", "measured time", by_time(advice.most_time))
    lines = [change(each, True) for each in advice.remedies if not each.saves]
    lines += (change(each, False) for each in advice.no_help)
    if advice.most_headroom or waits:
        return AdviceTable("What to fix first", "time that could be won", [*by_time(advice.most_headroom), *lines])
    return AdviceTable("What would help", advice.gain_basis if lines else "", lines)
