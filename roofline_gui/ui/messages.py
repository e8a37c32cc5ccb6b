"""Messages and questions. Users' text is never read as markup."""

import html
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QMessageBox, QWidget

from roofline_gui.core.messages import worded

_CONTROLS = {
    "machine": "the machine picker",
    "part": "Machine > Import Roofs",
    "open": "File > Open",
    "update_presets": "Machine > Update the Presets",
}


def for_window(text: str) -> str:
    """A message that names the window's control for what it asks. Other hints go: the notice has buttons for them."""
    return worded(text, lambda argument: _CONTROLS.get(argument.name))


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def plain_label(text: str = "", wrap: bool = False) -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    label.setText(text)
    return label


def _box(parent: QWidget | None, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "Roofline", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setText(text)
    return box


def show_error(parent: QWidget | None, text: str, details: str = "") -> None:
    box = _box(parent, QMessageBox.Icon.Warning, text)
    box.setDetailedText(details)
    box.exec()
    box.deleteLater()


def ask(parent: QWidget | None, text: str, answers: Sequence[str], dismiss: str = "Cancel") -> int | None:
    """The index of the answer that is chosen, or None where the question is dismissed. The first is the default."""
    box = _box(parent, QMessageBox.Icon.Question, text)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.setEscapeButton(box.addButton(dismiss, QMessageBox.ButtonRole.RejectRole))
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    return next((index for index, button in enumerate(buttons) if button is box.clickedButton()), None)
