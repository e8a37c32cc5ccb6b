"""The verdict on a kernel or a workload: what binds, what binds next, and what each remedy would gain.

The `advise_*` functions do all the work at once. The `*_steps` functions do the same in short steps for a window:
each yields the best `Advice` so far, the first at once and the last `complete`.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from roofline_gui.analysis.advice.data import Advice, Remedy, advice_json, advice_lines, ranked
from roofline_gui.analysis.advice.kernel import advise_results, gain_between, kernel_headline, next_roof
from roofline_gui.analysis.advice.levers import levers_of, trades_of
from roofline_gui.analysis.advice.occupancy import with_stalls
from roofline_gui.analysis.advice.parameters import Outcome, ParameterTrials, Trial
from roofline_gui.analysis.advice.precedents import Precedents, calculator_precedents, row_precedents
from roofline_gui.analysis.advice.waits import with_waits
from roofline_gui.analysis.advice.workload import (
    busy_share,
    overlapped,
    row_name,
    workload_findings,
    workload_gains,
    workload_headline,
    workload_remedies,
)
from roofline_gui.core.display import counted, significant
from roofline_gui.core.kernels import Rows
from roofline_gui.core.machine import is_link
from roofline_gui.core.roofline import Results, Status
from roofline_gui.core.workload import Totals
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.snapshot import CALCULATOR_KERNEL, Snapshot
from roofline_gui.formula.parse import Formula

__all__ = [
    "Advice",
    "Effort",
    "advice_json",
    "advice_lines",
    "advise_calculator",
    "advise_kernel",
    "advise_results",
    "advise_workload",
    "calculator_steps",
    "kernel_steps",
    "workload_steps",
]


@dataclass(frozen=True)
class Effort:
    """What may be spent on parameters."""

    max_formulas: float = math.inf
    """With more than this behind the kernels, parameters are not tried, and the advice says so."""
    recalculator: Callable[[], Recalculator] = Recalculator
    """One that is kept from call to call need not load the formulas again."""


_UNLIMITED = Effort()


def advise_calculator(snapshot: Snapshot) -> Advice:
    return _last(calculator_steps(snapshot))


def advise_kernel(snapshot: Snapshot, row: int) -> Advice:
    """For a row of the kernel table, counted from 0."""
    return _last(kernel_steps(snapshot, row))


def advise_workload(snapshot: Snapshot, rows: Rows | None = None) -> Advice:
    """For the whole table, or some of its rows. A single kernel gets the advice of `advise_kernel`."""
    return _last(workload_steps(snapshot, rows))


def _last(steps: Iterable[Advice]) -> Advice:
    return deque(steps, maxlen=1)[0]


def calculator_steps(snapshot: Snapshot, effort: Effort = _UNLIMITED) -> Iterator[Advice]:
    fields = Advice(CALCULATOR_KERNEL, "", problem=snapshot.calculator_problem)
    return _one_kernel(snapshot, fields, lambda each: each.calculator, None, effort)


def kernel_steps(snapshot: Snapshot, row: int, effort: Effort = _UNLIMITED) -> Iterator[Advice]:
    rows = np.array([row])
    fields = Advice(row_name(snapshot.kernels.name[row], row), "", problem=snapshot.problem(row))
    return _one_kernel(snapshot, fields, lambda each: _taken(each.results, rows), rows, effort)


def _one_kernel(
    snapshot: Snapshot, known: Advice, kernel_in: Callable[[Snapshot], Results], rows: Rows | None, effort: Effort
) -> Iterator[Advice]:
    """`known` has the subject and the problem. `rows` is None for the Calculator's kernel."""
    one = kernel_in(snapshot)

    def named(advice: Advice) -> Advice:
        row = None if rows is None else int(rows[0])
        return _with_profile(replace(advice, subject=known.subject, problem=known.problem, row=row), snapshot, one)

    of_workload = cache(lambda: row_precedents(snapshot.book, None, effort.max_formulas))

    def judge(trial: Trial) -> Outcome:
        new = kernel_in(trial.after)
        if trial.work == 1 and _same_inputs(one, new):
            return Outcome(math.nan)
        gain = gain_between(_all_launches(one), _all_launches(new), trial.work)
        expected = gain_between(one.expected_total_time[0], new.expected_total_time[0], trial.work)
        remarks = next_roof(one, new, gain)
        if rows is not None and trial.whole and snapshot.totals.rows > 1:
            whole = _together(snapshot, None, snapshot.totals, trial, of_workload)
            overall = whole.gain if math.isnan(expected) else whole.expected_gain
            remarks += (f"For the workload the gain is {significant(overall)}×.",) if math.isfinite(overall) else ()
        still_bound = bool(new.verdict[0] == one.verdict[0] and one.bound[0] != 0)
        return Outcome(gain, expected, trial.work, remarks, still_bound)

    waiting = named(replace(kernel_headline(one), complete=False)) if _has_levers(snapshot) else None
    if waiting and (rows is not None or any(isinstance(cell, Formula) for cell in snapshot.state.calculator.values())):
        yield waiting
    precedents = _precedents(snapshot, rows, effort, calculator=rows is None)
    trials = ParameterTrials(snapshot, precedents)
    advice = named(advise_results(one, tried=trials.means))
    if advice.bound is None:
        yield advice
        return
    remedies = [*advice.remedies, *advice.no_help]
    if rows is not None and advice.bound not in ("compute", "latency") and is_link(advice.bound):
        overlap = overlapped(snapshot.results, snapshot.totals)
        remedies.append(replace(overlap, basis="workload", remarks=("The gain is the whole workload's.",)))
    if waiting and trials:
        for remedy in trials.run(judge, effort.recalculator()):
            remedies += filter(None, [remedy])
            yield waiting
    yield replace(advice, untried_parameters=precedents.too_many, **ranked(trials.without_needless(remedies)))


def workload_steps(
    snapshot: Snapshot, rows: Rows | None = None, effort: Effort = _UNLIMITED, kind: str = "chosen"
) -> Iterator[Advice]:
    """`kind` says in a word how `rows` came to be these."""
    steps = _of_kernels(snapshot, rows, effort, kind)
    return (with_waits(advice, snapshot) for advice in steps) if rows is None else steps


def _of_kernels(snapshot: Snapshot, rows: Rows | None, effort: Effort, kind: str) -> Iterator[Advice]:
    totals = snapshot.totals if rows is None else snapshot.totals_of(snapshot.results, rows)
    chosen = slice(None) if rows is None else rows
    if totals.rows == 1:
        index = int(np.argmax(snapshot.results.status[chosen] != Status.EMPTY))
        yield from kernel_steps(snapshot, index if rows is None else int(rows[index]), effort)
        return
    title = "Workload" if rows is None else counted(totals.rows, f"{kind} kernel")
    advice = replace(workload_headline(snapshot.results, totals, title, chosen, busy_share(snapshot)), complete=False)
    yield advice
    results = snapshot.results if rows is None else _taken(snapshot.results, rows)
    found = _with_profile(workload_findings(advice, results, totals, rows), snapshot, results)
    yield advice
    if advice.bound is None or not totals.time > 0:
        yield replace(found, complete=True)
        return

    def judge(trial: Trial) -> Outcome:
        after = trial.after.results
        if trial.work == 1 and _same_inputs(results, after if rows is None else _taken(after, rows)):
            return Outcome(math.nan)
        return _together(snapshot, rows, totals, trial, lambda: precedents)

    precedents = _precedents(snapshot, rows, effort)
    trials = ParameterTrials(snapshot, precedents)
    remedies: list[Remedy] = []
    yield advice
    for remedy in workload_remedies(results, totals, snapshot.totals_of, trials.means):
        remedies.append(remedy if rows is None or remedy.row is None else replace(remedy, row=int(rows[remedy.row])))
        yield advice
    for trial in trials.run(judge, effort.recalculator()) if trials else ():
        remedies += filter(None, [trial])
        yield advice
    yield replace(
        found, complete=True, untried_parameters=precedents.too_many, **ranked(trials.without_needless(remedies))
    )


def _together(
    snapshot: Snapshot, rows: Rows | None, before: Totals, trial: Trial, precedents: Callable[[], Precedents]
) -> Outcome:
    """The gain for many kernels. Where only some follow a batch, the work grows by as much as the FLOPs do."""
    after, work = trial.after.totals_of(trial.after.results, rows), trial.work
    if work != 1:
        others = snapshot.results.total_time > 0
        others[precedents().rows_reading(trial.parameter)] = False
        if (others if rows is None else others[rows]).any():
            work = after.flops / before.flops if before.flops > 0 else math.nan
    return Outcome(*workload_gains(before, after, work), work)


def _taken(results: Results, rows: Rows) -> Results:
    return replace(results, kernels=results.kernels.take(rows))


def _same_inputs(before: Results, after: Results) -> bool:
    """A formula may read a parameter only to check it, and then that parameter is nothing to these kernels."""
    columns = zip(before.kernels.numbers(), after.kernels.numbers(), strict=False)
    return (
        before.machine == after.machine
        and np.array_equal(before.kernels.precision, after.kernels.precision)
        and all(np.array_equal(old, new, equal_nan=True) for (_, old), (_, new) in columns)
    )


def _all_launches(one: Results) -> float:
    """A parameter can change the count too. A row with only an intensity has the time of a nominal amount of work."""
    return float(one.longest[0] if one.status[0] == Status.RATIO else one.total_time[0])


def _has_levers(snapshot: Snapshot) -> bool:
    return bool(levers_of(snapshot.book)) or any(trades_of(snapshot.book))


def _precedents(snapshot: Snapshot, rows: Rows | None, effort: Effort, calculator: bool = False) -> Precedents:
    if not _has_levers(snapshot):
        return Precedents(snapshot.book, effort.max_formulas)
    if calculator:
        return calculator_precedents(snapshot.book, effort.max_formulas)
    return row_precedents(snapshot.book, rows, effort.max_formulas)


def _with_profile(advice: Advice, snapshot: Snapshot, results: Results) -> Advice:
    advice, elsewhere = with_stalls(advice, snapshot.state.kernels), snapshot.measured_elsewhere
    matters = elsewhere and results.kernels.any_measured and not results.time_only.all()
    return replace(advice, measured_elsewhere=elsewhere) if matters else advice
