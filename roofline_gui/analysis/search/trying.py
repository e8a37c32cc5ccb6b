"""Trying every candidate."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from roofline_gui.analysis.measures import TIME, Measure
from roofline_gui.analysis.search import results
from roofline_gui.analysis.search.data import Point
from roofline_gui.analysis.search.inputs import count_of, vectors_at
from roofline_gui.analysis.search.problem import Problem
from roofline_gui.analysis.search.tally import Tally
from roofline_gui.analysis.trials import Trials
from roofline_gui.core.kernels import Floats, Mask, Rows
from roofline_gui.document.batch import Batch, Chunk, Shared
from roofline_gui.document.cells import show
from roofline_gui.document.own_values import varying
from roofline_gui.document.sheets.calculator import RESULT_ROWS
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR, State
from roofline_gui.document.workloads import EXPECTED, FITS, Workload, keys_of
from roofline_gui.formula.address import Address
from roofline_gui.formula.vector import Vector

_CHECK, _OK = "check", "OK"
_NEEDED = "devices_needed"


class Trial:
    """On one machine."""

    def __init__(self, snapshot: Snapshot, problem: Problem, trials: Trials, column: int) -> None:
        self._snapshot, self._problem, self.column = snapshot, problem, column
        self.machine = machine = snapshot.setups[column].machine
        has = {results.PRICE: machine.price, results.POWER: machine.power, results.FIGURES: machine.expected or None}
        self.lacks = {each: lack for lack, needing in problem.needs.items() if has[lack] is None for each in needing}
        """The results that mean nothing on this machine, each with what it lacks."""
        self.tally = Tally(problem)
        self.refusals = Counter[str]()
        """What the checks said."""
        self.passed = self.too_large = 0
        self.least_memory: tuple[float, float] | None = None
        """What the candidate that is nearest to fitting needs, and what it may use."""
        self._batch = Batch(
            trials.on(column),
            [each.variable.address for each in problem.inputs],
            [each.address for each in problem.measures if each.address],
            trials.evaluate,
        )
        self._one_by_one = results.needs_snapshots(snapshot, problem.measures)

    @property
    def on_arrays(self) -> bool:
        return self._batch.is_on_arrays and not self._one_by_one

    @property
    def chunk_size(self) -> int:
        return self._batch.chunk_size(self._one_by_one)

    def chunk(self, vectors: Sequence[Vector], shared: Shared | None) -> Chunk:
        return self._batch.chunk(vectors, self._one_by_one, shared)

    def screen(self, chunk: Chunk) -> Mask:
        """Those that pass their check and fit. It notes why the others do not."""
        passed, book = np.ones(chunk.count, bool), self._snapshot.book
        for address in self._checks():
            check = chunk.value(address)
            failing = passed & ~check.each(lambda value: value == _OK)
            for code, times in zip(*np.unique(check.codes[failing], return_counts=True), strict=True):
                if len(self.refusals) < 100 or show(check.others[code]) in self.refusals:
                    self.refusals[show(check.others[code])] += int(times)
            passed &= ~failing
        for key in keys_of(book.state.workloads, FITS):
            if key in book.summary.fact_cells:
                large = passed & self._fact(chunk, key).each(lambda value: value is False)
                if large.any():
                    self._note_memory(chunk, key, large)
                passed &= ~large
        self.passed += int(passed.sum())
        return passed

    def _checks(self) -> list[Address]:
        book = self._snapshot.book
        names = [name.lower() for each in book.state.workloads if (name := each.name_of(_CHECK))]
        return [Address(*book.names[name][:3]) for name in names if name in book.names]

    def _fact(self, chunk: Chunk, key: str | None) -> Vector:
        """In base units; blank where the Summary has no such row."""
        if not key or not (cell := self._snapshot.book.summary.fact_cells.get(key)):
            return Vector.uniform(None).spread((chunk.count,))
        found = chunk.value(cell[0])
        return Vector(found.numbers * cell[1], found.codes, found.others)

    def _note_memory(self, chunk: Chunk, key: str, large: Mask) -> None:
        self.too_large += int(large.sum())
        for workload in (each for each in self._snapshot.state.workloads if each.key_of(FITS) == key):
            needs, has = (self._fact(chunk, workload.key_of(k)).numbers for k in ("memory_per_device", "usable_memory"))
            if (over := large & (needs > has)).any():
                least = min(zip(needs[over].tolist(), has[over].tolist(), strict=True))
                self.least_memory = min(least, self.least_memory or least)

    def _left_out(self, chunk: Chunk) -> Floats:
        """Infinite where nothing has a time."""
        if self._snapshot.on_calculator:
            check = chunk.value(Address(CALCULATOR, RESULT_ROWS["check"], 1))
            return np.where(check.each(lambda value: value == _OK), 0.0, math.inf)
        timed = ~np.isnan(results.read(self._snapshot, chunk, TIME))
        return np.where(timed, chunk.named("workload_left_out").numbers, math.inf)

    def count(self, numbers: Rows, chunk: Chunk, passed: Mask) -> None:
        """A candidate that leaves out more rows than another does less work, and must not win by that."""
        if not passed.any():
            return
        left_out = np.where(passed, self._left_out(chunk), math.inf)
        if (fewest := float(left_out.min())) < self.tally.left_out:
            self.tally = Tally(self._problem, fewest)
        if fewest == self.tally.left_out < math.inf:
            whole, problem = left_out == fewest, self._problem
            wanted = dict.fromkeys([*problem.deciding, problem.x.measure, problem.y.measure])
            needed, own = self._devices(chunk)
            readings = {each: self._read(chunk, each)[whole] for each in wanted}
            self.tally.add(numbers[whole], readings, (needed[whole], own[whole]))

    def _read(self, chunk: Chunk, measure: Measure) -> Floats:
        return np.full(chunk.count, math.nan) if measure in self.lacks else results.read(self._snapshot, chunk, measure)

    def _devices(self, chunk: Chunk) -> tuple[Floats, Floats]:
        """Those needed in all, and those of one copy. A workload that is given a demand says how many meet it."""
        own = np.nan_to_num(chunk.named("workload_devices").numbers, nan=1.0)
        needed, workloads = own, list[Workload](self._snapshot.state.workloads)
        expects = any(each.kind.startswith(EXPECTED) for each in self._problem.deciding)
        for kind in (_NEEDED, EXPECTED + _NEEDED) if expects else (EXPECTED + _NEEDED, _NEEDED):
            for key in keys_of(workloads, kind):
                said = self._fact(chunk, key).numbers
                needed = np.where(np.isnan(said), needed, said)
        return needed, own

    def points(self, candidates: Sequence[int]) -> Iterator[dict[int, Point]]:
        """In full, some at a time. Only a snapshot has the totals of the Calculator's kernel."""
        numbers, one_by_one = np.unique(candidates), self._snapshot.on_calculator
        size = self._batch.chunk_size(one_by_one)
        for some in np.split(numbers, range(size, len(numbers), size)):
            vectors = vectors_at(self._problem.inputs, some)
            yield dict(zip(some.tolist(), self._points(self._batch.chunk(vectors, one_by_one), vectors), strict=True))

    def _points(self, chunk: Chunk, vectors: Sequence[Vector]) -> Iterator[Point]:
        problem, qualifies = self._problem, np.ones(chunk.count, bool)
        readings = {each: self._read(chunk, each) for each in problem.measures}
        for limit in problem.limits:
            qualifies &= limit.holds(readings[limit.measure])
        values = {each.key: vector.objects() for each, vector in zip(problem.inputs, vectors, strict=True)}
        devices = self._devices(chunk)[0]
        for at, tried in enumerate(chunk):
            yield Point(
                self.column,
                self.machine,
                {key: column[at] for key, column in values.items()},
                {measure: float(column[at]) for measure, column in readings.items()},
                float(devices[at]),
                bool(qualifies[at]),
                results.totals_of(self._snapshot, tried),
                tried.facts(),
            )


def try_all(state: State, problem: Problem, trials: Sequence[Trial]) -> Iterator[float]:
    """Yields the share that is done. The machines take turns at each chunk, which gives them the same kernels.

    Where only some of a chunk pass their check and fit, those wait until there are enough to fill one.
    """
    count, size = count_of(problem.inputs), min(trial.chunk_size for trial in trials)
    may_wait, alike, waiting = all(trial.on_arrays for trial in trials), not varying(state), np.empty(0, np.intp)

    def screened(numbers: Rows) -> list[tuple[Trial, Chunk, Mask]]:
        vectors, shared = vectors_at(problem.inputs, numbers), Shared() if alike else None
        return [(trial, chunk := trial.chunk(vectors, shared), trial.screen(chunk)) for trial in trials]

    def counted(numbers: Rows, turns: list[tuple[Trial, Chunk, Mask]], done: float) -> Iterator[float]:
        while turns:
            yield done
            trial, chunk, passed = turns.pop()
            trial.count(numbers, chunk, passed)

    for start in range(0, count, size):
        yield start / count
        turns = screened(numbers := np.arange(start, min(start + size, count)))
        anywhere = np.any([passed for *_, passed in turns], axis=0)
        if may_wait and not anywhere.all():
            waiting = np.concatenate([waiting, numbers[anywhere]])
        else:
            yield from counted(numbers, turns, start / count)
        while len(waiting) >= (size if start + size < count else 1):
            numbers, waiting = waiting[:size], waiting[size:]
            yield from counted(numbers, screened(numbers), start / count)
