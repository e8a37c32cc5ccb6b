"""The presets' figures for the expected time are those of the fit, and are no further off than the manual says."""

import re
from pathlib import Path

import pytest

from accuracy.fit import fit_all, preset_texts
from accuracy.runs import read_runs
from accuracy.tables import report
from accuracy.timings import read_timings
from roofline_gui.core.kinds import figures_used
from roofline_gui.formats.files import bundled_folder
from roofline_gui.formats.presets import load_presets

ROOT = Path(__file__).resolve().parents[1]
RTX = ("rtx-3090", "rtx-4090")


@pytest.fixture(scope="module")
def measured():
    folder = ROOT.parent / "shared" / "measured"
    if not folder.is_dir():
        pytest.skip("the measurements in ../shared/measured are absent")
    return folder


@pytest.fixture(scope="module")
def timings(measured):
    return read_timings(measured)


def figures(markdown):
    """By table and row: the count, the median error, the 90th percentile, and the share in range."""
    found = {}
    for heading, table in re.findall(r"^\| ([^|]+) \| Count .*\n.*\n((?:\|.*\n?)+)", markdown, re.M):
        for title, *numbers in re.findall(r"^\| ([^|]+) \| ([\d,]+) \| (\d+) / (\d+) \|.* (\d+)% \|$", table, re.M):
            found[heading, title] = [int(each.replace(",", "")) for each in numbers]
    return found


def test_no_error_is_larger_than_the_manual_says(measured, timings):
    runs = read_runs(measured)
    said, found = figures((ROOT / "docs" / "accuracy.md").read_text("utf-8")), figures(report(timings, runs))
    assert [run.id for run in runs if run.measured < run.ceiling] == []
    assert [run.id for run in runs if run.trains and not run.fits] == []
    assert {key: each[0] for key, each in found.items()} == {key: each[0] for key, each in said.items()}
    assert {key: each for key, each in found.items() if each[1] > said[key][1] or each[2] > said[key][2]} == {}
    assert 77 <= found["Runs", "All"][3] <= 85


def test_the_presets_hold_what_the_fit_gives(timings):
    held = {path.name: path.read_text("utf-8") for path in bundled_folder("expected").glob("*.toml")}
    assert held == preset_texts(fit_all(timings)), "run python -m accuracy.fit"


def test_only_nvidia_s_and_amd_s_gpus_have_figures_and_each_has_a_source():
    for machine in load_presets().built_in:
        assert bool(machine.expected) == (machine.kind == "gpu" and machine.vendor in ("NVIDIA", "AMD")), machine.id
        assert all(machine.sources[f"expected.{key}"].reference for key in machine.expected)
        local = [profile for profile in ("gemm", "attention_decode", "experts", "norm") if machine.expected]
        assert all(machine.expected[f"{profile}.error"] <= machine.expected["general.error"] for profile in local)


def test_no_preset_expects_its_data_sheet_bandwidth_or_takes_a_70_watt_board_s_fp32():
    machines = {machine.id: machine for machine in load_presets().built_in}
    assert max(v for each in machines.values() for key, v in each.expected.items() if key.endswith("bandwidth")) < 1
    older, newer = (m.peak("fp32") * figures_used(m.expected, "gemm_32").compute for m in map(machines.get, RTX))
    assert newer > 1.5 * older  # their peaks are 35.6 and 82.6 TFLOP/s


def test_a_borrower_says_so_and_has_a_wider_range():
    machines = {machine.name: machine for machine in load_presets().built_in}
    assert machines["NVIDIA GeForce RTX 4090"].borrowed_from["gemm"] == "NVIDIA L40S"
    assert "attention_decode" in machines["AMD Instinct MI300X"].borrowed_from
    for machine in machines.values():
        for profile, name in machine.borrowed_from.items():
            own, lent = machine.expected, machines[name].expected
            assert own[f"{profile}.bandwidth"] == lent[f"{profile}.bandwidth"]
            assert own[f"{profile}.error"] > lent[f"{profile}.error"] or profile == "general", (machine.id, profile)
            assert name in machine.sources[f"expected.{profile}.launch"].note
