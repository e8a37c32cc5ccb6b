"""The column store. Columns and tables never change: an edit makes a new one that shares what it can."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roofline_gui.core.errors import check_size
from roofline_gui.core.kernels import Floats, Rows, Texts
from roofline_gui.document.cells import Cell, as_number, as_text, constant
from roofline_gui.document.runs import Run, Runs, RunValues, WithRuns
from roofline_gui.formula.numeric import BAD_NUMBER
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import Value
from roofline_gui.formula.vector import Vector

_FOLD_AT = 256
"""Up to this many plain edits are kept beside the base array, which spares copying it for each undo step."""


@dataclass(frozen=True, eq=False)
class Column:
    base: NDArray[Any]
    """Either float64 with NaN for blank, or objects that are all text with "" for blank."""
    cells: Mapping[int, Cell] = field(default_factory=dict)
    """By row, what overrides the base: formulas, quantities, values of the other type, and recent edits.

    A formula that is filled down is held once, in `runs`, and written out for a row only when that is asked for.
    """

    @classmethod
    def _with(cls, base: NDArray[Any], singles: Mapping[int, Cell], runs: Runs) -> "Column":
        return cls(base, WithRuns(singles, runs) if runs.count else singles)

    @cached_property
    def singles(self) -> Mapping[int, Cell]:
        """Those of `cells` that are in no run."""
        return self.cells.singles if isinstance(self.cells, WithRuns) else self.cells

    @cached_property
    def runs(self) -> Runs:
        return self.cells.runs if isinstance(self.cells, WithRuns) else Runs.none(len(self))

    @classmethod
    def blank(cls, length: int, text: bool = False) -> "Column":
        return cls(np.broadcast_to(np.array("", object) if text else np.array(math.nan), length))

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Column":
        items = list(cells)
        kinds = Counter(map(type, items))
        kinds.pop(type(None), 0)
        if kinds.keys() <= {float, int}:
            return cls(np.array(items, np.float64))
        if kinds.keys() == {str}:
            return cls(np.array([item or "" for item in items], object))
        return cls.blank(len(items), text=2 * kinds[str] > kinds.total()).with_cells(dict(enumerate(items)), fold=True)

    def __len__(self) -> int:
        return len(self.base)

    @property
    def is_text(self) -> bool:
        return bool(self.base.dtype == object)

    def __getitem__(self, row: int) -> Cell:
        if row in self.cells:
            return self.cells[row]
        if row >= len(self.base):
            return None
        value: float | str = self.base.item(row)
        return None if value != value or value == "" else value

    @cached_property
    def formulas(self) -> Mapping[int, Formula]:
        singles = {row: cell for row, cell in self.singles.items() if type(cell) is Formula}
        return WithRuns(singles, self.runs) if self.runs.count else singles

    @cached_property
    def _overridden(self) -> NDArray[np.bool_]:
        overridden = self.runs.held.copy()
        overridden[list(self.singles)] = True
        return overridden

    def with_cells(self, changes: Mapping[int, Cell], fold: bool = False) -> "Column":
        """With `fold`, plain values go into the base at once, however few they are."""
        cells = {**self.singles, **changes}
        many = len(changes) >= _FOLD_AT or len(cells) // _FOLD_AT > len(self.singles) // _FOLD_AT
        runs = self.runs.without(np.fromiter(changes, np.intp, len(changes))) if self.runs.count else self.runs
        column = Column._with(*(self._folded(cells) if many or fold else (self.base, cells)), runs)
        return column.with_runs(runs.found_in({row: cell for row, cell in changes.items() if type(cell) is Formula}))

    def _folded(self, cells: Mapping[int, Cell]) -> tuple[NDArray[Any], dict[int, Cell]]:
        base, rest = self.base.copy(), dict[int, Cell]()
        plain, blank = (str, "") if self.is_text else (float, math.nan)
        for row, cell in cells.items():
            if isinstance(cell, plain):
                base[row] = cell
            else:
                base[row] = blank
                if cell is not None:
                    rest[row] = float(cell) if isinstance(cell, int | float) else cell
        return base, rest

    def with_runs(self, added: list[Run]) -> "Column":
        """With the formulas of some runs in place of whatever their rows hold."""
        if not added:
            return self
        runs = self.runs.with_runs(added)
        blank = Column.blank(len(self), self.is_text).base
        base = blank if runs.count == len(self) else np.where(runs.held, blank, self.base)
        rows = np.fromiter(self.singles, np.intp, len(self.singles))
        return Column._with(base, {row: self.singles[row] for row in rows[~runs.held[rows]].tolist()}, runs)

    def cleared(self, rows: Rows) -> "Column":
        rows = rows[self.filled()[rows]]
        if len(rows) < _FOLD_AT:
            return self.with_cells(dict.fromkeys(rows.tolist())) if len(rows) else self
        base, gone = self.base.copy(), set(rows.tolist()) if self.singles else set()
        base[rows] = "" if self.is_text else math.nan
        kept = {row: cell for row, cell in self.singles.items() if row not in gone}
        return Column._with(base, kept, self.runs.without(rows))

    def with_formulas(self, change: Callable[[Formula], Formula]) -> "Column":
        formulas = ((row, cell) for row, cell in self.singles.items() if type(cell) is Formula)
        changed = {row: new for row, old in formulas if (new := change(old)) is not old}
        runs, loose = self.runs.rewritten(change) if self.runs.count else (self.runs, {})
        if not changed and runs is self.runs:
            return self
        return Column._with(self.base, {**self.singles, **changed, **loose}, runs).with_runs(runs.found_in(loose))

    def take(self, rows: Rows) -> "Column":
        """The given rows, each at most once, in that order; -1 makes a blank one."""
        blank = Column.blank(1, self.is_text).base
        base = (self.base if len(self) else blank).take(rows)
        base[rows < 0] = blank[0]
        singles = {}
        if self.singles:
            new = inverse(rows, len(self))
            singles = {int(new[row]): cell for row, cell in self.singles.items() if new[row] >= 0}
        return Column._with(base, singles, self.runs.take(rows))

    def followed_by(self, other: "Column") -> "Column":
        if self.is_text != other.is_text:
            return Column.of(column[row] for column in (self, other) for row in range(len(column)))
        cells = {**self.singles, **{row + len(self): cell for row, cell in other.singles.items()}}
        runs = [*self.runs, *(run._replace(rows=run.rows + len(self)) for run in other.runs)]
        return Column(np.concatenate([self.base, other.base]), cells).with_runs(runs)

    def stretch(self, start: int, stop: int) -> list[Cell]:
        """The cells of consecutive rows."""
        part = self.base[start:stop]
        cells: list[Cell] = np.where(part == "" if self.is_text else np.isnan(part), np.array(None), part).tolist()
        if self.cells:
            for index in np.flatnonzero(self._overridden[start:stop]).tolist():
                cells[index] = self.cells[start + index]
        return cells

    def filled(self) -> NDArray[np.bool_]:
        filled: NDArray[np.bool_] = self.base != "" if self.is_text else ~np.isnan(self.base)
        filled[list(self.singles)] = [cell is not None for cell in self.singles.values()]
        return filled | self.runs.held if self.runs.count else filled

    @cached_property
    def is_used(self) -> bool:
        # Comparing all the texts of a long column is slow, and the first row mostly settles it.
        return (len(self.base) > 0 and self[0] is not None) or bool(self.filled().any())

    def _overrides(self, results: Mapping[int, Value]) -> dict[int, Value]:
        """The values of `cells`, but for those that `results` holds as an array."""
        found = {
            row: results.get(row) if type(cell) is Formula else constant(cell) for row, cell in self.singles.items()
        }
        if self.runs.count:
            rest = self.runs.held & ~results.held if isinstance(results, RunValues) else self.runs.held
            found.update((row, results.get(row)) for row in np.flatnonzero(rest).tolist())
        return found

    def numbers(self, results: Mapping[int, Value]) -> Floats:
        """As the core takes it, given its formulas' `results` by row: NaN for blank, infinity for text and errors."""
        numbers: Floats = np.where(self.base == "", math.nan, math.inf) if self.is_text else self.base
        if isinstance(results, RunValues):
            numbers = np.where(results.held, results.vector.floats(as_number), numbers)
        if overrides := self._overrides(results):
            numbers = numbers.copy()
            numbers[list(overrides)] = list(map(as_number, overrides.values()))
        return numbers

    def texts(self, results: Mapping[int, Value]) -> Texts:
        if self.is_text and not self.cells:
            return self.base
        texts = self.base.copy() if self.is_text else np.full(len(self), "", object)
        if not self.is_text:
            numbers = ~np.isnan(self.base)
            texts[numbers] = list(map(as_text, self.base[numbers].tolist()))
        if isinstance(results, RunValues):
            texts[results.held] = list(map(as_text, results.vector[results.held].objects().tolist()))
        overrides = self._overrides(results)
        texts[list(overrides)] = list(map(as_text, overrides.values()))
        return texts

    def values(self, results: Mapping[int, Value], rows: Rows) -> NDArray[np.object_]:
        """The values of some rows, with None for blank."""
        picked = self.base[rows]
        values = picked.astype(object)
        values[picked == "" if self.is_text else np.isnan(picked)] = None
        if self.cells:
            single = self._overridden[rows]
            if isinstance(results, RunValues):
                held = results.held[rows]
                values[held], single = results.vector[rows[held]].objects(), single & ~held
            for index in np.flatnonzero(single).tolist():
                row = int(rows[index])
                is_formula = row not in self.singles or type(self.singles[row]) is Formula
                values[index] = results.get(row) if is_formula else constant(self.singles[row])
        return values

    def vector(self, results: Mapping[int, Value]) -> Vector:
        """Every row's value, as the array evaluator takes them."""
        base = self._base_vector
        if not self.cells:
            return base
        parts: list[tuple[Any, Vector]] = [(slice(None), base)]
        if isinstance(results, RunValues):
            if results.held.all():
                return results.vector
            parts.append((results.held, results.vector[results.held]))
        overrides = self._overrides(results)
        return Vector.assembled(base.shape, [*parts, (list(overrides), Vector.of(list(overrides.values())))])

    @cached_property
    def _base_vector(self) -> Vector:
        if self.is_text:
            return Vector.of([text or None for text in self.base.tolist()])
        return Vector.of_numbers(self.base, infinite=BAD_NUMBER)


def inverse(rows: Rows, length: int) -> Rows:
    """For each of `length` old rows, its place in `rows`, or -1."""
    new = np.full(length + 1, -1, np.intp)
    new[rows] = np.arange(len(rows))
    return new[:length]


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Column]
    ids: Rows
    """One for each row, which stays with it when rows are inserted, deleted or moved."""

    @classmethod
    def of(cls, columns: Mapping[str, Column | Sequence[Cell]]) -> "Table":
        """From columns of one length."""
        made = {key: cells if isinstance(cells, Column) else Column.of(cells) for key, cells in columns.items()}
        (length,) = {len(column) for column in made.values()} or {0}
        check_size(length, len(made))
        return cls(made, np.arange(length))

    def __len__(self) -> int:
        return len(self.ids)

    __iter__ = None
    """Without this, Python would iterate by `__getitem__`, which never ends."""

    def __getitem__(self, key: str) -> Column:
        """A column that the table lacks is blank."""
        return self.columns[key] if key in self.columns else Column.blank(len(self))

    def with_column(self, key: str, column: Column) -> "Table":
        return replace(self, columns={**self.columns, key: column})

    def take(self, rows: Rows) -> "Table":
        """The given rows, each at most once, in that order; -1 makes a new blank one."""
        check_size(len(rows))
        ids = np.append(self.ids, 0)[rows]
        ids[rows < 0] = self.ids.max(initial=-1) + 1 + np.arange(np.count_nonzero(rows < 0))
        return Table({key: column.take(rows) for key, column in self.columns.items()}, ids)

    def grown(self, length: int) -> "Table":
        if length <= len(self):
            return self
        check_size(length)
        return self.take(np.append(np.arange(len(self)), np.full(length - len(self), -1)))

    def with_cells(self, changes: Mapping[str, Mapping[int, Cell]]) -> "Table":
        """With cells set, by column and row. It grows to hold them."""
        last = max((row for cells in changes.values() for row, cell in cells.items() if cell is not None), default=-1)
        table = self.grown(last + 1)
        for key, cells in changes.items():
            column, length = table[key], len(table)
            kept = {row: cell for row, cell in cells.items() if row < length and cell != column[row]}
            if kept:
                if key not in table.columns:
                    column = Column.blank(length, text=isinstance(next(iter(kept.values())), str))
                table = table.with_column(key, column.with_cells(kept))
        return table

    def with_runs(self, key: str, runs: list[Run]) -> "Table":
        """With a column's rows set to the formulas of some runs. It grows to hold them."""
        table = self.grown(1 + max(int(run.rows[-1]) for run in runs))
        return table.with_column(key, table[key].with_runs(runs))

    def cleared(self, keys: Collection[str], rows: Rows) -> "Table":
        columns = {key: column.cleared(rows) if key in keys else column for key, column in self.columns.items()}
        return self if columns == self.columns else replace(self, columns=columns)

    def with_formulas(self, change: Callable[[Formula], Formula]) -> "Table":
        columns = {key: column.with_formulas(change) for key, column in self.columns.items()}
        return self if columns == self.columns else replace(self, columns=columns)

    def followed_by(self, other: "Table") -> "Table":
        """With the rows of `other` below, matched by column key."""
        keys = dict.fromkeys([*self.columns, *other.columns])
        check_size(len(self) + len(other), len(keys))
        columns = {}
        for key in keys:
            upper = self.columns.get(key) or Column.blank(len(self), other[key].is_text)
            columns[key] = upper.followed_by(other.columns.get(key) or Column.blank(len(other), upper.is_text))
        return Table(columns, np.append(self.ids, self.ids.max(initial=-1) + 1 + np.arange(len(other))))
