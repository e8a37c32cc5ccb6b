"""The Parameters tab, with a slider beside each number."""

from collections.abc import Hashable, Mapping
from typing import ClassVar

from PySide6.QtGui import QResizeEvent

from roofline_gui.document.sheets.parameters import HIGH, LOW, NAME, NOTE, SLIDER, VALUE
from roofline_gui.document.state import PARAMETERS
from roofline_gui.ui.actions import Menu
from roofline_gui.ui.grid.editing import Editing
from roofline_gui.ui.grid.page import SheetPage
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.parameter_slider import ParameterSlider, slid_number
from roofline_gui.ui.session import Session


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

    def place_sliders(self) -> None:
        numbers = {
            row + 1: n for row, _, _ in self.grid.shown_rows() if (n := slid_number(self.session, row + 1)) is not None
        }
        for row in self.sliders.keys() - numbers.keys():
            gone = self.sliders.pop(row)
            gone.hide()
            gone.deleteLater()
        for row, number in numbers.items():
            if row not in self.sliders:
                self.sliders[row] = ParameterSlider(self.session, row, self.grid.viewport())
                self.sliders[row].show()
            self.sliders[row].follow(number)
            self.sliders[row].setGeometry(self.grid.cell_rect(row - 1, SLIDER).adjusted(5, 2, -5, -2))

    def typed_on_label(self, text: str) -> None:
        row = self.grid.address.row
        if text in ("+", "=", "-") and row in self.sliders and (number := slid_number(self.session, row)) is not None:
            self.sliders[row].step(number, -1 if text == "-" else 1)
            self.session.message.emit("")
