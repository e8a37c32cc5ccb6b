"""Workbooks. python-calamine reads the values; openpyxl, which is ten times slower, only what that cannot see."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from roofline_gui.core.display import some_of
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.cell_formats import ColumnFormats
from roofline_gui.document.progress import Cancelled, Progress, no_progress
from roofline_gui.formats.excel_styles import column_formats
from roofline_gui.formats.file_prefixes import as_typed, intersected
from roofline_gui.formats.spreadsheets.grid import BLOCK_ROWS, JOINT, Formulas, Grid, Raw
from roofline_gui.formats.spreadsheets.sheet_formulas import SheetFormulas, scanned
from roofline_gui.formats.spreadsheets.sheets import Sheets
from roofline_gui.formats.spreadsheets.workbook_size import Survey, survey
from roofline_gui.formats.zip_guard import ENCRYPTED
from roofline_gui.formula.address import Address

_STRAY_ROWS, _STRAY_COLUMNS = 10_000, 1_000
"""A cell this far from all others was typed by accident."""
_LARGE_BYTES = 8 * 2**20


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            yield
    except PasswordError:
        raise RooflineError(ENCRYPTED) from None
    except (RooflineError, Cancelled, KeyboardInterrupt):
        raise
    except MemoryError:
        raise RooflineError("it is too large for this computer's memory.") from None
    except BaseException as error:
        # Both libraries raise what they meet, and a panic in Rust is not even an Exception.
        raise RooflineError(f"it is damaged or cut short, or not a workbook ({str(error)[:200]}).") from error


class Spreadsheet(Sheets):
    def __init__(self, path: Path, zipped: bool, progress: Progress) -> None:
        super().__init__()
        self._survey = survey(path, progress) if zipped else Survey()
        self.hides_formulas = not self._survey.is_xlsx
        self._bytes = path.read_bytes()
        if not zipped and "EncryptedPackage".encode("utf-16-le") in self._bytes:
            raise RooflineError(ENCRYPTED)
        with _refusing_damage():
            # From its bytes, since calamine would go by a path's extension.
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(self._bytes))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sorted(sheets, key=lambda s: s.visible != SheetVisibleEnum.Visible)]

    def _open(self, values: bool) -> Any:
        import openpyxl

        return openpyxl.load_workbook(io.BytesIO(self._bytes), read_only=True, data_only=values, keep_links=False)

    @cached_property
    def _outline(self) -> Any:
        """The workbook's sheets and names. Its strings and styles, which can take seconds, are not read."""
        from openpyxl.reader.excel import ExcelReader

        reader: Any = ExcelReader(io.BytesIO(self._bytes), read_only=True, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        reader.read_worksheets()
        reader.parser.assign_names()
        return reader.wb

    @cached_property
    def _formula_book(self) -> Any:
        return self._open(values=False)

    def has_formulas(self, name: str) -> bool:
        return bool(self._survey.with_formulas) and self._outline[name]._worksheet_path in self._survey.with_formulas

    def is_large(self, name: str) -> bool:
        if name in self._grids or not self._survey.with_formulas:
            return False
        with zipfile.ZipFile(io.BytesIO(self._bytes)) as archive:
            return archive.getinfo(self._outline[name]._worksheet_path).file_size > _LARGE_BYTES

    def formats(self, name: str) -> list[ColumnFormats]:
        if not self._survey.is_xlsx:
            return []
        with suppress(RooflineError), _refusing_damage(), zipfile.ZipFile(io.BytesIO(self._bytes)) as archive:
            part = self._outline[name]._worksheet_path
            if archive.getinfo(part).file_size <= _LARGE_BYTES:
                return column_formats(archive, part, self.grid(name).width)
        return []

    def defined_names(self) -> Mapping[str, str]:
        if not self._survey.with_formulas:
            return {}
        scopes = [self._outline, *self._outline.worksheets]
        found = [(name, each.attr_text) for scope in scopes for name, each in scope.defined_names.items()]
        names = dict(found)
        # A name that means different cells on different sheets is left out, rather than taken for the wrong one.
        for name, target in found:
            if names.get(name) != target:
                names.pop(name, None)
        return names

    def grid(self, name: str, progress: Progress = no_progress) -> Grid:
        if name not in self._grids:
            with _refusing_damage():
                grid = self._sparse_values(name, progress) if self._survey.sparse else self._values(name, progress)
                if self._survey.with_formulas:
                    self._add_formulas(grid, progress)
            self._grids[name] = grid
        return self._grids[name]

    def _values(self, name: str, progress: Progress) -> Grid:
        grid = Grid(name)
        try:
            sheet = self._book.get_sheet_by_name(name)
        except Exception:
            if not self._survey.is_xlsx:
                raise
            return self._sparse_values(name, progress)
        if sheet.start is None:
            return grid
        rows, margin = sheet.iter_rows(), [""] * sheet.start[1]
        while block := list(islice(rows, BLOCK_ROWS)):
            if not set(map(type, chain.from_iterable(block))) <= {str, float}:
                block = [list(map(_raw, row)) for row in block]
            plain: Sequence[Any] = block
            grid.add([margin + row for row in plain] if margin else plain)
            progress(grid.height / (sheet.total_height + 1))
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            # A label that is merged down over several rows belongs to each of them.
            if top < bottom < grid.height and isinstance(label := grid.cell(top, left), str) and label[:1].isalpha():
                for row in range(top + 1, bottom + 1):
                    grid.set(row, left, label)
        return grid

    def _sparse_values(self, name: str, progress: Progress) -> Grid:
        sheet, grid = self._open(values=True)[name], Grid(name)
        sheet.reset_dimensions()
        rows: list[list[Raw]] = []
        strays = []
        for number, row in enumerate(sheet.iter_rows(values_only=True)):
            progress(0)
            cells: list[Raw] = []
            for column, value in enumerate(row):
                if value is None:
                    continue
                if number - len(rows) > _STRAY_ROWS or column - len(cells) > _STRAY_COLUMNS:
                    strays.append(Address(name, number, column).local)
                else:
                    cells += [*[""] * (column - len(cells)), _raw(value)]
            if cells:
                rows += [*[[]] * (number - len(rows)), cells]
        grid.extend(rows)
        if strays:
            grid.notes.append(f"Cells far from all others were left out: {some_of(strays)}.")
        return grid

    def _add_formulas(self, grid: Grid, progress: Progress) -> None:
        """A formula with no stored value is put in its cell as text, until it is evaluated."""
        member = self._outline[grid.name]._worksheet_path
        if member not in self._survey.with_formulas:
            return
        with zipfile.ZipFile(io.BytesIO(self._bytes)) as archive:
            formulas, errors = scanned(archive, member, progress) or self._parsed_formulas(grid, progress)
        bottom, right = grid.height + _STRAY_ROWS + len(formulas), grid.width + _STRAY_COLUMNS
        for (row, column), code in errors.items():
            if row <= bottom and column < right:
                grid.set(row, column, code)
        for place, formula in formulas.items():
            if place[0] <= bottom and place[1] < right:
                has_at = "SINGLE" in formula.text
                grid.formulas[place] = intersected(formula, Address(grid.name, *place), {}) if has_at else formula
        for place in [place for place, cell in grid.formula_cells() if cell == ""]:
            grid.set(*place, grid.formulas[place].text)

    def _parsed_formulas(self, grid: Grid, progress: Progress) -> SheetFormulas:
        sheet, found = self._formula_book[grid.name], SheetFormulas(Formulas(), {})
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows()):
            if number > grid.height + _STRAY_ROWS + len(found.formulas):
                break
            progress(min(1.0, number / (grid.height + 1)))
            for column, cell in enumerate(row[: grid.width + _STRAY_COLUMNS]):
                if cell.data_type == "e":
                    found.errors[number, column] = str(cell.value)
                elif cell.data_type == "f" and isinstance(text := getattr(cell.value, "text", cell.value), str):
                    found.formulas[number, column] = as_typed(text)
        return found


def _raw(value: object) -> Raw:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds()} s"
    return str(value).replace(JOINT, "")
