"""Fitting the figures of the expected time to measured times. Every time is in seconds.

The loss is on the logarithm of each time, so that a microsecond kernel counts as much as a long one. It grows only
linearly for a large miss, so that a few faulty timings cannot carry the fit.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_KNEE = 0.1
"""The miss, as a logarithm, beyond which the loss is linear."""
_PULL = 0.02
"""The weight of a figure's starting value, where a measurement has 1. It decides what the measurements leave open."""
_LEAST = 1e-12


class KernelFit(NamedTuple):
    """expected = launch + SQRT((compute time / compute)^2 + (memory time / memory)^2)"""

    launch: float = 5e-6
    compute: float = 0.7
    memory: float = 0.8

    def time(self, compute_time: Floats, memory_time: Floats) -> Floats:
        return self.launch + np.hypot(compute_time / self.compute, memory_time / self.memory)


class CollectiveFit(NamedTuple):
    """expected = launch + per_device × devices + link time / efficiency + SQRT(ramp × link time)"""

    launch: float = 4e-6
    per_device: float = 0.5e-6
    efficiency: float = 0.8
    ramp: float = 15e-6

    def time(self, devices: Floats, link_time: Floats) -> Floats:
        return self.launch + self.per_device * devices + link_time / self.efficiency + np.sqrt(self.ramp * link_time)


def fit_kernel(
    compute_time: Floats, memory_time: Floats, measured: Floats, start: KernelFit | None = None
) -> KernelFit:
    """The first two are at data-sheet rates. A figure that the measurements say nothing of stays as in `start`."""

    def predict(figures: Floats) -> Floats:
        return KernelFit(*figures).time(compute_time, memory_time)

    return KernelFit(*fit_figures(predict, measured, start or KernelFit(), (np.inf, 1.0, 1.0)))


def fit_collective(
    devices: Floats, link_time: Floats, measured: Floats, start: CollectiveFit | None = None
) -> CollectiveFit:
    def predict(figures: Floats) -> Floats:
        return CollectiveFit(*figures).time(devices, link_time)

    return CollectiveFit(*fit_figures(predict, measured, start or CollectiveFit(), (np.inf, np.inf, 1.0, np.inf)))


@np.errstate(all="ignore")
def fit_figures(
    predict: Callable[[Floats], Floats], measured: Floats, start: Sequence[float], most: Sequence[float]
) -> list[float]:
    """The positive figures, none above its `most`, with which `predict` comes nearest to the positive `measured`.

    It takes damped Gauss-Newton steps on the figures' logarithms, and reweights the measurements at each.
    """
    upper, target = np.log(most), np.log(measured)
    first = np.minimum(np.log(np.maximum(start, _LEAST)), upper)

    def misses(point: Floats) -> Floats:
        missed: Floats = np.log(predict(np.exp(point))) - target
        return missed

    def loss(point: Floats) -> float:
        return float(_robust(misses(point)).sum() + _PULL * _robust(point - first).sum())

    point, damping, unit = first, 1e-3, np.eye(len(first))
    for _ in range(200):
        missed, now = misses(point), loss(point)
        slopes = np.stack([(missed - misses(point - 1e-6 * each)) / 1e-6 for each in unit], axis=1)
        weighted, pull = slopes.T * _weight(missed), _PULL * _weight(point - first)
        gradient, curvature = weighted @ missed + pull * (point - first), weighted @ slopes + np.diag(pull)
        free = (point < upper) | (gradient > 0)
        while damping < 1e9:
            step = np.linalg.solve(curvature * np.outer(free, free) + damping * unit, -gradient * free)
            trial = np.minimum(point + np.clip(step, -1, 1), upper)
            if loss(trial) < now:
                break
            damping *= 10
        else:
            break
        point, damping = trial, max(damping / 10, 1e-9)
        if now - loss(point) < 1e-9 * now:
            break
    return [float(each) for each in np.exp(point)]


def _robust(missed: Floats) -> Floats:
    return _KNEE * (np.hypot(_KNEE, missed) - _KNEE)


def _weight(missed: Floats) -> Floats:
    return _KNEE / np.hypot(_KNEE, missed)


class Errors(NamedTuple):
    """Absolute errors, as shares of the measured time."""

    median: float
    p90: float


def errors(expected: Floats, measured: Floats) -> Errors:
    return Errors(*map(float, np.percentile(np.abs(expected / measured - 1), (50, 90))))
