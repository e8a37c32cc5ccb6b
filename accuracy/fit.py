"""Writes presets/expected from timings of single kernels. It does not read the runs of whole models.

Half of the shapes are fitted. The other half gives each error.
"""

import argparse
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from accuracy.relatives import GPUS, are_siblings, lenders
from accuracy.timings import PUBLISHERS, Timings, is_collective, preset, read_timings
from roofline_gui.core.fitting import CollectiveFit, KernelFit, errors, fit_collective, fit_figures, fit_kernel
from roofline_gui.core.kernels import Floats
from roofline_gui.core.kinds import PROFILES
from roofline_gui.core.machine import MEMORY, Machine
from roofline_gui.formats.files import bundled_folder

LIKELY = 80
"""The percentage of measurements that a likely range holds."""
BEYOND_KERNELS = 0.2
"""What timings of single kernels cannot show (the host, other software, sustained load), as the logarithm of a factor.

It widens every error, and moves no expected time. It is the one number that published runs have set: the least that
puts the likely share of them in range. `make accuracy` checks it on sets that had no part in that.
"""
_FOR_GENERAL = ("gemm", "attention_prefill", "attention_decode", "experts")
_NEEDS = {"8": {"fp8", "int8"}, "4": {"fp4"}}
"""By width, the peaks of which a machine must have one."""
# NCCL reckons a small all-reduce at 6.8 µs, and twice over 0.6 µs for each further device of a node and 5 µs for each
# doubling of the nodes. This line passes through its figures for two and for eight nodes of eight.
_NETWORK = {
    "launch": "18.5 µs",
    "per_device": "0.42 µs",
    "error": "100%",
    "basis": "derived",
    "note": "no network was timed. The latency is NCCL's own estimate, the rest is borrowed from the all-reduce in a "
    "node, and the error is a guess",
    "source": "NVIDIA/nccl:src/graph/tuning.cc",
    "estimate": True,
}
_HEADING = "# Written by accuracy/fit.py. Run that again rather than editing this.\n"


class Sample(NamedTuple):
    """Timings as a fit takes them: compute and memory time at best, or a collective's devices and link time."""

    first: Floats
    second: Floats
    measured: Floats

    @classmethod
    def of(cls, timings: Timings, held_out: bool) -> "Sample":
        results = timings.results
        if is_collective(timings.profile):
            columns = timings.kernels.devices, results.time
        else:
            columns = results.times["compute"], results.times[MEMORY]
        return cls(*(each[timings.held_out == held_out] for each in (*columns, timings.measured)))


class Fitted(NamedTuple):
    figures: KernelFit | CollectiveFit
    count: int
    """Of the timings that were fitted."""
    held_out: Sample
    sources: tuple[str, ...]

    def predicted(self, sample: Sample) -> Floats:
        return self.figures.time(sample.first, sample.second)

    @property
    def spread(self) -> float:
        return _spread([self.predicted(self.held_out) / self.held_out.measured])

    def spread_if_borrowed(self, fits: "Fits", profile: str, siblings: bool) -> float:
        return math.hypot(self.spread, _borrowing_spread(fits, profile, siblings))


Fits = Mapping[tuple[str, str], Fitted]
"""By device and profile."""


def _spread(ratios: Sequence[Floats]) -> float:
    """The logarithm of the factor within which the likely share of these ratios lies."""
    return float(np.percentile(np.abs(np.log(np.concatenate(ratios))), LIKELY))


def error_of(spread: float) -> float:
    """The error that a preset states for a kernel's spread."""
    return math.expm1(math.hypot(spread, BEYOND_KERNELS))


def _fit_holding(sample: Sample, held: Mapping[str, float]) -> KernelFit:
    free = [name for name in KernelFit._fields if name not in held]

    def whole(values: Sequence[float] | Floats) -> KernelFit:
        return KernelFit(**held, **dict(zip(free, values, strict=True)))

    start, most = [getattr(KernelFit(), name) for name in free], [np.inf if name == "launch" else 1 for name in free]
    return whole(fit_figures(lambda values: whole(values).time(*sample[:2]), sample.measured, start, most))


def _held(timings: Timings, fits: Fits) -> dict[str, float]:
    """The figures that these timings cannot tell, from those that can."""

    def others(profile: str, name: str) -> list[float]:
        return [getattr(fit.figures, name) for key, fit in fits.items() if key[1] == profile]

    def usual(profile: str, name: str) -> float:
        return float(np.median(others(profile, name)))

    if timings.profile == "gemm_32":
        return {name: usual("gemm", name) for name in ("launch", "memory")}
    held = {} if timings.shows_launch else {"launch": usual(timings.profile, "launch")}
    if timings.profile == "attention_decode":
        # No timed shape is bound by compute, as latent attention can be.
        held["compute"] = usual("attention_prefill", "compute")
    if timings.profile == "elementwise" and (timings.measured < timings.results.time).any():
        # Sums that beat the roof found part of their data in a cache. No memory streams at its data sheet's rate.
        held["memory"] = max(others("elementwise", "memory"))
    return held


def fit_all(all_timings: Sequence[Timings]) -> Fits:
    fits: dict[tuple[str, str], Fitted] = {}
    usable = {(each.device, each.profile): each for each in all_timings if not each.aside}
    order = list(PROFILES)
    for key, timings in sorted(usable.items(), key=lambda pair: (order.index(pair[0][1]), not pair[1].shows_launch)):
        sample = Sample.of(timings, held_out=False)
        figures = fit_collective(*sample) if is_collective(key[1]) else _fit_holding(sample, _held(timings, fits))
        fits[key] = Fitted(figures, len(sample.measured), Sample.of(timings, held_out=True), timings.sources)
    for device in GPUS:
        kinds = [usable[device, profile] for profile in _FOR_GENERAL if (device, profile) in usable]
        if len(kinds) == len(_FOR_GENERAL) and all(each.shows_launch for each in kinds):
            sample, held_out = (_pooled([Sample.of(each, half) for each in kinds]) for half in (False, True))
            sources = tuple(sorted({source for each in kinds for source in each.sources}))
            fits[device, "general"] = Fitted(fit_kernel(*sample), len(sample.measured), held_out, sources)
    return fits


def _pooled(samples: Sequence[Sample]) -> Sample:
    return Sample(*map(np.concatenate, zip(*samples, strict=True)))


def _borrowings(fits: Fits, profile: str, siblings: bool) -> Iterator[tuple[Fitted, Fitted]]:
    """Each measured device's own fit, with that of each other device that could have stood in for it."""
    devices = [device for device, each in fits if each == profile]
    for device, lender in permutations(devices, 2):
        if are_siblings(device, lender) == siblings:
            yield fits[device, profile], fits[lender, profile]


def _borrowing_spread(fits: Fits, profile: str, siblings: bool) -> float:
    """How far another device's figures lead from a device's own. With too few devices to tell, as far as for GEMM."""
    pairs = list(_borrowings(fits, profile, siblings))
    if len(pairs) < 4 and profile != "gemm":
        return _borrowing_spread(fits, "gemm", siblings)
    return _spread([lent.predicted(own.held_out) / own.predicted(own.held_out) for own, lent in pairs])


def _figures(fit: KernelFit | CollectiveFit, profile: str) -> dict[str, str]:
    shares = {"compute": "compute", "memory": "bandwidth", "efficiency": "bandwidth"}
    found = {
        shares.get(name, name): f"{100 * value:.1f}%" if name in shares else f"{1e6 * value:.2f} µs"
        for name, value in fit._asdict().items()
    }
    if profile in ("norm", "activation", "elementwise"):
        del found["compute"]
    return found


def tables_of(machine: Machine, fits: Fits) -> dict[str, dict[str, Any]]:
    """Its `[expected.…]` tables."""
    chosen, spreads = {}, {}
    for profile in PROFILES:
        lender = next((each for each in lenders(machine, profile) if (each, profile) in fits), None)
        if lender and _NEEDS.get(profile.rpartition("_")[2], machine.peaks.keys()) & machine.peaks.keys():
            fit, siblings = fits[lender, profile], are_siblings(machine.id, lender)
            chosen[profile] = lender
            spreads[profile] = fit.spread if lender == machine.id else fit.spread_if_borrowed(fits, profile, siblings)
    spreads["general"] = max(spread for profile, spread in spreads.items() if not is_collective(profile))
    tables = {}
    for profile, lender in chosen.items():
        fit = fits[lender, profile]
        missed = errors(fit.predicted(fit.held_out), fit.held_out.measured).median
        note = f"fitted to {fit.count} timings, and {missed:.0%} off at the median on {len(fit.held_out.measured)} more"
        table: dict[str, Any] = _figures(fit.figures, profile) | {"error": f"{error_of(spreads[profile]):.1%}"}
        if lender == machine.id:
            table |= {"basis": "measured", "note": note}
        else:
            name = preset(lender).name
            table |= {"basis": "derived", "note": f"borrowed from {name}, where it was {note}"}
            table |= {"estimate": True, "borrowed_from": name}
        tables[profile] = table | {"source": " ; ".join(PUBLISHERS[each] for each in fit.sources)}
    if "all_reduce" in tables:
        tables["network"] = _NETWORK | {name: tables["all_reduce"][name] for name in ("bandwidth", "ramp")}
    return tables


def preset_texts(fits: Fits) -> dict[str, str]:
    """By file name. A profile takes one line, so that a new fit's changes can be read."""

    def line(profile: str, table: Mapping[str, Any]) -> str:
        items = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items())
        return f"{profile} = {{ {', '.join(items)} }}\n"

    return {
        f"{id}.toml": _HEADING + "".join(line(*each) for each in tables_of(preset(id), fits).items()) for id in GPUS
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the measurements: kernels/*.csv and runs.tsv")
    try:
        texts = preset_texts(fit_all(read_timings(parser.parse_args().folder)))
    except OSError as error:
        parser.error(str(error))
    folder = bundled_folder("expected")
    folder.mkdir(exist_ok=True)
    for path in folder.glob("*.toml"):
        path.unlink()
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    print(f"Wrote {len(texts)} files in {folder}.")


if __name__ == "__main__":
    main()
