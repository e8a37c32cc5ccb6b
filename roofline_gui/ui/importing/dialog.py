"""The dialog in which a table is previewed, and its sheet, header row and columns are chosen."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QPushButton,
    QRadioButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.progress import Cancelled, Progress
from roofline_gui.formats.imported import ReadOptions
from roofline_gui.formats.tables.choices import DECIMAL, Choice, decimal_of
from roofline_gui.formats.tables.draft import Draft
from roofline_gui.ui.importing.columns import ColumnPreview
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.tasks import run_task
from roofline_gui.ui.theme import current_theme

_MARKS = {"Automatic": None, "Point: 1,234.5": ".", "Comma: 1.234,5": ","}
_MOST_ANSWERS, _WIDEST_ANSWER = 5, 190


class ImportDialog(QDialog):
    def __init__(self, parent: QWidget | None, name: str, draft: Draft, existing: int = 0) -> None:
        """`existing` is how many kernels the document has, which the table is added to or replaces."""
        super().__init__(parent)
        self.setWindowTitle(f"Import {name}")
        self.draft = draft
        self._sheets = draft.found.sheets
        self.sheet, self.header_row, self.decimal = QComboBox(), QSpinBox(), QComboBox()
        self.sheet.addItems(self._sheets.names)
        self.header_row.setSpecialValueText("None")
        self.header_row.setKeyboardTracking(False)
        self.header_row.setMinimumWidth(80)
        for text, mark in _MARKS.items():
            self.decimal.addItem(text, mark)
        self.size_label, self.question = plain_label(), plain_label(wrap=True)
        self.question.setAccessibleName("What must be answered")
        palette = self.question.palette()
        palette.setColor(QPalette.ColorRole.WindowText, current_theme().fault_text)
        self.question.setPalette(palette)
        self.answers: list[QPushButton] = []
        """Those of the first question."""
        self._answer_row = QHBoxLayout()
        self._answer_row.addStretch()
        self.preview, self.notes = ColumnPreview(), QPlainTextEdit()
        self.notes.setReadOnly(True)
        self.notes.setTabChangesFocus(True)
        self.notes.setAccessibleName("What will be assumed, worked out and left out")
        self.notes.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 14)
        self.append = QRadioButton(f"&Add below the document's {counted(existing, 'kernel')}")
        self.replace = QRadioButton("Re&place them" if existing > 1 else "Re&place it")
        self.next_run = QRadioButton("Compare as the &next run")
        self.append.setChecked(True)
        self.remember = QCheckBox("Re&member for these headers")
        self.remember.setChecked(True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.ok = self.buttons.addButton("&Import", QDialogButtonBox.ButtonRole.AcceptRole)
        self.again = QPushButton("&Guess Again")
        self.again.setAutoDefault(False)
        self._lay_out(existing)
        self._connect()
        self._change(lambda _: draft)
        self.resize(940, 600)
        self.ok.setDefault(True)
        (self.answers[0] if self.answers else self.ok).setFocus()
        self.preview.focus_question()

    def _lay_out(self, existing: int) -> None:
        layout, top, bottom = QVBoxLayout(self), QHBoxLayout(), QHBoxLayout()
        layout.addLayout(top)
        for text, widget in (("&Sheet", self.sheet), ("&Header row", self.header_row), ("&Decimal mark", self.decimal)):
            label = QLabel(text)
            label.setBuddy(widget)
            widget.setAccessibleName(text.replace("&", ""))
            for each in (label, widget):
                top.addWidget(each)
                each.setVisible(widget is not self.sheet or self._sheets.names != [""])
        top.addWidget(self.again)
        top.addStretch()
        top.addWidget(self.size_label)
        layout.addWidget(self.preview, 1)
        layout.addWidget(self.question)
        layout.addLayout(self._answer_row)
        layout.addWidget(self.notes)
        layout.addLayout(bottom)
        for button in (self.append, self.replace, self.next_run, self.remember):
            bottom.addWidget(button)
            button.setVisible(existing > 0 or button is self.remember)
        bottom.addWidget(self.buttons, 1)

    def _connect(self) -> None:
        self.sheet.activated.connect(lambda: self._read_again(ReadOptions(self.sheet.currentText())))
        self.header_row.valueChanged.connect(lambda row: self._read_again(ReadOptions(self._sheet_name(), row)))
        self.decimal.activated.connect(self._set_decimal_mark)
        self.again.clicked.connect(lambda: self._read_again(ReadOptions(self._sheet_name()), remembering=False))
        self.preview.chosen.connect(self._choose)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def _sheet_name(self) -> str | None:
        return self.sheet.currentText() or None

    def _read_again(self, options: ReadOptions, remembering: bool = True) -> None:
        self._change(lambda progress: Draft.of(self._sheets, options, progress, remembering))

    def _set_decimal_mark(self) -> None:
        draft, mark = self.draft, self.decimal.currentData()
        options = replace(draft.options, sheet=draft.found.sheet or None, mapping={DECIMAL: mark} if mark else {})
        self._change(lambda progress: Draft.of(self._sheets, options, progress, False).with_pins(draft.pinned))

    def _choose(self, column: int, choice: Choice, adding: bool) -> None:
        self._change(lambda _: self.draft.with_choice(column, choice, adding))

    def _answer(self, answer: Mapping[str, str]) -> None:
        if mark := decimal_of(answer):
            self.decimal.setCurrentIndex(self.decimal.findData(mark))
            self._set_decimal_mark()
        else:
            self._change(lambda _: self.draft.with_answer(answer))
        (self.answers[0] if self.answers else self.ok).setFocus()

    def _offer(self, answers: Mapping[str, Mapping[str, str]]) -> None:
        for button in self.answers:
            button.hide()
            button.deleteLater()
        self.answers = []
        for words in [*filter(None, answers)][:_MOST_ANSWERS]:
            shown = self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideMiddle, _WIDEST_ANSWER)
            self._answer_row.insertWidget(len(self.answers), button := QPushButton(shown.replace("&", "&&")))
            button.setAutoDefault(False)
            button.clicked.connect(lambda _=False, answer=answers[words]: self._answer(answer))
            self.answers.append(button)

    def _change(self, make: Callable[[Progress], Draft]) -> None:
        def work(progress: Progress) -> tuple[Draft, list[str]]:
            draft = make(progress)
            return draft, draft.notes()

        try:
            self.draft, notes = run_task(self, "Reading the table…", work)
        except Cancelled:
            notes = self.draft.notes()
        except RooflineError as error:
            self.size_label.clear()
            self.preview.show_draft(None)
            self._say([str(error)[0].upper() + str(error)[1:]], [])
            self._offer({})
            return
        self._show_settings()
        self.preview.show_draft(self.draft)
        questions = self.draft.plan.questions
        more = [f"{counted(len(questions) - 1, 'more question')} will follow."] * (len(questions) > 1)
        self._say([question.text for question in questions[:1]] + more, notes)
        self._offer(questions[0].offers if questions else {})
        # Each table has its own boxes, and they come between the preview and the notes.
        boxes = (box for boxes in self.preview.boxes.values() for box in boxes)
        for first, second in pairwise([self.again, *boxes, self.preview, *self.answers, self.notes]):
            self.setTabOrder(first, second)

    def _show_settings(self) -> None:
        found, table = self.draft.found, self.draft.found.table
        self.sheet.setCurrentIndex(self._sheets.names.index(found.sheet))
        self.decimal.setCurrentIndex(list(_MARKS.values()).index(found.decimal))
        self.header_row.blockSignals(True)
        self.header_row.setMaximum(max(1, self._sheets.grid(found.sheet).height))
        if self.draft.options.header_row is None:
            self.header_row.setValue(table.layout.header_rows[0] + 1 if table and table.layout.header_rows else 0)
        self.header_row.blockSignals(False)
        turned = ", one in each column" if table and table.grid.turned else ""
        self.size_label.setText(counted(len(table) if table else 1, "kernel") + turned)

    def _say(self, questions: list[str], notes: list[str]) -> None:
        self.question.setText(" ".join(questions))
        self.question.setVisible(bool(questions))
        self.notes.setPlainText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.ok.setEnabled(not questions)
