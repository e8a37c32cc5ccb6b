"""Filled-down formulas against plain numbers, and many configurations at once against one by one."""

import itertools
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks import tables
from benchmarks.measuring import Row, median_seconds, medians, output
from benchmarks.memory import peak_bytes
from benchmarks.stalls import longest_stall
from benchmarks.windows import open_window, plain_redraw, timed_in_front
from roofline_gui.document.batch import Batch
from roofline_gui.document.book import Book
from roofline_gui.document.document import Document
from roofline_gui.document.edits import fill_down, set_cells, set_parameter, type_into
from roofline_gui.document.state import KERNELS, State
from roofline_gui.document.structure import add_column, insert_rows
from roofline_gui.formats import native
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula

ROWS = 100_000
CONFIGURATIONS = 5_000
_UNREAD = "edit a parameter that no row reads"
_PLAIN = "the same with plain numbers"


def actions(window, path):
    """By name. Plain numbers follow no parameter, so there a change of every row's result is an edit of B3."""
    session, turns = window.session, itertools.count(20)

    def every_row(state):
        if state.kernels["flops"].runs.count:
            return set_parameter(state, "batch", float(next(turns)))
        return type_into(state, Address("Calculator", 2, 1), str(4 + next(turns) / 10))

    def opening():
        session.document.mark_saved(session.state)
        window.documents.open(path)

    return {
        "open the .roofline": opening,
        _UNREAD: lambda: session.apply("Edit", lambda state: set_parameter(state, "spare", float(next(turns)))),
        "edit a parameter that every row reads": lambda: session.apply("Edit", every_row),
        "insert a row": lambda: session.apply("Insert", lambda state: insert_rows(state, KERNELS, 5)),
    }


def timed(window, name, action):
    """The chart is not drawn again for an edit that changes no result."""
    return timed_in_front(window, action, table_only=name == _UNREAD)


def print_peaks(path):
    """In a process of its own: the most memory that it has used, after each action."""
    window = open_window(State(), KERNELS)
    for name, action in actions(window, Path(path)).items():
        timed(window, name, action)()
        print(peak_bytes())
    window.documents.autosave.close()


def in_the_window(folder):
    paths = folder / "formulas.roofline", folder / "numbers.roofline"
    states = tables.formula_state(ROWS), tables.formula_state(ROWS, live=False)
    for state, path in zip(states, paths, strict=True):
        native.write(state, path)
    code = "import sys, benchmarks.formulas as f; f.print_peaks(sys.argv[1])"
    peaks = [map(float, output(sys.executable, "-c", code, path).split()) for path in paths]
    (redraw,) = medians(plain_redraw(ROWS))
    window, other = (open_window(state, KERNELS) for state in states)
    ours, plain = actions(window, paths[0]), actions(other, paths[1])
    for name, *memory in zip(ours, *peaks, strict=True):
        times = medians(timed(window, name, ours[name]), timed(other, name, plain[name]))
        yield Row(f"100,000 rows of two formulas: {name}", times[0], _PLAIN, times[1], 2)
        yield Row(f"peak memory after that: {name}", memory[0], _PLAIN, memory[1], 2, "B")
    other.session.document.mark_saved(other.session.state)
    other.close()
    ours["import the .xlsx"] = actions(window, tables.formula_xlsx(folder, ROWS))["open the .roofline"]
    for name, action in ours.items():
        (longest,) = medians(lambda action=action: longest_stall(window, action), repeats=3, warm_up=False)
        yield Row(f"longest stall, with formulas: {name}", longest, "a plain ScatterPlotItem's redraw", redraw, 0.5)
    window.documents.autosave.close()


def edit_under(text, count):
    state = add_column(tables.state(count), "own.figure")
    first = Address(KERNELS, 1, Book(state).kernels.index["own.figure"])
    document = Document(fill_down(state, first, Formula(text), np.arange(1, count + 1)))
    turns = itertools.count(1)

    def edit():
        document.apply("Edit", lambda state: set_cells(state, KERNELS, {(1, 1): 1e6 * next(turns)}))
        assert isinstance(document.snapshot.value(first), float)

    return edit


def configurations():
    state = tables.llm_state()
    varied = [Address(*Book(state).names[name][:3]) for name in ("batch", "context", "tp")]
    grid = np.meshgrid(np.arange(1.0, 51), 256.0 * np.arange(1, 26), [1.0, 2.0, 4.0, 8.0])
    assert grid[0].size == CONFIGURATIONS
    found = []

    def together():
        chunks = Batch(state, varied).over(*grid)
        found[:] = np.concatenate([chunk.facts()["tokens_per_second"].numbers for chunk in chunks])

    (quick,) = median_seconds(together)
    batch, start = Batch(state, varied), time.perf_counter()
    singly = [batch.one(values).facts() for values in np.reshape(grid, (3, -1)).T.tolist()]
    slow = time.perf_counter() - start
    assert np.allclose(found, [facts["tokens_per_second"] for facts in singly], rtol=1e-12, atol=0)
    return Row("5,000 configurations of the 70B decode sheet, with every fact", quick, "one by one", slow, 1 / 50)


def measure(folder):
    yield configurations()
    for name, text in (("RANK", "=RANK(B2,B:B)"), ("SUMIF", "=SUMIF(A:A,A2,B:B)")):
        small, large = median_seconds(edit_under(text, 1_000), edit_under(text, 10_000))
        yield Row(f"one edit under a {name} column, 10,000 rows", large, "1,000", small, 15)
    yield from in_the_window(folder)
