"""The chart's Runs tab: the selected kernels, or else the longest, through all runs."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from roofline_gui.analysis.runs.changes import name_in
from roofline_gui.analysis.runs.paths import Paths
from roofline_gui.analysis.steps import Steps
from roofline_gui.chart.margins import Plot
from roofline_gui.chart.runs_view import MOST_PATHS, draw_times, draw_way
from roofline_gui.ui.compare.fields import KeyedComboBox
from roofline_gui.ui.compare.panel import Panel, line_of
from roofline_gui.ui.plot.painting import chart_font, paint, screen_page
from roofline_gui.ui.session import Session

_VIEWS = {"time": "Time", "way": "Path on the roofline"}
_LISTED = 100


class _Canvas(QWidget):
    plot: Plot | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.plot:
            with QPainter(self) as painter:
                paint(painter, self.plot(screen_page(self)), chart_font(self))


class RunsChart(Panel[Paths]):
    result_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.kernel, self.view = KeyedComboBox("Kernel", self._choose), KeyedComboBox("What to show", self.present)
        self.kernel.stretch()
        self.view.offer(_VIEWS, "time")
        self.canvas = _Canvas()
        self.canvas.setAccessibleName("Runs plot")
        self.canvas.setAccessibleDescription("The Runs sheet has the figures in a table.")
        self.canvas.setMinimumHeight(160)
        self.body.addLayout(line_of(self.kernel, self.view))
        self.body.addWidget(self.canvas, 1)
        self.setFocusProxy(self.kernel)
        session.selection_changed.connect(lambda: self.present() if self.isVisible() else self.restart())

    @property
    def picture(self) -> Plot | None:
        return self.canvas.plot

    def work(self) -> Steps[Paths]:
        yield 0.0
        return Paths.of(self.session.snapshot)

    def present(self) -> None:
        self.canvas.plot = self._plot(self.result) if self.result else None
        self.canvas.update()
        self.result_changed.emit()

    def _plot(self, paths: Paths) -> Plot:
        now, longest = paths.sides[-1], paths.longest(_LISTED)
        selected = self.session.selected[self.session.selected < len(now.results)]
        selected = selected[~now.results.kernels.empty[selected]]
        titles = (
            {"": "The longest kernels", "some": "The selected kernels"}
            if len(selected) > 1
            else {"": "The longest kernels"}
        )
        titles |= {str(row): name_in(now, row) for row in (*longest.tolist(), *selected[:1].tolist())}
        self.kernel.offer(titles, "some" if len(selected) > 1 else "".join(map(str, selected.tolist())))
        rows = (selected if len(selected) else longest)[:MOST_PATHS]
        if self.view.key == "way":
            return partial(draw_way, self.session.snapshot, paths, rows)
        return partial(draw_times, paths, rows, not len(selected) and max(side.totals.rows for side in paths.sides) > 1)

    def _choose(self) -> None:
        if (key := self.kernel.key) != "some":
            self.session.select(np.array([int(key)] if key else [], np.intp), by=self)

    def _send_overlay(self) -> None:
        """The roofline is out of sight, and keeps whatever Compare has put on it."""
