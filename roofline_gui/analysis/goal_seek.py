"""The smallest or the largest value of an input that meets a goal."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.measures import TIME, Measure, Variable, find_measure, find_variable, usual_measures
from roofline_gui.analysis.ranges import read_number
from roofline_gui.analysis.saved import DELETED_ROW
from roofline_gui.analysis.steps import Steps
from roofline_gui.analysis.subject import kernel_name, time_shares
from roofline_gui.analysis.sweep import Point, Probe
from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.roofline import TIE, Results
from roofline_gui.document.snapshot import Snapshot

GOAL = "goal"
COMPUTE_BOUND, AT_MOST, AT_LEAST = "compute-bound", "at most", "at least"
MOST_OF_THE_TIME = -1

_GRID = 48
"""Values tried first: this many evenly spaced, and as many in equal ratios."""
_ONE_BY_ONE = 512
"""Up to this many whole numbers before the answer are all tried."""
_DIGITS = 6


@dataclass(frozen=True)
class Goal:
    vary: str = ""
    low: str = ""
    high: str = ""
    whole: bool = True
    largest: bool = False
    condition: str = COMPUTE_BOUND
    row: int = MOST_OF_THE_TIME
    """The kernel that is to be compute-bound, counted from 0; or kernels that take over half of the time."""
    measure: str = TIME.key
    target: str = ""
    """A bare number is in the measure's unit."""


@dataclass(frozen=True, eq=False)
class Answer:
    variable: Variable
    point: Point | None
    """None where no value meets the goal."""
    headline: str
    notes: tuple[str, ...]
    now: Point | None = None
    """At the value that the variable has; None where it has none."""
    measures: tuple[Measure, ...] = ()
    """Those worth showing of the two points."""

    @property
    def value(self) -> float | None:
        return self.point.value if self.point else None


class _Test(NamedTuple):
    words: str
    holds: Callable[[Point, Results], bool]
    measure: Measure = TIME
    best: Callable[..., Point] | None = None
    """`min` or `max`, where the goal is a figure. It is then of the whole workload, so no row may drop out."""


def _test(snapshot: Snapshot, goal: Goal, now: Results) -> _Test:
    if goal.condition in (AT_MOST, AT_LEAST):
        measure = find_measure(snapshot, goal.measure)
        if not goal.target.strip():
            raise RooflineError("Type the target.")
        target = read_number(goal.target, measure.unit) * measure.unit.scale
        sign, slack = 1 if goal.condition == AT_MOST else -1, abs(target) * TIE
        return _Test(
            f"makes “{measure.title}” {goal.condition} {measure.text(target)}",
            lambda point, _: sign * (point.number(measure) - target) <= slack,
            measure,
            min if goal.condition == AT_MOST else max,
        )
    if goal.row == MOST_OF_THE_TIME and len(now) > 1:
        return _Test("makes most of the time compute-bound", lambda _, res: time_shares(res).get("compute", 0) > 0.5)
    row = goal.row if len(now) > 1 else 0
    if row == DELETED_ROW:
        raise RooflineError("The kernel that was chosen has been deleted. Choose another.")
    if not 0 <= row < len(now):
        raise RooflineError(f"The table has no row {row + 2}. Choose another kernel.")
    return _Test(f"makes “{kernel_name(now.kernels, row)}” compute-bound", lambda _, res: bool(res.bound[row] == 0))


def _bounds(goal: Goal, variable: Variable) -> tuple[float, float]:
    low, high = (read_number(text, variable.unit) for text in (goal.low, goal.high))
    if goal.whole:
        low, high = float(math.ceil(low)), float(math.floor(high))
    if high < low:
        raise RooflineError(f"There is no {'whole ' * goal.whole}number from {goal.low} up to {goal.high}.")
    return low, high


def _grid(low: float, high: float, whole: bool) -> list[float]:
    shares = np.linspace(0, 1, _GRID)
    values = low * (1 - shares) + high * shares
    if high > 0:
        values = np.append(values, np.geomspace(low if low > 0 else min(1.0, high / 1e6) or high, high, _GRID))
    return [float(value) for value in np.unique(np.clip(np.round(values) if whole else values, low, high))]


def seeking(snapshot: Snapshot, goal: Goal, column: int | None = None, rivals: Sequence[int] = ()) -> Steps[Answer]:
    """On the machine in `column`, or else the active one, with only the caches that its `rivals` have too.

    It scans the whole range first, because a goal that is met need not stay met.
    """
    variable, column = find_variable(snapshot, goal.vary), snapshot.state.active if column is None else column
    low, high = _bounds(goal, variable)
    probe = Probe(snapshot, variable, [column, *rivals])
    test = _test(snapshot, goal, probe.results(snapshot))
    tried: dict[float, tuple[Point, bool]] = {}

    def attempt(value: float) -> tuple[Point, bool]:
        if value not in tried:
            point, results = probe.at(value, column, test.measure)
            tried[value] = point, test.holds(point, results)
        return tried[value]

    def attempting(values: Sequence[float]) -> Iterator[float]:
        """Yields each value once it has been tried."""
        for point, results in probe.over(values, column, test.measure):
            tried.setdefault(point.value, (point, test.holds(point, results)))
            yield point.value

    order = -1 if goal.largest else 1
    grid = _grid(low, high, goal.whole)[::order]
    for done, _ in enumerate(attempting(grid)):
        yield 0.5 * done / len(grid)
    fewest = probe.always_left_out
    of_one_row = goal.condition == COMPUTE_BOUND and goal.row != MOST_OF_THE_TIME

    def meets(value: float) -> bool:
        point, holds = attempt(value)
        return holds and (of_one_row or point.totals.left_out <= fewest)

    found = next(filter(meets, grid), None)
    if found is not None and found != grid[0]:
        found = yield from _narrowed(grid[grid.index(found) - 1], found, goal.whole, meets)
    distance = int(abs((grid[-1] if found is None else found) - grid[0]))
    before = [grid[0] + order * step for step in range(distance if goal.whole and distance <= _ONE_BY_ONE else 0)]
    for step, value in enumerate(attempting(before)):
        yield 0.5 + 0.5 * step / distance
        if meets(value):
            found = value
            break
    verdicts = {value: meets(value) for value in sorted(tried, reverse=goal.largest)}
    points = [point for point, _ in tried.values() if point.totals.left_out <= fewest]
    answer = _answer(variable, goal, test, verdicts, points, None if found is None else tried[found][0])
    notes = [*answer.notes, *probe.notes(snapshot, 0 if of_one_row else fewest)]
    if probe.results(snapshot).kernels.undercounted.any():
        notes.append("Some rows' FLOPs are undercounted, so compute may become the limit sooner.")
    current = variable.current(snapshot)
    now = None if math.isnan(current) else attempt(current)[0]
    shown = usual_measures(snapshot, test.measure, any(point.totals.uses_links for point in points))
    return replace(answer, notes=tuple(notes), now=now, measures=shown)


def _narrowed(failing: float, meeting: float, whole: bool, meets: Callable[[float], bool]) -> Steps[float]:
    """Bisect. A fraction is then rounded to a few digits, in the direction in which it still meets the goal."""
    for _ in range(64):
        middle = failing / 2 + meeting / 2
        middle = float(math.floor(middle)) if whole else middle
        if middle in (failing, meeting) or math.isclose(failing, meeting, rel_tol=0 if whole else 1e-8):
            break
        yield 0.5
        failing, meeting = (failing, middle) if meets(middle) else (middle, meeting)
    if whole:
        return meeting
    rounded = Context(_DIGITS, ROUND_CEILING if meeting > failing else ROUND_FLOOR).create_decimal_from_float
    return next(filter(meets, (float(rounded(failing)), float(rounded(meeting)))), meeting)


def _answer(
    variable: Variable, goal: Goal, test: _Test, verdicts: dict[float, bool], points: list[Point], found: Point | None
) -> Answer:
    """`verdicts` is in the order of the search."""
    values = list(verdicts)

    def say(value: float) -> str:
        return f"{variable.text(value)} {variable.unit.symbol.strip('%')}".rstrip()

    span = f"from {say(min(values))} to {say(max(values))}"
    end = values[-1] if found is None else found.value
    untried = goal.whole and values.index(end) < abs(end - values[0])
    sampled = f"The search tried {counted(len(values), 'value')} {span}, so it could miss a narrow stretch."
    if found is None:
        notes = [sampled] if untried or not goal.whole else []
        numbered = [point for point in points if not math.isnan(point.number(test.measure))]
        if test.best and numbered:
            nearest = test.best(numbered, key=lambda point: point.number(test.measure))
            notes.insert(0, f"The nearest is {test.measure.text(nearest.read(test.measure))}, at {say(nearest.value)}.")
        kind = "whole number" if goal.whole else "value"
        return Answer(variable, None, f"No {kind} for {variable.title} {span} {test.words}.", tuple(notes))
    extreme = "largest" if goal.largest else "smallest"
    notes = []
    if found.value == values[0]:
        notes.append(f"That is where the range ends, so a {'larger' if goal.largest else 'smaller'} value may do too.")
    relapse = next((value for value in values[values.index(found.value) :] if not verdicts[value]), None)
    if relapse is not None:
        notes.append(f"Not every value beyond it meets the goal: {say(relapse)} does not.")
    if untried or (relapse is not None and not goal.whole):
        notes.append(sampled)
    if not found.fits:
        notes.append("At that value the workload does not fit in the machine's memory.")
    return Answer(
        variable, found, f"{variable.title} = {say(found.value)} is the {extreme} that {test.words}.", (*notes,)
    )
