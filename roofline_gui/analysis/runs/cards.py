"""The cards and the advice, while the table is compared with an earlier run."""

import math
from dataclasses import replace

from roofline_gui.analysis.advice.data import duration
from roofline_gui.analysis.advice.table import AdviceTable, Line
from roofline_gui.analysis.cards.data import GOOD, NOTHING, TROUBLE, Card, Change
from roofline_gui.analysis.runs import changes
from roofline_gui.document.history.diff import NOISE, Diff
from roofline_gui.document.history.sides import Basis

_SETBACKS = 2
_NOTABLE = 0.002
"""A kernel that has lost less than this share of the total is not put first."""
_BADGED = {"table.measured": lambda diff: diff.totals, "table.wall": lambda diff: diff.wall_times}


def _badge(speedup: float) -> Change:
    moved = abs(math.log(speedup)) > math.log1p(NOISE)
    return Change(speedup < 1, changes.gain_words(speedup), speedup > 1 if moved else None)


def with_changes(figures: list[Card], diff: Diff) -> list[Card]:
    """The cards of measured times say how they have changed. Where there is none for the total, one is put first."""
    detail = " ".join([changes.headline(diff), *changes.sentences(diff), *changes.cautions(diff)])

    def compared(card: Card) -> Card:
        before, after = _BADGED[card.key](diff) if card.key in _BADGED else (math.nan, math.nan)
        if not (before > 0 and after > 0 and math.isclose(after, card.number)):
            return card
        note = f"{duration(before)} in “{diff.before.name}”"
        return replace(card, note=note, detail=f"{detail} {card.detail}".strip(), since=_badge(before / after))

    cards = list(map(compared, figures)) if diff.basis is Basis.MEASURED else figures
    if any(card.since and card.key == "table.measured" for card in cards):
        return cards
    title, note = f"{changes.time_title(diff.basis)} since “{diff.before.name}”", changes.from_to(*diff.totals)
    if math.isnan(diff.speedup):
        return [Card("runs.gain", title, NOTHING, note="no time to compare", detail=detail), *cards]
    value, _, unit = changes.gain_words(diff.speedup).replace("no change", "1.00×").partition(" ")
    tone = {True: GOOD, False: TROUBLE, None: ""}[_badge(diff.speedup).good]
    return [Card("runs.gain", title, value, unit, note, detail, tone), *cards]


def with_setbacks(table: AdviceTable, diff: Diff) -> AdviceTable:
    """Time that has been lost is the surest to win back, so those kernels come first."""
    lines = [
        Line(duration(each.lost), each.change, each.cause, row=each.row)
        for each in changes.setbacks(diff, _SETBACKS)
        if each.lost > _NOTABLE * diff.totals[1]
    ]
    return AdviceTable("What to fix first", "time that could be won", lines + table.lines) if lines else table
