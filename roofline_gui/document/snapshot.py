"""A state with all its values. It does not change once it is complete, so any thread may read it."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import numpy as np

from roofline_gui.core import explain
from roofline_gui.core.kernels import Floats, Kernels, Mask, Rows, Texts
from roofline_gui.core.roofline import Results, Status
from roofline_gui.core.units import MS
from roofline_gui.core.workload import Pool, Totals, totals
from roofline_gui.document import row_remarks
from roofline_gui.document.book import Book
from roofline_gui.document.built.pools import separate_pools
from roofline_gui.document.cell_values import CellValues
from roofline_gui.document.cells import Quantity, Spec, Use, input_fault, show
from roofline_gui.document.currency import currency_of
from roofline_gui.document.dependencies import Key, Program, cycle_from
from roofline_gui.document.machine_rows import Setup, set_up
from roofline_gui.document.runs import by_table_row
from roofline_gui.document.sheets.base import Objects, ValueAt
from roofline_gui.document.sheets.calculator import CALCULATOR_KERNEL
from roofline_gui.document.sheets.kernels import GAIN
from roofline_gui.document.state import KERNELS, State
from roofline_gui.formula.address import Address
from roofline_gui.formula.values import CIRCULAR, CellError, Value

if TYPE_CHECKING:
    from roofline_gui.document.history.diff import Diff
    from roofline_gui.document.history.sides import Side

__all__ = ["CALCULATOR_KERNEL", "Snapshot"]

_CYCLE_SHOWN = 12


def totals_in(book: Book, value_at: ValueAt, results: Results, rows: Rows | None = None) -> Totals:
    """`Snapshot.totals_of`, for any values of a book's cells."""
    return totals(
        results, *book.summary.overlap_and_devices(value_at), rows, _pools_in(book, value_at, results.kernels)
    )


def _pools_in(book: Book, value_at: ValueAt, kernels: Kernels) -> list[Pool]:
    def named(name: str) -> Value:
        return value_at(Address(*book.names[name.lower()][:3]))

    return separate_pools(book.state, named, book.summary.overlap_and_devices(value_at)[1], kernels.group)


class Snapshot:
    def __init__(
        self,
        book: Book,
        values: Mapping[Key, Mapping[int, Value]],
        programs: Mapping[Key, Program],
        kernels: Kernels,
        earlier: "Snapshot | None" = None,
    ) -> None:
        self.book, self.state = book, book.state
        self.values = values
        """The results of the formulas that the engine evaluates, by column and row."""
        self.programs = programs
        self._by_table_row: dict[int, tuple[Mapping[int, Value], Mapping[int, Value]]] = {}
        self.kernels = kernels
        self.setups = [self._set_up(index) for index in range(len(self.state.machines))]
        """Each column of the Machines sheet."""
        self.machine, self.precision, _ = setup = self.setups[self.state.active]
        here = self.state.measured_here(self.state.active)
        unchanged = earlier and earlier.kernels is kernels and earlier.setups[earlier.state.active] == setup
        self.results: Results = (
            earlier.results
            if earlier and unchanged and earlier.results.measured_here == here
            else Results(kernels, *setup, here)
        )
        """The Kernels sheet on the active machine: the same object as before where an edit leaves it alone."""

    def _set_up(self, index: int) -> Setup:
        sheet, scenario = self.book.machines, self.state.machines[index]
        setup = set_up(scenario, sheet.precision(index), lambda key: self.value(sheet.address(key, index)))
        if "price" not in scenario.cells:
            return setup
        return setup._replace(machine=replace(setup.machine, currency=currency_of(self.state, index)))

    def viewed_as(self, state: State) -> "Snapshot":
        """The same values, for a state that differs only in its views and formats."""
        other = copy(self)
        other.book, other.state = Book(state), state
        return other

    # Cells.

    def value(self, address: Address) -> Value:
        return CellValues(self.book, self.values, self).value(address)

    def column(self, name: str, column: int, rows: Rows) -> Objects:
        """The values of many cells of one column, in the order of `rows`."""
        sheet = self.book.kernels
        if name != KERNELS or column >= sheet.columns:
            return np.array([self.value(Address(name, row, column)) for row in rows.tolist()], object)
        values = np.where(rows == 0, np.array(sheet.cell(0, column), object), np.array(None))
        body = (rows > 0) & (rows < sheet.rows)
        if sheet.specs[column].use is Use.RESULT:
            values[body] = sheet.computed(self, column, rows[body])
        else:
            values[body] = sheet.table[sheet.keys[column]].values(self.formula_results(column), rows[body] - 1)
        return values

    def formula_results(self, column: int) -> Mapping[int, Value]:
        """What the formulas in a column of the Kernels sheet give, by the table's row."""
        results = self.values.get((KERNELS, column), {})
        if column not in self._by_table_row or self._by_table_row[column][0] is not results:
            self._by_table_row[column] = results, by_table_row(results)
        return self._by_table_row[column][1]

    def text(self, address: Address, value: Value = None) -> str:
        """What the cell shows. A caller that has its value can spare looking it up."""
        spec = self.book.spec(address)
        if spec.editable and isinstance(cell := self.book.cell(address), Quantity):
            return cell.text
        return show(self.value(address) if value is None else value, spec.style)

    @staticmethod
    def is_faulty(value: Value, spec: Spec) -> bool:
        return isinstance(value, CellError) or input_fault(value, spec) is not None

    def fault(self, address: Address) -> str | None:
        """What is wrong with a cell, in a sentence."""
        value, spec = self.value(address), self.book.spec(address)
        if isinstance(value, CellError):
            home = spec.home or address
            error = self.value(home)
            return self._explain(home, error if isinstance(error, CellError) else value)
        cause = input_fault(value, spec)
        return cause and f"{spec.title} ({address.local}) {cause}."

    def _explain(self, address: Address, error: CellError) -> str:
        def is_circular(other: Address) -> bool:
            return isinstance(value := self.value(other), CellError) and value.code == CIRCULAR

        loop = cycle_from(address, self.programs, is_circular) if error.code == CIRCULAR else []
        if not loop:
            return f"{error.code} {error.reason}"
        cells = [each.local if each.sheet == address.sheet else str(each) for each in loop]
        shown = cells if len(cells) <= _CYCLE_SHOWN else [*cells[:_CYCLE_SHOWN], "…"]
        return f"{error.code} Circular reference: {' → '.join([*shown, cells[0]])}. {error.detail}".rstrip()

    def named(self, name: str) -> Value:
        """The value of a parameter, or of another name for one cell."""
        return self.value(Address(*self.book.names[name.lower()][:3]))

    # The Calculator.

    @cached_property
    def on_calculator(self) -> bool:
        """Whether the workload is the Calculator's kernel. It is while no row of the table has a name or a figure."""
        return bool(self.kernels.empty.all())

    @cached_property
    def calculator_faults(self) -> list[str]:
        """Why the Calculator's inputs are invalid; empty where they are fine."""
        return self.book.calculator.faults(self.fault)

    @cached_property
    def calculator(self) -> Results:
        """The Calculator's kernel, as a table of one row. The factor on bytes is for the Kernels sheet only."""
        kernel = self.book.calculator.kernel(self.value, valid=not self.calculator_faults)
        return Results(kernel, self.machine, self.precision, measured_here=self.results.measured_here)

    @property
    def calculator_problem(self) -> str | None:
        return " ".join(self.calculator_faults) or explain.problem(self.calculator, 0)

    @property
    def calculator_remarks(self) -> str:
        """Its problem, and whatever else is worth knowing about the Calculator's kernel."""
        others = (text for text, _ in row_remarks.found(self.calculator, self.measured_elsewhere))
        return " ".join(filter(None, [self.calculator_problem, *others]))

    # The workload.

    def results_on(self, index: int) -> Results:
        """The Kernels sheet on the machine in another column."""
        if index == self.state.active:
            return self.results
        return Results(self.kernels, *self.setups[index], self.state.measured_here(index))

    def totals_of(self, results: Results, rows: Rows | None = None) -> Totals:
        """At this document's overlap, and with each workload on its own devices."""
        if results.kernels.group is not self.kernels.group:
            return totals_in(self.book, self.value, results, rows)
        return totals(results, *self.book.summary.overlap_and_devices(self.value), rows, self._pools)

    @cached_property
    def _pools(self) -> list[Pool]:
        """Advice asks for many totals, and finding the pools' rows takes longer than any of them."""
        return _pools_in(self.book, self.value, self.kernels)

    @cached_property
    def totals(self) -> Totals:
        return self.totals_of(self.results)

    @cached_property
    def run(self) -> "Side":
        """The workload, as the latest of the document's runs."""
        from roofline_gui.document.history.sides import Side

        results = self.calculator if self.on_calculator else self.results
        sums = totals(results) if self.on_calculator else self.totals
        owner = None if results.measured_here else self.state.measured_on
        return Side(self.state.run, results, sums, owner.name if owner else "")

    def diff_with(self, index: int) -> "Diff":
        """From one of the earlier runs to the workload."""
        from roofline_gui.document.history.diff import diff_with

        return diff_with(self.state.earlier_runs, index, self.run, self.setups[self.state.active])

    @cached_property
    def diff(self) -> "Diff | None":
        """From the run that is chosen as before, where one is. The Calculator's kernel is no run of a table."""
        index = self.state.before_index
        if index is None or self.state.earlier_runs[index].of_calculator != self.on_calculator:
            return None
        return self.diff_with(index)

    def since_before(self, key: str) -> Floats:
        """One of the table's columns `SINCE_BEFORE`, in its unit."""
        if self.diff is None or self.on_calculator:
            return np.full(len(self.kernels), np.nan)
        return self.diff.speedups if key == GAIN else self.diff.time_before / MS.scale

    def facts(self) -> dict[str, float | str | bool | None]:
        """The Summary's keyed rows, in base units."""
        return self.book.summary.facts(self.value)

    # What there is to say about the table's rows.

    def problem(self, row: int) -> str | None:
        """Why a row of the table, counted from 0, has no verdict that can be relied on."""
        return explain.problem(self.results, row, lambda key: self.book.kernels.unreadable(row, key, self.value))

    @cached_property
    def has_problem(self) -> Mask:
        results = self.results
        return (results.status >= Status.INVALID) | (results.classified & self.kernels.undercounted)

    @property
    def measured_elsewhere(self) -> str | None:
        """Why share of roof and headroom are blank, where they are for belonging to another machine."""
        if self.results.measured_here or self.state.measured_on is None:
            return None
        return f"Measured on {self.state.measured_on.name}, so it has no share of roof or headroom here."

    def remarks(self, rows: Rows) -> Texts:
        """The problem and the other remarks of each of some rows of the table."""
        problems = {index: self.problem(int(rows[index])) for index in np.flatnonzero(self.has_problem[rows]).tolist()}
        return row_remarks.joined(len(rows), problems, row_remarks.found(self.results, self.measured_elsewhere, rows))

    @cached_property
    def has_remarks(self) -> Mask:
        found = row_remarks.found(self.results, self.measured_elsewhere)
        return reduce(np.logical_or, (holds for _, holds in found), self.has_problem)
