"""The Machines tab, with the source of the selected figure below it."""

from collections.abc import Hashable, Mapping
from typing import ClassVar

from PySide6.QtCore import Qt

from roofline_gui.document.sheets.machines import FIRST_MACHINE
from roofline_gui.document.state import MACHINES
from roofline_gui.formula.address import Address, column_letters
from roofline_gui.ui.actions import Menu
from roofline_gui.ui.grid.editing import Editing
from roofline_gui.ui.grid.page import SheetPage, footnote
from roofline_gui.ui.machines.commands import cell_actions
from roofline_gui.ui.session import Session


class MachinesPage(SheetPage):
    name = MACHINES
    widths: ClassVar[Mapping[Hashable, float]] = {0: 26, 1: 9}
    usual_width = 25
    frozen = True

    def __init__(self, session: Session, editing: Editing, edit_menu: Menu) -> None:
        super().__init__(session, editing, edit_menu)
        self.source = footnote()
        self.source.setAccessibleName("Source of the selected figure")
        self.source.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.source.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.source.setMinimumSize(100, 3 * self.fontMetrics().lineSpacing() + 10)
        self.stack.addWidget(self.source)
        self.grid.selection = self.grid.selection.of((0, FIRST_MACHINE))
        self.grid.selected.connect(self._show_source)

    def refresh(self) -> None:
        super().refresh()
        active = FIRST_MACHINE + self.session.state.active
        self.grid.titles.captions = {active: f"{column_letters(active)}  (active)"}
        self.grid.redraw()
        self._show_source()

    def _show_source(self) -> None:
        _, row, column = self.grid.address
        hint = "Select a figure to see its source. A corner mark means an estimate. Right-click for more."
        self.source.setText(self.session.snapshot.book.machines.source(row, column) or hint)

    def cell_menu(self, address: Address) -> Menu:
        return cell_actions(self.session, address)
