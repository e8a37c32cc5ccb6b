"""Many machines in order, for the document's workload."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from roofline_gui.analysis.caches import cache_notes, unshared_caches
from roofline_gui.analysis.caveats import estimated_roofs, unlike_roofs
from roofline_gui.analysis.comparison import (
    Outcome,
    against_first,
    outcome_of,
    results_without,
    usable_baseline,
    workload_notes,
)
from roofline_gui.analysis.measures import Facts, fact_measures
from roofline_gui.analysis.steps import Steps
from roofline_gui.analysis.subject import workload
from roofline_gui.analysis.trials import Trials
from roofline_gui.core.machine import Machine
from roofline_gui.core.workload import Totals
from roofline_gui.document.machine_edits import activate, add_machine
from roofline_gui.document.machine_rows import Setup
from roofline_gui.document.own_values import varying
from roofline_gui.document.snapshot import Snapshot


class Place(NamedTuple):
    rank: int | None
    """From 1; None for a machine that cannot run or hold the whole workload."""
    machine: Machine
    """As it was given."""
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class Ranking:
    places: tuple[Place, ...]
    """Fastest first, and then those with no rank."""
    baseline: Outcome
    notes: tuple[str, ...]
    by_expected: tuple[Place, ...] = ()
    """The same machines in the order of their expected times. One that has none has no rank, and follows those that
    do. Empty where no machine has one."""

    @property
    def shown(self) -> tuple[Place, ...]:
        return self.by_expected or self.places


def ranking(snapshot: Snapshot, machines: Sequence[Machine]) -> Steps[Ranking]:
    """At the document's precision, with speed-ups over its baseline."""
    state, kernels = snapshot.state, workload(snapshot)
    column = usable_baseline(snapshot)
    baseline = snapshot.setups[column]
    ignored = unshared_caches([baseline.machine, *machines])
    trials, has_facts = Trials(state, ignored), bool(fact_measures(snapshot))

    def facts(machine: Machine) -> Facts:
        return trials.evaluate(activate(add_machine(trials.state, machine), len(state.machines))).facts()

    outcomes = [outcome_of(snapshot, results_without(kernels, baseline, ignored), {})]
    for done, machine in enumerate(machines):
        yield done / len(machines)
        results = results_without(kernels, Setup(machine, state.document_precision, 1.0), ignored)
        outcomes.append(outcome_of(snapshot, results, facts(machine) if has_facts else {}))
    first, *others = settled = against_first(outcomes)
    places = _places(machines, others, lambda totals: totals.time)
    by_expected = _places(machines, others, lambda totals: totals.expected_time)
    bases = (state.machines[column].base, *machines)
    notes = workload_notes(snapshot, settled) + cache_notes(kernels, ignored)
    notes += unlike_roofs(zip(bases, (outcome.setup for outcome in settled), strict=True))
    if names := varying(state):
        notes.append(f"Every machine here has the Parameters sheet's {', '.join(names)}, and not values of its own.")
    if any(estimated_roofs(outcome.setup) for outcome in others):
        notes.append("~ marks a machine whose peak or memory bandwidth is an estimate.")
    if not any(place.rank for place in by_expected):
        return Ranking(places, first, tuple(notes))
    order = "Machines are ranked by expected time."
    if any(place.outcome.eligible and not place.rank for place in by_expected):
        order += " Those that have none come last, with no rank."
    return Ranking(places, first, (order, *notes), by_expected)


def _places(
    machines: Sequence[Machine], outcomes: Sequence[Outcome], time_of: Callable[[Totals], float]
) -> tuple[Place, ...]:
    def order(outcome: Outcome) -> tuple[float, ...]:
        times = (time if time > 0 else math.inf for time in (time_of(outcome.totals), outcome.totals.time))
        return outcome.totals.cannot_run, not outcome.fits, *times

    orders = sorted(map(order, outcomes))
    return tuple(
        Place(1 + orders.index(order(each)) if each.eligible and time_of(each.totals) > 0 else None, machine, each)
        for machine, each in sorted(zip(machines, outcomes, strict=True), key=lambda pair: order(pair[1]))
    )
