"""A document's kernels on its machine: the table, the totals, the summary and the advice."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from roofline_gui.analysis.advice import Advice, advice_json, advice_lines, advise_calculator, advise_workload
from roofline_gui.analysis.runs import changes
from roofline_gui.core import explain
from roofline_gui.core.display import counted, format_quantity, general, percent
from roofline_gui.core.display_columns import CodedTexts, each_distinct, format_quantities
from roofline_gui.core.kernels import Floats, Kernels, Rows
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.messages import Argument, Message, use
from roofline_gui.core.names import LONGEST, short_name
from roofline_gui.core.roofline import Results
from roofline_gui.core.units import Kind
from roofline_gui.document import expected_remarks, row_remarks
from roofline_gui.document.cells import as_number, show
from roofline_gui.document.currency import currency_in_row
from roofline_gui.document.result_columns import MAIN
from roofline_gui.document.sheets.summary import SummarySheet
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import SUMMARY
from roofline_gui.document.totals_line import split_line, totals_line, wall_line
from roofline_gui.formats.json_report import workload_json
from roofline_gui.formats.plain_text import TextTable, machine_line, one_line
from roofline_gui.formula.address import Address
from roofline_gui.services.findings import Findings, Section
from roofline_gui.services.loading import Loaded

_SHOWN = ("intensity", "attainable", "time", "expected_time", "achieved", "share_of_roof", "measured_over_expected")
_LONGEST_FIGURE = 24
"""A Summary value that is longer is a sentence, and gets a line of its own."""
_TO_SEE_ALL = use("To see them all", Argument("all"))


def analyze(loaded: Loaded) -> Findings:
    snapshot, known = loaded.snapshot, loaded.warnings

    @cache
    def advice() -> Advice:
        return advise_calculator(snapshot) if snapshot.on_calculator else advise_workload(snapshot)

    return Findings(
        snapshot,
        loaded.inputs,
        warnings=lambda most: [
            *known,
            *_row_warnings(snapshot, most),
            *(changes.cautions(snapshot.diff) if snapshot.diff else ()),
        ],
        report=lambda warnings: workload_json(snapshot, warnings) | {"advice": advice_json(advice())},
        sections=partial(_sections, snapshot),
        advice=lambda: "\n".join([*_since_before(snapshot), *advice_lines(advice())]),
    )


def _since_before(snapshot: Snapshot) -> list[str]:
    if (diff := snapshot.diff) is None:
        return []
    lines = [changes.headline(diff), *changes.sentences(diff)]
    if worst := changes.setbacks(diff):
        lines += ["Look first at:", *(f"  {each.change}: {each.cause}" for each in worst)]
    return [*map(one_line, lines), ""]


def _row_warnings(snapshot: Snapshot, most: int | None) -> Iterator[str]:
    def places(rows: Rows) -> list[str]:
        named = zip((rows + 2).tolist(), _short_names(snapshot.kernels, rows), strict=True)
        return [f"Kernels row {number} ({name})" if name else f"Kernels row {number}" for number, name in named]

    if snapshot.on_calculator:
        texts = [snapshot.calculator_problem, *(text for text, _ in row_remarks.found(snapshot.calculator, None))]
        yield from ("Calculator: " + text for text in texts if text)
    else:
        only = snapshot.results.time_only
        if only.any():
            more = f" and {counted(int(only.sum()) - 1, 'other')}" if only.sum() > 1 else ""
            yield f"{places(np.flatnonzero(only)[:1])[0]}{more}: " + (snapshot.problem(int(only.argmax())) or "")
        troubled = np.flatnonzero(snapshot.has_problem & ~only)
        examples, kinds = explain.alike(snapshot.results, troubled[:most])
        problems = CodedTexts([snapshot.problem(row) or "" for row in examples.tolist()], kinds)
        yield from map(": ".join, zip(places(troubled[:most]), problems.expanded(), strict=True))
        if most is not None and len(troubled) > most:
            yield Message(f"{len(troubled):,} rows have a problem, and those were the first {most}.", _TO_SEE_ALL)
        for text, holds in row_remarks.found(snapshot.results, None):
            more = f" and {counted(int(holds.sum()) - 1, 'other')}" if holds.sum() > 1 else ""
            yield f"{places(np.flatnonzero(holds)[:1])[0]}{more}: {text}"
    if snapshot.measured_elsewhere:
        yield snapshot.measured_elsewhere


def _sections(snapshot: Snapshot, most: int | None) -> Iterator[Section]:
    yield machine_line(snapshot.machine, snapshot.precision)
    if snapshot.on_calculator:
        yield _table(snapshot.calculator, np.arange(1))
        return
    rows = np.flatnonzero(~snapshot.kernels.empty)
    if most is None or len(rows) <= most:
        yield _table(snapshot.results, rows)
    else:
        yield from _longest(snapshot.results, rows, most)
    basis = None if snapshot.results.time_only[rows].all() else expected_remarks.basis(snapshot.results)
    lines_below = totals_line(snapshot), split_line(snapshot.totals), basis
    yield "\n".join(filter(None, [*lines_below, wall_line(snapshot.state.run)]))
    lines = range(SummarySheet.offset, snapshot.book.summary.rows)
    facts = [_fact(snapshot, line) for line in lines]
    yield TextTable.of([fact for fact in facts if 0 < len(fact[1]) <= _LONGEST_FIGURE], (0, 2), has_header=False)
    yield "\n".join(one_line(f"{label}: {text}") for label, text, _ in facts if len(text) > _LONGEST_FIGURE)


def _longest(results: Results, rows: Rows, most: int) -> Iterator[Section]:
    """The rows that take longest over all their launches: as measured, or else at best."""
    measured = np.where(results.kernels.invalid, np.nan, results.kernels.measured_time)
    with np.errstate(all="ignore"):
        times: Floats = np.where(measured > 0, measured * results.kernels.launches, results.total_time)[rows]
    times = np.where(np.isfinite(times), times, 0.0)
    order = np.argsort(-times, kind="stable")[:most]
    yield _table(results, rows[order])
    which = f"These are the first {most} of {len(rows):,} kernels."
    if times.any():
        shares = times / times.max()
        share = percent(shares[order].sum() / shares.sum())
        which = f"These are the {most} of {len(rows):,} kernels that take longest, with {share} of the time."
    yield Message(which, _TO_SEE_ALL)


def _fact(snapshot: Snapshot, line: int) -> list[str]:
    label, value, unit = (snapshot.value(Address(SUMMARY, line, column)) for column in range(3))
    unit = unit or currency_in_row(snapshot.book.summary, line)
    is_bytes = isinstance(value, float) and unit == "B"
    return [
        show(label),
        *(format_quantity(as_number(value), Kind.BYTES).split() if is_bytes else map(show, (value, unit))),
    ]


def _short_names(kernels: Kernels, rows: Rows) -> list[str]:
    return [name if len(name) <= LONGEST else short_name(name) for name in kernels.name[rows].tolist()]


def _table(results: Results, rows: Rows) -> TextTable:
    """Columns that are blank throughout are left out."""
    k = results.kernels
    figures = [("Work", k.flops, Kind.WORK)]
    figures += [("Data" if r == MEMORY else results.machine.label(r), b, Kind.BYTES) for r, b in results.moved.items()]
    figures += [("Measured", k.measured_time, Kind.TIME)]
    figures += [(c.title, c.compute(results), c.unit.kind) for c in MAIN if c.key in _SHOWN and c.unit]
    columns: list[Sequence[str] | CodedTexts] = [["Kernel", *_short_names(k, rows)]]
    if not np.isnan(k.count).all():
        columns.append(each_distinct(k.launches[rows], general).under("Count"))
    for title, column, kind in figures:
        values = column[rows]
        if kind is not Kind.INTENSITY:
            # Infinity in an input stands for a cell that could not be read.
            values = np.where(np.isinf(values), np.nan, values)
        if not np.isnan(values).all():
            columns.append(format_quantities(values, Kind.NUMBER if kind is Kind.INTENSITY else kind).under(title))
    columns.append(CodedTexts(list(results.verdicts), results.verdict_code[rows].astype(np.intp)).under("Verdict"))
    return TextTable(columns, left=(0, len(columns) - 1))
