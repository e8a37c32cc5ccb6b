"""Which kernels are named on the chart, and in what words."""

import math
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from roofline_gui.analysis.subject import NOTABLE_SHARE
from roofline_gui.chart.dots import kernel_name, longest
from roofline_gui.chart.labels import SAME_PLACE, Placer
from roofline_gui.chart.margins import Page
from roofline_gui.chart.marks import Looks, Marks
from roofline_gui.chart.scene import Scene
from roofline_gui.chart.shapes import Box, Shape, Symbol, Text, marker
from roofline_gui.core.display import counted, format_quantity
from roofline_gui.core.kernels import Rows
from roofline_gui.core.units import Kind

CROWD = 60
"""With more kernels in view than this, only the leading few are labelled."""

_SELECTED_LABELS = 5
_NAMES_TO_A_PLACE = 3
_NAMES_IN_A_PICTURE = 8
_NAMES_IN_A_MESSAGE = 8
_RETRIES = 4
_GOOD_PLACE, _FAIR_PLACE = 12.0, 45.0
_SHORT_TABLE = 10
"""With no more kernels than this, each is there for a reason, however little time it takes."""
_NEXT_TO_ITS_DOT = 2.0
_SMALL_LINES = 18
"""A chart on screen that is fewer lines of text high than this has one line for each place."""
_SIGNATURE = re.compile(r"^void (.+)\([^()]*\)$")
"""Of a C++ function, only the name is worth the room."""


def _tolerance(rank: int, crowded: bool) -> float:
    """How poor a place a label may take. In a crowd none is good, and only a few are tried."""
    return math.inf if rank == 0 else 110 if crowded else _FAIR_PLACE if rank < 4 else 28 if rank < 10 else _GOOD_PLACE


def _rate(scene: Scene, row: int) -> list[str]:
    results, measured = scene.results, scene.dots.measured[row]
    if not results.work[row] > 0 or results.kernels.undercounted[row]:
        return []
    if len(levels := scene.lowered.levels[scene.lowered.rows == row]):
        return [f"{format_quantity(10 ** float(levels[0]), Kind.RATE)} expected"]
    rate = format_quantity((results.achieved if measured else results.attainable)[row], Kind.RATE)
    return [f"{rate} measured" if measured else f"at best {rate}"]


def usual_label(scene: Scene, row: int) -> str:
    return _SIGNATURE.sub(r"\1", kernel_name(scene.results, row)).removeprefix("aten::")


def label_text(scene: Scene, row: int) -> str:
    return label.text if (label := scene.labels.get(row)) and label.text else usual_label(scene, row)


class KernelLabels:
    def __init__(self, scene: Scene, page: Page, box: Box, marks: Marks, looks: Looks, placer: Placer) -> None:
        self._scene, self._page, self._box = scene, page, box
        self._marks, self._looks, self._placer = marks, looks, placer
        self._own = {row: label for row, label in scene.labels.items() if marks.in_view[row]}
        self._crowded = len(marks.leading) > CROWD
        self._moved: dict[int, list[Text]] = {}
        self.texts: dict[int, list[Text]] = {}
        """The lines that name each row, so far."""
        self._named = set[int]()
        """Those rows, and their namesakes in the same place."""
        self._early: list[int] = []

    def _dot(self, row: int) -> tuple[complex, float]:
        """Its centre and radius."""
        (x,), (y,) = self._marks.centres(rows := np.array([row]))
        return complex(x, y), float(self._looks.radii(rows)[0])

    def _lines(self, row: int) -> list[str]:
        """Of a label that the user has asked for."""
        scene, face = self._scene, self._page.face
        if self._own[row].text:
            return face.wrapped(label_text(scene, row), max(self._box.width / 2, 9 * face.height))[:4] or [""]
        name = face.fitted(label_text(scene, row), self._box.width / 2)
        return [name, *(_rate(scene, row) if len(scene.results) == 1 else ())]

    def by_hand(self) -> list[Shape]:
        """The labels that were dragged. They take their places before any other."""
        shapes = []
        for row, label in self._own.items():
            if label.offset and (label.shown or (label.shown is None and self._scene.options.labels)):
                dot, radius = self._dot(row)
                middle = dot + complex(*label.offset) * self._page.face.height
                shapes += (made := self._placer.at(self._lines(row), self._page.colours.text, dot, radius + 4, middle))
                self._moved[row] = [shape for shape in made if isinstance(shape, Text)]
        self.texts = dict(self._moved)
        return shapes

    def placed(self, focus: Rows) -> Iterator[list[Shape]]:
        """The others, one at a time: those that the user has asked for, then the selection's, then by time."""
        self.texts, self._named = dict(self._moved), set(self._moved)
        for row in (row for row, label in self._own.items() if label.shown and not label.offset):
            dot, radius = self._dot(row)
            lines, colour = self._lines(row), self._page.colours.text
            if shapes := self._placer.beside(lines, colour, dot.real, dot.imag, radius + 4):
                self.texts[row] = [shape for shape in shapes if isinstance(shape, Text)]
                self._named.add(row)
                yield shapes
        if self._scene.options.labels:
            yield from self._automatic(focus)

    def _is_automatic(self, row: int) -> bool:
        return row not in self._own or (self._own[row].shown is None and not self._own[row].offset)

    def _places(self, rows: Rows, most: int) -> Iterator[list[int]]:
        """`rows` in their order, with those whose dots look like one together."""
        x, y = self._marks.centres(rows)
        centres, reach = x + 1j * y, np.fmax(self._looks.radii(rows), SAME_PLACE)
        while len(rows) and most:
            here = abs(centres - centres[0]) <= reach[0]
            yield rows[here].tolist()
            rows, centres, reach, most = rows[~here], centres[~here], reach[~here], most - 1

    def _is_minor(self, rows: list[int]) -> bool:
        """Whether they have next to none of the time, however it is reckoned, and are in no series."""
        if any(rows[0] in series.rows for series in self._scene.series):
            return False
        expected, time = self._scene.expected, self._scene.dots.time
        theirs = sum(each for row, each in zip(expected.rows.tolist(), expected.times, strict=True) if row in rows)
        ranked = time[rows].sum() < NOTABLE_SHARE * time[self._marks.leading].sum()
        return bool(ranked and theirs <= NOTABLE_SHARE * expected.times.sum())

    def _automatic(self, focus: Rows) -> Iterator[list[Shape]]:
        scene, page, box, marks, crowded = self._scene, self._page, self._box, self._marks, self._crowded
        results, face = scene.results, page.face
        chosen = longest(scene.dots.time, focus[marks.in_view[focus]], _SELECTED_LABELS).tolist()
        # A picture cannot be pointed at, so it names all that it can.
        thorough = page.ruled and not crowded
        small = not (page.ruled or crowded) and box.height < _SMALL_LINES * face.height
        most = CROWD if thorough else max(3, int(box.width * box.height / face.height**2 / (110 if crowded else 30)))
        order = list(dict.fromkeys([*chosen, *self._early, *marks.leading.tolist()]))
        # Only the leading kernels are looked at, so among more the number in one place is not known.
        countable = len(order) == np.count_nonzero(marks.in_view)
        order = list(filter(self._is_automatic, order)) if self._own else order
        room = min(box.width / 2.5, 14 * face.height)
        for rank, rows in enumerate(self._places(np.array(order, np.intp), most)):
            first, tolerance = rows[0], _tolerance(rank, crowded)
            dot, radius = self._dot(first)
            if thorough:
                # A label that could be taken for another dot's is worse than one that is said to be missing.
                tolerance = _FAIR_PLACE if self._early else max(tolerance, _FAIR_PLACE)
            elif small and rank and len(order) > _SHORT_TABLE and first not in chosen and self._is_minor(rows):
                tolerance = _NEXT_TO_ITS_DOT
            ringed = (first in chosen and not scene.on_calculator) or (
                scene.dots.measured[first] and results.above_roof[first]
            )
            alone = chosen == [first] or len(results) == 1
            names: dict[str, list[int]] = {}
            for row in rows[:1] if alone else rows:
                names.setdefault(label_text(scene, row), []).append(row)
            tries = [(_NAMES_IN_A_PICTURE, room, _FAIR_PLACE)] * (thorough and len(names) > 1)
            tries += [(_NAMES_TO_A_PLACE, room, _GOOD_PLACE)] * (len(names) > 1 and not (small or (crowded and rank)))
            tries.append((1, room, tolerance))
            if (rank < 3 or thorough) and face.width(next(iter(names))) > (least := 9 * face.height):
                tries.append((1, min(room, least), tolerance))
            for count, width, allowed in tries:
                lines = [face.fitted(name, width) for name in list(names)[:count]]
                named = list(names.values())[:count]
                if alone:
                    lines, named = lines + _rate(scene, first), named * 2
                elif countable and (more := len(names) - len(lines)):
                    lines[-1] += f"  +{more} more"
                gap = radius + (8 if ringed else 4)
                if shapes := self._placer.beside(lines, page.colours.text, dot.real, dot.imag, gap, allowed):
                    for namesakes, text in zip(named, (s for s in shapes if isinstance(s, Text)), strict=False):
                        self.texts.setdefault(namesakes[0], []).append(text)
                        self._named.update(namesakes)
                    if crowded and not ringed:
                        ring = Symbol("ring", page.colours.text, radius + 0.5, False, 0.8)
                        shapes.append(marker(dot.real, dot.imag, ring))
                    yield shapes
                    break

    def _bare(self) -> list[int]:
        """Once all are placed: those that should have a label and have none."""
        wanted = [row for row, label in self._own.items() if label.shown]
        if self._scene.options.labels and not self._crowded:
            wanted += filter(self._is_automatic, self._marks.leading.tolist())
        return [row for row in wanted if row not in self._named]

    def retries(self) -> Iterator[None]:
        """Each step asks for all labels to be placed again. An order stands only if it leaves none without."""
        for _ in range(_RETRIES):
            bare = [row for row in self._bare() if self._is_automatic(row)]
            if not bare or len(bare) > _RETRIES:
                break
            self._early = [*bare, *self._early]
            yield
        if self._early and self._bare():
            self._early = []
            yield

    def left_out(self) -> list[str]:
        """Once all are placed: the kernels beyond the axes, and those that should have a label and have none."""
        scene, in_view, said = self._scene, self._marks.in_view, []
        if scene.options.labels and self._crowded:
            said.append(f"Only {len(self._named):,} of the {np.count_nonzero(in_view):,} kernels have a label.")
        if bare := self._bare():
            said.append(f"There is no room to label {self._some(bare)}. A larger picture or smaller text holds more.")
        if len(beyond := np.flatnonzero(scene.dots.drawn & ~in_view)):
            said.append(f"The axes leave out {self._some(beyond[: _NAMES_IN_A_MESSAGE + 1].tolist(), len(beyond))}.")
        return said

    def _some(self, rows: list[int], count: int = 0) -> str:
        names = [label_text(self._scene, row) for row in rows[:_NAMES_IN_A_MESSAGE]]
        listing = ("; " if any("," in name for name in names) else ", ").join(names)
        return f"{counted(count or len(rows), 'kernel')}: {listing}{' and more' * (len(rows) > len(names))}"


def kernel_labels(
    scene: Scene,
    page: Page,
    box: Box,
    marks: Marks,
    looks: Looks,
    placer: Placer,
    focus: Rows,
    placed: dict[int, list[Text]],
) -> Iterator[list[Shape]]:
    """For a script's own chart: one label at a time, each row's lines noted in `placed`."""
    labels = KernelLabels(scene, page, box, marks, looks, placer)
    for shapes in chain(filter(None, [labels.by_hand()]), labels.placed(focus)):
        placed.update(labels.texts)
        yield shapes
