"""What every sheet offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from roofline_gui.core.kernels import Floats, Rows, Texts
from roofline_gui.core.roofline import Results
from roofline_gui.core.workload import Totals
from roofline_gui.document.cells import Cell, Quantity, Spec, constant
from roofline_gui.document.machine_rows import Setup
from roofline_gui.document.runs import WithRuns
from roofline_gui.document.state import State
from roofline_gui.formula.address import Address, Area
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import Value

Edits = Mapping[tuple[int, int], Cell]
"""New cells by row and column."""

Objects = NDArray[np.object_]

ValueAt = Callable[[Address], Value]
"""Gives any cell's value."""


class Evaluated(Protocol):
    """What a sheet's result cells show. A `Snapshot` is one."""

    @property
    def results(self) -> Results: ...

    @property
    def totals(self) -> Totals: ...

    @property
    def setups(self) -> Sequence[Setup]: ...

    def remarks(self, rows: Rows) -> Texts: ...

    def since_before(self, key: str) -> Floats: ...


class FormulaColumn(NamedTuple):
    cells: Mapping[int, Formula]
    """By row, counted from `offset`."""
    offset: int = 0

    def distinct(self) -> Mapping[int, Formula]:
        """The same, with only the first row of a formula that is filled down."""
        if not isinstance(self.cells, WithRuns):
            return self.cells
        return {**self.cells.singles, **{int(run.rows[0]): run.first for run in self.cells.runs}}


class Sheet(ABC):
    """One state's view as a grid. Addresses are those of an exported workbook, counted from 0."""

    name: str
    has_header: ClassVar[bool] = False
    """Whether row 0 holds the columns' titles."""

    rows: int
    """How many are in use; likewise `columns`."""
    columns: int

    def __init__(self, state: State) -> None:
        self.state = state

    @abstractmethod
    def spec(self, row: int, column: int) -> Spec: ...

    @abstractmethod
    def cell(self, row: int, column: int) -> Cell:
        """What was typed, or the label or formula that the program puts there."""

    @abstractmethod
    def written(self, edits: Edits) -> State:
        """The state with these editable cells set."""

    @abstractmethod
    def formulas(self) -> dict[int, FormulaColumn]:
        """By column, the formulas that the engine evaluates."""

    @abstractmethod
    def with_formulas(self, change: Callable[[Formula], Formula]) -> State:
        """The state with every formula that was typed on this sheet rewritten."""

    def quantities(self) -> dict[tuple[int, int], Quantity]:
        """The cells that were typed with a unit, by row and column."""
        return {place: cell for place in self.typed_places() if isinstance(cell := self.cell(*place), Quantity)}

    def typed_places(self) -> Iterable[tuple[int, int]]:
        """Where to look for them."""
        return product(range(self.rows), range(self.columns))

    def row_labels(self) -> dict[str, str]:
        """The rows that the program lays out, from the top: each one's label by its key. A key never changes."""
        return {}

    def column_labels(self) -> dict[str, str]:
        """The same for columns, from the left."""
        return {}

    def result_areas(self) -> list[Area]:
        return []

    def machine_areas(self) -> list[Area]:
        """The cells that describe a machine."""
        return []

    def input_areas(self) -> list[Area]:
        """The cells, other than those, that feed the model."""
        return []

    def names(self) -> dict[str, Area]:
        """The names that this sheet defines."""
        return {}

    def constants(self, column: int, rows: Rows) -> Objects:
        """The values of cells that hold neither a formula nor a result."""
        return np.array([constant(self.cell(row, column)) for row in rows.tolist()], object)

    def computed(self, snapshot: Evaluated, column: int, rows: Rows) -> Objects:
        """The values of result cells that the core works out. Their formulas are only shown and exported."""
        return np.full(len(rows), None, object)

    def stamp(self, column: int) -> object | None:
        """Something that stays the same object while a column's constants do, where checking them would be slow."""
        return None

    def area(self, row: int, column: int, bottom: int | None = None, right: int | None = None) -> Area:
        return Area(self.name, row, column, row if bottom is None else bottom, column if right is None else right)


def by_column(cells: Edits) -> dict[int, FormulaColumn]:
    columns: dict[int, dict[int, Formula]] = {}
    for (row, column), cell in cells.items():
        if isinstance(cell, Formula):
            columns.setdefault(column, {})[row] = cell
    return {column: FormulaColumn(formulas) for column, formulas in columns.items()}
