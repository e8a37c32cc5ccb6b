import json
import os
from pathlib import Path

import pytest
from pytest import approx

from roofline_gui.core import RooflineError
from roofline_gui.document.document import Document
from roofline_gui.formats import native
from roofline_gui.formats.reading import read_file
from tests.support import at, source, typed, value

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1" / "sample.roofline"


def test_a_file_of_format_1_opens_whole():
    document = Document(read_file(FORMAT_1).state)
    snapshot = document.snapshot
    assert [scenario.name for scenario in document.state.machines] == ["NVIDIA H100 SXM", "Wider"]
    assert (snapshot.precision, document.state.measured_on.id, document.state.own_roles) == (
        "bf16",
        "h100-sxm",
        ("disk",),
    )
    assert snapshot.kernels.name.tolist() == ["decode", "=all-reduce µ", "bad"]
    assert snapshot.results.time[:2] == approx([11e9 / 3.35e12, 1.75e9 / 450e9])
    assert snapshot.results_on(1).time[0] == approx(11e9 / 6.7e12)
    assert (source(document, "Kernels!B2"), snapshot.text(at("Kernels!D2"))) == ("=66*batch", "4500 µs")
    assert (value(document, "Kernels!B4"), value(document, "F2"), value(document, "Kernels!X2")) == ("lots", 132, 528)
    assert (value(document, "Summary!B2"), value(document, "Summary!B13"), value(document, "C26")) == (0.5, 8, 2)
    assert snapshot.machine.ceilings == {"no FMA": 400e12}
    assert snapshot.machine.sources["bandwidth.memory"].basis == "vendor"
    assert document.state.settings == {"about": "A sample of format 1."}


def test_saving_what_was_opened_changes_no_byte(tmp_path):
    native.write(read_file(FORMAT_1).state, tmp_path / "again.roofline")
    assert (tmp_path / "again.roofline").read_text("utf-8") == FORMAT_1.read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editors_encoding_and_any_file_name_will_do(tmp_path, encoding):
    (path := tmp_path / "copy.roofline").write_text(FORMAT_1.read_text("utf-8"), encoding, newline="\r\n")
    assert len(read_file(path).state.kernels) == 3
    (path := tmp_path / "copy.txt").write_bytes(FORMAT_1.read_bytes())
    assert len(read_file(path).state.kernels) == 3


def test_any_text_survives(tmp_path):
    name = 'a\n"b"\\\ufffe\ud800\x00'
    native.write(typed({"Kernels!A2": name}).state, path := tmp_path / "text.roofline")
    assert read_file(path).state.kernels["name"][0] == name


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 2}, "format 2, from a newer Roofline"),
        ({"format": "1"}, "no format number"),
        ({"active": 7}, "damaged in 'active'"),
        ({"machines": [{}]}, "'base' is missing from 'machines'"),
        ({"precision": "fp99"}, "damaged in 'precision'"),
        ({"free": {"nowhere": 1}}, "'nowhere' is not a cell"),
        ({"calculator": {"flops": [1]}}, "damaged in 'calculator'"),
        ({"kernels": {"columns": ["flops"], "rows": [[1], [1, 2]]}}, "row 2 does not have 1 cells"),
        ({"kernels": {"columns": ["flips"], "rows": [[1]]}}, "'flips' is not expected"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_by_name(tmp_path, change, words):
    (path := tmp_path / "odd.roofline").write_text(json.dumps(json.loads(FORMAT_1.read_bytes()) | change))
    with pytest.raises(RooflineError, match=f"odd.roofline: .*{words}"):
        read_file(path)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and modes")
def test_saving_goes_through_a_link_and_keeps_the_mode(tmp_path):
    (real := tmp_path / "real.roofline").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link.roofline").symlink_to(real)
    native.write(typed({}).state, link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, json.loads(real.read_text())["format"]) == (True, 0o640, 1)
