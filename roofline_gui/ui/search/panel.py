"""The Find Best tab: one table holds what is wanted, and beside it the best on each machine."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QHideEvent, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QInputDialog,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.analysis.search import Point, usual_setups
from roofline_gui.analysis.search import form as forms
from roofline_gui.analysis.search.form_table import WANTED, FormTable, Part, form_table, with_typed
from roofline_gui.analysis.sweep import chosen_columns
from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.searches import Aim, SearchSetup
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.ui.actions import Action, Menu, literal, refilling_menu
from roofline_gui.ui.answers.lettering import scaled
from roofline_gui.ui.compare.fields import KeyedComboBox
from roofline_gui.ui.compare.panel import Notes, button, line_of
from roofline_gui.ui.machines.updating import apply_with_presets
from roofline_gui.ui.messages import for_window, plain_label, show_error, tooltip
from roofline_gui.ui.search.finder import Finder
from roofline_gui.ui.search.form_view import FormView
from roofline_gui.ui.search.givens import Givens
from roofline_gui.ui.session import COMPARE, Session
from roofline_gui.ui.theme import current_theme
from roofline_gui.ui.workloads.commands import insert_workload

_LOWEST, _HIGHEST = "lowest", "highest"
_PATIENCE_MS = 400
"""A search that ends within this shows no progress."""


def _menu_button(text: str, help: str, actions: Callable[[], Menu]) -> QPushButton:
    made = QPushButton(text)
    made.setAccessibleName(text)
    made.setToolTip(tooltip(help))
    made.setMenu(refilling_menu(made, text, actions))
    return made


class FindPanel(QWidget):
    def __init__(self, session: Session, show_scenarios: Callable[[], None]) -> None:
        super().__init__()
        self.session, self.finder, self._show_scenarios = session, Finder.of(session), show_scenarios
        self._form: FormTable | None = None
        self.direction = KeyedComboBox("Lowest or highest", self._choose_direction)
        self.goal = KeyedComboBox("Goal", self._choose_goal, "Choose a result, or type a parameter or any cell.")
        self.machines = _menu_button("Machines", "Choose the machines to try, or add presets.", self._machine_actions)
        self.rows = _menu_button(
            "Rows", "Add an input to try or a condition to meet, or remove one.", self._row_actions
        )
        self.questions = _menu_button("Questions", "Fill in the form for a usual question.", self._question_actions)
        self.givens = Givens(session)
        self.table = FormView()
        self.table.source.typed.connect(self._type)
        self.table.selectionModel().currentChanged.connect(self._enable)
        self.table.itemDelegate().closeEditor.connect(self._present, Qt.ConnectionType.QueuedConnection)
        self.verdict, self.notes = plain_label(wrap=True), Notes(fills=True)
        self.verdict.setAccessibleName("Answer")
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedSize(140, 6)
        self.cancel = button("Cancel", "Stop searching.", self.finder.cancel)
        self.again = button("Search", "Start the search again.", self.finder.start)
        self.use = button("Use", "Put the selected machine and its settings into the document.", self._use)
        self.keep = button("Keep on Compare", "Compare the machines, each with its best settings.", self._keep)
        self.add = button("Add Machines…", "Choose from the presets.", self._add_machines)
        self.insert = button("Insert Workload…", "Start from a model or an operator.", self._insert_workload)
        for part in (self.use, self.add, self.insert):
            part.setProperty("primary", True)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._present)
        foot = QHBoxLayout()
        foot.addWidget(self.verdict, 1)
        for shown in (self.progress, self.cancel, self.again, self.insert, self.add, self.use, self.keep):
            foot.addWidget(shown, 0, Qt.AlignmentFlag.AlignVCenter)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 8, 8, 2)
        layout.setSpacing(6)
        layout.addLayout(line_of(self.direction, self.goal, "on", self.machines, self.rows, self.questions))
        layout.addWidget(self.givens)
        layout.addWidget(self.table, 100)
        layout.addLayout(foot)
        layout.addWidget(self.notes, 1)
        layout.addStretch()
        session.committing.connect(self.table.commit)
        self.finder.changed.connect(self._follow)
        self.finder.progressed.connect(self._show_progress)

    @property
    def busy(self) -> bool:
        return self.finder.busy

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.table.go_to_first_blank()

    def _follow(self) -> None:
        self._patience.start() if self.busy else self._patience.stop()
        self.progress.setValue(0)
        self._present()

    def _show_progress(self, share: float) -> None:
        self.progress.setValue(round(1000 * share))

    def _present(self) -> None:
        if not self.isVisible():
            return
        finder, snapshot = self.finder, self.session.snapshot
        setup, slow = finder.setup, self.busy and not self._patience.isActive()
        found = None if slow else finder.found
        self.goal.offer(forms.result_titles(snapshot, setup), setup.goal.result)
        highest = forms.is_maximised(snapshot, setup.goal)
        self.direction.offer({_LOWEST: "Lowest", _HIGHEST: "Highest"}, _HIGHEST if highest else _LOWEST)
        count = len(chosen_columns(snapshot.state, setup.machines))
        self.machines.setText(counted(count, "machine"))
        self.questions.setVisible(bool(usual_setups(snapshot.state)))
        self.givens.show_knobs(forms.givens(snapshot, setup))
        for first, second in pairwise([self.rows, self.questions, *self.givens.fields.values(), self.table]):
            self.setTabOrder(first, second)
        # New figures would put back the text of a cell that is being typed into.
        if self.table.state() is not FormView.State.EditingState:
            self._form = form_table(snapshot, setup, found)
            self.table.show_grid(self._form.grid)
        palette, theme = QPalette(), current_theme()
        palette.setColor(QPalette.ColorRole.WindowText, theme.fault_text if finder.fault else theme.text)
        self.verdict.setPalette(palette)
        self.verdict.setFont(scaled(self.font(), 1, bool(found and found.best and found.setup == finder.searched)))
        self.verdict.setText(for_window(finder.words(found)))
        self.notes.say(*(forms.remarks(snapshot.state, found) if found else ()))
        for part in (self.progress, self.cancel):
            part.setVisible(slow)
        self.again.setVisible(finder.cancelled)
        self.insert.setVisible(not setup.vary)
        self.add.setVisible(lacking := bool(setup.vary) and forms.lacks_machines(snapshot.state, setup))
        for part in (self.use, self.keep):
            part.setVisible(not (slow or finder.cancelled or lacking or not setup.vary))
        if len(snapshot.state.machines) == 1:
            self.keep.hide()
        self._enable()

    @property
    def _chosen(self) -> Point | None:
        """The selected machine's best or its nearest, or with no machine selected, the best of all."""
        found, turn = self.finder.found, self.table.currentIndex().column() - WANTED - 1
        if found is None or self.busy:
            return None
        row = self.table.currentIndex().row()
        # The cursor rests on a price after that has been typed, which is no choice of its machine.
        if not 0 <= turn < len(found.outcomes) or (self._form and self._form.lines[row].part is Part.PRICE):
            return found.best
        outcome = found.outcomes[turn]
        return outcome.best or (outcome.miss.point if outcome.miss else None)

    def _enable(self) -> None:
        point, found = self._chosen, self.finder.found
        if not self.busy:
            name = self.fontMetrics().elidedText(point.machine.name, Qt.TextElideMode.ElideLeft, 130) if point else ""
            self.use.setText(literal(f"Use {name}".strip()))
        self.use.setEnabled(point is not None)
        self.keep.setEnabled(found is not None and not self.busy and found.feasible > 0)

    def _use(self) -> None:
        if point := self._chosen:
            self.finder.use(point)

    def _keep(self) -> None:
        found, setup = self.finder.found, self.finder.setup
        if found and self.session.apply("Keep on Compare", lambda state: forms.kept_on_compare(state, setup, found)):
            self._show_scenarios()

    def _type(self, row: int, column: int, text: str) -> None:
        if form := self._form:
            self.session.apply("Typing", lambda _: with_typed(self.session.snapshot, form, row, column, text))

    def _choose_goal(self) -> None:
        if self.goal.key != self.finder.setup.goal.result:
            self.finder.save(replace(self.finder.setup, goal=Aim(self.goal.key)))

    def _choose_direction(self) -> None:
        setup = self.finder.setup
        self.finder.save(replace(setup, goal=Aim(setup.goal.result, self.direction.key == _HIGHEST)))

    def _question_actions(self) -> Menu:
        setup = self.finder.setup
        return [
            Action(
                literal(each.title),
                partial(self.finder.save, forms.asked_instead(setup, each)),
                checked=partial(str.__eq__, each.title, setup.title),
            )
            for each in usual_setups(self.session.state)
        ]

    def _machine_actions(self) -> Menu:
        state, setup = self.session.state, self.finder.setup
        chosen = set(chosen_columns(state, setup.machines))

        def toggled(index: int) -> SearchSetup:
            return replace(setup, machines=tuple(state.machines[each].base.id for each in sorted(chosen ^ {index})))

        ticks = (
            Action(literal(each.name), partial(self.finder.save, toggled(i)), checked=partial(chosen.__contains__, i))
            for i, each in enumerate(state.machines)
        )
        return [Action("&Add Machines…", self._add_machines), None, *ticks]

    def _add_machines(self) -> None:
        from roofline_gui.ui.machines.picker import choose_presets

        setup = self.finder.setup
        if machines := choose_presets(self.session.window):
            apply_with_presets(
                self.session, "Add machines", machines, lambda s: forms.with_machines(s, setup, machines)
            )
            self.table.go_to_first_blank()

    def _insert_workload(self) -> None:
        insert_workload(self.session)
        self.session.revealing.emit(COMPARE)

    def _row_actions(self) -> Menu:
        snapshot, setup = self.session.snapshot, self.finder.setup
        lines = self._form.lines if self._form else ()

        def offers(titles: dict[str, str], add: Callable[[Snapshot, SearchSetup, str], SearchSetup]) -> Menu:
            listed = (Action(literal(title), partial(self._add_row, add, key)) for key, title in titles.items())
            return [*listed, None, Action("&Another Cell…", partial(self._add_row, add, None))]

        removals = [
            Action(literal(each.title), partial(self.finder.save, each.without)) for each in lines if each.without
        ]
        return [
            Action(
                "Add an &Input to Try", children=lambda: offers(forms.input_titles(snapshot, setup), forms.with_input)
            ),
            Action(
                "Add a &Condition", children=lambda: offers(forms.result_titles(snapshot, setup), forms.with_condition)
            ),
            Action("&Remove", children=lambda: removals, enabled=lambda: bool(removals)),
        ]

    def _add_row(self, add: Callable[[Snapshot, SearchSetup, str], SearchSetup], key: str | None) -> None:
        if key is None:
            key, accepted = QInputDialog.getText(self, "Find Best", "A parameter, or a cell such as Kernels!B2:")
            if not accepted or not key.strip():
                return
        before = self._form.lines if self._form else ()
        try:
            self.finder.save(add(self.session.snapshot, self.finder.setup, key.strip()))
        except RooflineError as error:
            show_error(self, for_window(str(error)))
            return
        known = [(each.part, each.turn) for each in before]
        for row, line in enumerate(self._form.lines if self._form else ()):
            if (line.part, line.turn) not in known:
                self.table.setCurrentIndex(self.table.source.index(row, WANTED))
                self.table.setFocus()
                break

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.finder.watch(self, True)
        self.session.finding.emit(True)
        self._present()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.finder.watch(self, False)
        if not event.spontaneous():
            self.session.finding.emit(False)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._present()
