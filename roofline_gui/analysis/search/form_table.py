"""Find Best's table: a row for each result and input, with what is wanted of it and each machine's best."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from roofline_gui.analysis.grids import Entry, Grid, Tone
from roofline_gui.analysis.measures import Measure
from roofline_gui.analysis.search.data import RELATION_WORDS, Outcome, Point, Search
from roofline_gui.analysis.search.form import is_maximised, label_of, new_condition
from roofline_gui.analysis.search.results import PRICE, depending_on, find_result
from roofline_gui.analysis.search.setups import with_setup
from roofline_gui.analysis.sweep import chosen_columns
from roofline_gui.core.display import significant
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import Kind
from roofline_gui.document.cells import entry_text
from roofline_gui.document.edits import type_into
from roofline_gui.document.searches import AT_LEAST, AT_MOST, EQUAL, Condition, SearchSetup
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import State

WANTED = 1
"""The column between the titles and the machines."""

_RELATIONS = {words: sign for sign, words in RELATION_WORDS.items()} | {"≤": AT_MOST, "≥": AT_LEAST, "==": EQUAL}
_RELATIONS |= {sign: sign for sign in RELATION_WORDS}
_LIMIT = re.compile(rf"({'|'.join(sorted(_RELATIONS, key=len, reverse=True))})?\s*(.*)", re.I | re.S)
_LIMIT_HELP = "Type a limit, such as 500 ms. Start it with <=, >= or = to say which way. Blank lets anything pass."
_RANGE_HELP = "The values to try: 1, 2, 4 lists them, 1:512 doubles, and 8:64:8 goes in steps of 8."


class Part(Enum):
    GOAL = auto()
    PRICE = auto()
    CONDITION = auto()
    SHOWN = auto()
    INPUT = auto()


class Line(NamedTuple):
    part: Part
    turn: int
    """Its place among the set-up's conditions, further results or inputs."""
    key: str
    title: str
    without: SearchSetup | None = None
    """The set-up with this line removed, where it can be."""


class FormTable(NamedTuple):
    setup: SearchSetup
    lines: tuple[Line, ...]
    columns: list[int]
    """Of the Machines sheet."""
    grid: Grid


def _measure(snapshot: Snapshot, key: str) -> Measure | None:
    with suppress(RooflineError):
        return find_result(snapshot, key)
    return None


def _unit_in_title(measure: Measure) -> str:
    """A unit that takes no prefix, such as tokens/s, is said once, which leaves room for more machines."""
    return measure.unit.symbol if measure.unit.kind is Kind.NUMBER else ""


def _title(measure: Measure) -> str:
    return measure.heading if _unit_in_title(measure) else measure.title


def _lines(snapshot: Snapshot, setup: SearchSetup) -> Iterator[Line]:
    """In the order in which they are typed into, with the goal first."""
    asked = [setup.goal.result, *(each.result for each in setup.where)]
    measures = {key: _measure(snapshot, key) for key in (*asked, *setup.shown, setup.x.result, setup.y.result)}
    titles = {key: _title(measure) if measure else key for key, measure in measures.items()}
    yield Line(Part.GOAL, 0, setup.goal.result, titles[setup.goal.result])
    if depending_on(snapshot, list(filter(None, measures.values())))[PRICE]:
        yield Line(Part.PRICE, 0, "price", "Price per device and hour")
    for turn, each in enumerate(setup.where):
        rest = replace(setup, where=setup.where[:turn] + setup.where[turn + 1 :])
        yield Line(Part.CONDITION, turn, each.result, titles[each.result], rest)
    for turn, key in enumerate(setup.shown):
        if key not in asked:
            yield Line(
                Part.SHOWN, turn, key, titles[key], replace(setup, shown=setup.shown[:turn] + setup.shown[turn + 1 :])
            )
    for turn, varied in enumerate(setup.vary):
        rest = replace(setup, vary=setup.vary[:turn] + setup.vary[turn + 1 :])
        title = label_of(snapshot.state, varied.name)
        measure = _measure(snapshot, varied.name)
        yield Line(Part.INPUT, turn, varied.name, measure.heading if measure and measure.address else title, rest)


def _wanted(snapshot: Snapshot, setup: SearchSetup, line: Line) -> Entry:
    if line.part is Part.GOAL:
        return Entry("highest" if is_maximised(snapshot, setup.goal) else "lowest", Tone.MUTED)
    if line.part is Part.PRICE:
        return Entry("")
    if line.part is Part.INPUT:
        values = setup.vary[line.turn].values
        return Entry(f"try {values}", Tone.INPUT, _RANGE_HELP, typed=values)
    if line.part is Part.SHOWN:
        return Entry("", Tone.MUTED, _LIMIT_HELP, typed="")
    condition = setup.where[line.turn]
    words = f"{RELATION_WORDS[condition.relation]} {condition.limit or '…'}"
    return Entry(words, Tone.INPUT if condition.limit else Tone.MUTED, _LIMIT_HELP, typed=condition.limit)


def _price(snapshot: Snapshot, column: int) -> Entry:
    address = snapshot.book.machines.address("price", column)
    typed = entry_text(snapshot.book.cell(address), snapshot.book.spec(address))
    if fault := snapshot.fault(address):
        return Entry(snapshot.text(address), Tone.FAULT, fault, typed=typed)
    help = "Your own price, such as $2.50. Machine > Save as My Preset keeps it for other documents."
    return Entry(snapshot.text(address) or "price…", Tone.INPUT if typed else Tone.MUTED, help, typed=typed)


def _reading(outcome: Outcome, point: Point, measure: Measure | None) -> Entry:
    if measure is None or measure not in point.readings:
        return Entry("")
    text, value = outcome.text(measure, point).removesuffix(f" {_unit_in_title(measure)}"), point.readings[measure]
    for limit in (each for each in (outcome.miss.failed if outcome.miss else ()) if each.measure == measure):
        off = abs(value / limit.value - 1) if limit.value else 0.0
        by = f" ({'+' if value > limit.value else '−'}{significant(100 * off, 2)}%)" * (0 < off < 1)
        return Entry(text + by, Tone.FAULT, outcome.reason)
    return Entry(text, Tone.PLAIN if outcome.best else Tone.MUTED, outcome.reason)


def _answer(found: Search | None, outcome: Outcome | None, line: Line, measure: Measure | None) -> Entry:
    if found is None or outcome is None:
        return Entry("")
    point = outcome.best or (outcome.miss.point if outcome.miss else None)
    if line.part is Part.GOAL and outcome.best and measure != found.goal.measure:
        return Entry("")
    if line.part is Part.GOAL and not outcome.best:
        words = "not ranked" if not outcome.ranked else "none qualifies" if point else "none runs"
        return Entry(words, Tone.FAULT if outcome.ranked else Tone.MUTED, outcome.reason)
    if point is None:
        return Entry("", help=outcome.reason)
    if line.part is Part.INPUT:
        texts = (each.text(point.values[each.key]) for each in found.inputs if each.key == line.key.strip())
        return Entry(next(texts, ""), Tone.PLAIN if outcome.best else Tone.MUTED, outcome.reason)
    entry = _reading(outcome, point, measure)
    return entry._replace(tone=Tone.BEST) if line.part is Part.GOAL and point is found.best else entry


def form_table(snapshot: Snapshot, setup: SearchSetup, found: Search | None) -> FormTable:
    """A set-up that does not work has its table too, so that it can be mended."""
    lines, columns = tuple(_lines(snapshot, setup)), list(dict.fromkeys(chosen_columns(snapshot.state, setup.machines)))
    outcomes = {each.machine.id: each for each in found.outcomes} if found else {}
    machines = [snapshot.setups[column].machine for column in columns]

    def row(line: Line) -> list[Entry]:
        measure = _measure(snapshot, line.key)
        answers = (
            _price(snapshot, column)
            if line.part is Part.PRICE
            else _answer(found, outcomes.get(each.id), line, measure)
            for column, each in zip(columns, machines, strict=True)
        )
        return [Entry(line.title), _wanted(snapshot, setup, line), *answers]

    names = [each.name.removeprefix(f"{each.vendor} ") for each in machines]
    return FormTable(setup, lines, columns, Grid.of(["", "Wanted", *names], list(map(row, lines)), (0, WANTED)))


def _with_limit(condition: Condition, text: str) -> Condition:
    relation, limit = match.groups() if (match := _LIMIT.fullmatch(text.strip())) else (None, text)
    return replace(condition, relation=_RELATIONS[relation.lower()] if relation else condition.relation, limit=limit)


def with_typed(snapshot: Snapshot, table: FormTable, row: int, column: int, text: str) -> State:
    """What typing into one of its cells does. An input whose values are deleted is no longer varied."""
    setup, line, state = table.setup, table.lines[row], snapshot.state
    if line.part is Part.PRICE:
        return type_into(state, snapshot.book.machines.address("price", table.columns[column - WANTED - 1]), text)
    vary, where = list(setup.vary), list(setup.where)
    if line.part is Part.INPUT:
        values = text.strip().removeprefix("try ")
        vary[line.turn : line.turn + 1] = [replace(vary[line.turn], values=values)] if values else []
    elif line.part is Part.CONDITION:
        where[line.turn] = _with_limit(where[line.turn], text)
    else:
        where.append(_with_limit(new_condition(snapshot, line.key), text))
    return with_setup(state, replace(setup, vary=tuple(vary), where=tuple(where)))
