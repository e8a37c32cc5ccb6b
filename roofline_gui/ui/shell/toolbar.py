"""The toolbar: the commonest commands, and the machine and precision pickers."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLabel, QToolBar

from roofline_gui.core.display import format_quantity
from roofline_gui.core.precision import PRECISIONS, fall_back, precision_label
from roofline_gui.core.units import Kind
from roofline_gui.document.machine_edits import set_precision
from roofline_gui.ui.actions import Action, make_action
from roofline_gui.ui.machines.picker import MachinePicker
from roofline_gui.ui.session import Session
from roofline_gui.ui.shell.documents import Documents
from roofline_gui.ui.shell.exporting import export


class PrecisionPicker(QComboBox):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setAccessibleName("Precision")
        self.setMaxVisibleItems(len(PRECISIONS))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._session = session
        self.addItems(list(map(precision_label, PRECISIONS)))
        self.activated.connect(self._choose)
        session.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        machine = self._session.snapshot.machine
        for index, precision in enumerate(PRECISIONS):
            used = fall_back(precision, machine.peaks)
            instead = "" if used == precision else f" (runs as {precision_label(used)})" if used else " (no peak)"
            self.setItemText(index, precision_label(precision) + instead)
            self.setItemData(index, format_quantity(machine.peak(precision), Kind.RATE), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(PRECISIONS.index(self._session.snapshot.precision))

    def _choose(self, index: int) -> None:
        name = f"Choose {precision_label(PRECISIONS[index])}"
        self._session.apply(name, lambda state: set_precision(state, PRECISIONS[index]))


class Toolbar(QToolBar):
    def __init__(self, session: Session, documents: Documents) -> None:
        super().__init__("Toolbar")
        self.setMovable(False)
        self.setAccessibleName("Toolbar")
        self.toggleViewAction().setVisible(False)
        for action in (
            Action("Open", documents.open),
            Action("Save", documents.save),
            Action("Import", documents.import_file),
            Action("Export", lambda: export(session)),
        ):
            self.addAction(make_action(action, self))
        self.addSeparator()
        self.machine, self.precision = MachinePicker(session), PrecisionPicker(session)
        for text, picker in (("M&achine", self.machine), ("&Precision", self.precision)):
            label = QLabel(text, indent=8, margin=3)
            label.setBuddy(picker)
            self.addWidget(label)
            self.addWidget(picker)
