"""One line of the parameters that a search takes as given, in place of the knobs, which would take more room."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSizePolicy, QWidget

from roofline_gui.analysis.knobs import Knob
from roofline_gui.document.cells import entry_text
from roofline_gui.document.edits import type_into
from roofline_gui.document.sheets.parameters import NOTE
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.session import Session

_NARROWEST, _MOST_LETTERS = "00000000", 16


class Givens(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fields: dict[Knob, QLineEdit] = {}
        self._line = QHBoxLayout(self)
        self._line.setContentsMargins(2, 0, 0, 0)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        session.committing.connect(self._commit)

    def show_knobs(self, knobs: list[Knob]) -> None:
        if knobs != list(self.fields):
            self._lay_out(knobs)
        snapshot = self._session.snapshot
        for knob, field in self.fields.items():
            cell = snapshot.book.cell(knob.place)
            is_long = isinstance(cell, float) and (not cell.is_integer() or abs(cell) >= 1e9)
            text = f"{cell:.6g}" if is_long else entry_text(cell, snapshot.book.spec(knob.place))
            if not field.isModified() and text != field.text():
                field.setText(text)
                field.setCursorPosition(0)
            # A number that is cut short reads as another number.
            field.setFixedWidth(max(map(self.fontMetrics().horizontalAdvance, (_NARROWEST, text[:_MOST_LETTERS]))) + 16)
            field.setToolTip(tooltip(snapshot.text(knob.place._replace(column=NOTE))))
        self.setVisible(bool(knobs))

    def _lay_out(self, knobs: list[Knob]) -> None:
        self.fields = {}
        while item := self._line.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        for knob in knobs:
            label, field = plain_label(knob.label), QLineEdit(self, alignment=Qt.AlignmentFlag.AlignRight)
            label.setProperty("muted", True)
            field.setProperty("input", True)
            field.setAccessibleName(knob.label)
            field.editingFinished.connect(self._commit)
            self._line.addWidget(label)
            self._line.addWidget(field)
            self._line.addSpacing(6)
            self.fields[knob] = field
        self._line.addStretch()

    def _commit(self) -> None:
        for knob, field in list(self.fields.items()):
            if field.isModified():
                field.setText(text := field.text())
                self._session.apply(f"Set {knob.label}", partial(type_into, address=knob.place, text=text))
