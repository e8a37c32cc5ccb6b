import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from roofline_gui.core import Kernels, evaluate
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.progress import Cancelled
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.measure import child, runner
from roofline_gui.measure.calls import Call, Timed, elementwise_calls, product_calls
from roofline_gui.measure.plan import REPEATS, make_plan
from tests.measuring import GIB, KIB, MIB, computer, measurement


def sizes(system, threads):
    probes = make_plan(system, threads).probes
    return {p.role: p.size for p in probes if p.role and p.threads == threads and p.pattern == "read"}


def test_each_working_set_fits_its_level_and_overflows_the_one_below():
    found = sizes(computer(), 4)
    assert found["l1"] <= 16 * KIB and 64 * KIB <= found["l2"] <= MIB / 2 and 2 * MIB <= found["l3"] <= 8 * MIB
    assert 4 * found["memory"] >= 7.9 * 68 * MIB


def test_a_shared_cache_that_is_too_small_for_all_threads_gets_no_roof():
    system = computer(cores=32, l2=2 * MIB, l3=32 * MIB)
    assert "l3" in sizes(system, 1) and "l3" not in sizes(system, 32)
    assert make_plan(system, 32).notes[0].startswith("L3 has no roof on 32 threads")


def test_it_keeps_to_a_quarter_of_free_memory_and_says_when_that_is_little():
    plan = make_plan(computer(free=GIB / 2), 4)
    assert max(p.size * p.threads for p in plan.probes) == 128 * MIB and "Too little memory" in plan.notes[0]


def test_unknown_caches_are_not_guessed():
    system = computer()._replace(caches=())
    assert list(sizes(system, 4)) == ["memory"] and "cache sizes" in make_plan(system, 4).notes[0]


@pytest.mark.parametrize("cores", [1, 4, 128])
def test_the_time_does_not_grow_with_the_computer(cores):
    assert 14 <= REPEATS * sum(probe.seconds for probe in make_plan(computer(cores), cores).probes) <= 20


@pytest.mark.parametrize("size", [4 * KIB, 180 * KIB, 32 * MIB, 100 * MIB])
def test_a_read_counts_the_bytes_that_it_multiplies(monkeypatch, size):
    products, real = [], np.vecdot
    monkeypatch.setattr(np, "vecdot", lambda *a, **k: products.append(real(*a, **k).copy()))
    step = child.read_step(np.ones(size // 8))
    counted = sum(step() for _ in range(3))
    assert counted == 16 * sum(result.sum() for result in products) >= 0.99 * size
    assert min(result.size for result in products) > 500


def test_a_copy_counts_both_directions_and_a_product_two_flops_for_a_multiply_add():
    data = np.arange(8.0)
    assert child.copy_step(data)() == 64 and data.tolist() == [0, 1, 2, 3] * 2
    assert child.product_step("fp32", order=10)() == 2000


def test_the_machine_takes_the_best_repeat_and_labels_each_roof():
    machine = measurement().machine()
    assert (machine.name, machine.usual_precision) == ("Acme Z1 (measured, 4 threads)", "fp64")
    assert machine.peaks == {"fp64": 200e9, "fp32": 400e9}
    assert {tier.label: tier.bandwidth for tier in machine.tiers.values()} == {
        "L1 read, 4 threads": 800e9,
        "L2 read, 4 threads": 400e9,
        "L3 read, 4 threads": 200e9,
        "Memory copy, 4 threads": 48e9,
    }
    assert machine.ceilings == {"FP64 matmul, 1 thread": 50e9}
    assert machine.bandwidth_ceilings == {"Memory read, 4 threads": 40e9, "Memory read, 1 thread": 10e9}
    assert all(source.basis == "measured" and "spread 10.0%" in source.note for source in machine.sources.values())
    assert measurement().machine(1).peaks == {"fp64": 50e9, "fp32": 100e9}


def test_a_busy_computer_is_reported_and_recorded():
    assert not measurement().warnings
    assert "Other work took 40%" in measurement(cpu_share=0.6).machine().note


@pytest.fixture
def small(monkeypatch):
    """Keeps a real measurement short."""
    system = computer(cores=1, l2=128 * KIB, l3=MIB, free=64 * MIB)
    monkeypatch.setattr(runner, "this_system", lambda: system)


def test_the_command_measures_and_saves(cli, small, tmp_path):
    run = cli("measure", "--seconds", 0.1, "--json", "--save", "--name", "Desk", "-o", tmp_path / "desk.toml")
    assert set(run.json["peaks"]) == {"fp64", "fp32"} and set(run.json["tiers"]) == {"l1", "l2", "l3", "memory"}
    assert all(len(reading["repeats"]) == REPEATS and reading["best"] > 0 for reading in run.json["readings"])
    assert find_machine("desk").peaks == find_machine(tmp_path / "desk.toml").peaks == run.json["peaks"]
    assert find_machine("desk").sources["peak.fp64"].basis == "measured"
    assert find_machine("desk").sources["expected.gemm_32.error"].basis == "measured"


def test_a_frozen_program_runs_itself(small, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    program, *arguments = runner.child_command()
    assert program == sys.executable
    monkeypatch.setattr(runner, "child_command", lambda: [program, Path(__file__).parents[2] / "main.py", *arguments])
    shares = []
    assert runner.measure(shares.append, seconds=0.1).machine().ridge_point() > 0
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)


def test_cancel_ends_the_child(small, monkeypatch):
    started, real = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(real(*a, **k)) or started[-1])

    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        runner.measure(cancel, seconds=3600)
    assert started[0].poll() not in (None, 0)


def test_a_child_that_dies_is_reported(small, monkeypatch):
    monkeypatch.setattr(runner, "child_command", lambda: [sys.executable, "-c", "raise MemoryError('none left')"])
    with pytest.raises(RooflineError, match="failed: MemoryError: none left"):
        runner.measure()


def test_products_calibrate_their_own_thread_count_and_elementwise_calls_both():
    """Each product at half its peak, and every other call at 5 GB/s; all after 1 µs."""
    products = [(call, threads) for call in product_calls()[:14] for threads in (1, 4)]
    timings = [Timed(c, n, 1e-6 + c.flops / (n * {"fp64": 25e9, "fp32": 50e9}[c.precision])) for c, n in products]
    timings += [Timed(call, 1, 1e-6 + call.bytes / 5e9) for call in elementwise_calls(GIB)]
    measured = replace(measurement(), timings=tuple(timings))
    unseen = Kernels.of([2e9, 1e8], [24e6, 2.4e9], kind=["gemm", "elementwise"])
    for threads, product in ((1, 0.08), (4, 0.02)):
        assert evaluate(unseen, measured.machine(threads)).expected_time == pytest.approx([product, 0.48], rel=0.06)
    assert "fitted to 26 numpy" in measured.calibration_text() and not measurement().machine().expected


def test_a_call_counts_what_it_touches():
    for call, flops in ((Call("matmul", "fp32", 2, 3, 5), 60), (Call("add", "fp64", 7), 7)):
        prepared = call.prepared()
        assert prepared() is prepared.args[-1]
        assert (call.flops, call.bytes) == (flops, sum(array.nbytes for array in prepared.args))
