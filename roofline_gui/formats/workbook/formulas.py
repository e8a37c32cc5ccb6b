"""A user's formula as a workbook spells it."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from xlsxwriter.worksheet import FUTURE_FUNCTIONS

from roofline_gui.document.state import KERNELS, SHEETS
from roofline_gui.formats.file_prefixes import LOCAL
from roofline_gui.formats.workbook.grammar import is_accepted
from roofline_gui.formula.address import Area, Reference
from roofline_gui.formula.parse import MAX_LENGTH, Call, Formula, Name, Part
from roofline_gui.formula.tree import ArrayConstant, Binary, Constant, Function, Node, children, tree_of
from roofline_gui.formula.typing_aids import FUNCTIONS

_WORKSHEET_ONLY = ("FILTER", "SORT")

_ANY = range(255)
_TAKES_RANGES: dict[str, Container[int]] = {
    **dict.fromkeys(["SUM", "MIN", "MAX", "COUNT", "COUNTA", "COUNTBLANK", "AVERAGE", "MEDIAN", "PRODUCT"], _ANY),
    **dict.fromkeys(["SUMPRODUCT", "GEOMEAN", "HARMEAN", "STDEV", "ROWS", "COLUMNS"], _ANY),
    **dict.fromkeys(["INDEX", "COUNTIF", "LARGE", "SMALL"], (0,)),
    **dict.fromkeys(["MATCH", "VLOOKUP", "HLOOKUP", "RANK"], (1,)),
    **dict.fromkeys(["SUMIF", "AVERAGEIF"], (0, 2)),
    **dict.fromkeys(["SUMIFS", "AVERAGEIFS", "MAXIFS", "MINIFS"], (0, *range(1, 255, 2))),
    "COUNTIFS": range(0, 255, 2),
}
"""The arguments in which a range is read whole. Anywhere else, Excel takes one cell of it unless told otherwise."""

_MAKES_ARRAYS = {"TRANSPOSE", "MUNIT", "MMULT", "TEXTSPLIT", *(name for name, kind in FUTURE_FUNCTIONS.items() if kind)}


class Spelled(NamedTuple):
    text: str
    """Without its `=`."""
    array: bool


def spelled(formula: Formula, names: Mapping[str, Area], sheets: Container[str] = SHEETS) -> Spelled | None:
    """None where Excel would call a file that holds the formula damaged, or ask for another workbook."""
    parts = formula.parsed.parts
    if formula.parsed.fault or any(each.sheet and each.sheet not in sheets for each in formula.references()):
        return None
    variables = {part.text.lower() for part in parts if isinstance(part, Name) and part.local}
    text = "".join(_prefixed(part, variables) for part in parts[1:])
    if len(text) > MAX_LENGTH or not is_accepted(parts):
        return None
    return Spelled(text, _needs_array(tree_of(formula), names))


def _prefixed(part: Part, variables: Container[str]) -> str:
    is_variable = part.local if isinstance(part, Name) else isinstance(part, Call) and part.text.lower() in variables
    if is_variable and not (isinstance(part, Call) and part.function in FUNCTIONS):
        return str(part) if str(part).lower().startswith(LOCAL) else LOCAL + str(part)
    if isinstance(part, Call):
        name = part.function
        return f"{'_xlfn.' * (name in FUTURE_FUNCTIONS)}{'_xlws.' * (name in _WORKSHEET_ONLY)}{name}("
    return str(part)


def _needs_array(root: Node, names: Mapping[str, Area]) -> bool:
    def is_range(node: Node) -> bool:
        if isinstance(node, Name):
            # A named column of one row grows in the workbook.
            area = None if node.local else names.get(node.text.lower())
            return area is not None and (area[1:3] != area[3:] or area.sheet == KERNELS)
        if isinstance(node, Function) and node.name == "INDEX":
            return node is not root and not picks_one(*node.arguments)
        return node.operator in ":, " if isinstance(node, Binary) else isinstance(node, Reference) and node.is_range

    def picks_one(cells: Node, *indexes: Node) -> bool:
        """An index that is 0, or left out, picks a whole row or column."""
        area = names.get(cells.text.lower()) if isinstance(cells, Name) else cells
        is_line = isinstance(area, Area | Reference) and (area.top == area.bottom or area.left == area.right)
        return (is_line or len(indexes) > 1) and all(
            bool(index.value) if isinstance(index, Constant) else isinstance(index, Function) and index.name == "MATCH"
            for index in indexes
        )

    pending = [(root, False)]
    while pending:
        node, is_read_whole = pending.pop()
        name = node.name if isinstance(node, Function) else ""
        if isinstance(node, ArrayConstant) or name in _MAKES_ARRAYS or (is_range(node) and not is_read_whole):
            return True
        pending += [(child, index in _TAKES_RANGES.get(name, ())) for index, child in enumerate(children(node))]
    return False
