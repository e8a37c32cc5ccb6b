"""A document's usual questions, and the operations that save a set-up and apply an answer."""

from dataclasses import replace

from roofline_gui.analysis.search.data import Point, Search
from roofline_gui.document.built.places import title_of
from roofline_gui.document.edits import set_cells
from roofline_gui.document.machine_edits import activate
from roofline_gui.document.own_values import with_own_values
from roofline_gui.document.searches import SearchSetup
from roofline_gui.document.state import PARAMETERS, State
from roofline_gui.document.workloads import Workload


def usual_setups(state: State) -> list[SearchSetup]:
    """What its builders declared, in the document's names and on all its machines. The first is the likeliest."""
    machines = tuple(each.base.id for each in state.machines)

    def spelled(workload: Workload, question: SearchSetup) -> SearchSetup:
        whose = f": {title_of(state, workload)}" * (len(state.workloads) > 1)
        named = question.with_names(lambda key: workload.key_of(key) or workload.name_of(key) or key)
        # A fact may have the key of a parameter, and only the parameter can be typed.
        vary = tuple(replace(each, name=workload.name_of(each.name) or each.name) for each in question.vary)
        targets = tuple(filter(None, map(workload.name_of, question.targets)))
        return replace(named, vary=vary, targets=targets, machines=machines, title=question.title + whose)

    return [spelled(workload, question) for workload in state.workloads for question in workload.questions]


def with_setup(state: State, setup: SearchSetup | None) -> State:
    return state if setup == state.search else replace(state, search=setup)


def with_point(state: State, found: Search, point: Point) -> State:
    """With the point's machine in use and its values typed in."""
    after = activate(state, point.column)
    if after.document_precision != state.document_precision:
        after = replace(after, precision=state.document_precision)
    for each in found.inputs:
        address = each.variable.address
        after = set_cells(after, address.sheet, {address[1:]: point.values[each.key]})
    return after


def with_winners(state: State, found: Search) -> State:
    """With the best of all in use, and each other machine's best parameters as its own values."""
    state = with_point(state, found, found.best) if found.best else state
    names = {each.key: each.variable.title for each in found.inputs if each.variable.address.sheet == PARAMETERS}
    for best in (each.best for each in found.outcomes if each.best and each.best is not found.best):
        state = with_own_values(state, best.column, {name: best.values[key] for key, name in names.items()})
    return state
