"""Cell addresses and references. Rows and columns count from 0 here, and from 1 and A in text."""

import re
from functools import lru_cache
from typing import NamedTuple

LAST_ROW = 1_048_575
LAST_COLUMN = 16_383

PROGRAM_SHEETS = ("Calculator", "Kernels", "Parameters", "Machines", "Summary")
"""A formula may write these in any letter case."""

_LIKE_A_CELL = re.compile(r"[A-Z]{1,3}\d+|(R\d*)?(C\d*)?|TRUE|FALSE", re.I)
_SHEET = r"(?:(?P<sheet>'(?:[^'\[]|'')+'|[^\s'!:\[\]]+)!)?"
_CORNER = r"(?:(\$?)([A-Za-z]{1,3}))?(?:(\$?)([1-9]\d{0,6}))?"
_REFERENCE = re.compile(rf"{_SHEET}{_CORNER}(:{_CORNER})?")


@lru_cache(maxsize=1024)
def column_letters(column: int) -> str:
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


@lru_cache(maxsize=1024)
def column_index(letters: str) -> int:
    return (column_index(letters[:-1]) + 1 if len(letters) > 1 else 0) * 26 + ord(letters[-1].upper()) - ord("A")


@lru_cache(maxsize=1024)
def sheet_prefix(sheet: str) -> str:
    """What stands before an address on that sheet, such as `Kernels!` or `'My data'!`."""
    is_bare = sheet.isascii() and sheet.isidentifier() and not _LIKE_A_CELL.fullmatch(sheet)
    return f"{sheet}!" if is_bare else "'{}'!".format(sheet.replace("'", "''"))


class Address(NamedTuple):
    sheet: str
    row: int
    column: int

    @property
    def local(self) -> str:
        return f"{column_letters(self.column)}{self.row + 1}"

    def __str__(self) -> str:
        return sheet_prefix(self.sheet) + self.local


class Area(NamedTuple):
    """A rectangle of cells, with both ends included."""

    sheet: str
    top: int
    left: int
    bottom: int
    right: int

    def holds(self, other: "Area") -> bool:
        rows = self.top <= other.top and other.bottom <= self.bottom
        return self.sheet == other.sheet and rows and self.left <= other.left and other.right <= self.right

    def spanning(self, other: "Area") -> "Area":
        """The smallest area that holds both."""
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Area(self.sheet, top, left, max(self.bottom, other.bottom), max(self.right, other.right))

    def meets(self, other: "Area") -> bool:
        rows = self.top <= other.bottom and other.top <= self.bottom
        return self.sheet == other.sheet and rows and self.left <= other.right and other.left <= self.right

    @classmethod
    def of(cls, address: Address) -> "Area":
        return cls(address.sheet, address.row, address.column, address.row, address.column)

    def absolute(self) -> "Reference":
        return Reference(*self, (True, True, True, True), self[1:3] != self[3:])


class Reference(NamedTuple):
    """An area as a formula writes it."""

    sheet: str | None
    top: int
    left: int
    bottom: int
    right: int
    fixed: tuple[bool, bool, bool, bool] = (False, False, False, False)
    """Which of top, left, bottom and right have a `$`."""
    is_range: bool = False

    @property
    def whole_columns(self) -> bool:
        return self.top == 0 and self.bottom == LAST_ROW

    @property
    def whole_rows(self) -> bool:
        return self.left == 0 and self.right == LAST_COLUMN and not self.whole_columns

    def area(self, home: str) -> Area:
        """What it covers in a formula on sheet `home`."""
        return Area(self.sheet or home, self.top, self.left, self.bottom, self.right)

    def __str__(self) -> str:
        def corner(row: int, column: int, row_fixed: bool, column_fixed: bool) -> str:
            letters = "" if self.whole_rows else "$" * column_fixed + column_letters(column)
            return letters if self.whole_columns else f"{letters}{'$' * row_fixed}{row + 1}"

        text = corner(self.top, self.left, *self.fixed[:2])
        if self.is_range:
            text += ":" + corner(self.bottom, self.right, *self.fixed[2:])
        return text if self.sheet is None else sheet_prefix(self.sheet) + text


def parse_reference(text: str) -> Reference | None:
    """`B2`, `$B$2:C5`, `Kernels!B:B` or `2:3`; None for anything else."""
    match = _REFERENCE.fullmatch(text)
    if not match:
        return None
    sheet, fix_left, left, fix_top, top, is_range, fix_right, right, fix_bottom, bottom = match.groups()
    if not is_range:
        fix_right, right, fix_bottom, bottom = fix_left, left, fix_top, top
    if bool(left) != bool(right) or bool(top) != bool(bottom) or not ((left or top) if is_range else (left and top)):
        return None
    (r0, f0), (r1, f2) = (
        sorted([(int(top) - 1, bool(fix_top)), (int(bottom) - 1, bool(fix_bottom))], key=lambda end: end[0])
        if top
        else [(0, True), (LAST_ROW, True)]
    )
    (c0, f1), (c1, f3) = (
        sorted([(column_index(left), bool(fix_left)), (column_index(right), bool(fix_right))], key=lambda end: end[0])
        if left
        else [(0, True), (LAST_COLUMN, True)]
    )
    if r1 > LAST_ROW or c1 > LAST_COLUMN:
        return None
    if sheet:
        sheet = sheet[1:-1].replace("''", "'") if sheet[0] == "'" else sheet
        sheet = sheet.capitalize() if sheet.capitalize() in PROGRAM_SHEETS else sheet
    return Reference(sheet, r0, c0, r1, c1, (f0, f1, f2, f3), bool(is_range))
