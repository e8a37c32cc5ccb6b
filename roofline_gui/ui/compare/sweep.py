"""The Sweep tab: a table over a range of one input, and the dots' path on the roofline."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton

from roofline_gui.analysis.grids import sweep_grid
from roofline_gui.analysis.measures import find_variable
from roofline_gui.analysis.ranges import read_number
from roofline_gui.analysis.saved import saved, with_saved
from roofline_gui.analysis.steps import Steps
from roofline_gui.analysis.suggestions import usual_range, usual_sweep
from roofline_gui.analysis.sweep import SWEEP, Sweep, SweepSetup, chosen_columns, sweeping, with_swept_value
from roofline_gui.chart.overlay import Overlay
from roofline_gui.chart.sweep_view import sweep_overlay
from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import NUMBER
from roofline_gui.ui.actions import literal
from roofline_gui.ui.compare.fields import (
    Field,
    KeyedComboBox,
    measure_choice,
    measure_titles,
    variable_choice,
    variable_titles,
)
from roofline_gui.ui.compare.panel import Panel, button, line_of
from roofline_gui.ui.compare.table import EMPTY, GridView
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.session import Session

_LIST, _DOUBLING, _LINEAR = "1", "2", "3"
"""How many parts such a range is written with."""
_SPACINGS = {_DOUBLING: "doubling", _LINEAR: "in steps of", _LIST: "as listed"}


class SweepPanel(Panel[Sweep]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._setup = SweepSetup()
        self.vary, self.measure = variable_choice(self._read_form), measure_choice(self._read_form)
        self.start, self.stop = Field("From", self._read_form), Field("To", self._read_form)
        self.spacing, self.step = KeyedComboBox("Spacing", self._respace), Field("Step", self._read_form)
        self._to = plain_label("to")
        self.machines = QPushButton()
        self.machines.setAccessibleName("Machines")
        self._menu = QMenu(self.machines)
        self._menu.aboutToShow.connect(self._fill_menu)
        self.machines.setMenu(self._menu)
        self.keep = button("Keep", "Save this sweep with the document. Changing any field saves it too.", self._keep)
        self.use = button("Apply value", "Put the selected row's value into the document.", self._apply)
        self.table = GridView("Sweep")
        self.table.selectionModel().selectionChanged.connect(self._point_selected)
        session.sweep_picked.connect(self.table.selectRow)
        self.body.addLayout(line_of("Vary", self.vary, self.start, self._to, self.stop, self.spacing, self.step))
        self.body.addLayout(line_of("Show", self.measure, "on", self.machines, self.keep, self.use))
        self.body.addWidget(self.table, 1)
        session.committing.connect(self._read_form)

    def work(self) -> Steps[Sweep]:
        snapshot = self.session.snapshot
        kept = saved(snapshot.state, SWEEP, SweepSetup)
        self._setup = setup = kept or usual_sweep(snapshot, expected=True)
        self.keep.setVisible(kept is None)
        self.vary.offer(variable_titles(snapshot), setup.vary)
        self.measure.offer(measure_titles(snapshot), setup.show)
        parts = setup.values.split(":", 2)
        self.spacing.offer(_SPACINGS, str(len(parts)))
        for position, field in enumerate((self.start, self.stop, self.step)):
            field.setVisible(position < len(parts))
            field.put(parts[position] if position < len(parts) else "")
        self._to.setVisible(len(parts) > 1)
        first, *others = chosen_columns(snapshot.state, setup.machines)
        name = self.fontMetrics().elidedText(snapshot.state.machines[first].name, Qt.TextElideMode.ElideRight, 150)
        self.machines.setText(counted(1 + len(others), "machine") if others else literal(name))
        return sweeping(snapshot, setup, self.session.selected)

    def present(self) -> None:
        self.table.show_grid(sweep_grid(self.result) if self.result else EMPTY)
        self._point_selected()
        if self.result:
            self.notes.say(*self.result.notes)

    def overlay(self) -> Overlay:
        return sweep_overlay(self.result) if self.result else Overlay()

    def _save(self, setup: SweepSetup) -> None:
        self.session.apply("Sweep set-up", lambda state: with_saved(state, SWEEP, setup), gesture=SWEEP)

    def _keep(self) -> None:
        self._save(self._setup)

    def _read_form(self) -> None:
        fields = (self.start, self.stop, self.step)[: int(self.spacing.key)]
        values = ":".join(field.text() for field in fields)
        if self.vary.key != self._setup.vary:
            # A variable that does not exist is reported when the sweep runs.
            with suppress(RooflineError):
                values = usual_range(self.session.snapshot, find_variable(self.session.snapshot, self.vary.key))
        setup = replace(self._setup, vary=self.vary.key, values=values, show=self.measure.key)
        if setup != self._setup:
            self._save(setup)

    def _respace(self) -> None:
        """The same span, with the other spacing."""
        parts = self._setup.values.split(":")
        if int(self.spacing.key) == len(parts):
            return
        listed = parts[0].split(",")
        start, stop = parts[:2] if len(parts) > 1 else (listed[0].strip(), listed[-1].strip())
        values = f"{start}:{stop}"
        if self.spacing.key == _LIST:
            values = f"{start}, {stop}"
        elif self.spacing.key == _LINEAR:
            values += ":" + self._round_step(start, stop)
        self._save(replace(self._setup, values=values))

    def _round_step(self, start: str, stop: str) -> str:
        unit = self.result.variable.unit if self.result else NUMBER
        try:
            low, high = read_number(start, unit), read_number(stop, unit)
        except RooflineError:
            return "1"
        step = float(f"{(high - low) / 16 * (100 if unit.symbol == '%' else 1):.0e}")
        return f"{max(step, 1) if (low.is_integer() and high.is_integer()) or step <= 0 else step:.12g}"

    def _fill_menu(self) -> None:
        state = self.session.state
        chosen = chosen_columns(state, self._setup.machines)
        self._menu.clear()
        for index, scenario in enumerate(state.machines):
            action = self._menu.addAction(literal(scenario.name))
            action.setCheckable(True)
            action.setChecked(index in chosen)
            action.triggered.connect(partial(self._choose_machines, sorted({*chosen} ^ {index})))
        self._menu.addSeparator()
        self._menu.addAction("All of them", partial(self._choose_machines, list(range(len(state.machines)))))
        self._menu.addAction("Whichever is active", partial(self._choose_machines, []))

    def _choose_machines(self, columns: list[int], checked: bool = False) -> None:
        ids = tuple(self.session.state.machines[index].base.id for index in columns)
        self._save(replace(self._setup, machines=ids))

    def _point_selected(self) -> None:
        rows = self.table.selected_rows()
        self.use.setEnabled(len(rows) == 1)
        if self.isVisible():
            self.session.swept.emit(self.result, int(rows[0]) if len(rows) == 1 else None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._point_selected()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            self.session.sweep_closed.emit()

    def _apply(self) -> None:
        if sweep := self.result:
            variable, index = sweep.variable, self.table.selected_rows()[0]
            state = with_saved(with_swept_value(self.session.snapshot, sweep, index), SWEEP, self._setup)
            self.session.apply(f"Set {variable.title}", lambda _: state, variable.address)
            self.session.message.emit(f"{variable.title} is now {variable.text(sweep.values[index])}.")
