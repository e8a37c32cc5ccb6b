"""The mouse on a grid: selecting, pointing at cells for a formula, and the fill handle."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QMouseEvent

from roofline_gui.ui.grid import commands
from roofline_gui.ui.grid.selection import Part, Place, Selection
from roofline_gui.ui.grid.view import SheetView

_SCROLL_MS = 50


class Mouse:
    def __init__(self, grid: SheetView) -> None:
        self._grid = grid
        self._drag: Callable[[Place], object] | None = None
        self._filled: Part | None = None
        self._point = QPoint()
        self._scrolling = QTimer(grid, interval=_SCROLL_MS)
        self._scrolling.timeout.connect(self._drag_on)

    def _on_handle(self, event: QMouseEvent) -> bool:
        handle = self._grid.handle_rect()
        return handle is not None and handle.adjusted(-1, -1, 2, 2).contains(event.position().toPoint())

    def press(self, event: QMouseEvent) -> None:
        grid, point, modifiers = self._grid, event.position().toPoint(), event.modifiers()
        place, left = grid.place_at(point.x(), point.y()), event.button() == Qt.MouseButton.LeftButton
        if left and grid.editing.point_at(grid, place, place):
            self._drag = lambda end: grid.editing.point_at(grid, place, end)
        elif not grid.editing.commit():
            return
        elif not left:
            if not grid.selection.holds(place):
                grid.go_to(grid.clamped(*place))
            elif place[1] in grid.selection.part.columns and grid.selection.part.has_row(place[0]):
                # The menu's commands for a column are for the one that was clicked.
                grid.select(grid.selection._replace(active=place))
        elif self._on_handle(event):
            self._drag = self._stretch
        else:
            place = grid.clamped(*place)
            others = grid.selection.parts if modifiers & Qt.KeyboardModifier.ControlModifier else ()
            extending = modifiers & Qt.KeyboardModifier.ShiftModifier
            grid.select(grid.selection.extended(place) if extending else Selection.of(place, others=others))
            self._drag = lambda end: None if end == grid.selection.end else grid.select(grid.selection.extended(end))

    def move(self, event: QMouseEvent) -> None:
        self._point = event.position().toPoint()
        if self._drag is None:
            shape = Qt.CursorShape.CrossCursor if self._on_handle(event) else Qt.CursorShape.ArrowCursor
            self._grid.viewport().setCursor(shape)
        else:
            self._drag_on()

    def _drag_on(self) -> None:
        """While the pointer is outside, the grid scrolls after it."""
        grid = self._grid
        outside = self._drag is not None and not grid.viewport().rect().contains(self._point)
        place = grid.place_at(self._point.x(), self._point.y(), scrolling=outside)
        if self._drag:
            self._drag(place)
        if outside:
            grid.bring_into_view(place)
            self._scrolling.start()
        else:
            self._scrolling.stop()

    def _stretch(self, end: Place) -> None:
        """A fill goes down or across, whichever way the pointer is farther."""
        grid = self._grid
        (top, left), (bottom, right) = grid.selection.part.first, grid.selection.part.last
        row = end[0]
        if row == grid.last_place[0] and grid.cells.sheet.has_header:
            # A table grows to take a fill that is dragged past its end.
            row += max(0, (self._point.y() - grid.rowViewportPosition(row)) // grid.rowHeight(row))
        if max(top - row, row - bottom, 0) >= max(left - end[1], end[1] - right):
            self._filled = Part.between((min(top, row), left), (max(bottom, row), right))
        else:
            self._filled = Part.between((top, min(left, end[1])), (bottom, max(right, end[1])))
        grid.marquee = Part.between(self._filled.first, grid.clamped(*self._filled.last))
        grid.redraw()

    def release(self) -> None:
        filled, self._filled, self._drag = self._filled, None, None
        self._scrolling.stop()
        if filled:
            self._grid.marquee = None
            commands.fill_to(self._grid, filled)
            self._grid.redraw()

    def double_click(self, event: QMouseEvent) -> None:
        grid = self._grid
        if event.button() != Qt.MouseButton.LeftButton or grid.editing.address:
            return
        if not self._on_handle(event):
            grid.editing.begin(grid)
        elif grid.cells.sheet.has_header:
            part = grid.selection.part
            commands.fill_to(grid, Part.between(part.first, (max(part.last[0], grid.last_place[0] - 1), part.last[1])))
