"""A state laid out as sheets."""

from collections.abc import Iterator
from functools import cached_property

from roofline_gui.document.cells import Cell, Spec
from roofline_gui.document.sheets.base import Sheet
from roofline_gui.document.sheets.calculator import CalculatorSheet
from roofline_gui.document.sheets.free import FreeSheet
from roofline_gui.document.sheets.kernels import KernelSheet
from roofline_gui.document.sheets.machines import MachineSheet
from roofline_gui.document.sheets.parameters import ParameterSheet
from roofline_gui.document.sheets.summary import SummarySheet
from roofline_gui.document.state import State
from roofline_gui.formula.address import LAST_ROW, Address, Area, Reference


class Book:
    def __init__(self, state: State) -> None:
        self.state = state = state.with_roles_listed()
        self.machines = MachineSheet(state)
        self.calculator = CalculatorSheet(self.machines)
        self.kernels = KernelSheet(state)
        self.parameters = ParameterSheet(state)
        self.summary = SummarySheet(state)
        self.own = {each.name: FreeSheet(state, each) for each in state.own_sheets}
        """The sheets of the user's own, by name."""

    def __getitem__(self, name: str) -> Sheet:
        sheet: Sheet = self.own.get(name) or getattr(self, name.lower())
        return sheet

    def __iter__(self) -> Iterator[Sheet]:
        return map(self.__getitem__, self.state.sheet_names)

    def area(self, reference: Reference, home: str) -> Area | None:
        """What a reference that was typed on sheet `home` covers; None where there is no such sheet."""
        sheet = self.state.sheet_called(reference.sheet or home)
        return reference._replace(sheet=sheet).area(home) if sheet else None

    def spec(self, address: Address) -> Spec:
        return self[address.sheet].spec(address.row, address.column)

    def cell(self, address: Address) -> Cell:
        return self[address.sheet].cell(address.row, address.column)

    @cached_property
    def built_in_names(self) -> dict[str, Area]:
        return {name: area for sheet in self if sheet is not self.parameters for name, area in sheet.names().items()}

    @cached_property
    def names(self) -> dict[str, Area]:
        """Every name that a formula can use, in lower case."""
        return {name.lower(): area for name, area in (self.parameters.names() | self.built_in_names).items()}

    @cached_property
    def names_in_use(self) -> dict[str, Area]:
        """The same, with each named column of Kernels ending at the table's last row."""
        last = max(1, self.kernels.rows - 1)
        return {
            name: area._replace(bottom=last) if area.bottom == LAST_ROW else area for name, area in self.names.items()
        }
