"""Everything that a document holds: what was typed, and no results. A state never changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.core.machine import EXAMPLE_MACHINE, ROLES, Machine
from roofline_gui.document.annotations import Annotations
from roofline_gui.document.cell_formats import Formats
from roofline_gui.document.cells import Cell
from roofline_gui.document.run_records import EarlierRun, RunRecord
from roofline_gui.document.searches import SearchSetup
from roofline_gui.document.table import Table
from roofline_gui.document.views import View
from roofline_gui.document.workloads import Workload
from roofline_gui.formula.address import PROGRAM_SHEETS
from roofline_gui.formula.parse import Formula

SHEETS = PROGRAM_SHEETS
"""Those that every document has. `State.sheet_names` has the user's own too."""
CALCULATOR, KERNELS, PARAMETERS, MACHINES, SUMMARY = SHEETS

MAX_OWN_ROLES = 4
"""The Calculator reserves this many rows for tiers of the user's own."""


@dataclass(frozen=True)
class Scenario:
    """A column of the Machines sheet."""

    base: Machine
    """A full copy of the preset, so that a later correction of it changes no saved result. Its id is unique."""
    cells: Mapping[str, Cell] = field(default_factory=dict)
    """What was typed over it, by figure key, `name`, `precision`, `bytes_factor` or `label.ROLE`; None is cleared."""
    kept: bool = False
    """False for a machine that was only picked: unless it is edited, the next one picked takes its column."""
    values: Mapping[str, Cell] = field(default_factory=dict)
    """Its own values of parameters, by name in lower case. See `own_values`."""

    @property
    def name(self) -> str:
        typed = self.cells.get("name")
        return typed if isinstance(typed, str) else self.base.name

    def with_value_formulas(self, change: Callable[[Formula], Formula]) -> "Scenario":
        values = {name: change(cell) if isinstance(cell, Formula) else cell for name, cell in self.values.items()}
        return self if values == self.values else replace(self, values=values)

    def with_names(self, names: Mapping[str, str]) -> "Scenario":
        """With parameters renamed. `names` has lower-case keys."""
        values = {names.get(name, name).lower(): cell for name, cell in self.values.items()}
        return self if values == self.values else replace(self, values=values)


@dataclass(frozen=True)
class OwnSheet:
    """A sheet of free cells. The document's formulas spell its name as it is spelled here, however they were typed."""

    name: str
    cells: Mapping[tuple[int, int], Cell] = field(default_factory=dict)
    """Those that are not blank, by row and column."""
    linked: tuple[str, ...] = ()
    """The parameters that an import made of its cells. A value typed over `=name` goes to the parameter."""

    @cached_property
    def size(self) -> tuple[int, int]:
        """The rows and columns in use."""
        rows, columns = zip(*self.cells, strict=True) if self.cells else ((0,), (0,))
        return max(rows) + 1, max(columns) + 1

    @cached_property
    def formulas(self) -> dict[int, dict[int, Formula]]:
        """By column and row."""
        found: dict[int, dict[int, Formula]] = {}
        for (row, column), cell in self.cells.items():
            if isinstance(cell, Formula):
                found.setdefault(column, {})[row] = cell
        return found


class MachineTag(NamedTuple):
    id: str
    name: str


class Parameter(NamedTuple):
    """A row of the Parameters sheet; `low` and `high` bound its slider."""

    name: str
    value: Cell
    note: str | None = None
    low: float | None = None
    high: float | None = None


class Fact(NamedTuple):
    """A row of the Summary sheet. One with a `key` is in the JSON, in base units."""

    label: str
    value: Cell
    unit: str | None = None
    note: str | None = None
    key: str | None = None


def table_of(rows: Sequence[Parameter] | Sequence[Fact]) -> Table:
    return Table.of(dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True)) if rows else {})


@dataclass(frozen=True, eq=False)
class State:
    """With no arguments, a new document."""

    kernels: Table = field(default_factory=lambda: Table.of({}))
    """Keyed as in `input_columns`, in GFLOP, GB and ms."""
    parameters: Table = field(default_factory=lambda: Table.of({}))
    summary: Table = field(default_factory=lambda: Table.of({}))
    calculator: Mapping[str, Cell] = field(default_factory=lambda: {"flops": 66.0, "bytes.memory": 11.0})
    """The Calculator's kernel: `flops`, `bytes.ROLE` and `time`."""
    free: Mapping[tuple[int, int], Cell] = field(default_factory=dict)
    """The Calculator's free cells, by row and column."""
    workload: Mapping[str, Cell] = field(default_factory=dict)
    """The Summary's inputs: `overlap` and `devices`."""
    machines: tuple[Scenario, ...] = (Scenario(EXAMPLE_MACHINE),)
    active: int = 0
    baseline: int = 0
    """The machine that the others are compared with."""
    precision: str | None = None
    """None until the user or a file chooses one."""
    measured_on: MachineTag | None = None
    own_roles: tuple[str, ...] = ()
    """Tiers of the user's own, in the order of their rows on the Calculator."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Choices that change no result, such as the chart's: JSON values, a key for each feature."""
    workloads: tuple[Workload, ...] = ()
    """The records of what builders have added."""
    views: Mapping[str, View] = field(default_factory=dict)
    """By sheet."""
    own_sheets: tuple[OwnSheet, ...] = ()
    """In the order of their tabs, which follow the program's."""
    formats: Formats = field(default_factory=dict)
    search: SearchSetup | None = None
    """What Find Best was last asked."""
    run: RunRecord = field(default_factory=RunRecord)
    """Of the table's own rows. Their machine is `measured_on`."""
    earlier_runs: tuple[EarlierRun, ...] = ()
    """The oldest first. No two have one name."""
    before: str | None = None
    """The name of the earlier run that the table is compared with."""
    annotations: Annotations = field(default_factory=Annotations)
    """As they were last set. Read `annotated`."""

    @property
    def annotated(self) -> Annotations:
        """The chart's labels and series, with the rows that their kernels have now."""
        return self.annotations.on(self.kernels)

    def with_annotations(self, annotations: Annotations) -> "State":
        return self if annotations == self.annotations else replace(self, annotations=annotations)

    @property
    def sheet_names(self) -> tuple[str, ...]:
        return (*SHEETS, *(each.name for each in self.own_sheets))

    def sheet_called(self, name: str) -> str | None:
        """The sheet that has this name in any letter case."""
        return next((each for each in self.sheet_names if each.lower() == name.lower()), None)

    @property
    def scenario(self) -> Scenario:
        return self.machines[self.active]

    @property
    def document_precision(self) -> str:
        return self.precision or self.scenario.base.usual_precision

    @property
    def roles(self) -> tuple[str, ...]:
        return ROLES + self.own_roles

    @property
    def before_index(self) -> int | None:
        return next((index for index, run in enumerate(self.earlier_runs) if run.name == self.before), None)

    def measured_here(self, index: int) -> bool:
        """Whether the measured times belong to the machine in that column."""
        return index == self.active if self.measured_on is None else self.machines[index].base.id == self.measured_on.id

    def with_setting(self, key: str, value: Any) -> "State":
        return self if self.settings.get(key) == value else replace(self, settings={**self.settings, key: value})

    def view_of(self, sheet: str) -> View:
        return self.views.get(sheet) or View()

    def with_view(self, sheet: str, view: View) -> "State":
        return self if view == self.view_of(sheet) else replace(self, views={**self.views, sheet: view})

    def with_formats(self, formats: Formats) -> "State":
        return self if formats is self.formats else replace(self, formats=formats)

    def differs_only_in_looks(self, other: "State") -> bool:
        changed = {key for key, value in vars(self).items() if value is not getattr(other, key)}
        return bool(changed) and changed <= {"views", "formats", "annotations"}

    def with_roles_listed(self) -> "State":
        """With every role that a machine or a column uses in `own_roles`."""
        used = [key.member for key in map(field_key, self.kernels.columns) if key.is_traffic]
        used += [role for scenario in self.machines for role in scenario.base.tiers]
        own = tuple(role for role in dict.fromkeys([*self.own_roles, *used]) if role not in ROLES)
        if len(own) > MAX_OWN_ROLES:
            raise RooflineError(f"A document can have {MAX_OWN_ROLES} tiers of your own, not {', '.join(own)}.")
        if clash := {"compute", "latency"}.intersection(own):
            raise RooflineError(f"A tier cannot be called '{clash.pop()}'.")
        return self if own == self.own_roles else replace(self, own_roles=own)
