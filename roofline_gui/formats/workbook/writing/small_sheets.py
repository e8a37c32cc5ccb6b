"""The Calculator, Parameters, Machines and Summary sheets of a workbook, and those of the user's own."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from roofline_gui.document.cells import FREE, LABEL, NOTE, Spec, Style, Use, as_text, constant, show
from roofline_gui.document.clipboard_text import GUARDED
from roofline_gui.document.currency import currency_in_row
from roofline_gui.document.machine_rows import IN_USE
from roofline_gui.document.sheets import parameters
from roofline_gui.document.sheets.base import Sheet
from roofline_gui.document.sheets.calculator import PEAK
from roofline_gui.document.sheets.machines import FIRST_MACHINE
from roofline_gui.formats.workbook.labels import PEAK_NAME
from roofline_gui.formats.workbook.links import absolute, link_to, linked_figures, linked_labels
from roofline_gui.formats.workbook.writing.export import Export, ExportedSheet, fitted
from roofline_gui.formats.workbook.writing.printing import paragraph
from roofline_gui.formats.workbook.writing.rules import check_input, colour_verdicts
from roofline_gui.formats.workbook.writing.styles import FAULT, figure_looks
from roofline_gui.formula.address import Address
from roofline_gui.formula.values import Value

Place = tuple[int, int]

_NOTE_LETTERS = 55
_TRUTH = '"TRUE";"TRUE";"FALSE"'


def _everywhere(sheet: Sheet) -> Iterator[Place]:
    return product(range(sheet.rows), range(sheet.columns))


def _fill(export: Export, sheet: Sheet, places: Iterable[Place], right: Iterable[int] = ()) -> ExportedSheet:
    """`right` are the columns in which text is aligned with the numbers."""
    page, aligned = export.add_page(sheet.name), set(right)
    for row, column in places:
        spec, address = sheet.spec(row, column), Address(sheet.name, row, column)
        looks: dict[str, Any] = {"align": "right"} if column in aligned and (sheet.has_header or spec != FREE) else {}
        if column - 1 in aligned and not looks and isinstance(sheet.cell(row, column), str):
            looks = {"indent": 1}
        if sheet is export.book.machines:
            looks |= {"text_wrap": True} if row == 0 else {}
            looks |= {"italic": True} if export.book.machines.is_estimate(row, column) else {}
        page.cells.entries[row, column] = export.cell(address, sheet.cell(row, column), spec, **looks)
        check_input(export, page, (row, column, row, column), spec)
        if spec.style is Style.VERDICT:
            colour_verdicts(export, page, (row, column, row, column))
    return page


def _fit(page: ExportedSheet, least: dict[int, float], running_on: int | None = None) -> None:
    """Text with nothing to its right runs on there, as it does in the window, and so needs no room.

    Of the columns in `least`, that holds only for `running_on`.
    """
    texts: dict[int, list[str]] = {column: [] for column in least}
    for (row, column), entry in page.cells.entries.items():
        if column == running_on and isinstance(entry.value, str) and not page.cells.entries[row, column + 1].value:
            continue
        if column in least or not isinstance(entry.value, str) or (row, column + 1) in page.cells.entries:
            texts.setdefault(column, []).append(show(entry.value))
    for column, shown in texts.items():
        page.sheet.set_column(column, column, fitted(shown, least.get(column, 10)))


def _wrap_notes(export: Export, page: ExportedSheet, column: int) -> None:
    """On paper, a note cannot run on to the right."""
    for (row, at), entry in list(page.cells.entries.items()):
        if at == column and isinstance(entry.value, str) and len(entry.value) > _NOTE_LETTERS:
            style = export.styles.changed(entry.style, {"text_wrap": True})
            paragraph(page, row, column, entry._replace(style=style), column)


def write_calculator(export: Export) -> ExportedSheet:
    sheet = export.book.calculator
    page = _fill(export, sheet, [*sheet.form, *sheet.state.free], right=(1, 3, 4))
    for row, role in linked_labels(sheet.state).items():
        label = export.book.machines.address(f"{IN_USE}label.{role}")
        if export.live:
            page.cells.entries[row, 0] = export.computed(export.snapshot.value(label), absolute(label), LABEL)
    for (row, column), (spec, title) in sheet.form.items():
        if spec.use is Use.HEADING and column:
            page.cells.entries[row, column] = export.heading(as_text(constant(title)), align="right")
    _fit(page, {0: 26, 1: 27, 2: 13, 3: 12, 4: 12})
    return page


def write_parameters(export: Export) -> None:
    sheet = export.book.parameters
    page = _fill(export, sheet, _everywhere(sheet), right=(parameters.VALUE, parameters.LOW, parameters.HIGH))
    for name, safe in export.safe_names.items():
        place = sheet.defined[name], parameters.NAME
        page.cells.entries[place] = page.cells.entries[place]._replace(value=safe)
    _fit(page, {parameters.NAME: 16, parameters.VALUE: 14, parameters.NOTE: 30})
    _wrap_notes(export, page, parameters.NOTE)
    page.sheet.set_column(parameters.SLIDER, parameters.SLIDER, None, None, {"hidden": True})
    page.sheet.freeze_panes(1, 0)
    page.sheet.repeat_rows(0)
    page.cells.printed = sheet.rows - 1, parameters.NOTE


def write_machines(export: Export) -> None:
    sheet, linked = export.book.machines, linked_figures(export.book)
    places = [place for place in _everywhere(sheet) if place not in linked]
    page = _fill(export, sheet, places, right=range(FIRST_MACHINE, sheet.columns))
    for place, home in linked.items():
        spec = sheet.spec(*place)
        value = export.snapshot.value(home)
        looks = {"italic": True} if sheet.is_estimate(*place) else {}
        result = Spec(Use.RESULT, unit=spec.unit)
        if export.hides_calculator:
            page.cells.entries[place] = export.computed(value, link_to(home), spec, align="right", **looks)
            check_input(export, page, (*place, *place), spec)
            if home[1:] == PEAK:
                export.names[PEAK_NAME] = absolute(Address(sheet.name, *place))
            continue
        page.cells.entries[place] = export.computed(value, link_to(home), result, **looks)
        prompt = f"The input is {home.local} on the Calculator. Change it there."
        page.sheet.data_validation(*place, *place, {"validate": "any", "input_message": prompt})
    _fit(page, {1: 10})
    page.sheet.set_column(0, 0, 28)
    page.sheet.set_column(FIRST_MACHINE, sheet.columns - 1, 16)
    # The rest is the calibration's figures and the steps of the calculation.
    page.cells.printed = sheet.index.get("Expected time", sheet.index["In use"]) - 1, sheet.columns - 1
    page.cells.heights[0] = 15 * (1 + max(len(each.name) for each in sheet.state.machines) // 14)
    page.sheet.freeze_panes(1, FIRST_MACHINE)


def write_own_sheets(export: Export) -> None:
    for sheet in export.book.own.values():
        export.pause()
        page = _fill(export, sheet, sheet.own.cells)
        _fit(page, {})
        for column, width in sheet.state.view_of(sheet.name).widths.items():
            if column.isdecimal():
                page.sheet.set_column(int(column), int(column), width)


def _fact_looks(value: Value) -> dict[str, Any]:
    return {"quote_prefix": True} if isinstance(value, str) and value.startswith(GUARDED) else figure_looks(value)


def write_summary(export: Export, uncovered: str) -> None:
    """`uncovered` is a formula for the number of kernels that were typed where there are no formulas."""
    sheet = export.book.summary
    page = _fill(export, sheet, _everywhere(sheet), right=(1,))
    for row in range(sheet.offset, sheet.rows):
        entry = page.cells.entries[row, 1]
        # Words, such as a warning that an edit brings up, must start on the left to run on into the next cells.
        if not isinstance(entry.value, bool):
            page.cells.entries[row, 1] = entry._replace(style=export.styles.of(FREE, **_fact_looks(entry.value)))
        else:
            # LibreOffice would show a stored TRUE as 1.
            page.cells.entries[row, 1] = entry._replace(
                style=export.styles.changed(entry.style, {"num_format": _TRUTH})
            )
    for row in range(1, sheet.rows):
        if currency := currency_in_row(sheet, row):
            page.cells.entries[row, 1] = page.cells.entries[row, 1]._replace(style=export.styles.of_money(currency))
    _fit(page, {0: 24, 1: 18, 2: 8, 3: 40}, running_on=1)
    _wrap_notes(export, page, sheet.columns - 1)
    page.sheet.freeze_panes(1, 0)
    page.sheet.repeat_rows(0)
    page.cells.printed = sheet.rows - 1, sheet.columns - 1
    warning = '" row(s) on Kernels have no formulas and are in no total: copy a whole row there, then type over it."'
    formula = f'IF({uncovered}>0,{uncovered}&{warning},"")'
    page.cells.entries[0, sheet.columns] = export.computed("", formula, NOTE, bold=True, font_color=FAULT["font_color"])
