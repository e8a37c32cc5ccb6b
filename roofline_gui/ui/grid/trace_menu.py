"""Ctrl+[ and Ctrl+]: a list of what the active cell reads, or of what reads it, from which to go there."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from roofline_gui.core.display import counted
from roofline_gui.document import tracing
from roofline_gui.document.cells import Use, as_text
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS, SHEETS
from roofline_gui.formula.address import Address, Area, Reference
from roofline_gui.ui.actions import Action, fill_menu, literal
from roofline_gui.ui.grid.cell_text import cell_text
from roofline_gui.ui.grid.view import SheetView
from roofline_gui.ui.tasks import attempt

_MOST_LISTED = 20
_LONGEST = 40


def _first_cell(snapshot: Snapshot, area: Area) -> Address:
    return Address(area.sheet, max(area.top, snapshot.book[area.sheet].has_header), area.left)


def _described(snapshot: Snapshot, area: Area, home: str) -> str:
    """Its address, what it is, and for one cell its value."""
    first, is_range = _first_cell(snapshot, area), area[1:3] != area[3:]
    spec = snapshot.book.spec(first)
    is_labelled = area.sheet in SHEETS and area.sheet != KERNELS and spec.title in ("Value", "") and area.left == 1
    title = as_text(snapshot.value(first._replace(column=0))) if is_labelled and not is_range else spec.title
    if spec.use is Use.FREE and not title and area.left and not is_range:
        title = label if isinstance(label := snapshot.value(first._replace(column=area.left - 1)), str) else ""
    place = Reference(None if area.sheet == home else area.sheet, *area[1:], is_range=is_range)
    value = "" if is_range else cell_text(snapshot, first, spec, snapshot.value(first)) or "blank"
    return f"{literal(f'{place}   {title[:_LONGEST]}'.strip())}\t{literal(value[:_LONGEST])}"


def trace(grid: SheetView, readers: bool) -> None:
    """While the list is open, the cells that are on this sheet are outlined."""
    session, address = grid.cells.session, grid.address
    snapshot = session.settled()
    if readers:
        areas = attempt(grid, "Tracing…", lambda _: tracing.dependents(snapshot, address))
    else:
        areas = tracing.precedents(snapshot.book, address)
    if not areas:
        session.message.emit(f"No formula reads {address.local}." if readers else f"{address.local} reads no cell.")
        return
    listed, more = areas[:_MOST_LISTED], len(areas) - _MOST_LISTED
    heading = f"{address.local} is read by" if readers else f"{address.local} reads"
    menu = QMenu(grid)
    menu.setAccessibleName(heading)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.addAction(heading).setEnabled(False)
    go = session.revealing.emit
    fill_menu(
        menu, [Action(_described(snapshot, a, address.sheet), partial(go, _first_cell(snapshot, a))) for a in listed]
    )
    if more > 0:
        menu.addAction(f"and {counted(more, 'more range')}").setEnabled(False)

    def outline(shown: list[Area]) -> None:
        grid.outlines = [part for area in shown if (part := grid.part_of(area))]
        grid.viewport().update()

    menu.aboutToHide.connect(lambda: outline([]))
    grid.bring_into_view(grid.selection.active)
    outline(listed)
    menu.popup(grid.viewport().mapToGlobal(grid.cell_rect(*grid.selection.active).bottomLeft()))
    menu.setActiveAction(menu.actions()[1])
