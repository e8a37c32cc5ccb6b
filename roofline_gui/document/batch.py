"""A document at many values of some inputs. Each set of values is a configuration.

The formulas that follow from those inputs are worked out as arrays, and the core gets one long table: each row in
every configuration, and then the next row. Where the array evaluator cannot do that, they are evaluated one by one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roofline_gui.core.kernels import Rows
from roofline_gui.core.roofline import ACROSS_ROWS, Results
from roofline_gui.core.totals_of_each import TotalsOfEach, one_of
from roofline_gui.core.workload import Totals
from roofline_gui.document.batch_plan import CORE, BatchPlan, plan_batch
from roofline_gui.document.cell_values import CellValues, as_cells, result_vector, stacked
from roofline_gui.document.cells import as_number
from roofline_gui.document.edits import set_cells
from roofline_gui.document.kernel_inputs import repeated
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.sheets import summary
from roofline_gui.document.snapshot import Snapshot, totals_in
from roofline_gui.document.state import SUMMARY, State
from roofline_gui.formula.address import Address, Area
from roofline_gui.formula.arrays import Leaf, Operand, Range, Sums, evaluate, vector_of
from roofline_gui.formula.values import Value
from roofline_gui.formula.vector import Vector

_CHUNK_CELLS = 2**22
"""A chunk's varying formulas, and eight for each kernel row, over all its configurations. It bounds the memory."""
_BLOCK_ROWS = 2**14
_CHARGED = ("workload_energy", "workload_cost")
_CHUNK_SNAPSHOTS = 8

Shared = dict[Address, Operand]
"""What the formulas that feed the kernels give. It is the same on every machine."""


class Configuration(Protocol):
    """One of them. A `Snapshot` is one too."""

    @property
    def results(self) -> Results: ...

    @property
    def totals(self) -> Totals: ...

    def value(self, address: Address) -> Value: ...

    def facts(self) -> dict[str, float | str | bool | None]: ...


class Chunk(ABC):
    """Some consecutive configurations. Each vector has a value for each of them."""

    def __init__(self, base: Snapshot, count: int) -> None:
        self.base, self.count = base, count

    @abstractmethod
    def value(self, address: Address) -> Vector: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Configuration]: ...

    def named(self, name: str) -> Vector:
        """A parameter, or a total such as `workload_time`, in its cell's unit."""
        return self.value(Address(*self.base.book.names[name.lower()][:3]))

    @np.errstate(over="ignore")
    def facts(self) -> dict[str, Vector]:
        """As `Snapshot.facts` has them."""
        facts = {}
        for key, (address, scale) in self.base.book.summary.fact_cells.items():
            cell = self.value(address).converted(summary.as_fact)
            facts[key] = Vector(cell.numbers * scale, cell.codes, cell.others)
        return facts


class Batch:
    """It must stay on one thread. For another machine, make one of the state with that machine active."""

    def __init__(
        self,
        state: State,
        varied: Sequence[Address],
        shown: Sequence[Address] = (),
        evaluate: Callable[[State], Snapshot] | None = None,
    ) -> None:
        """`shown` are any cells of Kernels that will be asked for. `evaluate` does one configuration."""
        self._state, self._varied, self._shown = state, varied, shown
        self._evaluate = evaluate or Recalculator().evaluate

    def one(self, values: Sequence[float | str]) -> Snapshot:
        state = self._state
        for address, value in zip(self._varied, values, strict=True):
            state = set_cells(state, address.sheet, {address[1:]: value})
        return self._evaluate(state)

    @cached_property
    def _plan(self) -> BatchPlan | None:
        return plan_batch(self.one([1.0] * len(self._varied)), self._varied, self._shown)

    @property
    def is_on_arrays(self) -> bool:
        return self._plan is not None

    def over(self, *values: ArrayLike) -> Iterator[Chunk]:
        """Takes finite values for each varied cell, in its unit. They are broadcast together, and then flattened."""
        arrays = np.broadcast_arrays(*(np.atleast_1d(np.asarray(each, np.float64)) for each in values))
        size = self.chunk_size()
        for start in range(0, arrays[0].size, size):
            yield self.chunk([Vector.of_numbers(each.flat[start : start + size]) for each in arrays])

    def _size_on_arrays(self, one_by_one: bool) -> int:
        plan = None if one_by_one else self._plan
        return _CHUNK_CELLS // (8 * len(plan.base.kernels) + len(plan.trees) + 1) if plan else 0

    def chunk_size(self, one_by_one: bool = False) -> int:
        """How many configurations a chunk should have."""
        return self._size_on_arrays(one_by_one) or (_CHUNK_SNAPSHOTS if len(self._state.kernels) < 1_000 else 1)

    def chunk(self, values: Sequence[Vector], one_by_one: bool = False, shared: Shared | None = None) -> Chunk:
        """Takes numbers or texts for each varied cell, as many for each.

        Chunks of the same values, in states that differ only in the active machine, may be given the same `shared`.
        """
        if self._size_on_arrays(one_by_one) and self._plan:
            return _OnArrays(self._plan, dict(zip(self._varied, values, strict=True)), shared)
        return _OneByOne([self.one(each) for each in zip(*(vector.objects() for vector in values), strict=True)])


class _OneByOne(Chunk):
    def __init__(self, snapshots: list[Snapshot]) -> None:
        super().__init__(snapshots[0], len(snapshots))
        self._snapshots = snapshots

    def value(self, address: Address) -> Vector:
        return Vector.of([snapshot.value(address) for snapshot in self._snapshots])

    def __iter__(self) -> Iterator[Configuration]:
        return iter(self._snapshots)


class _OnArrays(Chunk):
    """A formula is worked out when it is first asked for."""

    def __init__(self, plan: BatchPlan, inputs: Mapping[Address, Vector], shared: Shared | None) -> None:
        super().__init__(base := plan.base, next(iter(inputs.values())).shape[0])
        self.plan, self._steady = plan, CellValues(base.book, base.values, base)
        self._known: dict[Address, Operand] = dict(inputs)
        self._shared = {} if shared is None else shared
        self._ranges: dict[Area, Range] = {}
        self._sums: Sums = {}

    def value(self, address: Address) -> Vector:
        return vector_of(self.operand(address)).spread((self.count,))

    def __iter__(self) -> Iterator[Configuration]:
        return iter(self._lanes)

    @cached_property
    def _lanes(self) -> list["_Lane"]:
        return [_Lane(self, index) for index in range(self.count)]

    def operand(self, address: Address) -> Operand:
        if address not in self._known:
            if address in self.plan.trees:
                self._work_out(address)
            elif not self.plan.varies(Area.of(address)):
                self._known[address] = self.base.value(address)
            else:
                self._known[address] = self._results(address.sheet, address.column, np.array([address.row]))[0]
        return self._known[address]

    def _work_out(self, wanted: Address) -> None:
        """Precedents first, without recursion, because a chain of formulas can be long."""
        pending = [wanted]
        while pending:
            address = pending[-1]
            if address in self._shared:
                self._known[pending.pop()] = self._shared[address]
            elif waiting := [each for each in self.plan.precedents[address] if each not in self._known]:
                pending += waiting
            elif pending.pop() not in self._known:
                reader = _Reader(self, address.sheet)
                found = None if address == CORE else evaluate(self.plan.trees[address], reader, self._sums)
                self._known[address] = found
                if address in self.plan.feeding:
                    self._shared[address] = self._known[address]

    def range(self, area: Area) -> Range:
        if area not in self._ranges:
            rows = self._steady.used_rows(area)
            columns = (area._replace(left=column, right=column) for column in range(area.left, area.right + 1))
            self._ranges[area] = stacked(area, [self._column(column, rows) for column in columns])
        return self._ranges[area]

    def _column(self, area: Area, rows: Rows) -> Vector:
        """By row and configuration."""
        varying = list(self.plan.varying_in(area))
        if area.top == area.bottom and len(rows):
            cell = vector_of(self.operand(Address(*area[:3])))
            return cell.spread((1, cell.numbers.size))
        steady = self._steady.vector(area.sheet, area.left, rows)[:, np.newaxis]
        if not varying:
            return steady
        parts: list[tuple[int | Rows, Vector]] = [
            (at.row - area.top, vector_of(self.operand(at))) for at in varying if at != CORE
        ]
        computed = [each for each in self.plan.results if each.meets(area)]
        for inside in (np.flatnonzero((each.top <= rows) & (rows <= each.bottom)) for each in computed):
            results = self._results(area.sheet, area.left, rows[inside])
            if len(inside) == len(rows):
                return results
            parts.append((inside, results))
        return steady.overlaid(self.count, parts)

    def _blocks(self, height: int) -> Iterator[Results]:
        """The table, `height` rows at a time: a row in every configuration, and then the next row."""
        sheet, one, cells = self.base.book.kernels, self.base.results, dict[int, dict[str, Vector]]()
        for at in self.plan.precedents[CORE]:
            if (key := sheet.keys[at.column]) != "note":
                cells.setdefault(at.row - 1, {})[key] = self.value(at)
        for start in range(0, len(one), height):
            kernels = repeated(one.kernels, range(start, min(start + height, len(one))), self.count, cells)
            yield replace(one, kernels=kernels)

    @cached_property
    def results(self) -> Results:
        """Of the whole table, in the order of `_blocks`."""
        return next(self._blocks(len(self.base.results) or 1), self.base.results)

    @cached_property
    @np.errstate(all="ignore")
    def _core(self) -> tuple[Totals, dict[str, list[NDArray[Any]]]]:
        """The totals, as arrays, and the result columns that are wanted. Each block stays in the cache."""
        sheet, sums = self.base.book.kernels, TotalsOfEach(self.base.machine, self.count)
        wanted = (sheet.results.get(sheet.keys[at]) for at in self.plan.wanted if at < sheet.columns)
        parts = {each: list[NDArray[Any]]() for each in wanted if each and each.key not in ACROSS_ROWS}
        for block in self._blocks(max(1, _BLOCK_ROWS // self.count)):
            sums.add(block)
            for result, found in parts.items():
                found.append(result.compute(block))
        typed = (self.value(Address(SUMMARY, row, summary.VALUE)) for row in summary.INPUT_ROWS.values())
        overlap, devices = (each.floats(as_number) for each in typed)
        devices = np.where(np.isnan(devices), 1.0, np.where(np.isinf(devices), np.nan, devices))
        totals = sums.totals(np.where(np.isnan(overlap), 0.0, overlap), devices)
        return totals, {each.key: found for each, found in parts.items()}

    def totals_of(self, lane: "_Lane") -> Totals:
        if len(self.base.state.workloads) > 1:
            return totals_in(self.base.book, lane.value, lane.results)  # Each may have its own pool of devices.
        return one_of(self._core[0], lane.index)

    @np.errstate(all="ignore")
    def _results(self, name: str, column: int, rows: Rows) -> Vector:
        """Some of the core's results, by row and configuration."""
        sheet = self.base.book.kernels
        if name == SUMMARY:
            totals = ((index, self._total(row)) for index, row in enumerate(rows.tolist()))
            return Vector.assembled((len(rows), self.count), totals)
        if (rows >= sheet.rows).any():
            return Vector.uniform(None).spread((len(rows), 1))
        result = sheet.results[sheet.keys[column]]
        if result.key not in ACROSS_ROWS:
            blocks = self._core[1].get(result.key) or [result.compute(self.results)]
            lines = [line for block in blocks for line in block.reshape(-1, self.count)]
            return as_cells(result, np.array([lines[row - 1] for row in rows.tolist()]).reshape(-1, self.count))
        lanes = (((slice(None), lane.index), result_vector(result, lane.results)[rows - 1]) for lane in self._lanes)
        return Vector.assembled((len(rows), self.count), lanes)

    def _total(self, row: int) -> Vector:
        total = summary.total_in(row)
        if total.name in _CHARGED and len(self.base.state.workloads) > 1:
            numbers = np.array([total.compute(lane.totals) for lane in self._lanes], np.float64)
        else:
            numbers = np.asarray(total.number(self._core[0], self.base.state.run), np.float64)
        return Vector.of_numbers(numbers / total.scale, "", "")

    @cached_property
    def listed_facts(self) -> dict[str, list[Any]]:
        return {key: vector.objects().tolist() for key, vector in self.facts().items()}


class _Reader(NamedTuple):
    """What the formulas of one sheet read."""

    chunk: _OnArrays
    home: str

    def value(self, leaf: Leaf) -> Operand:
        return self.chunk.operand(Address(*self.chunk.plan.area(leaf, self.home)[:3]))

    def range(self, leaf: Leaf) -> Range:
        return self.chunk.range(self.chunk.plan.area(leaf, self.home))


class _Lane:
    def __init__(self, chunk: _OnArrays, index: int) -> None:
        self._chunk, self.index = chunk, index

    @cached_property
    def results(self) -> Results:
        return self._chunk.results.part(slice(self.index, None, self._chunk.count))

    @cached_property
    def totals(self) -> Totals:
        return self._chunk.totals_of(self)

    def value(self, address: Address) -> Value:
        found = self._chunk.operand(address)
        return found.item(self.index if found.numbers.size > 1 else 0) if isinstance(found, Vector) else found

    def facts(self) -> dict[str, float | str | bool | None]:
        return {key: values[self.index] for key, values in self._chunk.listed_facts.items()}
