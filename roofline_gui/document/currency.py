"""The currency in which a machine's price was typed, which is that of its costs."""

import re

from roofline_gui.core.money import is_cost, split_price
from roofline_gui.document.cells import Quantity
from roofline_gui.document.sheets.machines import FIRST_MACHINE
from roofline_gui.document.sheets.summary import VALUE, SummarySheet
from roofline_gui.document.state import MACHINES, State
from roofline_gui.formula.address import parse_reference
from roofline_gui.formula.parse import Formula

_COPY = re.compile(r'=(?:IF\((\S+)="","",\1\)|(\S+))')
"""A formula that only repeats another cell, as a what-if's price does."""


def currency_of(state: State, index: int | None = None) -> str:
    """For a column of the Machines sheet, or else the active one. Empty where the price is a bare number."""
    index = state.active if index is None else index
    for _ in state.machines:
        if "price" not in (scenario := state.machines[index]).cells:
            return scenario.base.currency
        cell = scenario.cells["price"]
        if isinstance(cell, Quantity):
            return (split_price(cell.text) or ("", ""))[1]
        copy = _COPY.fullmatch(cell.text) if isinstance(cell, Formula) else None
        reference = copy and parse_reference(copy[1] or copy[2])
        if not reference or (area := reference.area(MACHINES)).sheet != MACHINES:
            break
        if not 0 <= (index := area[2] - FIRST_MACHINE) < len(state.machines):
            break
    return ""


def currency_in_row(summary: SummarySheet, row: int) -> str:
    """Empty unless that row of Summary holds a cost."""
    return currency_of(summary.state) if _holds_cost(summary, row) else ""


def _holds_cost(summary: SummarySheet, row: int) -> bool:
    if row >= summary.offset:
        key = summary.table["key"][row - summary.offset] if row - summary.offset < len(summary.table) else None
        return isinstance(key, str) and is_cost(key)
    return summary.names()["workload_cost"] == summary.area(row, VALUE)
