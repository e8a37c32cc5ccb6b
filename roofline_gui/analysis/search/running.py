"""A whole search: every machine, and then the best of them."""

import math
from collections.abc import Sequence

import numpy as np

from roofline_gui.analysis.caches import cache_notes, unshared_caches
from roofline_gui.analysis.caveats import unlike_roofs
from roofline_gui.analysis.search import wording
from roofline_gui.analysis.search.data import Miss, Outcome, Point, Search
from roofline_gui.analysis.search.inputs import count_of
from roofline_gui.analysis.search.problem import Problem, read_problem
from roofline_gui.analysis.search.results import FIGURES, PRICE
from roofline_gui.analysis.search.tally import MOST_ON_FRONTIER, winner
from roofline_gui.analysis.search.trying import Trial, try_all
from roofline_gui.analysis.steps import Steps, finish
from roofline_gui.analysis.trials import Trials
from roofline_gui.core.display import counted
from roofline_gui.core.money import are_mixed
from roofline_gui.core.precision import fall_back, precision_label
from roofline_gui.document.currency import currency_of
from roofline_gui.document.expected_remarks import borrowing
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.searches import SearchSetup
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.workloads import FITS
from roofline_gui.formula.parse import Formula

_SHORT_LIST = 7


def search(snapshot: Snapshot, setup: SearchSetup, progress: Progress = no_progress) -> Search:
    """It may run on any one thread. `progress` cancels it by raising `Cancelled`."""
    return finish(searching(snapshot, setup), progress)


def searching(snapshot: Snapshot, setup: SearchSetup) -> Steps[Search]:
    """`search`, in short steps."""
    problem = read_problem(snapshot, setup)
    caches = unshared_caches([snapshot.setups[column].machine for column in problem.columns])
    variants = Trials(snapshot.state, caches)
    trials = [Trial(snapshot, problem, variants, column) for column in problem.columns]
    if ranked := [trial for trial in trials if not wording.lacking(problem, trial)]:
        yield from try_all(snapshot.state, problem, ranked)
    fewest, outcomes = min(trial.tally.left_out for trial in trials), []
    for trial in trials:
        outcomes.append((yield from _outcome(problem, trial, fewest, currency_of(snapshot.state, trial.column))))
    best = _best(problem, outcomes)
    notes = [*problem.notes, *cache_notes(snapshot.kernels, caches), *_notes(snapshot, problem, trials, outcomes)]
    notes += _at_the_end(problem, best) if best else []
    if 0 < fewest < math.inf:
        notes.append(f"The search leaves out {counted(int(fewest), 'row')} with no best-case time.")
    asked = problem.inputs, problem.limits, problem.goal, problem.x, problem.y, problem.measures
    return Search(setup, *asked, tuple(outcomes), best, wording.verdict(problem, outcomes, best), tuple(notes))


def _outcome(problem: Problem, trial: Trial, fewest: float, currency: str) -> Steps[Outcome]:
    tally, head = trial.tally, (trial.column, trial.machine, currency, count_of(problem.inputs))
    lack, complete = wording.lacking(problem, trial), tally.left_out == fewest
    if lack or not (complete and tally.judged):
        return Outcome(*head, 0, None, (), (), None, lack or wording.none_judged(problem, trial, complete), not lack)
    first = tally.nearest if tally.best is None else tally.best
    assert first is not None
    points: dict[int, Point] = {}
    for some in trial.points([first, *tally.frontier.candidates, *tally.unbounded.candidates]):
        points |= some
        yield 1.0
    frontier, unbounded = (
        sorted((points[each] for each in front.candidates), key=lambda point: point.readings[problem.x.measure])
        for front in (tally.frontier, tally.unbounded)
    )
    beyond, point = tuple(each for each in unbounded if not each.qualifies), points[first]
    if tally.feasible:
        return Outcome(*head, tally.feasible, point, tuple(frontier), beyond, None, "")
    miss = Miss(point, tuple(each for each in problem.limits if not each.holds(np.array(point.readings[each.measure]))))
    return Outcome(*head, 0, None, (), beyond, miss, wording.near_miss(problem, miss, currency))


def _best(problem: Problem, outcomes: Sequence[Outcome]) -> Point | None:
    bests = [each.best for each in outcomes if each.best]
    priced = problem.goal.measure in problem.needs[PRICE]
    if not bests or (priced and are_mixed([each.currency for each in outcomes if each.best])):
        return None
    loss = problem.goal.loss(np.array([each.readings[problem.goal.measure] for each in bests]))
    return bests[winner(loss, np.array([each.devices for each in bests]))]


def _at_the_end(problem: Problem, best: Point) -> list[str]:
    """A short list, such as the sizes of a parallel group, is taken to be all that the user would consider."""
    return [
        f"The best has the highest {each.key} that was tried, so a wider range may hold a better one."
        for each in problem.inputs
        if each.values.shape[0] > _SHORT_LIST and best.values[each.key] == each.values.numbers.max()
    ]


def _notes(snapshot: Snapshot, problem: Problem, trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> list[str]:
    state, axes, notes = snapshot.state, (problem.x.measure, problem.y.measure), []
    for each in problem.inputs:
        if isinstance(snapshot.book.cell(each.variable.address), Formula):
            notes.append(f"{each.variable.title} holds a formula. The search tries each value in its place.")
    for trial in (trial for trial, outcome in zip(trials, outcomes, strict=True) if outcome.best or outcome.miss):
        machine, precision, _ = snapshot.setups[trial.column]
        if problem.needs[FIGURES]:
            notes.append(borrowing(snapshot.results_on(trial.column)).words)
        if (used := fall_back(precision, machine.peaks)) and used != precision:
            lacked, other = precision_label(precision), precision_label(used)
            notes.append(f"{machine.name} has no {lacked} peak, so its {other} peak is used.")
        if not machine.capacity and any(each.key_of(FITS) for each in state.workloads):
            notes.append(f"{machine.name} gives no memory capacity, so nothing was checked to fit on it.")
        notes += [f"{machine.name} has no {trial.lacks[m]}, so it has no frontier." for m in axes if m in trial.lacks]
        if trial.tally.frontier.is_thinned:
            notes.append(f"The frontier of {machine.name} is thinned to {MOST_ON_FRONTIER} points.")
    if set(problem.measures) & set(problem.needs[PRICE]) and are_mixed([each.currency for each in outcomes]):
        notes.append("Each cost is in the currency of its machine's price. Nothing is converted.")
    notes += unlike_roofs((state.machines[column].base, snapshot.setups[column]) for column in sorted(problem.columns))
    return list(dict.fromkeys(filter(None, notes)))
