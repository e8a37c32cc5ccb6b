"""Turning a workbook's cells back into the document's: as they were typed, and with their references true."""

import math
from collections.abc import Mapping, MutableMapping, Sequence

from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell, Quantity, Spec, Use, as_text, constant, read_entry
from roofline_gui.document.references import line_map
from roofline_gui.document.state import KERNELS, SHEETS
from roofline_gui.formats.file_prefixes import intersected
from roofline_gui.formats.workbook.manifest import Original
from roofline_gui.formats.workbook.reading.layout import Layout
from roofline_gui.formats.workbook.reading.stored import Place, Stored, as_cell
from roofline_gui.formats.workbook.stand_ins import is_stand_in
from roofline_gui.formula.address import LAST_COLUMN, LAST_ROW, Address, Reference, parse_reference
from roofline_gui.formula.names import safe_names
from roofline_gui.formula.parse import Formula, Name, Part
from roofline_gui.formula.pattern import pattern_of
from roofline_gui.formula.remap import Moves, remapped
from roofline_gui.formula.rewrite import following_lines, map_references
from roofline_gui.formula.values import Value


def same(one: Cell, other: Cell) -> bool:
    """LibreOffice saves numbers with 15 digits."""
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-14)
    return one == other


def as_read(value: float | str, spec: Spec) -> Cell:
    """What a workbook's constant is in the document: `12 µs` typed where a number belongs is a quantity."""
    if isinstance(value, float) or spec.use is not Use.INPUT or not spec.unit or value.lstrip()[:1] in "='":
        return value
    read = read_entry(value, spec)
    return read if isinstance(read, float | Quantity) else value


def own_names(exported: Book) -> dict[str, str]:
    """The parameters that the workbook has under other names, by those in lower case."""
    return {safe.lower(): name for name, safe in safe_names(exported.parameters.defined).items()}


def _reads_its_place(cell: Cell) -> bool:
    return isinstance(cell, Formula) and not cell.functions().isdisjoint(("ROW", "COLUMN"))


class _ForeignError(Exception):
    """A formula reads what the document does not have."""


class Restorer:
    def __init__(
        self,
        old: Book,
        book: Book,
        layouts: Mapping[str, Layout],
        names: Mapping[str, str],
        renamed: Mapping[str, str],
        originals: Sequence[Original],
        own_sheets: Mapping[str, str],
    ) -> None:
        """`old` is what was exported, and `book` has the new shape and parameters. `names` are the file's, and
        `renamed` has the document's name for each parameter that the file calls otherwise. `own_sheets` has the
        same for every sheet of the user's own."""
        self._sheets = {
            name.lower(): ours for name, ours in (dict(zip(SHEETS, SHEETS, strict=True)) | dict(own_sheets)).items()
        }
        self._book, self._layouts, self._names = book, layouts, names
        self._own_names = {safe: name for safe, name in renamed.items() if name.lower() in book.names}
        self._moves = {name: Moves(rows.since, columns.since) for name, (rows, columns) in layouts.items()}
        self.doubtful: list[tuple[str, str]] = []
        """The sheet and text of each formula whose value may change with this version's rows and columns."""
        self._relaid = following_lines(KERNELS, columns=line_map(old.kernels.keys, book.kernels.keys))
        self._formulas: dict[str, dict[Cell, Original]] = {sheet: {} for sheet in self._sheets.values()}
        self._originals: dict[tuple[str, int], list[Original]] = {}
        for each in originals:
            if isinstance(each.written, Formula):
                self._formulas.setdefault(each.address.sheet, {})[each.written] = each
            else:
                self._originals.setdefault((each.address.sheet, each.address.column), []).append(each)
        self._in_place = {each.address: each for found in self._originals.values() for each in found}
        self.frozen: list[str] = []
        """The formulas for which their stored value stands."""
        self.stored_values: dict[tuple[str, int], dict[int, Value]] = {}
        """What the spreadsheet stored for the other formulas, by the document's sheet, column and row."""

    def cell(self, stored: Stored, place: Place, address: Address, spec: Spec) -> Cell:
        """The file's cell at `place`, which is the document's at `address`."""
        cell = stored[place]
        if not isinstance(cell, Formula):
            return as_read(cell, spec) if isinstance(cell, str) else cell
        result = stored.results.get(place)
        try:
            formula = self._formula(cell, address)
            if result is None or not formula.parsed.fault or is_stand_in(cell):
                self.expect(address, result)
                return formula
        except _ForeignError:
            pass
        self.frozen.append(str(Address(stored.name, *place)))
        return Formula("=#REF!") if result is None else as_cell(result)

    def filled_down(self, stored: Stored, place: Place, address: Address, count: int) -> list[Formula]:
        """`cell`, for `count` copies of one formula from `place` down. Empty where each has to be looked at."""
        written = stored.columns[place[1]][place[0] : place[0] + count]
        first = written[0]
        assert isinstance(first, Formula)
        # Only on Kernels do all rows move alike.
        moving = (each for each in first.references() if not (each.fixed[0] and each.fixed[2]))
        if any((each.sheet or address.sheet) != KERNELS or each.top < place[0] - address.row for each in moving):
            return []
        if "SINGLE" in first.text or first.parsed.fault or not self._formulas[address.sheet].keys().isdisjoint(written):
            return []
        try:
            pattern, step = pattern_of(self._formula(first, address))
        except _ForeignError:
            return []
        for index in range(count):
            self.expect(address._replace(row=address.row + index), stored.results.get((place[0] + index, place[1])))
        return list(map(pattern.at, range(step, step + count)))

    def expect(self, address: Address, stored: Value) -> None:
        if stored is not None:
            self.stored_values.setdefault((address.sheet, address.column), {})[address.row] = stored

    def _formula(self, written: Formula, address: Address) -> Formula:
        original = self._formulas[address.sheet].get(written)
        if original and original.address != address and not is_stand_in(written) and _reads_its_place(original.cell):
            original = None
        formula = original.cell if original and isinstance(original.cell, Formula) else written
        if original and is_stand_in(written):
            return self._moved(formula, original.address, address)
        followed = formula.rewritten(lambda part: self._follow(part, address.sheet))
        followed, is_certain = remapped(followed, address.sheet, self._moves)
        self.doubtful += [(address.sheet, followed.text)] * (not is_certain)
        return intersected(followed, address, self._book.names)

    def _moved(self, formula: Formula, old: Address, new: Address) -> Formula:
        """The workbook did not hold this formula, so nothing there kept its references to its own row true."""

        def along(reference: Reference) -> Reference:
            in_row = reference.sheet is None and reference.top == reference.bottom == old.row
            return reference._replace(top=new.row, bottom=new.row) if in_row else reference

        return self._relaid(map_references(formula, along) if old.row != new.row else formula, new.sheet)

    def _follow(self, part: Part, home: str) -> Part:
        if isinstance(part, Name) and not part.local:
            if (name := part.text.lower()) in self._own_names:
                return Name(self._own_names[name])
            if name in self._book.names or name not in self._names:
                return part
            target = parse_reference(self._names[name])
            if target is None:
                raise _ForeignError
            part = target
        return self._reference(part, home) if isinstance(part, Reference) else part

    def _reference(self, reference: Reference, home: str) -> Reference:
        if reference.sheet is not None:
            if reference.sheet.lower() not in self._sheets:
                raise _ForeignError
            reference = reference._replace(sheet=self._sheets[reference.sheet.lower()])
        rows, columns = self._layouts[reference.sheet or home]
        _, top, left, bottom, right, *_ = reference
        down = (top, bottom) if reference.whole_columns else rows.span(top, bottom, LAST_ROW)
        across = (left, right) if reference.whole_rows else columns.span(left, right, LAST_COLUMN)
        if down is None or across is None:
            raise _ForeignError
        return reference._replace(top=down[0], bottom=down[1], left=across[0], right=across[1])

    def original(self, address: Address, written: Cell, cell: Cell) -> Cell:
        """`cell`, unless the export wrote this at `address` in place of something else."""
        known = self._in_place.get(address)
        return known.cell if known and same(known.written, written) else cell

    def put_back(
        self, first: Address, written: Sequence[Cell], labels: Sequence[Cell], cells: MutableMapping[int, Cell]
    ) -> None:
        """The same for a table's column, whose rows may have moved. `first` is where the export had its first cell."""

        def key(name: Cell, cell: Cell) -> tuple[str, Cell]:
            return as_text(constant(name)), f"{cell:.12g}" if isinstance(cell, float) else cell

        moved, in_place = {}, set()
        for each in self._originals.get((first.sheet, first.column), ()):
            row = each.address.row - first.row
            if 0 <= row < len(written) and same(written[row], each.written):
                cells[row] = each.cell
                in_place.add(row)
            elif row >= 0:
                moved[key(each.label, each.written)] = each
        for row, cell in enumerate(written if moved else ()):
            found = moved.get(key(labels[row] if row < len(labels) else None, cell))
            if found and row not in in_place and same(cell, found.written):
                cells[row] = found.cell
