"""Putting the user's formats over the looks that an export gives its cells."""

from dataclasses import replace
from functools import cache

import numpy as np

from roofline_gui.core.units import Unit
from roofline_gui.document.cell_formats import CellFormat, ColumnFormats
from roofline_gui.document.number_formats import unit_of
from roofline_gui.document.sheets.base import Sheet
from roofline_gui.formats.excel_styles import written_looks
from roofline_gui.formats.workbook.writing.export import Export, ExportedSheet
from roofline_gui.formats.workbook.writing.sheet_xml import Strip, WrittenCell
from roofline_gui.formula.address import Address


def write_formats(export: Export) -> None:
    for page in export.pages:
        columns = export.book.state.formats.get(page.sheet.name, ())
        if columns:
            _Restyler(export, export.book[page.sheet.name], page).write(columns)


class _Restyler:
    def __init__(self, export: Export, sheet: Sheet, page: ExportedSheet) -> None:
        self._export, self._sheet, self._page = export, sheet, page
        self._style = cache(self._restyled)

    def _restyled(self, style: int, chosen: CellFormat, unit: Unit | None) -> int:
        return self._export.styles.changed(style, written_looks(chosen, unit))

    def write(self, columns: tuple[ColumnFormats, ...]) -> None:
        sheet, entries, block = self._sheet, self._page.cells.entries, self._page.cells.block
        found = {each.column: each for each in columns if each.column < sheet.columns or not sheet.has_header}
        strips = list(block.strips) if block else []
        for column, formats in found.items():
            self._export.pause()
            unit = sheet.spec(1, column).unit if sheet is self._export.book.kernels else None
            self._style_column(column, formats.last, unit)
            if block and column < len(strips):
                strips[column] = self._strip(strips[column], formats, np.arange(block.height) + block.top, unit)
            for row in range(0 if sheet.has_header else formats.starts[-1]):
                if formats.at(row) != formats.last:
                    entries.setdefault((row, column), WrittenCell(None))
        self._page.cells.block = block and block._replace(strips=strips)
        for (row, column), entry in entries.items():
            if column in found and (row or not sheet.has_header):
                unit = unit_of(Address(sheet.name, row, column), sheet.spec(row, column), self._export.snapshot.value)
                entries[row, column] = entry._replace(style=self._style(entry.style, found[column].at(row), unit))

    def _style_column(self, column: int, chosen: CellFormat, unit: Unit | None) -> None:
        if looks := written_looks(chosen, unit):
            worksheet = self._page.sheet
            old = worksheet.col_info.get(column)
            worksheet.set_column(column, column, None, self._export.workbook.add_format(looks))
            if old:
                worksheet.col_info[column] = replace(old, column_format=worksheet.col_info[column].column_format)

    def _strip(self, strip: Strip, formats: ColumnFormats, rows: np.ndarray, unit: Unit | None) -> Strip:
        usual = self._style(strip.style, formats.last, unit)
        styles = np.array([self._style(strip.style, each, unit) for each in formats.formats])[formats.codes_at(rows)]
        unusual = np.flatnonzero(styles != usual)
        overrides = {
            row: entry._replace(style=self._style(entry.style, formats.at(int(rows[row])), unit))
            for row, entry in strip.overrides.items()
        }
        by_row = dict(zip(unusual.tolist(), styles[unusual].tolist(), strict=True))
        return strip._replace(style=usual, overrides=overrides, styles=by_row)
