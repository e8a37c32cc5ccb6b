"""Choosing machines: the toolbar's picker, and a dialog for several presets. No preset is read until one opens."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.core.machine import Machine
from roofline_gui.document.machine_edits import activate, pick_machine, restore_figures
from roofline_gui.document.state import Scenario, State
from roofline_gui.ui.actions import Action
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.session import Session

if TYPE_CHECKING:
    from roofline_gui.ui.machines.listing import ListedMachine, MachineList

_WIDTH_LETTERS, _HEIGHT_LINES = 78, 36
_OPENING_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter)


def _title(scenario: Scenario) -> str:
    """An edited machine must not pass for the preset whose name it has. A price changes no figure of it."""
    edited = scenario.cells.keys() - {"price"} and "name" not in scenario.cells
    return f"{scenario.name} (edited)" if edited else scenario.name


def _roomy(widget: QWidget) -> None:
    metrics, screen = widget.fontMetrics(), widget.screen().availableGeometry()
    width, height = _WIDTH_LETTERS * metrics.horizontalAdvance("0"), _HEIGHT_LINES * metrics.lineSpacing()
    widget.resize(min(width, screen.width()), min(height, screen.height() * 3 // 4))


def pick(session: Session, machine: Machine) -> None:
    """Make a preset, or a machine from a file, the active one."""
    from roofline_gui.ui.machines.updating import apply_with_presets

    copies = [scenario.base for scenario in session.state.machines]
    if not apply_with_presets(session, f"Pick {machine.name}", [machine], lambda state: pick_machine(state, machine)):
        return
    if session.state.scenario.cells.keys() - {"name"} and session.state.scenario.base in copies:

        def restore(state: State) -> State:
            # The notice stays up, so by now the column may have moved or gone.
            state = pick_machine(state, machine)
            return restore_figures(state, state.active)

        back = Action("Back to the Preset's Figures", lambda: session.apply("Back to the preset's figures", restore))
        session.notice.emit(f"{machine.name} is already in this document, with your edits.", [back])


class MachinePicker(QComboBox):
    """Shows the active machine. A click or a typed letter opens the list."""

    def __init__(self, session: Session) -> None:
        super().__init__(minimumContentsLength=26)
        self.setAccessibleName("Machine")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._session = session
        self.machines: MachineList | None = None
        """The open list."""
        self.addItem("")
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        scenario = self._session.state.scenario
        self.setItemText(0, _title(scenario))
        self.setToolTip(tooltip("\n".join(filter(None, (_title(scenario), scenario.base.note, "Type to search.")))))

    def shown(self) -> QStyleOptionComboBox:
        """A name that is too long loses its middle, since its end may say that it is edited."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        field = QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(QStyle.ComplexControl.CC_ComboBox, option, field, self).width()
        option.currentText = self.fontMetrics().elidedText(option.currentText, Qt.TextElideMode.ElideMiddle, room - 2)
        return option

    def paintEvent(self, event: QPaintEvent) -> None:
        option, painter = self.shown(), QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        from roofline_gui.formats.presets import load_presets
        from roofline_gui.ui.machines.listing import ListedMachine, MachineList, preset_choices

        self.hidePopup()
        snapshot, presets = self._session.settled(), load_presets()
        columns = enumerate(zip(snapshot.state.machines, snapshot.setups, strict=True))
        choices = [
            ListedMachine("In this document", _title(each), setup.machine, index) for index, (each, setup) in columns
        ]
        self.machines = MachineList([*choices, *preset_choices(presets)], presets.problems)
        self.machines.chosen.connect(self._choose)
        self.machines.show_column(snapshot.state.active)
        popup = QFrame(self, Qt.WindowType.Popup, frameShape=QFrame.Shape.StyledPanel)
        popup.setObjectName("popup")
        popup.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        layout = QVBoxLayout(popup)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.addWidget(self.machines)
        _roomy(popup)
        corner, screen = self.mapToGlobal(QPoint(0, self.height())), self.screen().availableGeometry()
        left = max(screen.left(), min(corner.x(), screen.right() + 1 - popup.width()))
        popup.move(left, max(screen.top(), min(corner.y(), screen.bottom() + 1 - popup.height())))
        popup.show()
        self.machines.setFocus()

    def hidePopup(self) -> None:
        if self.machines:
            self.machines.window().close()
            self.machines.window().deleteLater()
            self.machines = None
        super().hidePopup()

    def _choose(self, choice: "ListedMachine") -> None:
        self.hidePopup()
        if (column := choice.column) is None:
            pick(self._session, choice.machine)
        else:
            self._session.apply(f"Pick {choice.machine.name}", lambda state: activate(state, column))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        from roofline_gui.ui.machines.listing import starts_search

        if event.key() in _OPENING_KEYS or starts_search(event):
            self.showPopup()
            if self.machines and starts_search(event):
                self.machines.search.setText(event.text())
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def choose_presets(parent: QWidget | None) -> list[Machine]:
    """The presets that the user ticks, or else the highlighted one. Empty where the dialog is cancelled."""
    from roofline_gui.formats.presets import load_presets
    from roofline_gui.ui.machines.listing import MachineList, preset_choices

    presets = load_presets()
    dialog = QDialog(parent)
    dialog.setWindowTitle("Add machines")
    machines = MachineList(list(preset_choices(presets)), presets.problems, ticks=True)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    add = buttons.addButton("Add", QDialogButtonBox.ButtonRole.AcceptRole)

    def wanted() -> list[Machine]:
        return [choice.machine for choice in machines.ticked or filter(None, [machines.current])]

    def refresh() -> None:
        count = len(wanted())
        add.setText(f"Add {count}" if count > 1 else "Add")
        add.setEnabled(count > 0)

    def add_at_once(item: QTreeWidgetItem) -> None:
        if item.parent():
            item.setCheckState(0, Qt.CheckState.Checked)
            dialog.accept()

    for signal in (machines.tree.itemChanged, machines.tree.currentItemChanged, machines.search.textChanged):
        signal.connect(refresh)
    machines.tree.itemDoubleClicked.connect(add_at_once)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    for widget in (
        plain_label("Tick the machines to add, with a click or with the arrow keys and Space."),
        machines,
        buttons,
    ):
        layout.addWidget(widget)
    add.setDefault(True)
    _roomy(dialog)
    machines.setFocus()
    chosen = wanted() if dialog.exec() else []
    dialog.deleteLater()
    return chosen
