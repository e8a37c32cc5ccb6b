"""The row numbers and column titles of a grid."""

from PySide6.QtCore import QItemSelectionModel, QRect, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView

from roofline_gui.document.cells import Use
from roofline_gui.formula.address import column_letters
from roofline_gui.ui.grid.view import PADDING, SheetView, small_font
from roofline_gui.ui.theme import current_theme

_CENTRE = Qt.AlignmentFlag.AlignCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ELIDE = Qt.TextElideMode.ElideRight
_GRIP = 4


class Header(QHeaderView):
    """It paints itself and selects through its grid, since Qt's own asks the model about every selected cell."""

    released = Signal()
    border_double_clicked = Signal(int)

    def __init__(self, grid: SheetView, orientation: Qt.Orientation) -> None:
        super().__init__(orientation, grid)
        self._grid = grid
        self._across = orientation == Qt.Orientation.Horizontal
        self._selecting = False
        self.captions: dict[int, str] = {}
        """What stands in place of a column's letter."""
        self.setAccessibleName("Column titles" if self._across else "Row numbers")
        self.setSectionsClickable(False)
        self.setHighlightSections(False)
        self.setMinimumSectionSize(16)
        if not self._across:
            self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def detach_selection(self) -> None:
        self.setSelectionModel(QItemSelectionModel(self.model(), self))

    def sizeHint(self) -> QSize:
        metrics, model = self.fontMetrics(), self._grid.cells
        if self._across:
            return QSize(0, 2 * metrics.height() + 4 if model.sheet.has_header else metrics.height() + 6)
        return QSize(metrics.horizontalAdvance("9" * max(3, len(str(model.sheet.rows + 1)))) + 6, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        grid, theme = self._grid, current_theme()
        is_table, parts = grid.cells.sheet.has_header, grid.selection.parts
        fill, tint = theme.heading_fill, theme.tint(theme.accent, 0.12)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), theme.card if is_table and not self._across else fill)
            painter.setFont(small_font(self.font()))
            for section, start, size in grid.shown_columns() if self._across else grid.shown_rows():
                rect = QRect(start, 0, size, self.height()) if self._across else QRect(0, start, self.width(), size)
                chosen = any(section in part.columns if self._across else part.has_row(section) for part in parts)
                if chosen:
                    painter.fillRect(rect, tint)
                painter.setPen(theme.text if chosen else theme.muted_text)
                if self._across:
                    painter.fillRect(rect.right(), 4, 1, self.fontMetrics().height() - 4, theme.border)
                    self._paint_column(painter, rect, section)
                    continue
                painter.drawText(rect, _CENTRE, str(grid.cells.rows[section] + 1))
                painter.fillRect(0, rect.bottom(), self.width(), 1, theme.border)
                if section in grid.sections:
                    painter.fillRect(0, start - grid.band, self.width(), grid.band - 1, fill)
                    painter.fillRect(0, start - 1, self.width(), 1, theme.border)
            if self._across:
                painter.fillRect(0, self.height() - 1, self.width(), 1, theme.border)

    def letters(self, section: int) -> str:
        return column_letters(self._grid.cells.columns[section])

    def is_on_right(self, section: int) -> bool:
        """Whether a column's title stands at its right, over numbers."""
        spec, first = self._grid.cells.heading(section), self._grid.cells.look(0, section)
        if spec is None or first.bar is not None:
            return False
        is_number = spec.unit is not None or (spec.use is Use.FREE and isinstance(first.value, float))
        return is_number or spec.title == "Value"

    def _paint_column(self, painter: QPainter, rect: QRect, section: int) -> None:
        model = self._grid.cells
        letters = self.letters(section)
        if model.heading(section) is None:
            painter.drawText(rect, _CENTRE, self.captions.get(section, letters))
            return
        side = _RIGHT if self.is_on_right(section) else _LEFT
        line = self.fontMetrics().height()
        box = QRect(rect.left() + PADDING, 2, rect.width() - 2 * PADDING - 1, line - 1)
        painter.drawText(box, side, letters)
        painter.save()
        painter.setFont(small_font(self.font(), bold=True))
        painter.setPen(current_theme().text)
        box = box.translated(0, line - 1).adjusted(*((1 - PADDING, 0, 0, 2) if side == _RIGHT else (0, 0, PADDING, 2)))
        painter.drawText(box, side, painter.fontMetrics().elidedText(model.title(section), _ELIDE, box.width()))
        painter.restore()

    def section_at(self, x: int, y: int) -> int:
        return self._grid.place_at(x, y)[self._across]

    def _is_on_grip(self, x: int) -> bool:
        is_covered = any(left + _GRIP < x < left + width - _GRIP for _, left, width in self._grid.pinned_columns())
        return self._across and self.logicalIndexAt(x - _GRIP) != self.logicalIndexAt(x + _GRIP) and not is_covered

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, y = event.position().toPoint().toTuple()
        if self._is_on_grip(x) or event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        elif not self._grid.editing.point_at_line(self._grid, self.section_at(x, y), self._across):
            self.press(self.section_at(x, y), event)

    def press(self, section: int, event: QMouseEvent) -> None:
        self._selecting = self._grid.select_line(section, self._across, event.modifiers())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._is_on_grip(x := event.position().toPoint().x()):
            self.border_double_clicked.emit(self.logicalIndexAt(x - _GRIP))
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._selecting:
            section = self.section_at(*event.position().toPoint().toTuple())
            self._grid.select_line(section, self._across, Qt.KeyboardModifier.ShiftModifier)
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._selecting = False
        super().mouseReleaseEvent(event)
        self.released.emit()
