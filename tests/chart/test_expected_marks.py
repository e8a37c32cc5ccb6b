import math
from dataclasses import replace

import pytest

from roofline_gui.chart.describe import describe_kernel
from roofline_gui.chart.options import with_options
from roofline_gui.chart.palette import bound_colour
from roofline_gui.chart.time_view import calculator_bars, table_bars
from roofline_gui.document.state import Scenario, State
from tests.chart.cases import drawn, scene_of, table
from tests.chart.test_roofline_view import dots, near, words
from tests.core.test_expected import MACHINE


def two(**columns):
    # At best 32 ms each. The GEMM is expected to take √(30² + 40²) = 50 ms, and the other √(60² + 128²) = 141.4 ms.
    return table(MACHINE, name=["a", "b"], flops=[15, 15], bytes_memory=[32, 32], kind=["gemm", ""], **columns)


def test_beside_a_measurement_the_expected_rate_is_a_small_dot():
    small = sorted((y, x) for x, y, symbol in dots(drawn(scene_of(two(time=[100, 100])))) if symbol.radius < 3)
    assert small == [near(15 / 141.375, 15 / 32), near(15 / 50.004, 15 / 32)]


def test_the_expected_rate_is_the_filled_dot_and_its_area_follows_its_time():
    drawing = drawn(scene_of(two()))
    slow, fast = sorted((y, x, symbol.radius) for x, y, symbol in dots(drawing) if symbol.filled)
    assert [slow[:2], fast[:2]] == [near(15 / 141.375, 15 / 32), near(15 / 50.004, 15 / 32)]
    assert (slow[2] / fast[2]) ** 2 == pytest.approx(141.375 / 50.004, rel=0.1)
    assert [(y, x) for x, y, symbol in dots(drawing) if not symbol.filled] == [near(15 / 32, 15 / 32)] * 2
    x, y = drawing.frame.x(math.log10(15 / 32)), drawing.frame.y(math.log10(15e12 / 141.375))
    assert drawing.marks.at(x, y)[0].tolist() == [1]
    assert "at best expected" in words(drawing)
    assert "expected" not in words(drawn(scene_of(table(flops=[15], bytes_memory=[32]))))


def test_the_pointer_tells_measured_against_expected():
    text = describe_kernel(scene_of(two(time=[100, 100])), 0)
    assert "Expected: 300 GFLOP/s, 50.0 ms" in text and "2.00× the expected time" in text


def test_the_time_view_ranks_by_the_expected_time():
    scene = scene_of(with_options(two(), view="time"))
    bars = table_bars(scene, 10)
    assert [bar.name for bar in bars] == ["b", "a"]
    assert tuple(bar.expected for bar in bars) == near(0.141375, 0.050004)
    assert "Best-case / expected time (ms)" in words(drawn(scene))
    calculator = replace(State(), machines=(Scenario(MACHINE),), calculator={"flops": 15.0, "bytes.memory": 32.0})
    assert calculator_bars(scene_of(calculator))[-1].expected == pytest.approx(0.141375, rel=1e-4)


def test_a_kernel_that_is_mostly_its_launch_is_marked_as_in_the_table():
    """The second takes 1 ns at best."""
    drawing = drawn(scene_of(table(MACHINE, flops=[15, 1e-6], bytes_memory=[32, 1e-6], time=[100, 0.01])))
    small, large = (symbol for _, _, symbol in sorted(dots(drawing), key=lambda dot: dot[1]) if symbol.radius > 3)
    assert (large.colour, small.colour) == (bound_colour("memory"), bound_colour("launch"))
    assert large.shape != small.shape and "Launch" in words(drawing)
