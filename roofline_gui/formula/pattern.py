"""What the copies of a filled-down formula have in common. It writes any of them without parsing."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from roofline_gui.formula.address import LAST_ROW, Reference
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import shifted

_RELATIVE_ROW = re.compile(r"(?<![$\d])\d+")
_NO_DIGITS = dict.fromkeys(b"0123456789")


class Pattern(NamedTuple):
    """A copy is told by its step: the topmost row that it names without a `$`, counted from 0."""

    template: str
    """The text, with `{0}`, `{1}` and so on for those rows."""
    distances: tuple[int, ...]
    """How far each of them is below the topmost, in ascending order."""

    def text(self, step: int) -> str:
        if len(self.distances) == 1:
            return self.template.format(step + 1)
        return self.template.format(*[step + distance + 1 for distance in self.distances])

    def at(self, step: int) -> Formula:
        return Formula(self.text(step))

    def allows(self, step: int) -> bool:
        """Whether that copy's references stay on the sheet."""
        return not self.distances or 0 <= step <= LAST_ROW - self.distances[-1]


def pattern_of(formula: Formula) -> tuple[Pattern, int]:
    """Its pattern, and its step."""
    references = (str(each).rpartition("!")[2] for each in formula.references())
    rows = sorted({int(row) for cells in references for row in _RELATIVE_ROW.findall(cells)})
    pieces = []
    for part in formula.parsed.parts:
        text = str(part).replace("{", "{{").replace("}", "}}")
        if isinstance(part, Reference):
            sheet, mark, cells = text.rpartition("!")
            text = sheet + mark + _RELATIVE_ROW.sub(lambda row: f"{{{rows.index(int(row[0]))}}}", cells)
        pieces.append(text)
    return Pattern("".join(pieces), tuple(row - rows[0] for row in rows)), rows[0] - 1 if rows else 0


@lru_cache(maxsize=256)
def _moved_across(pattern: Pattern, step: int, columns: int) -> tuple[Pattern, int]:
    return pattern_of(shifted(pattern.at(step), 0, columns))


def copied(pattern: Pattern, step: int, rows: int, columns: int) -> Formula:
    """`shifted(pattern.at(step), rows, columns)`, and far quicker for many copies of one pattern."""
    if not pattern.allows(step + rows) or (columns and ":" in pattern.template):
        return shifted(pattern.at(step), rows, columns)
    moved, extra = _moved_across(pattern, 0, columns) if columns else (pattern, 0)
    return moved.at(step + rows + extra)


def patterns_in(formulas: Iterable[tuple[int, Formula]]) -> Iterator[tuple[int, Pattern, int]]:
    """The row, pattern and step of each formula that its pattern writes letter for letter.

    A formula is parsed only where it is no copy of the last one that looked like it.
    """
    latest: dict[str, tuple[Pattern, int]] = {}
    last: tuple[Pattern, int] | None = None

    def writes(found: tuple[Pattern, int] | None) -> bool:
        return found is not None and found[0].text(row + found[1]) == formula.text and found[0].allows(row + found[1])

    for row, formula in formulas:
        if not writes(last) and not writes(last := latest.get(looks := formula.text.translate(_NO_DIGITS))):
            pattern, step = pattern_of(formula)
            last = latest[looks] = pattern, step - row
            if not writes(last):
                continue
        assert last is not None
        yield row, last[0], row + last[1]
