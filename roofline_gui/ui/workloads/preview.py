"""The rows and the summary that a workload would have, on the active machine."""

from collections.abc import Container, Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from roofline_gui.core.display import format_quantity, general, significant
from roofline_gui.core.precision import precision_label
from roofline_gui.core.units import Kind, UnitError, parse_unit
from roofline_gui.document.built.labels import in_groups
from roofline_gui.document.built.places import Places
from roofline_gui.document.cells import show
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.workloads import Workload
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.theme import current_theme
from roofline_gui.workloads.plan import HEAD_LINES

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Lines(QTreeWidget):
    def __init__(self, name: str, titles: Sequence[str], numeric: Container[int]) -> None:
        super().__init__()
        self._numeric = [column for column in range(len(titles)) if column in numeric]
        self.setAccessibleName(name)
        self.setHeaderLabels(titles)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for column in self._numeric:
            self.headerItem().setTextAlignment(column, _RIGHT)

    def fill(self, lines: Sequence[tuple[list[str], str]]) -> None:
        """Each line's texts and its note. The view stays where it was scrolled to."""
        while self.topLevelItemCount() > len(lines):
            self.takeTopLevelItem(len(lines))
        for row, (texts, note) in enumerate(lines):
            item = self.topLevelItem(row) or QTreeWidgetItem(self)
            for column, text in enumerate(texts):
                item.setText(column, text)
                item.setToolTip(column, tooltip(note))
            for column in self._numeric:
                item.setTextAlignment(column, _RIGHT)


class WorkloadPreview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline = plain_label(wrap=True)
        self.remarks = plain_label(wrap=True)
        self.kernels = Lines("Kernels", ("Kernel", "Count", "FLOP/B", "Time", "Verdict"), (1, 2, 3))
        self.facts = Lines("Summary", ("Summary", "Value", ""), (1,))
        bold = self.headline.font()
        bold.setBold(True)
        self.headline.setFont(bold)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.headline)
        layout.addWidget(self.kernels, 1)
        layout.addWidget(self.facts, 1)
        layout.addWidget(self.remarks)

    def show_fault(self, text: str) -> None:
        self._show(text, [], faulty=True)
        self.kernels.fill([])
        self.facts.fill([])

    def show_workload(self, snapshot: Snapshot, workload: Workload, remarks: Sequence[str]) -> None:
        rows = np.flatnonzero(in_groups(snapshot.kernels.group, workload.groups.values()))
        results, totals = snapshot.results, snapshot.totals_of(snapshot.results, rows)
        where = f"{snapshot.machine.name} at {precision_label(snapshot.precision)}"
        if totals.left_out:
            row = int(rows[snapshot.has_problem[rows].argmax()])
            self._show(f"It cannot all run on {where}", [snapshot.problem(row) or "", *remarks])
        elif not len(rows):
            self._show("None of its kernels is left in its group", remarks)
        else:
            self._show(f"At best {format_quantity(totals.time, Kind.TIME)} on {where}", remarks)
        columns = (
            snapshot.kernels.name[rows].tolist(),
            map(general, snapshot.kernels.launches[rows].tolist()),
            map(significant, results.intensity[rows].tolist()),
            (format_quantity(time, Kind.TIME) for time in results.total_time[rows].tolist()),
            results.verdict[rows].tolist(),
        )
        notes = snapshot.state.kernels["note"].texts({})[rows].tolist()
        self.kernels.fill(list(zip(map(list, zip(*columns, strict=True)), notes, strict=True)))
        values, lines = snapshot.facts(), Places(snapshot.book, workload).facts
        labels, notes = (snapshot.state.summary[key].texts({}).tolist() for key in ("label", "note"))
        self.facts.fill(
            [
                ([labels[lines[fact.kind]], _shown(value, fact.unit), ""], notes[lines[fact.kind]])
                for fact in workload.facts[HEAD_LINES:]
                if (value := values[fact.key]) is not None
            ]
        )

    def _show(self, headline: str, remarks: Sequence[str], faulty: bool = False) -> None:
        colours = self.palette()
        if faulty:
            colours.setColor(QPalette.ColorRole.WindowText, current_theme().fault_text)
        self.headline.setPalette(colours)
        self.headline.setText(headline)
        self.remarks.setText("\n".join(remarks))
        self.remarks.setVisible(bool(remarks))


def _shown(value: float | str | bool, unit: str) -> str:
    """A fact in base units, with the prefix that suits it."""
    if not isinstance(value, float):
        return ("Yes" if value else "No") if isinstance(value, bool) else value
    try:
        return format_quantity(value, parse_unit(unit).kind)
    except UnitError:
        return f"{show(value) if value.is_integer() else significant(value)} {unit}".rstrip()
