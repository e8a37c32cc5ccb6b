"""Commands on the labels and series of kernels, and the box in which a label is reworded."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from roofline_gui.chart.kernel_labels import usual_label
from roofline_gui.chart.options import with_options
from roofline_gui.document.annotation_edits import joined, unjoined, with_labels
from roofline_gui.document.annotations import CALCULATOR_ROW, MOST_ANNOTATED
from roofline_gui.document.kernel_view import rows_in_order
from roofline_gui.document.state import KERNELS, State
from roofline_gui.ui.actions import Action, Menu, literal
from roofline_gui.ui.plot.chart import Chart


def set_labels(chart: Chart, step: str, rows: Sequence[int], gesture: object = None, **changes: Any) -> None:
    """`rows` are those of the chart's scene."""
    saved = [CALCULATOR_ROW] if chart.scene.on_calculator else rows
    chart.session.apply(step, lambda state: with_labels(state, saved, **changes), gesture=gesture)


class LabelEditor(QLineEdit):
    """Enter or a click elsewhere keeps the words, and Esc drops them. Blank is the kernel's name again."""

    def __init__(self, chart: Chart, row: int, middle: QPointF, parent: QWidget) -> None:
        label, usual = chart.scene.labels.get(row), usual_label(chart.scene, row)
        super().__init__(label.text if label and label.text else usual, parent, placeholderText=usual)
        self.setAccessibleName("Label")
        self._chart, self._row, self._usual, self._open = chart, row, usual, True
        self._table, self._on_calculator = chart.session.state.kernels.ids, chart.scene.on_calculator
        self.resize(min(220, parent.width()), self.sizeHint().height())
        left, top = middle.x() - self.width() / 2, middle.y() - self.height() / 2
        self.move(
            round(min(max(left, 0), parent.width() - self.width())),
            round(min(max(top, 0), parent.height() - self.height())),
        )
        chart.session.committing.connect(self._keep)
        chart.session.replaced.connect(self._close)
        self.selectAll()
        self.show()
        self.setFocus()

    def _close(self) -> None:
        self._open = False
        if self.hasFocus() and (parent := self.parentWidget()):
            parent.setFocus()
        self.hide()
        self.deleteLater()

    def _keep(self) -> None:
        if not self._open:
            return
        self._close()
        chart, text = self._chart, self.text().strip()
        same_rows = self._table is chart.session.state.kernels.ids and self._on_calculator == chart.scene.on_calculator
        if self.isModified() and same_rows:
            set_labels(chart, "Reword label", [self._row], text=None if text in ("", self._usual) else text, shown=True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._keep()
        else:
            super().keyPressEvent(event)
            event.accept()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._keep()


def _only(state: State, rows: Sequence[int]) -> State:
    others = [label.row for label in state.annotated.labels if label.row != CALCULATOR_ROW and label.shown]
    return with_options(with_labels(with_labels(state, others, shown=None), rows, shown=True), labels=False)


def _join(chart: Chart, rows: Sequence[int], to: int | None = None) -> None:
    """In the order that the user has sorted the sheet in, and else in the table's own."""
    snapshot = chart.session.snapshot
    keys = [key for key in snapshot.state.view_of(KERNELS).sort or () if key.column in snapshot.book.kernels.index]
    order = rows_in_order(snapshot, keys)
    chart.session.apply("Join series", partial(joined, rows=order[np.isin(order, rows)].tolist(), to=to))


def kernel_menu(chart: Chart, rows: Sequence[int], reword: Action) -> Menu:
    """For some of the scene's rows."""
    session, scene = chart.session, chart.scene
    labels, some = (
        [scene.labels.get(row) for row in rows[: MOST_ANNOTATED + 1]],
        "Label" if len(rows) == 1 else "Labels",
    )

    def label(text: str, enabled: bool, /, **changes: Any) -> Action:
        step = text.replace("&", "").capitalize()
        return Action(text, partial(set_labels, chart, step, rows, **changes), enabled=lambda: enabled)

    def edit(text: str, enabled: bool, change: Callable[[State, Sequence[int]], State]) -> Action:
        step = text.replace("&", "").capitalize()
        return Action(text, partial(session.apply, step, lambda state: change(state, rows)), enabled=lambda: enabled)

    menu: list[Action | None] = [
        reword,
        label(f"&Show {some}", not all(each and each.shown for each in labels), shown=True),
        label(f"&Hide {some}", not all(each and each.shown is False for each in labels), shown=False),
        label(f"R&eset {some}", not scene.labels.keys().isdisjoint(rows), text=None, shown=None, offset=None),
    ]
    if scene.on_calculator:
        return menu
    wanted = set(rows)
    extending: Menu = [
        Action(
            literal(each.name or f"Series {n + 1}"),
            partial(_join, chart, rows, n),
        )
        for n, each in enumerate(scene.series)
    ]
    return [
        *menu,
        edit(f"Label &Only {'This' if len(rows) == 1 else 'These'}", bool(rows), _only),
        None,
        Action("&Join into a Series", partial(_join, chart, rows), enabled=lambda: len(rows) > 1),
        Action("&Add to Series", children=lambda: extending, enabled=lambda: bool(rows and extending)),
        edit("&Take out of Series", any(wanted.intersection(each.rows) for each in scene.series), unjoined),
    ]
