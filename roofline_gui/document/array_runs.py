"""A run that the array evaluator works out. The general engine never sees its formulas."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from roofline_gui.core.kernels import Rows
from roofline_gui.document.cell_values import stacked
from roofline_gui.document.runs import SHORTEST_RUN, Run
from roofline_gui.formula.address import Address, Area, Reference
from roofline_gui.formula.arrays import Leaf, Operand, Range, evaluate, in_subset, vector_of
from roofline_gui.formula.compile import compile_formula
from roofline_gui.formula.tree import Constant, Node, tree_of, walk
from roofline_gui.formula.values import CellError, Value
from roofline_gui.formula.vector import Vector


class Source(Protocol):
    """The cells that a run reads. A `CellValues` is one."""

    def value(self, address: Address) -> Value: ...

    def vector(self, name: str, column: int, rows: Rows) -> Vector: ...

    def used_rows(self, area: Area) -> Rows: ...


def _moves(leaf: Leaf) -> bool:
    return isinstance(leaf, Reference) and not (leaf.fixed[0] and leaf.fixed[2])


def overlaps(area: Area, key: tuple[str, int], rows: Rows) -> bool:
    """Whether `area` holds any of the ascending `rows` of a sheet's column."""
    if area.sheet != key[0] or not area.left <= key[1] <= area.right:
        return False
    return bool(rows.searchsorted(area.top) < rows.searchsorted(area.bottom, "right"))


class ArrayRun:
    def __init__(self, run: Run, tree: Node, areas: Mapping[Leaf, Area]) -> None:
        """The rows of `run` are the sheet's. `areas` has what each leaf of its first formula reads."""
        self.pattern, self.rows, self._tree, self._areas = run.pattern, run.rows, tree, areas
        self.distances = run.steps - run.steps[0]
        """How far each row's relative references are below those of the first row."""
        self.reads = [(area, _moves(leaf)) for leaf, area in areas.items()]
        """What the first row reads, and whether that moves down with the rows."""
        up, down = int(self.distances.min()), int(self.distances.max())
        self.areas = [a._replace(top=a.top + up, bottom=a.bottom + down) if moves else a for a, moves in self.reads]
        """What any row reads."""

    @classmethod
    def of(cls, run: Run, key: tuple[str, int], names: Mapping[str, Area], sheets: Container[str]) -> "ArrayRun | None":
        """None for a run that is short, is outside the subset, or reads its own cells as a running total does."""
        if len(run.rows) < SHORTEST_RUN:
            return None
        code = compile_formula(formula := run.first, key[0], names, sheets).code
        tree = Constant(code) if isinstance(code, CellError) else tree_of(formula)

        def area(leaf: Leaf) -> Area:
            return leaf.area(key[0]) if isinstance(leaf, Reference) else names[leaf.text.lower()]

        if not in_subset(tree, area, _moves):
            return None
        leaves = [leaf for leaf in walk(tree) if isinstance(leaf, Leaf)]
        moving = (leaf for leaf in leaves if isinstance(leaf, Reference) and _moves(leaf))
        if any(leaf.top != leaf.bottom or leaf.fixed[0] != leaf.fixed[2] for leaf in moving):
            return None
        made = cls(run, tree, {leaf: area(leaf) for leaf in leaves})
        return None if any(overlaps(each, key, run.rows) for each in made.areas) else made

    def reads_in_every_row(self, areas: Sequence[Area]) -> bool:
        """Whether one of its references stays inside one of `areas` all the way down."""
        return any(
            area.holds(whole) if moves else area.meets(whole)
            for (_, moves), whole in zip(self.reads, self.areas, strict=True)
            for area in areas
        )

    def evaluate(self, source: Source) -> Vector:
        """A value for each row, or one for all."""
        return vector_of(evaluate(self._tree, _Reader(source, self._areas, self.distances, {})))


class _Reader(NamedTuple):
    source: Source
    areas: Mapping[Leaf, Area]
    distances: Rows
    read: dict[Area, Vector]

    def value(self, leaf: Leaf) -> Operand:
        sheet, top, left, _, _ = area = self.areas[leaf]
        if not _moves(leaf):
            return self.source.value(Address(sheet, top, left))
        if area not in self.read:
            self.read[area] = self.source.vector(sheet, left, top + self.distances)
        return self.read[area]

    def range(self, leaf: Leaf) -> Range:
        sheet, top, left, _, right = area = self.areas[leaf]
        rows = top + self.distances if _moves(leaf) else self.source.used_rows(area)
        shaped = np.s_[np.newaxis, :] if _moves(leaf) else np.s_[:, np.newaxis]
        return stacked(area, [self.source.vector(sheet, column, rows)[shaped] for column in range(left, right + 1)])
