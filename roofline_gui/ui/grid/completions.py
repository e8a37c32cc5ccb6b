"""The list of names, functions or choices under the text that is being typed."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from roofline_gui.document.book import Book
from roofline_gui.document.column_titles import own_titles
from roofline_gui.formula.address import Address
from roofline_gui.formula.names import NAME
from roofline_gui.formula.typing_aids import FUNCTIONS, word_before

_SHOWN_ROWS = 8


class Offer(NamedTuple):
    label: str
    text: str
    replaces: int | None
    """How many characters before the cursor; None for the whole entry."""


def offers(text: str, cursor: int, book: Book, address: Address) -> list[Offer]:
    if not text.startswith("="):
        typed, spec = text[:cursor].lower(), book.spec(address)
        starting = [choice for choice in spec.choices if choice.lower().startswith(typed) and cursor == len(text)]
        return [] if typed in map(str.lower, starting) else [Offer(choice, choice, cursor) for choice in starting]
    word = word_before(text, cursor).lower()
    own = [*book.parameters.defined, *filter(NAME.fullmatch, own_titles(book, address.sheet))]
    names = [*sorted(own, key=str.lower), *FUNCTIONS, *sorted(book.built_in_names)]
    return [
        Offer(FUNCTIONS[name], name + "(", len(word)) if name in FUNCTIONS else Offer(name, name, len(word))
        for name in names
        if word and name.lower().startswith(word) and (name in FUNCTIONS or name.lower() != word)
    ]


class Completions(QListWidget):
    """A child of the window and not a popup, so that the keys stay with the text."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.offers: Sequence[Offer] = ()
        self.browsed = False
        """Whether the user has moved through the list, after which Enter takes an item too."""
        self.setAccessibleName("Completions")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()

    def offer(self, found: Sequence[Offer], line: QLineEdit) -> None:
        self.offers, self.browsed = found, False
        self.clear()
        self.addItems([each.label for each in found])
        if found and (parent := self.parentWidget()):
            self.setCurrentRow(0)
            self.resize(self.sizeHintForColumn(0) + 28, self.sizeHintForRow(0) * min(len(found), _SHOWN_ROWS) + 4)
            corner = line.mapTo(parent, QPoint(0, line.height()))
            above = corner.y() + self.height() > parent.height()
            self.move(
                min(corner.x(), parent.width() - self.width()), corner.y() - above * (line.height() + self.height())
            )
            self.raise_()
        self.setVisible(bool(found))

    def browse(self, step: int) -> None:
        self.setCurrentRow((self.currentRow() + step) % self.count())
        self.browsed = True
