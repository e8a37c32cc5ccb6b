"""The machines that come with the program, and the user's own. A preset's id is its file's name."""

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.expected import shares_of_sustained
from roofline_gui.core.fields import field_key
from roofline_gui.core.machine import EXAMPLE_MACHINE, Machine, Source
from roofline_gui.core.precision import precision_label
from roofline_gui.formats import machine_toml
from roofline_gui.formats.files import bundled_folder, user_folder
from roofline_gui.formats.machine_toml import ACHIEVED, MachineFile
from roofline_gui.formats.small_text import read_text

_FOLDER, _FITTED = "machines", "expected"
FROM_NAME = "from the device's name, "
"""Starts the note on a capacity that a profile's device name gave."""
_BRANDS = re.compile(r"\(\d+\)$|\((?:r|tm)\)|\b(?:nvidia|tesla|geforce|amd|instinct|intel|google|apple|aws)\b")


@dataclass(frozen=True)
class Presets:
    built_in: tuple[Machine, ...]
    """By vendor and name."""
    own: tuple[Machine, ...]
    problems: tuple[str, ...]
    """For each file that was skipped, its name and what is wrong with it."""

    @property
    def machines(self) -> tuple[Machine, ...]:
        return self.built_in + self.own


def own_folder() -> Path:
    return user_folder(_FOLDER)


def _files(folder: Path) -> dict[str, Path]:
    with suppress(OSError):
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".toml" and path.name[0] != ".")
        return {path.stem.lower(): path for path in paths}
    return {}


def _is_built_in(id: str) -> bool:
    return id == EXAMPLE_MACHINE.id or id in _files(bundled_folder(_FOLDER))


def own_id(name: str) -> str:
    """An id from a name. It is never that of a built-in preset, so that an edited copy cannot pass for one."""
    id = "-".join(re.findall(r"[^\W_]+", name.lower()))[:60].strip("-") or "machine"
    return f"my-{id}" if _is_built_in(id) else id


def _own_files() -> dict[str, Path]:
    return {f"my-{id}" if _is_built_in(id) else id: path for id, path in _files(own_folder()).items()}


def built_in(id: str) -> Machine | None:
    path = _files(bundled_folder(_FOLDER)).get(id)
    return read_preset(id, path).machine if path else None


def preset_files() -> dict[str, Path]:
    """By id. No file is opened."""
    return _files(bundled_folder(_FOLDER)) | _own_files()


_parse = lru_cache(maxsize=256)(machine_toml.parse)


@lru_cache(maxsize=256)
def _parse_fitted(text: str, id: str, fitted: str) -> MachineFile:
    file = _parse(text, id)
    return file._replace(machine=machine_toml.with_profiles(file.machine, tomllib.loads(fitted)))


def read_preset(id: str, path: Path) -> MachineFile:
    """A built-in one comes with its figures for the expected time, which a script keeps in a file of their own."""
    fitted = bundled_folder(_FITTED) / path.name
    try:
        if path.parent == bundled_folder(_FOLDER) and fitted.is_file():
            return _parse_fitted(read_text(path), id, read_text(fitted))
        return _parse(read_text(path), id)
    except RooflineError as error:
        raise RooflineError(f"{path}: {error}") from None


def _read_all(files: dict[str, Path], problems: list[str]) -> list[MachineFile]:
    found = []
    for id, path in files.items():
        try:
            found.append(read_preset(id, path))
        except RooflineError as error:
            problems.append(f"Skipped the preset {error}")
    return found


def _natural(machine: Machine) -> list[str]:
    """Puts H20 before H100."""
    parts = re.split(r"(\d+)", f"{machine.vendor}\n{machine.name}".lower())
    return [part.zfill(12) if index % 2 else part for index, part in enumerate(parts)]


def load_presets() -> Presets:
    problems: list[str] = []
    built_in, own = (
        tuple(sorted((file.machine for file in _read_all(files, problems)), key=_natural))
        for files in (_files(bundled_folder(_FOLDER)), _own_files())
    )
    return Presets(built_in, own, tuple(problems))


def _device_key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", _BRANDS.sub("", name.lower().strip()))


def match_device(name: str) -> Machine | None:
    """The preset that lists `name` under `known_as`, the user's own first. A similar name is another device."""
    key = _device_key(name)
    for file in _read_all(_own_files() | _files(bundled_folder(_FOLDER)), []) if key else ():
        if key in map(_device_key, file.known_as):
            return _with_named_capacity(file.machine, name)
    return None


def _with_named_capacity(machine: Machine, name: str) -> Machine:
    """Some devices were also sold with half the memory and the same rates."""
    stated = re.search(r"(\d+) ?GB", name, re.I)
    if not stated or not machine.capacity or int(stated[1]) * 1e9 > 0.75 * machine.capacity:
        return machine
    sources = {**machine.sources, "capacity": Source("derived", note=FROM_NAME + name)}
    return replace(machine, capacity=int(stated[1]) * 2.0**30, sources=sources)


def sustained_words(machine: Machine) -> str:
    """Which figures have a published sustained rate: `BF16 and memory`."""
    keys = map(field_key, machine.achieved)
    return " and ".join(precision_label(name) if family == "peak" else name for family, name in keys)


def with_sustained_figures(machine: Machine) -> Machine:
    """The same device, with its published sustained rates in place of the data sheet's. Other roofs stay."""
    if not machine.achieved:
        raise RooflineError(f"{machine.name} has no published sustained figure.")
    rated, shares = machine.figures(), shares_of_sustained(machine, machine.achieved)
    changed = machine.with_figures({**machine.achieved, **shares})
    sources = {key: source for key, source in machine.sources.items() if not key.startswith(ACHIEVED)}
    for key in machine.achieved:
        source = machine.sources.get(ACHIEVED + key, Source("measured"))
        notes = (source.note, f"the data sheet's figure is {machine_toml.written(key, rated[key])}")
        sources[key] = replace(source, note="; ".join(filter(None, notes)))
    return replace(changed, name=f"{machine.name}, sustained {sustained_words(machine)}", achieved={}, sources=sources)


def own_preset_path(name: str) -> Path:
    id = own_id(name)
    return _own_files().get(id) or own_folder() / f"{id}.toml"


def save_preset(machine: Machine) -> Machine:
    """Write `machine` as one of the user's presets, over any of the same name, and return it as it was saved."""
    path = own_preset_path(machine.name)
    with suppress(OSError):  # The write then fails, and says why.
        path.parent.mkdir(parents=True, exist_ok=True)
    machine_toml.write(machine, path)
    return read_preset(own_id(machine.name), path).machine
