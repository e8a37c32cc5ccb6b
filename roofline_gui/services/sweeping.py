"""A document's workload over a range of one input, and the value that meets a goal."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.goal_seek import AT_MOST, COMPUTE_BOUND, Goal, seeking
from roofline_gui.analysis.grids import sweep_grid
from roofline_gui.analysis.measures import EXPECTED, TIME, Reading, find_variable
from roofline_gui.analysis.saved import saved, with_saved
from roofline_gui.analysis.steps import finish
from roofline_gui.analysis.suggestions import usual_goal
from roofline_gui.analysis.sweep import SWEEP, Point, Series, Sweep, SweepSetup, sweeping
from roofline_gui.chart.sweep_view import draw_sweep, sweep_overlay
from roofline_gui.core.display import exact
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.messages import Argument, Hint, Message
from roofline_gui.core.units import PERCENT
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.formats.json_report import Json, finite, machine_json, total_json
from roofline_gui.formats.plain_text import TextTable, machine_line, one_line
from roofline_gui.services.findings import Findings, Records, Section
from roofline_gui.services.loading import Loaded


class SweepRequest(NamedTuple):
    vary: str | None = None
    """A parameter or a cell. None takes the sweep that is saved in the document."""
    values: str | Sequence[float] = ""
    """A range as it is typed, or numbers as the cell would hold them."""
    show: str | None = None
    seek: str | None = None
    """`compute-bound`, or a time."""
    kernel: str | None = None
    largest: bool = False
    also: Sequence[str] = ()
    """Further results to show."""
    plot: bool = False
    """Whether a picture shows the result against the input, in place of the dots' paths on the roofline."""


def sweep_workload(loaded: Loaded, columns: Sequence[int], request: SweepRequest) -> Findings:
    """On the machines in `columns`, or with none, on those of the set-up."""
    setup = _setup(loaded, request)
    if columns:
        setup = replace(setup, machines=tuple(loaded.state.machines[column].base.id for column in columns))
    if (request.kernel and request.seek != COMPUTE_BOUND) or (request.largest and not request.seek):
        first = Argument("kernel"), " goes with ", Argument("seek", COMPUTE_BOUND)
        raise RooflineError(Message(*first, ", and ", Argument("largest"), " with any ", Argument("seek"), "."))
    snapshot = evaluate(with_saved(loaded.state, SWEEP, setup))
    sweep = finish(sweeping(snapshot, setup, also=request.also))
    warnings = [*loaded.history, *sweep.notes]
    warnings += [
        f"{series.machine.name}, {sweep.variable.title} = {sweep.variable.text(point.value)}: {point.remark}."
        for series in sweep.series
        for point in series.points
        if not point.complete
    ]
    report: Json = {
        "vary": sweep.variable.key,
        "show": sweep.measure.key,
        "machines": [machine_json(series.machine) for series in sweep.series],
        "points": [_point_json(sweep, each.machine.id, point) for each in sweep.series for point in each.points],
    }
    machine, precision, _ = snapshot.setups[sweep.series[0].column]
    sections: list[Section] = []
    # One machine has a column for each result, and several have a table for each.
    for measure in (sweep.measure, *(sweep.also if sweep.series[1:] else ())):
        grid = sweep_grid(replace(sweep, measure=measure))
        title = one_line(measure.title) if sweep.series[1:] else machine_line(machine, precision)
        sections += [title, TextTable.of(grid.texts(), grid.left)]
    if request.seek:
        goal, report["seek"] = _goal(request, snapshot, sweep), []
        for series in sweep.series:
            found, lines = _sought(snapshot, goal, sweep, series)
            report["seek"].append(found)
            sections.append("\n".join(lines))
    findings = Findings.of(snapshot, loaded.inputs, warnings, report, sections, _records(sweep), sweep_overlay(sweep))
    return replace(findings, plot=partial(draw_sweep, sweep)) if request.plot else findings


def _sought(snapshot: Snapshot, goal: Goal, sweep: Sweep, series: Series) -> tuple[Json, list[str]]:
    """On one machine. A time is sought at best and, first where there is one, as expected."""
    goals = {"expected_": replace(goal, measure=EXPECTED.key)} if goal.target and series.machine.expected else {}
    found: Json = {"machine": series.machine.id, "expected_value": None, "expected_notes": []}
    lines = []
    for prefix, each in (goals | {"": goal}).items():
        answer = finish(seeking(snapshot, each, series.column, [other.column for other in sweep.series]))
        found[f"{prefix}value"] = (
            None if answer.value is None else plain_number(answer.value * sweep.variable.unit.scale)
        )
        found[f"{prefix}notes"] = list(answer.notes)
        lines.append(one_line(" ".join([f"{series.machine.name}:", answer.headline, *answer.notes])))
    return found, lines


def range_text(snapshot: Snapshot, name: str, values: str | Sequence[float | str]) -> str:
    """As it would be typed, from values as the input's cell would hold them."""
    if isinstance(values, str):
        return values
    is_share = any(not isinstance(each, str) for each in values) and find_variable(snapshot, name).unit is PERCENT
    return ",".join(v if isinstance(v, str) else f"{v * 100:.15g}%" if is_share else exact(v) for v in values)


def _setup(loaded: Loaded, request: SweepRequest) -> SweepSetup:
    if request.vary is None:
        setup = saved(loaded.state, SWEEP, SweepSetup)
    else:
        setup = SweepSetup(request.vary, range_text(loaded.snapshot, request.vary, request.values))
    if setup is None:
        example = Hint(", as in ", Argument("vary", "1:1024", key="batch"))
        raise RooflineError(Message("The document has no saved sweep. Say what to vary", example, "."))
    return replace(setup, show=request.show or setup.show)


def _goal(request: SweepRequest, snapshot: Snapshot, sweep: Sweep) -> Goal:
    """In whole numbers where the variable has no unit and the sweep's values are whole."""
    ends = (min(sweep.values), max(sweep.values))
    low, high = (exact(end * (100 if sweep.variable.unit is PERCENT else 1)) for end in ends)
    whole = not sweep.variable.unit.symbol and all(value.is_integer() for value in sweep.values)
    goal = Goal(sweep.variable.key, low, high, whole, request.largest)
    if request.seek != COMPUTE_BOUND:
        return replace(goal, condition=AT_MOST, measure=TIME.key, target=request.seek or "")
    if request.kernel is None:
        return replace(goal, row=usual_goal(snapshot, np.empty(0, np.intp)).row)
    rows = (snapshot.kernels.name == request.kernel).nonzero()[0]
    if len(rows) != 1:
        raise RooflineError(
            Message(Argument("kernel"), f" must name one row, and {len(rows) or 'none'} are called '{request.kernel}'.")
        )
    return replace(goal, row=int(rows[0]))


def plain_number(value: float) -> float | int | None:
    return int(value) if value.is_integer() and abs(value) < 2**53 else finite(value)


def _point_json(sweep: Sweep, machine: str, point: Point) -> Json:
    readings = {each.key: point.read(each) for each in (sweep.measure, *sweep.also)}
    results = {key: finite(value) if isinstance(value, float) else value for key, value in readings.items()}
    return {
        "value": plain_number(point.value * sweep.variable.unit.scale),
        "machine": machine,
        "total": total_json(point.totals),
        "facts": dict(point.facts),
        "result": results[sweep.measure.key],
        "results": results,
        "verdict": point.remark,
    }


def _records(sweep: Sweep) -> Records:
    def in_unit(value: Reading, scale: float) -> Reading:
        return value / scale if isinstance(value, float) else value

    headers = ["Machine", sweep.variable.heading, *map(sweep.heading, sweep.measures), "Verdict"]
    rows = (
        [each.machine.name, point.value, *(in_unit(point.read(m), m.unit.scale) for m in sweep.measures), point.remark]
        for each in sweep.series
        for point in each.points
    )
    return [headers, *rows]
