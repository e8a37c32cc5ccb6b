"""A document from the first release, whose copies of the presets are older than today's."""

import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QTableWidget

from roofline_gui.formats.machine_files import find_machine
from roofline_gui.ui.machines.picker import pick
from tests.ui.dialogs import on_next_dialog

SAVED = Path(__file__).parents[1] / "data" / "format-1"
OLD, NEW = 80 * 2**30, 81559 * 2**20
"""The H100's capacity in the first release, and as its driver reports it."""


@pytest.fixture
def study(window, tmp_path):
    path = Path(shutil.copy(SAVED / "study.roofline", tmp_path))
    window.documents.open(path)
    return path


def capacities(window):
    return [window.session.settled().setups[column].machine.capacity for column in (0, 2)]


def answer(qtbot, text, rows=None):
    def act(dialog):
        table = dialog.findChild(QTableWidget)
        for row in range(table.rowCount() if rows is not None else 0):
            rows.append(tuple(table.item(row, column).text() for column in range(4)))
        button = next(each for each in dialog.findChildren(QPushButton) if each.text().replace("&", "") == text)
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    on_next_dialog(act)


def test_the_notice_shows_what_would_change_and_updating_is_one_undo_step(qtbot, window, study):
    session, before, rows = window.session, window.session.state, []
    assert "newer figures" in window.notice.label.text() and not session.document.modified
    assert capacities(window) == pytest.approx([OLD, OLD])
    answer(qtbot, "Update", rows)
    qtbot.mouseClick(window.notice.buttons[-1], Qt.MouseButton.LeftButton)
    assert rows[0] == ("NVIDIA H100 SXM", "Memory capacity", "85.90 GB", "85.52 GB")
    assert ("", "Time at best", "12.8 ms", "12.8 ms") in rows
    assert capacities(window) == pytest.approx([NEW, NEW]) and not window.notice.isVisible()
    assert session.snapshot.machine.price == 2.5 and session.snapshot.totals.expected_time > 0.0128
    session.document.undo()
    assert session.state == before


def test_keeping_the_old_figures_ends_the_notice_but_not_the_command(qtbot, window, hands, study):
    answer(qtbot, "Keep Mine")
    qtbot.mouseClick(window.notice.buttons[-1], Qt.MouseButton.LeftButton)
    assert window.documents.save()
    window.documents.open(study)
    assert not window.notice.isVisible() and capacities(window) == pytest.approx([OLD, OLD])
    answer(qtbot, "Update")
    hands.menu("Machine", "Update the Presets…")
    assert capacities(window) == pytest.approx([NEW, NEW])


def test_picking_the_same_preset_updates_its_columns_and_adds_none(qtbot, window, study):

    session, before = window.session, window.session.state
    pick(session, find_machine("h100-sxm"))
    assert [each.base.id for each in session.state.machines] == ["h100-sxm", "h200", "h100-sxm-2"]
    assert capacities(window) == pytest.approx([NEW, NEW]) and session.state.machines[1] == before.machines[1]
    assert "85.90 GB → 85.52 GB" in window.notice.label.text() and session.state.measured_here(0)
    session.document.undo()
    assert session.state == before


def test_an_exported_workbook_gets_the_offer_too(window):
    window.documents.open(SAVED / "llm-decode.xlsx")
    assert window.notice.buttons[-1].text() == "See What Would Change"
