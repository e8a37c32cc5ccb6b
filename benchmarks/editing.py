"""One edit, until the table, the chart and the verdict are repainted."""

import itertools

from benchmarks import tables
from benchmarks.measuring import Row, medians
from benchmarks.windows import bandwidth_edit, open_window, plain_redraw, timed_in_front
from roofline_gui.document.state import CALCULATOR, KERNELS, PARAMETERS, State


def slider_step():
    window = open_window(tables.llm_state(), PARAMETERS)
    slider = window.workspace.page(PARAMETERS).sliders[window.session.snapshot.book.parameters.row_of("batch")]
    positions = itertools.count(slider.value() + 4, 4)
    return timed_in_front(window, lambda: slider.setValue(next(positions)))


def measure(folder):
    step, edit = medians(slider_step(), bandwidth_edit(open_window(State(), CALCULATOR)), repeats=15)
    yield Row("one step of the batch slider, 70B LLM", step, "an edit in a new document", edit, 2)
    edits = [bandwidth_edit(open_window(tables.state(count), KERNELS)) for count in (100_000, 1_000_000)]
    small, large, plain = medians(*edits, plain_redraw(100_000), repeats=7)
    yield Row("edit B3, 100,000 kernels", small, "a plain ScatterPlotItem's redraw", plain, 0.25)
    yield Row("edit B3, 1,000,000 kernels", large, "the same with 100,000", small, 10)
