"""The Scenarios tab: the machines side by side, in total or kernel by kernel."""

from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex, Qt, QTimer
from PySide6.QtWidgets import QMenu, QPushButton, QScrollBar

from roofline_gui.analysis.comparison import Comparison, comparing
from roofline_gui.analysis.grids import Entry, Grid, Tone, comparison_rows, kernel_grid, scenario_headers
from roofline_gui.analysis.scenarios import WhatIf, duplicate_scenario, remove_scenario, set_baseline
from roofline_gui.analysis.steps import Steps
from roofline_gui.chart.overlay import Overlay
from roofline_gui.core.kernels import Rows
from roofline_gui.core.precision import fall_back, precision_label
from roofline_gui.document.cells import entry_text, read_entry
from roofline_gui.document.edits import type_into
from roofline_gui.document.own_values import own_values, with_own_values
from roofline_gui.document.state import State
from roofline_gui.document.workloads import Role
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Action, fill_menu, literal
from roofline_gui.ui.compare.commands import add_presets, make_what_if, what_if_actions
from roofline_gui.ui.compare.fields import KeyedComboBox
from roofline_gui.ui.compare.panel import Panel, button, line_of
from roofline_gui.ui.compare.table import EMPTY, GridView
from roofline_gui.ui.messages import tooltip
from roofline_gui.ui.session import Session

TOTALS, KERNELS, FLIPS = "totals", "kernels", "flips"
_INPUTS = {
    "price": "Price per hour",
    "precision": "Precision",
    "peak": "Peak (TFLOP/s)",
    "bandwidth.memory": "Bandwidth (TB/s)",
    "bytes_factor": "Factor on bytes",
}
"""Cells of the Machines sheet that can be typed into here too."""


class ScenarioPanel(Panel[Comparison]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chosen_id = self._chosen_title = ""
        self._rows: Rows = np.empty(0, np.intp)
        self._sorted_by: int | None = None
        self._scenarios = 0
        self.add = button("Add machines…", "Add presets to the comparison.", partial(add_presets, session))
        self.duplicate = button("Duplicate", "Copy the selected machine, to change its figures.", self._duplicate)
        self.baseline = button("Make baseline", "Compare the others with the selected machine.", self._make_baseline)
        self.remove = button("Remove", "Remove the selected machine from the document.", self._remove)
        self.what_if = QPushButton("What if")
        self.what_if.setToolTip(tooltip("Add the selected machine again, with one thing changed."))
        self.what_if.setMenu(menu := QMenu(self.what_if))
        own = Action(
            "Each Has Its &Own",
            enabled=lambda: len(session.state.machines) > 1 and bool(self._own_value_actions()),
            children=self._own_value_actions,
        )
        fill_menu(menu, [*what_if_actions(self._add), None, own])
        self.showing = KeyedComboBox("What to show", self._show_kernels)
        self.showing.stretch(least=6)
        self.summary, self.kernels = GridView("Scenarios", frozen=True), GridView("Kernels", frozen=True)
        self.summary.source.header_letters = 12
        self.summary.source.typed.connect(self._type)
        self.summary.selectionModel().currentChanged.connect(self._choose)
        self.kernels.selectionModel().selectionChanged.connect(self._select_kernels)
        header = self.kernels.horizontalHeader()
        header.sectionPressed.disconnect()
        header.sectionClicked.connect(self._sort)
        self.kernels.hide()
        self.body.addLayout(line_of(self.add, self.what_if, self.duplicate, self.baseline, self.remove, self.showing))
        self.body.addWidget(self.summary, 1)
        self.body.addWidget(self.kernels, 1)
        session.committing.connect(self.summary.commit)

    @property
    def chosen(self) -> int:
        """The column of the Machines sheet that the buttons act on: the selected one, or else the baseline."""
        ids = [scenario.base.id for scenario in self.session.state.machines]
        return ids.index(self._chosen_id) if self._chosen_id in ids else self._baseline

    @property
    def _baseline(self) -> int:
        return self.result.columns[0] if self.result else self.session.state.baseline

    def work(self) -> Steps[Comparison]:
        return comparing(self.session.snapshot)

    def present(self) -> None:
        self._enable()
        if self.result is None:
            for view in (self.summary, self.kernels):
                view.show_grid(EMPTY)
            return
        comparison = self.result
        rows = [*comparison_rows(comparison), *(self._input_row(comparison, key) for key in _INPUTS)]
        for row, name in enumerate(comparison.outcomes[0].values):
            rows[row][1:] = map(partial(self._value_entry, name), comparison.columns, rows[row][1:])
        self.summary.show_grid(Grid.of(["", *scenario_headers(comparison)], rows))
        if self.session.state.machines[self.chosen].base.id == self._chosen_id:
            row = next((row for row, entries in enumerate(rows) if entries[0].text == self._chosen_title), 0)
            place = self.summary.source.index(row, 1 + comparison.columns.index(self.chosen))
            if place != self.summary.currentIndex():
                self.summary.setCurrentIndex(place)
        flips = int(np.count_nonzero(np.any(comparison.flips, axis=0)))
        choices = {TOTALS: "Totals", KERNELS: "Each kernel", FLIPS: f"Changed verdicts ({flips:,})"}
        self.showing.offer(choices, self.showing.key or TOTALS)
        self._show_kernels()
        notes = comparison.all_notes
        if comparison.on_calculator:
            notes.append("The Kernels sheet is empty, so the workload is the Calculator's kernel.")
        self.notes.say(*notes)
        grown, self._scenarios = 0 < self._scenarios < len(comparison.columns), len(comparison.columns)
        if grown:
            # The tables know their widths only once they are laid out.
            QTimer.singleShot(0, self, self._show_last_column)

    def _show_last_column(self) -> None:
        for view in (self.kernels, self.summary):
            view.doItemsLayout()
            view.horizontalScrollBar().triggerAction(QScrollBar.SliderAction.SliderToMaximum)

    def overlay(self) -> Overlay:
        return Overlay(tuple(range(len(self.session.state.machines))))

    def _address(self, key: str, index: int) -> Address:
        machine, precision, _ = self.session.snapshot.setups[index]
        figure = f"peak.{fall_back(precision, machine.peaks) or precision}" if key == "peak" else key
        return self.session.snapshot.book.machines.address(figure, index)

    def _input_row(self, comparison: Comparison, key: str) -> list[Entry]:
        snapshot = self.session.snapshot

        def entry(index: int) -> Entry:
            address = self._address(key, index)
            spec, text, fault = snapshot.book.spec(address), snapshot.text(address), snapshot.fault(address)
            typed = entry_text(snapshot.book.cell(address), spec)
            if key == "precision" and not text:
                return Entry(precision_label(snapshot.setups[index].precision), Tone.MUTED, spec.help, typed=typed)
            help = fault or f"{spec.title}, {address}. {snapshot.book.machines.source(*address[1:])}"
            return Entry(text, Tone.FAULT if fault else Tone.INPUT, help, typed=typed)

        return [Entry(_INPUTS[key], help="The same cells as on the Machines sheet."), *map(entry, comparison.columns)]

    def _parameter(self, name: str) -> Address:
        return Address(*self.session.snapshot.book.parameters.names()[name][:3])

    def _value_entry(self, name: str, index: int, shown: Entry) -> Entry:
        state, book, address = self.session.state, self.session.snapshot.book, self._parameter(name)
        own = own_values(state, index)
        typed = entry_text(own.get(name, book.cell(address)), book.spec(address))
        if index == state.active:
            return Entry(shown.text, Tone.INPUT, "The active machine's value is on the Parameters sheet.", typed=typed)
        if name in own:
            return Entry(shown.text, Tone.INPUT, "Its own value. Delete it to follow the active machine.", typed=typed)
        return Entry(shown.text, Tone.MUTED, "It follows the active machine. Type a value of its own.", typed="")

    def _type(self, row: int, column: int, text: str) -> None:
        if self.result is None:
            return
        index, names = self.result.columns[column - 1], list(self.result.outcomes[0].values)
        if row < len(names):
            spec = self.session.snapshot.book.spec(self._parameter(names[row]))
            self.session.apply("Typing", lambda s: with_own_values(s, index, {names[row]: read_entry(text, spec)}))
        else:
            address = self._address(list(_INPUTS)[row - self.summary.source.grid.rows], index)
            self.session.apply("Typing", lambda state: type_into(state, address, text), address)

    def _own_value_actions(self) -> list[Action]:
        def set_apart(name: str, state: State) -> State:
            cell = self.session.snapshot.book.cell(self._parameter(name))
            for index in range(len(state.machines)):
                state = with_own_values(state, index, {name: own_values(state, index).get(name, cell)})
            return state

        state = self.session.state
        derived = {p.name for each in state.workloads for p in each.parameters if p.role is Role.DERIVED}
        return [
            Action(literal(name), partial(self.session.apply, f"Own values of {name}", partial(set_apart, name)))
            for name in self.session.snapshot.book.parameters.defined
            if name not in derived
        ]

    def _show_kernels(self) -> None:
        if (comparison := self.result) is None:
            return
        self.summary.setVisible(self.showing.key == TOTALS)
        self.kernels.setVisible(self.showing.key != TOTALS)
        shown = np.any(comparison.flips, axis=0) if self.showing.key == FLIPS else ~comparison.kernels.empty
        rows = np.flatnonzero(shown)
        column = self._sorted_by if self._sorted_by and self._sorted_by <= len(comparison.times) else 0
        if column:
            rows = rows[np.argsort(-comparison.times[column - 1].total_time[rows], kind="stable")]
        header = self.kernels.horizontalHeader()
        header.setSortIndicatorShown(column > 0)
        header.setSortIndicator(column, Qt.SortOrder.DescendingOrder)
        if not np.array_equal(rows, self._rows):
            self.kernels.show_grid(EMPTY)
        self._rows = rows
        self.kernels.show_grid(kernel_grid(comparison, rows))

    def _sort(self, column: int) -> None:
        """By a scenario's times, longest first. A second click brings back the table's order."""
        self._sorted_by = None if column == self._sorted_by else column
        self._show_kernels()

    def _select_kernels(self) -> None:
        if self.result is not None and not self.result.on_calculator:
            self.session.select(np.sort(self._rows[self.kernels.selected_rows()]), self)

    def _choose(self, cell: QModelIndex) -> None:
        if self.result is not None and cell.column() > 0:
            self._chosen_id = self.session.state.machines[self.result.columns[cell.column() - 1]].base.id
            self._chosen_title = cell.siblingAtColumn(0).data()
            self._enable()

    def _enable(self) -> None:
        self.baseline.setEnabled(self.chosen != self._baseline)
        self.remove.setEnabled(len(self.session.state.machines) > 1)

    def _add(self, what_if: WhatIf) -> None:
        make_what_if(self.session, self.chosen, what_if)

    def _duplicate(self) -> None:
        self.session.apply("Duplicate machine", lambda state: duplicate_scenario(state, self.chosen))

    def _make_baseline(self) -> None:
        self.session.apply("Choose the baseline", lambda state: set_baseline(state, self.chosen))

    def _remove(self) -> None:
        self.session.apply("Remove machine", lambda _: remove_scenario(self.session.snapshot, self.chosen))
