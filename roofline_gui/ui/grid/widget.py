"""A whole grid: the view, with its headers, its painting, and what the keys and the mouse do to it."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QAbstractButton

from roofline_gui.ui.grid.headers import Header
from roofline_gui.ui.grid.keys import Keys
from roofline_gui.ui.grid.model import SheetModel
from roofline_gui.ui.grid.mouse import Mouse
from roofline_gui.ui.grid.painting import CellPainter
from roofline_gui.ui.grid.suggestions import ChoiceButton
from roofline_gui.ui.grid.view import Editor, SheetView


class SheetWidget(SheetView):
    def __init__(self, model: SheetModel, editing: Editor, frozen: bool = False, titles: type[Header] = Header) -> None:
        super().__init__(model, editing, frozen)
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
        super().redraw()
        if button := self.findChild(ChoiceButton):
            button.follow()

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
