"""What Find Best's form starts from and offers, and the changes that its buttons make."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from roofline_gui.analysis.knobs import Knob, knobs_of
from roofline_gui.analysis.measures import EXPECTED, INTENSITY, THROUGHPUT, TIME, find_cell, find_variable
from roofline_gui.analysis.scenarios import add_scenarios, column_of, keep_all
from roofline_gui.analysis.search.data import Point, Search
from roofline_gui.analysis.search.inputs import search_inputs
from roofline_gui.analysis.search.results import PRICE, depending_on, find_result, search_results
from roofline_gui.analysis.search.setups import usual_setups, with_setup, with_winners
from roofline_gui.analysis.suggestions import usual_range
from roofline_gui.analysis.sweep import chosen_columns
from roofline_gui.core.display import counted, listed
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import EXAMPLE_MACHINE, Machine
from roofline_gui.document.searches import AT_LEAST, AT_MOST, Aim, Condition, SearchSetup, Varied
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import PARAMETERS, State
from roofline_gui.document.workloads import Better, BuiltParameter, keys_of

_MOST_GIVEN = 4
_WARNINGS = "warnings"
NOTHING_TO_TRY = "Insert a workload, which fills in this form. Or add an input to try, under Rows."
_ASK_FOR_PRICES = "Type each machine's price, such as $2.50."


def _real_machines(state: State) -> tuple[str, ...]:
    """An example machine that was only left over is no candidate."""
    return tuple(each.base.id for each in state.machines if each.cells or each.base != EXAMPLE_MACHINE)


def _built(state: State) -> dict[str, BuiltParameter]:
    return {each.name.lower(): each for workload in state.workloads for each in workload.parameters}


def current_setup(snapshot: Snapshot) -> SearchSetup:
    """The saved one, unless it is a question of a workload that has gone. Else the likeliest, or the least time."""
    state = snapshot.state
    usual = usual_setups(state)
    if state.search and (not state.search.title or not usual or state.search.title in [each.title for each in usual]):
        return state.search
    if usual:
        return replace(usual[0], machines=_real_machines(state))
    expects = all(each.machine.expected for each in snapshot.setups) and not snapshot.on_calculator
    setup = SearchSetup(goal=Aim((EXPECTED if expects else TIME).key), machines=_real_machines(state))
    first = next((each for each in search_inputs(snapshot) if each.address.sheet == PARAMETERS), None)
    return with_input(snapshot, setup, first.key) if first else setup


def asked_instead(setup: SearchSetup, question: SearchSetup) -> SearchSetup:
    """Another question about the same machines, with the limits that were typed for the same results."""
    typed = {(each.result, each.relation): each for each in setup.where}
    where = tuple(typed.get((each.result, each.relation), each) for each in question.where)
    return replace(question, where=where, machines=setup.machines)


def label_of(state: State, name: str) -> str:
    built = _built(state).get(name.lower())
    return (built.label or name.capitalize()) if built else name


def input_titles(snapshot: Snapshot, setup: SearchSetup) -> dict[str, str]:
    """Those that are not varied yet, by their keys."""
    taken = {each.name.lower() for each in setup.vary}
    return {
        each.key: label_of(snapshot.state, each.key) if each.address.sheet == PARAMETERS else each.heading
        for each in search_inputs(snapshot)
        if each.key.lower() not in taken
    }


def result_titles(snapshot: Snapshot, setup: SearchSetup) -> dict[str, str]:
    """By key: the usual results, and what the set-up names. The ends of likely ranges are left out."""
    usual = (each for each in search_results(snapshot) if not each.kind.endswith(("_low", "_high")))
    titles = {each.key: each.title for each in usual}
    named = [*(each.name for each in setup.vary), *(each.result for each in setup.where)]
    return titles | {name: label_of(snapshot.state, name) for name in named if name not in titles}


def is_maximised(snapshot: Snapshot, aim: Aim) -> bool:
    if aim.maximize is not None:
        return aim.maximize
    with suppress(RooflineError):
        measure = find_result(snapshot, aim.result)
        return measure.declared.better is Better.HIGHER if measure.declared else measure in (THROUGHPUT, INTENSITY)
    return False


def with_input(snapshot: Snapshot, setup: SearchSetup, name: str) -> SearchSetup:
    """Over its usual range, or all its choices."""
    built = _built(snapshot.state).get(name.lower())
    values = (
        ", ".join(built.choices) if built and built.choices else usual_range(snapshot, find_variable(snapshot, name))
    )
    return replace(setup, vary=(*setup.vary, Varied(name, values)))


def new_condition(snapshot: Snapshot, result: str) -> Condition:
    """With no limit yet, and against the way in which the result gets worse."""
    return Condition(result, AT_LEAST if is_maximised(snapshot, Aim(result)) else AT_MOST)


def with_condition(snapshot: Snapshot, setup: SearchSetup, result: str) -> SearchSetup:
    find_result(snapshot, result)
    return replace(setup, where=(*setup.where, new_condition(snapshot, result)))


def with_machines(state: State, setup: SearchSetup, machines: Sequence[Machine]) -> State:
    """Added to the document and to the search."""
    before = [each for each in setup.machines or [state.scenario.base.id] if each in _real_machines(state)]
    state = add_scenarios(state, machines, enough=1)
    added = (state.machines[column].base.id for each in machines if (column := column_of(state, each)) is not None)
    return with_setup(state, replace(setup, machines=tuple(dict.fromkeys([*before, *added]))))


def givens(snapshot: Snapshot, setup: SearchSetup) -> list[Knob]:
    """The set-up's targets, and then the knobs that it does not vary."""
    places = ((name, find_cell(snapshot, name)) for name in setup.targets)
    targets = [Knob(label_of(snapshot.state, name), place) for name, place in places if place]
    varied = {find_cell(snapshot, each.name) for each in setup.vary}
    knobs = {each.place: each for each in (*targets, *knobs_of(snapshot.book, False)[0]) if each.place not in varied}
    return list(knobs.values())[: max(_MOST_GIVEN, len(targets))]


def point_in_use(snapshot: Snapshot, found: Search) -> Point | None:
    """The point whose machine and values the document has now."""
    here = (each for each in found.outcomes if each.column == snapshot.state.active)
    points = (point for each in here for point in (each.best, *each.frontier, *each.beyond) if point)
    now = {each.key: snapshot.value(each.variable.address) for each in found.inputs}
    return next((point for point in points if point.values == now), None)


def kept_on_compare(state: State, setup: SearchSetup, found: Search) -> State:
    """The best of all in use, and every other machine with its own best as its own values."""
    if cells := [each.label for each in found.inputs if each.variable.address.sheet != PARAMETERS]:
        raise RooflineError(
            f"A machine can have its own value only of a parameter. Add one on Parameters, and use it in {cells[0]}."
        )
    return with_setup(keep_all(with_winners(state, found)), setup)


def lacks_machines(state: State, setup: SearchSetup) -> bool:
    """Whether a workload's question would be put only to the example machine, which has no memory to fill."""
    ids = {state.machines[column].base.id for column in chosen_columns(state, setup.machines)}
    return bool(setup.title) and ids.isdisjoint(_real_machines(state))


def meanwhile(snapshot: Snapshot, setup: SearchSetup) -> SearchSetup:
    """What to search for. Until a price is typed, the chart's upright axis stands in for a goal that needs one."""
    if any(snapshot.setups[each].machine.price is not None for each in chosen_columns(snapshot.state, setup.machines)):
        return setup
    with suppress(RooflineError):
        goal, upright = (find_result(snapshot, each.result) for each in (setup.goal, setup.y))
        if depending_on(snapshot, [goal, upright])[PRICE] == [goal]:
            return replace(setup, goal=setup.y)
    return setup


def answer(snapshot: Snapshot, setup: SearchSetup, found: Search) -> str:
    """What the user has still to give, or else the verdict, for a reader who has the table in view."""
    if lacks_machines(snapshot.state, setup):
        return "Add the machines that you want to try."
    places = ((name, find_cell(snapshot, name)) for name in setup.targets)
    blank = [label_of(snapshot.state, name) for name, place in places if place and snapshot.value(place) is None]
    waits, goal = found.setup != setup, found.goal.measure
    if blank and (waits or not any(each.best or each.miss for each in found.outcomes)):
        return f"Fill in {listed(blank)}, above."
    if waits and found.best:
        most = "highest" if found.goal.maximize else "lowest"
        return f"{_ASK_FOR_PRICES} Until then, each has its {most} {goal.title[0].lower()}{goal.title[1:]}."
    if not any(each.ranked or each.machine.price is not None for each in found.outcomes):
        return _ASK_FOR_PRICES if depending_on(snapshot, [goal])[PRICE] else found.verdict
    if not (best := found.best):
        return found.verdict
    devices, outcome = f"{best.devices:,.0f} × " * (best.devices > 1), next(o for o in found.outcomes if o.best is best)
    among = " of those that could be ranked" * (not all(each.ranked for each in found.outcomes))
    return f"The best{among} is {devices}{best.machine.name}. {goal.title}: {outcome.text(goal, best)}."


def remarks(state: State, found: Search) -> list[str]:
    """What there is to know besides the `answer`."""
    if not any(each.ranked for each in found.outcomes):
        return []
    reasons = (each.named_reason for each in found.outcomes if each.reason)
    counts = f"Of {counted(found.candidates, 'candidate')}, {found.feasible:,} can run and meet every condition."
    bests, warned = [each.best for each in found.outcomes if each.best], dict[str, list[str]]()
    for best in bests:
        for text in filter(None, map(best.facts.get, keys_of(state.workloads, _WARNINGS))):
            warned.setdefault(str(text).strip(), []).append(best.machine.name)
    warnings = (text if len(names) == len(bests) else f"{listed(names)}: {text}" for text, names in warned.items())
    return [*warnings, *(each for each in reasons if each not in found.verdict), counts, *found.notes]
