"""Reading a formula as an .xlsx spells it: newer functions and LET's variables have prefixes there."""

from collections.abc import Mapping

from roofline_gui.formula.address import Address, Area, Reference
from roofline_gui.formula.parse import Call, Formula, Name, Part

LOCAL = "_xlpm."
"""Before a variable of LET or LAMBDA."""

_SINGLE = "SINGLE"
"""What Excel shows as `@`."""


def as_typed(text: str) -> Formula:
    """The formula that a file spells as `text`, without the prefixes that only files have."""

    def plain(part: Part) -> Part:
        if isinstance(part, Name | Call) and part.text.lower().startswith(LOCAL):
            return part._replace(text=part.text[len(LOCAL) :])
        return part._replace(text=part.function) if isinstance(part, Call) and part.text.startswith("_") else part

    formula = Formula("=" + text.removeprefix("="))
    return formula.rewritten(plain) if "_xl" in text else formula


def intersected(formula: Formula, at: Address, names: Mapping[str, Area]) -> Formula:
    """With each `SINGLE(range)` replaced by the cell that it picks: the one in line with the formula's own."""
    if _SINGLE not in formula.text or _SINGLE not in formula.functions():
        return formula
    parts = list(formula.parsed.parts)
    for index in reversed(range(len(parts))):
        if isinstance(call := parts[index], Call) and call.function == _SINGLE:
            inner = parts[index + 1]
            if parts[index + 2] == ")":
                parts[index : index + 3] = [_in_line(inner, at, names)]
            else:
                # Of one value it changes nothing. Where there are several, the stored value shows the difference.
                parts[index] = "("
    return Formula("".join(map(str, parts)))


def _in_line(part: Part, at: Address, names: Mapping[str, Area]) -> Part:
    cells = part
    if isinstance(part, Name) and not part.local and (area := names.get(part.text.lower())):
        cells = area.absolute()._replace(sheet=None if area.sheet == at.sheet else area.sheet)
    if not isinstance(cells, Reference) or not cells.is_range:
        return part
    row = cells.top if cells.top == cells.bottom else at.row
    column = cells.left if cells.left == cells.right else at.column
    is_inside = cells.top <= row <= cells.bottom and cells.left <= column <= cells.right
    return Reference(cells.sheet, row, column, row, column) if is_inside else "#VALUE!"
