"""Where the rows and columns of the Calculator, the Summary and the Parameters lie in a workbook."""

from collections.abc import Collection, Mapping, Sequence

from roofline_gui.document.cells import Cell, Use
from roofline_gui.document.layout import Relayout
from roofline_gui.document.sheets.base import Sheet
from roofline_gui.document.sheets.calculator import CalculatorSheet, tier_rows
from roofline_gui.document.sheets.summary import SummarySheet
from roofline_gui.document.state import PARAMETERS
from roofline_gui.formats.workbook.links import linked_labels
from roofline_gui.formats.workbook.reading.layout import (
    Layout,
    Lines,
    align,
    continued,
    header_row,
    labelled_rows,
    require,
)
from roofline_gui.formats.workbook.reading.stored import Stored
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.remap import line_after

Pairs = dict[int, int]


def _form(
    stored: Stored, labels: Mapping[int, Cell], needed: Collection[int], header: int, titles: Sequence[Cell]
) -> tuple[Pairs, Pairs]:
    """By the file's row and column, those of a form with `labels` down its side and `titles` in row `header`."""
    rows = labelled_rows(stored, labels, {row: labels[row] for row in labels if row in (header, max(labels), *needed)})[
        1
    ]
    columns = align(dict(enumerate(titles)), stored.row(Lines(rows).in_file()[header]))
    require(stored, dict(enumerate(titles[:3])), columns, "column headed")
    return rows, columns


def _input_rows(sheet: Sheet, relayout: Relayout) -> list[int]:
    """As they were exported."""
    rows = (line_after(relayout.moves[sheet.name].rows, row) for row in range(len(relayout.saved.rows[sheet.name])))
    return [exported for exported, row in enumerate(rows) if row >= 0 and sheet.spec(row, 1).use is Use.INPUT]


def calculator_layout(sheet: CalculatorSheet, stored: Stored, live: bool, relayout: Relayout) -> Layout:
    since, exported = relayout.moves[sheet.name].rows, list(relayout.saved.rows[sheet.name].values())
    rows_then = {line_after(since, row): row for row in range(len(exported))}
    labels: dict[int, Cell] = {row: text for row, text in enumerate(exported) if text}
    # These follow the machine.
    labels |= {rows_then[row]: sheet.cell(row, 0) for row, _ in sheet.machine_keys if row in rows_then}
    labels |= {rows_then[row]: Formula("=") for row in linked_labels(sheet.state) if live and row in rows_then}
    header = min(tier_rows(sheet.state.own_roles).values()) - 1
    titles = [sheet.cell(header, column) for column in range(1 + max(column for _, column in sheet.form))]
    rows, columns = _form(stored, labels, _input_rows(sheet, relayout), rows_then[header], titles)
    # What was inserted must land past the rows that are reserved for tiers.
    height = max(stored.height, max(rows) - rows[max(rows)] + len(exported))
    return Layout(continued(rows, height)._replace(since=since), continued(columns, 1 + max(stored.columns)))


def summary_layout(sheet: SummarySheet, stored: Stored, relayout: Relayout) -> Layout:
    labels, titles = (list(axis[sheet.name].values()) for axis in (relayout.saved.rows, relayout.saved.columns))
    rows, columns = _form(stored, dict(enumerate(labels)), _input_rows(sheet, relayout), 0, titles)
    moves = relayout.moves[sheet.name]
    return Layout(continued(rows, stored.height)._replace(since=moves.rows), Lines(columns, since=moves.columns))


def parameter_layout(stored: Stored, relayout: Relayout) -> Layout:
    exported = relayout.saved.columns[PARAMETERS]
    titles = dict(enumerate(exported.values()))
    top = header_row(stored, list(titles.values()))
    columns = align(titles, stored.row(top))
    needed = {column: titles[column] for column, key in enumerate(exported) if key in ("name", "value")}
    require(stored, needed, columns, "column headed")
    return Layout(Lines({}, top, -top), Lines(columns, since=relayout.moves[PARAMETERS].columns))
