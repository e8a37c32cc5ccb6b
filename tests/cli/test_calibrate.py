import pytest

import roofline_gui as roofline
from roofline_gui.formats.machine_files import find_machine


@pytest.fixture
def table(tmp_path):
    """Copies that take 20 µs and run at half of the H100's 3.35 TB/s."""
    lines = [f"copy {n},0,{n * 0.00335},{0.02 + n * 0.002}" for n in (2**power for power in range(12))]
    (path := tmp_path / "runs.csv").write_text("\n".join(["name,work (GFLOP),data (GB),time (ms)", *lines]), "utf-8")
    return path


def test_the_saved_machine_predicts_a_size_that_was_not_measured(cli, table, tmp_path):
    run = cli("calibrate", table, "--machine", "h100-sxm", "-o", tmp_path / "mine.toml")
    assert "12 sizes" in run.out and "0% on rows held out" in run.out and "cannot tell the share of peak" in run.out
    machine, preset = find_machine(tmp_path / "mine.toml"), find_machine("h100-sxm")
    total = roofline.new(machine=machine).add_kernel("new", flops=0, bytes=335e6).results()["total"]
    assert total["expected_time"] == pytest.approx(220e-6, rel=0.01)
    assert total["expected_range"] == pytest.approx([220e-6 / 1.05, 220e-6 * 1.05], rel=0.01)
    assert machine.name == f"{preset.name} (calibrated)" and machine.peaks == preset.peaks
    assert "12 sizes of runs.csv" in machine.sources["expected.general.launch"].note


def test_the_command_and_python_agree_and_the_document_stays(cli, table):
    document = roofline.open(table, machine="h100-sxm")
    before, calibrated = document.results(), document.calibrate(name="Ours")
    assert calibrated.results() == cli("calibrate", table, "--machine", "h100-sxm", "--name", "Ours", "--json").json
    error = calibrated.results()["error"]
    assert error["before"]["median"] > 0.1 > error["held_out"]["p90"] and document.results() == before


@pytest.mark.parametrize("flags", [("--step", "30"), ("--step", "0.03 s"), ("--set", "measured_step=30")])
def test_a_step_is_met(cli, tmp_path, flags):
    roofline.build("llm", model="llama-3-70b", tp=8, machine="h200").save(path := tmp_path / "step.roofline")
    cli("calibrate", path, *flags, "--save", "--name", "Rack")
    assert roofline.open(path, machine="rack").results()["total"]["expected_time"] == pytest.approx(0.03, rel=1e-4)


def test_refusals_say_what_to_do_and_write_nothing(cli, table, tmp_path):
    roofline.build("gemm", machine="h200").save(unmeasured := tmp_path / "gemm.roofline")
    roofline.open(table, machine="h200").use("h100-sxm").save(elsewhere := tmp_path / "elsewhere.roofline")
    for arguments, words in [
        ([unmeasured], "whole step's time with --step"),
        ([unmeasured, "--step", "1 ns"], "No figures give a step of 1.00 ns"),
        ([elsewhere], "measured on NVIDIA H200"),
        ([table, "-o", tmp_path / "mine.csv"], "a machine is written as"),
    ]:
        run = cli("calibrate", *arguments, "-o", tmp_path / "mine.toml")
        assert run.status == 2 and words in run.err
    assert not (tmp_path / "mine.toml").exists()


def test_rows_from_python_are_fitted_by_their_kind():
    document = roofline.new(machine="h100-sxm").add_kernel("a", flops=1e13, bytes=1, time=0.1, kind="GEMM")
    assert [each["kind"] for each in document.calibrate().results()["kinds"]] == ["gemm"]
    with pytest.raises(roofline.RooflineError, match="kind must be one of general, gemm"):
        document.add_kernel("b", flops=1, bytes=1, kind="product")
