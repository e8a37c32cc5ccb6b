from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QSpinBox, QTableView

from roofline_gui.document.edits import set_parameter
from roofline_gui.document.machine_edits import set_figures
from roofline_gui.document.state import State
from roofline_gui.document.table import Column, Table
from roofline_gui.formats import native
from roofline_gui.formats.files import bundled_folder
from roofline_gui.formats.reading import read_file
from roofline_gui.ui.compare.page import (
    FIND_BEST,
    GOAL_SEEK,
    RANKING,
    SCENARIOS,
    SENSITIVITY,
    SWEEP,
    TABS,
    ComparePage,
    actions,
)
from roofline_gui.ui.compare.ranking import RankingPanel
from roofline_gui.ui.compare.scenarios import ScenarioPanel
from roofline_gui.ui.session import Session
from tests.cards import llama
from tests.comparing import FAST, H100, SLOW, TWO_KERNELS, llm_like, on
from tests.ui.dialogs import on_next_dialog

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


class Sheet:
    """The page on a document, driven as a person would."""

    def __init__(self, qtbot, state):
        self.qtbot, self.session = qtbot, Session(state=state)
        self.page = self.session.window = ComparePage(self.session)
        qtbot.addWidget(self.page)
        self.page.resize(620, 580)
        self.page.show()
        qtbot.waitActive(self.page)

    @property
    def panel(self):
        panel = self.page.panels[TABS[self.page.currentIndex()]]
        self.qtbot.waitUntil(lambda: not panel.busy, timeout=60_000)
        return panel

    def open(self, tab):
        bar = self.page.tabBar()
        self.qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(TABS.index(tab)).center())
        return self.panel

    def click(self, button):
        self.qtbot.mouseClick(button, LEFT, pos=button.rect().center())
        return self.panel

    def click_cell(self, view, row, column, modifier=Qt.KeyboardModifier.NoModifier):
        view.scrollTo(index := view.model().index(row, column))
        self.qtbot.mouseClick(view.viewport(), LEFT, modifier, view.visualRect(index).center())

    def enter(self, field, text):
        self.qtbot.keyClick(field, Qt.Key.Key_A, CONTROL)
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)
        return self.panel

    def line(self, title):
        return next(row[1:] for row in texts(self.panel.summary) if row[0] == title)

    def type_into(self, title, column, text):
        view = self.panel.summary
        self.click_cell(view, [row[0] for row in texts(view)].index(title), column)
        self.qtbot.keyClicks(view, text[0])
        self.qtbot.keyClicks(editor := view.indexWidget(view.currentIndex()), text[1:])
        return editor


def texts(view):
    model = view.model()
    return [[model.index(r, c).data() for c in range(model.columnCount())] for r in range(model.rowCount())]


def answer_dialog(qtbot, words):
    def click(box):
        qtbot.mouseClick(next(each for each in box.buttons() if each.text().startswith(words)), LEFT)

    on_next_dialog(click)


@pytest.fixture
def sheet(qtbot):
    return lambda state=None: Sheet(qtbot, state or State())


def what_if(page, text):
    menu = page.panel.what_if.menu()
    menu.popup(page.panel.what_if.pos())
    menu.setActiveAction(next(each for each in menu.actions() if each.text().replace("&", "").lower() == text.lower()))
    page.qtbot.keyClick(menu, Qt.Key.Key_Return)
    return page.panel


def test_one_click_makes_a_what_if_and_undo_takes_it_away(sheet):
    page = sheet()
    what_if(page, "+50% bandwidth")
    what_if(page, "+50% compute")
    assert page.line("Speed-up") == ["1.00×", "1.50×", "1.00×"]
    assert page.line("Attainable") == ["19.8 TFLOP/s", "29.7 TFLOP/s", "19.8 TFLOP/s"]
    assert page.session.overlay.machines == (0, 1, 2)
    page.session.document.undo()
    assert page.line("Ridge (FLOP/B)") == ["300", "200"]


@pytest.mark.parametrize(("answer", "ridge"), [("Assume", "600"), ("Only halve", "300")])
def test_fp8_asks_where_the_machine_has_no_peak_for_it(sheet, qtbot, answer, ridge):
    page = sheet()
    answer_dialog(qtbot, answer)
    what_if(page, "FP8 with half the bytes")
    assert (page.line("Speed-up"), page.line("Ridge (FLOP/B)")) == (["1.00×", "2.00×"], ["300", ridge])


def test_machines_come_from_the_picker(sheet, monkeypatch):
    monkeypatch.setattr("roofline_gui.ui.machines.picker.choose_presets", lambda parent: [SLOW, FAST])
    page = sheet(State(kernels=TWO_KERNELS))
    page.click(page.panel.add)
    assert page.line("Time at best") == ["40.0 ms", "10.0 ms"]


def test_the_buttons_act_on_the_selected_scenario(sheet):
    page = sheet(on(TWO_KERNELS, SLOW, FAST))
    page.click_cell(page.panel.summary, 0, 2)
    page.click(page.panel.baseline)
    assert page.line("Speed-up") == ["1.00×", "0.250×"]
    assert page.panel.summary.currentIndex().column() == 1
    page.click(page.panel.duplicate)
    page.click(page.panel.remove)
    assert [each.name for each in page.session.state.machines] == ["Slow", "Fast (copy)"]


def test_a_price_and_a_precision_can_be_typed_in_place(sheet, qtbot):
    page = sheet(on(TWO_KERNELS, SLOW, H100))
    qtbot.keyClick(page.type_into("Price per hour", 2, "36"), Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: page.session.snapshot.setups[1].machine.price == 36)
    # 40 ms at 3.6 an hour; 10 GB at 3.35 TB/s and 3000 GFLOP at 989 TFLOP/s, at 36 an hour.
    assert page.line("Cost") == ["0.0000400", "0.0000602"]
    assert page.panel.summary.currentIndex().data() == "36"
    page.type_into("Precision", 2, "fp8")
    assert page.session.settled().setups[1].precision == "fp8"
    assert page.line("Ridge (FLOP/B)") == ["100", "591"]
    qtbot.keyClick(page.panel.summary, Qt.Key.Key_Delete)
    assert page.line("Precision") == ["BF16", "BF16"]


def test_flips_are_marked_and_can_be_shown_alone(sheet, qtbot):
    page = sheet(on(TWO_KERNELS, SLOW, FAST))
    assert texts(page.panel.kernels) == [
        ["stream", "10.0 ms · memory", "5.00 ms · memory"],
        ["product", "30.0 ms · compute", "5.00 ms → memory"],
    ]
    qtbot.keyClick(page.panel.showing, Qt.Key.Key_End)
    assert page.panel.showing.currentText() == "Changed verdicts (1)"
    page.click_cell(page.panel.kernels, 0, 1)
    assert (len(texts(page.panel.kernels)), page.session.selected.tolist()) == (1, [1])


def test_cells_are_copied_and_names_stay_text(sheet, qtbot):
    page = sheet(on(TWO_KERNELS, replace(SLOW, name="=<b>Slow")))
    view = page.panel.kernels
    page.click_cell(view, 0, 1)
    page.click_cell(view, 1, 1, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(view, Qt.Key.Key_C, CONTROL)
    assert (
        QApplication.clipboard().text() == "Kernel\t'=<b>Slow\nstream\t10.0 ms · memory\nproduct\t30.0 ms · compute\n"
    )
    assert "&lt;b&gt;" in view.model().headerData(1, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)


def test_a_large_table_is_sorted_by_a_click_on_a_header(sheet, qtbot):
    rows = 100_000
    kernels = Table.of({"flops": Column(np.arange(1.0, rows + 1)), "bytes.memory": Column(np.ones(rows))})
    panel = sheet(on(kernels, SLOW, FAST)).panel
    qtbot.keyClick(panel.showing, Qt.Key.Key_Down)
    view = panel.kernels
    qtbot.waitUntil(lambda: view.isVisible() and view.width() > 400)
    header = view.horizontalHeader()
    place = header.rect().center()
    place.setX(header.sectionViewportPosition(1) + 20)
    qtbot.mouseClick(header.viewport(), LEFT, pos=place)
    assert view.model().rowCount() == rows
    assert [view.model().index(0, column).data() for column in range(2)] == ["Row 100001", "1.00 s · compute"]


def test_it_builds_and_does_nothing_until_it_is_shown(qtbot):
    session = Session()
    qtbot.addWidget(page := ComparePage(session))
    assert not page.panels
    page.show()
    (panel,) = page.panels.values()
    qtbot.waitUntil(lambda: not panel.busy)
    page.hide()
    before = panel.result
    session.apply("Edit", lambda state: set_figures(state, 0, {"bandwidth.memory": 1.1}))
    assert (panel.result, panel.busy) == (before, False)
    page.show()
    qtbot.waitUntil(lambda: not panel.busy)
    assert texts(panel.summary)[0] == ["Time at best", "10.0 ms"]


def test_a_ranked_preset_can_be_added(sheet):
    page = sheet()
    panel = page.open(RANKING)
    names = [row[1] for row in texts(panel.table)]
    assert names.index("NVIDIA H200") < names.index("NVIDIA H100 SXM")
    page.click_cell(panel.table, names.index("NVIDIA H200"), 1)
    page.click(panel.add)
    page.open(SCENARIOS)
    assert page.line("Speed-up at best") == ["1.00×", "1.45×"]


def test_the_ranking_of_a_model_needs_no_scrolling_sideways(hands, qtbot):
    hands.session.apply("Build", lambda _: llama())
    hands.sheet("Compare")
    hands.menu("Tools", "Rank All Presets")
    table = hands.window.findChild(RankingPanel).table
    qtbot.waitUntil(lambda: table.source.grid.rows > 0, timeout=60_000)
    assert table.horizontalHeader().length() <= table.viewport().width()
    partial = [row for row in texts(table) if row[5].startswith("cannot run")]
    assert partial and {time for row in partial for time in row[2:5]} == {""}


def test_four_machines_stand_side_by_side_with_no_scrolling_sideways(hands, qtbot):
    hands.session.apply("Open", lambda _: read_file(bundled_folder("examples") / "four-gpus.roofline").state)
    hands.sheet("Compare")
    table = hands.window.findChild(ScenarioPanel).summary
    qtbot.waitUntil(lambda: len(table.source.grid.headers) == 5, timeout=60_000)
    assert table.horizontalHeader().length() <= table.viewport().width()


def test_sensitivity_follows_the_percentage(sheet):
    page = sheet()
    panel = page.open(SENSITIVITY)
    assert [(row[0], row[2]) for row in texts(panel.table)] == [("HBM bandwidth", "1.50×"), ("BF16 peak", "no gain")]
    assert texts(page.enter(panel.percent, "200").table)[0][2] == "3.00×"


def test_a_sweep_needs_no_typing_and_changes_nothing_until_a_value_is_applied(sheet):
    page = sheet(llm_like())
    panel = page.open(SWEEP)
    assert [row[:2] for row in texts(panel.table)][::5] == [["1", "300"], ["32", "9,600"], ["1,024", "15,000"]]
    assert page.session.overlay.trails[0].intensity[:2].tolist() == [6, 12]
    page.click_cell(panel.table, 6, 1)
    assert not page.session.document.modified
    page.click(panel.use)
    assert page.session.snapshot.named("batch") == 64
    page.page.hide()
    assert not page.session.overlay.trails


def test_a_typed_sweep_is_saved_and_a_bad_one_is_explained(sheet, qtbot, tmp_path):
    page = sheet(llm_like())
    panel = page.open(SWEEP)
    page.enter(panel.vary, "Kernels!C2")
    page.enter(panel.measure, "time")
    page.enter(panel.start, "33")
    assert "is not a number" in page.enter(panel.stop, "lots").notes.toPlainText()
    assert texts(panel.table) == []
    page.enter(panel.stop, "99 GB")
    qtbot.keyClick(panel.spacing, Qt.Key.Key_Down)
    page.enter(panel.step, "33")
    native.write(page.session.settled().state, tmp_path / "kept.roofline")
    page.session.open(State())
    assert page.panel.vary.currentText().startswith("B4")
    page.session.open(native.read(tmp_path / "kept.roofline").state)
    assert [row[:2] for row in texts(page.panel.table)] == [["33", "10.0 ms"], ["66", "20.0 ms"], ["99", "30.0 ms"]]


def test_a_sweep_runs_on_the_machines_that_are_ticked(sheet, qtbot):
    page = sheet(replace(llm_like(), machines=on(None, SLOW, FAST).machines))
    panel = page.open(SWEEP)
    assert texts(panel.table)[0] == ["1", "90.9", "182"]
    menu = panel.machines.menu()
    menu.popup(panel.machines.pos())
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())
    assert (page.panel.machines.text(), texts(panel.table)[0][1]) == ("Fast", "182")


def test_goal_seek_finds_batch_50_and_applies_it(sheet):
    page = sheet(llm_like())
    panel = page.open(GOAL_SEEK)
    assert panel.headline.text() == "batch = 50 is the smallest that makes “decode” compute-bound."
    assert page.session.snapshot.named("batch") == 1
    page.click(panel.use)
    assert page.session.snapshot.results.verdict.tolist() == ["Compute Bound"]
    assert page.enter(panel.high, "49").headline.text().startswith("No whole number")
    assert not panel.use.isEnabled()


def test_goal_seek_for_a_target_time(sheet, qtbot):
    page = sheet(llm_like())
    panel = page.open(GOAL_SEEK)
    qtbot.keyClick(panel.condition, Qt.Key.Key_Down)
    qtbot.keyClick(panel.extreme, Qt.Key.Key_Down)
    assert page.enter(panel.target, "10 ms").result.value == 150


def test_the_menu_opens_each_tab_and_makes_what_ifs(sheet):
    page, revealed = sheet(), []
    page.session.revealing.connect(revealed.append)
    menu = {each.text.replace("&", ""): each for each in actions(page.session, page.page) if each}
    menu["Goal Seek"].run()
    assert page.panel.result.value == 3300
    menu["What If"].children()[0].run()
    assert (page.line("Speed-up"), set(revealed)) == (["1.00×", "1.50×"], {"Compare"})


def test_a_new_scenario_is_scrolled_into_view(sheet, qtbot):
    page = sheet(on(TWO_KERNELS, H100, *[replace(SLOW, id=str(number)) for number in range(6)]))
    view = what_if(page, "+50% compute").summary
    qtbot.waitUntil(lambda: view.viewport().rect().contains(view.visualRect(view.model().index(0, 8))))
    assert view.columnViewportPosition(view.columnAt(0)) == 0


def test_in_the_window_the_edit_menu_leaves_copy_to_the_table(window, qtbot):
    window.session.revealing.emit("Compare")
    panel = window.findChild(ComparePage).panels[SCENARIOS]
    qtbot.waitUntil(lambda: not panel.busy)
    view = panel.summary
    qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.model().index(0, 1)).center())
    qtbot.keyClick(view, Qt.Key.Key_C, CONTROL)
    assert QApplication.clipboard().text() == "3.33 ms\n"


@pytest.mark.parametrize("tab", TABS)
def test_every_tab_fits_names_its_controls_and_survives_bad_documents(sheet, qtmodeltester, tab):
    page = sheet(replace(llm_like(), machines=on(None, SLOW, FAST).machines))
    panel = page.open(tab)
    assert page.page.minimumSizeHint().width() <= 620
    for kind in (QComboBox, QSpinBox, QLineEdit, QTableView):
        own = [each for each in panel.findChildren(kind) if not isinstance(each.parent(), QComboBox | QSpinBox)]
        assert all(each.accessibleName() for each in own)
    for view in panel.findChildren(QTableView):
        assert view.model().rowCount()
        qtmodeltester.check(view.model())
    page.session.apply("Edit", lambda state: set_parameter(state, "batch", "many"))
    assert page.panel.verdict.text() if tab == FIND_BEST else page.panel.notes.toPlainText()
    mangled = {"sweep": {"vary": "gone", "values": "::::"}, "goal": {"row": 99}, "sensitivity": {"percent": 10**30}}
    for state in (State(calculator={"flops": "text"}), State(calculator={}, settings={"compare": mangled})):
        page.session.open(state)
        assert page.panel.verdict.text() if tab == FIND_BEST else page.panel.notes.toPlainText()
