from dataclasses import replace

import numpy as np
import pytest

from roofline_gui.analysis.scenarios import add_scenarios
from roofline_gui.analysis.steps import finish
from roofline_gui.analysis.sweep import SweepSetup, sweeping
from roofline_gui.chart.margins import Page
from roofline_gui.chart.palette import LIGHT
from roofline_gui.chart.shapes import Markers, Typeface
from roofline_gui.chart.sweep_view import draw_sweep
from roofline_gui.document.recalculation import evaluate
from tests.comparing import FAST, SLOW, llm_like

PAGE = Page(600, 260, Typeface(14, lambda text: 7 * len(text)), LIGHT)


def drawn(*setup, state=None):
    return draw_sweep(finish(sweeping(evaluate(state or llm_like()), SweepSetup(*setup))), PAGE, 0)


@pytest.mark.parametrize("values", ["1:1024", "1:101:10"])
def test_doubling_and_linear_values_are_both_evenly_spread(values):
    assert np.ptp(np.diff(drawn("batch", values).places)) < 1e-6


def test_a_point_stands_at_the_height_of_its_tick():
    drawing = drawn("B3", "1.1,2.2")
    ticks = {text.text: text.y for text in drawing.texts}
    dots = next(shape for shape in drawing.shapes if isinstance(shape, Markers) and len(shape.x) > 1)
    assert dots.y.tolist() == pytest.approx([ticks["10"], (ticks["10"] + ticks["0"]) / 2])


def test_points_that_do_not_fit_are_hollow():
    state = add_scenarios(llm_like(), [replace(SLOW, capacity=13e9), FAST])
    drawing = drawn("batch", "1:8", "time", ("slow", "fast"), state=state)
    assert [len(each.x) for each in drawing.shapes if isinstance(each, Markers) and not each.symbol.filled] == [2, 0]
    assert {"Slow", "Fast"} <= {text.text for text in drawing.texts}


def test_the_legend_has_whole_names_on_as_many_lines_as_they_need():
    names = [f"NVIDIA B200 (HGX), FP8, half the bytes, take {n}" for n in range(4)]
    state = add_scenarios(llm_like(), [replace(FAST, id=f"m{n}", name=name) for n, name in enumerate(names)])
    texts = drawn("batch", "1:8", "time", ("m0", "m1", "m2", "m3"), state=state).texts
    assert [text.text for text in texts if "B200" in text.text] == names
    assert all(text.width / 2 <= text.x <= PAGE.width - text.width / 2 for text in texts if not text.angle)


@pytest.mark.parametrize(
    "setup",
    [
        ("batch", "0"),
        ("batch", "7"),
        ("batch", "-4:4:4"),
        ("batch", "1e-300,1e300"),
        ("B20", "0:100:25"),
        ("B4", "1:4", "B13"),
    ],
)
def test_odd_sweeps_stay_on_the_page(setup):
    assert all(PAGE.width >= text.x >= 0 and PAGE.height >= text.y >= 0 for text in drawn(*setup).texts)
