import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLabel, QLineEdit, QMessageBox, QTableWidget

from roofline_gui.document.edits import type_into
from roofline_gui.document.machine_edits import add_machine, pick_machine
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.presets import own_folder
from roofline_gui.ui.machines import measuring as measure_dialog
from roofline_gui.ui.machines.commands import actions, cell_actions
from roofline_gui.ui.machines.picker import MachinePicker
from roofline_gui.ui.session import Session
from tests.measuring import measurement
from tests.support import at
from tests.ui.dialogs import on_next_dialog

Key = Qt.Key


@pytest.fixture
def session(qapp):
    return Session()


@pytest.fixture
def picker(session, qtbot):
    widget = MachinePicker(session)
    qtbot.addWidget(widget)
    widget.show()
    return widget


def action(menu, text):
    return next(item for item in menu if item and item.text.replace("&", "").startswith(text))


def use(session, id):
    session.apply("Pick", lambda state: pick_machine(state, find_machine(id)))


def enter(session, place, text):
    session.apply("Typing", lambda state: type_into(state, at(place), text))


def search(qtbot, picker, text, *keys):
    qtbot.keyClicks(picker, text[0])
    box = picker.machines.search
    qtbot.keyClicks(box, text[1:])
    for key in keys:
        qtbot.keyClick(box, key)


def test_a_long_name_keeps_both_of_its_ends(session, picker):
    machine = replace(find_machine("h100-sxm"), name=f"NVIDIA {'very ' * 30}long, at the profile's clocks")
    session.apply("Pick", lambda state: pick_machine(state, machine))
    start, _, end = picker.shown().currentText.partition("…")
    assert start.startswith("NVIDIA very") and end.endswith("clocks")


def fill(qtbot, dialog, *texts):
    for box, text in zip(dialog.findChildren(QLineEdit), texts, strict=False):
        box.selectAll()
        qtbot.keyClicks(box, text)
    qtbot.keyClick(dialog, Key.Key_Return)


def shown(picker):
    return [
        (item.parent().text(0), choice.text.strip()) for item, choice in picker.machines.rows if not item.isHidden()
    ]


@pytest.mark.parametrize(
    ("typed", "id"), [("h100", "h100-sxm"), ("h100 pcie", "h100-pcie"), ("h20", "h20"), ("B200", "b200")]
)
def test_typing_picks_the_best_match_as_one_undo_step(qtbot, session, picker, typed, id):
    search(qtbot, picker, typed, Key.Key_Return)
    assert session.snapshot.machine.id == id and picker.currentText() == session.snapshot.machine.name
    session.document.undo()
    assert picker.currentText() == "Example accelerator"


def test_a_search_is_grouped_by_vendor_and_a_click_picks(qtbot, session, picker):
    search(qtbot, picker, "cpu")
    assert [group for group, _ in shown(picker)] == ["AMD", "AMD", "Fujitsu", "Intel", "Intel", "NVIDIA", "NVIDIA"]
    tree, item = picker.machines.tree, next(item for item, choice in picker.machines.rows if "A64FX" in choice.text)
    qtbot.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, pos=tree.visualItemRect(item).center())
    assert (session.snapshot.precision, session.snapshot.machine.peak("fp64")) == ("fp64", 3.072e12)


def test_the_sustained_figure_is_next_to_the_data_sheets(qtbot, session, picker):
    search(qtbot, picker, "h100 sxm", Key.Key_Down, Key.Key_Return)
    assert session.snapshot.value(at("B2")) == 794.5 and "sustained BF16" in picker.currentText()


def test_no_match_and_escape_change_nothing(qtbot, session, picker):
    search(qtbot, picker, "zzz", Key.Key_Down, Key.Key_Return)
    assert picker.machines.footer.text().startswith("No machine matches")
    qtbot.keyClick(picker.machines.search, Key.Key_Escape)
    assert not picker.machines.isVisible() and not session.document.modified


def test_an_edited_machine_says_so_and_stays_in_the_document(qtbot, session, picker):
    enter(session, "B3", "5")
    assert picker.currentText() == "Example accelerator (edited)"
    search(qtbot, picker, "t4", Key.Key_Return)
    search(qtbot, picker, "example", Key.Key_Return)
    assert (len(session.state.machines), session.snapshot.value(at("B3"))) == (2, 5)


def test_a_broken_preset_is_named_in_the_list(qtbot, picker):
    own_folder().mkdir()
    (own_folder() / "broken.toml").write_text("[peaks", "utf-8")
    qtbot.mouseClick(picker, Qt.MouseButton.LeftButton)
    assert "broken.toml" in picker.machines.footer.text() and len(shown(picker)) > 41
    picker.hidePopup()


def test_no_preset_is_read_at_launch():
    code = "import sys, roofline_gui.ui.machines.commands; sys.exit('roofline_gui.formats.presets' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0


def test_adding_several_presets_from_the_keyboard(qtbot, session):
    def tick(dialog):
        machines = dialog.findChild(QLineEdit).parent()
        for text in ("h200", "b200"):
            machines.search.selectAll()
            qtbot.keyClicks(machines.search, text)
            qtbot.keyClick(machines.search, Key.Key_Down)
            qtbot.keyClick(machines.tree, Key.Key_Space)
        qtbot.keyClick(machines.search, Key.Key_Return)

    on_next_dialog(tick)
    action(actions(session), "Add Presets").run()
    assert [each.name for each in session.state.machines] == ["NVIDIA H200", "NVIDIA B200 (HGX)"]


def test_sustained_figures_on_and_off(session):
    sustained = action(actions(session), "Use the Published")
    assert not sustained.enabled()
    use(session, "a100-80gb-sxm")
    expected = session.snapshot.value(at("B18"))
    sustained.run()
    assert sustained.checked() and [session.snapshot.value(at(cell)) for cell in ("B2", "B3")] == [271.2, 1.794]
    assert session.snapshot.value(at("B18")) == pytest.approx(expected)
    sustained.run()
    assert [session.snapshot.value(at(cell)) for cell in ("B2", "B3")] == [312, 2.039]


def test_a_cells_menu_acts_on_its_own_column_and_figure(session):
    session.apply("Add", lambda state: add_machine(state, find_machine("mi300x")))
    cell = session.snapshot.book.machines.address("bandwidth.memory", 1)
    action(cell_actions(session, cell), "Use the Published Sustained Figure").run()
    machine = session.snapshot.setups[1].machine
    assert (machine.bandwidth("memory"), machine.peak("bf16")) == pytest.approx((3866e9, 1307.4e12))
    action(cell_actions(session, cell), "Back to the Preset for This Cell").run()
    assert (session.snapshot.value(cell), session.state.machines[1].cells) == (5.3, {})
    for text in ("Duplicate", "Make Active", "Remove"):
        action(cell_actions(session, cell), text).run()
    assert [each.name for each in session.state.machines] == ["Example accelerator", "AMD Instinct MI300X (copy)"]


def test_a_machine_that_follows_a_removed_one_keeps_its_figures(session):
    action(actions(session), "Duplicate").run()
    original, copy = (session.snapshot.book.machines.address("bandwidth.memory", column) for column in (0, 1))
    enter(session, f"Machines!{copy.local}", f"={original.local}*2")
    action(actions(session), "Remove").run()
    assert session.snapshot.machine.bandwidth("memory") == pytest.approx(6.6e12)


def test_a_tier_of_ones_own_after_a_mistake(qtbot, session):
    def add(dialog):
        fill(qtbot, dialog, "Disk", "NVMe", "7 GFLOP")
        assert any("expected a bandwidth" in label.text() for label in dialog.findChildren(QLabel))
        assert not session.document.modified
        fill(qtbot, dialog, "Disk", "NVMe", "56 Gb/s")

    on_next_dialog(add)
    action(actions(session), "Add a Tier").run()
    assert (session.snapshot.machine.label("disk"), session.snapshot.machine.bandwidth("disk")) == ("NVMe", 7e9)


@pytest.mark.parametrize(("rate", "key"), [("500 GFLOPS", "ceiling.Mine"), ("0.5 TB/s", "bandwidth_ceiling.Mine")])
def test_a_ceilings_unit_says_what_kind_it_is(qtbot, session, rate, key):
    on_next_dialog(lambda dialog: fill(qtbot, dialog, "Mine", rate))
    action(actions(session), "Add a Ceiling").run()
    assert session.snapshot.machine.figures()[key] == 5e11
    action(cell_actions(session, session.snapshot.book.machines.address(key)), "Remove This Ceiling").run()
    assert key not in session.snapshot.machine.figures()


def test_an_edited_machine_is_saved_as_a_preset_and_offered(qtbot, session, picker):
    use(session, "h100-sxm")
    enter(session, "B2", "700")
    on_next_dialog(lambda dialog: fill(qtbot, dialog, "Capped"))
    action(actions(session), "Save as My Preset").run()
    saved = find_machine("capped")
    assert saved.peaks["bf16"] == 700e12 and "peak.bf16" not in saved.sources and not saved.achieved
    search(qtbot, picker, "capped")
    assert shown(picker) == [("My presets", "Capped")]
    picker.hidePopup()


def test_a_preset_is_not_replaced_without_asking(qtbot, session):
    own_folder().mkdir()
    (own_folder() / "mine.toml").write_text("precious", "utf-8")

    def refuse(dialog):
        on_next_dialog(
            lambda box: qtbot.keyClick(box, Key.Key_Escape) if isinstance(box, QMessageBox) else pytest.fail()
        )
        fill(qtbot, dialog, "Mine")
        dialog.reject()

    on_next_dialog(refuse)
    action(actions(session), "Save as My Preset").run()
    assert (own_folder() / "mine.toml").read_text("utf-8") == "precious"


def test_sharing_a_machine_as_a_file(session, tmp_path, monkeypatch):
    use(session, "h200")
    action(actions(session), "Use the Published").run()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "ours"), ""))
    action(actions(session), "Share as a File").run()
    shared = find_machine(tmp_path / "ours.toml")
    assert (shared.name, shared.peaks["bf16"]) == ("NVIDIA H200 (edited)", 790.3e12)
    assert shared.sources["peak.bf16"].basis == "measured"


def test_importing_roofs_asks_which_device(qtbot, session, tmp_path, monkeypatch):
    (tmp_path / "roofline.csv").write_text(
        "device,HBMBw,FP64Flops,LDSBw\n0,1000,20000,9000\n1,1100,21000,9000\n", "utf-8"
    )
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "roofline.csv"), ""))

    def second():
        if choice := QApplication.activeModalWidget() and QApplication.activeModalWidget().findChild(QComboBox):
            qtbot.keyClick(choice, Key.Key_Down)
            qtbot.keyClick(choice.window(), Key.Key_Return)

    timer = QTimer(interval=10, timeout=second)
    timer.start()
    with qtbot.waitSignal(session.notice) as notice:
        action(actions(session), "Import Roofs").run()
    timer.stop()
    assert session.snapshot.machine.ridge_point() == 21000 / 1100 and "LDS (9.00 TB/s)" in notice.args[0]


def test_the_sources_are_listed(session):
    def read(dialog):
        table = dialog.findChild(QTableWidget)
        assert [table.item(0, column).text()[:14] for column in range(3)] == [
            "INT8 peak",
            "10.1952 TOP/s",
            "Estimate. Deri",
        ]
        dialog.reject()

    use(session, "alveo-u280")
    on_next_dialog(read)
    action(actions(session), "Where the Figures").run()


def test_measurements_are_reassigned_in_one_step(session):
    assign = action(actions(session), "Assign the Measurements")
    use(session, "h200")
    enter(session, "B6", "20")
    assert not assign.enabled()
    use(session, "b200")
    assert assign.enabled()
    assign.run()
    assert session.state.measured_on.id == "b200"


def test_the_measured_machine_is_used_and_saved(qtbot, session):
    dialog = measure_dialog.MeasuredDialog(session, measurement())
    qtbot.addWidget(dialog)
    dialog.show()
    cells = [dialog.table.item(2, column).text() for column in range(6)]
    assert cells == ["L1", "read", "4", "16 KiB", "800 GB/s", "10.0%"]
    assert not dialog.grab().isNull()
    qtbot.keyClick(dialog.threads, Key.Key_Down)
    qtbot.keyClick(dialog.name, Key.Key_Return)
    assert session.snapshot.machine == find_machine("acme-z1-measured-1-thread")
    assert session.snapshot.machine.peak("fp64") == 50e9


def test_cancelling_a_measurement_changes_nothing(qtbot, session):
    on_next_dialog(lambda dialog: qtbot.keyClick(dialog, Key.Key_Escape), progress=True)
    action(actions(session), "Measure This Computer").run()
    assert not session.document.modified and not own_folder().exists()
