import openpyxl
import pytest

from roofline_gui.document.progress import Cancelled
from roofline_gui.document.state import State
from roofline_gui.formats.writing import write_file
from roofline_gui.formula.parse import Formula
from roofline_gui.ui.shell import exporting
from tests.formats.workbook.documents import PLAIN_ROWS, table


def test_ctrl_e_exports_what_is_being_typed(hands, tmp_path):
    hands.click("B4")
    hands.type("4224")
    with hands.answering(tmp_path / "sizing"):
        hands.press("Ctrl+E")
    sheet = openpyxl.load_workbook(tmp_path / "sizing.xlsx", data_only=True)["Calculator"]
    assert (sheet["B4"].value, sheet["B13"].value) == (4224, "Compute Bound")


@pytest.mark.parametrize(("item", "rows", "kind"), [("Workbook", 29, "f"), ("Values", 4, "s"), ("Blank", 201, "f")])
def test_each_kind_of_workbook(hands, window, tmp_path, item, rows, kind):
    window.session.open(State(kernels=table(PLAIN_ROWS)))
    with hands.answering(tmp_path / "out.xlsx"):
        hands.menu("File", f"Export {item}")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["Kernels"]
    assert (sheet.max_row, sheet["H2"].data_type) == (rows, kind)
    assert sheet["A2"].value == (None if item == "Blank" else "decode")


def test_the_imported_file_is_never_written_over(hands, window, tmp_path):
    (source := tmp_path / "kernels.csv").write_text("theirs", "utf-8")
    window.session.open(State(kernels=table(PLAIN_ROWS)), source=source)
    with hands.answering(tmp_path / "kernels", "OK", tmp_path / "results") as said:
        hands.menu("File", "Export CSV")
    assert "never written to" in said[0]
    assert source.read_text("utf-8") == "theirs"
    assert "decode,66,11" in (tmp_path / "results.csv").read_text("utf-8")


def test_a_name_typed_without_its_suffix_asks_before_replacing(hands, tmp_path):
    (tmp_path / "old.csv").write_text("old", "utf-8")
    with hands.answering(tmp_path / "old", "Cancel", tmp_path / "new") as said:
        hands.menu("File", "Export CSV")
    assert (said, (tmp_path / "old.csv").read_text("utf-8")) == (["old.csv already exists."], "old")


def test_a_large_table_is_offered_as_values(hands, window, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "LARGE_ROWS", 2)
    window.session.open(State(kernels=table(PLAIN_ROWS)))
    with hands.answering("Export values only", tmp_path / "out.xlsx"):
        hands.press("Ctrl+E")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx")["Kernels"]["H2"].value == "Memory-Bandwidth Bound"


def test_notes_are_shown(hands, window, tmp_path, qtbot):
    window.session.open(State(free={(0, 6): Formula("=G1")}))
    with qtbot.waitSignal(window.session.notice) as notice, hands.answering(tmp_path / "out.xlsx"):
        hands.press("Ctrl+E")
    assert "Circular" in notice.args[0] and "Calculator!G1" in notice.args[0]


def test_a_cancelled_export_says_so(hands, window, tmp_path, qtbot, monkeypatch):
    def cancelled(*arguments):
        raise Cancelled

    monkeypatch.setattr(exporting, "write_file", cancelled)
    said = []
    window.session.message.connect(said.append)
    with hands.answering(tmp_path / "out.xlsx"):
        hands.press("Ctrl+E")
    assert said[-1] == "Nothing was exported."


def test_an_imported_file_is_not_saved_over_through_a_link(hands, window, tmp_path, link):
    (source := tmp_path / "kernels.csv").write_text(text := "Kernel,GFLOP,GB\ndecode,66,11\n", "utf-8")
    link(source, tmp_path / "link.roofline")
    window.documents.open(source)
    with hands.answering(tmp_path / "link", "Replace", "OK") as said:
        hands.menu("File", "Save As")
    assert ("never written to" in said[-1], source.read_text("utf-8"), window.session.path) == (True, text, None)


def test_a_file_that_joined_the_document_is_not_exported_over(hands, window, tmp_path):
    write_file(window.session.snapshot, source := tmp_path / "study.xlsx")
    before = source.read_bytes()
    window.documents.import_file(source)
    with hands.answering(tmp_path / "study", "OK", tmp_path / "other") as said:
        hands.menu("File", "Export Workbook")
    assert ("never written to" in said[0], source.read_bytes()) == (True, before)


def test_a_name_that_is_too_long_is_refused(hands, tmp_path):
    with hands.answering(tmp_path / ("n" * 253), "OK") as said:
        hands.menu("File", "Export CSV")
    assert "could not be written" in said[0]
