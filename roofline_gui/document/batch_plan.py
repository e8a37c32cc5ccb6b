"""Which formulas follow from some varied inputs, and whether the array evaluator can work them all out."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from roofline_gui.document.dependencies import Key, reached_from
from roofline_gui.document.sheets.kernels import WITHOUT_FORMULA
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS
from roofline_gui.formula.address import LAST_ROW, Address, Area, Reference
from roofline_gui.formula.arrays import Leaf, in_subset
from roofline_gui.formula.tree import Node, tree_of, walk
from roofline_gui.formula.values import CIRCULAR, CellError

CORE = Address("", 0, 0)
"""Stands for all the core's results among a formula's precedents."""

_MOST_FORMULAS = 3_000
"""Beyond this the table is long, and its arrays had better run down the rows."""


@dataclass(frozen=True, eq=False)
class BatchPlan:
    base: Snapshot
    """Any one configuration. It has the value of every cell that does not vary."""
    rows: Mapping[Key, Sequence[int]]
    """Of the varied inputs and of the formulas that follow from them, in order."""
    results: Sequence[Area]
    """The core's results that can follow from them."""
    trees: dict[Address, Node]
    precedents: dict[Address, list[Address]]
    wanted: set[int]
    """The columns of Kernels that those formulas read, or that will be shown."""

    @cached_property
    def feeding(self) -> set[Address]:
        """The varying cells that the kernels' inputs follow from, and those inputs."""
        found, pending = set[Address](), list(self.precedents[CORE])
        while pending:
            if (address := pending.pop()) not in found:
                found.add(address)
                pending += self.precedents.get(address, ())
        return found

    def area(self, leaf: Leaf, home: str) -> Area:
        return leaf.area(home) if isinstance(leaf, Reference) else self.base.book.names_in_use[leaf.text.lower()]

    def varying_in(self, area: Area) -> Iterator[Address]:
        for (sheet, column), rows in self.rows.items():
            if sheet == area.sheet and area.left <= column <= area.right:
                inside = rows[bisect_left(rows, area.top) : bisect_left(rows, area.bottom + 1)]
                yield from (Address(sheet, row, column) for row in inside)
        if any(each.sheet == area.sheet and area.meets(each) for each in self.results):
            yield CORE

    def varies(self, area: Area) -> bool:
        return next(self.varying_in(area), None) is not None


def plan_batch(base: Snapshot, varied: Sequence[Address], shown: Sequence[Address] = ()) -> BatchPlan | None:
    """None where the configurations must be evaluated one by one. In `base` the varied cells hold numbers."""
    book = base.book
    results = [*book.kernels.result_areas(), *book.summary.result_areas()]
    sources = [*map(Area.of, varied), *results]
    reads = [program.everything() for program in base.programs.values()]
    reached = reached_from(reads, lambda each: each.reading_areas(sources))
    if sum(mask.sum() for mask in reached.values()) > _MOST_FORMULAS:
        return None
    formulas = [
        Address(each.key[0], row, each.key[1]) for each in reads for row in each.rows[reached[each.key]].tolist()
    ]
    rows: dict[Key, list[int]] = {}
    for sheet, row, column in sorted([*varied, *formulas]):
        rows.setdefault((sheet, column), []).append(row)
    plan = BatchPlan(base, rows, results, {}, {}, {each.column for each in shown if each.sheet == KERNELS})
    unbatched = [book.kernels.index[key] for key in WITHOUT_FORMULA if key in book.kernels.index]
    remarks = book.kernels.area(1, min(unbatched), LAST_ROW, max(unbatched))
    machine = (area for sheet in book for area in sheet.machine_areas())
    if any(map(plan.varies, machine)) or any(remarks.holds(Area.of(address)) for address in shown):
        return None
    if not all(_add_formula(plan, address, remarks) for address in formulas):
        return None
    plan.precedents[CORE] = [at for area in book.kernels.input_areas() for at in plan.varying_in(area)]
    try:
        TopologicalSorter(plan.precedents).prepare()
    except CycleError:
        return None
    return plan


def _add_formula(plan: BatchPlan, address: Address, remarks: Area) -> bool:
    """Says whether the array evaluator takes it."""
    sheet, row, column = address
    program, value = plan.base.programs[sheet, column], plan.base.value(address)
    if isinstance(value, CellError) and (value.detail or value.code == CIRCULAR):
        return False
    plan.trees[address] = tree = tree_of(program.source.cells[row - program.source.offset])

    def area(leaf: Leaf) -> Area:
        return plan.area(leaf, sheet)

    if not in_subset(tree, area, lambda leaf: plan.varies(area(leaf))):
        return False
    areas = {area(leaf) for leaf in walk(tree) if isinstance(leaf, Leaf)}
    plan.precedents[address] = [at for each in areas for at in plan.varying_in(each)]
    plan.wanted.update(at for each in areas if each.sheet == KERNELS for at in range(each.left, each.right + 1))
    return not any(map(remarks.meets, areas))
