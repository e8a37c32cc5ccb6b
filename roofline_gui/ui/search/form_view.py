"""Find Best's table on screen."""

from PySide6.QtWidgets import QAbstractItemDelegate, QWidget

from roofline_gui.analysis.grids import Grid
from roofline_gui.analysis.search.form_table import WANTED
from roofline_gui.ui.compare.table import GridView

_Hint = QAbstractItemDelegate.EndEditHint
_WANTED_PX, _MOST_WANTED_PX, _ROOMY_PX = 112, 220, 150


class FormView(GridView):
    """Enter goes on to the next cell that can be typed into, as down a form."""

    def __init__(self) -> None:
        super().__init__("Find Best", frozen=True)
        self.source.header_letters = 12

    def show_grid(self, grid: Grid) -> None:
        now = self.currentIndex()
        row, column = now.row(), now.column()
        super().show_grid(grid)
        if not self.currentIndex().isValid():
            self.setCurrentIndex(self.source.index(row, column))

    def _fit_columns(self) -> None:
        """The machines are of one width where there is room, and a long range gives way to them."""
        self.setColumnHidden(0, True)
        self.resizeColumnsToContents()
        machines = range(WANTED + 1, len(self.source.grid.headers))
        room = self.width() - self.verticalHeader().maximumWidth() - self.verticalScrollBar().sizeHint().width()
        needed = [self.columnWidth(column) for column in machines]
        wanted = max(_WANTED_PX, min(self.columnWidth(WANTED), _MOST_WANTED_PX, room - sum(needed)))
        self.setColumnWidth(WANTED, wanted)
        share, spare = ((room - wanted - taken) // max(1, len(machines)) for taken in (0, sum(needed)))
        for column, width in zip(machines, needed, strict=True):
            even = share >= max(needed)
            self.setColumnWidth(column, max(width, min(_ROOMY_PX, share if even else width + spare)))
        bar = self.horizontalScrollBar().sizeHint().height() * (spare < 0)
        self.setMaximumHeight(self.horizontalHeader().sizeHint().height() + self.verticalHeader().length() + bar + 2)

    def go_to_first_blank(self) -> None:
        grid = self.source.grid
        if place := next((each for each in self._inputs() if not grid.entry(*each).typed), None):
            self.setCurrentIndex(self.source.index(*place))
        self.setFocus()

    def _inputs(self) -> list[tuple[int, int]]:
        grid = self.source.grid
        places = ((row, column) for row in range(grid.rows) for column in range(len(grid.headers)))
        return [place for place in places if grid.entry(*place).typed is not None]

    def closeEditor(self, editor: QWidget, hint: _Hint) -> None:
        super().closeEditor(editor, _Hint.NoHint)
        step = {_Hint.SubmitModelCache: 1, _Hint.EditNextItem: 1, _Hint.EditPreviousItem: -1}.get(hint, 0)
        inputs, now = self._inputs(), self.currentIndex()
        if (place := (now.row(), now.column())) in inputs and 0 <= (at := inputs.index(place) + step) < len(inputs):
            self.setCurrentIndex(self.source.index(*inputs[at]))
