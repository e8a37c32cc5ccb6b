"""The grid: where its cells are on screen, and which are selected. `keys` and `mouse` hold what the hands do."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QFontMetrics, QInputMethodEvent, QKeyEvent, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QTableView

from roofline_gui.core.kernels import Rows
from roofline_gui.document.blocks import Block
from roofline_gui.formula.address import Address, Area
from roofline_gui.ui.grid.headers import Header
from roofline_gui.ui.grid.keys import Keys
from roofline_gui.ui.grid.model import SheetModel
from roofline_gui.ui.grid.mouse import Mouse
from roofline_gui.ui.grid.painting import HANDLE, PADDING, CellPainter
from roofline_gui.ui.grid.selection import Part, Place, Selection

if TYPE_CHECKING:
    from roofline_gui.ui.grid.editing import Editing

Line = tuple[int, int, int]
"""A row or column that is on screen: its index, where it starts, and its size."""

_LEAST_ROOM = 220
_FLAG = QItemSelectionModel.SelectionFlag


class SheetView(QTableView):
    selected = Signal()
    """The user has changed the selection."""
    escaped = Signal()

    def __init__(self, model: SheetModel, editing: "Editing", frozen: bool = False) -> None:
        super().__init__()
        self.cells, self.editing, self._frozen = model, editing, frozen
        self.selection = Selection.of((0, 0))
        self.outlines: Sequence[Part] = ()
        """The ranges that the formula being typed refers to."""
        self.sticky: int | None = None
        """A column that waits at the right edge until the sheet has scrolled as far as it."""
        self.marquee: Part | None = None
        """What has been copied, or is about to be filled."""
        self.titles, self.numbers = Header(self, Qt.Orientation.Horizontal), Header(self, Qt.Orientation.Vertical)
        self.setHorizontalHeader(self.titles)
        self.setVerticalHeader(self.numbers)
        self.numbers.setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.setModel(model)
        for header in (self.titles, self.numbers):
            header.detach_selection()
        self.keys, self.mouse = Keys(self), Mouse(self)
        self.setAccessibleName(f"{model.name} sheet")
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setAutoScroll(False)
        self.setMouseTracking(True)
        self.titles.sectionHandleDoubleClicked.disconnect()
        self.titles.sectionHandleDoubleClicked.connect(lambda c: self.setColumnWidth(c, min(self.needed_width(c), 600)))
        self.titles.sectionResized.connect(lambda: self.redraw())
        if corner := self.findChild(QAbstractButton):
            corner.setAccessibleName("Select all")

    def show_cells(self, rows: Rows, columns: Sequence[int]) -> bool:
        """Show the session's snapshot, and say whether the rows or columns have changed."""
        scrolled = [(bar, bar.value()) for bar in (self.horizontalScrollBar(), self.verticalScrollBar())]
        table = self.cells.snapshot.state.kernels
        moved = self.cells.show(rows, columns)
        if self.cells.snapshot.state.kernels is not table:
            self.titles.viewport().update()
        if moved:
            self.numbers.setFixedWidth(self.numbers.sizeHint().width())
            self.updateGeometries()
            for bar, value in scrolled:
                bar.setValue(value)
            self.select(self.selection.within(len(rows), len(columns)), quietly=True)
        self.viewport().update()
        return moved

    def redraw(self) -> None:
        for widget in (self, self.titles, self.numbers):
            widget.viewport().update()
        self.editing.follow(self)

    # Geometry.

    @property
    def is_scrolled_under(self) -> bool:
        """Whether other columns have passed under a frozen first one."""
        return self._frozen and self.titles.offset() > 0

    def shown_rows(self) -> list[Line]:
        if not len(self.cells.rows):
            return []
        first, last = self.place_at(0, 0)[0], self.place_at(0, self.viewport().height() - 1)[0]
        top, height = self.rowViewportPosition(first), self.numbers.defaultSectionSize()
        return [(row, top + (row - first) * height, height) for row in range(first, last + 1)]

    def pinned_columns(self) -> list[Line]:
        """Those that are held at the left and right edges, over whatever scrolls under them."""
        pinned = [(0, 0, self.columnWidth(0))] if self.is_scrolled_under else []
        if self.sticky is not None and (left := self._sticky_left()) < self.columnViewportPosition(self.sticky):
            pinned.append((self.sticky, left, self.columnWidth(self.sticky)))
        return pinned

    def _sticky_left(self) -> int:
        """In a narrow window it stays far enough right to leave the other columns some room."""
        left = self.viewport().width() - self.columnWidth(self.sticky or 0)
        return max(left, self.columnWidth(0) + _LEAST_ROOM)

    def shown_columns(self) -> list[Line]:
        """One that a pinned column half covers is given as that much narrower, so that no number shows in part."""
        first, last = max(self.columnAt(0), 0), self.columnAt(self.viewport().width() - 1)
        pinned = self.pinned_columns()
        columns = {*range(first, last + 1 if last >= 0 else len(self.cells.columns)), *(line[0] for line in pinned)}
        edges = ((column, *self._edges(column, pinned)) for column in sorted(columns))
        return [(column, start, stop - start) for column, start, stop in edges if stop > start]

    def place_at(self, x: int, y: int, scrolling: bool = False) -> Place:
        """The nearest cell. With `scrolling`, one that is under a pinned column counts."""
        row, column = self.rowAt(y), self.columnAt(x)
        if not scrolling:
            column = next((index for index, left, width in self.pinned_columns() if left <= x < left + width), column)
        last_row, last_column = self.last_place
        return (row if row >= 0 else 0 if y < 0 else last_row), (column if column >= 0 else 0 if x < 0 else last_column)

    @property
    def last_place(self) -> Place:
        return len(self.cells.rows) - 1, len(self.cells.columns) - 1

    def clamped(self, row: int, column: int) -> Place:
        return min(max(row, 0), self.last_place[0]), min(max(column, 0), self.last_place[1])

    def cell_rect(self, row: int, column: int) -> QRect:
        return self.rect_of(Part.between((row, column), (row, column)))

    def _edges(self, column: int, pinned: list[Line]) -> tuple[int, int]:
        """Of as much of a column as no pinned one covers."""
        start = self.columnViewportPosition(column)
        stop = start + self.columnWidth(column)
        for index, left, width in pinned:
            if index == column:
                return left, left + width
            limit, keep = (left + width, max) if index < column else (left, min)
            start, stop = keep(start, limit), keep(stop, limit)
        return start, stop

    def rect_of(self, part: Part) -> QRect:
        """Empty where it is all under a pinned column."""
        (top, left), (bottom, right) = part.first, part.last
        y0, y1 = self.rowViewportPosition(top), self.rowViewportPosition(bottom) + self.rowHeight(bottom)
        y0, y1 = (min(max(y, -100), self.viewport().height() + 100) for y in (y0, y1))
        pinned = self.pinned_columns()
        return QRect(QPoint(self._edges(left, pinned)[0], y0), QPoint(self._edges(right, pinned)[1] - 1, y1 - 1))

    def handle_rect(self) -> QRect | None:
        """The fill handle."""
        part = self.selection.part
        rect = self.rect_of(part)
        if len(self.selection.parts) > 1 or not part.is_solid or self.editing.address or rect.isEmpty():
            return None
        return QRect(rect.right() - HANDLE // 2, rect.bottom() - HANDLE // 2, HANDLE, HANDLE)

    def indexAt(self, point: QPoint) -> QModelIndex:
        inside = self.rowAt(point.y()) >= 0 and self.columnAt(point.x()) >= 0
        return self.cells.index(*self.place_at(point.x(), point.y())) if inside else QModelIndex()

    def bring_into_view(self, place: Place) -> None:
        across, column = self.horizontalScrollBar(), place[1]
        before = across.value()
        self.scrollTo(self.cells.index(*place))
        if self.sticky is not None and column < self.sticky:
            covered = self.columnViewportPosition(column) + self.columnWidth(column) - self._sticky_left()
            across.setValue(across.value() + max(covered, 0))
        if self._frozen:
            covered = self.columnWidth(0) - self.columnViewportPosition(column)
            across.setValue(across.value() - max(covered, 0) if column else before)

    def needed_width(self, column: int) -> int:
        """For its title, and for the cells at the top of the screen."""
        spec, first = self.cells.heading(column), self.place_at(0, 0)[0]
        looks = [self.cells.look(row, column) for row in range(first, min(first + 40, len(self.cells.rows)))]
        font = self.font()
        font.setBold(any(look.spec.strong for look in looks))
        widths = [QFontMetrics(font).horizontalAdvance(look.text[:200]) + 2 * PADDING + 2 for look in looks]
        if spec:
            lines = [spec.title, spec.unit.symbol] if spec.unit and spec.unit.symbol else spec.title.rsplit(" ", 1)
            widths += [self.fontMetrics().horizontalAdvance(line[:200]) + PADDING + 2 for line in lines]
        return max(40, *widths)

    # The selection.

    @property
    def address(self) -> Address:
        """Of the active cell."""
        return self.cells.address(*self.selection.active)

    def block(self, part: Part) -> Block:
        return Block(self.cells.name, self.cells.rows[part.rows], [self.cells.columns[c] for c in part.columns])

    def part_of(self, area: Area) -> Part | None:
        """The cells shown that an area covers."""
        model = self.cells
        columns = [index for index, column in enumerate(model.columns) if area.left <= column <= area.right]
        rows = np.flatnonzero((area.top <= model.rows) & (model.rows <= area.bottom))
        return (
            Part(rows, range(columns[0], columns[-1] + 1))
            if area.sheet == model.name and columns and len(rows)
            else None
        )

    def blocks(self) -> list[Block]:
        return [self.block(part) for part in self.selection.parts]

    def select(self, selection: Selection, show: Place | None = None, quietly: bool = False) -> None:
        self.selection = selection
        ranges = QItemSelection()
        for part in selection.parts:
            first, last = (part.first, part.last) if part.is_solid else (selection.active, selection.active)
            ranges.select(self.cells.index(*first), self.cells.index(*last))
        # Qt's own selection is kept in step for screen readers.
        self.selectionModel().select(ranges, _FLAG.ClearAndSelect)
        self.selectionModel().setCurrentIndex(self.cells.index(*selection.active), _FLAG.NoUpdate)
        if show:
            self.bring_into_view(show)
        self.redraw()
        self.editing.show_active(self)
        if not quietly:
            self.selected.emit()

    def go_to(self, place: Place) -> None:
        self.select(Selection.of(place), show=place)

    def select_line(self, index: int, column: bool, modifiers: Qt.KeyboardModifier) -> bool:
        """Select a whole column or row, unless an entry that is being typed is refused."""
        if not self.editing.commit():
            return False
        start = self.selection.active[column] if modifiers & Qt.KeyboardModifier.ShiftModifier else index
        others = self.selection.parts if modifiers & Qt.KeyboardModifier.ControlModifier else ()
        last_row, last_column = self.last_place
        ends = ((0, start), (last_row, index)) if column else ((start, 0), (index, last_column))
        self.setFocus()
        self.select(Selection.of(*ends, others))
        return True

    def selectAll(self) -> None:
        if self.editing.commit():
            self.select(Selection(self.selection.active, self.last_place, (Part.between((0, 0), self.last_place),)))

    # Qt's events.

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and self.keys.press(event):
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        """A dead key or an input method starts an entry too."""
        if event.commitString():
            self.editing.begin(self, event.commitString())

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:  # type: ignore[override]
        super().currentChanged(current, previous)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        # A screen reader moves the current cell directly.
        if current.isValid() and self.hasFocus() and (current.row(), current.column()) != self.selection.active:
            self.go_to((current.row(), current.column()))

    def paintEvent(self, event: QPaintEvent) -> None:
        CellPainter(self).paint()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouse.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mouse.move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouse.release()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mouse.double_click(event)
