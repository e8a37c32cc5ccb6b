"""The fields that the Sweep and Goal seek tabs share."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy

from roofline_gui.analysis.measures import measures, variables
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import PARAMETERS
from roofline_gui.ui.messages import tooltip


class Field(QLineEdit):
    def __init__(self, name: str, changed: Callable[[], None]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumWidth(6 * self.fontMetrics().averageCharWidth())
        self.editingFinished.connect(changed)

    def put(self, text: str) -> None:
        if text != self.text():
            self.setText(text)


class KeyedComboBox(QComboBox):
    """Shows titles and gives keys. With a `hint` it can be typed into, and other text is its own key."""

    def __init__(self, name: str, changed: Callable[[], None], hint: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._titles: Mapping[str, str] = {}
        self.activated.connect(lambda: changed())
        if hint:
            self.setEditable(True)
            self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            self.setToolTip(tooltip(hint))
            self.stretch()
            if editor := self.lineEdit():
                editor.editingFinished.connect(changed)

    def stretch(self, least: int = 16) -> None:
        """Take the room that there is, and ask for little however long the titles."""
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(least)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def offer(self, titles: Mapping[str, str], key: str) -> None:
        if list(titles.items()) != list(self._titles.items()):
            self._titles = titles
            self.clear()
            for each, title in titles.items():
                self.addItem(title, each)
        self.setCurrentIndex(self.findData(key))
        if editor := self.lineEdit():
            editor.setText(titles.get(key, key))
            editor.setCursorPosition(0)

    @property
    def key(self) -> str:
        typed_over = self.currentText() != self.itemText(self.currentIndex())
        chosen = self.findText(self.currentText()) if typed_over else self.currentIndex()
        return str(self.itemData(chosen)) if chosen >= 0 else self.currentText().strip()


def variable_choice(changed: Callable[[], None]) -> KeyedComboBox:
    return KeyedComboBox(
        "What to vary", changed, "Choose a parameter, or type any input cell, such as B3 or Kernels!B2."
    )


def measure_choice(changed: Callable[[], None]) -> KeyedComboBox:
    return KeyedComboBox("Result", changed, "Choose a result, or type any cell, such as B11 or Summary!B4.")


def variable_titles(snapshot: Snapshot) -> dict[str, str]:
    return {
        each.key: each.key if each.address.sheet == PARAMETERS else f"{each.key}: {each.heading}"
        for each in variables(snapshot)
    }


def measure_titles(snapshot: Snapshot) -> dict[str, str]:
    return {each.key: each.title for each in measures(snapshot)}
