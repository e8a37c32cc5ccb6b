"""The tables of errors, in Markdown, as the manual holds them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from accuracy.fit import BEYOND_KERNELS, LIKELY, error_of, fit_all
from accuracy.relatives import nearest_of_another_family
from accuracy.runs import Run
from accuracy.timings import NARROW_WEIGHTS, SKEWED, Timings, is_collective, preset
from roofline_gui.core.fitting import errors
from roofline_gui.core.kernels import Floats

Target = tuple[int, int] | None
"""For the median and the 90th percentile, in percent."""

_OLD_SOFTWARE = "argonne"
_KERNELS: tuple[tuple[str, Callable[[str], bool], Target], ...] = (
    ("GEMM", lambda profile: profile.startswith("gemm"), (10, 30)),
    ("Attention, prefill", "attention_prefill".__eq__, (15, 40)),
    ("Attention, decode", "attention_decode".__eq__, (15, 40)),
    ("Experts", lambda profile: profile.startswith("experts"), None),
    ("Norms, activations and sums", ("norm", "activation", "elementwise").__contains__, None),
    ("Collectives", is_collective, (13, 40)),
)


def _infers_on_nvidia(run: Run) -> bool:
    return not run.trains and run.set != _OLD_SOFTWARE and preset(run.machine).vendor == "NVIDIA"


_RUNS: tuple[tuple[str, Callable[[Run], bool], Target], ...] = (
    ("Dense inference on NVIDIA", lambda run: _infers_on_nvidia(run) and not run.has_experts, (10, 28)),
    ("Inference with experts on NVIDIA", lambda run: _infers_on_nvidia(run) and run.has_experts, (20, 50)),
    ("Training", lambda run: run.trains, (12, 35)),
    (f"All but {_OLD_SOFTWARE}", lambda run: run.set != _OLD_SOFTWARE, (13, 38)),
    ("All", lambda run: True, None),
)


class Times(NamedTuple):
    """Seconds, for each of some kernels or runs."""

    measured: Floats
    ceiling: Floats
    expected: Floats
    low: Floats
    high: Floats

    @classmethod
    def of_runs(cls, runs: Iterable[Run]) -> "Times":
        return cls(*np.array([run[-5:] for run in runs]).T)

    @classmethod
    def of_kernels(cls, some: Iterable[Timings]) -> "Times":
        """Of the shapes that were not fitted."""

        def columns(timings: Timings) -> Floats:
            results = timings.results
            time, factor = results.expected_time, 1 + results.expected_error
            return np.array([timings.measured, results.time, time, time / factor, time * factor])[:, timings.held_out]

        return cls(*np.hstack([columns(each) for each in some]))

    @property
    def flat_factor(self) -> float:
        return float(np.median(self.measured / self.ceiling))

    @property
    def inside(self) -> float:
        return float(np.mean((self.low <= self.measured) & (self.measured <= self.high)))


def _percents(predicted: Floats, measured: Floats) -> tuple[int, ...]:
    return tuple(round(100 * each) for each in errors(predicted, measured))


def _pair(percents: Sequence[int]) -> str:
    return " / ".join(map(str, percents))


def _line(title: str, times: Times, factor: float, target: Target = None) -> str:
    found = _percents(times.expected, times.measured)
    over = [max(0, each - most) for each, most in zip(found, target or found, strict=True)]
    aim = "" if target is None else f"{_pair(target)}, {f'missed by {_pair(over)}' if any(over) else 'met'}"
    others = (_pair(_percents(each, times.measured)) for each in (factor * times.ceiling, times.ceiling))
    bias = f"{np.median(times.measured / times.expected):.2f}"
    cells = (title, f"{len(times.measured):,}", _pair(found), aim, *others, bias, f"{times.inside:.0%}")
    return f"| {' | '.join(cells)} |"


def _table(heading: str, lines: Iterable[str]) -> str:
    titles = (heading, "Count", "Expected", "Target", "Flat factor", "Ceiling", "Measured ÷ expected", "In range")
    return "\n".join([f"| {' | '.join(titles)} |", "|---" * len(titles) + "|", *lines])


def _borrowed_gemms(all_timings: Sequence[Timings]) -> Times:
    """Each device is left out in turn, with all its family."""
    fits, found = fit_all(all_timings), []
    for (device, profile), own in fits.items():
        if profile.startswith("gemm") and (lender := nearest_of_another_family(device, profile, fits.keys())):
            sample, lent = own.held_out, fits[lender, profile]
            time, factor = lent.predicted(sample), 1 + error_of(lent.spread_if_borrowed(fits, profile, siblings=False))
            found.append([sample.measured, np.maximum(*sample[:2]), time, time / factor, time * factor])
    return Times(*np.hstack(found))


def _kernel_tables(all_timings: Sequence[Timings]) -> Iterator[str]:
    usual = [each for each in all_timings if not each.aside]
    factor = Times.of_kernels(usual).flat_factor

    def line(title: str, some: Iterable[Timings], target: Target = None) -> str:
        return _line(title, Times.of_kernels(some), factor, target)

    lines = [line(title, (each for each in usual if has(each.profile)), target) for title, has, target in _KERNELS]
    lines.append(_line("GEMM, with figures borrowed from another family", _borrowed_gemms(all_timings), factor))
    for aside in (NARROW_WEIGHTS, SKEWED):
        lines.append(line(f"Not fitted: {aside}", (each for each in all_timings if each.aside == aside)))
    yield _table("Kernels by kind", lines)
    devices = dict.fromkeys(each.device for each in usual)
    yield _table("Kernels by machine", (line(id, (each for each in usual if each.device == id)) for id in devices))


def _run_tables(runs: Sequence[Run]) -> Iterator[str]:
    factor = Times.of_runs(runs).flat_factor
    yield _table("Runs", (_line(title, Times.of_runs(filter(has, runs)), factor, aim) for title, has, aim in _RUNS))
    for field in ("set", "machine"):
        names = sorted({getattr(run, field) for run in runs})
        groups = ((name, Times.of_runs(run for run in runs if getattr(run, field) == name)) for name in names)
        yield _table(f"Runs by {field}", (_line(name, times, factor) for name, times in groups))


def _serving_table(runs: Sequence[Run]) -> Iterator[str]:
    served = [run for run in runs if run.per_token]

    def times(has_experts: Sequence[bool]) -> Times:
        return Times(*np.array([run.per_token for run in served if run.has_experts in has_experts]).T)

    groups = {"Dense": times([False]), "With experts": times([True]), "All": times([False, True])}
    factor = groups["All"].flat_factor
    yield _table("Serving: time per token", (_line(title, each, factor) for title, each in groups.items()))
    median, most = np.percentile([run.first_token_ratio for run in served], [50, 90])
    yield (
        f"Their first tokens, which queued, took {median:.1f} times as long as expected at the median, "
        f"and {most:.0f} times at the 90th percentile."
    )


def _held_out_coverage(runs: Sequence[Run]) -> float:
    """The share of runs in range when `BEYOND_KERNELS` is chosen again for each set, from the other sets alone."""
    times, sets = Times.of_runs(runs), np.array([run.set for run in runs])
    of_kernels = np.log(times.high / times.expected) ** 2 - BEYOND_KERNELS**2
    needed = np.log(times.measured / times.expected) ** 2 - of_kernels
    chosen = {name: np.percentile(needed[sets != name], LIKELY) for name in set(sets)}
    return float(np.mean(needed <= [chosen[name] for name in sets]))


def report(all_timings: Sequence[Timings], runs: Sequence[Run]) -> str:
    coverage = f"With each set's width chosen from the other sets, {_held_out_coverage(runs):.0%} of runs are in range."
    return "\n\n".join([*_run_tables(runs), coverage, *_serving_table(runs), *_kernel_tables(all_timings)])
