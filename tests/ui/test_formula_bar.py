"""A function's arguments while they are typed, and a formula bar that grows."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from roofline_gui.formula.typing_aids import arguments_at

LONG = "=LET(" + "".join(f"size_{n}, {n}*B4, " for n in range(1, 13)) + "size_12-size_2)"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("=round(", "ROUND(|number|, digits)"),
        ("=ROUND(MAX(1,2),", "ROUND(number, |digits|)"),
        ("=ROUND(1,(2+", "ROUND(number, |digits|)"),
        ("=ROUND(1,2,", "ROUND(number, digits)||"),
        ("=IF('a, (b'!A1=\"),\",", "IF(test, |then|, [else])"),
        ("=INDEX({1,2", "INDEX(|range|, row, [column], [area])"),
        ("=LET(a,1,b,2,", "LET(name, value, |…, result|)"),
        ("=CEILING.MATH(1,NOSUCH(1,", "CEILING.MATH(number, |[step]|, [away_from_zero])"),
        ("=SUM(1))+", ""),
        ("SUM(", ""),
    ],
)
def test_which_argument(text, shown):
    assert "|".join(arguments_at(text, len(text)) or ()) == shown


def test_the_arguments_follow_the_cursor_and_keep_clear_of_the_list(hands):
    editing = hands.workspace.editing
    hands.click("G2")
    hands.type("=ROUND(")
    hands.click("B4")
    hands.type(",ma")
    assert editing.arguments.isVisible() and editing.completions.isVisible()
    assert not editing.arguments.geometry().intersects(editing.completions.geometry())
    assert editing.arguments.text() == "ROUND(number, <b>digits</b>)"
    hands.press("Backspace", "Backspace", "F2", "Left")
    assert editing.arguments.text() == "ROUND(<b>number</b>, digits)"
    hands.press("End")
    hands.type("-1\n")
    assert (hands.value("G2"), editing.arguments.isVisible()) == (70, False)


def test_the_bar_shows_all_of_a_long_formula_and_shrinks_after_it(hands, qtbot):
    bar = hands.workspace.editing.bar
    usual = bar.height()
    hands.click("G2")
    QTest.mouseClick(bar.viewport(), Qt.MouseButton.LeftButton)
    hands.type(LONG)
    qtbot.waitUntil(lambda: bar.verticalScrollBar().maximum() == 0)
    assert bar.height() > usual and bar.viewport().rect().contains(bar.cursorRect())
    hands.press("Return", "Up")
    assert (hands.value("G2"), bar.height()) == (660, usual)
    hands.press("F2")
    assert bar.height() > usual
    hands.press("Escape", "Ctrl+Z")
    assert (hands.value("G2"), bar.height(), hands.session.document.undo_name) == (None, usual, None)


def test_alt_enter_breaks_a_formula_into_lines(hands):
    hands.click("G2")
    hands.type("=LET(n, 3,")
    hands.press("Alt+Return")
    hands.type("n*2)\n")
    hands.click("G2")
    assert (hands.value("G2"), hands.workspace.editing.bar.text()) == (6, "=LET(n, 3,\nn*2)")
    hands.press("F2", "Backspace")
    hands.type("0)\n")
    assert (hands.value("G2"), hands.session.snapshot.book.cell(hands.address("G2")).text) == (60, "=LET(n, 3,\nn*20)")


def test_text_is_completed_in_the_bar_too(hands):
    hands.enter("G2", "tiled")
    QTest.mouseClick(hands.workspace.editing.bar.viewport(), Qt.MouseButton.LeftButton)
    hands.type("ti\n")
    assert hands.value("G3") == "tiled"
