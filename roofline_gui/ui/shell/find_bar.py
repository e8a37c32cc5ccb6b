"""Ctrl+F: finding text in the values and formulas of the sheet on screen."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QToolButton, QWidget

from roofline_gui.document.blocks import Block, find
from roofline_gui.document.progress import Progress
from roofline_gui.formula.address import Address
from roofline_gui.ui.grid.view import SheetView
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
        close = QToolButton()
        close.setText("×")
        close.setAutoRaise(True)
        close.setAccessibleName("Close the search")
        previous.clicked.connect(lambda: self.search(-1))
        following.clicked.connect(lambda: self.search(1))
        close.clicked.connect(self._close)
        layout = QHBoxLayout(self)
        layout.setSpacing(4)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.text, self.outcome, previous, following, close):
            layout.addWidget(widget)
        self.hide()

    def open(self) -> None:
        self.show()
        self.text.setFocus()
        self.text.selectAll()

    def _close(self) -> None:
        if grid := self._grid():
            grid.setFocus()
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.search(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)

    def search(self, direction: int) -> None:
        """Go to the next match among the visible cells, on from the active one and round."""
        grid, text = self._grid(), self.text.text()
        if grid is None or not text:
            self.open()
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
