"""Operations that choose the machines to compare, and make the usual what-ifs of them."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum

import numpy as np

from roofline_gui.analysis.subject import workload
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.core.machine import EXAMPLE_MACHINE, MEMORY, SCALARS, Machine, is_link
from roofline_gui.core.precision import PRECISIONS, fall_back
from roofline_gui.document.cells import Cell
from roofline_gui.document.expected_rows import EXPECTED
from roofline_gui.document.machine_edits import (
    add_machine,
    duplicate_machine,
    has_measurements,
    pick_machine,
    remove_machine,
    set_figures,
)
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import Scenario, State
from roofline_gui.formula.parse import Formula

_NARROW = ("fp8", "fp4", "int8", "int4")


class WhatIf(Enum):
    """Its name on the command line, and the words that follow the machine's name."""

    BANDWIDTH = ("bandwidth", "+50% bandwidth")
    COMPUTE = ("compute", "+50% compute")
    FP8 = ("fp8", "FP8")
    FP8_HALF_BYTES = ("fp8-half-bytes", "FP8, half the bytes")
    HALF_BYTES = ("half-bytes", "half the bytes")
    LINKS = ("links", "twice the link speed")

    def __init__(self, flag: str, words: str) -> None:
        self.flag = flag
        self.words = words


class NoFp8Peak(RooflineError):
    """The what-if would fall back to the peak that it has now, and show no gain for the wrong reason."""


def keep_all(state: State) -> State:
    """Machines that are being compared must not give up their columns to the next one picked."""
    if all(scenario.kept for scenario in state.machines):
        return state
    return replace(state, machines=tuple(replace(scenario, kept=True) for scenario in state.machines))


def column_of(state: State, machine: Machine) -> int | None:
    return next((index for index, scenario in enumerate(state.machines) if scenario.base == machine), None)


def add_scenarios(state: State, machines: Sequence[Machine], enough: int = 2) -> State:
    """Add those that are not there yet. So many as are `enough` take the place of an untouched example machine.

    Where the first would thereby claim measurements that name no machine, it only becomes the baseline.
    """
    if len(machines) >= enough and state.machines == (Scenario(EXAMPLE_MACHINE),):
        unclaimed = state.measured_on is None and has_measurements(state)
        state = set_baseline(add_machine(state, machines[0]), 1) if unclaimed else pick_machine(state, machines[0])
    for machine in machines:
        if column_of(state, machine) is None:
            state = add_machine(state, machine)
    return keep_all(state) if machines else state


def duplicate_scenario(state: State, index: int) -> State:
    return keep_all(duplicate_machine(state, index))


def set_baseline(state: State, index: int) -> State:
    return state if index == state.baseline else replace(state, baseline=index)


def remove_scenario(snapshot: Snapshot, index: int) -> State:
    """Remove a machine. What-ifs that follow its figures keep the values that they have now."""
    state, sheet = snapshot.state, snapshot.book.machines
    after = remove_machine(state, index)

    def frozen(column: int, scenario: Scenario) -> Scenario:
        cells = dict(scenario.cells)
        for key, cell in scenario.cells.items():
            if isinstance(cell, Formula) and "#REF!" in cell.text:
                value = snapshot.value(sheet.address(key, column + (column >= index)))
                cells[key] = value if isinstance(value, float) else None if value == "" else cell
        return replace(scenario, cells=cells)

    return replace(after, machines=tuple(frozen(*pair) for pair in enumerate(after.machines)))


def add_what_if(snapshot: Snapshot, index: int, what_if: WhatIf, assume_fp8: bool = False) -> State:
    """Add a duplicate whose figures are formulas on the original's, so that only the what-if ever sets them apart.

    With `assume_fp8`, a machine that has no FP8 peak is given twice its 16-bit one, and its name says so.
    """
    state, sheet, machine = snapshot.state, snapshot.book.machines, snapshot.setups[index].machine

    def cell(key: str) -> str:
        return "$" + sheet.address(key, index).local

    followed = [
        key for key in machine.figures() if field_key(key).is_roof or key in SCALARS or key.startswith(EXPECTED)
    ]
    formulas = {key: cell(key) for key in (*followed, "bytes_factor") if sheet.figure(key, index) is not None}
    formulas["price"] = f'IF({cell("price")}="","",{cell("price")})'
    words, texts = what_if.words, dict[str, Cell]()
    if what_if in (WhatIf.FP8, WhatIf.FP8_HALF_BYTES):
        _check_fp8_changes_something(snapshot, index)
        stand_in = fall_back("fp8", machine.peaks)
        if stand_in != "fp8":
            if not assume_fp8 or stand_in not in ("fp16", "bf16"):
                error = NoFp8Peak if stand_in in ("fp16", "bf16") else RooflineError
                raise error(f"{machine.name} has no FP8 peak. To try one, type it on the Machines sheet.")
            formulas["peak.fp8"] = f"{cell(f'peak.{stand_in}')}*2"
            words = words.replace("FP8", "FP8 at an assumed 2× peak")
        texts["precision"] = "FP8"
        # Rows that name a 16-bit precision take no notice of the machine's, so their peaks become the FP8 one.
        formulas |= {key: formulas["peak.fp8"] for key in ("peak.fp16", "peak.bf16") if key in formulas}
    for key, factor in _factors(machine, what_if).items():
        formulas[key] = f"{formulas.get(key, '1')}*{factor}"
    name = f"{machine.name}, {words}"
    if any(scenario.name == name for scenario in state.machines):
        raise RooflineError(f"'{name}' is in the comparison already.")
    cells = texts | {key: Formula("=" + formula) for key, formula in formulas.items()}
    return keep_all(set_figures(duplicate_machine(state, index, name), len(state.machines), cells))


def _factors(machine: Machine, what_if: WhatIf) -> dict[str, float]:
    if what_if is WhatIf.FP8:
        return {}
    if what_if in (WhatIf.FP8_HALF_BYTES, WhatIf.HALF_BYTES):
        return {"bytes_factor": 0.5}
    keys, factor, lacking = {
        WhatIf.BANDWIDTH: ([f"bandwidth.{role}" for role in machine.tiers if role == MEMORY], 1.5, "memory bandwidth"),
        WhatIf.COMPUTE: ([f"peak.{precision}" for precision in machine.peaks], 1.5, "peak"),
        WhatIf.LINKS: ([f"bandwidth.{role}" for role in machine.tiers if is_link(role)], 2, "link"),
    }[what_if]
    if not keys:
        raise RooflineError(f"{machine.name} has no {lacking} to raise. Type one on the Machines sheet.")
    return dict.fromkeys(keys, factor)


def _check_fp8_changes_something(snapshot: Snapshot, index: int) -> None:
    machine, precision, _ = snapshot.setups[index]
    kernels = workload(snapshot)
    codes = np.unique(kernels.precision[kernels.flops > 0]).tolist()
    if precision in _NARROW or (codes and all(code >= 0 and PRECISIONS[code] in _NARROW for code in codes)):
        raise RooflineError(f"The workload is at 8 bits or fewer on {machine.name} already.")
