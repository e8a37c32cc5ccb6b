"""What the Edit menu does to the selected cells and rows of a grid."""

import numpy as np

from roofline_gui.core.display import counted
from roofline_gui.document import structure
from roofline_gui.document.blocks import Block, clear
from roofline_gui.document.fill import fill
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


def _fill(grid: SheetView, source: Part, whole: Part, name: str, series: bool) -> None:
    rows, columns = np.setdiff1d(whole.rows, source.rows), [c for c in whole.columns if c not in source.columns]
    if len(rows) or columns:
        rest = Part(rows, whole.columns) if len(rows) else Part(whole.rows, range(columns[0], columns[-1] + 1))
        seeds, target, backwards = grid.block(source), _block_with_new_rows(grid, rest), whole.first < source.first
        grid.cells.session.apply(name, lambda state: fill(state, seeds, target, series, backwards), grid.address)


def fill_to(grid: SheetView, whole: Part) -> None:
    """Continue the selection over `whole`, as the fill handle does."""
    _fill(grid, grid.selection.part, whole, "Fill", series=True)
    grid.select(Selection.of(whole.first, grid.clamped(*whole.last)))


def fill_down(grid: SheetView) -> None:
    """Copy the selection's first row down it, or into a single row the one above."""
    rows, columns = grid.selection.part
    rows = rows if len(rows) > 1 else np.arange(max(rows[0] - 1, 0), rows[0] + 1)
    _fill(grid, Part(rows[:1], columns), Part(rows, columns), "Fill Down", series=False)


def fill_right(grid: SheetView) -> None:
    rows, columns = grid.selection.part
    columns = columns if len(columns) > 1 else range(max(columns[0] - 1, 0), columns[0] + 1)
    _fill(grid, Part(rows, columns[:1]), Part(rows, columns), "Fill Right", series=False)


def has_rows(grid: SheetView) -> bool:
    """Whether rows can be inserted, deleted and moved on this sheet."""
    return grid.cells.sheet.has_header


def insert_rows(grid: SheetView) -> None:
    """As many as are selected, above them."""
    rows, name = grid.cells.rows[grid.selection.part.rows], grid.cells.name
    step = f"Insert {counted(len(rows), 'Row')}"
    grid.cells.session.apply(
        step, lambda state: structure.insert_rows(state, name, int(rows[0]), len(rows)), grid.address
    )
    # In a sorted view new rows go last, and typing must not land on the row that was selected.
    new = grid.cells.place(grid.address._replace(row=int(rows[0])))
    if new and new[0] != grid.selection.part.first[0]:
        grid.go_to(new)


def delete_rows(grid: SheetView) -> None:
    rows, name, first = grid.cells.rows[grid.selection.rows()], grid.cells.name, grid.selection.part.first
    step = f"Delete {counted(int(np.count_nonzero(rows < grid.cells.sheet.rows)), 'Row')}"
    grid.cells.session.apply(step, lambda state: structure.delete_rows(state, name, rows), grid.address)
    grid.go_to(grid.clamped(first[0], grid.selection.active[1]))


def move_rows(grid: SheetView, by: int) -> None:
    model, part = grid.cells, grid.selection.part
    if not np.array_equal(model.rows, np.arange(1, model.sheet.rows + 1)) or not part.is_solid:
        model.session.message.emit("Rows can be moved only while the table is neither sorted nor filtered.")
        return
    rows, before = range(part.first[0] + 1, part.last[0] + 2), model.session.state
    model.session.apply("Move Rows", lambda state: structure.move_rows(state, model.name, rows, by), grid.address)
    if model.session.state is not before:
        first, last = (grid.clamped(row + by, column) for row, column in (part.first, part.last))
        grid.select(Selection.of(first, last), show=first)
