"""The references by which one sheet of a workbook shows what is typed on another."""

from roofline_gui.core.machine import is_link
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell
from roofline_gui.document.references import readers_of
from roofline_gui.document.sheets.calculator import PEAK, tier_rows
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR, SUMMARY, State
from roofline_gui.formula.address import LAST_COLUMN, LAST_ROW, Address, Area
from roofline_gui.formula.parse import Formula


def absolute(address: Address) -> str:
    return str(Area.of(address).absolute())


def link_to(address: Address) -> str:
    """A plain reference would turn a blank into 0, and a tier that the machine lacks into a faulty one."""
    return 'IF({0}="","",{0})'.format(absolute(address))


def is_link_to(cell: Cell, address: Address) -> bool:
    return isinstance(cell, Formula) and cell.text.replace(" ", "") == "=" + link_to(address).replace(" ", "")


def linked_figures(book: Book) -> dict[tuple[int, int], Address]:
    """The cells of the Machines sheet whose input is on the Calculator."""
    form = book.calculator.form
    return {spec.home[1:]: Address(CALCULATOR, *place) for place, (spec, _) in form.items() if spec.home}


def is_calculator_unused(snapshot: Snapshot) -> bool:
    """Nothing is typed on it, and nothing reads it but the Summary, whose builders take the peak from it."""
    book, state = snapshot.book, snapshot.state
    if snapshot.on_calculator or state.free or state.calculator != State().calculator:
        return False
    for reader in readers_of(book, Area(CALCULATOR, 0, 0, LAST_ROW, LAST_COLUMN)):
        cell = book.cell(reader)
        read = (
            {each[1:5] for each in cell.references() if each.sheet == CALCULATOR} if isinstance(cell, Formula) else {}
        )
        if reader.sheet != CALCULATOR and (reader.sheet != SUMMARY or read != {(*PEAK, *PEAK)}):
            return False
    return True


def linked_labels(state: State) -> dict[int, str]:
    """The Calculator's rows whose label is a formula in a workbook, with their roles.

    A verdict quotes a link's label, so it must follow a renaming on Machines.
    """
    return {row: role for role, row in tier_rows(state.own_roles).items() if is_link(role)}
