"""A search as a plot of one result against another: a frontier for each machine, and the conditions."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.measures import Measure
from roofline_gui.analysis.search.data import Axis, Limit, Outcome, Point, Search
from roofline_gui.chart.axes import Frame
from roofline_gui.chart.margins import Page, draw_margins
from roofline_gui.chart.palette import SHAPES
from roofline_gui.chart.plot_axes import PlotAxis, draw_plot_axes
from roofline_gui.chart.shapes import Drawing, Lines, Markers, Patch, Points, Symbol, clipped, marker
from roofline_gui.core.kernels import Mask
from roofline_gui.document.searches import EQUAL

_REACH = 12.0
"""How near a point the pointer must be, in pixels."""
_APART = 13.0


class Placed(NamedTuple):
    x: float
    y: float
    point: Point


@dataclass(eq=False)
class TradeOffDrawing(Drawing):
    placed: list[Placed] = field(default_factory=list)
    """Machine by machine, from left to right."""

    def point_at(self, x: float, y: float) -> Point | None:
        nearest = min(self.placed, key=lambda each: math.hypot(each.x - x, each.y - y), default=None)
        return nearest.point if nearest and math.hypot(nearest.x - x, nearest.y - y) <= _REACH else None


def describe_point(found: Search, point: Point) -> str:
    outcome = next(each for each in found.outcomes if each.column == point.column)
    settings = ", ".join(f"{each.label} {each.text(point.values[each.key])}" for each in found.inputs)
    failed = {each.measure: each for each in found.limits if not each.holds(np.array(point.readings[each.measure]))}
    results = (
        f"{each.title}: {text}" + (f", but must be {failed[each].bound(outcome.currency)}" if each in failed else "")
        for each in found.measures
        if (text := outcome.text(each, point))
    )
    return "\n".join([point.machine.name, settings, *results])


def _curve(found: Search, outcome: Outcome) -> list[Point]:
    return sorted([*outcome.frontier, *outcome.beyond], key=lambda point: point.readings[found.x.measure])


def _points(found: Search, outcome: Outcome) -> list[Point]:
    """The best need not be on the frontier, where the axes are not the goal."""
    points = [*_curve(found, outcome), *filter(None, [outcome.best, outcome.miss and outcome.miss.point])]
    axes = found.x.measure, found.y.measure
    known = (each for each in dict.fromkeys(points) if all(math.isfinite(each.readings[axis]) for axis in axes))
    return sorted(known, key=lambda point: point.readings[found.x.measure])


def _values(measure: Measure, points: list[Point]) -> Points:
    return np.array([point.readings[measure] for point in points], np.float64) / measure.unit.scale


def _currency(found: Search) -> str:
    """That of the limits: a search refuses one on a cost where the currencies differ."""
    return next((each.currency for each in found.outcomes if each.currency), "")


def _axis(found: Search, result: Axis, points: list[Point]) -> PlotAxis:
    """Logarithmic only where less is better, since that spreads out the low end."""
    measure = result.measure
    limits = [each.value / measure.unit.scale for each in found.limits if each.measure == measure]
    heading = measure.heading_in(each.currency for each in found.outcomes)
    return PlotAxis.of(
        heading, measure.unit, np.append(_values(measure, points), limits), not result.maximize, from_zero=True
    )


def _apart(dots: Points, first: list[int]) -> Mask:
    """Those that get a marker: `first`, and then each that keeps clear of the others. The line shows the rest."""
    marked = np.zeros(len(dots), bool)
    marked[first] = True
    for turn, dot in enumerate(dots):
        marked[turn] |= not (np.hypot(*(dots[marked] - dot).T) < _APART).any()
    return marked


def _draw_limit(
    drawing: Drawing, page: Page, frame: Frame, axis: PlotAxis, limit: Limit, words: str, upright: bool
) -> None:
    """A line, with a tint on the side that fails."""
    box, face, colours = frame.box, page.face, page.colours
    position = float(axis.positions(np.array(limit.value / axis.unit.scale)))
    at, high_fails = frame.x(position) if upright else frame.y(position), "<" in limit.relation
    side = ("left" if high_fails else "right") if upright else ("bottom" if high_fails else "top")
    if limit.relation != EQUAL:
        drawing.shapes.append(Patch(box._replace(**{side: at}).corners(), colours.alarm, 0.07))
    ends = (at, box.top, at, box.bottom) if upright else (box.left, at, box.right, at)
    drawing.shapes.append(Lines(np.array([ends]), colours.alarm, dashes=(4, 3)))
    if upright:
        fits_right = at + 5 + face.width(words) <= box.right
        x, y, align = at + (5 if fits_right else -5), box.top + face.height / 2, 0 if fits_right else 1
    else:
        x, y, align = box.right - 3, at + face.height * (0.6 if at < box.top + 2.2 * face.height else -0.6), 1
    drawing.shapes.append(face.text(words, x, y, colours.alarm, align))


@np.errstate(all="ignore")
def draw_trade_off(found: Search, page: Page, marked: Point | None = None) -> TradeOffDrawing:
    """A hollow point fails a condition, and a ring marks each machine's best."""
    colours, across, up = page.colours, found.x.measure, found.y.measure
    symbols = [Symbol(SHAPES[turn % len(SHAPES)], colours.group(turn), 3.4) for turn in range(len(found.outcomes))]
    series = [(symbol, each, _points(found, each)) for symbol, each in zip(symbols, found.outcomes, strict=True)]
    shown = [point for _, _, points in series for point in points]
    legend = [(symbol, outcome.machine.name) for symbol, outcome, points in series if points]
    legend += [(Symbol("ring", colours.muted, 5.5), "best")] * any(each.best in shown for each in found.outcomes)
    legend += [(Symbol("circle", colours.muted, 3.4, False), "fails")] * any(not each.qualifies for each in shown)
    others = [each.text(_currency(found)) for each in found.limits if each.measure not in (across, up)]
    drawing = TradeOffDrawing(page.width, page.height, colours.background)
    room = draw_margins(
        drawing, page, legend, [f"Filled points also meet: {'; '.join(others)}."] * bool(others and shown)
    )
    if not shown:
        words = page.face.fitted("No candidate has both of these results.", room.width)
        drawing.shapes.append(page.face.text(words, page.width / 2, page.height / 2, colours.muted, 0.5))
        return drawing
    x, y = _axis(found, found.x, shown), _axis(found, found.y, shown)
    frame = draw_plot_axes(drawing, page, room, x, y)
    for limit in found.limits:
        for axis, measure, upright in ((x, across, True), (y, up, False)):
            if limit.measure == measure:
                _draw_limit(drawing, page, frame, axis, limit, limit.bound(_currency(found)), upright)

    def pixels(points: list[Point]) -> Points:
        return np.column_stack(
            [frame.x(x.positions(_values(across, points))), frame.y(y.positions(_values(up, points)))]
        )

    for symbol, outcome, points in series:
        curve, dots = pixels(_curve(found, outcome)), pixels(points)
        drawing.shapes.append(Lines(clipped(np.hstack([curve[:-1], curve[1:]]), frame.box), symbol.colour, 1.6))
        qualifies = np.array([each.qualifies for each in points], bool)
        apart = _apart(dots, [turn for turn, each in enumerate(points) if each in (outcome.best, marked)])
        for filled in (False, True):
            some = dots[apart & (qualifies == filled)]
            drawing.shapes.append(Markers(some[:, 0], some[:, 1], symbol._replace(filled=filled)))
        drawing.placed += [Placed(at[0], at[1], point) for at, point in zip(dots.tolist(), points, strict=True)]
    rings = {outcome.best: Symbol("ring", symbol.colour, 8) for symbol, outcome, _ in series}
    rings[marked] = Symbol("ring", colours.text, 8)
    drawing.shapes += [marker(each.x, each.y, rings[each.point]) for each in drawing.placed if each.point in rings]
    return drawing
