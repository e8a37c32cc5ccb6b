"""The chart as a PNG, SVG or PDF. None of this needs a display."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import QFont, QFontInfo, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from roofline_gui.chart.axes import Limits
from roofline_gui.chart.margins import Page, Plot
from roofline_gui.chart.options import options_of
from roofline_gui.chart.overlay import Overlay, compared_machines
from roofline_gui.chart.palette import GREYSCALE, LIGHT
from roofline_gui.chart.roofline_view import draw_roofline
from roofline_gui.chart.scene import Scene
from roofline_gui.chart.shapes import Drawing, Markers
from roofline_gui.chart.time_view import draw_time
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.kernel_view import Labels, rows_passing
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS
from roofline_gui.formats.files import replacing
from roofline_gui.ui.headless import start_qt
from roofline_gui.ui.plot.painting import paint, paint_markers, typeface

SUFFIXES = (".png", ".svg", ".pdf")
PNG_DPI = 300

_MM_PER_INCH = 25.4
_FONT_PX = 12
"""A picture is laid out with this font and then scaled, so that lines and dots keep in proportion to the text."""
_LEAST_PX = (260, 180)
_BATCH = 2000


@dataclass(frozen=True)
class Picture:
    drawing: Drawing
    font: QFont
    width_mm: float
    height_mm: float
    title: str

    @property
    def left_out(self) -> list[str]:
        """Sentences on what it could not fit."""
        return self.drawing.left_out

    def _paint(self, device: QPaintDevice, scale: float, progress: Progress) -> None:
        total, done = sum(len(shape.x) for shape in self.drawing.shapes if isinstance(shape, Markers)), 0

        def in_batches(painter: QPainter, markers: Markers, background: str) -> None:
            nonlocal done
            for start in range(0, len(markers.x), _BATCH):
                progress((done + start) / total)
                batch = slice(start, start + _BATCH)
                paint_markers(painter, Markers(markers.x[batch], markers.y[batch], markers.symbol), background)
            done += len(markers.x)

        with QPainter(device) as painter:
            painter.scale(scale, scale)
            paint(painter, self.drawing, self.font, in_batches)

    def image(self, progress: Progress = no_progress, dpi: float = PNG_DPI) -> QImage:
        size = QSizeF(self.width_mm, self.height_mm) * (dpi / _MM_PER_INCH)
        image = QImage(size.toSize(), QImage.Format.Format_RGB32)
        image.fill(self.drawing.background)
        self._paint(image, size.width() / self.drawing.width, progress)
        image.setDotsPerMeterX(round(dpi / _MM_PER_INCH * 1000))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        return image

    def encoded(self, suffix: str, progress: Progress = no_progress, dpi: float = PNG_DPI) -> bytes:
        """Made in memory, because Qt's writers do not report a full disk."""
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        if suffix == ".png":
            self.image(progress, dpi).save(buffer, "PNG")  # type: ignore[call-overload]
        elif suffix == ".svg":
            svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
            svg.setOutputDevice(buffer)
            svg.setResolution(254)
            svg.setSize(QSize(round(10 * self.width_mm), round(10 * self.height_mm)))
            svg.setViewBox(QRectF(0, 0, self.drawing.width, self.drawing.height))
            svg.setTitle(self.title)
            svg.setDescription("A chart made with Roofline")
            self._paint(svg, 1.0, progress)
            # A reader who lacks the font would otherwise get a serif one.
            return re.sub(rb'(font-family="[^"]*)"', rb'\1, sans-serif"', buffer.data().data())
        else:
            pdf = QPdfWriter(buffer)
            size = QSizeF(self.width_mm, self.height_mm)
            pdf.setPageSize(QPageSize(size, QPageSize.Unit.Millimeter, "", QPageSize.SizeMatchPolicy.ExactMatch))
            pdf.setPageMargins(QMarginsF())
            pdf.setTitle(self.title)
            pdf.setCreator("Roofline")
            self._paint(pdf, self.width_mm / _MM_PER_INCH * pdf.resolution() / self.drawing.width, progress)
        return bytes(buffer.data().data())

    def write(self, path: Path, progress: Progress = no_progress) -> None:
        if path.suffix.lower() not in SUFFIXES:
            raise RooflineError(f"{path}: a picture's name ends in .png, .svg or .pdf.")
        with replacing(path) as temporary:
            temporary.write_bytes(self.encoded(path.suffix.lower(), progress))


def usual_title(scene: Scene, plot: Plot | None) -> str:
    """A plot may be of any of the document's machines, and names them itself."""
    state, name = scene.snapshot.state, scene.snapshot.machine.name
    others = len(state.machines) > 1 or any(run.machine and run.machine.name != name for run in state.earlier_runs)
    return "" if plot and others else name


def picture_of(scene: Scene, view: Limits | None = None, thin: bool = False, plot: Plot | None = None) -> Picture:
    """With the scene's options. Axis limits that they leave open are those of `view`, or else fit the chart."""
    options = scene.options
    per_mm = 72 / _MM_PER_INCH * _FONT_PX / options.font_pt
    width, height = options.width_mm * per_mm, options.height_mm * per_mm
    if width < _LEAST_PX[0] or height < _LEAST_PX[1]:
        least = " × ".join(f"{np.ceil(pixels / per_mm):.0f}" for pixels in _LEAST_PX)
        raise RooflineError(f"A picture with {options.font_pt:g} pt text must be at least {least} mm.")
    font = QFont(QFontInfo(QApplication.font()).family())
    font.setPixelSize(_FONT_PX)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    face = typeface(font)
    title = usual_title(scene, plot) if options.title is None else options.title
    page = Page(width, height, face, GREYSCALE if options.greyscale else LIGHT, title, thin)
    nothing = np.empty(0, np.intp)
    drawing: Drawing
    if plot is not None:
        drawing = plot(page)
    elif options.view == "time":
        drawing = draw_time(scene, page, nothing)
    else:
        limits = (view or scene.fitted.with_ends(options.locked)).with_ends(options.limits)
        drawing = draw_roofline(scene, page, limits, nothing)
    return Picture(drawing, font, options.width_mm, options.height_mm, face.fitted(title, 4000) or "Roofline")


def picture_of_workload(
    snapshot: Snapshot, overlay: Overlay | None = None, thin: bool = False, plot: Plot | None = None
) -> Picture:
    """The kernel table, or with no table the Calculator's kernel, with the choices saved in the document: its
    options, its filter, and the machines that it compares."""
    start_qt()
    options = options_of(snapshot.state)
    overlay = overlay or Overlay(compared_machines(snapshot.state) if options.other_machines else ())
    view = snapshot.state.view_of(KERNELS)
    visible = rows_passing(snapshot, Labels(snapshot), view) if view.search or view.filters else None
    scene = Scene(snapshot, options, snapshot.on_calculator, visible, overlay)
    return picture_of(scene, thin=thin, plot=plot)
