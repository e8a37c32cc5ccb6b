import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit

import roofline_gui as roofline
from roofline_gui.analysis.report.data import Choices, choices_of
from roofline_gui.formats import native
from roofline_gui.formats.files import bundled_folder
from tests.ui.dialogs import on_next_dialog


def opened(hands, qtbot):
    hands.menu("File", "Report")
    dialog = QApplication.activeModalWidget()
    qtbot.waitUntil(lambda: "pages" in dialog.length.text())
    return dialog


def first_page(dialog):
    return dialog.preview.widget().findChildren(QLabel)[0].pixmap().toImage()


def test_the_title_and_note_show_in_the_preview_and_are_saved(hands, window, qtbot, tmp_path):
    dialog = opened(hands, qtbot)
    before = first_page(dialog)
    qtbot.keyClicks(dialog.title, "Sizing")
    qtbot.keyClicks(dialog.note, "For Dana")
    qtbot.waitUntil(lambda: first_page(dialog) != before)
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    native.write(window.session.state, tmp_path / "kept.roofline")
    text = roofline.open(tmp_path / "kept.roofline").report().markdown
    assert text.startswith("# Sizing\n") and "> For Dana" in text
    window.session.document.undo()
    assert choices_of(window.session.state) == Choices()


def test_another_subject_is_chosen_and_saved_as_a_page(hands, window, qtbot, tmp_path):
    window.session.open(roofline.open(bundled_folder("examples") / "four-gpus.roofline").loaded.state)
    dialog = opened(hands, qtbot)
    assert dialog.pages().report.title == "Llama-3-70B decode: 4 machines compared"
    qtbot.keyClick(dialog.about, Qt.Key.Key_Down)
    with hands.answering(tmp_path / "r.html"):
        qtbot.mouseClick(dialog.save_button, Qt.MouseButton.LeftButton)
    assert "<h1>Llama-3-70B decode on 4 × NVIDIA H100 SXM</h1>" in (tmp_path / "r.html").read_text("utf-8")
    assert choices_of(window.session.state).about == "workload"


@pytest.mark.skipif(sys.platform != "linux", reason="the print dialog is the system's own")
def test_ctrl_p_prints_what_is_being_typed(hands, qtbot, tmp_path, program):
    def to_file(dialog):
        name = dialog.findChild(QLineEdit, "filename")
        name.selectAll()
        qtbot.keyClicks(name, str(tmp_path / "printed.pdf"))
        qtbot.keyClick(name, Qt.Key.Key_Return)

    reader = program("pdftotext")
    hands.click("B4")
    hands.type("4224")
    on_next_dialog(to_file)
    hands.press("Ctrl+P")
    text = subprocess.run([reader, tmp_path / "printed.pdf", "-"], capture_output=True, encoding="utf-8").stdout
    assert "Compute Bound: the speed at best is 990 TFLOP/s." in text and "Page 2 of 2" in text
