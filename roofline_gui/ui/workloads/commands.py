"""Insert > Workload. The builders are imported only when it is chosen."""

from roofline_gui.document.state import KERNELS
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Action
from roofline_gui.ui.session import Session


def actions(session: Session) -> list[Action | None]:
    return [Action("&Workload…", lambda: insert_workload(session), "Ctrl+Shift+W")]


def insert_workload(session: Session) -> None:
    from roofline_gui.ui.workloads.dialog import WorkloadChooser
    from roofline_gui.workloads.builder import add_workload

    if not session.commit_entry():
        return
    dialog = WorkloadChooser(session.state, session.window)
    request = dialog.request if dialog.exec() else None
    dialog.deleteLater()
    if request is None:
        return
    first = Address(KERNELS, len(session.state.kernels) + 1, 0)
    if session.apply("Insert Workload", lambda state: add_workload(state, request).state, first):
        session.revealing.emit(first)
        # With no row selected, the verdict is about the whole workload.
        session.select(session.selected[:0])
        session.message.emit("Inserted. Its sliders are on Parameters, and its totals on Summary.")
