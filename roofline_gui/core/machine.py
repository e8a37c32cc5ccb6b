"""A machine: its peaks, its tiers, and where each figure comes from. All values are in base units."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from roofline_gui.core.precision import PRECISIONS, fall_back

MEMORY = "memory"
CACHES = ("l1", "l2", "l3")
LINKS = ("host", "scaleup", "scaleout")
ROLES = (MEMORY, *CACHES, *LINKS)
"""The standard roles, in the order in which they win a tie. Any other role is the user's own, and is a link."""
HOST_MEMORY = "host_memory"
"""The role of the memory that the host computes from. It is no part of a device, so no preset has it."""

_ROLE_TITLES = {MEMORY: "Memory", "host": "Host link", "scaleup": "Scale-up link", "scaleout": "Scale-out link"}

SCALARS = ("capacity", "domain", "units", "power", "price", "latency", "sustained_compute", "sustained_bandwidth")
"""Figures that are fields of `Machine`."""

SWITCH, REDUCING_SWITCH, FULL_MESH = "switch", "reducing switch", "full mesh"
TORUS_LINKS = {"2D torus": 4, "3D torus": 6}
TOPOLOGIES = (SWITCH, REDUCING_SWITCH, FULL_MESH, *TORUS_LINKS)
"""How the scale-up links of a domain are wired."""


def find_topology(text: str) -> str | None:
    return next((name for name in TOPOLOGIES if name.lower() == " ".join(text.lower().split())), None)


def is_link(role: str) -> bool:
    return role != MEMORY and role not in CACHES


def role_title(role: str) -> str:
    """What a role is called where no machine is meant."""
    return role.upper() if role in CACHES else _ROLE_TITLES.get(role, role)


def in_role_order(roles: Iterable[str]) -> list[str]:
    """Standard roles first, then the user's own as they came."""
    unique = dict.fromkeys(roles)
    return [role for role in ROLES if role in unique] + [role for role in unique if role not in ROLES]


def positive(value: float | None) -> float:
    """`value` where it is a finite number above zero, else NaN."""
    return value if value is not None and 0 < value < math.inf else math.nan


@dataclass(frozen=True)
class Tier:
    label: str
    bandwidth: float
    """Bytes per second for one device, and for a link in one direction."""


@dataclass(frozen=True)
class Source:
    """Where a figure comes from."""

    basis: Literal["vendor", "secondary", "derived", "measured"]
    reference: str = ""
    note: str = ""
    estimate: bool = False
    """Whether it is weakly sourced."""

    def __str__(self) -> str:
        basis = {"vendor": "Vendor's figure", "secondary": "Second-hand figure"}.get(self.basis, self.basis.title())
        text = ("Estimate. " if self.estimate else "") + basis + (f": {self.note}" if self.note else "")
        return f"{text}. Source: {self.reference}" if self.reference else text


@dataclass(frozen=True)
class Machine:
    """A figure that is absent means that the machine lacks it. One that is not a positive number is faulty,
    and kernels that need it say so."""

    name: str
    peaks: Mapping[str, float]
    """Dense operations per second, by precision."""
    tiers: Mapping[str, Tier]
    """By role."""
    id: str = "custom"
    vendor: str = ""
    kind: str = "gpu"
    capacity: float | None = None
    domain: float | None = None
    """Devices in one scale-up domain."""
    units: float | None = None
    """SMs or cores."""
    power: float | None = None
    price: float | None = None
    """Per device and hour, in any currency."""
    latency: float = 0.0
    sustained_compute: float = 1.0
    sustained_bandwidth: float = 1.0
    ceilings: Mapping[str, float] = field(default_factory=dict)
    """Named compute rates, such as "no FMA". They are drawn, and limit nothing."""
    bandwidth_ceilings: Mapping[str, float] = field(default_factory=dict)
    achieved: Mapping[str, float] = field(default_factory=dict)
    """Published sustained rates, by the key of the figure that they go with."""
    sources: Mapping[str, Source] = field(default_factory=dict)
    """By figure key; that of a sustained rate is `achieved.` and its key."""
    note: str = ""
    expected: Mapping[str, float] = field(default_factory=dict)
    """The figures behind the expected time, by profile and name: `gemm_8.launch`. See `core.kinds`."""
    borrowed_from: Mapping[str, str] = field(default_factory=dict)
    """By profile, the name of the machine that it was measured on, where that is another."""
    topology: str = ""
    """One of `TOPOLOGIES`. Blank counts as a switch."""
    currency: str = ""
    """That of `price`, as it is written: `$` or `EUR`."""

    @property
    def usual_precision(self) -> str:
        usual = ("fp64",) if self.kind == "cpu" else ("bf16", "fp16")
        return next((precision for precision in (*usual, *PRECISIONS) if precision in self.peaks), usual[0])

    def peak(self, precision: str) -> float:
        """The compute roof for `precision`, after fallback and derating. NaN where there is none."""
        found = fall_back(precision, self.peaks)
        return positive(self.peaks[found]) * positive(self.sustained_compute) if found else math.nan

    def bandwidth(self, role: str) -> float:
        """A tier's roof, after derating. NaN where there is none."""
        tier = self.tiers.get(role)
        return positive(tier.bandwidth) * positive(self.sustained_bandwidth) if tier else math.nan

    def ridge_point(self, precision: str | None = None, role: str = MEMORY) -> float:
        return self.peak(precision or self.usual_precision) / self.bandwidth(role)

    def label(self, role: str) -> str:
        return self.tiers[role].label if role in self.tiers else role_title(role)

    def verdict(self, bound: str) -> str:
        """The words for being bound by `compute`, `latency` or a role."""
        if bound in ("compute", "latency"):
            return f"{bound.title()} Bound"
        return f"{self.label(bound)} Bound" if is_link(bound) else f"{role_title(bound)}-Bandwidth Bound"

    def figures(self) -> dict[str, float]:
        """Every figure by its key: `peak.bf16`, `bandwidth.memory`, `ceiling.NAME`, `bandwidth_ceiling.NAME`,
        `expected.gemm.launch`, and those in `SCALARS`."""
        return {
            **{f"peak.{precision}": peak for precision, peak in self.peaks.items()},
            **{f"bandwidth.{role}": tier.bandwidth for role, tier in self.tiers.items()},
            **{key: getattr(self, key) for key in SCALARS if getattr(self, key) is not None},
            **{f"ceiling.{name}": rate for name, rate in self.ceilings.items()},
            **{f"bandwidth_ceiling.{name}": rate for name, rate in self.bandwidth_ceilings.items()},
            **{f"expected.{name}": value for name, value in self.expected.items()},
        }

    def with_figures(self, changes: Mapping[str, float | None]) -> "Machine":
        """A copy with some figures changed, or removed (None). A changed figure loses its source."""
        figures = {key: value for key, value in {**self.figures(), **changes}.items() if value is not None}

        def family(prefix: str) -> dict[str, float]:
            return {key.removeprefix(prefix): value for key, value in figures.items() if key.startswith(prefix)}

        scalars: dict[str, Any] = {key: figures.get(key, getattr(Machine, key)) for key in SCALARS}
        return replace(
            self,
            peaks=family("peak."),
            tiers={role: Tier(self.label(role), bandwidth) for role, bandwidth in family("bandwidth.").items()},
            ceilings=family("ceiling."),
            bandwidth_ceilings=family("bandwidth_ceiling."),
            expected=family("expected."),
            sources={key: source for key, source in self.sources.items() if key not in changes},
            **scalars,
        )


EXAMPLE_MACHINE = Machine(
    id="example",
    name="Example accelerator",
    peaks={"bf16": 990e12},
    tiers={MEMORY: Tier("HBM", 3.3e12), "scaleup": Tier("NVLink", 450e9), "scaleout": Tier("InfiniBand", 50e9)},
    domain=8,
    note="Round figures to start from. It is no real product.",
)
