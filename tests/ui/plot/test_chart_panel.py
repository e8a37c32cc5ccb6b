import math

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPalette, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from roofline_gui.document.state import State
from roofline_gui.ui.plot import view
from roofline_gui.ui.plot.export import picture_of
from tests.chart.cases import cluster_step, crowd, edited, nersc, overlapping, table, three
from tests.support import source, value
from tests.ui.dialogs import on_next_dialog
from tests.ui.plot.charting import LEFT, NONE, Charting, point_in

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
DECODE, BATCH = (6, 66 / 9), (384, 4224 / 5.25)


def about(number):
    """To within a pixel or two."""
    return pytest.approx(number, rel=0.05)


def type_cells(c, **cells):
    c.session.apply("Typing", lambda state: edited(state, **cells))


def answer(text, asked):
    """Press a button of the next message box."""

    def press(box):
        asked.append(box.text())
        QTest.mouseClick(next(button for button in box.buttons() if text in button.text()), LEFT)

    on_next_dialog(press)


def test_hover_gives_the_whole_name_as_text_and_the_figures(qtbot):
    name = "void <b>gemm</b><" + "cutlass::half_t, " * 12 + "end>"
    c = Charting(qtbot, table(name=[name], flops=[66], bytes_memory=[11], time=[4.5]))
    tip = c.tip_at(c.at(6, 66 / 4.5))
    for part in (name, "Memory-Bandwidth Bound", "6.00 FLOP/B", "19.8 TFLOP/s, 3.33 ms", "74.07% of its roof"):
        assert part in tip


def test_hover_on_a_roof_gives_its_source(qtbot):
    c = Charting(qtbot, nersc())
    tip = c.tip_at(c.at(0.2, 0.2 * 0.828758))
    assert "HBM: 829 GB/s" in tip and "Source: Empirical Roofline Toolkit" in tip


def test_clicks_select_add_and_clear(qtbot):
    c = Charting(qtbot, three())
    c.click(c.at(*BATCH))
    assert c.session.selected.tolist() == [1]
    c.click(c.at(*DECODE), CONTROL)
    assert c.session.selected.tolist() == [0, 1]
    c.click(c.at(1.5, 500))
    assert c.session.selected.tolist() == []


def test_dots_on_one_another_take_turns(qtbot):
    c = Charting(qtbot, table(name=["short", "long"], flops=[66, 660], bytes_memory=[11, 110]))
    for expected in (1, 0, 1):
        c.click(c.at(6, 19.8))
        assert c.session.selected.tolist() == [expected]


def test_a_pinned_dot_can_be_clicked(qtbot):
    c = Charting(qtbot, cluster_step())
    c.click(QPoint(round(c.view.drawing.frame.box.right), c.at(1, 989).y()))
    assert c.session.selected.tolist() == [6]


def test_selecting_a_row_marks_its_dot_on_screen(qtbot):
    c = Charting(qtbot, three())

    def ring_lightness():
        image = c.view.grab().toImage()
        return min(image.pixelColor(c.at(*DECODE) + QPoint(dx, 0)).lightness() for dx in (8, 9, 10))

    assert ring_lightness() > 200
    c.session.select(np.array([0]))
    assert ring_lightness() < 120


def test_a_rubber_band_selects_the_rows_that_thinning_hides(qtbot):
    c = Charting(qtbot, crowd(20_000))
    start, end = c.at(1, 300), c.at(30, 0.5)
    (x0, y1), (x1, y0) = (np.power(10, c.view.drawing.frame.at(p.x(), p.y())) for p in (start, end))
    c.drag(start, end)
    k = c.session.snapshot.kernels
    x, y = k.flops / k.bytes["memory"], k.flops / k.measured_time
    expected = np.flatnonzero((x0 < x) & (x < x1) & (y0 < y) & (y < y1))
    assert len(expected) > 5000
    assert len(np.setxor1d(c.session.selected, expected)) <= 1


def test_the_table_s_filter_and_the_sheet_decide_what_is_shown(qtbot):
    c = Charting(qtbot, three())
    c.session.set_visible(np.array([False, True, True]))
    assert "batch 64" in c.words and "decode" not in c.words
    c.session.show_sheet("Calculator")
    assert "Your kernel" in c.words and "batch 64" not in c.words


@pytest.mark.parametrize(
    ("derating", "start", "end", "cell", "expected"),
    [
        ({}, (30, 99), (30, 198), "B3", 6.6),
        ({}, (5000, 990), (5000, 330), "B2", 330),
        ({}, (10, 4.5), (10, 9), "B25", 900),
        ({"B20": "50"}, (5000, 495), (5000, 200), "B2", 400),
        ({"B21": "50"}, (30, 49.5), (30, 99), "B3", 6.6),
        ({}, (6, 19.8), (60, 19.8), "B5", 1.1),
        ({"C25": "2"}, (33, 14.85), (330, 14.85), "C25", 0.2),
    ],
)
def test_a_drag_sets_the_cell_as_one_undo_step(qtbot, derating, start, end, cell, expected):
    c = Charting(qtbot, edited(**derating))
    before, limits, document = c.session.state, c.chart.limits, c.session.document
    c.pull(c.at(*start), c.at(*end))
    assert value(document, cell) == about(expected)
    assert c.chart.limits == limits
    c.release(c.at(*end))
    document.undo()
    assert c.session.state is before and document.undo_name is None
    document.redo()
    assert value(document, cell) == about(expected)


def test_two_drags_are_two_steps_and_shift_changes_the_work(qtbot):
    c = Charting(qtbot)
    c.drag(c.at(6, 19.8), c.at(60, 19.8), SHIFT)
    work = value(c.session.document, "B4")
    assert (work, value(c.session.document, "B5")) == (about(660), 11)
    c.drag(c.at(work / 11, work * 0.3), c.at(6, 19.8), SHIFT)
    c.session.document.undo()
    assert value(c.session.document, "B4") == work


def test_dragging_a_ceiling_sets_its_cell_on_the_machines_sheet(qtbot):
    c = Charting(qtbot, nersc())
    c.drag(c.at(15, 3.53579), c.at(15, 1))
    assert c.session.snapshot.machine.ceilings["no FMA"] == about(1e12)


def test_escape_takes_a_drag_back(qtbot):
    c = Charting(qtbot)
    before = c.session.state
    c.pull(c.at(30, 99), c.at(30, 300))
    QTest.keyClick(c.view, Qt.Key.Key_Escape)
    c.release(c.at(30, 300))
    assert c.session.state is before and c.session.document.undo_name is None


@pytest.mark.parametrize(("button", "expected"), [("Keep", 3.3), ("Replace", 6.6)])
def test_a_formula_is_replaced_only_by_leave(qtbot, button, expected):
    c, asked = Charting(qtbot, edited(B3="=6.6/2")), []
    c.pull(c.at(30, 99), c.at(30, 198))
    assert source(c.session.document, "B3") == "=6.6/2"
    answer(button, asked)
    c.release(c.at(30, 198))
    qtbot.waitUntil(lambda: bool(asked))
    assert "B3 holds the formula =6.6/2" in asked[0]
    assert value(c.session.document, "B3") == about(expected)


def test_the_wheel_zooms_about_the_pointer_and_fit_goes_back(qtbot):
    c = Charting(qtbot)
    fitted, point = c.chart.limits, QPointF(c.at(6, 19.8))
    where = point, QPointF(c.view.mapToGlobal(point)), QPoint(), QPoint(0, 360)
    wheel = QWheelEvent(*where, Qt.MouseButton.NoButton, NONE, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(c.view.viewport(), wheel)
    assert c.chart.limits.x1 - c.chart.limits.x0 == pytest.approx((fitted.x1 - fitted.x0) / 1.25**3)
    assert (c.at(6, 19.8) - point.toPoint()).manhattanLength() <= 2
    c.press("Fit")
    assert c.chart.limits == fitted


@pytest.mark.parametrize(("modifier", "button"), [(SHIFT, LEFT), (NONE, Qt.MouseButton.RightButton)])
def test_a_pan_keeps_the_chart_under_the_pointer(qtbot, modifier, button):
    c = Charting(qtbot, three())
    start, end = c.at(2, 300), c.at(10, 100)
    c.drag(start, end, modifier, button)
    assert (c.at(2, 300) - end).manhattanLength() <= 2
    assert not c.session.document.modified and not c.panel.findChildren(QMenu)


def test_axes_hold_still_until_something_leaves_them_and_then_unless_locked(qtbot):
    c = Charting(qtbot)
    first = c.chart.limits
    type_cells(c, B4="4224")
    assert c.chart.limits == first
    type_cells(c, B2="9900")
    grown = c.chart.limits
    assert grown.y1 > math.log10(9900e12) and (grown.x0, grown.y0) == (first.x0, first.y0)
    c.press("Lock")
    type_cells(c, B2="990000")
    QTest.keyClick(c.view, Qt.Key.Key_Plus)
    assert c.chart.limits == pytest.approx(grown)
    c.press("Lock")
    assert c.chart.limits.y1 > math.log10(990000e12)


def test_undo_takes_back_the_stretching_of_the_axes_but_not_a_zoom(qtbot):
    c = Charting(qtbot)
    first = c.chart.limits
    type_cells(c, B4="4224")
    type_cells(c, B4="1e-6", B2="9e6")
    stretched = c.chart.limits
    assert stretched.x0 < -7 and "EFLOP/s" in c.words
    c.session.document.undo()
    c.session.document.undo()
    assert c.chart.limits == first and "(TFLOP/s)" in c.words
    c.session.document.redo()
    assert c.chart.limits == first
    c.session.document.redo()
    assert c.chart.limits == stretched
    QTest.keyClick(c.view, Qt.Key.Key_Minus)
    zoomed = c.chart.limits
    c.session.document.undo()
    assert c.chart.limits == zoomed


def test_the_keys_pan_zoom_fit_and_go_through_the_kernels(qtbot):
    c = Charting(qtbot, three())
    fitted = c.chart.limits
    QTest.keyClick(c.view, Qt.Key.Key_Right)
    assert c.chart.limits.x0 > fitted.x0
    QTest.keyClick(c.view, Qt.Key.Key_Minus)
    assert c.chart.limits.y1 > fitted.y1
    QTest.keyClick(c.view, Qt.Key.Key_Home)
    assert c.chart.limits == fitted
    for key, rows in (("PageDown", [0]), ("PageDown", [1]), ("PageUp", [0]), ("Escape", [])):
        QTest.keyClick(c.view, Qt.Key[f"Key_{key}"])
        assert c.session.selected.tolist() == rows


def test_the_menu_hides_and_shows_roofs(qtbot):
    c = Charting(qtbot, edited(cluster_step()))
    c.run("Roofs", "PCIe 5")
    c.run("Roofs", "NVLink")
    assert {"PCIe 5", "NVLink"} & {roof.name for roof in c.view.drawing.roof_lines} == {"PCIe 5"}
    c.session.show_sheet("Calculator")
    assert "FP8" not in c.words
    c.run("Roofs", "Show All")
    assert "PCIe 5" in c.words and "FP8" in c.words


def test_a_right_click_opens_the_menu(qtbot):
    c = Charting(qtbot)
    c.click(c.at(1, 300), button=Qt.MouseButton.RightButton)
    (menu,) = c.panel.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)
    QTest.keyClick(menu, Qt.Key.Key_B)
    assert c.chart.options.binding_only


def test_turning_to_the_other_view_is_no_change_to_the_document(qtbot):
    c = Charting(qtbot)
    type_cells(c, B5="5.5")
    c.press("Time")
    c.session.document.undo()
    assert not c.session.document.modified and c.session.document.undo_name is None
    assert c.panel.tabs.currentIndex() == 1 and "Operational intensity" not in c.words
    c.session.open(State())
    assert "Operational intensity" in c.words


def test_one_command_shows_the_roofs_that_no_kernel_uses(qtbot):
    c = Charting(qtbot, cluster_step())
    c.run("Roofs", "Show All")
    assert "PCIe 5" in c.words
    c.run("Roofs", "Back to the Usual Roofs")
    assert {roof.name for roof in c.view.drawing.roof_lines} == {"BF16", "FP8", "FP32", "HBM3", "NVLink", "InfiniBand"}


def test_a_bar_selects_its_group(qtbot):
    c = Charting(qtbot, cluster_step())
    c.press("Time")
    c.run("Bars By", "Group")
    assert c.panel.tabs.currentIndex() == 1
    label = next(text for text in c.view.drawing.texts if text.text == "links")
    c.click(QPoint(300, round(label.y)))
    assert c.session.selected.tolist() == [7, 8]


def test_pin_keeps_the_calculators_kernel_until_another_document_opens(qtbot):
    c = Charting(qtbot)
    c.press("Pin")
    type_cells(c, B5="5.5")
    assert c.chart.scene.baseline.results.intensity.tolist() == [6]
    assert "3.33 ms → 1.67 ms, 2.00× faster" in " ".join(text.text for text in picture_of(c.chart.scene).drawing.texts)
    c.session.open(State())
    assert c.chart.scene.baseline is None


def test_several_changes_are_laid_out_and_painted_once(qtbot, monkeypatch):
    c, painted = Charting(qtbot, three()), []
    QApplication.processEvents()
    monkeypatch.setattr(view, "paint", lambda painter, drawing, *_: painted.append(drawing))
    type_cells(c, B3="5")
    c.session.select(np.array([1]))
    c.session.set_visible(np.array([True, True, False]))
    qtbot.wait(30)
    assert len(painted) == 1


@pytest.mark.parametrize("count", [1, 30, 3000])
def test_labels_in_the_real_font_do_not_overlap(qtbot, count):
    c = Charting(qtbot, crowd(count))
    assert c.view.drawing.kernel_labels
    assert overlapping(c.view.drawing.texts) == []


def test_the_chart_follows_a_dark_desktop(qtbot, qapp):
    c, light = Charting(qtbot), qapp.palette()
    assert c.view.grab().toImage().pixelColor(3, 3).lightness() == 255
    qapp.setPalette(QPalette(QColor("#303236")))
    try:
        QApplication.processEvents()
        assert c.view.grab().toImage().pixelColor(3, 3).lightness() < 50
    finally:
        qapp.setPalette(light)


def test_in_the_window_a_row_and_its_dot_select_each_other(hands):
    hands.session.open(three())
    hands.sheet("Kernels")
    chart = hands.window.chart.view
    QTest.mouseClick(chart.viewport(), LEFT, NONE, point_in(chart, *BATCH))
    assert hands.grid.address.row == 2
    hands.click("A2")
    assert "7.33 TFLOP/s measured" in [text.text for text in chart.drawing.kernel_labels[0]]


def test_in_the_window_a_drag_shows_in_the_cell_and_the_undo_key_takes_it_back(hands):
    chart = hands.window.chart.view
    hands.drag(point_in(chart, 30, 99), point_in(chart, 30, 198), chart.viewport())
    assert float(hands.shown("B3")) == about(6.6)
    hands.press("Ctrl+Z")
    assert hands.shown("B3") == "3.3"


def test_a_tip_stays_when_the_pointer_comes_to_rest(qtbot):
    c = Charting(qtbot, cluster_step())
    (x,), (y,) = c.view.drawing.marks.centres(np.array([0]))
    point, port = QPoint(round(x), round(y)), c.view.viewport()
    QTest.mouseMove(port, point + QPoint(1, 0))
    QTest.mouseMove(port, point)
    assert "qkv projection" in QToolTip.text()
    # Qt sends this once the pointer has been still for 0.7 s, and a tip that it ends goes 0.3 s later.
    QApplication.sendEvent(port, QHelpEvent(QEvent.Type.ToolTip, point, port.mapToGlobal(point)))
    qtbot.wait(450)
    assert QToolTip.isVisible() and "qkv projection" in QToolTip.text()
    QToolTip.hideText()
