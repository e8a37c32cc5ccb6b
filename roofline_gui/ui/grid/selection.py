"""The active cell and the selected ranges, in rows and columns as they are shown."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofline_gui.core.kernels import Rows

Place = tuple[int, int]


class Part(NamedTuple):
    rows: Rows
    """Ascending. They have gaps only where they were picked on the chart."""
    columns: range

    @classmethod
    def between(cls, one: Place, other: Place) -> "Part":
        (top, bottom), (left, right) = (sorted(ends) for ends in zip(one, other, strict=True))
        return cls(np.arange(top, bottom + 1), range(left, right + 1))

    @property
    def first(self) -> Place:
        return int(self.rows[0]), self.columns[0]

    @property
    def last(self) -> Place:
        return int(self.rows[-1]), self.columns[-1]

    @property
    def is_solid(self) -> bool:
        return self.last[0] - self.first[0] + 1 == len(self.rows)

    def has_row(self, row: int) -> bool:
        index = int(self.rows.searchsorted(row))
        return index < len(self.rows) and int(self.rows[index]) == row


class Selection(NamedTuple):
    """As in Excel, extending it moves `end` and leaves the active cell where it is."""

    active: Place
    end: Place
    parts: tuple[Part, ...]
    are_columns: bool = False
    """Whether it was made as whole columns, which its shape cannot tell in a table of one row."""

    @classmethod
    def of(cls, active: Place, end: Place | None = None, others: tuple[Part, ...] = ()) -> "Selection":
        return cls(active, end or active, (*others, Part.between(active, end or active)))

    @property
    def part(self) -> Part:
        """The range that was selected last."""
        return self.parts[-1]

    @property
    def is_one_cell(self) -> bool:
        return len(self.parts) == 1 and self.part.first == self.part.last

    def extended(self, end: Place) -> "Selection":
        are_columns = self.are_columns and end[0] == self.end[0]
        return Selection.of(self.active, end, self.parts[:-1])._replace(are_columns=are_columns)

    def holds(self, place: Place) -> bool:
        return any(place[1] in part.columns and part.has_row(place[0]) for part in self.parts)

    def rows(self) -> Rows:
        return self.part.rows if len(self.parts) == 1 else np.unique(np.concatenate([part.rows for part in self.parts]))

    def columns(self) -> list[int]:
        return sorted({column for part in self.parts for column in part.columns})

    def stepped(self, down: bool, forward: bool) -> "Selection":
        """With the active cell moved on within the range, as Enter and Tab do."""
        rows, columns = self.part
        height, width = len(rows), len(columns)
        row, column = int(rows.searchsorted(self.active[0])), self.active[1] - columns[0]
        index = ((column * height + row if down else row * width + column) + (1 if forward else -1)) % (height * width)
        row, column = divmod(index, height)[::-1] if down else divmod(index, width)
        return self._replace(active=(int(rows[row]), columns[column]))

    def within(self, rows: int, columns: int) -> "Selection":
        """Cut down to a grid of that size."""
        if all(part.last[0] < rows and part.last[1] < columns for part in self.parts):
            return self
        active, end = ((min(row, rows - 1), min(column, columns - 1)) for row, column in (self.active, self.end))
        return Selection.of(active, end)._replace(are_columns=self.are_columns)


def edge(filled: NDArray[np.bool_]) -> int:
    """How far Ctrl and an arrow go along a line that starts at the active cell: to the end of its data, or the next."""
    if len(filled) < 2:
        return 0
    in_data = bool(filled[0] and filled[1])
    changes = np.flatnonzero(filled[1:] != in_data)
    return int(changes[0]) + (0 if in_data else 1) if len(changes) else len(filled) - 1
