"""Measures this computer, then predicts numpy calls of sizes that the measurement did not time.

Run it on an idle computer. It prints each prediction, and the error beside that of the best case.
An argument is the number of threads, which is otherwise one for each core.
"""

import sys
from pathlib import Path
from time import perf_counter

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from roofline_gui.core import evaluate
from roofline_gui.core.display import format_quantity
from roofline_gui.core.fitting import errors
from roofline_gui.core.units import Kind
from roofline_gui.formats.plain_text import aligned
from roofline_gui.measure.calls import Call, as_kernels
from roofline_gui.measure.runner import measure, time_in_child

SECONDS = 0.1
CALLS = 16
"""In each group."""


def unseen_calls(cache_bytes: int) -> dict[str, list[Call]]:
    random = np.random.default_rng(0)

    def between(low: float, high: float) -> int:
        return int(np.exp(random.uniform(np.log(low), np.log(high))))

    def elementwise(least_bytes: float, most_bytes: float) -> list[Call]:
        kinds = [(f, p) for f in ("multiply", "subtract", "square", "absolute") for p in ("fp64", "fp32")] * CALLS
        return [Call(*kind, between(least_bytes, most_bytes) // Call(*kind, 1).bytes) for kind in kinds[:CALLS]]

    return {
        "products": [Call("matmul", p, *(between(10, 2500) for _ in "mnk")) for p in ("fp64", "fp32") * CALLS],
        "elementwise, tiny": elementwise(100, 8_000),
        "elementwise, in cache": elementwise(30_000, cache_bytes),
        "elementwise, from memory": elementwise(2 * cache_bytes, min(16 * cache_bytes, max(2**30, 3 * cache_bytes))),
    }


def main() -> None:
    start = perf_counter()
    measured = measure(threads=int(sys.argv[1]) if sys.argv[1:] else None)
    machine, threads = measured.machine(), measured.thread_counts[0]
    print(f"{machine.name}, measured in {perf_counter() - start:.0f} s.", *measured.warnings, sep="\n")
    print(measured.calibration_text(), end="\n\n")
    seen = {each.call for each in measured.timings}
    each = [["Call", "Measured", "Expected", "At best"]]
    summary = [["Error, median / 90th percentile", "Calls", "Expected", "At best", "In the likely range"]]
    for title, calls in unseen_calls(max((cache.size for cache in measured.system.caches), default=2**25)).items():
        calls = [call for call in calls if call not in seen]
        results = evaluate(as_kernels(time_in_child(calls, threads, SECONDS)), machine)
        columns = results.measured_time, results.expected_time, results.time
        for call, *times in zip(calls, *columns, strict=True):
            sides = "×".join(map(str, call[2 : 5 if call.is_product else 3]))
            each.append([f"{call.function} {call.precision} {sides}", *(format_quantity(t, Kind.TIME) for t in times)])
        inside = np.abs(np.log(results.measured_over_expected)) <= np.log1p(results.expected_error)
        missed = ("{:.0%} / {:.0%}".format(*errors(column, columns[0])) for column in columns[1:])
        summary.append([title, str(len(calls)), *missed, f"{(inside & ~results.above_roof).mean():.0%}"])
    print(aligned(each, left=(0,)), aligned(summary, left=(0,)), sep="\n\n")


if __name__ == "__main__":
    main()
