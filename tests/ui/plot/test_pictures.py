import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from roofline_gui.chart.options import with_options
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.ui.plot.export import picture_of_workload
from roofline_gui.ui.plot.export_dialog import ExportDialog
from tests.chart.cases import cluster_step, crowd, nersc, table
from tests.ui.plot.charting import LEFT, Charting

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def written(qapp, tmp_path):
    def write(name, state, **options):
        picture_of_workload(evaluate(with_options(state, **options))).write(tmp_path / name)
        return tmp_path / name

    return write


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iter(SVG + "text")]


def test_an_svg_has_real_text_at_the_chosen_size(written):
    path = written("a.svg", nersc(), width_mm=85.0, height_mm=70.0, font_pt=7.0, title="Figure 2")
    root = ElementTree.parse(path).getroot()
    assert (root.get("width"), root.get("height")) == ("85mm", "70mm")
    assert {"Figure 2", "HBM  829 GB/s", "solver, tuned"} <= set(svg_texts(path))
    points_per_unit = 85 / 25.4 * 72 / float(root.get("viewBox").split()[2])
    assert float(next(root.iter(SVG + "text")).get("font-size")) * points_per_unit == pytest.approx(7, rel=1e-4)
    assert not list(root.iter(SVG + "image"))


def test_a_name_stays_text_in_an_svg(written):
    path = written("a.svg", table(name=['<b>a&"b"\x01\ufffe</b>'], flops=[66], bytes_memory=[11]), title="<x>\x02")
    assert {'<b>a&"b" </b>', "<x>"} <= set(svg_texts(path))


def test_a_picture_keeps_every_dot_that_the_screen_thins_away(written):
    path = written("a.svg", crowd(4000), colour_by="tier")
    assert len(re.findall("<circle|<ellipse", path.read_text("utf-8"))) >= 4000


def test_a_pdf_has_real_text_on_a_page_of_the_chosen_size(written, program):
    path = written("a.pdf", cluster_step(), width_mm=127.0, height_mm=101.6, font_pt=7.0)
    text = subprocess.run(
        [program("pdftotext"), "-bbox", path, "-"], capture_output=True, encoding="utf-8", check=True
    ).stdout
    assert '<page width="360.000000" height="288.000000">' in text
    assert ">sharded<" in text and ">989<" in text


def test_a_png_is_300_dpi_and_can_be_grey(written):
    def is_grey(path):
        image = QImage(path).convertToFormat(QImage.Format.Format_RGBX8888)
        assert (image.width(), round(image.dotsPerMeterX() * 0.0254)) == (1500, 300)
        pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)
        return bool((pixels[:, :2] == pixels[:, 1:3]).all())

    assert is_grey(written("grey.png", cluster_step(), width_mm=127.0, greyscale=True))
    assert not is_grey(written("colour.PNG", cluster_step(), width_mm=127.0))


def test_saved_limits_and_the_time_view_are_used(written):
    texts = svg_texts(written("a.svg", State(), limits=(2.0, 20.0, 10e12, 50e12)))
    assert {"2", "5", "20", "Your kernel"} <= set(texts) and "100" not in texts
    assert "Best-case time (ms)" in svg_texts(written("b.svg", cluster_step(), view="time"))


def test_a_picture_that_cannot_be_made_leaves_the_old_file(written, tmp_path):
    (tmp_path / "a.svg").write_text("old", "utf-8")
    with pytest.raises(RooflineError, match="36 pt text must be at least 276 × 191 mm"):
        written("a.svg", State(), font_pt=36.0)
    assert (tmp_path / "a.svg").read_text("utf-8") == "old"
    with pytest.raises(RooflineError, match="its folder does not exist"):
        written("absent/a.svg", State())


def test_the_command_line_writes_a_picture_with_no_display(tmp_path):
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    flags = ["--peak", "990", "--bandwidth", "3.3", "--gflops", "132", "--gbytes", "11", "-o", tmp_path / "chart.svg"]
    main = Path(__file__).parents[3] / "main.py"
    done = subprocess.run([sys.executable, main, "calc", *flags], env=bare, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    assert "at best 39.6 TFLOP/s" in svg_texts(tmp_path / "chart.svg")


def test_copy_puts_the_picture_on_the_clipboard(qtbot):
    c = Charting(qtbot, with_options(State(), width_mm=127.0))
    c.run("Copy Picture")
    assert QApplication.clipboard().image().width() == 1500
    QApplication.clipboard().clear()


def test_the_dialog_refuses_bad_limits_then_writes_and_keeps_the_choices(qtbot, tmp_path, monkeypatch):
    c = Charting(qtbot, nersc())
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "figure"), "SVG (*.svg)"))
    dialog = ExportDialog(c.chart, c.panel)
    dialog.title.selectAll()
    QTest.keyClicks(dialog.title, "Solver")
    QTest.keyClicks(dialog.ends[2], "3 GB")
    qtbot.waitUntil(lambda: not dialog.save_button.isEnabled())
    assert "Performance from: '3 GB' is an amount of data" in dialog.preview.text()
    dialog.ends[2].selectAll()
    QTest.keyClicks(dialog.ends[2], "300 GFLOP/s")
    qtbot.waitUntil(dialog.save_button.isEnabled)
    QTest.mouseClick(dialog.save_button, LEFT)
    assert "Solver" in svg_texts(tmp_path / "figure.svg")
    assert c.session.state.settings["chart"] == {"title": "Solver", "limits": [None, None, 3e11, None]}
