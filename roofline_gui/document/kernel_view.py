"""Sorting, filtering and subtotals of the kernel table. They change no cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roofline_gui.core.kernels import Floats, Mask, Rows, Texts
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.roofline import Status
from roofline_gui.document.blocks import column_numbers
from roofline_gui.document.cells import as_text
from roofline_gui.document.opening_view import VERDICT
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS
from roofline_gui.document.views import ColumnFilter, SortKey, View

_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", re.A)
_MOST_NUMBERS = 200
_SLACK = 1e-14


@dataclass(frozen=True)
class Filter:
    text: str = ""
    """Looked for in names and groups, in any letter case."""
    group: str | None = None
    verdict: str | None = None


class Labels:
    """What filters need of the names and groups, kept for as long as those columns stay the same."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._names, self._groups = snapshot.kernels.name, snapshot.kernels.group
        groups = self._groups.tolist()
        self.groups: list[str] = list(dict.fromkeys(groups))
        """In the order in which they first occur."""
        places = {group: index for index, group in enumerate(self.groups)}
        self.codes: Rows = np.fromiter(map(places.__getitem__, groups), np.intp, len(groups))
        self._searched: tuple[str, Mask] | None = None

    def of(self, snapshot: Snapshot) -> "Labels":
        same = snapshot.kernels.name is self._names and snapshot.kernels.group is self._groups
        return self if same else Labels(snapshot)

    def holding(self, text: str) -> Mask:
        if self._searched is None or self._searched[0] != text:
            self._searched = (
                text,
                _holding(self._names, text) | _holding(np.array(self.groups, object), text)[self.codes],
            )
        return self._searched[1]


def _holding(texts: Texts, text: str) -> Mask:
    wanted = text.casefold()
    return np.array([wanted in each.casefold() for each in texts.tolist()], bool)


def passing(snapshot: Snapshot, labels: Labels, wanted: Filter) -> Mask | None:
    """The rows that a filter leaves; None where it asks for nothing."""
    chosen = {"group": wanted.group, VERDICT: wanted.verdict}
    filters = {key: ColumnFilter((value,)) for key, value in chosen.items() if value is not None}
    return rows_passing(snapshot, labels, View(search=wanted.text, filters=filters))


def rows_passing(snapshot: Snapshot, labels: Labels, view: View) -> Mask | None:
    """The rows that a view's filters leave; None where they ask for nothing."""
    filters = {key: wanted for key, wanted in view.filters.items() if key in snapshot.book.kernels.index}
    if not filters and not view.search:
        return None
    rows = labels.holding(view.search).copy() if view.search else np.ones(len(snapshot.kernels), bool)
    for key, wanted in filters.items():
        rows &= _passing_one(snapshot, labels, key, wanted)
    return rows


def _passing_one(snapshot: Snapshot, labels: Labels, key: str, wanted: ColumnFilter) -> Mask:
    count, column = len(snapshot.kernels), snapshot.book.kernels.index[key]
    passes = np.ones(count, bool)
    if wanted.values is not None:
        passes &= _having(snapshot, labels, key, set(wanted.values))
    if wanted.least is not None or wanted.most is not None:
        numbers = column_numbers(snapshot, KERNELS, column, np.arange(1, count + 1))
        least, most = -np.inf if wanted.least is None else wanted.least, np.inf if wanted.most is None else wanted.most
        # A bound that was typed in another unit may be off in its last digit.
        passes &= (
            np.isfinite(numbers) & (numbers >= least - abs(least) * _SLACK) & (numbers <= most + abs(most) * _SLACK)
        )
    return passes


def _having(snapshot: Snapshot, labels: Labels, key: str, values: set[str]) -> Mask:
    if key in ("group", VERDICT):
        results = snapshot.results
        texts, codes = (labels.groups, labels.codes) if key == "group" else (results.verdicts, results.verdict_code)
        return np.array([text in values for text in texts], bool)[codes]
    column = snapshot.book.kernels.index[key]
    numbers = column_numbers(snapshot, KERNELS, column, np.arange(1, len(snapshot.kernels) + 1))
    having = np.isnan(numbers) & ("" in values)
    if np.isfinite(numbers).any():
        having |= np.isin(numbers, list(map(float, filter(_NUMBER.fullmatch, values))))
    worded = np.flatnonzero(np.isinf(numbers))
    having[worded] = np.fromiter(map(values.__contains__, _texts(snapshot, column, worded)), bool, len(worded))
    return having


def _texts(snapshot: Snapshot, column: int, rows: Rows) -> list[str]:
    values = snapshot.column(KERNELS, column, rows + 1).tolist()
    return values if set(map(type, values)) <= {str} else list(map(as_text, values))


class Distinct(NamedTuple):
    """What a column's filter can choose among."""

    texts: list[str]
    """In order, with "" for blank last. There are none for a column of results that are numbers, or of very many."""
    folded: list[str]
    """The same without letter case, for searching."""
    numbers: dict[str, float]
    """Those of the texts that stand for numbers."""
    has_numbers: bool


def distinct(snapshot: Snapshot, key: str) -> Distinct:
    sheet, rows = snapshot.book.kernels, np.arange(1, len(snapshot.kernels) + 1)
    numbers = column_numbers(snapshot, KERNELS, sheet.index[key], rows)
    spec, found = sheet.column_spec(key), np.unique(numbers[np.isfinite(numbers)])
    if len(found) > _MOST_NUMBERS or (spec.unit and not spec.editable):
        return Distinct([], [], {}, True)
    texts = sorted(set(_texts(snapshot, sheet.index[key], np.flatnonzero(np.isinf(numbers)))) - {""}, key=str.casefold)
    blank = [""] * bool(np.isnan(numbers).any())
    named = {as_text(number): number for number in found.tolist()}
    texts = [*named, *texts, *blank]
    return Distinct(texts, list(map(str.casefold, texts)), named, bool(spec.unit or named))


def sorted_rows(snapshot: Snapshot, key: str, descending: bool) -> Rows:
    return rows_in_order(snapshot, [SortKey(key, descending)])


def rows_in_order(snapshot: Snapshot, keys: Sequence[SortKey]) -> Rows:
    """The table's rows in order: numbers before text, ties in their own order, and blanks always last."""
    rows = np.arange(len(snapshot.kernels))
    for key in reversed(keys):
        rows = _sorted_by(snapshot, rows, snapshot.book.kernels.index[key.column], key.descending)
    return rows


def _sorted_by(snapshot: Snapshot, rows: Rows, column: int, descending: bool) -> Rows:
    numbers = column_numbers(snapshot, KERNELS, column, rows + 1)
    is_number, worded = np.isfinite(numbers), rows[np.isinf(numbers)]
    numeric = rows[is_number][np.argsort(-numbers[is_number] if descending else numbers[is_number], kind="stable")]
    values = snapshot.column(KERNELS, column, worded + 1).tolist()
    texts = [(value if type(value) is str else as_text(value)).casefold() for value in values]
    worded = worded[sorted(range(len(texts)), key=texts.__getitem__, reverse=descending)]
    return np.concatenate([*([worded, numeric] if descending else [numeric, worded]), rows[np.isnan(numbers)]])


class Subtotals(NamedTuple):
    """A value for each group, in base units, over all launches. NaN where no row has one."""

    groups: list[str]
    kernels: Floats
    flops: Floats
    bytes: Floats
    time: Floats
    share_of_time: Floats
    measured_time: Floats
    left_out: Floats


@np.errstate(all="ignore")
def subtotals(snapshot: Snapshot, labels: Labels, visible: Mask | None) -> Subtotals:
    results, kernels = snapshot.results, snapshot.kernels
    shown = ~kernels.empty if visible is None else visible & ~kernels.empty
    timed = ~np.isnan(results.time)

    def count(rows: Mask) -> Floats:
        return np.bincount(labels.codes[rows & shown], minlength=len(labels.groups)).astype(float)

    def total(column: Floats, rows: Mask) -> Floats:
        values = np.where(rows & shown, np.fmax(column * kernels.launches, 0.0), 0.0)
        return np.where(count(rows) > 0, np.bincount(labels.codes, values, len(labels.groups)), np.nan)

    time = total(results.time, timed)
    measured = ~np.isnan(kernels.measured_time) & (results.status != Status.INVALID)
    columns = (
        count(shown),
        total(results.work, timed),
        total(results.traffic[MEMORY], timed),
        time,
        time / np.nansum(results.total_time),
        total(kernels.measured_time, measured),
        count(~timed),
    )
    present = np.flatnonzero(columns[0])
    return Subtotals([labels.groups[index] for index in present.tolist()], *(column[present] for column in columns))
