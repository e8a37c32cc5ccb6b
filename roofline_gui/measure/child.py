"""The timed loops. They run in a process of their own, whose BLAS has been told how many threads to start."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from timeit import timeit
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roofline_gui.measure.calls import Call
from roofline_gui.measure.plan import COPY, READ, REPEATS, Probe

Step = Callable[[], int]
"""Makes one numpy call, and returns the FLOPs or bytes that it counts for."""

MATRIX_ORDER = 1024
_ROW = 2048
_LEAST_ROWS = 512
"""numpy lets go of the GIL only for a call with more than 500 results. With fewer, the threads would take turns."""
_CALL_BYTES = 2**25
_SHORTEST_BATCH_S = 1e-4


def product_step(precision: str, order: int = MATRIX_ORDER) -> Step:
    dtype = {"fp64": np.float64, "fp32": np.float32}[precision]
    a, b, c = np.random.default_rng(0).random((3, order, order)).astype(dtype)

    def step() -> int:
        np.matmul(a, b, out=c)
        return 2 * order**3

    return step


def read_step(data: NDArray[np.float64]) -> Step:
    """A dot product of the two halves of `data`. Small data is repeated inside a call; large takes several."""
    row = min(_ROW, len(data) // 2)
    halves = data[: len(data) // (2 * row) * 2 * row].reshape(2, -1, row)
    if data.nbytes <= _CALL_BYTES:
        repeats = max(_CALL_BYTES // data.nbytes, -(-_LEAST_ROWS // halves.shape[1]))
        parts = [np.broadcast_to(halves[:, None], (2, repeats, *halves.shape[1:]))]
    else:
        parts = [part[:, None] for part in np.array_split(halves, data.nbytes // _CALL_BYTES, axis=1)]
    turns = cycle([(*part, np.empty(part.shape[1:3])) for part in parts])

    def step() -> int:
        x, y, out = next(turns)
        # In any other order numpy may run the repeats innermost, and one row would stay in the first cache.
        np.vecdot(x, y, out=out, order="C")
        return int(x.size + y.size) * data.itemsize

    return step


def copy_step(data: NDArray[np.float64]) -> Step:
    """Bytes read and bytes written both count, as in STREAM."""
    source, target = data[: len(data) // 2 * 2].reshape(2, -1)

    def step() -> int:
        np.copyto(target, source)
        return int(source.nbytes + target.nbytes)

    return step


def _filled(size: int) -> NDArray[np.float64]:
    """Aligned to a page. Untouched memory would all be one page of zeros, which any cache holds."""
    data = np.ones(size // 8 + 512)
    start = -data.ctypes.data % 4096 // 8
    return data[start : start + size // 8]


class _Worker:
    """A thread that stays on one core, with memory that it touched first and is therefore near it."""

    def __init__(self, index: int, cpu: int, probes: list[Probe]) -> None:
        self.thread = ThreadPoolExecutor(1)
        self._steps = self.thread.submit(self._prepare, cpu, [probe for probe in probes if probe.threads > index])

    @staticmethod
    def _prepare(cpu: int, probes: list[Probe]) -> dict[Probe, Step]:
        if sys.platform == "linux":
            with suppress(OSError):
                os.sched_setaffinity(0, {cpu})
        data = _filled(max(probe.size for probe in probes))
        makers = {READ: read_step, COPY: copy_step}
        products = {pattern: product_step(pattern) for pattern in {p.pattern for p in probes} - makers.keys()}
        return {p: products.get(p.pattern) or makers[p.pattern](data[: p.size // 8]) for p in probes}

    def wait(self) -> None:
        self._steps.result()

    def run(self, probe: Probe, barrier: threading.Barrier, start: list[float]) -> tuple[float, float]:
        """Its rate since the common start, and the share of that time for which it had its core."""
        step, done = self._steps.result()[probe], 0
        try:
            if probe.pattern == READ:
                step()
        finally:
            barrier.wait()
        used = time.thread_time()
        while not done or time.perf_counter() - start[0] < probe.seconds:
            done += step()
        elapsed = time.perf_counter() - start[0]
        return done / elapsed, (time.thread_time() - used) / elapsed


def _timed(probe: Probe, workers: list[_Worker]) -> dict[str, Any]:
    start: list[float] = []
    barrier = threading.Barrier(probe.threads, lambda: start.append(time.perf_counter()))
    running = [worker.thread.submit(worker.run, probe, barrier, start) for worker in workers[: probe.threads]]
    rates, shares = zip(*(future.result() for future in running), strict=True)
    return {"rate": sum(rates), "cpu_share": sum(shares) / len(shares)}


def _shortest(call: Callable[[], object], seconds: float) -> float:
    """The time of a call in the best of many short batches, since whatever disturbs one only slows it."""
    call()
    end, size, times = time.perf_counter() + seconds, 1, list[float]()
    while len(times) < 2 or time.perf_counter() < end:
        took = timeit(call, number=size)
        times.append(took / size)
        size *= 2 if took < _SHORTEST_BATCH_S else 1
    return min(times)


def serve() -> int:
    """Read a plan from standard input, and print a line of JSON for each call, or each repeat of each probe."""
    plan = json.loads(sys.stdin.readline())
    if "calls" in plan:
        for fields in plan["calls"]:
            print(json.dumps({"seconds": _shortest(Call(*fields).prepared(), plan["seconds"])}), flush=True)
        return 0
    probes = [Probe(*fields) for fields in plan["probes"]]
    workers = [_Worker(index, cpu, probes) for index, cpu in enumerate(plan["cores"])]
    for worker in workers:
        worker.wait()
    # A probe's repeats are spread over the whole run, so that a busy moment spoils at most one of them.
    for _ in range(REPEATS):
        for index, probe in enumerate(probes):
            print(json.dumps({"probe": index, **_timed(probe, workers)}), flush=True)
    return 0
