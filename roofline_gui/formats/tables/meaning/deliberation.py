"""What is known so far, while a table's columns are being guessed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from roofline_gui.core.fields import field_key
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.units import Unit
from roofline_gui.formats.tables.choices import Choice, Choices, Question
from roofline_gui.formats.tables.grid import listed
from roofline_gui.formats.tables.headers import FIGURES, TIERED, UNITS, Meaning
from roofline_gui.formats.tables.layout.table import FoundTable
from roofline_gui.formats.tables.meaning.evidence import Evidence


class Deliberation:
    """An option is the columns that could give one field. Several stand for their sum."""

    def __init__(self, table: FoundTable, pinned: Choices) -> None:
        self.table, self.pinned, self.titles = table, pinned, table.titles
        self.meanings = {c: _as_pinned(m, pinned[c]) if c in pinned else m for c, m in table.meanings.items()}
        self.evidence = Evidence(table, self.meanings)
        self.choices = {column: choice for column, choice in pinned.items() if choice.kind not in FIGURES}
        self.questions: list[Question] = []
        self.assumed: list[str] = []
        self.notes: dict[int, str] = {}
        """What was assumed of a column, to be said if it is used."""
        self.counts: np.ndarray | None = None

    def quoted(self, columns: Iterable[int], last: str = "and") -> str:
        return listed([f"'{self.titles[column]}'" for column in columns], 6, last)

    def has(self, *fields: str) -> bool:
        return set(fields) <= {choice.field for choice in self.choices.values()}

    def has_any(self, *kinds: str) -> bool:
        """Whether some header promises one of these, chosen yet or not."""
        return any(meaning.kind in kinds for meaning in self.meanings.values())

    def values(self, option: Sequence[int], total: bool = False, unit: Unit | None = None) -> np.ndarray:
        meanings = [replace(self.meanings[c], unit=unit or self.meanings[c].unit) for c in option]
        values = self.evidence.values(option, meanings)
        return values / self.counts if total and self.counts is not None else values

    def error(self, option: Sequence[int], total: bool = False, unit: Unit | None = None) -> float:
        return self.evidence.error(self.meanings[option[0]].field, self.values(option, total, unit), option)

    def says_total(self, option: Sequence[int]) -> bool:
        pinned, meaning = self.pinned.get(option[0]), self.meanings[option[0]]
        if pinned and pinned.total is not None:
            return pinned.total
        return meaning.total and meaning.kind in ("flops", "bytes", "time")


def map_key(each: str) -> str:
    return each.removesuffix(f".{MEMORY}")


def _as_pinned(meaning: Meaning, choice: Choice) -> Meaning:
    """What the user has said, with the header's unit where they gave none."""
    if choice.kind not in FIGURES:
        return Meaning()
    if choice.kind == "performance" and meaning.either:
        meaning = meaning.as_rate()
    unit = choice.parsed_unit or (
        meaning.unit if meaning.unit and meaning.unit.kind is UNITS[choice.kind].kind else None
    )
    unit = unit or (UNITS["intensity"] if choice.kind == "intensity" else None)
    role = field_key(choice.field).member if choice.kind in TIERED else MEMORY
    return replace(meaning, kind=choice.kind, unit=unit, role=role, rank=-100, written="")
