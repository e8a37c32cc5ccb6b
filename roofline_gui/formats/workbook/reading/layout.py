"""Where the document's rows and columns lie in a workbook that someone may have rearranged. Labels tell."""

from collections import Counter
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.cells import Cell
from roofline_gui.formats.workbook.labels import FORMULA, TABLE_ALONE, label
from roofline_gui.formats.workbook.reading.stored import Stored
from roofline_gui.formula.remap import line_after
from roofline_gui.formula.rewrite import LineMap


class Lines(NamedTuple):
    """The document's row, or column, for each of the file's.

    It goes in two steps: back to where the line was exported, and on to where this version of the program has it.
    """

    known: Mapping[int, int]
    """By the file's line, where it was exported."""
    tail: int | None = None
    """From this line of the file on, any other was exported `shift` lines further."""
    shift: int = 0
    since: LineMap | None = None
    """Where this version has the exported lines, if it differs from the one that exported them."""

    def _exported(self, line: int) -> int | None:
        return self.known.get(line, line + self.shift if self.tail is not None and line >= self.tail else None)

    def get(self, line: int) -> int | None:
        exported = self._exported(line)
        return None if exported is None or (ours := line_after(self.since, exported)) < 0 else ours

    def span(self, first: int, last: int, end: int) -> tuple[int, int] | None:
        """Where a range's lines were exported. None unless they all were, side by side and in order."""
        start = self._exported(first)
        if start is None or (last > max(self.known, default=0) and self._exported(last) is None):
            return None
        lines = [*range(first, min(last, max([self.tail or 0, *self.known])) + 1), last]
        if any(self._exported(line) != start + line - first for line in lines):
            return None
        return start, end if last == end else min(end, start + last - first)

    def open_ended(self, used: int) -> "Lines":
        """With the empty lines past the file's first `used`, which formulas may read too."""
        if self.tail is not None:
            return self
        last = max(self.known)
        return self._replace(tail=max(used, last + 1), shift=max(self.known.values()) - last)

    def in_file(self) -> dict[int, int]:
        return {ours: theirs for theirs in self.known if (ours := self.get(theirs)) is not None}


class Layout(NamedTuple):
    rows: Lines
    columns: Lines

    def open_ended(self, stored: Stored) -> "Layout":
        """A column with nothing below its first row, such as the Summary's warning, counts as empty."""
        width = 1 + max((column for column, cells in stored.columns.items() if len(cells) > 1), default=0)
        return Layout(self.rows.open_ended(stored.height), self.columns.open_ended(width))


def align(expected: Mapping[int, Cell], found: Mapping[int, Cell]) -> dict[int, int]:
    """By the file's line, the document's. A label that was reworded is known by its place between the others."""
    ours, theirs = list(expected), list(found)
    matcher = SequenceMatcher(None, [*map(label, expected.values())], [*map(label, found.values())], autojunk=False)
    pairs = {ours[a + i]: theirs[b + i] for a, b, size in matcher.get_matching_blocks() for i in range(size)}
    matched = dict(pairs)
    for line in expected.keys() - matched.keys():
        around = [
            max((n for n in matched if n < line), default=None),
            min((n for n in matched if n > line), default=None),
        ]
        shifts = {matched[n] - n for n in around if n is not None}
        if len(shifts) == 1 and (place := line + shifts.pop()) >= 0 and place not in pairs.values():
            pairs[line] = place
    return dict(sorted((theirs, ours) for ours, theirs in pairs.items()))


def continued(pairs: Mapping[int, int], count: int) -> Lines:
    """With a place for each of the file's first `count` lines: those that were inserted go after all the others."""
    last = max(pairs)
    known, inserted, shift = dict(pairs), [], 0
    for line in range(last):
        if line in pairs:
            shift = pairs[line] - line
        elif line + shift < min(ours for theirs, ours in pairs.items() if theirs > line):
            known[line] = line + shift
        else:
            inserted.append(line)
    shift = pairs[last] - last
    known |= {line: ours for ours, line in enumerate(inserted, max(count, last + 1) + shift)}
    return Lines(known, last, shift)


def labelled_rows(
    stored: Stored, expected: Mapping[int, Cell], needed: Mapping[int, Cell]
) -> tuple[int, dict[int, int]]:
    """The column that holds the labels, and `align` of them. The `needed` rows must be there."""
    wanted = set(map(label, expected.values())) - {FORMULA}
    votes = Counter(place[1] for place, cell in stored.cells() if label(cell) in wanted)
    column = max(sorted(votes), key=votes.__getitem__, default=0)
    pairs = align(expected, {row: cell for row, cell in enumerate(stored.columns.get(column, ())) if cell is not None})
    require(stored, needed, pairs, "row labelled")
    return column, pairs


def require(stored: Stored, needed: Mapping[int, Cell], pairs: Mapping[int, int], what: str) -> None:
    for line, title in needed.items():
        if line not in pairs.values():
            raise RooflineError(f"its sheet {stored.name} no longer has a {what} '{title}'. Put it back." + TABLE_ALONE)


def header_row(stored: Stored, headings: list[str]) -> int:
    wanted = set(map(label, headings))
    votes = Counter(place[0] for place, cell in stored.cells() if label(cell) in wanted)
    return max(sorted(votes), key=votes.__getitem__, default=0)
