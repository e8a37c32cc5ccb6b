"""Fitting a machine's figures for the expected time to the user's own measurements."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from roofline_gui.core import explain, fitting
from roofline_gui.core.display import counted, format_quantity, listed, significant
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.expected import PROFILE_NAMES, SHARED, profiles_asked
from roofline_gui.core.fitting import CollectiveFit, Errors, KernelFit
from roofline_gui.core.kernels import Floats, Mask, Rows
from roofline_gui.core.kinds import PROFILES, figures_of, figures_used, profile_used
from roofline_gui.core.machine import Machine, Source, is_link
from roofline_gui.core.roofline import Results, Status
from roofline_gui.core.units import Kind
from roofline_gui.core.workload import Totals
from roofline_gui.document.progress import Progress, no_progress

Figures = dict[str, float]
"""Of one profile, by the fields of `core.kinds.Profile`."""

FIGURE_WORDS = {
    "launch": "launch",
    "per_device": "cost per device",
    "ramp": "ramp",
    "compute": "share of peak",
    "bandwidth": "share of bandwidth",
}
SHARES = ("compute", "bandwidth")
ENOUGH = 8
"""With fewer sizes than this, none is held out, and the fit's own error is not trusted."""

_FOLDS = 4
_HALVINGS = 28
_MOST_SIZES = 2_000
_TELLING = 0.15
"""A figure is fitted where some row's time follows it by this much, beyond what the other figures can explain."""
_LARGE = 3
"""A kernel shows what share a large one reaches once its time at best is this many launches long."""
_LEAST_ERROR = 0.05
_UNKNOWN_ERROR = 0.5
"""About what one flat factor on the ceiling misses published runs by."""
_NO_BETTER = "a fit did worse on rows held out, so the figures stay as they were and only the likely range is new"


class KindFit(NamedTuple):
    """The fit of one profile. Rows with the same counts are one size, and their median time counts."""

    profile: str
    sizes: int
    fitted: Figures
    """The figures that the rows could tell, and the error."""
    before: Floats
    """For each size, the expected time over the measured one; or where there was none, the best case over it."""
    after: Floats
    held_out: Floats | None
    """Each from a fit that did not see that size. None where there are too few."""


@dataclass(frozen=True)
class Calibration:
    machine: Machine
    """With the new figures, and the name and id that it had."""
    notes: tuple[str, ...]
    kinds: tuple[KindFit, ...] = ()
    from_ceiling: bool = False
    """Whether the errors before are the best case's, for want of an expected time."""
    step: tuple[float, float] | None = None
    """Where it was scaled to a step: the time predicted before, and the time measured."""


def errors_of(ratios: Sequence[Floats | None]) -> Errors | None:
    """Of several kinds together."""
    known = [each for each in ratios if each is not None]
    return fitting.errors(joined := np.concatenate(known), np.ones(len(joined))) if known else None


class _Sizes(NamedTuple):
    """Times at data-sheet rates. For a collective `transfer` is the link's, and otherwise memory's."""

    compute: Floats
    transfer: Floats
    devices: Floats
    measured: Floats

    def take(self, rows: Rows | Mask) -> "_Sizes":
        return _Sizes(*(column[rows] for column in self))

    def predicted(self, figures: Mapping[str, float]) -> Floats:
        """Blank figures mean what they do on the Machines sheet."""
        bandwidth, launch = figures.get("bandwidth", figures.get("compute", 1.0)), figures.get("launch", 0.0)
        if self.devices.any():
            fit = CollectiveFit(launch, figures.get("per_device", 0.0), bandwidth, figures.get("ramp", 0.0))
            return fit.time(self.devices, self.transfer)
        return KernelFit(launch, figures.get("compute", bandwidth), bandwidth).time(self.compute, self.transfer)

    def ratios(self, figures: Mapping[str, float]) -> Floats:
        return self.predicted(figures) / self.measured


def fit_to_rows(results: Results, origin: str, progress: Progress = no_progress) -> Calibration:
    """`origin` says where the rows are from, for the figures' sources."""
    k, machine = results.kernels, results.machine
    measured = results.measured_time > 0
    asked, all_sizes = profiles_asked(results), _sizes(results)
    on_link = results.link_time > 0
    usable = measured & (results.status == Status.COUNTS) & ~k.undercounted & (asked >= 0)
    usable &= (k.launch != SHARED) & (on_link == k.collective)
    if not usable.any():
        cause = explain.problem(results, int(measured.argmax())) if measured.any() else None
        needs = "No row can be fitted: that takes its FLOPs, its bytes and a measured time."
        raise RooflineError(needs + f" Of the first measured row: {cause}" * bool(cause))
    chosen = {PROFILE_NAMES[code]: usable & (asked == code) for code in np.unique(asked[usable])}
    # Without these two, a kind that was not measured would leave a whole workload with no expected time.
    pooled = {"general": usable & ~k.collective, "collective": usable & k.collective}
    pooled = {p: rows for p, rows in pooled.items() if rows.any() and p not in chosen}
    pooled = {p: rows for p, rows in pooled.items() if profile_used(machine.expected, p) is None}

    small = []
    fits, left_open, after = [], dict[str, list[str]](), machine
    had_times = not np.isnan(results.expected_time[usable]).any()
    for done, (profile, rows) in enumerate((chosen | pooled).items()):
        progress(done / len(chosen | pooled))
        picked = _one_of_each_size(all_sizes, np.flatnonzero(rows))
        sizes, old = all_sizes.take(picked), _figures_now(machine, profile)
        fitted, held_out = _fit(sizes, profile, old, machine), _held_out(sizes, profile, old, machine)
        # Figures that were there have seen none of these rows, so all of their errors are held out.
        is_worse = bool(old) and held_out is not None and _miss(held_out) > _miss(sizes.ratios(old))
        if is_worse:
            fitted, held_out = {}, sizes.ratios(old)
        ratios = sizes.ratios(old | fitted)
        if held_out is None:
            fitted["error"] = max(old.get("error", _UNKNOWN_ERROR), _error(ratios))
        else:
            fitted["error"] = _error(held_out)
        kept = _NO_BETTER if is_worse else _kept(profile, old, fitted)
        note = f"{'checked on' if is_worse else 'fitted to'} {counted(len(picked), 'size')} {origin}"
        note += f"; {kept}" * bool(kept)
        after = _with_profile(after, profile, old | fitted, note)
        after = replace(after, borrowed_from={p: name for p, name in after.borrowed_from.items() if p != profile})
        if profile in chosen:
            before = (results.expected_time if had_times else results.time)[picked] / sizes.measured
            fits.append(KindFit(profile, len(picked), fitted, before, ratios, held_out))
            left_open.setdefault(kept, []).append(PROFILES[profile])
            longest = max(sizes.compute.max(), sizes.transfer.max())
            if fitted.keys() & set(SHARES) and longest < _LARGE * (old | fitted).get("launch", 0.0):
                small.append(PROFILES[profile])
    notes = [f"{listed(titles)}: {kept}." for kept, titles in left_open.items() if kept]
    if small:
        notes.append(
            f"{listed(small)}: only small kernels were measured, so the new shares may be far off for large ones. "
            "Measure some before you use this machine for a larger workload."
        )
    notes += _row_notes(results, fits, list(pooled), measured & ~usable, usable & results.above_roof)
    return Calibration(after, tuple(notes), tuple(fits), not had_times)


def _sizes(results: Results) -> _Sizes:
    machine, k = results.machine, results.kernels

    def longest(links: bool) -> Floats:
        times = (results.times[role] for role in results.roles if is_link(role) == links)
        return reduce(np.fmax, times, np.zeros(len(results)))

    most = _most(machine)
    compute = np.fmax(results.times["compute"], 0.0) * most["compute"]
    transfer = np.where(k.collective, longest(True), longest(False)) * most["bandwidth"]
    return _Sizes(compute, transfer, np.where(k.collective, k.devices, 0.0), results.measured_time)


def _most(machine: Machine) -> Figures:
    """No share can pass the machine's derating, since the expected time never beats the best case."""
    return {"compute": min(machine.sustained_compute, 1.0), "bandwidth": min(machine.sustained_bandwidth, 1.0)}


def _one_of_each_size(sizes: _Sizes, rows: Rows) -> Rows:
    """The median launch of each size. Repeats would outvote the other sizes, and be held out in name only."""
    rows = rows[np.lexsort(sizes.take(rows)[::-1])]
    counts = np.stack(sizes.take(rows)[:3])
    starts = np.flatnonzero(np.append(True, (counts[:, 1:] != counts[:, :-1]).any(axis=0)))
    medians: Rows = rows[(starts + np.append(starts[1:], len(rows))) // 2]
    return medians[:: -(-len(medians) // _MOST_SIZES)]


def _figures_now(machine: Machine, profile: str) -> Figures:
    used = figures_used(machine.expected, profile)
    return {name: getattr(used, name) for name in figures_of(profile)} if used else {}


def _fit(sizes: _Sizes, profile: str, old: Figures, machine: Machine) -> Figures:
    """Only the figures that these sizes can tell."""
    usual = dict(zip(("launch", "per_device", "bandwidth", "ramp"), CollectiveFit(), strict=True)) | {"compute": 0.7}
    start = {name: old.get(name) or usual[name] for name in figures_of(profile) if name != "error"}

    def fitted(names: Sequence[str], others: Figures) -> Figures:
        def predict(values: Floats) -> Floats:
            return sizes.predicted(others | dict(zip(names, values.tolist(), strict=True)))

        most = [_most(machine).get(name, math.inf) for name in names]
        found = fitting.fit_figures(predict, sizes.measured, [start[name] for name in names], most)
        return {name: float(f"{value:.4g}") for name, value in zip(names, found, strict=True)}

    def distance(figures: Figures) -> float:
        return float(np.abs(np.log(sizes.predicted(old | figures) / sizes.predicted(free))).max())

    free = fitted(list(start), {})
    found = fitted(list(_told(sizes, free)), old)
    # Rows may not tell a figure's value, and yet show that the old one is wrong.
    while len(found) < len(free) and distance(found) > _LEAST_ERROR:
        found = min((fitted([*found, name], old) for name in free if name not in found), key=distance)
    return found


def _told(sizes: _Sizes, figures: Figures) -> Iterator[str]:
    """The figures that the times depend on, each in a way of its own. There is always one."""
    now = np.log(sizes.predicted(figures))
    slopes = {name: (now - np.log(sizes.predicted(figures | {name: v * 0.999}))) * 1000 for name, v in figures.items()}
    while slopes:
        name = max(slopes, key=lambda each: float(np.abs(slopes[each]).max()))
        slope = slopes.pop(name)
        if np.abs(slope).max() < _TELLING:
            return
        yield name
        slopes = {other: each - slope * (slope @ each) / (slope @ slope) for other, each in slopes.items()}


def _held_out(sizes: _Sizes, profile: str, old: Figures, machine: Machine) -> Floats | None:
    if len(sizes.measured) < ENOUGH:
        return None
    folds = np.argsort(np.argsort(sizes.measured)) % _FOLDS
    predicted = np.empty(len(folds))
    for out in (folds == fold for fold in range(_FOLDS)):
        predicted[out] = sizes.take(out).predicted(old | _fit(sizes.take(~out), profile, old, machine))
    return predicted / sizes.measured


def _miss(ratios: Floats) -> float:
    """The mean, not the median, so that a fit which mends the worst rows counts as better."""
    return float(np.abs(np.log(ratios)).mean())


def _error(ratios: Floats) -> float:
    """As `Profile.error` is defined."""
    return max(_LEAST_ERROR, round(math.exp(np.percentile(np.abs(np.log(ratios)), 80)) - 1, 3))


def _kept(profile: str, old: Figures, fitted: Figures) -> str:
    """What the rows left open, and what stands in for it."""
    names = [name for name in figures_of(profile) if name not in fitted]
    if not names:
        return ""
    lead = f"the rows cannot tell the {listed(FIGURE_WORDS[name] for name in names)}"
    if old:
        return f"{lead}, which {'stays as it was' if len(names) == 1 else 'stay as they were'}"
    if not fitted.keys() & set(SHARES):
        return f"{lead}, so large kernels are taken to reach their roofs"
    assumed = ["both shares are taken to be the same"] * any(name in SHARES for name in names)
    assumed += ["an unknown cost is taken as none"] * any(name not in SHARES for name in names)
    return f"{lead}, so {listed(assumed)}"


def _with_profile(machine: Machine, profile: str, figures: Figures, note: str) -> Machine:
    complete = {"bandwidth": figures.get("compute", 1.0)} | figures
    keys = {f"expected.{profile}.{name}": complete.get(name) for name in figures_of(profile)}
    changed = machine.with_figures(keys)
    sources = {key: Source("measured", note=note) for key, value in keys.items() if value is not None}
    return replace(changed, sources={**changed.sources, **sources})


def _row_notes(
    results: Results, fits: Sequence[KindFit], pooled: list[str], unused: Mask, above: Mask
) -> Iterator[str]:
    if few := [PROFILES[each.profile] for each in fits if each.held_out is None]:
        yield (
            f"{listed(few) if len(few) < len(fits) else 'Every kind'} had fewer than {ENOUGH} sizes, too few to hold "
            "any out. The error on the rows fitted flatters the fit, so the likely range is not narrowed."
        )
    for each in fits:
        before, after = errors_of([each.before]), errors_of([each.held_out])
        if before and after and after.median > before.median + 0.01:
            yield (
                f"{PROFILES[each.profile]}: the fit is no better than before at the median. "
                "Its rows may mix kernels that behave differently."
            )
    if pooled:
        yield "Kinds that were not measured get figures fitted to all of these rows together."
    elif results.machine.expected:
        yield "Kinds that were not measured keep the figures that they had."
    if unused.any():
        yield (
            f"Not fitted: {counted(int(unused.sum()), 'measured row')} with missing or undercounted work, "
            "a shared launch, or a plain transfer over a link."
        )
    if above.any():
        yield (
            f"Measured above the roof, where no expected time can follow: {counted(int(above.sum()), 'row')}. "
            "Check their precision, and whether their data came from a cache."
        )


def scale_to_step(
    results: Results, total_of: Callable[[Results], Totals], step: float, origin: str, progress: Progress = no_progress
) -> Calibration:
    """Every kind's figures by one factor, so that the workload's expected time is `step` seconds."""
    machine, now = results.machine, total_of(results)
    measured = format_quantity(step, Kind.TIME)
    if not now.time > 0 or now.cannot_run:
        raise RooflineError("A step can be matched only where the workload runs on this machine and has a best case.")
    old = {
        profile: _figures_now(machine, profile)
        for profile in PROFILES
        if profile_used(machine.expected, profile) == profile
    }
    flat = {p: {"bandwidth": 1.0, "error": _UNKNOWN_ERROR} for p in ("general", "collective") if not old.get(p)}
    old = {profile: figures for profile, figures in (old | flat).items() if figures}

    def scaled(factor: float) -> Machine:
        found, note = machine, f"scaled by {significant(factor)} to one step of {measured} {origin}"
        for profile, figures in old.items():
            found = _with_profile(found, profile, {n: _slowed(n, v, factor) for n, v in figures.items()}, note)
        return found

    def time_at(factor: float) -> float:
        return total_of(replace(results, machine=scaled(factor))).expected_time

    low, high = 1e-3, 1e6
    least, most = time_at(low), time_at(high)
    if math.isnan(least):
        raise RooflineError("A step cannot be matched while some row's Kind or Launch is no known word.")
    if not least <= step <= most:
        best, limit = (format_quantity(time, Kind.TIME) for time in (now.time, least if step < least else most))
        raise RooflineError(
            f"No figures give a step of {measured}: the nearest is {limit}, and the best case is {best}. "
            "Check the time's unit, and that the workload and the machine are those that were measured."
        )
    for done in range(_HALVINGS):
        progress(done / _HALVINGS)
        middle = math.sqrt(low * high)
        low, high = (middle, high) if time_at(middle) < step else (low, middle)
    notes: tuple[str, ...] = (
        f"One step cannot tell the kinds apart, so all of their figures were scaled by {significant(high)}.",
        "That step is now met exactly, which says nothing of other runs: the likely range is not narrowed.",
    )
    if any(figures.get(name, 0.0) > high for figures in old.values() for name in SHARES):
        notes += ("Some shares stopped at 100% of their roofs, so workloads unlike this one may look too fast.",)
    if now.left_out:
        notes += (f"The figures also cover the time of {counted(now.left_out, 'row')} with no best case.",)
    from_ceiling = math.isnan(now.expected_time)
    return Calibration(scaled(high), notes, (), from_ceiling, (now.time if from_ceiling else now.expected_time, step))


def _slowed(name: str, value: float, factor: float) -> float:
    """The figure with which its part of the time is `factor` times as long. The ramp is under a square root."""
    if name in SHARES:
        return min(1.0, value / factor)
    return value if name == "error" else value * factor ** (2 if name == "ramp" else 1)
