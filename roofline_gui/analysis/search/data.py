"""What a search finds, as plain data. Results are in base units."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.measures import Facts, Measure
from roofline_gui.analysis.search.inputs import Input, Setting
from roofline_gui.core.display import general
from roofline_gui.core.kernels import Floats, Mask
from roofline_gui.core.machine import Machine
from roofline_gui.core.units import Kind
from roofline_gui.core.workload import Totals
from roofline_gui.document.searches import AT_LEAST, AT_MOST, EQUAL, SearchSetup

SAME = 1e-9
"""Two results that differ by less than this share are equal: the rest is rounding."""
RELATION_WORDS = {AT_MOST: "at most", AT_LEAST: "at least", EQUAL: "exactly", "<": "under", ">": "over"}


class Axis(NamedTuple):
    """A result, and which way is better."""

    measure: Measure
    maximize: bool

    def loss(self, values: Floats) -> Floats:
        """Lower is better."""
        return -values if self.maximize else values


class Limit(NamedTuple):
    """A condition that has been read."""

    measure: Measure
    relation: str
    value: float

    def holds(self, values: Floats) -> Mask:
        level: Mask = np.abs(values - self.value) <= SAME * abs(self.value)
        if self.relation == EQUAL:
            return level
        within = values < self.value if "<" in self.relation else values > self.value
        return within | level if "=" in self.relation else within & ~level

    def shortfall(self, values: Floats) -> Floats:
        """How far each is off, as a share of the limit; 0 where it holds."""
        return np.where(self.holds(values), 0.0, np.maximum(np.abs(values - self.value) / (abs(self.value) or 1), SAME))

    def bound(self, currency: str = "") -> str:
        """Such as `at most 500 ms`."""
        unit = self.measure.unit
        typed = f"{general(self.value / unit.scale)} {unit.symbol}".rstrip()
        plain = unit.kind in (Kind.NUMBER, Kind.TIME) and not self.measure.is_money and self.value / unit.scale < 1e4
        return f"{RELATION_WORDS[self.relation]} {typed if plain else self.measure.text(self.value, currency)}"

    def text(self, currency: str = "") -> str:
        return f"{self.measure.title} {self.bound(currency)}"


@dataclass(frozen=True, eq=False)
class Point:
    """A candidate that passes its workload's check and fits in memory."""

    column: int
    """Of the Machines sheet."""
    machine: Machine
    values: Mapping[str, Setting]
    """By the key of each input, as they would be typed into their cells."""
    readings: Mapping[Measure, float]
    """Of the search's `measures`; NaN where there is no number."""
    devices: float
    qualifies: bool
    """Whether it meets every condition."""
    totals: Totals
    facts: Facts


class Miss(NamedTuple):
    """The candidate that comes nearest to the conditions, and those that it fails."""

    point: Point
    failed: tuple[Limit, ...]

    @property
    def distance(self) -> float:
        return sum(float(each.shortfall(np.array(self.point.readings[each.measure]))) for each in self.failed)


@dataclass(frozen=True, eq=False)
class Outcome:
    """A search on one machine."""

    column: int
    machine: Machine
    currency: str
    candidates: int
    feasible: int
    """How many qualify."""
    best: Point | None
    frontier: tuple[Point, ...]
    """Those that qualify and that no other such beats on both axes, in the order of `x`."""
    beyond: tuple[Point, ...]
    """How the frontier goes on past the conditions on the axes themselves. These do not qualify."""
    miss: Miss | None
    reason: str
    """Why it has no best, in a sentence or two."""
    ranked: bool = True
    """False where the machine lacks something, such as a price, that the question needs."""

    @property
    def named_reason(self) -> str:
        return f"{self.machine.name}: " + self.reason

    def text(self, measure: Measure, point: Point) -> str:
        return measure.text(point.readings[measure], self.currency)


@dataclass(frozen=True, eq=False)
class Search:
    setup: SearchSetup
    inputs: tuple[Input, ...]
    limits: tuple[Limit, ...]
    goal: Axis
    x: Axis
    y: Axis
    measures: tuple[Measure, ...]
    """Those worth a line each: the goal first."""
    outcomes: tuple[Outcome, ...]
    """In the order of the set-up's machines."""
    best: Point | None
    """Over all machines. None where nothing qualifies, or where costs are in different currencies."""
    verdict: str
    """The answer in a sentence or two."""
    notes: tuple[str, ...]

    @property
    def results(self) -> list[Measure]:
        """`measures`, without those that are inputs."""
        varied = [each.variable.address for each in self.inputs]
        return [each for each in self.measures if each.address not in varied]

    @property
    def candidates(self) -> int:
        return sum(each.candidates for each in self.outcomes)

    @property
    def feasible(self) -> int:
        return sum(each.feasible for each in self.outcomes)
