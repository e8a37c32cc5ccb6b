from PySide6.QtCore import Qt

from tests.workloads.building import built


def test_choosing_fp8_offers_to_make_the_weights_fp8_too(qtbot, window):
    session, picker = window.session, window.toolbar.precision
    session.open(built("llm", model="llama-3-70b").state)
    qtbot.keyClicks(picker, "FP8")
    qtbot.waitUntil(window.notice.isVisible)
    assert session.snapshot.precision == "fp8" and session.snapshot.named("weight_bits") == 16
    (button,) = window.notice.buttons
    assert button.text() == "Make the Weights FP8 Too"
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    assert session.snapshot.facts()["weight_bytes"] == 70_553_706_496 and not window.notice.isVisible()


def test_weights_that_are_narrow_already_are_left_alone(qtbot, window):
    window.session.open(built("llm", model="deepseek-v3.2").state)
    qtbot.keyClicks(window.toolbar.precision, "FP8")
    assert window.session.snapshot.precision == "fp8" and not window.notice.isVisible()
