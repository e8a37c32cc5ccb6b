"""The Goal seek tab: the value of an input that makes a kernel compute-bound or meets a target."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from roofline_gui.analysis.goal_seek import (
    AT_LEAST,
    AT_MOST,
    COMPUTE_BOUND,
    GOAL,
    MOST_OF_THE_TIME,
    Answer,
    Goal,
    seeking,
)
from roofline_gui.analysis.grids import answer_grid
from roofline_gui.analysis.measures import find_measure, find_variable
from roofline_gui.analysis.saved import saved, with_saved
from roofline_gui.analysis.steps import Steps
from roofline_gui.analysis.subject import kernel_name
from roofline_gui.analysis.suggestions import is_whole, kernels_to_offer, usual_bounds, usual_goal
from roofline_gui.analysis.sweep import with_value
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.snapshot import CALCULATOR_KERNEL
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

_EXTREMES = {"smallest": "smallest", "largest": "largest"}
_CONDITIONS = {each: each for each in (COMPUTE_BOUND, AT_MOST, AT_LEAST)}
_KERNELS_OFFERED = 40


class GoalPanel(Panel[Answer]):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._goal = Goal()
        self.extreme, self.vary = (
            KeyedComboBox("Smallest or largest", self._read_form),
            variable_choice(self._read_form),
        )
        self.low, self.high = Field("From", self._read_form), Field("To", self._read_form)
        self.whole = QCheckBox("in whole numbers")
        self.whole.clicked.connect(self._read_form)
        self.kernel, self.measure = KeyedComboBox("Kernel", self._read_form), measure_choice(self._read_form)
        self.kernel.stretch()
        self.condition, self.target = KeyedComboBox("Goal", self._read_form), Field("Target", self._read_form)
        self.headline, self._machine = plain_label(wrap=True), plain_label(wrap=True)
        self.headline.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.headline.setContentsMargins(0, 10, 0, 10)
        font = self.headline.font()
        font.setBold(True)
        self.headline.setFont(font)
        self.use = button("Apply value", "Put the value that was found into the document.", self._apply)
        self.table = GridView("The workload now and at that value")
        self.body.addLayout(line_of("Find the", self.extreme, self.vary))
        self.body.addLayout(line_of("from", self.low, "to", self.high, self.whole))
        self.body.addLayout(line_of("that makes", self.kernel, self.measure, self.condition, self.target))
        self.body.addWidget(self._machine)
        answer = line_of(self.headline, self.use)
        answer.setStretch(0, 1)
        self.body.addLayout(answer)
        self.body.addWidget(self.notes)
        self.body.addWidget(self.table, 1)
        session.committing.connect(self._read_form)

    def work(self) -> Steps[Answer]:
        snapshot = self.session.snapshot
        self._goal = goal = saved(snapshot.state, GOAL, Goal) or usual_goal(snapshot, self.session.selected)
        self.extreme.offer(_EXTREMES, "largest" if goal.largest else "smallest")
        self.vary.offer(variable_titles(snapshot), goal.vary)
        self.whole.setChecked(goal.whole)
        self.kernel.offer(self._kernel_titles(goal.row), str(goal.row))
        self.measure.offer(measure_titles(snapshot), goal.measure)
        has_target = goal.condition in (AT_MOST, AT_LEAST)
        self.condition.offer(_CONDITIONS, goal.condition if has_target else COMPUTE_BOUND)
        for field, text in ((self.low, goal.low), (self.high, goal.high), (self.target, goal.target)):
            field.put(text)
        for widget, shown in ((self.kernel, not has_target), (self.measure, has_target), (self.target, has_target)):
            widget.setVisible(shown)
        with suppress(RooflineError):
            self.target.setPlaceholderText(find_measure(snapshot, goal.measure).unit.symbol)
        self._machine.setText(f"on {snapshot.machine.name}")
        return seeking(snapshot, goal)

    def _kernel_titles(self, chosen: int) -> dict[str, str]:
        kernels = self.session.snapshot.kernels
        rows = kernels_to_offer(self.session.snapshot, self.session.selected, _KERNELS_OFFERED)
        if self.session.snapshot.on_calculator:
            return {str(chosen): CALCULATOR_KERNEL}
        if len(kernels) == 1:
            return {str(chosen): kernel_name(kernels, 0)}
        rows += [chosen] * (0 <= chosen < len(kernels))
        titles = {str(row): f"{kernel_name(kernels, row)} (row {row + 2})" for row in rows}
        return {str(chosen): "(deleted)"} | {str(MOST_OF_THE_TIME): "most of the time"} | titles

    def present(self) -> None:
        answer = self.result
        self.headline.setText(answer.headline if answer else "")
        self.table.show_grid(answer_grid(answer) if answer else EMPTY)
        self.use.setEnabled(answer is not None and answer.value is not None)
        if answer:
            self.notes.say(*answer.notes)

    def _read_form(self) -> None:
        goal = Goal(
            self.vary.key,
            self.low.text(),
            self.high.text(),
            self.whole.isChecked(),
            self.extreme.key == "largest",
            self.condition.key,
            int(self.kernel.key),
            self.measure.key,
            self.target.text(),
        )
        if goal.vary != self._goal.vary:
            # A variable that does not exist is reported when the search runs.
            with suppress(RooflineError):
                variable = find_variable(snapshot := self.session.snapshot, goal.vary)
                low, high = usual_bounds(snapshot, variable)
                goal = replace(goal, low=low, high=high, whole=is_whole(snapshot, variable))
        if goal != self._goal:
            self.session.apply("Goal set-up", lambda state: with_saved(state, GOAL, goal), gesture=GOAL)

    def _apply(self) -> None:
        if self.result and (value := self.result.value) is not None:
            variable, goal = self.result.variable, self._goal
            self.session.apply(
                f"Set {variable.title}",
                lambda state: with_saved(with_value(state, variable, value), GOAL, goal),
                variable.address,
            )
            self.session.message.emit(f"{variable.title} is now {variable.text(value)}.")
