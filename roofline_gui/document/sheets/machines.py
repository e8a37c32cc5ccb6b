"""The Machines sheet: a row for each figure and a column for each machine."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from roofline_gui.core.display import general
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Rows
from roofline_gui.core.kinds import PROFILES
from roofline_gui.core.machine import Source, is_link
from roofline_gui.core.precision import PRECISIONS, fall_back, find_precision, precision_label
from roofline_gui.core.units import PERCENT
from roofline_gui.document.cells import HEADING, LABEL, NOTE, Cell, Spec, Use, as_text, constant
from roofline_gui.document.expected_rows import EXPECTED, KEYS, expects
from roofline_gui.document.machine_rows import IN_USE, machine_lines, preset_cells
from roofline_gui.document.sheets.base import Edits, Evaluated, FormulaColumn, Objects, Sheet, by_column
from roofline_gui.document.state import MACHINES, State
from roofline_gui.formula.address import Address, Area, column_letters
from roofline_gui.formula.parse import Formula

FIRST_MACHINE = 2
"""The column after those of the titles and units."""


def name_in_use(key: str) -> str:
    """The defined name of one of the active machine's figures: `roof_memory`, `machine_peak`."""
    return "_".join(field_key(key)) if field_key(key).member else f"machine_{key}"


class MachineSheet(Sheet):
    name = MACHINES

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._presets = [preset_cells(scenario.base) for scenario in state.machines]
        keys = dict.fromkeys(key for cells in self._presets for key in cells)
        keys |= dict.fromkeys(key for scenario in state.machines for key in scenario.cells)
        self.expects = expects(*state.machines)
        self.lines = machine_lines(state.roles, tuple(key for key in keys if field_key(key).is_ceiling), self.expects)
        self.index = {line.key: row for row, line in enumerate(self.lines)}
        self.rows, self.columns = len(self.lines), FIRST_MACHINE + len(state.machines)

    def typed_places(self) -> Iterable[tuple[int, int]]:
        return [self.address(key, index)[1:] for index, each in enumerate(self.state.machines) for key in each.cells]

    def row_labels(self) -> dict[str, str]:
        return {line.key: line.spec.title for line in self.lines}

    def address(self, key: str, machine: int | None = None) -> Address:
        """The cell of a figure, for the active machine unless another is given."""
        return Address(MACHINES, self.index[key], FIRST_MACHINE + (self.state.active if machine is None else machine))

    def figure(self, key: str, machine: int) -> Cell:
        return self.state.machines[machine].cells.get(key, self._presets[machine].get(key))

    def precision(self, machine: int) -> str:
        return find_precision(str(self.figure("precision", machine))) or self.state.document_precision

    @cached_property
    def peak_precision(self) -> str:
        """Whose peak the Calculator holds. A peak that was cleared still counts, so that it shows as blank."""
        active = self.state.active
        has = [
            p for p in PRECISIONS if f"peak.{p}" in self._presets[active] or f"peak.{p}" in self.state.scenario.cells
        ]
        return fall_back(self.precision(active), has) or self.precision(active)

    def _origin(self, row: int, column: int) -> tuple[Source | None, str]:
        """The source of the figure in a cell, and what else there is to say about it."""
        if row >= self.rows or not FIRST_MACHINE <= column < self.columns:
            return None, ""
        (key, spec, _, _), index = self.lines[row], column - FIRST_MACHINE
        base, cells = self.state.machines[index].base, self.state.machines[index].cells
        sustained = base.achieved.get(key, math.nan) / (spec.unit.scale if spec.unit else 1)
        if key == "name":
            return None, base.note
        if key not in cells:
            amount = f"{general(sustained)} {spec.unit.symbol if spec.unit else ''}".rstrip()
            published = f"Published sustained figure: {amount}." if key in base.achieved else ""
            lender = key.startswith(EXPECTED) and base.borrowed_from.get(key.split(".")[1])
            is_untold = lender and lender not in str(base.sources.get(key))
            return base.sources.get(key), f"Borrowed from {lender}." if is_untold else published
        if isinstance(typed := constant(cells[key]), float) and math.isclose(typed, sustained):
            return base.sources.get(f"achieved.{key}"), "This is the published sustained figure."
        preset = as_text(constant(self._presets[index].get(key)))
        return None, f"Typed over the preset's {preset}." if preset else "Typed."

    def source(self, row: int, column: int) -> str:
        """Where the figure in a cell comes from."""
        return "\n".join(str(part) for part in self._origin(row, column) if part)

    def is_estimate(self, row: int, column: int) -> bool:
        source, _ = self._origin(row, column)
        return source is not None and source.estimate

    def spec(self, row: int, column: int) -> Spec:
        if row >= self.rows or column >= self.columns:
            return LABEL
        spec = self.lines[row].spec
        return HEADING if spec.use is Use.HEADING else spec if column >= FIRST_MACHINE else NOTE if column else LABEL

    def cell(self, row: int, column: int) -> Cell:
        if row >= self.rows or column >= self.columns:
            return None
        key, spec, _, formula = self.lines[row]
        if column < FIRST_MACHINE:
            return (
                (spec.unit.symbol or None if spec.unit and spec.unit is not PERCENT else None) if column else spec.title
            )
        if formula is None:
            return self.figure(key, column - FIRST_MACHINE)

        def address(of: str) -> str:
            document = f'"{precision_label(self.state.document_precision)}"'
            return document if of == "precision.document" else f"{column_letters(column)}{self.index[of] + 1}"

        return Formula("=" + formula(address))

    def written(self, edits: Edits) -> State:
        machines = list(self.state.machines)
        for (row, column), cell in edits.items():
            index, (key, spec, _, _) = column - FIRST_MACHINE, self.lines[row]
            if spec.holds_text and cell is not None:
                cell = cell.text if isinstance(cell, Formula) else as_text(constant(cell))
                if spec.choices and cell not in spec.choices:
                    raise RooflineError(f"'{cell}' is not a {key}. Choose from {', '.join(spec.choices)}.")
            cells = {**machines[index].cells, key: cell}
            # Clearing a machine's own ceiling must not take its row away in the middle of an edit.
            keeps_row = field_key(key).is_ceiling and key not in self._presets[index]
            if (cell == self._presets[index].get(key) and not keeps_row) or (key == "name" and cell is None):
                del cells[key]
            machines[index] = replace(machines[index], cells=cells)
        return self.state if tuple(machines) == self.state.machines else replace(self.state, machines=tuple(machines))

    def formulas(self) -> dict[int, FormulaColumn]:
        columns = enumerate(self.state.machines, FIRST_MACHINE)
        return by_column({(self.index[key], column): c for column, each in columns for key, c in each.cells.items()})

    def with_formulas(self, change: Callable[[Formula], Formula]) -> State:
        machines = tuple(
            replace(each, cells={key: change(c) if isinstance(c, Formula) else c for key, c in each.cells.items()})
            for each in self.state.machines
        )
        return replace(self.state, machines=machines)

    def result_areas(self) -> list[Area]:
        heads = [self.index[key] for key in ("In use", "Profiles") if key in self.index]
        return [self.area(a + 1, FIRST_MACHINE, b - 1, self.columns - 1) for a, b in pairwise([*heads, self.rows])]

    def machine_areas(self) -> list[Area]:
        return [self.area(0, FIRST_MACHINE, self.index["In use"] - 1, self.columns - 1)]

    def names(self) -> dict[str, Area]:
        keys = ["precision", "peak", "domain", "topology", "latency", "bytes_factor"]
        keys += [f"roof.{role}" for role in self.state.roles] + [f"label.{r}" for r in self.state.roles if is_link(r)]
        keys += ["sustained_compute", "sustained_bandwidth"] * self.expects
        names = {name_in_use(key): Area.of(self.address(IN_USE + key)) for key in keys}
        names |= {name_in_use(key): Area.of(self.address(key)) for key in ("capacity", "units", "power", "price")}
        top, bottom = (self.index[f"{IN_USE}peak.{precision}"] for precision in (PRECISIONS[0], PRECISIONS[-1]))
        peaks = self.area(top, FIRST_MACHINE + self.state.active, bottom)
        if self.expects:
            profiles = [f"{IN_USE}profile.{profile}" for profile in PROFILES]
            for values, titles, rows in ("expected", "expected_titles", KEYS), ("profiles", "profile_titles", profiles):
                first, last = self.index[rows[0]], self.index[rows[-1]]
                names[name_in_use(values)] = self.area(first, FIRST_MACHINE + self.state.active, last)
                names[name_in_use(titles)] = self.area(first, 0, last)
        return names | {name_in_use("peaks"): peaks, name_in_use("precisions"): self.area(top, 0, bottom)}

    def computed(self, snapshot: Evaluated, column: int, rows: Rows) -> Objects:
        setup = snapshot.setups[column - FIRST_MACHINE]
        return np.array([compute(setup) for row in rows.tolist() if (compute := self.lines[row].compute)], object)
