"""The popup under a column's title, which filters the kernel table by that column's values or by bounds."""

from collections.abc import Callable
from itertools import compress, filterfalse, repeat
from operator import contains

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.core.units import NUMBER, UnitError, read_quantity
from roofline_gui.document.cells import Spec, entry_text
from roofline_gui.document.kernel_view import Distinct
from roofline_gui.document.views import ColumnFilter
from roofline_gui.ui.grid.cell_text import in_table
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.theme import current_theme

_MOST_LISTED = 500
_BUTTON = QDialogButtonBox.StandardButton


class FilterPopup(QDialog):
    def __init__(
        self, parent: QWidget, spec: Spec, found: Distinct, now: ColumnFilter, chosen: Callable[[ColumnFilter], None]
    ) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAccessibleName(f"Filter by {spec.title}")
        fill, line = current_theme().card.name(), current_theme().muted_text.name()
        self.setStyleSheet(f"QDialog {{ background: {fill}; border: 1px solid {line} }}")
        self._spec, self._chosen, self._texts = spec, chosen, found.texts
        self._unticked = set() if now.values is None else set(found.texts).difference(now.values)
        self._found, self._matching = found, found.texts
        self.least, self.most, self.search = QLineEdit(), QLineEdit(), QLineEdit()
        self.every, self.values, self.note = QCheckBox("Select &all"), QListWidget(), plain_label(wrap=True)
        self.note.setProperty("muted", True)
        layout, bounds = QVBoxLayout(self), QFormLayout()
        title = plain_label(f"Filter by {spec.title}")
        title.setStyleSheet("font-weight: 600")
        layout.addWidget(title)
        if found.has_numbers:
            for label, field, bound in ("At &least", self.least, now.least), ("At &most", self.most, now.most):
                field.setText(entry_text(bound, spec))
                field.setAccessibleName(label.replace("&", ""))
                field.setPlaceholderText(spec.unit.symbol if spec.unit else "")
                bounds.addRow(label, field)
            layout.addLayout(bounds)
        if found.texts:
            self.search.setPlaceholderText("Search")
            self.search.setAccessibleName("Search the values")
            self.values.setAccessibleName("Values to show")
            self.values.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.values.setTextElideMode(Qt.TextElideMode.ElideMiddle)
            for widget in (self.search, self.every, self.values):
                layout.addWidget(widget)
        buttons = QDialogButtonBox(_BUTTON.Ok | _BUTTON.Cancel)
        self.clear = buttons.addButton("&Clear", QDialogButtonBox.ButtonRole.ResetRole)
        self.clear.setEnabled(now != ColumnFilter())
        layout.addWidget(self.note)
        layout.addWidget(buttons)
        buttons.accepted.connect(self._accept)
        buttons.rejected.connect(self.close)
        self.clear.clicked.connect(lambda: self._finish(ColumnFilter()))
        self.search.textChanged.connect(self._list)
        self.every.clicked.connect(self._tick_all)
        self.values.itemChanged.connect(self._tick)
        self._list()
        self.values.setFixedHeight(min(len(found.texts), 8) * self.values.sizeHintForRow(0) + 8)
        self._first = self.least if found.has_numbers else self.search

    def open_at(self, point: QPoint) -> None:
        self.adjustSize()
        room = self.screen().availableGeometry()
        self.move(min(point.x(), room.right() - self.width()), min(point.y(), room.bottom() - self.height()))
        self.show()
        self._first.setFocus()

    def _say(self, text: str) -> None:
        self.note.setText(text)
        self.note.setVisible(bool(text))

    def _list(self) -> None:
        wanted = self.search.text().strip().casefold()
        holds = map(contains, self._found.folded, repeat(wanted))
        self._matching = list(compress(self._texts, holds)) if wanted else self._texts
        self.values.clear()
        size = QSize(0, self.fontMetrics().height() + 6)
        for text in self._matching[:_MOST_LISTED]:
            number = self._found.numbers.get(text)
            item = QListWidgetItem(in_table(self._spec, number) or text[:200] or "(blank)")
            item.setCheckState(Qt.CheckState.Unchecked if text in self._unticked else Qt.CheckState.Checked)
            item.setSizeHint(size)
            self.values.addItem(item)
        self.values.setCurrentRow(0)
        self._show_all_ticked()
        more = len(self._matching) - _MOST_LISTED
        self._say(f"{more:,} more are not listed. Search for them." if more > 0 else "")

    def _tick(self, item: QListWidgetItem) -> None:
        text = self._matching[self.values.row(item)]
        self._unticked.discard(text) if item.checkState() == Qt.CheckState.Checked else self._unticked.add(text)
        self._show_all_ticked()

    def _show_all_ticked(self) -> None:
        self.every.setChecked(not self._unticked or self._unticked.isdisjoint(self._matching))

    def _tick_all(self, ticked: bool) -> None:
        (self._unticked.difference_update if ticked else self._unticked.update)(self._matching)
        self._list()

    def _bound(self, line: QLineEdit) -> float | None:
        return read_quantity(text, self._spec.unit or NUMBER)[0] if (text := line.text().strip()) else None

    def _accept(self) -> None:
        """As in Excel, a search keeps only what it has found."""
        try:
            least, most = self._bound(self.least), self._bound(self.most)
        except UnitError as error:
            self._say(f"The bound cannot be read: {error}.")
            return
        values = tuple(filterfalse(self._unticked.__contains__, self._matching))
        if least is not None and most is not None and least > most:
            self._say("The least is more than the most.")
        elif self._texts and not values:
            self._say("Tick at least one value.")
        else:
            self._finish(ColumnFilter(values if len(values) < len(self._texts) else None, least, most))

    def _finish(self, wanted: ColumnFilter) -> None:
        self.close()
        self._chosen(wanted)
