import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from roofline_gui.core import EXAMPLE_MACHINE, Kernels, Machine, Status, Tier, evaluate, problem, totals
from roofline_gui.core.explain import remarks

# Round figures: 1 TFLOP or 1 GB of memory traffic takes a millisecond.
ROUND = Machine(
    "Round",
    {"bf16": 1e15},
    {
        "memory": Tier("HBM", 1e12),
        "l2": Tier("L2", 4e12),
        "scaleup": Tier("NVLink", 1e11),
        "scaleout": Tier("InfiniBand", 1e10),
    },
    domain=4,
    power=500,
    price=3.6,
)


def run(*arguments, machine=ROUND, **columns):
    return evaluate(Kernels.of(*arguments, **columns), machine)


def test_a_copy_and_pure_arithmetic_are_both_valid():
    results = run([0, 1e12], [2e9, 0])
    assert results.verdict.tolist() == ["Memory-Bandwidth Bound", "Compute Bound"]
    assert results.intensity.tolist() == [0, math.inf]
    assert results.attainable.tolist() == [0, 1e15]
    assert results.time == approx([2e-3, 1e-3])


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"flops": -1}, "The FLOP count is negative."),
        ({"bytes": math.inf}, "The byte count is not a finite number."),
        ({"count": -2}, "The count is negative."),
        ({"measured_time": -1}, "The measured time is negative."),
        ({"precision": "fp99"}, "The precision is none of"),
        ({"operation": "gossip"}, "The collective is none of"),
        ({"operation": "send", "payload": 1, "devices": 2.5}, "The device count is not a whole number"),
    ],
)
def test_an_invalid_row_says_why(columns, words):
    results = run(**{"flops": 1e12, "bytes": 1e9, **columns})
    assert results.verdict[0] == "Invalid Roofline Input"
    assert problem(results, 0).startswith(words)
    assert np.isnan([results.time[0], results.attainable[0], results.intensity[0]]).all()


def test_totals_leave_out_and_count():
    total = totals(
        run([1e12, -1, None, 0], [2e9, 1e9, 1e9, 0], count=[3, 1, 2, 1], measured_time=[4e-3, 1, 5e-3, None])
    )
    assert (total.rows, total.left_out) == (4, 2)
    assert (total.flops, total.bytes["memory"], total.time) == approx((3e12, 6e9, 6e-3))
    assert total.measured_time == approx(22e-3)


def test_idle_rows_take_no_time_and_raise_nothing():
    results = run(
        [1e12, 0, None],
        [1e9, 0, None],
        count=[0, 1, 1],
        operation=["", "", "all-reduce"],
        payload=[None, None, 1e9],
        devices=[None, None, 1],
        machine=replace(ROUND, latency=1e-6),
    )
    assert results.time.tolist() == [0, 0, 0]
    assert [problem(results, row) for row in range(3)] == [None] * 3
    assert totals(results).left_out == 0


def test_blank_is_not_zero():
    results = run([None, 1e12, None], [1e9, None, None], name=["a", "b", ""])
    assert results.status.tolist() == [Status.NO_FLOPS, Status.NO_BYTES, Status.EMPTY]
    assert [problem(results, 0), problem(results, 1)] == ["The FLOP count is missing.", "The bytes are missing."]
    assert math.isnan(totals(results).time)


def test_an_intensity_alone_is_classified_without_times():
    results = run(intensity=[0, 10, 5000], machine=replace(ROUND, latency=1.0))
    assert results.verdict.tolist() == ["Memory-Bandwidth Bound"] * 2 + ["Compute Bound"]
    assert results.attainable == approx([0, 1e13, 1e15])
    assert np.isnan(results.time).all()


def test_each_tier_and_the_latency_can_bind():
    moved = {"memory": 1e9, "l2": [8e9, 0, 0, 0], "scaleup": [0, 3e8, 0, 0], "scaleout": [0, 0, 4e7, 0]}
    results = run(1e9, moved, machine=replace(ROUND, latency=1.5e-3))
    assert results.verdict.tolist() == ["L2-Bandwidth Bound", "NVLink Bound", "InfiniBand Bound", "Latency Bound"]
    assert results.time == approx([2e-3, 3e-3, 4e-3, 1.5e-3])
    assert results.no_overlap_time[0] == approx(1e-6 + 1e-3 + 2e-3 + 1.5e-3)
    assert results.intensity.tolist() == [1] * 4


def test_with_no_memory_bytes_the_intensity_is_the_binding_tiers():
    assert run(1e9, {"l2": 1e9, "scaleout": 1e8}).intensity[0] == 10


def test_compute_wins_a_tie_only_within_the_tolerance():
    assert run(1e12, [1e9 * (1 + 1e-13), 1e9 * (1 + 1e-11)]).verdict.tolist() == [
        "Compute Bound",
        "Memory-Bandwidth Bound",
    ]


def test_derating_scales_peaks_and_tiers():
    results = run([1e12, 0], [0, 1e9], machine=replace(ROUND, sustained_compute=0.5, sustained_bandwidth=0.8))
    assert results.time == approx([2e-3, 1.25e-3])


@pytest.mark.parametrize(
    ("asked", "has", "used"),
    [
        ("fp4", "fp8 fp16", "fp8"),
        ("fp4", "fp16 int4", "fp16"),
        ("int4", "int8 fp16", "int8"),
        ("int8", "bf16 fp8", "bf16"),
        ("bf16", "fp16 tf32", "fp16"),
        ("fp16", "tf32 fp32", "tf32"),
        ("tf32", "fp32 fp64 fp16", "fp32"),
        ("fp32", "fp64 tf32", "fp64"),
        ("fp64", "fp64_tensor fp32", "fp64_tensor"),
        ("fp64_tensor", "fp64", "fp64"),
    ],
)
def test_a_precision_falls_back_and_says_so(asked, has, used):
    machine = replace(ROUND, peaks={name: 1e15 if name == used else 7e15 for name in has.split()})
    results = run(1e12, 0, precision=asked, machine=machine)
    assert results.time[0] == approx(1e-3)
    assert "peak is used" in remarks(results)[0][0]


def test_with_no_precision_left_only_a_copy_can_run():
    results = run([1e12, 0], 1e9, precision="fp64")
    assert results.status.tolist() == [Status.CANNOT_RUN, Status.COUNTS]
    assert "cannot run on Round" in problem(results, 0)


def test_a_missing_cache_is_ignored_and_a_missing_link_is_a_problem():
    results = run(1e9, {"memory": [1e9, 1e9, None], "l1": [1e15, None, 1e9], "host": [None, 1, None]})
    assert results.status.tolist() == [Status.COUNTS, Status.CANNOT_RUN, Status.NO_BYTES]
    assert results.time[0] == approx(1e-3)
    assert "L1 traffic is ignored" in remarks(results)[0][0]
    assert "Host link" in problem(results, 1)


def test_a_tier_of_the_users_own():
    machine = replace(ROUND, tiers={**ROUND.tiers, "disk": Tier("NVMe", 1e9)})
    assert run(0, {"disk": 1e9}, machine=machine).verdict[0] == "NVMe Bound"


@pytest.mark.parametrize(
    ("operation", "devices", "stride", "inside", "outside"),
    [
        ("all-reduce", 8, 1, 1.5, 0.25),
        ("all-gather", 8, 1, 0.75, 0.125),
        ("reduce-scatter", 8, 2, 0.5, 0.375),
        ("all-to-all", 8, 1, 0.375, 0.5),
        ("broadcast", 4, 1, 1, 0),
        ("broadcast", 8, 1, 1, 0.25),
        ("broadcast", 2, 4, 0, 1),
        ("send", 2, 4, 0, 1),
        ("all-reduce", 6, None, 1.5, 0.25),
    ],
)
def test_collectives_split_over_domains_of_four(operation, devices, stride, inside, outside):
    moved = run(operation=operation, payload=1, devices=devices, stride=stride).moved
    assert (moved["scaleup"][0], moved["scaleout"][0]) == approx((inside, outside))


def test_with_no_other_link_a_collective_takes_the_host_link():
    machine = replace(ROUND, tiers={"memory": Tier("GDDR", 1e12), "host": Tier("PCIe 5", 1e10)})
    results = run(operation="all-reduce", payload=1e9, devices=2, machine=machine)
    assert (results.verdict[0], results.time[0]) == ("PCIe 5 Bound", approx(0.1))


def test_a_domain_of_unknown_size_is_not_guessed():
    results = run(operation="all-reduce", payload=1e9, devices=64, machine=replace(ROUND, domain=None))
    assert "devices per scale-up domain" in problem(results, 0)


@pytest.mark.parametrize(("overlap", "time"), [(0, 10e-3), (0.5, 8e-3), (1, 6e-3)])
def test_overlap_energy_and_cost(overlap, time):
    total = totals(run([2e12, 0], {"memory": 0, "scaleup": [0, 4e8]}, count=[3, 1]), overlap, devices=2)
    assert (total.time, total.time_overlapped) == approx((time, 6e-3))
    assert (total.energy, total.cost) == approx((time * 1000, time * 0.002))


def test_a_measurement_above_the_roof_is_flagged_and_not_clamped():
    results = run(1e9, 2e9, measured_time=1e-3, count=10)
    assert (results.share_of_roof[0], results.headroom[0]) == approx((2, -10e-3))
    assert "served from cache" in remarks(results)[0][0]


def test_on_another_machine_only_the_achieved_rate_stands():
    results = replace(run(1e9, 2e9, measured_time=4e-3), measured_here=False)
    assert results.achieved[0] == approx(2.5e11)
    assert np.isnan([results.share_of_roof[0], results.headroom[0]]).all()


def test_the_usual_precision():
    cpu = replace(ROUND, kind="cpu", peaks={"bf16": 1, "fp64": 1})
    assert [cpu.usual_precision, EXAMPLE_MACHINE.usual_precision] == ["fp64", "bf16"]
    assert replace(ROUND, peaks={"fp32": 1, "fp16": 1}).usual_precision == "fp16"
