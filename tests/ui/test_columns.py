"""Whole columns: the commands on them, their place, their width, their filters and their totals."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from roofline_gui.document import machine_edits, own_sheets
from roofline_gui.formats import native
from roofline_gui.ui.grid.lines import shown_keys
from roofline_gui.ui.shell.notice_bar import NoticeBar
from tests.ui.hands import LEFT, PLAIN

ROWS = "a\t60\t10\t4\t\t\tx\nb\t40\t20\t8\t\t\ty\nc\t20\t30\t16\t\t\tx\nd\t40\t40\t32\t\t\ty\n"
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def table(hands):
    hands.page = hands.sheet("Kernels")
    hands.paste(ROWS)
    hands.notice = hands.window.findChild(NoticeBar)
    return hands


def on_header(hands, letter, y=5):
    return QPoint(hands.point(f"{letter}2").x(), y)


def on_title(hands, letter):
    return on_header(hands, letter, hands.grid.titles.height() - 5)


def click_letter(hands, letter, modifier=PLAIN):
    QTest.mouseClick(hands.grid.titles.viewport(), LEFT, modifier, on_header(hands, letter))


def names(hands):
    return "".join(hands.column("A"))


def open_filter(hands, letter):
    titles = hands.grid.titles
    column = hands.grid.cells.columns.index(hands.address(f"{letter}2").column)
    QTest.mouseClick(titles.viewport(), LEFT, PLAIN, titles.filter_rect(column).center())
    return QApplication.activePopupWidget()


@pytest.mark.parametrize(("letter", "why"), [("B", "Work cannot be deleted, because every"), ("K", "calculates it")])
def test_a_column_that_cannot_go_says_why(table, letter, why):
    before = table.session.state
    click_letter(table, letter)
    table.press("Ctrl+-")
    assert (table.session.state is before, why in table.notice.label.text()) == (True, True)
    QTest.mouseClick(table.notice.buttons[0], LEFT)
    assert table.address(f"{letter}2").column not in table.grid.cells.columns


def test_a_column_is_inserted_where_you_are_and_deleted(table):
    click_letter(table, "C")
    with table.answering("tile"):
        table.press("Ctrl++")
    assert (shown_keys(table.grid)[:4], names(table)) == (["name", "flops", "own.tile", "bytes.memory"], "abcd")
    table.type("32\t=64/")
    table.press("Left", "Return")
    assert table.value("C2") == 2
    click_letter(table, table.letter("own.tile"))
    table.press("Ctrl+-")
    assert (table.shown("C2"), names(table)) == ("#REF!", "abcd")
    table.press("Ctrl+Z")
    assert (table.value("C2"), shown_keys(table.grid)[2]) == (2, "own.tile")


def test_columns_of_an_empty_table_are_columns(hands):
    hands.sheet("Kernels")
    hands.press("Right", "Ctrl+Space", "Shift+Right", "Ctrl++")
    assert (shown_keys(hands.grid)[1:4], len(hands.session.state.kernels)) == (
        ["own.Column", "own.Column 2", "flops"],
        0,
    )


@pytest.mark.parametrize("sheet", ["Calculator", "Parameters", "Machines", "Summary"])
@pytest.mark.parametrize("keys", ["Ctrl+-", "Ctrl++"])
def test_fixed_columns_say_so(table, sheet, keys):
    table.sheet("Parameters")
    table.type("n\t1\n")
    table.sheet(sheet)
    before = table.session.state
    table.press("Home", "Ctrl+Space", keys)
    assert (table.session.state is before, "column" in table.notice.label.text()) == (True, True)


def test_rows_and_columns_of_an_own_sheet(hands):
    hands.session.apply("Add", lambda state: own_sheets.add_sheet(state, "Mine"))
    hands.workspace.show_sheet("Mine")
    hands.type("1\t2\t=B1*5\n")
    hands.press("Ctrl+Home", "Ctrl++", "Ctrl+Space", "Ctrl+-", "Ctrl+Space", "Shift+Right", "Ctrl++")
    assert {place: str(cell) for place, cell in hands.session.state.own_sheets[0].cells.items()} == {
        (1, 2): "2.0",
        (1, 3): "=C2*5",
    }


@pytest.mark.parametrize("keys", [("Ctrl+D",), ("Ctrl+R",), ("7", "Ctrl+Return"), ("Delete",), ("Alt+Shift+Down",)])
def test_no_command_on_a_column_adds_a_kernel(table, keys):
    click_letter(table, "C")
    table.press(*keys)
    assert (len(table.session.state.kernels), names(table)) == (4, "abcd")


def test_everything_and_mixed_ranges(table):
    before = table.session.state
    table.press("Ctrl+A", "Ctrl++")
    click_letter(table, "C")
    table.click("A3", CTRL)
    table.press("Ctrl+-", "Ctrl++", "Ctrl+V", "Alt+Shift+Up")
    assert table.session.state is before
    table.click("C3")
    table.press("Shift+Space")
    shown = shown_keys(table.grid)
    table.context_menu("C3", "Hide Column")
    assert set(shown) - set(shown_keys(table.grid)) == {"bytes.memory"}


def test_several_ranges_are_each_filled_and_inserted_above(table):
    table.click("B3")
    table.click("C5", CTRL)
    table.press("Ctrl+D")
    assert (table.value("B3"), table.value("C5")) == (60, 30)
    table.press("Ctrl++")
    assert table.column("A") == ["a", "", "b", "c", "", "d"]
    table.press("Ctrl+Z")
    assert table.column("A") == ["a", "b", "c", "d"]


def test_a_dragged_title_moves_its_column_and_does_not_sort(table, tmp_path):
    before, titles = table.session.snapshot, table.grid.titles.viewport()
    table.drag(on_title(table, "G"), on_title(table, "B") - QPoint(20, 0), titles)
    assert (shown_keys(table.grid)[:3], names(table)) == (["name", "group", "flops"], "abcd")
    assert table.session.snapshot.results is before.results
    table.press("Alt+Shift+Right")
    assert (shown_keys(table.grid)[:4], table.active[0]) == (["name", "flops", "group", "bytes.memory"], "G")
    native.write(table.session.state, tmp_path / "moved.roofline")
    assert native.read(tmp_path / "moved.roofline").state.views == table.session.state.views
    table.click("D2")
    table.type("=SUM(")
    table.drag("B2", "G2")
    assert table.workspace.editing.bar.text() == "=SUM(B2,G2"
    table.press("Escape", "Ctrl+Z", "Ctrl+Z")
    assert shown_keys(table.grid)[:3] == ["name", "flops", "bytes.memory"]


def test_a_double_click_on_a_border_fits_a_text_far_below(table):
    table.click("A6")
    table.paste("k\t1\t1\t\t\t\tg\n" * 100 + "k\t1\t1\t\t\t\tthe longest name of any group\n")
    table.click("G2")
    index = table.place("G2")[1]
    border = QPoint(table.grid.cell_rect(0, index).right(), 5)
    QTest.mouseDClick(table.grid.titles.viewport(), LEFT, PLAIN, border)
    spare = table.grid.columnWidth(index) - table.grid.fontMetrics().horizontalAdvance("the longest name of any group")
    assert (10 <= spare < 20, table.session.document.undo_name) == (True, "Column Width")


def test_sorting_by_two_columns(table):
    table.click_title("B")
    for _ in range(2):
        QTest.mouseClick(table.grid.titles.viewport(), LEFT, SHIFT, on_title(table, "C"))
    assert (names(table), table.grid.titles.letters(2)) == ("cdba", "C  ▼2")
    table.context_menu("C2", "Then by", "Ascending")
    assert names(table) == "cbda"


def test_a_deleted_row_comes_back_to_its_sorted_place(table):
    table.click_title("B")
    table.click("A2")
    table.press("Ctrl+-", "Ctrl+Z")
    assert names(table) == "cbda"


def test_a_filter_by_bounds_and_by_values(table):
    popup = open_filter(table, "D")
    QTest.keyClicks(popup.least, "soon")
    QTest.keyClick(popup.least, Qt.Key.Key_Return)
    assert (popup.isVisible(), "soon" in popup.note.text()) == (True, True)
    popup.least.selectAll()
    QTest.keyClicks(popup.least, "8000 us")
    QTest.keyClick(popup.least, Qt.Key.Key_Return)
    assert names(table) == "bcd"
    table.click("B3")
    table.press("Ctrl+Space", "Alt+Down")
    popup = QApplication.activePopupWidget()
    assert [popup.values.item(row).text() for row in range(3)] == ["20.0 GFLOP", "40.0 GFLOP", "60.0 GFLOP"]
    QTest.keyClick(popup.values, Qt.Key.Key_Space)
    QTest.keyClick(popup.values, Qt.Key.Key_Return)
    assert (names(table), table.page.totals.cells["time"]) == ("bd", "40.0 ms")
    popup = open_filter(table, "A")
    QTest.keyClicks(popup.search, "D")
    QTest.keyClick(popup.search, Qt.Key.Key_Return)
    assert names(table) == "d"
    table.press("Ctrl+Z")
    QTest.mouseClick(open_filter(table, "D").clear, LEFT)
    assert (names(table), list(table.session.state.view_of("Kernels").filters)) == ("abd", ["flops"])


def own_totals(table):
    return {word: [text for text, _ in line.values()] for word, line in table.page.own_totals.lines.items()}


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("\t\t\t=SUM(D2:D5)\n", {"Sum": ["60.0 ms"]}),
        ("\t\t\t=sum(D:D\n", {"Sum": ["60.0 ms"]}),
        ("Total\t=SUM(B2:B5)\t\t=SUM(D2:D5)\n", {"Sum": ["160 GFLOP", "60.0 ms"]}),
        ("mean\t\t\t=AVERAGE(D2:D5)\n", {"Average": ["15.0 ms"]}),
        ("\t\t\t=D2+D3+D4+D5\n", {"=D2+D3+D4+D5": ["60"]}),
        ("\t\t\t=SUM(D2:D3)\n", {"=SUM(D2:D3)": ["12.0 ms"]}),
        ("Total:\t160\t100\t60\n", {}),
    ],
)
def test_a_total_is_not_a_kernel(table, typed, shown):
    table.click("A6")
    table.type(typed)
    assert (names(table), table.page.totals.cells["time"], own_totals(table)) == ("abcd", "60.0 ms", shown)
    assert "moved to Summary!B" in table.notice.label.text()


def test_a_total_takes_in_new_kernels_and_is_one_step(table):
    before = table.session.state
    table.enter("D6", "=SUM(D2:D5)")
    table.enter("D6", "40")
    assert own_totals(table) == {"Sum": ["100 ms"]}
    table.press("Ctrl+Z", "Ctrl+Z")
    assert table.session.state is before


def test_a_total_entered_into_several_columns_at_once(table):
    table.drag("B6", "C6")
    table.type("=SUM(B2:B5)")
    table.press("Ctrl+Return")
    assert (names(table), own_totals(table)) == ("abcd", {"Sum": ["160 GFLOP", "100 GB"]})


def test_the_filter_bar_tells_of_several_groups(table):
    table.enter("G2", "z")
    popup = open_filter(table, "G")
    QTest.keyClick(popup.values, Qt.Key.Key_Space)
    QTest.keyClick(popup.values, Qt.Key.Key_Return)
    groups = table.page.filter.group
    assert (names(table), groups.currentIndex(), groups.placeholderText()) == ("abd", -1, "Several")


def test_a_column_of_machines_is_deleted(hands):
    hands.session.apply("Copy", lambda state: machine_edits.duplicate_machine(state, 0))
    hands.sheet("Machines")
    click_letter(hands, "D")
    hands.press("Ctrl+-")
    assert len(hands.session.state.machines) == 1


def test_a_sum_can_be_a_kernel(table):
    table.click("A6")
    table.type("fused\t=SUM(B2:B3)\n\t=MAX(B2:B5)\n")
    QTest.mouseClick(table.notice.buttons[-1], LEFT)
    assert (table.value("B6"), table.value("B7"), len(table.session.state.summary)) == (100, 60, 0)


@pytest.mark.parametrize("header", ["", "Kernel\tGFLOP\tGB\tTime (ms)\n"])
def test_a_pasted_total_is_not_a_kernel(table, header):
    table.click("A6")
    table.paste(header + "e\t1\t2\t3\nf\t4\t5\t6\nTotal\t5\t7\t9\n")
    assert (names(table), table.page.totals.cells["time"]) == ("abcdef", "69.0 ms")
    assert "total" in table.notice.label.text().lower()


def test_auto_sum(table):
    table.drag("A3", "C3")
    table.press("Alt+=")
    assert (names(table), own_totals(table)) == ("abcd", {"Sum": ["160 GFLOP", "100 GB"]})
    table.sheet("Calculator")
    table.click("F2")
    table.type("2\n3\n")
    table.press("Alt+=", "Return")
    assert (table.session.state.free[3, 5].text, table.value("F4")) == ("=SUM(F2:F3)", 5)


@pytest.mark.parametrize(
    ("start", "end", "sums"),
    [("A1", "B2", {"A3": 4, "B3": 6}), ("A1", "C5", {"A3": 4, "B3": 6, "C3": None}), ("A2", "D2", {"C2": 7})],
)
def test_auto_sum_of_a_range_gives_each_column_its_own(hands, start, end, sums):
    hands.press("Shift+F11")
    hands.type("1\t2\n3\t4\n")
    before = hands.session.state
    hands.drag(start, end)
    hands.press("Alt+=")
    assert {cell: hands.value(cell) for cell in sums} == sums
    hands.press("Ctrl+Z")
    assert hands.session.state is before
