"""A document outside the window, and how it starts: new, or from a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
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
from roofline_gui.services import preset_updates
from roofline_gui.services.editing import with_parameters
from roofline_gui.services.input_files import InputFile, input_file
from roofline_gui.services.machines import NamedMachine, Overrides, as_measured_on, in_place_of_all, machine_of_profile
from roofline_gui.services.workload_checks import Checked, check_workloads

Check = Callable[[Snapshot], list[str]]
"""Gives warnings about the document as it is now."""


@dataclass(frozen=True, eq=False)
class Loaded:
    """A state, with what its user should know of where it came from."""

    state: State = field(default_factory=State)
    notes: tuple[str, ...] = ()
    inputs: tuple[InputFile, ...] = ()
    remarks: tuple[str, ...] = ()
    """A builder's, which go when its model does."""
    checks: tuple[Check, ...] = ()

    @cached_property
    def snapshot(self) -> Snapshot:
        return evaluate(self.state)

    @cached_property
    def _workloads(self) -> Checked:
        return check_workloads(self.snapshot)

    @cached_property
    def _newer_presets(self) -> list[str]:
        return preset_updates.warnings(self.state, self.snapshot)

    @property
    def _said(self) -> list[str]:
        return list(dict.fromkeys([*self.notes, *self.remarks]))

    @property
    def history(self) -> list[str]:
        """The warnings that hold on any machine and at any value."""
        return [*self._said, *preset_updates.warnings(self.state)]

    @property
    def warnings(self) -> list[str]:
        now = [*self._newer_presets, *self._workloads.faults.values(), *self._workloads.warnings]
        return [*self._said, *now, *(text for check in self.checks for text in check(self.snapshot))]

    def checked(self, after: "Loaded") -> "Loaded":
        """`after`, unless a workload's parameters have ceased to go together in it."""
        for index, fault in after._workloads.faults.items():
            if index not in self._workloads.faults:
                raise RooflineError(fault)
        return after

    def changed(self, state: State, *machines: NamedMachine) -> "Loaded":
        """With another state, into which `machines` have gone."""
        return replace(
            self,
            state=with_measurements_assigned(state.with_roles_listed()),
            notes=(*self.notes, *(note for each in machines for note in each.notes)),
            inputs=(*self.inputs, *(file for each in machines for file in each.inputs)),
        )

    def with_presets_updated(self, machines: Sequence[NamedMachine] | None = None) -> "Loaded":
        """With today's figures for every preset, or for those that the user has just named."""
        state = preset_updates.updated(self.state, None if machines is None else [each.machine for each in machines])
        if state is self.state:
            return self
        return replace(self, state=state, notes=(*self.notes, *preset_updates.taken(self.state, state)))

    def on_machines(self, machines: Sequence[NamedMachine], overrides: Overrides) -> tuple["Loaded", list[int]]:
        """With `machines` in place of its own, and their columns. The overrides apply to the first.

        With no machines it keeps its own, and there are no columns.
        """
        if not machines:
            return self.changed(overrides.applied(self.state)), []
        current = self.with_presets_updated(machines)
        state, columns = in_place_of_all(current.state, [each.machine for each in machines])
        notes = tuple(note for note in current.notes if not _asks_for_machine(note))
        return replace(self, notes=notes).changed(overrides.applied(state), *machines), columns


def _asks_for_machine(note: str) -> bool:
    return any(argument.name == "machine" for argument in Message(note).arguments())


def as_document(imported: Imported) -> State:
    """A file as a document of its own, on the machine that it was measured on where it names one."""
    return as_measured_on(imported.state, imported, machine_of_profile(imported))


def _on(loaded: Loaded, machine: NamedMachine | None, overrides: Overrides) -> Loaded:
    """A machine that is named at the start is also the one that the measured times belong to."""
    if machine is None:
        return loaded.changed(overrides.applied(loaded.state))
    loaded = loaded.with_presets_updated([machine])
    return loaded.changed(overrides.applied(pick_measured_machine(loaded.state, machine.machine)), machine)


def new(machine: NamedMachine | None, overrides: Overrides) -> Loaded:
    return _on(Loaded(), machine, overrides)


def from_torch(
    module: object,
    inputs: Sequence[object],
    keywords: Mapping[str, object],
    backward: bool,
    fold: bool,
    machine: NamedMachine | None,
    overrides: Overrides,
) -> Loaded:
    if find_spec("torch") is None:
        raise RooflineError("from_torch needs PyTorch, which is not installed here.")
    from roofline_gui.formats.graphs.torch_module import read_module

    imported = read_module(module, inputs, keywords, backward, fold)
    return _on(Loaded(imported.state, tuple(imported.report.warnings)), machine, overrides)


def open_file(
    path: Path,
    options: ReadOptions,
    machine: NamedMachine | None,
    overrides: Overrides,
    parameters: Mapping[str, float | str],
    update_presets: bool = False,
) -> Loaded:
    imported = read_file(path, options)
    file = input_file(path, is_document=reader_for(path) is native)
    state = imported.state if machine else as_document(imported)
    loaded = Loaded(state, tuple(imported.report.warnings), (file,))
    loaded = _on(loaded.with_presets_updated() if update_presets else loaded, machine, overrides)
    return loaded.changed(with_parameters(loaded.state, parameters))
