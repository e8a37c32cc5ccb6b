"""The panel under the chart: what would help the workload, or the selected kernels."""

import math
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from roofline_gui.analysis.advice import Advice, Effort, calculator_steps, workload_steps
from roofline_gui.analysis.advice.table import advice_table
from roofline_gui.analysis.advice.trying import tried
from roofline_gui.core.display import counted
from roofline_gui.core.kernels import Rows
from roofline_gui.core.names import short_name
from roofline_gui.core.roofline import Status
from roofline_gui.document.machine_edits import assign_measurements
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.state import KERNELS
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import literal
from roofline_gui.ui.answers.advice_row import AdviceRow
from roofline_gui.ui.answers.lettering import scaled
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.session import Session

MAX_FORMULAS = 1_000
"""About as many as can be loaded and evaluated without a stall that shows."""

_AT_ONCE_ROWS = 1_000
_PAUSE_MS = 150
"""Remedies wait this long after an edit, so that the repaint and the next step of a drag come first."""
_SLICE_S = 0.015
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:[munpµ]?s|[kMGTPE]?(?:FLOP|B))\b)")


def _say(label: QLabel, *sentences: str | None) -> None:
    """A number stays on one line with its unit."""
    label.setText(text := _BEFORE_UNIT.sub("\xa0", "\n".join(filter(None, sentences))))
    label.setVisible(bool(text))


class VerdictPanel(QFrame):
    """Gains that cost more than a repaint are blank after an edit, until they have been worked out again."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.advice = Advice("", "")
        self._shown: tuple[object, ...] = (None,) * 4
        self._steps: Iterator[Advice] = iter(())
        self._selected = False
        self._recalculator = cache(Recalculator)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._work)

        self.setAccessibleName("What would help")
        self.setProperty("card", True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller = QScrollArea(widgetResizable=True)
        self._build()
        session.replaced.connect(self._recalculator.cache_clear)
        for signal in (session.changed, session.view_changed, session.selection_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _build(self) -> None:
        session = self._session
        self.title, self.basis = plain_label(), plain_label()
        self.title.setFont(scaled(self.font(), 1.08, True))
        self.basis.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.basis.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.lead, self.notes = plain_label(wrap=True), plain_label(wrap=True)
        """What to know before the rows, and after them."""
        for label in (self.lead, self.notes):
            label.setContentsMargins(0, 3, 0, 5)
            label.setMinimumWidth(100)
        for label in (self.basis, self.notes):
            label.setProperty("muted", True)
        self.whole, self.cautions = QPushButton("Whole workload", flat=True), QPushButton(flat=True)
        self.reassign, self.untried = QPushButton(flat=True), QPushButton("Try the parameters too", flat=True)
        self.untried.setToolTip("They have not been tried, because there are many formulas.")
        self.whole.clicked.connect(lambda: session.select(np.empty(0, np.intp), self))
        self.cautions.clicked.connect(lambda: self.scroller.verticalScrollBar().setValue(self.notes.y()))
        self.reassign.clicked.connect(lambda: session.apply("Reassign Measurements", assign_measurements))
        self.untried.clicked.connect(lambda: self._start(Effort(math.inf)))
        self.rows: list[AdviceRow] = []
        """Those in use."""
        self._made: list[AdviceRow] = []
        self._list = QVBoxLayout(body := QWidget())
        self._list.setContentsMargins(12, 0, 12, 0)
        self._list.setSpacing(0)
        self._list.addWidget(self.lead)
        self._list.addWidget(self.reassign, 0, Qt.AlignmentFlag.AlignLeft)
        self._list.addWidget(self.untried, 0, Qt.AlignmentFlag.AlignLeft)
        self._list.addWidget(self.notes)
        self._list.addStretch()
        self.scroller.setAccessibleName("Advice")
        self.scroller.setFrameShape(QFrame.Shape.NoFrame)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setWidget(body)
        for widget in (body, self.scroller.viewport()):
            widget.setAutoFillBackground(False)
        self.setFocusProxy(self.scroller)
        head = QHBoxLayout()
        head.setContentsMargins(12, 0, 12, 0)
        self.title.setFixedHeight(self.fontMetrics().height() + 14)
        for part in (self.title, self.whole, self.cautions, self.basis):
            head.addWidget(part, part is self.basis)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 2, 0, 5)
        layout.setSpacing(0)
        layout.addLayout(head)
        layout.addWidget(self.scroller, 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_rows()

    def _fit_rows(self) -> None:
        """A whole number of rows fills the panel, so that none is cut through."""
        least, room = 2 * self.fontMetrics().height() + 9, self.scroller.height()
        if not self.lead.isHidden():
            room = max(least, room - self.lead.heightForWidth(self.scroller.viewport().width() - 24))
        for row in self._made:
            row.setFixedHeight(min(max(least, room // max(1, room // least)), least + 10))

    def _refresh(self, *_: object) -> None:
        session = self._session
        shown = (session.snapshot, session.on_calculator, session.selected, session.visible)
        edited, *others = (now is not before for now, before in zip(shown, self._shown, strict=True))
        if edited or any(others):
            self._shown = shown
            self._start(Effort(MAX_FORMULAS, self._recalculator), same_subject=not any(others))

    def _start(self, effort: Effort, same_subject: bool = True) -> None:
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
        # A small table's remedies take less time than a second repaint would, and nothing flickers.
        if len(snapshot.kernels) <= _AT_ONCE_ROWS and not len(session.state.parameters):
            *_, advice = self._steps
        else:
            advice = Advice(self.advice.subject, "", complete=False) if same_subject else next(self._steps)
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
        same_subject, self.advice = advice.subject == self.advice.subject, advice
        if same_subject and not advice.complete:
            for row in self.rows:
                row.outdate()
            # Their figures are out of date, but their room is kept.
            for label in (self.lead, self.notes):
                label.setText("\n" * label.text().count("\n"))
            return
        if not same_subject:
            self.scroller.verticalScrollBar().setValue(0)
        table, since = advice_table(advice), list[str]()
        session = self._session
        is_whole = (
            session.on_calculator == session.snapshot.on_calculator and not self._selected and session.visible is None
        )
        if is_whole and (diff := session.snapshot.diff):
            from roofline_gui.analysis.runs import cards, changes

            table, since = cards.with_setbacks(table, diff), changes.moves(diff, most=1, letters=32)
            advice = replace(advice, warnings=(*changes.cautions(diff), *advice.warnings))
        self.title.setText(table.title)
        self.basis.setText(table.basis)
        while len(self._made) < len(table.lines):
            self._list.insertWidget(self._list.indexOf(self.untried), row := AdviceRow())
            self.setTabOrder(self._made[-1].button if self._made else self.scroller, row.button)
            self._made.append(row)
            row.button.clicked.connect(partial(self._act_on, row))
            self._fit_rows()
        self.rows = self._made[: len(table.lines)]
        for row, line in zip(self.rows, table.lines, strict=True):
            row.show_line(line)
        for index, row in enumerate(self._made):
            row.setVisible(index < len(self.rows))
        self._show_sentences(advice, " ".join(since))
        self._fit_rows()

    def _show_sentences(self, advice: Advice, since_before: str) -> None:
        """The strip has the verdict on the whole. That on a part of the table is given here."""
        session = self._session
        part = not session.on_calculator and (self._selected or session.visible is not None)
        verdict = f"{short_name(advice.subject)}: {', '.join(filter(None, [advice.verdict, advice.summary]))}."
        warned_first = not self.rows
        after = [*(() if warned_first else advice.warnings), advice.detail, *advice.notes]
        _say(
            self.lead,
            verdict * part,
            since_before,
            advice.problem,
            advice.measured_elsewhere,
            *advice.warnings * warned_first,
        )
        _say(self.notes, *after)
        self.whole.setVisible(self._selected)
        self.cautions.setText(counted(len(advice.warnings), "note"))
        self.cautions.setToolTip(tooltip("\n".join(advice.warnings)))
        self.cautions.setVisible(bool(advice.warnings) and not warned_first)
        self.reassign.setText(f"Assign the measurements to {literal(session.state.scenario.name)}")
        self.reassign.setVisible(bool(advice.measured_elsewhere))
        self.untried.setVisible(advice.untried_parameters)

    def _act_on(self, row: AdviceRow, _checked: bool = False) -> None:
        session, line, advice, snapshot = self._session, row.line, self.advice, self._session.snapshot
        if row.stale or not session.commit_entry() or session.snapshot is not snapshot:
            return
        if remedy := line.remedy:
            if session.apply(remedy.change, lambda _: tried(snapshot, advice, remedy)):
                session.message.emit(f"Trying: {remedy.change}. Undo takes it back.")
        elif line.row is not None:
            session.revealing.emit(Address(KERNELS, line.row + 1, 0))
            session.select(np.array([line.row]), self)
