"""Short ways to fill and read a document in tests."""

from roofline_gui.document.document import Document
from roofline_gui.document.edits import type_into
from roofline_gui.formula.address import Address, column_letters, parse_reference


def at(text):
    """`B2` on the Calculator, or `Kernels!B2`."""
    reference = parse_reference(text)
    return Address(reference.sheet or "Calculator", reference.top, reference.left)


def first_cell(document, key):
    """The first kernel's cell in the column with this key. Own columns move when the program gains a result."""
    return f"Kernels!{column_letters(document.snapshot.book.kernels.index[key])}2"


def typed(cells, document=None):
    """A document with each text typed into its cell, in order."""
    document = document or Document()
    for place, text in cells.items():
        document.apply("Typing", lambda state, place=place, text=text: type_into(state, at(place), text))
    return document


def value(document, place):
    return document.snapshot.value(at(place))


def source(document, place):
    """The text of the formula in a cell."""
    return document.snapshot.book.cell(at(place)).text


PASTED_LET = (
    '=LET(top_rate, B2, mem_rate, B3, IF(MIN(B2:B5) <= 0, "Invalid Roofline Input", '
    "LET(per_byte, B4/B5, ROUND(MIN(top_rate, per_byte*mem_rate), 2))))"
)
