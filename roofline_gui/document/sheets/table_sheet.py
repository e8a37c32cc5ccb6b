"""A sheet whose rows are those of a `Table`, under a header."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, product
from typing import Any, ClassVar

import numpy as np

from roofline_gui.core.kernels import Rows
from roofline_gui.document.cells import HEADING, LABEL, Cell, Quantity, Spec
from roofline_gui.document.sheets.base import Edits, FormulaColumn, Objects, Sheet
from roofline_gui.document.state import State
from roofline_gui.document.table import Table
from roofline_gui.formula.parse import Formula


class TableSheet(Sheet):
    has_header = True
    field: ClassVar[str]
    """The table's field in `State`."""
    offset: ClassVar[int] = 1
    """The sheet's row for the table's first."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.table: Table = getattr(state, self.field)
        self.rows = self.offset + len(self.table)
        self.keys = list(self.layout())
        self.columns = len(self.keys)
        self.index = {key: column for column, key in enumerate(self.keys)}

    @abstractmethod
    def layout(self) -> Sequence[str]:
        """The columns' keys, in order."""

    @abstractmethod
    def column_spec(self, key: str) -> Spec: ...

    @cached_property
    def specs(self) -> list[Spec]:
        return [self.column_spec(key) for key in self.keys]

    def typed_places(self) -> Iterable[tuple[int, int]]:
        stored = [(column, self.table[key].singles) for key, column in self.index.items()]
        below = ((row + self.offset, at) for at, cells in stored for row, c in cells.items() if type(c) is Quantity)
        return chain(product(range(1, self.offset), range(self.columns)), below)

    def column_labels(self) -> dict[str, str]:
        return {key: spec.heading for key, spec in zip(self.keys, self.specs, strict=True)}

    def with_table(self, table: Table) -> State:
        change: dict[str, Any] = {self.field: table}
        return self.state if table is self.table else replace(self.state, **change)

    def spec(self, row: int, column: int) -> Spec:
        return LABEL if column >= self.columns else HEADING if row == 0 else self.specs[column]

    def cell(self, row: int, column: int) -> Cell:
        if column >= self.columns:
            return None
        if row == 0:
            return self.specs[column].heading
        stored = self.table.columns.get(self.keys[column])
        return None if stored is None else stored[row - self.offset]

    def written(self, edits: Edits) -> State:
        changes: dict[str, dict[int, Cell]] = {}
        for (row, column), cell in edits.items():
            changes.setdefault(self.keys[column], {})[row - self.offset] = cell
        return self.with_table(self.table.with_cells(changes))

    def formulas(self) -> dict[int, FormulaColumn]:
        stored = self.table.columns.items()
        return {self.index[key]: FormulaColumn(c.formulas, self.offset) for key, c in stored if c.formulas}

    def with_formulas(self, change: Callable[[Formula], Formula]) -> State:
        return self.with_table(self.table.with_formulas(change))

    def constants(self, column: int, rows: Rows) -> Objects:
        above = int(np.searchsorted(rows, self.offset))
        body = self.table[self.keys[column]].values({}, rows[above:] - self.offset)
        return np.concatenate([super().constants(column, rows[:above]), body])
