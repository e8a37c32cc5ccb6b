"""Starting the window and the command line."""

import subprocess
import sys
import time

from benchmarks.measuring import ROOFLINE, ROOT, Row, median_seconds, medians, run

# Both programs say when their plot has first been painted, and end there.
_REPORT = """
def report(view):
    paint = view.paintEvent
    def painted(self, event):
        paint(self, event)
        print(flush=True)
        os._exit(0)
    view.paintEvent = painted
"""
# The chart is not imported ahead of the program, whose order of imports is part of what is measured.
_OURS = f"""import os, sys{_REPORT}
class Watcher:
    def find_spec(name, *_):
        if name == "roofline_gui.ui.shell.window":
            from roofline_gui.ui.plot.view import ChartView
            report(ChartView)
sys.meta_path.insert(0, Watcher)
from roofline_gui.cli.main import main
main([])
"""
_BARE = f"""import os{_REPORT}
from PySide6.QtWidgets import QApplication, QMainWindow
import pyqtgraph
report(pyqtgraph.PlotWidget)
application = QApplication([])
window, plot = QMainWindow(), pyqtgraph.PlotWidget()
plot.plot([1, 2, 3])
window.setCentralWidget(plot)
window.resize(1280, 720)
window.show()
application.exec()
"""


def until_painted(code):
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, cwd=ROOT) as process:
        assert process.stdout.readline(), "the program ended without painting"
        return time.perf_counter() - start


def measure(folder):
    ours, bare = medians(lambda: until_painted(_OURS), lambda: until_painted(_BARE), repeats=9)
    yield Row("launch to first painted chart", ours, "a bare window with one pyqtgraph plot", bare, 1.5)
    calc = ("calc", "--peak", "990", "--bandwidth", "3.3", "--gflops", "66", "--gbytes", "11")
    ours, bare = median_seconds(
        lambda: run(*ROOFLINE, *calc), lambda: run(sys.executable, "-c", "import numpy"), repeats=15
    )
    yield Row("roofline calc", ours, "import numpy", bare, 2)
