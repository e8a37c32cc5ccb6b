"""A read-mostly table of a `Grid`, whose cells can be selected and copied."""

import csv
import io
import textwrap
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelectionModel,
    QItemSelectionRange,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QGuiApplication, QKeyEvent, QKeySequence, QPainter, QPainterPath, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from roofline_gui.analysis.grids import Entry, Grid, Tone
from roofline_gui.chart.palette import bound_colour
from roofline_gui.core.kernels import Rows
from roofline_gui.document.clipboard_text import outgoing
from roofline_gui.document.progress import Progress
from roofline_gui.ui.messages import tooltip
from roofline_gui.ui.tasks import attempt
from roofline_gui.ui.theme import current_theme

Index = QModelIndex | QPersistentModelIndex

EMPTY = Grid.of([], [])

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_DISPLAY, _EDIT, _TIP, _ALIGN = _Role.DisplayRole, _Role.EditRole, _Role.ToolTipRole, _Role.TextAlignmentRole
_FONT, _INK, _FILL = _Role.FontRole, _Role.ForegroundRole, _Role.BackgroundRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_SELECTABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _SELECTABLE | Qt.ItemFlag.ItemIsEditable
_OWN_KEYS = (QKeySequence.StandardKey.Copy, QKeySequence.StandardKey.SelectAll, QKeySequence.StandardKey.Delete)
_WIDEST, _NARROWEST, _ROOMY = 340, 200, 190


class GridModel(QAbstractTableModel):
    typed = Signal(int, int, str)
    """Into the input at that row and column."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.grid = EMPTY
        self.header_letters = 18
        """A longer header goes on to another line."""

    def show(self, grid: Grid) -> None:
        """The selection stays where the shape does."""
        if (grid.rows, len(grid.headers)) != (self.grid.rows, len(self.grid.headers)):
            self.beginResetModel()
            self.grid = grid
            self.endResetModel()
            return
        self.grid = grid
        if grid.headers:
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(grid.headers) - 1)
        if grid.rows:
            self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, grid.rows - 1)
            self.dataChanged.emit(self.index(0, 0), self.index(grid.rows - 1, len(grid.headers) - 1))

    def entry(self, index: Index) -> Entry:
        return self.grid.entry(index.row(), index.column())

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.grid.rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.grid.headers)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        return _SELECTABLE if self.entry(index).typed is None else _EDITABLE

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return self.data(self.index(section, 0), role) if role in (_DISPLAY, _TIP) else None
        if section >= len(self.grid.headers):
            return None
        title = self.grid.headers[section]
        if role == _DISPLAY:
            return textwrap.fill(title, self.header_letters, max_lines=5, placeholder="…")
        if role == _ALIGN:
            return _LEFT if section in self.grid.left else _RIGHT
        return tooltip(title) if role == _TIP else None

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if not index.isValid() or role not in (_DISPLAY, _EDIT, _TIP, _ALIGN, _FONT, _INK, _FILL):
            return None
        if role == _ALIGN:
            return _LEFT if index.column() in self.grid.left else _RIGHT
        entry = self.entry(index)
        if role in (_DISPLAY, _EDIT):
            return entry.text if role == _DISPLAY or entry.typed is None else entry.typed
        if role == _TIP:
            return tooltip(entry.help if entry.help.startswith(entry.text) else f"{entry.text}\n{entry.help}".strip())
        if role == _FONT and entry.tone in (Tone.BEST, Tone.FLIP):
            font = QFont()
            font.setBold(True)
            return font
        theme = current_theme()
        if role == _INK and entry.tone is Tone.BEST:
            return theme.good_text
        if role == _FILL:
            return (
                theme.input_fill if entry.typed is not None else theme.heading_fill if entry.tone is Tone.FLIP else None
            )
        if role != _INK:
            return None
        ink = {Tone.FAULT: theme.fault_text, Tone.MUTED: theme.muted_text, Tone.INPUT: theme.input_text}.get(entry.tone)
        return QColor(bound_colour(entry.bound, theme.dark)) if ink is None and entry.bound and not entry.bar else ink

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if not index.isValid() or role != _EDIT or self.entry(index).typed in (None, value):
            return False
        self.typed.emit(index.row(), index.column(), str(value))
        return True


class _Bars(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model = index.model()
        assert isinstance(model, GridModel)
        entry = model.entry(index)
        if entry.bar > 0:
            bar = option.rect.adjusted(8, 4, -2, -5)
            bar.setWidth(max(1, round(bar.width() * min(1.0, entry.bar))))
            colour = QColor(bound_colour(entry.bound, current_theme().dark))
            colour.setAlphaF(0.25)
            rounded = QPainterPath()
            rounded.addRoundedRect(bar, 3, 3)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillPath(rounded, colour)
        super().paint(painter, option, index)
        painter.fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), current_theme().border)


class GridView(QTableView):
    def __init__(self, name: str, frozen: bool = False) -> None:
        """A `frozen` first column is shown as the rows' header, which stays in view as the others scroll."""
        super().__init__()
        self._frozen = frozen
        self.setAccessibleName(name)
        self.source = GridModel(self)
        self.setModel(self.source)
        self.setItemDelegate(_Bars(self))
        self.setWordWrap(False)
        self.setShowGrid(False)
        self.setProperty("bare", True)
        self.setStyleSheet("QHeaderView { background: transparent; } QTableView::item { padding: 0 3px; }")
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.setVisible(frozen)
        rows.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 9)
        columns.setResizeContentsPrecision(60)
        # With the view's selection model, a header asks about every selected cell on each repaint.
        for header in (rows, columns):
            header.setSelectionModel(QItemSelectionModel(self.source, header))

    def show_grid(self, grid: Grid) -> None:
        self.source.show(grid)
        if self._frozen:
            titles = (grid.entry(row, 0).text for row in range(min(grid.rows, 60)))
            widest = max(map(self.fontMetrics().horizontalAdvance, titles), default=0)
            self.verticalHeader().setFixedWidth(min(widest + 18, _WIDEST * 3 // 4))
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if (self._frozen or self.source.grid.spare) and event.size().width() != event.oldSize().width():
            self._fit_columns()

    def _fit_columns(self) -> None:
        grid = self.source.grid
        for column in range(len(grid.headers)):
            self.setColumnHidden(column, self._frozen and column == 0)
        self.resizeColumnsToContents()
        room = self.width() - self.verticalScrollBar().sizeHint().width() - 2 * self.frameWidth()
        if self._frozen and (count := len(grid.headers) - 1) > 0:
            # Machines that stand side by side share the room that is left over.
            spare = room - self.verticalHeader().maximumWidth() - self.horizontalHeader().length()
            for column in range(1, 1 + count):
                width = self.columnWidth(column)
                self.setColumnWidth(column, max(width, min(width + spare // count, _ROOMY)))
        for column in range(len(grid.headers)):
            self.setColumnWidth(column, min(self.columnWidth(column) + (0 if self._frozen else 8), _WIDEST))
        for column in grid.spare:
            self.setColumnHidden(column, self.horizontalHeader().length() > room)
        # The first column of words gives way, so that the figures stay in view.
        for column in () if self._frozen else grid.left[:1]:
            width, excess = self.columnWidth(column), max(0, self.horizontalHeader().length() - room)
            self.setColumnWidth(column, max(width - excess, min(width, _NARROWEST)))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if dx:
            # At the far end Qt scrolls the first column half out, which would show figures without their first digits.
            self.horizontalHeader().setOffsetToSectionPosition(self.horizontalScrollBar().value())
            self.viewport().update()

    def _spans(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(index) for index in range(selection.count())]

    def selected_rows(self) -> Rows:
        selected = np.zeros(self.source.grid.rows, bool)
        for span in self._spans():
            selected[span.top() : span.bottom() + 1] = True
        return np.flatnonzero(selected)

    def commit(self) -> None:
        """Take what is being typed."""
        if editor := self.indexWidget(self.currentIndex()):
            self.commitData(editor)

    def event(self, event: QEvent) -> bool:
        # The window's Edit menu has the same keys, for the other sheets.
        overridable = event.type() == QEvent.Type.ShortcutOverride
        if overridable and isinstance(event, QKeyEvent) and any(map(event.matches, _OWN_KEYS)):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Delete):
            self.source.setData(self.currentIndex(), "")
        else:
            super().keyPressEvent(event)

    def copy(self) -> None:
        """The selected rows and columns as tab-separated text. Whole columns come with their headers."""
        grid, rows = self.source.grid, self.selected_rows().tolist()
        columns = sorted({column for span in self._spans() for column in range(span.left(), span.right() + 1)})
        if self._frozen and len(rows) * len(columns) > 1:
            columns = sorted({0, *columns})
        if rows and (text := attempt(self, "Copying…", partial(_tab_separated, grid, rows, columns))) is not None:
            QGuiApplication.clipboard().setText(text)


def _tab_separated(grid: Grid, rows: list[int], columns: list[int], progress: Progress) -> str:
    text = io.StringIO()
    writer = csv.writer(text, dialect="excel-tab", lineterminator="\n")
    if len(rows) == grid.rows and len(rows) * len(columns) > 1:
        writer.writerow(outgoing(grid.headers[column]) for column in columns)
    for done, row in enumerate(rows):
        progress(done / len(rows))
        writer.writerow(outgoing(grid.entry(row, column).text) for column in columns)
    return text.getvalue()
