"""The Parameters tab, with a slider beside each number."""

from collections.abc import Hashable, Mapping
from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSlider

from roofline_gui.document.cells import constant
from roofline_gui.document.edits import set_cells
from roofline_gui.document.sheets.parameters import HIGH, LOW, NAME, NOTE, SLIDER, VALUE
from roofline_gui.document.slider import SliderScale
from roofline_gui.document.state import PARAMETERS
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Menu
from roofline_gui.ui.grid.editing import Editing
from roofline_gui.ui.grid.page import SheetPage
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.session import Session


class ParameterSlider(QSlider):
    def __init__(self, page: "ParametersPage", row: int) -> None:
        super().__init__(Qt.Orientation.Horizontal, page.grid.viewport())
        self._session, self._page, self._row = page.session, page, row
        self._scale = SliderScale(0, 1, False)
        self._gesture: object = None
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.sliderPressed.connect(self._press)
        self.sliderReleased.connect(self._release)
        self.valueChanged.connect(lambda position: self._set(self._scale.value(position)))

    def follow(self, value: float) -> None:
        """The scale holds still during a drag, and takes in the value afterwards."""
        snapshot = self._session.snapshot
        name, low, high = (snapshot.value(Address(PARAMETERS, self._row, column)) for column in (NAME, LOW, HIGH))
        self.setAccessibleName(f"Slider for {name or 'an unnamed parameter'}")
        if self._gesture is None:
            self._scale = SliderScale.around(value, low, high)
            self.blockSignals(True)
            self.setRange(0, self._scale.steps)
            self.setPageStep(max(1, self._scale.steps // 10))
            self.setValue(self._scale.position(value))
            self.blockSignals(False)

    def step(self, value: float, direction: int) -> None:
        self._set(self._scale.next_value(value, direction))

    def _press(self) -> None:
        self._session.committing.emit()
        self._gesture = object()

    def _release(self) -> None:
        self._gesture = None
        self._page.place_sliders()

    def _set(self, value: float) -> None:
        place = Address(PARAMETERS, self._row, VALUE)
        name = self._session.snapshot.value(place._replace(column=NAME)) or "Parameter"
        self._session.apply(
            f"Slide {name}", lambda s: set_cells(s, PARAMETERS, {place[1:]: value}), place, self._gesture
        )

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the sheet must not change a value on the way."""
        event.ignore()


class ParametersPage(SheetPage):
    name = PARAMETERS
    widths: ClassVar[Mapping[Hashable, float]] = {NAME: 16, VALUE: 9.5, NOTE: 26, SLIDER: 17, LOW: 6.5, HIGH: 8.5}

    def __init__(self, session: Session, editing: Editing, edit_menu: Menu) -> None:
        super().__init__(session, editing, edit_menu)
        self.sliders: dict[int, ParameterSlider] = {}
        """By the sheet's row, for the rows on screen."""
        hint = "Any formula can use these names, as in =2*batch*4096^2/1e9. Drag a slider to move the dots."
        self.stack.addWidget(plain_label(hint, wrap=True))
        for bar in (self.grid.verticalScrollBar(), self.grid.horizontalScrollBar()):
            bar.valueChanged.connect(lambda: self.place_sliders())
        self.grid.titles.sectionResized.connect(lambda: self.place_sliders())

    def refresh(self) -> None:
        super().refresh()
        self.place_sliders()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.place_sliders()

    def _number(self, row: int) -> float | None:
        """A formula or text has no slider, so that dragging never overwrites one."""
        value = constant(self.session.snapshot.book.parameters.cell(row, VALUE))
        return value if isinstance(value, float) else None

    def place_sliders(self) -> None:
        numbers = {row + 1: n for row, _, _ in self.grid.shown_rows() if (n := self._number(row + 1)) is not None}
        for row in self.sliders.keys() - numbers.keys():
            gone = self.sliders.pop(row)
            gone.hide()
            gone.deleteLater()
        for row, number in numbers.items():
            if row not in self.sliders:
                self.sliders[row] = ParameterSlider(self, row)
                self.sliders[row].show()
            self.sliders[row].follow(number)
            self.sliders[row].setGeometry(self.grid.cell_rect(row - 1, SLIDER).adjusted(5, 2, -5, -2))

    def typed_on_label(self, text: str) -> None:
        row = self.grid.address.row
        if text in ("+", "=", "-") and row in self.sliders and (number := self._number(row)) is not None:
            self.sliders[row].step(number, -1 if text == "-" else 1)
            self.session.message.emit("")
