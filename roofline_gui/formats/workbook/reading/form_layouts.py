"""Where the rows and columns of the Calculator, the Summary and the Parameters lie in a workbook."""

from collections.abc import Mapping

from roofline_gui.document.cells import Cell
from roofline_gui.document.sheets import parameters
from roofline_gui.document.sheets.base import Sheet
from roofline_gui.document.sheets.calculator import CalculatorSheet, tier_rows
from roofline_gui.document.sheets.parameters import ParameterSheet
from roofline_gui.document.sheets.summary import SummarySheet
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

Pairs = dict[int, int]


def _form(sheet: Sheet, stored: Stored, labels: Mapping[int, Cell], header: int, width: int) -> tuple[Pairs, Pairs]:
    """By the file's row and column, those of a form with `labels` down its side and titles in row `header`."""
    needed = {row: sheet.cell(row, 0) for row in labels if row in (header, max(labels)) or sheet.spec(row, 1).editable}
    rows = labelled_rows(stored, labels, needed)[1]
    titles = {column: sheet.cell(header, column) for column in range(width)}
    columns = align(titles, stored.row(Lines(rows).in_file()[header]))
    require(stored, dict(list(titles.items())[:3]), columns, "column headed")
    return rows, columns


def calculator_layout(sheet: CalculatorSheet, stored: Stored, live: bool) -> Layout:
    labels = {row: cell for (row, column), (_, cell) in sorted(sheet.form.items()) if column == 0 and cell is not None}
    labels |= {row: Formula("=") for row in linked_labels(sheet.state) if live}
    bottom, right = (max(place[axis] for place in sheet.form) for axis in (0, 1))
    rows, columns = _form(sheet, stored, labels, min(tier_rows(sheet.state.own_roles).values()) - 1, right + 1)
    # What was inserted must land past the rows that are reserved for tiers.
    height = max(stored.height, max(rows) - rows[max(rows)] + bottom + 1)
    return Layout(continued(rows, height), continued(columns, 1 + max(stored.columns)))


def summary_layout(sheet: SummarySheet, stored: Stored) -> Layout:
    rows, columns = _form(sheet, stored, {row: sheet.cell(row, 0) for row in range(sheet.offset)}, 0, sheet.columns)
    return Layout(continued(rows, stored.height), Lines(columns))


def parameter_layout(sheet: ParameterSheet, stored: Stored) -> Layout:
    titles = {column: spec.heading for column, spec in enumerate(sheet.specs)}
    top = header_row(stored, list(titles.values()))
    columns = align(titles, stored.row(top))
    require(
        stored, {column: titles[column] for column in (parameters.NAME, parameters.VALUE)}, columns, "column headed"
    )
    return Layout(Lines({}, top, -top), Lines(columns))
