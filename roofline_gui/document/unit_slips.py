"""A count of FLOPs or bytes that was typed into a cell that holds GFLOP or GB."""

from typing import NamedTuple

from roofline_gui.core.display import format_quantity
from roofline_gui.core.units import GB, GFLOP
from roofline_gui.document.cells import Use, entry_text
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula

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
