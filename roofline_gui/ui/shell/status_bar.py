"""The status bar: passing messages, and the sum, average and count of the selection."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from roofline_gui.core.display import general
from roofline_gui.document.blocks import statistics
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.shell.workspace import Workspace

_MESSAGE_MS = 8_000
_AT_ONCE_CELLS = 2_000
_PAUSE_MS = 150


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setAccessibleName("Status bar")
        self.setSizeGripEnabled(False)
        self._workspace = workspace
        self.figures = plain_label()
        self.figures.setAccessibleName("Sum, average and count of the selection")
        self.figures.setProperty("muted", True)
        self.figures.setContentsMargins(0, 0, 8, 0)
        self.addPermanentWidget(self.figures)
        self._later = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._later.timeout.connect(self._add_up)
        workspace.session.message.connect(self._say)
        self.messageChanged.connect(lambda text: None if text else self.figures.show())
        workspace.session.view_changed.connect(self._follow)
        workspace.editing.active_changed.connect(lambda: self._follow())

    def _say(self, text: str) -> None:
        """The sums make way for a message that needs their room."""
        self.showMessage(text, _MESSAGE_MS)
        self.setToolTip(tooltip(text))
        self.figures.setVisible(self.fontMetrics().horizontalAdvance(text) < self.width() - self.figures.width() - 20)

    def _follow(self) -> None:
        """A large selection is added up once it has come to rest."""
        grid = self._workspace.grid
        if grid and sum(len(part.rows) * len(part.columns) for part in grid.selection.parts) > _AT_ONCE_CELLS:
            self.figures.clear()
            self._later.start()
        else:
            self._add_up()

    def _add_up(self) -> None:
        grid = self._workspace.grid
        filled, numbers, total = statistics(grid.cells.snapshot, grid.blocks()) if grid else (0, 0, 0.0)
        parts = [f"Sum {general(total)}", f"Average {general(total / numbers)}"] if numbers else []
        self.figures.setText("    ".join([*parts, f"Count {filled:,}"]) if filled > 1 else "")
