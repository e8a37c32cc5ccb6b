"""What was measured, and the machine that it makes."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from roofline_gui.analysis.calibration import Calibration, errors_of, fit_to_rows
from roofline_gui.core.display import counted, format_quantity, general
from roofline_gui.core.machine import MEMORY, Machine, Source, Tier, role_title
from roofline_gui.core.precision import precision_label
from roofline_gui.core.roofline import evaluate
from roofline_gui.core.units import Kind
from roofline_gui.measure.calls import Timed, as_kernels
from roofline_gui.measure.plan import COPY, PRODUCTS, READ, Probe
from roofline_gui.measure.system import System

HEADERS = ("Roof", "Pattern", "Threads", "Set per thread", "Best", "Spread")

_METHODS = {READ: "a dot product of two arrays", COPY: "a copy, counting bytes read and written"}
_UNSTEADY = 0.2
_BUSY = 0.9


def size_text(size: float) -> str:
    """Cache sizes are binary: `32 KiB`, `1.5 MiB`."""
    power = min(3, max(1, (int(size).bit_length() - 1) // 10))
    return f"{general(float(f'{size / 1024**power:.4g}'))} {' KMG'[power]}iB"


class Reading(NamedTuple):
    probe: Probe
    rates: tuple[float, ...]
    """One for each repeat, summed over the threads."""

    @property
    def best(self) -> float:
        """A roof is what can be reached, and anything that disturbs a repeat only slows it."""
        return max(self.rates)

    @property
    def spread(self) -> float:
        """How far the worst repeat is below the best, as a share of the best."""
        return 1 - min(self.rates) / self.best

    @property
    def is_product(self) -> bool:
        return self.probe.pattern in PRODUCTS

    @property
    def roof(self) -> str:
        return role_title(self.probe.role) if self.probe.role else precision_label(self.probe.pattern)

    @property
    def pattern(self) -> str:
        return "matmul" if self.is_product else self.probe.pattern

    @property
    def label(self) -> str:
        return f"{self.roof} {self.pattern}, {counted(self.probe.threads, 'thread')}"

    @property
    def cells(self) -> tuple[str, ...]:
        """Under `HEADERS`."""
        size = "" if self.is_product else size_text(self.probe.size)
        best = format_quantity(self.best, Kind.RATE if self.is_product else Kind.BANDWIDTH)
        return self.roof, self.pattern, str(self.probe.threads), size, best, f"{self.spread:.1%}"

    @property
    def source(self) -> Source:
        method = _METHODS.get(self.probe.pattern, "a BLAS matrix product")
        size = "" if self.is_product else f", {size_text(self.probe.size)} each"
        repeats = f"best of {len(self.rates)}, spread {self.spread:.1%}"
        return Source("measured", note=f"{method} on {counted(self.probe.threads, 'thread')}{size}; {repeats}")


@dataclass(frozen=True)
class Measurement:
    system: System
    readings: tuple[Reading, ...]
    cpu_share: float
    """The share of the time for which the threads had their cores."""
    notes: tuple[str, ...] = ()
    day: date = field(default_factory=date.today)
    timings: tuple[Timed, ...] = ()
    """Of the calls that calibrate the expected time."""

    @property
    def thread_counts(self) -> list[int]:
        """The most first."""
        return sorted({reading.probe.threads for reading in self.readings}, reverse=True)

    @property
    def roofs(self) -> list[Reading]:
        found = [reading for reading in self.readings if reading.is_product or reading.probe.role]
        return sorted(found, key=lambda reading: -reading.probe.threads)

    def curve(self, threads: int) -> list[Reading]:
        """Read bandwidth against size."""
        reads = {r.probe.size: r for r in reversed(self.readings) if r.probe[:2] == (READ, threads)}
        return [reads[size] for size in sorted(reads)]

    @property
    def warnings(self) -> list[str]:
        found = list(self.notes)
        if self.cpu_share < _BUSY:
            found.append(
                f"Other work took {1 - self.cpu_share:.0%} of the processor's time, so these roofs may be too low "
                "and the expected times wrong. Measure again when the computer is idle."
            )
        elif unsteady := sum(reading.spread > _UNSTEADY for reading in self.roofs):
            found.append(
                f"The repeats of {counted(unsteady, 'roof')} differ by more than {_UNSTEADY:.0%}: "
                "the clock speed changed, or other work shares the hardware."
            )
        return found

    def machine(self, threads: int | None = None) -> Machine:
        """The roofs of that many threads, with an expected time where calls were timed."""
        calibration = self._calibration(threads)
        return calibration.machine if calibration else self._roofs_machine(threads)

    def calibration_text(self, threads: int | None = None) -> str:
        calibration = self._calibration(threads)
        if not calibration or not (error := errors_of([each.held_out for each in calibration.kinds])):
            return ""
        return (
            f"The expected time is fitted to {sum(each.sizes for each in calibration.kinds)} numpy products and "
            f"elementwise calls. On other calls it is {error.median:.0%} off at the median, and {error.p90:.0%} at "
            "the 90th percentile. Data that stays in a cache moves faster than expected."
        )

    def _calibration(self, threads: int | None) -> Calibration | None:
        threads = threads or self.thread_counts[0]
        timings = [each for each in self.timings if each.threads == threads or not each.call.is_product]
        origin = f"of numpy's products on {counted(threads, 'thread')} and its elementwise functions, which use one"
        return fit_to_rows(evaluate(as_kernels(timings), self._roofs_machine(threads)), origin) if timings else None

    def _roofs_machine(self, threads: int | None) -> Machine:
        """The faster of reading and copying is the memory roof. The other is a ceiling, as are one thread's limits."""
        threads = threads or self.thread_counts[0]
        found: dict[str, Reading] = {}
        for reading in sorted(self.roofs, key=lambda reading: -reading.best):
            pattern, count, _, role, _ = reading.probe
            key = f"peak.{pattern}" if reading.is_product else f"bandwidth.{role}"
            if count == threads and key not in found:
                found[key] = reading
            elif count == threads or (count < threads and (pattern == "fp64" or (pattern, role) == (READ, MEMORY))):
                found[f"{'ceiling' if reading.is_product else 'bandwidth_ceiling'}.{reading.label}"] = reading
        processor = " ".join(re.sub(r"\((?:R|TM)\)| \d+-Core Processor| CPU @.*", "", self.system.processor).split())
        machine = Machine(
            f"{processor} (measured, {counted(threads, 'thread')})",
            {},
            {},
            id="measured" if threads == self.thread_counts[0] else f"measured-{threads}-thread",
            kind="cpu",
            capacity=self.system.memory,
            units=threads,
            sources={key: reading.source for key, reading in found.items()},
            note=" ".join([f"Measured with numpy on {self.day}. Tuned code can exceed these roofs.", *self.warnings]),
        )
        figures = machine.with_figures({key: float(f"{reading.best:.4g}") for key, reading in found.items()})
        tiers = {role: Tier(found[f"bandwidth.{role}"].label, tier.bandwidth) for role, tier in figures.tiers.items()}
        return replace(figures, tiers=tiers, sources=machine.sources)
