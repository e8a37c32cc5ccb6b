"""Holding columns against each other: work is rate × time, and also intensity × data, and data is bandwidth × time."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Floats
from roofline_gui.core.machine import MEMORY
from roofline_gui.formats.tables.headers import UNITS, Meaning
from roofline_gui.formats.tables.layout.table import FoundTable
from roofline_gui.formats.tables.numbers import Numbers

EXACTLY = 0.006
"""As near as figures with three digits come."""
ROUGHLY = 0.08
"""Wide enough for MB that are MiB, and for a mean rate beside a mean time."""

_SAMPLE = 1000
_WITNESSES = 3


def relations(field: str) -> list[tuple[str, str, str]]:
    """The ways to work a field out from two others."""
    kind, role = field_key(field)
    data, intensity, bandwidth = (f"{each}.{role or MEMORY}" for each in ("bytes", "intensity", "bandwidth"))
    return {
        "flops": [("performance", "*", "time"), (intensity, "*", data)],
        "time": [("flops", "/", "performance"), (data, "/", bandwidth)],
        "bytes": [("flops", "/", intensity), (bandwidth, "*", "time")],
        "intensity": [("flops", "/", data), ("performance", "/", bandwidth)],
        "performance": [("flops", "/", "time"), (intensity, "*", bandwidth)],
        "bandwidth": [(data, "/", "time"), ("performance", "/", intensity)],
    }[kind]


class Evidence:
    """Works on a sample of the rows."""

    def __init__(self, table: FoundTable, meanings: dict[int, Meaning]) -> None:
        self._table, self._meanings = table, meanings
        self._rows = np.unique(np.linspace(0, len(table) - 1, _SAMPLE).astype(np.intp))
        self._samples: dict[int, Numbers] = {}
        self.settled: dict[str, Floats] = {}
        """By field, the figures that were chosen."""

    def written(self, column: int) -> Floats:
        """The numbers above zero, as the file has them."""
        values = self._table.numbers(column).values[self._rows]
        return values[np.isfinite(values) & (values > 0)]

    def lacks_unit(self, column: int, meaning: Meaning) -> bool:
        return meaning.unit is None and self._table.numbers(column).needs_unit(UNITS[meaning.kind].kind)

    def values(self, columns: Sequence[int], meanings: Sequence[Meaning]) -> Floats:
        """The sum of some columns."""
        total = np.zeros(len(self._rows))
        for column, meaning in zip(columns, meanings, strict=True):
            if column not in self._samples:
                self._samples[column] = self._table.numbers(column).take(self._rows)
            total += np.nan_to_num(self._samples[column].converted(meaning.unit, UNITS[meaning.kind]), posinf=math.inf)
        return total

    def _known(self, field: str, without: Sequence[int]) -> list[Floats]:
        if field in self.settled:
            return [self.settled[field]]
        found = {c: m for c, m in self._meanings.items() if m.field == field and c not in without}
        found = {column: meaning for column, meaning in found.items() if not self.lacks_unit(column, meaning)}
        best = sorted(found, key=lambda column: found[column].rank)[:_WITNESSES]
        parts = [column for column in found if found[column].part]
        groups = [[column] for column in best] + [parts] * (len(parts) > 1)
        return [self.values(group, [found[column] for column in group]) for group in groups]

    @cached_property
    def _product_work(self) -> list[Floats]:
        """2MNK, where the table has the shapes of matrix products."""
        columns = {title.upper(): column for column, title in self._table.titles.items()}
        if not all(columns.get(side) in self._table.numeric for side in "MNK"):
            return []
        return [2e-9 * np.prod([self._table.numbers(columns[side]).values[self._rows] for side in "MNK"], axis=0)]

    def _predictions(self, field: str, without: Sequence[int], shapes: bool) -> Iterator[Floats]:
        def known(operand: str) -> list[Floats]:
            return self._known(operand, without) + (self._product_work if shapes and operand == "flops" else [])

        if shapes and field == "flops":
            yield from self._product_work
        for left, operator, right in relations(field):
            for a, b in product(known(left), known(right)):
                yield a * b if operator == "*" else a / b
        if field == "performance":
            operands = map(known, ("intensity.memory", "bytes.memory", "time"))
            yield from (intensity * data / time for intensity, data, time in product(*operands))

    def error(self, field: str, values: Floats, without: Sequence[int] = (), shapes: bool = False) -> float:
        """How far the typical row is from what other columns imply, as a logarithm. Infinite where none implies it."""
        with np.errstate(all="ignore"):
            return min((distance(values, each) for each in self._predictions(field, without, shapes)), default=math.inf)


@np.errstate(all="ignore")
def distance(values: Floats, others: Floats) -> float:
    logs = np.abs(np.log(values / others))
    logs = logs[np.isfinite(logs)]
    return float(np.median(logs)) if len(logs) else math.inf
