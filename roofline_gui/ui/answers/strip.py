"""The answer strip: the cards above every sheet."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QHBoxLayout, QMenu, QWidget

from roofline_gui.analysis.cards import MOST_CARDS, cards_of, change_between
from roofline_gui.analysis.cards.pins import pins, toggle_pin, without_pin
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Action, fill_menu
from roofline_gui.ui.answers.card import CardView
from roofline_gui.ui.session import Session


def is_pinned(session: Session, address: Address) -> bool:
    return address in pins(session.state).values()


def pin(session: Session, address: Address) -> None:
    """Or unpin it."""
    name = f"{'Unpin' if is_pinned(session, address) else 'Pin'} {address.local}"
    session.apply(name, lambda state: toggle_pin(state, address))


class AnswerStrip(QWidget):
    def __init__(self, session: Session, gap: int) -> None:
        super().__init__()
        self.setAccessibleName("Answers")
        self._session = session
        self._views = [CardView() for _ in range(MOST_CARDS)]
        self.cards: list[CardView] = []
        """Those in use."""
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(gap)
        for view in self._views:
            self._row.addWidget(view)
            view.clicked.connect(partial(self._go_to, view))
            view.customContextMenuRequested.connect(partial(self._show_menu, view))
        self.setFocusProxy(self._views[0])
        self._state, self._on_calculator = session.state, session.on_calculator
        self._gesture: Hashable | None = None
        self._before: dict[str, float] = {}
        """The figures before the last edit, or before the drag, by their cards' keys."""
        session.replaced.connect(self._forget)
        session.changed.connect(self._follow_edit)
        session.view_changed.connect(self._follow_sheet)
        self._refresh()

    def _forget(self) -> None:
        self._state, self._before = self._session.state, {}

    def _follow_edit(self) -> None:
        session = self._session
        if session.state is not self._state:
            if session.gesture is None or session.gesture != self._gesture:
                self._before = {view.card.key: view.card.number for view in self.cards}
            self._state, self._gesture = session.state, session.gesture
        self._refresh()

    def _follow_sheet(self) -> None:
        if self._session.on_calculator != self._on_calculator:
            self._refresh()

    def _refresh(self) -> None:
        self._on_calculator = self._session.on_calculator
        cards = cards_of(self._session.snapshot, self._on_calculator)
        others = [card.key for card in cards] != [view.card.key for view in self.cards]
        self.cards = self._views[: len(cards)]
        for view, card in zip(self.cards, cards, strict=True):
            view.show_card(card, card.since or change_between(self._before.get(card.key, 0.0), card))
        # Widths hold still for as long as the cards are the same ones.
        for index, view in enumerate(self._views if others else ()):
            view.setVisible(index < len(cards))
            self._row.setStretch(index, view.sizeHint().width())

    def _go_to(self, view: CardView, _checked: bool = False) -> None:
        if view.card.place and self._session.commit_entry():
            self._session.revealing.emit(view.card.place)

    def _show_menu(self, view: CardView, point: QPoint) -> None:
        card, menu = view.card, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        unpin = partial(self._session.apply, "Unpin", lambda state: without_pin(state, card.key))
        actions = [
            Action("&Go to Its Cell", partial(self._go_to, view), enabled=lambda: card.place is not None),
            Action("&Copy", lambda: QApplication.clipboard().setText(card.text)),
            Action("&Unpin", unpin, enabled=lambda: card.pinned),
        ]
        fill_menu(menu, actions)
        menu.popup(view.mapToGlobal(point))
