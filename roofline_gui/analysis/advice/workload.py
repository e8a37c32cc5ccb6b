"""Advice for many kernels at once. Each step is a few passes over the columns, with no loop over rows."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import numpy as np

from roofline_gui.analysis.advice.data import Advice, Leader, Remedy, duration
from roofline_gui.analysis.advice.kernel import FAR_BELOW, UNEXPLAINED, capitalised, gain_between
from roofline_gui.analysis.advice.remedies import (
    edited,
    faster,
    fewer_bytes,
    fewer_link_bytes,
    full_overlap,
    other_precisions,
    resource,
    tuning,
)
from roofline_gui.core import explain
from roofline_gui.core.display import counted, percent
from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.core.machine import MEMORY, is_link
from roofline_gui.core.precision import PRECISIONS
from roofline_gui.core.roofline import STATUS_WORDS, UNCERTAIN, Results, Status
from roofline_gui.core.workload import Totals
from roofline_gui.document.built.labels import in_groups
from roofline_gui.document.snapshot import Snapshot

LEADERS = 5

_LEFT_OUT = {
    Status.RATIO: "with only an intensity",
    Status.INVALID: "invalid",
    Status.NO_FLOPS: "without FLOPs",
    Status.NO_BYTES: "without bytes",
    Status.CANNOT_RUN: "unable to run on this machine",
}


def row_name(name: str, row: int) -> str:
    """`row` is the table's; the sheet counts from 1 and has a header."""
    return name or f"Row {row + 2}"


@np.errstate(invalid="ignore", over="ignore")
def workload_headline(
    results: Results, totals: Totals, subject: str, rows: Rows | slice, busy: Floats | float
) -> Advice:
    """What binds for most of the best-case time, or where there are no times, for most of the kernels.

    `busy` is the share of each row's launches that is not a pipeline's bubble.
    """
    timed = totals.time_serial > 0
    weights = np.fmax(results.total_time[rows], 0.0) if timed else results.classified[rows]
    sums = np.bincount(results.verdict_code[rows], weights, len(results.verdicts))
    if not sums.any():
        return _without_verdict(totals, subject)
    names = [*results.bounds, *[None] * (len(sums) - len(results.bounds))]
    order = [int(code) for code in np.argsort(-sums, kind="stable") if sums[code] > 0]

    def share(code: int) -> str:
        return _part(sums[code] / sums.sum()) if timed else f"{sums[code]:,.0f}"

    whole = "the time" if timed else counted(int(sums.sum()), "kernel")
    others = [(resource(results.machine, name), code) for code in order[1:] if (name := names[code])]
    detail = [f"{name} {'binds next, ' * (code == others[0][1])}for {share(code)}" for name, code in others]
    sentences = [capitalised(", ".join(detail)) + "." if detail else "", *_overlap(totals)]
    best = f"; at best {duration(totals.time)}" if timed and totals.time > 0 else ""
    busy = busy[rows] if isinstance(busy, np.ndarray) else busy
    if best and totals.flops > 0 and not np.isnan(busy).any():
        # Each kernel counts against its own precision's peak.
        computing = results.times["compute"][rows] * results.kernels.launches[rows]
        computing *= busy
        bubble = ", with the pipeline bubble as idle" if np.min(busy) < 1 else ""
        sentences.insert(0, f"At best {percent(np.sum(computing, where=weights > 0) / totals.time)} of peak{bubble}.")
    return Advice(
        subject,
        results.verdicts[order[0]],
        summary=f"for {'all' if len(order) == 1 else share(order[0])} of {whole}{best}",
        detail=" ".join(filter(None, sentences)),
        bound=names[order[0]],
        next_bound=names[others[0][1]] if others else None,
        margin=float(sums[order[0]]) / float(sums[others[0][1]]) if others else np.inf,
        problem="The overlap on Summary is not a share from 0% to 100%." if timed and not best else None,
    )


def busy_share(snapshot: Snapshot) -> Floats | float:
    """The share of each row's launches that one device runs: a pipeline's counts follow its critical path, and so
    include the bubble. NaN where that is not known, as in a request, whose two phases each have their own."""
    busy: Floats | float = 1.0
    for workload in snapshot.state.workloads:
        key, stages = workload.key_of("pipeline_bubble"), workload.name_of("pp")
        if not key or not isinstance(bubble := snapshot.facts().get(key), float):
            continue
        count = snapshot.named(stages) if stages and snapshot.book.parameters.row_of(stages) else None
        if bubble > 0 or (isinstance(count, float) and count > 1):
            rows = in_groups(snapshot.kernels.group, workload.groups.values())
            if not rows.any() or len(workload.groups) > 1:
                return np.nan
            busy = np.where(rows, 1 - bubble, busy)
    return busy


def _part(share: float) -> str:
    return "under 0.01%" if share < 1e-4 else "over 99.99%" if share > 1 - 1e-4 else percent(share)


def _without_verdict(totals: Totals, subject: str) -> Advice:
    if not totals.rows:
        return Advice(subject, "No kernels")
    if not totals.left_out:
        return Advice(subject, STATUS_WORDS[Status.IDLE], detail="No kernel has any work to do.")
    return Advice(subject, "No verdict", detail="No kernel has a best-case time or an intensity.")


def _overlap(totals: Totals) -> Iterator[str]:
    if totals.uses_links:
        yield f"Hard floor, with full overlap: {duration(totals.time_overlapped)}."


def workload_findings(advice: Advice, results: Results, totals: Totals, table_rows: Rows | None) -> Advice:
    """`advice` with its warnings, notes and lists of kernels. `table_rows` says where `results` were taken from."""

    def leaders(times: Floats, shares: Floats) -> tuple[Leader, ...]:
        found = _largest(times)
        places = found if table_rows is None else table_rows[found]
        return tuple(
            Leader(place, row_name(results.kernels.name[row], place), float(times[row]), float(shares[row]))
            for row, place in zip(found.tolist(), places.tolist(), strict=True)
        )

    measured = results.kernels.any_measured
    headroom = leaders(_headroom(results), results.share_of_roof) if measured else ()
    remarks = [(text, int(np.count_nonzero(holds))) for text, holds in explain.remarks(results)]
    return replace(
        advice,
        warnings=(
            *_left_out(results),
            *(_measurements(results, totals) if measured else ()),
            *(f"{counted(rows, 'kernel')}: {text}" for text, rows in remarks if text == explain.ABOVE_ROOF),
        ),
        most_headroom=headroom,
        most_time=() if headroom else leaders(results.total_time, results.share_of_time),
        notes=tuple(f"{counted(rows, 'kernel')}: {text}" for text, rows in remarks if text != explain.ABOVE_ROOF),
    )


def _headroom(results: Results) -> Floats:
    """An undercounted kernel's roof is not known, so its seeming headroom may be only the FLOPs that are missing."""
    return np.where(results.kernels.undercounted, np.nan, results.headroom)


def _largest(values: Floats) -> Rows:
    rows = np.flatnonzero(values > 0)
    if len(rows) > LEADERS:
        least = np.partition(values[rows], -LEADERS)[-LEADERS]
        rows = np.append(np.flatnonzero(values > least), np.flatnonzero(values == least)[:LEADERS])
    return rows[np.argsort(-values[rows], kind="stable")][:LEADERS]


def _left_out(results: Results) -> Iterator[str]:
    counts = np.bincount(results.status, minlength=len(Status))
    if causes := [f"{counts[status]:,} {words}" for status, words in _LEFT_OUT.items() if counts[status]]:
        rows = counted(int(counts[list(_LEFT_OUT)].sum()), "row")
        yield f"{rows} left out of the best-case time: {', '.join(causes)}."
    uncertain = results.verdict_code == results.verdicts.index(UNCERTAIN)
    if uncertain.any():
        share = float(np.nansum(results.share_of_time[uncertain]))
        part = f", with {percent(share)} of the time" if share else ""
        yield (
            f"FLOPs are undercounted in {counted(int(uncertain.sum()), 'kernel')}{part}: "
            "no bound or headroom is known for that part, and the gains may be wrong."
        )


def _measurements(results: Results, totals: Totals) -> Iterator[str]:
    headroom = _headroom(results)
    known = ~np.isnan(headroom)
    if not known.any():
        if totals.measured_time > 0:
            yield f"Measured: {duration(totals.measured_time)}."
        return
    measured = float(np.sum(results.measured_time * results.kernels.launches, where=known))
    share = float(np.sum(results.total_time, where=known)) / measured
    rows, spare = int(known.sum()), float(np.sum(headroom, where=headroom > 0))
    part = "" if rows == totals.rows else f" in {rows:,} of {totals.rows:,} kernels"
    figures = f"{duration(measured)}{part} is {percent(share)} of {'it' if share < FAR_BELOW else 'the roof'}"
    figures += f"; headroom {duration(spare)}." if spare else "."
    yield f"Far below the roof: measured {figures} {UNEXPLAINED}" if share < FAR_BELOW else f"Measured {figures}"


def workload_remedies(
    results: Results, totals: Totals, total_of: Callable[[Results], Totals], tried: Collection[str]
) -> Iterator[Remedy]:
    """One at a time, since each runs the model over every row."""
    for remedy in _candidates(results, totals, tried):
        yield replace(remedy, gain=workload_gain(totals, total_of(edited(results, remedy.edits))))
    if totals.uses_links and totals.time > totals.time_overlapped:
        yield full_overlap(totals.time / totals.time_overlapped)
    if results.kernels.any_measured and (spare := float(np.nansum(np.fmax(_headroom(results), 0.0)))):
        yield _tuned(results, totals, spare)


def _tuned(results: Results, totals: Totals, spare: float) -> Remedy:
    """Like the gains beside it, this is the whole workload's, so the kernels that nobody measured take time too."""
    unmeasured = np.isnan(results.kernels.measured_time) & (results.total_time > 0)
    before = totals.measured_time + float(np.sum(results.total_time, where=unmeasured))
    rows = int(np.count_nonzero(unmeasured))
    basis = f", with {counted(rows, 'unmeasured kernel')} at best" if rows else " measured"
    text = f"If tuning reaches every roof: {duration(before)} → {duration(before - spare)}{basis}"
    return tuning(gain_between(before, before - spare), text)


def workload_gain(before: Totals, after: Totals, work: float = 1.0) -> float:
    """NaN where the edit changes which rows count, since a row that drops out would pass for a saving."""
    return gain_between(before.time, after.time, work) if after.left_out == before.left_out else np.nan


def _candidates(results: Results, totals: Totals, tried: Collection[str]) -> Iterator[Remedy]:
    machine, timed = results.machine, results.status == Status.COUNTS
    binding = np.bincount(results.bound[timed], minlength=len(results.bounds))
    for bound, rows in zip(results.bounds, binding.tolist(), strict=True):
        if bound == "compute":
            if totals.flops > 0:
                yield faster(machine, bound)
        elif rows or (totals.bytes.get(bound, 0) > 0 and (bound == MEMORY or is_link(bound))):
            yield faster(machine, bound)
        if bound not in ("compute", "latency") and rows and not is_link(bound):
            yield fewer_bytes(results, bound, tried)
    if totals.uses_links:
        yield fewer_link_bytes(results)
    if binding[0]:
        compute_bound = timed & (results.bound == 0)
        by_precision = np.bincount(results.used_precision[compute_bound], results.total_time[compute_bound])
        yield from other_precisions(machine, PRECISIONS[int(by_precision.argmax())], "every kernel runs")
