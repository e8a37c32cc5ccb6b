"""Commands as data. Menus, the toolbar, context menus and the list of shortcuts are all made from them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget


@dataclass(frozen=True)
class Action:
    text: str
    """With `&` before its mnemonic. Pass a user's text through `literal`."""
    run: Callable[[], object] | None = None
    shortcut: str = ""
    """Several are separated by `;`."""
    enabled: Callable[[], bool] | None = None
    checked: Callable[[], bool] | None = None
    children: Callable[[], Sequence["Action | None"]] | None = None
    """Makes it a submenu, which is filled each time that it opens."""
    label: Callable[[], str] | None = None
    """The text at the moment, where that changes."""


Menu = Sequence[Action | None]
"""None is a separator."""


def literal(text: str) -> str:
    """`text` as a menu or a button must be given it to show its ampersands."""
    return text.replace("&", "&&")


def make_action(action: Action, parent: QWidget) -> QAction:
    made = QAction(action.text, parent)
    made.setShortcuts([QKeySequence(keys) for keys in action.shortcut.split(";") if keys])
    made.setCheckable(action.checked is not None)
    if (run := action.run) is not None:
        made.triggered.connect(lambda: run() if action.enabled is None or action.enabled() else None)
    return made


def fill_menu(menu: QMenu, actions: Iterable[Action | None]) -> None:
    """Add `actions`, which show their state each time that the menu opens."""
    made: list[tuple[Action, QAction]] = []
    for action in actions:
        if action is None:
            menu.addSeparator()
        else:
            made.append((action, _submenu(menu, action) if action.children else make_action(action, menu)))
            menu.addAction(made[-1][1])

    def refresh() -> None:
        for action, item in made:
            item.setEnabled(action.enabled is None or action.enabled())
            item.setChecked(action.checked is not None and action.checked())
            item.setText(action.label() if action.label else action.text)

    def release() -> None:
        # A shortcut must not be stopped by the state that its action had when the menu was last open.
        for action, item in made:
            item.setEnabled(bool(action.shortcut) or item.isEnabled())

    menu.aboutToShow.connect(refresh)
    menu.aboutToHide.connect(release)


def _submenu(menu: QMenu, action: Action) -> QAction:
    assert action.children
    return refilling_menu(menu, action.text, action.children).menuAction()


def refilling_menu(parent: QWidget, title: str, children: Callable[[], Menu]) -> QMenu:
    """One that is filled afresh each time that it opens."""
    submenu = QMenu(title, parent)

    def refill() -> None:
        submenu.clear()
        for child in children():
            if child is None:
                submenu.addSeparator()
                continue
            item = _submenu(submenu, child) if child.children else make_action(child, submenu)
            item.setEnabled(child.enabled is None or child.enabled())
            item.setChecked(child.checked is not None and child.checked())
            submenu.addAction(item)

    submenu.aboutToShow.connect(refill)
    return submenu
