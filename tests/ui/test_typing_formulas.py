"""Formulas as they are first written: with columns by their titles, and counts in FLOP and bytes."""

import pytest
from PySide6.QtTest import QTest

from roofline_gui.ui.grid.lines import shown_keys
from roofline_gui.ui.shell.notice_bar import NoticeBar
from tests.ui.hands import LEFT


@pytest.fixture
def sgemm(hands):
    hands.sheet("Parameters")
    hands.type("N\t1000\n")
    hands.sheet("Kernels")
    hands.type("naive\t2\t8\t4\ntiled\t2\t1\t0.5\n")
    hands.click("C2")
    with hands.answering("tile"):
        hands.menu("Insert", "Column")
    hands.type("2\n32\n")
    return hands


@pytest.mark.parametrize(
    ("typed", "kept", "value"),
    [
        ("=8*N^3/Tile/1e9", "=8*N^3/{tile}3/1e9", 0.25),
        ("=[@tile]*[@[Work]]", "={tile}3*B3", 64),
        ("=LET(tile,tile+1,tile*2)", "=LET(tile,{tile}3+1,tile*2)", 66),
        ('=LEN("tile [@tile]")', '=LEN("tile [@tile]")', 12),
    ],
)
def test_a_title_stands_for_the_cell_in_the_same_row(sgemm, typed, kept, value):
    sgemm.enter("C3", typed)
    assert sgemm.grid.cells.entry(*sgemm.place("C3")) == kept.format(tile=sgemm.letter("own.tile"))
    assert sgemm.value("C3") == value


def test_a_title_is_completed_and_fills_down_but_a_parameter_keeps_its_name(sgemm):
    sgemm.drag("C2", "C3")
    sgemm.type("=64/til\t")
    sgemm.press("Ctrl+Return")
    assert [sgemm.value("C2"), sgemm.value("C3")] == [32, 2]
    sgemm.sheet("Parameters")
    sgemm.enter("A3", "tile\t5")
    sgemm.sheet("Kernels")
    sgemm.enter("C2", "=tile")
    assert sgemm.value("C2") == 5


@pytest.mark.parametrize(
    ("cell", "typed", "unit", "question", "meant"),
    [
        ("B2", "=N^3+2*N^3", "GFLOP", "B2 is in GFLOP, so this is 3.00 EFLOP. Did you mean 3.00 GFLOP?", 3),
        ("C2", "12000000", "GB", "C2 is in GB, so this is 12.0 PB. Did you mean 12.0 MB?", 0.012),
    ],
)
def test_a_plain_count_in_a_cell_of_billions_is_asked_about(sgemm, cell, typed, unit, question, meant):
    notice = sgemm.window.findChild(NoticeBar)
    sgemm.click(cell)
    assert sgemm.workspace.sign.text().endswith(f"in {unit}")
    sgemm.type(typed + "\n")
    sgemm.enter("D2", "7")
    assert notice.isVisible() and notice.label.text() == question
    QTest.mouseClick(notice.buttons[0], LEFT)
    assert sgemm.value(cell) == pytest.approx(meant) and not notice.isVisible()
    sgemm.press("Ctrl+Z")
    assert (sgemm.value(cell), sgemm.value("D2")) == (pytest.approx(meant * 1e9), 7)
    sgemm.enter(cell, "5 PFLOP" if unit == "GFLOP" else "50 TB")
    assert not notice.isVisible()


def test_a_formula_can_come_before_its_parameters(hands):
    notice = hands.window.findChild(NoticeBar)
    hands.sheet("Kernels")
    hands.type("gemm\t=LET(two,2,two*M*N^2)\t=4*M*N\n")
    assert notice.label.text() == "There is no parameter called M or N yet."
    for value in ("500", "1000"):
        with hands.answering(value):
            QTest.mouseClick(notice.buttons[0], LEFT)
    for meant in ("2.00 MB", "1.00 GFLOP"):
        assert notice.label.text().endswith(f"Did you mean {meant}?")
        hands.click("A2")
        notice.buttons[0].setFocus()
        hands.press("Space")
    assert hands.grid.hasFocus()
    assert (hands.value("B2"), hands.value("Parameters!A3"), notice.isVisible()) == (1, "N", False)


def test_an_inserted_column_leaves_the_results_in_view(sgemm):
    assert sgemm.grid.horizontalScrollBar().maximum() == 0
    assert {"own.tile", "precision", "result.share_of_roof"} <= set(shown_keys(sgemm.grid))
