"""The line under the kernel table for the kernels that only the earlier run has."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QWidget

from roofline_gui.document.own_sheets import RUNS
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.runs import commands
from roofline_gui.ui.session import Session

_IN_TOOLTIP = 20


class GoneLine(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.text = session, ""
        self._label = plain_label()
        self._label.setProperty("muted", True)
        self._label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.pair, self.show_all = QPushButton("Pair…", flat=True), QPushButton("Show all", flat=True)
        self.pair.setToolTip("Join kernels that have changed their names")
        self.pair.clicked.connect(lambda: commands.pair(session))
        self.show_all.clicked.connect(lambda: session.revealing.emit(RUNS))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 0, 6, 0)
        for widget in (self._label, self.pair, self.show_all):
            layout.addWidget(widget, widget is self._label)
        self.hide()

    def refresh(self) -> None:
        diff = self._session.snapshot.diff
        self.setVisible(diff is not None and len(diff.went) > 0)
        if diff and len(diff.went):
            from roofline_gui.analysis.runs.changes import gone_sentence

            self.text = gone_sentence(diff)
            self._label.setToolTip(tooltip(gone_sentence(diff, _IN_TOOLTIP)))
            self.pair.setVisible(commands.can_pair(self._session))
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        room = self.width() - self.pair.sizeHint().width() - self.show_all.sizeHint().width() - 32
        self._label.setText(self.fontMetrics().elidedText(self.text, Qt.TextElideMode.ElideRight, room))
