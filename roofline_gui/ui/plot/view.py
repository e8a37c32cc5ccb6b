"""The chart on screen, and what the pointer and the keys do to it."""

from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QGraphicsView, QToolTip, QWidget

from roofline_gui.chart.describe import describe_kernel
from roofline_gui.chart.dots import longest
from roofline_gui.chart.dragging import dot_handle, roof_handle
from roofline_gui.chart.margins import Page
from roofline_gui.chart.palette import DARK, LIGHT
from roofline_gui.chart.roofline_view import RooflineDrawing, draw_roofline
from roofline_gui.chart.roofs import Roof, describe_roof
from roofline_gui.chart.shapes import Drawing
from roofline_gui.chart.time_view import draw_time
from roofline_gui.core.kernels import Rows
from roofline_gui.ui.messages import tooltip
from roofline_gui.ui.plot.chart import Chart
from roofline_gui.ui.plot.gestures import Band, Gesture, MoveLabel, Pan, WhatIf
from roofline_gui.ui.plot.painting import chart_font, paint, typeface
from roofline_gui.ui.plot.sprites import stamp_markers
from roofline_gui.ui.theme import current_theme

ZOOM_STEP = 1.25

_TIP_MS = 3_600_000
"""A tip goes when the pointer leaves its dot, and not while it is being read."""
_NO_ROWS: Rows = np.empty(0, np.intp)
_LEFT = Qt.MouseButton.LeftButton
_CONTROL, _SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
_PANS = {Qt.Key.Key_Left: (-0.1, 0), Qt.Key.Key_Right: (0.1, 0), Qt.Key.Key_Up: (0, 0.1), Qt.Key.Key_Down: (0, -0.1)}
_ZOOMS = {Qt.Key.Key_Plus: 1 / ZOOM_STEP, Qt.Key.Key_Equal: 1 / ZOOM_STEP, Qt.Key.Key_Minus: ZOOM_STEP}
_STEPS = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}

# Its limit drops the last of a run of quick moves, which would leave the tip on the wrong dot.
pg.setConfigOption("mouseRateLimit", 0)


class Hit(NamedTuple):
    """What lies at a point."""

    rows: Rows = _NO_ROWS
    layer: str = ""
    """Where a dot itself was hit."""
    roof: Roof | None = None
    tip: str = ""


def _after(order: Rows, selected: Rows, step: int) -> Rows:
    """The row that lies `step` on from the one selected row, or else the first."""
    at = np.flatnonzero(order == selected[0]) if len(selected) == 1 else _NO_ROWS
    return order[(at + step) % len(order)] if len(at) else order[:1]


class _Canvas(pg.GraphicsObject):  # type: ignore[misc]
    """Paints the drawing, and passes on the hovers, clicks and drags that pyqtgraph tells apart."""

    def __init__(self, view: "ChartView") -> None:
        super().__init__()
        self._view = view
        self.rect = QRectF()
        self.band: QRectF | None = None

    def boundingRect(self) -> QRectF:
        return self.rect

    def paint(self, painter: QPainter, *_: Any) -> None:
        paint(painter, self._view.drawing, self._view.chart_font, stamp_markers)
        accent = current_theme().accent
        painter.setPen(QPen(accent, 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self._view.keyboard_focus:
            painter.drawRect(self.rect.adjusted(0.5, 0.5, -0.5, -0.5))
        if self.band is not None:
            painter.setBrush(QColor(accent.red(), accent.green(), accent.blue(), 40))
            painter.drawRect(self.band)

    def hoverEvent(self, event: Any) -> None:
        self._view.hover(None if event.isExit() else event.pos())

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self._view.click(event)

    def mouseDragEvent(self, event: Any) -> None:
        event.accept()
        self._view.drag(event)


class ChartView(pg.GraphicsView):  # type: ignore[misc]
    menu_wanted = pg.QtCore.Signal(QPointF)
    kernel_menu_wanted = pg.QtCore.Signal(QPointF)

    def __init__(self, chart: Chart, parent: QWidget) -> None:
        self._canvas: _Canvas | None = None
        super().__init__(parent, background=None)
        self.chart = chart
        self.keyboard_focus = False
        self._drawing: Drawing | None = None
        self._gesture: Gesture | None = None
        self._pressed_label: int | None = None
        self._canvas = _Canvas(self)
        self.addItem(self._canvas)
        self._take_font()
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setMinimumSize(280, 200)
        self.setAccessibleName("Chart")
        self.setAccessibleDescription(
            "Arrow keys pan, plus and minus zoom, Home fits, and Page Down and Page Up go through the kernels by time."
        )
        chart.changed.connect(self._outdate)

    def _take_font(self) -> None:
        self.chart_font = chart_font(self)
        self._face = typeface(self.chart_font)

    def _outdate(self) -> None:
        self._drawing = None
        self.viewport().update()

    @property
    def drawing(self) -> Drawing:
        if self._drawing is None:
            scene, selected = self.chart.scene, self.chart.session.selected
            colours = DARK if current_theme().dark else LIGHT
            page = Page(self.width(), self.height(), self._face, colours, thin=True, ruled=False)
            self._drawing = (
                draw_time(scene, page, selected)
                if scene.options.view == "time"
                else draw_roofline(scene, page, self.chart.limits, selected)
            )
        return self._drawing

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._canvas is not None:
            self._canvas.prepareGeometryChange()
            self._canvas.rect = QRectF(self.rect())
            self._drawing = None

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._canvas is not None and event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._take_font()
            self._outdate()

    def focusInEvent(self, event: Any) -> None:
        self.keyboard_focus = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        super().focusInEvent(event)
        self.viewport().update()

    def focusOutEvent(self, event: Any) -> None:
        self.keyboard_focus = False
        super().focusOutEvent(event)
        self.viewport().update()

    # The pointer.

    def hit(self, point: QPointF) -> Hit:
        drawing, scene, x, y = self.drawing, self.chart.scene, point.x(), point.y()
        if spot := next((spot for spot in drawing.spots if spot.box.holds(x, y)), None):
            return Hit(_NO_ROWS if spot.rows is None else spot.rows, tip=spot.tip)
        if not isinstance(drawing, RooflineDrawing):
            return Hit()
        rows, layer = drawing.marks.at(x, y)
        if not len(rows) and (labelled := drawing.label_at(x, y)) is not None:
            rows = np.array([labelled])
        if len(rows):
            row = next(iter(rows[np.isin(rows, self.chart.session.selected[:1])]), rows[0])
            more = "\nOther kernels lie here too: click again for the next." if len(rows) > 1 else ""
            return Hit(rows, layer, tip=describe_kernel(scene, int(row)) + more)
        roof = drawing.roof_at(x, y)
        return Hit(roof=roof, tip=describe_roof(roof, scene.peak)) if roof else Hit()

    def show_tip(self, text: str, point: QPointF) -> None:
        QToolTip.showText(self.mapToGlobal(point.toPoint()), tooltip(text), self, QRect(), _TIP_MS)

    def viewportEvent(self, event: QEvent) -> bool:
        # Once the pointer rests, Qt would put the tip of a scene's item in the place of ours, and no item has one.
        return event.type() == QEvent.Type.ToolTip or bool(super().viewportEvent(event))

    def show_band(self, rect: QRectF | None) -> None:
        assert self._canvas is not None
        self._canvas.band = rect
        self.viewport().update()

    def hover(self, point: QPointF | None) -> None:
        if self._gesture is not None:
            return
        hit = Hit() if point is None else self.hit(point)
        cursor = Qt.CursorShape.ArrowCursor
        if hit.roof and hit.roof.owner is None:
            cursor = Qt.CursorShape.SizeVerCursor if hit.roof.flat else Qt.CursorShape.SizeFDiagCursor
        elif self.chart.scene.on_calculator:
            cursor = Qt.CursorShape.SizeHorCursor if hit.layer else cursor
        elif len(hit.rows):
            cursor = Qt.CursorShape.PointingHandCursor
        self.viewport().setCursor(cursor)
        self.show_tip(hit.tip, point or QPointF())

    def click(self, event: Any) -> None:
        session, hit = self.chart.session, self.hit(event.pos())
        on_kernel = len(hit.rows) and isinstance(self.drawing, RooflineDrawing)
        if event.button() == Qt.MouseButton.RightButton:
            if on_kernel and not session.on_calculator and not np.isin(hit.rows, session.selected).any():
                session.select(hit.rows[:1], by=self)
            self.show_tip("", event.pos())
            (self.kernel_menu_wanted if on_kernel else self.menu_wanted).emit(event.pos())
        elif event.button() == _LEFT and event.double() and self._pressed_label is not None:
            self.reword(self._pressed_label)
        elif event.button() == _LEFT and event.double() and not hit.tip:
            self.chart.fit()
        elif event.button() == _LEFT and not session.on_calculator and not hit.roof:
            rows, adding = hit.rows, event.modifiers() & _CONTROL
            if hit.layer:
                # Dots that lie on one another take turns.
                rows = rows[:1] if adding else _after(rows, session.selected, 1)
            session.select(np.setxor1d(session.selected, rows) if adding else rows, by=self)
            self.hover(event.pos())

    def mousePressEvent(self, event: Any) -> None:
        # The first click of two selects the kernel, which may move its label from under the second.
        hit = self.hit(event.position())
        is_label = len(hit.rows) and not hit.layer and isinstance(self.drawing, RooflineDrawing)
        self._pressed_label = int(hit.rows[0]) if is_label else None
        super().mousePressEvent(event)

    @property
    def chosen(self) -> list[int]:
        """The rows of the scene that commands on labels are for."""
        return [0] if self.chart.scene.on_calculator else self.chart.session.selected.tolist()

    def can_reword(self) -> bool:
        rows, drawing = self.chosen, self.drawing
        return len(rows) == 1 and isinstance(drawing, RooflineDrawing) and bool(drawing.marks.in_view[rows[0]])

    def reword(self, row: int) -> None:
        from roofline_gui.ui.plot.annotating import LabelEditor

        if isinstance(drawing := self.drawing, RooflineDrawing):
            self.show_tip("", QPointF())
            LabelEditor(self.chart, row, QPointF(*drawing.label_middle(row)), self)

    def drag(self, event: Any) -> None:
        if event.isStart() and self._gesture is None:
            self._gesture = self._begin(event.buttonDownPos(), event.button(), event.modifiers())
        if (gesture := self._gesture) is not None:
            gesture.move(event.pos())
            if event.isFinish():
                self._gesture = None
                gesture.finish()

    def _begin(self, start: QPointF, button: Qt.MouseButton, modifiers: Qt.KeyboardModifier) -> Gesture:
        session = self.chart.session
        session.committing.emit()
        drawing, hit, shifted = self.drawing, self.hit(start), bool(modifiers & _SHIFT)
        self.show_tip("", start)
        if not isinstance(drawing, RooflineDrawing):
            return Gesture()
        if button == _LEFT:
            if len(hit.rows) and not hit.layer and not modifiers:
                return MoveLabel(self, drawing, start, int(hit.rows[0]))
            if session.on_calculator and hit.layer in session.snapshot.calculator.roles:
                return WhatIf(self, drawing, start, dot_handle(session.snapshot, hit.layer, by_work=shifted))
            if hit.roof and not modifiers and (handle := roof_handle(session.snapshot, hit.roof)):
                return WhatIf(self, drawing, start, handle)
            if not session.on_calculator and not shifted:
                return Band(self, start, adding=bool(modifiers & _CONTROL))
        return Pan(self, drawing, start)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if isinstance(self.drawing, RooflineDrawing) and self._gesture is None:
            about = self.drawing.frame.at(event.position().x(), event.position().y())
            self.chart.zoom(ZOOM_STEP ** (-event.angleDelta().y() / 120), about)

    def contextMenuEvent(self, event: Any) -> None:
        """The right button also pans, so its menu waits for the release."""
        if event.reason() == event.Reason.Keyboard:
            self.menu_wanted.emit(QPointF(self.rect().center()))

    # The keys.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key == Qt.Key.Key_Escape and self._gesture is not None:
            self._gesture.cancel()
            self._gesture = Gesture()
        elif self._gesture is not None or event.modifiers() & _CONTROL:
            event.ignore()
        elif key == Qt.Key.Key_Escape:
            self.chart.session.select(_NO_ROWS, by=self)
        elif key in _PANS:
            self.chart.pan(*_PANS[Qt.Key(key)])
        elif key in _ZOOMS:
            self.chart.zoom(_ZOOMS[Qt.Key(key)])
        elif key == Qt.Key.Key_F2 and self.can_reword():
            self.reword(self.chosen[0])
        elif key == Qt.Key.Key_Home:
            self.chart.fit()
        elif key in _STEPS:
            self._step(_STEPS[Qt.Key(key)])
        else:
            event.ignore()

    def _step(self, direction: int) -> None:
        """Select the kernel with the next most time, or the one before."""
        session, scene = self.chart.session, self.chart.scene
        rows = np.flatnonzero(scene.dots.drawn)
        if not len(rows):
            return
        rows = _after(longest(scene.dots.time, rows, len(rows)), session.selected, direction)
        if not scene.on_calculator:
            session.select(rows, by=self)
        self.setAccessibleDescription(text := describe_kernel(scene, int(rows[0])))
        session.message.emit(" · ".join(text.splitlines()))
