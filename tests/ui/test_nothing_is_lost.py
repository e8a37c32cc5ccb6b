import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from roofline_gui.formats import native
from roofline_gui.ui.shell.app import ErrorReporter
from roofline_gui.ui.shell.notice_bar import NoticeBar
from roofline_gui.ui.shell.window import MainWindow
from tests.support import typed
from tests.ui.hands import LEFT, PLAIN

ROOT = Path(__file__).parents[2]

ANOTHER_COPY = """
from PySide6.QtTest import QTest
from roofline_gui.ui.shell.app import make_application
from roofline_gui.ui.shell.window import MainWindow

application = make_application()
window = MainWindow()
window.show()
QTest.keyClicks(window.workspace.grid, "7")
QTest.keyClick(window.workspace.editing.in_cell, "\\r")
application.exec()
"""


def saved_work(path):
    return native.read(path).state.calculator["flops"]


@pytest.fixture
def saved(hands, tmp_path):
    hands.enter("B4", "100")
    with hands.answering(tmp_path / "my study"):
        hands.press("Ctrl+S")
    return tmp_path / "my study.roofline"


def test_the_title_shows_unsaved_changes(hands, saved):
    window = hands.window
    assert (window.windowHandle().title(), saved_work(saved)) == ("my study.roofline – Roofline", 100)
    hands.enter("B4", "200")
    assert window.isWindowModified()
    hands.press("Ctrl+Z")
    assert not window.isWindowModified()


def test_an_open_editor_is_committed_before_a_save_or_an_export(hands, saved):
    hands.click("B4")
    hands.type("300")
    hands.press("Ctrl+S")
    assert saved_work(saved) == 300
    hands.sheet("Kernels")
    hands.type("unfinished")
    with hands.answering(saved.with_suffix(".csv")):
        hands.menu("File", "Export CSV")
    assert "unfinished" in saved.with_suffix(".csv").read_text(encoding="utf-8-sig")


@pytest.mark.parametrize("command", ["Ctrl+N", "Ctrl+Q", "Ctrl+O"])
def test_leaving_asks_first(hands, saved, command):
    choice = [saved] if command == "Ctrl+O" else []
    hands.click("B4")
    hands.type("200")
    with hands.answering(*choice, "Cancel") as said:
        hands.press(command)
    assert said == ["Save the changes to my study.roofline?"]
    assert (hands.value("B4"), hands.window.isVisible(), saved_work(saved)) == (200, True, 100)
    with hands.answering(*choice, "Save"):
        hands.press(command)
    assert saved_work(saved) == 200


def test_a_change_that_another_program_saved_is_not_overwritten_unasked(hands, saved):
    saved.write_text(saved.read_text("utf-8").replace('"flops": 100.0', '"flops": 150.0'), "utf-8")
    os.utime(saved, (1, 1))
    hands.enter("B4", "200")
    with hands.answering("Cancel") as said:
        hands.press("Ctrl+S")
    assert ("changed by something else" in said[0], saved_work(saved)) == (True, 150)
    with hands.answering("Replace It"):
        hands.press("Ctrl+S")
    assert saved_work(saved) == 200


def test_a_path_does_not_depend_on_where_the_program_was_started(hands, saved, monkeypatch):
    monkeypatch.chdir(saved.parent)
    hands.window.documents.open(Path(saved.name))
    assert hands.session.path == saved.resolve()


def test_new_and_the_recent_files(hands, saved):
    hands.enter("B4", "200")
    with hands.answering("Don't Save"):
        hands.press("Ctrl+N")
    assert (hands.value("B4"), hands.session.document.undo_name) == (66, None)
    hands.menu("File", "Open Recent", saved.name)
    assert hands.shown("B4") == "100"


def test_dropping_a_file_opens_it(hands, tmp_path):
    (path := tmp_path / "table.csv").write_text("Kernel,GFLOP,GB\ndecode,66,11\n", "utf-8")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    QApplication.sendEvent(hands.window, QDragEnterEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    QApplication.sendEvent(hands.window, QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    hands.qtbot.waitUntil(lambda: hands.session.sheet == "Kernels")
    assert (hands.shown("I2"), hands.session.path) == ("6.00", None)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("fsync", errno.ENOSPC, "the disk is full"),
        ("replace", errno.EACCES, "open in another program"),
        ("open", errno.EROFS, "read-only"),
    ],
)
def test_a_failed_save_says_why_and_leaves_the_old_file(hands, saved, monkeypatch, call, error, words):
    def fail(*_, **__):
        raise OSError(error, os.strerror(error))

    hands.enter("B4", "200")
    with monkeypatch.context() as patch, hands.answering("OK") as said:
        patch.setattr(os, call, fail)
        patch.setattr(os, "utime", fail)
        hands.press("Ctrl+S")
    assert words in said[0]
    assert (saved_work(saved), hands.window.isWindowModified(), list(saved.parent.iterdir())) == (100, True, [saved])


def test_a_file_that_cannot_be_opened_leaves_the_document(hands, saved):
    (damaged := saved.with_name("damaged.roofline")).write_text(saved.read_text("utf-8")[:200], "utf-8")
    with hands.answering(damaged, "OK") as said:
        hands.press("Ctrl+O")
    assert ("damaged.roofline: line" in said[0], hands.value("B4"), hands.session.path) == (True, 100, saved)


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_exception_is_shown_and_logged(hands, own_home, monkeypatch):
    hands.enter("B4", "200")
    monkeypatch.setattr(sys, "excepthook", ErrorReporter(hands.window))
    monkeypatch.setattr(hands.workspace.find_bar, "open", lambda: 1 / 0)
    with hands.answering("OK") as said:
        hands.press("Ctrl+F")
    assert "ZeroDivisionError" in said[0]
    assert "Traceback" in (own_home / "logs" / "errors.log").read_text("utf-8")
    hands.enter("B5", "10")
    assert hands.shown("B10") == "20.00"


def test_the_layout_is_remembered(hands, qtbot):
    hands.window.resize(790, 700)
    handle = hands.workspace.parentWidget().parentWidget().handle(1)
    hands.drag(QPoint(1, 50), QPoint(-20, 50), handle)
    width = hands.workspace.width()
    hands.press("Ctrl+Q")
    qtbot.addWidget(again := MainWindow())
    again.show()
    assert (again.size(), again.workspace.width()) == (hands.window.size(), width)


@pytest.mark.parametrize("way", ["open", "example", "recover"])
def test_what_was_decided_in_reading_a_document_is_shown(hands, own_home, tmp_path, way):
    path = (own_home / "recovery" if way == "recover" else tmp_path) / "merged.roofline"
    path.parent.mkdir(parents=True, exist_ok=True)
    native.write(typed({"B4": "1 TFLOP"}).state, path)
    path.write_text(path.read_text("utf-8").replace("1 TFLOP", "9 TFLOP"), "utf-8")
    if way == "open":
        with hands.answering(path):
            hands.press("Ctrl+O")
    elif way == "example":
        hands.window.documents.open_example(path)
    else:
        with hands.answering("Recover"):
            hands.window.documents.offer_recovery()
    notice = hands.window.notice
    assert (hands.value("B4"), notice.isVisible(), [each.text() for each in notice.buttons]) == (
        9000,
        True,
        ["Details"],
    )
    assert "Calculator!B4 is typed as '9 TFLOP', but the file gives its value as 1,000" in notice.label.text()


def test_work_comes_back_after_a_kill_and_a_running_copy_is_left_alone(hands, own_home, qtbot):
    def kept():
        return list((own_home / "recovery").glob("[!.]*.roofline"))

    other = subprocess.Popen([sys.executable, "-c", ANOTHER_COPY], cwd=ROOT)
    try:
        qtbot.waitUntil(lambda: len(kept()) == 1, timeout=60_000)
        with hands.answering() as said:
            hands.window.documents.offer_recovery()
        hands.enter("B4", "200")
        qtbot.waitUntil(lambda: len(kept()) == 2, timeout=20_000)
        hands.press("Ctrl+Z")
        qtbot.waitUntil(lambda: len(kept()) == 1)
        assert said == []
    finally:
        other.kill()
        other.wait()
    with hands.answering("Later"):
        hands.window.documents.offer_recovery()
    with hands.answering("Recover") as said:
        hands.window.documents.offer_recovery()
    assert "unsaved changes to an untitled document" in said[0]
    assert (hands.shown("B2"), hands.window.isWindowModified(), len(kept())) == ("7", True, 1)
    with hands.answering("Don't Save"):
        hands.press("Ctrl+Q")
    assert list((own_home / "recovery").iterdir()) == []


def test_the_notice_of_a_failing_autosave_goes_when_it_works_again(hands, qtbot, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    notice = hands.window.findChild(NoticeBar)
    monkeypatch.setattr("roofline_gui.ui.shell.autosave._DELAY_MS", 1)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        hands.enter("B4", "200")
        qtbot.waitUntil(notice.isVisible)
    assert "Autosave is not working" in notice.label.text()
    hands.enter("B4", "300")
    qtbot.waitUntil(notice.isHidden)
