"""A strip above the sheets for something worth reading, which does not stop the work."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QToolButton

from roofline_gui.ui.actions import Action
from roofline_gui.ui.messages import plain_label, tooltip

_LONGEST = 420


class NoticeBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setAccessibleName("Notice")
        self.label = plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setMinimumWidth(100)
        self.buttons: list[QPushButton] = []
        close = QToolButton()
        close.setText("×")
        close.setAutoRaise(True)
        close.setAccessibleName("Close the notice")
        close.clicked.connect(self.hide)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(8, 3, 3, 3)
        self._row.addWidget(self.label, 1)
        self._row.addWidget(close)
        self.hide()

    def post(self, text: str, actions: Sequence[Action] = ()) -> None:
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        self.label.setText(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")
        self.label.setToolTip(tooltip(text) if len(text) > _LONGEST else "")
        self.buttons = [QPushButton(action.text) for action in actions]
        for button, action in zip(self.buttons, actions, strict=True):
            button.clicked.connect(lambda _=False, action=action: action.run and action.run())
            self._row.insertWidget(self._row.count() - 1, button)
        self.show()
