"""The chart's Trade-off tab."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from roofline_gui.analysis.search.form import point_in_use, result_titles
from roofline_gui.chart.margins import Plot
from roofline_gui.chart.trade_off_view import draw_trade_off
from roofline_gui.document.searches import Aim
from roofline_gui.ui.compare.fields import KeyedComboBox
from roofline_gui.ui.compare.panel import line_of
from roofline_gui.ui.messages import for_window, plain_label
from roofline_gui.ui.plot.trade_off_plot import TradeOffPlot
from roofline_gui.ui.search.finder import Finder
from roofline_gui.ui.session import Session

_HINT = "Choose a result, or type a parameter or any cell."


class TradeOffChart(QWidget):
    result_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._finder = session, Finder.of(session)
        self.up, self.across = (KeyedComboBox(name, self._choose, _HINT) for name in ("Up", "Across"))
        self._keys = "", ""
        for choice in (self.up, self.across):
            choice.setMinimumWidth(90)
        self.plot, self.words = TradeOffPlot(), plain_label(wrap=True)
        self.words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.words.setProperty("muted", True)
        self.plot.picked.connect(self._finder.use)
        self.plot.described.connect(session.message)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 6, 8, 0)
        layout.setSpacing(6)
        layout.addLayout(line_of(self.up, "against", self.across))
        layout.addWidget(self.plot, 1)
        layout.addWidget(self.words, 1)
        self.setFocusProxy(self.up)
        self._finder.changed.connect(self._present)

    @property
    def picture(self) -> Plot | None:
        """Always that of the document as it is."""
        return None if self._finder.busy or not self._finder.found else partial(draw_trade_off, self._finder.found)

    def _present(self) -> None:
        finder, snapshot = self._finder, self._session.snapshot
        found, setup, titles = finder.found, finder.setup, result_titles(snapshot, finder.setup)
        self._keys = (
            setup.y.result or (found.y.measure.key if found else ""),
            setup.x.result or (found.x.measure.key if found else ""),
        )
        for choice, key in zip((self.up, self.across), self._keys, strict=True):
            choice.offer(titles, key)
        self.plot.show_search(found, point_in_use(snapshot, found) if found else None)
        judged = found is not None and any(each.best or each.miss for each in found.outcomes)
        self.plot.setVisible(judged)
        self.words.setVisible(not judged)
        stopped = f"{for_window(finder.words(found))}\n\nTools > Find Best has the form."
        self.words.setText("Searching…" if finder.busy else stopped)
        self.result_changed.emit()

    def _choose(self) -> None:
        if (self.up.key, self.across.key) != self._keys:
            setup = self._finder.setup
            y, x = (
                old if old.result == new.key else Aim(new.key)
                for old, new in ((setup.y, self.up), (setup.x, self.across))
            )
            self._finder.save(replace(setup, x=x, y=y))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._finder.watch(self, True)
        self._present()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._finder.watch(self, False)
