"""Keeping references true when formulas or the cells that they read move."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from roofline_gui.formula.address import LAST_COLUMN, LAST_ROW, Address, Area, Reference
from roofline_gui.formula.parse import Formula, Name, Part

T = TypeVar("T")

Rewrite = Callable[[Formula, str], Formula]
"""Takes a formula and the name of the sheet that it is on."""


@dataclass(frozen=True, eq=False)
class Following:
    """A `Rewrite` that also tells what it does to rows, so that a filled-down formula is rewritten once."""

    rewrite: Rewrite
    rows: Mapping[str, Callable[[NDArray[np.intp]], NDArray[np.intp]]] = field(default_factory=dict)
    """For each sheet on which it treats rows differently, where they go; -1 where it cannot say."""
    home: str = ""
    """The sheet of a formula that is given without one."""
    lines: Mapping[str, tuple["LineMap | None", "LineMap | None"]] = field(default_factory=dict)
    """By sheet, where its rows and its columns go, for whatever else is kept by address."""

    def __call__(self, formula: Formula, home: str | None = None) -> Formula:
        return self.rewrite(formula, self.home if home is None else home)

    def destinations(self, formula: Formula, distances: NDArray[np.intp]) -> list[NDArray[np.intp]] | None:
        """For the copies of `formula` that far down, where each row that it names without a `$` goes.

        None where the copies have to be rewritten one by one, as those with a range that may grow do.
        """
        found: dict[object, NDArray[np.intp]] = {}
        for reference in formula.references():
            top_fixed, _, bottom_fixed, _ = reference.fixed
            if not (top_fixed and bottom_fixed):
                moved = self.rows.get(reference.sheet or self.home)
                if moved and (top_fixed or bottom_fixed or reference.top != reference.bottom):
                    return None
                row = reference.bottom if top_fixed else reference.top
                if (moved, row) not in found:
                    found[moved, row] = moved(row + distances) if moved else row + distances
        return list(found.values())


def map_references(formula: Formula, change: Callable[[Reference], Reference | None]) -> Formula:
    """None from `change` makes the reference `#REF!`."""
    return formula.rewritten(lambda part: (change(part) or "#REF!") if isinstance(part, Reference) else part)


def shifted(formula: Formula, rows: int, columns: int) -> Formula:
    """As it reads when copied that far: relative references follow."""

    def shift(reference: Reference) -> Reference | None:
        steps = (rows, columns, rows, columns)
        top, left, bottom, right = (
            end if fixed else end + step
            for end, fixed, step in zip(reference[1:5], reference.fixed, steps, strict=True)
        )
        if min(top, left, bottom, right) < 0 or max(top, bottom) > LAST_ROW or max(left, right) > LAST_COLUMN:
            return None
        return reference._replace(top=top, left=left, bottom=bottom, right=right)

    return map_references(formula, shift)


def rehomed(formula: Formula, old: str, new: str) -> Formula:
    """As it must read on sheet `new` to mean the cells that it meant on sheet `old`."""
    if old == new:
        return formula
    return map_references(formula, lambda ref: ref._replace(sheet=None if ref.sheet == new else ref.sheet or old))


def with_sheets_renamed(formula: Formula, names: Mapping[str, str | None]) -> Formula:
    """`names` has lower-case keys, and None for a sheet that is deleted."""

    def rename(reference: Reference) -> Reference | None:
        if reference.sheet is None or (old := reference.sheet.lower()) not in names:
            return reference
        return None if names[old] is None else reference._replace(sheet=names[old])

    return map_references(formula, rename) if "!" in formula.text else formula


def renamed(formula: Formula, names: Mapping[str, str]) -> Formula:
    """With defined names replaced; `names` has lower-case keys. A LET variable in the way is renamed too."""
    arriving = {names[name].lower() for name in formula.names() if name in names}
    taken = arriving | {part.text.lower() for part in formula.parsed.parts if isinstance(part, Name)}

    def rename(part: Part) -> Part:
        if not isinstance(part, Name):
            return part
        if not part.local:
            return Name(names.get(part.text.lower(), part.text))
        text = part.text
        while part.text.lower() in arriving and text.lower() in taken:
            text += "_"
        return Name(text, local=True)

    return formula.rewritten(rename)


@dataclass(frozen=True, eq=False)
class LineMap:
    """Where each row, or each column, of a sheet goes."""

    new: NDArray[np.intp]
    """By old position; -1 for a line that is deleted."""
    growth: int
    """How far the lines beyond those move."""
    moved: range = range(0)
    """Lines that were moved past others."""

    def lines(self, old: NDArray[np.intp]) -> NDArray[np.intp]:
        """Where single rows go; -1 for one that is deleted, or is at or past the sheet's end."""
        if old.max() < len(self.new):
            return self.new[old]
        new = np.where(old < len(self.new), np.append(self.new, 0).take(old, mode="clip"), old + self.growth)
        return np.where(np.maximum(old, new) < LAST_ROW, new, -1)

    def moved_cells(self, cells: Mapping[tuple[int, int], T], columns: bool = False) -> dict[tuple[int, int], T]:
        """Cells by row and column, after these rows, or columns, have moved."""
        lines = self.lines(np.array([place[columns] for place in cells], np.intp)).tolist() if cells else []
        return {
            (row, line) if columns else (line, column): cell
            for ((row, column), cell), line in zip(cells.items(), lines, strict=True)
            if line >= 0
        }

    def span(self, first: int, last: int, end: int) -> tuple[int, int] | None:
        """Where a range's lines go. It grows, shrinks, and lets go of lines that are moved out of it."""
        inside = self.new[first : last + 1]
        lines = inside[inside >= 0]
        if len(lines) > 1 and self.moved and np.ptp(lines) >= len(lines):
            lines = np.setdiff1d(lines, self.new[self.moved.start : self.moved.stop])
        ends = [int(lines.min()), int(lines.max())] if len(lines) else []
        if last >= len(self.new):
            ends += [max(first, len(self.new)) + self.growth, end if last == end else last + self.growth]
        return (min(ends), min(max(ends), end)) if ends else None


def following_lines(sheet: str, rows: LineMap | None = None, columns: LineMap | None = None) -> Rewrite:
    """The rewrite for when rows or columns of `sheet` are inserted, deleted or moved."""

    def rewrite(formula: Formula, home: str) -> Formula:
        def follow(ref: Reference) -> Reference | None:
            if (ref.sheet or home) != sheet:
                return ref
            down = rows.span(ref.top, ref.bottom, LAST_ROW) if rows and not ref.whole_columns else (ref.top, ref.bottom)
            across = (
                columns.span(ref.left, ref.right, LAST_COLUMN)
                if columns and not ref.whole_rows
                else (ref.left, ref.right)
            )
            return down and across and ref._replace(top=down[0], bottom=down[1], left=across[0], right=across[1])

        return map_references(formula, follow)

    return Following(rewrite, {sheet: rows.lines} if rows else {}, lines={sheet: (rows, columns)})


def following_cells(moves: Mapping[Address, Address]) -> Rewrite:
    """The rewrite for a cut and paste: references follow their cells, and those to overwritten cells are lost."""
    overwritten = set(moves.values())

    def rewrite(formula: Formula, home: str) -> Formula:
        def follow(reference: Reference) -> Reference | None:
            area: Area = reference.area(home)
            corners = Address(area.sheet, area.top, area.left), Address(area.sheet, area.bottom, area.right)
            first, last = (moves.get(corner) for corner in corners)
            if first is None or last is None:
                return None if corners[0] in overwritten and not reference.is_range else reference
            sheet = None if first.sheet == home and reference.sheet is None else first.sheet
            return reference._replace(sheet=sheet, top=first.row, left=first.column, bottom=last.row, right=last.column)

        return map_references(formula, follow)

    def untouched(sheet: str, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.where(np.isin(rows, [at.row for at in (*moves, *overwritten) if at.sheet == sheet]), -1, rows)

    return Following(
        rewrite, {sheet: partial(untouched, sheet) for sheet in {at.sheet for at in (*moves, *overwritten)}}
    )
