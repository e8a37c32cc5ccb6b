"""Inserting, moving and deleting columns of Kernels where they are shown. Their place is a view, not an address."""

from collections.abc import Sequence
from dataclasses import replace

from roofline_gui.core.display import listed
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.document.book import Book
from roofline_gui.document.input_columns import ALWAYS, OWN
from roofline_gui.document.opening_view import usual_order
from roofline_gui.document.state import KERNELS, State
from roofline_gui.document.structure import add_column, remove_column

NAME = "name"


def column_order(state: State) -> list[str]:
    """Of every column, hidden ones too. The names come first."""
    return list(dict.fromkeys([NAME, *state.view_of(KERNELS).in_order(usual_order(Book(state).kernels))]))


def move_columns(state: State, keys: Sequence[str], beside: str, after: bool = False) -> State:
    """Show some columns before another, or after it."""
    if NAME in keys:
        raise RooflineError("The kernels' names stay in the first column.")
    old = column_order(state)
    if beside in keys or beside not in old:
        return state
    rest = [key for key in old if key not in keys]
    at = max(rest.index(beside) + after, 1)
    order = [*rest[:at], *(key for key in old if key in keys), *rest[at:]]
    return state if order == old else state.with_view(KERNELS, replace(state.view_of(KERNELS), order=tuple(order)))


def insert_columns(state: State, titles: Sequence[str], before: str | None) -> State:
    """New columns of the user's own. With None they are shown last."""
    keys = [OWN + title for title in titles]
    for key in keys:
        state = add_column(state, key)
    state = state.with_view(KERNELS, state.view_of(KERNELS).with_shown(keys, True))
    return move_columns(state, keys, before) if before else state


def why_kept(state: State, keys: Sequence[str]) -> str | None:
    """Why some of these columns cannot be deleted; None where all can."""
    sheet = Book(state).kernels
    results, needed = [key for key in keys if field_key(key).is_result], [key for key in keys if key in ALWAYS]
    reasons = [
        f"{listed([sheet.column_spec(key).title for key in kept])} cannot be deleted, because {cause} "
        f"{'it' if len(kept) == 1 else 'them'}."
        for kept, cause in ((needed, "every table has"), (results, "the program calculates"))
        if kept
    ]
    return " ".join(reasons) or None


def delete_columns(state: State, keys: Sequence[str]) -> State:
    """All of them or none. A sort or a filter goes with its column."""
    if reason := why_kept(state, keys):
        raise RooflineError(reason)
    for key in keys:
        # The columns of a collective go together.
        state = remove_column(state, key) if key in Book(state).kernels.index else state
    view, left = state.view_of(KERNELS), Book(state).kernels.index
    sort = view.sort and tuple(key for key in view.sort if key.column in left)
    filters = {key: wanted for key, wanted in view.filters.items() if key in left}
    return state.with_view(KERNELS, replace(view, sort=sort, filters=filters))
