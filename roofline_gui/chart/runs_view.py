"""Kernels through all of a document's runs: their times, or their way across the roofline."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from roofline_gui.analysis.runs.changes import name_in, time_title
from roofline_gui.analysis.runs.paths import Paths
from roofline_gui.chart.baseline import of_run
from roofline_gui.chart.margins import Page, draw_margins
from roofline_gui.chart.options import options_of
from roofline_gui.chart.overlay import Overlay, Trail
from roofline_gui.chart.palette import SHAPES
from roofline_gui.chart.plot_axes import PlotAxis, draw_plot_axes
from roofline_gui.chart.roofline_view import draw_roofline
from roofline_gui.chart.scene import Scene
from roofline_gui.chart.shapes import Drawing, Lines, Markers, Symbol, clipped
from roofline_gui.core.display import format_quantity
from roofline_gui.core.kernels import Rows
from roofline_gui.core.units import NUMBER, Kind, parse_unit
from roofline_gui.document.history.sides import Basis
from roofline_gui.document.snapshot import Snapshot

MOST_PATHS = 5


def _run_names(paths: Paths) -> list[str]:
    """With their machines, where those differ."""
    several = len({side.machine_name for side in paths.sides}) > 1
    return [side.name + f" ({side.machine_name.removeprefix('NVIDIA ')})" * several for side in paths.sides]


@np.errstate(all="ignore")
def draw_times(paths: Paths, rows: Rows, with_total: bool, page: Page) -> Drawing:
    """A line for each of `rows`. The first line, which may be the total, has its figures written on it."""
    colours, face = page.colours, page.face
    names = [name_in(paths.sides[-1], row) for row in rows.tolist()]
    symbols = [Symbol(SHAPES[turn + 1], colours.group(turn), 3.2) for turn in range(len(rows))]
    times = paths.times(rows).T
    if with_total:
        names, symbols = ["All kernels", *names], [Symbol("circle", colours.text, 3.4), *symbols]
        times = np.vstack([[side.total(paths.basis) for side in paths.sides], times])
    times = np.where((times > 0) & np.isfinite(times), times, np.nan)
    drawing = Drawing(page.width, page.height, colours.background)
    if np.isnan(times).all():
        draw_margins(drawing, page, [], ["These kernels have no times to draw."])
        return drawing
    repeated = len(rows) == 1 and paths.sides[-1].results.kernels.launches[rows[0]] != 1
    notes = ["Each time is that of all its launches."] if repeated else []
    room = draw_margins(drawing, page, list(zip(symbols, names, strict=True)), notes, widest=9)
    unit = parse_unit(format_quantity(min(float(np.nanmax(times)), 1.0), Kind.TIME).split()[1].replace("ps", "ns"))
    values, runs = times / unit.scale, len(paths.sides)
    x = PlotAxis("Run", NUMBER, -0.5, runs - 0.5, log=False)
    y = PlotAxis.of(f"{time_title(paths.basis)} ({unit.symbol})", unit, values, may_be_log=True, from_zero=True)
    y = y._replace(high=y.high + (y.high - y.low) / 10)
    width = max((room.width - 70) / runs - 12, 3 * face.height)
    ticks = [(float(turn), face.fitted(name, width)) for turn, name in enumerate(_run_names(paths))]
    frame = draw_plot_axes(drawing, page, room, x, y, ticks)
    places, heights = frame.x(np.arange(runs, dtype=np.float64)), frame.y(y.positions(values))
    for symbol, line in reversed(list(zip(symbols, heights, strict=True))):
        dots = np.column_stack([places, line])[np.isfinite(line)]
        drawing.shapes.append(Lines(clipped(np.hstack([dots[:-1], dots[1:]]), frame.box), symbol.colour, 1.8))
        drawing.shapes.append(Markers(dots[:, 0], dots[:, 1], symbol))
    for place, height, time in zip(places.tolist(), heights[0].tolist(), times[0].tolist(), strict=True):
        if time > 0 and face.width(text := format_quantity(time, Kind.TIME)) < frame.box.width / runs:
            label = face.text(text, place, height - 0.5 * face.height - 6, colours.text, 0.5)
            drawing.shapes.append(label._replace(plate=True))
    return drawing


def _trails(paths: Paths, row: int, labelled: bool) -> list[Trail]:
    """The line, and a trail of one point for each run's name. A run in which the kernel has no dot is passed over."""
    points = []
    for side, rows, name in zip(paths.sides, paths.rows, _run_names(paths), strict=True):
        baseline, was = of_run(side), rows[row]
        dots = baseline.as_drawn if paths.basis is Basis.MEASURED else baseline.at_best
        if was >= 0 and dots.drawn[was] and dots.measured[was] == (paths.basis is Basis.MEASURED):
            place = 10.0 ** np.array([[dots.x[dots.main[was], was]], [dots.y[was]]], np.float64)
            points.append(Trail(name * (side is not paths.sides[-1]), *place))
    if not points:
        return []
    line = Trail("", np.hstack([each.intensity for each in points]), np.hstack([each.performance for each in points]))
    return [line, *points * labelled]


def draw_way(snapshot: Snapshot, paths: Paths, rows: Rows, page: Page) -> Drawing:
    """The roofline with only `rows` on it. The runs are named along the way of the first."""
    trails = [trail for row in rows.tolist() for trail in _trails(paths, row, row == int(rows[0]))]
    visible = np.isin(np.arange(len(snapshot.kernels)), rows)
    options, overlay = replace(options_of(snapshot.state), binding_only=True), Overlay((), tuple(trails))
    scene = _Way(snapshot, options, snapshot.on_calculator, visible, overlay)
    return draw_roofline(scene, page, scene.fitted, rows[:0])


class _Way(Scene):
    """The trails stand for the earlier runs, in place of arrows from one of them."""

    @property
    def diff(self) -> None:
        return None

    @cached_property
    def notes(self) -> list[str]:
        others = len(
            {run.machine.name for run in self.snapshot.state.earlier_runs if run.machine} | {self.results.machine.name}
        )
        nothing = ["These kernels have no place on the roofline, which takes work and data."] * (
            not self.overlay.trails
        )
        return nothing or [f"The roofs are those of {self.results.machine.name}."] * (others > 1)
