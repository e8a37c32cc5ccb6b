"""The workbook that Roofline exports, and reading it again with whatever was changed in between."""

from pathlib import Path

from roofline_gui.formats.imported import Imported, ReadOptions
from roofline_gui.formats.workbook.labels import MANIFEST_SHEET, WORKBOOK_PART
from roofline_gui.formats.zip_guard import ZIP_SIGNATURE, open_archive

_HEAD_BYTES = 2**20


def recognises(path: Path, head: bytes) -> bool:
    if not head.startswith(ZIP_SIGNATURE):
        return False
    with open_archive(path) as archive:
        if WORKBOOK_PART not in archive.namelist():
            return False
        with archive.open(WORKBOOK_PART) as part:
            return f'name="{MANIFEST_SHEET}"'.encode() in part.read(_HEAD_BYTES)


def read(path: Path, options: ReadOptions) -> Imported:
    """Naming a sheet, a header row or a column asks for one table, as from any other workbook."""
    if options.sheet or options.header_row or options.mapping:
        from roofline_gui.formats import tables

        return tables.read(path, options)
    from roofline_gui.formats.workbook.reading.reader import read_workbook

    return read_workbook(path, options.progress)
