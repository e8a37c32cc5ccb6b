"""Timing a function of the user's own."""

import statistics
import sys
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

_SHORTEST_BATCH_S = 0.002
"""Quicker calls are timed several at once, so that reading the clock and waiting for a device do not count."""
_LEAST_BATCHES = 3
_MOST_RESULTS = 16
"""Looking through a long list that the function returns would add to its time."""


class Timing(NamedTuple):
    seconds: float
    """Of one call: the median over the batches, which one interruption does not move."""
    calls: int
    """How many were timed, after the warm-up."""


def time_calls(function: Callable[[], object], seconds: float) -> Timing:
    """Warm up for a fifth of `seconds` and at least two calls. Then repeat for `seconds`, and at least three times."""

    def batch(size: int) -> float:
        start = perf_counter()
        for _ in range(size):
            result = function()
        _wait_for(result)
        return perf_counter() - start

    # The first call may compile or load something, so it says nothing of how long the others take.
    batch(1)
    size, warmed = 1, 0.0
    while (took := batch(size)) < _SHORTEST_BATCH_S or warmed + took < seconds / 5:
        size, warmed = size * 2 if took < _SHORTEST_BATCH_S else size, warmed + took
    samples, spent = list[float](), 0.0
    while spent < seconds or len(samples) < _LEAST_BATCHES:
        spent += (took := batch(size))
        samples.append(took / size)
    return Timing(statistics.median(samples), size * len(samples))


def _wait_for(result: object) -> None:
    """JAX and PyTorch return before a device has done the work. Neither is imported for this."""
    for each in result[-_MOST_RESULTS:] if isinstance(result, tuple | list) else [result]:
        if callable(wait := getattr(each, "block_until_ready", None)):
            wait()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.synchronize()
