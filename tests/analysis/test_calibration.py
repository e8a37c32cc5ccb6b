import math
from dataclasses import replace

import numpy as np
import pytest

from roofline_gui.analysis.calibration import fit_to_rows, scale_to_step
from roofline_gui.core import Kernels, Machine, Tier, evaluate
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.workload import totals

# A microsecond is 1e8 FLOP, 1e6 bytes of memory, or 1e5 bytes on the link.
BARE = Machine("Bare", {"bf16": 1e14}, {"memory": Tier("HBM", 1e12), "scaleup": Tier("Link", 1e11)}, domain=8)
OLD = {"launch": 4e-6, "compute": 0.8, "bandwidth": 0.9, "error": 0.3}
PRESET = replace(
    BARE,
    expected={f"{kind}.{name}": value for kind in ("general", "gemm") for name, value in OLD.items()},
    borrowed_from={"gemm": "Other", "general": "Other"},
)
GRID = [(c, m) for c in (0.1, 3, 100, 3000) for m in (0.2, 5, 80, 2000)]


def rows(sizes, machine=PRESET, microseconds=lambda c, m: 10 + math.hypot(c / 0.5, m / 0.6), **others):
    """From the microseconds of compute and memory at data-sheet rates."""
    compute, memory = np.array(sizes, float).T
    measured = [microseconds(*size) * 1e-6 for size in sizes]
    return evaluate(
        Kernels.of(compute * 1e8, memory * 1e6, **{"kind": "gemm", "measured_time": measured, **others}), machine
    )


def figures(calibration, profile="gemm"):
    return {key.split(".")[1]: v for key, v in calibration.machine.expected.items() if key.startswith(f"{profile}.")}


@pytest.mark.parametrize("machine", [BARE, PRESET, replace(PRESET, sustained_compute=0.7, sustained_bandwidth=0.7)])
def test_it_finds_the_figures_that_made_the_times(machine):
    found = fit_to_rows(rows(GRID, machine), "of a test")
    assert figures(found) == pytest.approx({"launch": 1e-5, "compute": 0.5, "bandwidth": 0.6, "error": 0.05}, rel=0.02)
    assert rows([(40, 36)], found.machine).expected_time[0] == pytest.approx(110e-6, rel=0.01)
    assert found.from_ceiling is (machine is BARE) and "gemm" not in found.machine.borrowed_from
    assert str(found.machine.sources["expected.gemm.launch"]) == "Measured: fitted to 16 sizes of a test"


def test_one_faulty_time_does_not_carry_the_fit():
    results = rows(GRID, microseconds=lambda c, m: (10 + math.hypot(c / 0.5, m / 0.6)) * (30 if c + m == 105 else 1))
    assert figures(fit_to_rows(results, ""))["compute"] == pytest.approx(0.5, rel=0.05)


def test_what_the_rows_cannot_tell_stays_as_it_was():
    found = fit_to_rows(rows([(3000, 10)] * 20), "")
    assert figures(found) == OLD | {"compute": pytest.approx(0.5, rel=0.01)}
    assert figures(found, "general") == OLD and found.machine.borrowed_from == {"general": "Other"}
    assert found.notes[0] == "GEMM: the rows cannot tell the launch and share of bandwidth, which stay as they were."
    assert (found.kinds[0].sizes, found.kinds[0].held_out) == (1, None)


def test_an_old_figure_that_the_rows_contradict_does_not_stay():
    found = fit_to_rows(rows([(0, 1), (0, 10), (0, 100)], microseconds=lambda c, m: m / 0.6), "")
    assert figures(found)["launch"] < OLD["launch"] / 20 and figures(found)["compute"] == OLD["compute"]


def test_one_row_moves_one_figure_though_all_three_bear_on_it():
    found = figures(fit_to_rows(rows([(4, 4)], microseconds=lambda c, m: 12), ""))
    assert sum(found[name] != OLD[name] for name in OLD) == 1


def test_a_share_from_small_kernels_alone_is_remarked():
    def notes(sizes):
        return " ".join(fit_to_rows(rows(sizes), "").notes)

    assert "GEMM: only small kernels" in notes([(0, 0.1), (0, 5), (0, 15)])
    assert "only small kernels" not in notes([(0, 0.1), (0, 5), (0, 1500)])


def test_the_range_follows_the_error_on_rows_held_out():
    random = np.random.default_rng(0)
    sizes = np.exp(random.uniform(0, 8, (400, 2))).tolist()
    noisy = rows(sizes, microseconds=lambda c, m: (10 + math.hypot(c / 0.5, m / 0.6)) * math.exp(random.normal(0, 0.1)))
    found = fit_to_rows(noisy, "")
    assert figures(found)["error"] == pytest.approx(math.exp(1.282 * 0.1) - 1, rel=0.15)  # a normal's middle 80%
    assert not np.allclose(found.kinds[0].held_out, found.kinds[0].after, rtol=1e-3)


def test_figures_stay_where_a_fit_does_worse_on_rows_held_out():
    """The old figures meet the rows but for noise, which is all that a fit can learn."""
    noise, sizes = iter([1.2, 1 / 1.2] * 4), [(1000 * 2**n, 0) for n in range(8)]
    found = fit_to_rows(rows(sizes, microseconds=lambda c, m: (4 + c / 0.8) * next(noise)), "")
    assert figures(found) == OLD | {"error": 0.2} and list(found.kinds[0].fitted) == ["error"]
    assert found.kinds[0].held_out == pytest.approx(found.kinds[0].before)
    assert found.notes[0].startswith("GEMM: a fit did worse on rows held out")


def test_a_machine_with_no_figures_gets_general_ones_and_no_invented_launch():
    found = fit_to_rows(rows([(1, 3000)], BARE, lambda c, m: 6000), "")
    assert figures(found) == figures(found, "general") == pytest.approx({"bandwidth": 0.5, "error": 0.5}, rel=0.01)
    assert "an unknown cost is taken as none" in found.notes[0]


def test_collectives_are_fitted_apart():
    devices, link = np.array([(n, w) for n in (2, 4, 8) for w in (0.01, 1, 30, 1000, 1e5)]).T
    times = (5 + devices + link / 0.8 + np.sqrt(20 * link)) * 1e-6
    payload = link * 1e5 * devices / (2 * (devices - 1))
    kernels = Kernels.of(operation="all-reduce", payload=payload, devices=devices, measured_time=times)
    found = fit_to_rows(evaluate(kernels, PRESET), "")
    wanted = {"launch": 5e-6, "per_device": 1e-6, "ramp": 2e-5, "bandwidth": 0.8, "error": 0.05}
    assert figures(found, "all_reduce") == pytest.approx(wanted, rel=0.05) and figures(found) == OLD


def test_rows_that_would_mislead_are_left_out_or_remarked():
    results = rows([(3000, 1), (2000, 1), (1, 50)], undercounted=[0, 1, 0], measured_time=[6e-3, 1, 1e-5])
    notes = " ".join(fit_to_rows(results, "").notes)
    assert "Not fitted: 1 measured row" in notes and "no expected time can follow: 1 row" in notes
    with pytest.raises(RooflineError, match="No row can be fitted"):
        fit_to_rows(rows([(1, 1)], undercounted=True), "")


def test_a_step_scales_every_kind_alike():
    found = scale_to_step(rows([(80, 0), (0, 90)]), totals, 416e-6, "")  # 2 × (4 + 100) µs before
    assert found.step == pytest.approx((208e-6, 416e-6))
    for profile in ("gemm", "general"):
        assert figures(found, profile) == pytest.approx(
            {"launch": 8e-6, "compute": 0.4, "bandwidth": 0.45, "error": 0.3}
        )


def test_a_step_is_met_where_a_share_stops_at_the_roof_and_refused_beyond():
    results = rows([(80, 0), (0, 90)])
    found = scale_to_step(results, totals, 174e-6, "")
    assert figures(found) == pytest.approx({"launch": 2e-6, "compute": 1, "bandwidth": 1, "error": 0.3}, rel=1e-4)
    assert "stopped at 100%" in found.notes[-1]
    with pytest.raises(RooflineError, match="the best case is 170 µs"):
        scale_to_step(results, totals, 100e-6, "")


def test_a_step_gives_a_machine_with_no_figures_one_flat_share():
    found = scale_to_step(rows([(80, 0), (0, 20)], BARE), totals, 400e-6, "")
    assert figures(found, "general") == pytest.approx({"bandwidth": 0.25, "error": 0.5}) and found.from_ceiling
