"""Replacing text in what was typed into cells: names, numbers and formulas. Results are never touched."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.blocks import Block
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell, Spec, entry_text, read_entry
from roofline_gui.document.edits import set_cells
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.state import State
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula


class Replacement(NamedTuple):
    old: str
    new: str
    match_case: bool = False
    whole_cell: bool = False


class Replaced(NamedTuple):
    state: State
    cells: int


def _retyped(cell: Cell, spec: Spec, text: str) -> Cell:
    """Text stays text where it would now read as a formula, and a formula that could be read must stay so."""
    if isinstance(cell, str) and (text.lstrip().startswith("=") or entry_text(cell, spec) != cell):
        return text or None
    new = read_entry(text, spec)
    if isinstance(cell, Formula) and isinstance(new, Formula) and new.parsed.fault and not cell.parsed.fault:
        raise RooflineError(f"It would become {text[:200]}. {new.parsed.fault.reason}")
    return new


def replace_in(
    state: State, blocks: Sequence[Block], wanted: Replacement, progress: Progress = no_progress
) -> Replaced:
    """In blocks of one sheet. If any cell refuses its new content, none changes."""
    pattern = re.escape(wanted.old)
    found = re.compile(rf"\A{pattern}\Z" if wanted.whole_cell else pattern, 0 if wanted.match_case else re.I)
    sheet, new = Book(state)[blocks[0].sheet], wanted.new.replace("\\", "\\\\")
    edits: dict[tuple[int, int], Cell] = {}
    for chunk in (chunk for block in blocks for chunk in block.chunks(progress)):
        rows = chunk.rows[chunk.rows < sheet.rows].tolist()
        for column in (column for column in chunk.columns if column < sheet.columns):
            for row in rows:
                if not (spec := sheet.spec(row, column)).editable or (cell := sheet.cell(row, column)) is None:
                    continue
                text, count = found.subn(new, cell if isinstance(cell, str) else entry_text(cell, spec))
                try:
                    if count:
                        edits[row, column] = _retyped(cell, spec, text)
                except RooflineError as error:
                    place = Address(sheet.name, row, column).local
                    raise RooflineError(f"Nothing was replaced, because of {place}. {error}") from error
    return Replaced(set_cells(state, sheet.name, edits), len(edits))
