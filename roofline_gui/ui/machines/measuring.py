"""Measuring this computer from the window, and showing what was found."""

from dataclasses import replace

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QSizePolicy,
    QTableWidget,
    QVBoxLayout,
)

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import Machine
from roofline_gui.measure.plan import REPEATS, SECONDS
from roofline_gui.measure.results import HEADERS, Measurement
from roofline_gui.measure.runner import measure
from roofline_gui.ui.machines.dialogs import save_asking
from roofline_gui.ui.machines.picker import pick
from roofline_gui.ui.machines.text_table import text_table
from roofline_gui.ui.messages import plain_label, show_error
from roofline_gui.ui.plot.bandwidth_curve import bandwidth_curve
from roofline_gui.ui.session import Session
from roofline_gui.ui.tasks import attempt
from roofline_gui.ui.theme import current_theme

_AGAIN = 2
_METHOD = (
    f"Each figure is the best of {REPEATS} repeats. The spread, and each bar on the curve, reaches down to the worst. "
    "These are the rates that numpy reaches: tuned code can exceed them, most of all in L1."
)


class MeasuredDialog(QDialog):
    def __init__(self, session: Session, measured: Measurement) -> None:
        super().__init__(session.window)
        self.setWindowTitle("This computer, measured")
        self._session, self._measured = session, measured
        self.table = text_table("Measured roofs", HEADERS, (reading.cells for reading in measured.roofs), left=(0, 1))
        self.table.horizontalHeader().setStretchLastSection(False)
        self.table.setSizeAdjustPolicy(QTableWidget.SizeAdjustPolicy.AdjustToContents)
        self.table.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.threads = QComboBox()
        self.threads.setAccessibleName("Roofs of")
        self.threads.addItems([counted(count, "thread") for count in measured.thread_counts])
        self.name = QLineEdit(self._machine().name)
        self.name.setAccessibleName("Name")
        self.threads.currentIndexChanged.connect(self._follow_threads)
        self.keep = QCheckBox("&Save it among my presets too")
        self.keep.setChecked(True)
        self.calibration = plain_label(measured.calibration_text(), wrap=True)
        self.warnings = plain_label("\n".join(measured.warnings), wrap=True)
        self.warnings.setStyleSheet(f"color: {current_theme().fault_text.name()}")

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        use = buttons.addButton("&Use This Machine", QDialogButtonBox.ButtonRole.AcceptRole)
        again = buttons.addButton("Measure &Again", QDialogButtonBox.ButtonRole.ResetRole)
        again.clicked.connect(lambda: self.done(_AGAIN))
        buttons.accepted.connect(self._use)
        buttons.rejected.connect(self.reject)

        results, form, layout = QHBoxLayout(), QFormLayout(), QVBoxLayout(self)
        results.addWidget(self.table)
        results.addWidget(bandwidth_curve(measured), 1)
        form.addRow("&Roofs of", self.threads)
        form.addRow("&Name", self.name)
        form.addRow("", self.keep)
        layout.addLayout(results, 1)
        layout.addWidget(plain_label(_METHOD, wrap=True))
        layout.addWidget(self.calibration)
        layout.addWidget(self.warnings)
        layout.addLayout(form)
        layout.addWidget(buttons)
        self.warnings.setVisible(bool(measured.warnings))
        use.setDefault(True)
        self.resize(1040, 620)

    def _machine(self) -> Machine:
        return self._measured.machine(self._measured.thread_counts[self.threads.currentIndex()])

    def _follow_threads(self, index: int) -> None:
        self.calibration.setText(self._measured.calibration_text(self._measured.thread_counts[index]))
        if not self.name.isModified():
            self.name.setText(self._machine().name)

    def _use(self) -> None:
        named = replace(self._machine(), name=self.name.text().strip() or self._machine().name)
        try:
            machine = save_asking(self, named) if self.keep.isChecked() else named
        except RooflineError as error:
            show_error(self, str(error))
            return
        if machine:
            self.accept()
            pick(self._session, machine)


def measure_this_computer(session: Session) -> None:
    text = f"Measuring this computer, for about {SECONDS:.0f} seconds. Other work on it now lowers the result."
    while measured := attempt(session.window, text, measure):
        dialog = MeasuredDialog(session, measured)
        result = dialog.exec()
        dialog.deleteLater()
        if result != _AGAIN:
            return
