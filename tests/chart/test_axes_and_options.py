import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roofline_gui.chart.axes import Limits, follow, log_ticks
from roofline_gui.chart.options import Options, options_of, with_options
from roofline_gui.document.state import State
from roofline_gui.formats import native
from roofline_gui.formats.reading import read_file
from tests.chart.cases import drawn, edited, scene_of


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [
        (-1.3, 3.2, ["0.1", "1", "10", "100", "1,000"]),
        (0, 1.5, ["1", "2", "5", "10", "20"]),
        (math.log10(2.9), math.log10(3.7), ["3", "3.2", "3.4", "3.6"]),
        (-7, 12, ["10⁻⁶", "10⁻⁴", "10⁻²", "10⁰", "10²", "10⁴", "10⁶", "10⁸", "10¹⁰", "10¹²"]),
    ],
)
def test_ticks_are_round_numbers(low, high, labels):
    assert [text for _, text in log_ticks(low, high, 10)] == labels


@given(st.floats(-3.9, 2), st.floats(0.02, 3.5))
def test_a_tick_lies_where_its_label_says(low, span):
    ticks = log_ticks(low, low + span, 10)
    assert ticks
    for position, text in ticks:
        assert float(text.replace(",", "")) == pytest.approx(10**position)


@pytest.mark.parametrize(
    ("peak", "bandwidth", "unit", "label", "tick", "rate"),
    [
        ("20 GFLOP/s", "5 GB/s", "GFLOP/s", "BF16  20 GFLOP/s", "10", 1e10),
        ("990", "3.3", "TFLOP/s", "BF16  990 TFLOP/s", "100", 1e14),
        ("100 PFLOP/s", "21 PB/s", "PFLOP/s", "BF16  100 PFLOP/s", "10", 1e16),
    ],
)
def test_units_suit_the_machine(peak, bandwidth, unit, label, tick, rate):
    drawing = drawn(scene_of(edited(B2=peak, B3=bandwidth)))
    assert {f"Performance ({unit})", label} <= {text.text for text in drawing.texts}
    (y,) = (text.y for text in drawing.texts if text.text == tick and text.x < drawing.frame.box.left)
    assert 10 ** drawing.frame.at(0, y)[1] == pytest.approx(rate)


def test_the_view_moves_only_on_the_side_where_something_leaves_it():
    view, before = Limits(-1, 4, 11, 16), Limits(0, 3, 12, 15)
    assert follow(view, before, Limits(-0.9, 2, 13, 15.9), Limits(-2, 3, 12, 17)) == view
    assert follow(view, before, Limits(0, 4.2, 12, 15), Limits(-0.5, 5, 11.5, 15.5)) == (-1, 5, 11, 16)


def test_a_view_that_was_zoomed_in_stays_and_one_left_far_behind_is_fitted():
    zoomed, fitted = Limits(1, 2, 13, 14), Limits(-1, 2, 8, 11)
    assert follow(zoomed, Limits(0, 3, 12, 15), Limits(-1, 4, 11, 16), fitted) == zoomed
    assert follow(Limits(-1, 4, 11, 16), Limits(0, 3, 12, 15), Limits(0, 1, 9, 10), fitted) == fitted


def test_the_view_comes_back_with_a_dot_that_was_a_billion_times_too_high():
    fitted = Limits(-1, 4, 11, 16)
    assert follow(Limits(-1, 4, 11, 22), Limits(0, 3, 12, 21), Limits(0, 3, 12, 15), fitted) == fitted


def test_one_given_end_beyond_the_other_still_leaves_an_axis():
    assert Limits(0, 3, 12, 15).with_ends((1e5, None, None, 1e9)) == (5, 6, 8, 9)


def test_options_are_saved_with_the_document(tmp_path):
    chosen = {"hidden": ("bandwidth.l2",), "title": "", "width_mm": 85.0, "limits": (0.5, None, None, 2e15)}
    native.write(with_options(State(), **chosen), tmp_path / "a.roofline")
    assert options_of(read_file(tmp_path / "a.roofline").state) == Options(**chosen)


def test_choosing_what_is_already_chosen_changes_nothing():
    state = State()
    assert with_options(state, view="roofline") is state


@pytest.mark.parametrize(
    "saved",
    [
        7,
        {"view": ["time"], "unknown": 1, "hidden": [3], "labels": "no", "title": 4},
        {"width_mm": -1, "font_pt": "9", "height_mm": math.nan},
        {"locked": [2, 1, None, None], "limits": [0, 1, 2, 3]},
    ],
)
def test_saved_options_that_make_no_sense_give_way_to_the_defaults(saved):
    assert options_of(replace(State(), settings={"chart": saved})) == Options()
