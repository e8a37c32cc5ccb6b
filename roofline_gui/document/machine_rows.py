"""The rows of the Machines sheet: the figures that are typed, and the roofs that follow from them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from roofline_gui.core.collectives import domain_size
from roofline_gui.core.fields import field_key
from roofline_gui.core.kinds import PROFILES
from roofline_gui.core.machine import (
    MEMORY,
    SWITCH,
    TOPOLOGIES,
    Machine,
    Tier,
    find_topology,
    is_link,
    positive,
    role_title,
)
from roofline_gui.core.precision import FALLBACKS, PRECISIONS, fall_back, precision_label
from roofline_gui.core.units import GB, GB_S, MS, NUMBER, PERCENT, TB_S, TFLOP_S, US, WATT, Unit
from roofline_gui.document.cells import HEADING, Cell, Spec, Style, Use, as_number, as_text
from roofline_gui.document.expected_rows import KEYS, expected_spec, profile_in_use, profile_in_use_formula
from roofline_gui.document.input_columns import precision_input
from roofline_gui.document.row_formulas import FAULTY, any_of, choose
from roofline_gui.document.state import Scenario
from roofline_gui.formula.values import Value

IN_USE = "use."


class Setup(NamedTuple):
    """A column of the sheet, evaluated."""

    machine: Machine
    precision: str
    bytes_factor: float


class Line(NamedTuple):
    key: str
    spec: Spec
    compute: Callable[[Setup], Value] | None = None
    formula: Callable[[Callable[[str], str]], str] | None = None
    """Takes the addresses of the column's cells by key, and `precision.document` for the document's precision."""


def _figure(title: str, unit: Unit, help: str, zero_allowed: bool = False) -> Spec:
    style = Style.PERCENT if unit is PERCENT else Style.GENERAL
    return Spec(Use.INPUT, title, unit, style, help, positive=not zero_allowed)


_OTHER = {
    "capacity": _figure("Memory capacity", GB, "The memory of one device."),
    "domain": _figure("Devices per scale-up domain", NUMBER, "How many devices the scale-up link joins."),
    "topology": Spec(
        Use.INPUT,
        "Scale-up topology",
        help="On a mesh or a torus, a small group uses only some of a device's links. Blank counts as a switch.",
        choices=TOPOLOGIES,
        spelling=find_topology,
    ),
    "units": _figure("SMs or cores", NUMBER, "How many SMs or cores one device has."),
    "power": _figure("Power", WATT, "The rated power of one device.", zero_allowed=True),
    "price": replace(
        _figure("Price per hour", NUMBER, "What one device costs for an hour, such as $2.50 or 2.50 EUR.", True),
        money=True,
    ),
    "latency": _figure("Launch latency", US, "The least time that any launch takes.", zero_allowed=True),
    "sustained_compute": _figure(
        "Sustained compute", PERCENT, "The share of each peak that the machine keeps up. Blank means 100%."
    ),
    "sustained_bandwidth": _figure(
        "Sustained bandwidth", PERCENT, "The share of each bandwidth that it keeps up. Blank means 100%."
    ),
}
_HEAD = {
    "name": Spec(Use.INPUT, "Machine", help="The machine's name.", strong=True),
    "precision": precision_input("For kernels that name no precision. Blank means the document's precision."),
    "bytes_factor": _figure("Factor on bytes", NUMBER, "Multiplies every kernel's bytes on this machine."),
}


@lru_cache(maxsize=1024)
def figure_spec(key: str) -> Spec:
    family, name = field_key(key)
    if family == "peak":
        return _figure(
            precision_label(name), TFLOP_S, "The peak without sparsity. Leave it blank if the machine has none."
        )
    if family == "bandwidth":
        return _figure(
            role_title(name),
            TB_S if name == MEMORY else GB_S,
            "The bandwidth of one device. For a link, count one direction.",
        )
    if family in ("ceiling", "bandwidth_ceiling"):
        return _figure(
            name, TFLOP_S if family == "ceiling" else GB_S, "A line on the chart, for reference. It changes no result."
        )
    if family == "expected":
        return expected_spec(name)
    if family == "label":
        return Spec(Use.INPUT, role_title(name), help="What this machine calls the tier.")
    return _HEAD.get(key) or _OTHER[key]


@lru_cache(maxsize=4096)
def in_cell_unit(key: str, value: float) -> float:
    """A figure in base units as its cell holds it, without the noise of the division."""
    return float(f"{value / (figure_spec(key).unit or NUMBER).scale:.15g}")


def preset_cells(machine: Machine) -> dict[str, Cell]:
    """What a machine's column holds until it is typed over."""
    figures = {key: in_cell_unit(key, value) for key, value in machine.figures().items()}
    labels = {f"label.{role}": tier.label for role, tier in machine.tiers.items()}
    return {"name": machine.name, "bytes_factor": 1.0, "topology": machine.topology or None, **figures, **labels}


def set_up(scenario: Scenario, precision: str, value: Callable[[str], Value]) -> Setup:
    """The machine that a column describes, given the `value` of each cell that was typed over."""
    machine, factor = scenario.base, as_number(value("bytes_factor")) if "bytes_factor" in scenario.cells else 1.0
    changes: dict[str, float | None] = {}
    for key in scenario.cells.keys() - _HEAD.keys():
        if unit := figure_spec(key).unit:
            number = as_number(value(key))
            changes[key] = None if math.isnan(number) else number * unit.scale
    if scenario.cells:
        machine = machine.with_figures(dict(sorted(changes.items())))
        labels = {role: as_text(value(key)) for role in machine.tiers if (key := f"label.{role}") in scenario.cells}
        tiers = {r: Tier(labels.get(r, t.label) or role_title(r), t.bandwidth) for r, t in machine.tiers.items()}
        machine = replace(machine, name=scenario.name, tiers=tiers)
    if "topology" in scenario.cells:
        sources = {key: source for key, source in machine.sources.items() if key != "topology"}
        machine = replace(machine, topology=as_text(value("topology")), sources=sources)
    return Setup(machine, precision, 1.0 if math.isnan(factor) else factor)


def _in_use(
    key: str,
    title: str,
    unit: Unit | None,
    compute: Callable[[Setup], Value],
    formula: Callable[[Callable[[str], str]], str],
) -> Line:
    return Line(
        IN_USE + key,
        Spec(
            Use.RESULT,
            title,
            unit,
            help="The figure that results use, after any stand-in precision and sustained share.",
        ),
        compute,
        formula,
    )


def _or_faulty(value: float, unit: Unit = NUMBER) -> Value:
    return value / unit.scale if 0 <= value < math.inf else FAULTY


def _checked(cell: str, test: str, result: str, blank: str) -> str:
    cases = (f"ISNUMBER({cell})", f'IF({cell}{test},{result},"{FAULTY}")'), (f"COUNTBLANK({cell})=1", blank)
    return choose(*cases, otherwise=f'"{FAULTY}"')


def _derated(cell: str, share: str, blank: str = '""') -> str:
    return _checked(cell, ">0", f'IF(ISNUMBER({share}),{cell}*{share},"{FAULTY}")', blank)


def _peak_line(precision: str) -> Line:
    def formula(cell: Callable[[str], str]) -> str:
        text = '""'
        for candidate in reversed(FALLBACKS[precision]):
            text = _derated(cell(f"peak.{candidate}"), cell(IN_USE + "sustained_compute"), text)
        return text

    return _in_use(f"peak.{precision}", precision_label(precision), TFLOP_S, lambda s: _peak(s, precision), formula)


def _peak(setup: Setup, precision: str) -> Value:
    return _or_faulty(setup.machine.peak(precision), TFLOP_S) if fall_back(precision, setup.machine.peaks) else ""


def _tier_lines(role: str) -> Iterator[Line]:
    def roof(cell: Callable[[str], str]) -> str:
        share = cell(IN_USE + "sustained_bandwidth")
        derated = f"{cell(f'bandwidth.{role}')}*{share}{'' if role == MEMORY else '/1000'}"
        return _checked(cell(f"bandwidth.{role}"), ">0", f'IF(ISNUMBER({share}),{derated},"{FAULTY}")', '""')

    def label(cell: Callable[[str], str]) -> str:
        typed = cell(f"label.{role}")
        unnamed = f'OR({typed}="",{cell(f"{IN_USE}roof.{role}")}="")'
        return 'IF({},"{}",{})'.format(unnamed, role_title(role).replace('"', '""'), typed)

    title = role_title(role)
    yield _in_use(
        f"roof.{role}",
        title,
        TB_S,
        lambda s: _or_faulty(s.machine.bandwidth(role), TB_S) if role in s.machine.tiers else "",
        roof,
    )
    if is_link(role):
        yield _in_use(f"label.{role}", f"{title}: name", None, lambda s: s.machine.label(role), label)


def _share_line(key: str, unit: Unit, compute: Callable[[Setup], float]) -> Line:
    spec = figure_spec(key)
    line = _in_use(
        key, spec.title, unit, lambda s: _or_faulty(positive(compute(s))), lambda c: _checked(c(key), ">0", c(key), "1")
    )
    return line._replace(spec=replace(line.spec, style=spec.style))


def _lines_in_use(roles: tuple[str, ...]) -> Iterator[Line]:
    def of_peaks(cell: Callable[[str], str]) -> str:
        return f"{cell(f'{IN_USE}peak.{PRECISIONS[0]}')}:{cell(f'{IN_USE}peak.{PRECISIONS[-1]}')}"

    yield _in_use(
        "precision",
        "Precision",
        None,
        lambda s: precision_label(s.precision),
        lambda c: f'IF({c("precision")}="",{c("precision.document")},{c("precision")})',
    )
    yield _in_use(
        "peak",
        "Its peak",
        TFLOP_S,
        lambda s: _peak(s, s.precision),
        lambda c: f"INDEX({of_peaks(c)},MATCH({c(IN_USE + 'precision')},machine_precisions,0))",
    )
    yield from map(_peak_line, PRECISIONS)
    for role in roles:
        yield from _tier_lines(role)
    yield _in_use(
        "domain",
        _OTHER["domain"].title,
        NUMBER,
        lambda s: (
            _or_faulty(domain_size(s.machine)) if s.machine.domain is not None or domain_size(s.machine) == 1 else ""
        ),
        lambda c: f"""IF({c(IN_USE + "roof.scaleup")}="",1,{_checked(c("domain"), ">=1", c("domain"), '""')})""",
    )
    yield _in_use(
        "topology",
        _OTHER["topology"].title,
        None,
        lambda s: find_topology(s.machine.topology or SWITCH) or FAULTY,
        lambda c: choose(
            (f'{c("topology")}=""', f'"{SWITCH}"'),
            (any_of([f'{c("topology")}="{name}"' for name in TOPOLOGIES]), c("topology")),
            otherwise=f'"{FAULTY}"',
        ),
    )
    yield _in_use(
        "latency",
        _OTHER["latency"].title,
        MS,
        lambda s: _or_faulty(s.machine.latency, MS),
        lambda c: _checked(c("latency"), ">=0", c("latency") + "/1000", "0"),
    )
    yield _share_line("bytes_factor", NUMBER, lambda s: s.bytes_factor)
    yield _share_line("sustained_compute", PERCENT, lambda s: s.machine.sustained_compute)
    yield _share_line("sustained_bandwidth", PERCENT, lambda s: s.machine.sustained_bandwidth)


def _profile_line(profile: str) -> Line:
    return Line(
        f"{IN_USE}profile.{profile}",
        Spec(Use.RESULT, PROFILES[profile], help="The figures that a kernel of this kind uses for its expected time."),
        lambda setup: profile_in_use(setup.machine, profile),
        lambda cell: profile_in_use_formula(profile, cell, lambda other: cell(f"{IN_USE}profile.{other}")),
    )


@lru_cache(maxsize=64)
def machine_lines(roles: tuple[str, ...], ceilings: tuple[str, ...], expects: bool = False) -> tuple[Line, ...]:
    """The sheet's rows, for these tiers and the keys of these ceilings. `expects` adds those of the expected time."""
    sections = {
        "Peaks": [f"peak.{precision}" for precision in PRECISIONS],
        "Bandwidths": [f"bandwidth.{role}" for role in roles],
        "Other figures": list(_OTHER),
        "Ceilings": list(ceilings),
        "Names of the tiers": [f"label.{role}" for role in roles],
        "Expected time": list(KEYS) * expects,
    }
    lines = [Line(key, spec) for key, spec in _HEAD.items()]
    for title, keys in sections.items():
        if keys:
            lines += [Line(title, replace(HEADING, title=title)), *(Line(key, figure_spec(key)) for key in keys)]
    lines += [Line("In use", replace(HEADING, title="In use")), *_lines_in_use(roles)]
    if expects:
        lines += [Line("Profiles", replace(HEADING, title="In use: expected time")), *map(_profile_line, PROFILES)]
    return tuple(lines)
