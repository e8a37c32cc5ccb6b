from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QTableView

from roofline_gui.core import EXAMPLE_MACHINE
from roofline_gui.document.edits import set_parameter
from roofline_gui.document.machine_edits import pick_machine
from roofline_gui.document.state import KERNELS, Parameter, State, table_of
from roofline_gui.document.table import Table
from roofline_gui.formula.parse import Formula
from roofline_gui.ui.answers import verdict
from roofline_gui.ui.session import Session
from tests.support import typed

MEASURED = State(
    kernels=Table.of(
        {
            "name": ["decode", "<b>big</b> & co", None, "copy"],
            "flops": [66.0, 4224.0, None, 0.0],
            "bytes.memory": [11.0, 11.0, None, 3.3],
            "time": [4.5, 50.0, None, 1.5],
        }
    )
)
BATCHED = State(
    kernels=Table.of({"flops": [Formula("=14*batch"), Formula("=batch")], "bytes.memory": [14.0, Formula("=batch")]}),
    parameters=table_of([Parameter("batch", 1.0)]),
)


@pytest.fixture
def show(qtbot):
    def make(state=None):
        session = Session(None, state)
        panel = verdict.VerdictPanel(session)
        qtbot.addWidget(panel)
        panel.resize(560, 400)
        panel.show()
        if state:
            session.show_sheet(KERNELS)
        return session, panel

    return make


def click(qtbot, panel, words):
    cursor = panel.document().find(words)
    assert not cursor.isNull(), panel.toPlainText()
    cursor.setPosition(cursor.selectionStart() + 1)
    qtbot.mouseClick(panel.viewport(), Qt.MouseButton.LeftButton, pos=panel.cursorRect(cursor).center() + QPoint(1, 0))


def test_it_follows_the_calculator_at_once(show):
    session, panel = show()
    assert panel.toPlainText().startswith("Memory-Bandwidth Bound")
    assert "50.0×" in panel.toPlainText() and "no gain" in panel.toPlainText()
    typed({"B4": "4224"}, session.document)
    assert panel.toPlainText().startswith("Compute Bound") and "50.0×" not in panel.toPlainText()
    typed({"B3": ""}, session.document)
    assert panel.toPlainText().splitlines()[1:] == ["Memory bandwidth (B3) is blank."]


def test_it_is_about_the_selection_or_else_the_filtered_workload(show):
    session, panel = show(MEASURED)
    assert panel.advice.subject == "Workload"
    for rows, subject in (([0], "decode"), ([0, 3], "2 selected kernels"), ([2], "Workload"), ([2, 3], "copy")):
        session.select(np.array(rows))
        assert subject in panel.toPlainText()
        assert panel.advice.subject == subject
    session.set_visible(np.array([True, True, False, False]))
    assert panel.advice.subject == "2 filtered kernels"
    session.set_visible(np.zeros(4, bool))
    assert panel.advice.verdict == "No kernels"
    session.show_sheet("Calculator")
    assert panel.advice.subject == "Your kernel"


def test_a_click_on_a_kernel_selects_it_and_another_goes_back(show, qtbot):
    session, panel = show(MEASURED)
    click(qtbot, panel, "<b>big</b> & co")
    assert session.selected.tolist() == [1]
    assert "<b>big</b> & co" in panel.toPlainText() and "does not explain the gap" in panel.toPlainText()
    click(qtbot, panel, "whole workload")
    assert panel.advice.subject == "Workload"


def test_remedies_come_before_the_kernels_and_namesakes_are_told_apart(show):
    _, panel = show(replace(MEASURED, kernels=MEASURED.kernels.with_cells({"name": {1: "decode"}})))
    text = panel.toPlainText().replace("\xa0", " ")
    # 4.5 + 50 + 1.5 ms, against 3.33 + 4.27 + 1 ms.
    order = ["from 56.0 ms to 8.60 ms", "decode (row 3, 45.7 ms", "decode (row 2, 1.17 ms", "copy (500 µs"]
    assert sorted(order, key=text.index) == order


def test_links_work_from_the_keyboard(show, qtbot):
    session, panel = show(MEASURED)
    panel.setFocus()
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Tab, Qt.Key.Key_Return):
        qtbot.keyClick(panel, key)
    assert session.selected.tolist() == [0]


def test_one_click_reassigns_measurements_and_can_be_undone(show, qtbot):
    first, second = (replace(EXAMPLE_MACHINE, id=name, name=name) for name in ("First", "<i>Second"))
    session, panel = show(pick_machine(MEASURED, first))
    session.apply("Pick", lambda state: pick_machine(state, second))
    assert "Measured on First" in panel.toPlainText() and "Most headroom" not in panel.toPlainText()
    click(qtbot, panel, "Assign the measurements to <i>Second")
    assert "Measured on First" not in panel.toPlainText() and "Most headroom" in panel.toPlainText()
    session.document.undo()
    assert "Measured on First" in panel.toPlainText()


def test_gains_from_parameters_follow_the_headline_and_are_never_stale(show, qtbot):
    session, panel = show(BATCHED)
    qtbot.waitUntil(lambda: "batch 1 → 2" in panel.toPlainText())
    session.apply("Slide", lambda state: set_parameter(state, "batch", 19.0))
    assert "at best 10.0 ms" in panel.toPlainText()  # 14 GB + 19 GB at 3.3 TB/s
    assert "→" not in panel.toPlainText()
    qtbot.waitUntil(lambda: "batch 19 → 38" in panel.toPlainText())


def test_many_formulas_are_tried_on_request(show, qtbot, monkeypatch):
    monkeypatch.setattr(verdict, "MAX_FORMULAS", 2)
    _, panel = show(BATCHED)
    qtbot.waitUntil(lambda: panel.advice.complete)
    assert "→" not in panel.toPlainText()
    click(qtbot, panel, "Try the parameters too")
    qtbot.waitUntil(lambda: "batch 1 → 2" in panel.toPlainText())


def test_nothing_is_clipped_in_a_narrow_panel(show):
    _, panel = show(replace(MEASURED, kernels=MEASURED.kernels.with_cells({"name": {0: "x" * 500}})))
    panel.resize(300, 130)
    assert panel.document().size().width() <= panel.viewport().width()
    assert panel.verticalScrollBar().maximum() > 0


def test_its_colours_follow_the_desktop(show, qtbot):
    _, panel = show()
    light, dark = QGuiApplication.palette(), QPalette(QColor("#202020"), QColor("#202020"))
    assert "#0072b2" in panel.toHtml()
    try:
        QGuiApplication.setPalette(dark)
        qtbot.waitUntil(lambda: "#56b4e9" in panel.toHtml())
    finally:
        QGuiApplication.setPalette(light)


def test_in_the_window_a_click_on_a_kernel_moves_the_grid_to_its_row(window, qtbot):
    window.session.open(MEASURED)
    window.session.revealing.emit(KERNELS)
    click(qtbot, window.verdict, "<b>big</b> & co")
    assert window.session.selected.tolist() == [1]
    assert window.workspace.page(KERNELS).findChild(QTableView).currentIndex().data() == "<b>big</b> & co"


def test_a_name_that_is_typed_and_cleared_leaves_the_calculators_kernel(hands, window):
    hands.sheet("Kernels")
    hands.enter("A2", "mine")
    assert not window.session.on_calculator
    hands.click("A2")
    hands.press("Delete")
    assert (window.session.sheet, window.session.on_calculator) == ("Kernels", True)
