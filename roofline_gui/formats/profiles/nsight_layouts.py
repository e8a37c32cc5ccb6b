"""The layouts of Nsight Compute's CSV and of its text, each as a stream of launches.

Every line is parsed alone, so that a stray quote in the program's own output cannot swallow the rows after it.
"""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from roofline_gui.core.errors import RooflineError, check_size
from roofline_gui.formats.profiles import printed
from roofline_gui.formats.profiles.nsight_values import (
    TC_BUSY,
    TENSOR_ACTIVITY,
    TENSOR_BUSY,
    Numbers,
    in_base_units,
    metric_name,
)

_HEADER = re.compile(r'(?:^|([,;\t]))[\ufeff" ]*(?:Process )?ID[" ]*(?:([,;\t])|$)', re.I)
_ID = re.compile(r"([0-9]{1,18})(?:\.0+)?")
"""After a pass through pandas, 7 is 7.0."""
_FACTS = {
    "Kernel Name": "name",
    "Demangled Name": "name",
    "Function Name": "function",
    "Grid Size": "grid",
    "launch__grid_size": "grid",
    "Block Size": "block",
    "launch__block_size": "block",
    "CC": "cc",
    "Device Name": "device",
    "device__attribute_display_name": "device",
    "Invocations": "count",
}
"""The cells that are kept as text. The first one found for each stays."""
_TITLES = {
    title.lower(): title
    for title in (*_FACTS, "ID", "Process ID", "Device", "Metric Name", "Metric Unit", "Metric Value", "Average")
}
_SUMMARY_KEY = ("Process ID", "Kernel Name", "Grid Size", "Block Size", "Device")
_TEXT_LAUNCH = re.compile(
    r", (?:Context \d+, Stream \d+|Device \d+, CC [\d.]+, Invocations|Device \d+, \d+ invocations)"
    r"|\d\), Invocations \d"
)
_TEXT_GPU = re.compile(r"\s*Device \d+, CC (\d+\.\d)\s*")
"""In a summary for each GPU, this line stands above that GPU's attributes and kernels."""
_TEXT_FACTS = {
    "name": re.compile(
        r"\A\s*(.+?)(?: \(\d+, \d+, \d+\)x\(|, \d{4}-\w{3}-\d\d |, Block Size |, Context \d|, Device \d)"
    ),
    "grid": re.compile(r"(?: |Grid Size )(\(\d+, \d+, \d+\)(?=x\()|(?<=Grid Size )\d+)"),
    "block": re.compile(r"(?:\)x|Block Size )(\(\d+, \d+, \d+\)|\d+)"),
    "cc": re.compile(r", CC (\d+\.\d)"),
    "count": re.compile(r", (?:Invocations |(?=\d+ invocations))(\d+)"),
}


@dataclass
class Launch:
    line: int
    facts: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    """In base units. NaN where the profiler failed to collect one, or its cell is not a number."""
    unreadable: dict[str, RooflineError] = field(default_factory=dict)
    """The metrics whose unit is not known. That matters only where no other metric gives the same figure."""


class _TextRow(NamedTuple):
    line: int
    cells: list[str]
    is_short: bool
    """Whether it ends before its last column does, as a value that is cut off would."""


class OutOfOrder(Exception):
    """A launch's rows are not together, as after sorting in a spreadsheet, so the file has to be read again."""


class Launches:
    """The launches in a file, one at a time unless `gather` is set. Afterwards, what else was seen."""

    def __init__(self, numbers: Numbers, gather: bool = False) -> None:
        self.numbers = numbers
        self.layout = ""
        self.errors: list[str] = []
        self.cut_lines: list[int] = []
        self._gather = gather
        self._delimiter = ","
        self._header: list[str] = []
        self._at: dict[str, int] = {}
        self._awaits_units = False
        self._spans = printed.Spans()
        self._columns: list[tuple[int, str, str]] = []
        self._open: dict[tuple[int, tuple[str, ...]], Launch] = {}
        self._gpu = Launch(0)
        self._row: _TextRow | None = None
        """The last one, which the next line may go on with."""

    def read(self, lines: Iterable[tuple[int, str]]) -> Iterator[Launch]:
        for number, line in lines:
            cells = self._cells(number, line) if self.layout in ("long", "summary", "wide") else []
            if numbered := _ID.fullmatch(self._cell(cells, "Process ID" if self.layout == "summary" else "ID")):
                if self.layout == "wide":
                    yield from self._wide(number, cells)
                else:
                    yield from self._long(number, cells, int(numbered[1]))
            elif self.layout in ("", "text") and _TEXT_LAUNCH.search(line):
                yield from self._close()
                facts = {key: match[1] for key, pattern in _TEXT_FACTS.items() if (match := pattern.search(line))}
                launch = Launch(number, self._gpu.facts | facts, dict(self._gpu.metrics))
                self.layout, self._open = "text", {(0, ()): launch}
            elif self.layout in ("", "text") and (gpu := _TEXT_GPU.fullmatch(line)):
                yield from self._close()
                self.layout, self._gpu = "text", Launch(number, {"cc": gpu[1]})
            elif (start := _HEADER.search(line)) and (
                self.layout != "transposed" or line.lstrip('\ufeff"')[:2] == "ID"
            ):
                yield from self._begin(number, line.lstrip("\ufeff"), start[1] or start[2] or ",")
            elif line.startswith("==ERROR=="):
                self.errors[3:] = []
                self.errors.append(line.removeprefix("==ERROR==").strip()[:200])
            elif self.layout == "transposed":
                self._transposed(number, line)
            elif self.layout == "text":
                self._text(number, line)
            elif self._awaits_units and len(cells) > 1 and not self._cell(cells, "ID"):
                self._set_units(cells)
        if self._row and self._row.is_short:
            self._cut(self._row.line)
            self._row = None
        yield from self._close()

    def _cell(self, cells: list[str], title: str) -> str:
        index = self._at.get(title, len(cells))
        return cells[index].strip() if index < len(cells) else ""

    def _cells(self, number: int, line: str, delimiter: str | None = None) -> list[str]:
        """Without a last cell whose quote is never closed: half a number is no number."""
        try:
            cells = next(csv.reader((line,), delimiter=delimiter or self._delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise RooflineError(f"line {number}: {error}.") from None
        return cells[:-1] if line.count('"') % 2 else cells

    def _close(self) -> Iterator[Launch]:
        self._end_row()
        yield from self._open.values()
        self._open = {}

    def _begin(self, number: int, line: str, delimiter: str) -> Iterator[Launch]:
        header = [_TITLES.get(cell.strip().lower(), cell.strip()) for cell in self._cells(number, line, delimiter)]
        ids = [cell for cell in header[1:] if cell]
        if "Metric Name" in header and ("Metric Value" in header or "Average" in header):
            layout = "long" if "Metric Value" in header else "summary"
        elif any("__" in title for title in header):
            layout = "wide"
        elif ids and all(map(str.isdecimal, ids)):
            layout = "transposed"
        else:
            return
        yield from self._close()
        self.layout, self._header, self._delimiter = layout, header, delimiter
        self._at = {title: index for index, title in enumerate(header)}
        self._set_units([])
        if layout == "transposed":
            check_size(len(ids))
            self._open = {(index, ()): Launch(number) for index in range(len(ids))}

    def _set_units(self, units: list[str]) -> None:
        self._awaits_units = self.layout == "wide" and not any(units)
        named = [(index, *_split_unit(title)) for index, title in enumerate(self._header)]
        named = [(i, title, unit or (units[i].strip() if i < len(units) else "")) for i, title, unit in named]
        self._columns = [(i, title, unit) for i, title, unit in named if title in _FACTS or metric_name(title, unit)]

    def _take(self, launch: Launch, number: int, title: str, unit: str, cell: str) -> None:
        if title in _FACTS:
            if cell.strip():
                launch.facts.setdefault(_FACTS[title], cell.strip())
        elif (metric := metric_name(title, unit)) and (value := self.numbers.read(cell, metric, unit)) is not None:
            known = launch.metrics.get(metric, math.nan)
            if math.isnan(known) or (metric in (TENSOR_ACTIVITY, TENSOR_BUSY, TC_BUSY) and value > known):
                try:
                    launch.metrics[metric] = value if math.isnan(value) else in_base_units(value, metric, unit, number)
                except RooflineError as error:
                    launch.unreadable[metric] = error

    def _from_row(self, number: int, cells: list[str]) -> Launch:
        launch = Launch(number)
        for index, title, unit in self._columns:
            if index < len(cells):
                self._take(launch, number, title, unit, cells[index])
        return launch

    def _cut(self, number: int) -> None:
        self.cut_lines[9:] = []
        self.cut_lines.append(number)

    def _wide(self, number: int, cells: list[str]) -> Iterator[Launch]:
        if self._columns and len(cells) <= self._columns[-1][0]:
            self._cut(number)
        else:
            yield self._from_row(number, cells)

    def _long(self, number: int, cells: list[str], id: int) -> Iterator[Launch]:
        summary = self.layout == "summary"
        name, value = self._at["Metric Name"], self._at["Average" if summary else "Metric Value"]
        if len(cells) <= max(name, value):
            # The details page has other tables among its rows, such as that of GPUs and NUMA nodes.
            if not (process := self._cell(cells, "Process ID")) or _ID.fullmatch(process):
                self._cut(number)
            return
        title, unit = cells[name].strip(), self._cell(cells, "Metric Unit")
        key = id, tuple(self._cell(cells, title) for title in (_SUMMARY_KEY if summary else _SUMMARY_KEY[:1]))
        if key not in self._open:
            # A summary's rows may be pushed out of their columns, and only one with a known metric is sure not to be.
            if summary and title not in _FACTS and not metric_name(title, unit):
                return
            if not (self._gather or summary):
                if any(id < last and process == key[1] for last, process in self._open):
                    raise OutOfOrder
                yield from self._close()
            check_size(len(self._open) + 1)
            self._open[key] = self._from_row(number, cells)
        self._take(self._open[key], number, title, unit, cells[value])

    def _text(self, number: int, line: str) -> None:
        """A metric's name, its unit and its value; or in a summary its least, its greatest and its mean."""
        line, width = line.partition("  #")[0], 5 if "count" in self._in_text().facts else 3
        cells = printed.ruled(line, self._spans) if len(self._spans) == width else None
        if cells and line[: self._spans[0][0]].strip():
            cells = None
        if spans := printed.rule_spans(line):
            self._end_row()
            self._spans = spans
        elif cells and self._row and _goes_on(self._row.cells, cells):
            name, *rest = self._row.cells
            self._row.cells[:] = [name + cells[0], *(f"{a} {b}".strip() for a, b in zip(rest, cells[1:], strict=True))]
        else:
            self._end_row()
            is_short = bool(cells) and len(line) < self._spans[-1][1]
            if not cells or not cells[-1]:
                cells = line.split() if "__" in line else re.split(r"\s{2,}", line.strip())
                cells[1:1] = [""] * (len(cells) == width - 1)
            self._row = _TextRow(number, cells, is_short) if len(cells) == width else None

    def _in_text(self) -> Launch:
        return self._open.get((0, ()), self._gpu)

    def _end_row(self) -> None:
        if self._row:
            (number, cells, _), self._row = self._row, None
            self._take(self._in_text(), number, cells[0], cells[1], cells[-1])

    def _transposed(self, number: int, line: str) -> None:
        title, unit = _split_unit(line.partition(self._delimiter)[0].strip('" '))
        if title in _FACTS or metric_name(title, unit):
            cells = self._cells(number, line)[1:]
            if len(cells) < len(self._open):
                self._cut(number)
            for launch, cell in zip(self._open.values(), cells, strict=False):
                self._take(launch, number, title, unit, cell)


def _goes_on(row: list[str], cells: list[str]) -> bool:
    """A name or a value that is too long for its column goes on in the next line."""
    return not cells[1] and (not cells[0] or row[0].count("(") > row[0].count(")"))


def _split_unit(title: str) -> tuple[str, str]:
    """The window writes `gpu__time_duration.sum [us]`."""
    name, _, unit = title.partition(" [")
    return name.lower() if "__" in name else name, unit.partition("]")[0]
