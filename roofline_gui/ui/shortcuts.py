"""Keeps the menus' shortcuts working while a field has the focus.

Qt's text fields claim many keys for themselves, such as Ctrl+E for the end of the line and Ctrl+D for Delete.
"""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QMenuBar, QPlainTextEdit, QTextEdit, QWidget

_Key = QKeySequence.StandardKey


def _edits_text(field: QWidget, event: QKeyEvent) -> bool:
    """Undo and redo are the field's only while it has typing of its own to take back."""
    if any(map(event.matches, (_Key.Copy, _Key.Cut, _Key.Paste, _Key.SelectAll))):
        return True
    line = field if isinstance(field, QLineEdit) else field.findChild(QLineEdit)
    text = field.document() if isinstance(field, QTextEdit | QPlainTextEdit) else line
    if text is None:
        return False
    return (event.matches(_Key.Undo) and text.isUndoAvailable()) or (
        event.matches(_Key.Redo) and text.isRedoAvailable()
    )


class MenuShortcuts(QObject):
    """It watches only the widget with the focus, because a filter on the application would slow every event."""

    def __init__(self, bar: QMenuBar) -> None:
        super().__init__(bar)
        self._bar = bar
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)

    def _watch(self, _before: QWidget | None, focus: QWidget | None) -> None:
        fields = ("QLineEdit", "QComboBox", "QAbstractSpinBox", "QTextEdit", "QPlainTextEdit")
        if focus and focus.window() is self._bar.window() and any(map(focus.inherits, fields)):
            focus.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        keys = QKeySequence(event.keyCombination())
        if not (event.modifiers() and isinstance(watched, QWidget)) or _edits_text(watched, event):
            return False
        return any(keys in action.shortcuts() for action in self._bar.findChildren(QAction))
