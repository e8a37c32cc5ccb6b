"""Lines between dots: arrows from the baseline, the trails of a sweep, and the user's series."""

from collections.abc import Iterator

import numpy as np

from roofline_gui.chart.axes import Frame
from roofline_gui.chart.dots import Dots, longest
from roofline_gui.chart.marks import Looks, Marks
from roofline_gui.chart.overlay import Trail
from roofline_gui.chart.palette import Colours
from roofline_gui.chart.scene import Scene
from roofline_gui.chart.shapes import Box, Lines, Markers, Points, Shape, Symbol, clipped
from roofline_gui.core.kernels import Rows

MOST_ARROWS = 300
_HEAD = 7.0


def _markers(x: Points, y: Points, box: Box, symbol: Symbol) -> Markers:
    inside = (x >= box.left - 0.5) & (x <= box.right + 0.5) & (y >= box.top - 0.5) & (y <= box.bottom + 0.5)
    return Markers(x[inside], y[inside], symbol)


def _places(dots: Dots, rows: Rows, frame: Frame) -> np.ndarray:
    """Of those rows' binding dots, as complex pixels."""
    x, y = (each[dots.main[rows], rows] for each in dots.pixels(frame))
    return np.asarray(x + 1j * y)


def _ghosts(then: Dots, rows: Rows, places: np.ndarray, frame: Frame, colours: Colours) -> Iterator[Markers]:
    for filled in (False, True):
        some = places[then.measured[rows] == filled]
        yield _markers(some.real, some.imag, frame.box, Symbol("circle", colours.muted, 3.0, filled, 0.7))


@np.errstate(invalid="ignore")
def arrows(scene: Scene, marks: Marks, looks: Looks, frame: Frame, colours: Colours) -> list[Shape]:
    """From where each binding dot was. A dot at its ceiling is compared with its earlier ceiling, never with a
    measurement, which would make another machine look faster than it is. A kernel that has gone has no arrow."""
    dots, baseline = scene.dots, scene.baseline
    if baseline is None or not baseline.as_drawn.layers:
        return []
    matched, shapes = scene.matched, list[Shape]()
    if scene.diff and scene.filter is None:
        then = baseline.as_drawn
        gone = longest(then.time, scene.diff.went[then.drawn[scene.diff.went]], MOST_ARROWS)
        shapes += _ghosts(then, gone, _places(then, gone, frame), frame, colours) if len(gone) else ()
    for then, wanted in ((baseline.as_drawn, dots.measured), (baseline.at_best, dots.drawn & ~dots.measured)):
        rows = np.flatnonzero(wanted & (matched >= 0) & then.drawn[matched])
        if not len(rows):
            continue
        old = matched[rows]
        start, (to_x, to_y) = _places(then, old, frame), marks.uppermost(rows)
        step = to_x + 1j * to_y - start
        moved = longest(dots.time[rows], np.flatnonzero(np.isfinite(step) & (abs(step) > 1.5)), MOST_ARROWS)
        rows, old, start, step = rows[moved], old[moved], start[moved], step[moved]
        shapes += _ghosts(then, old, start, frame, colours)
        shaft, unit = abs(step) - looks.radii(rows) - 1.5, step / abs(step)
        segments = _arrows(*(each[shaft > 5] for each in (start + 3 * unit, start + shaft * unit, unit)))
        shapes.append(Lines(clipped(segments, frame.box), colours.text, 1.2, 0.8 if len(rows) <= 40 else 0.35))
    return shapes


def _arrows(tails: np.ndarray, tips: np.ndarray, unit: np.ndarray) -> Points:
    """The segments of arrows, from complex points and directions."""
    ends = np.concatenate([tails, tips - unit * _HEAD * np.exp(0.45j), tips - unit * _HEAD * np.exp(-0.45j)])
    tips = np.tile(tips, 3)
    return np.column_stack([ends.real, ends.imag, tips.real, tips.imag])


def series_lines(scene: Scene, marks: Marks, looks: Looks, frame: Frame, colours: Colours) -> list[Lines]:
    """A kernel with no place on the axes is passed over."""
    found = []
    for number, series in enumerate(scene.series):
        rows = np.array(series.rows, np.intp)
        rows = rows[scene.dots.drawn[rows]]
        if len(rows) < 2:
            continue
        rows = rows[np.isfinite(scene.dots.x[scene.dots.main[rows], rows])]
        x, y = marks.centres(rows)
        segments = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])
        if series.arrows:
            step = np.diff(x) + 1j * np.diff(y)
            long = (shaft := abs(step) - looks.radii(rows[1:]) - 1.5) > _HEAD + 3
            start, unit = (x + 1j * y)[:-1][long], step[long] / abs(step[long])
            segments = np.vstack([segments[~long], _arrows(start, start + shaft[long] * unit, unit)])
        found.append(Lines(clipped(segments, frame.box), colours.series(number, series.colour), 1.5))
    return found


@np.errstate(all="ignore")
def trail_shapes(trail: Trail, frame: Frame, colour: str) -> tuple[Lines, Markers]:
    x, y = frame.x(np.log10(trail.intensity)), frame.y(np.log10(trail.performance))
    line = clipped(np.column_stack([x[:-1], y[:-1], x[1:], y[1:]]), frame.box)
    return Lines(line, colour, 1.2, 0.8), _markers(x, y, frame.box, Symbol("circle", colour, 2.2, filled=False))
