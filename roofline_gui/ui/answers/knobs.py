"""The knobs above the sheet. Each shows and sets a cell of Parameters."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QLineEdit, QPushButton, QSizePolicy, QWidget

from roofline_gui.analysis.knobs import Knob, knob_text, knobs_of
from roofline_gui.core.display import counted
from roofline_gui.document.cells import entry_text
from roofline_gui.document.edits import type_into
from roofline_gui.document.sheets.parameters import HIGH, NAME, NOTE
from roofline_gui.document.state import PARAMETERS
from roofline_gui.ui.answers.lettering import SMALL, fitted, scaled, write
from roofline_gui.ui.messages import tooltip
from roofline_gui.ui.parameter_slider import ParameterSlider, slid_number
from roofline_gui.ui.session import Session
from roofline_gui.ui.theme import current_theme

_ACROSS = 4
_NARROWEST = 21
"""A knob's width, in digits."""


class _Field(QLineEdit):
    """It shows the value, and while it has the focus, what was typed for it."""

    def __init__(self, view: "KnobView") -> None:
        super().__init__(view, alignment=Qt.AlignmentFlag.AlignRight)
        self._view = view
        self.editingFinished.connect(self.commit)

    def commit(self) -> None:
        if self.isModified():
            # From here on, Undo is the document's.
            self.setText(text := self.text())
            self._view.enter(text)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._view.follow()
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._view.follow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setModified(False)
            self._view.leave()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._view.slider.isEnabled():
            self.commit()
            self._view.slider.keyPressEvent(event)
        else:
            super().keyPressEvent(event)


class KnobView(QWidget):
    def __init__(self, session: Session, knob: Knob) -> None:
        super().__init__()
        self._session, self.knob = session, knob
        self.field: _Field | QComboBox
        if knob.choices:
            self.field = choice = QComboBox(self)
            choice.addItems(knob.choices)
            choice.textActivated.connect(self.enter)
        else:
            self.field = _Field(self)
            high = session.snapshot.value(knob.place._replace(column=HIGH))
            longest = "0,000" if isinstance(high, float) and high < 1e4 else "0,000,000" if high else "000,000"
            self._least_width = self.fontMetrics().horizontalAdvance(longest) + 16
            self.field.setFixedWidth(self._least_width)
            session.committing.connect(self.field.commit)
        self.field.setProperty("input", True)
        self.field.setAccessibleName(knob.label)
        self.slider = ParameterSlider(session, knob.place.row, self)
        self.slider.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(self.field)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.field, 0, 0, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop)
        layout.addWidget(self.slider, 1, 0)
        policy = self.slider.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.slider.setSizePolicy(policy)
        self.slider.setVisible(not knob.choices)

    def enter(self, text: str) -> None:
        self._session.apply(f"Set {self.knob.label}", lambda state: type_into(state, self.knob.place, text))
        self.follow()

    def leave(self) -> None:
        self._session.revealing.emit(self._session.sheet)
        self.follow()

    def follow(self) -> None:
        snapshot, place, field = self._session.snapshot, self.knob.place, self.field
        text = knob_text(snapshot, place)
        if isinstance(field, _Field):
            # Room for a format's bits, such as 4.8944, but not for a sentence.
            field.setFixedWidth(max(self._least_width, self.fontMetrics().horizontalAdvance(text[:7]) + 16))
        if isinstance(field, QComboBox):
            field.setPlaceholderText(text)
            field.setCurrentIndex(field.findText(text, Qt.MatchFlag.MatchFixedString))
        elif not field.isModified():
            text = entry_text(snapshot.book.cell(place), snapshot.book.spec(place)) if field.hasFocus() else text
            if text != field.text():
                field.setText(text)
                field.selectAll() if field.hasFocus() else field.setCursorPosition(0)
        number = slid_number(self._session, place.row)
        self.slider.setEnabled(number is not None)
        if number is not None:
            self.slider.follow(number)
        name, note = (snapshot.text(place._replace(column=column)) for column in (NAME, NOTE))
        self.setToolTip(tooltip(f"{self.knob.label}, which formulas call {name}. {note}".strip()))

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRect(0, 0, self.field.x() - 3, self.field.height())
        if event.rect().intersects(box):
            font = fitted(scaled(self.font(), SMALL), self.knob.label, box.width())
            with QPainter(self) as painter:
                write(painter, box, self.knob.label, font, current_theme().muted_text)


class Knobs(QFrame):
    """Hidden where there are none, and on Parameters and Find Best, which have their own."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("card", True)
        self.setAccessibleName("Knobs")
        self._session = session
        self.views: list[KnobView] = []
        self.all_inputs = QPushButton(self, flat=True)
        self.all_inputs.clicked.connect(lambda: session.revealing.emit(PARAMETERS))
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(12, 8, 12, 5)
        self._grid.setHorizontalSpacing(18)
        self._grid.setVerticalSpacing(3)
        self._across, self._finding = _ACROSS, False
        self.hide()
        session.changed.connect(self._refresh)
        session.view_changed.connect(self._refresh)
        session.finding.connect(self._give_way)

    def _give_way(self, finding: bool) -> None:
        self._finding = finding
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        wanted = session.sheet != PARAMETERS and not self._finding and len(session.state.parameters)
        knobs, inputs = knobs_of(session.snapshot.book, session.on_calculator) if wanted else ([], 0)
        if knobs and knobs != [view.knob for view in self.views]:
            self._lay_out(knobs)
        for view in self.views if knobs else ():
            view.follow()
        if knobs:
            self.all_inputs.setText(f"All {counted(inputs, 'input')}…" if inputs > len(knobs) else "Parameters…")
        self.setVisible(bool(knobs))

    def _lay_out(self, knobs: list[Knob]) -> None:
        for view in self.views:
            view.field.blockSignals(True)
            view.hide()
            view.deleteLater()
        self.views = [KnobView(self._session, knob) for knob in knobs]
        self._place()
        self.setFocusProxy(self.views[0])
        order: list[QWidget] = [self.all_inputs, *(view.field for view in self.views)]
        for first, second in zip(order, [*order[1:], self.all_inputs], strict=True):
            self.setTabOrder(first, second)

    def _place(self) -> None:
        for column in range(_ACROSS):
            self._grid.setColumnStretch(column, column < self._across)
        for index, part in enumerate([*self.views, self.all_inputs]):
            self._grid.removeWidget(part)
            self._grid.addWidget(part, *divmod(index, self._across))
        self._grid.setAlignment(self.all_inputs, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)

    def resizeEvent(self, event: QResizeEvent) -> None:
        across = min(_ACROSS, max(2, self.width() // (_NARROWEST * self.fontMetrics().horizontalAdvance("0"))))
        if across != self._across:
            self._across = across
            self._place()
