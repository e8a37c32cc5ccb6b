"""The left of the window: the name box, the formula bar, the sheets and their tabs."""

from collections.abc import Callable
from importlib import import_module

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QLineEdit, QStackedWidget, QVBoxLayout, QWidget

from roofline_gui.document.own_sheets import RUNS
from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES, PARAMETERS, SUMMARY
from roofline_gui.formula.address import Address, parse_reference
from roofline_gui.ui.actions import Menu
from roofline_gui.ui.grid.clipboard import Clipboard
from roofline_gui.ui.grid.editing import Editing
from roofline_gui.ui.grid.page import OwnPage, SheetPage
from roofline_gui.ui.grid.view import SheetView
from roofline_gui.ui.session import COMPARE, Session
from roofline_gui.ui.shell.find_bar import FindBar
from roofline_gui.ui.shell.sheet_tabs import SheetTabs

_PAGES = {
    CALCULATOR: ("grid.page", "CalculatorPage"),
    KERNELS: ("grid.kernels_page", "KernelsPage"),
    PARAMETERS: ("grid.parameters_page", "ParametersPage"),
    MACHINES: ("grid.machines_page", "MachinesPage"),
    SUMMARY: ("grid.page", "SummaryPage"),
    RUNS: ("runs.page", "RunsPage"),
    COMPARE: ("compare.page", "ComparePage"),
}
"""Each is imported and built when it is first needed."""
_WITHOUT_CELLS = (RUNS, COMPARE)
_FX = "<i>fx</i>"


def _rule(vertical: bool = False) -> QFrame:
    rule = QFrame()
    rule.setProperty("rule", True)
    rule.setFixedSize(1, 16) if vertical else rule.setFixedHeight(1)
    return rule


class _NameBox(QLineEdit):
    left = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)


class Workspace(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("card", True)
        self.session = session
        self.editing = Editing(session, self)
        self.clipboard = Clipboard(session)
        self.edit_menu: Menu = []
        """What every context menu has. The window sets it before any page is built."""
        self._pages: dict[str, QWidget] = {}
        self.name_box = _NameBox()
        self.name_box.setAccessibleName("Name box")
        self.name_box.setToolTip("Type a cell, a range or a name to go there")
        self.name_box.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 10)
        self.find_bar = FindBar(lambda: self.grid)
        self._stack = QStackedWidget()
        self.tabs = SheetTabs(session)
        """The window puts them under the card."""
        self._formula_row = QWidget()
        self._top = top = QHBoxLayout(self._formula_row)
        top.setSpacing(6)
        top.setContentsMargins(5, 3, 5, 3)
        self.sign = sign = QLabel(_FX)
        sign.setProperty("muted", True)
        for field in (self.name_box, self.editing.bar):
            field.setProperty("bare", True)
        for widget in (self.name_box, _rule(vertical=True), sign, self.editing.bar):
            top.addWidget(widget)
        self._column = QVBoxLayout(self)
        self._column.setSpacing(0)
        # The sheet's square corners must stay clear of the card's round ones.
        self._column.setContentsMargins(0, 0, 0, 5)
        self._column.addWidget(self._formula_row)
        self._column.addWidget(self.find_bar)
        self._column.addWidget(rule := _rule())
        self._sheet_parts = self._formula_row, rule
        self._column.addWidget(self._stack, 1)
        self.tabs.chosen.connect(self.show_sheet)
        self.tabs.renamed.connect(self.focus_sheet)
        self.name_box.returnPressed.connect(self._go_to_typed)
        self.name_box.left.connect(self.focus_sheet)
        self.editing.active_changed.connect(self._show_address)
        self.editing.typed_on_label.connect(lambda grid, text: self.sheet_page(grid.cells.name).typed_on_label(text))
        session.revealing.connect(self.reveal)
        # Before any page hears of it, so that none is asked for a sheet that has gone.
        session.changed.connect(self._follow_sheets)
        session.replaced.connect(lambda: self._drop_pages(self._pages.keys() - _PAGES.keys(), CALCULATOR))

    def _show_address(self, grid: SheetView) -> None:
        """With the unit that a bare number or a formula is in, which the cell's own prefix does not tell."""
        self.name_box.setText(grid.address.local)
        unit = grid.cells.look(*grid.selection.active).spec.symbol
        self.sign.setText(f"{_FX} in {unit}" if unit else _FX)

    def add_below(self, widget: QWidget) -> None:
        self._column.addWidget(widget)

    def page(self, name: str) -> QWidget:
        if name not in self._pages:
            page = self._new_page(name)
            self._pages[name] = page
            self._stack.addWidget(page)
            if isinstance(page, SheetPage):
                page.grid.escaped.connect(self.clipboard.cancel_cut)
                page.catch_up()
            if tools := getattr(page, "tools", None):
                self._top.addWidget(tools)
                tools.hide()
        return self._pages[name]

    def _new_page(self, name: str) -> QWidget:
        if name not in _PAGES:
            return OwnPage(self.session, self.editing, self.edit_menu, name)
        module, title = _PAGES[name]
        make: Callable[..., QWidget] = getattr(import_module(f"roofline_gui.ui.{module}"), title)
        return make(self.session) if name in _WITHOUT_CELLS else make(self.session, self.editing, self.edit_menu)

    def _follow_sheets(self) -> None:
        """A renamed sheet keeps its page. In place of a deleted one, the next comes up."""
        before = self.tabs.names
        self.tabs.follow_document()
        after, shown = self.tabs.names, self.session.sheet
        gone, come = set(before) - set(after), set(after) - set(before)
        if len(gone) == len(come - {RUNS}) == 1 and isinstance(page := self._pages.get(old := min(gone)), OwnPage):
            self._pages[new := min(come - {RUNS})] = self._pages.pop(old)
            page.rename(new)
            if shown == old:
                self.show_sheet(new)
        elif gone:
            following = after[min(before.index(shown), len(after) - 1)]
            workload = CALCULATOR if self.session.snapshot.on_calculator else KERNELS
            self._drop_pages(gone, workload if following == COMPARE or shown == RUNS else following)

    def _drop_pages(self, names: set[str], instead: str) -> None:
        if self.session.sheet in names:
            self.editing.cancel()
            self.show_sheet(instead)
        for name in names:
            if isinstance(page := self._pages.get(name), OwnPage):
                del self._pages[name]
                self._stack.removeWidget(page)
                page.discard()

    def sheet_page(self, name: str) -> SheetPage:
        page = self.page(name)
        assert isinstance(page, SheetPage)
        return page

    @property
    def grid(self) -> SheetView | None:
        """The one on screen; Runs and Compare have none."""
        return self.editing.shown

    def show_sheet(self, name: str) -> None:
        pointing = self.editing.can_point and name not in _WITHOUT_CELLS
        if name != self.session.sheet and not pointing and not self.editing.commit():
            name = self.session.sheet
        page = self.page(name)
        self.tabs.mark(name)
        grid = page.grid if isinstance(page, SheetPage) else None
        if isinstance(page, SheetPage):
            page.catch_up()
        if grid is not self.grid or page is not self._stack.currentWidget():
            # The editor must move to the formula bar before its page is hidden and the focus with it.
            self.editing.show_grid(grid)
            self._stack.setCurrentWidget(page)
        for other in self._pages.values():
            if tools := getattr(other, "tools", None):
                tools.setVisible(other is page)
        for part in self._sheet_parts:
            part.setVisible(grid is not None)
        if grid is None:
            self.name_box.clear()
        if not self.editing.address and not self.tabs.hasFocus():
            page.setFocus()
        self.session.show_sheet(name)

    def step_sheet(self, by: int) -> None:
        self.show_sheet(self.tabs.names[(self.tabs.currentIndex() + by) % self.tabs.count()])

    def focus_sheet(self) -> None:
        self.page(self.session.sheet).setFocus()
        if self.grid:
            self.editing.show_active(self.grid)

    def reveal(self, target: Address | str) -> bool:
        if (name := target if isinstance(target, str) else target.sheet) not in self.tabs.names:
            return False
        self.show_sheet(name)
        return isinstance(target, str) or self.sheet_page(target.sheet).reveal(target)

    def ask_where(self) -> None:
        self._formula_row.show()
        self.name_box.setFocus()
        self.name_box.selectAll()

    def _go_to_typed(self) -> None:
        text = self.name_box.text().strip()
        reference = parse_reference(text)
        home = self.session.sheet if self.grid else CALCULATOR
        book = self.session.snapshot.book
        area = book.area(reference, home) if reference else book.names.get(text.lower())
        if area is None or not self.reveal(Address(*area[:3])):
            self.session.message.emit(f"There is no cell, range or parameter called '{text}'.")
            self.ask_where()
        elif grid := self.grid:
            if part := grid.part_of(area):
                grid.select(grid.selection._replace(end=part.last, parts=(part,)))
            self.focus_sheet()
