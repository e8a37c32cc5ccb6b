"""The kernels' marks: how they look, which of them need painting, and which lie under the pointer."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from roofline_gui.chart.axes import Frame
from roofline_gui.chart.dots import MOST_EXPECTED, NO_BYTES, distinct, expected_of, groups_of, longest, sums
from roofline_gui.chart.margins import Legend
from roofline_gui.chart.palette import GROUP_COLOURS, SHAPES, Colours, bound_shape
from roofline_gui.chart.scene import Scene
from roofline_gui.chart.shapes import Box, Lines, Markers, Points, Shape, Symbol, clipped
from roofline_gui.core.expected import launch_bound
from roofline_gui.core.kernels import Floats, Mask, Rows
from roofline_gui.core.roofline import Results

_MOST_PAINTED = 2500
"""Of one layer on screen. The grid that thins the dots grows coarser until no more than this are left."""
_ALWAYS_PAINTED = 200
"""This many of the kernels with most time are never thinned away, and have their dots joined."""
_MOST_RIMMED = 150
"""Among more kernels than this, dots overlap everywhere, and rims would hide more than they show."""
_LARGEST = 15.0
_LARGEST_EXPECTED = 9.0
_SMALL = 3.0
"""Of a dot at best, among dots at their expected rates."""
_REACH = 7.0
_RIM = 3.0
"""How much shows of a dot that lies behind another group's."""


def bound_key(results: Results, bound: str, colours: Colours, own_roles: tuple[str, ...]) -> tuple[Symbol, str]:
    return Symbol(bound_shape(bound, own_roles), colours.bound(bound)), results.machine.verdict(bound)


class Looks:
    """Each dot's colour, shape and size, and the legend that explains them."""

    def __init__(self, scene: Scene, colours: Colours) -> None:
        self._scene, self._colours = scene, colours
        dots, results, own = scene.dots, scene.results, scene.snapshot.state.own_roles
        self._codes: np.ndarray | None = None
        self.paints: dict[str, tuple[str, str]] = {}
        """By its key in the options, the name and colour of each kind of dot that has no roof."""
        count = np.count_nonzero(dots.drawn)
        self.radius = 6.0 if count == 1 else 5.0 if count <= 40 else 4.0 if count <= 400 else 3.0
        self._opacity = 1.0 if count <= 400 else 0.75
        self._sized = scene.options.size_by_time and count > 1 and 0 < dots.time.max() < np.inf
        self._lowered = dict[int, float]()
        """The radii of the dots that are at their expected rates."""
        if len(rows := scene.lowered.rows):
            shares = scene.lowered.times / scene.lowered.times.max() if count > 1 else np.full(1, 0.5)
            largest = _LARGEST if self._sized else _LARGEST_EXPECTED
            radii = np.fmax(np.round(2 * largest * np.sqrt(shares)) / 2, _SMALL)
            self._lowered = dict(zip(rows.tolist(), radii.tolist(), strict=True))
        if scene.colour_by == "tier":
            self._keys = [
                (bound_key(results, role, colours, own)[0], results.machine.label(role)) for role in dots.layers
            ]
            self._used = [layer for layer, role in enumerate(dots.layers) if role in scene.tiers]
            self._mute(dots.layers)
            return
        if scene.colour_by == "verdict":
            self._keys = [bound_key(results, bound, colours, own) for bound in results.bounds]
            self._codes = results.bound
            if len(small := self._launch_bound()):
                self.paints["launch"] = "Launch", colours.bound("launch")
                taken = {self._keys[code][0].shape for code in np.flatnonzero(np.bincount(results.bound[dots.drawn]))}
                shape = next((each for each in (*SHAPES[3:], *SHAPES) if each not in taken), SHAPES[-1])
                self._codes = results.bound.copy()
                self._codes[small] = len(self._keys)
                self._keys.append((Symbol(shape, colours.bound("launch")), "Launch"))
        else:
            names, codes = groups_of(results)
            times = sums(codes, dots.time, len(names))
            chosen = np.sort(longest(times, np.arange(len(names)), GROUP_COLOURS))
            self._keys = [(Symbol(SHAPES[n], colours.group(n, names[c])), names[c]) for n, c in enumerate(chosen)]
            self.paints = {f"group.{name}": (name, symbol.colour) for symbol, name in self._keys}
            self._keys.append((Symbol(SHAPES[-1], colours.muted), "Other groups"))
            table = np.full(len(names), len(chosen), np.int8)
            table[chosen] = np.arange(len(chosen))
            self._codes = table[codes]
        usual = len(self._keys)
        if scene.series:
            self._codes = self._codes.astype(np.int16)
            for number, series in enumerate(scene.series):
                self._codes[list(series.rows)] = len(self._keys)
                self._keys.append((Symbol(SHAPES[number % len(SHAPES)], colours.series(number, series.colour)), ""))
        sure = dots.drawn & ~results.kernels.undercounted
        self._used = [code for code in range(usual) if (sure & (self._codes == code)).any()]
        if scene.colour_by == "verdict":
            self._mute(results.bounds)

    def series_symbol(self, number: int) -> Symbol | None:
        """None where dots are coloured by tier, and a series is only a line."""
        if self._codes is None:
            return None
        filled = bool(self._lowered or self._scene.dots.measured[list(self._scene.series[number].rows)].any())
        return self._keys[number - len(self._scene.series)][0]._replace(filled=filled)

    def _launch_bound(self) -> Rows:
        """The rows that the table marks so, of those whose dot shows what the launch costs."""
        scene = self._scene
        if scene.on_calculator or not scene.results.machine.expected:
            return np.empty(0, np.intp)
        rows = distinct(scene.lowered.rows, np.flatnonzero(scene.dots.drawn & scene.dots.measured))
        return rows[launch_bound(scene.results, rows)] if 0 < len(rows) <= _MOST_PAINTED else rows[:0]

    def _mute(self, roles: Sequence[str]) -> None:
        """The dots of a tier that is left out are grey, and have no entry in the legend."""
        for code in (code for code, role in enumerate(roles) if self._scene.leaves_out(role)):
            symbol, name = self._keys[code]
            self._keys[code] = symbol._replace(colour=self._colours.muted), name
            self._used = [each for each in self._used if each != code]

    def radii(self, rows: Rows) -> Floats:
        """Of the binding dots. Where they are sized, the area follows the time."""
        if self._lowered:
            return np.array([self._lowered.get(row, _SMALL) for row in rows.tolist()])
        if not self._sized:
            return np.full(len(rows), self.radius)
        time = self._scene.dots.time
        radii: Floats = np.maximum(np.round(2 * _LARGEST * np.sqrt(time[rows] / time.max())) / 2, 2.5)
        return radii

    def symbols(self, layer: int, rows: Rows) -> Iterator[tuple[Symbol, Rows]]:
        """Some rows of a layer, sorted by how they look."""
        dots, colours = self._scene.dots, self._colours
        x, binds, radii = dots.x[layer, rows], dots.main[rows] == layer, self.radii(rows)
        traits = (
            np.full(len(rows), layer) if self._codes is None else self._codes[rows],
            (np.where(binds, radii, np.maximum(0.7 * radii, 2.0)) * 2).astype(np.intp),
            np.isneginf(x) + 2 * np.isposinf(x),
            binds,
            np.array([row in self._lowered for row in rows.tolist()], bool) if self._lowered else dots.measured[rows],
            dots.results.kernels.undercounted[rows],
        )
        sizes = (len(self._keys), 64, 3, 2, 2, 2)
        looks = np.ravel_multi_index(traits, sizes)
        for look in distinct(looks):
            key, diameter, edge, main, filled, unsure = map(int, np.unravel_index(look, sizes))
            shape, colour = ("cross", colours.muted) if unsure else self._keys[key][0][:2]
            opacity = self._opacity * (1.0 if main else 0.7) * (0.8 if self._sized else 1.0)
            yield (
                Symbol((shape, "left", "right")[edge], colour, diameter / 2, bool(filled), opacity),
                rows[looks == look],
            )

    def rims(self, rows: Rows, x: Points, y: Points) -> list[Markers]:
        """Larger copies of the binding dots that another group's would hide, to go behind it."""
        if self._scene.colour_by != "group" or self._codes is None:
            return []
        codes, radii = self._codes[rows], self.radii(rows)
        near = (abs(np.subtract.outer(x, x)) < _RIM) & (abs(np.subtract.outer(y, y)) < _RIM)
        waiting, grown = (near & np.not_equal.outer(codes, codes)).any(axis=1), dict[int, tuple[int, float]]()
        # The order of painting, from the top down.
        order = np.lexsort((-codes, radii))
        for top in order[waiting[order]].tolist():
            if not waiting[top]:
                continue
            here, outer, seen = near[top] & waiting, radii[top], {codes[top]}
            waiting &= ~here
            for at in order[here[order]].tolist():
                if codes[at] not in seen:
                    seen.add(codes[at])
                    outer = max(outer + _RIM, radii[at])
                    if outer > radii[at]:
                        grown[rows[at]] = at, float(outer)
        hidden, found = np.array(list(grown), np.intp), []
        layers = self._scene.dots.main[hidden]
        for layer in set(layers.tolist()):
            for symbol, some in self.symbols(layer, hidden[layers == layer]):
                for at, radius in map(grown.__getitem__, some.tolist()):
                    found.append(Markers(x[at : at + 1], y[at : at + 1], symbol._replace(radius=radius)))
        return found

    def legend(self) -> Legend:
        scene, muted = self._scene, self._colours.muted
        dots, results = scene.dots, scene.results
        measured, modelled = bool(dots.measured.any()), bool((dots.drawn & ~dots.measured).any())
        hollow = Symbol("circle", muted, filled=False)
        obvious = scene.on_calculator and len(dots.layers) == 1 and not len(scene.expected.rows)
        keys = [] if obvious else [self._keys[code] for code in self._used]
        return [(symbol._replace(filled=measured or bool(self._lowered)), name) for symbol, name in keys] + [
            (symbol, name)
            for holds, symbol, name in (
                (measured and not obvious, Symbol("circle", muted), "measured"),
                (modelled and not obvious, self.at_best if self._lowered else hollow, "at best"),
                (self._lowered, Symbol("circle", muted), "expected"),
                (len(scene.expected.rows) and not self._lowered, self.expected, "expected"),
                (len(dots.idle), Symbol("left", muted, filled=measured), "no FLOPs"),
                (NO_BYTES in dots.layers, Symbol("right", muted, filled=measured), "no bytes"),
                ((dots.drawn & results.kernels.undercounted).any(), Symbol("cross", muted), "FLOPs undercounted"),
                (measured and (dots.drawn & results.above_roof).any(), self.alarm(1.0), "above its roof"),
                (self._sized, Symbol("circle", muted, 7.0, opacity=0.4), "area: share of time"),
            )
            if holds
        ]

    @property
    def at_best(self) -> Symbol:
        return Symbol("circle", self._colours.muted, _SMALL, filled=False)

    @property
    def expected(self) -> Symbol:
        """Small and in the text's colour, where the dots at best are hollow and the measured ones coloured."""
        return Symbol("circle", self._colours.text, 2.2, opacity=0.85)

    def alarm(self, radius: float) -> Symbol:
        return Symbol("alarm", self._colours.alarm, radius + 3, filled=False)


class Marks:
    """The dots in one frame. It holds them all, whatever is thinned away in painting."""

    def __init__(self, scene: Scene, frame: Frame, looks: Looks, thin: bool) -> None:
        self._scene, self._frame, self._looks, self._thin = scene, frame, looks, thin
        self._dots = dots = scene.dots
        self.x, self.y = dots.pixels(frame)
        self.y[:, scene.lowered.rows] = frame.y(scene.lowered.levels)
        for layer, role in enumerate(dots.layers):
            if scene.options.binding_only or f"bandwidth.{role}" in scene.options.hidden:
                self.x[layer, dots.main != layer] = np.nan
        box = frame.box
        self.inside = self._within(Box(box.left - 0.5, box.top - 0.5, box.right + 0.5, box.bottom + 0.5))
        """By layer and row."""

    def _within(self, box: Box) -> Mask:
        return (self.x >= box.left) & (self.x <= box.right) & (self.y >= box.top) & (self.y <= box.bottom)

    @cached_property
    def in_view(self) -> Mask:
        """The rows whose binding dot can be seen."""
        rows = np.zeros(len(self._dots.y), bool)
        for layer, inside in enumerate(self.inside):
            rows |= inside & (self._dots.main == layer)
        return rows

    @cached_property
    def leading(self) -> Rows:
        """The rows in view with most time, in order."""
        return longest(self._dots.time, np.flatnonzero(self.in_view), _ALWAYS_PAINTED)

    def centres(self, rows: Rows) -> tuple[Points, Points]:
        """Of the binding dots."""
        main = self._dots.main[rows]
        return self.x[main, rows], self.y[main, rows]

    def uppermost(self, rows: Rows) -> tuple[Points, Points]:
        """As `centres`, but a kernel that is drawn at its expected rate is taken at best."""
        x, y = self.centres(rows)
        return x, np.where(np.isin(rows, self._scene.lowered.rows), self._frame.y(self._dots.y[rows]), y)

    def _thinned(self, rows: Rows, x: Points, y: Points, most: int = _MOST_PAINTED) -> Rows:
        """One of `rows`, which are at `x` and `y`, for each cell of a grid."""
        box, cell = self._frame.box, 2.0
        while self._thin and len(rows) > most:
            across = int(box.width / cell) + 2
            cells = ((y - box.top) / cell).astype(np.int32) * across + ((x - box.left) / cell).astype(np.int32)
            grid = np.full(across * (int(box.height / cell) + 2), -1, np.int32)
            grid[cells] = np.arange(len(rows), dtype=np.int32)
            kept = grid[grid >= 0]
            rows, x, y, cell = rows[kept], x[kept], y[kept], cell * 1.4
        return rows

    def _some(self, rows: Rows) -> Rows:
        rows = rows[self.in_view[rows]]
        return self._thinned(rows, *self.centres(rows), _MOST_PAINTED // 3)

    def markers(self) -> list[Markers]:
        """In the order to paint them: binding dots over the others, and small over large."""
        found = []
        for layer, inside in enumerate(self.inside):
            rows = np.flatnonzero(inside)
            if self._thin and len(rows) > _MOST_PAINTED:
                rows = self._thinned(rows, self.x[layer][inside], self.y[layer][inside])
                rows = distinct(rows, self.leading[inside[self.leading]])
            found += [Markers(self.x[layer, r], self.y[layer, r], s) for s, r in self._looks.symbols(layer, rows)]
        if len(self.leading) <= _MOST_RIMMED:
            found += self._looks.rims(self.leading, *self.centres(self.leading))
        return sorted(found, key=lambda each: (each.symbol.opacity, -each.symbol.radius))

    def joins(self, selected: Rows, colours: Colours) -> Lines:
        """A thin line through each kernel's dots."""
        rows = distinct(self.leading, selected[:_ALWAYS_PAINTED]) if len(self.x) > 1 else selected[:0]
        rows = rows[self._dots.results.work[rows] > 0]
        x, y = self.x[:, rows], self.centres(rows)[1]
        left, right = np.fmin.reduce(x, initial=np.nan), np.fmax.reduce(x, initial=np.nan)
        segments = np.column_stack([left, y, right, y])[left < right]
        return Lines(clipped(segments, self._frame.box), colours.muted, 0.8, 0.7 if len(rows) <= 40 else 0.25)

    def alarms(self) -> list[Markers]:
        """Rings round the measurements that lie above their roofs."""
        if not self._dots.measured.any():
            return []
        rows = self._some(np.flatnonzero(self._dots.results.above_roof))
        return [Markers(*self.centres(some), self._looks.alarm(radius)) for radius, some in self._by_radius(rows)]

    def _by_radius(self, rows: Rows) -> Iterator[tuple[float, Rows]]:
        radii = self._looks.radii(rows)
        return ((radius, rows[radii == radius]) for radius in sorted(set(radii.tolist())))

    def highlights(self, selected: Rows, colours: Colours) -> list[Shape]:
        rows = self._some(selected)
        gap, opacity = (4.0, 1.0) if len(rows) <= 40 else (0.8, 0.7)
        return [
            Markers(*self.centres(some), Symbol("ring", colours.text, radius + gap, False, opacity))
            for radius, some in self._by_radius(rows)
        ]

    def ceilings(self, selected: Rows, colours: Colours) -> list[Lines]:
        """A line from each measured dot to the rate that it could attain, which ends in a bar."""
        dots, frame = self._dots, self._frame
        rows = selected[self.in_view[selected] & dots.measured[selected] & (dots.results.work[selected] > 0)]
        rows = longest(dots.time, rows[~dots.results.kernels.undercounted[rows]], _ALWAYS_PAINTED)
        with np.errstate(divide="ignore"):
            (x, y), top = self.centres(rows), frame.y(np.log10(dots.results.attainable[rows]))
        segments = np.vstack([np.column_stack([x, y, x, top]), np.column_stack([x - 4, top, x + 4, top])])
        return [Lines(clipped(segments, frame.box), colours.text, 1.2, 0.8 if len(rows) <= 40 else 0.3)]

    def expected(self, selected: Rows, colours: Colours) -> tuple[list[Lines], list[Markers]]:
        """A stem from a kernel's own dot to a small one: at best if its own is the expected, and else expected."""
        scene, box, found = self._scene, self._frame.box, self._scene.expected
        more = longest(self._dots.time, selected, MOST_EXPECTED)
        if len(more) and not np.isin(more, found.rows).all():
            found = expected_of(self._dots.results, distinct(found.rows, more[self.in_view[more]]))
        if not len(found.rows):
            return [], []
        (x, y), lowered = self.centres(found.rows), np.isin(found.rows, scene.lowered.rows)
        end = self._frame.y(np.where(lowered, self._dots.y[found.rows], found.levels))
        stems = clipped(np.column_stack([x, y, x, end])[np.isfinite(x)], box)
        seen = (end >= box.top) & (end <= box.bottom) & (x >= box.left - 0.5) & (x <= box.right + 0.5)
        # A small dot on the face of a filled one would be taken for a mark of another kind.
        apart = abs(end - y) > self._looks.radii(found.rows)
        seen &= apart | ~(lowered | self._dots.measured[found.rows])
        ends = (seen & lowered, self._looks.at_best), (seen & ~lowered, self._looks.expected)
        small = [Markers(x[some], end[some], symbol) for some, symbol in ends if some.any()]
        return [Lines(stems, colours.muted, 0.9, 0.8, (1.0, 2.0))], small

    def rows_in(self, box: Box) -> Rows:
        return np.flatnonzero((self._within(box) & self.inside).any(axis=0))

    def at(self, x: float, y: float) -> tuple[Rows, str]:
        """The rows whose dots lie on the one nearest to a point, most time first, and the first one's layer."""
        near = self._within(Box(x - _LARGEST, y - _LARGEST, x + _LARGEST, y + _LARGEST)) & self.inside
        layers, rows = np.divmod(np.flatnonzero(near), max(near.shape[1], 1))
        distance = np.hypot(self.x[layers, rows] - x, self.y[layers, rows] - y)
        hit = distance <= np.maximum(self._looks.radii(rows) + 1, _REACH)
        hit &= distance <= distance[hit].min(initial=np.inf) + 0.5
        if not hit.any():
            return rows[:0], ""
        ordered = longest(self._dots.time, distinct(rows[hit]), _ALWAYS_PAINTED)
        theirs = layers[hit & (rows == ordered[0])]
        main = self._dots.main[ordered[0]]
        return ordered, self._dots.layers[main if main in theirs else theirs[0]]
