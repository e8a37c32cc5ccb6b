"""The sheets' tabs, and the commands that add, rename, move and delete the sheets of the user's own."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QTabBar

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.document import own_sheets
from roofline_gui.document.state import KERNELS, SHEETS
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Action, Menu, fill_menu, literal
from roofline_gui.ui.icons import IconButton
from roofline_gui.ui.messages import ask, show_error
from roofline_gui.ui.session import COMPARE, Session

TABS = (*SHEETS, COMPARE)
"""Those that every document has. Runs joins them while there are earlier runs, and the user's own follow."""

_READERS_NAMED = 3


class SheetTabs(QTabBar):
    chosen = Signal(str)
    """A sheet should come up."""
    renamed = Signal()
    """The name's editor has closed at a key, and the focus is free."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("pills", True)
        self.setExpanding(False)
        self.setDrawBase(False)
        self.setAccessibleName("Sheets")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.add_button = IconButton("plus", "New sheet", "New sheet of your own (Shift+F11)")
        """The window puts it beside them."""
        self.add_button.clicked.connect(self.add)
        self.editor = QLineEdit(self)
        self.editor.setAccessibleName("Sheet name")
        self.editor.setMaxLength(own_sheets.LONGEST_NAME)
        self.editor.installEventFilter(self)
        self.editor.hide()
        self._renaming: str | None = None
        self.currentChanged.connect(lambda index: self.chosen.emit(self.tabData(index)))
        self.follow_document()

    @property
    def names(self) -> list[str]:
        return [self.tabData(index) for index in range(self.count())]

    def follow_document(self) -> None:
        wanted = [*self._fixed, *self._own]
        if wanted != self.names:
            self._renaming = None
            self.editor.hide()
            self.blockSignals(True)
            while self.count():
                self.removeTab(0)
            for name in wanted:
                self.setTabData(self.addTab(literal(name)), name)
            self.blockSignals(False)
            # With arrows the bar may shrink, which the program's own tabs must not.
            self.setUsesScrollButtons(bool(self._own))
            self.mark(self._session.sheet)

    def mark(self, name: str) -> None:
        """Show which sheet is up."""
        if name in self.names:
            self.blockSignals(True)
            self.setCurrentIndex(self.names.index(name))
            self.blockSignals(False)

    @property
    def _fixed(self) -> list[str]:
        names = list(TABS)
        if self._session.state.earlier_runs:
            names.insert(names.index(KERNELS) + 1, own_sheets.RUNS)
        return names

    @property
    def _own(self) -> Sequence[str]:
        return [each.name for each in self._session.state.own_sheets]

    # Commands. They act on the sheet that is up.

    def commands(self) -> Menu:
        session = self._session

        def is_own() -> bool:
            return session.sheet in self._own

        def moving(text: str, by: int, keys: str) -> Action:
            def to() -> int:
                return self._own.index(session.sheet) + by

            return Action(
                text, lambda: self._move(session.sheet, to()), keys, lambda: is_own() and to() in range(len(self._own))
            )

        return [
            Action("&New Sheet", self.add, "Shift+F11"),
            Action("&Rename Sheet", self.rename, enabled=is_own),
            moving("Move Sheet &Left", -1, "Ctrl+Shift+PgUp"),
            moving("Move Sheet Ri&ght", 1, "Ctrl+Shift+PgDown"),
            Action("&Delete Sheet", self.delete, enabled=is_own),
        ]

    def add(self) -> None:
        """After the sheet that is up, where that is one of the user's own."""
        session, own = self._session, self._own
        name, at = own_sheets.next_name(session.state), own.index(session.sheet) + 1 if session.sheet in own else None
        if session.commit_entry() and session.apply("New Sheet", lambda state: own_sheets.add_sheet(state, name, at)):
            self.chosen.emit(name)

    def _move(self, name: str, to: int) -> None:
        if self._session.commit_entry():
            self._session.apply("Move Sheet", lambda state: own_sheets.move_sheet(state, name, to))

    def delete(self) -> None:
        session = self._session
        if session.sheet not in self._own or not session.commit_entry():
            return
        name, book = session.sheet, session.snapshot.book
        cells, readers = len(book.own[name].own.cells), own_sheets.readers_elsewhere(book, name)
        lines = [f"Delete the sheet '{name}' and its {counted(cells, 'cell')}?" if cells else f"Delete '{name}'?"]
        if readers:
            named = ", ".join(map(str, readers[:_READERS_NAMED])) + " and others" * (len(readers) > _READERS_NAMED)
            lines.append(f"Formulas that read it will give #REF!: {named}.")
        if not (cells or readers) or ask(session.window, "\n\n".join(lines), ["Delete"]) is not None:
            session.apply("Delete Sheet", lambda state: own_sheets.delete_sheet(state, name), Address(name, 0, 0))

    def rename(self) -> None:
        """Open an editor on the tab."""
        if not self._session.commit_entry():
            return
        name = self._session.sheet
        if name not in self._own:
            self._session.message.emit(f"{name} is one of the program's sheets. Only your own can be renamed.")
            return
        rect = self.tabRect(self.currentIndex())
        rect.setWidth(min(max(rect.width(), 16 * self.fontMetrics().horizontalAdvance("0")), self.width()))
        rect.moveRight(min(rect.right(), self.width() - 1))
        self._renaming = name
        self.editor.setGeometry(rect)
        self.editor.setText(name)
        self.editor.selectAll()
        self.editor.show()
        self.editor.raise_()
        self.editor.setFocus()

    def _finish_renaming(self, insisting: bool) -> None:
        """A name that is refused stays in the editor only where the user is `insisting` on it with Enter."""
        old, new, self._renaming = self._renaming, self.editor.text().strip(), None
        if old is None:
            return
        try:
            self._session.document.apply("Rename Sheet", lambda state: own_sheets.rename_sheet(state, old, new))
        except RooflineError as error:
            if insisting:
                show_error(self._session.window, str(error))
                self._renaming = old
                self.editor.setFocus()
                return
            self._session.message.emit(str(error))
        self.editor.hide()
        if insisting:
            self.renamed.emit()

    # Events.

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self.editor and event.type() == QEvent.Type.FocusOut:
            if self.isActiveWindow() and not self.editor.findChild(QMenu):
                self._finish_renaming(insisting=False)
        elif watched is self.editor and isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.editor.setText(self._renaming or "")
            if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._finish_renaming(insisting=True)
                return True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._renaming:
            return
        if event.key() == Qt.Key.Key_F2:
            self.rename()
        elif event.key() == Qt.Key.Key_Delete:
            self.delete()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._finish_renaming(insisting=False)
        self.setMovable(self.tabAt(event.position().toPoint()) >= len(self._fixed) and not self._session.typing)
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self.names != [*self._fixed, *self._own]:
            name = self.tabData(self.currentIndex())
            self._move(name, self.names.index(name) - len(self._fixed))
            self.follow_document()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (
            event.button() == Qt.MouseButton.LeftButton
            and self.tabAt(event.position().toPoint()) == self.currentIndex()
        ):
            if not self._session.typing:
                self.rename()
        else:
            super().mouseDoubleClickEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if not self._session.commit_entry():
            return
        if by_mouse and (index := self.tabAt(event.pos())) >= 0:
            self.chosen.emit(self.tabData(index))
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fill_menu(menu, self.commands())
        menu.popup(event.globalPos() if by_mouse else self.mapToGlobal(self.tabRect(self.currentIndex()).center()))
