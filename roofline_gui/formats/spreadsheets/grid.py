"""The cells of one sheet or text file, before anything is known of their meaning."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat, zip_longest
from typing import TypeVar, cast

import numpy as np

from roofline_gui.core.errors import MAX_INPUT_BYTES, RooflineError, check_size
from roofline_gui.core.kernels import Rows
from roofline_gui.document.runs import Run, runs_in
from roofline_gui.formula.address import column_letters
from roofline_gui.formula.parse import Formula

Raw = str | float
"""A blank cell is the empty string."""
Place = tuple[int, int]
Record = dict[str, Raw]
"""A row's cells by their headers."""

JOINT = "\0"
"""No cell holds it, so a column's cells can be joined by it and searched at once."""
BLOCK_ROWS = 512
"""Few enough that a block's lists are gone before the garbage collector looks at them."""
HEAD_ROWS = 500
"""How far down a header is looked for."""

K = TypeVar("K")


class Formulas(MutableMapping[K, Formula]):
    """Kept as text. The garbage collector would walk an object for each, and hold up the window while it did."""

    def __init__(self, texts: dict[K, str] | None = None) -> None:
        self.texts = texts or {}

    def __getitem__(self, key: K) -> Formula:
        return Formula(self.texts[key])

    def __setitem__(self, key: K, formula: Formula) -> None:
        self.texts[key] = formula.text

    def __delitem__(self, key: K) -> None:
        del self.texts[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self.texts)

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(eq=False)
class Grid:
    """Rows and columns count from 0, from cell A1."""

    name: str = ""
    separator: str | None = None
    """None for a workbook's sheet."""
    height: int = 0
    width: int = 0
    formulas: Formulas[Place] = field(default_factory=Formulas)
    changes: dict[int, dict[int, Raw]] = field(default_factory=dict)
    """By column and row, what stands in place of the cells that were added."""
    lengths: list[int] = field(default_factory=list)
    """How many cells each line of a text file has."""
    notes: list[str] = field(default_factory=list)
    """What was assumed in reading it."""
    turned: bool = False
    """Whether its rows are the file's columns."""
    rearranged: bool = False
    """Whether its cells were gathered from other places in the file, so that no formula there can follow them."""
    _blocks: list[list[Sequence[Raw] | str]] = field(default_factory=list)
    _starts: list[int] = field(default_factory=lambda: [0])

    def add(self, rows: Sequence[Sequence[Raw]]) -> None:
        lengths = list(map(len, rows))
        self.height, self.width = self.height + len(rows), max(self.width, max(lengths, default=0))
        check_size(0, self.width)
        if self.height * self.width * 8 > MAX_INPUT_BYTES:
            raise RooflineError(
                f"its {self.height:,} rows of {self.width:,} columns would take more than the limit of 2 GiB."
            )
        columns: Iterable[Sequence[Raw]]
        if len(set(lengths)) == 1:
            cells = list(chain.from_iterable(rows))
            columns = (cells[column :: lengths[0]] for column in range(lengths[0]))
        else:
            columns = zip_longest(*rows, fillvalue="")
        if self.separator is None:
            self._blocks.append(list(map(tuple, columns)))
        else:
            # One string for a block of a column takes a tenth of the memory of one for each cell.
            self._blocks.append(list(map(JOINT.join, cast("Iterable[Iterable[str]]", columns))))
            self.lengths += lengths
        self._starts.append(self.height)

    def extend(self, rows: Sequence[Sequence[Raw]]) -> None:
        for start in range(0, len(rows), BLOCK_ROWS):
            self.add(rows[start : start + BLOCK_ROWS])

    def set(self, row: int, column: int, value: Raw) -> None:
        self.changes.setdefault(column, {})[row] = value
        self.height, self.width = max(self.height, row + 1), max(self.width, column + 1)
        self.__dict__.pop("head", None)

    def _piece(self, block: int, column: int) -> Sequence[Raw]:
        if column >= len(self._blocks[block]):
            return [""] * (self._starts[block + 1] - self._starts[block])
        piece = self._blocks[block][column]
        return piece.split(JOINT) if isinstance(piece, str) else piece

    def column(self, column: int) -> list[Raw]:
        return self.cells(np.arange(self.height), column)

    def cells(self, rows: Rows, column: int) -> list[Raw]:
        """Some cells of a column, without unpacking the blocks that hold none of them. `rows` are ascending."""
        cells: list[Raw] = []
        ends = np.searchsorted(rows, self._starts)
        for block in np.flatnonzero(np.diff(ends)).tolist():
            piece, wanted = self._piece(block, column), rows[ends[block] : ends[block + 1]] - self._starts[block]
            cells += piece if len(wanted) == len(piece) else map(piece.__getitem__, wanted.tolist())
        cells += [""] * (len(rows) - len(cells))
        if changes := self.changes.get(column):
            return [changes.get(row, cell) for row, cell in zip(rows.tolist(), cells, strict=True)]
        return cells

    def cell(self, row: int, column: int) -> Raw:
        if row in self.changes.get(column, ()):
            return self.changes[column][row]
        block = bisect_right(self._starts, row) - 1
        return self._piece(block, column)[row - self._starts[block]] if block < len(self._blocks) else ""

    def formula_cells(self) -> Iterator[tuple[Place, Raw]]:
        """What stands in each cell that has a formula."""
        for column, rows in rows_by_column(self.formulas).items():
            yield from zip(zip(rows, repeat(column)), self.cells(np.array(rows), column), strict=True)

    def formula_runs(self, rows: Iterable[int], column: int) -> list[Run]:
        """The formulas that are filled down, among some rows that all have one."""
        return runs_in(Formulas({row: self.formulas.texts[row, column] for row in rows}))

    def holds(self, column: int, text: str) -> bool:
        """Whether `text` may be in a column, told without unpacking it."""
        pieces = (block[column] for block in self._blocks if column < len(block))
        return any(not isinstance(piece, str) or text in piece for piece in pieces)

    def rows(self, rows: Rows) -> list[tuple[Raw, ...]]:
        """With spaces trimmed."""
        columns = (map(trimmed, self.cells(rows, column)) for column in range(self.width))
        return list(zip(*columns, strict=True)) if self.width else [()] * len(rows)

    @cached_property
    def head(self) -> list[tuple[Raw, ...]]:
        return self.rows(np.arange(min(self.height, HEAD_ROWS)))

    def transposed(self) -> "Grid":
        grid = Grid(self.name, notes=self.notes, turned=True)
        grid.add([self.column(column) for column in range(self.width)])
        grid.separator = self.separator
        return grid

    def in_file(self, row: int, column: int) -> Place:
        """Where the file has a cell of this grid, and likewise the other way."""
        return (column, row) if self.turned else (row, column)

    def row_name(self, row: int) -> str:
        return f"column {column_letters(row)}" if self.turned else f"row {row + 1}"


def rows_by_column(places: Iterable[Place]) -> dict[int, list[int]]:
    """The rows are ascending."""
    rows: dict[int, list[int]] = {}
    for row, column in places:
        rows.setdefault(column, []).append(row)
    return {column: sorted(found) for column, found in rows.items()}


def trimmed(cell: Raw) -> Raw:
    return cell.strip() if isinstance(cell, str) else cell


def text_of(cell: Raw) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")
