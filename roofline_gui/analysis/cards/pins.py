"""Cells that the user has pinned to the answer strip. They are saved as references, so they follow their cells."""

from collections.abc import Mapping

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.references import REFERENCES
from roofline_gui.document.state import State
from roofline_gui.formula.address import Address, parse_reference

MOST_PINS = 5

_PREFIX = "pin."


def _references(state: State) -> Mapping[str, object]:
    kept = state.settings.get(REFERENCES)
    return kept if isinstance(kept, Mapping) else {}


def pins(state: State) -> dict[str, Address | None]:
    """By label, in the order of their pinning. None is a cell that has been deleted."""

    def address(formula: object) -> Address | None:
        found = parse_reference(str(formula).removeprefix("="))
        return Address(found.sheet, found.top, found.left) if found and found.sheet in state.sheet_names else None

    return {label: address(text) for label, text in _references(state).items() if label.startswith(_PREFIX)}


def without_pin(state: State, label: str) -> State:
    return state.with_setting(REFERENCES, {key: text for key, text in _references(state).items() if key != label})


def toggle_pin(state: State, address: Address) -> State:
    pinned = pins(state)
    if label := next((label for label, place in pinned.items() if place == address), None):
        return without_pin(state, label)
    if len(pinned) >= MOST_PINS:
        raise RooflineError(f"There is room for {MOST_PINS} pinned cells. Right-click a card to unpin it.")
    label = next(label for number in range(MOST_PINS) if (label := f"{_PREFIX}{number + 1}") not in pinned)
    return state.with_setting(REFERENCES, {**_references(state), label: f"={address}"})
