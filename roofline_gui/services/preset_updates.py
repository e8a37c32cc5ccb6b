"""Offering today's presets to a document that holds older copies of them, and taking them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from roofline_gui.core.display import format_quantity
from roofline_gui.core.machine import Machine
from roofline_gui.core.messages import Argument, Message, use
from roofline_gui.core.units import Kind
from roofline_gui.document.machine_edits import activate, replace_preset
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import State
from roofline_gui.document.workloads import FITS, keys_of
from roofline_gui.formats.preset_copies import EXPECTED, Difference, differences, preset_now

_DECLINED = "declined_presets"


class Update(NamedTuple):
    """For one column of the Machines sheet."""

    column: int
    preset: Machine
    differences: tuple[Difference, ...]


def _copies(state: State) -> Iterator[Update]:
    for column, scenario in enumerate(state.machines):
        if (preset := preset_now(scenario.base)) and replace(preset, id=scenario.base.id) != scenario.base:
            yield Update(column, preset, tuple(differences(scenario.base, preset)))


def available(state: State) -> list[Update]:
    return [update for update in _copies(state) if update.differences]


def _digest(preset: Machine) -> str:
    return hashlib.sha256(repr((preset.id, preset.topology, preset.figures())).encode()).hexdigest()[:12]


def offered(state: State) -> list[Update]:
    """Those that the user has not turned down. A later correction of the same preset is offered again."""
    declined = state.settings.get(_DECLINED)
    return [each for each in available(state) if not (isinstance(declined, list) and _digest(each.preset) in declined)]


def declined(state: State) -> State:
    return state.with_setting(_DECLINED, sorted({_digest(update.preset) for update in available(state)}))


def updated(state: State, only: Sequence[Machine] | None = None) -> State:
    """With today's version of every preset, or `only` of these. What was typed over a column stays.

    All copies of one preset go together, so that a what-if still differs from its original in one thing.
    """
    for column, preset, _ in list(_copies(state)):
        if only is None or preset in only:
            state = replace_preset(state, column, preset)
    return state


def own_copy(state: State, machine: Machine) -> Machine:
    """The document's older copy of `machine`, where it has one."""
    return next((state.machines[each.column].base for each in _copies(state) if each.preset == machine), machine)


def figure_changes(state: State, update: Update) -> list[tuple[str, str, str]]:
    """Each figure's title, and its value before and after the update."""
    typed = state.machines[update.column].cells
    return [(title, old, new + " (your cell stays)" * (key in typed)) for key, title, old, new in update.differences]


def _outcome(snapshot: Snapshot) -> dict[str, str]:
    totals = snapshot.totals_of(snapshot.calculator) if snapshot.on_calculator else snapshot.totals
    times = {"Time at best": totals.time, "Expected time": totals.expected_time}
    outcome = {title: format_quantity(time, Kind.TIME) or "none" for title, time in times.items()}
    if totals.expected_time > 0 and not (snapshot.kernels.kind > 0).any():
        outcome["Expected time"] += " (rough: no row has a kind)"
    if totals.cannot_run:
        outcome["Time at best"] = "cannot run"
    facts = snapshot.facts()
    if fits := [fit for key in keys_of(snapshot.state.workloads, FITS) if isinstance(fit := facts.get(key), bool)]:
        outcome["Fits in memory"] = "yes" if all(fits) else "no"
    return outcome


def effects(state: State, column: int, before: Snapshot | None = None) -> list[tuple[str, str, str]]:
    """The document's times and fit on one machine: each one's title, and its value before and after the update."""
    evaluate, state = Recalculator().evaluate, activate(state, column)
    old, new = _outcome(before or evaluate(state)), _outcome(evaluate(updated(state)))
    rows = [(title, old.get(title, "not known"), new.get(title, "not known")) for title in old | new]
    return [row for row in rows if row[1:] != ("none", "none")]


def _changes(rows: Iterable[tuple[str, str, str]]) -> str:
    return "; ".join(
        f"{title[0].lower() + title[1:] if title[1].islower() else title} "
        + (f"stays {before}" if before == after else f"{before} → {after}")
        for title, before, after in rows
    )


def headline(updates: Sequence[Update]) -> str:
    names = list(dict.fromkeys(update.preset.name for update in updates))
    subject = f"The {names[0]} preset has" if len(names) == 1 else f"{len(names)} of this document's presets have"
    gains = any(each.key == EXPECTED and each.before == "none" for update in updates for each in update.differences)
    return f"{subject} newer figures{', which add an expected time' * gains}."


def warnings(state: State, snapshot: Snapshot | None = None) -> list[str]:
    """One for each preset on offer. With `snapshot`, the active machine's says what it does to the results."""
    found: dict[str, str] = {}
    for update in sorted(offered(state), key=lambda update: update.column != state.active):
        if (name := update.preset.name) not in found:
            text = f"This document keeps an older copy of the {name} preset. Today's differs: "
            text += f"{_changes(figure_changes(state, update))}."
            if snapshot and update.column == state.active and (rows := effects(state, state.active, snapshot)):
                text += f" With it: {_changes(rows)}."
            found[name] = Message(text, use("To take it", Argument("update_presets", True)))
    return list(found.values())


def taken(before: State, after: State) -> list[str]:
    """A sentence for each preset whose older copy in `before` is up to date in `after`."""
    now, found = {scenario.base.id: scenario.base for scenario in after.machines}, dict[str, str]()
    for update in available(before):
        id, name = before.machines[update.column].base.id, update.preset.name
        if now.get(id) == replace(update.preset, id=id):
            changes = _changes(figure_changes(before, update))
            found.setdefault(name, f"{name} now has today's preset figures: {changes}.")
    return list(found.values())
