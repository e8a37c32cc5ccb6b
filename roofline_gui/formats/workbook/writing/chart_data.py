"""The series of the two charts: the Calculator's kernel, and a dot for each row of the table, with their roofs."""

import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.cards.measured import is_profile
from roofline_gui.chart.dots import groups_of, longest
from roofline_gui.chart.options import options_of
from roofline_gui.chart.palette import GROUP_COLOURS, LIGHT, bound_colour
from roofline_gui.core.kernels import Floats, Mask, Rows
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.precision import PRECISIONS
from roofline_gui.core.roofline import UNCERTAIN
from roofline_gui.core.units import MS, TFLOP_S
from roofline_gui.document.cells import as_text
from roofline_gui.document.expected_rows import expects
from roofline_gui.document.machine_rows import IN_USE
from roofline_gui.document.row_formulas import bound_words, roles_of
from roofline_gui.document.sheets.calculator import RESULT_ROWS
from roofline_gui.document.sheets.machines import name_in_use
from roofline_gui.document.snapshot import CALCULATOR_KERNEL
from roofline_gui.document.state import CALCULATOR
from roofline_gui.formats.workbook.links import absolute
from roofline_gui.formats.workbook.writing.chart_roofs import (
    NOT_DRAWN,
    SHEET,
    Frame,
    RoofData,
    Series,
    Span,
    Term,
    drawn,
    extent,
)
from roofline_gui.formats.workbook.writing.export import Export
from roofline_gui.formats.workbook.writing.kernel_sheet import whole_column
from roofline_gui.formats.workbook.writing.sheet_xml import Block, Strip, WrittenCell
from roofline_gui.formats.workbook.writing.styles import GREY
from roofline_gui.formula.address import Address, Area, column_letters
from roofline_gui.formula.values import Value

MAX_DOTS = 10_000

_INK = "#222222"
_STEPS_COLUMN = 11
_SHAPES = ("circle", "square", "triangle", "diamond")
_ADDED_ROWS = 200
"""Past the spare rows, for those that are copied or inserted."""
_NAMED_DOTS, _NAME_LENGTH = 8, 22
_NAME_WIDTH, _NAME_HEIGHT, _LAST_START = 0.3, 0.055, 0.72
"""As shares of the chart."""
_LABEL_STEPS = 2
_LEAST_WEIGHT, _TIE_BREAK = 1e-12, 1e-11
"""Rows with no time, or with the same, are ranked in the table's order."""
_GAP = "\u00a0\u00a0"
"""Keeps a name off its dot."""


class Dots(NamedTuple):
    """The rows that are drawn, where their names go, and the times that rank them."""

    rows: Rows
    x: Floats
    y: Floats
    weights: Floats


class ChartData(RoofData):
    def __init__(self, export: Export, spare: int) -> None:
        super().__init__(export)
        snapshot = export.snapshot
        is_expected = snapshot.totals.expected_time > 0
        self.ranked_by = "total_measured" if is_profile(snapshot) else "total_expected" if is_expected else "total_time"
        self.times: Floats = export.book.kernels.results["result." + self.ranked_by].compute(snapshot.results)
        self.ranks: list[tuple[str, int | None]] = []
        """From the longest down, a formula for a kernel's row on Kernels, and its row of the table now."""
        self.calculator = list(self._calculator())
        self.table = list(self._table(spare))

    def aside(self, column: int, entries: Sequence[WrittenCell]) -> Area:
        """Keep a column of the Overview's steps on this sheet, to the right of the roofs."""
        column += _STEPS_COLUMN
        self._page.cells.entries.update({(row, column): entry for row, entry in enumerate(entries, 1)})
        return Area(SHEET, 1, column, len(entries), column)

    def _calculator(self) -> Iterator[Series]:
        x, y, measured = (
            self._read(key, Address(CALCULATOR, RESULT_ROWS[key], 1)) for key in ("intensity", "attainable", "achieved")
        )
        roles = [MEMORY, *(role for role in self._snapshot.machine.tiers if role != MEMORY)]
        peak = self._peak(self._export.book.machines.peak_precision, "roof")
        yield from self._roofs([peak], roles, [x], [y, measured])[1]
        yield self._points("named dot", _INK, (None, CALCULATOR_KERNEL), [x], [y])._replace(listed=False)
        yield self._points("measured", _INK, (None, "Measured"), [x], [measured])

    def _column_extent(self, key: str, values: Floats) -> list[Term]:
        column, (low, high) = whole_column(self._export, "result." + key), extent(values)
        least = self._step(f"Least {key}", f'SMALL({column},COUNTIF({column},"<=0")+1)', low)
        return [least, self._step(f"Greatest {key}", f"MAX({column})", high)]

    def _table(self, spare: int) -> Iterator[Series]:
        snapshot, results = self._snapshot, self._snapshot.results
        attainable, achieved = results.attainable / TFLOP_S.scale, results.achieved / TFLOP_S.scale
        xs = self._column_extent("intensity", results.intensity)
        ys = [*self._column_extent("attainable", attainable), *self._column_extent("achieved", achieved)]
        in_use = snapshot.book.machines.address(IN_USE + "precision")
        title = absolute(in_use), as_text(snapshot.value(in_use))
        peaks = [self._figure(IN_USE + "peak", title, bound_colour("compute"))]
        used = (PRECISIONS[code] for code in np.unique(results.used_precision[results.classified]) if code >= 0)
        others = [each for each in used if snapshot.machine.peak(each) != snapshot.machine.peak(snapshot.precision)]
        peaks += [self._peak(precision, "ceiling") for precision in others]
        roles = roles_of(snapshot.book.kernels.inputs)
        frame, roofs = self._roofs(peaks, [r for r in roles if r == MEMORY or r in snapshot.machine.tiers], xs, ys)
        yield from roofs

        rows = self._drawn_rows()
        shown = np.where(results.classified[rows], 0.0, math.nan)
        intensity = results.intensity[rows]
        x = np.select([intensity == 0, np.isinf(intensity)], [frame.left.value, frame.right.value], intensity) + shown
        y, measured = (
            np.where(each[rows] == 0, frame.bottom.value, each[rows]) + shown for each in (attainable, achieved)
        )
        likely = np.where(results.expected_time[rows] > 0, results.time[rows], math.nan) / results.expected_time[rows]
        likely *= np.where(attainable[rows] > 0, y, math.nan)
        added = len(results) + np.arange(spare + _ADDED_ROWS if self._export.live else 0)
        all_rows = np.append(rows, added)
        # The names come first on the sheet, and read the table that follows them and its heading.
        top = self._row + _NAMED_DOTS + _LABEL_STEPS + 1
        times = np.fmax(self.times[rows], 0.0) / MS.scale
        weights = (times + _LEAST_WEIGHT * ~np.isnan(x)) * (1 - (rows + 2) * _TIE_BREAK)
        dots = Dots(rows, x, np.where(np.isnan(measured), y, measured), weights)
        labels = list(self._labels(dots, range(top, top + len(all_rows)), frame)) if len(all_rows) else []
        yield from self._dots(all_rows, x, y, measured, likely, weights, frame)
        yield from labels if options_of(snapshot.state).labels else ()

    def _drawn_rows(self) -> Rows:
        results = self._snapshot.results
        if len(results) <= MAX_DOTS:
            return np.arange(len(results))
        self._export.notes.append(f"The chart shows the {MAX_DOTS:,} rows that take longest now, of {len(results):,}.")
        return np.sort(np.argpartition(-np.nan_to_num(self.times), MAX_DOTS)[:MAX_DOTS])

    def _labels(self, dots: Dots, lines: range, frame: Frame) -> Iterator[Series]:
        """Of the rows that take longest, those whose names would not lie on each other or run off the chart."""
        numbers, xs, ys, measured, weights = (f"${c}${lines[0] + 1}:${c}${lines[-1] + 1}" for c in "ABCDE")
        left, right, bottom = frame
        wide = self._step("Decades across", f"LOG10({right.text}/{left.text})", np.log10(right.value / left.value))
        high = f"LOG10({self._top.text}/{bottom.text})+0.5", np.log10(self._top.value / bottom.value) + 0.5
        tall = self._step("Decades up", *high)
        first, shown = self._row + 1, list[tuple[float, float]]()
        order = [at for at in np.argsort(-dots.weights, kind="stable")[:_NAMED_DOTS].tolist() if dots.weights[at] > 0]
        for rank, at in zip_longest(range(1, _NAMED_DOTS + 1), order):
            n = self._row + 1
            x, y = (math.nan, math.nan) if at is None else (float(dots.x[at]), float(dots.y[at]))
            across = float(np.log10(x / left.value) / wide.value)
            up = float(np.log10(y / bottom.value) / tall.value)
            name = "" if at is None else self._snapshot.kernels.name[dots.rows[at]][:_NAME_LENGTH]
            # Near the right edge, a name goes to the left of its dot.
            is_left = across >= _LAST_START
            start = across - _NAME_WIDTH * is_left if across == across else -1.0
            is_clear = all(abs(start - a) > _NAME_WIDTH or abs(up - b) > _NAME_HEIGHT for a, b in shown)
            is_shown = bool(name) and start >= 0 and is_clear
            shown += [(start, up)] * is_shown
            near = f"(ABS(H{first}:H{n - 1}-H{n})<={_NAME_WIDTH})*(ABS(I{first}:I{n - 1}-I{n})<={_NAME_HEIGHT})"
            clear = f",SUMPRODUCT(J{first}:J{n - 1}*{near})=0" * (n > first)
            intensity, rate = f"INDEX({xs},F{n})", f"IFERROR(INDEX({measured},F{n}),INDEX({ys},F{n}))"
            named = f"LEFT(INDEX({whole_column(self._export, 'name')},INDEX({numbers},F{n})),{_NAME_LENGTH})"
            weight = f"LARGE({weights},{rank})"
            row = self._put(
                (f'"{_GAP}"&IFERROR({named},"")&"{_GAP}"', _GAP + name + _GAP),
                *(
                    (
                        f"IF(AND(J{n}=1,G{n}{side}{_LAST_START}),{formula},NA())",
                        value if is_shown and is_so else NOT_DRAWN,
                    )
                    for side, is_so in (("<", not is_left), (">=", is_left))
                    for formula, value in ((intensity, x), (rate, y))
                ),
                (
                    f"IFERROR(IF({weight}>0,MATCH({weight},{weights},0),NA()),NA())",
                    NOT_DRAWN if at is None else at + 1.0,
                ),
                (f"IFERROR(LOG10({intensity}/{left.text})/{wide.text},-1)", across if across == across else -1.0),
                (f"G{n}-{_NAME_WIDTH}*(G{n}>={_LAST_START})", start),
                (f"IFERROR(LOG10({rate}/{bottom.text})/{tall.text},-1)", up if up == up else -1.0),
                (f"IF(AND(LEN(A{n})>{2 * len(_GAP)},H{n}>=0{clear}),1,0)", float(is_shown)),
            )
            number = f"INDEX('{SHEET}'!{numbers},'{SHEET}'!$F${n})"
            self.ranks.append((number, None if at is None else int(dots.rows[at])))
            text, *spans = (Span(row, c, row, c, [self._page.cells.entries[row, c].value]) for c in range(5))
            yield Series("name", _INK, text, spans[0], spans[1], listed=False)
            yield Series("name on the left", _INK, text, spans[2], spans[3], listed=False)

    def _groups(self, rows: Rows) -> list[tuple[str, str, Mask]]:
        """The name, colour and rows of each group that has a colour in the window, where dots are coloured so."""
        if options_of(self._snapshot.state).colour_by != "group" or not len(rows):
            return []
        names, codes = groups_of(self._snapshot.results)
        chosen = np.sort(longest(np.bincount(codes, np.fmax(self.times, 0.0)), np.arange(len(names)), GROUP_COLOURS))
        return [(names[code], LIGHT.group(n), codes[rows] == code) for n, code in enumerate(chosen.tolist())]

    def _dots(
        self, rows: Rows, x: Floats, y: Floats, measured: Floats, likely: Floats, weights: Floats, frame: Frame
    ) -> Iterator[Series]:
        """A dot reads its row by number, so that rows of Kernels can be sorted, inserted and deleted."""
        export, machine = self._export, self._snapshot.machine
        verdict, rate, intensity, achieved, best, expected = (
            f"INDEX({whole_column(export, 'result.' + key)},$A{{row}})"
            for key in ("verdict", "attainable", "intensity", "achieved", "time", "expected_time")
        )
        left, right, bottom = (term.text + "+0" for term in frame)
        time = f"MAX(0,N(INDEX({whole_column(export, 'result.' + self.ranked_by)},$A{{row}})))"
        pinned = f"IF(ISNUMBER({intensity}),IF({intensity}>0,{intensity},{left}),{right})"
        columns: list[tuple[tuple[str | None, str], str, Floats]] = [
            ((None, "Intensity"), f"IF(ISNUMBER({rate}),{pinned},NA())", x),
            ((None, "Attainable"), f"IF(ISNUMBER({rate}),IF({rate}>0,{rate},{bottom}),NA())", y),
            (
                (None, "Measured"),
                f"IF(AND(ISNUMBER({rate}),ISNUMBER({achieved})),IF({achieved}>0,{achieved},{bottom}),NA())",
                measured,
            ),
            (
                (None, "Weight"),
                f"({time}+IF(ISNUMBER({rate}),{_LEAST_WEIGHT:G},0))*(1-$A{{row}}*{_TIE_BREAK:G})",
                weights,
            ),
        ]
        bounds = ["compute", *roles_of(export.book.kernels.inputs), "latency"]
        kinds = [(bound_words(bound, name_in_use), machine.verdict(bound), bound_colour(bound)) for bound in bounds]
        kinds += [(f'"{UNCERTAIN}"', UNCERTAIN, GREY)] * ("undercounted" in export.book.kernels.inputs)
        verdicts = self._snapshot.results.verdict[rows[: len(x)]]
        first, groups = 1 + len(columns), self._groups(rows[: len(x)])
        classes = [((formula, words), colour, verdicts == words) for formula, words, colour in kinds]
        if groups:
            classes = [((None, name), colour, chosen) for name, colour, chosen in groups]
            cell = f'INDEX({whole_column(export, "group")},$A{{row}})&""'
            verdict = f'IF({cell}="","No group",{cell})'
        for index, (name, _, chosen) in enumerate(classes, first):
            test = f"EXACT({verdict},{column_letters(index)}${self._row + 1})"
            columns.append((name, f"IF({test},$C{{row}},NA())", np.where(chosen, y, math.nan)))
        if groups:
            others = ~np.logical_or.reduce([chosen for _, _, chosen in groups])
            test = f"COUNT(${column_letters(first)}{{row}}:${column_letters(len(columns))}{{row}})=0"
            columns.append(((None, "Other groups"), f"IF({test},$C{{row}},NA())", np.where(others, y, math.nan)))
            classes.append(((None, "Other groups"), LIGHT.muted, others))
        if has_expected := expects(*self._snapshot.state.machines):
            columns.append(((None, "Expected"), f"IF(N({rate})>0,{rate}*{best}/{expected},NA())", likely))
        head = self._put((None, "Row"), *(name for name, _, _ in columns))
        cells = [[*map(drawn, values.tolist()), *[NOT_DRAWN] * (len(rows) - len(x))] for _, _, values in columns]
        cells[3] = [*weights.tolist(), *[0.0] * (len(rows) - len(x))]
        if not len(rows):
            return

        def strip(values: Sequence[Value], template: str | None) -> Strip:
            return Strip(lambda start, stop: values[start:stop], 0, template if export.live else None)

        strips = [strip(values, f"IFERROR({c[1]},NA())") for values, c in zip(cells, columns, strict=True)]
        self._page.cells.block = Block(head + 1, len(rows), [strip((rows + 2.0).tolist(), None), *strips])

        def series(kind: str, colour: str, column: int) -> Series:
            x, y = (Span(head + 1, at, head + len(rows), at, cells[at - 1]) for at in (1, column))
            name = Span(head, column, head, column, [columns[column - 1][0][1]])
            return Series(kind, colour, name, x, y, any(isinstance(each, float) for each in y.values))

        yield series("measured", _INK, 3)
        if has_expected:
            yield series("expected", _INK, len(columns))
        for turn, (_, colour, _) in enumerate(classes):
            dots = series("dots", colour, first + turn)
            # An edit can turn a kernel from compute to memory, so the legend always has those two.
            yield (
                dots._replace(shape=_SHAPES[turn % len(_SHAPES)])
                if groups
                else dots._replace(listed=dots.listed or turn < 2)
            )
