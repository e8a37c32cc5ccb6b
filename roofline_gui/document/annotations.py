"""What the user has said about single kernels on the chart: their labels, and the series that join them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from roofline_gui.document.table import Table

CALCULATOR_ROW = -1
"""Stands for the Calculator's kernel."""
MOST_ANNOTATED = 200
"""Of labels, and of the dots in one series."""


@dataclass(frozen=True)
class KernelLabel:
    row: int
    text: str | None = None
    """In place of the kernel's name."""
    shown: bool | None = None
    """None leaves it to the chart."""
    offset: tuple[float, float] | None = None
    """From the dot to the label's middle, rightwards and downwards, in heights of a line of text."""


@dataclass(frozen=True)
class Series:
    name: str
    rows: tuple[int, ...]
    """In the order in which they are joined."""
    colour: str | None = None
    """As `#rrggbb`."""
    arrows: bool = False


@dataclass(frozen=True)
class Annotations:
    """Rows are those of the kernel table, counted from 0."""

    labels: tuple[KernelLabel, ...] = ()
    series: tuple[Series, ...] = ()
    names: tuple[tuple[int, str], ...] = ()
    """What the kernel in each of those rows was called, by which it is found again in another table."""

    def label(self, row: int) -> KernelLabel:
        return next((label for label in self.labels if label.row == row), KernelLabel(row))

    def named_from(self, table: Table) -> "Annotations":
        rows = {label.row for label in self.labels}.union(*(series.rows for series in self.series))
        names = _names(table, sorted(row for row in rows if 0 <= row < len(table)))
        return self if (pairs := tuple(names.items())) == self.names else replace(self, names=pairs)

    def on(self, table: Table, before: Table | None = None) -> "Annotations":
        """With its rows found in `table`, and without those that have gone. `before` is the table that it was of.

        A kernel is known by its row's id, and where the rows were replaced, as by a new profile, by its name.
        """
        if not (self.labels or self.series):
            return self
        if before is not None and before.ids is table.ids:
            return self.named_from(table)
        places = {CALCULATOR_ROW: CALCULATOR_ROW, **_places(dict(self.names), table, before)}
        labels = tuple(replace(label, row=places[label.row]) for label in self.labels if label.row in places)
        every = (replace(s, rows=tuple(places[r] for r in s.rows if r >= 0 and r in places)) for s in self.series)
        moved = Annotations(labels, tuple(series for series in every if series.rows)).named_from(table)
        return self if moved == self else moved


def is_colour(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch("#[0-9a-fA-F]{6}", value) is not None


def _names(table: Table, rows: Iterable[int]) -> dict[int, str]:
    """A name that a formula gives counts as none."""
    column = table["name"]
    return {row: name if isinstance(name := column[row], str) else "" for row in rows}


def _places(names: Mapping[int, str], table: Table, before: Table | None) -> dict[int, int]:
    """For each old row that is still there, its new one."""
    likely = {row: row for row in names if 0 <= row < len(table)}
    if before is not None:
        old = {int(before.ids[row]): row for row in names if 0 <= row < len(before)}
        likely = {old[int(table.ids[row])]: row for row in np.flatnonzero(np.isin(table.ids, list(old))).tolist()}
    now = _names(table, likely.values())
    places = {row: new for row, new in likely.items() if now[new] == names[row]}
    lost = {name: row for row, name in names.items() if name and row not in places}
    if not lost or not table["name"].is_text:
        return places
    texts = table["name"].base
    for name, row in lost.items():
        found = np.flatnonzero(texts == name).tolist()
        if len(found) != 1 or found[0] in places.values():
            continue
        # A namesake that was there all along must not inherit from a deleted row.
        if before is None or name not in _names(before, np.flatnonzero(before.ids == table.ids[found[0]])).values():
            places[row] = found[0]
    return places
