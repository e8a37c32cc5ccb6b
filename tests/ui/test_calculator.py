import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QComboBox,
    QLineEdit,
    QScrollBar,
    QTextBrowser,
    QWidget,
)

from roofline_gui.document.state import SHEETS
from tests.support import PASTED_LET


def results(hands):
    return [hands.shown(f"B{row}") for row in range(9, 14)]


def test_typing_the_reference_rows(hands):
    hands.click("B2")
    hands.type("1\n1\n1\n1\n")
    assert results(hands) == ["1.00", "1.00", "1.00", "100.00%", "Compute Bound"]
    hands.click("B2")
    hands.type("990\n3.30\n66\n11\n")
    assert results(hands) == ["300.00", "6.00", "19.80", "2.00%", "Memory-Bandwidth Bound"]
    assert hands.window.strip.cards[0].card.value == "Memory-Bandwidth Bound"
    hands.enter("B4", "4224")
    assert results(hands) == ["300.00", "384.00", "990.00", "100.00%", "Compute Bound"]
    assert hands.window.strip.cards[0].card.value == "Compute Bound"
    hands.enter("B4", "3300")
    assert results(hands) == ["300.00", "300.00", "990.00", "100.00%", "Compute Bound"]


def test_an_edit_repaints_the_chart(hands):
    before = hands.window.chart.grab().toImage()
    hands.enter("B3", "8")
    hands.qtbot.waitUntil(lambda: hands.window.chart.grab().toImage() != before)


def test_pasting_the_let_formula(hands):
    hands.click("E2")
    hands.paste(PASTED_LET)
    assert hands.shown("E2") == "19.8"
    hands.enter("B4", "4224")
    assert hands.shown("E2") == "990"


def test_a_faulty_cell_is_marked_and_explained(hands):
    hands.enter("B4", "11 GB")
    model = hands.grid.cells
    assert results(hands) == ["Invalid Roofline Input"] * 5
    assert [model.look(row, 1).faulty for row in range(1, 5)] == [False, False, True, False]
    assert "expected a count of operations" in model.index(3, 1).data(Qt.ItemDataRole.ToolTipRole)


def test_a_result_shows_its_formula_and_cannot_be_typed_over(hands):
    hands.click("B10")
    hands.type("5")
    assert "B4/B5" in hands.workspace.editing.bar.text()
    assert (hands.shown("B10"), hands.workspace.name_box.text()) == ("6.00", "B10")
    assert "cannot be edited" in hands.window.status.currentMessage()


def test_a_small_number_survives_being_edited(hands):
    hands.enter("B6", "0.001234567891")
    hands.click("B6")
    hands.press("F2", "Return")
    assert hands.value("B6") == 0.001234567891


def test_the_pickers_and_the_machines_sheet_share_one_number(hands):
    hands.press("Alt+A")
    hands.type("h100 sxm\n")
    hands.press("Alt+P", "Down")
    assert (hands.shown("A2"), hands.shown("B2"), hands.shown("B9")) == ("Peak compute, FP8", "1,978.9", "590.72")
    page = hands.sheet("Machines")
    hands.click("C16")
    assert page.source.text().startswith("Vendor's figure")
    hands.type("4\n")
    assert hands.value("Calculator!B3") == 4
    hands.press("Ctrl+Z")
    assert hands.shown("C16") == "3.35"


def test_the_status_bar_adds_up_the_selection(hands):
    hands.drag("A4", "B5")
    assert hands.window.status.figures.text().split() == ["Sum", "77", "Average", "38.5", "Count", "4"]


@pytest.mark.parametrize("sheet", SHEETS)
def test_the_models_keep_qts_rules(hands, qtmodeltester, sheet):
    hands.sheet("Kernels")
    hands.type("decode\t66\t11\n")
    page = hands.sheet(sheet)
    qtmodeltester.check(page.grid.cells)
    if sheet == "Kernels":
        page.filter.subtotals.click()
        qtmodeltester.check(page.subtotals.subtotals)


def test_every_control_has_an_accessible_name(hands):
    hands.sheet("Parameters")
    hands.type("batch\t8\n")
    for sheet in SHEETS:
        hands.sheet(sheet)
    kinds = QAbstractButton | QAbstractItemView | QAbstractSlider | QComboBox | QLineEdit | QTextBrowser
    controls = [
        each
        for each in hands.window.findChildren(QWidget)
        if isinstance(each, kinds) and each.window() is hands.window and not isinstance(each, QScrollBar)
        if each.focusPolicy() != Qt.FocusPolicy.NoFocus or isinstance(each, QAbstractSlider)
    ]
    assert len(controls) > 20
    assert [each for each in controls if not (each.accessibleName() or getattr(each, "text", str)())] == []


def test_help_lists_shortcuts_and_explains_columns(hands):
    hands.menu("Help", "Keyboard Shortcuts")
    hands.menu("Help", "What the Columns Mean")
    pages = {each.accessibleName(): each.toPlainText() for each in hands.window.findChildren(QTextBrowser)}
    assert "Ctrl+D\nFill Down" in pages["Keyboard Shortcuts"]
    assert "Headroom (ms)" in pages["What the Columns Mean"]


def test_no_two_commands_share_a_shortcut(window):
    keys = [key for menu in window.menus.values() for each in menu if each for key in each.shortcut.split(";") if key]
    assert len(keys) == len(set(keys)) > 25
