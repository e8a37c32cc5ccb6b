"""The formulas that some kernels' inputs depend on, and through them the parameters."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from roofline_gui.core.kernels import Rows
from roofline_gui.document.book import Book
from roofline_gui.document.sheets import parameters
from roofline_gui.document.state import CALCULATOR, KERNELS, PARAMETERS, State
from roofline_gui.document.table import Column
from roofline_gui.formula.address import Address, Area
from roofline_gui.formula.parse import Formula

_NOT_MODELLED = ("name", "group", "note", "time", "performance")


@dataclass(frozen=True)
class Precedents:
    book: Book
    limit: float
    """The most formulas that may be followed, or evaluated for a trial."""
    cells: frozenset[Address] = frozenset()
    parameters: frozenset[str] = frozenset()
    """In lower case."""
    too_many: bool = False
    readers: Mapping[Area, Sequence[Address]] = field(default_factory=dict)
    """For each area that is read, the formulas that read it."""
    read_in: Mapping[Address, Sequence[Area]] = field(default_factory=dict)
    """For each formula, those of the areas that it is in."""

    def rows_reading(self, name: str) -> list[int]:
        """The rows of the kernel table that depend on a parameter."""
        row = self.book.parameters.defined[name]
        pending = [area for area in self.readers if _holds_parameter(area, row)]
        areas, reached = set(pending), set[Address]()
        while pending:
            for address in self.readers[pending.pop()]:
                reached.add(address)
                pending += (new := set(self.read_in.get(address, ())) - areas)
                areas |= new
        return [address.row - 1 for address in reached if address.sheet == KERNELS]

    def trial_state(self) -> State:
        """The document's state, or where that has too many formulas, one with only these on the Kernels sheet."""
        state, sheet = self.book.state, self.book.kernels
        if sum(len(column.formulas) for column in state.kernels.columns.values()) <= self.limit:
            return state
        columns = {}
        for key, column in state.kernels.columns.items():
            kept = {row: cell for row, cell in column.singles.items() if not isinstance(cell, Formula)}
            needed = (at.row - 1 for at in self.cells if (at.sheet, at.column) == (KERNELS, sheet.index.get(key)))
            columns[key] = Column(column.base, {**kept, **{row: column.cells[row] for row in needed}})
        return replace(state, kernels=replace(state.kernels, columns=columns))


def calculator_precedents(book: Book, limit: float) -> Precedents:
    inputs = (Address(CALCULATOR, *place) for place, key in book.calculator.kernel_keys.items() if key != "time")
    return _follow(book, (at for at in inputs if isinstance(book.cell(at), Formula)), limit)


def row_precedents(book: Book, rows: Rows | None, limit: float) -> Precedents:
    if not book.parameters.defined:
        return Precedents(book, limit)
    sheet, found = book.kernels, dict[int, Rows]()
    for key in sheet.inputs:
        if key not in _NOT_MODELLED and (formulas := sheet.table[key].formulas):
            held = np.fromiter(formulas, np.intp, len(formulas))
            found[sheet.index[key]] = held if rows is None else held[np.isin(held, rows)]
    if sum(map(len, found.values())) > limit:
        return Precedents(book, limit, too_many=True)
    cells = (Address(KERNELS, row + 1, column) for column, held in found.items() for row in held.tolist())
    return _follow(book, cells, limit)


def _follow(book: Book, start: Iterable[Address], limit: float) -> Precedents:
    if not book.parameters.defined:
        return Precedents(book, limit)
    formulas = {sheet.name: sheet.formulas() for sheet in book}

    def formulas_in(area: Area) -> Iterator[Address]:
        for column, (cells, offset) in formulas.get(area.sheet, {}).items():
            if area.left <= column <= area.right:
                span = range(area.top - offset, area.bottom - offset + 1)
                fewer, more = (span, cells) if len(span) < len(cells) else (cells, span)
                yield from (Address(area.sheet, row + offset, column) for row in fewer if row in more)

    def formulas_read(area: Area) -> Iterator[Address]:
        for address in formulas_in(area):
            read_in.setdefault(address, []).append(area)
            yield address

    cells, readers, read_in = set[Address](), dict[Area, list[Address]](), dict[Address, list[Area]]()
    # The machine and the overlap decide every row's time too.
    common = [*book.machines.machine_areas(), *book.summary.input_areas()]
    pending = [iter(start), *map(formulas_in, common)]
    while pending:
        for address in pending.pop():
            if address in cells:
                continue
            cells.add(address)
            if len(cells) > limit:
                return Precedents(book, limit, too_many=True)
            column = formulas[address.sheet][address.column]
            formula = column.cells[address.row - column.offset]
            read = {reference.area(address.sheet) for reference in formula.references()}
            read |= {book.names[name] for name in formula.names() if name in book.names}
            pending += (formulas_read(area) for area in read if area not in readers)
            for area in read:
                readers.setdefault(area, []).append(address)
    on_sheet = [area for area in readers if area.sheet == PARAMETERS]
    defined = book.parameters.defined.items()
    names = (name.lower() for name, row in defined if any(_holds_parameter(area, row) for area in on_sheet))
    return Precedents(book, limit, frozenset(cells), frozenset(names), readers=readers, read_in=read_in)


def _holds_parameter(area: Area, row: int) -> bool:
    return area.sheet == PARAMETERS and area.left <= parameters.VALUE <= area.right and area.top <= row <= area.bottom
