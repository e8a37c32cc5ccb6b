"""The Calculator sheet: one kernel, its results as formulas, and free cells all round."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, lru_cache

from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Kernels
from roofline_gui.core.kinds import PROFILES
from roofline_gui.core.machine import CACHES, EXAMPLE_MACHINE, MEMORY, ROLES, is_link, role_title
from roofline_gui.core.precision import precision_label
from roofline_gui.core.roofline import INVALID, STATUS_WORDS, TIE, Status
from roofline_gui.core.units import FLOP_B, GB, GFLOP, MS, NUMBER, PERCENT, TFLOP_S, Unit
from roofline_gui.document.cells import FREE, HEADING, LABEL, NOTE, Cell, Spec, Style, Use, as_number, as_text, constant
from roofline_gui.document.expected_formulas import slowed
from roofline_gui.document.expected_rows import expects, place_of
from roofline_gui.document.machine_rows import figure_spec
from roofline_gui.document.row_formulas import choose
from roofline_gui.document.sheets.base import Edits, FormulaColumn, Sheet, ValueAt, by_column
from roofline_gui.document.sheets.machines import MachineSheet, name_in_use
from roofline_gui.document.state import CALCULATOR, MACHINES, MAX_OWN_ROLES, State
from roofline_gui.formula.address import Address, Area
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import rehomed

Place = tuple[int, int]
Entry = tuple[Spec, Cell]

CALCULATOR_KERNEL = "Your kernel"

_RESULTS = (
    "ridge",
    "intensity",
    "attainable",
    "share_of_peak",
    "verdict",
    "time",
    "achieved",
    "share_of_roof",
    "check",
)
_DERATING = ("sustained_compute", "sustained_bandwidth", "latency")
_STANDARD_TIERS = ("scaleup", "scaleout", "host", *CACHES)
_ROWS = (
    *("Inputs", "peak", "bandwidth", "flops", "bytes", "measured", "gap 1"),
    *("Results", *_RESULTS, "gap 2"),
    *("Derating", *_DERATING, "gap 3"),
    *("Further tiers", *_STANDARD_TIERS, *(f"own tier {number + 1}" for number in range(MAX_OWN_ROLES))),
)
"""The form's rows by key. Free cells lie beside them and in the gaps, so a row is never removed or made wider."""
_ROW = {key: row for row, key in enumerate(_ROWS)}
_B = {key: f"B{row + 1}" for key, row in _ROW.items()}

PEAK, BANDWIDTH, FLOPS, BYTES, MEASURED = ((row, 1) for row in range(1, 6))
"""B2 to B6. People paste formulas written against the first four, so they never move."""

RESULT_ROWS = {key: _ROW[key] for key in _RESULTS}
_EXPECTED = _ROW["gap 2"]
"""The expected time takes this row where the machine has figures, unless the user's own cells stand there."""
_DERATING_ROWS = {key: _ROW[key] for key in _DERATING}
_FIRST_TIER = _ROW[_STANDARD_TIERS[0]]

_COMPUTE_ROOF = 'B2*IF({0}="",1,{0})'.format(_B["sustained_compute"])
_SUSTAINED_BANDWIDTH = 'IF({0}="",1,{0})'.format(_B["sustained_bandwidth"])
_MEMORY_ROOF = f"{_B['intensity']}*B3*{_SUSTAINED_BANDWIDTH}"
_CHECK, _ATTAINABLE, _LATENCY = _B["check"], _B["attainable"], _B["latency"]
_formula = lru_cache(maxsize=512)(Formula)


def tier_rows(own_roles: tuple[str, ...]) -> dict[str, int]:
    """Each further tier has its row on every machine, so that switching machines overwrites nothing."""
    return {role: row for row, role in enumerate((*_STANDARD_TIERS, *own_roles), _FIRST_TIER)}


def _tier_cells(rows: dict[str, int], column: str) -> str:
    return f"{column}{_FIRST_TIER + 1}:{column}{max(rows.values()) + 1}"


def _check(rows: dict[str, int]) -> str:
    shares = f"{_B['sustained_compute']}:{_B['sustained_bandwidth']}"
    optional = ("B6", f"{_B[_DERATING[0]]}:{_B[_DERATING[-1]]}", _tier_cells(rows, "C"))
    filled = "+".join(f"COUNT({cells})+COUNTBLANK({cells})" for cells in optional)
    lacking = [
        f"AND(N(C{row + 1})>0,{f'COUNTBLANK(B{row + 1})=0,' if role in CACHES else ''}IFERROR(N(B{row + 1}),0)<=0)"
        for role, row in rows.items()
    ]
    return choose(
        (f"OR(COUNT(B2:B5)<4,{filled}<{1 + len(_DERATING) + len(rows)})", f'"{INVALID}"'),
        (f"OR(MIN(B2:B5)<=0,MIN({','.join(optional)})<0,COUNTIF({shares},0)>0)", f'"{INVALID}"'),
        (f"OR({','.join(lacking)})", f'"{STATUS_WORDS[Status.CANNOT_RUN]}"'),
        otherwise='"OK"',
    )


def _verdict(rows: dict[str, int]) -> str:
    def binds(ceiling: str) -> str:
        return f"{ceiling}<={_ATTAINABLE}*(1+{TIE:.0E})"

    cases = [
        (binds(_COMPUTE_ROOF), f'"{EXAMPLE_MACHINE.verdict("compute")}"'),
        (binds(_MEMORY_ROOF), f'"{EXAMPLE_MACHINE.verdict(MEMORY)}"'),
    ]
    for role in (role for role in dict.fromkeys((*ROLES, *rows)) if role in rows):
        ceiling = f"E{rows[role] + 1}"
        words = f'A{rows[role] + 1}&" Bound"' if is_link(role) else f'"{EXAMPLE_MACHINE.verdict(role)}"'
        cases.append((f"AND(ISNUMBER({ceiling}),{binds(ceiling)})", words))
    return choose(*cases, otherwise=f'"{EXAMPLE_MACHINE.verdict("latency")}"')


def _expected_time(rows: dict[str, int]) -> str:
    """With the general figures, as `core.expected` has it."""

    def figure(name: str) -> str:
        return f"N(INDEX({name_in_use('expected')},{place_of('general', name)}))"

    def longest(roles: list[str], *others: str) -> str:
        times = [f"IF(N(E{rows[role] + 1})>0,B4/E{rows[role] + 1},0)" for role in roles]
        return slowed(f"MAX({','.join([*others, *times])})", _SUSTAINED_BANDWIDTH, figure("bandwidth"))

    share = f"IF({figure('compute')}=0,{figure('bandwidth')},{figure('compute')})"
    compute = slowed(f"B4/({_COMPUTE_ROOF})", 'IF({0}="",1,{0})'.format(_B["sustained_compute"]), share)
    memory, links = longest(list(CACHES), f"B4/({_MEMORY_ROOF})"), longest([role for role in rows if is_link(role)])
    time = f"MAX({figure('launch')}/1000+SQRT(({compute})^2+({memory})^2)+{links},{_B['time']})"
    return f'IF(AND({_CHECK}="OK",INDEX({name_in_use("profiles")},1)="{PROFILES["general"]}"),{time},"")'


def _result(title: str, unit: Unit | None, help: str, formula: str, strong: bool = False) -> Entry:
    style = Style.VERDICT if unit is None else Style.PERCENT if unit is PERCENT else Style.FIXED
    return Spec(Use.RESULT, title, unit, style, help, strong=strong), _formula("=" + formula)


def _results(rows: dict[str, int], measured_here: bool) -> dict[str, Entry]:
    def checked(formula: str) -> str:
        return f'IF({_CHECK}="OK",{formula},{_CHECK})'

    def measured(formula: str) -> str:
        return f'IF({_CHECK}="OK",IF(N(B6)>0,{formula},""),"")'

    roofs = f"MIN({_COMPUTE_ROOF},{_MEMORY_ROOF},{_tier_cells(rows, 'E')})"
    ridge = f"{_COMPUTE_ROOF}/(B3*{_SUSTAINED_BANDWIDTH})"
    attainable = checked(f"IF(N({_LATENCY})>0,MIN({roofs},B4/{_LATENCY}*1000),{roofs})")
    return {
        "ridge": _result("Ridge point", FLOP_B, "Above this intensity, compute is the limit.", checked(ridge)),
        "intensity": _result("Operational intensity", FLOP_B, "Work divided by data moved.", checked("B4/B5")),
        "attainable": _result("Attainable", TFLOP_S, "The top speed at this intensity.", attainable, strong=True),
        "share_of_peak": _result(
            "Share of peak", PERCENT, "Attainable divided by peak.", checked(f"{_ATTAINABLE}/({_COMPUTE_ROOF})")
        ),
        "verdict": _result("Bottleneck", None, "The part that limits the speed.", checked(_verdict(rows)), strong=True),
        "time": _result(
            "Best-case time", MS, "The time at best. A real run takes longer.", checked(f"B4/{_ATTAINABLE}")
        ),
        "achieved": _result("Achieved", TFLOP_S, "Work divided by the measured time.", measured("B4/B6")),
        "share_of_roof": _result(
            "Share of roof",
            PERCENT,
            "How close the measured speed is to this machine's roof.",
            measured(f"{_B['time']}/B6") if measured_here else '""',
        ),
        "check": _result("Input check", None, "Whether the inputs allow a result.", _check(rows)),
    }


@lru_cache(maxsize=16)
def _form(own_roles: tuple[str, ...], measured_here: bool, with_expected: bool) -> dict[Place, Entry]:
    """The labels, the results and the kernel's inputs, which are the same on every machine."""
    rows = tier_rows(own_roles)
    form: dict[Place, Entry] = {(row, column): (LABEL, None) for row in rows.values() for column in range(5)}
    for titles in ["Inputs"], ["Results"], ["Derating"], ["Further tiers", "GB/s", "GB moved", "Ridge", "TFLOP/s"]:
        form |= {(_ROW[titles[0]], column): (HEADING, [*titles, *[None] * 4][column]) for column in range(5)}
    lines: dict[int, Entry] = {RESULT_ROWS[key]: entry for key, entry in _results(rows, measured_here).items()}
    if with_expected:
        help = "What a kernel of no special kind is likely to take on this machine."
        lines[_EXPECTED] = _result("Expected time", MS, help, _expected_time(rows))
    lines[PEAK[0]] = Spec(Use.INPUT, "Peak compute", TFLOP_S), None
    lines[BANDWIDTH[0]] = replace(figure_spec("bandwidth.memory"), title="Memory bandwidth"), None
    lines[FLOPS[0]] = (
        Spec(Use.INPUT, "Kernel work", GFLOP, help="A multiply-add is two FLOPs.", required=True, positive=True),
        None,
    )
    lines[BYTES[0]] = (
        Spec(Use.INPUT, "Data moved", GB, help="Read from and written to memory.", required=True, positive=True),
        None,
    )
    lines[MEASURED[0]] = Spec(Use.INPUT, "Measured time", MS, help="Optional."), None
    lines |= {row: (figure_spec(key), None) for key, row in _DERATING_ROWS.items()}
    for row, (spec, cell) in lines.items():
        form |= {(row, 0): (LABEL, spec.title), (row, 1): (spec, cell)}
        if spec.unit and spec.unit is not PERCENT:
            form[row, 2] = NOTE, spec.unit.symbol + (", optional" if row == MEASURED[0] else "")
    for role, row in rows.items():
        title, n = role_title(role), row + 1
        roof, usable = f"B{n}*{_SUSTAINED_BANDWIDTH}/1000", f'IF({_CHECK}="OK",IFERROR(N(B{n}),0),0)>0'
        form[row, 2] = Spec(Use.INPUT, f"{title} data moved", GB, help="Optional."), None
        ridge = _result(
            f"{title} ridge", FLOP_B, "Peak divided by this bandwidth.", f'IF({usable},{_COMPUTE_ROOF}/({roof}),"")'
        )
        ceiling = f'IF({usable},IF(N(C{n})>0,B4/C{n}*{roof},""),"")'
        for column, (spec, cell) in enumerate(
            [ridge, _result(f"{title} ceiling", TFLOP_S, "The top speed that this tier allows.", ceiling)], 3
        ):
            form[row, column] = replace(spec, style=Style.SIGNIFICANT), cell
    return form


class CalculatorSheet(Sheet):
    name = CALCULATOR

    def __init__(self, machines: MachineSheet) -> None:
        super().__init__(state := machines.state)
        self._machines = machines
        self.last_tier = max(tier_rows(state.own_roles).values())
        """The form's last row. Those below it are free until a tier of the user's own takes one."""
        self.rows = 1 + max([self.last_tier, *(row for row, _ in state.free)])
        self.columns = 1 + max([4, *(column for _, column in state.free)])
        self._with_expected = expects(state.scenario) and not any((_EXPECTED, at) in state.free for at in range(3))
        self._tiers = tier_rows(state.own_roles)
        self.kernel_keys: dict[Place, str] = {FLOPS: "flops", BYTES: "bytes.memory", MEASURED: "time"}
        """The kernel's inputs, with their keys in `State.calculator`."""
        self.kernel_keys |= {(row, 2): f"bytes.{role}" for role, row in self._tiers.items()}
        self.machine_keys: dict[Place, str] = {PEAK: f"peak.{machines.peak_precision}", BANDWIDTH: "bandwidth.memory"}
        """The cells that are the active machine's, with their keys on the Machines sheet."""
        self.machine_keys |= {(row, 1): key for key, row in _DERATING_ROWS.items()}
        self.machine_keys |= {(row, 1): f"bandwidth.{role}" for role, row in self._tiers.items()}

    @cached_property
    def form(self) -> dict[Place, Entry]:
        """Every cell that is not free."""
        state, machines = self.state, self._machines
        form = dict(_form(state.own_roles, state.measured_here(state.active), self._with_expected))
        for place, key in self.kernel_keys.items():
            form[place] = form[place][0], state.calculator.get(key)
        for place, key in self.machine_keys.items():
            title = form[place][0].title or f"{role_title(field_key(key).member)} bandwidth"
            spec = replace(
                figure_spec(key), title=title, required=place in (PEAK, BANDWIDTH), home=machines.address(key)
            )
            cell = machines.figure(key, state.active)
            form[place] = spec, rehomed(cell, MACHINES, CALCULATOR) if isinstance(cell, Formula) else cell
        form[PEAK[0], 0] = LABEL, f"Peak compute, {precision_label(machines.peak_precision)}"
        for role, row in self._tiers.items():
            form[row, 0] = LABEL, as_text(constant(machines.figure(f"label.{role}", state.active))) or role_title(role)
        return form

    def typed_places(self) -> Iterable[Place]:
        return [*self.kernel_keys, *self.state.free]

    def row_labels(self) -> dict[str, str]:
        return {key: str(self.form.get((row, 0), (FREE, None))[1] or "") for key, row in _ROW.items()}

    def spec(self, row: int, column: int) -> Spec:
        return self.form[row, column][0] if (row, column) in self.form else FREE

    def cell(self, row: int, column: int) -> Cell:
        return self.form[row, column][1] if (row, column) in self.form else self.state.free.get((row, column))

    def written(self, edits: Edits) -> State:
        homes = {
            self._machines.address(self.machine_keys[place])[1:]: (
                rehomed(cell, CALCULATOR, MACHINES) if isinstance(cell, Formula) else cell
            )
            for place, cell in edits.items()
            if place in self.machine_keys
        }
        state = self._machines.written(homes)
        kernel = {**state.calculator, **{self.kernel_keys[p]: c for p, c in edits.items() if p in self.kernel_keys}}
        free = {**state.free, **{place: cell for place, cell in edits.items() if place not in self.form}}
        kernel = {key: cell for key, cell in kernel.items() if cell is not None}
        free = {place: cell for place, cell in free.items() if cell is not None}
        return (
            state if (kernel, free) == (state.calculator, state.free) else replace(state, calculator=kernel, free=free)
        )

    def formulas(self) -> dict[int, FormulaColumn]:
        cells = dict(self.state.free)
        for place, (spec, cell) in self.form.items():
            cells[place] = _formula(f"={spec.home}") if spec.home and isinstance(cell, Formula) else cell
        return by_column(cells)

    def with_formulas(self, change: Callable[[Formula], Formula]) -> State:
        def rewritten(cell: Cell) -> Cell:
            return change(cell) if isinstance(cell, Formula) else cell

        kernel = {key: rewritten(cell) for key, cell in self.state.calculator.items()}
        return replace(self.state, calculator=kernel, free={p: rewritten(cell) for p, cell in self.state.free.items()})

    def result_areas(self) -> list[Area]:
        last = _EXPECTED if self._with_expected else _ROW[_RESULTS[-1]]
        return [self.area(_ROW[_RESULTS[0]], 1, last), self.area(_FIRST_TIER, 3, self.last_tier, 4)]

    def machine_areas(self) -> list[Area]:
        derating = self.area(min(_DERATING_ROWS.values()), 1, max(_DERATING_ROWS.values()))
        return [self.area(*PEAK, BANDWIDTH[0]), derating, self.area(_FIRST_TIER, 0, self.last_tier, 1)]

    def input_areas(self) -> list[Area]:
        return [self.area(*FLOPS, MEASURED[0]), self.area(_FIRST_TIER, 2, self.last_tier)]

    def faults(self, fault_at: Callable[[Address], str | None]) -> list[str]:
        """Why the inputs are invalid. A further tier's bandwidth is none of them: a kernel that needs it cannot run."""
        further = {(row, 1) for row in self._tiers.values()}
        inputs = (Address(CALCULATOR, *place) for place in sorted({*self.kernel_keys, *self.machine_keys} - further))
        faults = {address: fault_at(address) for address in inputs}
        return [f"{at.local}: {fault}" if fault[0] == "#" else fault for at, fault in faults.items() if fault]

    def kernel(self, value_at: ValueAt, valid: bool) -> Kernels:
        """The inputs as a table of one row."""
        numbers = {
            key: as_number(value_at(Address(CALCULATOR, *place))) * (self.spec(*place).unit or NUMBER).scale
            for place, key in self.kernel_keys.items()
        }
        return Kernels.of(
            numbers["flops"] if valid else math.inf,
            {field_key(key).member: n for key, n in numbers.items() if field_key(key).family == "bytes" and n == n},
            name=CALCULATOR_KERNEL,
            measured_time=numbers["time"],
        )
