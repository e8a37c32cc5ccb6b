"""Offering today's presets to a document that holds older copies of them."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout

from roofline_gui.analysis.scenarios import add_scenarios
from roofline_gui.core.machine import Machine
from roofline_gui.document.state import State
from roofline_gui.services import preset_updates
from roofline_gui.ui.actions import Action
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.session import Notice, Session
from roofline_gui.ui.tasks import attempt

_ROLE = QDialogButtonBox.ButtonRole


def offer(session: Session, lead: str = "", others: Sequence[Action] = ()) -> None:
    """Post a notice of `lead`, and of any newer presets for as long as they are neither taken nor turned down."""
    opened, updates = session.state, preset_updates.offered(session.state)
    see = Action("See What Would Change", lambda: review(session))

    def notice() -> Notice | None:
        nonlocal opened, updates
        if (session.state.machines, session.state.settings) != (opened.machines, opened.settings):
            opened, updates = session.state, preset_updates.offered(session.state)
        return (f"{lead} {preset_updates.headline(updates)}".strip(), [*others, see]) if updates else None

    if updates:
        session.live_notice.emit(notice)
    elif lead:
        session.notice.emit(lead, list(others))


def apply_with_presets(
    session: Session, name: str, machines: Sequence[Machine], change: Callable[[State], State]
) -> bool:
    """One undo step in which the user has chosen `machines`. Older copies of them take today's figures first."""
    before = session.state
    done = session.apply(name, lambda state: change(preset_updates.updated(state, machines)))
    if done and (texts := preset_updates.taken(before, session.state)):
        session.remark(" ".join([*texts, "What you typed stays, and Undo goes back."]), [])
    return done


def add_to_compare(session: Session, machines: Sequence[Machine]) -> bool:
    return apply_with_presets(session, "Add machines", machines, lambda state: add_scenarios(state, machines))


def _rows(state: State) -> list[tuple[tuple[str, ...], bool]]:
    """The cells of each row, and whether it is one of the document's results."""
    rows: list[tuple[tuple[str, ...], bool]] = []
    for update in preset_updates.available(state):
        own = preset_updates.figure_changes(state, update)
        for index, row in enumerate([*own, *preset_updates.effects(state, update.column)]):
            rows.append((("" if index else state.machines[update.column].name, *row), index >= len(own)))
    return rows


def review(session: Session) -> None:
    from roofline_gui.ui.machines.text_table import text_table

    state = session.settled().state
    rows = attempt(session.window, "Trying today's presets…", lambda _: _rows(state))
    if not rows:
        if rows is not None:
            session.message.emit("This document's presets are up to date.")
        return
    dialog = QDialog(session.window)
    dialog.setWindowTitle("Update the presets")
    text = (
        "This document keeps its own copy of each preset, so its results have not changed. "
        "Updating keeps what you typed over the presets, and can be undone."
    )
    headers = ("Machine", "Figure or result", "In this document", "Updated")
    table = text_table("Changes", headers, (cells for cells, _ in rows), left=range(4))
    bold = table.font()
    bold.setBold(True)
    for row, (_, is_result) in enumerate(rows):
        for item in filter(None, (table.item(row, column) for column in range(1, 4) if is_result)):
            item.setFont(bold)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    update, keep = buttons.addButton("&Update", _ROLE.AcceptRole), buttons.addButton("&Keep Mine", _ROLE.ActionRole)
    update.setDefault(True)
    update.setProperty("primary", True)
    keep.setToolTip("Stop offering these figures for this document. The Machine menu still has them.")

    def answer(name: str, change: Callable[[State], State]) -> None:
        dialog.accept()
        session.apply(name, change)

    update.clicked.connect(lambda: answer("Update the presets", preset_updates.updated))
    keep.clicked.connect(lambda: answer("Keep the older presets", preset_updates.declined))
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    for widget in (plain_label(text, wrap=True), table, buttons):
        layout.addWidget(widget)
    dialog.resize(780, min(560, 190 + 30 * len(rows)))
    dialog.exec()
    dialog.deleteLater()
