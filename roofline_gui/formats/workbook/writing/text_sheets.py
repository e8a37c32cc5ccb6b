"""The sheets that hold only values: the analysis at export, and how to use the workbook with its sources."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from roofline_gui import __version__
from roofline_gui.analysis.advice import advice_lines, calculator_steps, workload_steps
from roofline_gui.analysis.saved import saved
from roofline_gui.analysis.sensitivity import SENSITIVITY, SensitivitySetup, sensing
from roofline_gui.analysis.steps import finish
from roofline_gui.analysis.sweep import saved_sweep
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.core.units import NUMBER
from roofline_gui.document.cells import LABEL, NOTE, Spec, Style, Use
from roofline_gui.document.expected_rows import EXPECTED
from roofline_gui.document.sheets.machines import FIRST_MACHINE
from roofline_gui.formats.workbook.kernel_columns import REMARKS_HEADING
from roofline_gui.formats.workbook.writing.export import Export
from roofline_gui.formats.workbook.writing.printing import paragraph
from roofline_gui.formats.workbook.writing.sheet_xml import WrittenCell
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import Value

ANALYSIS, ABOUT = "Analysis", "About"

Line = Sequence[WrittenCell]

_NUMBER = Spec(Use.RESULT, unit=NUMBER, style=Style.FIXED)


def _write(export: Export, name: str, lines: Iterator[Line], widths: Sequence[float]) -> None:
    page = export.add_page(name)
    for column, width in enumerate(widths):
        page.sheet.set_column(column, column, width)
    all_lines = list(lines)
    last = max(3, *(len(line) - 1 for line in all_lines))
    for row, line in enumerate(all_lines):
        page.cells.entries.update({(row, column): entry for column, entry in enumerate(line)})
        if len(line) == 1 or (line and len(line) == len(widths) and isinstance(line[-1].value, str)):
            style = export.styles.changed(line[-1].style, {"text_wrap": True, "valign": "top"})
            paragraph(page, row, last, line[-1]._replace(style=style), len(line) - 1)
            page.cells.heights[row] += 4 * (len(line) == 1)
    page.sheet.hide_gridlines(2)


def _cells(export: Export, *values: Value, **looks: Any) -> Line:
    return [
        export.computed("" if value != value else value, None, _NUMBER if isinstance(value, float) else LABEL, **looks)
        for value in values
    ]


def _section(export: Export, title: str, *headings: str, numbers: range = range(0)) -> Iterator[Line]:
    yield []
    yield _cells(export, title, bold=True, font_size=13)
    yield [export.heading(text, align="right" if i in numbers else "left") for i, text in enumerate(headings)]


def _notes(export: Export, notes: Sequence[str]) -> Iterator[Line]:
    return ([export.computed(note, None, NOTE)] for note in notes)


def write_analysis(export: Export) -> None:
    def lines() -> Iterator[Line]:
        yield _cells(export, "Values at export: nothing on this sheet follows an edit.", italic=True)
        yield from _advice(export)
        yield from _sensitivity(export)
        yield from _sweep(export)

    _write(export, ANALYSIS, lines(), [32, *[22] * 9])


def _advice(export: Export) -> Iterator[Line]:
    snapshot = export.snapshot
    steps = calculator_steps(snapshot) if snapshot.on_calculator else workload_steps(snapshot)
    advice = next(steps)
    for better in steps:
        export.pause()
        advice = better
    yield []
    yield _cells(export, f"Advice on {snapshot.machine.name}", bold=True, font_size=13)
    for line in advice_lines(advice):
        yield _cells(export, line.strip(), indent=int(line.startswith(" ")))


def _sensitivity(export: Export) -> Iterator[Line]:
    percent = (saved(export.snapshot.state, SENSITIVITY, SensitivitySetup) or SensitivitySetup()).percent
    try:
        found = finish(sensing(export.snapshot, percent), export.pause)
    except RooflineError as error:
        export.notes.append(f"The sensitivity is left out: {error}")
        return
    if found.gains:
        title = f"Sensitivity: each roof improved by {percent}%"
        speedup = "Expected speed-up" if found.is_expected else "Speed-up at best"
        yield from _section(export, title, "Roof", speedup, "  Limit at best", "", "", numbers=range(1, 2))
        yield from (_cells(export, gain.title, gain.shown_speedup, "  " + gain.limit_text) for gain in found.gains)
        yield from _notes(export, found.notes)


def _sweep(export: Export) -> Iterator[Line]:
    try:
        sweep = saved_sweep(export.snapshot, export.pause)
    except RooflineError as error:
        export.notes.append(f"The sweep is left out: {error}")
        return
    if sweep is None:
        return
    headings = [sweep.variable.heading, *map(sweep.heading, sweep.measures)]
    title = f"Sweep of {sweep.variable.title}"
    yield from _section(export, title, "Machine", *headings, "  Verdict", numbers=range(1, 1 + len(headings)))
    for series in sweep.series:
        for point in series.points:
            readings = [(point.read(measure), measure.unit.scale) for measure in sweep.measures]
            values = [value / scale if isinstance(value, float) else value for value, scale in readings]
            varied = export.computed(point.value, None, Spec(Use.RESULT, unit=sweep.variable.unit))
            yield [*_cells(export, series.machine.name), varied, *_cells(export, *values, "  " + point.remark)]
    yield from _notes(export, sweep.notes)


def _instructions(export: Export, spare: int) -> Iterator[str]:
    yield "A roof is a ceiling, not a prediction: a time is the best case, unless it says expected or measured."
    if not export.live:
        yield "This workbook holds values only. Changing a cell changes no result until Roofline opens it again."
        return
    if export.hides_calculator:
        yield "Yellow cells are inputs. Peaks, bandwidths and prices are on Machines. The unused Calculator is hidden."
    else:
        yield "Yellow cells are inputs. Peak and bandwidth are B2 and B3 on Calculator; other figures are on Machines."
    yield f"The active machine is fixed: Kernels, Summary and the charts are on {export.snapshot.machine.name}."
    yield "The + signs above the columns of Kernels unfold more inputs and results."
    if spare:
        yield f"To add a kernel, type into one of the {spare} spare yellow rows at the foot of Kernels."
    yield "For more rows, copy a whole row by its number and insert or paste it, so that the hidden columns come too."
    yield "A row without formulas turns red and is in no total."
    yield "Sort Kernels from its filter buttons. A descending sort puts rows with blank results first."
    yield f"'{REMARKS_HEADING}' on Kernels and the {ANALYSIS} sheet hold values, and follow no edit."
    yield "Roofline opens this workbook again with your edits, rows and columns."


def write_about(export: Export, spare: int) -> None:
    def lines() -> Iterator[Line]:
        yield _cells(export, f"Written by Roofline {__version__}", bold=True, font_size=13)
        yield from (_cells(export, text) for text in (*_instructions(export, spare), *export.notes))
        yield from section("Sources", False)

    def section(title: str, of_expected: bool) -> Iterator[Line]:
        if sources := list(_sources(export, of_expected)):
            headings = "Machine", "Figure", "At export", "  Source; an estimate is in italics on Machines"
            yield from _section(export, title, *headings, numbers=range(2, 3))
            yield from sources

    printed = list(lines())
    _write(
        export, ABOUT, chain(printed, section("Sources of the expected times (not printed)", True)), [20, 28, 10, 76]
    )
    export.page(ABOUT).cells.printed = len(printed) - 1, 3


def _sources(export: Export, of_expected: bool) -> Iterator[Line]:
    sheet = export.book.machines
    for index, scenario in enumerate(sheet.state.machines):
        for row, line in enumerate(sheet.lines):
            value = export.snapshot.value(sheet.address(line.key, index))
            # The figures of a profile share one source, which is listed with its error.
            is_typed = not isinstance(scenario.cells.get(line.key), Formula | None)
            is_listed = is_typed or (line.key.endswith(".error") and line.key not in scenario.cells)
            if line.key.startswith(EXPECTED) != of_expected or (of_expected and not is_listed):
                continue
            if line.spec.editable and value is not None and (source := sheet.source(row, FIRST_MACHINE + index)):
                family = {"peak": " peak", "bandwidth": " bandwidth"}.get(field_key(line.key).family, "")
                title = line.spec.heading.replace(line.spec.title, line.spec.title + family, 1)
                figure = export.computed(
                    value if line.spec.unit else None, None, Spec(Use.RESULT, unit=line.spec.unit), valign="top"
                )
                words = _cells(export, source, text_wrap=True, align="left", indent=1, valign="top")
                yield [*_cells(export, scenario.name, title, valign="top", shrink=True), figure, *words]
