"""What a first formula often lacks: its parameters, and the division from FLOPs or bytes into GFLOP or GB."""

from typing import NamedTuple

from roofline_gui.core.display import format_quantity
from roofline_gui.core.units import GB, GFLOP
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Use, entry_text, read_entry
from roofline_gui.document.edits import set_cells
from roofline_gui.document.sheets.parameters import NAME, VALUE
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR, KERNELS, PARAMETERS, State
from roofline_gui.formula.address import Address
from roofline_gui.formula.names import name_fault
from roofline_gui.formula.parse import Formula, Name

_UNLIKELY = {GFLOP: 1e6, GB: 1e4}
"""A PFLOP or 10 TB in one launch on one device. It can be meant, so it is only asked about."""


class Slip(NamedTuple):
    question: str
    entry: str
    """What to type in its place."""


def unit_slip(snapshot: Snapshot, address: Address) -> Slip | None:
    spec = snapshot.book.spec(address)
    if spec.use is not Use.INPUT or spec.unit is None or spec.unit not in _UNLIKELY:
        return None
    cell, value, unit = snapshot.book.cell(address), snapshot.value(address), spec.unit
    if not isinstance(cell, float | Formula) or not isinstance(value, float) or value < _UNLIKELY[unit]:
        return None
    read, meant = (format_quantity(amount, unit.kind) for amount in (value * unit.scale, value))
    question = f"{address.local} is in {unit.symbol}, so this is {read}. Did you mean {meant}?"
    text = entry_text(cell, spec)
    return Slip(question, f"=({text[1:]})/1e9" if isinstance(cell, Formula) else f"{text} {unit.kind.base}")


def same_kernel(book: Book, address: Address) -> list[Address]:
    """The inputs of the kernel that a cell belongs to, if to any."""
    if address.sheet == KERNELS:
        return [address._replace(column=column) for column in range(len(book.kernels.inputs))]
    places = book.calculator.kernel_keys if address.sheet == CALCULATOR else {}
    return [Address(CALCULATOR, *place) for place in places] if address[1:] in places else []


def undefined_names(book: Book, address: Address) -> list[str]:
    """Those in a cell's formula that could become parameters, as they were typed."""
    cell = book.cell(address)
    parts = cell.parsed.parts if isinstance(cell, Formula) and not cell.parsed.fault else ()
    names = {part.text.lower(): part.text for part in parts if isinstance(part, Name) and not part.local}
    return [name for key, name in names.items() if key not in book.names and not name_fault(name)]


def with_parameter(state: State, name: str, text: str) -> State:
    """With a new last row on Parameters, and `text` typed as its value."""
    sheet = Book(state).parameters
    value = read_entry(text, sheet.spec(sheet.rows, VALUE))
    return set_cells(state, PARAMETERS, {(sheet.rows, NAME): name, (sheet.rows, VALUE): value})
