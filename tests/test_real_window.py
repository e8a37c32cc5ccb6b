"""The program under a real X server, which the offscreen platform cannot stand in for."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from pytest import approx

from tests import libreoffice

MAIN = Path(__file__).parents[1] / "main.py"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")


def wait_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it did not happen")


@pytest.fixture
def desktop(program):
    """Starts the window with some arguments, and returns a way to run xdotool on it."""
    xdotool = program("xdotool")
    server = subprocess.Popen(
        [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x720x24"], stdout=subprocess.PIPE
    )
    environment = os.environ | {"DISPLAY": ":" + server.stdout.readline().decode().strip(), "QT_QPA_PLATFORM": "xcb"}
    running = [server]

    def act(*arguments):
        return subprocess.run(
            [xdotool, *map(str, arguments)], env=environment, capture_output=True, encoding="utf-8"
        ).stdout

    def focus(title):
        act("windowfocus", "--sync", wait_for(lambda: act("search", "--onlyvisible", "--name", title)).split()[0])
        time.sleep(0.5)

    def start(*arguments):
        running.append(subprocess.Popen([sys.executable, MAIN, *arguments], env=environment))
        focus("Roofline$")
        return act, focus

    yield start
    for process in reversed(running):
        process.terminate()
        process.communicate()


def test_typing_and_saving_in_a_real_window(desktop, cli, tmp_path):
    cli("calc", "-o", path := tmp_path / "study ü.roofline")
    act, _ = desktop(path)
    wait_for(lambda: act("search", "--name", "^study"))
    act("key", "Down", "Down", "4", "2", "2", "4", "ctrl+s")
    wait_for(lambda: '"flops": 4224.0' in path.read_text("utf-8"))
    assert cli("analyze", path, "--json").json["kernels"][0]["verdict"] == "Compute Bound"


def test_a_real_report_from_the_window_to_libreoffice(desktop, cli, samples, program, tmp_path):
    report = samples / "tables" / "tracelens_bert_h100.xlsx"
    act, focus = desktop(report, "--machine", "h100-sxm")
    act("key", "ctrl+e")
    focus("^Export$")
    act("type", exported := tmp_path / "bert.xlsx")
    act("key", "Return")
    wait_for(exported.exists)
    (recalculated,) = libreoffice.recalculate(program("soffice"), tmp_path, exported)
    titles, *cells = recalculated.sheets["Kernels"]
    rows = [dict(zip(titles, row, strict=True)) for row in cells]
    with (samples / "EXPECTED_TABLES.tsv").open(encoding="utf-8") as file:
        expected = next(csv.DictReader(file, delimiter="\t"))
    kernels = cli("analyze", report, "--machine", "h100-sxm", "--json").json["kernels"]
    assert (len(kernels), rows[0]["Kernel"]) == (int(expected["kernel_rows"]), expected["first_name"])
    first = [rows[0]["Work (GFLOP)"] * 1e9, rows[0]["Data (GB)"] * 1e9, rows[0]["Measured (ms)"] / 1e3]
    assert [*first, rows[0]["Intensity (FLOP/B)"]] == approx(
        [float(expected[k]) for k in ("flops", "bytes", "seconds", "intensity")]
    )
    for row, kernel in zip(rows, kernels, strict=False):
        assert row["Verdict"] == (kernel["verdict"] or "FLOPs missing")
        assert (row["Best case (ms)"] or None) == (kernel["time"] and approx(kernel["time"] * 1e3, rel=1e-9))
