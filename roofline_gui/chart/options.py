"""The user's choices about the chart, which are saved with the document."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from roofline_gui.document.annotations import is_colour
from roofline_gui.document.state import State

SETTING = "chart"

WIDTH_MM = (40.0, 600.0)
HEIGHT_MM = (30.0, 600.0)
FONT_PT = (4.0, 36.0)

Ends = tuple[float | None, float | None, float | None, float | None]
"""The least and greatest FLOP/B, then the least and greatest FLOP/s. None leaves an end to the chart."""

OPEN_ENDS: Ends = (None, None, None, None)


@dataclass(frozen=True)
class Options:
    view: str = "roofline"
    """Or `time`, for the bars. The one that is saved is that of the last picture."""
    bars_by: str = "kernel"
    colour_by: str = "auto"
    """`tier`, `group` or `verdict`. `auto` is by tier where several are in use, and else by verdict."""
    size_by_time: bool = False
    binding_only: bool = False
    labels: bool = True
    """Whether the chart chooses kernels to label, besides those that the user has."""
    hidden: tuple[str, ...] = ()
    """The figure keys of roofs that are not drawn."""
    peaks: tuple[str, ...] = ()
    """The figure keys of roofs that are drawn although they carry little or none of the time."""
    locked: Ends = OPEN_ENDS

    # Pictures only.
    width_mm: float = 170.0
    height_mm: float = 120.0
    font_pt: float = 9.0
    title: str | None = None
    """None stands for the machine's name."""
    limits: Ends = OPEN_ENDS
    greyscale: bool = False

    # The window and pictures again.
    other_machines: bool = True
    """Whether the roofs of the machines that are being compared are drawn."""
    x_title: str = ""
    y_title: str = ""
    """Blank for the usual one."""
    legend: str = "below"
    """Or `inside`, or `none`."""
    shading: str = "auto"
    """Under the roofs: `on`, `off`, or `auto` for in pictures and behind the Calculator's dot."""
    colours: tuple[tuple[str, str], ...] = ()
    """The user's own, as `#rrggbb`, each after what it is for: a bound, `group.NAME` or `machine.NAME`."""


def _within(low: float, high: float) -> Callable[[Any], bool]:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _are_ends(value: Any) -> bool:
    usable = _within(1e-300, 1e300)
    if not (isinstance(value, list) and len(value) == 4 and all(end is None or usable(end) for end in value)):
        return False
    return all((low or 0) < (high or math.inf) for low, high in (value[:2], value[2:]))


_CHECKS: dict[str, Callable[[Any], bool]] = {
    "view": ("roofline", "time").__contains__,
    "bars_by": ("kernel", "group").__contains__,
    "colour_by": ("auto", "tier", "group", "verdict").__contains__,
    **dict.fromkeys(
        ("size_by_time", "binding_only", "labels", "other_machines", "greyscale"), lambda value: isinstance(value, bool)
    ),
    **dict.fromkeys(("hidden", "peaks"), lambda v: isinstance(v, list) and all(isinstance(key, str) for key in v)),
    **dict.fromkeys(("locked", "limits"), _are_ends),
    "width_mm": _within(*WIDTH_MM),
    "height_mm": _within(*HEIGHT_MM),
    "font_pt": _within(*FONT_PT),
    **dict.fromkeys(("title", "x_title", "y_title"), lambda value: isinstance(value, str)),
    "legend": ("below", "inside", "none").__contains__,
    "shading": ("auto", "on", "off").__contains__,
    "colours": lambda value: isinstance(value, dict) and all(map(is_colour, value.values())),
}


def options_of(state: State) -> Options:
    """A saved choice that makes no sense gives way to the default."""
    saved = state.settings.get(SETTING)
    items = saved.items() if isinstance(saved, dict) else ()
    usable: dict[str, Any] = {
        key: tuple(value.items()) if key == "colours" else tuple(value) if isinstance(value, list) else value
        for key, value in items
        if key in _CHECKS and _CHECKS[key](value)
    }
    return Options(**usable)


def with_options(state: State, **changes: Any) -> State:
    """Only what differs from the defaults is saved."""
    before = options_of(state)
    after = replace(before, **changes)
    saved = {
        key: dict(value) if key == "colours" else list(value) if isinstance(value, tuple) else value
        for key, value in asdict(after).items()
        if value != getattr(Options, key)
    }
    return state if after == before else state.with_setting(SETTING, saved)
