"""A user's hands: every step is a real key or mouse event."""

from contextlib import contextmanager

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QLineEdit, QMessageBox

from roofline_gui.formula.address import column_letters, sheet_prefix
from tests.support import at

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def _press(widget, keys):
    combination = QKeySequence(keys)[0]
    QTest.keyClick(widget, combination.key(), combination.keyboardModifiers())


class Hands:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session, self.workspace = qtbot, window, window.session, window.workspace

    @property
    def grid(self):
        return self.workspace.grid

    @property
    def active(self):
        return self.grid.address.local

    @property
    def selected(self):
        """The last range, such as `B2:C4`."""
        part = self.grid.selection.part
        return ":".join(self.grid.cells.address(*corner).local for corner in (part.first, part.last))

    def _focus(self):
        # With no window manager, nothing gives the window back its focus after a dialog or a menu.
        QApplication.processEvents()
        if QApplication.focusWindow() is not self.window.windowHandle():
            self.window.activateWindow()
            self.qtbot.waitUntil(lambda: QApplication.focusWindow() is self.window.windowHandle())
        return QApplication.focusWidget()

    def press(self, *keys):
        for each in keys:
            _press(self._focus(), each)

    def type(self, text):
        """A tab and a line break are the Tab and Enter keys."""
        for character in text:
            if character in "\t\n":
                self.press("Tab" if character == "\t" else "Return")
            else:
                QTest.keyClicks(self._focus(), character)

    def address(self, place):
        return at(place if "!" in place else sheet_prefix(self.session.sheet) + place)

    def letter(self, key):
        """Of a column of the table."""
        return column_letters(self.session.snapshot.book.kernels.index[key])

    def place(self, place):
        """Where a cell is shown. A folded column of the table is unfolded first, as the name box would do it."""
        address, page = self.address(place), self.workspace.page(self.session.sheet)
        if address.sheet == "Kernels" and address.column not in self.grid.cells.columns:
            page.columns.visited.add(page.column_key(address.column))
            page.refresh()
        return self.grid.cells.place(address)

    def point(self, place):
        shown = self.place(place)
        self.grid.bring_into_view(shown)
        return self.grid.cell_rect(*shown).center()

    def click(self, place, modifier=PLAIN):
        self._focus()
        QTest.mouseClick(self.grid.viewport(), LEFT, modifier, self.point(place))

    def drag(self, start, end, widget=None):
        """Between cells, or between points of a widget."""
        widget = widget or self.grid.viewport()
        start, end = (self.point(each) if isinstance(each, str) else each for each in (start, end))
        QTest.mousePress(widget, LEFT, PLAIN, start)
        for step in (1, 2, 3):
            QTest.mouseMove(widget, start + (end - start) * step / 3)
        QTest.mouseRelease(widget, LEFT, PLAIN, end)

    def enter(self, place, text):
        self.click(place)
        self.type(text + "\n")

    def sheet(self, name):
        tabs = self.workspace.tabs
        QTest.mouseClick(tabs, LEFT, PLAIN, tabs.tabRect(tabs.names.index(name)).center())
        return self.workspace.page(name)

    def click_title(self, column):
        titles, index = self.grid.titles, self.place(f"{column}2")[1]
        self.grid.bring_into_view((0, index))
        point = QPoint(self.grid.cell_rect(0, index).center().x(), titles.height() // 2)
        QTest.mouseClick(titles.viewport(), LEFT, PLAIN, point)

    def choose(self, *texts):
        """Go through the menu that is open and its submenus."""
        for text in texts:
            menu = QApplication.activePopupWidget()
            (action,) = [each for each in menu.actions() if each.text().replace("&", "").startswith(text)]
            assert action.isEnabled()
            menu.setActiveAction(action)
            if QApplication.activePopupWidget() is menu:
                _press(menu, "Return")

    def menu(self, title, *texts):
        bar = self.window.menuBar()
        (action,) = [each for each in bar.actions() if each.text().replace("&", "") == title]
        QTest.mouseClick(bar, LEFT, PLAIN, bar.actionGeometry(action).center())
        self.choose(*texts)

    def context_menu(self, place, *texts):
        viewport, point = self.grid.viewport(), self.point(place)
        QTest.mouseClick(viewport, Qt.MouseButton.RightButton, PLAIN, point)
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, viewport.mapToGlobal(point))
        QApplication.sendEvent(viewport, event)
        self.choose(*texts)

    @contextmanager
    def answering(self, *answers):
        """Answer each dialog that opens, with a button's text or what to type. Yields what the messages said."""
        left, said = list(answers), []

        def look():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QMessageBox):
                said.append(dialog.text())
                answer = left.pop(0) if left else None
                buttons = [each for each in dialog.buttons() if each.text().replace("&", "") == answer]
                QTest.mouseClick(buttons[0], LEFT) if buttons else dialog.done(0)
            elif isinstance(dialog, QFileDialog | QInputDialog):
                line = dialog.findChild(QLineEdit)
                line.setText(str(left.pop(0)))
                _press(line, "Return")

        timer = QTimer(interval=5)
        timer.timeout.connect(look)
        timer.start()
        try:
            yield said
            self.qtbot.waitUntil(lambda: not left)
        finally:
            timer.stop()

    def shown(self, place):
        """What the grid shows in a cell."""
        model = self.grid.cells
        return model.index(*self.place(place)).data()

    def value(self, place):
        return self.session.snapshot.value(self.address(place))

    def column(self, letter):
        """What a column of the table shows, from top to bottom, without the empty last row."""
        model = self.grid.cells
        index = self.place(f"{letter}{model.rows[0] + 1}")[1]
        return [model.index(row, index).data() for row in range(model.rowCount() - 1)]

    def paste(self, text):
        QApplication.clipboard().setText(text)
        self.press("Ctrl+V")
