"""What is offered after an entry: to define the names that it uses, or to put it into its cell's unit."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QInputDialog

from roofline_gui.core.display import listed
from roofline_gui.document.blocks import Block
from roofline_gui.document.edits import type_into, type_into_all
from roofline_gui.document.slips import same_kernel, undefined_names, unit_slip, with_parameter
from roofline_gui.document.state import State
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Action
from roofline_gui.ui.session import Notice, Session

_MOST_BUTTONS = 3
_DIVIDE = "Divide by 1e9"


def follow_entry(session: Session, address: Address, blocks: Sequence[Block]) -> None:
    """The notice stays while more is typed, and once the cell is mended goes on to its kernel's other figures."""
    table = session.state.kernels

    def define(name: str) -> None:
        value, accepted = QInputDialog.getText(session.window, "New Parameter", f"Value of {name}:")
        if accepted and value.strip():
            session.apply(f"Add Parameter {name}", lambda state: with_parameter(state, name, value))

    def divide(cell: Address, entry: str) -> None:
        def change(state: State) -> State:
            return type_into_all(state, cell, blocks, entry) if blocks else type_into(state, cell, entry)

        session.apply(_DIVIDE, change, cell)

    def about(cell: Address) -> Notice | None:
        if names := undefined_names(session.snapshot.book, cell)[:_MOST_BUTTONS]:
            actions = [Action(f"Add {name}…", partial(define, name)) for name in names]
            return f"There is no parameter called {listed(names, 'or')} yet.", actions
        # The other cells that were typed into may have changed since.
        if (slip := unit_slip(session.snapshot, cell)) and not (blocks and session.state.kernels is not table):
            return slip.question, [Action(_DIVIDE, partial(divide, cell, slip.entry))]
        return None

    def notice() -> Notice | None:
        if address.sheet not in session.state.sheet_names:
            return None
        others = [] if blocks else same_kernel(session.snapshot.book, address)
        return next(filter(None, map(about, [address, *others])), None)

    if about(address):
        session.live_notice.emit(notice)
