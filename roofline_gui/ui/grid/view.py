"""Where a grid's cells are on screen, and which are selected."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QTableView

from roofline_gui.core.kernels import Rows
from roofline_gui.document.blocks import Block, column_numbers
from roofline_gui.document.cell_formats import PLAIN
from roofline_gui.formula.address import Address, Area
from roofline_gui.ui.answers.lettering import SMALL, scaled
from roofline_gui.ui.grid.model import SheetModel
from roofline_gui.ui.grid.selection import Part, Place, Selection, edge

Line = tuple[int, int, int]
"""A row or column that is on screen: its index, where it starts, and its size."""

ARROWS: dict[int, Place] = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}
PADDING = 5
HANDLE = 7
BAR = 36
"""The least room for a bar beside its number."""

_LEAST_ROOM = 220
_SLIVER = 100
_FLAG = QItemSelectionModel.SelectionFlag


def small_font(font: QFont, bold: bool = False) -> QFont:
    """For titles, row numbers and pills."""
    small = scaled(font, SMALL)
    small.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return small


class Editor(Protocol):
    """What a view, and the keys and the mouse on it, ask of whatever takes the user's typing."""

    address: Address | None
    """The cell that is being typed in."""
    in_cell: QLineEdit

    def begin(self, grid: "SheetView", text: str | None = None) -> None: ...
    def list_choices(self, grid: "SheetView") -> None: ...
    def commit(self) -> bool: ...
    def follow(self, grid: "SheetView") -> None: ...
    def show_active(self, grid: "SheetView") -> None: ...
    def point_at(self, grid: "SheetView", anchor: Place, end: Place) -> bool: ...
    def point_at_line(self, grid: "SheetView", index: int, column: bool) -> bool: ...


class SheetView(QTableView):
    selected = Signal()
    """The user has changed the selection."""
    escaped = Signal()
    filter_wanted = Signal(int)
    """With a column as it is shown."""

    def __init__(self, model: SheetModel, editing: Editor, frozen: bool = False) -> None:
        super().__init__()
        self.cells, self.editing, self._frozen = model, editing, frozen
        self.selection = Selection.of((0, 0))
        self.outlines: Sequence[Part] = ()
        """The ranges that the formula being typed refers to."""
        self.sticky: int | None = None
        """A column that waits at the right edge until the sheet has scrolled as far as it."""
        self.marquee: Part | None = None
        """What has been copied, or is about to be filled."""
        self.sections: Mapping[int, str] = {}
        """The title that stands above a row, in a band that the row is so much taller for."""
        self.taller: Mapping[int, int] = {}
        """By how much, for the rows that hold wrapped text."""
        self._run: tuple[int, Place] | None = None
        """The column in which a run of Tabs began, to which Enter returns, and the cell that the run has reached."""
        self.setAccessibleName(f"{model.name} sheet")
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setAutoScroll(False)
        self.setMouseTracking(True)
        self.setProperty("bare", True)

    def show_cells(self, rows: Rows, columns: Sequence[int]) -> bool:
        """Show the session's snapshot, and say whether the rows or columns have changed."""
        scrolled = [(bar, bar.value()) for bar in (self.horizontalScrollBar(), self.verticalScrollBar())]
        table = self.cells.snapshot.state.kernels
        moved = self.cells.show(rows, columns)
        if self.cells.snapshot.state.kernels is not table:
            self.horizontalHeader().viewport().update()
        if moved:
            self.verticalHeader().setFixedWidth(self.verticalHeader().sizeHint().width())
            self.updateGeometries()
            for bar, value in scrolled:
                bar.setValue(value)
            self.select(self.selection.within(len(rows), len(columns)), quietly=True)
        self.viewport().update()
        return moved

    def show_sections(self, sections: Mapping[int, str]) -> None:
        height = self.verticalHeader().defaultSectionSize()
        for row in {*self.sections, *sections}:
            self.setRowHeight(row, height + self.taller.get(row, 0) + self.band * (row in sections))
        self.sections = sections

    @property
    def band(self) -> int:
        return self.verticalHeader().defaultSectionSize() + 4

    def redraw(self) -> None:
        for widget in (self, self.horizontalHeader(), self.verticalHeader()):
            widget.viewport().update()
        self.editing.follow(self)

    # Geometry.

    @property
    def is_scrolled_under(self) -> bool:
        """Whether other columns have passed under a frozen first one."""
        return self._frozen and self.horizontalHeader().offset() > 0

    def shown_rows(self) -> list[Line]:
        if not len(self.cells.rows):
            return []
        first, last = self.place_at(0, 0)[0], self.place_at(0, self.viewport().height() - 1)[0]
        top, height = self.rowViewportPosition(first), self.verticalHeader().defaultSectionSize()
        if self.sections or self.taller:
            rows = range(first, last + 1)
            return [(row, self._top(row), self.rowHeight(row) - self.band * (row in self.sections)) for row in rows]
        return [(row, top + (row - first) * height, height) for row in range(first, last + 1)]

    def _top(self, row: int) -> int:
        return self.rowViewportPosition(row) + self.band * (row in self.sections)

    def pinned_columns(self) -> list[Line]:
        """Those that are held at the left and right edges, over whatever scrolls under them."""
        pinned = [(0, 0, self.columnWidth(0))] if self.is_scrolled_under else []
        if self.sticky is not None and (left := self._sticky_left()) < self.columnViewportPosition(self.sticky):
            # It takes in the sliver of a column beside it, which would look like an empty column.
            beside = self.columnAt(left - 1)
            start = self.columnViewportPosition(beside)
            sliver = left - start if beside > 0 and left - start < min(self.columnWidth(beside), _SLIVER) else 0
            pinned.append((self.sticky, left - sliver, self.columnWidth(self.sticky) + sliver))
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
        y0, y1 = self._top(top), self.rowViewportPosition(bottom) + self.rowHeight(bottom)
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

    def needed_width(self, column: int, others: Sequence[int] = (), formatted: bool = False) -> int:
        """For its title and its cells at the top of the screen and in `others` rows, or only `formatted` numbers."""
        first, font = self.place_at(0, 0)[0], self.font()
        looks = [
            self.cells.look(row, column) for row in (*range(first, min(first + 40, len(self.cells.rows))), *others)
        ]
        font.setBold(True)
        plain, bold = self.fontMetrics(), QFontMetrics(font)
        widths = [
            (bold if look.spec.strong or look.format.bold else plain).horizontalAdvance((look.pill or look.text)[:200])
            + (2 * PADDING if look.pill else BAR + PADDING if look.bar is not None else 0)
            for look in looks
            if not formatted or (isinstance(look.value, float) and look.format != PLAIN)
        ]
        title = QFontMetrics(small_font(self.font(), bold=True)).horizontalAdvance(self.cells.title(column)[:200])
        return max(40, max(0 if formatted else title, *widths, 0) + 2 * PADDING + 2)

    # The selection.

    @property
    def address(self) -> Address:
        """Of the active cell."""
        return self.cells.address(*self.selection.active)

    def is_whole_column(self, part: Part) -> bool:
        return self.selection.are_columns or len(part.rows) == len(self.cells.rows) > 1

    @property
    def has_everything_selected(self) -> bool:
        part = self.selection.part
        return self.is_whole_column(part) and len(part.columns) == len(self.cells.columns)

    @property
    def has_columns_selected(self) -> bool:
        return all(map(self.is_whole_column, self.selection.parts)) and not self.has_everything_selected

    def in_use(self, part: Part) -> Part:
        """Without the empty row that ends a table, where that is only selected as part of a whole column."""
        is_cut = self.cells.sheet.has_header and self.is_whole_column(part) and len(part.rows) > 1
        return part._replace(rows=part.rows[:-1]) if is_cut else part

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
        return [self.block(self.in_use(part)) for part in self.selection.parts if len(self.cells.rows)]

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

    def advance(self, down: bool, forward: bool) -> None:
        """Move as Enter or Tab does."""
        if not self.selection.is_one_cell:
            selection = self.selection.stepped(down, forward)
            self.select(selection, show=selection.active)
            return
        row, column = self.selection.active
        start = self._run[0] if self._run and self._run[1] == (row, column) else column
        step = 1 if forward else -1
        place = self.clamped(row + step, start if forward else column) if down else self.clamped(row, column + step)
        self._run = None if down else (start, place)
        self.go_to(place)

    def destination(self, start: Place, key: int, control: bool) -> Place | None:
        """Where a key moves to from `start`; None for a key that does not move."""
        row, column = start
        if key in ARROWS:
            down, across = ARROWS[key]
            distance = self._to_edge(start, down, across) if control else 1
            return self.clamped(row + down * distance, column + across * distance)
        if key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            page = max(1, self.viewport().height() // self.rowHeight(self.last_place[0])) * (
                1 if key == Qt.Key.Key_PageDown else -1
            )
            self.verticalScrollBar().setValue(self.verticalScrollBar().value() + page)
            return self.clamped(row + page, column)
        if key == Qt.Key.Key_Home:
            return 0 if control else row, 0
        if key == Qt.Key.Key_End:
            model = self.cells
            last_row = max(0, int(np.count_nonzero(model.rows < model.sheet.rows)) - 1)
            return last_row if control else row, sum(each < model.sheet.columns for each in model.columns) - 1
        return None

    def _to_edge(self, start: Place, down: int, across: int) -> int:
        model, (row, column) = self.cells, start
        if across:
            columns = range(len(model.columns))[column::across]
            return edge(np.array([bool(model.look(row, each).text) for each in columns]))
        rows = model.rows[row::down]
        used = rows < model.sheet.rows
        filled = np.zeros(len(rows), bool)
        filled[used] = ~np.isnan(column_numbers(model.snapshot, model.name, model.columns[column], rows[used]))
        return edge(filled)

    def select_line(self, index: int, column: bool, modifiers: Qt.KeyboardModifier) -> bool:
        """Select a whole column or row, unless an entry that is being typed is refused."""
        if not self.editing.commit():
            return False
        start = self.selection.active[column] if modifiers & Qt.KeyboardModifier.ShiftModifier else index
        others = self.selection.parts if modifiers & Qt.KeyboardModifier.ControlModifier else ()
        last_row, last_column = self.last_place
        ends = ((0, start), (last_row, index)) if column else ((start, 0), (index, last_column))
        self.setFocus()
        self.select(
            Selection.of(*ends, others)._replace(are_columns=column and (not others or self.has_columns_selected))
        )
        return True

    def selectAll(self) -> None:
        if self.editing.commit():
            self.select(Selection(self.selection.active, self.last_place, (Part.between((0, 0), self.last_place),)))

    # Qt's events.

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

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.redraw()
