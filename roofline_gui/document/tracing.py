"""What a cell's formula reads, and which formulas read a cell. Both look one step, and at all sheets."""

from collections.abc import Iterator

import numpy as np

from roofline_gui.core.kernels import Rows
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Use
from roofline_gui.document.sheets.summary import VALUE
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS, SUMMARY
from roofline_gui.formula.address import Address, Area, Reference
from roofline_gui.formula.parse import Formula, Name


def _read_by(book: Book, formula: Formula, home: str) -> Iterator[Area]:
    for part in formula.parsed.parts:
        named = book.names_in_use.get(part.text.lower()) if isinstance(part, Name) and not part.local else None
        if area := book.area(part, home) if isinstance(part, Reference) else named:
            yield area


def precedents(book: Book, address: Address) -> list[Area]:
    """In the order in which the formula names them. A cell that is another view of one reads that."""
    if home := book.spec(address).home:
        return [Area.of(home)]
    cell = book.cell(address)
    return list(dict.fromkeys(_read_by(book, cell, address.sheet))) if isinstance(cell, Formula) else []


def _stretches(sheet: str, column: int, rows: Rows) -> list[Area]:
    rows = np.unique(rows)
    starts, ends = (rows[np.diff(rows, prepend=-2) > 1], rows[np.diff(rows, append=-2) != 1]) if len(rows) else ((), ())
    return [Area(sheet, int(top), column, int(bottom), column) for top, bottom in zip(starts, ends, strict=True)]


def dependents(snapshot: Snapshot, address: Address) -> list[Area]:
    """The user's own formulas come first, and then the program's."""
    book = snapshot.book
    targets = [Area.of(each) for each in (address, book.spec(address).home) if each]
    found: list[Area] = []
    for (sheet, column), program in snapshot.programs.items():
        rows = [program.rows[program.reading_areas(targets)]]
        for run in program.runs:
            for area, moves in run.reads:
                for target in targets:
                    if area.sheet == target.sheet and area.left <= target.left <= area.right:
                        row = target.top - run.distances * moves
                        rows.append(run.rows[(area.top <= row) & (row <= area.bottom)])
        found += _stretches(sheet, column, np.concatenate(rows))
    found += _calculated_from(book, targets)
    others = (area for area in found if area != targets[0])
    return sorted(others, key=lambda area: not book.spec(Address(*area[:3])).editable)


def _calculated_from(book: Book, targets: list[Area]) -> Iterator[Area]:
    """The results that the core works out, by the formulas that they show."""

    def reads(address: Address) -> bool:
        return any(area.meets(target) for area in precedents(book, address) for target in targets)

    table, target = book.kernels, targets[0]
    row = target.top if target.sheet == KERNELS else 1
    for column in (table.index[key] for key in table.results if 0 < row < table.rows):
        if reads(Address(KERNELS, row, column)):
            yield table.area(row, column, row if target.sheet == KERNELS else table.rows - 1)
    for address in (Address(SUMMARY, row, VALUE) for row in range(book.summary.offset)):
        if book.spec(address).use is Use.RESULT and reads(address):
            yield Area.of(address)
