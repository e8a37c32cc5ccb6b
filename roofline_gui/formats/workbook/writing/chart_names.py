"""The names beside a chart's dots, and the lines that join them. Both find their kernels again after an edit."""

import math
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from roofline_gui.chart.options import options_of
from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.formats.workbook.writing.chart_roofs import INK, NOT_DRAWN, SHEET, Frame, RoofData, Series, Span, Term
from roofline_gui.formats.workbook.writing.kernel_sheet import whole_column

_RANKS, _LENGTH = 8, 22
_MOST_OWN, _MOST_LINES, _LONGEST_MATCH = 30, 12, 120
_WIDTH, _HEIGHT, _LAST_START = 0.3, 0.055, 0.72
"""Of a name, as shares of the chart."""
_NEAR = 0.8
_STEPS = 2
_GAP = "\u00a0\u00a0"
"""Keeps a name off its dot."""


def cut_short(cell: str, text: str, most: int, keeps_end: bool = False) -> tuple[str, str]:
    """A formula for the text of `cell` within `most` letters, and its value while that is `text`."""
    if keeps_end:
        formula, value = f'"…"&RIGHT({cell},{most - 1})', "…" + text[1 - most :]
    else:
        formula, value = f'LEFT({cell},{most - 1})&"…"', text[: most - 1] + "…"
    return f'IF(LEN({cell})>{most},{formula},{cell}&"")', value if len(text) > most else text


class Dots(NamedTuple):
    """The rows that are drawn, where their names go, and the times that rank them."""

    rows: Rows
    x: Floats
    y: Floats
    weights: Floats


class DotNames:
    """Its rows come first on the sheet, and read the table of dots that follows them and its heading."""

    def __init__(self, data: RoofData, dots: Dots, height: int, frame: Frame) -> None:
        self._data, self._dots, self._frame = data, dots, frame
        state, self._names = data.export.snapshot.state, data.export.snapshot.kernels.name
        self._column, self._is_automatic = whole_column(data.export, "name"), options_of(state).labels
        chosen = [each for each in state.annotated.labels if each.shown is not None or each.text is not None]
        self._own = [(label, *found) for label in chosen if (found := self._find(label.row))][:_MOST_OWN]
        joined = ((each, [*filter(None, map(self._find, each.rows))]) for each in state.annotated.series[:_MOST_LINES])
        self._lines = [(each, found) for each, found in joined if found]
        top = data.row + _STEPS + len(self._own) + _RANKS + len(self._lines) + 1
        self._numbers, self._xs, self._ys, self._measured, self._weights = (
            f"${letter}${top + 1}:${letter}${top + height}" for letter in "ABCDE"
        )
        self._shown: list[tuple[float, float]] = []
        self._seen: set[int | None] = set()
        self.ranks: list[tuple[str, int | None]] = []

    def _find(self, row: int) -> tuple[str, int] | None:
        """A formula for a kernel's row on Kernels, which follows a name of its own, and its place among the dots."""
        at, name = int(np.searchsorted(self._dots.rows, row)), self._names[row] if 0 <= row < len(self._names) else ""
        if at == len(self._dots.rows) or self._dots.rows[at] != row:
            return None
        is_plain = 0 < len(name) <= _LONGEST_MATCH and name.isprintable() and name.lower() != "kernel"
        if is_plain and self._data.export.book.kernels.table["name"][row] == name and self._alike(name) == 1:
            pattern = re.sub(r"[~*?]", r"~\g<0>", name).replace('"', '""')
            return f'MATCH("{pattern}",{self._column},0)', at
        return str(row + 2), at

    def _alike(self, name: str) -> int:
        return sum(each.lower() == name.lower() for each in self._names.tolist())

    def _point(self, place: str) -> tuple[str, str]:
        return f"INDEX({self._xs},{place})", f"IFERROR(INDEX({self._measured},{place}),INDEX({self._ys},{place}))"

    def series(self) -> Iterator[Series]:
        """The user's labels, then those of the longest rows that would not lie on others, then the user's lines.

        The rows with no FLOPs share one corner, where a name would lie on the axis.
        """
        data, dots, (left, right, bottom) = self._data, self._dots, self._frame
        self._wide = data.step("Decades across", f"LOG10({right.text}/{left.text})", np.log10(right.value / left.value))
        tall = f"LOG10({data.top.text}/{bottom.text})+0.5", np.log10(data.top.value / bottom.value) + 0.5
        self._tall = data.step("Decades up", *tall)
        self._first = data.row + 1
        for label, number, at in self._own:
            yield from self._name(f"MATCH({number},{self._numbers},0)", at, label.text, label.shown is not False)
        order = [at for at in np.argsort(-dots.weights, kind="stable")[:_RANKS].tolist() if dots.weights[at] > 0]
        for rank, ranked in zip_longest(range(1, _RANKS + 1), order):
            weight = f"LARGE({self._weights},{rank})"
            number = f"INDEX('{SHEET}'!{self._numbers},'{SHEET}'!$F${data.row + 1})"
            self.ranks.append((number, None if ranked is None else int(dots.rows[ranked])))
            names = self._name(f"IF({weight}>0,MATCH({weight},{self._weights},0),NA())", ranked)
            yield from names if self._is_automatic else ()
        for turn, (line, found) in enumerate(self._lines):
            points = [(self._point(f"MATCH({number},{self._numbers},0)"), at) for number, at in found]
            x, y = (
                [Term(cells[axis], float(values[at])) for cells, at in points] for axis, values in enumerate(dots[1:3])
            )
            yield data.points("line", data.colours.series(turn, line.colour), (None, line.name), x, y)

    def _name(self, place: str, at: int | None, text: str | None = None, shown: bool | None = None) -> list[Series]:
        """On the flat roof, on the axis and near the right edge a name goes above its dot, so each has two series."""
        data, dots, (left, _, bottom), first = self._data, self._dots, self._frame, self._first
        n = data.row + 1
        x, y = (math.nan, math.nan) if at is None else (float(dots.x[at]), float(dots.y[at]))
        across, up = (
            share if (share := float(np.log10(value / edge.value) / size.value)) == share else -1.0
            for value, edge, size in ((x, left, self._wide), (y, bottom, self._tall))
        )
        own = "" if at is None else self._names[dots.rows[at]]
        short = cut_short(f"INDEX({self._column},INDEX({self._numbers},F{n}))", own, _LENGTH)
        name = short[1] if text is None else text
        is_above = across >= _LAST_START or y >= _NEAR * data.top.value or y * _NEAR <= bottom.value
        start = across - _WIDTH / 2 * is_above
        is_clear = at not in self._seen and all(
            abs(start - a) > _WIDTH or abs(up - b) > _HEIGHT for a, b in self._shown
        )
        is_shown = bool(name) and across >= 0 and (is_clear and up > 0 if shown is None else shown)
        self._shown += [(start, up)] * is_shown
        self._seen.add(at)
        near = f"(ABS(H{first}:H{n - 1}-H{n})<={_WIDTH})*(ABS(I{first}:I{n - 1}-I{n})<={_HEIGHT})"
        clear = f"SUMPRODUCT(J{first}:J{n - 1}*{near})+COUNTIF(F{first}:F{n - 1},F{n})=0" if n > first else "TRUE"
        allowed = f"I{n}>0,{clear}" if shown is None else str(shown).upper()
        intensity, rate = self._point(f"F{n}")
        above = f"OR(G{n}>={_LAST_START},{rate}>={_NEAR}*{data.top.text},{rate}*{_NEAR}<={bottom.text})"
        named = f'"{_GAP}"&IFERROR({short[0]},"")&"{_GAP}"'
        row = data.put(
            (named if text is None else None, _GAP + name + _GAP),
            *(
                (f"IF(AND(J{n}=1,K{n}={side}),{formula},NA())", value if is_shown and is_so else NOT_DRAWN)
                for side, is_so in ((0, not is_above), (1, is_above))
                for formula, value in ((intensity, x), (rate, y))
            ),
            (f"IFERROR({place},NA())", NOT_DRAWN if at is None else at + 1.0),
            (f"IFERROR(LOG10({intensity}/{left.text})/{self._wide.text},-1)", across),
            (f"G{n}-{_WIDTH / 2}*K{n}", start),
            (f"IFERROR(LOG10({rate}/{bottom.text})/{self._tall.text},-1)", up),
            (f"IFERROR(IF(AND(LEN(A{n})>{2 * len(_GAP)},G{n}>=0,{allowed}),1,0),0)", float(is_shown)),
            (f"IFERROR(IF({above},1,0),0)", float(is_above)),
        )
        words, *spans = (Span(row, c, row, c, [data.page.cells.entries[row, c].value]) for c in range(5))
        return [
            Series("name", INK, words, spans[0], spans[1], listed=False),
            Series("name above", INK, words, spans[2], spans[3], listed=False),
        ]
