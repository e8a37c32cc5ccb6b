"""Find Best on a document with no builder: a product of 1,000 GFLOP whose traffic is 320 GB over its tile size."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from roofline_gui.document.searches import SearchSetup
from roofline_gui.document.state import Fact, Parameter, table_of
from roofline_gui.formats import native
from roofline_gui.formats.reading import read_file
from roofline_gui.formula.parse import Formula
from roofline_gui.ui.compare.page import FIND_BEST, SCENARIOS
from roofline_gui.ui.plot.export import picture_of
from roofline_gui.ui.search import finder
from tests.comparing import machine, on, table
from tests.workloads.building import built

LEFT = Qt.MouseButton.LeftButton


def tiled():
    """Small is compute bound from a tile of 32, at 10 ms. Wide needs 160 ms over the tile, and never less than 1 ms."""
    state = on(
        table(name=["product"], flops=[1000.0], memory=["=320/tile"]),
        machine("Small"),
        machine("Wide", {"bf16": 1000e12}, 2e12),
    )
    return replace(
        state,
        parameters=table_of([Parameter("tile", 8.0, None, 4.0, 256.0)]),
        summary=table_of([Fact("Scratch", Formula("=tile^2/1000"), "kB", key="scratch")]),
    )


class Form:
    def __init__(self, hands):
        self.hands, self.session = hands, hands.session
        hands.session.open(tiled())
        hands.menu("Tools", "Find Best")
        self.page = hands.workspace.page("Compare")
        self.panel = self.page.panels[FIND_BEST]

    def wait(self):
        self.hands.qtbot.waitUntil(lambda: not self.panel.busy, timeout=60_000)

    def rows(self):
        self.wait()
        return {title: texts for title, *texts in self.panel.table.source.grid.texts()}

    def select(self, title, column):
        view = self.panel.table
        index = view.source.index(list(self.rows()).index(title) - 1, column)
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())

    def type(self, title, column, text):
        self.select(title, column)
        self.hands.type(text + "\n")
        self.hands.qtbot.wait(1)

    def choose(self, button, *texts):
        button.menu().popup(button.mapToGlobal(QPoint()))
        self.hands.choose(*texts)

    def limit_scratch(self, limit):
        self.type("tile", 1, "4:256")
        self.choose(self.panel.rows, "Add a Condition", "Scratch")
        self.hands.type(limit + "\n")
        self.hands.qtbot.wait(1)
        self.wait()


@pytest.fixture
def form(hands):
    return Form(hands)


def test_each_machine_has_its_own_best_within_the_conditions(form):
    form.limit_scratch("5 kB")
    rows = form.rows()
    assert rows[""] == ["Wanted", "Small", "Wide"]
    assert rows["tile"] == ["try 4:256", "32", "64"]
    assert rows["Time at best"] == ["lowest", "10.0 ms", "2.50 ms"]
    assert rows["Scratch"][0] == "at most 5 kB"
    assert form.panel.verdict.text() == "The best is Wide. Time at best: 2.50 ms."
    assert form.panel.notes.toPlainText().startswith("Of 14 candidates, 10 can run")


def test_where_nothing_qualifies_it_says_by_how_little(form):
    form.limit_scratch("<= 10 B")
    assert form.rows()["Scratch"] == ["at most 10 B", *["16.0 B (+60%)"] * 2]
    assert form.rows()["Time at best"][1:] == ["none qualifies"] * 2
    assert "60% too high" in form.panel.verdict.text()
    assert not form.panel.keep.isEnabled()


def test_a_bad_range_is_explained_and_can_be_mended(form):
    form.type("tile", 1, "big")
    assert form.rows()["tile"] == ["try big", "", ""]
    assert "'big'" in form.panel.verdict.text()
    form.type("tile", 1, "16, 32")
    assert form.rows()["tile"][1:] == ["32", "32"]


def test_a_click_on_a_point_applies_it_as_one_undo_step(form, window):
    form.limit_scratch("5 kB")
    before, plot = form.session.state, window.chart.trade_off.plot
    assert window.chart.tab == "trade_off"
    x, y, _ = next(p for p in plot.drawing.placed if (p.point.machine.name, p.point.values["tile"]) == ("Wide", 16))
    QTest.mouseClick(plot, LEFT, pos=QPoint(round(x), round(y)))
    assert (form.session.snapshot.machine.name, form.session.snapshot.totals.time) == ("Wide", pytest.approx(0.01))
    QTest.keyClick(plot, Qt.Key.Key_Right)
    QTest.keyClick(plot, Qt.Key.Key_Return)
    assert form.session.snapshot.named("tile") == 32
    form.hands.press("Ctrl+Z", "Ctrl+Z")
    assert form.session.state is before


def test_the_chart_is_exported_with_its_condition(form, window):
    form.limit_scratch("5 kB")
    svg = picture_of(window.chart.chart.scene, plot=window.chart.chart.plot).encoded(".svg").decode()
    assert all(words in svg for words in ("at most 5", "Scratch (kB)", "Small", "Wide"))
    form.hands.sheet("Kernels")
    assert (window.chart.tab, window.knobs.isVisible(), window.verdict.isVisible()) == ("roofline", True, True)


def test_the_winners_are_kept_on_compare_and_the_set_up_is_saved(form, tmp_path):
    form.limit_scratch("5 kB")
    QTest.mouseClick(form.panel.keep, LEFT)
    scenarios = form.page.panels[SCENARIOS]
    form.hands.qtbot.waitUntil(lambda: not scenarios.busy)
    rows = {title: texts for title, *texts in scenarios.summary.source.grid.texts()}
    assert (rows["tile"], rows["Time at best"], rows["Speed-up"][1]) == (["32", "64"], ["10.0 ms", "2.50 ms"], "4.00×")
    view = scenarios.summary
    QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.source.index(0, 1)).center())
    form.hands.type("16\n")
    form.hands.qtbot.waitUntil(lambda: not scenarios.busy and scenarios.result.outcomes[0].values == {"tile": 16})
    assert scenarios.result.outcomes[0].totals.time == pytest.approx(0.02)
    native.write(form.session.state, tmp_path / "kept.roofline")
    form.session.open(read_file(tmp_path / "kept.roofline").state)
    assert form.rows()["Scratch"][0] == "at most 5 kB"


def test_a_cost_asks_for_prices_and_shows_their_currency(form):
    form.limit_scratch("5 kB")
    form.panel.goal.setFocus()
    form.hands.press("Ctrl+A")
    form.hands.type("cost\n")
    form.wait()
    assert form.panel.verdict.text().startswith("Type each machine's price")
    form.type("Price per device and hour", 2, "$360\n$7200")
    assert form.rows()["Cost"] == ["lowest", "$0.00100", "$0.00500"]
    assert form.panel.use.text() == "Use Small"


def test_a_long_search_leaves_the_window_free_and_can_be_cancelled(form, monkeypatch):
    form.wait()
    real, stopped = finder.search, threading.Event()

    def endless(snapshot, setup, progress):
        try:
            while not stopped.wait(0.005):
                progress(0.25)
        finally:
            stopped.set()

    monkeypatch.setattr(finder, "search", endless)
    form.type("tile", 1, "4:64")
    form.hands.qtbot.waitUntil(lambda: form.panel.cancel.isVisible() and form.panel.progress.value() == 250)
    assert form.panel.table.source.grid.texts()[-1] == ["tile", "try 4:64", "", ""]
    QTest.mouseClick(form.panel.cancel, LEFT)
    assert stopped.wait(10) and "cancelled" in form.panel.verdict.text()
    monkeypatch.setattr(finder, "search", real)
    QTest.mouseClick(form.panel.again, LEFT)
    assert form.rows()["tile"][1:] == ["32", "64"]


def test_a_new_document_is_told_how_to_start(hands):
    hands.menu("Tools", "Find Best")
    panel = hands.workspace.page("Compare").panels[FIND_BEST]
    assert panel.verdict.text().startswith("Insert a workload")
    assert (panel.insert.isVisible(), panel.use.isVisible(), panel.busy) == (True, False, False)


@pytest.mark.parametrize(("typed", "shown"), [("15T", "15T"), ("15000000000000", "1.5e+13"), ("123456789",) * 2])
def test_a_large_target_is_shown_whole(hands, typed, shown):
    state = built("llm", phase="train", train_tokens=typed).state
    hands.session.open(replace(state, search=SearchSetup(targets=("train_tokens",))))
    hands.menu("Tools", "Find Best")
    field = next(iter(hands.workspace.page("Compare").panels[FIND_BEST].givens.fields.values()))
    assert field.text() == shown and field.width() > field.fontMetrics().horizontalAdvance(shown) + 8
