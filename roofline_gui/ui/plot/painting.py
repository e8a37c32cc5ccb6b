"""Painting a drawing with Qt, on any device."""

import math
from collections.abc import Callable
from functools import lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontInfo, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from roofline_gui.chart.margins import Page
from roofline_gui.chart.palette import DARK, LIGHT
from roofline_gui.chart.shapes import Drawing, Lines, Markers, Patch, Symbol, Text, Typeface
from roofline_gui.ui.theme import current_theme

Corners = list[tuple[float, float]]

_LETTERING = 0.92


def _regular(count: int, radius: float, turn: float = 0.0, inner: float | None = None) -> Corners:
    angles = [(n + turn) * math.tau / count for n in range(count)]
    radii = [inner if inner and n % 2 else radius for n in range(count)]
    return [(r * math.sin(angle), -r * math.cos(angle)) for r, angle in zip(radii, angles, strict=True)]


_ARM = (-0.4 - 1.15j, 0.4 - 1.15j, 0.4 - 0.4j)
_OUTLINES: dict[str, Corners] = {
    "square": _regular(4, 1.25, 0.5),
    "triangle": _regular(3, 1.4),
    "wedge": _regular(3, 1.4, 0.5),
    "diamond": _regular(4, 1.3),
    "pentagon": _regular(5, 1.15),
    "hexagon": _regular(6, 1.12, 0.5),
    "star": _regular(10, 1.45, inner=0.7),
    "plus": [((corner * 1j**turn).real, (corner * 1j**turn).imag) for turn in range(4) for corner in _ARM],
    "kite": [(0, -1.5), (0.8, 0), (0, 1.5), (-0.8, 0)],
    "bowtie": [(-1, -1), (0, -0.35), (1, -1), (1, 1), (0, 0.35), (-1, 1)],
    "dome": [(-1.1, 0.8), (-1, -0.2), (-0.45, -0.85), (0.45, -0.85), (1, -0.2), (1.1, 0.8)],
    "slab": [(-1.2, -0.7), (1.2, -0.7), (1.2, 0.7), (-1.2, 0.7)],
    "left": [(-1.4, 0), (1.1, -1.25), (0.55, 0), (1.1, 1.25)],
    "right": [(1.4, 0), (-1.1, -1.25), (-0.55, 0), (-1.1, 1.25)],
}
_STROKES = {"ring": 1.5, "alarm": 1.4, "cross": 1.6}
"""The shapes that are only lines, with their widths."""


def typeface(font: QFont) -> Typeface:
    metrics = QFontMetricsF(font)
    return Typeface(metrics.height(), lru_cache(maxsize=4096)(lambda text: metrics.horizontalAdvance(text)))


def chart_font(widget: QWidget) -> QFont:
    font = QFont(widget.font())
    # A system with no fonts gives a size of -1.
    font.setPixelSize(max(1, round(_LETTERING * QFontInfo(widget.font()).pixelSize())))
    return font


def screen_page(widget: QWidget) -> Page:
    colours = DARK if current_theme().dark else LIGHT
    return Page(widget.width(), widget.height(), typeface(chart_font(widget)), colours, ruled=False)


def _colour(name: str, opacity: float = 1.0) -> QColor:
    colour = QColor(name)
    colour.setAlphaF(opacity)
    return colour


def paint_markers(painter: QPainter, markers: Markers, background: str) -> None:
    """Each as a shape of its own."""
    shape, name, radius, filled, opacity = markers.symbol
    colour = _colour(name, opacity)
    pen = QPen(colour, _STROKES.get(shape) or min(max(radius / 3, 1.0), 2.0))
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    brush = QBrush()
    if shape not in _STROKES and filled:
        # A rim of the background keeps dots apart where they overlap.
        pen, brush, radius = QPen(_colour(background, 0.8 * opacity), 0.7), QBrush(colour), radius + 0.5
    elif shape not in _STROKES:
        brush, radius = QBrush(_colour(background, 0.9 * opacity)), radius - pen.widthF() / 4
    painter.setPen(pen)
    painter.setBrush(brush)
    path = _path(shape, radius)
    for x, y in zip(markers.x.tolist(), markers.y.tolist(), strict=True):
        if path is None:
            painter.drawEllipse(QPointF(x, y), radius, radius)
        else:
            painter.drawPath(path.translated(x, y))


def _path(shape: str, radius: float) -> QPainterPath | None:
    """None for a circle."""
    path = QPainterPath()
    if shape == "cross":
        for side in (-0.85 * radius, 0.85 * radius):
            path.moveTo(-0.85 * radius, side)
            path.lineTo(0.85 * radius, -side)
    elif shape == "alarm":
        path.addEllipse(QPointF(), radius, radius)
        path.moveTo(-2.5, -radius - 1.5)
        path.lineTo(0, -radius - 4.5)
        path.lineTo(2.5, -radius - 1.5)
    elif shape in _OUTLINES:
        path.addPolygon(QPolygonF([QPointF(x * radius, y * radius) for x, y in _OUTLINES[shape]]))
        path.closeSubpath()
    return None if path.isEmpty() else path


def reach(symbol: Symbol) -> float:
    """How far from its centre a symbol's ink can lie."""
    return symbol.radius + 6 if symbol.shape == "alarm" else 1.5 * symbol.radius + 2


def _paint_lines(painter: QPainter, lines: Lines) -> None:
    pen = QPen(_colour(lines.colour, lines.opacity), lines.width)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap if lines.width > 1.5 else Qt.PenCapStyle.FlatCap)
    if lines.dashes:
        pen.setDashPattern(list(lines.dashes))
    painter.setPen(pen)
    painter.drawLines([QLineF(*segment) for segment in lines.segments.tolist()])


def _paint_text(painter: QPainter, text: Text, background: str, ascent: float) -> None:
    painter.save()
    painter.translate(text.x, text.y)
    painter.rotate(math.degrees(text.angle))
    box = QRectF(-text.width / 2, -text.height / 2, text.width, text.height)
    if text.plate:
        painter.fillRect(box.adjusted(-1, 0.5, 1, -0.5), _colour(background, 0.8))
    painter.setPen(QColor(text.colour))
    painter.drawText(QPointF(box.left(), box.top() + ascent), text.text)
    painter.restore()


def paint(
    painter: QPainter,
    drawing: Drawing,
    font: QFont,
    markers: Callable[[QPainter, Markers, str], None] = paint_markers,
) -> None:
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
    painter.fillRect(QRectF(0, 0, drawing.width, drawing.height), QColor(drawing.background))
    painter.setFont(font)
    ascent = QFontMetricsF(font).ascent()
    for shape in drawing.shapes:
        if isinstance(shape, Text):
            _paint_text(painter, shape, drawing.background, ascent)
        elif isinstance(shape, Patch):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(_colour(shape.colour, shape.opacity))
            painter.drawPolygon([QPointF(x, y) for x, y in shape.corners.tolist()])
        elif isinstance(shape, Lines):
            if len(shape.segments):
                _paint_lines(painter, shape)
        elif len(shape.x):
            markers(painter, shape, drawing.background)
