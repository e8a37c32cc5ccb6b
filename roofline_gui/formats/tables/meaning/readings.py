"""The ways in which a table's columns could give each figure, and how well their headers suit each way."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Floats
from roofline_gui.core.units import BYTE, Unit, parse_unit
from roofline_gui.formats.tables.choices import USUAL_UNITS, Choice, Choices, map_key
from roofline_gui.formats.tables.headers import FIGURES, UNITS, Meaning, unit_for
from roofline_gui.formats.tables.layout.table import FoundTable

AMOUNTS = ("flops", "bytes", "time")
"""The figures that add up over launches."""
BASE_UNITS_FROM = 1e6
"""Whole numbers that reach this are taken as FLOP or bytes where no unit is given."""
EXACTLY = 0.006
"""As near as figures with three digits come."""
ROUGHLY = 0.08
"""Wide enough for MB that are MiB, and for a mean rate beside a mean time."""
UNUSED = 1000
"""The cost of leaving a figure out. A reading that costs more is taken only where other columns agree with it."""

_SAMPLE = 200
_MOST_RIVALS = 8
_LEAST_INTENSITY = 1 / 32
"""In FLOP/B. Adding two vectors of doubles has 1/24, or 1/32 where each store first reads its line."""


@dataclass(frozen=True, eq=False)
class Reading:
    field: str
    columns: tuple[int, ...]
    """Several are added."""
    units: tuple[Unit | None, ...]
    total: bool
    cost: float
    """Of rivals that the other columns agree with equally, the cheapest is taken."""
    values: Floats
    """For one launch, in a sample of the rows."""

    @property
    def kind(self) -> str:
        return field_key(self.field).family


@np.errstate(all="ignore")
def distance(values: Floats, others: Floats) -> float:
    """How far apart the typical row's two figures are, as a logarithm. Infinite where no row has both."""
    logs = np.abs(np.log(values / others))
    logs = np.sort(logs[np.isfinite(logs)])
    return float(logs[len(logs) // 2]) if len(logs) else math.inf


def positive(values: Floats) -> Floats:
    return np.extract(np.isfinite(values) & (values > 0), values)


def most_above(values: Floats, limit: float) -> bool:
    """Of those that are figures above zero."""
    return bool(2 * np.count_nonzero((usable := positive(values)) > limit) > len(usable))


class Columns:
    """A table's columns of figures, with what their headers and the user say of them."""

    def __init__(self, table: FoundTable, pinned: Choices, labels: Choices) -> None:
        """`labels` are the columns that hold no figures, such as names and counts."""
        self.table, self.pinned, self.titles, self.quoted = table, pinned, table.titles, table.quoted
        self._rows = np.unique(np.linspace(0, len(table) - 1, _SAMPLE).astype(np.intp))
        said = {c: _as_pinned(m, pinned[c]) if c in pinned else m for c, m in table.meanings.items() if c not in labels}
        self.meanings = {column: meaning for column, meaning in said.items() if meaning.kind in FIGURES}
        # A compute time beside a memory time is the sheet's own roofline, and neither was measured.
        times = {c: m for c, m in self.meanings.items() if m.kind == "time" and c not in pinned}
        sides = [{column for column, m in times.items() if m.says(side)} for side in ("compute_side", "memory_side")]
        for column in sides[0] | sides[1] if all(sides) else ():
            del self.meanings[column]
        # Under a title that says MB, a bare `Bytes` over small numbers only names its figure.
        for column, meaning in self.meanings.items():
            is_bare = meaning.written.lower() in ("flop", "flops", "bytes") and meaning.kind in AMOUNTS and meaning.unit
            is_small = is_bare and self.positive([column]).max(initial=0) < BASE_UNITS_FROM
            if is_small and UNITS[meaning.kind].kind in table.title_units:
                self.meanings[column] = replace(meaning, unit=None, written="")
        counts = next((self.written(c) for c, choice in labels.items() if choice.field == "count"), np.ones(1))
        self.counts = np.where((counts > 0) & np.isfinite(counts), counts, 1.0)
        self.is_counted = bool(np.any(self.counts != 1))
        # Of one figure in two units, as in `gflops` and `tflops`, the smaller unit has more digits.
        firsts: dict[tuple[str, frozenset[str]], int] = {}
        for _, c, m in sorted((m.unit.scale, c, m) for c, m in self.meanings.items() if m.unit and c not in pinned):
            first = firsts.setdefault((m.field, m.words), c)
            values = (self.as_stated([each]).values for each in (first, c))
            if m.unit != self.meanings[first].unit and distance(*values) < ROUGHLY:
                del self.meanings[c]

    def mapping(self, reading: Reading, scope: bool = False) -> dict[str, str]:
        """What the user would say, to have a reading. With `scope`, also whether it covers one launch or all."""
        covers = (" total" if reading.total else " each") if scope else ""
        parts = zip(reading.columns, reading.units, strict=True)
        named = (f"{self.titles[c]}:{((unit.symbol if unit else '') + covers).strip()}" for c, unit in parts)
        return {map_key(reading.field): "+".join(name.removesuffix(":") for name in named)}

    def written(self, column: int) -> Floats:
        return self.table.numbers(column).values[self._rows]

    def positive(self, columns: Iterable[int]) -> Floats:
        """The numbers above zero, as the file has them."""
        return positive(np.concatenate([self.written(column) for column in columns]))

    def without_unit(self, columns: Iterable[int]) -> list[int]:
        bare = (column for column in columns if self.meanings[column].unit is None)
        return [c for c in bare if self.table.numbers(c).needs_unit(UNITS[self.meanings[c].kind].kind)]

    def reading(self, field: str, columns: Sequence[int], units: Sequence[Unit | None], total: bool) -> Reading:
        values, target = np.zeros(len(self._rows)), UNITS[field_key(field).family]
        for column, unit in zip(columns, units, strict=True):
            values += np.nan_to_num(self.table.numbers(column).take(self._rows).converted(unit, target), posinf=np.inf)
        return Reading(field, tuple(columns), tuple(units), total, 0, values / self.counts if total else values)

    def in_unit(self, reading: Reading, unit: Unit) -> Reading:
        """The unit goes to those of its columns that have none, or else to all."""
        changed = self.without_unit(reading.columns) or reading.columns
        units = [unit if c in changed else old for c, old in zip(reading.columns, reading.units, strict=True)]
        return self.reading(reading.field, reading.columns, units, reading.total)

    def in_scope(self, reading: Reading, total: bool) -> Reading:
        if total == reading.total:
            return reading
        values = reading.values / self.counts if total else reading.values * self.counts
        return replace(reading, total=total, values=values)

    def as_stated(self, columns: Sequence[int], as_rate: bool = False) -> Reading:
        meanings = [self.meanings[c].as_rate() if as_rate else self.meanings[c] for c in columns]
        return self.reading(meanings[0].field, columns, [meaning.unit for meaning in meanings], False)

    def readings(self) -> dict[str, list[Reading]]:
        """By field. A column headed GFLOPS has a reading both as the work and as the rate."""
        columns: dict[str, list[int]] = {}
        for column, meaning in self.meanings.items():
            for field in [meaning.field] + ["performance"] * self.is_either(column):
                columns.setdefault(field, []).append(column)
        fields = sorted(columns, key=lambda field: FIGURES.index(field_key(field).family))
        return {field: sorted(self._readings(field, columns[field]), key=lambda each: each.cost) for field in fields}

    def _readings(self, field: str, columns: list[int]) -> Iterator[Reading]:
        pinned = [column for column in columns if column in self.pinned]
        options = {tuple(pinned): 0.0} if pinned else self._options(field, columns)
        for option in sorted(options, key=options.__getitem__)[:_MOST_RIVALS]:
            stated, cost = self.as_stated(option, field != self.meanings[option[0]].field), options[option]
            if self.is_either(option[0]) and self.leaning(option[0])[0] not in ("", field):
                cost += 2 * UNUSED
            usual = self.usual_unit(option)[0]
            symbols = [symbol for symbol in USUAL_UNITS[stated.kind] if "MAC" not in symbol and "iB" not in symbol]
            units = dict.fromkeys(map(parse_unit, symbols) if self.without_unit(option) else (), 0.01)
            scaled = {self.in_unit(stated, u): extra for u, extra in (units | ({usual: 0} if usual else {})).items()}
            for each, extra in (scaled or {stated: 0}).items():
                for total, more in self._scopes(stated).items():
                    yield replace(self.in_scope(each, total), cost=round(cost + extra + more, 3))

    def _options(self, field: str, columns: list[int]) -> dict[tuple[int, ...], float]:
        """With their costs, each column alone, and the parts of the traffic together."""
        meanings = {column: self.meanings[column] for column in columns}
        outgoing = {meaning.words - {"out"} | {"in"} for meaning in meanings.values() if "out" in meaning.words}
        parts = [c for c, m in meanings.items() if field.startswith("b") and (m.part or m.words in outgoing)]
        has_mean = self.is_counted or any(meaning.each or "self" in meaning.words for meaning in meanings.values())
        has_mean &= any(not (meaning.total or meaning.strange) for meaning in meanings.values())
        # Under a header of two rows, the columns that belong with one that the user chose start as it does.
        chosen = {self.titles[column].split()[0] for column in self.pinned.keys() & self.meanings}
        options: dict[tuple[int, ...], float] = {}
        for column in sorted(meanings.keys() - parts):
            meaning = meanings[column]
            is_traffic = meaning.kind == "bytes" and meaning.says("traffic")
            cost = meaning.rank + 8 * meaning.footprint - 1.5 * is_traffic + meaning.total * (2.5 if has_mean else -0.5)
            options[column,] = cost - 0.1 * (self.titles[column].split()[0] in chosen)
        # Bytes read and written already hold the weights and activations that other columns list.
        directed = [column for column in parts if not meanings[column].says("operands")]
        if sorts := {c: (meanings[c].statistic, meanings[c].total) for c in (directed if directed[1:] else parts)}:
            plainest = tuple(column for column in sorts if sorts[column] == min(sorts.values()))
            options[plainest] = -0.25 if plainest[1:] else 6
        return options

    def usual_unit(self, columns: Sequence[int]) -> tuple[Unit | None, str]:
        """For columns that give none, the unit that something else suggests, and what that is."""
        if not (bare := self.without_unit(columns)):
            return None, ""
        kind, written = UNITS[self.meanings[bare[0]].kind].kind, self.positive(bare)
        if titled := self.table.title_units.get(kind):
            return titled, "the text round the table says"
        if all(self.meanings[column].words in ({"fetch", "size"}, {"write", "size"}) for column in bare):
            return parse_unit("KiB"), "rocprof writes it"
        is_whole = np.all(written == np.round(written)) and written.max(initial=0) >= BASE_UNITS_FROM
        is_count = is_whole and self.meanings[bare[0]].kind in ("flops", "bytes")
        return (parse_unit(kind.base), "its large whole numbers suggest") if is_count else (None, "")

    def _scopes(self, stated: Reading) -> dict[bool, float]:
        """The costs of taking a figure for one launch (False) and for all (True)."""
        meaning = self.meanings[stated.columns[0]]
        if (known := self.known_scope(stated)) is not None:
            return ({True: 2.0 * UNUSED} if self.may_cover_runs(stated) else {}) | {known: 0}
        # Profilers give a function's own time, or its `self` time, over all its calls.
        says = meaning.total or "self" in meaning.words
        # `Total data` may only add up reads and writes.
        return {says: 0, not says: 0.04 if not says else 0.02 if stated.kind == "bytes" else 0.4}

    def may_cover_runs(self, reading: Reading) -> bool:
        """A minimum or a `Total avg` may be taken over runs, each of all the launches."""
        meaning = self.meanings[reading.columns[0]]
        is_open = self.is_counted and reading.kind in AMOUNTS and reading.columns[0] not in self.pinned
        return is_open and meaning.says_each and (not meaning.each or meaning.says("totals"))

    @np.errstate(all="ignore")
    def known_scope(self, reading: Reading) -> bool | None:
        """Whether it covers all launches, where the user, its header or a twin column leaves no doubt."""
        column, meaning = reading.columns[0], self.meanings[reading.columns[0]]
        if not self.is_counted or reading.kind not in AMOUNTS:
            return False
        if column in self.pinned and self.pinned[column].total is not None:
            return self.pinned[column].total
        if meaning.says_each:
            return False
        # Each trial has a test, and the ratios that pass it if this is a total and if it is not.
        own, many, trials = self.as_stated([column]).values, self.counts > 1, []
        alike = ((c, m) for c, m in self.meanings.items() if m.field == meaning.field and m.part == meaning.part)
        for twin in [c for c, m in alike if m.says_each or m.total != meaning.total][:_MOST_RIVALS]:
            ratio, counts = (self.as_stated([twin]).values / own)[many], self.counts[many]
            trials += [(fits, ratio * counts, ratio / counts) for fits in (_is_one, _is_prefix)]
        # A share of the time is that of all launches.
        shares = [c for c, m in self.table.meanings.items() if m.timed and m.says("shares") and c in self.table.numeric]
        for share in shares[:_MOST_RIVALS] if reading.kind == "time" else ():
            trials.append((_is_constant, self.written(share) / own, self.written(share) / own / self.counts))
        return next((fits(total) for fits, total, each in trials if fits(total) != fits(each)), None)

    def is_either(self, column: int) -> bool:
        return self.meanings[column].either and column in self.table.numeric

    def leaning(self, column: int) -> tuple[str, str]:
        """The field that a column headed GFLOPS has by its neighbours, if any, and the reason if it is worth saying."""
        meaning = self.meanings[column]
        others = {c: m for c, m in self.meanings.items() if c != column}
        kinds = {other.kind for other in others.values()}
        is_large = meaning.unit is not None and meaning.unit.scale >= 1e12 and "time" in kinds
        if _is_count(meaning):
            if not kinds or kinds & {"bytes", "performance", "flops"} or meaning.is_surely_count:
                return "flops", ""
            if meaning.written != "FLOPS" or kinds != {"intensity"} or self.is_counted:
                return "" if is_large or (meaning.has_prefix and "bandwidth" in kinds) else "flops", "by its spelling"
        if rates := [c for c, m in others.items() if m.kind == "performance"]:
            # The user's answer about one of several such columns holds for the rest.
            stated = (self.table.meanings[c] for c in rates)
            return "performance" if any(m.either and m.written == meaning.written for m in stated) else "flops", ""
        if counts := [c for c, m in others.items() if _is_count(m) and m.precision == meaning.precision]:
            values = self.as_stated([column]).values
            if any(distance(values, self.as_stated([c]).values) < ROUGHLY for c in counts[:_MOST_RIVALS]):
                return "flops", ""
            return "performance", f"since '{self.titles[counts[0]]}' is the count"
        if "bytes" in kinds:
            is_open = is_large or "bandwidth" in kinds or ("time" in kinds and self._could_be_rate(column))
            return "" if is_open else "flops", "since it stands beside a count of bytes"
        if "bandwidth" in kinds:
            return "performance", "since it stands beside a bandwidth"
        is_ratio = "intensity" in kinds and "time" not in kinds
        return "performance" if is_ratio else "", "since it stands beside an intensity and no time"

    @np.errstate(all="ignore")
    def _could_be_rate(self, column: int) -> bool:
        """Unless that would leave most kernels with less work for their data than any loop has."""
        times, data = ([c for c, m in self.meanings.items() if m.kind == kind] for kind in ("time", "bytes"))
        # Whoever counts single bytes counts single FLOPs too, and keeps the prefix for a rate.
        if self.without_unit(times + data) or all(self.meanings[each].unit == BYTE for each in data):
            return True
        longest = np.max([self.as_stated([each]).values for each in times], axis=0)
        least = np.min([self.as_stated([each]).values for each in data], axis=0)
        return most_above(self.as_stated([column], as_rate=True).values * longest / least, _LEAST_INTENSITY)


def _is_one(ratios: Floats) -> bool:
    return distance(ratios, np.ones(1)) < EXACTLY


def _is_prefix(ratios: Floats) -> bool:
    return _is_one(ratios / 1000 ** np.round(np.log10(ratios) / 3))


def _is_constant(ratios: Floats) -> bool:
    usable = positive(ratios)
    return len(usable) > 1 and bool(np.mean(np.abs(usable / np.median(usable) - 1) < 2 * EXACTLY) > 0.7)


def _is_count(meaning: Meaning) -> bool:
    """Rates are all but never written without a prefix."""
    return meaning.kind == "flops" and (not meaning.either or meaning.says_count or not meaning.has_prefix)


def _as_pinned(meaning: Meaning, choice: Choice) -> Meaning:
    """What the user has said, with the header's unit where they gave none."""
    stated = meaning.as_rate() if choice.kind == "performance" and meaning.either else meaning
    unit = choice.parsed_unit or unit_for(choice.kind, stated.unit)
    return replace(meaning, kind=choice.kind, unit=unit, role=field_key(choice.field).member, written="")
