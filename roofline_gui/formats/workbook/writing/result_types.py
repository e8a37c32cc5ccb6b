"""Results that LibreOffice would take for another type than Excel and the document do.

It shows a formula that passes on an empty cell as 0 but takes it for a blank, and it takes TRUE for the number 1.
"""

from roofline_gui.document.cells import input_fault
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.formula.address import Address, Reference
from roofline_gui.formula.parse import Formula, Name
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


def unambiguous(formula: Formula, address: Address, snapshot: Snapshot) -> Formula:
    """`formula`, wrapped if need be so that the result which it gives now means the same in every spreadsheet."""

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

    value = snapshot.value(address)
    if isinstance(value, bool) and (spec := snapshot.book.spec(address)).unit and input_fault(value, spec):
        return Formula('=IF(ISLOGICAL({0}),IF({0},"TRUE","FALSE"),{0})'.format(formula.text[1:]))
    if type(value) is not float or value != 0 or not may_be_blank(tree_of(formula)):
        return formula
    return Formula("=IF(ISBLANK({0}),0,{0})".format(formula.text[1:]))
