"""Replacing a workload with another build of it, or with nothing.

Rows that both builds have stay where they are and are rewritten, so whatever reads them goes on doing so.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from roofline_gui.core.fields import field_key
from roofline_gui.document.book import Book
from roofline_gui.document.built.groups import rename_groups, rename_workload, with_criteria
from roofline_gui.document.built.labels import label_of
from roofline_gui.document.built.losses import described, readers
from roofline_gui.document.built.places import Places, with_record
from roofline_gui.document.built.pools import follows_pools, with_largest_pool
from roofline_gui.document.cells import Cell
from roofline_gui.document.references import relaid
from roofline_gui.document.sheets import summary
from roofline_gui.document.sheets.table_sheet import TableSheet
from roofline_gui.document.state import KERNELS, PARAMETERS, SUMMARY, State
from roofline_gui.document.structure import add_column, delete_rows, reorder_rows
from roofline_gui.document.table import Table
from roofline_gui.document.workloads import BuiltParameter, BuiltRow, Role, Workload
from roofline_gui.formula.address import Address, Reference
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import map_references, renamed


class Replaced(NamedTuple):
    """The lists are for showing before the change is made, so their addresses are those of the state before it."""

    state: State
    kept: list[str]
    """The user's edits to the workload that are still there."""
    lost: list[str]
    """Those that are not."""
    broken: list[str]
    """The formulas that read something which is gone."""
    needed: list[str]
    """The names of parameters that the workload no longer has, and that stay because other formulas read them."""


def remove_workload(state: State, index: int) -> Replaced:
    """Without the kernels, parameters and lines of Summary that the builder made. The user's own rows stay."""
    old = state.workloads[index]
    done = replace_workload(state, index, State(workloads=(Workload(old.kind, old.name),)))
    after = replace(done.state, workloads=done.state.workloads[:index] + done.state.workloads[index + 1 :])
    if not len(after.kernels):
        own = {key: column for key, column in after.kernels.columns.items() if field_key(key).is_own}
        after = relaid(after, replace(after, kernels=Table.of(own)))
    return done._replace(state=after)


def replace_workload(
    state: State, index: int, built: State, held: Collection[str] = (), keep_edits: bool = True
) -> Replaced:
    """`built` is the new build, as a document of its own. The inputs whose keys are in `held` keep their values."""
    return _Replacement(state, index, built, held, keep_edits).done()


class _Slot(NamedTuple):
    """Where a row of the new build goes."""

    row: int | None
    """Of the document's table; None for a new one."""
    spared: Collection[str] = ()
    """The columns that are left as they are."""


class _Replacement:
    def __init__(self, state: State, index: int, built: State, held: Collection[str], keep_edits: bool) -> None:
        self._book, self._index, self._built, self._keep_edits = Book(state), index, built, keep_edits
        self._old, self._new = state.workloads[index], built.workloads[0]
        self._places = Places(self._book, self._old)
        self._kept: list[str] = []
        self._lost: list[str] = []
        self._edits = dict(self._typed_over())
        self._pairs = _paired(self._old.rows, self._new.rows)
        facts = (self._places.facts.get(fact.kind) for fact in self._new.facts)
        self._slots = {
            KERNELS: dict(self._kernel_slots()),
            PARAMETERS: dict(enumerate(self._parameter_slot(each, held) for each in self._new.parameters)),
            SUMMARY: dict(enumerate(self._slot(SUMMARY, row) for row in facts)),
        }
        """By sheet and row of the new build."""

    # What the user has done to the old build.

    def _typed_over(self) -> Iterator[tuple[tuple[str, int], list[str]]]:
        """For each row that is the workload's alone, the columns that were typed over."""
        book, places, old = self._book, self._places, self._old
        for index, row in places.kernels.items():
            built = old.rows[index]
            keys = places.typed_over(book.kernels, row, built.built)
            group = book.kernels.table["group"][row]
            is_regrouped = str(group).lower() != old.groups.get(built.part, "").lower()
            yield (KERNELS, row), keys + ["group"] * is_regrouped
        for fact in old.facts:
            if (at := places.facts.get(fact.kind)) is not None:
                yield (SUMMARY, at), places.typed_over(book.summary, at, fact.built)
        others = [each for index, each in enumerate(book.state.workloads) if index != self._index]
        theirs = {parameter.name.lower() for each in others for parameter in each.parameters}
        for each in old.parameters:
            at = places.parameters.get(each.key)
            if at is not None and not each.borrowed and each.name.lower() not in theirs:
                yield (
                    (PARAMETERS, at),
                    [] if each.shared else places.typed_over(book.parameters, at, each.built, each.role),
                )

    def _described(self, name: str, row: int, keys: Sequence[str]) -> list[str]:
        sheet = _table_sheet(self._book, name)
        return [described(self._book, Address(name, sheet.offset + row, sheet.index[key])) for key in keys]

    def _slot(self, name: str, row: int | None) -> _Slot:
        if row is None:
            return _Slot(None)
        keys = self._edits.get((name, row), [])
        (self._kept if self._keep_edits else self._lost).extend(self._described(name, row, keys))
        return _Slot(row, keys if self._keep_edits else ())

    def _kernel_slots(self) -> Iterator[tuple[int, _Slot]]:
        for index in range(len(self._new.rows)):
            was = self._pairs.get(index)
            if was is None or was in self._places.kernels:
                yield index, self._slot(KERNELS, None if was is None else self._places.kernels[was])
                continue
            (self._kept if self._keep_edits else self._lost).append(f"The deletion of {self._old.rows[was].key}")
            if not self._keep_edits:
                yield index, _Slot(None)

    def _parameter_slot(self, parameter: BuiltParameter, held: Collection[str]) -> _Slot:
        row, spared = self._slot(PARAMETERS, self._places.parameters.get(parameter.key))
        if row is not None and any(each.key == parameter.key and each.shared for each in self._old.parameters):
            return _Slot(row, self._book.parameters.keys)
        return _Slot(row, [*spared, *["value"] * (row is not None and parameter.key in held)])

    # What goes.

    def _going(self) -> dict[str, set[int]]:
        """The rows of each table that the new build has no use for."""
        staying = {(name, slot.row) for name, slots in self._slots.items() for slot in slots.values()}
        return {
            name: {row for sheet, row in self._edits if sheet == name and (name, row) not in staying}
            for name in self._slots
        }

    def _rewritten(self) -> set[Address]:
        cells = {Address(SUMMARY, summary.INPUT_ROWS["devices"], summary.VALUE)} if self._follows_pools else set()
        for name, slots in self._slots.items():
            sheet = _table_sheet(self._book, name)
            for row, spared in slots.values():
                keys = [key for key in self._columns(sheet) if key not in spared and key in sheet.index]
                cells |= {Address(name, sheet.offset + row, sheet.index[key]) for key in keys if row is not None}
        return cells

    @property
    def _follows_pools(self) -> bool:
        state = self._book.state
        return follows_pools(state) and ("devices" in state.workload or not self._old.name_of(self._old.devices))

    def _columns(self, sheet: TableSheet) -> list[str]:
        """Those that a build writes."""
        built = _table_sheet(Book(self._built), sheet.name).table.columns
        return [key for key in dict.fromkeys([*built, *sheet.table.columns]) if not field_key(key).is_own]

    def _labels(self) -> tuple[dict[str, str], dict[str, str]]:
        """Each new part's label, which is the old one where the user chose that, and what each old label becomes."""
        old, new = self._old, self._new
        chosen = {part: label for part, label in old.groups.items() if label != label_of(old.name, part)}
        labels = {part: chosen.get(part, label) for part, label in new.groups.items()}
        moves = Counter((old.rows[was].part, new.rows[now].part) for now, was in self._pairs.items())
        following: dict[str, str] = {}
        for before, after in [*((part, part) for part in labels), *(move for move, _ in moves.most_common())]:
            if before in old.groups and labels[after] not in following.values():
                following.setdefault(old.groups[before], labels[after])
        return labels, following

    # The new state.

    def done(self) -> Replaced:
        book, going, (labels, following) = self._book, self._going(), self._labels()
        on_sheets = {name: {row + _table_sheet(book, name).offset for row in rows} for name, rows in going.items()}
        gone = [label for label in self._old.groups.values() if label not in following]
        needed, broken = readers(book, on_sheets, gone, self._rewritten())
        going[PARAMETERS] -= {row - 1 for row in needed}
        own = [key for key in book.kernels.table.columns if field_key(key).is_own]
        for name, rows in going.items():
            for row in sorted(rows):
                filled = [key for key in own if name == KERNELS and book.kernels.table[key][row] is not None]
                self._lost += self._described(name, row, [*self._edits[name, row], *filled])
        left = [each for each in self._old.parameters if self._places.parameters.get(each.key, -2) + 1 in needed]

        record = self._record(labels)
        state = rename_workload(rename_groups(book.state, following), self._index, record.name)
        for key in self._built.kernels.columns:
            state = add_column(state, key)
        ids = {name: _table_sheet(book, name).table.ids[sorted(rows)] for name, rows in going.items()}
        state = self._written(state, record)
        unused = (replace(each, role=Role.DERIVED, lever=None) for each in left)
        record = replace(record, parameters=(*record.parameters, *unused))
        state = with_record(state, self._index, record)
        state = with_largest_pool(state) if self._follows_pools else state
        for name, doomed in ids.items():
            sheet = _table_sheet(Book(state), name)
            state = delete_rows(state, name, np.flatnonzero(np.isin(sheet.table.ids, doomed)) + sheet.offset)
        names = [each.name for each in left]
        return Replaced(state, self._kept, self._lost, [described(book, each) for each in sorted(broken)], names)

    def _record(self, labels: Mapping[str, str]) -> Workload:
        """The new build's, with the names and keys that the old one has in this document."""
        old, taken = self._old, set(self._book.names)
        known = {each.key: each for each in old.parameters if each.key in self._places.parameters}

        def placed(parameter: BuiltParameter) -> BuiltParameter:
            if was := known.get(parameter.key):
                return replace(parameter, name=was.name, shared=was.shared, borrowed=was.borrowed)
            first = old.name_of(parameter.key) or old.prefix + parameter.key
            names = (f"{first}_{number}" if number > 1 else first for number in count(1))
            name = next(each for each in names if each.lower() not in taken)
            taken.add(name.lower())
            return replace(parameter, name=name, shared=False)

        parameters = tuple(map(placed, self._new.parameters))
        return replace(self._new.with_prefix(old.prefix), groups=labels, parameters=parameters)

    def _written(self, state: State, record: Workload) -> State:
        rows: dict[str, dict[int, int]] = {}
        for name, slots in self._slots.items():
            state, rows[name] = _with_room(state, name, slots)
        names = {each.key: each.name for each in record.parameters}
        labels = {self._new.groups[part]: label for part, label in record.groups.items()}
        offset = self._book.summary.offset
        own: dict[tuple[str, str], Sequence[str]] = {
            (KERNELS, "group"): [record.groups[each.part] for each in record.rows],
            (PARAMETERS, "name"): list(names.values()),
            (SUMMARY, "key"): [each.key for each in record.facts],
        }

        def placed(cell: Cell, home: str) -> Cell:
            def moved(reference: Reference) -> Reference:
                if (reference.sheet or home) != SUMMARY or reference.top < offset:
                    return reference
                row = offset + rows[SUMMARY][reference.top - offset]
                return reference._replace(top=row, bottom=row)

            if not isinstance(cell, Formula):
                return cell
            return with_criteria(map_references(renamed(cell, names), moved), labels)

        for name, slots in self._slots.items():
            sheet, built = _table_sheet(Book(state), name), _table_sheet(Book(self._built), name).table
            changes = {
                key: {
                    rows[name][index]: own[name, key][index] if (name, key) in own else placed(built[key][index], name)
                    for index, slot in slots.items()
                    if key not in slot.spared
                }
                for key in self._columns(sheet)
            }
            state = sheet.with_table(sheet.table.with_cells(changes))
        return state


def _table_sheet(book: Book, name: str) -> TableSheet:
    sheet = book[name]
    assert isinstance(sheet, TableSheet)
    return sheet


def _paired(old: Sequence[BuiltRow], new: Sequence[BuiltRow]) -> dict[int, int]:
    """For each kernel of the new build, the same one in the old: in the same phase, or failing that in another."""
    if len(old) == len(new) == 1:
        return {0: 0}
    pairs: dict[int, int] = {}
    for any_phase in (False, True):
        for now, row in enumerate(new):
            alike = (
                was for was, each in enumerate(old) if each.key == row.key and (any_phase or each.phase == row.phase)
            )
            if (
                now not in pairs
                and (was := next((each for each in alike if each not in pairs.values()), None)) is not None
            ):
                pairs[now] = was
    return pairs


def _with_room(state: State, name: str, slots: Mapping[int, _Slot]) -> tuple[State, dict[int, int]]:
    """With a blank row for each new slot, after the one that precedes it in the build, and every slot's row."""
    length = len(_table_sheet(Book(state), name).table)
    at = min((slot.row for slot in slots.values() if slot.row is not None), default=length)
    before: dict[int, int] = {}
    for index, slot in slots.items():
        if slot.row is None:
            before[index] = at
        else:
            at = slot.row + 1
    inserted = sorted(before, key=before.__getitem__)
    places = [before[index] for index in inserted]
    rows = {index: before[index] + earlier for earlier, index in enumerate(inserted)}
    for index, slot in slots.items():
        if slot.row is not None:
            rows[index] = slot.row + int(np.searchsorted(places, slot.row, "right"))
    return reorder_rows(state, name, np.insert(np.arange(length), np.array(places, np.intp), -1)), rows
