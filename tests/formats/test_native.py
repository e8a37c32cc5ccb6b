import json
import os
from pathlib import Path

import pytest
from pytest import approx

from roofline_gui.core import RooflineError
from roofline_gui.document.document import Document
from roofline_gui.formats import native
from roofline_gui.formats.reading import read_file
from tests.support import at, first_cell, source, typed, value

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
    (own,) = (first_cell(document, key) for key in document.state.kernels.columns if key.startswith("own."))
    assert (value(document, "Kernels!B4"), value(document, "F2"), value(document, own)) == ("lots", 132, 528)
    assert (value(document, "Summary!B2"), value(document, "Summary!B22"), value(document, "C26")) == (0.5, 8, 2)
    assert snapshot.machine.ceilings == {"no FMA": 400e12}
    assert snapshot.machine.sources["bandwidth.memory"].basis == "vendor"
    assert document.state.settings == {"about": "A sample of format 1."}


def test_saving_what_was_opened_changes_no_byte(tmp_path):
    native.write(read_file(FORMAT_1).state, first := tmp_path / "first.roofline")
    native.write(read_file(first).state, again := tmp_path / "again.roofline")
    assert again.read_bytes() == first.read_bytes()
    old, new = (json.loads(path.read_bytes()) for path in (FORMAT_1, first))
    same = ("calculator", "free", "workload", "parameters", "summary", "kernels", "settings", "measured_on")
    assert [new[key] for key in same] == [old[key] for key in same]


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
        ({"format": 3}, "format 3, from a newer Roofline"),
        ({"format": 2}, "'layout' is missing"),
        ({"active": True}, "True is not of the type int"),
        ({"own_roles": [3]}, r"at own_roles\[0\]: 3 is not of the type str"),
        ({"free": {"F2": 1, "$f$2": 2}}, r"the cell \$f\$2 is there twice"),
        ({"free": {"B4": 1}}, "Calculator!B4 is no free cell"),
        ({"kernels": {"columns": ["flops", "flops"], "rows": [[1, 2]]}}, "the column 'flops' is there twice"),
        ({"parameters": {"columns": ["name"], "rows": [["tile"], ["Tile"]]}}, "two are called 'tile'"),
        ({"format": "1"}, "no format number"),
        ({"active": 7}, "damaged in 'active'"),
        ({"machines": [{}]}, r"at machines\[0\].base: 'base' is missing"),
        ({"precision": "fp99"}, "damaged in 'precision'"),
        ({"free": {"nowhere": 1}}, "'nowhere' is not a cell"),
        ({"calculator": {"flops": [1]}}, "damaged in 'calculator'"),
        ({"kernels": {"columns": ["flops"], "rows": [[1], [1, 2]]}}, "row 2 does not have 1 cells"),
        ({"kernels": {"columns": ["flips"], "rows": [[1]]}}, "'flips' is not expected"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_by_name(tmp_path, change, words):
    (path := tmp_path / "odd.roofline").write_text(json.dumps(json.loads(FORMAT_1.read_bytes()) | change), "utf-8")
    with pytest.raises(RooflineError, match=f"odd.roofline: .*{words}"):
        read_file(path)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and modes")
def test_saving_goes_through_a_link_and_keeps_the_mode(tmp_path):
    (real := tmp_path / "real.roofline").write_text("old", "utf-8")
    real.chmod(0o640)
    (link := tmp_path / "link.roofline").symlink_to(real)
    native.write(typed({}).state, link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, json.loads(real.read_text("utf-8"))["format"]) == (
        True,
        0o640,
        2,
    )


def changed(tmp_path, change, source=FORMAT_1):
    data = json.loads(source.read_bytes())
    change(data)
    (path := tmp_path / "changed.roofline").write_text(json.dumps(data), "utf-8")
    return path


def first_flops(data, cell):
    data["kernels"]["rows"][0][data["kernels"]["columns"].index("flops")] = cell


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data["layout"]["rows"].pop("Summary"), "damaged in 'layout'.*nothing on the sheet Summary"),
        (lambda data: data["layout"]["columns"].clear(), "damaged in 'layout'.*nothing on the sheet Kernels"),
        (lambda data: data["workloads"].append(data["workloads"][0]), "damaged in 'workloads': two have the result"),
    ],
)
def test_half_a_layout_or_a_repeated_workload_is_refused(tmp_path, change, words):
    with pytest.raises(RooflineError, match=words):
        read_file(changed(tmp_path, change, FORMAT_1.parents[1] / "format-2" / "llm-decode.roofline"))


def test_a_key_or_a_machine_that_is_there_twice_is_refused(tmp_path):
    (path := tmp_path / "twice.roofline").write_text(
        FORMAT_1.read_text("utf-8").replace('"calculator": {', '"calculator": {"flops": 1,'), "utf-8"
    )
    with pytest.raises(RooflineError, match="the key 'flops' is there twice"):
        read_file(path)
    with pytest.raises(RooflineError, match="two have the id 'h100-sxm'"):
        read_file(changed(tmp_path, lambda data: data["machines"].append(data["machines"][0])))


@pytest.mark.parametrize(
    ("change", "place", "right"),
    [
        (lambda data, cell: data["calculator"].update(flops=cell("9 TFLOP")), "Calculator!B4", 9000),
        (lambda data, cell: data["free"].update(F2=cell("50%")), "Calculator!F2", 0.5),
        (lambda data, cell: data["workload"].update(devices=cell("2k")), "Summary!B3", 2000),
        (lambda data, cell: data["machines"][0]["cells"].update(bytes_factor=cell("50%")), "Machines!C3", 0.5),
        (lambda data, cell: data["parameters"]["rows"][0].__setitem__(1, cell("4k")), "Parameters!B2", 4000),
        (lambda data, cell: first_flops(data, cell("9 TFLOP")), "Kernels!B2", 9000),
        (lambda data, cell: first_flops(data, cell("9 GB")), "Kernels!B2", "9 GB"),
        (lambda data, cell: first_flops(data, cell("=1+1")), "Kernels!B2", "=1+1"),
    ],
)
def test_where_a_typed_text_and_its_value_disagree_the_text_counts(tmp_path, change, place, right):
    imported = read_file(changed(tmp_path, lambda data: change(data, lambda text: {"typed": text, "value": 1000.0})))
    assert value(Document(imported.state), place) == right
    assert [warning.split(" is typed as ")[0] for warning in imported.report.warnings] == [place]


def test_a_quantity_that_was_pasted_with_a_decimal_comma_keeps_its_value(tmp_path):
    imported = read_file(
        changed(tmp_path, lambda data: data["calculator"].update(time={"typed": "1,250 s", "value": 1250.0}))
    )
    assert (value(Document(imported.state), "B6"), imported.report.warnings) == (1250, [])


@pytest.mark.parametrize(
    "change", [lambda data: data.update(moods=[]), lambda data: data["machines"][0].update(moods=[])]
)
def test_a_record_that_only_a_newer_version_knows_is_not_dropped(tmp_path, change):
    native.write(typed({}).state, path := tmp_path / "new.roofline")
    with pytest.raises(RooflineError, match=r"'moods' is not expected there\. If a newer Roofline"):
        read_file(changed(tmp_path, change, path))
