"""A chart panel, and a hand on its mouse."""

import math

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip, QVBoxLayout, QWidget

from roofline_gui.ui.plot.panel import ChartPanel, actions
from roofline_gui.ui.session import Session

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def point_in(view, intensity, tflops):
    frame = view.drawing.frame
    return QPoint(round(frame.x(math.log10(intensity))), round(frame.y(math.log10(tflops) + 12)))


class Charting:
    def __init__(self, qtbot, state=None):
        self.window = QWidget()
        self.session = Session(self.window, state)
        self.panel = ChartPanel(self.session)
        self.view, self.chart = self.panel.view, self.panel.chart
        QVBoxLayout(self.window).addWidget(self.panel)
        self.session.show_sheet("Kernels")
        self.window.resize(680, 530)
        qtbot.addWidget(self.window)
        with qtbot.waitExposed(self.window):
            self.window.show()

    def at(self, intensity, tflops):
        return point_in(self.view, intensity, tflops)

    def move(self, point):
        QTest.mouseMove(self.view.viewport(), point)
        QApplication.processEvents()

    def tip_at(self, point):
        self.move(point + QPoint(1, 0))
        self.move(point)
        return QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()

    def click(self, point, modifier=NONE, button=LEFT):
        self.move(point)
        QTest.mouseClick(self.view.viewport(), button, modifier, point)

    def pull(self, start, end, modifier=NONE, button=LEFT):
        self.move(start)
        QTest.mousePress(self.view.viewport(), button, modifier, start)
        for step in range(1, 5):
            self._move_held(start + (end - start) * step / 4, modifier, button)

    def _move_held(self, point, modifier, button):
        # QTest's own moves carry no modifiers.
        viewport = self.view.viewport()
        where = QPointF(point), QPointF(viewport.mapToGlobal(point))
        QApplication.sendEvent(
            viewport, QMouseEvent(QEvent.Type.MouseMove, *where, Qt.MouseButton.NoButton, button, modifier)
        )
        QApplication.processEvents()

    def drag(self, start, end, modifier=NONE, button=LEFT):
        self.pull(start, end, modifier, button)
        self.release(end, modifier, button)

    def release(self, point, modifier=NONE, button=LEFT):
        QTest.mouseRelease(self.view.viewport(), button, modifier, point)

    def press(self, name):
        tabs = self.panel.tabs
        if name in self.panel.buttons:
            QTest.mouseClick(self.panel.buttons[name], LEFT)
        else:
            index = [tabs.tabText(each) for each in range(tabs.count())].index(name)
            QTest.mouseClick(tabs, LEFT, NONE, tabs.tabRect(index).center())

    def run(self, *path):
        """A command of the Chart menu, by the starts of the texts that lead to it."""
        menu = actions(self.session, self.panel)
        for text in path:
            action = next(each for each in menu if each and each.text.replace("&", "").startswith(text))
            menu = action.children and action.children()
        action.run()

    @property
    def words(self):
        return " ".join(text.text for text in self.view.drawing.texts)
