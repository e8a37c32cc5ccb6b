"""Colours for what binds a kernel, shared by the chart, the table and exported workbooks.

They follow Okabe and Ito's palette for colour-blind readers, darkened or lightened to read as text.
"""

import zlib
from dataclasses import dataclass, replace

# For a light and for a dark background.
_BOUNDS = {
    "compute": ("#c44f00", "#ff9248"),
    "memory": ("#0072b2", "#56b4e9"),
    "l1": ("#8a6d00", "#e6cf3c"),
    "l2": ("#5b4bb7", "#b0a3ff"),
    "l3": ("#007f8c", "#4fd6e0"),
    "host": ("#7a5230", "#cfa77f"),
    "scaleup": ("#00805d", "#2fcf9f"),
    "scaleout": ("#a8437e", "#e895c3"),
    "latency": ("#555555", "#bbbbbb"),
    "launch": ("#8250c4", "#c39bff"),
}
_OWN_ROLES = (("#4d6b00", "#b2d65b"), ("#882255", "#f27bb0"), ("#332288", "#93a6ff"), ("#6b5b4b", "#d8c3ad"))


def bound_colour(bound: str, dark: bool = False) -> str:
    """For `compute`, `latency` or a tier's role."""
    return (_BOUNDS.get(bound) or _OWN_ROLES[zlib.crc32(bound.encode()) % len(_OWN_ROLES)])[dark]


SHAPES = ("circle", "square", "triangle", "diamond", "pentagon", "hexagon", "wedge", "star", "plus")
"""Every colour has a shape too, so that colour is never the only signal."""

_SHAPE_ORDER = ("memory", "compute", "l1", "l2", "l3", "host", "scaleup", "scaleout", "latency")
_OWN_SHAPES = ("kite", "bowtie", "dome", "slab")
_GROUP_ORDER = ("memory", "compute", "scaleup", "scaleout", "l1", "l2", "l3", "host")
_MACHINE_ORDER = ("scaleout", "l1", "l3", "host", "l2", "latency")
"""It keeps clear of the colours of the main roofs."""
_GREYS = {"memory": "#1a1a1a", "compute": "#666666", "scaleup": "#404040", "scaleout": "#737373"}

GROUP_COLOURS = len(_GROUP_ORDER)


def bound_shape(bound: str, own_roles: tuple[str, ...] = ()) -> str:
    return _OWN_SHAPES[own_roles.index(bound)] if bound in own_roles else SHAPES[_SHAPE_ORDER.index(bound)]


@dataclass(frozen=True)
class Colours:
    background: str
    text: str
    muted: str
    grid: str
    alarm: str
    dark: bool = False
    grey: bool = False
    own: tuple[tuple[str, str], ...] = ()
    """As in the chart's options."""

    def with_own(self, own: tuple[tuple[str, str], ...]) -> "Colours":
        return replace(self, own=own) if own else self

    def _usual(self, bound: str) -> str:
        return _GREYS.get(bound, "#4d4d4d") if self.grey else bound_colour(bound, self.dark)

    def _chosen(self, colour: str | None, otherwise: str) -> str:
        """The user's colour is for white paper. On a dark background, one that would not show is made lighter."""
        if colour is None or self.grey:
            return self._usual(otherwise)
        red, green, blue = parts = bytes.fromhex(colour[1:])
        if self.dark and 0.3 * red + 0.59 * green + 0.11 * blue < 90:
            return "#" + bytes((part + 255) // 2 for part in parts).hex()
        return colour

    def bound(self, bound: str) -> str:
        return self._chosen(dict(self.own).get(bound), bound)

    def group(self, index: int, name: str = "") -> str:
        return self._chosen(dict(self.own).get(f"group.{name}"), _GROUP_ORDER[index % GROUP_COLOURS])

    def machine(self, index: int, name: str) -> str:
        return self._chosen(dict(self.own).get(f"machine.{name}"), _MACHINE_ORDER[index % len(_MACHINE_ORDER)])

    def series(self, index: int, colour: str | None) -> str:
        """In the colour of a usual tier, its dots would seem to be bound by that tier."""
        if colour is None and not self.grey:
            return _OWN_ROLES[(index + 1) % len(_OWN_ROLES)][self.dark]
        return self._chosen(colour, ("scaleup", "scaleout")[index % 2])


LIGHT = Colours("#ffffff", "#1c1e21", "#666c78", "#e7e9ec", "#c4001d")
DARK = Colours("#1e2023", "#e8eaed", "#a3a9b4", "#33363b", "#ff7b7b", dark=True)
GREYSCALE = Colours("#ffffff", "#000000", "#6b6b6b", "#e6e6e6", "#000000", grey=True)
