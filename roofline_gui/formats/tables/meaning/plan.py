"""Settling what each column is: by a recipe, by its header and the other columns, or else by a question."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice

from roofline_gui.core.fields import field_key
from roofline_gui.formats.tables.choices import DECIMAL, OWN, Choice, Choices, Question, hinted, noun
from roofline_gui.formats.tables.headers import FIGURES, UNITS
from roofline_gui.formats.tables.layout.table import FoundTable
from roofline_gui.formats.tables.meaning import questions, remarks
from roofline_gui.formats.tables.meaning.agreement import Equation, relations, solutions
from roofline_gui.formats.tables.meaning.labels import label_choices
from roofline_gui.formats.tables.meaning.physics import excess, is_too_dense, worked_out
from roofline_gui.formats.tables.meaning.readings import AMOUNTS, EXACTLY, ROUGHLY, UNUSED, Columns, Reading, distance
from roofline_gui.formats.tables.own_export import export_choices

_ALLOWED = 0.03


@dataclass
class Plan:
    choices: dict[int, Choice]
    """For every column."""
    questions: list[Question] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)


def plan_for(table: FoundTable, pinned: Choices) -> Plan:
    """`pinned` is what the user has said, which goes before what is known of the tool that wrote the table."""
    recipe = table.layout.recipe
    stated = export_choices(table.layout.headers) if table.is_export else recipe.choices(table.titles) if recipe else {}
    taken = {choice.field for choice in pinned.values()} - {OWN}
    known = {column: Choice(OWN) if choice.field in taken else choice for column, choice in stated.items()}
    for column, choice in pinned.items():
        if (old := stated.get(column)) and old.field == choice.field:
            choice = Choice(choice.field, choice.unit or old.unit, old.total if choice.total is None else choice.total)
        known[column] = choice
    return _Planner(table, known).plan()


class _Planner:
    def __init__(self, table: FoundTable, pinned: Choices) -> None:
        self.table, self.pinned = table, pinned
        self.choices = label_choices(table, pinned)
        self.columns = Columns(table, pinned, self.choices)
        self.rivals = self.columns.readings()
        self.best, *self.equals = solutions(self.columns, self.rivals)
        confirmed = {column for each in self.best.agreements for r in each.readings for column in r.columns}
        self.doubted = [c for c in self.columns.meanings if self.columns.is_either(c) and c not in confirmed]
        """The columns that could be counts or rates, and that no other columns confirm as either."""
        self.used: dict[str, Reading] = {}
        self.questions: list[Question] = []
        self.assumed = [table.layout.recipe.note if table.layout.recipe else ""]

    def plan(self) -> Plan:
        columns = self.columns
        unsure = [column for column in self.doubted[:100] if not columns.leaning(column)[0]]
        self.questions += [questions.count_or_rate(columns, column) for column in unsure]
        for reading in self.best.readings.values():
            if reading.columns[0] not in unsure:
                self._consider(reading)
        self._check_decimal_mark()
        if not self.questions:
            self._check_whole()
        self.assumed.append(remarks.on_scope(columns, self.used, self.best.agreements))
        if not self.table.is_export and not self.used.keys() & {"time", "performance"}:
            self.assumed += islice(remarks.on_unused_times(columns, self.choices), 1)
        choices = {column: self.choices.get(column, Choice(OWN)) for column in columns.titles}
        return Plan(choices, self.questions, list(filter(None, self.assumed)))

    def _consider(self, reading: Reading) -> None:
        """Use a reading, ask about it, or leave it out."""
        columns, first = self.columns, reading.columns[0]
        agreements = [each for each in self.best.agreements if reading in each.readings]
        is_guess, needed = not agreements and first not in self.pinned, self._is_needed(reading) or first in self.pinned
        equals = [each.readings[reading.field] for each in self.equals if reading.field in each.readings]
        others = _differing(reading, equals, ROUGHLY if agreements else EXACTLY)
        if others:
            self.questions += [questions.which_column(columns, [reading, *others.values()])] * needed
        elif is_guess and remarks.is_a_roof(columns, reading):
            titles = columns.quoted(reading.columns)
            self.assumed.append(f"{titles} does not vary, so it was taken for the machine's roof, and not used.")
        elif is_guess and all(columns.meanings[column].footprint for column in reading.columns):
            if not any(meaning.kind in ("intensity", "bandwidth") for meaning in columns.meanings.values()):
                self.questions.append(questions.if_footprint(columns, reading))
        elif any(each.columns == reading.columns and each.units != reading.units for each in equals):
            if needed:
                self.questions.append(questions.which_unit(columns, reading, self.used))
                self.choices |= dict.fromkeys(reading.columns, Choice(reading.field))
        else:
            if bare := columns.without_unit(reading.columns):
                (unit, reason), found = columns.usual_unit(bare), reading.units[reading.columns.index(bare[0])]
                how = f"{found and found.symbol}, as {reason if found == unit else 'the other columns show'}"
                self.assumed.append(f"No unit is given for {columns.quoted(bare)}. It was read in {how}.")
            if is_guess and columns.is_either(first):
                self.assumed.append(remarks.on_count_or_rate(columns, reading))
            if is_guess and needed:
                likely = [each for each in self.rivals[reading.field] if each.cost < UNUSED]
                rivals = [column for option in _differing(reading, likely, EXACTLY) for column in option]
                self.assumed.append(remarks.on_choice(columns, reading, rivals))
            self._use(reading, agreements, needed)

    def _use(self, reading: Reading, agreements: list[Equation], needed: bool) -> None:
        if not self._has_pinned_unit(reading):
            reading, remark = remarks.unit_checked(self.columns, reading, agreements, *self.used.values())
            self.assumed.append(remark)
        if not self._is_consistent(reading) and not needed:
            return
        is_belied = reading.total and self.columns.may_cover_runs(reading)
        is_open = is_belied or (not agreements and self._is_scope_open(reading))
        self.questions += [questions.which_scope(self.columns, reading)] if is_open else []
        for c, unit in zip(reading.columns, reading.units, strict=True):
            self.choices[c] = Choice(reading.field, unit.symbol if unit else "", None if is_open else reading.total)
        self.used[reading.field] = reading

    def _has_pinned_unit(self, reading: Reading) -> bool:
        return reading.columns[0] in self.pinned and bool(self.pinned[reading.columns[0]].unit)

    def _is_needed(self, reading: Reading) -> bool:
        """Whether the table would lack a figure that it must have, without this one."""
        role = field_key(reading.field).member or "memory"
        has_counts = self.used.keys() >= {"flops", f"bytes.{role}"}
        is_spare = reading.kind == "bandwidth" and f"intensity.{role}" in self.used
        return reading.kind in AMOUNTS or not (has_counts or is_spare)

    def _is_consistent(self, reading: Reading) -> bool:
        """A rate or an intensity is held against what the figures that were settled before it give."""
        above, _, below = relations(reading.field)[0]
        found = reading.kind not in AMOUNTS and worked_out(reading.field, self.used)
        apart = distance(found[0], reading.values) if found else 0
        if not (found and _ALLOWED < apart < math.inf):
            return True
        work = self.used.get("flops", self.best.readings.get("performance"))
        if work and work in (reading, *found[1]) and (column := work.columns[0]) in self.doubted:
            meaning = self.columns.meanings[column]
            if not meaning.says_count or (meaning.has_prefix and not meaning.is_surely_count):
                self.questions.append(questions.count_or_rate(self.columns, column))
        self.assumed.append(
            f"{self.columns.quoted(reading.columns)} differs from {noun(above)} over {noun(below)} by a factor of "
            f"{math.exp(min(apart, 700)):.3g}, and was not used in their place. Check the units of those columns."
        )
        return False

    def _is_scope_open(self, reading: Reading) -> bool:
        """`Total data` may add up reads and writes, or launches. A bare `Data` beside `Total work` may be either."""
        columns, work = self.columns, self.used.get("flops")
        if columns.known_scope(reading) is not None:
            return False
        # Where a bare `Time` proves to be a total, so may a bare `Work` be.
        time = self.best.readings.get("time")
        if time and time.total and reading is not time and not columns.meanings[time.columns[0]].total:
            is_said = time.columns[0] in self.pinned or (work and work.columns[0] in self.pinned and not work.total)
            if not (reading.total or is_said) and reading.kind in AMOUNTS:
                return True
        return bool(work and (reading.total != work.total if reading.kind == "bytes" else work.total > reading.total))

    def _check_whole(self) -> None:
        columns, table = self.columns, self.table
        if table.is_export or table.layout.recipe:
            return
        kinds = {reading.kind for reading in self.used.values()}
        free = {c: table.meanings[c] for c in sorted(table.numeric) if c not in self.choices}
        counters = [column for column, meaning in free.items() if meaning.says("instructions")]
        is_times_only = "time" in kinds and (self.pinned or all(m.barred or m.kind in FIGURES for m in free.values()))
        work = self.used.get("flops")
        may_be_rate = work is not None and work.columns[0] in self.doubted
        if counters and not kinds & {"flops", "intensity", "performance"}:
            self.questions.append(questions.if_instructions(columns, counters))
        elif not kinds & {"flops", "bytes", "intensity", "performance"} and not (is_times_only or "bandwidth" in kinds):
            self.questions.append(questions.for_figures(columns))
        elif (found := excess(self.used, may_be_rate)) and not any(map(self._has_pinned_unit, found.sources)):
            self.questions.append(questions.too_fast(columns, found, self.used))
        elif work and may_be_rate and columns.meanings[work.columns[0]].has_prefix and is_too_dense(self.used):
            self.questions.append(questions.count_or_rate(columns, work.columns[0]))

    def _check_decimal_mark(self) -> None:
        figures = {column for column, choice in self.choices.items() if choice.kind in UNITS}
        doubts = {column: text for column, text in self.table.doubts.items() if text and column in figures}
        separator = self.table.grid.separator
        for column, text in islice(doubts.items(), 1):
            where = f"{text} in column '{self.table.titles[column]}'"
            if separator == "," or (separator != ";" and not any("," in each for each in doubts.values())):
                text = f"{where} was read with a decimal point."
                self.assumed.append(hinted(text, "If that is wrong", {DECIMAL: "comma"}))
            else:
                text = f"Is the decimal mark a point or a comma? It changes {where} a thousandfold."
                self.questions.append(Question(text, (), {f"A {m}": {DECIMAL: m} for m in ("point", "comma")}))


def _differing(reading: Reading, rivals: list[Reading], allowed: float) -> Mapping[tuple[int, ...], Reading]:
    """By their columns, the other options, unless they can be read to give the same figures."""
    same = {each.columns for each in rivals if distance(each.values, reading.values) <= allowed}
    return {each.columns: each for each in rivals if each.columns not in same and each.columns != reading.columns}
