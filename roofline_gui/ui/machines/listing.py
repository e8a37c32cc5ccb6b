"""A list of machines, grouped by vendor, under a box that searches it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from roofline_gui.core.display import counted
from roofline_gui.core.machine import EXAMPLE_MACHINE, MEMORY, Machine
from roofline_gui.formats.machine_text import headline
from roofline_gui.formats.presets import Presets, sustained_words, with_sustained_figures
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.theme import current_theme

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class ListedMachine(NamedTuple):
    group: str
    text: str
    machine: Machine
    column: int | None = None
    """Where it is on the Machines sheet; None for a preset."""
    sustained: bool = False


def preset_choices(presets: Presets) -> Iterator[ListedMachine]:
    grouped = [("My presets", machine) for machine in presets.own]
    grouped += [(machine.vendor, machine) for machine in presets.built_in]
    for group, machine in (*grouped, ("To start from", EXAMPLE_MACHINE)):
        yield ListedMachine(group, machine.name, machine)
        if machine.achieved:
            text = f"      with sustained {sustained_words(machine)}"
            yield ListedMachine(group, text, with_sustained_figures(machine), sustained=True)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _fit(choice: ListedMachine, typed: list[str]) -> tuple[int, bool, bool, bool, float] | None:
    """None where a word is missing. Whole words beat parts, so that h20 finds the H20 before the GH200.

    Of several variants, the one on a board of many comes before the cards: h100 is the SXM, and not the NVL.
    """
    machine = choice.machine
    words = _words(f"{machine.name} {machine.id} {machine.vendor} {machine.kind}")
    if not all(word in "".join(words) for word in typed):
        return None
    score = sum((word in words) + any(each.startswith(word) for each in words) for word in typed)
    bandwidth = machine.tiers[MEMORY].bandwidth if MEMORY in machine.tiers else 0.0
    return score, not choice.sustained, choice.column is not None, machine.domain is not None, bandwidth


class MachineList(QWidget):
    chosen = Signal(object)
    """With a `ListedMachine`, on Enter or a click. Never where there are ticks."""

    def __init__(self, choices: Sequence[ListedMachine], problems: Sequence[str] = (), ticks: bool = False) -> None:
        super().__init__()
        self._ticks = ticks
        self.ticked: list[ListedMachine] = []
        """In the order of ticking, since the first becomes the baseline of a new comparison."""
        self.search = QLineEdit(placeholderText="Search: h100, amd, cpu…", clearButtonEnabled=True)
        self.search.setAccessibleName("Search machines")
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setAccessibleName("Machines")
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.setItemsExpandable(False)
        self.tree.setIndentation(10)
        self.tree.setAllColumnsShowFocus(True)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.footer = plain_label(wrap=True)
        self._legend = "\n".join(["Dense peak and memory bandwidth. ~ marks an estimate.", *problems[:3]])
        if problems[3:]:
            self._legend += f"\n{counted(len(problems) - 3, 'more preset')} could not be read either."
        self.rows = self._filled(choices)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.search, self.tree, self.footer):
            layout.addWidget(widget)
        self.search.textChanged.connect(self._filter)
        self.search.installEventFilter(self)
        self.tree.installEventFilter(self)
        if ticks:
            self.tree.itemChanged.connect(self._tick)
        else:
            self.tree.itemClicked.connect(self._choose)
        self.setFocusProxy(self.search)
        self._filter()

    def _filled(self, choices: Sequence[ListedMachine]) -> list[tuple[QTreeWidgetItem, ListedMachine]]:
        groups, rows, muted = dict[str, QTreeWidgetItem](), [], current_theme().muted_text
        bold = self.font()
        bold.setBold(True)
        for choice in choices:
            if choice.group not in groups:
                groups[choice.group] = group = QTreeWidgetItem(self.tree, [choice.group])
                group.setFlags(Qt.ItemFlag.ItemIsEnabled)
                group.setFont(0, bold)
                group.setForeground(0, muted)
            item = QTreeWidgetItem(groups[choice.group], [choice.text, headline(choice.machine)])
            item.setData(0, Qt.ItemDataRole.AccessibleTextRole, f"{choice.machine.name}, {item.text(1)}")
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setToolTip(0, tooltip(f"{choice.machine.name}\n{choice.machine.note}".strip()))
            item.setSizeHint(0, QSize(0, self.fontMetrics().lineSpacing() * 7 // 5))
            if self._ticks:
                item.setCheckState(0, Qt.CheckState.Unchecked)
            rows.append((item, choice))
        self.tree.expandAll()
        return rows

    def _filter(self) -> None:
        typed = _words(self.search.text())
        fits = [(item, _fit(choice, typed)) for item, choice in self.rows]
        for item, fit in fits:
            item.setHidden(fit is None)
        for group in filter(None, map(self.tree.topLevelItem, range(self.tree.topLevelItemCount()))):
            group.setHidden(all(item.isHidden() for item, _ in fits if item.parent() is group))
        found = [(item, fit) for item, fit in fits if fit]
        if found:
            self.tree.setCurrentItem(max(found, key=lambda pair: pair[1])[0] if typed else found[0][0])
        self.footer.setText(self._legend if found else "No machine matches. You can type any on the Machines sheet.")

    def show_column(self, column: int) -> None:
        self.tree.setCurrentItem(next(item for item, choice in self.rows if choice.column == column))

    def _choice(self, item: QTreeWidgetItem | None) -> ListedMachine | None:
        return next((choice for row, choice in self.rows if row is item and not row.isHidden()), None)

    @property
    def current(self) -> ListedMachine | None:
        return self._choice(self.tree.currentItem())

    def _tick(self) -> None:
        now = [choice for item, choice in self.rows if item.checkState(0) == Qt.CheckState.Checked]
        self.ticked = [each for each in self.ticked if each in now] + [each for each in now if each not in self.ticked]

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if choice := self._choice(item):
            self.chosen.emit(choice)

    def _move(self, event: QKeyEvent) -> None:
        """Like the list's own keys, but never onto a heading."""
        shown = [item for item, _ in self.rows if not item.isHidden()]
        at = next((index for index, item in enumerate(shown) if item is self.tree.currentItem()), 0)
        step = dict(zip(_LIST_KEYS, (-1, 1, -10, 10), strict=True))[Qt.Key(event.key())]
        if shown:
            self.tree.setCurrentItem(shown[max(0, min(len(shown) - 1, at + step))])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in _LIST_KEYS and self._ticks and watched is self.search:
            self.tree.setFocus()
        elif event.key() in _LIST_KEYS:
            self._move(event)
        elif event.key() in _ENTER_KEYS and not self._ticks:
            self._choose(self.tree.currentItem())
        elif watched is self.tree and starts_search(event):
            self.search.setFocus()
            if self._ticks:
                self.search.selectAll()
            QApplication.sendEvent(self.search, event)
        else:
            return False
        return True


def starts_search(event: QKeyEvent) -> bool:
    commands = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
    return event.text().isalnum() and not event.modifiers() & commands
