"""One edit, until the table, the chart and the cards are repainted."""

import itertools

from benchmarks import tables
from benchmarks.measuring import Row, medians
from benchmarks.windows import bandwidth_edit, open_window, plain_redraw, timed_in_front
from roofline_gui.document.state import CALCULATOR, KERNELS, State


def slider_step():
    window = open_window(tables.llm_state(), KERNELS)
    slider, cards = window.knobs.views[0].slider, window.strip.cards
    positions = itertools.count(slider.value() + 4, 4)

    def step():
        slider.setValue(next(positions))
        for card in cards:
            card.update()

    return timed_in_front(window, step, cards=cards)


def measure(folder):
    step, edit = medians(slider_step(), bandwidth_edit(open_window(State(), CALCULATOR)), repeats=15)
    yield Row("one step of the batch knob, every card repainted, 70B LLM", step, "an edit in a new document", edit, 2)
    edits = [bandwidth_edit(open_window(tables.state(count), KERNELS)) for count in (100_000, 1_000_000)]
    small, large, plain = medians(*edits, plain_redraw(100_000), repeats=7)
    yield Row("edit B3, 100,000 kernels", small, "a plain ScatterPlotItem's redraw", plain, 0.25)
    yield Row("edit B3, 1,000,000 kernels", large, "the same with 100,000", small, 10)
