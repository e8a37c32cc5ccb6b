"""The few parameters that stand above the sheet: the builders' knobs, and then the user's own."""

from collections import Counter
from typing import NamedTuple

from roofline_gui.core.display import significant
from roofline_gui.document.book import Book
from roofline_gui.document.cells import constant
from roofline_gui.document.sheets.parameters import VALUE
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import PARAMETERS
from roofline_gui.document.workloads import Role
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula

MOST_KNOBS = 7


class Knob(NamedTuple):
    label: str
    place: Address
    choices: tuple[str, ...] = ()


def knob_text(snapshot: Snapshot, place: Address) -> str:
    """A fraction that a formula gives, such as the bits of a weight format, has three digits."""
    value = snapshot.value(place)
    if isinstance(value, float) and not value.is_integer() and isinstance(snapshot.book.cell(place), Formula):
        return significant(value)
    return snapshot.text(place)


def knobs_of(book: Book, on_calculator: bool) -> tuple[list[Knob], int]:
    """The knobs, and how many inputs Parameters has in all. A builder's have no bearing on the Calculator."""
    sheet = book.parameters
    rows = {name.lower(): row for name, row in sheet.defined.items()}
    built = {each.name.lower(): each for workload in book.state.workloads for each in workload.parameters}
    numbered = [
        (turn, number, each)
        for number, workload in enumerate(() if on_calculator else book.state.workloads, 1)
        for turn, each in enumerate(each for each in workload.parameters if each.role is Role.KNOB)
        if each.name.lower() in rows
    ]
    # Every workload has its first knob before any has its second.
    turned = {each.name.lower(): (number, each) for _, number, each in sorted(numbered, key=lambda entry: entry[:2])}
    alike = Counter(each.label for _, each in turned.values())
    knobs = [
        Knob(
            each.label + f" ({number})" * (alike[each.label] > 1), Address(PARAMETERS, rows[name], VALUE), each.choices
        )
        for name, (number, each) in turned.items()
    ]
    own = [
        Knob(name, Address(PARAMETERS, row, VALUE))
        for name, row in sheet.defined.items()
        if name.lower() not in built and isinstance(constant(sheet.cell(row, VALUE)), float)
    ]
    inputs = len(own) + sum(each.role is not Role.DERIVED and name in rows for name, each in built.items())
    return [*knobs, *own][:MOST_KNOBS], inputs
