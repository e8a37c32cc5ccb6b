"""A bar for each machine of a comparison: the time at best, the expected time, and its likely range."""

import numpy as np

from roofline_gui.analysis.comparison import Comparison
from roofline_gui.chart.margins import Page, draw_margins
from roofline_gui.chart.shapes import Box, Drawing, Lines, Patch, Symbol
from roofline_gui.core.display import format_quantity
from roofline_gui.core.units import Kind

_PALE = 0.35


def draw_comparison(comparison: Comparison, page: Page) -> Drawing:
    """A machine that cannot run all of the work has no bar."""
    face, colours, colour = page.face, page.colours, page.colours.bound("memory")
    drawing = Drawing(page.width, page.height, colours.background)
    timed = [each.totals for each in comparison.outcomes if each.eligible]
    expects = any(each.expected_time > 0 for each in timed)
    legend = [(Symbol("square", colour), "time at best")]
    legend += [(Symbol("square", colour, opacity=_PALE), "expected time")] * expects
    note = "Shorter is better." + " The thin line is the likely range." * expects
    room = draw_margins(drawing, page, legend, [note])
    names = [face.fitted(each.machine.name, room.width / 3) for each in comparison.outcomes]
    left = room.left + max(map(face.width, names)) + 10
    longest = max((float(np.nanmax([each.time, *each.expected_range])) for each in timed), default=1.0)
    figures = room.right - face.width("expected 000.0 ms")
    scale = (figures - 14 - left) / longest
    pitch = min(room.height / len(names), 4 * face.height)
    top, half = room.top + (room.height - pitch * len(names)) / 2, 0.3 * pitch
    for turn, (name, outcome) in enumerate(zip(names, comparison.outcomes, strict=True)):
        y, sums = top + (turn + 0.5) * pitch, outcome.totals
        drawing.shapes.append(face.text(name, left - 10, y, colours.text, 1))
        if not outcome.eligible:
            why = "cannot run all of the work" if outcome.fits else "does not fit in memory"
            drawing.shapes.append(face.text(why, left + 8, y, colours.alarm))
            continue
        end, words = left + scale * sums.time, f"at best {format_quantity(sums.time, Kind.TIME)}"
        bars: list[Patch | Lines] = [Patch(Box(left, y - half, end, y + half).corners(), colour)]
        if sums.expected_time > 0:
            low, likely, end = (
                left + scale * each for each in (sums.expected_range[0], sums.expected_time, sums.expected_range[1])
            )
            ends = [(x, y - half / 2, x, y + half / 2) for x in (low, end)]
            bars += [Patch(Box(left, y - half, likely, y + half).corners(), colour, _PALE)]
            bars += [Lines(np.array([(low, y, end, y), *ends]), colours.text)]
            words = f"expected {format_quantity(sums.expected_time, Kind.TIME)}"
        drawing.shapes += [*bars, face.text(words, figures, y, colours.text)]
    drawing.shapes.append(Lines(np.array([(left, top, left, top + pitch * len(names))]), colours.muted))
    return drawing
