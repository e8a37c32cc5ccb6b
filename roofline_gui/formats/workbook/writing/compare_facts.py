"""A copy of the Summary for each machine, on a hidden sheet, by which a builder's figures on Compare follow edits."""

import math
from functools import cache

from roofline_gui.analysis.comparison import Comparison
from roofline_gui.core.precision import PRECISIONS, fall_back
from roofline_gui.document.cells import LABEL, Use
from roofline_gui.document.sheets.calculator import PEAK
from roofline_gui.document.sheets.kernels import NAMED_COLUMNS
from roofline_gui.document.sheets.summary import INPUTS, VALUE, total_in
from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES, SUMMARY
from roofline_gui.formats.workbook.formulas import Spelled, spelled
from roofline_gui.formats.workbook.labels import OWN_NAME
from roofline_gui.formats.workbook.writing.compare_steps import SHEET, CompareSteps
from roofline_gui.formats.workbook.writing.export import Export
from roofline_gui.formats.workbook.writing.named_columns import table_column
from roofline_gui.formula.address import Address, Area, Reference
from roofline_gui.formula.parse import Formula, Name, Part
from roofline_gui.formula.values import CellError, Value

_NOTE = "The Summary with each machine active. Compare reads this sheet."
_MOST_READ = 1_000
"""A larger range is not looked through for what it depends on."""


class _ActiveOnlyError(Exception):
    """A formula reads what the workbook works out only for the active machine."""


class CompareFacts:
    def __init__(self, export: Export, comparison: Comparison, steps: CompareSteps) -> None:
        self._export, self._book, self._comparison, self._steps = export, export.book, comparison, steps
        self._keys = {address.row: key for key, (address, _) in self._book.summary.fact_cells.items()}
        self._copies: dict[tuple[int, int], Spelled | None] = {}
        self._is_shared = cache(self._is_same_on_all)
        self._visiting: set[Address] = set()

    def cell(self, key: str, turn: int) -> Address | None:
        """Where a keyed row of the Summary is worked out for that machine. None where it cannot be."""
        row = self._book.summary.fact_cells[key][0].row
        try:
            return self._copy(row, turn)
        except (_ActiveOnlyError, RecursionError):
            return None

    def write(self) -> None:
        copies = {place: formula for place, formula in self._copies.items() if formula}
        if not copies:
            return
        export, page = self._export, self._export.add_page(SHEET)
        page.sheet.hide()
        page.cells.entries[0, 0] = export.computed(_NOTE, None, LABEL)
        for (row, turn), formula in copies.items():
            page.cells.entries[row, 0] = export.computed(export.snapshot.text(Address(SUMMARY, row, 0)), None, LABEL)
            entry = export.computed(self._value(row, turn), formula.text, LABEL)
            page.cells.entries[row, 1 + turn] = entry._replace(array=formula.array)

    def _value(self, row: int, turn: int) -> Value:
        outcome = self._comparison.outcomes[turn]
        if row in self._keys:
            value = outcome.facts.get(self._keys[row])
            scale = self._book.summary.fact_cells[self._keys[row]][1]
        else:
            value, scale = float(total_in(row).number(outcome.totals, self._book.state.run)), total_in(row).scale
        if isinstance(value, float):
            return value / scale if math.isfinite(value) else ""
        return "" if value is None else value

    def _copy(self, row: int, turn: int) -> Address:
        home, summary = Address(SUMMARY, row, VALUE), self._book.summary
        if self._is_shared(home):
            return home
        if (row, turn) not in self._copies:
            self._copies[row, turn] = None
            formula, is_known = summary.cell(row, VALUE), row in self._keys or len(INPUTS) < row < summary.offset
            if (
                is_known
                and isinstance(formula, Formula)
                and not isinstance(self._export.snapshot.value(home), CellError)
            ):
                found = spelled(formula, self._book.names, self._book.state.sheet_names)
                copy = Formula(formula.rewritten(lambda part: self._follow(part, turn)).text)
                if found and (text := spelled(copy, {}, [*self._book.state.sheet_names, SHEET])):
                    self._copies[row, turn] = text._replace(array=found.array)
        if self._copies[row, turn] is None:
            raise _ActiveOnlyError
        return Address(SHEET, row, 1 + turn)

    def _follow(self, part: Part, turn: int) -> Part:
        if isinstance(part, Reference):
            return self._area(part.area(SUMMARY), turn)
        if not isinstance(part, Name) or part.local:
            return part
        name = part.text.lower()
        if name not in self._book.names:
            raise _ActiveOnlyError
        area = self._book.names[name]
        if name in NAMED_COLUMNS:
            if (column := self._kernel_column(area.left, turn)) == area.left:
                return part
            self._export.names[own := f"{OWN_NAME}compare{turn + 1}.{name}"] = table_column(column)
            return Name(own)
        if area.sheet == MACHINES:
            if figure := self._steps.figure_named(name, self._comparison.columns[turn]):
                return figure
            raise _ActiveOnlyError
        if area.sheet != SUMMARY and self._is_shared(Address(*area[:3])):
            return Name(next((s for own, s in self._export.safe_names.items() if own.lower() == name), part.text))
        return self._area(area, turn)

    def _kernel_column(self, column: int, turn: int) -> int:
        keys = self._book.kernels.keys
        if column >= len(keys) or not self._steps.has(keys[column]):
            raise _ActiveOnlyError
        return self._steps.index(turn, keys[column])

    def _area(self, area: Area, turn: int) -> Reference:
        first, is_cell = Address(*area[:3]), area[1:3] == area[3:]
        if area.sheet == KERNELS and area.left == area.right:
            column = self._kernel_column(area.left, turn)
            return area._replace(left=column, right=column).absolute()
        if is_cell and first == (CALCULATOR, *PEAK):
            machines, machine = self._book.machines, self._comparison.columns[turn]
            has = [each for each in PRECISIONS if machines.figure(f"peak.{each}", machine) is not None]
            precision = fall_back(machines.precision(machine), has) or machines.precision(machine)
            return Area.of(machines.address(f"peak.{precision}", machine)).absolute()
        if is_cell and area.sheet == SUMMARY and area.left == VALUE:
            return Area.of(self._copy(area.top, turn)).absolute()
        if self._are_shared(area):
            return area.absolute()
        raise _ActiveOnlyError

    def _are_shared(self, area: Area) -> bool:
        if area.sheet == KERNELS:
            keys = self._book.kernels.keys[area.left : area.right + 1]
            return all(key in self._book.kernels.inputs for key in keys)
        rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
        if area.sheet not in self._book.state.sheet_names or len(rows) * len(columns) > _MOST_READ:
            return False
        return all(self._is_shared(Address(area.sheet, row, column)) for row in rows for column in columns)

    def _is_same_on_all(self, address: Address) -> bool:
        """Whether a cell has one value, whichever machine is active."""
        cell, spec = self._book.cell(address), self._book.spec(address)
        if spec.home or address in self._visiting or spec.use is Use.RESULT:
            return False
        if not isinstance(cell, Formula):
            return True
        areas = [self._book.names.get(name.lower()) for name in cell.names()]
        if any(area is None or area.sheet == MACHINES for area in areas):
            return False
        self._visiting.add(address)
        try:
            areas += [each.area(address.sheet) for each in cell.references()]
            return all(self._are_shared(area) for area in areas if area)
        finally:
            self._visiting.remove(address)
