"""The panel under the chart, with the advice for the selection."""

import math
import time
from collections.abc import Iterator
from functools import cache

import numpy as np
from PySide6.QtCore import QEvent, QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QFrame, QTextBrowser

from roofline_gui.analysis.advice import Advice, Effort, calculator_steps, workload_steps
from roofline_gui.core.kernels import Rows
from roofline_gui.core.roofline import Status
from roofline_gui.document.machine_edits import assign_measurements
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.state import KERNELS
from roofline_gui.formula.address import Address
from roofline_gui.ui.answers import verdict_html
from roofline_gui.ui.session import Session
from roofline_gui.ui.theme import current_theme

MAX_FORMULAS = 1_000
"""About as many as can be loaded and evaluated without a stall that shows."""

_AT_ONCE_ROWS = 1_000
_PAUSE_MS = 60
"""Remedies wait this long after an edit, so that the repaint and the next step of a drag come first."""
_SLICE_S = 0.015


class VerdictPanel(QTextBrowser):
    """The first lines follow each edit at once. Remedies that cost more are blank until they are worked out again."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.advice = Advice("", "")
        self._shown: tuple[object, ...] = ()
        self._steps: Iterator[Advice] = iter(())
        self._selected = False
        self._scroll = 0
        self._recalculator = cache(Recalculator)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._work)

        self.setAccessibleName("Verdict")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setOpenLinks(False)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(8)
        self.anchorClicked.connect(self._follow)
        session.replaced.connect(self._recalculator.cache_clear)
        for signal in (session.changed, session.view_changed, session.selection_changed):
            signal.connect(self._refresh)
        self._refresh()

    def sizeHint(self) -> QSize:
        return QSize(560, 10 * self.fontMetrics().lineSpacing())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._shown:
            self._show(self.advice)

    def _refresh(self, *_: object) -> None:
        session = self._session
        shown = (session.snapshot, session.on_calculator, session.selected, session.visible)
        if not self._shown or any(now is not before for now, before in zip(shown, self._shown, strict=True)):
            self._shown = shown
            self._start(Effort(MAX_FORMULAS, self._recalculator))

    def _start(self, effort: Effort) -> None:
        session, snapshot = self._session, self._session.snapshot
        self._selected = False
        if session.on_calculator:
            self._steps = calculator_steps(snapshot, effort)
        elif len(rows := self._selected_kernels()):
            self._selected = len(rows) < len(snapshot.kernels)
            self._steps = workload_steps(snapshot, rows if self._selected else None, effort, "selected")
        else:
            visible = None if session.visible is None else np.flatnonzero(session.visible)
            self._steps = workload_steps(snapshot, visible, effort, "filtered")
        advice = next(self._steps)
        # A small table's remedies take less time than a second repaint would, and nothing flickers.
        if len(snapshot.kernels) <= _AT_ONCE_ROWS and not len(session.state.parameters):
            *_, advice = advice, *self._steps
        self._show(advice)
        if advice.complete:
            self._timer.stop()
        else:
            self._timer.start(_PAUSE_MS)

    def _selected_kernels(self) -> Rows:
        """Without rows that are filtered out, and none where all are blank."""
        session, status = self._session, self._session.snapshot.results.status
        rows = session.selected[session.selected < len(status)]
        rows = rows if session.visible is None else rows[session.visible[rows]]
        return rows if (status[rows] != Status.EMPTY).any() else rows[:0]

    def _work(self) -> None:
        end = time.perf_counter() + _SLICE_S
        for advice in self._steps:
            if advice is not self.advice:
                self._show(advice)
            if not advice.complete and time.perf_counter() > end:
                self._timer.start(0)
                return

    def _show(self, advice: Advice) -> None:
        bar, session = self.verticalScrollBar(), self._session
        if advice.subject != self.advice.subject:
            self._scroll = 0
        elif self.advice.complete:
            self._scroll = bar.value()
        self.advice = advice
        name = session.state.scenario.name
        self.setHtml(verdict_html.advice_html(advice, current_theme(), name, not session.on_calculator, self._selected))
        bar.setValue(self._scroll)

    def _follow(self, url: QUrl) -> None:
        session = self._session
        action, _, row = url.toString().partition("/")
        if action == verdict_html.ROW:
            session.revealing.emit(Address(KERNELS, int(row) + 1, 0))
            session.select(np.array([int(row)]), self)
        elif action == verdict_html.WORKLOAD:
            session.select(np.empty(0, np.intp), self)
        elif action == verdict_html.REASSIGN:
            session.apply("Reassign Measurements", assign_measurements)
        elif action == verdict_html.PARAMETERS:
            self._start(Effort(math.inf))
