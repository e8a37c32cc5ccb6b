"""Calibrating the active machine from the window, with the error before and after."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.core.display import general
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import MS, read_quantity
from roofline_gui.document.machine_edits import has_measurements
from roofline_gui.document.progress import Cancelled
from roofline_gui.services.calibrating import Calibrated, calibrate, named, stated_step, with_calibrated
from roofline_gui.ui.machines.dialogs import save_asking
from roofline_gui.ui.machines.text_table import text_table
from roofline_gui.ui.messages import plain_label, show_error
from roofline_gui.ui.session import Session
from roofline_gui.ui.tasks import run_task
from roofline_gui.ui.theme import current_theme

_TYPING_MS = 300


class CalibrationDialog(QDialog):
    """The result follows the choice. Nothing changes until the machine is used."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.window)
        self._session, self._snapshot = session, session.settled()
        self.calibrated: Calibrated | None = None
        self.setWindowTitle(f"Calibrate {self._snapshot.machine.name}")

        self.to_rows = QRadioButton("Fit each kind of kernel to the measured &rows")
        self.to_step = QRadioButton("Scale every kind to one measured s&tep of")
        stated = stated_step(self._snapshot)
        self.step = QLineEdit(f"{general(stated / MS.scale)} ms" if stated else "", placeholderText="time in ms")
        self.step.setAccessibleName("Measured step time")
        self.step.setMaximumWidth(16 * self.fontMetrics().horizontalAdvance("0"))
        self.to_rows.setEnabled(has_measurements(session.state))
        (self.to_rows if self.to_rows.isEnabled() else self.to_step).setChecked(True)
        self.headline, self.notes = plain_label(wrap=True), plain_label(wrap=True)
        self.notes.setProperty("muted", True)
        self._table = QWidget()
        self.name = QLineEdit()
        self.name.setAccessibleName("Name")
        self.keep = QCheckBox("&Save it among my presets too")
        self.keep.setChecked(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = buttons.addButton("&Use This Machine", QDialogButtonBox.ButtonRole.AcceptRole)

        step, form, self._layout = QHBoxLayout(), QFormLayout(), QVBoxLayout(self)
        step.addWidget(self.to_step)
        step.addWidget(self.step)
        step.addStretch()
        form.addRow("&Name", self.name)
        form.addRow("", self.keep)
        self._layout.addWidget(self.to_rows)
        self._layout.addLayout(step)
        self._layout.addSpacing(8)
        self._layout.addWidget(self.headline)
        self._layout.addWidget(self._table, 100)
        self._layout.addWidget(self.notes)
        self._layout.addStretch(1)
        self._layout.addLayout(form)
        self._layout.addWidget(buttons)
        self.use.setDefault(True)
        self.resize(860, 560 if self.to_rows.isChecked() else 320)

        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._refresh)
        self.step.textEdited.connect(self._typed)
        self.to_rows.toggled.connect(self._refresh)
        buttons.accepted.connect(self._use)
        buttons.rejected.connect(self.reject)
        (self.to_rows if self.to_rows.isChecked() else self.step).setFocus()
        self._refresh()

    def _typed(self) -> None:
        self.to_step.setChecked(True)
        self.use.setEnabled(False)
        self._typing.start()

    def _work(self) -> Calibrated | None:
        typed, file = self.step.text().strip(), self._session.path or self._session.source
        if self.to_step.isChecked() and not typed:
            return None
        step = read_quantity(typed, MS)[0] * MS.scale if self.to_step.isChecked() else None
        origin = file.name if file else ""
        parent = self if self.isVisible() else self._session.window
        return run_task(parent, "Calibrating…", lambda progress: calibrate(self._snapshot, step, "", origin, progress))

    def _refresh(self) -> None:
        text, style = "Type the time that the whole workload took on this machine.", ""
        try:
            found = self._work()
        except Cancelled:
            found, text = None, "The calibration was cancelled."
        except RooflineError as error:
            found, text, style = None, f"{str(error).rstrip('.')}.", f"color: {current_theme().fault_text.name()}"
        self.calibrated = found
        self.headline.setText(found.headline if found else text)
        self.headline.setStyleSheet("font-weight: 600" if found else style)
        self.notes.setText("\n".join(filter(None, [found.legend, *found.notes])) if found else "")
        headers, *rows = (found and found.table) or [[]]
        table = text_table("Errors by kind", headers, rows, left=(0, len(headers) - 1))
        self._layout.replaceWidget(self._table, table)
        self._table.hide()
        self._table.deleteLater()
        self._table = table
        table.setVisible(bool(rows))
        self.use.setEnabled(found is not None)
        if found and not self.name.isModified():
            self.name.setText(found.machine.name)

    def _use(self) -> None:
        if self.calibrated is None:
            return
        made = named(self.calibrated.machine, self.name.text().strip() or self.calibrated.machine.name)
        try:
            machine = save_asking(self, made) if self.keep.isChecked() else made
        except RooflineError as error:
            show_error(self, str(error))
            return
        if machine:
            self.accept()
            self._session.apply("Calibrate the machine", lambda state: with_calibrated(state, machine))


def calibrate_machine(session: Session) -> None:
    dialog = CalibrationDialog(session)
    dialog.exec()
    dialog.deleteLater()
