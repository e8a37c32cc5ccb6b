"""Keeping a table's formulas alive, and making formulas of the figures that are derived from them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping

import numpy as np

from roofline_gui.core.display import counted, some_of
from roofline_gui.document.book import Book
from roofline_gui.document.progress import Progress
from roofline_gui.document.runs import SHORTEST_RUN, Run
from roofline_gui.document.state import KERNELS, State
from roofline_gui.formats.imported import Report
from roofline_gui.formats.spreadsheets.companions import Companion, came_along, rest_of
from roofline_gui.formats.spreadsheets.grid import Place, rows_by_column
from roofline_gui.formats.spreadsheets.numbers import ratio
from roofline_gui.formats.spreadsheets.rescaling import times
from roofline_gui.formats.spreadsheets.sheets import Sheets
from roofline_gui.formats.spreadsheets.translation import APART, OUTSIDE, LeftBehindError, Target, Translator
from roofline_gui.formats.tables.choices import Choices
from roofline_gui.formats.tables.conversion.figures import Figure
from roofline_gui.formats.tables.headers import UNITS
from roofline_gui.formats.tables.layout.table import FoundTable
from roofline_gui.formula.address import LAST_ROW, Address, Reference
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.pattern import Pattern


class LiveFormulas:
    def __init__(
        self,
        sheets: Sheets,
        state: State,
        table: FoundTable,
        choices: Choices,
        keys: Mapping[int, str],
        figures: Mapping[str, Figure],
        kept: Mapping[str, Companion],
    ) -> None:
        """`state` has the table's values, and `keys` says which of its columns each of the file's has become."""
        self._state, self._table, self._choices, self._keys, self._figures = state, table, choices, keys, figures
        self._index = Book(state).kernels.index
        self._rows = {row: index for index, row in enumerate(table.rows.tolist())}
        self._grid = sheets.grid(table.grid.name)
        self._sheets, self._kept = sheets, kept
        self._live: dict[Place, Formula | Pattern] = {}
        self._strays: dict[int, list[int]] = {}

    def _factor(self, column: int) -> float:
        """From a column's unit in the file to its field's on the sheet."""
        choice = self._choices[column]
        unit = choice.parsed_unit
        return ratio(unit.scale if unit else 1.0, UNITS[choice.kind].scale) if choice.kind in UNITS else 1.0

    def _locate(self, place: Place) -> Target | None:
        row, column = self._table.grid.in_file(*place)
        if row not in self._rows or column not in self._keys:
            return None
        return self._target(self._rows[row] + 1, column)

    def _target(self, sheet_row: int, column: int) -> Target:
        key = self._keys[column]
        factor = self._factor(column) if key == self._choices[column].field else 1.0
        return Target(Address(KERNELS, sheet_row, self._index[key]), factor)

    def _locate_range(self, cells: Reference) -> tuple[Target, Target]:
        """A range may also cover the header, and blank or text rows in and round the table, which count in no sum."""
        grid, rows = self._table.grid, self._table.rows
        (top, left), (bottom, right) = grid.in_file(cells.top, cells.left), grid.in_file(cells.bottom, cells.right)
        columns = range(left, right + 1)
        if any(column not in self._keys for column in columns) or top > rows[-1] or bottom < rows[0] - 1:
            raise LeftBehindError(OUTSIDE)
        if any(bisect_left(strays, top) < bisect_right(strays, bottom) for strays in map(self._stray_rows, columns)):
            raise LeftBehindError("reads a range that has numbers in rows which are no kernels, such as a total")
        targets = [self._target(0, column) for column in columns]
        if len({(each.address.column - step, each.factor) for step, each in enumerate(targets)}) > 1:
            raise LeftBehindError(APART)
        first = int(rows.searchsorted(top)) + 1 if top >= rows[0] else 0
        last = int(rows.searchsorted(bottom, "right")) + max(0, bottom - int(rows[-1]))
        if first > last:
            raise LeftBehindError(OUTSIDE)
        return self._target(first, left), self._target(LAST_ROW if bottom == LAST_ROW else min(last, LAST_ROW), right)

    def _stray_rows(self, column: int) -> list[int]:
        """The rows that are left out of the table, and have a number in this column."""
        if column not in self._strays:
            cells = enumerate(self._table.grid.column(column))
            self._strays[column] = [row for row, cell in cells if row not in self._rows and isinstance(cell, float)]
        return self._strays[column]

    def _is_live(self, key: str, row: int) -> bool:
        return (row + 1, self._index.get(key)) in self._live

    def _cell(self, key: str, row: int) -> str:
        return Address(KERNELS, row + 1, self._index[key]).local

    def _operand(self, key: str, row: int) -> tuple[str, bool]:
        """A field's figure as an expression, and whether any formula feeds it."""
        if key in self._state.kernels.columns and self._state.kernels[key][row] is not None:
            return self._cell(key, row), self._is_live(key, row)
        text, live = self._from_columns(key, row)
        return text if text.isalnum() else f"({text})", live

    def _from_columns(self, key: str, row: int) -> tuple[str, bool]:
        figure = self._figures[key]
        text = "+".join(times(self._cell(self._keys[c], row), self._factor(c)) for c in figure.columns)
        live = any(self._is_live(self._keys[column], row) for column in figure.columns)
        if figure.total and self._state.kernels["count"][row]:
            return f"({text})/{self._cell('count', row)}", live or self._is_live("count", row)
        return text, live

    def _add_derived(self) -> None:
        rows = sorted({row - 1 for row, _ in self._live})
        for key, figure in list(self._figures.items()) * 2:
            is_direct = bool(figure.columns) and self._keys[figure.columns[0]] == key
            is_derived = not is_direct or any(step[0].any() for step in figure.steps)
            for row in rows if is_derived and key in self._state.kernels.columns else ():
                text, live = "", False
                if step := next((step[1:] for step in figure.steps if step[0][row]), None):
                    (a, a_live), (b, b_live) = self._operand(step[0], row), self._operand(step[2], row)
                    text, live = f"{a}{step[1]}{b}", a_live or b_live
                elif not is_direct and isinstance(self._state.kernels[key][row], float):
                    text, live = self._from_columns(key, row)
                if live:
                    self._live[row + 1, self._index[key]] = Formula("=" + text)

    def _runs(self, progress: Progress) -> Iterator[tuple[Run, int]]:
        """The formulas that are filled down over kernels with no other row between them, each with its column."""
        grid = self._grid
        for column, rows in {} if self._table.grid.turned else rows_by_column(grid.formulas).items():
            progress(0)
            if column in self._keys:
                for run in grid.formula_runs((row for row in rows if row in self._rows), column):
                    yield from ((part, column) for part in run.stretches() if len(part.rows) >= SHORTEST_RUN)

    def _carried(self, progress: Progress) -> Translator:
        """It refers to this object. Kept here too, both would be left for the garbage collector, with all the cells."""
        translator = Translator(self._sheets, self._grid, self._locate, self._locate_range, self._kept)
        for run, column in self._runs(progress):
            translator.carry_run(run, column)
        carried = set(translator.origins.values())
        for done, place in enumerate(single := [place for place in self._grid.formulas if place not in carried]):
            progress(done / len(single))
            if target := self._locate(place):
                translator.carry(place, target)
        translator.carry_companions(progress)
        return translator

    def _rest(self, translator: Translator) -> Companion | None:
        """What lies round the table, unless that is only text, totals and cells that have become parameters."""
        table = self._table
        if self._grid.separator is not None or table.is_export or not (self._grid.formulas or translator.reads_round):
            return None
        is_read = all(translator.reference_to(self._grid.name, place) for place in table.numbers_outside)
        if is_read and table.end is None and not translator.reads_round:
            return None
        lines = table.rows, np.array(sorted(self._choices), np.intp)
        taken = [each.sheet.name for each in self._kept.values()]
        return rest_of(self._grid, *(lines[::-1] if table.grid.turned else lines), taken)

    def applied(self, report: Report, progress: Progress) -> tuple[State, Translator]:
        translator = self._carried(progress)
        if rest := self._rest(translator):
            self._kept = {**self._kept, self._grid.name: rest}
            translator = self._carried(progress)
        self._live = translator.live
        self._add_derived()
        state = translator.applied(self._state, KERNELS)
        report.read += came_along(self._kept.values())
        report.assumed += translator.frozen_notes()
        names = some_of([parameter.name for parameter in translator.parameters], 8)
        along = f" These came along as parameters: {names}." if names else ""
        if kept := translator.count_alive():
            report.read.append(f"Kept {counted(kept, 'formula')} alive.{along}")
        return state, translator
