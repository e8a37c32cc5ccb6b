"""The chart's axis titles, legend, shading, series and colours. The chart follows each change at once."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from roofline_gui.chart.legends import paints
from roofline_gui.chart.options import with_options
from roofline_gui.chart.palette import LIGHT
from roofline_gui.document.annotation_edits import with_series
from roofline_gui.document.document import Change
from roofline_gui.document.state import State
from roofline_gui.ui.actions import literal
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.plot.chart import Chart

_LEGENDS = {"below": "Below the chart", "inside": "Inside the axes", "none": "None"}
_SHADINGS = {"auto": "In pictures and for the Calculator", "on": "Always", "off": "Never"}
_SWATCHES_ACROSS = 3
_SWATCH_TEXT_PX = 110


class FigureDialog(QDialog):
    """All that is done in it is one undo step."""

    def __init__(self, chart: Chart, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Titles, legend and colours")
        self._chart, self._before, self._step = chart, chart.session.state, object()
        self._form = form = QFormLayout(self)
        self.x_title = self._title("&Intensity axis", "x_title", "Operational intensity (FLOP/B)")
        self.y_title = self._title("&Performance axis", "y_title", "Performance (TFLOP/s)")
        form.addRow("", plain_label("Name a unit such as GFLOP/s, and the numbers follow."))
        self.legend = self._choice("&Legend", "legend", _LEGENDS)
        self.shading = self._choice("&Shading", "shading", _SHADINGS)
        self.swatches: dict[str, QPushButton] = {}
        self.series_names: list[QLineEdit] = []
        self.arrows: list[QCheckBox] = []
        for number in range(len(chart.scene.series)):
            self._add_series(number)
        grid = QGridLayout()
        for at, (key, (name, _)) in enumerate(paints(chart.scene, LIGHT).items()):
            button = self._swatch(key, name, partial(self._set_colour, key))
            button.setText(literal(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _SWATCH_TEXT_PX)))
            grid.addWidget(button, *divmod(at, _SWATCHES_ACROSS))
        form.addRow("Colours", grid)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.usual_button = buttons.addButton("&Usual Colours", QDialogButtonBox.ButtonRole.ResetRole)
        self.usual_button.clicked.connect(lambda: self._apply(_with_usual_colours))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form.addRow(buttons)
        self._show_colours()

    def _apply(self, change: Change) -> None:
        self._chart.session.apply("Chart options", change, gesture=self._step)
        self._show_colours()

    def _set(self, **changes: Any) -> None:
        self._apply(lambda state: with_options(state, **changes))

    def _set_colour(self, key: str, colour: str) -> None:
        self._set(colours=tuple(sorted((dict(self._chart.options.colours) | {key: colour}).items())))

    def _set_series(self, number: int, **changes: Any) -> None:
        every = list(self._chart.scene.series)
        every[number] = replace(every[number], **changes)
        self._apply(lambda state: with_series(state, every))

    def _title(self, label: str, option: str, usual: str) -> QLineEdit:
        field = QLineEdit(getattr(self._chart.options, option), placeholderText=usual)
        field.setAccessibleName(label.replace("&", ""))
        field.textEdited.connect(lambda text: self._set(**{option: text.strip()}))
        self._form.addRow(label, field)
        return field

    def _choice(self, label: str, option: str, choices: dict[str, str]) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(label.replace("&", ""))
        box.addItems(list(choices.values()))
        box.setCurrentText(choices[getattr(self._chart.options, option)])
        box.currentIndexChanged.connect(lambda index: self._set(**{option: list(choices)[index]}))
        self._form.addRow(label, box)
        return box

    def _add_series(self, number: int) -> None:
        series, title = self._chart.scene.series[number], f"Series {number + 1}"
        name, arrows, row = (
            QLineEdit(series.name, placeholderText="Not in the legend"),
            QCheckBox("Arrows"),
            QHBoxLayout(),
        )
        name.setAccessibleName(f"Name of series {number + 1}")
        name.textEdited.connect(lambda text: self._set_series(number, name=text.strip()))
        arrows.setChecked(series.arrows)
        arrows.toggled.connect(lambda on: self._set_series(number, arrows=on))
        row.addWidget(name, 1)
        row.addWidget(self._swatch(f"series.{number}", title, lambda colour: self._set_series(number, colour=colour)))
        row.addWidget(arrows)
        self.series_names.append(name)
        self.arrows.append(arrows)
        self._form.addRow(title, row)

    def _swatch(self, key: str, name: str, chosen: Callable[[str], None]) -> QPushButton:
        def choose() -> None:
            if (colour := QColorDialog.getColor(QColor(self._colours()[key]), self, f"Colour of {name}")).isValid():
                chosen(colour.name())

        self.swatches[key] = button = QPushButton(autoDefault=False)
        button.setAccessibleName(f"Colour of {name}")
        button.clicked.connect(choose)
        return button

    def _colours(self) -> dict[str, str]:
        """As on paper."""
        scene = self._chart.scene
        found = {key: colour for key, (_, colour) in paints(scene, LIGHT.with_own(scene.options.colours)).items()}
        return found | {f"series.{n}": LIGHT.series(n, series.colour) for n, series in enumerate(scene.series)}

    def _show_colours(self) -> None:
        for key, colour in self._colours().items():
            patch = QPixmap(14, 14)
            patch.fill(QColor(colour))
            self.swatches[key].setIcon(QIcon(patch))

    def reject(self) -> None:
        if self._chart.session.state is not self._before:
            self._chart.session.document.undo()
        super().reject()


def _with_usual_colours(state: State) -> State:
    return with_options(with_series(state, [replace(s, colour=None) for s in state.annotated.series]), colours=())
