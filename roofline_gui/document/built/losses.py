"""What else in a document reads the rows that a change to a workload would take away."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from roofline_gui.document.book import Book
from roofline_gui.document.built.groups import reads_groups
from roofline_gui.document.built.labels import quoted_criterion
from roofline_gui.document.sheets.table_sheet import TableSheet
from roofline_gui.document.state import KERNELS, PARAMETERS
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula


class Readers(NamedTuple):
    needed: dict[int, Address]
    """The rows of Parameters that have to stay, each with a formula that reads it."""
    broken: list[Address]
    """The formulas that read a kernel, a group or a line of Summary that goes."""


def readers(
    book: Book, going: Mapping[str, Collection[int]], labels: Collection[str], rewritten: Collection[Address]
) -> Readers:
    """`going` has rows of the sheets, and `labels` the groups that go. The cells in `rewritten` do not count."""
    pending, waiting = [], dict[int, list[tuple[Address, Formula]]]()
    for address, formula in _formulas(book):
        if address.row not in going.get(address.sheet, ()):
            pending += [(address, formula)] * (address not in rewritten)
        elif address.sheet == PARAMETERS:
            waiting.setdefault(address.row, []).append((address, formula))
    found, criteria = Readers({}, []), {quoted_criterion(label).lower() for label in labels}
    for address, formula in pending:
        areas = [reference.area(address.sheet) for reference in formula.references() if not reference.whole_columns]
        areas += [book.names[name] for name in formula.names() if name in book.names]
        is_broken = any(str(part).lower() in criteria for part in formula.parsed.parts)
        is_broken = is_broken and reads_groups(book, formula, address.sheet)
        for area in areas:
            rows = [row for row in going.get(area.sheet, ()) if area.top <= row <= area.bottom]
            if area.sheet != PARAMETERS:
                is_broken |= len(rows) > area.bottom - area.top
                continue
            for row in rows:
                found.needed.setdefault(row, address)
                pending += waiting.pop(row, [])
        if is_broken:
            found.broken.append(address)
    return found


def _formulas(book: Book) -> Iterator[tuple[Address, Formula]]:
    for sheet in book:
        for column, (cells, offset) in sheet.formulas().items():
            yield from ((Address(sheet.name, row + offset, column), formula) for row, formula in cells.items())


def described(book: Book, address: Address) -> str:
    """A cell in words, with its address."""
    sheet = book[address.sheet]
    label = sheet.cell(address.row, 0) if isinstance(sheet, TableSheet) and address.column else None
    if not isinstance(label, str):
        return str(address)
    title = book.spec(address).title
    is_the_row = address.sheet != KERNELS and address.column == 1
    return f"{label} ({address})" if is_the_row else f"{title} of {label} ({address})"
