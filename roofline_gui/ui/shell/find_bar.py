"""Ctrl+F and Ctrl+H: finding and replacing text in the values and formulas of the sheet on screen."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from roofline_gui.core.display import counted
from roofline_gui.document.blocks import Block, find
from roofline_gui.document.find_replace import Replacement, replace_in
from roofline_gui.document.progress import Progress
from roofline_gui.formula.address import Address
from roofline_gui.ui.grid.keys import ENTER
from roofline_gui.ui.grid.selection import Part
from roofline_gui.ui.grid.view import SheetView
from roofline_gui.ui.icons import IconButton
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.tasks import attempt


class FindBar(QWidget):
    def __init__(self, grid: Callable[[], SheetView | None]) -> None:
        super().__init__()
        self._grid = grid
        self.text = QLineEdit()
        self.text.setPlaceholderText("Find in this sheet")
        self.text.setAccessibleName("Text to find")
        self.outcome = plain_label()
        previous, following = QPushButton("Previous"), QPushButton("Next")
        close = IconButton("close", "Close the search")
        self.new = QLineEdit()
        self.new.setPlaceholderText("Replace with")
        self.new.setAccessibleName("Text to replace it with")
        self.match_case, self.whole_cell = QCheckBox("Match case"), QCheckBox("Whole cell")
        self.one, self.all = QPushButton("&Replace"), QPushButton("Replace &All")
        self.all.setToolTip("In the selection, or in the whole sheet where one cell is selected. Hidden cells stay.")
        previous.clicked.connect(lambda: self.search(-1))
        following.clicked.connect(lambda: self.search(1))
        close.clicked.connect(self._close)
        self.one.clicked.connect(self._replace_one)
        self.all.clicked.connect(self._replace_all)
        self._replacing = self.new, self.match_case, self.whole_cell, self.one, self.all
        first, second, rows = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        rows.setSpacing(4)
        rows.setContentsMargins(8, 0, 6, 4)
        for row, widgets in (first, (self.text, self.outcome, previous, following, close)), (second, self._replacing):
            rows.addLayout(row)
            for widget in widgets:
                row.addWidget(widget)
        for before, after in pairwise((self.text, *self._replacing, previous, following, close)):
            self.setTabOrder(before, after)
        for widget in (self.text, *self._replacing):
            widget.installEventFilter(self)
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Alt+A is Replace All here, though elsewhere in the window it goes to the machine."""
        if not isinstance(event, QKeyEvent) or not self.all.isVisible():
            return False
        if (event.key(), event.modifiers()) != (Qt.Key.Key_A, Qt.KeyboardModifier.AltModifier):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self._replace_all()
        return True

    def open(self, replacing: bool = False) -> None:
        for widget in self._replacing:
            widget.setVisible(replacing)
        self.outcome.clear()
        self.show()
        self.text.setFocus()
        self.text.selectAll()

    def _replace(self, grid: SheetView, blocks: list[Block]) -> int | None:
        """How many cells have changed; None where it was refused or cancelled."""
        session = grid.cells.session
        wanted = Replacement(
            self.text.text(), self.new.text(), self.match_case.isChecked(), self.whole_cell.isChecked()
        )
        state = session.settled().state
        done = attempt(self, "Replacing…", lambda progress: replace_in(state, blocks, wanted, progress))
        return done.cells if done and session.apply("Replace", lambda _: done.state, grid.address) else None

    def _replace_one(self) -> None:
        if (grid := self._grid()) and self.text.text():
            self._replace(grid, [grid.block(Part.between(grid.selection.active, grid.selection.active))])
            self.search(1)

    def _replace_all(self) -> None:
        if (grid := self._grid()) and self.text.text():
            model, whole = grid.cells, grid.selection.is_one_cell
            count = self._replace(grid, [Block(model.name, model.rows, model.columns)] if whole else grid.blocks())
            if count is not None:
                self.outcome.setText(f"Replaced in {counted(count, 'cell')}" + " of the selection" * (not whole))

    def _close(self) -> None:
        if grid := self._grid():
            grid.setFocus()
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        elif event.key() in ENTER and self.new.hasFocus():
            self._replace_one()
        elif event.key() in ENTER and isinstance(button := self.focusWidget(), QPushButton):
            button.click()
        elif event.key() in ENTER:
            self.search(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)

    def search(self, direction: int) -> None:
        """Go to the next match among the visible cells, on from the active one and round."""
        grid, text = self._grid(), self.text.text()
        if grid is None or not text:
            self.open(self.new.isVisible())
            return
        model, (row, column) = grid.cells, grid.selection.active
        rows, columns = model.rows[::direction], model.columns[::direction]
        row, column = (row, column) if direction > 0 else (len(rows) - 1 - row, len(columns) - 1 - column)
        onwards = np.roll(rows, -row - 1)
        blocks = [
            Block(model.name, rows[row : row + 1], columns[column + 1 :]),
            Block(model.name, onwards[onwards < model.sheet.rows], columns),
        ]

        def work(progress: Progress) -> list[Address]:
            hits = (hit for block in blocks for hit in find(model.snapshot, block, text, progress))
            return next(([hit] for hit in hits), [])

        found = attempt(self, "Searching…", work)
        self.outcome.setText("Not found" if found == [] else "")
        if found and (place := model.place(found[0])):
            grid.go_to(place)
