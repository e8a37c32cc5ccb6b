"""The kernel table's titles: a click sorts, a drag moves the column, and an arrow opens its filter."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication

from roofline_gui.ui.grid import lines
from roofline_gui.ui.grid.headers import Header
from roofline_gui.ui.grid.view import SheetView
from roofline_gui.ui.icons import icon
from roofline_gui.ui.theme import current_theme

_ICON = 12
_SCROLL_MS, _SCROLL_STEP = 30, 20


class KernelTitles(Header):
    title_clicked = Signal(int, bool)
    """With the column as it is shown, and whether Shift was held."""
    filter_clicked = Signal(int)

    def __init__(self, grid: SheetView, orientation: Qt.Orientation) -> None:
        super().__init__(grid, orientation)
        self.sorted_by: Mapping[int, str] = {}
        """The mark of each column that the rows are sorted by."""
        self.filtered: Collection[int] = ()
        self._pressed: tuple[int, QPoint] | None = None
        self._dragged_to: int | None = None
        self._scrolling = QTimer(self, interval=_SCROLL_MS)
        self._scrolling.timeout.connect(self._scroll)

    def letters(self, section: int) -> str:
        return f"{super().letters(section)}  {self.sorted_by.get(section, '')}".strip()

    def filter_rect(self, section: int) -> QRect:
        """In the letter's line, at the end that the letter leaves free."""
        cell, side = self._grid.cell_rect(0, section), self.fontMetrics().height()
        left = cell.left() + 4 if self.is_on_right(section) else cell.right() - side - 3
        return QRect(left, 1, side, side) if cell.width() > 2 * side else QRect()

    def _gap(self, x: int) -> tuple[int, int]:
        """The column before which a drop would go, and where that is."""
        section = self.section_at(x, 0)
        cell = self._grid.cell_rect(0, section)
        return (section + 1, cell.right()) if x > cell.center().x() or not section else (section, cell.left())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme = current_theme()
        with QPainter(self.viewport()) as painter:
            for section, _, _ in self._grid.shown_columns():
                if not (box := self.filter_rect(section)).isEmpty():
                    is_on, picture = section in self.filtered, QRect(0, 0, _ICON, _ICON)
                    picture.moveCenter(box.center())
                    painter.setOpacity(1.0 if is_on else 0.5)
                    if is_on:
                        painter.fillRect(box, theme.tint(theme.accent, 0.35))
                    icon("filter" if is_on else "opened").paint(painter, picture)
            if self._dragged_to is not None:
                painter.setOpacity(1.0)
                painter.fillRect(self._gap(self._dragged_to)[1] - 1, 0, 3, self.height(), theme.accent)

    def press(self, section: int, event: QMouseEvent) -> None:
        point, modifiers = event.position().toPoint(), event.modifiers()
        adds_key = (
            modifiers == Qt.KeyboardModifier.ShiftModifier and self.sorted_by and not self._grid.has_columns_selected
        )
        if self.filter_rect(section).contains(point) and not modifiers:
            self.filter_clicked.emit(section)
        elif point.y() >= self.height() // 2 and (not modifiers or adds_key):
            self._pressed = section, point
        else:
            super().press(section, event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._pressed is None:
            super().mouseMoveEvent(event)
        elif (point - self._pressed[1]).manhattanLength() >= QApplication.startDragDistance() or self._dragged_to:
            self._dragged_to = point.x()
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self.viewport().update()
            self._scrolling.start()

    def _scroll(self) -> None:
        if (x := self._dragged_to) is not None and not 0 <= x < self.width():
            bar = self._grid.horizontalScrollBar()
            bar.setValue(bar.value() + (_SCROLL_STEP if x > 0 else -_SCROLL_STEP))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, x, self._pressed, self._dragged_to = self._pressed, self._dragged_to, None, None
        self._scrolling.stop()
        self.viewport().unsetCursor()
        self.viewport().update()
        super().mouseReleaseEvent(event)
        if pressed and x is None:
            self.title_clicked.emit(pressed[0], bool(event.modifiers()))
        elif pressed and x is not None:
            chosen = self._grid.selection.columns() if self._grid.has_columns_selected else []
            lines.move_columns(self._grid, chosen if pressed[0] in chosen else [pressed[0]], self._gap(x)[0])
