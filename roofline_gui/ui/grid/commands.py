"""What the Edit menu does to the selected cells of a grid."""

from collections.abc import Sequence

import numpy as np

from roofline_gui.document.blocks import Block, clear
from roofline_gui.document.fill import fill
from roofline_gui.document.state import State
from roofline_gui.ui.grid.selection import Part, Selection
from roofline_gui.ui.grid.view import SheetView


def clear_cells(grid: SheetView) -> None:
    blocks = grid.blocks()
    grid.cells.session.apply("Clear", lambda state: clear(state, blocks), grid.address)


def _block_with_new_rows(grid: SheetView, part: Part) -> Block:
    """Rows past the last one shown are new ones."""
    shown = grid.cells.rows
    block = grid.block(part._replace(rows=part.rows[part.rows < len(shown)]))
    new = shown.max() + 1 + part.rows[part.rows >= len(shown)] - len(shown)
    return Block(block.sheet, np.append(block.rows, new), block.columns)


def _fill(grid: SheetView, ranges: Sequence[tuple[Part, Part]], name: str, series: bool) -> None:
    """Each range is the cells to copy, and the whole that they are to fill."""
    fills = []
    for source, whole in ranges:
        rows, columns = np.setdiff1d(whole.rows, source.rows), [c for c in whole.columns if c not in source.columns]
        if len(rows) or columns:
            rest = Part(rows, whole.columns) if len(rows) else Part(whole.rows, range(columns[0], columns[-1] + 1))
            fills.append((grid.block(source), _block_with_new_rows(grid, rest), whole.first < source.first))

    def change(state: State) -> State:
        for seeds, target, backwards in fills:
            state = fill(state, seeds, target, series, backwards)
        return state

    grid.cells.session.apply(name, change, grid.address)


def fill_to(grid: SheetView, whole: Part) -> None:
    """Continue the selection over `whole`, as the fill handle does."""
    _fill(grid, [(grid.selection.part, whole)], "Fill", series=True)
    grid.select(Selection.of(whole.first, grid.clamped(*whole.last)))


def fill_down(grid: SheetView) -> None:
    """Copy each range's first row down it, or into a single row the one above."""
    ranges = []
    for rows, columns in map(grid.in_use, grid.selection.parts):
        rows = rows if len(rows) > 1 else np.arange(max(rows[0] - 1, 0), rows[0] + 1)
        ranges.append((Part(rows[:1], columns), Part(rows, columns)))
    _fill(grid, ranges, "Fill Down", series=False)


def fill_right(grid: SheetView) -> None:
    ranges = []
    for rows, columns in map(grid.in_use, grid.selection.parts):
        columns = columns if len(columns) > 1 else range(max(columns[0] - 1, 0), columns[0] + 1)
        ranges.append((Part(rows, columns[:1]), Part(rows, columns)))
    _fill(grid, ranges, "Fill Right", series=False)
