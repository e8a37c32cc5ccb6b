"""The answer that a workload would give on the active machine, and under it its rows and its summary."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QGridLayout,
    QHeaderView,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.analysis.cards.data import Card
from roofline_gui.analysis.cards.figures import table_cards
from roofline_gui.analysis.cards.verdict import table_verdict
from roofline_gui.core.display import format_quantity, general, significant
from roofline_gui.core.precision import precision_label
from roofline_gui.core.units import Kind, UnitError, parse_unit
from roofline_gui.document.built.labels import in_groups
from roofline_gui.document.built.places import Places
from roofline_gui.document.cells import show
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.workloads import Workload
from roofline_gui.ui.answers.card import CardView
from roofline_gui.ui.answers.lettering import scaled
from roofline_gui.ui.messages import for_window, plain_label, tooltip
from roofline_gui.ui.theme import current_theme
from roofline_gui.workloads.plan import HEAD_LINES

_FIGURES = 4
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Lines(QTreeWidget):
    def __init__(self, name: str, titles: Sequence[str], numeric: Container[int]) -> None:
        super().__init__()
        self._numeric = [column for column in range(len(titles)) if column in numeric]
        self.setAccessibleName(name)
        self.setHeaderLabels(titles)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setStyleSheet("QTreeView::item { padding: 2px 4px; }")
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
        self.fault, self.remarks = plain_label(wrap=True), plain_label(wrap=True)
        self.fault.setFont(scaled(self.font(), 1, True))
        self.cards = [CardView() for _ in range(1 + _FIGURES)]
        self.kernels = Lines("Kernels", ("Kernel", "Count", "FLOP/B", "At best", "Verdict"), (1, 2, 3))
        self.facts = Lines("Summary", ("Result", "Value", ""), (1,))
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Preview")
        for lines in (self.kernels, self.facts):
            self.tabs.addTab(lines, lines.accessibleName())
        answers = QGridLayout()
        answers.addWidget(self.cards[0], 0, 0, 1, 2)
        for index, view in enumerate(self.cards[1:], 2):
            answers.addWidget(view, *divmod(index, 2))
        for view in self.cards:
            view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            view.unsetCursor()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.fault)
        layout.addLayout(answers)
        layout.addWidget(self.remarks)
        layout.addWidget(self.tabs, 1)

    def show_fault(self, text: str) -> None:
        """Only its first line is the fault: the rest explains it."""
        fault, *remarks = text.split("\n")
        self._show([], remarks, fault)
        self.kernels.fill([])
        self.facts.fill([])

    def show_workload(self, snapshot: Snapshot, workload: Workload, remarks: Sequence[str]) -> None:
        rows, results = np.flatnonzero(in_groups(snapshot.kernels.group, workload.groups.values())), snapshot.results
        if snapshot.totals_of(results, rows).left_out:
            row = int(rows[snapshot.has_problem[rows].argmax()])
            where = f"{snapshot.machine.name} at {precision_label(snapshot.precision)}"
            self._show([], [snapshot.problem(row) or "", *remarks], f"Some of its kernels cannot run on {where}.")
        elif not len(rows):
            self._show([], remarks, "None of this workload's kernels is left in its group.")
        else:
            # Among several workloads, the cards would give one figure for each.
            state = snapshot.state
            alone = snapshot if len(state.workloads) == 1 else evaluate(replace(state, workloads=(workload,)))
            self._show([table_verdict(alone, None), *table_cards(alone, None)], remarks)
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

    def _show(self, cards: Sequence[Card], remarks: Sequence[str], fault: str = "") -> None:
        for view, card in zip(self.cards, cards, strict=False):
            view.show_card(card, None)
        for index, view in enumerate(self.cards):
            view.setVisible(index < len(cards))
        colours = self.palette()
        colours.setColor(QPalette.ColorRole.WindowText, current_theme().fault_text)
        self.fault.setPalette(colours)
        for label, text in ((self.fault, fault), (self.remarks, "\n".join(map(for_window, remarks)))):
            label.setText(text)
            label.setVisible(bool(text))


def _shown(value: float | str | bool, unit: str) -> str:
    """A fact in base units, with the prefix that suits it."""
    if not isinstance(value, float):
        return ("Yes" if value else "No") if isinstance(value, bool) else value
    try:
        return format_quantity(value, parse_unit(unit).kind)
    except UnitError:
        return f"{show(value) if value.is_integer() else significant(value)} {unit}".rstrip()
