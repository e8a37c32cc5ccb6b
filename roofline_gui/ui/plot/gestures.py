"""What a drag does, from the press to the release."""

from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from roofline_gui.chart.dragging import Handle
from roofline_gui.chart.roofline_view import RooflineDrawing
from roofline_gui.chart.shapes import Box, Drawing
from roofline_gui.ui.messages import ask
from roofline_gui.ui.plot.chart import Chart


class Surface(Protocol):
    """What a drag happens on."""

    @property
    def chart(self) -> Chart: ...

    @property
    def drawing(self) -> Drawing | None: ...

    def show_band(self, rect: QRectF | None) -> None: ...
    def show_tip(self, text: str, point: QPointF) -> None: ...


class Gesture:
    """This one does nothing, as is left of a drag that was cancelled."""

    def move(self, point: QPointF) -> None:
        pass

    def finish(self) -> None:
        pass

    def cancel(self) -> None:
        pass


class Pan(Gesture):
    def __init__(self, view: Surface, drawing: RooflineDrawing, start: QPointF) -> None:
        self._chart, self._frame, self._start = view.chart, drawing.frame, start

    def move(self, point: QPointF) -> None:
        step, frame = point - self._start, self._frame
        self._chart.look_at(frame.limits.panned(-step.x() / frame.x_scale, step.y() / frame.y_scale))

    def cancel(self) -> None:
        self.move(self._start)


class Band(Gesture):
    def __init__(self, view: Surface, start: QPointF, adding: bool) -> None:
        self._view, self._start, self._adding = view, start, adding
        self._rect = QRectF()

    def move(self, point: QPointF) -> None:
        self._rect = QRectF(self._start, point).normalized()
        self._view.show_band(self._rect)

    def finish(self) -> None:
        self.cancel()
        rect, session, drawing = self._rect, self._view.chart.session, self._view.drawing
        if isinstance(drawing, RooflineDrawing):
            rows = drawing.marks.rows_in(Box(rect.left(), rect.top(), rect.right(), rect.bottom()))
            session.select(np.union1d(session.selected, rows) if self._adding else rows, by=self._view)

    def cancel(self) -> None:
        self._view.show_band(None)


class MoveLabel(Gesture):
    """A kernel's label follows the pointer, as one undo step."""

    def __init__(self, view: Surface, drawing: RooflineDrawing, start: QPointF, row: int) -> None:
        self._chart, self._row, self._before = view.chart, row, view.chart.session.state
        (x,), (y,) = drawing.marks.centres(np.array([row]))
        self._from = complex(*drawing.label_middle(row)) - complex(x, y) - complex(start.x(), start.y())
        self._box, self._line = drawing.frame.box, drawing.kernel_labels[row][0].height

    def move(self, point: QPointF) -> None:
        from roofline_gui.ui.plot.annotating import set_labels

        box = self._box
        inside = complex(min(max(point.x(), box.left), box.right), min(max(point.y(), box.top), box.bottom))
        offset = (self._from + inside) / self._line
        place = round(offset.real, 2), round(offset.imag, 2)
        set_labels(self._chart, "Move label", [self._row], self, offset=place, shown=True)

    def cancel(self) -> None:
        if self._chart.session.state is not self._before:
            self._chart.session.document.undo()


class WhatIf(Gesture):
    """A cell follows the pointer, as one undo step. One that holds a formula waits for the user's leave."""

    def __init__(self, view: Surface, drawing: RooflineDrawing, start: QPointF, handle: Handle) -> None:
        self._view, self._session, self._frame, self._handle = view, view.chart.session, drawing.frame, handle
        self._start, self._value = self._frame.at(start.x(), start.y()), handle.start
        self._before = self._session.state
        view.chart.hold(True)

    def move(self, point: QPointF) -> None:
        box, handle = self._frame.box, self._handle
        x, y = self._frame.at(min(max(point.x(), box.left), box.right), min(max(point.y(), box.top), box.bottom))
        self._value = handle.value(x - self._start[0], y - self._start[1])
        self._view.show_tip(f"{handle.name}: {handle.text(self._value)}", point)
        if handle.formula is None:
            self._apply()

    def _apply(self) -> None:
        handle = self._handle
        self._session.apply(f"Drag {handle.name}", lambda state: handle.moved(state, self._value), gesture=handle)

    def finish(self) -> None:
        handle = self._handle
        self._view.chart.hold(False)
        if handle.formula is not None and self._value != handle.start:
            question = (
                f"{handle.address} holds the formula {handle.formula}. Replace it with {handle.text(self._value)}?"
            )
            if ask(self._session.window, question, ["Replace the formula"], "Keep the formula") == 0:
                self._apply()

    def cancel(self) -> None:
        if self._session.state is not self._before:
            self._session.document.undo()
        self._view.chart.hold(False)
