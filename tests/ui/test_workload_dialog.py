import json

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLineEdit

from roofline_gui.document.state import CALCULATOR, KERNELS, State
from roofline_gui.ui.session import Session
from roofline_gui.ui.workloads import commands as workload_dialog
from roofline_gui.ui.workloads.inserting import WorkloadChooser
from roofline_gui.workloads.catalog import BUILDERS
from tests.workloads.building import added


@pytest.fixture
def opened(qtbot):
    def open_on(state=None, kind="llm"):
        dialog = WorkloadChooser(state or State())
        qtbot.addWidget(dialog)
        dialog.show()
        # On a busy computer, a form can take longer to show than a list waits for the next letter.
        usual = QApplication.keyboardInputInterval()
        QApplication.setKeyboardInputInterval(60_000)
        qtbot.keyClicks(dialog.kind, BUILDERS[kind].title[:4])
        QApplication.setKeyboardInputInterval(usual)
        assert dialog.form.builder.kind == kind
        return dialog

    return open_on


def unfold(qtbot, dialog):
    for fold in dialog.form.folds.values():
        if not fold.isChecked():
            qtbot.keyClick(fold, Qt.Key.Key_Space)


def enter(qtbot, dialog, **texts):
    for key, text in texts.items():
        field = dialog.form.fields[key]
        unfold(qtbot, dialog)
        if isinstance(field, QLineEdit):
            qtbot.keyClick(field, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        qtbot.keyClicks(field, text)
        qtbot.waitUntil(lambda: not dialog.is_stale)


def lines(view):
    items = map(view.topLevelItem, range(view.topLevelItemCount()))
    return {item.text(0): [item.text(column) for column in range(1, view.columnCount())] for item in items}


def shown(dialog):
    return {key for key, field in dialog.form.fields.items() if not field.isHidden()}


@pytest.mark.parametrize("kind", BUILDERS)
def test_every_builder_opens_ready_to_insert(opened, kind):
    dialog = opened(kind=kind)
    assert dialog.confirm.isEnabled() and lines(dialog.preview.kernels)
    assert all(field.accessibleName() and field.accessibleDescription() for field in dialog.form.fields.values())


def test_rare_options_are_folded_and_labels_are_plain(qtbot, opened):
    dialog = opened()
    assert {"batch", "context", "tp", "weight_bits"} <= shown(dialog) and not {"hidden", "reserve"} & shown(dialog)
    assert dialog.form.fields["tp"].accessibleName() == "Tensor parallel"
    unfold(qtbot, dialog)
    assert {"hidden", "reserve"} <= shown(dialog)


def test_the_preview_leads_with_the_answer(qtbot, opened):
    dialog = opened(kind="gemm")
    enter(qtbot, dialog, m="8192", n="8192", k="8192")
    verdict, *figures = (view.card for view in dialog.preview.cards if view.isVisible())
    # 2 × 8192³ FLOP at 990 TFLOP/s.
    assert verdict.value == "Compute Bound" and ("1.11", "ms") in [(card.value, card.unit) for card in figures]


def test_the_preview_follows_typing(qtbot, opened):
    dialog = opened(kind="gemm")
    enter(qtbot, dialog, m="8192", n="128", k="8192")
    assert lines(dialog.preview.kernels)["GEMM 8192×128×8192"][1::2] == ["124", "Memory-Bandwidth Bound"]
    enter(qtbot, dialog, n="127")
    assert "multiple of 8" in dialog.preview.remarks.text()


def test_fields_follow_the_model_and_the_phase_until_they_are_edited(qtbot, opened):
    dialog = opened()
    assert "kv_bits" in shown(dialog) and not {"ep", "recompute"} & shown(dialog)
    enter(qtbot, dialog, vocab="1000", kv_bits="junk", model="Mixtral", phase="t")
    assert {"ep", "recompute"} <= shown(dialog) and "kv_bits" not in shown(dialog)
    enter(qtbot, dialog, ep="8", attention="s")
    texts = {key: f.currentText() if isinstance(f, QComboBox) else f.text() for key, f in dialog.form.fields.items()}
    assert [texts[key] for key in ("vocab", "dp", "causal")] == ["1000", "8", "no"]
    assert dialog.confirm.isEnabled()


@pytest.mark.parametrize(
    ("text", "message"),
    [("3", "Tensor parallel: 3 does not divide"), ("<b>", "Tensor parallel: '<b>' is not a number")],
)
def test_a_mistake_is_explained_and_cannot_be_inserted(qtbot, opened, text, message):
    dialog = opened()
    qtbot.keyClick(field := dialog.form.fields["tp"], Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Qt.Key.Key_Return)
    assert dialog.isVisible() and not dialog.confirm.isEnabled()
    assert message in dialog.preview.fault.text()
    assert not lines(dialog.preview.facts)
    enter(qtbot, dialog, tp="4")
    assert dialog.confirm.isEnabled()


def test_a_config_file_is_read_or_refused_by_name(qtbot, opened, tmp_path, monkeypatch):
    path, dialog = tmp_path / "config.json", opened()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    sizes = {"n_embd": 768, "n_head": 12, "n_layer": 12, "n_positions": 1024, "vocab_size": 50257}
    for kind in ("rwkv", "gpt2"):
        path.write_text(json.dumps({"model_type": kind, **sizes}), "utf-8")
        qtbot.mouseClick(dialog.form.browse, Qt.MouseButton.LeftButton)
        qtbot.waitUntil(lambda: not dialog.is_stale)
        assert ("rwkv" in dialog.preview.fault.text()) == (kind == "rwkv")
    assert lines(dialog.preview.facts)["Parameters"][0] == "124,439,808"


def test_the_documents_batch_is_shared_unless_that_is_unticked(qtbot, opened):
    dialog = opened(added(State(), "gemm", batch=48).state)
    assert dialog.form.fields["batch"].text() == "48"
    enter(qtbot, dialog, batch="8")
    assert "changes batch for the whole document" in dialog.preview.remarks.text()
    qtbot.keyClick(dialog.share, Qt.Key.Key_Space)
    assert dialog.request.shared == ()


@pytest.mark.parametrize("key", [Qt.Key.Key_Return, Qt.Key.Key_Escape])
def test_inserting_is_one_undo_step_and_shows_the_rows(qtbot, key):
    session, revealed = Session(), []
    session.revealing.connect(revealed.append)
    before = session.state

    def fill():
        field = QApplication.activeModalWidget().form.fields["batch"]
        qtbot.keyClicks(field, "6")
        qtbot.keyClick(field, key)

    QTimer.singleShot(0, fill)
    workload_dialog.actions(session)[0].run()
    if key == Qt.Key.Key_Return:
        assert session.snapshot.named("batch") == 16
        assert revealed == [KERNELS]
        session.document.undo()
    assert session.state is before


def in_dialog(act):
    """Do `act` to the next dialog that opens. A failure closes it, so that the test ends."""

    def run():
        dialog = QApplication.activeModalWidget()
        if dialog is None:
            QTimer.singleShot(5, run)
            return
        try:
            act(dialog)
        finally:
            if dialog.isVisible():
                dialog.reject()

    QTimer.singleShot(0, run)


@pytest.fixture
def two_workloads(hands):
    """A GEMM, and a language model whose q projection has its work typed over."""
    hands.session.open(added(added(State(), "gemm").state, "llm", tp=2, layers=4).state)
    hands.sheet(KERNELS)
    hands.enter("B5", "7")
    return hands.session.state


def test_the_workload_under_the_pointer_is_changed_in_one_undo_step(qtbot, hands, two_workloads):
    def act(dialog):
        assert [dialog.form.fields[key].text() for key in ("tp", "layers", "hidden")] == ["2", "4", "4096"]
        assert lines(dialog.edits) == {"Work of q projection (Kernels!B5)": ["Kept as you left it"]}
        enter(qtbot, dialog, model="Llama-3-70", phase="t")
        assert dialog.form.fields["hidden"].text() == "8192" and "kv_bits" not in shown(dialog)
        assert "llm_2_layers stays 4" in dialog.preview.remarks.text()
        assert "optimiser" in lines(dialog.preview.kernels) and len(lines(dialog.preview.kernels)) > 20
        qtbot.keyClick(dialog.keep, Qt.Key.Key_Space)
        assert lines(dialog.edits) == {"Work of q projection (Kernels!B5)": ["Lost"]}
        qtbot.keyClick(dialog.form.fields["tp"], Qt.Key.Key_Return)

    in_dialog(act)
    hands.context_menu("A4", "Change Workload “Llama-3.1-8B decode”")
    assert [each.name for each in hands.session.state.workloads] == ["GEMM", "Llama-3-70B train"]
    # 2 FLOP for each of 2,048 tokens and each weight in half of 8192 × 8192.
    assert hands.value("B5") == pytest.approx(2 * 2048 * 8192 * 4096 / 1e9)
    hands.press("Ctrl+Z")
    assert hands.session.state is two_workloads


def test_a_change_that_cannot_run_is_explained_and_escape_changes_nothing(qtbot, hands, two_workloads):
    def act(dialog):
        enter(qtbot, dialog, tp="3")
        assert "Tensor parallel: 3 does not divide" in dialog.preview.fault.text() and not dialog.confirm.isEnabled()
        enter(qtbot, dialog, tp="4")
        qtbot.keyClick(dialog.form.fields["tp"], Qt.Key.Key_Escape)

    in_dialog(act)
    hands.menu("Edit", "Change Workload “Llama")
    assert hands.session.state is two_workloads


def test_removing_asks_only_where_an_edit_would_be_lost(hands, two_workloads):
    with hands.answering("Cancel") as said:
        hands.context_menu("A4", "Remove Workload “Llama")
    assert "Work of q projection (Kernels!B5)" in said[0] and hands.session.state is two_workloads
    with hands.answering("Remove") as said:
        hands.context_menu("A2", "Remove Workload “GEMM”")
        assert not said
        hands.sheet(CALCULATOR)
        hands.menu("Edit", "Remove Workload “Llama")
    state = hands.session.state
    assert (len(state.kernels), len(state.parameters), len(state.summary), state.workloads) == (0, 0, 0, ())
    hands.press("Ctrl+Z", "Ctrl+Z")
    assert hands.session.state is two_workloads


def test_outside_every_workload_the_menu_asks_which(qtbot, hands, two_workloads):
    def act(dialog):
        box = dialog.findChild(QComboBox)
        assert [box.itemText(index) for index in range(box.count())] == ["1. GEMM", "2. Llama-3.1-8B decode"]
        qtbot.keyClick(box, Qt.Key.Key_Return)

    hands.sheet(CALCULATOR)
    in_dialog(act)
    hands.menu("Edit", "Remove Workload")
    assert [each.kind for each in hands.session.state.workloads] == ["llm"]


def test_the_nearest_family_is_agreed_to_for_one_model_at_a_time(qtbot, opened, tmp_path, monkeypatch):
    path, dialog = tmp_path / "config.json", opened()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    sizes = {"n_embd": 768, "n_head": 12, "n_layer": 12, "n_positions": 1024, "vocab_size": 50257}
    path.write_text(json.dumps({"model_type": "novel", "mixing_depth": 3, **sizes}), "utf-8")
    assert "nearest_family" not in shown(dialog)
    for _ in range(2):
        qtbot.mouseClick(dialog.form.browse, Qt.MouseButton.LeftButton)
        qtbot.waitUntil(lambda: not dialog.is_stale)
        assert not dialog.confirm.isEnabled() and "nearest_family" in shown(dialog)
        assert "read as gpt2" in dialog.preview.fault.text() and "mixing_depth" in dialog.preview.remarks.text()
        qtbot.keyClick(dialog.form.fields["nearest_family"], Qt.Key.Key_Down)
        qtbot.waitUntil(dialog.confirm.isEnabled)
        assert lines(dialog.preview.facts)["Parameters"][0] == "124,439,808"
        assert "mixing_depth" in dialog.preview.remarks.text()
