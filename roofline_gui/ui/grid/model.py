"""A sheet as a table model: the rows and columns that are shown, in the order shown."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from roofline_gui.analysis.runs.changes import gain_text
from roofline_gui.core import expected
from roofline_gui.core.display import general, short_percent
from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.core.names import abridged
from roofline_gui.core.roofline import INVALID, STATUS_WORDS, Status
from roofline_gui.document.cell_formats import PLAIN, CellFormat, format_at
from roofline_gui.document.cells import Spec, Style, Use, as_number, entry_text
from roofline_gui.document.sheets.base import Sheet
from roofline_gui.document.sheets.kernels import GAIN, SINCE_BEFORE
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES, SUMMARY
from roofline_gui.document.workloads import FITS, STATUS
from roofline_gui.formula.address import Address, column_letters
from roofline_gui.formula.values import Value
from roofline_gui.ui.grid.cell_text import bare_number_hint, cell_text, shows_unit
from roofline_gui.ui.messages import tooltip
from roofline_gui.ui.session import Session

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_ROLE = Qt.ItemDataRole
_DISPLAY, _EDIT, _TOOLTIP = _ROLE.DisplayRole, _ROLE.EditRole, _ROLE.ToolTipRole
_SPOKEN, _DESCRIPTION = _ROLE.AccessibleTextRole, _ROLE.AccessibleDescriptionRole
_HORIZONTAL = Qt.Orientation.Horizontal
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE_FLAGS = _FLAGS | Qt.ItemFlag.ItemIsEditable
_ALARMING = (INVALID, STATUS_WORDS[Status.CANNOT_RUN])
_NEIGHBOURS = 128
"""Some things are worked out for so many shown rows at a time."""
_EXPECTED_TOTAL = "result.total_expected"
_OF_TIME = ("result.share_of_time", "result.measured_share", _EXPECTED_TOTAL)
"""In these columns the longest row fills its bar, since small shares would all look alike."""
_BARS = (*_OF_TIME, "result.share_of_roof", "result.share_of_peak")
_TITLES = {
    "result.intensity": "FLOP/B",
    "result.time": "At best",
    "result.verdict": "Bound by",
    "result.measured_share": "Share of time",
    "result.achieved_bandwidth": "Bandwidth",
}
"""Shorter than the titles that exports and tooltips have."""
_PILLS = {INVALID: "Invalid", STATUS_WORDS[Status.CANNOT_RUN]: "Cannot run"}
_PILLS |= {STATUS_WORDS[Status.NO_FLOPS]: "No FLOPs", STATUS_WORDS[Status.NO_BYTES]: "No bytes"}


class Look(NamedTuple):
    """All that painting a cell needs."""

    text: str
    value: Value
    spec: Spec
    faulty: bool
    bound: str | None
    """What binds, in a verdict's cell."""
    flagged: bool
    """Whether its figure is an estimate, or a share above 100%."""
    pill: str = ""
    """A word that stands for a verdict in the table."""
    bar: float | None = None
    """The share of the cell's bar that is filled, in the colour of `bound`."""
    share: str = ""
    """Written on the bar of a time: its share of all kernels' time."""
    derived: bool = False
    """Whether it is worked out from other inputs, and so not dressed as one."""
    format: CellFormat = PLAIN
    tone: Literal["muted", "better", "worse"] | None = None
    """Of a change since an earlier run."""


class SheetModel(QAbstractTableModel):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session)
        self.session, self.name = session, name
        self.snapshot: Snapshot = session.snapshot
        self.rows: Rows = np.empty(0, np.intp)
        """The sheet's row for each row shown; likewise `columns`."""
        self.columns: list[int] = []
        self.derived: Collection[int] = ()
        """The sheet's rows whose inputs follow from others."""
        self._launch_shares: dict[int, Floats] = {}
        self._figures: dict[tuple[str, object], float] = {}
        self._abridged: dict[tuple[int, int], str] = {}
        self._looks: dict[tuple[int, int], Look] = {}

    @property
    def sheet(self) -> Sheet:
        return self.snapshot.book[self.name]

    def show(self, rows: Rows, columns: Sequence[int]) -> bool:
        """Show the session's snapshot, and say whether the rows or columns have changed."""
        moved = list(columns) != self.columns or (rows is not self.rows and not np.array_equal(rows, self.rows))
        if moved:
            self.beginResetModel()
        before, self.snapshot, self.rows, self.columns = self.snapshot, self.session.snapshot, rows, list(columns)
        # A change of machine leaves the table's inputs looking as they did.
        same = self.snapshot.kernels is before.kernels and self.snapshot.state.kernels is before.state.kernels
        keeps = self.name == KERNELS and same and not moved and self.snapshot.state.formats is before.state.formats
        self._looks = {at: look for at, look in self._looks.items() if keeps and self._is_plain_input(at[1])}
        self._launch_shares, self._figures = {}, {}
        if moved or self.snapshot.kernels.name is not before.kernels.name:
            self._abridged = {}
        if moved:
            self.endResetModel()
        else:
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(columns) - 1))
        return moved

    def _is_plain_input(self, column: int) -> bool:
        sheet = self.snapshot.book.kernels
        return self.columns[column] < len(sheet.inputs) and (KERNELS, self.columns[column]) not in self.snapshot.values

    def address(self, row: int, column: int) -> Address:
        return Address(self.name, int(self.rows[row]), self.columns[column])

    def place(self, address: Address) -> tuple[int, int] | None:
        """Where a cell is shown, if it is."""
        found = np.flatnonzero(self.rows == address.row)
        if address.sheet != self.name or not len(found) or address.column not in self.columns:
            return None
        return int(found[0]), self.columns.index(address.column)

    def look(self, row: int, column: int) -> Look:
        if (row, column) not in self._looks:
            if len(self._looks) > 20_000:
                self._looks.clear()
            address = self.address(row, column)
            look = self._look(address)
            if self.name == KERNELS and self.snapshot.book.kernels.keys[address.column] in SINCE_BEFORE:
                look = self._since_before(look, address)
            elif self.name == KERNELS and look.spec.use is Use.RESULT and look.text:
                look = self._decorated(look, row, self.snapshot.book.kernels.keys[address.column])
            elif self.name == SUMMARY and address.column == 1 and look.value in ("OK", True, False):
                look = self._with_fit_told(look, address)
            if self.name in (formats := self.snapshot.state.formats):
                look = look._replace(format=format_at(formats, *address))
            self._looks[row, column] = look._replace(derived=True) if address.row in self.derived else look
        return self._looks[row, column]

    def _look(self, address: Address) -> Look:
        snapshot = self.snapshot
        spec, value = snapshot.book.spec(address), snapshot.value(address)
        if value is None and not spec.required:
            return Look("", None, spec, False, None, False)
        text, bound = cell_text(snapshot, address, spec, value), None
        if spec.style is Style.VERDICT:
            results = snapshot.calculator if self.name == CALCULATOR else snapshot.results
            bound = dict(zip(results.verdicts, results.bounds, strict=False)).get(text)
        alarming = spec.use is Use.RESULT and text in _ALARMING
        faulty = alarming or (spec.use is not Use.LABEL and snapshot.is_faulty(value, spec))
        return Look(text, value, spec, faulty, bound, self._is_flagged(address, spec, value))

    def _neighbours(self, row: int) -> Rows:
        """The rows of the kernel table that are shown around a row."""
        rows = self.rows[row - row % _NEIGHBOURS :][:_NEIGHBOURS] - 1
        return rows[rows < len(self.snapshot.kernels)]

    def _launch_share(self, row: int) -> float:
        """How much of a kernel's expected time is the fixed cost of its launch."""
        if not self.snapshot.machine.expected:
            return 0.0
        block, index = divmod(row, _NEIGHBOURS)
        if block not in self._launch_shares:
            sums = expected.over_launches(self.snapshot.results, self._neighbours(row))
            with np.errstate(all="ignore"):
                self._launch_shares[block] = sums.launch / sums.time
        return float(self._launch_shares[block][index])

    def _decorated(self, look: Look, row: int, key: str) -> Look:
        """A result in the kernel table, with its pill or its bar."""
        is_verdict, results, index = look.spec.style is Style.VERDICT, self.snapshot.results, self.rows[row] - 1
        if not is_verdict and not (key in _BARS and isinstance(look.value, float)):
            return look
        code = results.verdict_code[index]
        bound = results.bounds[code] if code < len(results.bounds) else None
        bound = "launch" if bound and self._launch_share(row) > expected.MOSTLY else bound
        if is_verdict and results.time_only[index] and np.isnan(results.achieved_bandwidth[index]):
            return look._replace(pill="Time only" if np.isnan(results.achieved[index]) else _PILLS[look.text])
        if is_verdict:
            word = _PILLS.get(look.text) or look.text.partition(":")[0].removesuffix(" Bound").removesuffix(
                "-Bandwidth"
            )
            return look._replace(bound=bound, pill="Launch" if bound == "launch" else word)
        full = self._column_figure(key, np.nanmax) if key in _OF_TIME else 1.0
        look = look._replace(bound=bound, bar=as_number(look.value) / full)
        if key != _EXPECTED_TOTAL:
            return look
        share = as_number(look.value) / self._column_figure(key, np.nansum)
        return look._replace(share="<1%" if 0 < share < 0.01 else f"{share:.0%}")

    def _since_before(self, look: Look, address: Address) -> Look:
        diff, row = self.snapshot.diff, address.row - 1
        if diff is None or row >= len(self.snapshot.kernels) or self.snapshot.kernels.empty[row]:
            return look
        if self.snapshot.book.kernels.keys[address.column] != GAIN:
            return look._replace(text="new", tone="muted") if diff.rows[row] < 0 else look
        if not isinstance(look.value, float):
            return look
        return look._replace(
            text=gain_text(look.value), tone="better" if diff.faster[row] else "worse" if diff.slower[row] else None
        )

    def _column_figure(self, key: str, figure: Callable[[Floats], Any]) -> float:
        """The largest or the sum of a result column, in its unit, to divide by."""
        if (key, figure) not in self._figures:
            column = self.snapshot.book.kernels.results[key]
            scale = column.unit.scale if column.unit else 1.0
            self._figures[key, figure] = float(figure(column.compute(self.snapshot.results))) / scale or 1.0
        return self._figures[key, figure]

    def _with_fit_told(self, look: Look, address: Address) -> Look:
        """A workload's status is about its inputs alone, and would mislead beside a model that does not fit."""
        cells = self.snapshot.book.summary.fact_cells
        for workload in self.snapshot.state.workloads:
            status, fits = (cells.get(workload.key_of(kind) or "", (None,))[0] for kind in (STATUS, FITS))
            if fits == address and isinstance(look.value, bool):
                return look._replace(text="Yes" if look.value else "No", faulty=not look.value)
            if fits and status == address and self.snapshot.value(fits) is False:
                return look._replace(text="Does not fit", faulty=True)
        return look

    def abridged_name(self, row: int, width: int, measure: Callable[[str], int]) -> str:
        """A kernel's name for a column of that width, with what tells it from its neighbours."""
        if (row, width) not in self._abridged:
            names = self.snapshot.kernels.name
            others = set(names[self._neighbours(row)].tolist())
            self._abridged[row, width] = abridged(names[self.rows[row] - 1], others, lambda t: measure(t) <= width)
        return self._abridged[row, width]

    def _is_flagged(self, address: Address, spec: Spec, value: Value) -> bool:
        home = spec.home or address
        is_above = spec.style is Style.PERCENT and isinstance(value, float) and value > 1 + 1e-9
        return is_above or (home.sheet == MACHINES and self.snapshot.book.machines.is_estimate(home.row, home.column))

    def explanation(self, row: int, column: int) -> str:
        """What there is to say about a cell: its fault, its source, its row's remarks, or its whole text."""
        snapshot, address, look = self.snapshot, self.address(row, column), self.look(row, column)
        home = look.spec.home or address
        lines = [snapshot.fault(address)]
        if home.sheet == MACHINES:
            lines.append(snapshot.book.machines.source(home.row, home.column))
        if look.spec.use is Use.RESULT and self.name == KERNELS and address.row < self.sheet.rows:
            lines.append(snapshot.remarks(np.array([address.row - 1]))[0])
        elif look.spec.use is Use.RESULT and self.name == CALCULATOR:
            lines.append(snapshot.calculator_remarks)
        if look.pill and look.bound == "launch":
            lines.insert(0, f"The fixed cost of a launch is {self._launch_share(row):.0%} of its expected time.")
            lines.insert(1, f"At best it is {look.text}.")
        elif look.bar is not None and look.spec.style is not Style.PERCENT:
            share = as_number(look.value) / self._column_figure(_EXPECTED_TOTAL, np.nansum)
            lines.insert(0, f"{short_percent(share)} of the expected time of all kernels.")
        elif isinstance(look.value, float) and look.text != (whole := general(look.value)) and look.bar is None:
            unit = look.spec.unit.symbol if look.spec.unit else ""
            if self.name == SUMMARY and address.column == 1:
                unit = snapshot.text(address._replace(column=2))
            lines += [f"{whole} {unit}".strip()] * (unit != "%")
            lines += [look.spec.help] * (self.name != KERNELS and not any(lines[:-1]))
        elif isinstance(look.value, str) and len(look.value) > 12 and look.value not in lines:
            lines.insert(0, look.value[:2000])
        return "\n".join(line for line in lines if line) or ("" if self.name == KERNELS else look.spec.help)

    def entry(self, row: int, column: int) -> str:
        """What the formula bar shows."""
        address, look = self.address(row, column), self.look(row, column)
        cell = self.snapshot.book.cell(address)
        return look.text if cell is None else entry_text(cell, look.spec)

    def heading(self, column: int) -> Spec | None:
        """The spec of a column, on a sheet whose first row is shown as its header."""
        specs = getattr(self.sheet, "specs", None)
        spec: Spec | None = specs[self.columns[column]] if specs else None
        return spec

    def title(self, column: int) -> str:
        """What a column's header shows. Its unit is left out where the cells have theirs."""
        spec = self.heading(column)
        if spec is None or self.name != KERNELS:
            return spec.heading if spec else ""
        key = self.snapshot.book.kernels.keys[self.columns[column]]
        return _TITLES.get(key) or (spec.title if shows_unit(spec) else spec.heading)

    # Qt's interface.

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        return _EDITABLE_FLAGS if self.sheet.spec(*self.address(index.row(), index.column())[1:]).editable else _FLAGS

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if not index.isValid():
            return None
        place = index.row(), index.column()
        if role == _DISPLAY:
            return self.look(*place).text
        if role == _EDIT:
            return self.entry(*place)
        if role == _TOOLTIP:
            return tooltip(self.explanation(*place))
        if role == _SPOKEN:
            look = self.look(*place)
            return ", ".join(filter(None, [self.address(*place).local, look.spec.heading, look.text or "blank"]))
        return self.explanation(*place) if role == _DESCRIPTION else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != _HORIZONTAL:
            return str(self.rows[section] + 1) if role == _DISPLAY and 0 <= section < len(self.rows) else None
        if not 0 <= section < len(self.columns) or role not in (_DISPLAY, _TOOLTIP):
            return None
        spec = self.heading(section)
        if role == _TOOLTIP:
            return spec and tooltip(f"{spec.heading}\n{spec.help}\n{bare_number_hint(spec)}".strip())
        return spec.heading if spec else column_letters(self.columns[section])
