"""Bringing the rows of another state, from a reader or a builder, into a document."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from roofline_gui.core.precision import precision_label
from roofline_gui.document.blocks import Block
from roofline_gui.document.book import Book
from roofline_gui.document.built.groups import rename_groups, rename_workload
from roofline_gui.document.built.labels import free_name, in_groups, label_of
from roofline_gui.document.built.pools import follows_pools, with_largest_pool
from roofline_gui.document.built.prefixes import free_prefix, with_prefix
from roofline_gui.document.cell_formats import ColumnFormats, Formats, with_copy, with_sheet
from roofline_gui.document.edits import rename_in_formulas
from roofline_gui.document.machine_edits import has_measurements
from roofline_gui.document.own_sheets import rename_sheets, unused_name
from roofline_gui.document.references import line_map, relaid, rewrite_all
from roofline_gui.document.run_records import RunRecord
from roofline_gui.document.sheets.table_sheet import TableSheet
from roofline_gui.document.state import KERNELS, PARAMETERS, SUMMARY, OwnSheet, State
from roofline_gui.document.structure import delete_rows
from roofline_gui.document.table import Column, Table
from roofline_gui.formula.rewrite import LineMap, following_lines

_LONGEST_NAME = 90
"""Leaves room in a label for a number and a part."""


def merge(state: State, incoming: State, replacing: bool = False, shared: Collection[str] = ()) -> State:
    """`state` with the kernels, parameters, summary rows and own sheets of `incoming` added, or its kernels replaced.

    A parameter that both have is kept once where its name is in `shared` or its value is the same. Otherwise the
    incoming one gets a new name, so that neither side's figures change. A built workload keeps its parameters to
    itself, but for those that it shares, and gets new groups and keys where its own are in use.
    """
    if replacing:
        state = _without_kernels(state)
    incoming, parameters = _parameter_rows(state, _set_apart(state, incoming), {name.lower() for name in shared})
    incoming = _with_sheets_apart(state, _with_borrowing_noted(state, incoming))
    adopts = incoming.precision is not None and not len(state.kernels)
    if incoming.precision and not adopts and incoming.precision != state.precision:
        incoming = _with_precision_in_rows(incoming, incoming.precision)

    # The existing formulas follow the new columns first, so that the incoming ones are not moved twice.
    no_rows = incoming.kernels.take(np.arange(0))
    widened = relaid(state, replace(state, kernels=state.kernels.followed_by(no_rows)))
    old, new = Book(incoming), Book(widened)
    rows = {
        KERNELS: _below(old.kernels, new.kernels),
        SUMMARY: _below(old.summary, new.summary),
        PARAMETERS: parameters,
    }
    for name, lines in rows.items():
        columns = line_map(old.kernels.keys, new.kernels.keys) if name == KERNELS else None
        incoming = rewrite_all(incoming, following_lines(name, lines, columns))
    added = np.flatnonzero(parameters.new[1:] > len(state.parameters))
    merged = replace(
        widened,
        kernels=widened.kernels.followed_by(incoming.kernels),
        parameters=widened.parameters.followed_by(incoming.parameters.take(added)),
        summary=widened.summary.followed_by(incoming.summary),
        workload={**incoming.workload, **widened.workload},
        precision=incoming.precision if adopts else state.precision,
        measured_on=state.measured_on if has_measurements(state) else incoming.measured_on,
        run=_run_of_both(state, incoming),
        workloads=widened.workloads + incoming.workloads,
        own_sheets=widened.own_sheets + incoming.own_sheets,
        views={name: view for name, view in incoming.views.items() if name in old.own} | dict(widened.views),
        formats=_formats_of_both(widened, incoming),
    )
    return with_largest_pool(merged) if incoming.workloads and follows_pools(merged) else merged


def _run_of_both(state: State, incoming: State) -> RunRecord:
    if not len(state.kernels):
        return incoming.run
    return state.run.followed_by(incoming.run) if len(incoming.kernels) else state.run


def _formats_of_both(state: State, incoming: State) -> Formats:
    """Those of `incoming` are at their new addresses already. They hold for its own sheets, and its kernels' rows."""
    formats = state.formats
    for sheet in incoming.own_sheets:
        formats = with_sheet(formats, sheet.name, incoming.formats.get(sheet.name, ()))
    columns = [each.column for each in incoming.formats.get(KERNELS, ())]
    added = Block(KERNELS, 1 + len(state.kernels) + np.arange(len(incoming.kernels)), columns)
    return with_copy(formats, added, incoming.formats, added) if columns and len(added.rows) else formats


def _set_apart(state: State, incoming: State) -> State:
    """`incoming` with no workload that would sum the rows of `state`, or take one of its keys."""
    for index, workload in enumerate(incoming.workloads):
        both = replace(state, workloads=state.workloads + incoming.workloads)
        labels = [label for each in state.workloads for label in each.groups.values()]
        if in_groups(np.append(state.kernels["group"].texts({}), labels), workload.groups.values()).any():
            name = free_name(both, workload.name[:_LONGEST_NAME], workload.groups)
            incoming = rename_groups(incoming, {old: label_of(name, part) for part, old in workload.groups.items()})
            incoming = rename_workload(incoming, index, name)
        keys = {*state.summary["key"].texts({}).tolist(), *(f.key for each in state.workloads for f in each.facts)}
        if not keys.isdisjoint(fact.key for fact in workload.facts):
            incoming = with_prefix(incoming, index, free_prefix(both, workload))
    return incoming


def _with_sheets_apart(state: State, incoming: State) -> State:
    """`incoming` without the sheets that `state` has just so, and with new names for its others that clash."""

    def is_shared(sheet: OwnSheet) -> bool:
        formulas = (formula for column in sheet.formulas.values() for formula in column.values())
        reads_elsewhere = (any(each.names()) or any(read.sheet for read in each.references()) for each in formulas)
        return sheet in state.own_sheets and not any(reads_elsewhere)

    kept, names = tuple(each for each in incoming.own_sheets if not is_shared(each)), dict[str, str]()
    for sheet in kept:
        if state.sheet_called(sheet.name):
            names[sheet.name] = unused_name(sheet.name, [*state.sheet_names, *incoming.sheet_names, *names.values()])
    incoming = replace(incoming, own_sheets=kept)
    return rename_sheets(incoming, names) if names else incoming


def _with_borrowing_noted(state: State, incoming: State) -> State:
    """An incoming workload that shares a parameter of the user's own only borrows it."""
    built = {each.name.lower() for workload in state.workloads for each in workload.parameters if not each.borrowed}
    own = {name.lower() for name in Book(state).parameters.defined} - built
    workloads = (
        replace(
            each, parameters=tuple(replace(p, borrowed=p.borrowed or p.name.lower() in own) for p in each.parameters)
        )
        for each in incoming.workloads
    )
    return replace(incoming, workloads=tuple(workloads))


def _without_kernels(state: State) -> State:
    """References to the Kernels sheet stay where they point; a builder's summary and record go with its rows."""
    unrecorded = replace(state, workloads=())
    state = with_largest_pool(unrecorded) if state.workloads and follows_pools(state) else unrecorded
    built = np.flatnonzero(state.summary["key"].filled()) + Book(state).summary.offset
    state = delete_rows(state, SUMMARY, built)
    whole = (ColumnFormats(each.column, (each.last,)) for each in state.formats.get(KERNELS, ()))
    return relaid(state, replace(state, kernels=Table.of({}), formats=with_sheet(state.formats, KERNELS, whole)))


def _below(incoming: TableSheet, existing: TableSheet) -> LineMap:
    rows = np.arange(incoming.rows)
    return LineMap(np.where(rows < incoming.offset, rows, rows + len(existing.table)), len(existing.table))


def _parameter_rows(state: State, incoming: State, shared: set[str]) -> tuple[State, LineMap]:
    """`incoming` with clashing names changed, and the row that each of its parameters gets."""
    ours, theirs = Book(state).parameters, Book(incoming).parameters
    taken = {name.lower() for name in (*ours.defined, *theirs.defined)}
    apart = {each.name.lower() for workload in incoming.workloads for each in workload.parameters if not each.shared}
    rows, names, last = [0], dict[str, str](), len(ours.table)
    for index in range(len(theirs.table)):
        name, value = str(theirs.table["name"][index] or ""), theirs.table["value"][index]
        row = ours.row_of(name)
        is_same = row is not None and isinstance(value, float | str) and ours.table["value"][row - 1] == value
        if row is not None and ((is_same and name.lower() not in apart) or name.lower() in shared):
            rows.append(row)
            continue
        if row is not None:
            names[name.lower()] = fresh = next(
                n for i in range(2, len(taken) + 3) if (n := f"{name}_{i}").lower() not in taken
            )
            taken.add(fresh.lower())
            incoming = replace(incoming, parameters=incoming.parameters.with_cells({"name": {index: fresh}}))
        rows.append(last := last + 1)
    return rename_in_formulas(incoming, names), LineMap(np.array(rows, np.intp), last - len(theirs.table))


def _with_precision_in_rows(state: State, precision: str) -> State:
    column = state.kernels.columns.get("precision") or Column.blank(len(state.kernels), text=True)
    filled = column.with_cells(dict.fromkeys(np.flatnonzero(~column.filled()).tolist(), precision_label(precision)))
    return replace(state, kernels=state.kernels.with_column("precision", filled))
