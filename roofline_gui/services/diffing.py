"""Two runs side by side: putting one before another, pairing their kernels, and what has changed."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

import numpy as np

from roofline_gui.analysis.runs import changes
from roofline_gui.analysis.runs.likeness import likely_pairs
from roofline_gui.analysis.runs.tables import kernel_texts, lines_of, run_grid
from roofline_gui.core import explain
from roofline_gui.core.display import counted, general, listed, significant
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import EXAMPLE_MACHINE
from roofline_gui.core.messages import Argument, Message, use
from roofline_gui.document.history import edits
from roofline_gui.document.history.diff import Diff, at
from roofline_gui.document.history.sides import Basis, Side
from roofline_gui.document.machine_edits import pick_measured_machine
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.formats.json_report import Json, finite, kernels_json, machine_json, total_json
from roofline_gui.formats.plain_text import TextTable
from roofline_gui.services.analyzing import analyze
from roofline_gui.services.findings import Findings, Records, Section
from roofline_gui.services.loading import Loaded

_OFFERED = 5


def named(loaded: Loaded, otherwise: str = "") -> Loaded:
    """With a name for its table's run, which is that of its file."""
    state = edits.with_source(loaded.state, loaded.inputs[0].path) if loaded.inputs else loaded.state
    if otherwise and not (state.run.name or state.earlier_runs):
        state = edits.rename_run(state, None, otherwise)
    return loaded if state is loaded.state else replace(loaded, state=state)


def joined(before: Loaded, after: Loaded) -> Loaded:
    """`after`, with `before` as its latest earlier run. Where only one of them names a machine, both are on that."""
    before, after = named(before, "before"), named(after, "after")
    run, state, notes = edits.as_earlier(before.snapshot), after.state, list[str]()
    if run.name.lower() == state.run.name.lower() and not (state.earlier_runs or before.state.earlier_runs):
        run, state = replace(run, record=replace(run.record, name="before")), edits.rename_run(state, None, "after")
    lacks_machine = edits.as_earlier(after.snapshot).machine is None
    if lacks_machine and run.machine not in (None, EXAMPLE_MACHINE):
        state = replace(pick_measured_machine(state, run.machine), precision=state.precision or run.precision)
        notes.append(f"“{state.run.name}” names no machine, so it is taken to be on that of “{run.name}”.")
    elif run.machine is None and not lacks_machine and after.snapshot.machine != EXAMPLE_MACHINE:
        notes.append(f"“{run.name or 'before'}” names no machine, so it is taken to be on that of the later run.")
    if not state.earlier_runs:
        state = replace(state, earlier_runs=edits.on_known_machine(before.state.earlier_runs, run))
    said = [Message(f"“{run.name or 'before'}”: ", note) for note in before.notes if note not in after.notes]
    return replace(
        after,
        state=edits.add_earlier(state, run),
        notes=(*said, *after.notes, *notes),
        # Saving the result must not replace the earlier document, of which it holds only the runs.
        inputs=(*after.inputs, *(file._replace(is_document=False) for file in before.inputs)),
    )


def _diff_of(loaded: Loaded) -> Diff:
    if (diff := loaded.snapshot.diff) is None:
        if loaded.state.before is not None:
            raise RooflineError("One run is a kernel table and the other only the Calculator's kernel.")
        raise RooflineError("The document has no earlier run to compare with. Give a second file.")
    return diff


def _label(side: Side, name: str) -> str:
    """A kernel may be called by its whole name, its short one, or any part that only it has."""
    labels, wanted = side.labels, name.strip()
    if wanted in labels:
        return wanted
    rows = np.flatnonzero(~side.results.kernels.empty).tolist()
    found = [labels[row] for row in rows if changes.name_in(side, row) == wanted]
    found = found or [labels[row] for row in rows if wanted and wanted.lower() in labels[row].lower()]
    if len(found) == 1:
        return found[0]
    if found:
        some = listed([f"'{each:.80}'" for each in found[:3]], "or")
        raise RooflineError(f"In “{side.name}”, '{name}' fits {len(found):,} kernels. Say which, such as {some}.")
    near = get_close_matches(wanted[:200], [label[:200] for label in labels[:2000]], 1)
    hint = f" Did you mean '{near[0]}'?" if near else ""
    raise RooflineError(f"“{side.name}” has no kernel called '{name}'.{hint}")


def with_pairs(loaded: Loaded, pairs: Mapping[str, str], alike: bool) -> Loaded:
    """`pairs` has, by an earlier kernel's name, what it is called now, or "" to leave it alone."""
    diff = _diff_of(loaded)
    labels = {_label(diff.before, old): new and _label(diff.after, new) for old, new in pairs.items()}
    loaded = loaded.changed(edits.pair(loaded.state, labels)) if labels else loaded
    if alike and (likely := likely_pairs(_diff_of(loaded))):
        loaded = loaded.changed(edits.pair(loaded.state, likely))
    return loaded


def compared_with(loaded: Loaded, name: str | None) -> Loaded:
    """With None, the run that is chosen, or else the latest."""
    state = loaded.state
    if name is None and (state.before is not None or not state.earlier_runs):
        return loaded
    index = len(state.earlier_runs) - 1 if name is None else edits.earlier_called(state, name)
    return loaded.changed(edits.compare_with(state, index))


def _slowdown_percent(diff: Diff) -> float:
    """By how much the total has grown. Where that would not be a fair test, it is refused."""
    if math.isnan(diff.speedup):
        raise RooflineError("The runs have no total time in common, so they cannot be checked for a regression.")
    if diff.basis is not Basis.MEASURED and any(side.has(Basis.MEASURED) for side in (diff.before, diff.after)):
        raise RooflineError("Only one of the runs has measured times, so they cannot be checked for a regression.")
    return round(100 * (diff.totals[1] / diff.totals[0] - 1), 9)


def regression(loaded: Loaded, most_percent: float) -> str | None:
    """Why the later run fails the check, where it does."""
    if not 0 <= most_percent < math.inf:
        raise RooflineError(f"The slowdown that is allowed must be 0% or more, and is {most_percent}.")
    diff = _diff_of(loaded)
    if (grown := _slowdown_percent(diff)) <= most_percent:
        return None
    what = changes.time_title(diff.basis)
    return f"{what} has grown by {significant(grown)}%, and {general(most_percent)}% is allowed."


def diff_findings(loaded: Loaded) -> Findings:
    diff, analysis = _diff_of(loaded), analyze(loaded)
    alike = likely_pairs(diff)

    def warnings(most: int | None) -> list[str]:
        return [*analysis.warnings(most), *_offers(alike)]

    def report(worded: list[str]) -> Json:
        return _json(diff) | {"alike": alike, "warnings": worded}

    sections = partial(_sections, loaded.snapshot, diff)
    return Findings(loaded.snapshot, loaded.inputs, warnings, report, sections, _records(diff), advice=analysis.advice)


def _offers(alike: Mapping[str, str]) -> Iterator[str]:
    if alike:
        some = [f"'{old:.80}' with '{new:.80}'" for old, new in list(alike.items())[:_OFFERED]]
        some += [counted(len(alike) - len(some), "other")] * (len(alike) > len(some))
        text = f"These look alike, and are not paired: {listed(some)}."
        yield Message(text, use("To pair them", Argument("pair_alike", True)))


def _sections(snapshot: Snapshot, diff: Diff, most: int | None) -> Iterator[Section]:
    runs, lines = run_grid(snapshot), lines_of(diff, by_change=True)
    yield TextTable.of(runs.texts(), runs.left)
    *columns, remarks = ([title, *texts] for title, texts in kernel_texts(diff, lines.part(slice(most))).items())
    yield TextTable([*columns, *[remarks] * any(remarks[1:])], (0, len(columns)))
    if most and most < len(lines.saved):
        text = f"These are the {most} of {len(lines.saved):,} kernels that changed the total most."
        yield Message(text, use("To see them all", Argument("all")))


def _run_json(side: Side) -> Json:
    return {
        "name": side.name,
        "source": side.record.source or None,
        "machine": machine_json(side.results.machine),
        "wall_time": finite(side.record.wall_time),
        "idle_time": finite(side.record.idle_time),
    }


def _kernels_by_row(side: Side) -> dict[int, Json]:
    rows = np.flatnonzero(~side.results.kernels.empty).tolist()
    return dict(zip(rows, kernels_json(side.results, partial(explain.problem, side.results)), strict=True))


def _json(diff: Diff) -> Json:
    lines, old, new = lines_of(diff, by_change=False), _kernels_by_row(diff.before), _kernels_by_row(diff.after)
    columns = (each.tolist() for each in (*lines, at(diff.speedups, lines.after)))
    kernels = [
        {
            "name": (new.get(now) or old[was])["name"],
            "before": old.get(was),
            "after": new.get(now),
            "speedup": finite(speedup),
            "saved_time": finite(saved),
        }
        for was, now, saved, speedup in zip(*columns, strict=True)
    ]
    total = {
        "speedup": finite(diff.speedup),
        "wall_speedup": finite(diff.wall_speedup),
        "basis": diff.basis.value,
        "time_before": finite(diff.totals[0]),
        "time_after": finite(diff.totals[1]),
        "before": total_json(diff.before.totals),
        "after": total_json(diff.after.totals),
    }
    return {"before": _run_json(diff.before), "after": _run_json(diff.after), "kernels": kernels, "total": total}


def _records(diff: Diff) -> Records:
    lines, old, new = lines_of(diff, by_change=False), diff.before, diff.after
    names = np.append(old.results.kernels.name, "")[lines.before], np.append(new.results.kernels.name, "")[lines.after]
    columns = {
        "Kernel": np.where(lines.after < 0, *names),
        "Kernel before": names[0],
        "Before (s)": at(old.times(diff.basis), lines.before),
        "After (s)": at(diff.time_after, lines.after),
        "Speed-up": at(diff.speedups, lines.after),
        "Saved in all launches (s)": lines.saved,
        "Count before": at(old.results.kernels.launches, lines.before),
        "Count after": at(new.results.kernels.launches, lines.after),
        "Share of roof before": at(old.shares_of_roof, lines.before),
        "Share of roof after": at(new.shares_of_roof, lines.after),
    }
    return [list(columns), *zip(*(column.tolist() for column in columns.values()), strict=True)]
