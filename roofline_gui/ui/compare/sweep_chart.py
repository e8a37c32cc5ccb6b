"""The chart's Sweep tab. It draws the sweep of the Compare sheet while that is open, and otherwise runs its own."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal

from roofline_gui.analysis.measures import find_variable
from roofline_gui.analysis.saved import saved, with_saved
from roofline_gui.analysis.steps import Steps
from roofline_gui.analysis.suggestions import usual_range, usual_sweep
from roofline_gui.analysis.sweep import NOT_FITTING, SWEEP, Sweep, SweepSetup, sweeping
from roofline_gui.chart.margins import Plot
from roofline_gui.chart.sweep_view import draw_sweep
from roofline_gui.document.state import State
from roofline_gui.ui.compare.fields import measure_choice, measure_titles, variable_choice, variable_titles
from roofline_gui.ui.compare.panel import Panel, line_of
from roofline_gui.ui.plot.sweep_plot import SweepPlot
from roofline_gui.ui.session import Session

_HOLLOW = "At the hollow points the workload does not fit in memory."


class SweepChart(Panel[Sweep]):
    result_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._setup = SweepSetup()
        self._lent = False
        self.vary, self.measure = variable_choice(self._choose), measure_choice(self._choose)
        for choice in (self.vary, self.measure):
            choice.setMinimumWidth(90)
        self.plot = SweepPlot()
        self.plot.picked.connect(session.sweep_picked)
        self.body.addLayout(line_of("Vary", self.vary, "Show", self.measure))
        self.body.addWidget(self.plot, 1)
        self.setFocusProxy(self.vary)

    @property
    def picture(self) -> Plot | None:
        return partial(draw_sweep, self.result) if self.result else None

    def _offer(self) -> None:
        snapshot = self.session.snapshot
        self._setup = setup = saved(snapshot.state, SWEEP, SweepSetup) or usual_sweep(snapshot, expected=True)
        self.vary.offer(variable_titles(snapshot), setup.vary)
        self.measure.offer(measure_titles(snapshot), setup.show)

    def work(self) -> Steps[Sweep]:
        self._offer()
        self.result_changed.emit()
        return sweeping(self.session.snapshot, self._setup)

    def refresh(self) -> None:
        if not self._lent:
            super().refresh()

    def lend(self, sweep: Sweep | None, marked: int | None) -> None:
        self._stop()
        self._lent, self.result = True, sweep
        self._offer()
        self.notes.say()
        self.plot.show_sweep(sweep, marked)
        self.result_changed.emit()

    def take_back(self) -> None:
        self._lent = False
        self.restart()

    def present(self) -> None:
        sweep, marked = self.result, None
        if sweep and (address := sweep.variable.address):
            now = self.session.snapshot.value(address)
            marked = next((index for index, value in enumerate(sweep.values) if value == now), None)
        self.plot.show_sweep(sweep, marked)
        self.notes.say(*(_HOLLOW if note == NOT_FITTING else note for note in (sweep.notes if sweep else ())))
        self.result_changed.emit()

    def _send_overlay(self) -> None:
        """The roofline is out of sight, and keeps whatever Compare has put on it."""

    def _choose(self) -> None:
        def change(state: State) -> State:
            snapshot, setup = self.session.snapshot, self._setup
            if self.vary.key != setup.vary:
                setup = replace(setup, values=usual_range(snapshot, find_variable(snapshot, self.vary.key)))
            return with_saved(state, SWEEP, replace(setup, vary=self.vary.key, show=self.measure.key))

        if (self.vary.key, self.measure.key) != (self._setup.vary, self._setup.show):
            self.session.apply("Sweep set-up", change, gesture=SWEEP)
