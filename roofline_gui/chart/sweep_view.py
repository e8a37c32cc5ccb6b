"""A sweep as a plot of its result, with a line for each machine, and as paths on the roofline."""

import math
from dataclasses import dataclass, field

import numpy as np

from roofline_gui.analysis.sweep import Sweep
from roofline_gui.chart.margins import Page, draw_margins
from roofline_gui.chart.overlay import Overlay, Trail
from roofline_gui.chart.palette import SHAPES
from roofline_gui.chart.plot_axes import PlotAxis, draw_plot_axes
from roofline_gui.chart.shapes import Drawing, Lines, Markers, Points, Symbol, clipped

_MARKED_POINTS = 60


def sweep_overlay(sweep: Sweep) -> Overlay:
    """The dots' paths are named once, on the first machine, since the roofs tell the machines apart."""
    trails = (
        Trail("" if turn else path.name, path.intensity, path.attainable)
        for turn, series in enumerate(sweep.series)
        for path in series.paths
    )
    return Overlay(tuple(series.column for series in sweep.series), tuple(trails))


@dataclass(eq=False)
class SweepDrawing(Drawing):
    places: Points = field(default_factory=lambda: np.empty(0))
    """The x of each of the sweep's values."""


@np.errstate(all="ignore")
def draw_sweep(sweep: Sweep, page: Page, marked: int | None = None) -> SweepDrawing:
    """`marked` indexes the values. A hollow point is one where the workload does not fit in memory."""
    colours = page.colours
    values, measure = np.array(sweep.values), sweep.measure
    readings = np.array([[point.number(measure) for point in each.points] for each in sweep.series])
    steps = np.diff(values[:-1])
    even = len(steps) > 1 and np.allclose(steps, steps[0], atol=0)
    x = PlotAxis.of(sweep.variable.heading, sweep.variable.unit, values, not even, from_zero=False)
    y = PlotAxis.of(sweep.heading(measure), measure.unit, readings / measure.unit.scale, x.log, from_zero=True)
    symbols = [Symbol(SHAPES[turn % len(SHAPES)], colours.group(turn), 3.2) for turn in range(len(sweep.series))]
    legend = [(symbol, each.machine.name) for symbol, each in zip(symbols, sweep.series, strict=True)]
    notes = ["This result is not a number, so it is only in the table."] * bool(np.isnan(readings).all())
    drawing = SweepDrawing(page.width, page.height, colours.background)
    room = draw_margins(
        drawing,
        page,
        legend if len(legend) > 1 or (page.ruled and page.title != legend[0][1]) else [],
        notes,
        widest=math.inf,
    )

    positions = x.positions(values)
    own = sorted((at, sweep.variable.text(value)) for at, value in zip(positions.tolist(), sweep.values, strict=True))
    frame = draw_plot_axes(drawing, page, room, x, y, own if x.log and len(values) <= _MARKED_POINTS else ())
    box = frame.box
    drawing.places, order = frame.x(positions), np.argsort(values)
    if marked is not None:
        at = drawing.places[marked]
        drawing.shapes.append(Lines(np.array([(at, box.top, at, box.bottom)]), colours.muted, dashes=(4, 3)))
    for series, symbol, heights in zip(
        sweep.series, symbols, frame.y(y.positions(readings / measure.unit.scale)), strict=True
    ):
        dots = np.column_stack([drawing.places, heights])[order]
        drawing.shapes.append(Lines(clipped(np.hstack([dots[:-1], dots[1:]]), box), symbol.colour, 1.8))
        fits = np.array([point.fits for point in series.points])[order]
        for filled in (True, False) if len(dots) <= _MARKED_POINTS else ():
            shown = dots[np.isfinite(dots[:, 1]) & (fits == filled)]
            drawing.shapes.append(Markers(shown[:, 0], shown[:, 1], symbol._replace(filled=filled)))
    return drawing
