"""The most memory in use while a million kernels are opened, looked at and edited."""

import resource
import sys
from pathlib import Path

from benchmarks import tables
from benchmarks.measuring import Row, run
from benchmarks.windows import bandwidth_edit, open_window, rest
from roofline_gui.document.state import CALCULATOR


def peak_bytes():
    """Linux's getrusage would count the process that started this one too."""
    if (status := Path("/proc/self/status")).exists():
        return 1024 * int(status.read_text("utf-8").partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(folder):
    # Another process makes the file, so that making it does not count.
    make = "import sys, pathlib, benchmarks.tables as t; t.csv_file(pathlib.Path(sys.argv[1]), 1_000_000)"
    run(sys.executable, "-c", make, folder)
    window = open_window(None, CALCULATOR)
    window.documents.open(tables.csv_file(folder, 1_000_000))
    assert len(window.session.state.kernels) == 1_000_000
    edit = bandwidth_edit(window)
    for _ in range(5):
        edit()
    window.workspace.page("Kernels").sort("name")
    window.workspace.grid.selectAll()
    rest(window)
    yield Row("peak memory, 1,000,000 kernels open", peak_bytes(), "the budget", 1e9, 1, "B")
