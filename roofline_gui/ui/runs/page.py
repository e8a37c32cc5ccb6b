"""The Runs sheet: the document's runs, and every kernel of the two that are compared."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QAbstractItemView

from roofline_gui.analysis.runs import changes
from roofline_gui.analysis.runs.tables import Lines, kernel_grid, lines_of, run_grid
from roofline_gui.analysis.steps import Steps
from roofline_gui.document.history import edits
from roofline_gui.document.machine_edits import pick_measured_machine
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.ui.answers.lettering import scaled
from roofline_gui.ui.compare.panel import Panel, button, line_of
from roofline_gui.ui.compare.table import EMPTY, GridView
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.runs import commands
from roofline_gui.ui.session import Session

_RUNS_IN_VIEW = 5
_NOT_COMPARED = {
    True: "Select a run, and choose Compare with.",
    False: "A table cannot be compared with the Calculator's kernel.",
}


class RunsPage(Panel[Snapshot]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAccessibleName("Runs")
        self._lines: Lines | None = None
        self.runs, self.kernels = GridView("Runs"), GridView("Kernels before and after")
        self.runs.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        for view in (self.runs, self.kernels):
            view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
            view.selectionModel().selectionChanged.connect(self._enable)
        self.runs.source.typed.connect(self._rename)
        self.kernels.selectionModel().selectionChanged.connect(self._share_selection)
        session.committing.connect(self.runs.commit)
        self.add = button(
            "Add next run…", "Read a file as the latest run.", partial(commands.add_from_file, session, True)
        )
        self.compare = button("Compare with", "Compare the table with the selected run.", self._compare)
        self.rename = button("Rename", "Give the selected run another name.", self._edit_name)
        self.machine = button("Machine…", "Say which machine the selected run was measured on.", self._set_machine)
        self.earlier = button("Move up", "Put the selected run before the one above it.", self._move_up)
        self.remove = button("Remove", "Take the selected run out of the document.", self._remove)
        self.pair = button("Pair…", "Join kernels that have changed their names.", partial(commands.pair, session))
        self.unpair = button("Unpair", "The selected kernels are not the same in both runs.", self._unpair)
        self.headline = plain_label(wrap=True)
        self.headline.setFont(scaled(self.font(), 1, True))
        selected = self.compare, self.rename, self.machine, self.earlier, self.remove
        self.body.addLayout(line_of(self.add, None, *selected))
        self.body.addWidget(self.runs)
        self.body.addLayout(line := line_of(self.headline, self.pair, self.unpair))
        line.setStretch(0, 1)
        self.body.addWidget(self.kernels, 1)
        self.setFocusProxy(self.runs)

    def work(self) -> Steps[Snapshot]:
        yield 0.0
        return self.session.snapshot

    def present(self) -> None:
        snapshot = self.result
        diff = snapshot.diff if snapshot else None
        self._lines = lines_of(diff, by_change=True) if diff else None
        self.runs.show_grid(runs := run_grid(snapshot) if snapshot else EMPTY)
        row = self.runs.verticalHeader().defaultSectionSize()
        self.runs.setFixedHeight(
            self.runs.horizontalHeader().sizeHint().height() + row * min(runs.rows, _RUNS_IN_VIEW) + 4
        )
        self.kernels.show_grid(kernel_grid(diff, self._lines) if diff and self._lines else EMPTY)
        self.headline.setText(changes.headline(diff) if diff else _NOT_COMPARED[self.session.state.before is None])
        self.notes.say(*(changes.cautions(diff) if diff else ()))
        self._enable()

    @property
    def _selected(self) -> int | None:
        """The line of the selected run. The table's is the last."""
        return next(iter(self.runs.selected_rows().tolist()), None)

    def _index(self, line: int | None) -> int | None:
        return line if line is not None and line < len(self.session.state.earlier_runs) else None

    def _pairs_selected(self) -> list[int]:
        """Their rows in the earlier run."""
        if self._lines is None:
            return []
        before, after = (rows[self.kernels.selected_rows()] for rows in self._lines[:2])
        rows: list[int] = before[(before >= 0) & (after >= 0)].tolist()
        return rows

    def _enable(self) -> None:
        index = self._index(self._selected)
        self.compare.setEnabled(index not in (None, self.session.state.before_index))
        self.rename.setEnabled(self._selected is not None)
        self.machine.setEnabled(self._selected is not None)
        self.earlier.setEnabled(bool(index))
        self.remove.setEnabled(index is not None)
        self.pair.setEnabled(commands.can_pair(self.session))
        self.unpair.setEnabled(bool(self._pairs_selected()))

    def _share_selection(self) -> None:
        if self._lines is not None and not self.session.snapshot.on_calculator:
            rows = self._lines.after[self.kernels.selected_rows()]
            self.session.select(np.sort(rows[rows >= 0]), by=self)

    def _compare(self) -> None:
        commands.compare_with(self.session, self._index(self._selected))

    def _edit_name(self) -> None:
        self.runs.setCurrentIndex(cell := self.runs.source.index(self._selected or 0, 0))
        self.runs.edit(cell)

    def _rename(self, line: int, _column: int, name: str) -> None:
        self.session.apply("Rename Run", lambda state: edits.rename_run(state, self._index(line), name))

    def _set_machine(self) -> None:
        from roofline_gui.ui.importing.machine_question import choose_machine
        from roofline_gui.ui.machines.updating import apply_with_presets

        session, index = self.session, self._index(self._selected)
        name = session.snapshot.run.name if index is None else session.state.earlier_runs[index].name
        if (machine := choose_machine(session.window, f"“{name}”")) is None:
            return
        if index is None:
            apply_with_presets(session, "Pick Machine", [machine], partial(pick_measured_machine, machine=machine))
        else:
            session.apply("Run's Machine", lambda state: edits.set_run_machine(state, index, machine))

    def _move_up(self) -> None:
        index = self._index(self._selected)
        if index and self.session.apply("Move Run", lambda state: edits.move_earlier(state, index)):
            self.runs.selectRow(index - 1)

    def _remove(self) -> None:
        if (index := self._index(self._selected)) is not None:
            self.session.apply("Remove Run", lambda state: edits.remove_run(state, index))

    def _unpair(self) -> None:
        if diff := self.session.snapshot.diff:
            parted = dict.fromkeys((diff.before.labels[row] for row in self._pairs_selected()), "")
            self.session.apply("Unpair Kernels", lambda state: edits.pair(state, parted))
