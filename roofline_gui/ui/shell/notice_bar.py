"""A strip under the sheet for something worth reading. It stops no work and moves no cell."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from roofline_gui.ui.actions import Action
from roofline_gui.ui.icons import IconButton
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.session import Notice, Session

_LONGEST = 420


class NoticeBar(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("notice")
        self.setAccessibleName("Notice")
        self.label = plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setMinimumWidth(100)
        self.buttons: list[QPushButton] = []
        self._actions: Sequence[Action] = ()
        self._source: Callable[[], Notice | None] | None = None
        self.close_button = IconButton("close", "Close the notice")
        self.close_button.clicked.connect(self._leave)
        self.close_button.clicked.connect(self._dismiss)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(12, 4, 6, 4)
        self._row.addWidget(self.label, 1)
        self._row.addWidget(self.close_button)
        self.hide()
        session.notice.connect(self.post)
        session.live_notice.connect(self._follow)
        session.replaced.connect(self._dismiss)
        session.changed.connect(self._refresh)
        session.notice_outdated.connect(self._refresh)

    def post(self, text: str, actions: Sequence[Action] = ()) -> None:
        self._follow(lambda: (text, actions))

    def _follow(self, source: Callable[[], Notice | None]) -> None:
        self._source = source
        self._refresh()

    def _dismiss(self) -> None:
        self._source = None
        self.hide()

    def _refresh(self) -> None:
        if (notice := self._source and self._source()) is None:
            self._dismiss()
            return
        text, self._actions = notice
        self.label.setText(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")
        self.label.setToolTip(tooltip(text) if len(text) > _LONGEST else "")
        if [action.text for action in self._actions] != [button.text() for button in self.buttons]:
            for button in self.buttons:
                button.hide()
                button.deleteLater()
            self.buttons = [QPushButton(action.text, flat=True) for action in self._actions]
            for index, button in enumerate(self.buttons):
                button.clicked.connect(partial(self._run, index))
                self._row.insertWidget(self._row.count() - 1, button)
        self.show()

    def _run(self, index: int, _checked: bool = False) -> None:
        run = self._actions[index].run
        self._leave()
        if run:
            run()

    def _leave(self) -> None:
        """Give the keys back to the sheet, since the button that has them is about to go."""
        if self.isAncestorOf(self.window().focusWidget()):
            self._session.revealing.emit(self._session.sheet)
