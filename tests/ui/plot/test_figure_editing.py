from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QColorDialog, QMenu

import roofline_gui
from roofline_gui.chart.options import with_options
from roofline_gui.document.annotations import KernelLabel, Series
from roofline_gui.document.state import KERNELS, Scenario
from roofline_gui.document.views import SortKey, View
from roofline_gui.formats import native
from roofline_gui.formats.presets import load_presets
from roofline_gui.ui.plot.annotating import LabelEditor
from roofline_gui.ui.plot.export_dialog import ExportDialog
from roofline_gui.ui.plot.figure_dialog import FigureDialog
from tests.chart.cases import crowd
from tests.chart.test_figure import figure, sweep
from tests.ui.plot.charting import LEFT, NONE, Charting
from tests.ui.plot.test_pictures import svg_texts


def label_of(charting, row):
    text = charting.view.drawing.kernel_labels[row][0]
    return QPoint(round(text.x), round(text.y))


def choose(charting, point, key):
    charting.click(point, button=Qt.MouseButton.RightButton)
    (menu,) = (each for each in charting.panel.findChildren(QMenu) if each.isVisible())
    QTest.keyClick(menu, key)


def editor(charting):
    (found,) = (each for each in charting.view.findChildren(LabelEditor) if each.isVisible())
    return found


def test_a_label_is_dragged_as_one_undo_step_and_esc_takes_it_back(qtbot):
    charting = Charting(qtbot, sweep())
    start = label_of(charting, 1)
    charting.drag(start, end := start + QPoint(60, 50))
    assert (label_of(charting, 1) - end).manhattanLength() <= 2
    charting.pull(end, start)
    QTest.keyClick(charting.view, Qt.Key.Key_Escape)
    charting.release(start)
    assert (label_of(charting, 1) - end).manhattanLength() <= 2
    charting.session.document.undo()
    assert (label_of(charting, 1), charting.session.document.undo_name) == (start, None)


def test_a_label_is_reworded_after_a_double_click_or_f2(qtbot):
    charting = Charting(qtbot, sweep())
    charting.click(point := label_of(charting, 1))
    QTest.mouseDClick(charting.view.viewport(), LEFT, NONE, point)
    QTest.mouseRelease(charting.view.viewport(), LEFT, NONE, point)
    QTest.keyClicks(editor(charting), "<b>tiled</b>\r")
    assert charting.session.state.annotations.labels == (KernelLabel(1, "<b>tiled</b>", True),)
    assert "<b>tiled</b>" in charting.words
    QTest.keyClick(charting.view, Qt.Key.Key_F2)
    QTest.keyClicks(editor(charting), "never mind")
    QTest.keyClick(editor(charting), Qt.Key.Key_Escape)
    assert "<b>tiled</b>" in charting.words
    assert charting.session.state.kernels["name"][1] == "gemm 512"


def test_the_calculators_label_is_apart_from_the_tables(qtbot):
    charting = Charting(qtbot, sweep())
    charting.session.show_sheet("Calculator")
    QTest.keyClick(charting.view, Qt.Key.Key_F2)
    QTest.keyClicks(editor(charting), "ours\r")
    assert "ours" in charting.words
    charting.session.show_sheet("Kernels")
    assert "ours" not in charting.words


def test_the_menu_of_a_dot_joins_the_selection_in_the_sheets_order_and_chooses_labels(qtbot):
    charting = Charting(qtbot, sweep().with_view(KERNELS, View(sort=(SortKey("flops", True),))))
    charting.drag(charting.at(1.2, 0.6), charting.at(300, 150), Qt.KeyboardModifier.ControlModifier)
    choose(charting, charting.at(20, 10), Qt.Key.Key_J)
    assert charting.session.state.annotations.series == (Series("gemm", (2, 1, 0)),)
    choose(charting, charting.at(0.5, 0.25), Qt.Key.Key_H)
    assert set(charting.view.drawing.kernel_labels) == {0, 1, 2}
    choose(charting, charting.at(2, 1), Qt.Key.Key_O)
    assert set(charting.view.drawing.kernel_labels) == {0}


@pytest.mark.parametrize("key", [Qt.Key.Key_Return, Qt.Key.Key_Escape])
def test_the_dialog_changes_the_chart_at_once_and_is_one_undo_step(qtbot, monkeypatch, key):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#aa0000"))
    charting = Charting(qtbot, figure())
    before, dialog = charting.session.state, FigureDialog(charting.chart, charting.panel)
    dialog.show()
    QTest.keyClicks(dialog.y_title, "GFLOP/s")
    QTest.keyClicks(dialog.series_names[0], ", ours")
    QTest.keyClick(dialog.legend, Qt.Key.Key_Down)
    QTest.keyClick(dialog.arrows[0], Qt.Key.Key_Space)
    for swatch in ("series.0", "compute"):
        QTest.mouseClick(dialog.swatches[swatch], LEFT)
    assert {"GFLOP/s", "gemm, ours"} <= {text.text for text in charting.view.drawing.texts}
    assert charting.session.state.annotations.series == (Series("gemm, ours", (0, 1, 2), "#aa0000", True),)
    assert (charting.chart.options.legend, charting.chart.options.colours) == ("inside", (("compute", "#aa0000"),))
    QTest.keyClick(dialog.y_title, key)
    assert (charting.session.document.undo() is None) == (key == Qt.Key.Key_Escape)
    assert charting.session.state is before


def test_the_export_dialog_and_a_script_are_told_what_did_not_fit(qtbot, tmp_path):
    state = with_options(crowd(30), width_mm=85.0, height_mm=65.0, font_pt=7.0)
    charting = Charting(qtbot, state)
    assert "There is no room to label" in ExportDialog(charting.chart, charting.panel).left_out.text()
    native.write(state, tmp_path / "a.roofline")
    assert "There is no room to label" in "".join(roofline_gui.open(tmp_path / "a.roofline").save(tmp_path / "a.pdf"))


def test_a_scripts_picture_has_the_saved_figure_its_filter_and_the_compared_machine(qapp, tmp_path):
    state = figure().with_view(KERNELS, View(search="gemm"))
    state = replace(
        state,
        machines=(
            *state.machines,
            Scenario(next(each for each in load_presets().machines if each.name == "NVIDIA H200"), kept=True),
        ),
    )
    native.write(state, tmp_path / "a.roofline")
    assert roofline_gui.open(tmp_path / "a.roofline").save(tmp_path / "a.svg") == []
    texts = set(svg_texts(tmp_path / "a.svg"))
    assert {"tiled", "gemm", "H200  4.8 TB/s", "Filtered: 3 of 4 rows."} <= texts
    assert "softmax" not in texts
