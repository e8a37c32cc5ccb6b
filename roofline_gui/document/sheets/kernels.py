"""The Kernels sheet: inputs, results, the user's own columns, and last the hidden steps of the calculation."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from roofline_gui.core.expected import PARTS
from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Rows
from roofline_gui.core.units import MS, NUMBER
from roofline_gui.document.cells import Cell, Spec, Style, Use, unreadable
from roofline_gui.document.expected_rows import expects
from roofline_gui.document.input_columns import input_spec, inputs_in_use
from roofline_gui.document.result_columns import RESULT, ResultColumn, result_columns
from roofline_gui.document.row_formulas import Row
from roofline_gui.document.sheets.base import Evaluated, Objects, ValueAt
from roofline_gui.document.sheets.machines import name_in_use
from roofline_gui.document.sheets.table_sheet import TableSheet
from roofline_gui.document.state import KERNELS
from roofline_gui.formula.address import LAST_ROW, Address, Area, column_letters
from roofline_gui.formula.parse import Formula

REMARKS = RESULT + "remarks"
BEFORE, GAIN = SINCE_BEFORE = RESULT + "before", RESULT + "gain"
"""The table has these while it is compared with an earlier run."""
WITHOUT_FORMULA = {
    BEFORE: Spec(Use.RESULT, "Before", MS, Style.FIXED, "The time of one launch in the run that is compared with."),
    GAIN: Spec(Use.RESULT, "Gain", NUMBER, Style.FIXED, "How many times as fast one launch is as it was before."),
    REMARKS: Spec(Use.RESULT, "Remarks", help="What is wrong with the row, or worth knowing about it."),
}
"""Computed columns that do not follow from the row's own cells. A workbook works out the gain from the time before."""

TIME_SUM = "workload_time_serial"

NAMED_COLUMNS = {
    "kernel_name": "name",
    "kernel_group": "group",
    "kernel_count": "count",
    "kernel_flops": "flops",
    "kernel_bytes": "bytes.memory",
    "kernel_measured": "time",
    "kernel_time": "result.time",
    "kernel_total_time": "result.total_time",
    "kernel_total_flops": "result.total_flops",
    "kernel_total_bytes": "result.total_bytes",
    "kernel_local_time": "result.local_time",
    "kernel_link_time": "result.link_time",
    "kernel_expected_time": "result.total_expected",
    **{f"kernel_expected_{part}": f"result.expected_{part}" for part in (*PARTS, "hidden", "error")},
}


class KernelSheet(TableSheet):
    name = KERNELS
    field = "kernels"

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(inputs_in_use(self.table.columns, self.state.roles))

    @cached_property
    def results(self) -> dict[str, ResultColumn]:
        return result_columns(self.inputs)

    def layout(self) -> Sequence[str]:
        own = [key for key in self.table.columns if field_key(key).is_own]
        main, working = ([key for key, c in self.results.items() if c.working is step] for step in (False, True))
        return [*self.inputs, *main, *SINCE_BEFORE * (self.state.before is not None), REMARKS, *own, *working]

    def column_spec(self, key: str) -> Spec:
        return self.results[key].spec if key in self.results else WITHOUT_FORMULA.get(key) or input_spec(key)

    @cached_property
    def templates(self) -> dict[str, str]:
        """Each computed column's formula, with `{row}` for the row's number."""
        row = Row(
            self.inputs,
            lambda key: column_letters(self.index[key]) + "{row}",
            name_in_use,
            TIME_SUM,
            self.state.measured_here(self.state.active),
            expects(*self.state.machines),
        )
        return {key: "=" + column.formula(row) for key, column in self.results.items()}

    def cell(self, row: int, column: int) -> Cell:
        if 0 < row < self.rows and column < self.columns and self.keys[column] in self.results:
            return Formula(self.templates[self.keys[column]].format(row=row + 1))
        return super().cell(row, column)

    def result_areas(self) -> list[Area]:
        return [self.area(1, index, LAST_ROW) for key, index in self.index.items() if field_key(key).is_result]

    def input_areas(self) -> list[Area]:
        return [self.area(1, 0, LAST_ROW, len(self.inputs) - 1)]

    def names(self) -> dict[str, Area]:
        return {
            name: self.area(1, self.index[key], LAST_ROW) for name, key in NAMED_COLUMNS.items() if key in self.index
        }

    def computed(self, snapshot: Evaluated, column: int, rows: Rows) -> Objects:
        key = self.keys[column]
        if key == REMARKS:
            return snapshot.remarks(rows - 1)
        if key in SINCE_BEFORE:
            numbers = snapshot.since_before(key)[rows - 1]
            return np.where(np.isnan(numbers), np.array("", object), numbers)
        return self.results[key].cells(snapshot.results, rows - 1)

    def unreadable(self, row: int, key: str, value_at: ValueAt) -> str | None:
        """Why an input of a row of the table, counted from 0, is no number."""
        column = self.index[key]
        value = value_at(Address(KERNELS, row + 1, column))
        if isinstance(value, str) and isinstance(self.table[key][row], Formula):
            return f"its formula says: {value.removesuffix('.')}"
        return unreadable(value, self.specs[column].unit or NUMBER)

    def stamp(self, column: int) -> object | None:
        return self.table.columns.get(self.keys[column])
