"""Making room for wrapped text. Only the rows on screen are measured, however long the table is."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics

from roofline_gui.ui.grid.model import Look
from roofline_gui.ui.grid.view import PADDING, SheetView

LONGEST = 2_000
_MOST_LINES = 12


def wraps(look: Look) -> bool:
    return look.format.wrap and isinstance(look.value, str) and not look.pill


def fit_rows(grid: SheetView) -> None:
    model = grid.cells
    wrapping = {
        each.column for each in model.snapshot.state.formats.get(model.name, ()) if any(f.wrap for f in each.formats)
    }
    if not (wrapping or grid.taller) or not len(model.rows):
        return
    columns = [index for index, column in enumerate(model.columns) if column in wrapping]
    first, usual = max(grid.rowAt(0), 0), grid.verticalHeader().defaultSectionSize()
    on_screen = range(first, min(first + grid.viewport().height() // usual + 2, len(model.rows)))
    taller = {row: more for row, more in grid.taller.items() if columns and row < len(model.rows)}
    taller |= {row: max((_more_room(grid, row, column) for column in columns), default=0) for row in on_screen}
    for row in {*on_screen, *(grid.taller.keys() - taller.keys())}:
        grid.setRowHeight(row, usual + taller.get(row, 0) + grid.band * (row in grid.sections))
    grid.taller = {row: more for row, more in taller.items() if more}


def _more_room(grid: SheetView, row: int, column: int) -> int:
    look = grid.cells.look(row, column)
    if not wraps(look):
        return 0
    font = QFont(grid.font())
    font.setWeight(QFont.Weight.DemiBold if look.format.bold or look.spec.strong else QFont.Weight.Normal)
    font.setItalic(look.format.italic)
    metrics, box = QFontMetrics(font), QRect(0, 0, grid.columnWidth(column) - 2 * PADDING - 1, 0)
    needed = metrics.boundingRect(box, Qt.TextFlag.TextWordWrap, look.text[:LONGEST]).height()
    return max(0, min(needed, _MOST_LINES * metrics.lineSpacing()) - metrics.height())
