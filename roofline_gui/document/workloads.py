"""The record of a built workload: what its builder declared, and which rows and parameters are its own.

A record holds no addresses, so nothing has to follow when rows move, here or in an exported workbook. It knows its
kernels by their group, as its lines on Summary do, its parameters by name, and those lines by their key.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum

from roofline_gui.document.searches import SearchSetup

STATUS, FITS, WARNINGS = "status", "fits", "warnings"
"""The kinds of three facts: the line that heads a workload on Summary, whether it fits in memory, and its warnings."""
GRAPH = "graph"
"""The kind of a workload that came from a model's own operators. No builder can make it again."""
EXPECTED = "expected_"
"""Before a best-case fact's kind, it gives its expected twin's. That one's likely range ends in `_low` and `_high`."""

Fingerprints = Mapping[str, str]
"""By column, a digest of what the builder wrote there, which tells a cell that has been typed over since."""


class Turn(Enum):
    DOUBLE = "double"
    HALVE = "halve"
    SWITCH = "switch"


class Grows(Enum):
    """What grows in step with a parameter."""

    NOTHING = "nothing"
    WORK = "work"
    DEVICES = "devices"


@dataclass(frozen=True)
class Lever:
    """How advice may turn a parameter that is a choice of how to run the work, and not part of the work itself."""

    turn: Turn
    least: float = 0.0
    """Halving stops here."""
    switches: Mapping[str, str] = field(default_factory=dict)
    """For each choice, the one to try in its place."""
    grows: Grows = Grows.NOTHING
    means: tuple[str, ...] = ()
    """The examples in conditional remedies that it makes needless."""
    stored: bool = False
    """Whether it is the width of data that stays in memory, whose traffic no fusion of kernels can spare."""

    def turned(self, value: float | str) -> float | str | None:
        """None where it cannot be turned from `value`."""
        if self.turn is Turn.SWITCH:
            return self.switches.get(str(value).lower())
        if isinstance(value, str) or not value > 0:
            return None
        if self.turn is Turn.DOUBLE:
            return value * 2
        # A width with its scales, such as 8.24 bits, goes to that of a format.
        half = value // 2 if self.least and value % 1 else value / 2
        return half if value >= 2 * self.least else None


@dataclass(frozen=True)
class Trade:
    """One parameter doubled and another halved, which keeps the number of devices. It names them by their keys."""

    key: str
    doubled: str
    halved: str
    limit: str | None = None
    """The parameter that the doubled one may not pass."""


class Role(Enum):
    KNOB = "knob"
    """One of the few inputs that people turn."""
    INPUT = "input"
    DERIVED = "derived"
    """Worked out from the others, or from the model."""


@dataclass(frozen=True)
class BuiltParameter:
    key: str
    """What the builder calls it."""
    name: str
    """What the document calls it."""
    role: Role = Role.DERIVED
    label: str = ""
    """An input's name in plain words."""
    choices: tuple[str, ...] = ()
    lever: Lever | None = None
    shared: bool = False
    """Whether other workloads may follow it too."""
    borrowed: bool = False
    """Whether it was the user's own before the workload came, and so outlives it."""
    built: Fingerprints = field(default_factory=dict)


class Better(Enum):
    HIGHER = "higher"
    LOWER = "lower"


@dataclass(frozen=True)
class BuiltFact:
    kind: str
    """What the builder calls it."""
    key: str
    """Of its row on Summary, and in JSON."""
    unit: str = ""
    headline: bool = False
    """Whether it is one of the few figures that answer the workload's usual question."""
    better: Better | None = None
    built: Fingerprints = field(default_factory=dict)


@dataclass(frozen=True)
class BuiltRow:
    key: str
    """What the builder calls it. With `phase`, it finds the same kernel in another build."""
    part: str = ""
    """Which of the workload's groups it is in."""
    phase: str = ""
    built: Fingerprints = field(default_factory=dict)


@dataclass(frozen=True)
class SavedModel:
    """A full copy of a model's shape, so that the workload can be changed when the model's file is gone."""

    fields: Mapping[str, str | float | bool | tuple[str, ...]]
    layers: tuple[Mapping[str, str | float], ...] = ()
    """Those of a convolutional network."""


@dataclass(frozen=True)
class Workload:
    kind: str
    """Its builder's."""
    name: str
    prefix: str = ""
    """Before the names and keys that it adds to the document."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """The options that decided its rows. The other options are parameters, and their cells hold their values."""
    model: SavedModel | None = None
    """None where the builder takes none, and where a file of format 1 does not tell which it was."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """For each part, what its rows have in the Group column."""
    rows: tuple[BuiltRow, ...] = ()
    parameters: tuple[BuiltParameter, ...] = ()
    facts: tuple[BuiltFact, ...] = ()
    trades: tuple[Trade, ...] = ()
    devices: str | None = None
    """The key of the parameter that counts its pool of devices. With none, it runs on one device."""
    questions: tuple[SearchSetup, ...] = ()
    """Its usual searches. They name parameters by their keys, and facts by their kinds."""

    def __post_init__(self) -> None:
        if any(row.part not in self.groups for row in self.rows):
            raise ValueError("one of its kernels is in none of its groups")
        for keys in ([each.key for each in self.parameters], [each.kind for each in self.facts]):
            if len(set(keys)) < len(keys):
                raise ValueError("it has a parameter or a fact twice")

    def name_of(self, key: str | None) -> str | None:
        """What the document calls the parameter that the builder calls `key`."""
        return next((each.name for each in self.parameters if each.key == key), None)

    def key_of(self, kind: str) -> str | None:
        """The key on Summary of the fact that the builder calls `kind`."""
        return next((each.key for each in self.facts if each.kind == kind), None)

    def with_names(self, names: Mapping[str, str]) -> "Workload":
        """With parameters renamed as `formula.rewrite.renamed` does it. One that becomes `#REF!` was deleted."""
        renamed = (replace(each, name=names.get(each.name.lower(), each.name)) for each in self.parameters)
        parameters = tuple(each for each in renamed if each.name != "#REF!")
        return self if parameters == self.parameters else replace(self, parameters=parameters)

    def with_prefix(self, prefix: str) -> "Workload":
        """With `prefix` before the keys of its facts."""
        return replace(self, prefix=prefix, facts=tuple(replace(each, key=prefix + each.kind) for each in self.facts))


def keys_of(workloads: Iterable[Workload], kind: str) -> list[str]:
    """The Summary's keys for one kind of fact. A row that no workload made is of the kind that its key says."""
    return list(dict.fromkeys([*(key for each in workloads if (key := each.key_of(kind))), kind]))


def fit_in_memory(workloads: Iterable[Workload], facts: Mapping[str, object]) -> bool:
    """False where any workload is known not to fit, by the `facts` of a snapshot."""
    return not any(facts.get(key) is False for key in keys_of(workloads, FITS))
