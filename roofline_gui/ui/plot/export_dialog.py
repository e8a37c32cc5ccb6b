"""Pictures from the window: choosing how one looks, with a preview, and saving or copying it."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.chart.options import FONT_PT, HEIGHT_MM, WIDTH_MM
from roofline_gui.core.display import format_quantity
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import FLOP_B, TFLOP_S, UnitError, parse_quantity
from roofline_gui.document.progress import Cancelled
from roofline_gui.ui.messages import ask, plain_label, show_error
from roofline_gui.ui.plot.chart import Chart
from roofline_gui.ui.plot.export import SUFFIXES, Picture, picture_of, usual_title
from roofline_gui.ui.tasks import run_task

_ENDS = (
    ("&Intensity from", FLOP_B),
    ("Intensity t&o", FLOP_B),
    ("&Performance from", TFLOP_S),
    ("Pe&rformance to", TFLOP_S),
)
_FILTERS = {"PDF (*.pdf)": ".pdf", "SVG (*.svg)": ".svg", "PNG (*.png)": ".png"}
_PREVIEW = (540, 400)


class ExportDialog(QDialog):
    def __init__(self, chart: Chart, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export picture")
        self._chart, options = chart, chart.options
        self._pause = QTimer(self, singleShot=True, interval=120)
        self._pause.timeout.connect(self.refresh)
        self._form = QFormLayout()
        self._usual = usual_title(chart.scene, chart.plot)
        self.title = self._line("&Title", self._usual if options.title is None else options.title, "None")
        self.width_mm = self._number("&Width", options.width_mm, WIDTH_MM, " mm")
        self.height_mm = self._number("&Height", options.height_mm, HEIGHT_MM, " mm")
        self.font_pt = self._number("&Font size", options.font_pt, FONT_PT, " pt")
        self.ends = []
        for (label, unit), saved, shown in zip(_ENDS, options.limits, chart.limits.ends(), strict=True):
            text = "" if saved is None else f"{saved / unit.scale:.12g} {unit.symbol}"
            self.ends.append(self._line(label, text, format_quantity(shown or 0.0, unit.kind)))
            self.ends[-1].setEnabled(options.view == "roofline" and chart.plot is None)
        self.greyscale = QCheckBox("&Greyscale")
        self.greyscale.setChecked(options.greyscale)
        self.greyscale.toggled.connect(self._changed)
        self._form.addRow("", self.greyscale)
        self._form.addRow(
            plain_label("Blank limits are those on screen. These choices are saved with the document.", True)
        )
        self.left_out = plain_label(wrap=True)
        self.left_out.setAccessibleName("Left out")
        self._form.addRow(self.left_out)
        self.preview = plain_label(wrap=True)
        self.preview.setAccessibleName("Preview")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(*_PREVIEW)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.save_button = buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.copy_button = buttons.addButton("&Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.save_button.clicked.connect(self._save)
        self.copy_button.clicked.connect(self._copy)
        buttons.rejected.connect(self.reject)
        columns, layout = QHBoxLayout(), QVBoxLayout(self)
        columns.addLayout(self._form, 1)
        columns.addWidget(self.preview)
        layout.addLayout(columns)
        layout.addWidget(buttons)
        self.save_button.setDefault(True)
        self.refresh()

    def _add(self, label: str, field: QWidget) -> None:
        field.setAccessibleName(label.replace("&", ""))
        field.setMinimumWidth(170)
        name = QLabel(label)
        name.setBuddy(field)
        self._form.addRow(name, field)

    def _line(self, label: str, text: str, placeholder: str) -> QLineEdit:
        field = QLineEdit(text, placeholderText=placeholder)
        field.textChanged.connect(self._changed)
        self._add(label, field)
        return field

    def _number(self, label: str, value: float, limits: tuple[float, float], suffix: str) -> QDoubleSpinBox:
        field = QDoubleSpinBox(decimals=1, minimum=limits[0], maximum=limits[1], suffix=suffix)
        field.setValue(value)
        field.valueChanged.connect(self._changed)
        self._add(label, field)
        return field

    def _changed(self) -> None:
        self._pause.start()

    def _limits(self) -> tuple[float | None, ...]:
        ends: list[float | None] = []
        for field, (_, unit) in zip(self.ends, _ENDS, strict=True):
            try:
                end = parse_quantity(field.text(), unit) if field.text().strip() else None
            except UnitError as error:
                raise RooflineError(f"{field.accessibleName()}: {error}.") from None
            if end is not None and not 1e-300 <= end <= 1e300:
                raise RooflineError(f"{field.accessibleName()}: a log axis needs a number from 1e-300 to 1e300.")
            if len(ends) % 2 and end and ends[-1] and end <= ends[-1]:
                raise RooflineError(f"{field.accessibleName()}: it must be above the start of the axis.")
            ends.append(end)
        return tuple(ends)

    def _choices(self) -> dict[str, Any]:
        return {
            "title": None if self.title.text() == self._usual else self.title.text(),
            "width_mm": self.width_mm.value(),
            "height_mm": self.height_mm.value(),
            "font_pt": self.font_pt.value(),
            "limits": self._limits(),
            "greyscale": self.greyscale.isChecked(),
        }

    def _picture(self, thin: bool = False) -> Picture:
        scene = self._chart.scene
        return picture_of(
            replace(scene, options=replace(scene.options, **self._choices())),
            self._chart.limits,
            thin,
            self._chart.plot,
        )

    def refresh(self) -> bool:
        """Show the picture, or what stands in its way, and say which."""
        self._pause.stop()
        try:
            picture = self._picture(thin=True)
        except RooflineError as error:
            self.preview.setText(str(error))
            self.left_out.clear()
            usable = False
        else:
            ratio = self.devicePixelRatioF()
            per_mm = min(_PREVIEW[0] / picture.width_mm, _PREVIEW[1] / picture.height_mm)
            pixmap = QPixmap.fromImage(picture.image(dpi=per_mm * 25.4 * ratio))
            pixmap.setDevicePixelRatio(ratio)
            self.preview.setPixmap(pixmap)
            self.left_out.setText("\n".join(picture.left_out))
            usable = True
        self.save_button.setEnabled(usable)
        self.copy_button.setEnabled(usable)
        return usable

    def _finish(self) -> None:
        self._chart.set_options(view=self._chart.options.view, **self._choices())
        self.accept()

    def _copy(self) -> None:
        if self.refresh():
            self._finish()
            copy_picture(self._chart, self.parentWidget())

    def _choose_path(self) -> Path | None:
        known = self._chart.session.path or self._chart.session.source
        start = str(known.with_suffix("")) if known else "roofline"
        name, kind = QFileDialog.getSaveFileName(self, "Export picture", start, ";;".join(_FILTERS))
        if not name or Path(name).suffix.lower() in SUFFIXES:
            return Path(name) if name else None
        path = Path(name + _FILTERS.get(kind, ".pdf"))
        return None if os.path.exists(path) and ask(self, f"{path.name} already exists.", ["Replace"]) is None else path

    def _save(self) -> None:
        if self.refresh() and (path := self._choose_path()):
            try:
                self._chart.session.check_target(path)
                run_task(self, f"Writing {path.name}…", partial(self._picture().write, path))
            except Cancelled:
                return
            except RooflineError as error:
                show_error(self, str(error))
                return
            self._finish()
            self._chart.session.message.emit(f"Wrote {path}.")


def copy_picture(chart: Chart, parent: QWidget | None) -> None:
    try:
        picture = picture_of(chart.scene, chart.limits, plot=chart.plot)
        image = run_task(parent, "Drawing the picture…", picture.image)
    except Cancelled:
        return
    except RooflineError as error:
        show_error(parent, str(error))
        return
    QGuiApplication.clipboard().setImage(image)
    chart.session.message.emit(" ".join(["The chart is on the clipboard.", *picture.left_out]))
