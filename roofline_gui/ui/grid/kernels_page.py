"""The Kernels tab: the table with its filter, its totals and its link to the chart."""

from collections.abc import Hashable, Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from roofline_gui.core.kernels import Mask, Rows
from roofline_gui.document import kernel_view
from roofline_gui.document.state import KERNELS
from roofline_gui.document.totals_line import totals_line
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Action, Menu, fill_menu
from roofline_gui.ui.grid.editing import Editing
from roofline_gui.ui.grid.filter_bar import FilterBar
from roofline_gui.ui.grid.kernel_columns import ColumnChoice
from roofline_gui.ui.grid.page import SheetPage
from roofline_gui.ui.grid.selection import Part, Selection
from roofline_gui.ui.grid.subtotals import SubtotalView
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.session import Session
from roofline_gui.ui.tasks import attempt

_NONE: Rows = np.empty(0, np.intp)
_EMPTY_HINT = "Type a kernel's name, GFLOP and GB in row 2, paste a table, or use File > Import or Insert > Workload."
_WIDTHS: dict[Hashable, tuple[float, float]] = {
    "name": (16, 25),
    "flops": (9, 9),
    "bytes.memory": (9, 9),
    "time": (8.4, 8.4),
    "count": (5.4, 10),
    "precision": (7.6, 11),
    "group": (8.8, 13),
    "operation": (11, 13),
    "payload": (9, 9),
    "devices": (6.6, 6.6),
    "stride": (5.6, 5.6),
    "note": (14, 14),
    "result.verdict": (21.6, 25),
    "result.remarks": (70, 70),
}


class KernelsPage(SheetPage):
    name = KERNELS
    frozen = True

    def __init__(self, session: Session, editing: Editing, edit_menu: Menu) -> None:
        super().__init__(session, editing, edit_menu)
        self.columns = ColumnChoice(session, self._columns_changed)
        self._sort: tuple[str, bool] | None = None
        self._labels: kernel_view.Labels | None = None
        self._order: Rows | None = None
        """The table's rows as sorted; None for their own order."""
        self._ids = session.state.kernels.ids
        self._arranged_for: tuple[object, ...] = ()
        self._natural: Rows = _NONE
        menu = QMenu(self)
        fill_menu(menu, self.columns.menu())
        self.filter = FilterBar(menu)
        self.subtotals = SubtotalView()
        self.totals = plain_label(wrap=True)
        self.totals.setAccessibleName("Totals")
        self.totals.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.stack.insertWidget(0, self.filter)
        self.stack.addWidget(self.subtotals)
        self.stack.addWidget(self.totals)
        self.grid.titles.sortable = True
        self.grid.titles.title_clicked.connect(self._cycle_sort)
        self.filter.changed.connect(self.rearrange)
        self.filter.text.returnPressed.connect(self.grid.setFocus)
        self.filter.subtotals.toggled.connect(lambda: self.refresh())
        self.grid.selected.connect(self._share_selection)
        self.grid.escaped.connect(lambda: session.select(_NONE, by=self))
        session.selection_changed.connect(self._take_selection)

    # Sorting and filtering.

    def start_afresh(self) -> None:
        super().start_afresh()
        self.grid.sticky = None
        self.columns.reset()
        self.filter.clear()
        self._sort = self._order = None
        self._ids = self.session.state.kernels.ids

    def document_changed(self) -> None:
        """As in Excel, rows hold still while they are being edited. A change made elsewhere sorts and filters again."""
        results, ids = self.session.snapshot.results, self.session.state.kernels.ids
        if self._order is not None and ids is not self._ids:
            self._order = _carried_over(self._order, self._ids, ids)
        self._ids = ids
        edited_here = self.isVisible() and self._arranged_for[:1] != (results.kernels,)
        if self._arranged_for != (results.kernels, results) and not edited_here:
            self._arrange(resort=self._arranged_for[:1] != (results.kernels,) or self._sorted_by_result)
        self._arranged_for = results.kernels, results
        super().document_changed()

    @property
    def _sorted_by_result(self) -> bool:
        return self._sort is not None and self._sort[0] not in self.session.snapshot.book.kernels.inputs

    @property
    def labels(self) -> kernel_view.Labels:
        snapshot = self.session.snapshot
        self._labels = self._labels.of(snapshot) if self._labels else kernel_view.Labels(snapshot)
        return self._labels

    def _arrange(self, resort: bool) -> None:
        snapshot, wanted = self.session.snapshot, self.filter.wanted
        if self._sort and self._sort[0] not in snapshot.book.kernels.index:
            self._sort = None
        if resort or self._sort is None:
            self._order = kernel_view.sorted_rows(snapshot, *self._sort) if self._sort else None
        self.session.set_visible(
            None if wanted == kernel_view.Filter() else kernel_view.passing(snapshot, self.labels, wanted)
        )

    def rearrange(self) -> None:
        self.session.committing.emit()
        self._arrange(resort=False)
        self.refresh()
        self.grid.redraw()
        visible, selected = self.session.visible, self.session.selected
        self.session.select(selected if visible is None else selected[visible[selected]], by=self)
        if len(self.session.selected) == 1:
            place = self.grid.cells.place(self.grid.address._replace(row=int(self.session.selected[0]) + 1))
            self.grid.select(Selection.of(place or self.grid.selection.active), quietly=True)
        elif len(self.session.selected) < len(self.grid.cells.rows) - 1:
            self._take_selection(None)

    def sort(self, key: str | None, descending: bool = False) -> None:
        snapshot = self.session.settled()
        order = attempt(self, "Sorting…", lambda _: kernel_view.sorted_rows(snapshot, key, descending)) if key else None
        self._sort, self._order = (key, descending) if key and order is not None else None, order
        self.rearrange()

    def _cycle_sort(self, shown: int) -> None:
        key = self._key(self.grid.cells.columns[shown])
        self.sort(None if self._sort == (key, True) else key, descending=self._sort == (key, False))

    def clear_filter(self) -> None:
        self.filter.clear()
        self.rearrange()

    # What is shown.

    def _key(self, column: int) -> str:
        return self.session.snapshot.book.kernels.keys[column]

    def column_key(self, column: int) -> Hashable:
        return self._key(column)

    def width_range(self, key: Hashable) -> tuple[float, float]:
        return _WIDTHS.get(key, (9, 24))

    def shown_columns(self) -> Sequence[int]:
        return [index for key, index in self.session.snapshot.book.kernels.index.items() if self.columns.is_shown(key)]

    def shown_rows(self) -> Rows:
        count, visible = len(self.session.state.kernels), self.session.visible
        if self._order is None and visible is None:
            self._natural = self._natural if len(self._natural) == count + 1 else np.arange(1, count + 2)
            return self._natural
        rows = np.arange(count) if self._order is None else self._order
        return np.append((rows if visible is None else rows[visible[rows]]) + 1, count + 1)

    def refresh(self) -> None:
        super().refresh()
        snapshot, visible, model = self.session.snapshot, self.session.visible, self.grid.cells
        shown = [self._key(column) for column in model.columns]
        self.grid.sticky = shown.index("result.verdict") if "result.verdict" in shown else None
        self.grid.titles.sorted_by = (
            (shown.index(self._sort[0]), self._sort[1]) if self._sort and self._sort[0] in shown else None
        )
        self.filter.group.offer(self.labels.groups)
        present = np.flatnonzero(np.bincount(snapshot.results.verdict_code))
        self.filter.verdict.offer(
            [verdict for code in present.tolist() if (verdict := snapshot.results.verdicts[code])]
        )
        self.totals.setText(_EMPTY_HINT if snapshot.on_calculator else totals_line(snapshot, _rows(visible)))
        self.subtotals.setVisible(self.filter.subtotals.isChecked())
        if self.filter.subtotals.isChecked():
            self.subtotals.show_subtotals(kernel_view.subtotals(snapshot, self.labels, visible))

    def _columns_changed(self, key: str | None) -> None:
        self.refresh()
        if key in (index := self.session.snapshot.book.kernels.index):
            self.session.revealing.emit(self.grid.address._replace(column=index[key]))

    def reveal(self, address: Address) -> bool:
        """A filter or a hidden column gives way."""
        sheet, visible = self.session.snapshot.book.kernels, self.session.visible
        if address.column < sheet.columns and not self.columns.is_shown(self._key(address.column)):
            self.columns.chosen[self._key(address.column)] = self._stale = True
        if visible is not None and 0 < address.row < sheet.rows and not visible[address.row - 1]:
            self.clear_filter()
        return super().reveal(address._replace(row=max(address.row, 1)))

    # The selection, which the chart and the verdict share.

    def _share_selection(self) -> None:
        rows = self.grid.cells.rows[self.grid.selection.rows()] - 1
        self.session.select(np.sort(rows[rows < len(self.session.state.kernels)]), by=self)

    def _take_selection(self, by: object) -> None:
        if by is self:
            return
        self.catch_up()
        grid, chosen = self.grid, np.zeros(len(self.session.state.kernels) + 2, bool)
        chosen[self.session.selected + 1] = True
        rows = np.flatnonzero(chosen[grid.cells.rows])
        if len(rows):
            active, part = (int(rows[0]), grid.selection.active[1]), Part(rows, range(len(grid.cells.columns)))
            grid.select(Selection(active, part.last, (part,)), show=active, quietly=True)
        else:
            grid.select(Selection.of(grid.selection.active), quietly=True)

    # Commands.

    def sort_menu(self) -> Menu:
        def by_active(descending: bool) -> None:
            self.sort(self._key(self.grid.address.column), descending)

        return [
            Action("Sort &Ascending", lambda: by_active(False)),
            Action("Sort D&escending", lambda: by_active(True)),
            Action("Ori&ginal Order", lambda: self.sort(None), enabled=lambda: self._sort is not None),
        ]

    def cell_menu(self, address: Address) -> Menu:
        selected = [self._key(column) for block in self.grid.blocks() for column in block.columns]
        columns = self.columns.column_menu(self._key(address.column), selected)
        return [*self.sort_menu(), None, *columns, Action("Co&lumns", children=self.columns.menu)]


def _rows(mask: Mask | None) -> Rows | None:
    return None if mask is None else np.flatnonzero(mask)


def _carried_over(order: Rows, old_ids: Rows, new_ids: Rows) -> Rows:
    """A sorted order after rows have come and gone. New rows go last."""
    places = np.full(max(old_ids.max(initial=0), new_ids.max(initial=0)) + 1, -1)
    places[new_ids] = np.arange(len(new_ids))
    kept = places[old_ids[order]]
    places[old_ids] = -1
    return np.append(kept[kept >= 0], np.sort(places[places >= 0]))
