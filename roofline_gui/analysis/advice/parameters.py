"""Gains that come from changing a parameter on which the kernels' formulas depend."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from roofline_gui.analysis.advice.data import WORTHWHILE, Edit, Remedy, duration
from roofline_gui.analysis.advice.levers import levers_of, trades_of
from roofline_gui.analysis.advice.precedents import Precedents
from roofline_gui.analysis.advice.remedies import ACCURACY, IN_THROUGHPUT
from roofline_gui.core.display import general, significant
from roofline_gui.core.machine import MEMORY
from roofline_gui.document.built.places import title_of
from roofline_gui.document.cells import Cell
from roofline_gui.document.edits import set_parameter
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.workloads import FITS, Grows, Turn, Workload, keys_of
from roofline_gui.formula.parse import Formula

Setting = float | str
Facts = Mapping[str, object]

_FIRST_TOKEN = "time_to_first_token"
_MAX_DOUBLINGS = 14
_MAX_RESULTS_READ = 5_000
"""Whether the model fits in memory is a formula over results, which is skipped where it would read more than this."""


class Outcome(NamedTuple):
    gain: float
    """NaN where there is none to report."""
    expected_gain: float = math.nan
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

        def attempt(key: str, changes: Mapping[str, Setting], work: float = 1.0) -> tuple[Remedy, Outcome]:
            changed, first = state, next(iter(changes))
            for name, value in changes.items():
                changed = set_parameter(changed, name, value)
            after = recalculator.start(changed)
            outcome = judge(Trial(after, whole, first, work))
            remarks = list(outcome.remarks)
            if whole and (fitted or self._owners(first)) and recalculator.results_read <= _MAX_RESULTS_READ:
                recalculator.finish()
                then = after.facts()
                remarks += [*self._for_each_user(first, then), *self._fit(changes, fitted, then)]
            if work != 1:
                remarks.append(IN_THROUGHPUT if outcome.work == work else "The gain is in the FLOP/s of all kernels.")
            steps = ", ".join(self._step(name, value) for name, value in changes.items())
            return Remedy(
                key,
                steps + self._whose(first),
                tuple(Edit("parameter", name, value=value) for name, value in changes.items()),
                outcome.gain,
                outcome.work,
                remarks=tuple(remarks),
                expected_gain=outcome.expected_gain,
            ), outcome

        for name, lever in self._levers.items():
            value = lever.turned(self._values[name])
            if value is None:
                continue
            if lever.grows is Grows.WORK:
                yield from _batches(name, float(self._values[name]), attempt)
                continue
            remedy, _ = attempt(f"parameter.{name}", {name: value})
            narrower = (ACCURACY,) * (lever.turn is Turn.HALVE and bool(lever.means))
            devices = 2.0 if lever.grows is Grows.DEVICES else 1.0
            yield replace(remedy, remarks=remedy.remarks + narrower, devices=devices)
        for key, changes in self._layouts():
            remedy, _ = attempt(key, changes)
            yield replace(remedy, remarks=("It takes the same devices.", *remedy.remarks))
        for name, share in self._offloads(facts):
            remedy, _ = attempt(f"parameter.{name}", {name: share})
            yield replace(remedy, remarks=("That share stays in host memory.", *remedy.remarks), makes_room=True)

    def without_needless(self, remedies: Collection[Remedy]) -> list[Remedy]:
        """Where halving weights or a KV cache gains over 4/3 they are most of the bytes, which fusion cannot halve."""
        keys = {f"parameter.{name}" for name, lever in self._levers.items() if lever.stored}
        stored = any(each.gain > 4 / 3 and each.key in keys for each in remedies)
        return [each for each in remedies if not (stored and each.key == f"bytes.{MEMORY}")]

    def _owners(self, name: str) -> list[Workload]:
        """The workloads that have the parameter, and with them those that a formula ties to it."""
        workloads, kernels = self._snapshot.state.workloads, self._snapshot.kernels
        owners = [each for each in workloads if any(p.name.lower() == name.lower() for p in each.parameters)]
        if not 0 < len(owners) < len(workloads):
            return owners
        groups = {kernels.group[row] for row in self._precedents.rows_reading(name)}
        return [each for each in workloads if each in owners or not groups.isdisjoint(each.groups.values())]

    def _step(self, name: str, value: Setting) -> str:
        """`Batch 32 → 64`. A parameter of the user's own goes by its name."""
        labels = (p.label for each in self._owners(name) for p in each.parameters if p.name.lower() == name.lower())
        label, in_bits, _ = (next(labels, "") or name).partition(" in bits")
        return f"{label} {_shown(self._values[name])} → {_shown(value)}{' bits' * bool(in_bits)}"

    def _for_each_user(self, name: str, facts: Facts) -> Iterator[str]:
        """What a user of a served model would see, where the parameter is that of only one."""
        served = [each for each in self._owners(name) if each.key_of("time_per_token") or each.key_of(_FIRST_TOKEN)]
        if len(served) == 1:
            kind = "time_per_token" if served[0].key_of("time_per_token") else _FIRST_TOKEN
            for key, basis in ((f"expected_{kind}", ""), (kind, " at best")):
                if isinstance(time := facts.get(served[0].key_of(key) or ""), float) and time > 0:
                    rate = f"Each user gets {significant(1 / time)} tokens/s{basis}."
                    yield f"The first token takes {duration(time)}{basis}." if kind == _FIRST_TOKEN else rate
                    return

    def _fit(self, names: Collection[str], before: Facts, after: Facts) -> Iterator[str]:
        """A workload that did not fit before counts only against a change to its own parameters."""
        concerned = [owner for name in names for owner in self._owners(name)]
        others = {each.key_of(FITS) for each in self._snapshot.state.workloads if each not in concerned}
        judged = {key: fitted for key, fitted in before.items() if fitted or key not in others}
        if any(after.get(key) is False for key in judged):
            yield "It does not fit in memory."
        elif judged and all(after.get(key) is True for key in judged):
            yield "It still fits." if all(judged.values()) else "It then fits in memory."

    def _whose(self, name: str) -> str:
        """Among several workloads, names the one that has the parameter to itself."""
        state, owners = self._snapshot.state, self._owners(name)
        return f" for {title_of(state, owners[0])}" if len(owners) == 1 < len(state.workloads) else ""

    def _offloads(self, facts: Facts) -> Iterator[tuple[str, float]]:
        """For each workload that is too large for its one device, the least share to leave in host memory."""
        for each in self._snapshot.state.workloads:
            name, share = each.name_of("offload"), facts.get(each.key_of("least_offload") or "")
            if name in self._used and isinstance(share, float) and facts.get(each.key_of(FITS) or "") is False:
                pool = each.name_of(each.devices)
                if name and pool and self._snapshot.book.parameters.row_of(pool) and self._snapshot.named(pool) == 1:
                    yield name, round(share, 2)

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
    name: str, batch: float, attempt: Callable[[str, Mapping[str, Setting], float], tuple[Remedy, Outcome]]
) -> Iterator[Remedy | None]:
    """Twice the batch, and then the first doubling at which another roof takes over, if there is one."""
    remedy, outcome = attempt(f"parameter.{name}", {name: batch * 2}, 2.0)
    yield remedy
    earlier = 1.0
    for doublings in range(2, _MAX_DOUBLINGS + 1):
        if not (outcome.still_bound and WORTHWHILE * earlier <= outcome.gain < math.inf):
            return
        earlier, work = outcome.gain, 2.0**doublings
        remedy, outcome = attempt(f"parameter.{name}.roof", {name: batch * work}, work)
        yield None if outcome.still_bound else remedy


def _shown(value: Setting) -> str:
    return general(value) if isinstance(value, float) else value
