"""The Compare sheet. A tab's module is imported, and its widgets are made, when it is first shown."""

from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from roofline_gui.chart.overlay import Overlay
from roofline_gui.ui.actions import Action
from roofline_gui.ui.session import COMPARE, Session

SCENARIOS, FIND_BEST, RANKING, SENSITIVITY, SWEEP, GOAL_SEEK = TABS = (
    "Scenarios",
    "Find best",
    "Rank all presets",
    "Sensitivity",
    "Sweep",
    "Goal seek",
)


def _make_panel(tab: str, session: Session, page: "ComparePage") -> QWidget:
    if tab == FIND_BEST:
        from roofline_gui.ui.search.panel import FindPanel

        return FindPanel(session, partial(page.open_tab, SCENARIOS))
    if tab == SCENARIOS:
        from roofline_gui.ui.compare.scenarios import ScenarioPanel

        return ScenarioPanel(session)
    if tab == RANKING:
        from roofline_gui.ui.compare.ranking import RankingPanel

        return RankingPanel(session)
    if tab == SENSITIVITY:
        from roofline_gui.ui.compare.sensitivity import SensitivityPanel

        return SensitivityPanel(session)
    if tab == SWEEP:
        from roofline_gui.ui.compare.sweep import SweepPanel

        return SweepPanel(session)
    from roofline_gui.ui.compare.goal_seek import GoalPanel

    return GoalPanel(session)


class ComparePage(QTabWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setAccessibleName(COMPARE)
        self.setDocumentMode(True)
        self._session = session
        self.panels: dict[str, QWidget] = {}
        """Those made so far, by tab."""
        for tab in TABS:
            holder = QWidget()
            QVBoxLayout(holder).setContentsMargins(0, 0, 0, 0)
            self.addTab(holder, tab)
        self.currentChanged.connect(self._fill)
        session.replaced.connect(self._turn_to_saved_search)

    def _turn_to_saved_search(self) -> None:
        if self._session.state.search:
            self.setCurrentIndex(TABS.index(FIND_BEST))

    def open_tab(self, tab: str) -> None:
        self.setCurrentIndex(TABS.index(tab))
        self._session.revealing.emit(COMPARE)

    def _fill(self) -> None:
        tab = TABS[self.currentIndex()]
        if self.isVisible() and tab not in self.panels and (layout := self.currentWidget().layout()):
            self.panels[tab] = panel = _make_panel(tab, self._session, self)
            layout.addWidget(panel)
            # A panel sizes its columns as it is shown, so it needs its room first.
            panel.resize(self.currentWidget().size())
            panel.show()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fill()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous() and (self._session.overlay.machines or self._session.overlay.trails):
            self._session.set_overlay(Overlay())


def actions(session: Session, page: ComparePage) -> list[Action | None]:
    def add_machines() -> None:
        from roofline_gui.ui.compare.commands import add_presets

        page.open_tab(SCENARIOS)
        add_presets(session)

    def find_best() -> None:
        page.open_tab(FIND_BEST)
        if panel := page.panels.get(FIND_BEST):
            panel.setFocus()

    def what_ifs() -> list[Action | None]:
        from roofline_gui.analysis.scenarios import WhatIf
        from roofline_gui.ui.compare.commands import make_what_if, what_if_actions

        def run(what_if: WhatIf) -> None:
            page.open_tab(SCENARIOS)
            make_what_if(session, session.state.active, what_if)

        return what_if_actions(run)

    return [
        Action("&Find Best", find_best),
        Action("&Compare Machines…", add_machines),
        Action("&What If", children=what_ifs),
        Action("&Rank All Presets", partial(page.open_tab, RANKING)),
        None,
        Action("S&ensitivity", partial(page.open_tab, SENSITIVITY)),
        Action("&Sweep", partial(page.open_tab, SWEEP)),
        Action("&Goal Seek", partial(page.open_tab, GOAL_SEEK)),
    ]
