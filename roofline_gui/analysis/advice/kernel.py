"""Advice for one kernel. It needs only the core, so that `roofline calc` starts quickly."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from roofline_gui.analysis.advice.data import (
    WORTHWHILE,
    Advice,
    Remedy,
    as_long,
    capitalised,
    duration,
    portion,
    ranked,
)
from roofline_gui.analysis.advice.remedies import (
    COMPUTE_TUNING,
    by_means,
    edited,
    faster,
    kernel_remedies,
    resource,
    tuning,
)
from roofline_gui.core import explain
from roofline_gui.core.display import format_quantity, percent, significant
from roofline_gui.core.machine import MEMORY, Machine, is_link
from roofline_gui.core.roofline import TIE, Results, Status
from roofline_gui.core.units import Kind

FAR_BELOW = 0.5
"""Under this share of its roof, something other than the roof limits a kernel."""

MOSTLY = 0.5
"""Over this share of the expected time, launches are what takes the time."""

CHECKS = ": check latency, occupancy and stalls."
"""Ends a sentence on a kernel that is slower than its roof explains."""

_UNMEASURED = "Vectorisation, unrolling and more threads bring a kernel up to this roof, never past it."
_NO_TIMES = "This kernel has an intensity but no counts, so it has no times."
_IDLE = "This kernel has no launches or nothing to do, so it takes no time."


def advise_results(results: Results, row: int = 0, tried: Collection[str] = ()) -> Advice:
    """Advice for one kernel of `results`. `tried` has the means whose gain the caller gets from a parameter."""
    one = results if len(results) == 1 else replace(results, kernels=results.kernels.take([row]))
    advice = kernel_headline(one)
    if advice.bound is None or not (one.status[0] == Status.COUNTS or one.work[0] > 0):
        return advice
    candidates = [*kernel_remedies(one, advice.bound, tried, advice.launch_bound), *_faster_machines(one, advice)]
    remedies = [_with_gain(one, remedy) for remedy in candidates]
    share = float(one.share_of_roof[0])
    if 0 < share < 1:
        means = by_means(COMPUTE_TUNING if advice.bound == "compute" else ["larger, contiguous transfers"])
        slower = float(np.maximum(one.measured_over_expected[0], 1.0))
        change = f"Tune this kernel up to {'its roof' if math.isnan(slower) else 'the expected speed'}"
        remedies.append(tuning(change, 1 / share, slower, *means * (advice.bound != "latency" and slower != 1)))
    elif advice.bound == "compute" and math.isnan(share):
        advice = replace(advice, notes=(*advice.notes, _UNMEASURED))
    return replace(advice, **ranked(remedies))


def kernel_headline(one: Results) -> Advice:
    """All but the remedies, for the only kernel of `one`."""
    status = one.status[0]
    advice = Advice(str(one.kernels.name[0]) or "Your kernel", str(one.verdict[0]), problem=explain.problem(one, 0))
    if status == Status.EMPTY:
        return replace(advice, verdict="No kernel", detail="This row is empty.")
    if status == Status.IDLE:
        return replace(advice, detail=_IDLE)
    remarks = [text for text, _ in explain.remarks(one)]
    if not one.classified[0]:
        return replace(advice, detail=_what_counts(one), warnings=tuple(remarks))
    if advice.problem:
        least = f"The work that is counted needs at least {duration(one.time[0])}." if status == Status.COUNTS else ""
        return replace(advice, detail=least, warnings=tuple(remarks))

    bound = one.bounds[one.bound[0]]
    times = _times(one)
    longest = times.pop(bound)
    following = max(times, key=times.__getitem__, default=None)
    margin = longest / times[following] if following else math.inf
    expected = float(one.expected_time[0])
    launch = float(one.expected_split["launch"][0]) / expected
    small = f"The launch takes {portion(launch)} of the expected time: this kernel is too small to fill the device. "
    return replace(
        advice,
        summary=_summary(one, bound) + expectation(expected),
        detail=small * (launch > MOSTLY) + _by_how_much(one, bound, following, margin),
        expected_time=expected,
        launch_bound=launch > MOSTLY,
        bound=bound,
        next_bound=following,
        margin=margin,
        warnings=(*_measurement(one), *remarks),
        notes=tuple(filter(None, [_against_ridge(one, bound), _NO_TIMES if status == Status.RATIO else ""])),
    )


def expectation(time: float) -> str:
    """Ends a summary."""
    return "" if math.isnan(time) else f"; expected {duration(time)}"


def about_gap(share_of_roof: float, ratio: float, error: float, saving: str) -> str:
    """Sentences on a measurement that is `ratio` times the expected time, which is good to a relative `error`.

    `saving` is the headroom, in words. It is not held out to a kernel that is as fast as its like.
    """
    tuned = f" Tuning could save up to {saving}." * bool(saving)
    if math.isnan(ratio):
        return f" The roofline does not explain the gap{CHECKS}" * (share_of_roof < FAR_BELOW) + tuned
    if ratio > 1 + error:
        return f" That takes {as_long(ratio)} expected{CHECKS}{tuned}"
    speed = "faster than" if ratio < 1 / (1 + error) else "about as fast as"
    return f" That is {speed} expected for the kind and size."


def gain_between(before: float, after: float, work: float = 1.0) -> float:
    """From times before and after an edit. NaN where the edit leaves no result."""
    return math.inf if after == 0 else work * float(before) / float(after) if after < math.inf else math.nan


def _times(one: Results) -> dict[str, float]:
    times = {bound: float(time[0]) for bound, time in one.times.items()}
    times["latency"] = one.machine.latency if one.status[0] == Status.COUNTS else 0.0
    return {bound: time for bound, time in times.items() if time > 0}


def _what_counts(one: Results) -> str:
    measured = float(one.measured_time[0])
    if math.isnan(measured):
        return ""
    return f"Only its measured time, {duration(measured)}, counts in the totals."


def _summary(one: Results, bound: str) -> str:
    time = [duration(one.time[0])] if one.status[0] == Status.COUNTS else []
    if one.work[0] > 0:
        rate = format_quantity(one.attainable[0], Kind.RATE)
        return "at best " + ", ".join([rate, f"{percent(one.share_of_peak[0])} of peak", *time])
    speed = [] if bound == "latency" else [format_quantity(one.machine.bandwidth(bound), Kind.BANDWIDTH)]
    return f"at best {', '.join(speed + time)}, with no FLOPs"


def _activity(machine: Machine, bound: str) -> str:
    words = {"compute": "the arithmetic", MEMORY: "moving the data", "latency": "the launch latency"}
    return words.get(bound) or f"the {machine.label(bound)} traffic"


def _by_how_much(one: Results, bound: str, following: str | None, margin: float) -> str:
    first = capitalised(_activity(one.machine, bound))
    if following is None:
        return f"{first} is all that sets this kernel's roof."
    second = _activity(one.machine, following)
    if margin <= 1 + 2 * TIE:
        return f"{first} and {second} tie, so the roof rises only if both get faster."
    return f"{first} takes {as_long(margin)} {second}."


def _against_ridge(one: Results, bound: str) -> str:
    role = MEMORY if bound == "compute" else bound
    if bound == "latency" or not (one.work[0] > 0 and one.times[role][0] > 0):
        return ""
    ridge = float(one.peak[0]) / one.machine.bandwidth(role)
    intensity = format_quantity(one.intensity_on(role)[0], Kind.INTENSITY)
    where = "" if role == MEMORY else f" on {one.machine.label(role)}"
    return f"The intensity{where} is {intensity}, and compute binds from {significant(ridge)}."


def _measurement(one: Results) -> Iterator[str]:
    share = float(one.share_of_roof[0])
    if math.isnan(share):
        return
    timed = one.headroom[0] == one.headroom[0]
    measured = duration(one.measured_time[0]) if timed else format_quantity(one.achieved[0], Kind.RATE)
    launches = float(one.kernels.launches[0])
    over = "" if launches == 1 else f" over its {launches:,.10g} launches"
    saving = duration(one.headroom[0]) + over if timed and share < 1 else ""
    gap = about_gap(share, float(one.measured_over_expected[0]), float(one.expected_error[0]), saving)
    yield f"This kernel {'takes' if timed else 'reaches'} {measured}, and so runs at {portion(share)} of its roof.{gap}"


def _faster_machines(one: Results, advice: Advice) -> Iterator[Remedy]:
    machine, times = one.machine, _times(one)
    for bound in times:
        if bound == advice.bound or bound in ("compute", MEMORY) or (bound != "latency" and is_link(bound)):
            yield faster(machine, bound)
    if advice.bound and advice.next_bound and advice.margin < WORTHWHILE:
        first, second = faster(machine, advice.bound), faster(machine, advice.next_bound)
        change = f"{first.change}, and {second.change[0].lower()}{second.change[1:]}"
        yield Remedy("both", change, first.edits + second.edits)


def _with_gain(one: Results, remedy: Remedy) -> Remedy:
    after = edited(one, remedy.edits)
    gain = gain_between(one.longest[0], after.longest[0], remedy.work)
    expected = gain_between(one.expected_time[0], after.expected_time[0], remedy.work)
    remarks = (*remedy.remarks, *next_roof(one, after, gain, remedy.key == "ridge"))
    return replace(remedy, gain=gain, expected_gain=expected, remarks=remarks)


def next_roof(before: Results, after: Results, gain: float, compute_expected: bool = False) -> tuple[str, ...]:
    """A remark where a remedy that helps is stopped by another roof."""
    if not (gain >= WORTHWHILE and after.classified[0]):
        return ()
    bound = after.bounds[after.bound[0]]
    if bound == before.bounds[before.bound[0]] or (compute_expected and bound == "compute"):
        return ()
    return (f"Then {resource(after.machine, bound)} binds.",)
