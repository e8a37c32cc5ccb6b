"""Replace, completion from the column, lists of choices, and tracing."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.ui.hands import LEFT

ROWS = "gemm a\t=2*16\t16\t\t\t\tAttention\nGEMM b\t116\t=C2*2\t\t\t\tmlp\n"


@pytest.fixture
def table(hands):
    hands.sheet("Kernels")
    hands.paste(ROWS)
    hands.click("A2")
    return hands


def replace_all(table, old, new):
    table.press("Ctrl+H")
    table.type(f"{old}\t{new}")
    table.press("Alt+A")
    return table.workspace.find_bar.outcome.text()


def test_replace_all_in_values_and_formulas_is_one_step(table):
    before = table.session.state
    assert replace_all(table, "16", "32") == "Replaced in 3 cells"
    assert [table.value(cell) for cell in ("B2", "C2", "B3", "C3")] == [64, 32, 132, 64]
    table.click("A2")
    table.press("Ctrl+Z")
    assert table.session.state is before


def test_replace_keeps_to_the_selection_and_to_its_options(table):
    table.drag("B2", "B3")
    assert (replace_all(table, "16", "8"), table.value("C2")) == ("Replaced in 2 cells of the selection", 16)
    table.click("A2")
    table.workspace.find_bar.match_case.click()
    replace_all(table, "gemm", "=\\1")
    assert [table.value("A2"), table.value("A3")] == ["=\\1 a", "GEMM b"]


def test_replace_all_by_mouse(table):
    table.press("Ctrl+H")
    table.type("gemm\tconv")
    QTest.mouseClick(table.workspace.find_bar.all, LEFT)
    assert table.column("A") == ["conv a", "conv b"]


def test_replace_one_at_a_time(table):
    table.press("Ctrl+H")
    table.type("gemm\tconv\n")
    assert (table.column("A"), table.active) == (["conv a", "GEMM b"], "A3")


def test_a_replacement_that_would_break_a_formula_changes_nothing(table):
    before = table.session.state
    with table.answering() as said:
        replace_all(table, "16", "(")
    assert (table.session.state is before, "because of B2" in said[0]) == (True, True)


@pytest.mark.parametrize(
    ("keys", "group"), [(["a", "t"], "Attention"), (["a", "t", "Backspace"], "at"), (["a", "x"], "ax")]
)
def test_text_is_completed_from_the_column(table, keys, group):
    table.click("G4")
    for key in keys:
        table.press(key) if len(key) > 1 else table.type(key)
    table.press("Return")
    assert table.value("G4") == group


def test_a_name_is_not_completed_but_is_listed(table):
    table.enter("A4", "gemm a2")
    table.enter("A5", "gemm b")
    table.click("G5")
    table.press("Alt+Down", "Down", "Return")
    assert (table.column("A")[2:], table.value("G5")) == (["gemm a2", "gemm b"], "mlp")


@pytest.mark.parametrize(("column", "choice"), [("Precision", "FP16"), ("Kind", "gemm"), ("Collective", None)])
def test_choices_are_picked_with_the_mouse(table, column, choice):
    if column != "Precision":
        table.menu("View", "Columns", "Inputs", column)
    cell = table.letter({"Collective": "operation"}.get(column, column.lower())) + "2"
    table.click(cell)
    QTest.mouseClick(table.grid.choices, LEFT)
    listed = table.workspace.editing.completions
    item = listed.findItems(choice, Qt.MatchFlag.MatchExactly)[0] if choice else listed.item(1)
    text = item.text()
    listed.scrollToItem(item)
    QTest.mouseClick(listed.viewport(), LEFT, pos=listed.visualItemRect(item).center())
    assert table.value(cell) == text
    table.click("B2")
    assert not table.grid.choices.isVisible()


def traced(table, keys):
    table.press(keys)
    return [action.text() for action in QApplication.activePopupWidget().actions()]


def test_tracing_goes_both_ways_and_across_sheets(table):
    table.sheet("Parameters")
    table.type("N\t4\n")
    table.sheet("Kernels")
    table.enter("C3", "=C2*N")
    table.click("C3")
    assert traced(table, "Ctrl+[") == ["C3 reads", "C2   Data\t16.0 GB", "Parameters!B2   N\t4"]
    assert [part.first for part in table.grid.outlines] == [(0, 2)]
    table.choose("Parameters")
    assert traced(table, "Ctrl+]") == ["B2 is read by", "Kernels!C3   Data\t64.0 GB"]
    table.choose("Kernels")
    table.click("C2")
    readers = traced(table, "Ctrl+]")
    assert (readers[1], any("Memory traffic" in each for each in readers)) == ("C3   Data\t64.0 GB", True)
    table.choose("C3")
    assert (table.active, table.grid.outlines) == ("C3", [])


def test_tracing_names_a_free_cell_by_the_label_beside_it(hands):
    hands.click("F2")
    hands.type("Tile\t32\t=G2*2\n")
    hands.click("H2")
    assert traced(hands, "Ctrl+[") == ["H2 reads", "G2   Tile\t32"]
    hands.choose("G2")


def test_tracing_a_long_filled_column(table):
    table.click("A4")
    table.paste("k\t1\n" * 100)
    table.click("C3")
    table.press("Ctrl+Shift+Down", "Shift+Up", "Ctrl+D")
    table.click("C50")
    assert traced(table, "Ctrl+]")[1].startswith("C51 ")
    table.choose("C51")
