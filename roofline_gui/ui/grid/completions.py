"""Under the text that is being typed: the arguments of its function, and a list of names, functions or choices."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import QLabel, QListWidget, QWidget

from roofline_gui.document.book import Book
from roofline_gui.document.column_titles import own_titles
from roofline_gui.formula.address import Address
from roofline_gui.formula.names import NAME
from roofline_gui.formula.typing_aids import FUNCTIONS, arguments_at, word_before
from roofline_gui.ui.grid.formula_bar import Line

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


def _put_under(widget: QWidget, line: Line, taken: QRect) -> None:
    """Or above, where there is no room. It keeps clear of `taken` too."""
    if parent := widget.parentWidget():
        box = QRect(line.mapTo(parent, QPoint()), line.size()).united(taken)
        fits = box.bottom() + widget.height() < parent.height()
        left = max(min(box.left(), parent.width() - widget.width()), 0)
        widget.move(left, box.bottom() + 1 if fits else box.top() - widget.height())
        widget.raise_()


class Arguments(QLabel):
    """Those of the function that the cursor is in, with the present one in bold. A click goes to the cell beneath."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName("Arguments")
        self.setProperty("tip", True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def follow(self, line: Line) -> None:
        if parts := arguments_at(line.text(), line.cursorPosition()):
            self.setText("{}<b>{}</b>{}".format(*parts))
            self.adjustSize()
            _put_under(self, line, QRect())
        self.setVisible(bool(parts))


class Completions(QListWidget):
    """A child of the window and not a popup, so that the keys stay with the text."""

    def __init__(self, parent: QWidget, arguments: Arguments) -> None:
        super().__init__(parent)
        self._arguments = arguments
        self.offers: Sequence[Offer] = ()
        self.browsed = False
        """Whether the user has moved through the list, after which Enter takes an item too."""
        self.setAccessibleName("Completions")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()

    def offer(self, found: Sequence[Offer], line: Line) -> None:
        self.offers, self.browsed = found, False
        self.clear()
        self.addItems([each.label for each in found])
        if found:
            self.setCurrentRow(0)
            self.resize(self.sizeHintForColumn(0) + 28, self.sizeHintForRow(0) * min(len(found), _SHOWN_ROWS) + 4)
            self.place(line)
        self.setVisible(bool(found))

    def place(self, line: Line) -> None:
        _put_under(self, line, QRect() if self._arguments.isHidden() else self._arguments.geometry())

    def browse(self, step: int) -> None:
        self.setCurrentRow((self.currentRow() + step) % self.count())
        self.browsed = True
