"""Choosing a document's machine and overriding its figures, and writing a machine to a file."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from roofline_gui.analysis.scenarios import column_of, keep_all, remove_scenario
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import Machine
from roofline_gui.document.edits import set_cells
from roofline_gui.document.machine_edits import activate, add_machine, pick_measured_machine, set_precision
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.sheets.calculator import BANDWIDTH, PEAK
from roofline_gui.document.state import CALCULATOR, Scenario, State
from roofline_gui.formats.files import check_writable
from roofline_gui.formats.imported import Imported
from roofline_gui.services.input_files import InputFile, check_not_input, input_file


class NamedMachine(NamedTuple):
    """A machine that the user has asked for, with what had to be assumed and the file that it came from."""

    machine: Machine
    notes: tuple[str, ...] = ()
    inputs: tuple[InputFile, ...] = ()


class Overrides(NamedTuple):
    """What to change on the active machine. None leaves a figure as it is."""

    precision: str | None = None
    peak_tflop_s: float | None = None
    bandwidth_tb_s: float | None = None

    def applied(self, state: State) -> State:
        if self.precision:
            state = set_precision(state, self.precision)
        for place, figure in ((PEAK, self.peak_tflop_s), (BANDWIDTH, self.bandwidth_tb_s)):
            if figure is not None:
                state = set_cells(state, CALCULATOR, {place: figure})
        return state


def named_machine(name: str | Path) -> NamedMachine:
    """For a preset's id, a file, or `FILE#PART`, after any of which `+sustained` may stand."""
    from roofline_gui.formats.machine_files import SUSTAINED, find_machine

    notes: list[str] = []
    machine, text = find_machine(name, notes.extend), str(name)
    plain = text[: -len(SUSTAINED)] if text.lower().endswith(SUSTAINED) else text
    files = [each for each in (text, plain, plain.rpartition("#")[0]) if os.path.isfile(each)]
    return NamedMachine(machine, tuple(notes), tuple(input_file(Path(file)) for file in files[:1]))


def machines_of_profile(imported: Imported) -> list[Machine]:
    """Those that a profile may have run on, the likeliest first: its device's preset, then its own roofs."""
    return [machine for machine in (imported.preset, imported.own_roofs) if machine]


def machine_of_profile(imported: Imported) -> Machine | None:
    return next(iter(machines_of_profile(imported)), None)


def in_place_of_all(state: State, machines: Sequence[Machine]) -> tuple[State, list[int]]:
    """`state` with only these machines, and their columns in this order. The first is active, and the baseline."""
    ids: list[str] = []
    for machine in machines:
        column = column_of(state, machine)
        if column is None or state.machines[column].base.id in ids:
            state, column = add_machine(state, machine), len(state.machines)
        ids.append(state.machines[column].base.id)
    recalculator = Recalculator()
    for column in reversed(range(len(state.machines))):
        if state.machines[column].base.id not in ids:
            state = remove_scenario(recalculator.evaluate(state), column)
    columns = [[scenario.base.id for scenario in state.machines].index(each) for each in ids]
    return keep_all(replace(activate(state, columns[0]), baseline=columns[0])), columns


def check_machine_target(path: Path, inputs: Iterable[InputFile] = ()) -> None:
    if path.suffix.lower() not in (".toml", ".json", ".roofline"):
        raise RooflineError(f"{path}: a machine is written as .toml, .json or .roofline.")
    check_writable(path)
    check_not_input(path, inputs)


def write_machine(machine: Machine, path: Path, report: object) -> None:
    """To a path that `check_machine_target` has passed. `report` is what a .json gets."""
    from roofline_gui.formats import json_report, machine_toml, native

    if path.suffix.lower() == ".toml":
        machine_toml.write(machine, path)
    elif path.suffix.lower() == ".json":
        json_report.write_json(report, path)
    else:
        native.write(State(machines=(Scenario(machine, kept=True),)).with_roles_listed(), path)


def as_measured_on(state: State, imported: Imported, machine: Machine | None) -> State:
    """`state`, which holds the rows of `imported`, on the machine that they were measured on."""
    state, own = pick_measured_machine(state, machine), imported.own_roofs
    if own and machine == own and not state.precision and own.usual_precision == "fp64" and "fp32" in own.peaks:
        # FLOPs that are typed later would meet a GPU's FP64 roof, which can be 64 times lower.
        return replace(state, precision="fp32")
    return state
