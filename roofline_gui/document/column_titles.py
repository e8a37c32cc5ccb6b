"""A column's title in a formula that is typed on Kernels stands for the cell in the same row."""

import re

from roofline_gui.core.fields import field_key
from roofline_gui.document.book import Book
from roofline_gui.document.state import KERNELS
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula, Name, Part

_BRACKETED = re.compile(r'"[^"]*"|\[@(?:\[([^][]+)\]|([^][]+))\]')


def own_titles(book: Book, sheet: str) -> dict[str, int]:
    """The user's columns that a formula on `sheet` can name without brackets. A parameter keeps its name."""
    keys = book.kernels.index if sheet == KERNELS else {}
    titles = {field_key(key).member: column for key, column in keys.items() if field_key(key).is_own}
    return {title: column for title, column in titles.items() if title.lower() not in book.names}


def with_titles_as_cells(book: Book, address: Address, text: str) -> str:
    """An entry with addresses in place of `tile`, a column of the user's own, and of Excel's `[@Work]`, any column."""
    if address.sheet != KERNELS or not text.startswith("="):
        return text
    titles = [spec.title.lower() for spec in book.kernels.specs]
    own = {title.lower(): column for title, column in own_titles(book, KERNELS).items()}

    def bracketed(match: re.Match[str]) -> str:
        title = (match[1] or match[2] or "").strip().lower()
        return address._replace(column=titles.index(title)).local if titles.count(title) == 1 else match[0]

    def bare(part: Part) -> Part:
        column = own.get(part.text.lower()) if isinstance(part, Name) and not part.local else None
        return part if column is None or column == address.column else address._replace(column=column).local

    return Formula(_BRACKETED.sub(bracketed, text)).rewritten(bare).text
