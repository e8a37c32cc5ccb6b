import subprocess
import sys
from pathlib import Path

import pytest

from roofline_gui.formats.presets import own_folder


def test_the_list_has_every_preset_and_names_a_broken_one(cli):
    own_folder().mkdir()
    (own_folder() / "broken.toml").write_text("format = ", "utf-8")
    run = cli("machines")
    line = next(line for line in run.out.splitlines() if line.startswith("h100-sxm"))
    assert run.status == 0 and line.split()[-6:] == ["BF16", "989", "TFLOP/s", "3.35", "TB/s", "295"]
    assert "broken.toml" in run.err
    assert len(cli("machines", "--json").json["machines"]) == 68


def test_one_machine_with_its_sources(cli):
    machine = cli("machines", "h100-sxm", "--json").json
    assert (machine["id"], machine["name"], machine["peaks"]["bf16"]) == ("h100-sxm", "NVIDIA H100 SXM", 9.894e14)
    assert machine["tiers"]["memory"] == {"label": "HBM3", "bandwidth": 3.35e12}
    text = cli("machines", "h100-sxm").out
    assert "794.5 TFLOP/s  Measured" in text and "BF16 295, FP8 591" in text


@pytest.mark.parametrize("suffix", [".toml", ".roofline"])
def test_a_written_machine_can_be_used(cli, tmp_path, suffix):
    path = tmp_path / f"mine{suffix}"
    assert cli("machines", "v100-sxm2", "-o", path).status == 0
    assert cli("calc", "--machine", path, "--gflops", 1, "--gbytes", 1, "--json").json["attainable"] == 900e9


def test_the_file_that_was_read_is_not_written(cli, tmp_path):
    cli("machines", "t4", "-o", tmp_path / "t.toml")
    run = cli("machines", tmp_path / "t.toml", "-o", tmp_path / "t.toml")
    assert run.status == 2 and "never written to" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["machines", "h101"], "Did you mean"),
        (["machines", "absent.toml"], "absent.toml: it cannot be read"),
        (["measure", "--threads", "0"], "Choose 1 to"),
        (["measure", "--seconds", "nan"], "--seconds must be"),
        (["measure", "-o", "roofs.xlsx"], ".toml, .json or .roofline"),
    ],
)
def test_bad_usage(cli, arguments, message):
    run = cli(*arguments)
    assert run.status == 2 and message in run.err


def test_machines_does_not_import_qt():
    code = "import sys; from roofline_gui.cli.main import main; main(['machines']); sys.exit('PySide6' in sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, encoding="utf-8"
    )
    assert run.returncode == 0 and "h100-sxm" in run.stdout
