"""Formulas whose result would differ in a workbook, unless they are written in another form.

LibreOffice shows a formula that passes on an empty cell as 0 but takes it for a blank, and takes TRUE for the number 1.
In any spreadsheet, the Machines sheet's link to an empty cell of the Calculator gives text.
"""

from roofline_gui.document.cells import input_fault
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import MACHINES
from roofline_gui.formats.workbook.links import linked_figures
from roofline_gui.formula.address import Address, Area, Reference
from roofline_gui.formula.parse import Call, Formula, Name, Part
from roofline_gui.formula.rewrite import map_references
from roofline_gui.formula.tree import Binary, Constant, Function, Invocation, Node, Unary, tree_of

_PASSES_ON = {
    **dict.fromkeys(["IF", "CHOOSE", "LET", "LOOKUP"], slice(1, None)),
    **dict.fromkeys(["IFERROR", "IFNA"], slice(None)),
    **dict.fromkeys(["VLOOKUP", "HLOOKUP"], slice(1, 2)),
    "INDEX": slice(1),
    "IFS": slice(1, None, 2),
    "SWITCH": slice(2, None),
    "XLOOKUP": slice(2, 4),
}
"""The arguments from which a function may take its result as it is."""


def _as_at(formula: Formula, home: Address) -> Formula:
    """A machine's figure is evaluated on Machines and written on the Calculator, where ROW() would give another."""
    places = {"ROW": home.row + 1, "COLUMN": home.column + 1}

    def fixed(part: Part) -> Part:
        if isinstance(part, Call) and part.function in places and not part.arguments:
            return f"({places[part.function]}"
        return part

    return formula.rewritten(fixed)


def unambiguous(formula: Formula, address: Address, snapshot: Snapshot) -> Formula:
    """`formula`, changed if need be so that every spreadsheet gives the result that it gives now."""

    def may_be_blank(node: Node) -> bool:
        if isinstance(node, Function):
            return any(map(may_be_blank, node.arguments[_PASSES_ON.get(node.name, slice(0))]))
        if isinstance(node, Name) and not node.local:
            area = snapshot.book.names.get(node.text.lower())
            return area is not None and may_be_blank(area.absolute())
        if isinstance(node, Reference):
            return node.is_range or snapshot.value(Address(*node.area(address.sheet)[:3])) is None
        if isinstance(node, Unary):
            return node.operator == "+" and may_be_blank(node.operand)
        if isinstance(node, Binary):
            return node.operator in ": "
        return node.value is None if isinstance(node, Constant) else isinstance(node, Name | Invocation)

    def past_link(reference: Reference) -> Reference:
        sheet, row, column, *_ = reference.area(address.sheet)
        if sheet != MACHINES or reference.is_range or snapshot.book.machines.cell(row, column) is not None:
            return reference
        typed_in = linked_figures(snapshot.book).get((row, column))
        return Area.of(typed_in).absolute() if typed_in else reference

    spec, value = snapshot.book.spec(address), snapshot.value(address)
    formula = map_references(formula if spec.home is None else _as_at(formula, spec.home), past_link)
    if isinstance(value, bool) and spec.unit and input_fault(value, spec):
        return Formula('=IF(ISLOGICAL({0}),IF({0},"TRUE","FALSE"),{0})'.format(formula.text[1:]))
    if type(value) is not float or value != 0 or not may_be_blank(tree_of(formula)):
        return formula
    return Formula("=IF(ISBLANK({0}),0,{0})".format(formula.text[1:]))
