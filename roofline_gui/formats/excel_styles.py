"""A cell's format as Excel spells it, and the nearest format to a style that any workbook has."""

import colorsys
import math
import re
import zipfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml.ElementTree import fromstring

from roofline_gui.core.units import Kind, Unit, parse_unit
from roofline_gui.document.cell_formats import (
    CURRENCY,
    FILLS,
    FIXED,
    MAX_DECIMALS,
    PERCENT,
    PLAIN,
    SCIENTIFIC,
    SUFFIX,
    UNIT,
    CellFormat,
    ColumnFormats,
)
from roofline_gui.document.number_formats import suits
from roofline_gui.formula.address import LAST_ROW, column_index, column_letters

INPUT_FILL, HEADING_FILL = "#FFF7DB", "#E9EEF6"
"""An export's own, which are no format of the user's."""

_STYLES_PART = "xl/styles.xml"
_PIECE = 2**20
_SIDES = {"left": "left", "center": "centre", "right": "right"}
_HUES = {"pink": 340, "yellow": 45, "green": 120, "blue": 215}
_BUILT_IN = {1: "0", 2: "0.00", 3: "0", 4: "0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 48: "0.0E+0"}
_BUILT_IN |= {5: "$0", 6: "$0", 7: "$0.00", 8: "$0.00", 37: "0", 38: "0", 39: "0.00", 40: "0.00", 43: "0.00"}
_LITERAL = r'(?:"[^"]*"|\\.|\[\$[^\]]*\]|[$€£¥ ])*'
_CODE = re.compile(
    rf"(?P<before>{_LITERAL})[#,]*0+(?:\.(?P<decimals>[0#]+))?(?P<thousands>,*)(?P<kind>%|[Ee][-+]0+)?"
    rf"(?P<after>{_LITERAL})(?:;.*)?"
)
_SPACING = re.compile(r'("[^"]*"|\\.)|[_*].')
_COLUMN = re.compile(rb"<(?:\w+:)?col ([^>]*)>")


def _thousands(unit: Unit, symbol: str) -> int | None:
    """How many times a number is divided by 1,000 to be in another unit, which is all that a number format can do."""
    steps = math.log(parse_unit(symbol).scale / unit.scale, 1000)
    return round(steps) if steps > -1e-9 and abs(steps - round(steps)) < 1e-9 else None


def number_code(chosen: CellFormat, unit: Unit | None) -> str | None:
    """A unit that Excel cannot convert to gives way to the cell's own, with the decimals to show as much."""
    if not suits(chosen, unit):
        return None
    decimals, symbol, thousands = chosen.decimals, chosen.symbol, None
    if unit and chosen.number == UNIT and (thousands := _thousands(unit, symbol)) is None:
        more = math.ceil(math.log10(unit.scale / parse_unit(symbol).scale) - 1e-9)
        decimals, symbol = min(max(decimals + more, 0), MAX_DECIMALS), unit.symbol
    digits = "0" + "." * bool(decimals) + "0" * decimals
    if chosen.number == SCIENTIFIC:
        return digits + "E+00"
    if chosen.number == CURRENCY and symbol and not symbol.isalpha():
        return f'"{symbol}"#,##{digits}'
    return f"#,##{digits}{',' * (thousands or 0)}{'%' * (chosen.number == PERCENT)}" + f'" {symbol}"' * bool(symbol)


def written_looks(chosen: CellFormat, unit: Unit | None) -> dict[str, Any]:
    """As XlsxWriter names them."""
    side = next((theirs for theirs, ours in _SIDES.items() if ours == chosen.align), None)
    looks = {"num_format": number_code(chosen, unit), "bold": chosen.bold, "italic": chosen.italic, "align": side}
    looks |= {"text_wrap": chosen.wrap, "bg_color": FILLS.get(chosen.fill)}
    return {key: value for key, value in looks.items() if value} | ({"indent": 0} if side else {})


class FileStyle(NamedTuple):
    looks: CellFormat = PLAIN
    code: str = ""
    """Its number format, whose meaning depends on the cell's unit."""

    def format(self, unit: Unit | None = None) -> CellFormat:
        """A number format that has no counterpart, such as a date or one with conditions, is left out."""
        match = _CODE.fullmatch(_SPACING.sub(lambda found: found[1] or "", self.code))
        if match is None:
            return self.looks
        before, after = (_literal(match[part]) for part in ("before", "after"))
        decimals, thousands = min(len(match["decimals"] or ""), MAX_DECIMALS), len(match["thousands"])
        with suppress(ValueError):
            if after and unit and unit.kind is not Kind.NUMBER:
                chosen = self.looks.with_number(UNIT, decimals, after)
                return chosen if suits(chosen, unit) and _thousands(unit, after) == thousands else self.looks
            if thousands or (before and after):
                return self.looks
            if match["kind"]:
                return self.looks.with_number(PERCENT if match["kind"] == "%" else SCIENTIFIC, decimals)
            return self.looks.with_number(CURRENCY if before else SUFFIX if after else FIXED, decimals, before or after)
        return self.looks


def _literal(text: str) -> str:
    return re.sub(r'\[\$([^\]-]*)[^\]]*\]|\\(.)|"([^"]*)"', lambda found: found[found.lastindex or 0], text).strip()


def _fill(fill: Element) -> str:
    """By its hue. A colour of the workbook's theme is left out."""
    colour = fill.find("{*}patternFill[@patternType='solid']/{*}fgColor")
    rgb = "" if colour is None else colour.get("rgb", "")[-6:].upper()
    if len(rgb) < 6 or "#" + rgb in (INPUT_FILL, HEADING_FILL, "#FFFFFF"):
        return ""
    hue, saturation, _ = colorsys.rgb_to_hsv(*(each / 255 for each in bytes.fromhex(rgb)))
    return (
        "grey" if saturation < 0.04 else min(_HUES, key=lambda name: abs((360 * hue - _HUES[name] + 180) % 360 - 180))
    )


def _is_on(flag: Element | None, attribute: str = "val", unsaid: str = "1") -> bool:
    return flag is not None and flag.get(attribute, unsaid) in ("1", "true")


def file_styles(archive: zipfile.ZipFile) -> dict[int, FileStyle]:
    """By the index with which cells name them. Styles that cannot be read stop nothing, and give none."""
    try:
        root = fromstring(archive.read(_STYLES_PART))
        own = root.iterfind("{*}numFmts/{*}numFmt")
        codes = _BUILT_IN | {int(each.attrib["numFmtId"]): each.attrib["formatCode"] for each in own}
        fonts, fills = root.findall("{*}fonts/{*}font"), [_fill(each) for each in root.iterfind("{*}fills/{*}fill")]
        styles = {}
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            font, side = fonts[int(style.get("fontId", 0))], style.find("{*}alignment")
            looks = CellFormat(bold=_is_on(font.find("{*}b")), italic=_is_on(font.find("{*}i")))
            looks = replace(looks, fill=fills[int(style.get("fillId", 0))], wrap=_is_on(side, "wrapText", "0"))
            if side is not None and side.get("indent", "0") == "0":
                looks = replace(looks, align=_SIDES.get(side.get("horizontal", ""), ""))
            styles[index] = FileStyle(looks, codes.get(int(style.get("numFmtId", 0)), ""))
    except (KeyError, IndexError, ValueError, SyntaxError):
        return {}
    return styles


class SheetStyles(NamedTuple):
    """The indexes of styles."""

    columns: dict[int, int]
    """That of a column's cells that are not written."""
    cells: dict[int, dict[int, int]]
    """By column and row."""


def sheet_styles(archive: zipfile.ZipFile, part: str, width: int, only: Collection[int] | None = None) -> SheetStyles:
    """Of a sheet's first `width` columns, or `only` some. It searches the text, which is far quicker than parsing."""
    letters = "[A-Z]{1,3}" if only is None else "|".join(map(column_letters, only))
    cell = re.compile(rf'c r="({letters})(\d{{1,7}})"(?:[^>]*? s="(\d{{1,9}})")?'.encode())
    columns, cells, rest = dict[int, int](), dict[bytes, dict[int, int]](), b""
    with archive.open(part) as stream:
        while piece := stream.read(_PIECE):
            text, _, rest = (rest + piece).rpartition(b">")
            for attributes in () if cells else _COLUMN.findall(text + b">"):
                found = {key: int(value) for key, value in re.findall(rb'(\w+)="(\d{1,9})"', attributes)}
                span = range(max(found.get(b"min", 1) - 1, 0), min(found.get(b"max", 0), width))
                columns |= dict.fromkeys(span, found.get(b"style", 0))
            for column, row, style in cell.findall(text):
                cells.setdefault(column, {})[int(row) - 1] = int(style or 0)
    indexed = {column_index(column.decode()): rows for column, rows in cells.items()}
    return SheetStyles(columns, {column: rows for column, rows in indexed.items() if column < width})


def column_formats(archive: zipfile.ZipFile, part: str, width: int) -> list[ColumnFormats]:
    """Of a sheet whose cells have no units."""
    formats = [style.format() for style in file_styles(archive).values()]
    if set(formats) <= {PLAIN}:
        return []
    styles, columns = sheet_styles(archive, part, width), []
    for column in sorted({*styles.cells, *styles.columns}):
        cells = {row: style for row, style in styles.cells.get(column, {}).items() if 0 <= row < LAST_ROW}
        codes = np.full(max(cells, default=0) + 2, styles.columns.get(column, 0))
        codes[list(cells)] = list(cells.values())
        columns.append(ColumnFormats.of(column, [*formats, PLAIN], np.minimum(codes, len(formats))))
    return columns
