"""Timing work beside its baseline."""

import gc
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from roofline_gui.core import Kind, format_quantity

ROOT = Path(__file__).resolve().parents[1]
ROOFLINE = (sys.executable, str(ROOT / "main.py"))


class Row(NamedTuple):
    work: str
    measured: float
    baseline: str
    baseline_measured: float
    target: float
    """The highest ratio that is good enough."""
    unit: str = "s"

    @property
    def ratio(self):
        return self.measured / self.baseline_measured

    @property
    def holds(self):
        return self.ratio <= self.target

    def cells(self):
        kind = Kind.TIME if self.unit == "s" else Kind.BYTES
        figures = (format_quantity(value, kind) for value in (self.measured, self.baseline_measured))
        verdict = "holds" if self.holds else "MISSED"
        return (
            self.work,
            *figures,
            self.baseline,
            f"{self.ratio:.{2 if self.target >= 0.1 else 3}f}×",
            f"{self.target:g}×",
            verdict,
        )


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*measurements, repeats=5, warm_up=True):
    """The median of what each returns. They take turns, so that a busy spell hits all alike."""
    rounds = []
    for _ in range(repeats + warm_up):
        gc.collect()
        rounds.append([measure() for measure in measurements])
    return [statistics.median(column) for column in zip(*rounds[warm_up:], strict=True)]


def median_seconds(*works, **options):
    return medians(*(lambda work=work: seconds(work) for work in works), **options)


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=ROOT)


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", cwd=ROOT).stdout
