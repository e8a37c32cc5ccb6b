"""Choosing which columns the kernel table shows, and adding the user's own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from roofline_gui.core.fields import field_key
from roofline_gui.document import opening_view, structure
from roofline_gui.document.column_edits import column_order, insert_columns
from roofline_gui.document.input_columns import COLLECTIVE, OWN, input_spec, possible_inputs
from roofline_gui.document.sheets.kernels import REMARKS, KernelSheet
from roofline_gui.document.state import KERNELS, State
from roofline_gui.document.views import View
from roofline_gui.ui.actions import Action, Menu, literal
from roofline_gui.ui.grid.lines import ask_title
from roofline_gui.ui.session import Session

_WIDTHS = {
    "name": (14.0, 34.0),
    "flops": (10.8, 10.8),
    "bytes.memory": (8.2, 8.2),
    "time": (8.8, 8.8),
    "count": (5.8, 11.0),
    "precision": (8.4, 11.0),
    "group": (6.4, 12.6),
    "operation": (11.0, 15.0),
    "note": (14.0, 30.0),
    "result.intensity": (7.0, 7.0),
    "result.time": (7.8, 7.8),
    "result.before": (8.8, 8.8),
    "result.gain": (7.4, 7.4),
    "result.expected_time": (8.4, 8.4),
    "result.total_expected": (13.4, 13.4),
    "result.attainable": (12.4, 12.4),
    "result.achieved": (12.4, 12.4),
    "result.achieved_bandwidth": (9.8, 9.8),
    "result.total_measured": (11.4, 11.4),
    "result.verdict": (9.8, 15.0),
    "result.remarks": (70.0, 70.0),
    **{f"result.{key}": (12.2, 12.2) for key in ("share_of_time", "measured_share", "share_of_roof", "share_of_peak")},
}


def width_range(key: str) -> tuple[float, float]:
    """The least and the most for a column, in widths of a digit."""
    return _WIDTHS.get(key, (7.0 if field_key(key).is_own else 10.0, 24.0))


class ColumnChoice:
    """Hiding is a view. An optional input joins the document when it is first shown."""

    def __init__(self, session: Session, shown: Callable[[str], None]) -> None:
        self._session = session
        self._shown = shown
        """Called with the key of a column to bring into view."""
        self._usual: set[str] = set()
        self._hidden: set[str] = set()
        self.reset()

    def reset(self) -> None:
        """Decide afresh which inputs matter. Between two such times none is folded away, whatever is typed."""
        self._inputs = opening_view.opening_inputs(self._session.snapshot)
        self._is_typed = self._session.snapshot.on_calculator
        self._known = set(self._sheet.keys)
        self.visited: set[str] = set()
        """The folded columns that the user has been taken to."""

    @property
    def _sheet(self) -> KernelSheet:
        return self._session.snapshot.book.kernels

    @property
    def _view(self) -> View:
        return self._session.state.view_of(KERNELS)

    def arrange(self, room: float, name_width: float) -> list[str]:
        """The keys to show, in order, in `room` for so many digits. The names would like to have `name_width`."""
        sheet, view = self._sheet, self._view

        def width(key: str) -> float:
            return view.widths.get(key, width_range(key)[key == "group" and not self._is_typed])

        self._inputs |= {key for key in sheet.keys if key not in self._known and not field_key(key).is_result}
        self._known = set(sheet.keys)
        hidden = {key for key, shown in view.shown.items() if not shown}
        self.visited, self._hidden = self.visited - (hidden - self._hidden), hidden
        usual, extra, spare = opening_view.opening_results(self._session.snapshot, self._is_typed)
        self._usual = {*self._inputs, *usual}
        order = column_order(self._session.state)
        # What stands past the verdict, as the user's own columns do until they are moved, pushes nothing out of sight.
        past = order[order.index(opening_view.VERDICT) :]
        leading = {key for key in self._usual if not (field_key(key).is_own and key in past) and key != REMARKS}
        room -= sum(width(key) for key in leading if view.shown.get(key, True))
        if self._is_typed and any(field_key(key).is_own for key in leading):
            # A column that the user has put in matters more than an input that is still blank.
            spare = [*spare, *(key for key in ("group", "count") if not sheet.table[key].is_used)]
        for key in spare:
            if room < 0 and key in self._usual:
                self._usual.remove(key)
                room += width(key)
        room -= sum(width(key) for key in sheet.keys if key not in leading and view.shown.get(key, key in self._usual))
        room -= 0.0 if "name" in view.widths else name_width - width("name")
        for key in extra:
            room -= width(key) * (key not in self._usual and key not in view.shown)
            if room >= 0:
                self._usual.add(key)
        return [key for key in order if self.is_shown(key)]

    def _is_step(self, key: str) -> bool:
        return key in self._sheet.results and self._sheet.results[key].working

    def is_shown(self, key: str) -> bool:
        view = self._view
        if key not in self._sheet.index or key == "name" or key in self.visited:
            return key in self._sheet.index
        return view.shown.get(key, key in self._usual or (view.unfolded and not self._is_step(key)))

    def folded(self) -> list[str]:
        """The columns that unfolding would show, or has shown."""
        decided = {*self._usual, *self._view.shown, *self.visited}
        return [key for key in self._sheet.keys if key not in decided and not self._is_step(key)]

    def show(self, keys: Sequence[str], shown: bool) -> None:
        """The names stay."""
        keys = [key for key in keys if key != "name"]
        is_new = shown and keys[0] not in self._sheet.index

        def change(state: State) -> State:
            state = structure.add_column(state, keys[0]) if is_new else state
            return state.with_view(KERNELS, state.view_of(KERNELS).with_shown(keys, shown))

        self._session.committing.emit()
        self.visited -= set(keys)
        name = f"Add Column {input_spec(keys[0]).title}" if is_new else "Show Column" if shown else "Hide Column"
        state = self._session.state
        if self._session.apply(name, change) and self._session.state is state:
            self._session.changed.emit()
        if shown and keys[0] in self._sheet.index:
            self._shown(keys[0])

    def unfold(self, unfolded: bool) -> None:
        self._session.committing.emit()
        self.visited.clear()
        view = replace(self._view, unfolded=unfolded)
        self._session.apply("Show More" if unfolded else "Show Less", lambda state: state.with_view(KERNELS, view))

    def _switch(self, key: str) -> Action:
        keys = COLLECTIVE if key in COLLECTIVE else [key]
        title = literal(self._sheet.column_spec(key).heading)
        return Action(title, lambda: self.show(keys, not self.is_shown(key)), checked=partial(self.is_shown, key))

    def _switches(self, wanted: Callable[[str], bool]) -> Menu:
        return [self._switch(key) for key in self._sheet.keys if wanted(key)]

    def menu(self) -> Menu:
        def inputs() -> Menu:
            keys = possible_inputs(self._session.state.roles)
            return [self._switch(key) for key in keys[1:] if key not in COLLECTIVE[1:]]

        def is_result(key: str) -> bool:
            return field_key(key).is_result and not self._is_step(key)

        def own() -> Menu:
            return self._switches(lambda key: field_key(key).is_own)

        return [
            Action("&Unfold Rows and Columns", lambda: self.unfold(not self._view.unfolded), checked=self._is_unfolded),
            None,
            Action("&Inputs", children=inputs),
            Action("&Results", children=lambda: self._switches(is_result)),
            Action("&Steps of the Calculation", children=lambda: self._switches(self._is_step)),
            Action("&Your Own", children=own, enabled=lambda: bool(own())),
            None,
            Action("&Add a Column…", self.add),
        ]

    def _is_unfolded(self) -> bool:
        return self._view.unfolded

    def add(self) -> None:
        """After all the others."""
        title = ask_title(self._session)
        if title is not None and self._session.apply("Add Column", lambda s: insert_columns(s, [title], None)):
            self._shown(OWN + title)
