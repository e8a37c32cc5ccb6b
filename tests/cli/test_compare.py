import csv
from dataclasses import replace

import pytest

from roofline_gui.formats import native
from tests.comparing import FAST, SLOW, TWO_KERNELS, llm_like, on, table


@pytest.fixture
def file(tmp_path):
    def write(state):
        native.write(state, tmp_path / "work.roofline")
        return tmp_path / "work.roofline"

    return write


def ids(result):
    return [scenario["machine"]["id"] for scenario in result.json["scenarios"]]


def speedups(result):
    return [scenario["speedup"] for scenario in result.json["scenarios"]]


def test_the_first_machine_is_the_baseline(cli, file):
    result = cli("compare", file(llm_like()), "--machine", "h200", "--machine", "h100-sxm", "--json")
    assert ids(result) == ["h200", "h100-sxm"]
    assert speedups(result) == pytest.approx([1, 3.35 / 4.8])
    assert result.json["scenarios"][0]["total"]["time"] == pytest.approx(11e9 / 4.8e12)


def test_without_flags_it_compares_the_machines_of_the_file(cli, file):
    path = file(replace(on(TWO_KERNELS, SLOW, FAST), baseline=1))
    result = cli("compare", path, "--json")
    assert (ids(result), speedups(result)) == (["fast", "slow"], pytest.approx([1, 0.25]))
    text = cli("compare", path).out
    assert "Fast (baseline)" in text
    assert "0.250×" in text
    assert "On Slow the verdict flips in 1 row." in text


def test_bandwidth_applies_to_the_first_of_two_like_machines(cli, file):
    flags = ["--machine", "h100-sxm", "--machine", "h100-sxm", "--bandwidth", "6.7", "--set", "batch=2", "--json"]
    result = cli("compare", file(llm_like()), *flags)
    assert speedups(result) == pytest.approx([1, 0.5])
    assert result.json["scenarios"][1]["total"]["flops"] == 132e9


def test_a_machine_that_cannot_run_a_row_has_no_speed_up(cli, file):
    state = on(table(name=["a", "b"], flops=[1.0, 1e6], memory=[1.0, 1.0], precision=[None, "FP64"]), SLOW)
    result = cli("compare", file(state), "--machine", "v100-sxm2", "--machine", "tpu-v5e", "--json")
    assert speedups(result) == [1, None]
    assert result.json["scenarios"][1]["total"]["left_out"] == 1
    assert "cannot run 1 row" in result.err


def test_what_ifs_ranking_and_sensitivity(cli, file):
    flags = ["--what-if", "bandwidth", "--what-if", "compute", "--rank", "--sensitivity", "50", "--json"]
    result = cli("compare", file(llm_like()), *flags)
    assert speedups(result) == pytest.approx([1, 1.5, 1])
    gains = [(gain["roof"], round(gain["speedup"], 9)) for gain in result.json["sensitivity"]]
    assert gains == [("bandwidth.memory", 1.5), ("peak.bf16", 1)]
    ranked = [each["machine"]["id"] for each in result.json["ranking"] if each["rank"]]
    assert ranked.index("b200") < ranked.index("h200") < ranked.index("h100-sxm") < ranked.index("v100-sxm2")


def test_fp8_on_a_machine_without_it_is_refused(cli, file):
    result = cli("compare", file(llm_like()), "--what-if", "fp8")
    assert (result.status, result.out) == (2, "")
    assert "no FP8 peak" in result.err


def test_the_outputs_hold_the_comparison(cli, file, tmp_path):
    path = file(on(TWO_KERNELS, replace(SLOW, name="=1+1"), FAST))
    assert cli("compare", path, "-o", tmp_path / "out.csv").status == 0
    _, slow, fast = csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (slow[0], float(slow[1]), float(fast[3])) == ("'=1+1", pytest.approx(0.04), pytest.approx(4))
    cli("compare", path, "--machine", "b200", "--machine", "h200", "-o", tmp_path / "out.roofline")
    assert ids(cli("compare", tmp_path / "out.roofline", "--json")) == ["b200", "h200"]


def test_a_picture_has_every_scenario(cli, file, tmp_path, qapp):
    assert cli("compare", file(on(TWO_KERNELS, SLOW, FAST)), "-o", tmp_path / "out.svg").status == 0
    assert "Fast" in (tmp_path / "out.svg").read_text("utf-8")


def test_the_table_that_was_read_is_not_written_over(cli, tmp_path):
    path = tmp_path / "kernels.csv"
    path.write_text(text := "name,GFLOP,GB\ndecode,66,11\n", "utf-8")
    assert "never written to" in cli("compare", path, "--machine", "h200", "-o", path).err
    assert path.read_text("utf-8") == text


def test_a_sweep_doubles_by_default(cli, file):
    points = cli("sweep", file(llm_like()), "--vary", "batch=1:1024", "--json").json["points"]
    assert [point["value"] for point in points] == [2**power for power in range(11)]
    assert [point["total"]["time"] for point in points[::10]] == pytest.approx([11 / 3300, 66 * 1024 / 990e3])
    assert [point["facts"]["tokens_per_second"] for point in points[::10]] == pytest.approx([300, 15e3])


def test_a_sweep_of_a_cell_gives_base_units(cli, file):
    points = cli("sweep", file(llm_like()), "--vary", "B3=1.1:3.3:1.1", "--json").json["points"]
    assert [point["value"] for point in points] == pytest.approx([1.1e12, 2.2e12, 3.3e12])
    assert [point["result"] for point in points] == pytest.approx([0.01, 0.005, 0.01 / 3])


def test_a_sweep_on_several_machines_is_saved_and_runs_again(cli, file, tmp_path):
    flags = ["--machine", "h200", "--machine", "t4", "--vary", "batch=1,8", "-o", tmp_path / "kept.roofline"]
    assert "NVIDIA H200" in cli("sweep", file(llm_like()), *flags).out
    points = cli("sweep", tmp_path / "kept.roofline", "--json").json["points"]
    assert [(point["machine"], point["value"]) for point in points] == [("h200", 1), ("h200", 8), ("t4", 1), ("t4", 8)]


def test_seek_finds_batch_50(cli, file):
    path, vary = file(llm_like()), ["--vary", "batch=1:1024"]
    assert "batch = 50 is the smallest" in cli("sweep", path, *vary, "--seek", "compute-bound").out
    assert cli("sweep", path, *vary, "--seek", "10ms", "--largest", "--json").json["seek"][0]["value"] == 150
    assert cli("sweep", path, *vary, "--seek", "1ms", "--json").json["seek"][0]["value"] is None


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "no saved sweep"),
        (["--vary", "batch"], "NAME=VALUE"),
        (["--vary", "size=1:4"], "parameters are batch"),
        (["--vary", "batch=0:4"], "above zero"),
        (["--vary", "batch=1:4", "--vary", "B3=1:4"], "one input"),
        (["--vary", "batch=1:4", "--seek", "fast"], "not a number"),
        (["--vary", "batch=1:4", "--seek", "compute-bound", "--kernel", "gemm"], "none are called"),
        (["--vary", "batch=1:4", "--machine", "h1000"], "h1000"),
    ],
)
def test_bad_sweeps_are_refused(cli, file, flags, words):
    result = cli("sweep", file(llm_like()), *flags)
    assert (result.status, result.out) == (2, "")
    assert words in result.err
