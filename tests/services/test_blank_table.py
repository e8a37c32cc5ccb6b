"""A table whose only name was typed and cleared holds no kernel: the workload is the Calculator's 11 GB at 3.3 TB/s."""

import csv

import openpyxl
import pytest
from pytest import approx

from roofline_gui.chart.baseline import pin
from roofline_gui.document.edits import type_into
from roofline_gui.formats import native
from roofline_gui.services.importing import brought_in, questions, start_reading
from tests.support import at, typed

TIME = 11 / 3300


@pytest.fixture
def cleared():
    document = typed({"Kernels!A2": "mine"})
    document.apply("Clear", lambda state: type_into(state, at("Kernels!A2"), ""))
    assert len(document.state.kernels) == 1
    return document


@pytest.fixture
def file(cleared, tmp_path):
    native.write(cleared.state, path := tmp_path / "cleared.roofline")
    return path


def test_every_command_agrees(cli, file):
    assert cli("analyze", file, "--json").json["total"]["time"] == approx(TIME)
    assert cli("compare", file, "--json").json["scenarios"][0]["total"]["time"] == approx(TIME)
    assert cli("sweep", file, "--vary", "B3=3.3", "--json").json["points"][0]["total"]["time"] == approx(TIME)


def test_every_file_agrees(cli, file, qapp):
    out = {suffix: file.with_suffix(suffix) for suffix in (".csv", ".xlsx", ".svg")}
    result = cli("analyze", file, *(part for path in out.values() for part in ("-o", path)))
    assert "Your kernel" in result.out
    with out[".csv"].open(encoding="utf-8-sig") as rows:
        assert [(row["Kernel"], row["Work (GFLOP)"]) for row in csv.DictReader(rows)] == [("Your kernel", "66")]
    book = openpyxl.load_workbook(out[".xlsx"], data_only=True)
    assert (book.active.title, book["Calculator"].sheet_state) == ("Overview", "visible")
    assert approx(TIME * 1000) in [
        value for row in book["Overview"].values for value in row if isinstance(value, float)
    ]
    assert "Your kernel" in out[".svg"].read_text("utf-8")


def test_a_baseline_and_an_import_agree(cleared, file, tmp_path):
    assert pin(cleared.snapshot).table is None
    incoming = start_reading(file, True, None, lambda _: None)
    other = typed({"B4": "1"})
    assert brought_in(other.state, incoming, False, None).calculator["flops"] == 66
    (table := tmp_path / "k.csv").write_text("Kernel,GFLOP,GB\na,1,1\n", "utf-8")
    assert not questions(cleared.snapshot, start_reading(table, False, None, lambda _: None)).replace_rows
