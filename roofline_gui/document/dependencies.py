"""Which cells formulas read. The engine cannot see through numpy, so loops through a result are found here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from roofline_gui.core.kernels import Mask, Rows
from roofline_gui.document.array_runs import ArrayRun, overlaps
from roofline_gui.document.book import Book
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.runs import WithRuns
from roofline_gui.document.sheets.base import FormulaColumn
from roofline_gui.document.state import KERNELS, SHEETS
from roofline_gui.formula.address import Address, Area
from roofline_gui.formula.compile import Compiled, compile_formula
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import CIRCULAR, CellError

Key = tuple[str, int]
"""A sheet and one of its columns."""

_ALWAYS = frozenset(SHEETS)
_CHAIN_LIMIT = 200
"""Past this many steps a whole column counts as reached, so that a running total cannot take quadratic time."""

_READS_RESULT = CellError(CIRCULAR, "Circular reference: this input depends on a result, which depends on the inputs.")
_READS_MACHINE = CellError(
    "#REF!", "Kernel inputs and parameters may not depend on the machine, since they must suit any. Use a spare cell."
)


class _Span(NamedTuple):
    """What some formulas read in one stretch of columns."""

    sheet: str
    left: int
    right: int
    readers: Rows
    """Each is an index into the rows of their `Reads`."""
    top: Rows
    """For each reader, or one for them all; likewise `bottom`."""
    bottom: Rows

    def covers(self, key: Key) -> bool:
        return self.sheet == key[0] and self.left <= key[1] <= self.right


class Reads:
    """What the formulas in some ascending `rows` of a column read."""

    def __init__(self, key: Key, rows: Rows, spans: Sequence[_Span]) -> None:
        self.key, self.rows, self.spans = key, rows, spans

    def reads(self, key: Key) -> Iterator[tuple[Rows, Rows, Rows]]:
        """The readers of a column, with the top and bottom rows that they read."""
        return ((span.readers, span.top, span.bottom) for span in self.spans if span.covers(key))

    def reads_any(self, keys: Iterable[Key]) -> bool:
        return any(span.covers(key) for key in keys for span in self.spans)

    def _marked(self, hits: Iterable[tuple[Rows, Mask]]) -> Mask:
        found = np.zeros(len(self.rows), bool)
        for readers, hit in hits:
            if hit.any():
                found[readers if hit.all() else readers[hit]] = True
        return found

    def reading_areas(self, areas: Iterable[Area]) -> Mask:
        return self._marked(
            (span.readers, (span.top <= area.bottom) & (area.top <= span.bottom))
            for area in areas
            for span in self.spans
            if span.sheet == area.sheet and span.left <= area.right and area.left <= span.right
        )

    def reading_rows(self, key: Key, rows: Rows) -> Mask:
        return self._marked(
            (readers, rows.searchsorted(top) < rows.searchsorted(bottom, "right"))
            for readers, top, bottom in self.reads(key)
        )


class Program(Reads):
    """The formulas of one column: compiled for the general engine, but for those of its `runs`."""

    def __init__(
        self,
        key: Key,
        source: FormulaColumn,
        names: Mapping[str, Area],
        earlier: "Program | None",
        arrays: bool = True,
        progress: Progress = no_progress,
        sheets: frozenset[str] = _ALWAYS,
    ) -> None:
        self.source, self.names, self.sheets = source, names, sheets
        cells, offset = source
        self.runs: list[ArrayRun] = []
        formulas = dict(cells.singles if isinstance(cells, WithRuns) else cells)
        self._names_used: set[str] = set()
        self._sheets_used: set[str | None] = set()
        for run in cells.runs if isinstance(cells, WithRuns) else ():
            if (
                arrays
                and key[0] == KERNELS
                and (made := ArrayRun.of(run._replace(rows=run.rows + offset), key, names, sheets))
            ):
                self.runs.append(made)
                self._names_used.update(run.first.names())
                self._sheets_used.update(each.sheet for each in run.first.references())
            else:
                formulas.update(run.formulas())
        known = earlier._still_compiled(names) if earlier and earlier._reads_alike(sheets) else {}
        self._by_text: dict[str, tuple[Formula, Compiled]] = {}
        self.compiled: dict[int, Compiled] = {}
        spans: dict[tuple[str, int, int], list[tuple[int, int, int]]] = {}
        for index, row in enumerate(sorted(formulas)):
            if not index % 256:
                progress(index / len(formulas))
            formula = formulas[row]
            entry = known.get(formula.text) or (formula, compile_formula(formula, key[0], names, sheets))
            _, self.compiled[row + offset] = self._by_text[formula.text] = entry
            self._names_used.update(entry[0].names())
            if "!" in formula.text:
                self._sheets_used.update(each.sheet for each in entry[0].references())
            for sheet, top, left, bottom, right in entry[1].reads:
                spans.setdefault((sheet, left, right), []).append((index, top, bottom))
        self.volatile = any(compiled.volatile for compiled in self.compiled.values())
        rows = np.fromiter(self.compiled, np.intp)
        super().__init__(key, rows, [_Span(*span, *np.array(reads, np.intp).T) for span, reads in spans.items()])

    def _moved(self, names: Mapping[str, Area]) -> set[str]:
        return {name for name in self._names_used if names.get(name) != self.names.get(name)}

    def _reads_alike(self, sheets: frozenset[str]) -> bool:
        """Whether no sheet that its formulas name has come or gone."""
        return self._sheets_used.isdisjoint(sheets ^ self.sheets)

    def _still_compiled(self, names: Mapping[str, Area]) -> Mapping[str, tuple[Formula, Compiled]]:
        if moved := self._moved(names):
            return {text: entry for text, entry in self._by_text.items() if moved.isdisjoint(entry[0].names())}
        return self._by_text

    def is_for(self, source: FormulaColumn, names: Mapping[str, Area], sheets: frozenset[str] = _ALWAYS) -> bool:
        """Whether compiling these would give the same again."""
        if not self._reads_alike(sheets):
            return False
        new, old = source.cells, self.source.cells
        if isinstance(new, WithRuns) and isinstance(old, WithRuns):
            same = new.runs is old.runs and new.singles == old.singles
        else:
            same = new is old or (len(new) == len(old) and new == old)
        return same and source.offset == self.source.offset and (names is self.names or not self._moved(names))

    @cached_property
    def without_arrays(self) -> "Program":
        return Program(self.key, self.source, self.names, self, arrays=False, sheets=self.sheets)

    @cached_property
    def in_runs(self) -> Mask:
        """By the table's row."""
        held = np.zeros(len(self.source.cells.runs.which) if isinstance(self.source.cells, WithRuns) else 0, bool)
        for run in self.runs:
            held[run.rows - 1] = True
        return held

    def everything(self) -> Reads:
        """What all its formulas read, those of the runs included."""
        if not self.runs:
            return self
        marks = np.append(False, self.in_runs)
        marks[self.rows] = True
        places = np.cumsum(marks) - 1
        spans = [span._replace(readers=places[self.rows[span.readers]]) for span in self.spans]
        for run in self.runs:
            readers = places[run.rows]
            for (sheet, top, left, bottom, right), moves in run.reads:
                ends = [top + run.distances] * 2 if moves else np.array([[top], [bottom]])
                spans.append(_Span(sheet, left, right, readers, *ends))
        return Reads(self.key, np.flatnonzero(marks), spans)


def within(key: Key, rows: Rows, areas: Iterable[Area]) -> Mask:
    inside = np.zeros(len(rows), bool)
    for area in areas:
        if area.sheet == key[0] and area.left <= key[1] <= area.right:
            inside |= (area.top <= rows) & (rows <= area.bottom)
    return inside


def closure(start: Iterable[Key], keys: Iterable[Key], linked: Callable[[Key, set[Key]], bool]) -> set[Key]:
    """`start`, and every one of `keys` that is `linked` to those found so far."""
    found, newest = set(start), set(start)
    candidates = set(keys)
    while newest:
        newest = {key for key in candidates - found if linked(key, newest)}
        found |= newest
    return found


def watched_rows(programs: Mapping[Key, Program], book: Book) -> dict[Key, Rows]:
    """The cells in use that the general engine's formulas read, and that hold none of those themselves."""
    marks: dict[Key, Rows] = {}
    for program in programs.values():
        for name, left, right, _, top, bottom in program.spans:
            sheet = book[name]
            for column in range(left, min(right + 1, sheet.columns)):
                edges = marks.setdefault((name, column), np.zeros(sheet.rows + 1, np.intp))
                np.add.at(edges, np.minimum(top, sheet.rows), 1)
                np.add.at(edges, np.minimum(bottom + 1, sheet.rows), -1)
    watched = {}
    for key, edges in marks.items():
        read = np.cumsum(edges[:-1]) > 0
        if key in programs:
            read[programs[key].rows] = False
        watched[key] = np.flatnonzero(read)
    return watched


def forbidden(programs: Mapping[Key, Program], book: Book) -> dict[Key, dict[int, CellError]]:
    """The inputs whose formulas depend on a result, or on the machine where they may not."""
    results = [area for sheet in book for area in sheet.result_areas()]
    machine = [area for sheet in book for area in sheet.machine_areas()]
    inputs = [area for sheet in book for area in sheet.input_areas()]
    found: dict[Key, dict[int, CellError]] = {}
    reads = {key: program.everything() for key, program in programs.items()}
    for guarded, sources, error in ((inputs, machine, _READS_MACHINE), (inputs + machine, results, _READS_RESULT)):
        guards = {key: mask for key, each in reads.items() if (mask := within(key, each.rows, guarded)).any()}
        feeding = closure(guards, reads, lambda key, readers: any(reads[r].reads_any([key]) for r in readers))
        reached = reached_from([reads[key] for key in feeding], partial(Reads.reading_areas, areas=sources))
        for key, mask in guards.items():
            found.setdefault(key, {}).update(dict.fromkeys(reads[key].rows[mask & reached[key]].tolist(), error))
    return found


def reached_from(programs: Sequence[Reads], first: Callable[[Reads], Mask]) -> dict[Key, Mask]:
    """For each column, the formulas that `first` picks, and those that read them, directly or through others."""
    reached = {program.key: first(program) for program in programs}
    newest, steps = {key: mask.copy() for key, mask in reached.items()}, 0
    while fresh := [(p.key, p.rows[newest[p.key]]) for p in programs if newest[p.key].any()]:
        steps += 1
        for program in programs:
            found = np.any([program.reading_rows(key, rows) for key, rows in fresh], axis=0) & ~reached[program.key]
            newest[program.key] = ~reached[program.key] if steps > _CHAIN_LIMIT and found.any() else found
            reached[program.key] |= newest[program.key]
    return reached


def in_array_order(programs: Mapping[Key, Program]) -> tuple[dict[Key, Program], list[Key]]:
    """The programs, and their columns with runs, each after those that it depends on.

    A column's runs are worked out as one, so where they depend on themselves they go to the general engine.
    """
    kept = dict(programs)
    while True:
        before: dict[Key, set[Key]] = {key: set() for key, program in kept.items() if program.runs}
        for key in before:
            rows = np.flatnonzero(kept[key].in_runs) + 1
            reached = reached_from(list(kept.values()), partial(Reads.reading_rows, key=key, rows=rows))
            depending = [(key, rows), *((other, kept[other].rows[mask]) for other, mask in reached.items())]
            for later, earlier in before.items():
                areas = {area for run in kept[later].runs for area in run.areas}
                if any(overlaps(area, at, rows) for area in areas for at, rows in depending):
                    earlier.add(key)
        try:
            return kept, list(TopologicalSorter(before).static_order())
        except CycleError as error:
            kept |= {key: kept[key].without_arrays for key in error.args[1]}


def cycle_from(start: Address, programs: Mapping[Key, Program], circular: Callable[[Address], bool]) -> list[Address]:
    """The cells of the loop that `start` is on or depends on, in order; empty where there is none."""
    everything = {key: program.everything() for key, program in programs.items()}

    def precedents(address: Address) -> Iterator[Address]:
        own = programs[address.sheet, address.column]
        formula = own.source.cells[address.row - own.source.offset]
        for area in (
            own.compiled.get(address.row) or compile_formula(formula, address.sheet, own.names, own.sheets)
        ).reads:
            for (sheet, column), program in everything.items():
                if sheet == area.sheet and area.left <= column <= area.right:
                    first, last = np.searchsorted(program.rows, [area.top, area.bottom + 1])
                    yield from (Address(sheet, row, column) for row in program.rows[first:last].tolist())

    path: dict[Address, int] = {}
    address: Address | None = start
    while address is not None and address not in path:
        path[address] = len(path)
        address = next(filter(circular, precedents(address)), None)
    return [] if address is None else list(path)[path[address] :]
