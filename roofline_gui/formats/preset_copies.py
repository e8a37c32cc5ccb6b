"""A document's copy of a built-in preset: which preset it came from, and how that has changed since."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from roofline_gui.core.machine import Machine
from roofline_gui.core.units import GB
from roofline_gui.formats import presets
from roofline_gui.formats.machine_text import figure_text, figure_title
from roofline_gui.formats.machine_toml import stated_figures

EXPECTED = "expected"
_NONE = "none"


class Difference(NamedTuple):
    key: str
    """A figure's, `topology`, or `EXPECTED` for all the figures of the expected time."""
    title: str
    before: str
    after: str


def preset_now(copy: Machine) -> Machine | None:
    """Today's version of the built-in preset that `copy` was made from, under the preset's own id.

    None for any other machine. A figure with no source is the user's own, and so is the machine that has it.
    """
    if not stated_figures(copy).keys() <= copy.sources.keys():
        return None
    # A second column of one preset has a number after its id.
    preset = presets.built_in(copy.id) or presets.built_in(re.sub(r"-\d+$", "", copy.id))
    if preset and (source := copy.sources.get("capacity")) and source.note.startswith(presets.FROM_NAME):
        smaller = presets.match_device(source.note.removeprefix(presets.FROM_NAME))
        preset = smaller if smaller and smaller.id == preset.id else None
    if preset is None:
        return None
    if copy.name.startswith(f"{preset.name}, sustained "):
        return presets.with_sustained_figures(preset) if preset.achieved else None
    return preset if copy.name == preset.name else None


def _text(key: str, value: float | None) -> str:
    if value is None:
        return _NONE
    return f"{value / GB.scale:.2f} GB" if key == "capacity" else figure_text(key, value)


def differences(copy: Machine, preset: Machine) -> Iterator[Difference]:
    """Those that can change a result. Notes and sources are not among them."""
    before, after = (stated_figures(replace(machine, expected={})) for machine in (copy, preset))
    for key in after | before:
        if (old := before.get(key)) != (new := after.get(key)):
            yield Difference(key, figure_title(preset, key), _text(key, old), _text(key, new))
    if copy.topology != preset.topology:
        yield Difference("topology", figure_title(preset, "topology"), copy.topology or _NONE, preset.topology or _NONE)
    if copy.expected != preset.expected:
        had, has = "an earlier fit" if copy.expected else _NONE, "today's fit" if preset.expected else _NONE
        yield Difference(EXPECTED, "Figures for the expected time", had, has)
