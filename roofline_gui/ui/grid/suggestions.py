"""What a cell is offered from the texts of its column, and the button that lists a cell's choices."""

import numpy as np
from PySide6.QtCore import QRect, Qt

from roofline_gui.document.cells import Use, read_entry
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS, PARAMETERS
from roofline_gui.formula.address import Address
from roofline_gui.ui.grid.formula_bar import Line
from roofline_gui.ui.grid.view import SheetView
from roofline_gui.ui.icons import IconButton

_REACH = 500
"""How many rows above a cell, and below, are looked at."""


def column_texts(snapshot: Snapshot, address: Address) -> list[str]:
    """Those that were typed near a cell, in order. An input for a number has none."""
    sheet, spec = snapshot.book[address.sheet], snapshot.book.spec(address)
    if not (spec.holds_text or spec.use is Use.FREE):
        return []
    rows = np.arange(max(address.row - _REACH, sheet.has_header), min(address.row + _REACH, sheet.rows)).tolist()
    typed = (row for row in rows if row != address.row and sheet.spec(row, address.column).use is spec.use)
    texts = {cell for row in typed if isinstance(cell := sheet.cell(row, address.column), str)}
    return sorted(texts, key=str.casefold)


def complete_in_place(line: Line, snapshot: Snapshot, address: Address) -> None:
    """As in Excel, the rest of the only text that starts so is added, selected, for the next key to replace.

    The names of kernels and parameters are left alone, since each row needs its own.
    """
    text, spec = line.text(), snapshot.book.spec(address)
    is_name = address.column == 0 and address.sheet in (KERNELS, PARAMETERS)
    if is_name or spec.choices or line.cursorPosition() < len(text) or not text[:1].isalpha():
        return
    found = [each for each in column_texts(snapshot, address) if each.lower().startswith(text.lower())]
    if len(found) == 1 and len(found[0]) > len(text) and read_entry(found[0], spec) == found[0]:
        line.setText(text + found[0][len(text) :])
        line.setSelection(len(text), len(found[0]) - len(text))


def as_in_column(line: Line, snapshot: Snapshot, address: Address) -> str:
    """The entry, in the column's own letter case where it ends in a completion that still stands."""
    text = line.text()
    if not text[:1].isalpha() or not 0 < line.selectionStart() < line.selectionEnd() == len(text):
        return text
    return next((each for each in column_texts(snapshot, address) if each.lower() == text.lower()), text)


class ChoiceButton(IconButton):
    """It stands in the active cell where that has a list of choices."""

    def __init__(self, grid: SheetView) -> None:
        super().__init__("opened", "List the choices", "List the choices (Alt+Down)")
        self._grid = grid
        self.setParent(grid.viewport())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStyleSheet("padding: 0; min-width: 0; min-height: 0")
        self.clicked.connect(lambda: grid.editing.list_choices(grid))
        self.hide()

    def follow(self) -> None:
        grid, box = self._grid, QRect()
        is_there = grid.selection.active == grid.clamped(*grid.selection.active) and min(grid.last_place) >= 0
        if is_there and not grid.editing.address and grid.cells.sheet.spec(*grid.address[1:]).choices:
            cell = grid.cell_rect(*grid.selection.active)
            side = cell.height() - 6
            box = QRect(cell.right() - side - 4, cell.top() + 2, side, side) if cell.width() > 2 * side else box
            self.setGeometry(box)
        self.setVisible(not box.isEmpty())
