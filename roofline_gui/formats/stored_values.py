"""Checking that formulas give here what the spreadsheet stored for them."""

import math
import re
from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from roofline_gui.document.cells import as_text
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.formula.address import Address, Area
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import CellError, Value

StoredValues = Mapping[tuple[str, int], Mapping[int, Value]]
"""By the document's sheet, column and row."""

ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A")


class Difference(NamedTuple):
    address: Address
    value: Value
    stored: Value
    inherited: bool
    """Whether its formula reads another cell that differs, and so may be sound itself."""


def agrees(value: Value, stored: Value) -> bool:
    """A table holds truth values and errors as text, and LibreOffice may store TRUE as 1. Error codes vary."""
    if isinstance(value, CellError):
        return bool(ERROR.fullmatch(str(stored)))
    if isinstance(value, float | bool) and isinstance(stored, float | bool):
        return math.isclose(value, stored, rel_tol=1e-9)
    return as_text(value).strip() == as_text(stored).strip()


def differences(snapshot: Snapshot, stored: StoredValues) -> list[Difference]:
    """The cells whose value is not the stored one."""
    found: dict[tuple[str, int], dict[int, Value]] = {}
    for key, expected in stored.items():
        rows = sorted(expected)
        values = snapshot.column(*key, np.array(rows, np.intp)).tolist()
        if differing := {row: v for row, v in zip(rows, values, strict=True) if not agrees(v, expected[row])}:
            found[key] = differing
    rows_of = {key: list(values) for key, values in found.items()}

    def holds_one(area: Area) -> bool:
        return any(
            bisect_left(rows, area.top) < bisect_left(rows, area.bottom + 1)
            for (sheet, column), rows in rows_of.items()
            if sheet == area.sheet and area.left <= column <= area.right
        )

    def reads_one(address: Address) -> bool:
        formula, names = snapshot.book.cell(address), snapshot.book.names
        if not isinstance(formula, Formula):
            return False
        areas = [reference.area(address.sheet) for reference in formula.references()]
        return any(map(holds_one, [*areas, *(names[name] for name in formula.names() if name in names)]))

    return [
        Difference(address := Address(sheet, row, column), value, stored[sheet, column][row], reads_one(address))
        for (sheet, column), values in found.items()
        for row, value in values.items()
    ]
