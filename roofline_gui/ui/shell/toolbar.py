"""The toolbar: the commonest commands, and the machine and precision pickers."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QSizePolicy, QToolBar, QWidget

from roofline_gui.core.display import format_quantity
from roofline_gui.core.precision import PRECISIONS, fall_back, precision_label
from roofline_gui.core.units import Kind
from roofline_gui.document.machine_edits import set_precision
from roofline_gui.services.editing import narrower_weights, with_parameters
from roofline_gui.ui.actions import Action, Menu
from roofline_gui.ui.answers.lettering import scaled
from roofline_gui.ui.icons import IconButton
from roofline_gui.ui.machines.picker import MachinePicker
from roofline_gui.ui.session import Session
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
        session, precision = self._session, PRECISIONS[index]
        label = precision_label(precision)
        chosen = session.apply(f"Choose {label}", lambda state: set_precision(state, precision))
        if chosen and (widths := narrower_weights(session.snapshot)):
            title = f"Make the Weights {label} Too"
            narrow = partial(session.apply, title, lambda state: with_parameters(state, widths))
            session.remark(
                f"{label} sets the peak. The weights still have their wider format.", [Action(title, narrow)]
            )


class Toolbar(QToolBar):
    """Its buttons run commands of the menus."""

    def __init__(self, session: Session, menus: Mapping[str, Menu], examples: QWidget) -> None:
        super().__init__("Toolbar")
        self.setMovable(False)
        self.setIconSize(QSize(16, 16))
        self.setAccessibleName("Toolbar")
        self.toggleViewAction().setVisible(False)
        self._commands = {
            action.text.replace("&", "").rstrip("…"): action for menu in menus.values() for action in menu if action
        }
        self.buttons: dict[str, IconButton] = {}
        for first, second in (("Open", "Save"), ("Undo", "Redo")):
            self._add(first, first.lower(), labelled=False)
            self._add(second, second.lower(), labelled=False)
            self.addSeparator()
        self._add("Import", "import", tip="Bring a table, a profile or a machine into this document")
        self._add("Workload", "add", tip="Insert a language model, a GEMM or another workload")
        self.addWidget(examples)
        self.addSeparator()
        self.machine, self.precision = MachinePicker(session), PrecisionPicker(session)
        self.machine.setFont(scaled(self.font(), 1, True))
        for picker, keys in ((self.machine, "Alt+A"), (self.precision, "Alt+P")):
            picker.setToolTip(picker.toolTip() or f"{picker.accessibleName()} ({keys})")
            QShortcut(QKeySequence(keys), self, partial(picker.setFocus, Qt.FocusReason.ShortcutFocusReason))
            picker.setFixedHeight(self.fontMetrics().height() + 13)
            self.addWidget(picker)
        space = QWidget()
        space.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(space)
        self._add("Find Best", "find", tip="Find the settings and the machine that best meet your targets")
        self._add("Compare", "compare", "Compare Machines", "Put other machines beside this one")
        self._commands["Export"] = Action("Export", lambda: export(session))
        self._add("Export", "export", tip="Write a workbook, a table or JSON")
        session.changed.connect(self._follow_history)
        self._follow_history()

    def _add(self, text: str, icon: str, command: str = "", tip: str = "", labelled: bool = True) -> None:
        action = self._commands[command or text]
        keys = f" ({action.shortcut.split(';')[0]})" if action.shortcut else ""
        self.buttons[text] = button = IconButton(icon, text, (tip or text) + keys, labelled)
        button.clicked.connect(lambda: action.run and action.run())
        self.addWidget(button)

    def _follow_history(self) -> None:
        for text in ("Undo", "Redo"):
            enabled = self._commands[text].enabled
            self.buttons[text].setEnabled(enabled is None or enabled())
