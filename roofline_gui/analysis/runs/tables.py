"""The runs, and the kernels of two of them, as tables for the window and the terminal alike."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.grids import Entry, Grid, Tone
from roofline_gui.analysis.runs.changes import differences, gain_text, name_in, time_title
from roofline_gui.core.display import format_quantity, short_percent
from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.core.units import Kind
from roofline_gui.document.history.diff import NOISE, Diff, at, common_basis
from roofline_gui.document.snapshot import Snapshot


class Lines(NamedTuple):
    """Each kernel of either run. A row is -1 where that run lacks it."""

    before: Rows
    after: Rows
    saved: Floats


def lines_of(diff: Diff, by_change: bool) -> Lines:
    """In the later run's order and then those that went, or with those first that changed the total most."""
    after = np.flatnonzero(~diff.after.results.kernels.empty)
    lines = Lines(
        np.append(diff.rows[after], diff.went),
        np.append(after, np.full(len(diff.went), -1)),
        np.append(diff.saved[after], diff.saved_by_going),
    )
    order = np.argsort(-np.abs(np.nan_to_num(lines.saved)), kind="stable") if by_change else slice(None)
    return Lines(lines.before[order], lines.after[order], lines.saved[order])


def _gain(speedup: float) -> Entry:
    tone = Tone.BEST if speedup > 1 + NOISE else Tone.FAULT if speedup < 1 / (1 + NOISE) else Tone.PLAIN
    return Entry(gain_text(speedup), tone)


def _time(seconds: float, tone: Tone = Tone.PLAIN) -> Entry:
    return Entry(format_quantity(seconds, Kind.TIME), tone)


def kernel_grid(diff: Diff, lines: Lines) -> Grid:
    """Times are of one launch, and what is saved is over all launches."""
    old, new = diff.before, diff.after
    before, after = at(old.times(diff.basis), lines.before), at(diff.time_after, lines.after)
    speedups = at(diff.speedups, lines.after)
    shares = at(old.shares_of_roof, lines.before), at(new.shares_of_roof, lines.after)

    def name(line: int) -> Entry:
        was, now = int(lines.before[line]), int(lines.after[line])
        sides = [(side, row) for side, row in ((old, was), (new, now)) if row >= 0]
        if len({side.results.kernels.name[row].strip() for side, row in sides}) == 1:
            sides = sides[-1:]
        whole = " → ".join(side.labels[row][:1000] for side, row in sides)
        whole += f"\n{remark(line).text}".rstrip()
        return Entry(" → ".join(name_in(*each) for each in sides), Tone.MUTED if now < 0 else Tone.PLAIN, whole)

    def remark(line: int) -> Entry:
        paired = lines.before[line] >= 0 and lines.after[line] >= 0
        return Entry(" ".join(differences(diff, lines.after[line])) if paired else "", Tone.MUTED)

    def share(line: int) -> Entry:
        return Entry(" → ".join(short_percent(each[line]) for each in shares if each[line] >= 0))

    columns: dict[str, Callable[[int], Entry]] = {
        "Kernel": name,
        "Before": lambda line: _time(before[line]) if lines.before[line] >= 0 else Entry("new", Tone.MUTED),
        "After": lambda line: _time(after[line]) if lines.after[line] >= 0 else Entry("gone", Tone.MUTED),
        "Gain": lambda line: _gain(speedups[line]),
        "Saved in all": lambda line: _time(lines.saved[line] or math.nan),
        **({} if np.isnan(shares).all() else {"Share of roof": share}),
        "Also changed": remark,
    }
    makers, last = list(columns.values()), len(columns) - 1
    return Grid(list(columns), len(before), lambda line, column: makers[column](line), (0, last), (last,))


def run_grid(snapshot: Snapshot) -> Grid:
    """A line for each run, the table's last. Its gain is that of the table over it."""
    diffs = [snapshot.diff_with(index) for index in range(len(snapshot.state.earlier_runs))]
    sides = [*(diff.before for diff in diffs), snapshot.run]
    basis, chosen = common_basis(sides), snapshot.state.before_index
    roles = ["before" * (index == chosen) for index in range(len(diffs))] + ["after" if chosen is not None else "now"]
    gains = [
        _gain(diff.speedup if diff.basis is basis else math.nan)._replace(help="How many times as fast the table is.")
        for diff in diffs
    ]
    rows = [
        [
            Entry(side.name, Tone.INPUT, side.record.source and f"From {side.record.source}", typed=side.name),
            Entry(role, Tone.MUTED),
            Entry("not given", Tone.MUTED) if side.lacks_machine else Entry(side.machine_name),
            Entry(f"{side.totals.rows:,}"),
            _time(side.total(basis)),
            gain,
        ]
        for side, role, gain in zip(sides, roles, [*gains, Entry("")], strict=True)
    ]
    return Grid.of(["Run", "Role", "Machine", "Kernels", time_title(basis), "Gain since"], rows, (0, 1, 2))
