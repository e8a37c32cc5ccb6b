"""What a card says."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from roofline_gui.core.display import significant
from roofline_gui.document.workloads import Better
from roofline_gui.formula.address import Address

VERDICT = "verdict"
TROUBLE, GOOD, SPARE = "trouble", "good", "spare"
"""Tones that are no bound's: something is wrong, all is well, and time that no roof accounts for."""
NOTHING = "–"

_NOTICEABLE = 0.005


class Part(NamedTuple):
    """A stretch of a card's bar."""

    tone: str
    share: float
    name: str = ""


@dataclass(frozen=True)
class Card:
    key: str
    """The same for as long as the card shows the same figure."""
    title: str
    value: str
    unit: str = ""
    note: str = ""
    detail: str = ""
    """More than there is room for."""
    tone: str = ""
    """A bound, `launch`, or one of the tones above."""
    bar: tuple[Part, ...] = ()
    number: float = math.nan
    better: Better | None = None
    place: Address | None = None
    """The cell that it shows, or that is at fault."""
    pinned: bool = False
    warning: str = ""
    """A builder's doubt about its inputs. It takes the room of the bar."""
    since: "Change | None" = None
    """Since the earlier run. It is shown in place of the change since the last edit."""

    @property
    def text(self) -> str:
        parts = ", ".join(f"{part.name} {whole_percent(part.share)}" for part in self.bar if part.name)
        return "; ".join(
            filter(None, [f"{self.title}: {self.value} {self.unit}".rstrip(), self.note, parts, self.warning])
        )


class Change(NamedTuple):
    up: bool
    size: str
    good: bool | None


def change_between(before: float, card: Card) -> Change | None:
    """None where there is no change to speak of, or no ratio."""
    if not (before and 0 < (ratio := card.number / before) < math.inf) or abs(ratio - 1) < _NOTICEABLE:
        return None
    up = card.number > before
    # A percentage of a percentage would be taken for percentage points.
    factor = max(ratio, 1 / ratio)
    as_factor = factor >= 1.5 or card.unit.startswith("%")
    size = f"{significant(factor, 2 if factor >= 1.5 else 3)}×" if as_factor else whole_percent(abs(ratio - 1))
    return Change(up, size, None if card.better is None else up == (card.better is Better.HIGHER))


def whole_percent(share: float) -> str:
    """With a decimal only where rounding would say none or all."""
    if 0.99 < share < 1:
        return f"{math.floor(1000 * share) / 10}%"
    return f"{significant(100 * share, 1)}%" if 0 < share < 0.01 else f"{share:,.0%}"
