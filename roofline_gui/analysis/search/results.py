"""The results that a search can rank by, and their values for many candidates at once."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from roofline_gui.analysis import measures
from roofline_gui.analysis.measures import EXPECTED, INTENSITY, OVERLAPPED, THROUGHPUT, TIME, Measure
from roofline_gui.core.kernels import Floats
from roofline_gui.core.units import GB, GFLOP, JOULE, MS
from roofline_gui.core.workload import Totals, totals
from roofline_gui.document.batch import Chunk, Configuration
from roofline_gui.document.dependencies import reached_from
from roofline_gui.document.sheets.calculator import BYTES, FLOPS, MEASURED, RESULT_ROWS
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR
from roofline_gui.formula.address import Address, Area
from roofline_gui.formula.values import Value

_WORK, _DATA = Measure("flops", "Work", GFLOP), Measure("bytes", "Memory traffic", GB)
_MEASURED = Measure("measured_time", "Measured time", MS)
_ENERGY, _COST = Measure("energy", "Energy", JOULE), Measure("cost", "Cost")
_LEFT_OUT = Measure("left_out", "Rows left out")
_TOTALS = (_WORK, _DATA, _MEASURED, _ENERGY, _COST, _LEFT_OUT)
_NAMES = {
    **{each: f"workload_{each.key}" for each in (TIME, EXPECTED, OVERLAPPED, *_TOTALS)},
    _MEASURED: "workload_measured",
}
_RATIOS = {THROUGHPUT: TIME, INTENSITY: _DATA}
"""What the work is divided by."""
_ON_CALCULATOR = {
    **dict.fromkeys((TIME, OVERLAPPED), (RESULT_ROWS["time"], 1)),
    _WORK: FLOPS,
    _DATA: BYTES,
    _MEASURED: MEASURED,
}

PRICE, POWER, FIGURES = "price", "rated power", "expected time"
"""What a machine may lack."""


def search_results(snapshot: Snapshot) -> list[Measure]:
    """Those to offer in a list. Any parameter or cell can be named as well."""
    facts = snapshot.facts()
    usual = (each for each in measures.measures(snapshot) if each.kind not in ("status", "warnings"))
    return [*(each for each in usual if not isinstance(facts.get(each.key), str)), _COST, _ENERGY, _WORK, _DATA]


def find_result(snapshot: Snapshot, text: str) -> Measure:
    """By its key, its title, or its cell. Of those with one name, a fact comes first, then a parameter, then a total.

    `total.` before the name asks for the total.
    """
    name = text.strip().removeprefix("facts.")
    if fact := next((each for each in measures.fact_measures(snapshot) if each.key == name), None):
        return fact
    if snapshot.book.parameters.row_of(name) is not None and (address := measures.find_cell(snapshot, name)):
        built = (each for workload in snapshot.state.workloads for each in workload.parameters)
        label = next((each.label or name.capitalize() for each in built if each.name.lower() == name.lower()), "")
        return Measure(name, label or name, measures.unit_of_cell(snapshot, address), address)
    key = name.lower().removeprefix("total.").removesuffix(".memory")
    if total := next((each for each in (*_NAMES, *_RATIOS) if each.key == key), None):
        return total
    found = measures.find_measure(snapshot, name)
    return replace(found, unit=measures.unit_of_cell(snapshot, found.address)) if found.address else found


def cell_of(snapshot: Snapshot, measure: Measure) -> tuple[Address, float] | None:
    """Where a result is, and what turns that cell's number into base units. None where no one cell holds it."""
    if measure.address:
        return measure.address, measure.unit.scale
    if measure.declared or (measure not in _NAMES and measure not in _RATIOS):
        return snapshot.book.summary.fact_cells[measure.key]
    if measure in _RATIOS:
        return None
    if not snapshot.on_calculator:
        return Address(*snapshot.book.names[_NAMES[measure]][:3]), measure.unit.scale
    return (Address(CALCULATOR, *_ON_CALCULATOR[measure]), measure.unit.scale) if measure in _ON_CALCULATOR else None


def _as_truth(value: Value) -> float:
    return float(value) if isinstance(value, bool) else math.nan


@np.errstate(all="ignore")
def read(snapshot: Snapshot, chunk: Chunk, measure: Measure) -> Floats:
    """In base units, with 1 and 0 for yes and no, and NaN for anything else that is no number."""
    if cell := cell_of(snapshot, measure):
        numbers = chunk.value(cell[0]).floats(_as_truth) * cell[1]
    elif measure in _RATIOS:
        numbers = read(snapshot, chunk, _WORK) / read(snapshot, chunk, _RATIOS[measure])
    else:
        numbers = np.array([getattr(totals_of(snapshot, each), measure.key) for each in chunk], np.float64)
    return np.where(np.isfinite(numbers), numbers, math.nan)


def totals_of(snapshot: Snapshot, tried: Configuration) -> Totals:
    """With no table, those of the Calculator's kernel, which only a snapshot has."""
    return totals(tried.calculator) if snapshot.on_calculator and isinstance(tried, Snapshot) else tried.totals


def needs_snapshots(snapshot: Snapshot, wanted: Iterable[Measure]) -> bool:
    """Whether any is a total of the Calculator's kernel that no cell holds."""
    return any(each not in _RATIOS and not cell_of(snapshot, each) for each in wanted)


def depending_on(snapshot: Snapshot, wanted: Iterable[Measure]) -> dict[str, list[Measure]]:
    """For each thing that a machine may lack, those of `wanted` that are worked out from it.

    A formula takes a blank price for zero, which would make that machine the cheapest.
    """
    names, cells = snapshot.book.names, {each: cell_of(snapshot, each) for each in wanted}
    expected = [name for name in names if name.startswith(("workload_expected", "kernel_expected"))]
    sources = {PRICE: ["machine_price", _NAMES[_COST]], POWER: ["machine_power", _NAMES[_ENERGY]], FIGURES: expected}
    own = {PRICE: _COST, POWER: _ENERGY, FIGURES: EXPECTED}
    found = {}
    for lack, named in sources.items():
        follows = _following(snapshot, [names[name] for name in named], [cell[0] for cell in cells.values() if cell])
        found[lack] = [each for each, cell in cells.items() if each == own[lack] or (cell and cell[0] in follows)]
    return found


def _following(snapshot: Snapshot, sources: list[Area], cells: list[Address]) -> set[Address]:
    reads = {key: program.everything() for key, program in snapshot.programs.items()}
    reached = reached_from(list(reads.values()), lambda each: each.reading_areas(sources))
    return {
        at
        for at in cells
        if any(map(Area.of(at).meets, sources))
        or ((key := (at.sheet, at.column)) in reads and at.row in reads[key].rows[reached[key]])
    }
