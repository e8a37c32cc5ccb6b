"""The other sheets of a workbook, and what lies round its table, as sheets of the user's own."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from roofline_gui.core.display import some_of
from roofline_gui.core.errors import MAX_COLUMNS, RooflineError
from roofline_gui.core.kernels import Rows
from roofline_gui.document.blocks import Block
from roofline_gui.document.cell_formats import PLAIN, Formats, restyled, with_sheet
from roofline_gui.document.cells import Cell
from roofline_gui.document.own_sheets import MAX_SHEETS, quoted_name, unused_name
from roofline_gui.document.progress import Progress
from roofline_gui.document.state import OwnSheet
from roofline_gui.formats.imported import Report
from roofline_gui.formats.spreadsheets.evaluation import fill_in, named_references, sheet_called
from roofline_gui.formats.spreadsheets.grid import Grid, Place, Raw
from roofline_gui.formats.spreadsheets.sheets import Sheets
from roofline_gui.formats.stored_values import ERROR
from roofline_gui.formats.workbook.allowance import Allowance, too_large_note
from roofline_gui.formats.workbook.labels import MANIFEST_SHEET
from roofline_gui.formula.address import Reference
from roofline_gui.formula.parse import Formula

_MOST_PLACES = 400_000
"""A larger sheet is not searched for its cells, however many of them are blank."""


@dataclass(frozen=True, eq=False)
class Companion:
    """A sheet of the file that comes along, with its cells at the addresses that they have there."""

    grid: Grid
    sheet: OwnSheet
    """With values in place of its formulas."""
    formulas: list[Place]
    table: tuple[Rows, Rows] | None = None
    """The rows and the columns that have gone to Kernels."""

    def holds(self, cells: Reference) -> bool:
        spans = (cells.top, cells.bottom), (cells.left, cells.right)
        return self.table is None or any(
            lines.searchsorted(first) == lines.searchsorted(last, "right")
            for lines, (first, last) in zip(self.table, spans, strict=True)
        )


def companions(
    sheets: Sheets, home: str, without_kernels: Collection[str], report: Report, progress: Progress
) -> dict[str, Companion]:
    """By their names in the file, the sheets without kernels, and any that formulas connect to them or to `home`."""
    if MANIFEST_SHEET in sheets.names or sheets.grid(home).separator is not None:
        return {}
    found, too_large, allowance = dict[str, Companion](), [], Allowance()
    for name in _connected(sheets, [home, *without_kernels], progress):
        if name == home:
            continue
        grid = _readable(sheets, name, progress)
        cells = None if grid is None else _cells(grid, np.arange(grid.height), range(grid.width))
        has_room = len(found) + 1 < MAX_SHEETS
        if grid is None or cells is None or not (has_room and allowance.takes(len(cells), len(grid.formulas))):
            too_large.append(name)
        elif cells:
            if grid.formulas:
                fill_in(sheets, grid, progress)
                cells = _cells(grid, np.arange(grid.height), range(grid.width)) or {}
            taken = [*(other for other in sheets.names if other != name), *(c.sheet.name for c in found.values())]
            found[name] = Companion(grid, OwnSheet(unused_name(name, taken), cells), list(grid.formulas))
    report.skipped += too_large_note(too_large)
    return {name: found[name] for name in sheets.names if name in found}


def rest_of(grid: Grid, rows: Rows, columns: Rows, taken: Collection[str]) -> Companion | None:
    """What a sheet has outside those rows and columns of its table. None where that is too much."""
    beside = np.setdiff1d(np.arange(grid.width), columns).tolist()
    outside = np.setdiff1d(np.arange(grid.height), rows)
    first, second = _cells(grid, outside, range(grid.width)), _cells(grid, rows, beside)
    if first is None or second is None:
        return None
    cells = first | second
    formulas = [place for place in cells if place in grid.formulas]
    if not Allowance().takes(len(cells), len(formulas)):
        return None
    return Companion(grid, OwnSheet(unused_name(f"Rest of {grid.name}", taken), cells), formulas, (rows, columns))


def formats_of(sheets: Sheets, kept: Iterable[Companion]) -> Formats:
    formats: Formats = {}
    for each in kept:
        formats = with_sheet(formats, each.sheet.name, sheets.formats(each.grid.name))
        if each.table and each.sheet.name in formats:
            rows, columns = each.table
            formats = restyled(formats, Block(each.sheet.name, rows, columns.tolist()), lambda _: PLAIN)
    return formats


def came_along(kept: Iterable[Companion]) -> list[str]:
    """The report's sentence on them."""
    names = [quoted_name(each.sheet.name, each.sheet.name if each.table else each.grid.name) for each in kept]
    return [f"Kept as sheets of your own: {some_of(names, 12)}."] if names else []


def _readable(sheets: Sheets, name: str, progress: Progress) -> Grid | None:
    """None for a sheet that is too large to be looked at."""
    try:
        return None if sheets.is_large(name) else sheets.grid(name, progress)
    except RooflineError:
        return None


def _connected(sheets: Sheets, starts: list[str], progress: Progress) -> list[str]:
    """Those that the first start reads come first, and so have the first claim on the room."""
    reads = {name: _read_by(sheets, name, name == starts[0], progress) for name in sheets.names}

    def reached(found: list[str], backwards: bool) -> list[str]:
        for name in found:
            readers = (other for other in sheets.names if backwards and name in reads[other])
            found += [other for other in dict.fromkeys([*reads[name], *readers]) if other not in found]
        return found

    return reached(list(dict.fromkeys([*reached(starts[:1], False), *starts])), True)


def _read_by(sheets: Sheets, name: str, is_home: bool, progress: Progress) -> list[str]:
    """Told from the formulas' text, since parsing those of a long table would be slow."""
    if len(sheets.names) == 1 or not sheets.has_formulas(name):
        return []
    grid = sheets.grid(name) if is_home else _readable(sheets, name, progress)
    text = "\n".join(grid.formulas.texts.values()).lower() if grid else ""
    named = {sheet_called(sheets, to.sheet, name) for word, to in named_references(sheets).items() if word in text}

    def prefixes(other: str) -> Iterator[str]:
        yield "'{}'!".format(other.lower().replace("'", "''"))
        yield from (f"{before}{other.lower()}!" for before in "=(,+-*/^&<>: " if f"{other.lower()}!" in text)

    return [other for other in sheets.names if other in named or any(each in text for each in prefixes(other))]


def _cells(grid: Grid, rows: Rows, columns: Collection[int]) -> dict[Place, Cell] | None:
    if len(rows) * len(columns) > _MOST_PLACES or grid.width > MAX_COLUMNS:
        return None
    lines = rows.tolist()
    return {
        (row, column): _cell(raw)
        for column in columns
        for row, raw in zip(lines, grid.cells(rows, column), strict=True)
        if raw != ""
    }


def _cell(raw: Raw) -> Cell:
    """A grid holds truth values and errors as text."""
    is_literal = isinstance(raw, str) and (raw in ("TRUE", "FALSE") or ERROR.fullmatch(raw))
    return Formula(f"={raw}") if is_literal else raw
