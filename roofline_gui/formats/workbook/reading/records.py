"""Keeping the workloads' records true to a workbook that someone has edited."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from roofline_gui.document.book import Book
from roofline_gui.document.built.groups import follow_groups
from roofline_gui.document.state import PARAMETERS, State
from roofline_gui.document.table import Table
from roofline_gui.formats.state_json import with_missing_records
from roofline_gui.formats.workbook.reading import layout
from roofline_gui.formula.address import parse_reference


def with_keys(exported: Table, summary: Table) -> Table:
    """A row's key in the JSON is on no sheet, so it is found again by the row's label, wherever that has moved."""
    old, new = (dict(enumerate(table["label"].stretch(0, len(table)))) for table in (exported, summary))
    aligned = {row: was for row, was in layout.align(old, new).items() if row in new}
    pairs = {row: was for row, was in aligned.items() if new[row] == old[was]}
    for row in sorted(new.keys() - pairs.keys()):
        moved = (was for was in old if new[row] is not None and old[was] == new[row] and was not in pairs.values())
        if (found := next(moved, None)) is not None:
            pairs[row] = found
    pairs = {row: was for row, was in aligned.items() if was not in pairs.values()} | pairs
    return summary.with_cells({"key": {row: exported["key"][was] for row, was in pairs.items()}})


def with_records_followed(state: State, names: Mapping[str, str], row_of: Callable[[int], int | None]) -> State:
    """`names` are the file's defined names, which stay on a parameter's cell when the name beside it is retyped.

    `row_of` gives the document's row of Parameters for the file's.
    """
    if not state.workloads:
        return with_missing_records(state)
    sheet = Book(state).parameters
    at = {row: name for name, row in sheet.defined.items()}
    renamed = {}
    for old in (each.name.lower() for workload in state.workloads for each in workload.parameters):
        target = parse_reference(names.get(old, ""))
        if not sheet.row_of(old) and target and target.sheet == PARAMETERS and (row := row_of(target.top)) in at:
            renamed[old] = at[row]
    followed = replace(state, workloads=tuple(each.with_names(renamed) for each in state.workloads))
    return follow_groups(followed, refusing=False)
