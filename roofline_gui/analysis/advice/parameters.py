"""Gains that come from changing a parameter on which the kernels' formulas depend."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from roofline_gui.analysis.advice.data import WORTHWHILE, Edit, Remedy
from roofline_gui.analysis.advice.precedents import Precedents
from roofline_gui.core.display import general
from roofline_gui.core.machine import MEMORY
from roofline_gui.document.cells import Cell
from roofline_gui.document.edits import set_parameter
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS
from roofline_gui.formula.parse import Formula

Setting = float | str

_MAX_DOUBLINGS = 14
_MAX_RESULTS_READ = 5_000
"""Whether the model fits in memory is a formula over results, which is skipped where it would read more than this."""


class Lever(NamedTuple):
    """A kind of parameter that is a choice of how to run the work, and not part of the work itself."""

    name: str
    """A pattern. A builder's prefix, or a number that tells two apart, may go with it."""
    step: Callable[[Setting], Setting | None]
    means: tuple[str, ...] = ()
    """The examples in conditional remedies that it makes needless."""


def _doubled(value: Setting) -> Setting | None:
    return value * 2 if isinstance(value, float) and value > 0 else None


def _halved_to(least: float) -> Callable[[Setting], Setting | None]:
    return lambda value: value / 2 if isinstance(value, float) and value >= 2 * least else None


def _switched(choices: Mapping[str, str]) -> Callable[[Setting], Setting | None]:
    return lambda value: choices.get(str(value).lower())


_NARROWING = ("quantisation", "KV-cache compression")
_BATCH = Lever("batch(_?size)?", _doubled, ("batch",))
_TENSOR_PARALLEL = Lever("tp", _doubled)
_LEVERS = (
    Lever("micro_?batch(_?size)?", _doubled),
    _BATCH,
    Lever("grad(ient)?_bits", _halved_to(8), ("a narrower gradient type",)),
    Lever("index_bits", _halved_to(32)),
    Lever("bits", _halved_to(4), _NARROWING),
    Lever("bytes_per_(element|weight|value|param(eter)?)", _halved_to(0.5), _NARROWING),
    Lever("(tile|block)(_size|_[mnk])?", _doubled),
    Lever("attention", _switched({"standard": "fused"})),
    Lever("recompute", _switched({"full": "selective", "selective": "none"})),
    _TENSOR_PARALLEL,
)


class Outcome(NamedTuple):
    gain: float
    """NaN where there is none to report."""
    work: float = 1.0
    remarks: tuple[str, ...] = ()
    still_bound: bool = False
    """Whether the subject is one kernel that the same tier still binds."""


class Trial(NamedTuple):
    after: Snapshot
    whole: bool
    """Whether every row in it was evaluated."""
    parameter: str
    work: float
    """The factor on the work of the kernels that read that parameter."""


Judge = Callable[[Trial], Outcome]


class ParameterTrials:
    def __init__(self, snapshot: Snapshot, precedents: Precedents) -> None:
        self._snapshot, self._precedents = snapshot, precedents
        sheet = snapshot.book.parameters
        cells = {name: sheet.table["value"][row - 1] for name, row in sheet.defined.items()}
        values = {name: snapshot.named(name) for name, cell in cells.items() if _is_choice(cell)}
        self._values: dict[str, Setting] = {name: v for name, v in values.items() if isinstance(v, float | str)}
        self._used = [name for name in self._values if name.lower() in precedents.parameters]
        levers = levers_among(cells)
        self._levers = {name: levers[name] for name in self._used if name in levers}

    @property
    def means(self) -> set[str]:
        usable = (lever for name, lever in self._levers.items() if lever.step(self._values[name]))
        return {means for lever in usable for means in lever.means}

    def __bool__(self) -> bool:
        return bool(self._levers) or "dp" in map(str.lower, self._used)

    def run(self, judge: Judge, recalculator: Recalculator) -> Iterator[Remedy | None]:
        """Yields after each evaluation: a remedy, or None where that one only narrowed a search."""
        state = self._precedents.trial_state()
        whole = state is self._snapshot.state
        fitted = self._snapshot.facts().get("fits")

        def attempt(key: str, changes: Mapping[str, Setting], words: str, work: float = 1.0) -> tuple[Remedy, Outcome]:
            changed = state
            for name, value in changes.items():
                changed = set_parameter(changed, name, value)
            after = recalculator.start(changed)
            outcome = judge(Trial(after, whole, next(iter(changes)), work))
            remarks = outcome.remarks
            if whole and fitted is not None and recalculator.results_read <= _MAX_RESULTS_READ:
                recalculator.finish()
                if after.facts().get("fits") is False:
                    remarks = (*remarks, "does not fit in memory")
            steps = " and ".join(f"{name} {_shown(self._values[name])} → {_shown(v)}" for name, v in changes.items())
            edits = tuple(Edit("parameter", name, value=value) for name, value in changes.items())
            words += "" if work == 1 else ", in throughput" if outcome.work == work else ", in FLOP/s of all kernels"
            return Remedy(
                key,
                steps + self._whose(next(iter(changes))) + words,
                edits,
                outcome.gain,
                outcome.work,
                remarks=remarks,
            ), outcome

        for name, lever in self._levers.items():
            value = lever.step(self._values[name])
            if value is None:
                continue
            if lever is _BATCH:
                yield from _batches(name, float(self._values[name]), attempt)
            else:
                words = ", on twice the devices" if lever is _TENSOR_PARALLEL else ""
                yield attempt(f"parameter.{name}", {name: value}, words)[0]
        for key, changes in self._layouts():
            yield attempt(key, changes, ", on the same devices")[0]

    def _whose(self, name: str) -> str:
        """Names the workload of a parameter that has a prefix, or that only one of several reads."""
        workloads, groups = built_workloads(self._snapshot), self._snapshot.kernels.group
        owner = _owner_of_parameter(workloads, name)
        if owner is None and len(workloads) > 1:
            every = {groups[at.row - 1] for at in self._precedents.cells if at.sheet == KERNELS}
            readers = _owners_of_groups(workloads, {groups[row] for row in self._precedents.rows_reading(name)})
            owner = readers.pop() if len(readers) == 1 < len(_owners_of_groups(workloads, every)) else None
        return f" for {owner}" if owner else ""

    def _layouts(self) -> Iterator[tuple[str, dict[str, Setting]]]:
        """Trades between tensor and data parallelism."""
        names = {name.lower(): name for name in self._values}
        tp, dp, batch = (self._values.get(names.get(key, "")) for key in ("tp", "dp", "batch"))
        if isinstance(tp, float) and isinstance(dp, float) and {names["tp"], names["dp"]} & set(self._used):
            if dp % 2 == 0:
                yield "layout.more_tp", {names["tp"]: tp * 2, names["dp"]: dp / 2}
            if tp % 2 == 0 and not (isinstance(batch, float) and batch < dp * 2):
                yield "layout.more_dp", {names["tp"]: tp / 2, names["dp"]: dp * 2}


def built_workloads(snapshot: Snapshot) -> dict[str, str]:
    """Each one's name, by the prefix of its parameters and summary keys. Its rows' groups start with that name."""
    table = snapshot.state.summary
    lines = ((table["key"][row], table["label"][row]) for row in range(len(table)))
    return {
        key.removesuffix("status"): label
        for key, label in lines
        if isinstance(key, str) and isinstance(label, str) and key.endswith("status")
    }


def _owner_of_parameter(workloads: Mapping[str, str], name: str) -> str | None:
    """None where the name has no prefix: it may then be shared."""
    return next((label for prefix, label in workloads.items() if prefix and name.startswith(prefix)), None)


def _owners_of_groups(workloads: Mapping[str, str], groups: Collection[str]) -> set[str | None]:
    """None stands for the groups that no builder made."""
    return {
        max((label for label in workloads.values() if f"{group} ".startswith(f"{label} ")), key=len, default=None)
        for group in groups
    }


def _is_choice(cell: Cell) -> bool:
    """A formula is not for typing over, unless it is only a default, as `=act_bits` is."""
    return not isinstance(cell, Formula) or [*cell.names()] == [cell.text[1:].lower()]


def without_needless(remedies: Collection[Remedy]) -> list[Remedy]:
    """Where halving weights or a KV cache gains over 4/3 they are most of the bytes, which fusion cannot halve."""
    stored = any(each.gain > 4 / 3 and re.match(r"parameter\..*(weight|kv)", each.key, re.I) for each in remedies)
    return [each for each in remedies if not (stored and each.key == f"bytes.{MEMORY}")]


def levers_among(names: Collection[str]) -> dict[str, Lever]:
    """The rows of a GEMM, an `m` that has an `n` and a `k` beside it, are its batch."""
    sides = {
        name for name in names if re.fullmatch(r"(\w+_)?m", name) and {name[:-1] + "n", name[:-1] + "k"} <= {*names}
    }
    found = {name: _lever_for(name) or (_BATCH if name in sides else None) for name in names}
    return {name: lever for name, lever in found.items() if lever}


@lru_cache(maxsize=1024)
def _lever_for(name: str) -> Lever | None:
    return next((each for each in _LEVERS if re.fullmatch(rf"(\w+_)?({each.name})(_\d+)?", name, re.I)), None)


def _batches(
    name: str, batch: float, attempt: Callable[[str, Mapping[str, Setting], str, float], tuple[Remedy, Outcome]]
) -> Iterator[Remedy | None]:
    """Twice the batch, and then the first doubling at which another roof takes over, if there is one."""
    remedy, outcome = attempt(f"parameter.{name}", {name: batch * 2}, "", 2.0)
    yield remedy
    earlier = 1.0
    for doublings in range(2, _MAX_DOUBLINGS + 1):
        if not (outcome.still_bound and WORTHWHILE * earlier <= outcome.gain < math.inf):
            return
        earlier, work = outcome.gain, 2.0**doublings
        remedy, outcome = attempt(f"parameter.{name}.roof", {name: batch * work}, "", work)
        yield None if outcome.still_bound else remedy


def _shown(value: Setting) -> str:
    return general(value) if isinstance(value, float) else value
