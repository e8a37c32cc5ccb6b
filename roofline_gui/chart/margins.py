"""What goes round either view: the title above, and the legend and notes below."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roofline_gui.chart.palette import Colours
from roofline_gui.chart.shapes import Box, Drawing, Lines, Shape, Spot, Symbol, Typeface, marker
from roofline_gui.core.display import counted


class Stroke(NamedTuple):
    """A line's sample in a legend."""

    colour: str
    dashes: tuple[float, ...] = ()
    symbol: Symbol | None = None


Legend = list[tuple[Symbol, str]]
Entries = Sequence[tuple[Symbol | Stroke, str]]
"""A legend that may explain lines too."""

_EDGE = 6.0


@dataclass(frozen=True)
class Page:
    """What a chart is drawn on."""

    width: float
    height: float
    face: Typeface
    colours: Colours
    title: str = ""
    thin: bool = False
    """Whether dots that others would hide may be left out, as on screen."""
    ruled: bool = True
    """Whether it has the dark axes, tick marks and tints of a figure in a paper. The window does without."""


Plot = Callable[[Page], Drawing]
"""A chart other than the roofline and the time bars, such as a sweep's, ready to be drawn on any page."""


def sample_width(sample: Symbol | Stroke) -> float:
    """With the gap before its text."""
    return 30 if isinstance(sample, Stroke) else 16


def sample_shapes(sample: Symbol | Stroke, left: float, y: float) -> list[Shape]:
    if isinstance(sample, Symbol):
        return [marker(left + 6, y, sample)]
    line = Lines(np.array([[left, y, left + 25, y]]), sample.colour, 1.5, 1.0, sample.dashes)
    return [line, *([marker(left + 12.5, y, sample.symbol)] if sample.symbol else [])]


def draw_margins(drawing: Drawing, page: Page, legend: Entries, notes: Sequence[str], widest: float = 13) -> Box:
    """Returns the room that is left. A name in the legend is cut to `widest` times the height of a line."""
    face, colours, line = page.face, page.colours, page.face.height + 2
    room, top = page.width - 2 * _EDGE - 8, _EDGE + 4
    title = face.wrapped(page.title, room)
    for text in title[:2]:
        drawing.shapes.append(face.text(text, page.width / 2, top + line / 2 - 4, colours.text, 0.5))
        top += line + 2
    rows: list[list[tuple[Symbol | Stroke, str, str, float]]] = []
    for symbol, name in legend:
        text = face.fitted(name, min(room - 30, widest * face.height * (2 if isinstance(symbol, Stroke) else 1)))
        width = face.width(text) + sample_width(symbol) + 12
        if not rows or sum(entry[3] for entry in rows[-1]) + width > room + 12:
            rows.append([])
        rows[-1].append((symbol, name, text, width))
    lines = [text for note in notes for text in face.wrapped(note, room)]
    # The chart keeps at least half of the page, whatever there is to say.
    most = max(1, int(page.height / 2 / line))
    drawing.left_out += ["There is no room for the end of the title."] * (len(title) > 2)
    drawing.left_out += [f"There is no room for all of: {' '.join(notes)}"] * (len(lines) > most)
    lines = lines[:most]
    if cut := sum(map(len, rows[most - len(lines) :])):
        drawing.left_out.append(f"There is no room for the last {counted(cut, 'name')} of the legend.")
    rows = rows[: most - len(lines)]
    bottom = page.height - _EDGE - line * (len(rows) + len(lines))
    y = bottom + line / 2 + 2
    for row in rows:
        x = (page.width - sum(entry[3] for entry in row) + 12) / 2
        for symbol, name, text, width in row:
            drawing.shapes += [
                *sample_shapes(symbol, x, y),
                face.text(text, x + sample_width(symbol), y, colours.text if page.ruled else colours.muted),
            ]
            drawing.spots.append(Spot(Box(x, y - line / 2, x + width - 12, y + line / 2), name))
            x += width
        y += line
    for text in lines:
        drawing.shapes.append(face.text(text, page.width / 2, y, colours.muted, 0.5))
        y += line
    return Box(_EDGE, top, page.width - _EDGE - 8, bottom)
