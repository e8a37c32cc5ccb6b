"""The series of the two charts: the Calculator's kernel, and a dot for each row of the table, with their roofs."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from roofline_gui.chart.palette import bound_colour
from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.precision import PRECISIONS
from roofline_gui.core.roofline import UNCERTAIN
from roofline_gui.core.units import TFLOP_S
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
from roofline_gui.formats.workbook.writing.sheet_xml import Block, Strip
from roofline_gui.formats.workbook.writing.styles import GREY
from roofline_gui.formula.address import Address, column_letters
from roofline_gui.formula.values import Value

MAX_DOTS = 10_000

_INK = "#222222"
_NAMED_DOTS, _NAME_LENGTH = 6, 26
_GAP = "\u00a0\u00a0"
"""Keeps a name off its dot."""


class ChartData(RoofData):
    def __init__(self, export: Export, spare: int) -> None:
        super().__init__(export)
        self.calculator = list(self._calculator())
        self.table = list(self._table(spare))

    def _calculator(self) -> Iterator[Series]:
        x, y, measured = (
            self._read(key, Address(CALCULATOR, RESULT_ROWS[key], 1)) for key in ("intensity", "attainable", "achieved")
        )
        roles = [MEMORY, *(role for role in self._snapshot.machine.tiers if role != MEMORY)]
        peak = self._peak(self._export.book.machines.peak_precision, "roof")
        yield from self._roofs([peak], roles, [x], [y, measured])[1]
        yield self._points("named dot", _INK, (None, CALCULATOR_KERNEL), [x], [y])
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
        # The names come first on the sheet, and their cells lie in the table that follows them and its heading.
        named = self._named(rows, x, y, frame)
        top = self._row + len(named) + 1
        labels = [self._label(top + at, int(rows[at]), float(x[at]), float(y[at])) for at in named]
        likely = np.where(results.expected_time[rows] > 0, results.time[rows], math.nan) / results.expected_time[rows]
        likely *= np.where(attainable[rows] > 0, y, math.nan)
        yield from self._dots(np.append(rows, len(results) + np.arange(spare)), x, y, measured, likely, frame)
        yield from labels

    def _drawn_rows(self) -> Rows:
        results = self._snapshot.results
        if len(results) <= MAX_DOTS:
            return np.arange(len(results))
        self._export.notes.append(f"The chart shows the {MAX_DOTS:,} rows that take longest now, of {len(results):,}.")
        return np.sort(np.argpartition(-np.nan_to_num(results.total_time), MAX_DOTS)[:MAX_DOTS])

    def _named(self, rows: Rows, x: Floats, y: Floats, frame: Frame) -> list[int]:
        """Of the rows that take longest, those whose names would not lie on each other or run off the chart."""
        results, chosen = self._snapshot.results, list[int]()
        width = math.log10(frame.right.value / frame.left.value)
        across = np.log10(x / frame.left.value) / width
        up = np.log10(y) / max(1.0, math.log10(extent(y)[1] / frame.bottom.value) + 1)
        for at in np.argsort(-np.nan_to_num(results.total_time[rows]), kind="stable")[:200].tolist():
            is_clear = all(abs(across[at] - across[i]) > 0.24 or abs(up[at] - up[i]) > 0.05 for i in chosen)
            if 0 < across[at] < 0.85 and results.kernels.name[rows[at]] and is_clear:
                chosen.append(at)
        return chosen[:_NAMED_DOTS]

    def _label(self, sheet_row: int, row: int, x: float, y: float) -> Series:
        n = sheet_row + 1
        formula = f'"{_GAP}"&LEFT(INDEX({whole_column(self._export, "name")},$A${n}),{_NAME_LENGTH})'
        name = formula, _GAP + self._snapshot.kernels.name[row][:_NAME_LENGTH]
        return self._points("name", _INK, name, [Term(f"$B${n}", x)], [Term(f"$C${n}", y)])

    def _dots(
        self, rows: Rows, x: Floats, y: Floats, measured: Floats, likely: Floats, frame: Frame
    ) -> Iterator[Series]:
        """A dot reads its row by number, so that rows of Kernels can be sorted, inserted and deleted."""
        export, machine = self._export, self._snapshot.machine
        verdict, rate, intensity, achieved, best, expected = (
            f"INDEX({whole_column(export, 'result.' + key)},$A{{row}})"
            for key in ("verdict", "attainable", "intensity", "achieved", "time", "expected_time")
        )
        left, right, bottom = (term.text + "+0" for term in frame)
        pinned = f"IF(ISNUMBER({intensity}),IF({intensity}>0,{intensity},{left}),{right})"
        columns: list[tuple[tuple[str | None, str], str, Floats]] = [
            ((None, "Intensity"), f"IF(ISNUMBER({rate}),{pinned},NA())", x),
            ((None, "Attainable"), f"IF(ISNUMBER({rate}),IF({rate}>0,{rate},{bottom}),NA())", y),
            (
                (None, "Measured"),
                f"IF(AND(ISNUMBER({rate}),ISNUMBER({achieved})),IF({achieved}>0,{achieved},{bottom}),NA())",
                measured,
            ),
        ]
        bounds = ["compute", *roles_of(export.book.kernels.inputs), "latency"]
        kinds = [(bound_words(bound, name_in_use), machine.verdict(bound), bound_colour(bound)) for bound in bounds]
        kinds += [(f'"{UNCERTAIN}"', UNCERTAIN, GREY)] * ("undercounted" in export.book.kernels.inputs)
        verdicts = self._snapshot.results.verdict[rows[: len(x)]]
        for index, (formula, words, _) in enumerate(kinds, 1 + len(columns)):
            test = f"{verdict}={column_letters(index)}${self._row + 1}"
            columns.append(((formula, words), f"IF({test},$C{{row}},NA())", np.where(verdicts == words, y, math.nan)))
        if has_expected := expects(*self._snapshot.state.machines):
            columns.append(((None, "Expected"), f"IF(N({rate})>0,{rate}*{best}/{expected},NA())", likely))
        head = self._put((None, "Row"), *(name for name, _, _ in columns))
        cells = [[*map(drawn, values.tolist()), *[NOT_DRAWN] * (len(rows) - len(x))] for _, _, values in columns]
        if not len(rows):
            return

        def strip(values: Sequence[Value], template: str | None) -> Strip:
            return Strip(lambda start, stop: values[start:stop], 0, template if export.live else None)

        strips = [strip(values, f"IFERROR({c[1]},NA())") for values, c in zip(cells, columns, strict=True)]
        self._page.cells.block = Block(head + 1, len(rows), [strip((rows + 2.0).tolist(), None), *strips])

        def series(kind: str, colour: str, column: int) -> Series:
            x, y = (Span(head + 1, at, head + len(rows), at, cells[at - 1]) for at in (1, column))
            return Series(kind, colour, Span(head, column, head, column, [columns[column - 1][0][1]]), x, y)

        yield series("measured", _INK, 3)
        if has_expected:
            yield series("expected", _INK, len(columns))
        yield from (series("dots", colour, column) for column, (_, _, colour) in enumerate(kinds, 4))
