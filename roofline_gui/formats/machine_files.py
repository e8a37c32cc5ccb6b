"""Finding the machine that a user names, and opening a file that holds machines and no kernels."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import EXAMPLE_MACHINE, Machine
from roofline_gui.core.messages import Argument, Hint, Message
from roofline_gui.document.state import Scenario, State
from roofline_gui.formats import ert, machine_toml, rocprof_roofs
from roofline_gui.formats.imported import Imported, ReadOptions, Report
from roofline_gui.formats.presets import own_id, preset_files, read_preset, with_sustained_figures
from roofline_gui.formats.reading import read_file, reader_for
from roofline_gui.formats.roofs import Section
from roofline_gui.formats.small_text import decoded, read_text

SUSTAINED = "+sustained"
"""After an id or a file, it asks for the published sustained figures."""

_START_BYTES = 2**15
_TOML_FORMAT = re.compile(r"^\s*format\s*=\s*\d", re.M)
_TOML_TABLE = re.compile(r"^\s*\[(?:peaks|tiers)\b", re.M)


def recognises(path: Path, head: bytes) -> bool:
    start = decoded(head[:_START_BYTES])
    is_toml = path.suffix.lower() == ".toml" or bool(_TOML_FORMAT.search(start) and _TOML_TABLE.search(start))
    return is_toml or ert.recognises(start) or rocprof_roofs.recognises(start)


def _own_sections(path: Path) -> list[Section]:
    text, id = read_text(path), own_id(path.stem)
    for reader in (ert, rocprof_roofs):
        if path.suffix.lower() != ".toml" and reader.recognises(text[:_START_BYTES]):
            found: list[Section] = reader.sections(text, path, id)
            if not found:
                raise RooflineError("it holds no roofs.")
            return found
    machine = machine_toml.parse(text, id).machine
    return [Section(machine.name, machine)]


def _chosen(sections: list[Section], title: str | None, how: str | Hint) -> tuple[Section, list[str]]:
    """The section with that title, else the first, and what to tell the user of it."""
    titles = [section.title for section in sections]
    if title is None:
        others = Message(f"Took {titles[0]}. The file also has {', '.join(titles[1:])}", how, ".")
        return sections[0], [*([others] if titles[1:] else []), *sections[0].assumed]
    for section in sections:
        if section.title.lower() in (title.strip().lower(), f"device {title.strip()}"):
            return section, list(section.assumed)
    raise RooflineError(f"it has no '{title}'. Choose from {', '.join(titles)}.")


def read(path: Path, options: ReadOptions) -> Imported:
    """A new document on the file's machine. `options.sheet` chooses among several."""
    section, assumed = _chosen(_own_sections(path), options.sheet, Hint(": choose with ", Argument("part")))
    state = State(machines=(Scenario(section.machine, kept=True),)).with_roles_listed()
    return Imported(state, Report(read=[f"The machine {section.machine.name}."], assumed=assumed))


def machines_in(path: Path) -> list[Section]:
    """The machines in any file that the program reads: a document's with their edits, its active one first."""
    if reader_for(path).__name__ == __name__:
        try:
            return _own_sections(path)
        except RooflineError as error:
            raise RooflineError(f"{path}: {error}") from None
    from roofline_gui.document.recalculation import Recalculator

    imported = read_file(path)
    if named := [machine for machine in (imported.preset, imported.own_roofs) if machine]:
        return [Section(machine.name, machine) for machine in named]
    state = imported.state
    if state.machines == State().machines and path.suffix.lower() != ".roofline":
        raise RooflineError(f"{path}: it describes no machine.")
    found = []
    for scenario, setup in zip(state.machines, Recalculator().evaluate(state).setups, strict=True):
        machine = replace(setup.machine, id=own_id(scenario.name)) if scenario.cells else setup.machine
        left = f"The factor on bytes of {machine.name} belongs to its document, and is not applied."
        found.append(Section(machine.name, machine, (left,) if setup.bytes_factor != 1 else ()))
    return [found.pop(state.active), *found]


def find_machine(name: str | Path, warn: Callable[[Iterable[str]], object] = list) -> Machine:
    """The machine for a preset's id, a file, or `FILE#PART`. `warn` is given whatever had to be assumed."""
    text = str(name)
    if text.lower().endswith(SUSTAINED) and not os.path.isfile(text):
        return with_sustained_figures(find_machine(text[: -len(SUSTAINED)], warn))
    id, files = text.strip().lower(), preset_files()
    if isinstance(name, str) and id == EXAMPLE_MACHINE.id:
        return EXAMPLE_MACHINE
    if isinstance(name, str) and id in files:
        return read_preset(id, files[id]).machine
    before, _, after = text.rpartition("#")
    file, title = (before, after) if os.path.isfile(before) and not os.path.isfile(text) else (text, None)
    if not os.path.exists(file) and not re.search(r"[/\\]|\.[a-z]+$", id):
        raise RooflineError(_not_found(text, [EXAMPLE_MACHINE.id, *files]))
    sections = machines_in(Path(file))
    try:
        section, assumed = _chosen(sections, title, f": choose one as in '{file}#{sections[-1].title}'")
    except RooflineError as error:
        raise RooflineError(f"{file}: {error}") from None
    warn(assumed)
    return section.machine


def _not_found(text: str, ids: list[str]) -> str:
    wanted = re.sub(r"[\s_]+", "-", text.strip().lower())
    close = [id for id in ids if wanted and (wanted in id or f"-{id}" in wanted)] or get_close_matches(wanted, ids)
    close = close or [id for id in ids if get_close_matches(wanted, id.split("-"), cutoff=0.7)]
    hint = f"Did you mean {' or '.join(close[:4])}? " if close else ""
    return f"'{text}' is neither a preset nor a file. {hint}'roofline machines' lists the presets."
