"""A finished drawing: shapes in pixels, with y downwards. The window and every kind of picture paint the same one."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofline_gui.core.kernels import Rows
from roofline_gui.core.names import without_middle

Points = NDArray[np.floating[Any]]

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def corners(self) -> Points:
        return np.array(self)[[[0, 1], [2, 1], [2, 3], [0, 3]]]


class Typeface(NamedTuple):
    height: float
    width: Callable[[str], float]

    def fitted(self, text: str, room: float) -> str:
        """`text` on one line, losing its middle where it is too long: names often differ only at the end."""
        text = _UNPRINTABLE.sub(" ", text).strip()
        keep = min(len(text), int(room / 2))
        if keep == len(text) and self.width(text) <= room:
            return text
        while True:
            short = without_middle(text, keep - keep // 3, keep // 3)
            if keep <= 1 or self.width(short) <= room:
                return short
            keep = max(1, min(keep - 1, int(keep * room / self.width(short))))

    def wrapped(self, text: str, room: float) -> list[str]:
        lines: list[str] = []
        for word in text.split():
            if lines and self.width(f"{lines[-1]} {word}") <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return [self.fitted(line, room) for line in lines]

    def text(self, text: str, x: float, y: float, colour: str, align: float = 0.0, angle: float = 0.0) -> "Text":
        """With its start (`align` 0), middle (0.5) or end (1) at `x`."""
        width = self.width(text)
        return Text(text, x + (0.5 - align) * width, y, width, self.height, colour, angle)


class Text(NamedTuple):
    text: str
    x: float
    """Of its centre, like `y`."""
    y: float
    width: float
    height: float
    colour: str
    angle: float = 0.0
    """Radians, clockwise."""
    plate: bool = False
    """Whether it lies on other ink, and needs the background behind it."""

    def holds(self, x: float, y: float) -> bool:
        offset = complex(x - self.x, y - self.y) * np.exp(-1j * self.angle)
        return bool(abs(offset.real) <= self.width / 2 and abs(offset.imag) <= self.height / 2)


class Lines(NamedTuple):
    segments: Points
    """A row for each: x and y of one end, then of the other."""
    colour: str
    width: float = 1.0
    opacity: float = 1.0
    dashes: tuple[float, ...] = ()


class Patch(NamedTuple):
    corners: Points
    colour: str
    opacity: float = 1.0


class Symbol(NamedTuple):
    shape: str
    colour: str
    radius: float = 4.5
    filled: bool = True
    opacity: float = 1.0


class Markers(NamedTuple):
    x: Points
    y: Points
    symbol: Symbol


Shape = Text | Lines | Patch | Markers


def marker(x: float, y: float, symbol: Symbol) -> Markers:
    return Markers(np.array([x]), np.array([y]), symbol)


class Spot(NamedTuple):
    """A part of the drawing that answers the pointer."""

    box: Box
    tip: str
    rows: Rows | None = None


@dataclass(eq=False)
class Drawing:
    width: float
    height: float
    background: str
    shapes: list[Shape] = field(default_factory=list)
    spots: list[Spot] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list, kw_only=True)
    """Sentences on what there was no room for. Only a picture's are complete."""

    @property
    def texts(self) -> list[Text]:
        return [shape for shape in self.shapes if isinstance(shape, Text)]


@np.errstate(all="ignore")
def clipped(segments: Points, box: Box) -> Points:
    """The parts of `segments` inside `box`. Pictures then need no clip paths, which some programs drop."""
    start, step = segments[:, :2], segments[:, 2:] - segments[:, :2]
    low, high = (np.array(box[:2]) - 1e-6 - start) / step, (np.array(box[2:]) + 1e-6 - start) / step
    enter = np.maximum(np.minimum(low, high).max(axis=1, keepdims=True), 0)
    leave = np.minimum(np.maximum(low, high).min(axis=1, keepdims=True), 1)
    inside: Points = np.hstack([start + enter * step, start + leave * step])[(enter < leave)[:, 0]]
    return inside
