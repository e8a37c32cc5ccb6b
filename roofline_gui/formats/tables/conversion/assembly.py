"""Making a document of a table, once it is settled what each column is."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from roofline_gui.core.display import counted, some_of
from roofline_gui.core.fields import field_key
from roofline_gui.core.precision import precision_label
from roofline_gui.document.book import Book
from roofline_gui.document.cell_formats import PLAIN, ColumnFormats, with_sheet
from roofline_gui.document.cells import Cell, Quantity
from roofline_gui.document.input_columns import own_key
from roofline_gui.document.progress import Progress
from roofline_gui.document.state import KERNELS, State
from roofline_gui.document.table import Column, Table
from roofline_gui.formats.imported import Imported, Report
from roofline_gui.formats.profiles.rows import chosen_device, on_device
from roofline_gui.formats.spreadsheets.companions import companions
from roofline_gui.formats.spreadsheets.grid import JOINT, Place, text_of
from roofline_gui.formats.spreadsheets.numbers import joined_text, ratio
from roofline_gui.formats.spreadsheets.sheets import Sheets
from roofline_gui.formats.tables import own_export
from roofline_gui.formats.tables.choices import DROPPED, OWN, Choices, hinted, noun
from roofline_gui.formats.tables.conversion.figures import Figure, read_figures, stored_rows
from roofline_gui.formats.tables.conversion.live_formulas import LiveFormulas
from roofline_gui.formats.tables.conversion.stated_roofs import MACHINE_NAME, stated_roofs, with_machine
from roofline_gui.formats.tables.headers import UNITS, meaning_of
from roofline_gui.formats.tables.layout.body import places
from roofline_gui.formats.tables.layout.table import FoundTable
from roofline_gui.formats.tables.meaning.labels import precision_in
from roofline_gui.formats.tables.meaning.plan import Plan

_IDENTIFIER = re.compile(rf"{JOINT}(?:0\d|\d{{16,}}(?:{JOINT}|$))|\(")
"""007, numbers too long for a float, and those with a remark in brackets, are labels."""


def assemble(
    sheets: Sheets, table: FoundTable, plan: Plan, progress: Progress, without_kernels: Collection[str] = ()
) -> Imported:
    found, name = table.report, table.grid.name
    sheets, without_kernels = (Sheets(table.grid), ()) if table.grid.rearranged else (sheets, without_kernels)
    report = Report([_summary(table, plan.choices), *found.read], [*found.assumed, *plan.assumed], [], [*found.skipped])
    figures = read_figures(table, plan.choices, report)
    _spoil_broken_lines(table, figures, report)
    columns: dict[str, Column] = {}
    keys: dict[int, str] = {}
    for key, figure in figures.items():
        rows = None if table.is_export else stored_rows(figures, key)
        if rows is None or rows.any():
            columns[key] = _figure_column(figure, rows)
        if rows is None and len(figure.columns) == 1 and not figure.total:
            keys[figure.columns[0]] = key
    for done, (column, choice) in enumerate(plan.choices.items()):
        progress(done / len(plan.choices))
        if choice.field == "precision" and not table.is_export:
            columns["precision"], whole = _precisions(table, column, report)
            keys |= {column: "precision"} if whole else {}
        elif choice.kind not in (*UNITS, OWN, DROPPED):
            keys[column], columns[choice.field] = choice.field, Column(np.array(table.texts(column), object))
        is_absent = not table.is_export and choice.field == OWN and table.is_empty(column)
        if column not in keys and choice.field != DROPPED and not is_absent:
            title = table.titles[column]
            if table.is_export:
                (title,) = own_export.unescaped([table.layout.headers[column] or title])
            keys[column] = own_key(title, columns)
            columns[keys[column]] = _own_column(table, column)
    if "name" not in columns:
        columns |= _names_from_first_column(table, plan.choices)
    state = State(Table.of(columns), precision=_stated_precision(table, plan.choices, report)).with_roles_listed()
    _note_gaps(table, plan.choices, columns, report)
    state = _with_own_formats(state, sheets, table, keys)
    kept = {} if table.is_export else companions(sheets, name, without_kernels, report, progress)
    translator = None
    if kept or sheets.grid(name).formulas:
        formulas = LiveFormulas(sheets, state, table, plan.choices, keys, figures, kept)
        state, translator = formulas.applied(report, progress)
    if sheets.hides_formulas:
        report.read.append("Formulas in this format are read as their stored values. Those in an .xlsx stay alive.")
    reference_to = translator.reference_to if translator else lambda sheet, place: None
    nearby = () if table.is_export else (name, *(without_kernels if table.grid.separator else kept))
    roofs = [roof for each in nearby for roof in stated_roofs(sheets, each, table)]
    state = with_machine(state, roofs, reference_to, report)
    read = {roof.entry.place for roof in roofs if roof.sheet == name and state.scenario.name == MACHINE_NAME}
    _note_unread(table, [p for p in table.numbers_outside if p not in read and not reference_to(name, p)], report)
    return _with_device(state, table, report)


def _note_unread(table: FoundTable, unread: list[Place], report: Report) -> None:
    if rows := sorted({table.grid.in_file(*place)[0] for place in unread}):
        report.skipped.append(f"Numbers outside the table, in {places(table.grid, rows)}, were not read.")


def _with_device(state: State, table: FoundTable, report: Report) -> Imported:
    """A tool's `Device` column, such as `Tesla K80 (0)`, names the machine."""
    named = [column for column, title in table.titles.items() if table.layout.recipe and title.lower() == "device"]
    devices = Counter(re.sub(r" \(\d+\)$", "", text) for column in named for text in table.texts(column) if text)
    return on_device(state, report, chosen_device(devices, report)) if devices else Imported(state, report)


def _names_from_first_column(table: FoundTable, choices: Choices) -> dict[str, Column]:
    """A sweep has no names, but its first column tells its rows apart: `SeqLen 1024`."""
    first = next(iter(choices))
    header = table.layout.headers[first]
    if table.is_export or not header or choices[first].field != OWN or table.meanings[first].kind or len(table) > 1000:
        return {}
    texts = table.texts(first)
    is_key = all(texts) and len(set(texts)) == len(texts)
    return {"name": Column(np.array([f"{header} {text}" for text in texts], object))} if is_key else {}


def _with_own_formats(state: State, sheets: Sheets, table: FoundTable, keys: Mapping[int, str]) -> State:
    """Those of the user's own columns, which keep their numbers as they are. The others are converted."""
    own = {column: key for column, key in keys.items() if field_key(key).is_own}
    found = sheets.formats(table.grid.name) if own and not (table.grid.turned or table.is_export) else []
    columns = []
    for each in (each for each in found if each.column in own):
        codes = each.codes_at(table.rows)
        ends = codes[:1] if (codes == codes[0]).all() else np.array([len(each.formats)])
        index = Book(state).kernels.index[own[each.column]]
        columns.append(ColumnFormats.of(index, [*each.formats, PLAIN], np.concatenate([ends, codes, ends])))
    return state.with_formats(with_sheet(state.formats, KERNELS, columns))


def _summary(table: FoundTable, choices: Choices) -> str:
    grid, header = table.grid, table.layout.header_rows
    where = f" of sheet '{grid.name}'" if grid.name else ""
    under = f", with the header in {places(grid, header)}" if header and not grid.rearranged else ""
    under += f", as {table.layout.recipe.tool} writes them" if table.layout.recipe else ""
    used = [
        f"'{table.titles[column]}' as the {noun(choice.field)}" + (f" in {choice.unit}" if choice.unit else "")
        for column, choice in choices.items()
        if choice.field not in (OWN, DROPPED)
    ]
    return f"Read {counted(len(table), 'kernel')}{where}{under}: {some_of(used, 20)}."


def _figure_column(figure: Figure, rows: np.ndarray | None) -> Column:
    values = figure.values if rows is None else np.where(rows, figure.values, math.nan)
    bad = np.isinf(values)
    cells: dict[int, Cell] = {row: figure.unread.get(row, "#NUM!") for row in np.flatnonzero(bad).tolist()}
    return Column(np.where(bad, math.nan, values), cells)


def _own_column(table: FoundTable, column: int) -> Column:
    cells = table.cells(column)
    if column in table.numeric and not _IDENTIFIER.search(JOINT + joined_text(cells)):
        numbers = table.numbers(column)
        texts = ~np.isfinite(numbers.values) if numbers.placeholders else np.isinf(numbers.values)
        for symbol, rows in numbers.symbols.items():
            texts[rows] = symbol != "%"
        if texts.mean() < 0.5 and "," not in table.doubts.get(column, ""):
            others: dict[int, Cell] = {
                row: text_of(cells[row]).strip() or None for row in np.flatnonzero(texts).tolist()
            }
            if (rows := numbers.symbols.get("%", np.empty(0, np.intp))).size:
                shares = numbers.values[rows].tolist()
                typed = {share: Quantity(ratio(share, 100.0), f"{share:.15g}%") for share in set(shares)}
                others |= zip(rows.tolist(), map(typed.__getitem__, shares), strict=True)
                texts[rows] = True
            return Column(np.where(texts, math.nan, numbers.values), others)
    return Column(np.array(table.texts(column), object))


def _precisions(table: FoundTable, column: int, report: Report) -> tuple[Column, bool]:
    """The column, and whether every cell was understood."""
    texts = table.texts(column)
    labels = {text: precision_label(precision_in(text) or "") for text in set(texts)}
    if unknown := sorted(f"'{text}'" for text, label in labels.items() if text and not label):
        rows = f"Rows that have {some_of(unknown, 4, 'or')} in '{table.titles[column]}'"
        report.assumed.append(f"{rows} take the document's precision.")
    return Column(np.array(list(map(labels.__getitem__, texts)), object)), not unknown


def _stated_precision(table: FoundTable, choices: Choices, report: Report) -> str | None:
    """One that the header of the work names, or a line such as `Precision, FP32` above the table."""
    headers = [table.layout.headers[c] for c, choice in choices.items() if choice.kind in ("flops", "performance")]
    found = {header: meaning_of(header).precision for header in headers}
    for line in table.grid.head[: table.layout.top]:
        cells = [text_of(cell) for cell in line if cell != ""]
        if len(cells) == 2 and meaning_of(cells[0]).kind == "precision":
            found[": ".join(cells)] = precision_in(cells[1])
    stated = {precision: source for source, precision in found.items() if precision}
    if len(stated) != 1:
        return None
    ((precision, source),) = stated.items()
    report.assumed.append(f"The precision was taken to be {precision_label(precision)}, from '{source}'.")
    return precision


def _spoil_broken_lines(table: FoundTable, figures: dict[str, Figure], report: Report) -> None:
    """Where a stray separator has pushed a line's cells along, none of its figures can be trusted."""
    if not len(rows := table.overlong()):
        return
    lines = table.grid.rows(table.rows[rows])
    texts = {row: "|".join(map(text_of, line)).rstrip("|") for row, line in zip(rows.tolist(), lines, strict=True)}
    for key, figure in figures.items():
        figure.values[rows] = math.nan if key == "count" else math.inf
        figures[key] = replace(figure, unread=figure.unread | texts)
    report.skipped.append(
        f"There are more cells than headers in {places(table.grid, table.rows[rows].tolist())}, so those figures were "
        f"not read. A name or number that holds '{table.grid.separator}' needs quotes."
    )


def _note_gaps(table: FoundTable, choices: Choices, columns: dict[str, Column], report: Report) -> None:
    kinds = {field_key(key).family for key in columns}
    if "intensity" in kinds and not {"flops", "bytes"} <= kinds:
        report.read.append("Rows with an intensity and no counts are classified and plotted, and have no times.")
    elif missing := [kind for kind in ("flops", "bytes") if kind not in kinds]:
        text = f"No column gives the {' or the '.join(map(noun, missing))}, so the rows have no verdict."
        pattern = {kind: f"COLUMN:{UNITS[kind].symbol}" for kind in missing}
        report.skipped.append(text if table.layout.recipe else hinted(text, "If one does", pattern))
    if own := [f"'{field_key(key).member}'" for key in columns if field_key(key).is_own]:
        report.read.append(f"Kept as your own columns: {some_of(own, 12)}.")
    last = max((column for column, header in table.layout.headers.items() if header), default=math.inf)
    beyond = [column for column in sorted(table.numeric) if column > last and choices[column].field == OWN]
    if extra := [column for column in beyond if not table.is_empty(column)]:
        report.skipped.append(f"The numbers past the last header, in {table.quoted(extra)}, were kept but not used.")
