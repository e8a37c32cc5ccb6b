"""What is offered after an entry: to define the names that it uses, or to put it into its cell's unit."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QInputDialog

from roofline_gui.core.display import listed
from roofline_gui.document.blocks import Block
from roofline_gui.document.edits import type_into, type_into_all
from roofline_gui.document.slips import undefined_names, unit_slip, with_parameter
from roofline_gui.document.state import State
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Action
from roofline_gui.ui.session import Notice, Session

_MOST_BUTTONS = 3


def follow_entry(session: Session, address: Address, blocks: Sequence[Block]) -> None:
    """The notice stays while the rest of the row is typed, and goes when the cell changes."""
    typed, entered = session.snapshot.book.cell(address), session.state

    def define(name: str) -> None:
        value, accepted = QInputDialog.getText(session.window, "New Parameter", f"Value of {name}:")
        if accepted and value.strip():
            session.apply(f"Add Parameter {name}", lambda state: with_parameter(state, name, value))

    def retype(entry: str, state: State) -> State:
        return type_into_all(state, address, blocks, entry) if blocks else type_into(state, address, entry)

    def notice() -> Notice | None:
        snapshot = session.snapshot
        if address.sheet not in snapshot.state.sheet_names or snapshot.book.cell(address) != typed:
            return None
        if names := undefined_names(snapshot.book, address)[:_MOST_BUTTONS]:
            actions = [Action(f"Add {name}…", partial(define, name)) for name in names]
            return f"There is no parameter called {listed(names, 'or')} yet.", actions
        # The other cells that were typed into may have changed since.
        if (slip := unit_slip(snapshot, address)) and not (blocks and session.state.kernels is not entered.kernels):
            mend = partial(session.apply, "Divide by 1e9", partial(retype, slip.entry), address)
            return slip.question, [Action("Divide by 1e9", mend)]
        return None

    if notice():
        session.live_notice.emit(notice)
