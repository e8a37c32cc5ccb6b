"""Operations on the document's machines."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import EXAMPLE_MACHINE, HOST_MEMORY, Machine
from roofline_gui.core.precision import known_precision, precision_label
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell
from roofline_gui.document.edits import set_cells
from roofline_gui.document.own_values import with_active
from roofline_gui.document.references import line_map, relaid, rewrite_all
from roofline_gui.document.sheets.machines import FIRST_MACHINE
from roofline_gui.document.state import MACHINES, MachineTag, Scenario, State
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import following_lines, shifted


def _with_scenario(state: State, index: int, scenario: Scenario) -> State:
    """`index` may be one past the last."""
    return relaid(state, replace(state, machines=(*state.machines[:index], scenario, *state.machines[index + 1 :])))


def _with_unique_id(state: State, machine: Machine) -> Machine:
    taken = {scenario.base.id for scenario in state.machines}
    ids = (machine.id, *(f"{machine.id}-{number}" for number in range(2, len(taken) + 2)))
    return replace(machine, id=next(candidate for candidate in ids if candidate not in taken))


def activate(state: State, index: int) -> State:
    return state if index == state.active else with_active(state, index)


def pick_machine(state: State, machine: Machine) -> State:
    """Make `machine` the active one. It takes the column of one that was only picked and never edited."""
    for index, scenario in enumerate(state.machines):
        if scenario.base == machine:
            return activate(state, index)
    in_place = not state.scenario.kept and not state.scenario.cells
    others = replace(state, machines=tuple(s for s in state.machines if not (in_place and s is state.scenario)))
    index = state.active if in_place else len(state.machines)
    return activate(_with_scenario(state, index, Scenario(_with_unique_id(others, machine), _of_host(state))), index)


def add_machine(state: State, machine: Machine) -> State:
    """Add a column, and leave the active machine as it is."""
    return _with_scenario(
        state, len(state.machines), Scenario(_with_unique_id(state, machine), _of_host(state), kept=True)
    )


def _of_host(state: State) -> dict[str, Cell]:
    """Another device goes into the same host."""
    return {key: cell for key, cell in state.scenario.cells.items() if key.endswith(f".{HOST_MEMORY}")}


def replace_preset(state: State, index: int, machine: Machine) -> State:
    """Put another machine under a column. Its id, and what was typed over it, stay."""
    scenario = state.machines[index]
    return _with_scenario(state, index, replace(scenario, base=replace(machine, id=scenario.base.id)))


def duplicate_machine(state: State, index: int, name: str | None = None) -> State:
    """Add a copy of a column, as the last. Its formulas follow as they would in a paste."""
    original, distance = state.machines[index], len(state.machines) - index
    cells = {key: shifted(c, 0, distance) if isinstance(c, Formula) else c for key, c in original.cells.items()}
    cells["name"] = name or f"{original.name} (copy)"
    copy = replace(original, base=_with_unique_id(state, original.base), cells=cells, kept=True)
    return _with_scenario(state, len(state.machines), copy)


def remove_machine(state: State, index: int) -> State:
    if len(state.machines) == 1:
        raise RooflineError("A document needs at least one machine.")
    if index == state.active:
        state = activate(state, 0 if index else 1)

    def follow(position: int) -> int:
        return 0 if position == index else position - (position > index)

    machines = state.machines[:index] + state.machines[index + 1 :]
    after = relaid(
        state, replace(state, machines=machines, active=follow(state.active), baseline=follow(state.baseline))
    )
    old = range(FIRST_MACHINE + len(state.machines))
    columns = line_map(old, [column for column in old if column != FIRST_MACHINE + index])
    return rewrite_all(after, following_lines(MACHINES, columns=columns))


def set_figures(state: State, index: int, cells: Mapping[str, Cell]) -> State:
    """Type over a machine's cells, by key and in the sheet's units."""
    sheet = Book(state).machines
    return set_cells(state, MACHINES, {sheet.address(key, index)[1:]: cell for key, cell in cells.items()})


def restore_figures(state: State, index: int, keys: Iterable[str] | None = None) -> State:
    """Go back to the preset's figures: those given, or all. The name stays."""
    scenario = state.machines[index]
    gone = set(scenario.cells) - {"name"} if keys is None else set(keys)
    cells = {key: cell for key, cell in scenario.cells.items() if key not in gone}
    return state if cells == scenario.cells else _with_scenario(state, index, replace(scenario, cells=cells))


def add_ceiling(state: State, name: str, value: Cell, bandwidth: bool = False) -> State:
    """Give the active machine a named ceiling, in TFLOP/s or for a bandwidth in GB/s."""
    if not name.strip():
        raise RooflineError("A ceiling needs a name.")
    key = f"{'bandwidth_ceiling' if bandwidth else 'ceiling'}.{name.strip()}"
    return _with_scenario(state, state.active, replace(state.scenario, cells={**state.scenario.cells, key: value}))


def add_role(state: State, role: str) -> State:
    """Add a tier of the user's own, such as `disk`, to every sheet."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", role):
        raise RooflineError("A tier's role must be one word of letters, digits and underscores, such as disk or cxl.")
    if role.lower() in map(str.lower, state.roles):
        raise RooflineError(f"There is already a tier called '{role}'.")
    return relaid(state, replace(state, own_roles=(*state.own_roles, role.lower())))


def set_precision(state: State, precision: str) -> State:
    """Choose the document's precision, or the active machine's where that has its own."""
    found = known_precision(precision)
    if state.scenario.cells.get("precision"):
        return set_figures(state, state.active, {"precision": precision_label(found)})
    return state if found == state.precision else replace(state, precision=found)


def assign_measurements(state: State) -> State:
    """Say that the measured times belong to the active machine."""
    tag = MachineTag(state.scenario.base.id, state.scenario.name)
    return state if tag == state.measured_on else replace(state, measured_on=tag)


def pick_measured_machine(state: State, machine: Machine | None) -> State:
    """Make `machine` the active one and the one that any measured times belong to. None changes nothing."""
    if machine is None:
        return state
    state = pick_machine(state, machine)
    return assign_measurements(state) if has_measurements(state) else state


def has_measurements(state: State) -> bool:
    stored = [state.kernels.columns.get(key) for key in ("time", "performance")]
    return "time" in state.calculator or any(column is not None and column.is_used for column in stored)


def with_measurements_assigned(state: State) -> State:
    """Measurements that name no machine belong to the first real one that is active."""
    if not has_measurements(state):
        return state if state.measured_on is None else replace(state, measured_on=None)
    is_example = state.scenario.base.id == EXAMPLE_MACHINE.id
    return state if state.measured_on or is_example else assign_measurements(state)
