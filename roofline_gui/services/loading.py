"""The three ways in which a document starts outside the window: new, from a file, or from a builder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.messages import Message
from roofline_gui.document.machine_edits import pick_measured_machine, with_measurements_assigned
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import State
from roofline_gui.formats import native
from roofline_gui.formats.imported import Imported, ReadOptions
from roofline_gui.formats.reading import read_file, reader_for
from roofline_gui.services.editing import with_parameters
from roofline_gui.services.input_files import InputFile, input_file
from roofline_gui.services.machines import NamedMachine, Overrides, in_place_of_all, machine_of_profile

Check = Callable[[Snapshot], list[str]]
"""Gives warnings about the document as it is now, or raises `RooflineError` where it must not be so."""


@dataclass(frozen=True, eq=False)
class Loaded:
    """A state, with what its user should know of where it came from."""

    state: State = field(default_factory=State)
    notes: tuple[str, ...] = ()
    inputs: tuple[InputFile, ...] = ()
    checks: tuple[Check, ...] = ()

    @cached_property
    def snapshot(self) -> Snapshot:
        return evaluate(self.state)

    @cached_property
    def warnings(self) -> list[str]:
        return [*self.notes, *(text for check in self.checks for text in check(self.snapshot))]

    def changed(self, state: State, *machines: NamedMachine) -> "Loaded":
        """With another state, into which `machines` have gone."""
        return replace(
            self,
            state=with_measurements_assigned(state.with_roles_listed()),
            notes=tuple(dict.fromkeys([*self.notes, *(note for each in machines for note in each.notes)])),
            inputs=(*self.inputs, *(file for each in machines for file in each.inputs)),
        )

    def on_machines(self, machines: Sequence[NamedMachine], overrides: Overrides) -> tuple["Loaded", list[int]]:
        """With `machines` in place of its own, and their columns. The overrides apply to the first.

        With no machines it keeps its own, and there are no columns.
        """
        if not machines:
            return replace(self, checks=()).changed(overrides.applied(self.state)), []
        state, columns = in_place_of_all(self.state, [each.machine for each in machines])
        notes = tuple(note for note in self.notes if not _asks_for_machine(note))
        return replace(self, notes=notes, checks=()).changed(overrides.applied(state), *machines), columns


def _asks_for_machine(note: str) -> bool:
    return any(argument.name == "machine" for argument in Message(note).arguments())


def as_document(imported: Imported) -> State:
    """A file as a document of its own, on the machine that it was measured on where it names one."""
    return pick_measured_machine(imported.state, machine_of_profile(imported))


def _on(loaded: Loaded, machine: NamedMachine | None, overrides: Overrides) -> Loaded:
    """A machine that is named at the start is also the one that the measured times belong to."""
    if machine is None:
        return loaded.changed(overrides.applied(loaded.state))
    return loaded.changed(overrides.applied(pick_measured_machine(loaded.state, machine.machine)), machine)


def new(machine: NamedMachine | None, overrides: Overrides) -> Loaded:
    return _on(Loaded(), machine, overrides)


def open_file(
    path: Path,
    options: ReadOptions,
    machine: NamedMachine | None,
    overrides: Overrides,
    parameters: Mapping[str, float | str],
) -> Loaded:
    imported = read_file(path, options)
    file = input_file(path, is_document=reader_for(path) is native)
    state = imported.state if machine else as_document(imported)
    loaded = _on(Loaded(state, tuple(imported.report.warnings), (file,)), machine, overrides)
    return loaded.changed(with_parameters(loaded.state, parameters))


def build(
    kind: str,
    texts: Mapping[str, str],
    machine: NamedMachine | None,
    overrides: Overrides,
    parameters: Mapping[str, float | str],
) -> Loaded:
    """`texts` is what was typed for the builder's keys."""
    from roofline_gui.formats.model_config import load_model, model_file
    from roofline_gui.workloads.builder import add_workload, read_request
    from roofline_gui.workloads.catalog import BUILDERS
    from roofline_gui.workloads.options import MODEL

    if kind not in BUILDERS:
        raise RooflineError(f"There is no builder called '{kind}'. The builders are {', '.join(BUILDERS)}.")
    if blank := [key for key, text in texts.items() if not text.strip()]:
        raise RooflineError(f"{blank[0]}= needs a value.")
    # Widths follow the precision, so the machine comes before the rows.
    loaded = new(machine, overrides)
    request = read_request(BUILDERS[kind], texts, loaded.state, load_model)
    added = add_workload(loaded.state, request)
    model = model_file(texts[MODEL].strip()) if MODEL in texts else None
    inputs = (*loaded.inputs, *([input_file(model)] if model else []))
    return Loaded(
        with_parameters(added.state, parameters), (*loaded.notes, *request.remarks), inputs, (added.warnings,)
    )
