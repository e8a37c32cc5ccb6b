"""What a header says about its column, going by its words alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from roofline_gui.core.errors import MAX_COLUMNS
from roofline_gui.core.fields import field_key
from roofline_gui.core.kinds import find_kind, find_launch
from roofline_gui.core.machine import CACHES, MEMORY
from roofline_gui.core.precision import find_precision
from roofline_gui.core.units import FLOP_B, TB_S, Kind, Unit, parse_unit
from roofline_gui.document.input_columns import input_spec, possible_inputs
from roofline_gui.formats.tables.header_units import Spelling, spelling_of
from roofline_gui.formats.tables.vocabulary import NAMES, NAMING, PLAIN, STATISTICS, TIERS, WORDS

INPUTS = {field_key(key).family: input_spec(key) for key in possible_inputs([MEMORY])}
UNITS = {kind: spec.unit for kind, spec in INPUTS.items() if spec.unit} | {"bandwidth": TB_S}
"""The unit that each kind of number is brought to. In these, rate × time = work and bandwidth × time = data."""
WORDED = {"kind": (("kind", "kernel kind", "type", "kernel type"), find_kind), "launch": (("launch",), find_launch)}
"""The inputs that hold one of a few words, each with its titles and what knows those words."""
FIGURES = ("flops", "bytes", "time", "intensity", "performance", "bandwidth")
TIERED = ("bytes", "intensity", "bandwidth")
KIND_OF_UNIT = {UNITS[kind].kind: kind for kind in FIGURES}

_COUNTED = WORDS["counted"] | WORDS["totals"] | {"work", "operations"}
_LAUNCHES = WORDS["counts"] | WORDS["repeats"] | {"layers"}
_MOVED = ("traffic", "directions", "bytes")
_PER_THING = re.compile(rf"(?i)(?:/|(?<![a-z])per)[ _]?({'|'.join(WORDS['things'])})(?![a-z])")


@dataclass(frozen=True)
class Meaning(Spelling):
    kind: str = ""
    """A field without its tier, or nothing."""
    role: str = MEMORY
    rank: int = 0
    """Of rivals for one field, the lowest is taken."""
    strange: bool = False
    """Whether it has words that may change its meaning, as in `compile time`."""
    barred: bool = False
    """Whether it is a spread, a share, a limit or the like, whatever its unit."""

    @property
    def field(self) -> str:
        return f"{self.kind}.{self.role}" if self.kind in TIERED else self.kind

    @property
    def total(self) -> bool:
        return not self.each and (self.says("totals") or ("all" in self.words and bool(self.words & _LAUNCHES)))

    @property
    def says_each(self) -> bool:
        return self.each or (bool(self.statistic) and "total" not in self.words)

    @property
    def timed(self) -> bool:
        """Whether it names a time of any sort, measured or not."""
        return self.says("time") or (self.unit is not None and self.unit.kind is Kind.TIME)

    @property
    def footprint(self) -> bool:
        """Whether its bytes are memory that is held, rather than traffic."""
        is_held = self.says("held") or self.words >= {"model", "size"} or self.words >= {"working", "set"}
        is_held |= self.words == {"data", "set"}
        return self.kind == "bytes" and is_held

    @property
    def part(self) -> bool:
        """Whether it is one part of the traffic, such as the bytes read or the weights'."""
        return self.says("operands", "directions")

    @property
    def statistic(self) -> int:
        return max((STATISTICS.get(word, 0) for word in self.words), default=0)

    @property
    def either(self) -> bool:
        """Whether it is spelled in a way that people use for counts and for rates alike."""
        return self.kind == "flops" and self.written.lower().endswith("ops")

    @property
    def has_prefix(self) -> bool:
        return self.unit is not None and self.unit.scale > 1

    @property
    def is_surely_count(self) -> bool:
        """A rate has its prefix in the same word, and a count may have it apart, as in `FLOPs (G)`."""
        return bool(self.words & _COUNTED) or self.each or (self.written == "FLOPs" and self.has_prefix)

    @property
    def says_count(self) -> bool:
        is_apart = self.written in ("flops", "Flops", "ops", "Ops") and self.has_prefix
        return self.is_surely_count or self.written.endswith("OPs") or is_apart

    @property
    def precision(self) -> str | None:
        return next(filter(None, map(find_precision, sorted(self.words))), None)

    @property
    def qualifies(self) -> bool:
        """Whether it could stand under another header, to say which part, tier or unit a column is."""
        return bool(self.kind or self.unit or self.barred or (self.words and not self.strange) or self.words == {"s"})

    def as_rate(self) -> "Meaning":
        return replace(self, kind="performance", unit=self.unit and parse_unit(self.unit.symbol + "/s"))


@lru_cache(maxsize=2 * MAX_COLUMNS)
def meaning_of(header: str) -> Meaning:
    """What a column of numbers under `header` is; or, where it can be no such column, what a column of text is."""
    if len(header) > 120 or not re.search(r"[^\W\d_]", header):
        return Meaning()
    said = Meaning(**vars(spelling_of(header)))
    words, kind, role = said.words, _kind(said), next(filter(said.says, TIERS), MEMORY)
    own = NAMING.get(kind, frozenset()) | (NAMING["bytes"] if kind in TIERED else set())
    own |= NAMING["flops"] if kind in ("performance", "intensity") else set()
    own |= _LAUNCHES | {"all"} if "all" in words else set()
    others = [word for word in words - PLAIN - own - {"op"} if not find_precision(word)]
    barred = said.foreign or said.says("never", "instructions") or {"cache", "size"} <= words
    barred |= kind == "time" and words == {"all", "launches"}
    barred |= kind == "bytes" and "size" in words and role in CACHES and not said.part
    barred |= kind == "bytes" and said.says("not_bytes") and said.written.upper() in ("", "B")
    # `Weight bits` is a format's width.
    barred |= said.written.lower() in ("bit", "bits") and kind == "bytes" and not said.says(*_MOVED)
    barred |= kind in ("time", "performance", "bandwidth") and bool(words & (WORDS["modelled"] | {"model", "case"}))
    barred |= kind in ("flops", "bytes", "time") and "ratio" in words
    barred |= kind == "time" and bool(re.search(r"(?i)\d\d+[ _]?(?:iter|runs|reps|calls|launches)", header))
    said = replace(said, unit=_unit(kind, said), role=role, strange=bool(others), each=said.each or said.says("means"))
    if barred or not kind:
        return replace(said, kind="" if barred else _other_kind(said), barred=barred)
    rank = said.statistic + len(others) - said.says("preferred") + 3 * bool(words & {"cpu", "host"})
    said = replace(said, kind=kind, rank=rank + (said.unit is None) * (1 + 2 * said.strange))
    return said.as_rate() if said.either and said.says("achieved", "performance") else said


def meanings_of(headers: Mapping[int, str]) -> tuple[dict[int, Meaning], str]:
    """With the thing, such as a token, for one of which both work and data are given. Other times are not used then."""
    plain = {column: meaning_of(header) for column, header in headers.items()}
    things = {column: found[1].lower() for column, header in headers.items() if (found := _PER_THING.search(header))}
    each = {column: meaning_of(_PER_THING.sub(" per launch", headers[column])) for column in things}
    whole, per_thing = ({"flops", "bytes"} & {meaning.kind for meaning in some.values()} for some in (plain, each))
    if len(set(things.values())) != 1 or whole or len(per_thing) < 2:
        return plain, ""
    others = {c: replace(m, kind="", barred=True) if m.kind == "time" else m for c, m in plain.items()}
    return others | each, next(iter(things.values()))


def _kind(said: Meaning) -> str:
    named = next(filter(said.says, NAMING), "")
    if said.unit is None:
        if said.says("precisions", "counts") or "type" in said.words:
            return ""
        if named == "performance" and said.says("bytes", MEMORY):
            return "bandwidth"
        is_part = said.part and said.words <= WORDS["operands"] | WORDS["directions"] | TIERS[MEMORY] | {"size"}
        return named or ("bytes" if is_part else "")
    kind = KIND_OF_UNIT[said.unit.kind]
    if said.written.lower() in ("gbs", "mbs") and not named and not said.says("achieved", MEMORY):
        return ""  # A global or micro batch size.
    if kind in ("flops", "bytes") and named in ("intensity", "time"):
        return named
    return "bandwidth" if kind == "bytes" and named in ("bandwidth", "performance") else kind


def _unit(kind: str, said: Meaning) -> Unit | None:
    if (unit := said.unit) is None and said.prefix and kind in ("flops", "bytes"):
        return None if kind == "bytes" and said.says("accesses") else parse_unit(said.prefix + UNITS[kind].kind.base)
    if said.rescaled:
        return None
    if unit and kind == "bandwidth" and unit.kind is Kind.BYTES:
        return parse_unit(unit.symbol + "/s")
    return unit_for(kind, unit) if kind else unit


def unit_for(kind: str, unit: Unit | None) -> Unit | None:
    """`unit` if it suits that kind of figure. An intensity needs none to be written."""
    return unit if unit and unit.kind is UNITS[kind].kind else FLOP_B if kind == "intensity" else None


def _other_kind(said: Meaning) -> str:
    if said.says("counts") and said.words <= WORDS["counts"] | _COUNTED | WORDS["beside_counts"]:
        return "count"
    if said.says("precisions") or {"data", "type"} <= said.words:
        return "precision"
    return "group" if said.says("groups") else "name" if said.words & NAMES.keys() else ""


def name_rank(header: str) -> int | None:
    """How well a header suits the kernels' names, the lowest being best; None where it does not."""
    words = (said := spelling_of(header)).words - {"#"} or {header.strip().lower()}
    if not (ranks := [NAMES[word] for word in words if word in NAMES]) or said.says("not_names", "groups"):
        return None
    return min(3, max(ranks) + 2 * len(words - NAMES.keys()))
