"""A whole grid: the view, with its headers, its painting, and what the keys and the mouse do to it."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractButton

from roofline_gui.ui.grid.headers import Header
from roofline_gui.ui.grid.keys import Keys
from roofline_gui.ui.grid.model import SheetModel
from roofline_gui.ui.grid.mouse import Mouse
from roofline_gui.ui.grid.painting import CellPainter
from roofline_gui.ui.grid.suggestions import ChoiceButton
from roofline_gui.ui.grid.view import Editor, SheetView
from roofline_gui.ui.grid.wrapping import fit_rows

_NOTCH = 120


class SheetWidget(SheetView):
    zoomed = Signal(int)
    """The wheel was turned by so many notches, with Ctrl."""

    def __init__(self, model: SheetModel, editing: Editor, frozen: bool = False, titles: type[Header] = Header) -> None:
        super().__init__(model, editing, frozen)
        self.zoom, self._turned = 100, 0
        self.titles, self.numbers = titles(self, Qt.Orientation.Horizontal), Header(self, Qt.Orientation.Vertical)
        self.setHorizontalHeader(self.titles)
        self.setVerticalHeader(self.numbers)
        self.numbers.setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.setModel(model)
        for header in (self.titles, self.numbers):
            header.detach_selection()
        self.choices = ChoiceButton(self)
        self.keys, self.mouse = Keys(self), Mouse(self)
        self.titles.sectionResized.connect(lambda: self.redraw())
        if corner := self.findChild(QAbstractButton):
            corner.setAccessibleName("Select all")

    def redraw(self) -> None:
        fit_rows(self)
        super().redraw()
        if button := self.findChild(ChoiceButton):
            button.follow()

    def set_zoom(self, zoom: int, usual: QFont) -> None:
        self.zoom, font = zoom, QFont(usual)
        font.setPointSizeF(usual.pointSizeF() * zoom / 100)
        for widget in (self, self.titles, self.numbers):
            widget.setFont(font)
        self.numbers.setDefaultSectionSize(self.fontMetrics().height() + 8 * zoom // 100)
        self.numbers.setFixedWidth(self.numbers.sizeHint().width())
        self.updateGeometries()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        fit_rows(self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        # A touchpad sends a notch in many small parts.
        self._turned += event.angleDelta().y()
        if notches := int(self._turned / _NOTCH):
            self._turned -= notches * _NOTCH
            self.zoomed.emit(notches)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and self.keys.press(event):
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        CellPainter(self).paint()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouse.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mouse.move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouse.release()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mouse.double_click(event)
