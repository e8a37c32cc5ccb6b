"""Choosing which columns the kernel table shows, and adding the user's own."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QInputDialog

from roofline_gui.core.fields import field_key
from roofline_gui.document import structure
from roofline_gui.document.input_columns import ALWAYS, COLLECTIVE, OWN, input_spec, possible_inputs
from roofline_gui.document.sheets.kernels import KernelSheet
from roofline_gui.ui.actions import Action, Menu, literal
from roofline_gui.ui.session import Session

_SPARE = ("count", "precision", "group")


class ColumnChoice:
    """Hiding is a view. An optional input joins the document when it is first shown."""

    def __init__(self, session: Session, changed: Callable[[str | None], None]) -> None:
        self._session = session
        self._changed = changed
        """Called with the key of a column to bring into view, if there is one."""
        self.reset()

    def reset(self) -> None:
        """A table that is still to be typed shows every usual input; one that was opened, only those that it uses."""
        self.chosen: dict[str, bool] = {} if len(self._sheet.table) else dict.fromkeys(_SPARE, True)

    @property
    def _sheet(self) -> KernelSheet:
        return self._session.snapshot.book.kernels

    def is_shown(self, key: str) -> bool:
        sheet = self._sheet
        if key not in sheet.index or key in self.chosen:
            return key in sheet.index and self.chosen[key]
        return sheet.table[key].is_used if key in _SPARE else not (key in sheet.results and sheet.results[key].working)

    def show(self, keys: Sequence[str], shown: bool) -> None:
        """The names stay."""
        self.chosen |= {key: shown for key in keys if key != "name"}
        if shown and keys[0] not in self._sheet.index:
            name = f"Add Column {input_spec(keys[0]).title}"
            self._session.apply(name, lambda state: structure.add_column(state, keys[0]))
        self._changed(keys[0] if shown else None)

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

        def is_step(key: str) -> bool:
            return key in self._sheet.results and self._sheet.results[key].working

        def is_result(key: str) -> bool:
            return field_key(key).is_result and not is_step(key)

        def own() -> Menu:
            return self._switches(lambda key: field_key(key).is_own)

        return [
            Action("&Inputs", children=inputs),
            Action("&Results", children=lambda: self._switches(is_result)),
            Action("&Steps of the Calculation", children=lambda: self._switches(is_step)),
            Action("&Your Own", children=own, enabled=lambda: bool(own())),
            None,
            Action("&Add a Column…", self.add),
        ]

    def _ask_title(self, now: str = "") -> str | None:
        title, accepted = QInputDialog.getText(self._session.window, "Column", "Title:", text=now)
        return title.strip() if accepted else None

    def add(self) -> None:
        title = self._ask_title()
        if title is not None and self._session.apply("Add Column", lambda s: structure.add_column(s, OWN + title)):
            self.show([OWN + title], True)

    def column_menu(self, key: str, selected: Sequence[str]) -> Menu:
        """For the column of the active cell."""

        def rename() -> None:
            if (title := self._ask_title(field_key(key).member)) is not None:
                self._session.apply("Rename Column", lambda state: structure.rename_column(state, key, title))

        def delete() -> None:
            self._session.apply("Delete Column", lambda state: structure.remove_column(state, key))

        return [
            Action("&Hide Column", lambda: self.show(selected, False), enabled=lambda: list(selected) != ["name"]),
            Action("Rena&me Column…", rename, enabled=lambda: field_key(key).is_own),
            Action("Delete Colum&n", delete, enabled=lambda: key not in ALWAYS and not field_key(key).is_result),
        ]
