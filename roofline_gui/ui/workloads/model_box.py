"""The list of models, in which typing finds one."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit

from roofline_gui.ui.messages import tooltip


def _words(text: str) -> list[str]:
    return re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text.lower())


class ModelBox(QComboBox):
    chosen = Signal(str)
    """A preset's id, a path, or the words that name no model."""

    def __init__(self, presets: Mapping[str, str]) -> None:
        super().__init__()
        self._is_typing = False
        for id, name in presets.items():
            self.addItem(name, id)
        self.setLineEdit(line := QLineEdit(placeholderText="Type to find a model"))
        line.setStyleSheet("padding: 0; border: none; background: transparent;")
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self._found = QStringListModel(self)
        completer = QCompleter(self._found, self)
        completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        completer.setMaxVisibleItems(12)
        self.setCompleter(completer)
        for widget in (self, line):
            widget.setAcceptDrops(False)  # The dialog takes a dropped file.
        line.textEdited.connect(self._typed)
        self.activated.connect(self._take)

    def _matches(self, text: str) -> list[int]:
        """The models in which each typed word or number starts one, the closest first."""
        typed = _words(text)
        names = [_words(f"{self.itemText(at)} {self.itemData(at)}") for at in range(self.count())]
        found = [at for at, name in enumerate(names) if all(any(w.startswith(t) for w in name) for t in typed)]

        def distance(at: int) -> tuple[bool, int, int]:
            return _words(self.itemText(at)) != typed, sum(word not in names[at] for word in typed), len(names[at])

        return sorted(found, key=distance) if typed else []

    def _typed(self, text: str) -> None:
        """The preview follows the best match, and the box shows its name once the typing is over."""
        self._is_typing, found = True, self._matches(text)
        self._found.setStringList([self.itemText(at) for at in found])
        self.chosen.emit(self.itemData(found[0] if found else self.currentIndex()) if found or not text else text)

    def _take(self, index: int) -> None:
        self._is_typing = False
        if (completer := self.completer()) and (popup := completer.popup()):
            popup.hide()
        self.setCurrentIndex(index)
        self.setEditText(self.itemText(index))
        self.chosen.emit(self.itemData(index))

    def _finish(self) -> None:
        if self._is_typing and ((found := self._matches(self.currentText())) or not self.currentText()):
            self._take(found[0] if found else self.currentIndex())

    def take_file(self, path: Path) -> None:
        self.addItem(str(Path(*path.parts[-2:])), str(path))
        self.setItemData(self.count() - 1, tooltip(str(path)), Qt.ItemDataRole.ToolTipRole)
        self._take(self.count() - 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Typing starts a new search. The Enter that ends it does not close the dialog too."""
        if not self._is_typing and event.text().isalnum() and (line := self.lineEdit()):
            line.selectAll()
        if self._is_typing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._finish()
        super().focusOutEvent(event)
