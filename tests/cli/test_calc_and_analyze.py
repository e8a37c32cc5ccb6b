import os
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from roofline_gui.formats import native
from tests.support import typed

MAIN = Path(__file__).parents[2] / "main.py"
FOUR_CELLS = ("--peak", "990", "--bandwidth", "3.3", "--gflops", "66", "--gbytes", "11")


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "kernels.csv").write_text(
        "Kernel,GFLOPs,GBytes,Time (ms)\ndecode,66,11,4.5\nword,lots,11,\n", "utf-8"
    )
    return path


def test_calc(cli):
    out = cli("calc", *FOUR_CELLS).out
    assert all(
        text in out for text in ("300.00 FLOP/B", "6.00 FLOP/B", "19.80 TFLOP/s", "2.00%", "Memory-Bandwidth Bound")
    )
    kernel = cli("calc", *FOUR_CELLS, "--json").json
    assert [kernel[key] for key in ("ridge", "intensity", "attainable", "time")] == approx([300, 6, 19.8e12, 1 / 300])
    assert (kernel["bound"], kernel["bytes"], kernel["achieved"], kernel["problem"]) == (
        "memory",
        {"memory": 11e9},
        None,
        None,
    )


def test_calc_takes_units_and_presets(cli):
    small = cli("calc", "--peak", "20 GFLOP/s", "--bandwidth", "5 GB/s", "--gflops", "2", "--gbytes", "1")
    assert "10.00 GFLOP/s" in small.out
    assert round(cli("calc", "--machine", "h100-sxm", "--precision", "fp8", "--json").json["ridge"]) == 591


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*FOUR_CELLS, "--gbytes", "0"), "--gbytes must be above zero"),
        ((*FOUR_CELLS, "--peak", "-5"), "--peak must be above zero"),
        ((*FOUR_CELLS, "--bandwidth", "3 GB"), "expected a bandwidth"),
        ((*FOUR_CELLS, "--gflops", "nan"), "is not a number"),
        (("--gflops", "66"), "--gbytes is missing"),
        (("--machine", "tpu-v5e", "--precision", "fp64"), "cannot run on"),
    ],
)
def test_calc_with_an_invalid_input(cli, arguments, cause):
    result = cli("calc", *arguments)
    assert (result.status, result.err.startswith("Invalid Roofline Input"), cause in result.err) == (2, True, True)


def test_analyze_as_json(cli, table):
    result = cli("analyze", table, "--machine", "h100-sxm", "--json")
    decode, word = result.json["kernels"]
    assert result.json["machine"]["tiers"]["memory"] == {"label": "HBM3", "bandwidth": 3.35e12}
    assert (decode["count"], decode["precision"], decode["flops"], decode["measured_time"]) == (
        1,
        "bf16",
        66e9,
        approx(4.5e-3),
    )
    assert [decode[key] for key in ("attainable", "time", "achieved", "share_of_roof")] == approx(
        [20.1e12, 3.2836e-3, 14.667e12, 0.72968], rel=1e-4
    )
    assert (word["verdict"], word["flops"], word["bound"]) == ("Invalid Roofline Input", None, None)
    assert (result.json["total"]["left_out"], result.json["total"]["time"]) == (1, approx(3.2836e-3, rel=1e-4))
    assert "warning: Kernels row 3 (word): The FLOP count cannot be read" in result.err


def test_analyze_says_which_machine_and_takes_overrides(cli, table):
    out = cli("analyze", table, "--bandwidth", "6.6").out
    assert "Machine: Example accelerator (BF16 990 TFLOP/s, HBM 6.60 TB/s)" in out
    assert "39.6 TFLOP/s" in out


def test_set_overrides_a_parameter(cli, tmp_path):
    state = typed({"Parameters!A2": "batch", "Parameters!B2": "1", "Kernels!B2": "=66*batch", "Kernels!C2": "11"}).state
    native.write(state, path := tmp_path / "study.roofline")
    assert cli("analyze", path, "--set", "batch=64", "--json").json["kernels"][0]["bound"] == "compute"
    assert "The parameters are batch" in cli("analyze", path, "--set", "btach=64").err
    assert cli("analyze", path, "--set", "batch=many").status == 2


def test_outputs(cli, table):
    outputs = [table.with_name("out" + suffix) for suffix in (".json", ".roofline", ".csv", ".xlsx")]
    assert cli("analyze", table, *(part for path in outputs for part in ("-o", path))).status == 0
    assert '"attainable": 19800000000000.0' in outputs[0].read_text("utf-8")
    assert [cli("analyze", path, "--json").json["total"]["flops"] for path in outputs[1:]] == [66e9] * 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("analyze", "absent.csv"), "absent.csv: it cannot be read: no such file"),
        (("analyze", "."), "it is a folder"),
        (("analyze", "{}", "--machine", "h1000"), "h1000"),
        (("analyze", "{}", "--precision", "fp7"), "'fp7' is not a precision"),
        (("analyze", "{}", "--map", "flops"), "--map takes NAME=VALUE"),
        (("analyze", "{}", "-o", "{}"), "never written to"),
        (("analyze", "{}", "-o", "no/such/folder.xlsx"), "its folder does not exist"),
        (("analyse",), "no command either"),
    ],
)
def test_a_refusal_is_one_message_and_status_2(cli, table, arguments, words):
    result = cli(*(argument.format(table) for argument in arguments))
    assert (result.status, result.out, words in result.err, result.err.count("\n")) == (2, "", True, 1)


@pytest.mark.parametrize("arguments", [["calc"], ["machines"], ["analyze", "{}", "-o", "{}.xlsx"]])
def test_commands_do_not_import_qt(table, arguments):
    command = [sys.executable, "-X", "importtime", MAIN, *(argument.format(table) for argument in arguments)]
    imported = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    assert ("numpy" in imported, "PySide6" in imported, "pyqtgraph" in imported) == (True, False, False)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
def test_with_no_display_the_default_calculation_is_printed():
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    out = subprocess.run([sys.executable, MAIN], capture_output=True, encoding="utf-8", check=True, env=bare).stdout
    assert (out.startswith("There is no display"), "19.80 TFLOP/s" in out) == (True, True)
