"""A document's answers at a glance, as plain data: the verdict, and up to five figures."""

from roofline_gui.analysis.cards.data import Card, Change, change_between
from roofline_gui.analysis.cards.figures import calculator_cards, pinned_cards, qualified, table_cards
from roofline_gui.analysis.cards.measured import is_profile, measured_against_roofs
from roofline_gui.analysis.cards.verdict import calculator_verdict, table_verdict
from roofline_gui.document.snapshot import Snapshot

__all__ = ["MOST_CARDS", "Card", "Change", "cards_of", "change_between"]

MOST_CARDS = 6


def cards_of(snapshot: Snapshot, on_calculator: bool) -> list[Card]:
    """The verdict comes first. Pinned cells come last, and take the places of the last figures."""
    if on_calculator:
        verdict, figures = calculator_verdict(snapshot), calculator_cards(snapshot)
    else:
        measured = measured_against_roofs(snapshot.results) if is_profile(snapshot) else None
        verdict, figures = table_verdict(snapshot, measured), table_cards(snapshot, measured)
    figures = qualified(figures, snapshot, on_calculator)
    if on_calculator == snapshot.on_calculator and (diff := snapshot.diff):
        from roofline_gui.analysis.runs.cards import with_changes

        figures = with_changes(figures, diff)
    pinned = pinned_cards(snapshot)[: MOST_CARDS - 1]
    return [verdict, *figures[: MOST_CARDS - 1 - len(pinned)], *pinned]
