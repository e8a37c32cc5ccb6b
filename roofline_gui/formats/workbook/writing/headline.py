"""The window's cards as formulas, for the Overview. Each is written with the value that it has now."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from roofline_gui.analysis.cards import Card, cards_of
from roofline_gui.core.display import format_quantity
from roofline_gui.core.money import is_cost
from roofline_gui.core.roofline import UNCERTAIN
from roofline_gui.core.units import GB, GFLOP, MS, Kind, Unit, UnitError, parse_unit
from roofline_gui.document.currency import currency_of
from roofline_gui.document.sheets.calculator import RESULT_ROWS
from roofline_gui.document.sheets.summary import EXPECTED_TIME
from roofline_gui.document.state import CALCULATOR, KERNELS, SUMMARY
from roofline_gui.document.workloads import EXPECTED
from roofline_gui.formats.workbook.links import absolute, link_to
from roofline_gui.formats.workbook.writing.export import Export
from roofline_gui.formats.workbook.writing.kernel_sheet import whole_column
from roofline_gui.formula.address import Address
from roofline_gui.formula.values import Value


class Live(NamedTuple):
    formula: str | None
    value: Value

    def times(self, factor: float) -> "Live":
        """Blank wherever it is no number."""
        scaled = self.formula if factor == 1 else f"{self.formula}*{factor:.15G}"
        value = self.value * factor if isinstance(self.value, float) and math.isfinite(self.value) else ""
        return Live(self.formula and f'IF(ISNUMBER({self.formula}),{scaled},"")', value)


NOTHING = Live(None, "")


class Figure(NamedTuple):
    title: str
    unit: str
    value: Live
    low: Live = NOTHING
    high: Live = NOTHING
    best: Live = NOTHING
    currency: str | None = None
    """None unless it is an amount of money."""


def unit_for(number: float, unit: Unit) -> Unit:
    """With the prefix that suits `number`, which is in base units."""
    if unit.kind in (Kind.NUMBER, Kind.SHARE, Kind.INTENSITY) or not 0 < number < math.inf:
        return unit
    return unit_called(format_quantity(number, unit.kind).partition(" ")[2])


def unit_called(symbol: str) -> Unit:
    try:
        return replace(parse_unit(symbol), symbol=symbol)
    except UnitError:
        return Unit(symbol, Kind.NUMBER, 1.0)


class Headline:
    def __init__(self, export: Export) -> None:
        self._export, self._snapshot = export, export.snapshot
        self.verdict, *self._cards = cards_of(export.snapshot, export.snapshot.on_calculator)

    def figures(self) -> Iterator[Figure]:
        snapshot, facts = self._snapshot, self._snapshot.book.summary.fact_cells
        shown = {card.key.removeprefix(EXPECTED) for card in self._cards}
        for card in self._cards:
            if card.key == "runs.gain":
                continue
            if card.pinned:
                yield self._pinned(card)
            elif card.key in facts or card.key.removeprefix(EXPECTED) in facts:
                yield from self._fact(card)
            elif card.key.startswith(("calculator.", EXPECTED + "calculator.")):
                yield self._of_calculator(card)
            else:
                yield self._of_table(card)
        for workload in snapshot.state.workloads if len(snapshot.state.workloads) == 1 else ():
            for fact in workload.facts:
                is_base = is_cost(fact.kind) and not fact.kind.startswith(EXPECTED) and fact.key in facts
                if is_base and fact.key not in shown and isinstance(snapshot.value(facts[fact.key][0]), float):
                    title = snapshot.text(facts[fact.key][0]._replace(column=0)).replace(" at best", "")
                    expected = facts.get(workload.key_of(EXPECTED + fact.kind) or "")
                    if expected and isinstance(snapshot.value(expected[0]), float):
                        yield from self._fact(Card(EXPECTED + fact.key, title + ", expected", ""))
                    else:
                        yield from self._fact(Card(fact.key, title + " at best", ""))

    def read(self, place: Address | str) -> Live:
        """A cell, by its address or its name."""
        if isinstance(place, str):
            return Live(place, self._snapshot.named(place))
        return Live(absolute(place), self._snapshot.value(place))

    def _scaled(self, title: str, unit: Unit, *figures: Live) -> Figure:
        first = figures[0].value
        shown = unit_for(first * unit.scale if isinstance(first, float) else math.nan, unit)
        value, low, high, best = (each.times(unit.scale / shown.scale) for each in (*figures, *[NOTHING] * 3)[:4])
        return Figure(title, shown.symbol, value, low, high, best)

    def _fact(self, card: Card) -> Iterator[Figure]:
        snapshot, cells = self._snapshot, self._snapshot.book.summary.fact_cells
        key = base if (base := card.key.removeprefix(EXPECTED)) in cells else card.key
        workload, kind = next((w, f.kind) for w in snapshot.state.workloads for f in w.facts if f.key == key)

        def of(kind: str) -> Live:
            found = workload.key_of(kind)
            return self.read(cells[found][0]) if found in cells else NOTHING

        unit = unit_called(snapshot.text(cells[key][0]._replace(column=2)))
        title = card.title + f": {workload.name}" * (len(snapshot.state.workloads) > 1)
        kinds = [EXPECTED + kind + end for end in ("", "_low", "_high")] * (key != card.key) + [kind]
        figure = self._scaled(title, unit, *map(of, kinds))
        yield figure._replace(currency=currency_of(snapshot.state)) if is_cost(kind) else figure
        if kind == "memory_per_device" and isinstance((usable := of("usable_memory")).value, float):
            yield self._scaled("Usable memory per device", GB, usable)

    def _pinned(self, card: Card) -> Figure:
        if card.place is None:
            return Figure(card.title, "", NOTHING)
        spec, value = self._snapshot.book.spec(card.place), self._snapshot.value(card.place)
        beside = self._snapshot.text(card.place._replace(column=2)) if card.place.sheet == SUMMARY else ""
        title = card.title + f": {card.note}" * (card.place.sheet == KERNELS and isinstance(value, float))
        if spec.unit and spec.unit.kind is Kind.SHARE:
            return Figure(title, "%", self.read(card.place).times(100))
        symbol = spec.unit.symbol if spec.unit else beside * (card.place.column == 1)
        return Figure(title, symbol, Live(link_to(card.place), "" if value is None else value))

    def _cell(self, card: Card) -> Figure:
        assert card.place
        unit = self._snapshot.book.spec(card.place).unit or unit_called("")
        if unit.kind is Kind.SHARE:
            return Figure(card.title, "%", self.read(card.place).times(100))
        return self._scaled(card.title, unit, self.read(card.place))

    def _of_calculator(self, card: Card) -> Figure:
        if not card.key.startswith(EXPECTED):
            return self._cell(card)
        assert card.place
        best, at = self.read(card.place), Address(CALCULATOR, RESULT_ROWS["check"] + 1, 1)
        if self._snapshot.book.spec(at).unit is not MS:
            return self._cell(card)._replace(title=card.title.partition(",")[0] + " at best")
        if card.key.endswith(".time"):
            return self._scaled(card.title, MS, self.read(at), NOTHING, NOTHING, best)
        rate = quotient(self.read(Address(CALCULATOR, 3, 1)), self.read(at))
        return self._scaled(card.title, unit_called("TFLOP/s"), rate, NOTHING, NOTHING, best)

    def _of_table(self, card: Card) -> Figure:
        key = card.key.rpartition(".")[2]
        names = [EXPECTED_TIME, "workload_expected_low", "workload_expected_high"] * card.key.startswith(EXPECTED)
        times = [*map(self.read, names), self.read("workload_time")]
        if key == "time":
            return self._scaled(card.title, MS, *times)
        if key == "rate":
            times[1:3] = reversed(times[1:3])
            rate = Unit("TFLOP/s", Kind.RATE, GFLOP.scale / MS.scale)
            return self._scaled(card.title, rate, *(quotient(self.read("workload_flops"), each) for each in times))
        if key in ("work", "data", "measured", "wall"):
            return self._cell(card)
        formula = self._of_profile(key, card)
        if key == "headroom":
            return self._scaled(card.title, MS, Live(formula, card.number / MS.scale))
        title = card.title + ", at export" * (formula is None)
        if key == "launches":
            return Figure(title, "", Live(formula, card.number))
        return Figure(title, card.unit, Live(formula, card.number).times(100))

    def _of_profile(self, key: str, card: Card) -> str | None:
        """Over the rows that `analysis.cards.measured` counts."""
        best, measured, headroom, verdict = (
            whole_column(self._export, "result." + each)
            for each in ("total_time", "total_measured", "headroom", "verdict")
        )
        sure, count = f'{verdict},"<>{UNCERTAIN}"', whole_column(self._export, "count")
        timed = f'{measured},">0"'
        known = f'{headroom},">-1E+300",{sure}'
        if key == "occupancy" and card.place:
            column = whole_column(self._export, self._export.book.kernels.keys[card.place.column])
            return f"(INDEX({column},MATCH(MAX({measured}),{measured},0))/100)"
        return {
            "roof": f"(SUMIFS({best},{known})/SUMIFS({measured},{known}))",
            "headroom": f'SUMIFS({headroom},{headroom},">0",{sure})',
            "counted": f"(SUMIFS({measured},{known})/workload_measured)",
            "longest": f"(MAX({measured})/workload_measured)",
            "launches": f'SUMIF({timed},{count})+COUNTIF({timed})-COUNTIFS({timed},{count},">0")',
        }.get(key)


def quotient(top: Live, bottom: Live) -> Live:
    a, b = top.value, bottom.value
    return Live(
        f"({top.formula}/{bottom.formula})", a / b if isinstance(a, float) and isinstance(b, float) and b else ""
    )
