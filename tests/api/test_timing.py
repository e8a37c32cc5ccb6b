"""With a clock that only the timed function moves."""

import sys
from itertools import chain, cycle, repeat
from types import SimpleNamespace

import pytest
from pytest import approx

import roofline_gui as roofline
from roofline_gui.core import Machine, Source, Tier


@pytest.fixture
def taking(monkeypatch):
    """Makes a function whose calls take the given times."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("roofline_gui.measure.timing.perf_counter", lambda: clock.now)
    return lambda times: lambda: setattr(clock, "now", clock.now + next(times))


def measured(function, **keywords):
    return roofline.new().time("f", function, flops=1e9, bytes=1e9, **keywords).results()["kernels"][0]["measured_time"]


@pytest.mark.parametrize("seconds", [1e-5, 0.01, 30])
def test_a_slow_first_call_does_not_count(taking, seconds):
    assert measured(taking(chain([100], repeat(seconds)))) == approx(seconds)


def test_an_interruption_does_not_count(taking):
    assert measured(taking(cycle([0.01, 0.01, 0.01, 0.1]))) == approx(0.01)


def test_it_waits_for_a_device(taking, monkeypatch):
    queued = []
    wait = taking(iter(lambda: sum(queued.pop() for _ in range(len(queued))), None))
    array = SimpleNamespace(block_until_ready=wait)
    assert measured(lambda: queued.append(1e-3) or (array, 0)) == approx(1e-3)
    cuda = SimpleNamespace(is_initialized=lambda: True, synchronize=wait)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    assert measured(lambda: queued.append(2e-3)) == approx(2e-3)


def test_it_says_which_machine_this_computer_is_taken_for(taking):
    doc = roofline.new(machine="h100-sxm").time("f", taking(repeat(0.02)), flops=1e9, bytes=1e9)
    assert "is taken to have run on NVIDIA H100" in doc.warnings[0]
    sources = {"bandwidth.memory": Source("measured")}
    mine = Machine("Mine", {"fp32": 1e12}, {"memory": Tier("DDR", 1e11)}, sources=sources)
    doc.use(mine, measured_here=True)
    assert (doc.warnings, doc.results()["kernels"][0]["share_of_roof"]) == ([], approx(0.5))
