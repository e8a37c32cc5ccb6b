import math
from dataclasses import replace

import pytest

from roofline_gui.analysis.sensitivity import sensitivity
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.machine_edits import set_figures
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from tests.comparing import H100, SLOW, TWO_KERNELS, on, table


def gains(state, percent=50):
    return {gain.key: gain for gain in sensitivity(evaluate(state), percent).gains}


def test_a_memory_bound_kernel_gains_from_bandwidth_only():
    bandwidth, peak = gains(State()).values()
    assert (bandwidth.key, bandwidth.gain_text, peak.gain_text) == ("bandwidth.memory", "1.50×", "no gain")
    assert (19.8 * bandwidth.speedup, 19.8 * peak.speedup) == pytest.approx((29.70, 19.80))
    # 990 TFLOP/s at 6 FLOP/B is fed by 165 TB/s.
    assert bandwidth.limit_text == "Useless past 165 TB/s, which gains 50.0×"
    assert peak.limit_text == "More would not help"


def test_a_gain_stops_where_the_other_roof_takes_over():
    # The product falls from 30 ms to its 10 ms of memory time at three times the peak; the stream stays at 10 ms.
    peak = gains(on(TWO_KERNELS, SLOW), 900)["peak.bf16"]
    assert (peak.speedup, peak.limit, peak.limit_figure, peak.most) == pytest.approx((2, 3, 300e12, 2))


def test_at_the_ridge_neither_roof_gains_alone():
    tie = gains(replace(State(), calculator={"flops": 3300.0, "bytes.memory": 11.0}))
    assert [(gain.gain_text, gain.limit) for gain in tie.values()] == [("no gain", 1)] * 2


def test_a_copy_always_gains_from_bandwidth():
    alone = gains(on(table(name=["copy"], flops=[0.0], memory=[1.0]), SLOW))
    assert [gain.limit_text for gain in alone.values()] == ["More always helps"]
    mixed = gains(on(table(name=["copy", "sum"], flops=[0.0, 100.0], memory=[1.0, 0.0]), SLOW))["bandwidth.memory"]
    assert (mixed.limit, mixed.limit_text) == (math.inf, "More always helps, but never over 2.00×")


def test_each_precision_in_use_is_a_roof():
    kernels = table(name=["a", "b"], flops=[989.0, 201.0], memory=[0.1, 0.1], precision=[None, "FP32"])
    found = gains(on(kernels, H100))
    assert list(found)[:2] == ["peak.fp32", "peak.bf16"]
    assert (found["peak.fp32"].speedup, found["peak.bf16"].speedup) == pytest.approx((4 / 3, 4 / (3 + 2 / 3)))


def test_an_overlapped_link_is_useless_once_it_hides_behind_the_rest():
    kernels = table(name=["work", "send"], flops=[0.0, 0.0], memory=[33.0, None], scaleup=[None, 9.0])
    link = gains(State(kernels=kernels, workload={"overlap": 1.0}))["bandwidth.scaleup"]
    assert (link.speedup, link.limit_figure, link.most) == pytest.approx((1.5, 900e9, 2), rel=1e-6)


def test_latency_is_listed_where_it_binds():
    state = set_figures(on(table(name=["tiny"], flops=[0.001], memory=[0.001]), SLOW), 0, {"latency": 5.0})
    first = next(iter(gains(state).values()))
    assert (first.key, first.gain_text, first.limit_text) == (
        "latency",
        "1.50×",
        "Useless below 1.00 µs, which gains 5.00×",
    )


def test_invalid_inputs_give_the_reason_and_no_bars():
    result = sensitivity(evaluate(replace(State(), calculator={"flops": 66.0})))
    assert result.gains == ()
    assert "B5" in result.notes[0]
    with pytest.raises(RooflineError):
        sensitivity(evaluate(State()), 0)
