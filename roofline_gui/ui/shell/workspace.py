"""The left of the window: the name box, the formula bar, the sheets and their tabs."""

from importlib import import_module

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QLineEdit, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES, PARAMETERS, SHEETS, SUMMARY
from roofline_gui.formula.address import Address, Area, parse_reference
from roofline_gui.ui.actions import Menu
from roofline_gui.ui.grid.clipboard import Clipboard
from roofline_gui.ui.grid.editing import Editing
from roofline_gui.ui.grid.page import SheetPage
from roofline_gui.ui.grid.view import SheetView
from roofline_gui.ui.session import COMPARE, Session
from roofline_gui.ui.shell.find_bar import FindBar

_PAGES = {
    CALCULATOR: ("grid.page", "CalculatorPage"),
    KERNELS: ("grid.kernels_page", "KernelsPage"),
    PARAMETERS: ("grid.parameters_page", "ParametersPage"),
    MACHINES: ("grid.machines_page", "MachinesPage"),
    SUMMARY: ("grid.page", "SummaryPage"),
    COMPARE: ("compare.page", "ComparePage"),
}
"""Each is imported and built when it is first needed."""
TABS = tuple(_PAGES)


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
        self.tabs = QTabBar()
        """The window puts them under the card."""
        self.tabs.setProperty("pills", True)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setExpanding(False)
        self.tabs.setDrawBase(False)
        self.tabs.setAccessibleName("Sheets")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name in TABS:
            self.tabs.addTab(name)
        self._formula_row = QWidget()
        self._top = top = QHBoxLayout(self._formula_row)
        top.setSpacing(6)
        top.setContentsMargins(5, 3, 5, 3)
        sign = QLabel("<i>fx</i>")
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
        self.tabs.currentChanged.connect(lambda index: self.show_sheet(TABS[index]))
        self.name_box.returnPressed.connect(self._go_to_typed)
        self.name_box.left.connect(self.focus_sheet)
        self.editing.active_changed.connect(lambda grid: self.name_box.setText(grid.address.local))
        self.editing.typed_on_label.connect(lambda grid, text: self.sheet_page(grid.cells.name).typed_on_label(text))
        session.revealing.connect(self.reveal)

    def add_below(self, widget: QWidget) -> None:
        self._column.addWidget(widget)

    def page(self, name: str) -> QWidget:
        if name not in self._pages:
            module, title = _PAGES[name]
            make = getattr(import_module(f"roofline_gui.ui.{module}"), title)
            page = make(self.session, self.editing, self.edit_menu) if name in SHEETS else make(self.session)
            self._pages[name] = page
            self._stack.addWidget(page)
            if isinstance(page, SheetPage):
                page.grid.escaped.connect(self.clipboard.cancel_cut)
                page.catch_up()
            if tools := getattr(page, "tools", None):
                self._top.addWidget(tools)
                tools.hide()
        return self._pages[name]

    def sheet_page(self, name: str) -> SheetPage:
        page = self.page(name)
        assert isinstance(page, SheetPage)
        return page

    @property
    def grid(self) -> SheetView | None:
        """The one on screen; Compare has none."""
        return self.editing.shown

    def show_sheet(self, name: str) -> None:
        pointing = self.editing.can_point and name in SHEETS
        if name != self.session.sheet and not pointing and not self.editing.commit():
            name = self.session.sheet
        page = self.page(name)
        self.tabs.blockSignals(True)
        self.tabs.setCurrentIndex(TABS.index(name))
        self.tabs.blockSignals(False)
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
        self.show_sheet(TABS[(self.tabs.currentIndex() + by) % len(TABS)])

    def focus_sheet(self) -> None:
        self.page(self.session.sheet).setFocus()
        if self.grid:
            self.editing.show_active(self.grid)

    def reveal(self, target: Address | str) -> bool:
        self.show_sheet(target if isinstance(target, str) else target.sheet)
        return isinstance(target, str) or self.sheet_page(target.sheet).reveal(target)

    def ask_where(self) -> None:
        self._formula_row.show()
        self.name_box.setFocus()
        self.name_box.selectAll()

    def _go_to_typed(self) -> None:
        text = self.name_box.text().strip()
        reference = parse_reference(text)
        home = self.session.sheet if self.grid else CALCULATOR
        area: Area | None = reference.area(home) if reference else self.session.snapshot.book.names.get(text.lower())
        if area is None or area.sheet not in SHEETS or not self.reveal(Address(*area[:3])):
            self.session.message.emit(f"There is no cell, range or parameter called '{text}'.")
            self.ask_where()
        elif grid := self.grid:
            if part := grid.part_of(area):
                grid.select(grid.selection._replace(end=part.last, parts=(part,)))
            self.focus_sheet()
