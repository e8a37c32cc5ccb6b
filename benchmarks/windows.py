"""The real window and the plain plot that it is measured against."""

import itertools
import time
from functools import cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks import tables
from benchmarks.measuring import seconds
from roofline_gui.document.edits import type_into
from roofline_gui.formula.address import Address
from roofline_gui.ui.shell.app import make_application
from roofline_gui.ui.shell.window import MainWindow

application = cache(make_application)


class Paints(QObject):
    """Waits until each of some widgets has been painted."""

    def __init__(self, *widgets):
        super().__init__()
        self._widgets, self._waiting = widgets, set()
        for widget in widgets:
            widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self._waiting.discard(watched)
        return False

    def after(self, work):
        self._waiting, end = set(self._widgets), time.monotonic() + 120
        work()
        while self._waiting:
            QApplication.processEvents()
            assert time.monotonic() < end, f"{self._waiting} was not repainted"


def shown(widget):
    widget.show()
    assert QTest.qWaitForWindowExposed(widget)
    QTest.qWait(100)
    return widget


def open_window(state, sheet):
    application()
    window = MainWindow(state)
    window.resize(1280, 720)
    window.workspace.show_sheet(sheet)
    return shown(window)


def rest(window):
    """Let the work that follows a repaint finish, so that it falls into no other measurement."""
    QTest.qWait(80)
    while not window.verdict.advice.complete:
        QTest.qWait(10)


def timed_in_front(window, work, table_only=False, cards=()):
    """A measurement of `work` until the table, the chart and `cards` are repainted. Any card that changes is too."""
    others = [] if table_only else [window.chart.view.viewport(), *cards]
    paints = Paints(window.workspace.grid.viewport(), *others)

    def measure():
        window.raise_()
        rest(window)
        taken = seconds(lambda: paints.after(work))
        rest(window)
        window.session.document.mark_saved(window.session.state)
        window.documents.autosave.follow()
        return taken

    return measure


def bandwidth_edit(window):
    entries = itertools.cycle(["3.5", "3.7", "3.9"])
    return timed_in_front(
        window, lambda: window.session.apply("B3", lambda s: type_into(s, Address("Calculator", 2, 1), next(entries)))
    )


def plain_redraw(count):
    """A measurement of giving a plain ScatterPlotItem the table's points, until it has painted them."""
    application()
    _, _, work, data, times = tables.columns(count)
    x, y = np.log10(work / data), np.log10(work / times)
    plot, item = pg.PlotWidget(), pg.ScatterPlotItem(size=6, pen=None)
    plot.addItem(item)
    plot.resize(540, 440)
    paints = Paints(shown(plot).viewport())

    def measure():
        plot.raise_()
        QTest.qWait(100)
        return seconds(lambda: paints.after(lambda: item.setData(x, y)))

    return measure
