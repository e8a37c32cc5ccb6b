"""H100 SXM: 989.4 TFLOP/s at BF16 and 3.35 TB/s. H200: 4.8 TB/s. Both from NVIDIA's data sheets."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import roofline_gui as roofline
from roofline_gui import RooflineError
from roofline_gui.core import Machine, Tier

ROOT = Path(__file__).parents[2]


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := Path("profile.csv")).write_text(
        "Kernel,GFLOP,GB,Time (ms),Owner\ndecode,66,6.7,4,ann\ncopy,0,3.35,2,bo\n", "utf-8"
    )
    return path


def test_the_whole_interface_in_one_script(profile):
    n = 64
    a = b = np.ones((n, n))
    doc = roofline.build("llm", model="llama-3-70b", tp=8, machine="h100-sxm")
    doc = roofline.open("profile.csv", machine="h100-sxm")
    doc = roofline.new(machine="h100-sxm")
    doc.set(batch=64)
    doc.use("h200")
    doc.add_kernel("mine", flops=2e9, bytes=1e9, time=1e-3)
    doc.time("matmul", lambda: a @ b, flops=2 * n**3, bytes=24 * n**2)
    mine, matmul = doc.results()["kernels"]
    frame = doc.to_pandas()
    doc.save("out.xlsx")

    assert (mine["time"], mine["share_of_roof"]) == approx((1 / 4800, 1 / 4.8))
    assert (matmul["flops"], matmul["bytes"]["memory"]) == approx((524288, 98304))
    assert matmul["measured_time"] > 0
    assert frame["name"].tolist() == ["mine", "matmul"]
    assert roofline.open("out.xlsx").parameters == {"batch": 64}


def test_results_are_what_the_commands_print(cli, profile):
    doc = roofline.open(profile, machine="h100-sxm")
    flags = (profile, "--json", "--machine", "h100-sxm")
    assert doc.results()["total"]["time"] == approx(3e-3)
    assert doc.results() == cli("analyze", *flags).json
    assert doc.compare(["h100-sxm", "h200"]).results() == cli("compare", *flags, "--machine", "h200").json
    assert doc.sweep("B3", [1, 2]).results() == cli("sweep", *flags, "--vary", "B3=1,2").json
    assert f"{doc}\n" == cli("analyze", profile, "--machine", "h100-sxm").out


def test_build_takes_python_values():
    doc = roofline.build("gemm", m=np.int64(100), n=200.0, k="1k", act_bits=np.float32(16), precision="fp16")
    assert doc.results()["total"]["flops"] == approx(2 * 100 * 200 * 1000)
    assert doc.set(m="=n").results()["total"]["flops"] == approx(2 * 200 * 200 * 1000)
    assert [roofline.build("stream", write_allocate=each)["write_allocate"] for each in (True, False)] == ["yes", "no"]


def test_a_builders_warning_follows_the_document():
    # 70 billion weights of 2 bytes do not fit in 80 GB, and an eighth of them does.
    doc = roofline.build("llm", model="llama-3-70b", machine="h100-sxm")
    assert "not fit" in " ".join(doc.warnings)
    assert "not fit" not in " ".join(doc.set(tp=8).warnings)


def test_a_saved_workload_is_checked_and_rebuilt_as_a_fresh_one_is(cli, tmp_path):
    roofline.build("llm", model="llama-3-70b", machine="h100-sxm").save(path := tmp_path / "llama.roofline")
    doc = roofline.open(path)
    assert "not fit" in " ".join(doc.warnings)
    with pytest.raises(RooflineError, match="tp"):
        doc.set(tp=7)
    result = cli("analyze", path, "--set", "tp=7")
    assert (result.status, "tp" in result.err.splitlines()[0]) == (0, True)
    doc.set(model="llama-3.1-8b", phase="prefill", context=512, tp=2)
    fresh = roofline.build("llm", model="llama-3.1-8b", phase="prefill", context=512, tp=2, machine="h100-sxm")
    # Meta's model card gives 8.03 billion parameters.
    assert doc.results()["facts"]["parameters"] == approx(8.03e9, rel=1e-3)
    assert (doc.results()["total"]["time"], doc.warnings) == (approx(fresh.results()["total"]["time"]), [])


def test_what_a_rebuild_loses_is_named():
    doc = roofline.build("llm", model="llama-3.1-8b", phase="train", gradient_bits=24, tp=2, machine="h100-sxm")
    assert "Lost when the workload was built again: gradient_bits = 24" in doc.set(phase="prefill").warnings
    assert (doc["tp"], doc.set(tp=None)["tp"]) == (2, 1)


def test_numbers_are_in_base_units_and_text_has_its_own():
    doc = roofline.new(peak=100e12, bandwidth="2000 GB/s").set(n=1000)
    doc.add_kernel("a", flops="=2*n^3", bytes={"memory": "=4*n^3"}, time="=n/200000", count=3)
    doc.add_kernel("b", flops="2 GFLOP", bytes="4e9", time="5 ms", precision="BF16", group="g")
    for kernel in doc.results()["kernels"]:
        assert (kernel["flops"], kernel["bytes"]["memory"], kernel["measured_time"]) == approx((2e9, 4e9, 5e-3))
    assert (doc["B2"], doc["B3"], doc.results()["total"]["time"]) == approx((100, 2, 8e-3))


def test_a_very_low_roof_is_taken_with_its_unit():
    machine = roofline.new(peak="990 FLOP/s", bandwidth=1e6).results()["machine"]
    assert (machine["peaks"]["bf16"], machine["tiers"]["memory"]["bandwidth"]) == approx((990, 1e6))


def test_a_document_says_which_names_it_has():
    doc = roofline.new().set(n=1)
    assert [name in doc for name in ("n", "N", "workload_time", "Kernels!B2", "m", 0)] == [True] * 4 + [False] * 2


def test_cells_are_read_and_typed_into_in_the_units_of_their_sheet():
    doc = roofline.new()
    doc["B4"], doc["F2"], doc["F3"] = np.float64(33), "=B4/B5", "=1/0"
    assert (doc["F2"], doc["Calculator!$B$4"], doc["F9"], doc.results()["total"]["flops"]) == (3, 33, None, 33e9)
    for name, words in (("F3", "#DIV/0!"), ("tp8", "no parameter or cell"), ("B4:B5", "a range"), ("No!A1", "no par")):
        with pytest.raises(RooflineError, match=words):
            doc[name]


def test_a_formula_follows_when_a_new_row_brings_a_column():
    doc = roofline.new().add_kernel("a", flops=1e9, bytes=1e9, time=5e-3)
    doc["F2"] = "=Kernels!D2"
    assert doc.add_kernel("b", flops=1e9, bytes={"memory": 1e9, "l2": 2e9})["F2"] == 5


def test_only_a_new_document_takes_an_unknown_name_for_a_new_parameter(profile):
    for doc in (roofline.build("gemm"), roofline.open(profile)):
        with pytest.raises(RooflineError, match="no parameter called 'btach'"):
            doc.set(btach=2)
    with pytest.raises(RooflineError, match="cannot be a parameter's name"):
        roofline.new().set(B4=2)


def test_measured_times_stay_with_their_machine(profile):
    doc = roofline.open(profile, machine="h100-sxm").use("h200")
    assert doc.results()["kernels"][0]["share_of_roof"] is None
    with pytest.raises(RooflineError, match="measured on NVIDIA H100"):
        doc.add_kernel("new", flops=1e9, bytes=1e9, time=1e-3)
    assert doc.use("h100-sxm").results()["kernels"][0]["share_of_roof"] == approx(0.5)
    assert doc.use("h200", measured_here=True).results()["kernels"][0]["share_of_roof"] == approx(6.7 / 4.8 / 4)


def test_changing_the_precision_keeps_the_machine_and_its_edits():
    doc = roofline.new(machine="h100-sxm", bandwidth=1e12).use(precision="fp8")
    assert (doc["B2"], doc["B3"]) == approx((1979, 1), rel=1e-3)


def test_a_machine_of_ones_own_is_used_and_saved(tmp_path):
    doc = roofline.new(machine=Machine("Mine", {"fp32": 2e12}, {"memory": Tier("DDR", 1e11)}))
    doc.add_kernel("a", flops=1e9, bytes=1e9).save(path := tmp_path / "mine.roofline")
    assert roofline.open(path).results()["total"]["time"] == approx(0.01)


def test_a_table_for_pandas(profile):
    doc = roofline.open(profile, machine="h100-sxm")
    frame = doc.to_pandas()
    assert (frame["bytes.memory"].tolist(), frame["own.Owner"].tolist()) == ([6.7e9, 3.35e9], ["ann", "bo"])
    assert frame["time"].sum() == approx(3e-3)
    assert roofline.new().to_pandas()["measured_time"].dtype == float
    assert roofline.compare(doc, ["h100-sxm", "h200"]).to_pandas()["Speed-up"].tolist() == approx([1, 4.8 / 3.35])


def test_without_pandas_the_refusal_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(RooflineError, match="pip install pandas"):
        roofline.new().to_pandas()


def test_a_study_leaves_its_document_alone(profile):
    doc = roofline.open(profile, machine="h100-sxm")
    before = doc.results()
    study = roofline.sweep(doc, "B3", np.array([1, 2]), machines="h200", seek=0.006)
    assert [point["total"]["time"] for point in study.results()["points"]] == approx([10.05e-3, 5.025e-3])
    assert study.results()["seek"][0]["value"] == approx(10.05e9 / 0.006, rel=1e-3)
    study.results()["points"].clear()
    assert (len(study.results()["points"]), doc.results()) == (2, before)


def test_a_share_is_swept_as_its_cell_holds_it():
    doc = roofline.build("llm", tp=8, machine="h100-sxm")
    assert [point["value"] for point in doc.sweep("workload_overlap", [0, 0.5]).results()["points"]] == [0, 0.5]


def test_save_writes_every_format(profile, qapp):
    doc = roofline.open(profile)
    starts = {".xlsx": b"PK", ".csv": b"\xef\xbb\xbfKernel", ".roofline": b"{", ".png": b"\x89PNG", ".pdf": b"%PDF"}
    for suffix, start in (starts | {".svg": b"<?xml", ".json": b"{"}).items():
        assert doc.save(path := Path("out" + suffix)) == []
        assert path.read_bytes().startswith(start)
    assert json.loads(path.read_text("utf-8")) == doc.results()


def test_a_question_is_put_in_pythons_words(profile):
    profile.write_text("Kernel,GFLOP,GB,time\na,66,11,4.5\n", "utf-8")
    with pytest.raises(RooflineError, match=r"In what unit.*Say so with columns=\{'time': 'time:ms'\}") as raised:
        roofline.open(profile)
    doc = roofline.open(profile, columns=raised.value.questions[0].answers[0])
    assert doc.results()["total"]["measured_time"] == approx(4.5e-3)
    with pytest.raises(RooflineError, match=r"columns\['time'\]: there is no column"):
        roofline.open(profile, columns={"time": "absent"})


def test_it_loads_only_what_is_asked_for_and_needs_no_display(tmp_path):
    script = f"""
import sys
import roofline_gui as roofline
assert "numpy" not in sys.modules
doc = roofline.build("gemm")
doc.results(), str(doc.compare(["h200"])), doc.save({str(tmp_path / "a.xlsx")!r})
assert not {{"PySide6", "pandas", "argparse"}} & sys.modules.keys()
assert "<img" in doc._repr_html_()
"""
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT, env=bare)
