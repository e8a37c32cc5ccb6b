"""Asking which machine a profile ran on, where the file does not say."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from roofline_gui.core.machine import Machine
from roofline_gui.formats.presets import load_presets
from roofline_gui.ui.machines.listing import MachineList, preset_choices
from roofline_gui.ui.messages import plain_label


def choose_machine(parent: QWidget | None, file_name: str) -> Machine | None:
    presets = load_presets()
    dialog = QDialog(parent)
    dialog.setWindowTitle("Choose Machine")
    machines = MachineList(list(preset_choices(presets)), presets.problems, ticks=False)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    choose = buttons.addButton("Choose", QDialogButtonBox.ButtonRole.AcceptRole)

    def refresh() -> None:
        choose.setEnabled(machines.current is not None)

    for signal in (machines.tree.currentItemChanged, machines.search.textChanged):
        signal.connect(refresh)
    machines.chosen.connect(dialog.accept)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    for widget in (plain_label(f"Which machine was {file_name} measured on?"), machines, buttons):
        layout.addWidget(widget)
    choose.setDefault(True)
    refresh()
    dialog.resize(640, 520)
    chosen = machines.current if dialog.exec() else None
    dialog.deleteLater()
    return chosen.machine if chosen else None
