"""The Summary sheet: the workload's totals, and below them rows that a builder or the user adds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from roofline_gui.core.display import exact
from roofline_gui.core.kernels import Rows
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.units import GB, GFLOP, JOULE, MS, NUMBER, PERCENT, Unit, UnitError, parse_unit
from roofline_gui.core.workload import Totals
from roofline_gui.document import expected_formulas
from roofline_gui.document.built.pools import device_time_formula
from roofline_gui.document.cells import LABEL, NOTE, Cell, Spec, Style, Use, as_number, constant, show
from roofline_gui.document.run_records import RunRecord
from roofline_gui.document.sheets.base import Edits, Evaluated, FormulaColumn, Objects, ValueAt
from roofline_gui.document.sheets.kernels import NAMED_COLUMNS, TIME_SUM, KernelSheet
from roofline_gui.document.sheets.table_sheet import TableSheet
from roofline_gui.document.state import SUMMARY, State
from roofline_gui.formula.address import Address, Area, column_letters
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import CellError, Value

VALUE = 1
EXPECTED_TIME = "workload_expected_time"

_LONGEST_DEVICE_TIME = 6_000
"""In characters. It leaves the Compare sheet room to spell the formula its own way within Excel's 8,192."""

_SPECS = {
    "label": Spec(Use.FREE, "Result"),
    "value": Spec(Use.FREE, "Value", help="Any formula. It may read results and the machine."),
    "unit": Spec(Use.FREE, "Unit"),
    "note": Spec(Use.FREE, "Note"),
}

INPUTS = {
    "overlap": Spec(
        Use.INPUT,
        "Overlap",
        PERCENT,
        Style.PERCENT,
        "How much link traffic is hidden behind other work. Blank is 0%.",
        maximum=1.0,
    ),
    "devices": Spec(
        Use.INPUT,
        "Devices",
        NUMBER,
        help="Devices to charge for energy and cost. A built workload counts its own.",
        positive=True,
    ),
}
INPUT_ROWS = {key: row for row, key in enumerate(INPUTS, 1)}


class Total(NamedTuple):
    name: str
    spec: Spec
    compute: Callable[[Totals], float]
    formula: Callable[[KernelSheet], str]
    of_run: Callable[[RunRecord], float | None] | None = None
    """For a figure that a trace recorded, and that the rows do not give."""

    def number(self, totals: Totals, run: RunRecord) -> float:
        recorded = self.of_run(run) if self.of_run else None
        return self.compute(totals) if recorded is None else recorded

    @property
    def scale(self) -> float:
        return (self.spec.unit or NUMBER).scale


def _result(title: str, unit: Unit, help: str, strong: bool = False) -> Spec:
    return Spec(Use.RESULT, title, unit, Style.FIXED, help, strong=strong)


def _whole_column(kernels: KernelSheet, key: str) -> str:
    letters = column_letters(kernels.index[key])
    return f"Kernels!{letters}:{letters}"


def _column(kernels: KernelSheet, key: str) -> str:
    return _whole_column(kernels, "result." + key)


def _sum(key: str, counted: str = "total_time") -> Callable[[KernelSheet], str]:
    return lambda kernels: f'IF(COUNT({_column(kernels, counted)})=0,"",SUM({_column(kernels, key)}))'


def _overlapped(kernels: KernelSheet) -> str:
    if "result.link_time" not in kernels.index:
        return TIME_SUM
    return f'IF({TIME_SUM}="","",MAX(SUM({_column(kernels, "local_time")}),SUM({_column(kernels, "link_time")})))'


def _workload_time(_: KernelSheet) -> str:
    share = "N(workload_overlap)"
    readable = 'OR(workload_overlap="",ISNUMBER(workload_overlap))'
    valid = f"IFERROR(AND(ISNUMBER({TIME_SUM}),{readable},{share}>=0,{share}<=1),FALSE)"
    return f'IF({valid},{TIME_SUM}-{share}*({TIME_SUM}-workload_time_overlapped),"")'


def _charged(rate: str, divisor: str) -> Callable[[KernelSheet], str]:
    devices = 'IF(workload_devices="",1,N(workload_devices))'
    valid = f"IFERROR(AND(COUNT(workload_time,{rate})=2,N({rate})>=0,{devices}>0),FALSE)"

    def formula(kernels: KernelSheet) -> str:
        links = "result.link_time" in kernels.index
        device_time = device_time_formula(kernels.state, devices, partial(_whole_column, kernels), links)
        if len(device_time) > _LONGEST_DEVICE_TIME:
            return '"There are too many pools of devices for one formula. Open this workbook in Roofline."'
        return f'IF({valid},{device_time}*{rate}/{divisor},"")'

    return formula


def _sum_of(kernels: KernelSheet) -> expected_formulas.SumOf:
    return lambda name: f"SUM({_whole_column(kernels, NAMED_COLUMNS[name])})"


def _expected_time(kernels: KernelSheet) -> str:
    whole = f"COUNT({_column(kernels, 'total_expected')})=COUNT({_column(kernels, 'total_time')})"
    return (
        f'IF(AND(ISNUMBER(workload_time),{whole}),{expected_formulas.total_time(_sum_of(kernels), "workload_time")},"")'
    )


def _where_expected(formula: str) -> str:
    return f'IF(ISNUMBER({EXPECTED_TIME}),{formula},"")'


def _end_of_range(end: int, name: str, title: str, help: str) -> Total:
    return Total(
        name,
        _result(title, MS, help),
        lambda totals: totals.expected_range[end],
        lambda k: _where_expected(expected_formulas.likely_range(_sum_of(k), EXPECTED_TIME, "workload_time")[end]),
    )


def _expected_part(part: str, help: str) -> Total:
    def formula(kernels: KernelSheet) -> str:
        sum_of = _sum_of(kernels)
        waited = expected_formulas.links_waited_for(sum_of, "workload_time")
        return _where_expected(waited if part == "links" else sum_of(f"kernel_expected_{part}"))

    spec = _result(f"Expected: {part}", MS, help)
    return Total(f"workload_expected_{part}", spec, lambda totals: totals.expected_split[part], formula)


def _recorded(name: str, title: str, help: str, of_run: Callable[[RunRecord], float | None]) -> Total:
    def formula(kernels: KernelSheet) -> str:
        seconds = of_run(kernels.state.run)
        return '""' if seconds is None else exact(seconds / MS.scale)

    return Total(name, _result(title, MS, help), lambda _: math.nan, formula, of_run)


EXPECTED_TOTALS = (
    Total(
        EXPECTED_TIME,
        _result("Workload time expected", MS, "Blank until the machine has figures, or is calibrated.", strong=True),
        lambda totals: totals.expected_time,
        _expected_time,
    ),
    _end_of_range(0, "workload_expected_low", "Likely from", "The range comes from the errors on Machines."),
    _end_of_range(1, "workload_expected_high", "Likely up to", "About four runs in five should lie in it."),
    _expected_part("compute", "These four add up to the expected time."),
    _expected_part("memory", "Time spent on memory and the caches."),
    _expected_part("links", "Time spent waiting for the links."),
    _expected_part("launch", "The fixed cost of starting kernels."),
)
TOTALS = (
    Total(
        "workload_time",
        _result("Workload time at best", MS, "It uses the overlap that is set above.", strong=True),
        lambda totals: totals.time,
        _workload_time,
    ),
    Total(
        TIME_SUM,
        _result("With no overlap", MS, "The sum of the rows' best-case times."),
        lambda totals: totals.time_serial,
        _sum("total_time"),
    ),
    Total(
        "workload_time_overlapped",
        _result("With full overlap", MS, "The best case with all link traffic hidden behind the rest."),
        lambda totals: totals.time_overlapped,
        _overlapped,
    ),
    Total(
        "workload_measured",
        _result("Measured time", MS, "The sum over all kernels that have a measured time."),
        lambda totals: totals.measured_time,
        _sum("total_measured", counted="total_measured"),
    ),
    Total(
        "workload_flops",
        _result("Work", GFLOP, "The total on one device, or along one pipeline."),
        lambda totals: totals.flops,
        _sum("total_flops"),
    ),
    Total(
        "workload_bytes",
        _result("Memory traffic", GB, "The total on one device, or along one pipeline."),
        lambda totals: totals.bytes[MEMORY],
        _sum("total_bytes"),
    ),
    Total(
        "workload_left_out",
        Spec(Use.RESULT, "Rows left out", NUMBER, help="Rows that have no time, and are missing from the totals."),
        lambda totals: totals.left_out,
        lambda kernels: f'COUNTIF({_column(kernels, "given")},"?*")-1-COUNT({_column(kernels, "total_time")})',
    ),
    Total(
        "workload_energy",
        _result("Energy", JOULE, "A rough estimate, at rated power."),
        lambda totals: totals.energy,
        _charged("machine_power", "1000"),
    ),
    Total(
        "workload_cost",
        _result("Cost", NUMBER, "One run at best, at the price per hour on Machines."),
        lambda totals: totals.cost,
        _charged("machine_price", "3600000"),
    ),
    *EXPECTED_TOTALS,
    _recorded("workload_wall_time", "Wall time", "From a trace's first kernel to its last.", lambda run: run.wall_time),
    _recorded(
        "workload_idle_time", "Idle time", "The part of it in which the GPU ran nothing.", lambda run: run.idle_time
    ),
)
_FIRST_TOTAL = 1 + len(INPUTS)
_NAMED = {f"workload_{key}": spec for key, spec in INPUTS.items()} | {total.name: total.spec for total in TOTALS}
_FIXED = list(_NAMED.values())


def total_in(row: int) -> Total:
    return TOTALS[row - _FIRST_TOTAL]


class SummarySheet(TableSheet):
    name = SUMMARY
    field = "summary"
    offset = 1 + len(_FIXED)

    def layout(self) -> Sequence[str]:
        return list(_SPECS)

    def column_spec(self, key: str) -> Spec:
        return _SPECS[key]

    def row_labels(self) -> dict[str, str]:
        return {"header": _SPECS["label"].title} | {name: spec.title for name, spec in _NAMED.items()}

    def spec(self, row: int, column: int) -> Spec:
        if 0 < row < self.offset:
            return _FIXED[row - 1] if column == VALUE else NOTE if column else LABEL
        return super().spec(row, column)

    def cell(self, row: int, column: int) -> Cell:
        if not 0 < row < self.offset or column >= self.columns:
            return super().cell(row, column)
        spec = _FIXED[row - 1]
        if column != VALUE:
            symbol = spec.unit.symbol if spec.unit and spec.unit is not PERCENT else ""
            return (spec.title, None, symbol or None, spec.help)[column]
        if row < _FIRST_TOTAL:
            return self.state.workload.get(list(INPUTS)[row - 1])
        return Formula("=" + TOTALS[row - _FIRST_TOTAL].formula(KernelSheet(self.state)))

    def written(self, edits: Edits) -> State:
        state = super().written({place: cell for place, cell in edits.items() if place[0] >= self.offset})
        typed = {key: edits.get((row, VALUE), state.workload.get(key)) for key, row in INPUT_ROWS.items()}
        workload = {key: cell for key, cell in typed.items() if cell is not None}
        return state if workload == state.workload else replace(state, workload=workload)

    def formulas(self) -> dict[int, FormulaColumn]:
        below = {row + self.offset: formula for row, formula in self.table["value"].formulas.items()}
        inputs = {INPUT_ROWS[key]: cell for key, cell in self.state.workload.items() if isinstance(cell, Formula)}
        return super().formulas() | ({VALUE: FormulaColumn(inputs | below)} if inputs or below else {})

    def with_formulas(self, change: Callable[[Formula], Formula]) -> State:
        workload = {key: change(c) if isinstance(c, Formula) else c for key, c in self.state.workload.items()}
        return replace(super().with_formulas(change), workload=workload)

    def result_areas(self) -> list[Area]:
        return [self.area(_FIRST_TOTAL, VALUE, self.offset - 1)]

    def input_areas(self) -> list[Area]:
        return [self.area(1, VALUE, _FIRST_TOTAL - 1)]

    def names(self) -> dict[str, Area]:
        return {name: self.area(row, VALUE) for row, name in enumerate(_NAMED, 1)}

    def computed(self, snapshot: Evaluated, column: int, rows: Rows) -> Objects:
        values = [each.number(snapshot.totals, self.state.run) / each.scale for each in map(total_in, rows.tolist())]
        return np.array([value if math.isfinite(value) else "" for value in values], object)

    def overlap_and_devices(self, value_at: ValueAt) -> tuple[float, float]:
        """The two inputs: their defaults where they are blank, and NaN where they are no number."""

        def number(key: str, default: float) -> float:
            typed = as_number(value_at(Address(SUMMARY, INPUT_ROWS[key], VALUE)))
            return default if math.isnan(typed) else typed if math.isfinite(typed) else math.nan

        return number("overlap", 0.0), number("devices", 1.0)

    @cached_property
    def fact_cells(self) -> dict[str, tuple[Address, float]]:
        """For each keyed row, its value's cell and what turns that into base units."""
        table = self.table
        return {
            key: (Address(SUMMARY, self.offset + row, VALUE), _scale(show(constant(table["unit"][row]))))
            for row in range(len(table))
            if isinstance(key := table["key"][row], str)
        }

    def facts(self, value_at: ValueAt) -> dict[str, float | str | bool | None]:
        """The keyed rows, in base units."""
        cells = ((key, value_at(address), scale) for key, (address, scale) in self.fact_cells.items())
        return {key: value * scale if isinstance(value, float) else as_fact(value) for key, value, scale in cells}


def as_fact(value: Value) -> float | str | bool | None:
    return None if isinstance(value, CellError) or value == "" else value


def _scale(symbol: str) -> float:
    try:
        return parse_unit(symbol).scale
    except UnitError:
        return 1.0
