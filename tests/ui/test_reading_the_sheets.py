"""What the sheets open on, and how their cells read."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import roofline_gui
from roofline_gui.formats import native
from tests.ui.hands import LEFT

PROFILE = "name,GFLOP,GB,measured ms,count\n" + "".join(f"k{n},1,0.002,{n / 1000},2\n" for n in range(1, 16))


def open_on(hands, document, tmp_path, sheet):
    document.save(tmp_path / "it.roofline")
    hands.session.open(native.read(tmp_path / "it.roofline").state)
    return hands.sheet(sheet)


def model(**options):
    return roofline_gui.build("llm", model="llama-3-70b", batch=32, machine="h200", **options)


def titles(grid):
    return [grid.cells.title(column) for column in range(len(grid.cells.columns))]


def test_a_workload_opens_on_its_longest_kernels_with_no_scrolling(hands, tmp_path):
    page = open_on(hands, model(tp=4), tmp_path, "Kernels")
    grid, times = page.grid, hands.session.snapshot.results.expected_total_time
    assert ", ".join(titles(grid)) == "Kernel, Work, Data, Count, FLOP/B, At best, Expected, All expected, Bound by"
    assert grid.horizontalScrollBar().maximum() == 0
    shown = times[grid.cells.rows[:-1] - 1].tolist()
    assert (shown, min(shown) > 0) == (sorted(shown, reverse=True), True)
    pills = {name: grid.cells.look(row, grid.sticky).pill for row, name in enumerate(hands.column("A"))}
    assert [pills[name] for name in ("down projection", "tp all-reduce", "norm")] == ["Memory", "NVLink", "Launch"]
    said = grid.cells.explanation(list(pills).index("norm"), grid.sticky)
    assert "launch" in said and "Memory-Bandwidth Bound" in said
    QTest.keyClick(page.tools.fold, Qt.Key.Key_Space)
    assert (len(hands.column("A")), "Attainable" in titles(grid)) == (len(times), True)
    assert len(times) > len(shown)


def test_a_profile_opens_on_its_measurements(hands, tmp_path):
    (tmp_path / "k.csv").write_text(PROFILE, "utf-8")
    page = open_on(hands, roofline_gui.open(tmp_path / "k.csv"), tmp_path, "Kernels")
    assert titles(page.grid)[3:] == ["Measured", "Count", "Share of time", "Share of roof", "Bound by"]
    # 15 of 1 + 2 + … + 15 = 120 µs, each launched twice; 2 MB in 15 µs.
    keys = "name", "time", "result.total_measured", "result.measured_share", "result.achieved_bandwidth"
    assert [hands.column(hands.letter(key))[0] for key in keys] == ["k15", "15.0 µs", "30.0 µs", "12.5%", "133 GB/s"]
    assert [page.totals.cells[key] for key in ("name", "flops", "time")] == ["15 kernels", "30.0 GFLOP", "240 µs"]


def test_a_column_that_is_emptied_is_not_folded_away(hands, tmp_path):
    (tmp_path / "k.csv").write_text("name,GFLOP,GB,count\na,1,1,3\n", "utf-8")
    page = open_on(hands, roofline_gui.open(tmp_path / "k.csv"), tmp_path, "Kernels")
    hands.press("Right", "Right", "Right", "Delete")
    assert (hands.active, hands.value("E2"), "Count" in titles(page.grid)) == ("E2", None, True)


def test_the_calculator_reads_well_for_a_small_machine(hands):
    assert [hands.shown(cell) for cell in ("B9", "B11", "C11")] == ["300.00", "19.80", "TFLOP/s"]
    hands.enter("B2", "20 GFLOP/s")
    hands.enter("B3", "1555 GB/s")
    shown = [hands.shown(cell) for cell in ("B3", "C3", "B11", "C11", "B14", "C14")]
    assert shown == ["1555 GB/s", "= 1.555 TB/s", "20.0", "GFLOP/s", "3.30", "s"]
    assert "0.02 TFLOP/s" in hands.grid.cells.explanation(10, 1)


def test_a_header_says_what_a_bare_number_means(hands):
    tip = hands.sheet("Kernels").grid.cells.headerData(2, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)
    assert "A bare number is in GB." in tip


@pytest.mark.parametrize(("tp", "status"), [(4, "OK"), (1, "Does not fit")])
def test_summary_starts_with_the_workload_and_says_whether_it_fits(hands, tmp_path, tp, status):
    cells = open_on(hands, model(tp=tp), tmp_path, "Summary").grid.cells
    lines = {cells.look(row, 0).text: (cells.look(row, 1).text, cells.look(row, 2).text) for row in range(40)}
    assert (hands.grid.sections[0], cells.look(0, 1).text) == ("Llama-3-70B decode", status)
    assert (lines["Parameters"], lines["Weights"]) == (("70.6 billion", ""), ("141", "GB"))


def test_derived_parameters_stand_apart(hands, tmp_path):
    page = open_on(hands, model(tp=4), tmp_path, "Parameters")
    starts, cells = {title: row for row, title in page.grid.sections.items()}, page.grid.cells
    assert list(starts) == ["Main inputs", "Other inputs", "Derived from the inputs and model", "Your own"]
    derived = starts["Derived from the inputs and model"]
    assert [cells.look(row, 1).derived for row in (0, derived - 1, derived)] == [False, False, True]
    hands.enter(f"A{cells.sheet.rows + 1}", "mine")
    assert cells.look(starts["Your own"], 0).text == "mine"


def test_an_empty_table_offers_its_ways_in(hands, tmp_path):
    (tmp_path / "k.csv").write_text(PROFILE, "utf-8")
    roofline_gui.open(tmp_path / "k.csv", machine="h200").save(tmp_path / "k.roofline")
    ways = hands.sheet("Kernels").ways_in
    assert [button.accessibleName() for button in ways.buttons if button.isVisible()] == [
        "Type or paste",
        "Open a file…",
        "Insert a workload…",
    ]
    QTest.mouseClick(ways.buttons[0], LEFT)
    hands.type("gemm\t137 GFLOP\t101 MB\n")
    assert (hands.shown("C2"), ways.isVisible()) == ("101 MB", False)
    hands.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    with hands.answering(tmp_path / "k.roofline"):
        QTest.mouseClick(ways.buttons[1], LEFT)
    assert (hands.column("A")[0], ways.isVisible()) == ("k15", False)
