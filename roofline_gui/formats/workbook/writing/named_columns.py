"""Names such as kernel_flops end at the last row of the table, and grow with rows that are typed below it."""

from roofline_gui.document.cells import LABEL, NOTE
from roofline_gui.document.runs import samples
from roofline_gui.document.state import KERNELS
from roofline_gui.formats.workbook.labels import ROWS_SHEET
from roofline_gui.formats.workbook.writing.export import Export
from roofline_gui.formula.address import LAST_ROW, Area, column_letters

_TITLE = "Names such as kernel_flops cover these rows of Kernels. Do not edit this sheet."
_NEAR_ROWS = 1_000
"""Looking through a whole column is slow, so it is done only where something is typed further down than this."""


def table_column(column: int) -> str:
    letters = column_letters(column)
    return ":".join(f"INDEX({KERNELS}!${letters}:${letters},'{ROWS_SHEET}'!$B${row})" for row in (2, 3))


def write_named_columns(export: Export) -> dict[str, str]:
    """Add the hidden sheet that finds the table's ends, and return what each name stands for."""
    sheet, page = export.book.kernels, export.add_page(ROWS_SHEET)
    page.sheet.hide()
    first_spare = sheet.rows + 1

    def below(column: int, top: int = sheet.rows, bottom: int = LAST_ROW) -> str:
        return str(Area(KERNELS, top, column, bottom, column).absolute())

    def last_typed(column: int) -> str:
        far = sheet.rows + _NEAR_ROWS
        near, whole = (
            f"SUMPRODUCT(MAX((1-ISBLANK({cells}))*ROW({cells})))"
            for cells in (below(column, bottom=far), below(column))
        )
        return f"IFERROR(IF(COUNTA({below(column, far + 1)})=0,{near},{whole}),0)"

    # A column whose formulas use these names would make a loop when it is filled down.
    names = sheet.names().keys()
    watched = [
        sheet.index[key]
        for key in sheet.inputs
        if all(names.isdisjoint(formula.names()) for _, formula in samples(sheet.table[key].formulas))
    ]
    lines = [
        ("First row", 2, f"ROW({KERNELS}!$A$1)+1"),
        ("Last row", max(2, sheet.rows), f"MAX(B2,B4-1,B5:B{5 + len(watched)})"),
        ("First spare row", first_spare, f"ROW(INDEX({below(0)},1))"),
        *((f"Last spare row in use: {sheet.specs[column].title}", 0, last_typed(column)) for column in watched),
    ]
    page.cells.entries[0, 0] = export.computed(_TITLE, None, NOTE)
    for row, (label, value, formula) in enumerate(lines, 1):
        page.cells.entries[row, 0] = export.computed(label, None, LABEL)
        page.cells.entries[row, 1] = export.computed(float(value), formula, LABEL)
    page.sheet.set_column(0, 0, 40)
    return {name: table_column(area.left) for name, area in sheet.names().items()}
