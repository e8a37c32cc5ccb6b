import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from roofline_gui.cli.main import main

MAIN = Path(__file__).parents[2] / "main.py"
COMMANDS = ["calc", "analyze k.csv", "build gemm", "compare k.csv", "sweep k.csv --vary B3=1,2", "machines h200"]
LONG = "n" * 300 + ".json"

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses /dev/full, pipes or a shell")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.csv").write_text("Kernel,GFLOP,GB\na,66,11\nb,,11\n", "utf-8")


class FullDisk(io.StringIO):
    def flush(self):
        if self.getvalue():
            raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("flags", ["", " --json", " --help"])
@pytest.mark.parametrize("command", [*COMMANDS, "machines", "build llm --keys"])
def test_a_full_disk_behind_standard_output(cli, monkeypatch, command, flags):
    monkeypatch.setattr(sys, "stdout", FullDisk())
    result = cli(*(command + flags).split())
    assert result.status == 2
    assert result.err.endswith("roofline: The results could not be printed, because the disk is full.\n")


@needs_linux
@pytest.mark.parametrize(
    ("redirection", "status", "prints"),
    [(">/dev/full", 2, False), ("2>/dev/full", 0, True), (">&-", 0, False), ("2>&-", 0, True)],
)
def test_real_streams_that_are_full_or_closed(redirection, status, prints):
    command = ["sh", "-c", f'"$0" "$1" analyze k.csv --json {redirection}', sys.executable, MAIN]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (result.returncode, "Traceback" in result.stderr, "Exception" in result.stderr) == (status, False, False)
    assert len(json.loads(result.stdout)["kernels"]) == 2 if prints else not result.stdout


@pytest.mark.parametrize("command", [*COMMANDS, "measure"])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (LONG, "its name is too long"),
        (f"{LONG}/a.json", "its name is too long"),
        ("k.csv/a.json", "its folder does not exist"),
        ("folder.json", "it is a folder"),
        ("loop.json", "leads back to itself"),
        ("pipe.json", "not an ordinary file"),
    ],
    ids=lambda text: text[-12:],
)
@needs_linux
def test_a_path_that_cannot_be_written(cli, command, name, cause):
    os.mkdir("folder.json")
    os.symlink("loop.json", "loop.json")
    os.mkfifo("pipe.json")
    result = cli(*command.split(), "-o", name)
    assert (result.status, result.out, cause in result.err, result.err.count("\n")) == (2, "", True, 1)
    assert sorted(os.listdir()) == ["folder.json", "k.csv", "loop.json", "pipe.json"]


@pytest.mark.parametrize("command", ["{}", "analyze {}", "calc --machine {}", "machines {}", "build llm model={}"])
def test_a_path_that_cannot_be_read(cli, command):
    result = cli(*command.format(LONG).split())
    assert (result.status, LONG in result.err, result.err.count("\n")) == (2, True, 1)


def test_a_disk_that_fails_in_the_middle_of_a_file(cli, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr("roofline_gui.formats.tables.sources.delimited._read", fail)
    assert cli("analyze", "k.csv").err == "roofline: k.csv: it cannot be read: input/output error.\n"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def on_a_terminal(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "stdout", screen := Terminal())
    monkeypatch.setattr(sys, "stderr", screen)
    assert main(arguments) == 0
    return screen.getvalue()


def test_a_terminal_gets_the_rows_that_take_longest(cli, monkeypatch):
    rows = [f"k{n},1,{n},1" for n in range(1, 100)] + ["often,1,1,100"] + ["bad,,1,1"] * 30
    Path("k.csv").write_text("\n".join(["Kernel,GFLOP,GB,Count", *rows]), "utf-8")
    piped = cli("analyze", "k.csv")
    assert (piped.out.count("Bound\n"), piped.err.count("FLOP count is missing")) == (100, 30)
    screen = on_a_terminal(monkeypatch, "analyze", "k.csv")
    names = [line.split()[0] for line in screen.splitlines() if line.endswith("Bound")]
    assert names == ["often", *(f"k{n}" for n in range(99, 60, -1))]
    # The 40 move 100 + 99 + … + 61 = 3,220 GB of 5,050.
    assert "the 40 of 130 kernels that take longest, with 63.76% of the time. To see them all, use --all." in screen
    assert (screen.count("FLOP count is missing"), "30 rows have a problem" in screen) == (10, True)
    assert on_a_terminal(monkeypatch, "analyze", "k.csv", "--all") == piped.err + piped.out
    screen = on_a_terminal(monkeypatch, "analyze", "k.csv", "--json")
    assert len(json.loads(screen[screen.index("{") :])["kernels"]) == 130


def test_a_name_cannot_move_the_cursor(cli):
    Path("k.csv").write_text("Kernel,GFLOP,GB\nred\x1b[31m,,11\n", "utf-8")
    result = cli("analyze", "k.csv")
    assert ("red [31m" in result.out, "red [31m" in result.err, "\x1b" in result.out + result.err) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "cp932"])
def test_redirected_output_keeps_every_letter(monkeypatch, encoding):
    Path("k.csv").write_text("Kernel,GFLOP,GB\nréduction 16 → 8,,11\n", "utf-8")
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), encoding))
    assert main(["analyze", "k.csv"]) == 0
    assert all("réduction 16 → 8".encode() in stream.buffer.getvalue() for stream in (sys.stdout, sys.stderr))


def test_a_real_pipe_in_an_ascii_locale_or_on_windows():
    Path("k.csv").write_text("Kernel,GFLOP,GB\nréduction 16 → 8,66,11\n", "utf-8")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "réduction 16 → 8".encode() in subprocess.check_output([sys.executable, MAIN, "analyze", "k.csv"], env=plain)


def test_a_reader_that_has_had_enough():
    command = [sys.executable, MAIN, "machines"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
