"""A search's answer, and why a machine has none, in sentences."""

from collections.abc import Sequence

from roofline_gui.analysis.search.data import Limit, Miss, Outcome, Point, Search
from roofline_gui.analysis.search.inputs import Input
from roofline_gui.analysis.search.problem import Problem
from roofline_gui.analysis.search.results import FIGURES
from roofline_gui.analysis.search.trying import Trial
from roofline_gui.core.display import counted, format_quantity, listed, significant
from roofline_gui.core.messages import todo
from roofline_gui.core.units import Kind


def settings(inputs: Sequence[Input], point: Point) -> str:
    return ", ".join(f"{each.key}={each.text(point.values[each.key])}" for each in inputs)


def qualifying(found: Search) -> str:
    verb = "qualifies" if found.feasible == 1 else "qualify"
    return f"{found.feasible:,} of {counted(found.candidates, 'candidate')} {verb}."


def winner_rows(found: Search) -> list[list[str]]:
    """Headers, and then the inputs and the results, with a column for each machine that has a best."""
    winners = [(each, each.best) for each in found.outcomes if each.best]
    return [
        ["", *(each.machine.name for each, _ in winners)],
        *([i.label, *(i.text(best.values[i.key]) for _, best in winners)] for i in found.inputs),
        *([m.title, *(each.text(m, best) for each, best in winners)] for m in found.results),
    ]


def _failure(limit: Limit, point: Point, currency: str) -> str:
    value = point.readings[limit.measure]
    words = f"{limit.measure.title} is {limit.measure.text(value, currency)} and must be {limit.bound(currency)}"
    if not limit.value or not (off := abs(value - limit.value) / abs(limit.value)) > 1e-9:
        return f"{words}."
    if value > 2 * limit.value > 0:
        return f"{words}: {significant(value / limit.value)} times as much."
    return f"{words}: {significant(100 * off, 2)}% too {'high' if value > limit.value else 'low'}."


def near_miss(problem: Problem, miss: Miss, currency: str) -> str:
    failures = " ".join(_failure(limit, miss.point, currency) for limit in miss.failed)
    return f"The nearest is {settings(problem.inputs, miss.point)}. {failures}"


def lacking(problem: Problem, trial: Trial) -> str:
    """Empty unless the machine lacks something that the question needs."""
    lacks = list(dict.fromkeys(trial.lacks[each] for each in problem.deciding if each in trial.lacks))
    remedy = "Calibrate it, or use results at best." if FIGURES in lacks else "Type one on the Machines sheet."
    return f"It has no {listed(lacks, 'and no')}, so it is not ranked." + todo(f" {remedy}") if lacks else ""


def none_judged(problem: Problem, trial: Trial, complete: bool) -> str:
    """Why no candidate could be held against the conditions."""
    tally = trial.tally
    if complete and tally.tried:
        title = tally.blank.most_common(1)[0][0].title
        return f"{title} is not a number for any candidate that could run. An input that it needs may be blank."
    if not trial.passed and trial.too_large:
        sizes = [format_quantity(each, Kind.BYTES) for each in trial.least_memory or ()]
        return "No candidate fits in memory." + (" The smallest needs {} of {}.".format(*sizes) if sizes else "")
    if not trial.passed and trial.refusals:
        return f"Every candidate fails the workload's check: {trial.refusals.most_common(1)[0][0]}"
    return "In every candidate, some kernels have invalid input or cannot run on this machine."


def verdict(problem: Problem, outcomes: Sequence[Outcome], best: Point | None) -> str:
    goal = problem.goal.measure
    if best:
        outcome = next(each for each in outcomes if each.best is best)
        devices = f"{best.devices:,.0f} × " * (best.devices > 1)
        among = " of the machines that could be ranked" * (not all(each.ranked for each in outcomes))
        choice = f"{devices}{best.machine.name} with {settings(problem.inputs, best)}"
        is_input = any(each.variable.address == goal.address for each in problem.inputs)
        return f"The best{among} is {choice}." + f" {goal.title}: {outcome.text(goal, best)}." * (not is_input)
    if any(each.best for each in outcomes):
        return "The prices are in different currencies, so the machines are not ranked." + todo(
            " Type them in one currency."
        )
    missed = [(each, each.miss) for each in outcomes if each.miss]
    if not missed:
        return "Nothing qualifies. " + outcomes[0].named_reason
    nearest, _ = min(missed, key=lambda pair: pair[1].distance)
    return "Nothing qualifies. " + nearest.named_reason
