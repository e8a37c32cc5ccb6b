"""The keys of a grid, as in Excel."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from roofline_gui.ui.grid import commands
from roofline_gui.ui.grid.selection import Selection
from roofline_gui.ui.grid.view import SheetView

Key, Modifier = Qt.Key, Qt.KeyboardModifier

ENTER = (Key.Key_Return, Key.Key_Enter)
TAB = (Key.Key_Tab, Key.Key_Backtab)

HABITS = (
    ("Any character", "Replace the cell's content"),
    ("F2", "Edit the cell"),
    ("Esc", "Cancel an entry, or go back to the verdict for all kernels"),
    ("Enter, Tab", "Finish the entry, and move down or right; with Shift, up or left"),
    ("Ctrl+Enter", "Put the entry into every selected cell"),
    ("F4", "In a formula, cycle the $ signs of a reference"),
    ("Tab, while completing", "Take the name or function that is offered"),
    ("Alt+Down", "List a cell's choices, or its column's texts; on a whole column of Kernels, filter it"),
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
    def __init__(self, grid: SheetView) -> None:
        self._grid = grid

    def press(self, event: QKeyEvent) -> bool:
        """Whether the key was used."""
        grid, key, modifiers = self._grid, event.key(), event.modifiers()
        shift, control = bool(modifiers & Modifier.ShiftModifier), bool(modifiers & Modifier.ControlModifier)
        if key == Key.Key_Down and modifiers & Modifier.AltModifier:
            grid.filter_wanted.emit(
                grid.selection.active[1]
            ) if grid.has_columns_selected else grid.editing.list_choices(grid)
        elif (key in ENTER or key in TAB) and not control:
            grid.advance(down=key in ENTER, forward=not shift and key != Key.Key_Backtab)
        elif place := grid.destination(grid.selection.end if shift else grid.selection.active, key, control):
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

    def _select_lines(self, columns: bool) -> None:
        grid = self._grid
        (top, left), (bottom, right) = grid.selection.part.first, grid.selection.part.last
        ends = ((0, left), (grid.last_place[0], right)) if columns else ((top, 0), (bottom, grid.last_place[1]))
        grid.select(Selection.of(*ends)._replace(are_columns=columns))
