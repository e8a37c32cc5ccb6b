from PySide6.QtWidgets import QAbstractButton

from roofline_gui.analysis.cards import cards_of
from roofline_gui.ui.importing.importer import open_file
from tests.formats.profiles.writers import NSYS


def test_a_summary_opens_on_its_times_and_is_completed_by_typing(window, hands, tmp_path):
    (path := tmp_path / "kernels.txt").write_text(NSYS, "utf-8")
    assert open_file(window.session, path)
    assert window.chart.tab == "time"
    assert cards_of(window.session.snapshot, False)[0].value == "Times only"
    buttons = [button.text() for button in window.notice.findChildren(QAbstractButton)]
    assert "Details" in buttons and "Every Launch" not in buttons
    hands.press("Right")
    hands.type("0.1\t0.1\n")
    # 100 MB at 3.3 TB/s is 30.3 µs of the measured 40.
    assert cards_of(window.session.snapshot, False)[0].value == "Memory-Bandwidth Bound"
    assert round(float(window.session.snapshot.results.share_of_roof[0]), 3) == 0.758
