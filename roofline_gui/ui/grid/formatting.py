"""What the Format menu does to the selected cells of a grid."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from roofline_gui.core.units import Unit
from roofline_gui.document.cell_formats import (
    CURRENCY,
    GENERAL,
    MAX_DECIMALS,
    PLAIN,
    CellFormat,
    Restyle,
    restyled,
)
from roofline_gui.document.currency import currency_of
from roofline_gui.document.number_formats import like_shown, suits, unit_of
from roofline_gui.document.state import KERNELS, State
from roofline_gui.ui.grid.cell_text import with_its_unit
from roofline_gui.ui.grid.view import SheetView


def active_format(grid: SheetView) -> CellFormat:
    return grid.cells.look(*grid.selection.active).format


def active_unit(grid: SheetView) -> Unit | None:
    snapshot = grid.cells.snapshot
    return unit_of(grid.address, snapshot.book.spec(grid.address), snapshot.value)


def restyle(grid: SheetView, name: str, change: Restyle) -> None:
    """A column that is selected from end to end keeps the format for rows to come, unless a filter hides some."""
    model, blocks = grid.cells, grid.blocks()
    is_filtered = model.name == KERNELS and len(model.rows) < model.sheet.rows
    shows_all = (len(model.rows) > 1 or grid.selection.are_columns) and not is_filtered

    def apply(state: State) -> State:
        formats = state.formats
        for block in blocks:
            formats = restyled(formats, block, change, shows_all and len(block.rows) == len(model.rows))
        return state.with_formats(formats)

    model.session.apply(name, apply, grid.address)


def set_look(grid: SheetView, name: str, **looks: Any) -> None:
    restyle(grid, name, lambda old: replace(old, **looks))


def toggle(grid: SheetView, name: str, field: str, value: bool | str = True) -> None:
    """As in Excel, the active cell decides which way it goes."""
    is_on = getattr(active_format(grid), field) == value
    set_look(grid, name, **{field: getattr(PLAIN, field) if is_on else value})


def usual_currency(grid: SheetView) -> str:
    return currency_of(grid.cells.snapshot.state) or "$"


def set_number(grid: SheetView, number: str, decimals: int = 0) -> None:
    chosen, unit = PLAIN.with_number(number, decimals, usual_currency(grid) * (number == CURRENCY)), active_unit(grid)
    if unit and number != GENERAL and not suits(chosen, unit):
        grid.cells.session.message.emit(f"{grid.address.local} is {unit.kind.noun}, and cannot be shown as {number}.")
    else:
        restyle(grid, "Number Format", _numbered(chosen))


def _numbered(chosen: CellFormat) -> Callable[[CellFormat], CellFormat]:
    return lambda old: old.with_number(chosen.number, chosen.decimals, chosen.symbol)


def shown_format(grid: SheetView) -> CellFormat:
    """The active cell's number format, or the one nearest to how it shows without any."""
    look, unit = grid.cells.look(*grid.selection.active), active_unit(grid)
    if suits(look.format, unit):
        return look.format
    text = with_its_unit(grid.cells.snapshot, grid.address, look.text)
    return like_shown(text if isinstance(look.value, float) else "", unit)


def step_decimals(grid: SheetView, by: int) -> None:
    shown = shown_format(grid)
    chosen = replace(shown, decimals=min(max(shown.decimals + by, 0), MAX_DECIMALS))
    restyle(grid, "More Decimals" if by > 0 else "Fewer Decimals", _numbered(chosen))
