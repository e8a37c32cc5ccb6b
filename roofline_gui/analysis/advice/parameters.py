"""Gains that come from changing a parameter on which the kernels' formulas depend."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from roofline_gui.analysis.advice.data import WORTHWHILE, Edit, Remedy
from roofline_gui.analysis.advice.levers import levers_of, trades_of
from roofline_gui.analysis.advice.precedents import Precedents
from roofline_gui.core.display import general
from roofline_gui.core.machine import MEMORY
from roofline_gui.document.built.places import title_of
from roofline_gui.document.cells import Cell
from roofline_gui.document.edits import set_parameter
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.workloads import FITS, Grows, Workload, keys_of
from roofline_gui.formula.parse import Formula

Setting = float | str

_MAX_DOUBLINGS = 14
_MAX_RESULTS_READ = 5_000
"""Whether the model fits in memory is a formula over results, which is skipped where it would read more than this."""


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
        levers = levers_of(snapshot.book)
        self._levers = {name: levers[name] for name in self._used if name in levers}
        self._trades = [each for each in trades_of(snapshot.book) if {each.doubled, each.halved} & {*self._used}]

    @property
    def means(self) -> set[str]:
        usable = (lever for name, lever in self._levers.items() if lever.turned(self._values[name]))
        return {means for lever in usable for means in lever.means}

    def __bool__(self) -> bool:
        return bool(self._levers or self._trades)

    def run(self, judge: Judge, recalculator: Recalculator) -> Iterator[Remedy | None]:
        """Yields after each evaluation: a remedy, or None where that one only narrowed a search."""
        state = self._precedents.trial_state()
        whole = state is self._snapshot.state
        facts = self._snapshot.facts()
        fitted = {key: facts[key] for key in keys_of(state.workloads, FITS) if facts.get(key) is not None}

        def attempt(key: str, changes: Mapping[str, Setting], words: str, work: float = 1.0) -> tuple[Remedy, Outcome]:
            changed = state
            for name, value in changes.items():
                changed = set_parameter(changed, name, value)
            after = recalculator.start(changed)
            outcome = judge(Trial(after, whole, next(iter(changes)), work))
            remarks = outcome.remarks
            if whole and fitted and recalculator.results_read <= _MAX_RESULTS_READ:
                recalculator.finish()
                if self._spoils_fit(changes, fitted, after.facts()):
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
            value = lever.turned(self._values[name])
            if value is None:
                continue
            if lever.grows is Grows.WORK:
                yield from _batches(name, float(self._values[name]), attempt)
            else:
                words = ", on twice the devices" if lever.grows is Grows.DEVICES else ""
                yield attempt(f"parameter.{name}", {name: value}, words)[0]
        for key, changes in self._layouts():
            yield attempt(key, changes, ", on the same devices")[0]

    def without_needless(self, remedies: Collection[Remedy]) -> list[Remedy]:
        """Where halving weights or a KV cache gains over 4/3 they are most of the bytes, which fusion cannot halve."""
        keys = {f"parameter.{name}" for name, lever in self._levers.items() if lever.stored}
        stored = any(each.gain > 4 / 3 and each.key in keys for each in remedies)
        return [each for each in remedies if not (stored and each.key == f"bytes.{MEMORY}")]

    def _owners(self, name: str) -> list[Workload]:
        workloads = self._snapshot.state.workloads
        return [each for each in workloads if any(p.name.lower() == name.lower() for p in each.parameters)]

    def _spoils_fit(self, names: Collection[str], before: Mapping[str, object], after: Mapping[str, object]) -> bool:
        """A workload that did not fit before counts only against a change to its own parameters."""
        concerned = [owner for name in names for owner in self._owners(name)]
        others = {each.key_of(FITS) for each in self._snapshot.state.workloads if each not in concerned}
        return any(after.get(key) is False and (fitted or key not in others) for key, fitted in before.items())

    def _whose(self, name: str) -> str:
        """Among several workloads, names the one that has the parameter to itself."""
        state, owners = self._snapshot.state, self._owners(name)
        return f" for {title_of(state, owners[0])}" if len(owners) == 1 < len(state.workloads) else ""

    def _layouts(self) -> Iterator[tuple[str, dict[str, Setting]]]:
        for trade in self._trades:
            more, fewer = self._values.get(trade.doubled), self._values.get(trade.halved)
            limit = self._snapshot.named(trade.limit) if trade.limit else None
            if not (isinstance(more, float) and isinstance(fewer, float)) or fewer % 2:
                continue
            if not (isinstance(limit, float) and limit < more * 2):
                changes: dict[str, Setting] = {trade.doubled: more * 2, trade.halved: fewer / 2}
                yield f"layout.{trade.key}", {name: changes[name] for name in self._values if name in changes}


def _is_choice(cell: Cell) -> bool:
    """A formula is not for typing over, unless it is only a default, as `=act_bits` is."""
    return not isinstance(cell, Formula) or [*cell.names()] == [cell.text[1:].lower()]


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
