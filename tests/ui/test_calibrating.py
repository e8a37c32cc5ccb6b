import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableWidget

import roofline_gui as roofline
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.ui.machines.commands import actions
from roofline_gui.ui.session import Session
from tests.ui.dialogs import on_next_dialog


def calibrate(document, act):
    session = Session()
    session.apply("Open", lambda _: document.loaded.state)
    on_next_dialog(act)
    next(item for item in actions(session) if item and "librate" in item.text).run()
    return session


def test_the_fitted_machine_is_used_saved_and_undone_in_one_step(qtbot):
    document = roofline.new(machine="h100-sxm").add_kernel("copy", flops=0, bytes=33.5e9, time=0.04)

    def act(dialog):
        assert dialog.findChildren(QTableWidget)[-1].item(0, 4).text() == "too few"
        dialog.name.selectAll()
        qtbot.keyClicks(dialog.name, "Ours")
        qtbot.keyClick(dialog.name, Qt.Key.Key_Return)

    session = calibrate(document, act)
    assert session.snapshot.machine.name == "Ours"
    assert session.snapshot.results.measured_over_expected[0] == pytest.approx(1, abs=0.01)
    assert find_machine("ours").expected["general.bandwidth"] == pytest.approx(0.25, rel=0.01)
    session.document.undo()
    assert session.state == document.loaded.state


def test_a_step_is_typed_and_an_impossible_one_cannot_be_used(qtbot):
    def act(dialog):
        assert not dialog.to_rows.isEnabled() and not dialog.use.isEnabled()
        qtbot.keyClicks(dialog.step, "5")
        qtbot.waitUntil(lambda: "the best case is 10.0 ms" in dialog.headline.text())
        assert not dialog.use.isEnabled()
        qtbot.keyClicks(dialog.step, "0")
        qtbot.waitUntil(dialog.use.isEnabled)
        qtbot.mouseClick(dialog.use, Qt.MouseButton.LeftButton)

    session = calibrate(roofline.new(machine="h100-sxm").add_kernel("copy", flops=0, bytes=33.5e9), act)
    assert session.snapshot.totals.expected_time == pytest.approx(0.05, rel=1e-4)
