"""Choosing a column and a unit for each field."""

from dataclasses import dataclass, field

import numpy as np

from roofline_gui.core.fields import field_key
from roofline_gui.core.units import NUMBER
from roofline_gui.formats.tables.choices import OWN, Choice, Choices, Question
from roofline_gui.formats.tables.headers import FIGURES, WORDED, Meaning
from roofline_gui.formats.tables.layout.table import FoundTable
from roofline_gui.formats.tables.meaning import labels
from roofline_gui.formats.tables.meaning.count_or_rate import settle_counts_and_rates
from roofline_gui.formats.tables.meaning.deliberation import Deliberation
from roofline_gui.formats.tables.meaning.evidence import EXACTLY, ROUGHLY, distance
from roofline_gui.formats.tables.meaning.questions import (
    ask_count_or_rate,
    ask_for_figures,
    ask_if_footprint,
    ask_which,
    check_decimal_mark,
)
from roofline_gui.formats.tables.meaning.remarks import (
    is_a_roof,
    is_consistent,
    remark_on,
    remark_on_scope,
    remark_on_unused_time,
)
from roofline_gui.formats.tables.meaning.rivals import (
    drop_modelled_times,
    is_needed,
    options_for,
    pair_in_with_out,
    rank,
)
from roofline_gui.formats.tables.meaning.scales import settle_total, settle_unit
from roofline_gui.formats.tables.own_export import export_choices


@dataclass
class Plan:
    choices: dict[int, Choice]
    """For every column."""
    questions: list[Question] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)


def plan_for(table: FoundTable, pinned: Choices) -> Plan:
    """`pinned` is what the user has said."""
    if table.is_export:
        taken = {choice.field for choice in pinned.values()} - {OWN}
        choices = {
            c: Choice(OWN) if each.field in taken else each for c, each in export_choices(table.layout.headers).items()
        }
        pinned = choices | dict(pinned)
    return _Guesser(table, pinned).plan()


class _Guesser(Deliberation):
    def plan(self) -> Plan:
        self._choose_labels()
        drop_modelled_times(self)
        pair_in_with_out(self)
        self.notes, doubtful = settle_counts_and_rates(self.table, self.meanings, self.evidence)
        for column in doubtful:
            ask_count_or_rate(self, column)
        fields = dict.fromkeys(meaning.field for meaning in self.meanings.values() if meaning.kind in FIGURES)
        for each in sorted(fields, key=lambda each: FIGURES.index(field_key(each).family)):
            self._choose(each)
        check_decimal_mark(self)
        if not self.questions and not any(
            choice.kind in ("flops", "bytes", "intensity", "performance") for choice in self.choices.values()
        ):
            ask_for_figures(self)
        remark_on_scope(self)
        remark_on_unused_time(self)
        notes = [note for column, note in self.notes.items() if column in self.choices]
        return Plan({c: self.choices.get(c, Choice(OWN)) for c in self.titles}, self.questions, notes + self.assumed)

    def _choose_labels(self) -> None:
        def free() -> list[int]:
            return [column for column in self.titles if column not in self.choices and column not in self.pinned]

        for each, (titles, known) in WORDED.items():
            if not self.has(each) and (at := labels.worded_column(titles, known, self.table, free())) is not None:
                self.choices[at] = Choice(each)
        if not self.has("name") and (found := labels.name_column(self.table, self.meanings, free())):
            self.choices[found[0]] = Choice("name")
        finders = {"precision": labels.precision_column, "group": labels.group_column, "count": labels.count_column}
        for each, find in finders.items():
            if not self.has(each) and (column := find(self.table, self.meanings, free())) is not None:
                self.choices[column] = Choice(each)
        for column in (column for column, choice in self.choices.items() if choice.field == "count"):
            counts = self.evidence.values([column], [Meaning("count", NUMBER)])
            counts = np.where((counts > 0) & np.isfinite(counts), counts, 1.0)
            self.counts = counts if np.any(counts != 1) else None

    def _choose(self, each: str) -> None:
        options = options_for(self, each)
        if not options:
            return
        needed, is_pinned = is_needed(self, each), options[0][0] in self.pinned
        errors = [self.error(option, self.says_total(option)) for option in options]
        agreeing = [option for option, error in zip(options, errors, strict=True) if error < ROUGHLY]
        best, *rivals = agreeing or options
        values = self.values(best)
        different = [option for option in rivals if distance(values, self.values(option)) > EXACTLY]
        tied = [option for option in different if rank(self, option) == rank(self, best)]
        if any(not agreeing or distance(values, self.values(option)) > ROUGHLY for option in tied):
            if needed:
                ask_which(self, each, [best, *tied])
            return
        if not is_pinned and not agreeing and is_a_roof(self, best):
            self.assumed.append(
                f"{self.quoted(best)} does not vary, so it was taken for the machine's roof, and not used."
            )
            return
        if not is_pinned and not agreeing and all(self.meanings[column].footprint for column in best):
            if not self.has_any("intensity", "bandwidth"):
                ask_if_footprint(self, best)
            return
        if not settle_unit(self, best, ask=needed or is_pinned):
            return
        total = settle_total(self, best)
        if not is_consistent(self, best) and not is_pinned and not needed:
            return
        for column in best:
            unit = self.meanings[column].unit
            self.choices[column] = Choice(each, unit.symbol if unit else "", total)
        self.evidence.settled[each] = self.values(best, bool(total))
        if needed and not is_pinned and not agreeing:
            remark_on(self, best, different)
