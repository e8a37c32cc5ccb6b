"""A search's trade-off on screen."""

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from roofline_gui.analysis.search import Point, Search
from roofline_gui.chart.trade_off_view import TradeOffDrawing, describe_point, draw_trade_off
from roofline_gui.ui.messages import tooltip
from roofline_gui.ui.plot.painting import chart_font, paint, screen_page

_STEPS = {Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1, Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1}


class TradeOffPlot(QWidget):
    picked = Signal(object)
    """The `Point` that is to be applied."""
    described = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Trade-off plot")
        self.setAccessibleDescription("The arrow keys go through the points, and Enter applies one.")
        self.setMinimumHeight(160)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._found: Search | None = None
        self._marked: Point | None = None
        self._drawing: TradeOffDrawing | None = None

    def show_search(self, found: Search | None, marked: Point | None) -> None:
        self._found, self._marked, self._drawing = found, marked, None
        self.update()

    @property
    def drawing(self) -> TradeOffDrawing:
        if self._drawing is None:
            page = screen_page(self)
            empty = TradeOffDrawing(page.width, page.height, page.colours.background)
            self._drawing = draw_trade_off(self._found, page, self._marked) if self._found else empty
        return self._drawing

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._drawing = None
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint(painter, self.drawing, chart_font(self))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.drawing.point_at(event.position().x(), event.position().y())
        tip = f"{describe_point(self._found, point)}\nClick to use these settings." if self._found and point else ""
        self.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(tip), self, QRect(), 60_000)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self.drawing.point_at(event.position().x(), event.position().y())
        if point and event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(point)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        points = [each.point for each in self.drawing.placed]
        if self._found and points and event.key() in _STEPS:
            at = points.index(self._marked) + _STEPS[Qt.Key(event.key())] if self._marked in points else 0
            self.show_search(self._found, point := points[at % len(points)])
            self.described.emit(" · ".join(describe_point(self._found, point).splitlines()))
        elif self._marked and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.picked.emit(self._marked)
        else:
            super().keyPressEvent(event)
