"""What the Compare sheet's tabs share: they follow the document while they are shown, and rest while they are not."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QHideEvent, QPalette, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPlainTextEdit, QProgressBar, QPushButton, QVBoxLayout, QWidget

from roofline_gui.analysis.steps import Steps
from roofline_gui.chart.overlay import Overlay
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.state import State
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.session import Session
from roofline_gui.ui.theme import current_theme

T = TypeVar("T")

_SLICE_S = 0.04
"""How long the window waits for the work before it repaints."""
_STALE_S = 0.8
"""How long the figures of an earlier state may stay in view, which spares a flicker on each edit."""
_NOTE_LINES = 3


def button(text: str, help: str, run: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tooltip(help))
    made.setAccessibleDescription(help)
    made.clicked.connect(lambda: run())
    return made


def line_of(*parts: QWidget | str | None) -> QHBoxLayout:
    """Text labels the widget after it, and None is space that stretches."""
    layout = QHBoxLayout()
    for part, following in zip(parts, (*parts[1:], None), strict=True):
        if part is None:
            layout.addStretch()
        elif isinstance(part, str):
            layout.addWidget(label := plain_label(part))
            if isinstance(following, QWidget):
                label.setBuddy(following)
        else:
            layout.addWidget(part)
    return layout


class Notes(QPlainTextEdit):
    """As tall as its text, up to a few lines, and hidden with none. One that `fills` takes the room that is left."""

    def __init__(self, fills: bool = False) -> None:
        super().__init__()
        self._fills = fills
        self.setMinimumHeight(self.fontMetrics().lineSpacing() + 2)
        self.setAccessibleName("Notes")
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setProperty("bare", True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.document().setDocumentMargin(1)
        self.hide()

    def say(self, *notes: str, fault: bool = False) -> None:
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Text, current_theme().fault_text if fault else current_theme().muted_text)
        self.setPalette(palette)
        self.setPlainText("\n".join(notes))
        self.setVisible(bool(notes))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if self._fills:
            return
        metrics = self.fontMetrics()
        needed = metrics.boundingRect(0, 0, self.width() - 24, 0, Qt.TextFlag.TextWordWrap, self.toPlainText())
        most = _NOTE_LINES * metrics.lineSpacing()
        self.setFixedHeight(most + 2 if needed.height() > most else needed.height() + metrics.lineSpacing() // 2)


class Panel(QWidget, Generic[T]):
    """Its work runs in slices between repaints, and starts again when the document changes."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.result: T | None = None
        """Always that of the document as it is."""
        self.notes = Notes()
        self.body = QVBoxLayout()
        self._progress = QProgressBar(maximum=1000, textVisible=False)
        self._progress.setAccessibleName("Progress")
        self._progress.setFixedHeight(4)
        policy = self._progress.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._progress.setSizePolicy(policy)
        self._progress.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 8, 8, 0)
        layout.setSpacing(6)
        layout.addLayout(self.body, 1)
        layout.addWidget(self.notes)
        layout.addWidget(self._progress)
        self._steps: Steps[T] | None = None
        self._state: State | None = None
        self._started = 0.0
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._advance)
        session.changed.connect(self.refresh)

    def work(self) -> Steps[T]:
        """Bring the controls up to date, and return the work that is to be done."""
        raise NotImplementedError

    def present(self) -> None:
        """Show `result`, which is None where the set-up was refused or the work is under way."""
        raise NotImplementedError

    @property
    def busy(self) -> bool:
        return self._steps is not None

    def refresh(self) -> None:
        if not self.isVisible() or self._state is self.session.state:
            return
        self._stop()
        self.result, self._state, self._started = None, self.session.state, time.perf_counter()
        self._steps = self.work()
        self._timer.start()
        self._advance()

    def restart(self) -> None:
        """For when something other than the document has changed."""
        self._state = None
        self.refresh()

    def _advance(self) -> None:
        deadline = time.perf_counter() + _SLICE_S
        try:
            while self._steps is not None and time.perf_counter() < deadline:
                self._progress.setValue(round(1000 * next(self._steps)))
        except StopIteration as stop:
            self._stop()
            self._show(stop.value)
        except RooflineError as error:
            self._stop()
            self._show(None)
            self.notes.say(str(error), fault=True)
        if self.busy and self._progress.isHidden() and deadline > self._started + _STALE_S:
            self._show(None)
            self.notes.say("Working…")
            self._progress.show()

    def _show(self, result: T | None) -> None:
        self.result = result
        self.present()
        self._send_overlay()

    def overlay(self) -> Overlay:
        """What the chart shows on top of the document while this tab is open."""
        return Overlay()

    def _send_overlay(self) -> None:
        new, old = self.overlay(), self.session.overlay
        if (new.machines, new.trails) != (old.machines, old.trails):
            self.session.set_overlay(new)

    def _stop(self) -> None:
        self._timer.stop()
        self._progress.hide()
        self._steps = None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()
        self._send_overlay()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if self.busy:
            self._stop()
            self._state = None

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.restart()
