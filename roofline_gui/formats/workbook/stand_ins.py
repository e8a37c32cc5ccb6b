"""The formula that stands in a workbook for one that must not, or cannot, be live there."""

from roofline_gui.document.cells import show
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import CIRCULAR, CellError

_NO_CODE_IN_FILES = {CIRCULAR: "#REF!", "#SPILL!": "#VALUE!", "#CALC!": "#VALUE!"}
_MARK = "Roofline did not export "
_LONGEST_NOTE = 250


def stored_code(error: CellError) -> str:
    """The nearest code that the file format has."""
    return _NO_CODE_IN_FILES.get(error.code, error.code)


def is_refusal(error: CellError) -> bool:
    """Whether the error is this program's own, so that a spreadsheet may give the formula a plausible value."""
    return bool(error.detail) or error.code in _NO_CODE_IN_FILES


def stand_in(address: Address, formula: Formula, value: CellError | bool | str) -> str:
    """It gives `value`, which is an error, a truth value or "", and tells whoever selects the cell why."""
    if isinstance(value, CellError):
        result, reason = stored_code(value), value.reason
    else:
        result, reason = show(value) + "()" if isinstance(value, bool) else '""', "Excel could not take it."
    note = f"{_MARK}{address}. {reason} It holds {formula.text}".replace('"', "'")[:_LONGEST_NOTE]
    return 'IF(1,{},"{}")'.format(result, "".join(c if c.isprintable() and c <= "\uffff" else " " for c in note))


def is_stand_in(formula: Formula) -> bool:
    return formula.text.startswith("=IF(1,") and f',"{_MARK}' in formula.text
