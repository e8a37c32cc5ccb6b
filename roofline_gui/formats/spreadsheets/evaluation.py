"""Evaluating the formulas of a file that has stored no values for them."""

from contextlib import suppress
from functools import cache

import numpy as np

from roofline_gui.core.display import counted
from roofline_gui.core.kernels import Rows
from roofline_gui.document.array_runs import ArrayRun, overlaps
from roofline_gui.document.cells import show
from roofline_gui.document.progress import Progress
from roofline_gui.document.runs import Run
from roofline_gui.formats.spreadsheets.grid import Grid, Place, Raw, rows_by_column
from roofline_gui.formats.spreadsheets.sheets import Sheets
from roofline_gui.formula.address import Address, Area, Reference, parse_reference
from roofline_gui.formula.compile import compile_formula
from roofline_gui.formula.engine import Engine
from roofline_gui.formula.pattern import pattern_of
from roofline_gui.formula.rewrite import map_references
from roofline_gui.formula.values import CellError, Value
from roofline_gui.formula.vector import Vector


def sheet_called(sheets: Sheets, name: str | None, home: str) -> str | None:
    """The sheet that a reference means."""
    return home if name is None else next((each for each in sheets.names if each.lower() == name.lower()), None)


def named_references(sheets: Sheets) -> dict[str, Reference]:
    """The workbook's names for cells, in lower case."""
    found = {name.lower(): parse_reference(target or "") for name, target in sheets.defined_names().items()}
    return {name: reference for name, reference in found.items() if reference and reference.sheet}


def _pending(grid: Grid) -> list[Place]:
    """XlsxWriter stores a zero with every formula, so a stored zero proves nothing."""
    return [
        at for at, cell in grid.formula_cells() if cell == 0 or (type(cell) is str and cell == grid.formulas[at].text)
    ]


def fill_in(sheets: Sheets, grid: Grid, progress: Progress) -> None:
    """Put values in place of the formulas of `grid` that have none."""
    if not (pending := _pending(grid)):
        return
    book, before = _Book(sheets), dict(grid.formula_cells())
    if rest := book.fill_runs(grid, pending):
        book.fill_singly(grid, rest, progress)
    if changed := sum(grid.cell(*place) not in ("", before[place]) for place in pending):
        grid.notes.append(
            f"{counted(changed, 'formula')} had no stored value, and {'were' if changed > 1 else 'was'} evaluated."
        )


class _Book:
    """The file's cells, as the two evaluators read them."""

    def __init__(self, sheets: Sheets) -> None:
        self._sheets = sheets
        named = {name: self._resolved(reference) for name, reference in named_references(sheets).items()}
        self._names = {name: reference.area("") for name, reference in named.items() if reference}

    def _resolved(self, reference: Reference) -> Reference | None:
        """With its sheet spelled as the file spells it."""
        sheet = reference.sheet and sheet_called(self._sheets, reference.sheet, "")
        return None if reference.sheet and not sheet else reference._replace(sheet=sheet)

    def value(self, address: Address) -> Value:
        return self.vector(address.sheet, address.column, np.array([address.row])).item(0)

    def vector(self, name: str, column: int, rows: Rows) -> Vector:
        grid, (distinct, places) = self._sheets.grid(name), np.unique(rows, return_inverse=True)
        return Vector.of([_value(cell, grid) for cell in grid.cells(distinct, column)])[places]

    def used_rows(self, area: Area) -> Rows:
        return np.arange(area.top, min(area.bottom + 1, self._sheets.grid(area.sheet).height))

    def fill_runs(self, grid: Grid, pending: list[Place]) -> list[Place]:
        """Fill in the formulas that are filled down, give numbers and wait for no other. Returns the rest."""

        @cache
        def waiting(name: str) -> dict[int, Rows]:
            places = pending if name == grid.name else _pending(self._sheets.grid(name))
            return {column: np.array(rows) for column, rows in rows_by_column(places).items()}

        def is_ready(run: ArrayRun) -> bool:
            return not any(overlaps(a, (a.sheet, c), rows) for a in run.areas for c, rows in waiting(a.sheet).items())

        runs, left = dict[ArrayRun, int](), waiting(grid.name)
        for column, rows in left.items():
            for run in grid.formula_runs(rows.tolist(), column):
                pattern, step = pattern_of(map_references(run.first, self._resolved))
                run = Run(pattern, run.rows, run.steps - run.steps[0] + step)
                if made := ArrayRun.of(run, (grid.name, column), self._names, self._sheets.names):
                    runs[made] = column
        while ready := next(filter(is_ready, runs), None):
            column, result = runs.pop(ready), ready.evaluate(self).spread(ready.rows.shape)
            rows = ready.rows[result.codes == 0]
            for row, number in zip(rows.tolist(), result.numbers[result.codes == 0].tolist(), strict=True):
                grid.set(row, column, number)
            left[column] = np.setdiff1d(left[column], rows, assume_unique=True)
        return [(row, column) for column, rows in left.items() for row in rows.tolist()]

    def fill_singly(self, grid: Grid, pending: list[Place], progress: Progress) -> None:
        """With the general engine, which is given only the sheets that these formulas reach."""
        engine, reached = Engine(self._sheets.names), [grid.name]
        for name in reached:
            sheet = self._sheets.grid(name, progress)
            for column in range(sheet.width):
                filled = {row: _value(cell, sheet) for row, cell in enumerate(sheet.column(column)) if cell != ""}
                engine.set_values(name, column, list(filled), list(filled.values()))
            for done, (row, column) in enumerate(places := pending if sheet is grid else _pending(sheet)):
                progress(done / len(places))
                formula = map_references(sheet.formulas[row, column], self._resolved)
                code, reads, _ = compile_formula(formula, name, self._names, self._sheets.names)
                if isinstance(code, CellError):
                    engine.set_values(name, column, [row], [code])
                else:
                    engine.set_formulas(name, column, [row], [code])
                reached += sorted({area.sheet for area in reads}.difference(reached))
        engine.evaluate(progress=progress)
        for row, column in pending:
            value = engine.values(grid.name, column, [row])[row]
            grid.set(row, column, value if isinstance(value, float) else show(value))


def _value(cell: Raw, grid: Grid) -> Value:
    """A text file has no types, so what looks like a number is one. Any grid holds truth values as text."""
    if cell in ("TRUE", "FALSE"):
        return cell == "TRUE"
    if grid.separator is not None:
        with suppress(ValueError):
            return number if np.isfinite(number := float(cell)) else cell
    return None if cell == "" else cell
