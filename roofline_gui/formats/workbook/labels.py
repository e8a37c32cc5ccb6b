"""The names and labels by which an exported workbook's parts are found again."""

from roofline_gui.core.messages import Argument, Message, use
from roofline_gui.document.cells import Cell
from roofline_gui.formula.parse import Formula

MANIFEST_SHEET = "Roofline data"
ROWS_SHEET = "Table rows"
WORKBOOK_PART = "xl/workbook.xml"

FORMULA = "="
"""Stands for a label that is a formula."""
TABLE_ALONE = Message(use("To read the kernels alone", Argument("sheet", "Kernels")))
"""The way out where a part is not found."""


def label(cell: Cell) -> str:
    return FORMULA if isinstance(cell, Formula) else " ".join(str(cell).split()).lower()
