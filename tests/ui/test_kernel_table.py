from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from roofline_gui.document.views import ColumnFilter, SortKey
from roofline_gui.formats import native
from tests.ui.hands import LEFT

# Best-case times on the example machine: 3.33, 4.27, 2 × 0.758 and 0.000001 ms.
ROWS = (
    "decode\t66\t11\t\t\t\tllm\nPrefill\t4224\t11\t\t\t\tllm\ncopy\t0\t2.5\t\t2\t\tio\ntiny\t0.00099\t1e-7\t\t\t\tio\n"
)


@pytest.fixture
def table(hands):
    hands.page = hands.sheet("Kernels")
    hands.paste(ROWS)
    return hands


def filter_by(table, text):
    table.press("Ctrl+Shift+L", "Ctrl+A", "Delete")
    table.type(text + "\n")


def test_computed_columns_and_totals(table):
    assert table.column("K") == ["3.33 ms", "4.27 ms", "758 µs", "1.00 ns"]
    assert table.column(table.letter("result.share_of_time"))[:3] == ["36.6%", "46.8%", "16.6%"]
    assert table.page.totals.text() == "Total of 4 kernels: 4.29 TFLOP, 27.0 GB, at best 9.12 ms."
    assert [table.grid.cells.look(row, table.grid.sticky).bound for row in range(2)] == ["memory", "compute"]


def test_a_bad_row_stays_and_is_counted_as_left_out(table):
    table.enter("B2", "lots")
    remarks = table.shown(table.letter("result.remarks") + "2")
    assert (table.shown("H2"), "'lots' is not a number" in remarks) == ("Invalid Roofline Input", True)
    assert "at best 5.78 ms. The best case leaves out 1 row." in table.page.totals.text()


def test_sorting_is_a_view(table):
    before = table.session.snapshot
    table.click_title("A")
    assert table.column("A") == ["copy", "decode", "Prefill", "tiny"]
    table.click_title("K")
    table.click_title("K")
    assert (table.column("A"), table.grid.cells.rows.tolist()) == (
        ["Prefill", "decode", "copy", "tiny"],
        [2, 1, 3, 4, 5],
    )
    table.click_title("K")
    assert (table.column("A")[0], table.session.state.kernels) == ("decode", before.state.kernels)
    assert table.session.snapshot.results is before.results


def test_pointing_at_sorted_rows_takes_only_those(table):
    table.click_title("A")
    table.click("D5")
    table.type("=SUM(")
    table.drag("C4", "C2")
    assert table.workspace.editing.bar.text() == "=SUM(C2,C4"
    table.type("\n")
    assert table.value("D5") == 13.5


def test_pointing_at_a_column(table):
    table.sheet("Calculator")
    table.click("E2")
    table.type("=SUM(")
    table.sheet("Kernels")
    table.click_title("C")
    table.type("\n")
    assert (table.session.state.free[1, 4].text, table.shown("E2")) == ("=SUM(Kernels!C:C)", "24.5")


def test_a_row_inserted_while_sorted_is_the_one_typed_in(table):
    table.click_title("A")
    table.click("A2")
    table.press("Ctrl++")
    table.type("new\n")
    assert table.column("A") == ["copy", "new", "decode", "Prefill", "tiny"]


def test_a_whole_row_takes_its_hidden_cells_along(table):
    table.click("E2")
    table.context_menu("E2", "Hide Column")
    table.click("A4")
    table.press("Shift+Space", "Ctrl+X")
    table.click("A6")
    table.press("Ctrl+V")
    assert [table.value(cell) for cell in ("A4", "E4", "A6", "E6")] == [None, None, "copy", 2]


def test_sorted_rows_hold_still_while_they_are_edited(table):
    table.click_title("B")
    table.enter("B4", "1e6")
    table.enter("A6", "new")
    assert table.column("A") == ["copy", "tiny", "decode", "Prefill", "new"]


def test_the_totals_and_the_chart_follow_the_filter(table):
    filter_by(table, "PRE")
    assert (table.column("A"), table.session.visible.tolist()) == (["Prefill"], [False, True, False, False])
    assert table.page.totals.text().startswith("Total of the 1 of 4 kernels that pass the filter: 4.22 TFLOP")
    filter_by(table, "")
    QTest.keyClicks(table.page.filter.group, "io")
    assert table.column("A") == ["copy", "tiny"]
    QTest.keyClicks(table.page.filter.verdict, "Mem")
    assert table.column("A") == ["copy"]
    table.menu("View", "Clear Filter")
    assert table.session.visible is None


def test_a_verdict_filter_follows_the_machine(table):
    table.press("Ctrl+Shift+L")
    QTest.keyClicks(table.page.filter.verdict, "Compute")
    table.sheet("Calculator")
    table.enter("B3", "1000")
    table.sheet("Kernels")
    assert table.column("A") == ["decode", "Prefill", "tiny"]


def test_fill_paste_and_delete_touch_visible_cells_only(table):
    filter_by(table, "c")
    table.enter("D2", "5")
    table.drag("D2", "D4")
    table.press("Ctrl+D")
    table.click("C2")
    table.paste("1\n2\n")
    table.drag("B2", "B4")
    table.press("Delete")
    assert [[table.value(f"{column}{row}") for column in "BCD"] for row in (2, 3, 4)] == [
        [None, 1, 5],
        [4224, 11, None],
        [None, 2, 5],
    ]


def test_subtotals_by_group(table):
    QTest.mouseClick(table.page.filter.subtotals, LEFT)
    model = table.page.subtotals.subtotals
    assert [[model.index(row, column).data() for column in (0, 1, 3, 4, 5)] for row in range(model.rowCount())] == [
        ["llm", "2", "22.0 GB", "7.60 ms", "83.38%"],
        ["io", "2", "5.00 GB", "1.52 ms", "16.62%"],
    ]


def test_a_column_of_the_users_own_reads_results(table):
    with table.answering("tokens/s"):
        table.menu("Insert", "Column of Your Own")
    own = table.letter("own.tokens/s")
    table.enter(f"{own}2", "=1000/K2")
    table.enter(f"{own}3", "<b>text</b>")
    assert table.column(own)[:2] == ["300", "<b>text</b>"]
    assert table.grid.cells.headerData(table.place(f"{own}2")[1], Qt.Orientation.Horizontal) == "tokens/s"


def test_columns_are_hidden_shown_and_added(table):
    table.click("E2")
    table.context_menu("E2", "Hide Column")
    assert table.grid.cells.columns[3:6] == [3, 5, 6]
    table.menu("View", "Columns", "Inputs", "Count")
    table.menu("View", "Columns", "Inputs", "Scale-out link")
    table.enter("D2", "1")
    assert (table.shown("F4"), table.shown("I2")) == ("2", "InfiniBand Bound")


def test_the_names_stay_in_view(table):
    table.click("R3")
    assert (table.grid.cell_rect(1, 0).left(), table.grid.is_scrolled_under) == (0, True)
    table.click("A4")
    assert (table.active, table.grid.is_scrolled_under) == ("A4", True)


def test_the_verdict_waits_at_the_right_edge(table):
    table.menu("View", "Columns", "Inputs", "Collective")
    table.click("B2")
    edge = table.grid.viewport().rect().right()
    assert table.grid.cell_rect(0, table.grid.sticky).right() == edge
    QTest.mouseClick(table.grid.viewport(), LEFT, pos=table.grid.cell_rect(1, table.grid.sticky).center())
    assert table.active == "L3"
    table.press("Left")
    assert table.grid.cell_rect(*table.grid.selection.active).width() == table.grid.columnWidth(table.grid.sticky - 1)


def test_rows_and_dots_are_selected_together(table):
    table.click_title("A")
    table.click("B3")
    table.click("B4", Qt.KeyboardModifier.ControlModifier)
    assert table.session.selected.tolist() == [1, 2]
    table.session.select(np.array([0, 3]))
    assert table.grid.cells.rows[table.grid.selection.rows()].tolist() == [1, 4]
    table.press("Escape")
    assert table.session.selected.tolist() == []


def test_a_view_is_undone_saved_and_comes_back(table, tmp_path):
    titles = table.grid.titles
    table.click_title("A")
    filter_by(table, "c")
    table.click("E2")
    table.context_menu("E2", "Hide Column")
    edge, before = QPoint(table.grid.cell_rect(0, 1).right(), 5), table.grid.columnWidth(1)
    table.drag(edge, edge + QPoint(30, 0), titles.viewport())
    native.write(table.session.state, tmp_path / "view.roofline")
    names = [table.session.document.undo().name for _ in range(4)]
    assert names == ["Column Width", "Hide Column", "Filter", "Sort"]
    assert (table.column("A"), table.grid.columnWidth(1)) == (["decode", "Prefill", "copy", "tiny"], before)
    table.session.open(native.read(tmp_path / "view.roofline").state)
    table.sheet("Kernels")
    assert (table.column("A"), table.page.filter.text.text()) == (["copy", "decode"], "c")
    assert (4 in table.grid.cells.columns, table.grid.columnWidth(1)) == (False, before + 30)


def test_a_view_sorts_by_several_columns_filters_numbers_and_orders_columns(table):
    keys = SortKey("group"), SortKey("flops", descending=True)
    table.page.change_view("Sort", lambda view: replace(view, sort=keys, order=("name", "bytes.memory", "flops")))
    assert table.column("A") == ["tiny", "copy", "Prefill", "decode"]
    assert table.grid.cells.columns[:2] == [0, 2]
    table.page.filter_column("bytes.memory", ColumnFilter(least=2.5, most=10))
    assert table.column("A") == ["copy"]
