"""The rows that have LibreOffice as their baseline. Loading the exported workbook takes it minutes."""

import shutil
import statistics
import sys

from benchmarks import tables
from benchmarks.measuring import Row, median_seconds, medians, run
from benchmarks.windows import bandwidth_edit, open_window
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import KERNELS
from roofline_gui.formats.writing import write_file
from tests import libreoffice

# Reading the total makes it work out whatever the edit has put out of date, and nothing else.
_RECALCULATE = """
Book = StarDesktop.loadComponentFromURL("{book}", "_blank", 0, Array(Setting("Hidden", True)))
Open "{times}" For Output As #1
For turn = 0 To 3
  start = GetSystemTicks()
  At("Calculator", "B3").Value = 3.5 + turn / 5
  total = At("Summary", "B4").Value
  Print #1, GetSystemTicks() - start, Format(total, "0")
Next turn
Close #1
Book.close(True)
"""
_IMPORT = """import sys, pathlib
from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.reading import read_file
evaluate(state := read_file(pathlib.Path(sys.argv[1])).state).totals"""
_IS_LIVE = """
assert len(state.kernels["flops"].formulas) == len(state.kernels["bytes.memory"].formulas) == 100_000"""
_LOAD = """
Book = StarDesktop.loadComponentFromURL("{book}", "_blank", 0, Array(Setting("Hidden", True)))
Book.calculateAll()
Open "{total}" For Output As #1
Print #1, Format(At("Kernels", "C2:D100001").computeFunction(com.sun.star.sheet.GeneralFunction.SUM), "0")
Close #1
Book.close(True)
"""


def recalculation_seconds(soffice, folder, state):
    write_file(evaluate(state), book := folder / "recalculated.xlsx")
    libreoffice.run_basic(soffice, _RECALCULATE.format(book=book.as_uri(), times=(times := folder / "times").as_uri()))
    ticks, totals = zip(*(line.split() for line in times.read_text("utf-8").splitlines()), strict=True)
    assert len(set(totals)) == 4, "the total did not follow the edits"
    return statistics.median(map(int, ticks[1:])) / 1000


def measure(folder):
    soffice = shutil.which("soffice") or sys.exit("These rows need LibreOffice's soffice on the path.")
    book = tables.xlsx_file(folder, 100_000)
    ours, theirs = median_seconds(
        lambda: run(sys.executable, "-c", _IMPORT, book),
        lambda: libreoffice.convert(soffice, folder / "csv", [book], "csv"),
        repeats=3,
    )
    yield Row("import 100,000 rows of .xlsx, start-up included", ours, "LibreOffice converting it to CSV", theirs, 1)
    book = tables.formula_xlsx(folder, 100_000)
    ours, theirs = median_seconds(
        lambda: run(sys.executable, "-c", _IMPORT + _IS_LIVE, book),
        lambda: libreoffice.run_basic(soffice, _LOAD.format(book=book.as_uri(), total=(folder / "total").as_uri())),
        repeats=3,
    )
    assert float((folder / "total").read_text("utf-8")) > 0
    work = "import 100,000 rows of two formulas, start-up included"
    yield Row(work, ours, "LibreOffice loading and recalculating it", theirs, 1)
    state = tables.state(100_000)
    theirs = recalculation_seconds(soffice, folder, state)
    (ours,) = medians(bandwidth_edit(open_window(state, KERNELS)), repeats=7)
    yield Row("edit B3, 100,000 kernels", ours, "LibreOffice recalculating the export", theirs, 0.25)
