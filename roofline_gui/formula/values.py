"""What a cell can evaluate to."""

from dataclasses import dataclass

CIRCULAR = "#CIRC!"

_MEANINGS = {
    "#DIV/0!": "It divides by zero or by an empty cell.",
    "#REF!": "It refers to a cell that was deleted or does not exist.",
    "#NAME?": "It uses a function or a name that is not known.",
    "#VALUE!": "A value is of the wrong type, such as text where a number is needed.",
    "#NUM!": "A number is too large, or outside what the function accepts.",
    "#N/A": "A value that it looks for was not found.",
    "#NULL!": "A space stands between two ranges that have no cell in common.",
    "#SPILL!": "It gives several values, and a cell holds one. Wrap it in SUM, MAX or INDEX.",
    "#CALC!": "It cannot be calculated.",
    CIRCULAR: "It depends on itself.",
}


@dataclass(frozen=True)
class CellError:
    code: str
    """Excel's code, or `CIRCULAR`, for which Excel has none."""
    detail: str = ""

    @property
    def reason(self) -> str:
        return self.detail or _MEANINGS[self.code]

    def __str__(self) -> str:
        return self.code


Value = float | str | bool | CellError | None

BAD_VALUE = CellError("#VALUE!")
BAD_REFERENCE = CellError("#REF!")
NOT_FOUND = CellError("#N/A")
EMPTY_ARRAY = CellError("#CALC!")


class FormulaError(Exception):
    """Ends an operator or a function, whose result is then `error`."""

    def __init__(self, error: CellError) -> None:
        self.error = error


class UnsupportedError(Exception):
    """Ends a whole formula. Excel would have a result, so IFERROR must not put another in its place."""

    def __init__(self, reason: str, code: str = "#VALUE!") -> None:
        self.error = CellError(code, reason)
