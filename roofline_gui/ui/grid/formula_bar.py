"""The formula bar: one line at rest, and as many as a long formula needs while it is typed or read."""

from PySide6.QtCore import QEvent, QMimeData, Qt, QTimer, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit

MOST_LINES = 8
_RESIZING = (QEvent.Type.FocusIn, QEvent.Type.FocusOut, QEvent.Type.Resize, QEvent.Type.FontChange, QEvent.Type.Show)


class FormulaBar(QPlainTextEdit):
    """It has the methods of a QLineEdit that an entry needs, so that it and the cell's editor are used alike."""

    textEdited = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._given: str | None = ""
        """The text as it was set, until it is edited. Qt would change its line breaks."""
        self._is_setting = self._is_typing = False
        self._lines = 1
        self._later = QTimer(self, singleShot=True, interval=50)
        self._later.timeout.connect(self._fit)
        self.setAccessibleName("Formula bar")
        self.setAcceptDrops(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(2)
        self.textChanged.connect(self._changed)
        self._fit()

    def text(self) -> str:
        return self.document().toRawText().replace("\u2029", "\n") if self._given is None else self._given

    def setText(self, text: str) -> None:
        self._given, self._is_setting = text, True
        self.setPlainText(text)
        self._is_setting = False
        self.moveCursor(QTextCursor.MoveOperation.End)
        self._fit()

    def cursorPosition(self) -> int:
        return self.textCursor().position()

    def setCursorPosition(self, position: int) -> None:
        self.setSelection(position, 0)

    def setSelection(self, start: int, length: int) -> None:
        cursor, last = self.textCursor(), self.document().characterCount() - 1
        cursor.setPosition(min(start, last))
        cursor.setPosition(min(start + length, last), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)

    def selectionStart(self) -> int:
        return self.textCursor().selectionStart() if self.textCursor().hasSelection() else -1

    def selectionEnd(self) -> int:
        return self.textCursor().selectionEnd() if self.textCursor().hasSelection() else -1

    def insertFromMimeData(self, source: QMimeData) -> None:
        """A copied cell ends in a line break."""
        self.insertPlainText(source.text().rstrip("\r\n"))

    def set_typing(self, is_typing: bool) -> None:
        self._is_typing = is_typing
        self._fit()

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in _RESIZING and hasattr(self, "_later"):
            self._fit()
        return handled

    def _changed(self) -> None:
        if not self._is_setting:
            self._given = None
            self._fit()
            self.textEdited.emit(self.text())

    def _fit(self) -> None:
        is_open = self._is_typing or self.hasFocus()
        mode = self.LineWrapMode.WidgetWidth if is_open else self.LineWrapMode.NoWrap
        if mode != self.lineWrapMode():
            self.setLineWrapMode(mode)
        needed, block = 0, self.document().firstBlock()
        while is_open and block.isValid() and needed <= MOST_LINES:
            self.blockBoundingRect(block)  # Lays it out.
            needed, block = needed + block.lineCount(), block.next()
        # The sheet below must hold still: during an entry, and under a mouse button that has just ended one.
        lines = max(min(needed, MOST_LINES), self._lines if is_open else 1)
        if lines < self._lines and QApplication.mouseButtons():
            self._later.start()
            return
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAsNeeded if lines == MOST_LINES else policy.ScrollBarAlwaysOff)
        margins, self._lines = self.contentsMargins(), lines
        around = margins.top() + margins.bottom() + 2 * int(self.document().documentMargin()) + 1
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + around)


Line = QLineEdit | FormulaBar
"""Where an entry is typed."""
