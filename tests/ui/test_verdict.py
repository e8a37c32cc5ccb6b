from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from roofline_gui.core import EXAMPLE_MACHINE
from roofline_gui.document.edits import set_parameter
from roofline_gui.document.machine_edits import pick_machine
from roofline_gui.document.state import KERNELS, Parameter, State, table_of
from roofline_gui.document.table import Table
from roofline_gui.formula.parse import Formula
from roofline_gui.ui.answers import verdict
from roofline_gui.ui.answers.advice_row import share_out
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


def said(panel):
    """All that it shows, a line for each row and sentence."""
    labels = [each.text() for each in (panel.title, panel.lead) if each.isVisible()]
    rows = [row.accessibleName() for row in panel.rows if not row.stale]
    return "\n".join([*labels, *rows, panel.notes.text()]).replace("\xa0", " ")


def button(panel, words):
    (found,) = [each for each in panel.findChildren(QPushButton) if each.isVisible() and words in name_of(each)]
    return found


def name_of(button):
    return button.accessibleName() or button.text()


def click(qtbot, panel, words):
    qtbot.mouseClick(button(panel, words), Qt.MouseButton.LeftButton)


def test_it_follows_the_calculator_at_once(show):
    session, panel = show()
    assert [row.line.gain for row in panel.rows] == ["50.0×", "2.00×", "1.50×", "no gain"]
    assert [row.button.isVisible() for row in panel.rows] == [True, True, True, False]
    typed({"B4": "4224"}, session.document)
    assert panel.advice.verdict == "Compute Bound" and "50.0×" not in said(panel)
    typed({"B3": ""}, session.document)
    assert (panel.lead.text(), panel.rows) == ("Memory bandwidth (B3) is blank.", [])


def test_try_makes_the_change_as_one_undo_step(show, qtbot):
    session, panel = show()
    click(qtbot, panel, "Try: 50% more memory bandwidth")
    assert session.snapshot.machine.bandwidth("memory") == pytest.approx(4.95e12)
    session.document.undo()
    assert (session.snapshot.machine.bandwidth("memory"), session.document.undo_name) == (3.3e12, None)


def test_it_is_about_the_selection_or_else_the_filtered_workload(show):
    session, panel = show(MEASURED)
    assert panel.advice.subject == "Workload"
    for rows, subject in (([0], "decode"), ([0, 3], "2 selected kernels"), ([2], "Workload"), ([2, 3], "copy")):
        session.select(np.array(rows))
        assert panel.lead.text().startswith(subject + ": ") == (subject != "Workload")
        assert panel.advice.subject == subject
    session.set_visible(np.array([True, True, False, False]))
    assert panel.advice.subject == "2 filtered kernels"
    session.set_visible(np.zeros(4, bool))
    assert panel.advice.verdict == "No kernels"
    session.show_sheet("Calculator")
    assert panel.advice.subject == "Your kernel"


def test_show_selects_a_kernel_and_another_click_goes_back(show, qtbot):
    session, panel = show(MEASURED)
    click(qtbot, panel, "Show: <b>big</b> & co")
    assert session.selected.tolist() == [1]
    assert panel.lead.text().startswith("<b>big</b> & co: Compute Bound")
    assert panel.advice.warnings[0] in said(panel)
    click(qtbot, panel, "Whole workload")
    assert panel.advice.subject == "Workload"


def test_a_profile_lists_its_kernels_by_time_to_win_and_tells_namesakes_apart(show):
    _, panel = show(replace(MEASURED, kernels=MEASURED.kernels.with_cells({"name": {1: "decode"}})))
    # 50, 4.5 and 1.5 ms, against 4.27, 3.33 and 1 ms.
    first = [("45.7 ms", "decode (row 3)"), ("1.17 ms", "decode (row 2)"), ("500 µs", "copy")]
    assert (panel.title.text(), [row.line[:2] for row in panel.rows[:3]]) == ("What to fix first", first)


def test_one_click_reassigns_measurements_and_can_be_undone(show, qtbot):
    first, second = (replace(EXAMPLE_MACHINE, id=name, name=name) for name in ("First", "<i>Second"))
    session, panel = show(pick_machine(MEASURED, first))
    session.apply("Pick", lambda state: pick_machine(state, second))
    assert "Measured on First" in said(panel) and "What to fix first" not in said(panel)
    click(qtbot, panel, "Assign the measurements to <i>Second")
    assert "Measured on First" not in said(panel) and "What to fix first" in said(panel)
    session.document.undo()
    assert "Measured on First" in said(panel)


def test_gains_from_parameters_are_never_stale_and_a_stale_row_does_nothing(show, qtbot):
    session, panel = show(BATCHED)
    qtbot.waitUntil(lambda: "atch 1 → 2" in said(panel))
    old = button(panel, "atch 1 → 2")
    session.apply("Slide", lambda state: set_parameter(state, "batch", 19.0))
    assert "→" not in said(panel)
    old.click()
    assert session.snapshot.named("batch") == 19
    qtbot.waitUntil(lambda: "atch 19 → 38" in said(panel))
    click(qtbot, panel, "atch 19 → 38")
    assert session.snapshot.named("batch") == 38


def test_many_formulas_are_tried_on_request(show, qtbot, monkeypatch):
    monkeypatch.setattr(verdict, "MAX_FORMULAS", 2)
    _, panel = show(BATCHED)
    qtbot.waitUntil(lambda: panel.advice.complete)
    assert "→" not in said(panel)
    click(qtbot, panel, "Try the parameters too")
    qtbot.waitUntil(lambda: "atch 1 → 2" in said(panel))


def test_sentences_that_do_not_fit_under_a_change_go_beside_it():
    metrics = SimpleNamespace(horizontalAdvance=len)
    text = "Each user gets 5.5 tokens/s. It fits. Check it."
    assert share_out(text, metrics, 20, 50) == ("", text)
    assert share_out(text, metrics, 20, 40) == ("Check it.", "Each user gets 5.5 tokens/s. It fits.")


def test_a_long_name_pushes_no_button_out_of_a_narrow_panel(show, qtbot):
    _, panel = show(replace(MEASURED, kernels=MEASURED.kernels.with_cells({"name": {0: "x" * 500}})))
    panel.resize(300, 130)
    qtbot.waitUntil(lambda: panel.scroller.verticalScrollBar().maximum() > 0)
    assert panel.scroller.widget().width() <= panel.scroller.viewport().width() <= 300


def test_in_the_window_the_keyboard_reaches_a_kernel_and_the_grid_moves_to_its_row(window, hands):
    window.session.open(MEASURED)
    window.session.revealing.emit(KERNELS)
    hands.press("F6", "F6", "Tab", "Space")
    assert (window.session.selected.tolist(), hands.active) == ([1], "A3")


def test_a_name_that_is_typed_and_cleared_leaves_the_calculators_kernel(hands, window):
    hands.sheet("Kernels")
    hands.enter("A2", "mine")
    assert not window.session.on_calculator
    hands.click("A2")
    hands.press("Delete")
    assert (window.session.sheet, window.session.on_calculator) == ("Kernels", True)
