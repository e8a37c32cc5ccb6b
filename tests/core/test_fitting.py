"""The fit finds the figures that made the times."""

import numpy as np
from pytest import approx

from roofline_gui.core.fitting import KernelFit, errors, fit_collective, fit_kernel


def spread(seed, count=300):
    return 10 ** np.random.default_rng(seed).uniform(-7, -2, count)


def test_a_kernel_s_figures_are_found_through_noise_and_faulty_timings():
    compute, memory = spread(1), spread(2)
    measured = 12e-6 + np.sqrt((compute / 0.45) ** 2 + (memory / 0.9) ** 2)
    measured *= np.random.default_rng(3).lognormal(0, 0.05, len(measured))
    measured[::20] *= 50
    assert fit_kernel(compute, memory, measured) == approx((12e-6, 0.45, 0.9), rel=0.04)


def test_a_collective_s_figures_are_found():
    devices, link = np.resize([2.0, 4.0, 8.0], 300), spread(4) / 100
    measured = 2e-6 + 1e-6 * devices + link / 0.6 + np.sqrt(30e-6 * link)
    assert fit_collective(devices, link, measured) == approx((2e-6, 1e-6, 0.6, 30e-6), rel=0.03)


def test_no_efficiency_passes_one_and_an_unmeasured_figure_stays():
    memory = spread(5)
    fit = fit_kernel(0 * memory, memory, 3e-6 + memory / 1.2, KernelFit(1e-6, 0.33, 0.5))
    assert (fit.compute, fit.memory) == approx((0.33, 1.0))


def test_one_measurement_is_met():
    compute, memory = np.array([1e-3]), np.array([1e-5])
    assert fit_kernel(compute, memory, np.array([4e-3])).time(compute, memory) == approx(4e-3, rel=0.01)


def test_errors_are_shares_of_the_measured_time():
    assert errors(100 + np.arange(11.0) * np.resize([1, -1], 11), np.full(11, 100.0)) == approx((0.05, 0.09))
