"""The row numbers and column titles of a grid."""

from PySide6.QtCore import QItemSelectionModel, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView

from roofline_gui.core.units import Kind
from roofline_gui.formula.address import column_letters
from roofline_gui.ui.grid.view import SheetView
from roofline_gui.ui.theme import current_theme

_CENTRE = Qt.AlignmentFlag.AlignCenter
_ELIDE = Qt.TextElideMode.ElideRight
_GRIP = 4


class Header(QHeaderView):
    """It paints itself and selects through its grid, since Qt's own asks the model about every selected cell."""

    title_clicked = Signal(int)
    released = Signal()

    def __init__(self, grid: SheetView, orientation: Qt.Orientation) -> None:
        super().__init__(orientation, grid)
        self._grid = grid
        self._across = orientation == Qt.Orientation.Horizontal
        self._selecting = False
        self.sorted_by: tuple[int, bool] | None = None
        """The column that the rows are sorted by, and whether they descend."""
        self.sortable = False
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
            return QSize(0, 3 * metrics.height() + 3 if model.sheet.has_header else metrics.height() + 6)
        return QSize(metrics.horizontalAdvance("9" * max(3, len(str(model.sheet.rows + 1)))) + 10, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, grid = QPainter(self.viewport()), self._grid
        palette, parts = self.palette(), grid.selection.parts
        painter.fillRect(self.viewport().rect(), palette.window())
        tint = QColor(current_theme().accent)
        tint.setAlpha(50)
        for section, start, size in grid.shown_columns() if self._across else grid.shown_rows():
            rect = QRect(start, 0, size, self.height()) if self._across else QRect(0, start, self.width(), size)
            painter.fillRect(rect, palette.window())
            if any(section in part.columns if self._across else part.has_row(section) for part in parts):
                painter.fillRect(rect, tint)
            painter.setPen(palette.mid().color())
            painter.drawLine(rect.topRight(), rect.bottomRight())
            painter.drawLine(rect.bottomLeft(), rect.bottomRight())
            painter.setPen(palette.windowText().color())
            if not self._across:
                painter.drawText(rect, _CENTRE, str(grid.cells.rows[section] + 1))
            elif size > self.minimumSectionSize():
                self._paint_column(painter, rect, section)

    def _paint_column(self, painter: QPainter, rect: QRect, section: int) -> None:
        model = self._grid.cells
        letters, spec = column_letters(model.columns[section]), model.heading(section)
        if spec is None:
            painter.drawText(rect, _CENTRE, self.captions.get(section, letters))
            return
        if self.sorted_by and self.sorted_by[0] == section:
            letters += "  ▼" if self.sorted_by[1] else "  ▲"
        metrics = self.fontMetrics()
        title, unit = spec.title, spec.unit.symbol if spec.unit and spec.unit.kind is not Kind.SHARE else ""
        wraps = not unit and " " in title and metrics.horizontalAdvance(title) > rect.width() - 4
        if wraps:
            title, _, unit = title.rpartition(" ")
        painter.setFont(QFont(self.font()))
        muted, normal = current_theme().muted_text, painter.pen().color()
        for line, (text, colour) in enumerate(((letters, muted), (title, normal), (unit, normal if wraps else muted))):
            painter.setPen(colour)
            box = QRect(rect.left(), 1 + line * metrics.height(), rect.width(), metrics.height())
            painter.drawText(box, _CENTRE, metrics.elidedText(text, _ELIDE, rect.width() - 2))

    def section_at(self, x: int, y: int) -> int:
        return self._grid.place_at(x, y)[self._across]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, y = event.position().toPoint().toTuple()
        on_grip = self._across and self.logicalIndexAt(x - _GRIP) != self.logicalIndexAt(x + _GRIP)
        on_grip &= not any(left + _GRIP < x < left + width - _GRIP for _, left, width in self._grid.pinned_columns())
        if on_grip or event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        elif self._grid.editing.point_at_line(self._grid, self.section_at(x, y), self._across):
            return
        elif self.sortable and y > self.fontMetrics().height() + 2 and not event.modifiers():
            self.title_clicked.emit(self.section_at(x, y))
        else:
            self._selecting = self._grid.select_line(self.section_at(x, y), self._across, event.modifiers())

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
