"""A machine's own values of parameters, such as the batch that suits its memory.

The Parameters sheet always holds the active machine's. The others' wait in their `Scenario`, and change places with
the sheet's when the active machine changes. A machine with no value of its own for a parameter follows the sheet.
"""

from collections.abc import Mapping
from dataclasses import replace

from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell
from roofline_gui.document.edits import set_parameter
from roofline_gui.document.sheets.parameters import VALUE
from roofline_gui.document.state import State


def own_values(state: State, index: int) -> dict[str, Cell]:
    """By the names as the sheet spells them, in its order. Empty for the active machine."""
    if index == state.active or not (values := state.machines[index].values):
        return {}
    return {name: values[name.lower()] for name in Book(state).parameters.defined if name.lower() in values}


def varying(state: State) -> list[str]:
    """The parameters of which any machine has its own value, in the sheet's order."""
    own = {name for index in range(len(state.machines)) for name in own_values(state, index)}
    return [name for name in Book(state).parameters.defined if name in own] if own else []


def with_own_values(state: State, index: int, values: Mapping[str, Cell]) -> State:
    """The active machine's go on the Parameters sheet. For another, None goes back to following the sheet."""
    if index == state.active:
        for name, value in values.items():
            state = set_parameter(state, name, value)
        return state
    scenario = state.machines[index]
    merged = {**scenario.values, **{name.lower(): value for name, value in values.items()}}
    changed = replace(scenario, values={name: value for name, value in merged.items() if value is not None}, kept=True)
    return replace(state, machines=(*state.machines[:index], changed, *state.machines[index + 1 :]))


def with_active(state: State, index: int) -> State:
    """That machine's values go on the sheet, and those that they replace stay with the machines that followed it."""
    if not (coming := own_values(state, index)):
        return replace(state, active=index)
    sheet = Book(state).parameters
    # A blank cannot be kept as a value of one's own, so it is kept as the 0 that formulas take it for.
    going = {name.lower(): sheet.cell(sheet.defined[name], VALUE) or 0.0 for name in coming}
    machines = tuple(
        replace(each, values={} if column == index else {**going, **each.values})
        for column, each in enumerate(state.machines)
    )
    return with_own_values(replace(state, machines=machines, active=index), index, coming)


def without_stale_values(state: State) -> State:
    """A value goes with its parameter, so that a later parameter of the same name does not inherit it."""
    if not any(each.values for each in state.machines):
        return state
    kept = [{name.lower(): cell for name, cell in own_values(state, i).items()} for i in range(len(state.machines))]
    if kept == [each.values for each in state.machines]:
        return state
    return replace(state, machines=tuple(replace(s, values=v) for s, v in zip(state.machines, kept, strict=True)))
