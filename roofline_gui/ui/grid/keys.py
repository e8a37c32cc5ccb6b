"""The keys of a grid, as in Excel."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from roofline_gui.document.blocks import column_numbers
from roofline_gui.ui.grid import commands
from roofline_gui.ui.grid.selection import Place, Selection, edge

if TYPE_CHECKING:
    from roofline_gui.ui.grid.view import SheetView

Key, Modifier = Qt.Key, Qt.KeyboardModifier

ARROWS: dict[int, Place] = {Key.Key_Up: (-1, 0), Key.Key_Down: (1, 0), Key.Key_Left: (0, -1), Key.Key_Right: (0, 1)}
ENTER = (Key.Key_Return, Key.Key_Enter)
TAB = (Key.Key_Tab, Key.Key_Backtab)

HABITS = (
    ("Any character", "Replace the cell's content"),
    ("F2", "Edit the cell"),
    ("Esc", "Cancel an entry, or go back to the verdict for all kernels"),
    ("Enter, Tab", "Commit, and move down or right; with Shift, up or left"),
    ("Ctrl+Enter", "Commit into every selected cell"),
    ("F4", "In a formula, cycle the $ signs of a reference"),
    ("Tab, while completing", "Take the name or function that is offered"),
    ("Alt+Down", "List the choices of a precision or a collective"),
    ("Delete", "Clear the selection"),
    ("Ctrl+arrow", "Go to the edge of the data"),
    ("Shift+any move", "Extend the selection"),
    ("Home, End", "Go to the row's first or last cell; with Ctrl, the sheet's"),
    ("Page Up, Page Down", "Move by a screen"),
    ("Shift+Space, Ctrl+Space", "Select the row, or the column"),
    ("+ and −", "On a slider, step the parameter"),
    ("Menu, Shift+F10", "Open the context menu"),
)
"""For the list of shortcuts."""


class Keys:
    def __init__(self, grid: "SheetView") -> None:
        self._grid = grid
        self._run: tuple[int, Place] | None = None
        """The column in which a run of Tabs began, to which Enter returns, and the cell that the run has reached."""

    def press(self, event: QKeyEvent) -> bool:
        """Whether the key was used."""
        grid, key, modifiers = self._grid, event.key(), event.modifiers()
        shift, control = bool(modifiers & Modifier.ShiftModifier), bool(modifiers & Modifier.ControlModifier)
        if key == Key.Key_Down and modifiers & Modifier.AltModifier:
            grid.editing.list_choices(grid)
        elif (key in ENTER or key in TAB) and not control:
            self.advance(down=key in ENTER, forward=not shift and key != Key.Key_Backtab)
        elif place := self.destination(grid.selection.end if shift else grid.selection.active, key, control):
            grid.select(grid.selection.extended(place) if shift else Selection.of(place), show=place)
            if key == Key.Key_Home and not shift:
                grid.horizontalScrollBar().setValue(0)
        elif key == Key.Key_Space and shift != control:
            self._select_lines(columns=control)
        elif key == Key.Key_F2:
            grid.editing.begin(grid)
        elif key == Key.Key_Delete or (key == Key.Key_Backspace and not grid.selection.is_one_cell):
            commands.clear_cells(grid)
        elif key == Key.Key_Backspace:
            grid.editing.begin(grid, "")
        elif key == Key.Key_Escape:
            grid.escaped.emit()
        elif event.text() and event.text().isprintable() and control == bool(modifiers & Modifier.AltModifier):
            # Windows reports AltGr as Ctrl and Alt together.
            grid.editing.begin(grid, event.text())
        else:
            return False
        return True

    def advance(self, down: bool, forward: bool) -> None:
        """Move as Enter or Tab does."""
        grid = self._grid
        if not grid.selection.is_one_cell:
            selection = grid.selection.stepped(down, forward)
            grid.select(selection, show=selection.active)
            return
        row, column = grid.selection.active
        start = self._run[0] if self._run and self._run[1] == (row, column) else column
        step = 1 if forward else -1
        place = grid.clamped(row + step, start if forward else column) if down else grid.clamped(row, column + step)
        self._run = None if down else (start, place)
        grid.go_to(place)

    def destination(self, start: Place, key: int, control: bool) -> Place | None:
        """Where a key moves to from `start`; None for a key that does not move."""
        grid, (row, column) = self._grid, start
        if key in ARROWS:
            down, across = ARROWS[key]
            distance = self._to_edge(start, down, across) if control else 1
            return grid.clamped(row + down * distance, column + across * distance)
        if key in (Key.Key_PageUp, Key.Key_PageDown):
            page = max(1, grid.viewport().height() // grid.rowHeight(0)) * (1 if key == Key.Key_PageDown else -1)
            grid.verticalScrollBar().setValue(grid.verticalScrollBar().value() + page)
            return grid.clamped(row + page, column)
        if key == Key.Key_Home:
            return 0 if control else row, 0
        if key == Key.Key_End:
            model = grid.cells
            last_row = max(0, int(np.count_nonzero(model.rows < model.sheet.rows)) - 1)
            return last_row if control else row, sum(each < model.sheet.columns for each in model.columns) - 1
        return None

    def _to_edge(self, start: Place, down: int, across: int) -> int:
        model, (row, column) = self._grid.cells, start
        if across:
            columns = range(len(model.columns))[column::across]
            return edge(np.array([bool(model.look(row, each).text) for each in columns]))
        rows = model.rows[row::down]
        used = rows < model.sheet.rows
        filled = np.zeros(len(rows), bool)
        filled[used] = ~np.isnan(column_numbers(model.snapshot, model.name, model.columns[column], rows[used]))
        return edge(filled)

    def _select_lines(self, columns: bool) -> None:
        grid = self._grid
        (top, left), (bottom, right) = grid.selection.part.first, grid.selection.part.last
        ends = ((0, left), (grid.last_place[0], right)) if columns else ((top, 0), (bottom, grid.last_place[1]))
        grid.select(Selection.of(*ends))
