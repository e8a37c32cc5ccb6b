"""The controls above the kernel table."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QToolButton, QWidget

from roofline_gui.document.opening_view import VERDICT
from roofline_gui.document.views import ColumnFilter, View
from roofline_gui.ui.icons import IconButton

_MOST_CHOICES = 2_000


class _Choice(QComboBox):
    """Its first item lets everything through."""

    def __init__(self, everything: str, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumContentsLength(10)
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.addItem(everything)
        self._choices: list[str] = []

    @property
    def wanted(self) -> ColumnFilter:
        return ColumnFilter((self._choices[self.currentIndex() - 1],) if self.currentIndex() > 0 else None)

    def offer(self, choices: Sequence[str], wanted: ColumnFilter | None) -> None:
        """What is chosen stays on offer, even where no row has it any more."""
        chosen = wanted.values if wanted and wanted.values and len(wanted.values) == 1 else ()
        choices = list(dict.fromkeys([*choices[:_MOST_CHOICES], *chosen]))
        is_several = wanted is not None and not chosen
        self.blockSignals(True)
        self.setPlaceholderText("Several" if is_several else "")
        if choices != self._choices:
            self.model().removeRows(1, len(self._choices))
            self._choices = choices
            self.addItems([choice or "(none)" for choice in choices])
            self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 500))
        self.setCurrentIndex(choices.index(chosen[0]) + 1 if chosen else -is_several)
        self.blockSignals(False)


class FilterBar(QWidget):
    """It is out of sight until it is asked for, or the view has a filter."""

    searched = Signal(str)
    chosen = Signal(str, object)
    """With a column's key and its `ColumnFilter`."""

    def __init__(self) -> None:
        super().__init__()
        self.text = QLineEdit()
        self.text.setPlaceholderText("Filter by name")
        self.text.setAccessibleName("Filter by name")
        self.text.setClearButtonEnabled(True)
        for button in self.text.findChildren(QToolButton):
            button.setAccessibleName("Clear the filter's text")
        self.group = _Choice("All groups", "Filter by group")
        self.verdict = _Choice("All verdicts", "Filter by verdict")
        self.subtotals = QToolButton()
        self.subtotals.setText("Subtotals")
        self.subtotals.setCheckable(True)
        self.subtotals.setAccessibleName("Show subtotals by group")
        self.close_button = IconButton("close", "Clear and close the filter")
        layout = QHBoxLayout(self)
        layout.setSpacing(6)
        layout.setContentsMargins(8, 4, 6, 4)
        for widget, stretch in (self.text, 4), (self.group, 3), (self.verdict, 5):
            layout.addWidget(widget, stretch)
        layout.addWidget(self.subtotals)
        layout.addWidget(self.close_button)
        self.text.textChanged.connect(lambda text: self.searched.emit(text.strip()))
        self.group.currentIndexChanged.connect(lambda: self.chosen.emit("group", self.group.wanted))
        self.verdict.currentIndexChanged.connect(lambda: self.chosen.emit(VERDICT, self.verdict.wanted))
        self.hide()

    def show_view(self, view: View, groups: Sequence[str], verdicts: Sequence[str]) -> None:
        if self.text.text().strip() != view.search:
            self.blockSignals(True)
            self.text.setText(view.search)
            self.blockSignals(False)
        self.group.offer(groups, view.filters.get("group"))
        self.verdict.offer(verdicts, view.filters.get(VERDICT))
