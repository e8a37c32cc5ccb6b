"""What an empty kernel table offers below its first row."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from roofline_gui.ui.grid.view import SheetView
from roofline_gui.ui.icons import IconButton
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.workloads.commands import insert_workload


class WaysIn(QWidget):
    def __init__(self, grid: SheetView) -> None:
        super().__init__(grid)
        self._grid, session = grid, grid.cells.session
        ways = (
            ("table", "Type or paste", "A name, its work and its data, as in: gemm, 137 GFLOP, 101 MB.", self._type),
            ("open", "Open a file…", "A profile from PyTorch or Nsight, a CSV or a workbook.", session.importing.emit),
            ("add", "Insert a workload…", "A language model, a matrix product and more.", self._insert),
        )
        layout, title = QGridLayout(self), plain_label("Add your kernels")
        title.setStyleSheet(f"font-size: {self.fontInfo().pointSizeF() * 1.3:.1f}pt; font-weight: 600;")
        layout.setHorizontalSpacing(14)
        layout.setVerticalSpacing(8)
        layout.addWidget(title, 0, 0, 1, 2)
        self.buttons = []
        for row, (icon, text, hint, act) in enumerate(ways, 1):
            button, label = IconButton(icon, text, hint, labelled=True), plain_label(hint)
            button.setAutoRaise(False)
            button.setMinimumSize(21 * self.fontMetrics().horizontalAdvance("0"), 2 * self.fontMetrics().height())
            button.setStyleSheet("QToolButton:!focus { border: 1px solid palette(mid); }")
            button.setCursor(Qt.CursorShape.PointingHandCursor)
            button.clicked.connect(lambda _=False, act=act: act())
            label.setProperty("muted", True)
            layout.addWidget(button, row, 0)
            layout.addWidget(label, row, 1)
            self.buttons.append(button)

    def _type(self) -> None:
        self._grid.setFocus()
        self._grid.go_to((0, 0))

    def _insert(self) -> None:
        insert_workload(self._grid.cells.session)

    def place(self) -> None:
        """In the middle of the room below the rows, if they leave enough."""
        grid = self._grid
        if not grid.cells.snapshot.on_calculator or not grid.cells.columns:
            self.hide()
            return
        room = grid.viewport().geometry().adjusted(0, grid.cell_rect(*grid.last_place).bottom() + 1, 0, 0)
        self.adjustSize()
        self.move(max(0, (grid.width() - self.width()) // 2), room.top() + (room.height() - self.height()) * 2 // 5)
        self.setVisible(room.height() >= self.height())
