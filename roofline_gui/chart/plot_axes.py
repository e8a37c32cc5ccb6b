"""The axes of a plot of one figure against another, each linear or logarithmic as its values suit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roofline_gui.chart.axes import Frame, Limits, log_ticks, round_step
from roofline_gui.chart.margins import Page
from roofline_gui.chart.shapes import Box, Drawing, Lines, Points
from roofline_gui.core.display import general
from roofline_gui.core.units import PERCENT, Unit

Ticks = Sequence[tuple[float, str]]

_LOG_FROM = 30
"""Values whose ends are this many times apart get a logarithmic axis, where one is allowed."""


class PlotAxis(NamedTuple):
    title: str
    unit: Unit
    low: float
    high: float
    log: bool

    @classmethod
    def of(cls, heading: str, unit: Unit, values: Points, may_be_log: bool, from_zero: bool) -> "PlotAxis":
        """One that holds all of `values`, which are in `unit`."""
        known = values[np.isfinite(values)] * (100 if unit is PERCENT else 1)
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        if log := may_be_log and 0 < low <= high / _LOG_FROM:
            low, high = math.log10(low), math.log10(high)
        elif from_zero:
            low, high = min(low, 0.0), max(high, 0.0)
        margin = (high / 20 - low / 20) or abs(high) / 2 or 1.0
        start = low if from_zero and not log and low == 0 else low - margin
        return cls(heading + " (%)" * (unit is PERCENT), unit, start, high + margin, log)

    @np.errstate(all="ignore")
    def positions(self, values: Points) -> Points:
        """NaN for a value that has no place on it."""
        scaled = values * (100 if self.unit is PERCENT else 1)
        placed = np.log10(scaled) if self.log else scaled
        return np.where(np.isfinite(placed), placed, np.nan)

    def ticks(self, most: float) -> Ticks:
        if self.log:
            return log_ticks(self.low, self.high, most)
        step = round_step((self.high - self.low) / max(most, 2.0))
        return [(n * step, general(n * step)) for n in range(math.ceil(self.low / step), int(self.high // step) + 1)]


def draw_plot_axes(drawing: Drawing, page: Page, room: Box, x: PlotAxis, y: PlotAxis, own: Ticks = ()) -> Frame:
    """`own` are ticks for x, in place of round ones."""
    face, colours, line = page.face, page.colours, page.face.height
    bottom = max(room.bottom - 2 * line - 6, room.top + 10)
    y_ticks = y.ticks(min((bottom - room.top) / (1.5 * line), 10))
    left = room.left + line + 12 + max((face.width(text) for _, text in y_ticks), default=0)
    frame = Frame(box := Box(left, room.top, max(room.right, left + 10), bottom), Limits(x.low, x.high, y.low, y.high))
    x_ticks, taken = [], -math.inf
    for at, text in own or x.ticks(box.width / (face.width("100,000") + 8)):
        if frame.x(at) - face.width(text) / 2 > taken + 8 and frame.x(at) + face.width(text) / 2 <= page.width:
            x_ticks.append((at, text))
            taken = frame.x(at) + face.width(text) / 2
    grid = [(frame.x(at), box.top, frame.x(at), bottom) for at, _ in x_ticks]
    grid += [(left, frame.y(at), box.right, frame.y(at)) for at, _ in y_ticks]
    middle, y_title = box.top + box.height / 2, y.title
    if face.width(y_title) > box.height + line:
        # Across the top there is room for the whole title, which a unit alone would not make up for.
        return _with_title_above(drawing, page, room, x, y, own)
    drawing.shapes += [
        Lines(np.array(grid).reshape(-1, 4), colours.grid),
        Lines(np.array([(left, box.top, left, bottom), (left, bottom, box.right, bottom)]), colours.muted),
        *(face.text(text, frame.x(at), bottom + 3 + line / 2, colours.text, 0.5) for at, text in x_ticks),
        *(face.text(text, left - 6, frame.y(at), colours.text, 1) for at, text in y_ticks),
        face.text(face.fitted(x.title, box.width), left + box.width / 2, bottom + 5 + 1.5 * line, colours.text, 0.5),
    ]
    if y_title:
        drawing.shapes.append(face.text(y_title, room.left + line / 2, middle, colours.text, 0.5, -math.pi / 2))
    return frame


def _with_title_above(drawing: Drawing, page: Page, room: Box, x: PlotAxis, y: PlotAxis, own: Ticks) -> Frame:
    face, line = page.face, page.face.height
    drawing.shapes.append(
        face.text(face.fitted(y.title, room.width), room.left, room.top + line / 2 - 4, page.colours.text)
    )
    room = room._replace(left=room.left - line, top=room.top + line + 6)
    return draw_plot_axes(drawing, page, room, x, y._replace(title=""), own)
