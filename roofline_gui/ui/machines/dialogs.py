"""The dialogs of the Machine menu. Each takes the column of the machine that it acts on."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import Machine
from roofline_gui.core.units import GB_S, TFLOP_S, Kind, Unit, UnitError, parse_unit, read_quantity, split_quantity
from roofline_gui.document import machine_edits as edits
from roofline_gui.document.cells import Cell
from roofline_gui.document.state import State
from roofline_gui.formats import machine_toml
from roofline_gui.formats.machine_files import machines_in
from roofline_gui.formats.machine_text import figure_rows, headline
from roofline_gui.formats.presets import own_id, own_preset_path, save_preset
from roofline_gui.services.input_files import input_file
from roofline_gui.ui.machines.picker import pick
from roofline_gui.ui.machines.text_table import text_table
from roofline_gui.ui.messages import ask, plain_label, show_error
from roofline_gui.ui.session import Session
from roofline_gui.ui.tasks import attempt
from roofline_gui.ui.theme import current_theme

_BUTTON = QDialogButtonBox.StandardButton


def _form(
    parent: QWidget | None, title: str, text: str, fields: Mapping[str, QWidget], use: Callable[[], bool]
) -> None:
    """It stays open, with what was typed, until `use` succeeds or it is cancelled."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    layout, fault = QFormLayout(dialog), plain_label(wrap=True)
    fault.setStyleSheet(f"color: {current_theme().fault_text.name()}")
    fault.hide()
    layout.addRow(plain_label(text, wrap=True))
    for label, field in fields.items():
        field.setAccessibleName(label.replace("&", ""))
        field.setMinimumWidth(48 * dialog.fontMetrics().horizontalAdvance("0"))
        layout.addRow(label, field)
    buttons = QDialogButtonBox(_BUTTON.Ok | _BUTTON.Cancel)
    layout.addRow(fault)
    layout.addRow(buttons)

    def accept() -> None:
        try:
            if use():
                dialog.accept()
        except RooflineError as error:
            fault.setText(f"{str(error).rstrip('.')}.")
            fault.show()
            dialog.resize(dialog.width(), layout.totalHeightForWidth(dialog.width()))

    buttons.accepted.connect(accept)
    buttons.rejected.connect(dialog.reject)
    dialog.exec()
    dialog.deleteLater()


def _machine(session: Session, index: int) -> Machine:
    """With its edits. A figure that was typed over has no published sustained rate to go with it."""
    snapshot = session.settled()
    machine, typed = snapshot.setups[index].machine, snapshot.state.machines[index].cells
    sources, achieved = dict(machine.sources), dict(machine.achieved)
    for key in machine.achieved.keys() & typed.keys():
        source = sources.pop(machine_toml.ACHIEVED + key, None)
        if f"{achieved.pop(key):.12g}" == f"{machine.figures().get(key, 0):.12g}" and source:
            sources[key] = source
    return replace(machine, sources=sources, achieved=achieved)


def show_sources(session: Session, index: int) -> None:
    machine = _machine(session, index)
    dialog = QDialog(session.window)
    dialog.setWindowTitle("Where the figures come from")
    rows = [
        (title, value, source or "This figure was typed in, or has no source.")
        for title, value, source in figure_rows(machine)
    ]
    table = text_table("Figures", ("Figure", "Value", "Source"), rows, left=(0, 2))
    table.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
    buttons = QDialogButtonBox(_BUTTON.Close)
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    for widget in (plain_label(f"{machine.name}. {machine.note}", wrap=True), table, buttons):
        layout.addWidget(widget)
    dialog.resize(960, 560)
    dialog.exec()
    dialog.deleteLater()


def _positive(text: str, unit: Unit) -> float:
    value, _ = read_quantity(text, unit)
    if value <= 0:
        raise RooflineError(f"The rate must be above zero, and is {text}.")
    return value


def add_tier(session: Session, index: int) -> None:
    role, label = QLineEdit(placeholderText="disk"), QLineEdit(placeholderText="NVMe (optional)")
    bandwidth = QLineEdit(placeholderText="7 GB/s")

    def change(state: State) -> State:
        state, name = edits.add_role(state, role.text().strip()), role.text().strip().lower()
        cells: dict[str, Cell] = {f"bandwidth.{name}": _positive(bandwidth.text(), GB_S)}
        return edits.set_figures(state, index, cells | {f"label.{name}": label.text().strip() or None})

    def use() -> bool:
        session.document.apply("Add a tier", change)
        session.revealing.emit(session.snapshot.book.machines.address(f"bandwidth.{session.state.roles[-1]}", index))
        return True

    text = (
        "A tier is a memory, a cache or a link. Its role is one word, the same on every machine; "
        f"the name and the bandwidth are those of {session.state.machines[index].name}."
    )
    _form(session.window, "Add a tier", text, {"&Role": role, "&Name": label, "&Bandwidth (GB/s)": bandwidth}, use)


def add_ceiling(session: Session, index: int) -> None:
    name, rate = QLineEdit(placeholderText="No FMA"), QLineEdit(placeholderText="30 TFLOP/s, or 900 GB/s")

    def use() -> bool:
        symbol = (split_quantity(rate.text()) or ("", ""))[1]
        if not symbol:
            raise UnitError("Give the rate with its unit, such as 30 TFLOP/s or 900 GB/s.")
        is_bandwidth = parse_unit(symbol, Kind.RATE).kind is Kind.BANDWIDTH
        value = _positive(rate.text(), GB_S if is_bandwidth else TFLOP_S)

        def change(state: State) -> State:
            added = edits.add_ceiling(edits.activate(state, index), name.text(), value, is_bandwidth)
            return edits.activate(added, state.active)

        session.document.apply("Add a ceiling", change)
        return True

    text = f"A ceiling of {session.state.machines[index].name} is drawn on the chart, and limits no result."
    _form(session.window, "Add a ceiling", text, {"&Name": name, "&Rate": rate}, use)


def _left_behind(session: Session, index: int) -> str:
    has = session.state.machines[index].cells.keys() & {"precision", "bytes_factor"}
    return " Its precision and its factor on bytes belong to this document, and are not saved." if has else ""


def save_asking(parent: QWidget | None, machine: Machine) -> Machine | None:
    """Save one of the user's presets. None where one of that name is there and is not to be replaced."""
    if not machine.name.strip():
        raise RooflineError("A preset needs a name.")
    path = own_preset_path(machine.name)
    if (
        os.path.exists(path)
        and ask(parent, f"You already have the preset {path.name}. Replace it?", ["Replace"]) is None
    ):
        return None
    return save_preset(machine)


def save_as_preset(session: Session, index: int) -> None:
    machine = _machine(session, index)
    is_renamed = "name" in session.state.machines[index].cells
    name = QLineEdit(machine.name if is_renamed else f"My {machine.name}")
    name.selectAll()

    def use() -> bool:
        saved = save_asking(name.window(), replace(machine, name=name.text().strip()))
        if saved:
            session.message.emit(f"Saved {saved.name} under My presets, as {own_preset_path(saved.name)}")
        return saved is not None

    text = "It will be listed under My presets, for every document." + _left_behind(session, index)
    _form(session.window, "Save as my preset", text, {"&Name": name}, use)


def _folder(session: Session) -> Path:
    known = session.path or session.source
    return known.parent if known else Path()


def share(session: Session, index: int) -> None:
    machine, scenario = _machine(session, index), session.state.machines[index]
    if scenario.cells.keys() - {"precision", "bytes_factor"} and "name" not in scenario.cells:
        machine = replace(machine, name=f"{machine.name} (edited)")
    start = _folder(session) / f"{own_id(machine.name)}.toml"
    name, _ = QFileDialog.getSaveFileName(session.window, "Share as a file", str(start), "Machine file (*.toml)")
    if not name:
        return
    path = Path(name if name.lower().endswith(".toml") else f"{name}.toml")
    unconfirmed = path != Path(name) and os.path.exists(path)
    if unconfirmed and ask(session.window, f"{path.name} already exists. Replace it?", ["Replace"]) is None:
        return
    try:
        session.check_target(path)
        machine_toml.write(machine, path)
    except RooflineError as error:
        show_error(session.window, str(error))
    else:
        session.message.emit(f"Wrote {path}.{_left_behind(session, index)}")


def import_roofs(session: Session) -> None:
    kinds = "Roofs and machines (*.json *.csv *.toml *.txt *.roofline);;All files (*)"
    name, _ = QFileDialog.getOpenFileName(session.window, "Import roofs", str(_folder(session)), kinds)
    sections = attempt(session.window, f"Reading {Path(name).name}…", lambda _: machines_in(Path(name))) if name else []
    if not sections:
        return

    def take(position: int) -> bool:
        section = sections[position]
        pick(session, section.machine)
        session.imported.append(input_file(Path(name)))
        if section.assumed:
            session.notice.emit(" ".join([f"Imported {section.machine.name}.", *section.assumed]), [])
        return True

    if len(sections) == 1:
        take(0)
        return
    choice = QComboBox()
    choice.addItems([f"{section.title}: {headline(section.machine)}" for section in sections])
    text = f"{Path(name).name} holds {len(sections)} sets of roofs."
    _form(session.window, "Import roofs", text, {"&Take": choice}, lambda: take(choice.currentIndex()))
