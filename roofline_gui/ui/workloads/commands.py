"""Inserting, changing and removing a workload. The builders are imported only when they are needed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QInputDialog

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.built.places import title_of, workload_at
from roofline_gui.document.built.replacing import remove_workload
from roofline_gui.document.machine_edits import pick_machine
from roofline_gui.document.state import KERNELS, PARAMETERS, State
from roofline_gui.document.workloads import GRAPH
from roofline_gui.formula.address import Address
from roofline_gui.services.input_files import input_file
from roofline_gui.ui.actions import Action, literal
from roofline_gui.ui.messages import ask, show_error
from roofline_gui.ui.session import Session

_MOST_LISTED = 12
_LONGEST_IN_MENU = 40


def actions(session: Session) -> list[Action | None]:
    return [Action("&Workload…", lambda: insert_workload(session), "Ctrl+Shift+W")]


def edit_actions(session: Session, cursor: Callable[[], Address | None]) -> list[Action | None]:
    """They are about the workload that the cursor is in, or the only one. Otherwise they ask which."""

    def target() -> int | None:
        address = cursor()
        return (
            0 if len(session.state.workloads) == 1 else workload_at(session.snapshot.book, address) if address else None
        )

    def run(command: Callable[[Session, int], None]) -> None:
        if session.commit_entry():
            index = target()
            if (index := _ask_which(session) if index is None else index) is not None:
                command(session, index)

    def label(text: str) -> str:
        if (index := target()) is None:
            return text
        title = title_of(session.state, session.state.workloads[index])
        title = title if len(title) <= _LONGEST_IN_MENU else title[: _LONGEST_IN_MENU - 1] + "…"
        return text.removesuffix("…") + f" “{literal(title)}”" + "…" * text.endswith("…")

    return [
        Action(text, partial(run, command), enabled=lambda: bool(session.state.workloads), label=partial(label, text))
        for text, command in (("Change W&orkload…", change), ("Re&move Workload", remove))
    ]


def _ask_which(session: Session) -> int | None:
    titles = [f"{number}. {title_of(session.state, each)}" for number, each in enumerate(session.state.workloads, 1)]
    chosen, accepted = QInputDialog.getItem(session.window, "Roofline", "Which workload?", titles, editable=False)
    return titles.index(chosen) if accepted else None


def open_model(session: Session, model: Path) -> bool:
    """As a new document, which keeps the machine in use."""
    return insert_workload(session, model, pick_machine(State(), session.state.scenario.base))


def insert_workload(session: Session, model: Path | None = None, new: State | None = None) -> bool:
    """The dialog starts with `model`. The workload goes into the present document, unless a `new` one is given."""
    from roofline_gui.formats.model_config import model_file
    from roofline_gui.ui.workloads.inserting import WorkloadChooser
    from roofline_gui.workloads.builder import add_workload
    from roofline_gui.workloads.options import MODEL

    if not session.commit_entry():
        return False
    dialog = WorkloadChooser(new or session.state, session.window)
    if new:
        dialog.setWindowTitle("Open a Model")
        dialog.confirm.setText("O&pen")
    if model:
        dialog.take_file(model)
    request = dialog.request if dialog.exec() else None
    file = model_file(source) if (source := dialog.form.texts().get(MODEL)) else None
    dialog.deleteLater()
    if dialog.onnx_file:
        from roofline_gui.ui.importing.importer import import_file, open_file

        (open_file if new else import_file)(session, dialog.onnx_file)
    if request is None or (new and not session.open(new, source=file)):
        return False
    first = Address(KERNELS, len(session.state.kernels) + 1, 0)
    if not session.apply("Insert Workload", lambda state: add_workload(state, request).state, first):
        return False
    if file:
        session.imported.append(input_file(file))
    # A new table is sorted by time, so its first row may be far from the top.
    session.revealing.emit(first if first.row > 1 else KERNELS)
    # With no row selected, the verdict is about the whole workload.
    session.select(session.selected[:0])
    session.message.emit("The workload was inserted. Turn the knobs above the sheet to change it.")
    return True


def change(session: Session, index: int) -> None:
    from roofline_gui.ui.workloads.changing import WorkloadChanger

    if session.state.workloads[index].kind == GRAPH:
        session.revealing.emit(PARAMETERS)
        session.message.emit("These rows are a model's own operators. Change its sizes here, or open another model.")
        return
    try:
        dialog = WorkloadChanger(session.state, index, session.window)
    except RooflineError as error:
        show_error(session.window, str(error))
        return
    changed = dialog.changed if dialog.exec() else None
    dialog.deleteLater()
    if changed and session.apply("Change Workload", lambda _: changed):
        session.select(session.selected[:0])
        session.message.emit(f"The workload is now {title_of(changed, changed.workloads[index])}.")


def remove(session: Session, index: int) -> None:
    """It asks first only where something of the user's own would go too."""
    title, removed = title_of(session.state, session.state.workloads[index]), remove_workload(session.state, index)
    losses = {
        "Removing it also removes these edits of yours:": removed.lost,
        "These formulas read its cells, and would stop working:": removed.broken,
    }
    paragraphs = [f"{heading}\n{_lines(cells)}" for heading, cells in losses.items() if cells]
    if paragraphs and ask(session.window, "\n\n".join([f"Remove {title}?", *paragraphs]), ["Remove"]) is None:
        return
    if session.apply("Remove Workload", lambda _: removed.state):
        staying = f" Parameters that other formulas read have stayed: {', '.join(removed.needed)}."
        session.message.emit(f"Removed {title}.{staying if removed.needed else ''}")


def _lines(items: list[str]) -> str:
    more = len(items) - _MOST_LISTED
    return "\n".join([*(f"•  {item}" for item in items[:_MOST_LISTED]), *[f"and {more:,} more"] * (more > 0)])
