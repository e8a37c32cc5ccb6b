import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from roofline_gui.formats import native
from roofline_gui.ui.compare.page import SWEEP
from roofline_gui.ui.shell.examples import StartButton
from roofline_gui.ui.shell.manual import Manual
from tests.comparing import FAST, SLOW, TWO_KERNELS, on


def start_from(hands, text):
    QTest.mouseClick(hands.window.findChild(StartButton), Qt.MouseButton.LeftButton)
    hands.choose(text)


def test_an_example_and_a_recent_file_open_from_the_toolbar(hands, tmp_path):
    native.write(on(TWO_KERNELS, SLOW), path := tmp_path / "mine.roofline")
    hands.window.preferences.remember(path)
    start_from(hands, "ResNet-50")
    assert [each.kind for each in hands.session.state.workloads] == ["cnn"]
    start_from(hands, "mine.roofline")
    assert hands.session.path == path


def test_f1_opens_the_manual_once(hands):
    hands.press("F1")
    hands.press("F1")
    (manual,) = hands.window.findChildren(Manual)
    assert manual.isVisible() and manual.page.toPlainText().startswith("One kernel")
    manual.close()


@pytest.mark.parametrize("field", ["start", "vary"])
def test_a_shortcut_works_while_a_field_has_the_focus(hands, monkeypatch, field):
    asked = []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (asked.append(given[1]) or "", ""))
    hands.sheet("Compare").open_tab(SWEEP)
    getattr(hands.workspace.page("Compare").panels[SWEEP], field).setFocus()
    hands.press("Ctrl+E")
    assert asked == ["Export"]


def test_undo_takes_back_a_fields_own_typing_first_and_then_the_last_edit(hands):
    hands.enter("B4", "132")
    hands.press("Ctrl+G")
    box = QApplication.focusWidget()
    assert isinstance(box, QLineEdit)
    before = box.text()
    hands.type("x")
    hands.press("Ctrl+Z")
    assert (box.text(), hands.value("B4")) == (before, 132)
    hands.press("Ctrl+Z")
    assert hands.value("B4") == 66


def test_compared_roofs_stay_on_every_sheet_until_they_are_hidden(hands):
    def others():
        return {roof.machine for roof in hands.window.chart.view.drawing.roof_lines} - {""}

    hands.session.open(on(TWO_KERNELS, SLOW, FAST))
    for sheet in ("Compare", "Kernels", "Calculator"):
        hands.sheet(sheet)
        assert others() == {"Fast"}
    hands.menu("Chart", "Other Machines' Roofs")
    assert not others()


def test_a_price_is_typed_with_its_currency_and_summary_shows_the_cost_in_it(hands):
    hands.session.open(on(TWO_KERNELS, SLOW))
    book = hands.session.snapshot.book
    hands.sheet("Machines")
    hands.enter(book.machines.address("price", 0).local, "$360")
    hands.sheet("Summary")
    # 40 ms at 360 an hour.
    assert hands.shown(f"B{book.names['workload_cost'][1] + 1}") == "$0.00400"


@pytest.mark.parametrize(("spare", "maximised"), [(0, True), (100, False)])
def test_a_window_that_leaves_no_room_for_its_title_bar_is_maximised(window, spare, maximised):
    window.hide()
    window.resize(window.width(), window.screen().availableSize().height() - spare)
    window.show_whole()
    assert window.isMaximized() == maximised
