"""The best values of a document's inputs, as text, as JSON, and as the document that has them typed in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from roofline_gui.analysis.search import (
    Limit,
    Outcome,
    Point,
    Search,
    find_result,
    read_condition,
    search,
    usual_setups,
    with_setup,
    with_winners,
    wording,
)
from roofline_gui.analysis.search.inputs import Setting
from roofline_gui.analysis.search.results import PRICE
from roofline_gui.chart.trade_off_view import draw_trade_off
from roofline_gui.core.display import listed
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.messages import Argument, Hint, Message
from roofline_gui.document.book import Book
from roofline_gui.document.cells import constant
from roofline_gui.document.edits import type_into
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.searches import Aim, SearchSetup, Varied
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.formats.json_report import Json, finite, machine_json, total_json
from roofline_gui.formats.plain_text import TextTable, one_line
from roofline_gui.services.findings import Findings, Records, Section
from roofline_gui.services.loading import Loaded
from roofline_gui.services.sweeping import plain_number, range_text


class SearchRequest(NamedTuple):
    """With nothing to vary, it adds to the document's saved search, or else to its workload's usual one."""

    vary: Sequence[tuple[str, str | Sequence[Setting]]] = ()
    """Each input with a range as it is typed, or with values as its cell would hold them."""
    where: Sequence[str] = ()
    maximize: str | None = None
    minimize: str | None = None
    x: str | None = None
    y: str | None = None
    show: Sequence[str] = ()


def with_prices(loaded: Loaded, prices: Mapping[str, str]) -> Loaded:
    """Each is for one device and one hour, by the machine's id, and as it would be typed on the Machines sheet."""
    state, ids = loaded.state, [each.base.id for each in loaded.state.machines]
    for name, text in prices.items():
        if name not in ids:
            raise RooflineError(f"There is a price for '{name}', which is not one of {listed(ids, 'or')}.")
        address = Book(state).machines.address("price", ids.index(name))
        state = type_into(state, address, text)
        amount = constant(Book(state).cell(address))
        if not isinstance(amount, float) or amount < 0:
            raise RooflineError(f"The price of {name} must be an amount such as 2.50 or $2.50, not '{text}'.")
    return loaded.changed(state) if prices else loaded


def search_workload(
    loaded: Loaded, columns: Sequence[int], request: SearchRequest, progress: Progress = no_progress
) -> tuple[Findings, Loaded | None]:
    """On the machines in `columns`, or with none, on those of the set-up. Also gives the best document, if any."""
    setup = _setup(loaded.snapshot, request)
    if columns:
        setup = replace(setup, machines=tuple(loaded.state.machines[column].base.id for column in columns))
    found = search(loaded.snapshot, setup, progress)
    after = loaded.changed(with_setup(with_winners(loaded.state, found), setup))
    warnings = [*loaded.history, *found.notes]
    warnings += [_unranked(each) for each in found.outcomes if not each.ranked]
    parts = warnings, _report(found), _sections(found), _records(found)
    findings = Findings.of(evaluate(after.state), loaded.inputs, *parts, None)
    return replace(findings, plot=partial(draw_trade_off, found)), after if found.best else None


def _unranked(outcome: Outcome) -> str:
    price = Hint(" Or give it, as in ", Argument("prices", "2.50", key=outcome.machine.id), ".")
    return Message(outcome.named_reason, *[price] * (f"no {PRICE}" in outcome.reason))


def _setup(snapshot: Snapshot, request: SearchRequest) -> SearchSetup:
    if request.maximize is not None and request.minimize is not None:
        raise RooflineError(Message("Give ", Argument("maximize"), " or ", Argument("minimize"), ", not both."))
    state = snapshot.state
    if request.vary:
        setup = SearchSetup(tuple(Varied(name, range_text(snapshot, name, values)) for name, values in request.vary))
    elif known := state.search or next(iter(usual_setups(state)), None):
        setup = known
    else:
        example = Hint(", as in ", Argument("vary", "1:1024", key="batch"))
        raise RooflineError(Message("The document has no saved search. Say what to vary", example, "."))
    given = [read_condition(text) for text in request.where]
    anew = [find_result(snapshot, each.result) for each in given]
    kept = (each for each in setup.where if not anew or find_result(snapshot, each.result) not in anew)
    goal = request.maximize or request.minimize
    if not goal and not setup.goal.result:
        raise RooflineError(Message("Name a result to ", Argument("maximize"), " or ", Argument("minimize"), "."))
    return replace(
        setup,
        where=(*kept, *given),
        goal=Aim(goal, request.maximize is not None) if goal else setup.goal,
        x=Aim(request.x) if request.x else setup.x,
        y=Aim(request.y) if request.y else setup.y,
        shown=(*setup.shown, *request.show),
    )


def _point_json(found: Search, point: Point) -> Json:
    def value(setting: Setting, scale: float) -> object:
        return setting if isinstance(setting, str) else plain_number(setting * scale)

    return {
        "machine": point.machine.id,
        "values": {each.key: value(point.values[each.key], each.variable.unit.scale) for each in found.inputs},
        "results": {measure.key: finite(number) for measure, number in point.readings.items()},
        "devices": plain_number(point.devices),
        "currency": point.machine.currency or None,
        "total": total_json(point.totals),
        "facts": dict(point.facts),
    }


def _limit_json(limit: Limit) -> Json:
    return {"result": limit.measure.key, "relation": limit.relation, "limit": limit.value}


def _report(found: Search) -> Json:
    def outcome_json(outcome: Outcome) -> Json:
        miss = outcome.miss
        return machine_json(outcome.machine) | {
            "best": outcome.best and _point_json(found, outcome.best),
            "nearest": miss and _point_json(found, miss.point) | {"fails": list(map(_limit_json, miss.failed))},
            "reason": outcome.reason or None,
            "candidates": outcome.candidates,
            "feasible": outcome.feasible,
        }

    return {
        "best": found.best and _point_json(found, found.best),
        "verdict": found.verdict,
        "candidates": found.candidates,
        "feasible": found.feasible,
        "where": list(map(_limit_json, found.limits)),
        **{
            key: {"result": axis.measure.key, "maximize": axis.maximize}
            for key, axis in (("goal", found.goal), ("x", found.x), ("y", found.y))
        },
        "machines": list(map(outcome_json, found.outcomes)),
        "frontier": [_point_json(found, point) for each in found.outcomes for point in each.frontier],
    }


def _sections(found: Search) -> list[Section]:
    goal = f"{'Highest' if found.goal.maximize else 'Lowest'}: {found.goal.measure.title}."
    currency = next((each.currency for each in found.outcomes if each.currency), "")
    asked = [goal, *(f"{limit.text(currency)}." for limit in found.limits)]
    reasons = [each.named_reason for each in found.outcomes if each.reason]
    return [
        one_line(" ".join([*asked, wording.qualifying(found)])),
        *([TextTable.of(wording.winner_rows(found))] if any(each.best for each in found.outcomes) else []),
        "\n".join(one_line(each) for each in reasons if each not in found.verdict),
        one_line(found.verdict),
    ]


def _records(found: Search) -> Records:
    """Each machine's best, and its frontier."""

    def row(outcome: Outcome, point: Point) -> list[float | str | bool | None]:
        readings = (finite(point.readings[each] / each.unit.scale) for each in found.results)
        marks: list[str | bool] = [point is outcome.best, point in outcome.frontier, *[outcome.currency] * priced]
        return [outcome.machine.name, *point.values.values(), *readings, *marks]

    priced = any(each.currency for each in found.outcomes)
    inputs, results = (each.variable.heading for each in found.inputs), (each.heading for each in found.results)
    points = ((each, point) for each in found.outcomes for point in dict.fromkeys([each.best, *each.frontier]) if point)
    return [
        ["Machine", *inputs, *results, "Best", "On the frontier", *["Currency"] * priced],
        *(row(*p) for p in points),
    ]
