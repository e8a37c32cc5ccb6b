"""The formulas and errors of an .xlsx sheet, found in its XML by pattern. Parsing all of it takes ten times as long."""

import re
import zipfile
from html import unescape
from typing import NamedTuple

from roofline_gui.document.progress import Progress
from roofline_gui.formats.file_prefixes import as_typed
from roofline_gui.formats.spreadsheets.grid import Formulas, Place
from roofline_gui.formula.address import column_index
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.pattern import Pattern, copied, pattern_of

_PIECE = 2**19
_CELL = r'<c r="([A-Z]{1,3})([1-9]\d{0,6})"'
_FORMULA = re.compile(rf"{_CELL}[^>/]*><f( [^>]*?)?(?:/>|>([^<]*)</f>)")
_ERROR = re.compile(rf'{_CELL}[^>/]* t="e"[^>/]*>(?:<f[ />]|<v>([^<]*)</v>)')
_ANY_FORMULA = re.compile(r"<f[\s/>]")
_OTHER_SPELLINGS = ("<!", ":f>", ":f ", "t='e'", "\0", "\ufffd")
_SHARED = re.compile(r' si="(\d+)"')


class SheetFormulas(NamedTuple):
    formulas: Formulas[Place]
    errors: dict[Place, str]
    """The error values that are no formula's."""


def scanned(archive: zipfile.ZipFile, member: str, progress: Progress) -> SheetFormulas | None:
    """None where the XML is not spelled as spreadsheets spell it, so that a real parser has to read it."""
    found, masters = SheetFormulas(Formulas(), {}), dict[str, tuple[Pattern, int, int, int]]()
    size, rest = archive.getinfo(member).file_size, b""
    with archive.open(member) as stream:
        while piece := stream.read(_PIECE):
            progress(stream.tell() / size)
            whole, end, rest = (rest + piece).rpartition(b"</c>")
            if len(rest) > 8 * _PIECE or not _scan((whole + end).decode(errors="replace"), found, masters):
                return None
    return found if _scan(rest.decode(errors="replace"), found, masters) else None


def _scan(xml: str, found: SheetFormulas, masters: dict[str, tuple[Pattern, int, int, int]]) -> bool:
    """Add what some whole cells hold, and say whether that is all that they hold."""
    # Conditional formats and validations after the cells have formulas of their own.
    xml = xml.partition("</sheetData>")[0]
    formulas, errors = _FORMULA.findall(xml), _ERROR.findall(xml) if 't="e"' in xml else []
    missed = len(formulas) != len(_ANY_FORMULA.findall(xml)) or len(errors) != xml.count(' t="e"')
    if missed or any(sign in xml for sign in _OTHER_SPELLINGS):
        return False
    is_plain = "&" not in xml and "_xl" not in xml and ">=" not in xml
    found.errors.update({(int(row) - 1, column_index(letters)): code for letters, row, code in errors if code})
    for letters, number, attributes, text in formulas:
        row, column = place = int(number) - 1, column_index(letters)
        shared = _SHARED.search(attributes) if attributes else None
        if text:
            found.formulas[place] = formula = Formula("=" + text) if is_plain else as_typed(unescape(text))
            if shared:
                masters[shared[1]] = *pattern_of(formula), row, column
        elif shared and shared[1] in masters:
            pattern, step, top, left = masters[shared[1]]
            found.formulas[place] = copied(pattern, step, row - top, column - left)
        elif "dataTable" not in attributes:
            return False
    return True
