"""Each part of a state as JSON values, and back as it was saved.

Each field of `State` is a key, written and read from its type hints. A file may lack a field that has a default, so a
new record, or a new field of one, needs no new format.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

import numpy as np

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kernels import Mask
from roofline_gui.core.machine import Machine
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell, Quantity
from roofline_gui.document.layout import Relayout, SavedLayout
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.runs import SHORTEST_RUN, Run, filled_down
from roofline_gui.document.state import CALCULATOR, MachineTag, State
from roofline_gui.document.table import Column, Table
from roofline_gui.formats import state_checks
from roofline_gui.formula.address import Address, parse_reference
from roofline_gui.formula.parse import Formula

if TYPE_CHECKING:
    from cattrs import Converter

TABLES = ("parameters", "summary", "kernels")

_REQUIRED = (
    *("precision", "active", "baseline", "measured_on", "own_roles"),
    *("calculator", "free", "workload", "machines", "settings", *TABLES),
)
"""The keys of format 1, which every file has."""
_ABOUT_THE_FILE = ("format", "program", "layout")

PlacedCells = Mapping[tuple[int, int], Cell]

T = TypeVar("T")


def cell_json(cell: Cell) -> Any:
    if isinstance(cell, Formula):
        return {"formula": cell.text}
    return {"typed": cell.text, "value": cell.value} if isinstance(cell, Quantity) else cell


def cell_from_json(value: Any) -> Cell:
    if not isinstance(value, dict):
        return value or None if value is None or isinstance(value, str) else _number(value)
    if "formula" not in value:
        return Quantity(_number(value["value"]), _of_type(value["typed"], str))
    if not _of_type(value["formula"], str).startswith("="):
        raise ValueError(f"the formula {value['formula']!r:.40} does not start with =")
    return Formula(value["formula"])


def head_json(state: State) -> dict[str, Any]:
    """Everything but the tables."""
    hints, write = _hints(), _converter().unstructure
    keys = [key for key in dict.fromkeys([*_REQUIRED, *hints]) if key not in TABLES]
    head = {key: write(getattr(state, key), hints[key]) for key in keys}
    # The order of these says nothing, unlike that of a machine's own ceilings, which decides their rows.
    head |= {key: json.loads(json.dumps(head[key], sort_keys=True)) for key in ("calculator", "workload", "settings")}
    return head | {"layout": write(SavedLayout.of(Book(state)))}


def machine_from_json(data: Any) -> Machine:
    machine: Machine = _part("machine", data, Machine)
    return machine


def relayout_from_json(data: Mapping[str, Any], progress: Progress = no_progress) -> Relayout:
    """The state as it was saved, with the way to this version's layout."""
    hints, is_first = _hints(), data.get("format", 1) == 1 and "layout" not in data
    if missing := [key for key in (*_REQUIRED, *["layout"] * (not is_first)) if key not in data]:
        raise RooflineError(f"it is damaged: '{missing[0]}' is missing from the document.")
    if not is_first:
        state_checks.require_known("the document", data, [*hints, *_ABOUT_THE_FILE])
    state = state_checks.checked(
        State(
            **{
                key: _part(key, data[key], hints[key], progress if key == "kernels" else no_progress)
                for key in hints
                if key in data
            }
        )
    )
    if is_first:
        from roofline_gui.formats.migration.layout_1 import first_layout

        return Relayout(state, first_layout(state))
    return Relayout(state, _part("layout", data["layout"], SavedLayout))


@cache
def _hints() -> dict[str, Any]:
    hints = get_type_hints(State)
    return {field.name: hints[field.name] for field in fields(State)}


@cache
def _converter() -> "Converter":
    from cattrs import Converter
    from cattrs.strategies import configure_union_passthrough

    converter = Converter(forbid_extra_keys=True, unstruct_collection_overrides={tuple: list})
    configure_union_passthrough(str | bool | int | float | None, converter)
    # Left to itself, cattrs would make a number of "3" and True of "no".
    for kind in (str, int, bool):
        converter.register_structure_hook(kind, _of_type)
    converter.register_structure_hook(float, lambda value, _: _number(value))
    converter.register_unstructure_hook(float, float)

    def spell(hint: Any, read: Callable[[Any], Any], write: Callable[[Any], Any]) -> None:
        converter.register_structure_hook_func(lambda other: other == hint, lambda value, _: read(value))
        converter.register_unstructure_hook_func(lambda other: other == hint, write)

    spell(Cell, cell_from_json, cell_json)
    spell(PlacedCells, _placed_cells, _placed_cells_json)
    spell(Table, lambda data: _table(data, no_progress), _table_json)
    spell(MachineTag, lambda tag: MachineTag(_of_type(tag["id"], str), _of_type(tag["name"], str)), MachineTag._asdict)
    return converter


def _part(key: str, value: Any, hint: Any, progress: Progress = no_progress) -> Any:
    with _reading(key):
        return _table(value, progress) if hint is Table else _converter().structure(value, hint)


@contextmanager
def _reading(key: str) -> Iterator[None]:
    from cattrs import BaseValidationError, ForbiddenExtraKeysError, transform_error

    def cause(error: BaseException, _: object) -> str:
        if isinstance(error, ForbiddenExtraKeysError):
            return state_checks.unexpected(min(map(str, error.extra_fields)))
        if isinstance(error, KeyError):
            return f"{error} is missing"
        return "it is not of the expected shape" if isinstance(error, TypeError | AttributeError) else str(error)

    try:
        yield
    except (BaseValidationError, KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        words, _, path = transform_error(error, "", cause)[0].rpartition(" @ ")
        raise RooflineError(f"it is damaged in '{key}'{f', at {key}{path}' if path else ''}: {words}.") from None


def _of_type(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise ValueError(f"{value!r:.40} is not of the type {kind.__name__}")
    return value


def _number(value: Any) -> float:
    return float(value) if type(value) is int or isinstance(value, float) else _of_type(value, float)


def _table(data: Any, progress: Progress) -> Table:
    keys, rows = [_of_type(key, str) for key in data["columns"]], _of_type(data["rows"], list)
    if twice := state_checks.repeated(keys):
        raise ValueError(f"the column '{twice}' is there twice")
    for number, row in enumerate(rows, 1):
        if type(row) is not list or len(row) != len(keys):
            raise ValueError(f"row {number} does not have {len(keys)} cells")
    columns = {}
    for index, key in enumerate(keys):
        progress(index / len(keys))
        cells = [row[index] for row in rows]
        plain = set(map(type, cells)) <= {float, str, type(None)}
        columns[key] = Column.of(cells if plain else map(cell_from_json, cells))
    for key, entries in _of_type(data.get("filled", {}), dict).items():
        if key not in columns:
            raise ValueError(f"formulas are filled down '{key}', which is none of its columns")
        columns[key] = columns[key].with_runs(_filled_runs(key, entries, columns[key].filled()))
    return Table.of(columns) if keys else Table.of({}).grown(len(rows))


def _table_json(table: Table) -> dict[str, Any]:
    """Of a table that holds only numbers and text."""
    columns = [column.stretch(0, len(table)) for column in table.columns.values()]
    return {"columns": list(table.columns), "rows": list(zip(*columns, strict=True))}


def filled_json(column: Column) -> tuple[list[dict[str, Any]], Column]:
    """The formulas that are filled down a column, each as its first row has it, and the column without them."""
    runs = [part for run in column.runs for part in run.stretches() if len(part.rows) >= SHORTEST_RUN]
    runs.sort(key=lambda run: int(run.rows[0]))
    entries = [{"from": int(run.rows[0]) + 1, "to": int(run.rows[-1]) + 1, "formula": run.first.text} for run in runs]
    return entries, column.cleared(np.concatenate([run.rows for run in runs])) if runs else column


def _filled_runs(key: str, entries: Any, taken: Mask) -> list[Run]:
    runs = []
    for entry in _of_type(entries, list):
        first, last = _of_type(entry["from"], int), _of_type(entry["to"], int)
        formula, words = (
            cell_from_json({"formula": entry["formula"]}),
            f"the formula of rows {first} to {last} of '{key}'",
        )
        if not 0 < first <= last <= len(taken):
            raise ValueError(f"{words} does not lie within the table's {len(taken)} rows")
        if taken[first - 1 : last].any():
            raise ValueError(f"{words} covers a cell that holds something else")
        run = isinstance(formula, Formula) and filled_down(formula, first - 1, np.arange(first - 1, last))
        if not run:
            raise ValueError(f"{words} would read past the end of the sheet")
        taken[first - 1 : last] = True
        runs.append(run)
    return runs


def _placed_cells_json(cells: PlacedCells) -> dict[str, Any]:
    return {Address(CALCULATOR, *place).local: cell_json(cells[place]) for place in sorted(cells)}


def _placed_cells(data: Any) -> PlacedCells:
    cells: dict[tuple[int, int], Cell] = {}
    for text, cell in _of_type(data, dict).items():
        reference = parse_reference(text)
        if reference is None or reference.is_range:
            raise ValueError(f"{text!r:.40} is not a cell")
        if (reference.top, reference.left) in cells:
            raise ValueError(f"the cell {text} is there twice")
        cells[reference.top, reference.left] = cell_from_json(cell)
    return cells
