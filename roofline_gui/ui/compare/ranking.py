"""The Ranking tab: every preset in order, for this workload."""

from PySide6.QtWidgets import QTableView

from roofline_gui.analysis.grids import ranking_grid
from roofline_gui.analysis.ranking import Ranking, ranking
from roofline_gui.analysis.steps import Steps
from roofline_gui.core.display import counted, format_quantity
from roofline_gui.core.units import Kind
from roofline_gui.formats.presets import load_presets
from roofline_gui.ui.compare.panel import Panel, button, line_of
from roofline_gui.ui.compare.table import EMPTY, GridView
from roofline_gui.ui.machines.updating import add_to_compare
from roofline_gui.ui.session import Session


class RankingPanel(Panel[Ranking]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = GridView("Presets, fastest first")
        self.table.source.header_letters = 9
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.activated.connect(self._add)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self.add = button("Add to scenarios", "Compare the selected machines side by side.", self._add)
        self.body.addLayout(line_of("Every preset on this workload, fastest first.", None, self.add))
        self.body.addWidget(self.table, 1)

    def work(self) -> Steps[Ranking]:
        return ranking(self.session.snapshot, load_presets().machines)

    def present(self) -> None:
        self.table.show_grid(ranking_grid(self.result) if self.result else EMPTY)
        self._enable()
        if self.result:
            baseline = self.result.baseline
            totals = baseline.totals
            likely = self.result.by_expected and totals.expected_time > 0
            time = format_quantity(totals.expected_time if likely else totals.time, Kind.TIME)
            against = [f"Speed-ups are compared with {baseline.machine.name}, at {time}."] * baseline.eligible
            self.notes.say(*against, *self.result.notes)

    def _enable(self) -> None:
        self.add.setEnabled(self.table.selectionModel().hasSelection())

    def _add(self) -> None:
        if self.result:
            machines = [self.result.shown[row].machine for row in self.table.selected_rows().tolist()]
            if add_to_compare(self.session, machines):
                self.session.message.emit(
                    f"The comparison now has {counted(len(self.session.state.machines), 'machine')}."
                )
