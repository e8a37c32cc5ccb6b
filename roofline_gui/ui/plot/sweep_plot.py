"""A sweep's plot on screen."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from roofline_gui.analysis.sweep import Sweep
from roofline_gui.chart.sweep_view import draw_sweep
from roofline_gui.ui.plot.painting import chart_font, paint, screen_page


class SweepPlot(QWidget):
    picked = Signal(int)
    """The index of the value nearest to a click."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Sweep plot")
        self.setAccessibleDescription("Tools > Sweep has the same figures in a table.")
        self.setMinimumHeight(160)
        self._sweep: Sweep | None = None
        self._marked: int | None = None

    def show_sweep(self, sweep: Sweep | None, marked: int | None) -> None:
        self._sweep, self._marked = sweep, marked
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._sweep:
                paint(painter, draw_sweep(self._sweep, screen_page(self), self._marked), chart_font(self))
            else:
                painter.fillRect(self.rect(), QColor(screen_page(self).colours.background))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._sweep:
            self.picked.emit(
                int(np.abs(draw_sweep(self._sweep, screen_page(self)).places - event.position().x()).argmin())
            )
