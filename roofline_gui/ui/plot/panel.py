"""The chart with its row of controls, and its commands."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMenu,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.chart.roofs import is_shown, on_request, toggled
from roofline_gui.ui.actions import Action, Menu, fill_menu, literal
from roofline_gui.ui.icons import IconButton
from roofline_gui.ui.plot.chart import Chart
from roofline_gui.ui.plot.view import ZOOM_STEP, ChartView
from roofline_gui.ui.runs import commands as runs
from roofline_gui.ui.session import Session

if TYPE_CHECKING:
    from roofline_gui.analysis.sweep import Sweep
    from roofline_gui.ui.compare.sweep_chart import SweepChart
    from roofline_gui.ui.runs.chart import RunsChart
    from roofline_gui.ui.search.chart import TradeOffChart

_TABS = {
    "roofline": ("Roofline", "Each kernel against the machine's roofs"),
    "time": ("Time", "Where the time goes"),
    "sweep": ("Sweep", "One result over a range of one input"),
    "trade_off": ("Trade-off", "One result against another, over the candidates of Find Best"),
    "runs": ("Runs", "Kernels through all runs"),
}


class ChartPanel(QFrame):
    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Chart panel")
        self.setProperty("card", True)
        self.session = session
        self.chart = chart = Chart(session, self)
        self._plot_tab = ""
        self.view = ChartView(chart, self)
        self.view.menu_wanted.connect(self._show_menu)
        self.view.kernel_menu_wanted.connect(lambda point: self._show_menu(point, _kernel_menu(self)))
        self.buttons: dict[str, QToolButton] = {}
        self._checks: dict[str, Callable[[], bool]] = {}
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Charts")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for title, tip in _TABS.values():
            self.tabs.setTabToolTip(self.tabs.addTab(title), tip)
        self.tabs.currentChanged.connect(lambda index: self.show_tab(list(_TABS)[index]))
        row = QHBoxLayout()
        row.setContentsMargins(4, 2, 6, 0)
        row.setSpacing(2)
        row.addWidget(self.tabs)
        row.addStretch()
        for icon, tip, action in (
            ("fit", "Fit the axes to every roof and kernel", Action("Fit", chart.fit)),
            ("lock", "Lock the axes", Action("Lock", chart.toggle_lock, checked=lambda: chart.locked)),
            ("pin", "Keep this run, to see how each dot moves", Action("Pin", partial(runs.keep, session))),
            ("picture", "Export this chart as a picture", Action("Export picture", self.export)),
            ("options", "Roofs and dots", Action("Options", self._show_options)),
        ):
            row.addWidget(self._button(icon, tip, action))
        self._stack = QStackedWidget()
        self._stack.addWidget(self.view)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 0, 2, 3)
        layout.setSpacing(0)
        layout.addLayout(row)
        layout.addWidget(self._stack, 1)
        self.setFocusProxy(self.view)
        order: list[QWidget] = [self.view, self.tabs, *self.buttons.values()]
        for first, second in pairwise(order):
            self.setTabOrder(first, second)
        self._compare_sweeps = self._came_with_compare = False
        session.finding.connect(self._follow_find_best)
        session.swept.connect(self._show_lent_sweep)
        session.sweep_closed.connect(self._leave_lent_sweep)
        session.replaced.connect(lambda: None if self._came_with_compare else self.show_tab(chart.options.view))
        chart.changed.connect(self._show_state)
        self._show_state()

    @cached_property
    def sweep(self) -> "SweepChart":
        from roofline_gui.ui.compare.sweep_chart import SweepChart

        self._stack.addWidget(made := SweepChart(self.session))
        made.result_changed.connect(self._show_state)
        return made

    @cached_property
    def trade_off(self) -> "TradeOffChart":
        from roofline_gui.ui.search.chart import TradeOffChart

        self._stack.addWidget(made := TradeOffChart(self.session))
        made.result_changed.connect(self._show_state)
        return made

    @cached_property
    def runs(self) -> "RunsChart":
        from roofline_gui.ui.runs.chart import RunsChart

        self._stack.addWidget(made := RunsChart(self.session))
        made.result_changed.connect(self._show_state)
        return made

    @property
    def _plotting(self) -> "SweepChart | TradeOffChart | RunsChart | None":
        """The tab that is shown in place of the scene."""
        return getattr(self, self._plot_tab) if self._plot_tab else None

    @property
    def tab(self) -> str:
        return self._plot_tab or self.chart.options.view

    def show_tab(self, tab: str) -> None:
        self._plot_tab = tab if tab in ("sweep", "trade_off", "runs") else ""
        shown = self._plotting or self.view
        self._came_with_compare = False
        self._stack.setCurrentWidget(shown)
        self.setFocusProxy(shown)
        if not self._plot_tab:
            self.chart.show_view(tab)
        self._show_state()

    def _show_lent_sweep(self, sweep: "Sweep | None", marked: int | None) -> None:
        self.sweep.lend(sweep, marked)
        if not self._compare_sweeps and self.tab != "sweep":
            self.show_tab("sweep")
            self._came_with_compare = True
        self._compare_sweeps = True

    def _follow_find_best(self, shown: bool) -> None:
        if shown and self.tab != "trade_off":
            self.show_tab("trade_off")
            self._came_with_compare = True
        elif not shown and self._came_with_compare and self.tab == "trade_off":
            self.show_tab(self.chart.options.view)

    def _leave_lent_sweep(self) -> None:
        if self._came_with_compare and self.tab == "sweep":
            self.show_tab(self.chart.options.view)
        self._compare_sweeps = False
        self.sweep.take_back()

    def _button(self, icon: str, tip: str, action: Action) -> QToolButton:
        button = IconButton(icon, action.text, tip)
        button.clicked.connect(partial(self._run, action))
        if action.checked:
            button.setCheckable(True)
            self._checks[action.text] = action.checked
        self.buttons[action.text] = button
        return button

    def _run(self, action: Action, _checked: bool = False) -> None:
        assert action.run
        action.run()
        self._show_state()

    def _show_state(self) -> None:
        has_runs = bool(self.session.state.earlier_runs)
        if self.tab == "runs" and not has_runs:
            self.show_tab(self.chart.options.view)
        for text, checked in self._checks.items():
            self.buttons[text].setChecked(checked())
        self.tabs.blockSignals(True)
        if self.tabs.isTabVisible(index := list(_TABS).index("runs")) != has_runs:
            self.tabs.setTabVisible(index, has_runs)
            self.tabs.updateGeometry()
        self.tabs.setCurrentIndex(list(_TABS).index(self.tab))
        self.tabs.blockSignals(False)
        self.chart.plot = self._plotting.picture if self._plotting else None
        has_axes = self.tab == "roofline"
        self.buttons["Options"].setEnabled(not self._plot_tab)
        self.buttons["Pin"].setEnabled(runs.can_keep(self.session))
        self.buttons["Export picture"].setEnabled(self.has_picture())
        self.buttons["Fit"].setEnabled(has_axes and not self.chart.locked)
        self.buttons["Lock"].setEnabled(has_axes)

    def has_picture(self) -> bool:
        return not self._plot_tab or self.chart.plot is not None

    def _show_options(self) -> None:
        self._show_menu(QPointF(self.view.mapFrom(self, self.buttons["Options"].geometry().bottomLeft())))

    def _show_menu(self, point: QPointF, items: Menu = ()) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fill_menu(menu, items or actions(self.session, self))
        menu.popup(self.view.mapToGlobal(point.toPoint()))

    def export(self) -> None:
        from roofline_gui.ui.plot.export_dialog import ExportDialog

        self.session.settled()
        dialog = ExportDialog(self.chart, self)
        dialog.exec()
        dialog.deleteLater()

    def edit_figure(self) -> None:
        from roofline_gui.ui.plot.figure_dialog import FigureDialog

        self.session.settled()
        dialog = FigureDialog(self.chart, self)
        # Beside the chart, which is its preview.
        dialog.adjustSize()
        corner = self.mapToGlobal(self.rect().topLeft())
        dialog.move(max(corner.x() - dialog.width() - 8, self.window().x()), corner.y())
        dialog.exec()
        dialog.deleteLater()

    def copy(self) -> None:
        from roofline_gui.ui.plot.export_dialog import copy_picture

        self.session.settled()
        copy_picture(self.chart, self)


def _tab(panel: ChartPanel, text: str, tab: str) -> Action:
    return Action(text, lambda: panel.show_tab(tab), checked=lambda: panel.tab == tab)


def _choice(chart: Chart, text: str, option: str, value: str) -> Action:
    return Action(
        text, lambda: chart.set_options(**{option: value}), checked=lambda: getattr(chart.options, option) == value
    )


def _switch(chart: Chart, text: str, option: str) -> Action:
    def is_on() -> bool:
        return bool(getattr(chart.options, option))

    return Action(text, lambda: chart.set_options(**{option: not is_on()}), checked=is_on)


def _roof_menu(chart: Chart) -> Menu:
    roofs, options = chart.scene.all_roofs, chart.options
    others = tuple(sorted(roof.key for roof in roofs if on_request(roof)))
    return [
        *(
            Action(
                literal(f"{roof.name}  {roof.figure}"),
                partial(chart.set_options, **toggled(roof, options)),
                checked=partial(is_shown, roof, options),
            )
            for roof in roofs
        ),
        None,
        Action("Show &All", lambda: chart.set_options(hidden=(), peaks=others)),
        Action("Back to the &Usual Roofs", lambda: chart.set_options(hidden=(), peaks=())),
    ]


def _kernel_menu(panel: ChartPanel) -> Menu:
    from roofline_gui.ui.plot.annotating import kernel_menu

    view = panel.view
    reword = Action("&Reword Label", lambda: view.reword(view.chosen[0]), enabled=view.can_reword)
    return kernel_menu(panel.chart, view.chosen, reword)


def actions(session: Session, panel: ChartPanel) -> list[Action | None]:
    chart = panel.chart

    def can_move() -> bool:
        return panel.tab == "roofline" and not chart.locked

    colours = {"&Automatic": "auto", "&Tier": "tier", "&Group": "group", "&Verdict": "verdict"}
    bars = {"&Kernel": "kernel", "&Group": "group"}
    return [
        _tab(panel, "&Roofline", "roofline"),
        _tab(panel, "Where the &Time Goes", "time"),
        _tab(panel, "S&weep", "sweep"),
        _tab(panel, "Tra&de-off", "trade_off"),
        replace(
            _tab(panel, "Kernels' &Paths Through the Runs", "runs"), enabled=lambda: bool(session.state.earlier_runs)
        ),
        Action("B&ars By", children=lambda: [_choice(chart, text, "bars_by", by) for text, by in bars.items()]),
        None,
        Action("Roof&s", children=lambda: _roof_menu(chart)),
        _switch(chart, "Other Mac&hines' Roofs", "other_machines"),
        Action("Colo&ur By", children=lambda: [_choice(chart, text, "colour_by", by) for text, by in colours.items()]),
        _switch(chart, "Si&ze by Share of Time", "size_by_time"),
        _switch(chart, "&Binding Dots Only", "binding_only"),
        _switch(chart, "Kernel &Names", "labels"),
        Action(
            "Labels and Series of the Selected &Kernels",
            children=lambda: _kernel_menu(panel),
            enabled=lambda: panel.tab == "roofline" and bool(panel.view.chosen),
        ),
        Action("Titles, Le&gend and Colours…", panel.edit_figure, enabled=lambda: panel.tab == "roofline"),
        None,
        Action("Zoom &In", lambda: chart.zoom(1 / ZOOM_STEP), enabled=can_move),
        Action("Zoom &Out", lambda: chart.zoom(ZOOM_STEP), enabled=can_move),
        Action("&Fit", chart.fit, enabled=can_move),
        Action("&Lock Axes", chart.toggle_lock, checked=lambda: chart.locked),
        None,
        Action("&Copy Picture", panel.copy, enabled=panel.has_picture),
        Action("&Export Picture…", panel.export, enabled=panel.has_picture),
    ]
