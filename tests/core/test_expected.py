"""The expected time, against figures worked out by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from roofline_gui.core import Kernels, Machine, RooflineError, Tier, evaluate, totals
from roofline_gui.core.kinds import KINDS
from roofline_gui.core.totals_of_each import TotalsOfEach
from roofline_gui.document import expected_remarks
from roofline_gui.formats import machine_toml

US = 1e-6


def profile(name, **figures):
    return {f"{name}.{key}": value for key, value in figures.items()}


MACHINE = Machine(
    "Round",
    {"bf16": 1e12, "fp8": 1e12, "fp32": 1e12},
    {
        "memory": Tier("HBM", 1e12),
        "l2": Tier("L2", 2e12),
        "host": Tier("PCIe", 1e10),
        "scaleup": Tier("Link", 1e11),
        "scaleout": Tier("Net", 1e10),
    },
    domain=4,
    expected=profile("general", launch=10 * US, compute=0.25, bandwidth=0.25, error=1.0)
    | profile("gemm", launch=4 * US, compute=0.5, bandwidth=0.8, error=0.25)
    | profile("gemm_8", launch=8 * US, compute=0.5, bandwidth=0.8, error=0.3)
    | profile("collective", launch=5 * US, per_device=1 * US, ramp=4 * US, bandwidth=0.5, error=0.5),
)
# 15 µs of compute and 32 µs of memory. At a GEMM's shares they are 30 and 40 µs, whose root is 50.
WORK = {"flops": 15e6, "bytes": 32e6}
# 100 µs on the link: 5 + 2 × 1 + 100 / 0.5 + √(4 × 100) = 227 µs.
REDUCE = {"operation": "all-reduce", "payload": 1e7, "devices": 2}


def one(machine=MACHINE, **row):
    return evaluate(Kernels.of(**row), machine)


def table(*rows):
    keys = {key for row in rows for key in row}
    return Kernels.of(**{key: [row.get(key) for row in rows] for key in keys})


def test_a_kernel_takes_its_launch_and_the_root_of_its_two_times():
    results = one(**WORK, kind="GEMM")
    assert results.expected_time[0] == approx(54 * US)
    split = {part: column[0] / US for part, column in results.expected_split.items()}
    assert split == approx({"compute": 18, "memory": 32, "links": 0, "launch": 4})
    assert totals(results).expected_range == approx((43.2 * US, 67.5 * US))
    assert one(**WORK, kind="gemm", launch="shared").expected_time[0] == approx(50 * US)
    assert one(**WORK, kind="gemm", measured_time=108 * US).measured_over_expected[0] == approx(2)


def test_an_operation_makes_a_row_a_collective():
    assert one(**REDUCE, kind=["", "gemm", "custom_collective"]).expected_time == approx([227 * US] * 3)


@pytest.mark.parametrize(
    ("kind", "precision", "time", "error"),
    [
        ("gemm", "fp8", 58, 0.3),
        ("gemm", "fp4", 58, 1.0),
        ("gemm", "fp32", 54, 1.0),
        ("norm", "bf16", 10 + math.hypot(60, 128), 1.0),
        ("", "bf16", 10 + math.hypot(60, 128), 1.0),
    ],
)
def test_a_missing_width_or_kind_takes_a_stand_in_and_the_widest_range(kind, precision, time, error):
    results = one(**WORK, kind=kind, precision=precision)
    assert (results.expected_time[0], results.expected_error[0]) == approx((time * US, error))


def test_a_derating_counts_only_where_it_goes_beyond_the_shares():
    assert one(replace(MACHINE, sustained_bandwidth=0.9), **WORK, kind="gemm").expected_time[0] == approx(54 * US)
    slow = one(replace(MACHINE, sustained_compute=0.2), **WORK, kind="gemm")
    assert slow.expected_time[0] == approx((4 + 85) * US)


@pytest.mark.parametrize(
    ("overlap", "launch", "time"), [(0, "", 767), (1, "", 545), (0.5, "", 656), (0, "hidden", 545)]
)
def test_links_run_behind_the_rest_where_they_are_hidden_or_overlap(overlap, launch, time):
    results = evaluate(table({**WORK, "kind": "gemm", "count": 10}, {**REDUCE, "launch": launch}), MACHINE)
    total = totals(results, overlap)
    assert total.expected_time == approx(time * US)
    assert total.expected_split["links"] == approx((time - 545) * US, abs=1e-15)
    (each := TotalsOfEach(results.machine, 1)).add(results)
    assert each.totals(np.array([overlap]), np.ones(1)).expected_time == approx([time * US])


def test_hidden_links_still_take_their_time():
    results = evaluate(table({**WORK, "kind": "gemm"}, {**REDUCE, "launch": "hidden"}), MACHINE)
    assert totals(results).expected_time == approx(222 * US)


@pytest.mark.parametrize("seed", range(20))
def test_it_never_beats_the_ceiling_and_its_parts_add_up(seed):
    random, n = np.random.default_rng(seed), 200

    def sizes():
        return np.where(random.random(n) < 0.3, 0, 10 ** random.uniform(0, 12, n))

    kernels = Kernels.of(
        sizes(),
        {role: sizes() for role in ("memory", "l2", "host")},
        kind=random.choice(["", *KINDS], n),
        launch=random.choice(["", "shared", "hidden"], n),
        operation=random.choice(["", "", "all-reduce", "send"], n),
        payload=sizes(),
        devices=random.integers(1, 20, n),
        count=random.integers(0, 4, n),
    )
    perfect = {key: 1.0 for key in MACHINE.expected if key.endswith(("compute", "bandwidth"))} if seed % 2 else {}
    derated = dict(zip(("sustained_compute", "sustained_bandwidth"), random.uniform(0.1, 1.2, 2), strict=True))
    machine = replace(MACHINE, expected=MACHINE.expected | perfect, latency=10 ** random.uniform(-7, 0), **derated)
    results = evaluate(kernels, machine)
    total = totals(results, random.random())
    assert (results.expected_time >= results.time).all()
    assert sum(results.expected_split.values()) == approx(results.expected_time)
    assert total.time <= total.expected_range[0] <= total.expected_time <= total.expected_range[1]
    assert sum(total.expected_split.values()) == approx(total.expected_time)


def test_a_long_table_adds_up_over_its_blocks():
    results = one(
        flops=np.full(40_000, 15e6), bytes=32e6, kind=["gemm", "gemm"] * 20_000, launch=["", "shared"] * 20_000
    )
    assert totals(results).expected_time == approx(20_000 * 104 * US)
    assert totals(results, rows=np.arange(1, 40_000, 2)).expected_time == approx(20_000 * 50 * US)


@pytest.mark.parametrize(
    ("changes", "row", "words"),
    [
        ({"expected.gemm.compute": 1.1}, {}, "'GEMM: share of peak' on Machines must be above 0% and at most 100%"),
        ({"expected.gemm.launch": -1.0}, {}, "'GEMM: launch' on Machines must be a number from 0 up"),
        ({"expected.gemm.error": None}, {}, "'GEMM: error' on Machines is blank"),
        ({}, {"kind": "matrix"}, "its Kind is none of general, gemm"),
        ({}, {"launch": "fused"}, "its Launch must be blank, shared or hidden"),
        ({f"expected.{key}": None for key in MACHINE.expected if "coll" in key}, REDUCE, "no figures for 'All-reduce'"),
    ],
)
def test_what_is_faulty_gives_no_number_and_says_why(changes, row, words):
    results = evaluate(table({**WORK, "kind": "gemm", **row}, WORK), MACHINE.with_figures(changes))
    assert np.isnan(results.expected_time).tolist() == [True, False]
    assert math.isnan(totals(results).expected_time) and totals(results).time > 0
    ((text, rows),) = expected_remarks.found(results)
    assert words in text and rows.tolist() == [True, False]


def test_a_machine_says_when_it_has_no_figures_or_borrowed_ones():
    bare = one(replace(MACHINE, expected={}), **WORK)
    assert np.isnan([bare.expected_time[0], totals(bare).expected_time]).all()
    assert "Calibrate" in expected_remarks.basis(bare)
    borrowing = replace(MACHINE, borrowed_from={"gemm": "H100"})
    assert "is borrowed from H100" in expected_remarks.basis(one(borrowing, **WORK, kind="gemm"))
    assert expected_remarks.basis(one(borrowing, **WORK)) is None


def test_a_machine_file_keeps_the_figures():
    back = machine_toml.parse(machine_toml.dumps(replace(MACHINE, borrowed_from={"gemm": "H100"})), "x").machine
    assert (back.expected, back.borrowed_from) == (approx(MACHINE.expected), {"gemm": "H100"})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[expected.gem]\nerror = "5%"', "Did you mean 'gemm'"),
        ('[expected.gemm]\nerror = "5%"', "expected.gemm.bandwidth is missing"),
        ('[expected.gemm]\nerror = "5%"\nbandwidth = "120%"', "at most 100%"),
        ("[expected.gemm]\nlaunch = 4", "expected.gemm.launch: 4 has no unit"),
        ("[expected]\nlaunch = 4", "a table for each kind"),
    ],
)
def test_a_machine_file_with_faulty_figures_is_refused(text, words):
    with pytest.raises(RooflineError, match=words):
        machine_toml.parse(machine_toml.dumps(replace(MACHINE, expected={})) + text, "x")
