"""The Kernels sheet as the core's arrays, converting only the columns that have changed."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roofline_gui.core.collectives import OPERATIONS, find_operation
from roofline_gui.core.fields import FieldKey, field_key
from roofline_gui.core.kernels import UNSET, Kernels, encode
from roofline_gui.core.kinds import KINDS, LAUNCHES, find_kind, find_launch
from roofline_gui.core.precision import PRECISIONS, find_precision
from roofline_gui.document.cells import as_number
from roofline_gui.document.dependencies import Key
from roofline_gui.document.input_columns import COLLECTIVE, input_spec
from roofline_gui.document.runs import RunValues, by_table_row
from roofline_gui.document.sheets.kernels import KernelSheet
from roofline_gui.document.table import Column
from roofline_gui.formula.values import Value
from roofline_gui.formula.vector import Vector

_CODED = {
    "precision": (PRECISIONS, find_precision),
    "operation": (OPERATIONS, find_operation),
    "kind": (KINDS, find_kind),
    "launch": (LAUNCHES, find_launch),
}


class KernelInputs:
    def __init__(self) -> None:
        self._sources: dict[str, tuple[Column | int, Mapping[int, Value] | None]] = {}
        self._arrays: dict[str, NDArray[Any]] = {}
        self._kernels: Kernels | None = None

    def read(self, sheet: KernelSheet, values: Mapping[Key, Mapping[int, Value]]) -> Kernels:
        """The same object as last time where no input has changed."""
        keys = dict.fromkeys([*sheet.inputs, *COLLECTIVE, "performance", "undercounted"])
        keys.pop("note", None)
        sources = {
            key: (sheet.table.columns.get(key, len(sheet.table)), values.get((sheet.name, sheet.index.get(key, -1))))
            for key in keys
        }
        changed = [
            key
            for key, (column, results) in sources.items()
            if key not in self._sources or self._sources[key][0] != column or self._sources[key][1] is not results
        ]
        if self._kernels is None or changed or sources.keys() != self._sources.keys():
            self._arrays = {key: _array(key, *sources[key]) if key in changed else self._arrays[key] for key in keys}
            self._kernels = _kernels(self._arrays)
        self._sources = sources
        return self._kernels


@np.errstate(over="ignore")
def _array(key: str, column: Column | int, by_sheet_row: Mapping[int, Value] | None) -> NDArray[Any]:
    """`column` is the table's length where it stores no such column."""
    unit = input_spec(key).unit
    if isinstance(column, int):
        blank = np.nan if unit else np.int8(UNSET) if key in _CODED else False if key == "undercounted" else None
        return np.broadcast_to(np.array("", object) if blank is None else blank, column)
    results = by_table_row(by_sheet_row or {})
    if unit:
        return column.numbers(results) if unit.scale == 1 else column.numbers(results) * unit.scale
    texts = column.texts(results)
    return encode(texts, *_CODED[key]) if key in _CODED else texts != "" if key == "undercounted" else texts


def _field(key: str) -> FieldKey:
    """Where `Kernels` has a column: its field, and for a tier's column the role."""
    return FieldKey("measured_time") if key == "time" else field_key(key)


def _kernels(arrays: Mapping[str, NDArray[Any]]) -> Kernels:
    fields: dict[str, Any] = {"bytes": {}, "intensity": {}}
    for key, array in arrays.items():
        family, role = _field(key)
        if role:
            fields[family][role] = array
        else:
            fields[family] = array
    return Kernels(**fields)


def repeated(kernels: Kernels, rows: range, count: int, cells: Mapping[int, Mapping[str, Vector]]) -> Kernels:
    """Each of some rows `count` times over. `cells` has, by row and key, a value for each time."""

    def spread(column: NDArray[Any]) -> NDArray[Any]:
        some = column[rows.start : rows.stop]
        return np.broadcast_to(some, count) if len(some) == 1 and some.dtype == object else some.repeat(count)

    columns = {field.name: getattr(kernels, field.name) for field in fields(kernels)}
    for key, held in columns.items():
        columns[key] = (
            {role: spread(each) for role, each in held.items()} if isinstance(held, Mapping) else spread(held)
        )
    for at, row in enumerate(rows):
        for key, values in cells.get(row, {}).items():
            family, role = _field(key)
            holder, name = (columns[family], role) if role else (columns, family)
            holder[name] = np.require(holder[name], requirements="W")
            holder[name][at * count : (at + 1) * count] = _varied(key, values)
    return Kernels(**columns)


@np.errstate(over="ignore")
def _varied(key: str, values: Vector) -> NDArray[Any]:
    if unit := input_spec(key).unit:
        return values.floats(as_number) * unit.scale
    # Only the distinct texts need to be read.
    distinct, codes = (values, slice(None)) if not values.codes.all() else (Vector.of(values.others), values.codes)
    count = distinct.shape[0]
    return _array(key, Column.blank(count), RunValues({}, distinct, np.ones(count, bool), 1))[codes]
