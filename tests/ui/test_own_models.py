import json

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.state import State
from roofline_gui.formats.files import bundled_folder
from roofline_gui.ui.workloads.inserting import WorkloadChooser
from tests.formats.graphs.models import attention, saved
from tests.ui.dialogs import on_next_dialog

CONFIG = {"model_type": "llama", "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 3}
CONFIG |= {"num_attention_heads": 4, "vocab_size": 100}


def drop(widget, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(widget, QDragEnterEvent(QPointF(9, 9), *how))
    QApplication.sendEvent(widget, QDropEvent(QPointF(9, 9), *how))


@pytest.fixture
def dialog(qtbot):
    qtbot.addWidget(dialog := WorkloadChooser(State()))
    dialog.show()
    return dialog


def chosen(qtbot, dialog):
    qtbot.waitUntil(lambda: not dialog.is_stale)
    return dialog.request and dialog.request.values["model"]


def test_typing_finds_a_model(qtbot, dialog):
    box = dialog.form.fields["model"]
    qtbot.keyClicks(box, "8x7 mix")
    assert chosen(qtbot, dialog).experts == 8
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert box.currentText().startswith("Mixtral") and dialog.isVisible()
    assert not box.completer().popup().isVisible()
    qtbot.keyClicks(box, "no such thing")
    assert chosen(qtbot, dialog) is None and "no such thing" in dialog.preview.fault.text()


def test_the_dialog_takes_a_dropped_folder_or_file(qtbot, dialog, tmp_path):
    drop(dialog, bundled_folder("models") / "resnet-50.toml")
    assert chosen(qtbot, dialog).image == 224
    (tmp_path / "config.json").write_text(json.dumps(CONFIG), "utf-8")
    drop(dialog, tmp_path)
    assert chosen(qtbot, dialog).layers == 3
    (tmp_path / "config.json").write_text("{", "utf-8")
    drop(dialog, tmp_path / "config.json")
    assert chosen(qtbot, dialog) is None and "not valid JSON" in dialog.preview.fault.text()


@pytest.mark.parametrize("name", ["", "config.json", "model.safetensors"])
def test_a_checkpoint_that_is_dropped_on_the_window_opens_through_the_dialog(hands, tmp_path, name):
    stored = {"quantization_config": {"quant_method": "fp8"}}
    (tmp_path / "config.json").write_text(json.dumps(CONFIG | stored), "utf-8")
    (tmp_path / "model.safetensors").write_bytes(b"")
    on_next_dialog(lambda dialog: hands.qtbot.mouseClick(dialog.confirm, Qt.MouseButton.LeftButton))
    drop(hands.window, tmp_path / name)
    hands.qtbot.waitUntil(lambda: bool(hands.session.state.workloads))
    assert hands.session.snapshot.named("layers") == 3 and hands.session.sheet == "Kernels"
    with pytest.raises(RooflineError, match="never written to"):
        hands.session.check_target(tmp_path / "config.json")
    published = hands.session.snapshot.named("weight_bits")
    (knob,) = [each for each in hands.window.knobs.views if each.knob.label.startswith("Weight")]
    hands.qtbot.keyClick(knob.field, Qt.Key.Key_Down)
    assert hands.session.snapshot.named("weight_bits") < published < 16


def test_a_dropped_onnx_model_opens_and_its_fusion_has_a_switch(hands, tmp_path):
    drop(hands.window, saved(tmp_path, attention()))
    hands.qtbot.waitUntil(lambda: len(hands.session.state.kernels) == 6)
    (button,) = [each for each in hands.window.notice.buttons if each.text() == "Every Operator"]
    hands.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    hands.qtbot.waitUntil(lambda: len(hands.session.state.kernels) == 12)
    hands.menu("Edit", "Change Workload “net”…")
    assert hands.session.sheet == "Parameters"


def test_an_onnx_model_that_is_dropped_on_the_dialog_is_imported(hands, tmp_path):
    made = attention()
    made.graph.input[0].type.tensor_type.elem_type = made.graph.initializer[0].data_type = 16  # BF16
    made.graph.initializer[1].data_type = 16
    on_next_dialog(lambda dialog: drop(dialog, saved(tmp_path, made)))
    hands.menu("Insert", "Workload…")
    assert [each.name for each in hands.session.state.workloads] == ["net"]
