"""Sweeps and goals to start from, so that the usual questions need no typing."""

import numpy as np

from roofline_gui.analysis.goal_seek import Goal
from roofline_gui.analysis.measures import EXPECTED, THROUGHPUT, TIME, TOKENS, Variable, fact_measures, variables
from roofline_gui.analysis.sweep import SweepSetup, heaviest
from roofline_gui.core.kernels import Rows
from roofline_gui.core.units import PERCENT
from roofline_gui.document import workloads
from roofline_gui.document.sheets.parameters import HIGH, LOW
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import PARAMETERS
from roofline_gui.document.workloads import Role

_MOST_MACHINES = 6


def usual_variable(snapshot: Snapshot) -> Variable:
    """A batch, or else the first knob of a workload, or else the first input."""
    choices = {each.key.lower(): each for each in variables(snapshot)}
    workloads = snapshot.state.workloads
    knobs = [each.name for workload in workloads for each in workload.parameters if each.role is Role.KNOB]
    names = [*filter(None, (each.name_of("batch") for each in workloads)), "batch", *knobs, *choices]
    return next(choices[name.lower()] for name in names if name.lower() in choices)


def is_whole(snapshot: Snapshot, variable: Variable) -> bool:
    current = variable.current(snapshot)
    return variable.address.sheet == PARAMETERS and current >= 1 and current.is_integer()


def _span(snapshot: Snapshot, variable: Variable, below: float, above: float) -> tuple[float, float]:
    """A slider's own ends, or else these factors around the value."""
    if variable.unit is PERCENT:
        return 0, 100
    if variable.address.sheet == PARAMETERS:
        low, high = (snapshot.value(variable.address._replace(column=column)) for column in (LOW, HIGH))
        if isinstance(low, float) and isinstance(high, float) and low < high:
            return low, high
    current = variable.current(snapshot)
    if is_whole(snapshot, variable):
        return 1, max(16 * above, 4 * current)
    return (current / below, current * above) if current > 0 else (1, 16 * above)


def usual_range(snapshot: Snapshot, variable: Variable) -> str:
    low, high = _span(snapshot, variable, 8, 64)
    return f"{low:.12g}:{high:.12g}" + ("" if low > 0 else f":{(high - low) / 10:.12g}")


def usual_bounds(snapshot: Snapshot, variable: Variable) -> tuple[str, str]:
    low, high = _span(snapshot, variable, 1000, 1000)
    return f"{low:.12g}", f"{high:.12g}"


def usual_sweep(snapshot: Snapshot, expected: bool = False) -> SweepSetup:
    """With `expected`, it shows the expected tokens per second where the machine gives them, as the cards do."""
    variable, machines = usual_variable(snapshot), snapshot.state.machines
    kinds = [workloads.EXPECTED + TOKENS] * (expected and snapshot.totals.expected_time > 0) + [TOKENS]
    show = next((fact for kind in kinds for fact in fact_measures(snapshot) if fact.kind == kind), THROUGHPUT).key
    ids = tuple(each.base.id for each in machines) if 1 < len(machines) <= _MOST_MACHINES else ()
    return SweepSetup(variable.key, usual_range(snapshot, variable), show, ids)


def kernels_to_offer(snapshot: Snapshot, selected: Rows, most: int) -> list[int]:
    """The selected rows, then those with FLOPs that take longest."""
    if snapshot.on_calculator:
        return []
    working = np.flatnonzero(snapshot.kernels.flops > 0)
    return list(dict.fromkeys([*selected[:most].tolist(), *heaviest(snapshot.results, working, most)]))[:most]


def usual_goal(snapshot: Snapshot, selected: Rows) -> Goal:
    variable = usual_variable(snapshot)
    row = next(iter(kernels_to_offer(snapshot, selected, 1)), Goal.row)
    time = (EXPECTED if snapshot.machine.expected else TIME).key
    return Goal(variable.key, *usual_bounds(snapshot, variable), is_whole(snapshot, variable), row=row, measure=time)
