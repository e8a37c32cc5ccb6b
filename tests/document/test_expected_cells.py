"""The expected time in a document: its cells, what-ifs, comparisons, sweeps and JSON."""

from dataclasses import replace

import pytest
from pytest import approx

from roofline_gui.analysis.comparison import compare
from roofline_gui.analysis.grids import Tone, comparison_rows
from roofline_gui.analysis.measures import EXPECTED
from roofline_gui.analysis.scenarios import WhatIf, add_what_if
from roofline_gui.analysis.steps import finish
from roofline_gui.analysis.sweep import SweepSetup, sweeping
from roofline_gui.core.machine import EXAMPLE_MACHINE
from roofline_gui.document.batch import Batch
from roofline_gui.document.edits import type_into
from roofline_gui.document.machine_edits import add_machine, pick_machine, set_figures
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import KERNELS, Parameter, Scenario, State, table_of
from roofline_gui.document.table import Table
from roofline_gui.document.totals_line import split_line, totals_line
from roofline_gui.formats.json_report import workload_json
from roofline_gui.formats.presets import with_sustained_figures
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula
from tests.core.test_expected import MACHINE
from tests.support import at

# Each launch is 4 µs + √(30² + 40²) µs.
STATE = State(
    kernels=Table.of({"flops": [0.015], "bytes.memory": [0.032], "kind": ["gemm"], "count": [Formula("=n")]}),
    parameters=table_of([Parameter("n", 1000.0)]),
    machines=(Scenario(MACHINE),),
).with_roles_listed()


def test_the_totals_are_on_summary_in_words_and_in_json():
    snapshot = evaluate(STATE)
    names = ("time", "low", "high", "compute", "memory", "links", "launch")
    assert [snapshot.named(f"workload_expected_{name}") for name in names] == approx([54, 43.2, 67.5, 18, 32, 0, 4])
    assert "at best 32.0 ms, expected 54.0 ms (likely 43.2 ms to 67.5 ms)." in totals_line(snapshot)
    assert split_line(snapshot.totals) == "Of the expected time: compute 33%, memory 59%, launch 7%."
    report = workload_json(snapshot)
    assert (report["kernels"][0]["kind"], report["kernels"][0]["expected_time"]) == ("gemm", approx(54e-6))
    assert report["total"]["expected_range"] == approx([0.0432, 0.0675])


def test_a_machine_with_no_figures_shows_none():
    snapshot = evaluate(pick_machine(STATE, EXAMPLE_MACHINE))
    total = workload_json(snapshot)["total"]
    assert (total["expected_time"], total["expected_range"], snapshot.named("workload_expected_time")) == (
        None,
        None,
        "",
    )
    assert "Expected time" not in snapshot.book.machines.index
    assert snapshot.value(at("A18")) is None


def test_a_what_if_follows_a_figure_that_is_typed_later():
    state = add_machine(add_what_if(evaluate(STATE), 0, WhatIf.HALF_BYTES), EXAMPLE_MACHINE)
    comparison = compare(evaluate(set_figures(state, 0, {"expected.gemm.launch": 10.0})))
    halved = 10 + (30**2 + 20**2) ** 0.5
    speedups = [outcome.expected_speedup for outcome in comparison.outcomes]
    assert speedups == approx([1, 60 / halved, float("nan")], nan_ok=True)
    assert "There is no expected time for Example accelerator. Calibrating gives one." in comparison.notes


@pytest.mark.parametrize("last", [3, 20])
def test_a_sweep_shows_it(last):
    sweep = finish(sweeping(evaluate(STATE), SweepSetup("n", f"1:{last}:1", "expected_time")))
    assert [point.read(EXPECTED) for point in sweep.series[0].points] == approx([54e-6 * n for n in sweep.values])


def test_many_configurations_are_worked_out_as_arrays():
    batch = Batch(STATE, [at("Parameters!B2")])
    (chunk,) = batch.over([0, 1000, 2000])
    assert batch.is_on_arrays
    assert chunk.named("workload_expected_time").numbers == approx([0, 54, 108])
    assert chunk.named("workload_expected_high").numbers == approx([0, 67.5, 135])


def test_the_calculator_has_it_unless_the_users_cells_stand_there():
    state = State(machines=STATE.machines, calculator={"flops": 15.0, "bytes.memory": 32.0})
    assert evaluate(state).value(at("B18")) == approx(0.01 + (60**2 + 128**2) ** 0.5)
    mine = evaluate(replace(state, free={at("A18")[1:]: "mine"}))
    assert (mine.value(at("A18")), mine.value(at("B18"))) == ("mine", None)


def test_a_kind_may_be_typed_in_any_spelling():
    address = Address(KERNELS, 1, evaluate(STATE).book.kernels.index["kind"])
    assert type_into(STATE, address, "Attention decode").kernels["kind"][0] == "attention_decode"


def test_compare_marks_the_machine_that_is_expected_to_be_fastest():
    # Twice the bandwidth is faster at best, but not with launches of 100 µs.
    other = MACHINE.with_figures({"bandwidth.memory": 2e12, "expected.gemm.launch": 100e-6})
    rows = {title.text: rest for title, *rest in comparison_rows(compare(evaluate(add_machine(STATE, other))))}
    assert [entry.text for entry in rows["Speed-up at best"]] == ["1.00×", "2.00×"]
    assert [entry.text for entry in rows["Expected speed-up"]] == ["1.00×", "0.397×"]
    assert [entry.tone for entry in (*rows["Expected time"], *rows["Time at best"])] == [Tone.BEST, *[Tone.PLAIN] * 3]


def test_published_sustained_rates_are_not_counted_twice():
    machine = with_sustained_figures(replace(MACHINE, achieved={"peak.bf16": 0.6e12, "bandwidth.memory": 0.9e12}))
    total = evaluate(pick_machine(STATE, machine)).totals
    assert (total.time, total.expected_time) == approx((0.032 / 0.9, 0.054))
