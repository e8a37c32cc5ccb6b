"""What to measure: which working set stands for each cache level, and how the time is shared out."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from roofline_gui.core.display import counted
from roofline_gui.core.machine import CACHES, MEMORY
from roofline_gui.measure.system import System

READ, COPY = "read", "copy"
PRODUCTS = ("fp64", "fp32")
SECONDS = 20.0
REPEATS = 5

_PAGE = 4096
_LEAST_MEMORY = 2**29
_WEIGHTS = {"product": 12, "roof": 8, "curve": 1}
_TIMED_SHARE = 0.8
"""The rest goes on starting, on filling memory, and on the last call of each repeat."""


class Probe(NamedTuple):
    pattern: str
    """`read`, `copy`, or the precision of a matrix product."""
    threads: int
    size: int = 0
    """The working set of each thread, in bytes."""
    role: str | None = None
    """The tier whose roof it gives. None for a product, and for a point that is only on the curve."""
    seconds: float = 0.0
    """Of each repeat."""


class Plan(NamedTuple):
    cores: tuple[int, ...]
    probes: tuple[Probe, ...]
    notes: tuple[str, ...]


def _shares(system: System, threads: int) -> dict[int, list[float]]:
    """By level, the bytes of cache that each thread has to itself."""
    used = set(system.cores[:threads])
    shares: dict[int, list[float]] = {}
    for cache in sorted(system.caches, key=lambda cache: cache.level):
        if sharing := len(cache.cpus & used):
            shares.setdefault(cache.level, []).extend([cache.size / sharing] * sharing)
    return shares


def _cache_size(share: float, below: float) -> float | None:
    """A working set that fits a level and overflows the one below it, or None where there is none."""
    if not below:
        return share / 2
    if share >= 4 * below:
        return math.sqrt(share * below)
    # A level that is little larger than the one below holds what that one evicts, so the two add up.
    return below + share / 2 if share >= 0.8 * below else None


def _pages(size: float) -> int:
    return max(1, int(size // _PAGE)) * _PAGE


def _probes(system: System, threads: int, notes: list[str]) -> Iterator[Probe]:
    yield from (Probe(precision, threads) for precision in PRODUCTS)
    below, shares, on = 0.0, _shares(system, threads), f"on {counted(threads, 'thread')}"
    for level, sizes in shares.items():
        if (role := f"l{level}") in CACHES:
            if size := _cache_size(min(sizes), below):
                yield Probe(READ, threads, _pages(size), role)
            else:
                notes.append(f"L{level} has no roof {on}: a thread has less of it than of the faster cache.")
        below = max(sizes)
    cached = sum(map(sum, shares.values()))
    total = min(max(_LEAST_MEMORY, 8 * cached), (system.free_memory or system.memory or math.inf) / 4)
    if total < 4 * cached:
        notes.append(
            f"Too little memory is free for arrays much larger than the caches, so the memory roof {on} may be high."
        )
    largest = _pages(total / threads)
    yield from (Probe(pattern, threads, largest, MEMORY) for pattern in (READ, COPY))
    yield from (Probe(READ, threads, 2**power) for power in range(12, (largest - 1).bit_length()))


def make_plan(system: System, threads: int, seconds: float = SECONDS) -> Plan:
    notes = [] if system.caches else ["The system does not give its cache sizes, so only memory has a roof."]
    probes = [probe for count in sorted({1, threads}) for probe in _probes(system, count, notes)]
    weights = [_WEIGHTS["product" if p.pattern in PRODUCTS else "roof" if p.role else "curve"] for p in probes]
    unit = seconds * _TIMED_SHARE / REPEATS / sum(weights)
    timed = (probe._replace(seconds=weight * unit) for probe, weight in zip(probes, weights, strict=True))
    return Plan(system.cores[:threads], tuple(timed), tuple(notes))
