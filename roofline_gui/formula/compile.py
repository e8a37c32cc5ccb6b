"""Checking a formula, and turning it into what the engine is given and the cells that it reads."""

from collections.abc import Container, Iterator, Mapping
from functools import reduce
from typing import NamedTuple

from roofline_gui.formula.address import LAST_COLUMN, LAST_ROW, Area, Reference
from roofline_gui.formula.functions import DECLARED
from roofline_gui.formula.parse import Call, Formula, Name
from roofline_gui.formula.tree import Binary, Constant, Function, Node, Unary, tree_of, walk
from roofline_gui.formula.values import CellError

_UNSUPPORTED = {
    " ": "A space between two ranges, which asks for their common cells, is not supported.",
    ",": "A list of ranges in brackets is not supported. Give each as an argument of its own.",
    "#": "A # after a cell is not supported, because a cell holds one value.",
}
_RESIZING = {"SUMIF", "AVERAGEIF"}


class Code(str):
    """A formula with its names replaced by their cells. Equal texts give equal results."""

    tree: Node
    names: Mapping[str, Area]
    reads: tuple[Area, ...]
    volatile: bool
    is_subtotal: bool

    def __str__(self) -> str:
        return self


class Compiled(NamedTuple):
    code: str | CellError
    reads: tuple[Area, ...] = ()
    """Every cell that it can read."""
    volatile: bool = False


def compile_formula(formula: Formula, home: str, names: Mapping[str, Area], sheets: Container[str]) -> Compiled:
    """`names` has lower-case keys."""
    tree, parts = tree_of(formula), formula.parsed.parts
    if isinstance(tree, Constant) and isinstance(tree.value, CellError) and tree.value.detail:
        return Compiled(tree.value)
    pieces: list[str] = []
    reads: list[Area] = []
    used: dict[str, Area] = {}
    functions: set[str] = set()
    for part in parts:
        if isinstance(part, Name) and not part.local:
            if (name := part.text.lower()) not in names:
                return Compiled(CellError("#NAME?", f"There is no parameter called '{part.text}'."))
            used[name] = names[name]
            part = names[name].absolute()
        if isinstance(part, Reference):
            reads.append(part.area(home))
            if reads[-1].sheet not in sheets:
                return Compiled(CellError("#REF!", f"Formulas cannot read a sheet called '{reads[-1].sheet}'."))
        elif isinstance(part, Call):
            if fault := _call_fault(part, formula):
                return Compiled(fault)
            functions.add(part.function)
        pieces.append(str(part))
    for node in walk(tree):
        if isinstance(node, Unary | Binary) and node.operator in _UNSUPPORTED:
            return Compiled(CellError("#NAME?", _UNSUPPORTED[node.operator]))
    if ":" in pieces:
        reads += _spanned(reads)
    if functions & _RESIZING:
        reads += _resized(tree, home, used, tuple(reads))
    code = Code("".join(pieces))
    code.tree, code.names, code.reads = tree, used, tuple(reads)
    code.volatile = any(DECLARED[name].volatile for name in functions & DECLARED.keys())
    code.is_subtotal = bool(functions & {"SUBTOTAL", "AGGREGATE"})
    return Compiled(code, code.reads, code.volatile)


def _call_fault(call: Call, formula: Formula) -> CellError | None:
    if function := DECLARED.get(call.function):
        if call.arguments not in function.counts:
            return CellError("#N/A", f"The number of arguments is wrong for {function.signature}.")
    elif not any(isinstance(p, Name) and p.local and p.text.upper() == call.function for p in formula.parsed.parts):
        return CellError("#NAME?", f"The function {call.function} is not supported.")
    return None


def _spanned(reads: list[Area]) -> list[Area]:
    """The cells that can lie between the ends of `A1:INDEX(…)`."""
    sheets = sorted({area.sheet for area in reads})
    return [reduce(Area.spanning, (area for area in reads if area.sheet == sheet)) for sheet in sheets]


def _resized(tree: Node, home: str, names: Mapping[str, Area], reads: tuple[Area, ...]) -> Iterator[Area]:
    """SUMIF reads its third argument in the shape of its first, however it is written."""

    def known(node: Node) -> Area | None:
        if isinstance(node, Reference):
            return node.area(home)
        return names[node.text.lower()] if isinstance(node, Name) and not node.local else None

    for node in walk(tree):
        if isinstance(node, Function) and node.name in _RESIZING and len(node.arguments) == 3 and reads:
            tested, summed = known(node.arguments[0]), known(node.arguments[2])
            down = max(area.bottom - area.top for area in ([tested] if tested else reads))
            across = max(area.right - area.left for area in ([tested] if tested else reads))
            for area in [summed] if summed else reads:
                row, column = (area.top, area.left) if summed else (area.bottom, area.right)
                yield area._replace(bottom=min(row + down, LAST_ROW), right=min(column + across, LAST_COLUMN))
