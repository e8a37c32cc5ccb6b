"""Reading a set-up: every name, range and limit is checked before any candidate is tried."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from roofline_gui.analysis.measures import INTENSITY, THROUGHPUT, TIME, Measure
from roofline_gui.analysis.ranges import read_number
from roofline_gui.analysis.search import results
from roofline_gui.analysis.search.data import Axis, Limit
from roofline_gui.analysis.search.inputs import MAX_CANDIDATES, Input, count_of, find_input, too_many
from roofline_gui.analysis.search.results import find_result
from roofline_gui.analysis.sweep import chosen_columns
from roofline_gui.core.display import listed
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.money import are_mixed, split_price
from roofline_gui.core.units import Kind, split_quantity
from roofline_gui.document.currency import currency_of
from roofline_gui.document.searches import EQUAL, Aim, Condition, SearchSetup
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.workloads import Better

_CONDITION = re.compile(r"([^<>=!≤≥](?:[^<>=≤≥]*[^<>=!≤≥])?)(<=|>=|==|[<>=≤≥])([^<>=≤≥]+)")
_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">="}
_TRUTHS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass(frozen=True, eq=False)
class Problem:
    inputs: tuple[Input, ...]
    columns: tuple[int, ...]
    """Of the Machines sheet."""
    limits: tuple[Limit, ...]
    goal: Axis
    x: Axis
    y: Axis
    measures: tuple[Measure, ...]
    needs: dict[str, list[Measure]]
    """For each thing that a machine may lack, the measures that are worked out from it."""
    notes: tuple[str, ...]

    @property
    def candidates(self) -> int:
        return count_of(self.inputs) * len(self.columns)

    @property
    def deciding(self) -> tuple[Measure, ...]:
        """The results without which a candidate cannot be judged."""
        return tuple(dict.fromkeys([self.goal.measure, *(each.measure for each in self.limits)]))


def read_condition(text: str) -> Condition:
    """From such text as `time_per_token<=33ms`."""
    match = _CONDITION.fullmatch(text.strip())
    if not match:
        raise RooflineError(f"'{text}' is not a condition. Write a result, then <=, >=, <, > or =, then a limit.")
    return Condition(match[1].strip(), _SPELLINGS.get(match[2], match[2]), match[3].strip())


def read_problem(snapshot: Snapshot, setup: SearchSetup) -> Problem:
    """Quick, so that a form can call it as it is filled in. Raises `RooflineError` where the set-up does not work."""
    inputs, columns = _inputs(snapshot, setup), tuple(dict.fromkeys(chosen_columns(snapshot.state, setup.machines)))
    if (count := count_of(inputs) * len(columns)) > MAX_CANDIDATES:
        raise too_many(f"{count:,}")
    if not setup.goal.result.strip():
        raise RooflineError("Choose a result to maximise or minimise.")
    typed = [each for each in setup.where if each.limit.strip()]
    limits = tuple(_limit(snapshot, each) for each in typed)
    goal = _axis(snapshot, setup.goal, [])
    leanings = [goal, *(Axis(each.measure, ">" in each.relation) for each in limits if each.relation != EQUAL)]
    y = _axis(snapshot, setup.y, leanings) if setup.y.result.strip() else goal
    x = _axis(snapshot, setup.x if setup.x.result.strip() else _other_axis(snapshot, inputs, leanings, y), leanings)
    named = [*(each.result for each in setup.where if each.result.strip()), *setup.shown]
    measures = tuple(dict.fromkeys([goal.measure, *(find_result(snapshot, n) for n in named), x.measure, y.measure]))
    needs = results.depending_on(snapshot, measures)
    currencies = [currency_of(snapshot.state, column) for column in columns]
    notes = []
    for condition, limit in zip(typed, limits, strict=True):
        if limit.measure in needs[results.PRICE]:
            _check_currency(condition, limit, currencies)
        elif limit.measure.unit.scale != 1 and not (split_quantity(condition.limit) or "  ")[1]:
            notes.append(f"The limit {condition.limit.strip()} has no unit, and was read as: {limit.text()}.")
    return Problem(inputs, columns, limits, goal, x, y, measures, needs, tuple(notes))


def _inputs(snapshot: Snapshot, setup: SearchSetup) -> tuple[Input, ...]:
    inputs = tuple(find_input(snapshot, each) for each in setup.vary)
    if not inputs:
        raise RooflineError("Choose at least one input to vary.")
    addresses = [each.variable.address for each in inputs]
    if twice := [each for each in inputs if addresses.count(each.variable.address) > 1]:
        raise RooflineError(f"{twice[0].variable.title} is varied twice. Give it one range.")
    return inputs


def _limit(snapshot: Snapshot, condition: Condition) -> Limit:
    measure, text = find_result(snapshot, condition.result), condition.limit.strip()
    unit = measure.unit
    if text.lower() in _TRUTHS and not unit.symbol:
        return Limit(measure, condition.relation, _TRUTHS[text.lower()])
    if not unit.symbol and (price := split_price(text)):
        text = price[0]
    elif unit.kind is Kind.NUMBER and unit.symbol:
        text = re.sub(rf"\s*{re.escape(unit.symbol)}$", "", text, flags=re.I)
    elif unit.kind is Kind.SHARE and not text.endswith("%"):
        text += "%"
    try:
        return Limit(measure, condition.relation, read_number(text, unit) * unit.scale)
    except RooflineError as error:
        own = f" It is in {unit.symbol}." * bool(unit.kind is Kind.NUMBER and unit.symbol)
        raise RooflineError(f"The limit on {measure.title}: {error}{own}") from None


def _check_currency(condition: Condition, limit: Limit, currencies: list[str]) -> None:
    named = [*currencies, (split_price(condition.limit) or ("", ""))[1]]
    if are_mixed(named):
        which = listed(dict.fromkeys(filter(None, named)))
        raise RooflineError(f"The limit on {limit.measure.title} and the prices are in {which}. Use one currency.")


def _axis(snapshot: Snapshot, aim: Aim, leanings: Sequence[Axis]) -> Axis:
    measure = find_result(snapshot, aim.result)
    if aim.maximize is not None:
        return Axis(measure, aim.maximize)
    higher = measure.declared.better is Better.HIGHER if measure.declared else measure in (THROUGHPUT, INTENSITY)
    return next((each for each in leanings if each.measure == measure), Axis(measure, higher))


def _other_axis(snapshot: Snapshot, inputs: Sequence[Input], leanings: Sequence[Axis], y: Axis) -> Aim:
    """What is traded against `y`: a condition's result, or else the time, or else an input."""
    numeric = [each.key for each in inputs if each.values.only_numbers]
    names = [*(each.measure.key for each in leanings), TIME.key, *numeric, THROUGHPUT.key]
    return Aim(next(name for name in names if find_result(snapshot, name) != y.measure))
