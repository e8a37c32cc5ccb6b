"""Everything that the chart is about, before it has a size."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from roofline_gui.chart.axes import Limits, fit
from roofline_gui.chart.baseline import Baseline, Baselines, of_run
from roofline_gui.chart.dots import MOST_EXPECTED, NO_BYTES, Dots, Expected, dots_of, expected_of, longest
from roofline_gui.chart.options import Options
from roofline_gui.chart.overlay import Overlay
from roofline_gui.chart.roofs import Roof, Weight, is_shown, machine_roofs, minor_roofs, other_roofs, peaks_in_use
from roofline_gui.chart.shapes import Points
from roofline_gui.core.display import counted
from roofline_gui.core.kernels import Mask, Rows
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.roofline import INVALID, Results, Status
from roofline_gui.core.workload import totals
from roofline_gui.document.annotations import CALCULATOR_ROW, Annotations, KernelLabel, Series
from roofline_gui.document.history.diff import Diff
from roofline_gui.document.snapshot import Snapshot

BASELINE = -1
"""The `owner` of the baseline's roofs."""

_FEW = 60
_EXPECTED_ROOM = 1.0
"""How many decades the chart grows downwards to show an expected rate."""
_NOTABLE = 0.05
"""For a kernel with this share of the expected time, it grows as far as it takes."""
_NOTHING = Limits(0.0, 2.0, 10.0, 13.0)


@dataclass(frozen=True, eq=False)
class Scene:
    snapshot: Snapshot
    options: Options
    on_calculator: bool
    visible: Mask | None = None
    overlay: Overlay = field(default_factory=Overlay)
    baselines: Baselines | None = None

    @property
    def results(self) -> Results:
        return self.snapshot.calculator if self.on_calculator else self.snapshot.results

    @property
    def filter(self) -> Mask | None:
        return None if self.on_calculator else self.visible

    @cached_property
    def _annotations(self) -> Annotations:
        return self.snapshot.state.annotated

    @property
    def series(self) -> tuple[Series, ...]:
        return () if self.on_calculator else self._annotations.series

    @cached_property
    def labels(self) -> dict[int, KernelLabel]:
        """Those that the user has set, by row of the results."""
        every = self._annotations.labels
        return {max(label.row, 0): label for label in every if (label.row == CALCULATOR_ROW) == self.on_calculator}

    @cached_property
    def keyed_machines(self) -> list[int]:
        """The owners of other machines' roofs, where there are so many that a key must tell them apart."""
        owners = list(dict.fromkeys(roof.owner for roof in self.roofs if roof.owner not in (None, BASELINE)))
        return [owner for owner in owners if owner is not None] if len(owners) > 1 else []

    @cached_property
    def _every_dot(self) -> Dots:
        return dots_of(self.results, self.filter)

    @cached_property
    def _peaks(self) -> list[str]:
        return peaks_in_use(self.results)

    @cached_property
    def _minor(self) -> set[str] | None:
        dots = self._every_dot
        tiers = [role for role in dots.layers if role != NO_BYTES]
        return None if self.on_calculator else minor_roofs(dots, self._peaks, tiers)

    def leaves_out(self, role: str) -> bool:
        """Whether a tier is in use, but matters too little to have a roof or a place in the legend."""
        return (key := f"bandwidth.{role}") in (self._minor or ()) and key not in self.options.peaks

    @cached_property
    def dots(self) -> Dots:
        """On a tier that is left out, only the kernels that it binds have a dot."""
        dots = self._every_dot
        if not (layers := [layer for layer, role in enumerate(dots.layers) if self.leaves_out(role)]):
            return dots
        x = dots.x.copy()
        for layer in layers:
            x[layer, dots.main != layer] = np.nan
        return replace(dots, x=x)

    @cached_property
    def expected(self) -> Expected:
        """The rows, in their order, whose expected rate is marked without being selected."""
        rows = np.flatnonzero(self.dots.drawn) if self.results.machine.expected else np.empty(0, np.intp)
        return expected_of(self.results, np.sort(longest(self.dots.time, rows, MOST_EXPECTED)))

    @cached_property
    def _within_reach(self) -> Expected:
        """A tiny kernel's launch can take its expected rate down by decades, which would squash the rest."""
        every = self.expected
        if not len(every.rows):
            return every
        lowest = (_span([self.dots.y]) or _NOTHING[2:])[0] - _EXPECTED_ROOM
        return every.where((every.levels >= lowest) | (every.times >= _NOTABLE * every.times.sum()))

    @cached_property
    def lowered(self) -> Expected:
        """The rows whose own dot is at the expected rate. A measurement comes before that, and the Calculator's
        dot stays on the roof, along which it is dragged."""
        wanted = not (self.on_calculator or self.dots.measured.any())
        return self._within_reach.where(np.full(len(self._within_reach.rows), wanted))

    @property
    def tiers(self) -> list[str]:
        """Those on which kernels move bytes, but for any that are left out."""
        return [role for role in self.dots.layers if role != NO_BYTES and not self.leaves_out(role)]

    @property
    def colour_by(self) -> str:
        chosen = self.options.colour_by
        if chosen == "auto" or (chosen == "group" and self.on_calculator):
            return "tier" if len(self.tiers) > 1 and self._has_joined_dots else "verdict"
        return chosen

    @cached_property
    def _has_joined_dots(self) -> bool:
        """Whether any kernel has a dot on each of two tiers."""
        layers = [self.dots.layers.index(role) for role in self.tiers]
        return bool((np.count_nonzero(~np.isnan(self.dots.x[layers]), axis=0) > 1).any())

    @cached_property
    def all_roofs(self) -> list[Roof]:
        """The active machine's, whether they are shown or not."""
        return machine_roofs(self.snapshot, self._peaks, self.tiers or [MEMORY], self._minor)

    @cached_property
    def roofs(self) -> list[Roof]:
        roofs = [roof for roof in self.all_roofs if is_shown(roof, self.options)]
        for index in self.overlay.machines:
            if index != self.snapshot.state.active and index < len(self.snapshot.setups):
                machine, precision, _ = self.snapshot.setups[index]
                roofs += other_roofs(machine, precision, machine.name, index)
        if self.baseline:
            then = self.baseline.results
            name = "Baseline" if self.baselines else self.baseline.name
            earlier = list(other_roofs(then.machine, (peaks_in_use(then) or [then.precision])[0], name, BASELINE))
            if not {roof.value for roof in self.all_roofs}.issuperset(roof.value for roof in earlier):
                roofs += earlier
        return roofs

    def in_background(self, roof: Roof) -> bool:
        """A tier that no row of the table uses must not compete with the dots."""
        return roof.weight is Weight.IDLE and not (roof.flat or self.on_calculator)

    def _first_used(self, flat: bool) -> Roof | None:
        return next((roof for roof in self.roofs if roof.flat == flat and roof.weight is Weight.USED), None)

    @cached_property
    def peak(self) -> Roof | None:
        """With `slope`, the pair of roofs whose ridge is marked."""
        return self._first_used(flat=True)

    @cached_property
    def slope(self) -> Roof | None:
        return self._first_used(flat=False)

    @property
    def diff(self) -> Diff | None:
        """A run is of the table, or where there is none, of the Calculator's kernel."""
        is_of_run = self.baselines is None and self.on_calculator == self.snapshot.on_calculator
        return self.snapshot.diff if is_of_run else None

    @property
    def baseline(self) -> Baseline | None:
        if self.baselines is None:
            return of_run(self.diff.before) if self.diff else None
        return self.baselines.calculator if self.on_calculator else self.baselines.table

    @property
    def matched(self) -> Rows:
        """Each row's in the baseline, or -1."""
        assert self.baseline
        if self.diff:
            return self.diff.rows
        return self.baseline.match(self.snapshot.state.kernels.ids, self.results.kernels.name)

    @cached_property
    def extent(self) -> Limits:
        """The least that shows every dot, flat roof and ridge, but for the ridges of roofs in the background."""
        every = [self.dots, *([self.baseline.as_drawn] if self.baseline else [])]
        xs, ys = [dots.x for dots in every], [dots.y for dots in every]
        ys.append(self._within_reach.levels)
        with np.errstate(all="ignore"):
            xs += [np.log10(trail.intensity) for trail in self.overlay.trails]
            ys += [np.log10(trail.performance) for trail in self.overlay.trails]
        for owner in {roof.owner for roof in self.roofs}:
            flats = [roof.level for roof in self.roofs if roof.owner == owner and roof.flat]
            slopes = [r.level for r in self.roofs if r.owner == owner and not (r.flat or self.in_background(r))]
            ys.append(np.array(flats))
            xs.append(np.subtract.outer(flats, slopes))
        return Limits(*(_span(xs) or _NOTHING[:2]), *(_span(ys) or _NOTHING[2:]))

    @cached_property
    def fitted(self) -> Limits:
        """The extent, with enough of each roof to carry its label."""
        x0, x1, y0, y1 = self.extent
        # The Calculator's dot needs room to be dragged into.
        x0 -= 0.8 * self.on_calculator
        if self.slope:
            x1 = max(x1, y1 - self.slope.level + 0.5)
            x0 = min(x0, y1 - self.slope.level - 1.0)
            y0 = min(y0, x0 + self.slope.level - 0.6)
        if len(self.results) <= _FEW and (dots := _span([self.dots.x])):
            x1 = max(x1, dots[1] + 0.27 * (dots[1] - x0))
        y0 = min([y0, *(roof.level - 1.0 for roof in self.roofs if roof.flat and roof.owner is not None)])
        for roof in filter(self.in_background, self.roofs):
            x0, x1 = min(x0, y1 - roof.level - 0.5), max(x1, y0 - roof.level + 0.8)
        if len(self.results) <= _FEW and np.count_nonzero(self.dots.y > y1 - 0.05) > 2:
            # The names of the dots on the top roof go above it.
            y1 += (y1 - y0) / 9
        return fit(Limits(x0, x1, y0, y1))

    @cached_property
    def notes(self) -> list[str]:
        """What a reader could not tell from the marks."""
        snapshot, results, notes = self.snapshot, self.results, []
        if self.on_calculator:
            if problem := snapshot.calculator_problem:
                notes.append(f"{INVALID}. {problem}" if snapshot.calculator_faults else problem)
        elif self.filter is not None:
            notes.append(f"Filtered: {np.count_nonzero(self.filter):,} of {counted(len(results), 'row')}.")
        only = 0 if self.on_calculator else int(np.count_nonzero(results.time_only))
        if only and self.options.view != "time":
            notes.append(f"No dot for {counted(only, 'kernel')} without work or data.")
        if not self.on_calculator and (missing := int(np.count_nonzero(results.status >= Status.INVALID)) - only):
            notes.append(f"{counted(missing, 'kernel')} cannot be drawn. The table says why.")
        has_roofs = results.kernels.any_measured and only < len(results)
        if not results.measured_here and has_roofs and snapshot.state.measured_on:
            notes.append(f"The measurements belong to {snapshot.state.measured_on.name}, and are not drawn.")
        if self.baseline and not self.diff:
            now = totals(results) if self.on_calculator else snapshot.totals
            notes += self.baseline.notes(results, now, self.matched)
        return notes


def _span(arrays: list[Points]) -> tuple[float, float] | None:
    """The least and the greatest finite value."""
    ends: list[float] = []
    for values in (array for array in arrays if array.size):
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        finite = (
            np.array([low, high]) if np.isfinite(high - low if low < high else low) else values[np.isfinite(values)]
        )
        ends += [float(finite.min()), float(finite.max())] if finite.size else []
    return (min(ends), max(ends)) if ends else None
