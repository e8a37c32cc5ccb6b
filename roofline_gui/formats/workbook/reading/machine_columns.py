"""The machines of a workbook that is read again: which column is which, and what was typed over them."""

from collections.abc import Mapping
from dataclasses import replace

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.core.machine import Machine
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell, as_text, constant
from roofline_gui.document.layout import Labels
from roofline_gui.document.machine_edits import add_machine
from roofline_gui.document.references import line_map
from roofline_gui.document.sheets.machines import FIRST_MACHINE, name_in_use
from roofline_gui.document.state import State
from roofline_gui.formats.imported import Report
from roofline_gui.formats.workbook.labels import TABLE_ALONE, label
from roofline_gui.formats.workbook.reading.layout import Layout, Lines, labelled_rows
from roofline_gui.formats.workbook.reading.stored import Stored
from roofline_gui.formula.address import column_letters, parse_reference
from roofline_gui.formula.parse import Formula


def machine_layout(
    book: Book, exported_rows: Labels, stored: Stored, names: Mapping[str, str], report: Report
) -> tuple[State, Layout, list[int]]:
    """The exported state with the file's machines, and for each the column that it was exported in, or -1."""
    sheet, state = book.machines, book.state
    titles: dict[int, Cell] = dict(enumerate(exported_rows.values()))
    editable = {line.key for line in sheet.lines if line.spec.editable}
    first, rows = labelled_rows(
        stored, titles, {r: titles[r] for r, key in enumerate(exported_rows) if key in editable}
    )
    in_file = Lines(rows).in_file()
    peaks = [
        in_file[row] for row, key in enumerate(exported_rows) if field_key(key).family == "peak" and key in editable
    ]
    header = {
        column: as_text(constant(stored[in_file[0], column]))
        for column in sorted(stored.columns)
        if column >= first + FIRST_MACHINE and any(isinstance(stored[row, column], float | Formula) for row in peaks)
    }
    # A machine with no peak is still one of the document's.
    known = {label(each.name) for each in state.machines}
    header |= {c: str(cell) for c, cell in stored.row(in_file[0]).items() if c > first and label(cell) in known}
    indexes = _indexes(state, dict(sorted(header.items())), names)
    for index, scenario in enumerate(state.machines):
        if index not in indexes.values():
            report.read.append(f"The machine {scenario.name} was deleted from the workbook.")
    grown = state
    for column in sorted(header.keys() - indexes.keys()):
        name = header[column] or f"Column {column_letters(column)}"
        indexes[column], grown = len(grown.machines), add_machine(grown, Machine(name, {}, {}))
        report.read.append(f"The machine {name} was added in the workbook.")
    order = [indexes[column] for column in sorted(indexes)]
    after = replace(
        state,
        machines=tuple(grown.machines[index] for index in order),
        active=order.index(state.active),
        baseline=order.index(state.baseline) if state.baseline in order else 0,
    )
    columns = {first: 0, first + 1: 1} | {column: ours for ours, column in enumerate(sorted(indexes), FIRST_MACHINE)}
    exported = [FIRST_MACHINE + index if index < len(state.machines) else -1 for index in order]
    since = line_map(list(exported_rows), list(Book(after).machines.index))
    return after, Layout(Lines(rows, since=since), Lines(columns)), exported


def _indexes(state: State, header: Mapping[int, str], names: Mapping[str, str]) -> dict[int, int]:
    """By the file's column, the exported machine in it. The active one is where its defined name points."""
    active = parse_reference(names.get(name_in_use("peak"), ""))
    indexes = {active.left: state.active} if active and active.left in header else {}
    for column, name in header.items():
        waiting = (index for index in range(len(state.machines)) if index not in indexes.values())
        index = next((index for index in waiting if label(state.machines[index].name) == label(name)), None)
        if index is not None:
            indexes.setdefault(column, index)
    # With as many columns as before, the rest have only been renamed.
    if len(header) == len(state.machines):
        rest = [index for index in range(len(state.machines)) if index not in indexes.values()]
        indexes |= dict(zip([column for column in header if column not in indexes], rest, strict=True))
    if state.active not in indexes.values():
        raise RooflineError(
            f"its sheet Machines no longer has the active machine, {state.scenario.name}." + TABLE_ALONE
        )
    return indexes
