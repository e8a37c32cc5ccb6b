import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextDocument

from roofline_gui.formats.files import manual_folder
from roofline_gui.ui.shell.manual import Manual, ManualPage, pages


@pytest.fixture
def manual(qtbot):
    qtbot.addWidget(manual := Manual(None))
    with qtbot.waitActive(manual):
        manual.show()
        manual.activateWindow()
    return manual


def test_every_link_and_picture_of_the_manual_leads_somewhere(qtbot):
    texts = pages()
    qtbot.addWidget(page := ManualPage(texts))
    links = {
        (target or name, anchor)
        for name, text in texts.items()
        for target, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", re.sub(r"(?s)```.*?```", "", text))
    }
    assert len(links) > 10
    for target, anchor in sorted(links):
        assert (manual_folder() / target).is_file() and "/" not in target
        if anchor:
            page.follow(QUrl(target))
            assert page.heading(anchor), f"{target} has no heading for #{anchor}"


def test_a_link_turns_to_its_heading_and_back_returns(manual, qtbot):
    assert manual.page.name == "tour.md" and not manual.back.isEnabled()
    manual.page.anchorClicked.emit(QUrl("file-formats.md#files-from-another-version"))
    assert manual.contents.currentItem().text() == "File formats" and manual.page.verticalScrollBar().value() > 0
    qtbot.mouseClick(manual.back, Qt.MouseButton.LeftButton)
    assert manual.page.name == "tour.md"


def test_a_picture_is_loaded_and_fits_the_page(manual):
    manual.page.follow(QUrl("python.md"))
    picture = manual.page.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("notebook.png"))
    assert 100 < picture.width() <= manual.page.viewport().width()


def test_searching_narrows_the_contents_and_selects_the_words(manual, qtbot):
    qtbot.keyClick(manual.page, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClicks(manual.focusWidget(), "micromamba")
    assert manual.page.textCursor().selectedText().lower() == "micromamba"
    assert manual.contents.isRowHidden(0) and not manual.contents.isRowHidden(manual.contents.currentRow())
