"""The Parameters tab, with a slider beside each number."""

from collections.abc import Hashable, Mapping, Sequence
from typing import ClassVar

from PySide6.QtGui import QResizeEvent

from roofline_gui.document.sections import Section, of_parameters
from roofline_gui.document.sheets.parameters import HIGH, LOW, NAME, NOTE, SLIDER, VALUE
from roofline_gui.document.state import PARAMETERS
from roofline_gui.ui.actions import Menu
from roofline_gui.ui.grid.editing import Editing
from roofline_gui.ui.grid.page import SheetPage, footnote
from roofline_gui.ui.parameter_slider import ParameterSlider, slid_number
from roofline_gui.ui.session import Session


class ParametersPage(SheetPage):
    name = PARAMETERS
    widths: ClassVar[Mapping[Hashable, float]] = {NAME: 18, VALUE: 11, NOTE: 20, SLIDER: 13, LOW: 5.5, HIGH: 9}
    stretched = NOTE

    def __init__(self, session: Session, editing: Editing, edit_menu: Menu) -> None:
        super().__init__(session, editing, edit_menu)
        self.sliders: dict[int, ParameterSlider] = {}
        """By the sheet's row, for the rows on screen."""
        hint = "Any formula can use these names, as in =2*batch*4096^2/1e9. Drag a slider to move the dots."
        self.stack.addWidget(footnote(hint))
        for bar in (self.grid.verticalScrollBar(), self.grid.horizontalScrollBar()):
            bar.valueChanged.connect(lambda: self.place_sliders())
        self.grid.titles.sectionResized.connect(lambda: self.place_sliders())

    def sections(self) -> Sequence[Section]:
        return of_parameters(self.session.snapshot.book)

    def refresh(self) -> None:
        super().refresh()
        self.place_sliders()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.place_sliders()

    def place_sliders(self) -> None:
        model = self.grid.cells
        places = {int(model.rows[row]): row for row, _, _ in self.grid.shown_rows()}
        slid = ((row, slid_number(self.session, row)) for row in places if row not in model.derived)
        numbers = {row: number for row, number in slid if number is not None}
        for row in self.sliders.keys() - numbers.keys():
            gone = self.sliders.pop(row)
            gone.hide()
            gone.deleteLater()
        for row, number in numbers.items():
            if row not in self.sliders:
                self.sliders[row] = ParameterSlider(self.session, row, self.grid.viewport())
                self.sliders[row].show()
            self.sliders[row].follow(number)
            self.sliders[row].setGeometry(self.grid.cell_rect(places[row], SLIDER).adjusted(5, 2, -5, -2))

    def typed_on_label(self, text: str) -> None:
        row = self.grid.address.row
        if text in ("+", "=", "-") and row in self.sliders and (number := slid_number(self.session, row)) is not None:
            self.sliders[row].step(number, -1 if text == "-" else 1)
            self.session.message.emit("")
