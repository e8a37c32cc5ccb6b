"""A sheet of the user's own, on which every cell is free."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from roofline_gui.core.kernels import Rows
from roofline_gui.document.cells import FREE, Cell, Spec, constant
from roofline_gui.document.sheets.base import Edits, FormulaColumn, Objects, Sheet
from roofline_gui.document.state import OwnSheet, State
from roofline_gui.formula.parse import Formula


class FreeSheet(Sheet):
    def __init__(self, state: State, own: OwnSheet) -> None:
        super().__init__(state)
        self.own, self.name = own, own.name
        self.rows, self.columns = own.size

    def spec(self, row: int, column: int) -> Spec:
        return FREE

    def cell(self, row: int, column: int) -> Cell:
        return self.own.cells.get((row, column))

    def typed_places(self) -> Iterable[tuple[int, int]]:
        return self.own.cells

    def with_cells(self, cells: Edits) -> State:
        """The state with these cells in place of all that the sheet has."""
        if cells == self.own.cells:
            return self.state
        sheets = (replace(each, cells=cells) if each is self.own else each for each in self.state.own_sheets)
        return replace(self.state, own_sheets=tuple(sheets))

    def written(self, edits: Edits) -> State:
        cells = {**self.own.cells, **edits}
        for place in (place for place, cell in edits.items() if cell is None):
            del cells[place]
        return self.with_cells(cells)

    def formulas(self) -> dict[int, FormulaColumn]:
        return {column: FormulaColumn(formulas) for column, formulas in self.own.formulas.items()}

    def with_formulas(self, change: Callable[[Formula], Formula]) -> State:
        columns = self.own.formulas.items()
        return self.written({(row, column): change(each) for column, found in columns for row, each in found.items()})

    def constants(self, column: int, rows: Rows) -> Objects:
        cells = self.own.cells
        return np.array([constant(cells.get((row, column))) for row in rows.tolist()], object)

    def stamp(self, column: int) -> object:
        return self.own
