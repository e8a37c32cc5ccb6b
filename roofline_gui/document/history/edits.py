"""Operations on a document's runs. A run is known by its place among the earlier ones; None is the table's."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from roofline_gui.core.display import listed
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import EXAMPLE_MACHINE, Machine
from roofline_gui.document.cells import as_text
from roofline_gui.document.input_columns import input_spec
from roofline_gui.document.references import relaid
from roofline_gui.document.run_records import EarlierRun, RunRecord
from roofline_gui.document.sheets.calculator import CALCULATOR_KERNEL
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS, State
from roofline_gui.document.table import Column, Table

LONGEST_NAME = 80


def with_source(state: State, path: Path) -> State:
    """With the table's run named after the file that it came from, unless it has a name or follows other runs."""
    if state.run.name or state.earlier_runs:
        return state
    name = " ".join(Path(path.name.removesuffix(".gz")).stem.removesuffix(".pt.trace").split())[:LONGEST_NAME]
    return replace(state, run=replace(state.run, name=name, source=state.run.source or path.name))


def earlier_called(state: State, name: str) -> int:
    names = [run.name for run in state.earlier_runs]
    for index, each in enumerate(names):
        if each.lower() == name.strip().lower():
            return index
    known = f"The document has {listed([f'{each!r}' for each in names])}." if names else "The document has none."
    raise RooflineError(f"There is no earlier run called '{name}'. {known}")


def as_earlier(snapshot: Snapshot) -> EarlierRun:
    """The document's workload as it stands, on the machine that it was measured on where the document has that."""
    state = snapshot.state
    measured = (snapshot.calculator if snapshot.on_calculator else snapshot.results).kernels.any_measured
    owners = [index for index in range(len(state.machines)) if state.measured_here(index)] if measured else []
    machine, precision, factor = snapshot.setups[owners[0] if owners else state.active]
    elsewhere = state.measured_on.name if measured and not owners and state.measured_on else ""
    if snapshot.on_calculator:
        row = _calculator_row(snapshot)
        return EarlierRun(state.run, machine, precision, row, measured_elsewhere=elsewhere, of_calculator=True)
    unchosen = measured and machine == EXAMPLE_MACHINE and not elsewhere
    overlap = snapshot.book.summary.overlap_and_devices(snapshot.value)[0]
    return EarlierRun(
        state.run,
        None if unchosen else machine,
        state.precision if unchosen else precision,
        _values(snapshot),
        factor if math.isfinite(factor) else 1.0,
        overlap if math.isfinite(overlap) else 0.0,
        elsewhere,
    )


def _values(snapshot: Snapshot) -> Table:
    sheet, columns = snapshot.book.kernels, {}
    for key in sheet.inputs:
        if (column := sheet.table.columns.get(key)) is not None and key != "note":
            if column.cells:
                values = snapshot.column(KERNELS, sheet.index[key], np.arange(1, sheet.rows)).tolist()
                column = Column.of(each if type(each) is float else as_text(each) or None for each in values)
            columns[key] = column
    return Table.of(columns)


def _calculator_row(snapshot: Snapshot) -> Table:
    if snapshot.calculator_faults:
        raise RooflineError(f"The Calculator's kernel cannot be kept as it is. {snapshot.calculator_problem}")
    figures = ((key, float(column[0]), input_spec(key).unit) for key, column in snapshot.calculator.kernels.numbers())
    cells = {key: [number / unit.scale] for key, number, unit in figures if unit and math.isfinite(number)}
    return Table.of({"name": [CALCULATOR_KERNEL], **cells})


def _names(state: State) -> list[str]:
    return [*(run.name for run in state.earlier_runs), state.run.name]


def _unused(name: str, taken: Iterable[str]) -> str:
    """Without a `name`, runs are numbered."""
    used = {each.lower() for each in taken}
    names = (f"{name or 'Run'} {number}" for number in range(2 if name else 1, len(used) + 3))
    return name if name and name.lower() not in used else next(each for each in names if each.lower() not in used)


def _with_runs(state: State, runs: Sequence[EarlierRun], before: str | None) -> State:
    """The table has its columns of before and gain only while there is a run to compare with."""
    return relaid(state, replace(state, earlier_runs=tuple(runs), before=before))


def _changed(state: State, index: int, run: EarlierRun) -> State:
    runs = state.earlier_runs
    before = run.name if state.before == runs[index].name else state.before
    return _with_runs(state, [*runs[:index], run, *runs[index + 1 :]], before)


def add_earlier(state: State, run: EarlierRun) -> State:
    """`run` goes just before the table's, which is then compared with it."""
    name = _unused(run.name, (each.name for each in state.earlier_runs))
    runs = [*state.earlier_runs, replace(run, record=replace(run.record, name=name))]
    return with_own_name(_with_runs(state, runs, name))


def with_own_name(state: State) -> State:
    """The table's run gives way where an earlier one has its name."""
    name = state.run.name and _unused(state.run.name, _names(state)[:-1])
    return state if name == state.run.name else replace(state, run=replace(state.run, name=name))


def keep(snapshot: Snapshot, record: RunRecord | None = None) -> State:
    """The table as it stands becomes the latest earlier run, and goes on as one with no name yet."""
    state, run = snapshot.state, as_earlier(snapshot)
    run = replace(run, record=record or run.record)
    runs = on_known_machine(state.earlier_runs, run)
    return add_earlier(replace(state, run=replace(state.run, name=""), earlier_runs=runs), run)


def on_known_machine(runs: Iterable[EarlierRun], latest: EarlierRun) -> tuple[EarlierRun, ...]:
    """Runs that name no machine were judged on that of `latest`, and stay on it whatever follows."""
    return tuple(
        each if each.machine else replace(each, machine=latest.machine, precision=each.precision or latest.precision)
        for each in runs
    )


def rename_run(state: State, index: int | None, name: str) -> State:
    names, name = _names(state), " ".join(name.split())
    if name == names.pop(-1 if index is None else index):
        return state
    if not 0 < len(name) <= LONGEST_NAME:
        raise RooflineError(f"A run's name has from 1 to {LONGEST_NAME} characters.")
    if name.lower() in map(str.lower, names):
        raise RooflineError(f"There is already a run called '{name}'.")
    if index is None:
        return replace(state, run=replace(state.run, name=name))
    run = state.earlier_runs[index]
    return _changed(state, index, replace(run, record=replace(run.record, name=name)))


def remove_run(state: State, index: int) -> State:
    """The run before it takes over its pairs. Where it was compared with, the latest that is left takes its place."""
    runs = list(state.earlier_runs)
    gone = runs.pop(index)
    if index and (onward := {old: new for old, new in gone.pairs.items() if new}):
        own = {old: onward.get(new, new) for old, new in runs[index - 1].pairs.items()}
        runs[index - 1] = replace(runs[index - 1], pairs=onward | own)
    return _with_runs(state, runs, state.before if state.before != gone.name else runs[-1].name if runs else None)


def move_earlier(state: State, index: int) -> State:
    runs = list(state.earlier_runs)
    runs.insert(max(0, index - 1), runs.pop(index))
    return _with_runs(state, runs, state.before)


def compare_with(state: State, index: int | None) -> State:
    """With None, the table is compared with no run."""
    before = None if index is None else state.earlier_runs[index].name
    return state if before == state.before else _with_runs(state, state.earlier_runs, before)


def set_run_machine(state: State, index: int, machine: Machine) -> State:
    """Say that an earlier run was measured on `machine`."""
    return _changed(state, index, replace(state.earlier_runs[index], machine=machine, measured_elsewhere=""))


def pair(state: State, pairs: Mapping[str, str]) -> State:
    """By their labels, kernels of the run that is compared with, and what they are in the table. "" parts a pair."""
    index = state.before_index
    if index is None:
        raise RooflineError("There is no earlier run to pair kernels with.")
    run, claimed = state.earlier_runs[index], set(pairs.values()) - {""}
    if twice := next((new for new, count in Counter(pairs.values()).items() if new and count > 1), None):
        raise RooflineError(f"Two kernels cannot both be paired with '{twice:.200}'.")
    kept = {old: new for old, new in run.pairs.items() if new not in claimed}
    return _changed(state, index, replace(run, pairs=kept | dict(pairs))) if pairs else state
