"""A table of kernels, by column. Nothing here depends on a machine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roofline_gui.core.collectives import OPERATIONS, find_operation
from roofline_gui.core.kinds import KINDS, LAUNCHES, find_kind, find_launch
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.precision import PRECISIONS, find_precision

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.int8]
Texts = NDArray[np.object_]
Rows = NDArray[np.intp]

UNSET = -1
UNKNOWN = -2
_NOT_GIVEN: Codes = np.empty(0, np.int8)


def encode(texts: Texts, names: Sequence[str], find: Callable[[str], str | None]) -> Codes:
    """Each text's index in `names`: `UNSET` where it is blank, `UNKNOWN` where `find` does not know it."""
    items = texts.tolist()
    known = {text: names.index(name) if (name := find(text)) else UNKNOWN for text in set(items)} | {"": UNSET}
    return np.fromiter(map(known.__getitem__, items), np.int8, len(items))


@dataclass(frozen=True, eq=False)
class Kernels:
    """Figures are per launch and per device, in FLOP, bytes and seconds. NaN is blank, which is not zero.

    A negative or infinite figure makes its row invalid; readers use infinity for what they could not read.
    """

    name: Texts
    group: Texts
    count: Floats
    precision: Codes
    """Indexes `PRECISIONS`; `UNSET` takes the document's."""
    flops: Floats
    bytes: Mapping[str, Floats]
    """By role."""
    measured_time: Floats
    performance: Floats
    """A measured FLOP/s, for rows that have no counts to work it out from."""
    operation: Codes
    """Indexes `OPERATIONS` in a collective's row."""
    payload: Floats
    devices: Floats
    stride: Floats
    undercounted: Mask
    """Rows whose FLOPs are known to be too few."""
    intensity: Mapping[str, Floats] = field(default_factory=dict)
    """Stated FLOP per byte, by role. It is used only where FLOPs or bytes are missing."""
    kind: Codes = field(default_factory=lambda: _NOT_GIVEN)
    """Indexes `KINDS`, for the expected time."""
    launch: Codes = field(default_factory=lambda: _NOT_GIVEN)
    """Indexes `LAUNCHES`; `UNSET` where the row has a launch of its own and is waited for."""

    def __post_init__(self) -> None:
        for key in ("kind", "launch"):
            if getattr(self, key) is _NOT_GIVEN:
                object.__setattr__(self, key, np.broadcast_to(np.int8(UNSET), len(self)))

    @classmethod
    def of(
        cls,
        flops: ArrayLike | None = None,
        bytes: ArrayLike | Mapping[str, ArrayLike] | None = None,
        *,
        intensity: ArrayLike | Mapping[str, ArrayLike] | None = None,
        **others: Any,
    ) -> "Kernels":
        """Kernels from numbers or sequences, which are broadcast together. None is blank.

        `bytes` and `intensity` are the memory tier's, or a mapping by role. The other keywords are this class's
        fields, with `precision`, `operation`, `kind` and `launch` as text.
        """
        tiers = {"bytes": _by_role(bytes), "intensity": _by_role(intensity)}
        given = [flops, *others.values(), *tiers["bytes"].values(), *tiers["intensity"].values()]
        shape = np.broadcast_shapes((1,), *(np.shape(np.asarray(value)) for value in given))

        def numbers(value: Any) -> Floats:
            return np.broadcast_to(np.asarray(value, np.float64), shape)

        def texts(key: str) -> Texts:
            value = np.asarray(others.pop(key, ""), object)
            return np.broadcast_to(np.where(np.equal(value, np.array(None)), "", value).astype(object), shape)

        for key, names, find in (("kind", KINDS, find_kind), ("launch", LAUNCHES, find_launch)):
            if key in others:
                others[key] = encode(texts(key), names, find)
        for key in ("count", "measured_time", "performance", "payload", "devices", "stride"):
            others[key] = numbers(others.get(key))
        return cls(
            name=texts("name"),
            group=texts("group"),
            precision=encode(texts("precision"), PRECISIONS, find_precision),
            operation=encode(texts("operation"), OPERATIONS, find_operation),
            undercounted=np.broadcast_to(np.asarray(others.pop("undercounted", False), bool), shape),
            flops=numbers(flops),
            bytes={role: numbers(value) for role, value in tiers["bytes"].items()},
            intensity={role: numbers(value) for role, value in tiers["intensity"].items()},
            **others,
        )

    def __len__(self) -> int:
        return len(self.flops)

    def take(self, rows: Rows | Sequence[int] | slice) -> "Kernels":
        index = rows if isinstance(rows, slice) else np.asarray(rows, np.intp)
        columns: dict[str, Any] = {column.name: getattr(self, column.name) for column in fields(self)}
        for key, value in columns.items():
            columns[key] = {r: v[index] for r, v in value.items()} if isinstance(value, Mapping) else value[index]
        return Kernels(**columns)

    def numbers(self) -> Iterator[tuple[str, Floats]]:
        """Each column of figures with its key: `flops`, `bytes.memory`, `time`, `intensity.l2` and so on."""
        yield "flops", self.flops
        yield from ((f"bytes.{role}", column) for role, column in self.bytes.items())
        yield "time", self.measured_time
        yield from ((f"intensity.{role}", column) for role, column in self.intensity.items())
        yield from ((key, getattr(self, key)) for key in ("performance", "payload", "devices", "stride", "count"))

    @cached_property
    def launches(self) -> Floats:
        return np.where(np.isnan(self.count), 1.0, self.count)

    @cached_property
    def collective(self) -> Mask:
        return self.operation >= 0

    @cached_property
    def invalid(self) -> Mask:
        invalid: Mask = (self.precision == UNKNOWN) | (self.operation == UNKNOWN)
        for key, column in self.numbers():
            invalid |= out_of_range(key, column)
        return invalid

    @cached_property
    def empty(self) -> Mask:
        """Rows with no name and no figure, which are only spacing."""
        empty: Mask = (self.operation == UNSET) & ~self.invalid
        for _, column in self.numbers():
            empty &= np.isnan(column)
        empty[empty] = self.name[empty] == ""
        return empty

    @cached_property
    def any_measured(self) -> bool:
        return bool(not np.isnan(self.measured_time).all() or not np.isnan(self.performance).all())


def out_of_range(key: str, column: Floats) -> Mask:
    bad: Mask = (column < 0) | np.isinf(column)
    return bad | (column < 1) | (column > np.floor(column)) if key in ("devices", "stride") else bad


def _by_role(value: ArrayLike | Mapping[str, ArrayLike] | None) -> Mapping[str, ArrayLike]:
    return {} if value is None else value if isinstance(value, Mapping) else {MEMORY: value}
