"""Carrying a file's formulas into the document, with the labelled cells that they read as parameters.

Where such a cell's sheet comes along too, the cell reads its parameter and the formulas go on reading the cell.
A change to either then reaches them all.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roofline_gui.core.display import counted, some_of
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell
from roofline_gui.document.edits import set_cells
from roofline_gui.document.progress import Progress
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.runs import Run
from roofline_gui.document.state import PARAMETERS, OwnSheet, Parameter, State, table_of
from roofline_gui.formats.spreadsheets.companions import Companion, formats_of
from roofline_gui.formats.spreadsheets.evaluation import named_references, sheet_called
from roofline_gui.formats.spreadsheets.grid import Grid, Place, rows_by_column, trimmed
from roofline_gui.formats.spreadsheets.numbers import is_number, ratio
from roofline_gui.formats.spreadsheets.rescaling import Scaled, rescaled, times
from roofline_gui.formats.spreadsheets.sheets import Sheets
from roofline_gui.formats.stored_values import differences
from roofline_gui.formula.address import Address, Reference
from roofline_gui.formula.names import safe_name
from roofline_gui.formula.parse import Formula, Name, Part
from roofline_gui.formula.pattern import Pattern, pattern_of
from roofline_gui.formula.values import CellError, Value

_MOST_PARAMETERS = 200
_DEEPEST = 30
_ROUNDS = 4
"""How often the formulas that only read a wrong one get another chance, once its value stands in its place."""

OUTSIDE = "reads a range that is not among the imported cells"
APART = "reads a range whose cells are not side by side here, or not in one unit"


class Target(NamedTuple):
    """Where a cell of the file has gone."""

    address: Address
    factor: float = 1.0
    """What its number was multiplied by, to be in that cell's unit."""


class LeftBehindError(Exception):
    """A formula cannot come along. The message says why, as the end of a sentence about the formula."""


class Translator:
    def __init__(
        self,
        sheets: Sheets,
        grid: Grid,
        locate: Callable[[Place], Target | None],
        locate_range: Callable[[Reference], tuple[Target, Target]],
        kept: Mapping[str, Companion],
    ) -> None:
        """`grid` is the sheet as the file has it. The functions say where a cell, and a range's corners, have gone."""
        self._sheets, self._grid, self._locate, self._locate_range = sheets, grid, locate, locate_range
        self._defined = named_references(sheets)
        self._names: dict[tuple[str, int, int], str] = {}
        self._depth = 0
        self._reserved = {name.lower() for name in Book(State()).built_in_names}
        self.parameters: list[Parameter] = []
        self.live: dict[Place, Formula | Pattern] = {}
        """The formulas that come along, by the document's row and column. A pattern stands for its copy in a run."""
        self._runs: dict[int, list[Run]] = {}
        self.origins: dict[Place, Place] = {}
        """Likewise, where the file has each formula, whether or not it comes along."""
        self._causes: dict[Place, str] = {}
        self._kept = kept
        self._on_companions: dict[Address, Formula] = {}
        """Their formulas that come along, by the document's address. The others have a cause."""
        self._companion_causes: dict[Address, str] = {}
        self._inputs: dict[tuple[str, int, int], str] = {}
        """The companions' single cells that `live` reads, by the file's address, each with its defined name if any."""
        self._in_run = False
        self.reads_round = False
        """Whether a formula was left behind for reading cells of `grid` that are not imported."""

    def carry(self, place: Place, target: Target) -> None:
        """Add the file's formula at `place` to `live`, or note why it stays behind."""
        known, at = len(self.parameters), target.address[1:]
        self.origins[at] = place
        try:
            formula = self._translated(original := self._grid.formulas[place], self._grid.name, target.address.sheet)
            self._note_inputs(original, self._grid.name)
            self.live[at] = Formula("=" + times(formula.text[1:], target.factor))
        except LeftBehindError as error:
            self._causes[at] = str(error)
            self._forget_parameters(known)

    def _forget_parameters(self, known: int) -> None:
        self._depth = 0
        del self.parameters[known:]
        kept = {parameter.name for parameter in self.parameters}
        self._names = {cell: name for cell, name in self._names.items() if name in kept}

    def carry_companions(self, progress: Progress) -> None:
        """Their formulas, after those of `grid`, and the parameters for the labelled cells that feed those."""
        for name, companion in self._kept.items():
            for place in companion.formulas:
                progress(0)
                known, address = len(self.parameters), Address(companion.sheet.name, *place)
                try:
                    self._on_companions[address] = self._translated(companion.grid.formulas[place], name, address.sheet)
                except LeftBehindError as error:
                    self._companion_causes[address] = str(error)
                    self._forget_parameters(known)
        done = 0
        while fresh := list(self._inputs.items())[done:]:
            done += len(fresh)
            for (sheet, row, column), name in fresh:
                companion = self._kept[sheet]
                if Address(companion.sheet.name, row, column) in self._on_companions:
                    self._note_inputs(companion.grid.formulas[row, column], sheet)
                elif (row, column) not in companion.grid.formulas:
                    # A truth value is held as a formula, and would turn into text.
                    with suppress(LeftBehindError):
                        if not isinstance(companion.sheet.cells.get((row, column)), Formula):
                            self._parameter(sheet, row, column, name)

    def _note_inputs(self, formula: Formula, home: str) -> None:
        """A cell in a table of data is none, unless the formula holds on to its row with a `$`."""
        named = [(self._defined[name], name) for name in formula.names()] if self._kept else []
        spelled = {part.text.lower(): part.text for part in formula.parsed.parts if named and isinstance(part, Name)}
        for cell, name in [*named, *((each, "") for each in formula.references() if self._kept)]:
            sheet = sheet_called(self._sheets, cell.sheet, home)
            if (
                cell.is_range
                or not sheet
                or sheet not in self._kept
                or not (companion := self._kept[sheet]).holds(cell)
            ):
                continue
            row, column, grid = cell.top, cell.left, companion.grid
            is_data = self._in_run or any(
                isinstance(grid.cell(row, other), float) for other in (column - 1, column + 1) if other >= 0
            )
            if name or cell.fixed[0] or not is_data:
                self._inputs[sheet, row, column] = self._inputs.get((sheet, row, column)) or spelled.get(name, "")

    def reference_to(self, sheet: str, place: Place) -> str | None:
        """How a formula reads a cell of the file that has come along, on a sheet of the user's or as a parameter."""
        if (companion := self._kept.get(sheet)) and place in companion.sheet.cells:
            return str(Address(companion.sheet.name, *place))
        return self._names.get((sheet, *place))

    def count_alive(self) -> int:
        """Of the file's formulas."""
        return sum(at in self.live for at in self.origins) + len(self._on_companions)

    def carry_run(self, run: Run, column: int) -> None:
        """`carry`, for one formula filled down over consecutive rows of the file, that are consecutive here too."""
        ends = [(int(run.rows[index]), column) for index in (0, -1)]
        first, last = map(self._locate, ends)
        assert first and last
        self._in_run = True
        self.carry(ends[0], first)
        self.carry(ends[1], last)
        self._in_run = False
        (_, top, here), count = first.address, len(run.rows)
        upper, lower = (self.live.get(target.address[1:]) for target in (first, last))
        if isinstance(upper, Formula):
            pattern, step = pattern_of(upper)
            if lower == pattern.at(step + count - 1):
                # In a loop the window's thread gets its turns. It would get none in one large `update`.
                for row, theirs in enumerate(run.rows.tolist(), top):
                    self.origins[row, here], self.live[row, here] = (theirs, column), pattern
                self._runs.setdefault(here, []).append(Run(pattern, top + np.arange(count), step + np.arange(count)))
                return
        # Somewhere between the ends a reference leaves the table, or passes a row that is left out.
        for half in (run.part(slice(1, count // 2)), run.part(slice(max(1, count // 2), count - 1))):
            if len(half.rows):
                self.carry_run(half, column)

    def applied(self, state: State, sheet: str) -> State:
        """`state`, which has the file's values, with the formulas that give those here. One such as ROW() does not."""
        plain = evaluate(state) if self.live else None
        state = replace(state, own_sheets=tuple(each.sheet for each in self._kept.values()))
        state = state.with_formats({**state.formats, **formats_of(self._sheets, self._kept.values())})
        grids = {each.sheet.name: each.grid for each in self._kept.values()}
        for rounds_left in reversed(range(_ROUNDS)):
            if not (self.live or self._on_companions):
                break
            stored = {
                (sheet, column): dict(zip(each, plain.column(sheet, column, np.array(each)).tolist(), strict=True))
                for column, each in rows_by_column(self.live).items()
                if plain
            }
            for name, row, column in self._on_companions:
                stored.setdefault((name, column), {})[row] = grids[name].cell(row, column)
            wrong = differences(evaluate(tried := self._with_formulas(state, sheet)), stored)
            if not wrong:
                return tried
            first = [each for each in wrong if not each.inherited]
            for each in first if first and rounds_left else wrong:
                if self._on_companions.pop(each.address, None):
                    self._companion_causes[each.address] = _cause(each.value)
                else:
                    del self.live[each.address[1:]]
                    self._causes[each.address[1:]] = _cause(each.value)
        if self.live or self._on_companions:
            return self._with_formulas(state, sheet)
        self._forget_parameters(0)
        return state

    def _with_formulas(self, state: State, sheet: str) -> State:
        kernels = Book(state).kernels
        table = kernels.table
        for column, runs in self._runs.items():
            kept = [
                run.part(np.array([self.live.get((row, column)) is run.pattern for row in run.rows.tolist()]))
                for run in runs
            ]
            if kept := [run._replace(rows=run.rows - 1) for run in kept if len(run.rows)]:
                table = table.with_runs(kernels.keys[column], kept)
        singles = {place: formula for place, formula in self.live.items() if isinstance(formula, Formula)}
        state = set_cells(replace(state, kernels=table, parameters=table_of(self.parameters)), sheet, singles)
        return replace(state, own_sheets=tuple(map(self._own_sheet, self._kept)))

    def _own_sheet(self, name: str) -> OwnSheet:
        sheet = self._kept[name].sheet
        linked = {at[1:]: parameter for at, parameter in self._names.items() if at[0] == name and at in self._inputs}
        cells = {at[1:]: formula for at, formula in self._on_companions.items() if at.sheet == sheet.name}
        cells |= {place: Formula("=" + parameter) for place, parameter in linked.items()}
        return replace(sheet, cells={**sheet.cells, **cells}, linked=tuple(linked.values()))

    def frozen_notes(self) -> Iterator[str]:
        """A sentence or two for each cause for which formulas have left only their values."""
        cells: dict[str, list[str]] = {}
        for place, at in sorted((place, at) for at, place in self.origins.items() if at not in self.live):
            cells.setdefault(self._causes[at], []).append(Address("", *place).local)
        for address, cause in sorted(self._companion_causes.items()):
            cells.setdefault(cause, []).append(str(address))
        for cause, frozen in cells.items():
            formulas, subject = counted(len(frozen), "formula"), "Each" if len(frozen) > 1 else "It"
            yield f"Values were taken in place of {formulas} ({some_of(frozen)}). {subject} {cause}."

    def _translated(self, formula: Formula, home: str, to: str) -> Formula:
        """A formula of the file's sheet `home`, as it must read on the document's sheet `to`."""
        if formula.parsed.fault:
            raise LeftBehindError(_cause(formula.parsed.fault))

        def change(part: Part) -> Part | Scaled:
            if isinstance(part, Name) and not part.local:
                if part.text.lower() not in self._defined:
                    raise LeftBehindError(f"uses the name '{part.text}', which stands for no cells of the file")
                return self._reference(self._defined[part.text.lower()], home, to, part.text)
            return self._reference(part, home, to) if isinstance(part, Reference) else part

        parts = list(map(change, formula.parsed.parts))
        text = rescaled(parts) if Scaled in map(type, parts) else "".join(map(str, parts))
        if text is None:
            raise LeftBehindError("reads a range that is in another unit here, in a way that no factor can put right")
        return Formula(text)

    def _reference(self, reference: Reference, home: str, to: str, name: str = "") -> Part | Scaled:
        sheet = sheet_called(self._sheets, reference.sheet, home)
        if sheet is None:
            raise LeftBehindError("reads a sheet that the file does not have")
        if (companion := self._kept.get(sheet)) and companion.holds(reference):
            return reference._replace(sheet=None if companion.sheet.name == to else companion.sheet.name)
        try:
            if reference.is_range:
                if sheet != self._grid.name:
                    raise LeftBehindError(OUTSIDE)
                first, last = self._locate_range(reference)
            elif sheet == self._grid.name and (target := self._locate((reference.top, reference.left))):
                first = last = target
            else:
                return Name(self._parameter(sheet, reference.top, reference.left, name))
        except LeftBehindError as error:
            self.reads_round |= sheet == self._grid.name and (not reference.is_range or str(error) == OUTSIDE)
            raise
        moved = Reference(
            None if first.address.sheet == to else first.address.sheet,
            *first.address[1:],
            *last.address[1:],
            reference.fixed,
            reference.is_range,
        )
        return moved if first.factor == 1 else Scaled(moved, ratio(1.0, first.factor))

    def _parameter(self, sheet: str, row: int, column: int, name: str) -> str:
        if (sheet, row, column) in self._names:
            return self._names[sheet, row, column]
        grid = self._sheets.grid(sheet)
        beside = [grid.cell(r, c) for r, c in ((row, column - 1), (row - 1, column)) if min(r, c) >= 0]
        label = name or next(
            (cell.strip() for cell in beside if isinstance(cell, str) and cell.strip() and not is_number(cell)), ""
        )
        value: Cell = trimmed(grid.cell(row, column))
        if not label or value == "":
            raise LeftBehindError("reads a cell that is not imported, and is empty or has no label to name it by")
        if len(self.parameters) >= _MOST_PARAMETERS or self._depth > _DEEPEST:
            raise LeftBehindError(f"needs more than {_MOST_PARAMETERS} parameters, or a chain of more than {_DEEPEST}")
        if formula := grid.formulas.get((row, column)):
            self._depth += 1
            value = self._translated(formula, sheet, PARAMETERS)
            self._depth -= 1
        where = Address(sheet, row, column)
        self._names[sheet, row, column] = fresh = self._fresh_name(label)
        self.parameters.append(Parameter(fresh, value, f"From {where if sheet else where.local}: {label}"))
        return fresh

    def _fresh_name(self, label: str) -> str:
        name = re.sub(r"\W+", "_", re.sub(r"(?<=\S) *[(\[].*", "", label)).strip("_")[:60] or "value"
        return safe_name(name, self._reserved | {parameter.name.lower() for parameter in self.parameters})


def _cause(value: Value) -> str:
    if isinstance(value, CellError):
        return f"gives {value.code} here: {value.reason.removesuffix('.')}"
    return "gives another value here than in the file"
