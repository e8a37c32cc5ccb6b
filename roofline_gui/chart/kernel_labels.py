"""Which kernels are named on the chart, and in what words."""

import math
import re
from collections.abc import Iterator

import numpy as np

from roofline_gui.chart.dots import kernel_name, longest
from roofline_gui.chart.labels import SAME_PLACE, Placer
from roofline_gui.chart.margins import Page
from roofline_gui.chart.marks import Looks, Marks
from roofline_gui.chart.scene import Scene
from roofline_gui.chart.shapes import Box, Shape, Symbol, Text, marker
from roofline_gui.core.display import format_quantity
from roofline_gui.core.kernels import Rows
from roofline_gui.core.units import Kind

CROWD = 60
"""With more kernels in view than this, only the leading few are labelled."""

_SELECTED_LABELS = 5
_NAMES_TO_A_PLACE = 3
_GOOD_PLACE = 12.0
_SIGNATURE = re.compile(r"^void (.+)\([^()]*\)$")
"""Of a C++ function, only the name is worth the room."""


def _tolerance(rank: int, crowded: bool) -> float:
    """How poor a place a label may take. In a crowd none is good, and only a few are tried."""
    return math.inf if rank == 0 else 110 if crowded else 45 if rank < 4 else 28 if rank < 10 else _GOOD_PLACE


def _places(rows: Rows, marks: Marks, most: int) -> list[list[int]]:
    """`rows` in their order, with those whose dots look like one together."""
    x, y = marks.centres(rows)
    centres, places = x + 1j * y, list[list[int]]()
    while len(rows) and len(places) < most:
        here = abs(centres - centres[0]) <= SAME_PLACE
        places.append(rows[here].tolist())
        rows, centres = rows[~here], centres[~here]
    return places


def _rate(scene: Scene, row: int) -> list[str]:
    results, measured = scene.results, scene.dots.measured[row]
    if not results.work[row] > 0 or results.kernels.undercounted[row]:
        return []
    if len(levels := scene.lowered.levels[scene.lowered.rows == row]):
        return [f"{format_quantity(10 ** float(levels[0]), Kind.RATE)} expected"]
    rate = format_quantity((results.achieved if measured else results.attainable)[row], Kind.RATE)
    return [f"{rate} measured" if measured else f"at best {rate}"]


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
    """One label at a time, each row's lines noted in `placed`. The selection chooses first, then by time."""
    if not scene.options.labels:
        return
    results, face = scene.results, page.face
    chosen = longest(scene.dots.time, focus[marks.in_view[focus]], _SELECTED_LABELS).tolist()
    crowded = len(marks.leading) > CROWD
    most = max(3, int(box.width * box.height / face.height**2 / (110 if crowded else 30)))
    order = np.array(list(dict.fromkeys([*chosen, *marks.leading.tolist()])), np.intp)
    # Only the leading kernels are looked at, so among more the number in one place is not known.
    countable = len(order) == np.count_nonzero(marks.in_view)
    room = min(box.width / 2.5, 14 * face.height)
    for rank, rows in enumerate(_places(order, marks, most)):
        first = rows[0]
        (x,), (y,) = marks.centres(np.array([first]))
        radius, tolerance = float(looks.radii(np.array([first]))[0]), _tolerance(rank, crowded)
        ringed = (first in chosen and not scene.on_calculator) or (
            scene.dots.measured[first] and results.above_roof[first]
        )
        alone = chosen == [first] or len(results) == 1
        names: dict[str, int] = {}
        for row in rows[:1] if alone else rows:
            names.setdefault(_SIGNATURE.sub(r"\1", kernel_name(results, row)).removeprefix("aten::"), row)
        tries = [(_NAMES_TO_A_PLACE, room, _GOOD_PLACE)] * (len(names) > 1 and not (crowded and rank)) + [
            (1, room, tolerance)
        ]
        if rank < 3 and face.width(next(iter(names))) > (least := 9 * face.height):
            tries.append((1, min(room, least), tolerance))
        for count, width, allowed in tries:
            lines = [face.fitted(name, width) for name in list(names)[:count]]
            named = list(names.values())[:count]
            if alone:
                lines, named = lines + _rate(scene, first), named * 2
            elif countable and (more := len(names) - len(lines)):
                lines[-1] += f"  +{more} more"
            if shapes := placer.beside(lines, page.colours.text, x, y, radius + (8 if ringed else 4), allowed):
                for row, text in zip(named, (shape for shape in shapes if isinstance(shape, Text)), strict=False):
                    placed.setdefault(row, []).append(text)
                if crowded and not ringed:
                    shapes.append(marker(x, y, Symbol("ring", page.colours.text, radius + 0.5, False, 0.8)))
                yield shapes
                break
