"""The few parameters that stand above the sheet: the builders' knobs, and then the user's own."""

from collections import Counter
from typing import NamedTuple

from roofline_gui.document.book import Book
from roofline_gui.document.cells import constant
from roofline_gui.document.sheets.parameters import VALUE
from roofline_gui.document.state import PARAMETERS
from roofline_gui.document.workloads import Role
from roofline_gui.formula.address import Address

MOST_KNOBS = 7


class Knob(NamedTuple):
    label: str
    place: Address
    choices: tuple[str, ...] = ()


def knobs_of(book: Book, on_calculator: bool) -> tuple[list[Knob], int]:
    """The knobs, and how many inputs Parameters has in all. A builder's have no bearing on the Calculator."""
    sheet = book.parameters
    rows = {name.lower(): row for name, row in sheet.defined.items()}
    built = {each.name.lower(): each for workload in book.state.workloads for each in workload.parameters}
    turned = [each for name, each in built.items() if each.role is Role.KNOB and name in rows and not on_calculator]
    alike = Counter(each.label for each in turned)
    knobs = [
        Knob(
            each.label if alike[each.label] == 1 else each.name,
            Address(PARAMETERS, rows[each.name.lower()], VALUE),
            each.choices,
        )
        for each in turned
    ]
    own = [
        Knob(name, Address(PARAMETERS, row, VALUE))
        for name, row in sheet.defined.items()
        if name.lower() not in built and isinstance(constant(sheet.cell(row, VALUE)), float)
    ]
    inputs = len(own) + sum(each.role is not Role.DERIVED and name in rows for name, each in built.items())
    return [*knobs, *own][:MOST_KNOBS], inputs
