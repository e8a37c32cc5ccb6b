"""Where a workload's rows are in a document now, and which of their cells are still as its builder wrote them."""

import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from roofline_gui.document.book import Book
from roofline_gui.document.built.labels import in_groups, quoted_criterion
from roofline_gui.document.cells import Cell, Quantity
from roofline_gui.document.sheets import parameters, summary
from roofline_gui.document.sheets.table_sheet import TableSheet
from roofline_gui.document.state import PARAMETERS, SUMMARY, State
from roofline_gui.document.workloads import STATUS, Fingerprints, Role, Workload
from roofline_gui.formula.address import Address, Area, Reference
from roofline_gui.formula.parse import Call, Formula, Name, Part

_KNOWN_BY = ("name", "flops", "bytes.memory", "payload", "count", "note")
"""The columns by which a kernel is recognised."""


def title_of(state: State, workload: Workload) -> str:
    """Its heading on Summary, which the user may have reworded."""
    table, key = state.summary, workload.key_of(STATUS)
    headings = (table["label"][row] for row in range(len(table)) if key and table["key"][row] == key)
    return next((heading for heading in headings if isinstance(heading, str)), workload.name)


def workload_at(book: Book, address: Address) -> int | None:
    """The index of the one workload whose row a cell is in."""
    sheet = book[address.sheet]
    if not isinstance(sheet, TableSheet) or not sheet.offset <= address.row < sheet.rows:
        return None
    key = {PARAMETERS: "name", SUMMARY: "key"}.get(sheet.name, "group")
    mark = str(sheet.table[key][address.row - sheet.offset]).lower()

    def marks(workload: Workload) -> Iterable[str]:
        names, keys = (each.name for each in workload.parameters), (each.key for each in workload.facts)
        return {"name": names, "key": keys, "group": workload.groups.values()}[key]

    owners = [index for index, each in enumerate(book.state.workloads) if mark in map(str.lower, marks(each))]
    return owners[0] if len(owners) == 1 else None


def with_record(state: State, index: int, workload: Workload) -> State:
    return replace(state, workloads=(*state.workloads[:index], workload, *state.workloads[index + 1 :]))


class Places:
    """Rows are those of the tables, counted from 0."""

    def __init__(self, book: Book, workload: Workload) -> None:
        self.book, self.workload = book, workload
        named = {name.lower(): row - 1 for name, row in book.parameters.defined.items()}
        keyed = {key: row for row, key in enumerate(book.summary.table["key"].texts({}).tolist())}
        self.parameters = {
            each.key: named[name] for each in workload.parameters if (name := each.name.lower()) in named
        }
        """By key. Those that are gone are left out, here and in `facts` and `kernels`."""
        self.facts = {each.kind: keyed[each.key] for each in workload.facts if each.key in keyed}
        """By kind."""

    @cached_property
    def _own(self) -> dict[str | Area, str]:
        """What stands in a fingerprint for the things that may be renamed or moved."""
        own: dict[str | Area, str] = {each.name.lower(): f"<{each.key}>" for each in self.workload.parameters}
        for key, row in self.parameters.items():
            own[Area.of(Address(PARAMETERS, row + 1, parameters.VALUE))] = f"<{key}>"
        for kind, row in self.facts.items():
            own[Area.of(Address(SUMMARY, self.book.summary.offset + row, summary.VALUE))] = f"<fact {kind}>"
        for part, label in self.workload.groups.items():
            own[quoted_criterion(label).lower()] = f"<group {part}>"
        return own

    def _spelled(self, part: Part, home: str) -> str:
        """The same however a spreadsheet program has rewritten it."""
        if isinstance(part, Reference):
            return self._own.get(part.area(home)) or str(part.area(home).absolute())
        if isinstance(part, Name):
            return self._own.get(part.text.lower(), part.text.lower())
        if isinstance(part, Call):
            return part.function + "("
        with suppress(ValueError):
            return f"{float(part):.12g}"
        return self._own.get(part.lower(), part.strip())

    def fingerprint(self, cell: Cell, home: str) -> str:
        if isinstance(cell, Formula):
            text = "".join(self._spelled(part, home) for part in cell.parsed.parts)
            # LibreOffice writes these two as calls.
            text = text.replace("TRUE()", "TRUE").replace("FALSE()", "FALSE")
        elif isinstance(cell, str):
            text = "<name>" if home == SUMMARY and cell == self.workload.name else f"'{cell}"
        else:
            text = f"{cell.value if isinstance(cell, Quantity) else cell:.12g}"
        return f"{zlib.crc32(text.encode(errors='replace')):08x}"

    def fingerprints(self, sheet: TableSheet, row: int, keys: Iterable[str]) -> dict[str, str]:
        """Of those cells of a row that are not blank."""
        cells = ((key, sheet.table.columns[key][row]) for key in keys if key in sheet.table.columns)
        return {key: self.fingerprint(cell, sheet.name) for key, cell in cells if cell is not None}

    def columns(self, sheet: TableSheet, role: Role = Role.DERIVED) -> list[str]:
        """Those that a builder may fill, but for the ones by which the record knows a row, and an input's value."""
        if sheet is self.book.kernels:
            return [key for key in self.book.kernels.inputs if key != "group"]
        if sheet is self.book.summary:
            return list(sheet.keys)
        return ["note", "low", "high", *["value"] * (role is Role.DERIVED)]

    def typed_over(self, sheet: TableSheet, row: int, built: Fingerprints, role: Role = Role.DERIVED) -> list[str]:
        """The columns in which a row is not as it was built. A formula that a deletion broke was not typed."""
        keys = self.columns(sheet, role)
        now = self.fingerprints(sheet, row, keys)
        cells = {key: sheet.table[key][row] for key in keys if now.get(key) != built.get(key)}
        return [key for key, cell in cells.items() if not (isinstance(cell, Formula) and "#REF!" in cell.text)]

    @cached_property
    def kernels(self) -> dict[int, int]:
        """By its index in the record, each kernel's row: in its group, or else wherever it has been regrouped."""
        table, found = self.book.kernels.table, dict[int, int]()
        groups = table["group"].texts({})
        for part, label in self.workload.groups.items():
            wanted = [index for index, row in enumerate(self.workload.rows) if row.part == part]
            found |= self._recognised(wanted, np.flatnonzero(in_groups(groups, [label])).tolist(), strictly=False)
        if missing := [index for index in range(len(self.workload.rows)) if index not in found]:
            others = {row for key in _KNOWN_BY for row in table[key].formulas} - set(found.values())
            found |= self._recognised(missing, sorted(others), strictly=True)
        return found

    def _recognised(self, wanted: Iterable[int], rows: Iterable[int], strictly: bool) -> dict[int, int]:
        """The best likenesses are paired first, so that a copy which the user has altered stays the user's."""
        sheet, built = self.book.kernels, {index: self.workload.rows[index].built for index in wanted}
        names = {each.get("name") for each in built.values()}
        likenesses = []
        for row in rows:
            if strictly and self.fingerprints(sheet, row, ["name"]).get("name") not in names:
                continue
            now = self.fingerprints(sheet, row, _KNOWN_BY)
            for index, was in built.items():
                alike = {key for key in now if now[key] == was.get(key)}
                if _is_the_same_kernel(alike, was, strictly):
                    likenesses.append((-len(alike) - 2 * ("name" in alike), index, row))
        found: dict[int, int] = {}
        for _, index, row in sorted(likenesses):
            if index not in found and row not in found.values():
                found[index] = row
        return found


def _is_the_same_kernel(alike: set[str], built: Mapping[str, str], strictly: bool) -> bool:
    """Outside its group it needs more, because other workloads have kernels of its name. Its count is its own."""
    written = built.keys() & _KNOWN_BY
    if strictly:
        return "name" in alike and ("count" in alike or alike == written - {"count"})
    return "name" in alike or 2 * len(alike) > len(written)


def with_fingerprints(state: State, workload: Workload) -> Workload:
    """For a state that holds nothing but the workload, with each table's rows in the record's order."""
    places = Places(book := Book(state), workload)

    def of(sheet: TableSheet, row: int, role: Role = Role.DERIVED) -> Fingerprints:
        return places.fingerprints(sheet, row, places.columns(sheet, role))

    return replace(
        workload,
        rows=tuple(replace(each, built=of(book.kernels, row)) for row, each in enumerate(workload.rows)),
        facts=tuple(replace(each, built=of(book.summary, row)) for row, each in enumerate(workload.facts)),
        parameters=tuple(
            replace(each, built=of(book.parameters, row, each.role)) for row, each in enumerate(workload.parameters)
        ),
    )
