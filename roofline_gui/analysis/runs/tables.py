"""The runs, and the kernels of two of them, as tables for the window and the terminal alike."""

import math
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

import numpy as np

from roofline_gui.analysis.grids import Entry, Grid, Tone
from roofline_gui.analysis.runs.changes import differences, gain_text, may_differ, name_in, time_title
from roofline_gui.core.display import format_quantity, short_percent
from roofline_gui.core.display_columns import CodedTexts, each_distinct, format_quantities
from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.core.units import Kind
from roofline_gui.document.history.diff import NOISE, Diff, at, common_basis
from roofline_gui.document.snapshot import Snapshot

_PAGE = 2000


class Lines(NamedTuple):
    """Each kernel of either run. A row is -1 where that run lacks it."""

    before: Rows
    after: Rows
    saved: Floats

    def part(self, which: Rows | slice) -> "Lines":
        return Lines(self.before[which], self.after[which], self.saved[which])


def lines_of(diff: Diff, by_change: bool) -> Lines:
    """In the later run's order and then those that went, or with those first that changed the total most."""
    after = np.flatnonzero(~diff.after.results.kernels.empty)
    lines = Lines(
        np.append(diff.rows[after], diff.went),
        np.append(after, np.full(len(diff.went), -1)),
        np.append(diff.saved[after], diff.saved_by_going),
    )
    order = np.argsort(-np.abs(np.nan_to_num(lines.saved)), kind="stable") if by_change else slice(None)
    return lines.part(order)


def _gain(speedup: float) -> Entry:
    tone = Tone.BEST if speedup > 1 + NOISE else Tone.FAULT if speedup < 1 / (1 + NOISE) else Tone.PLAIN
    return Entry(gain_text(speedup), tone)


def _signed_times(seconds: Floats) -> list[str]:
    texts = format_quantities(np.abs(seconds), Kind.TIME).expanded()
    return [
        "-" + text if is_negative else text for text, is_negative in zip(texts, (seconds < 0).tolist(), strict=True)
    ]


def kernel_texts(diff: Diff, lines: Lines) -> dict[str, list[str]]:
    """By column. Times are of one launch, and what is saved is over all launches."""
    old, new, pairs = diff.before, diff.after, list(zip(lines.before.tolist(), lines.after.tolist(), strict=True))
    old_names, new_names = old.results.kernels.name, new.results.kernels.name

    def name(was: int, now: int) -> str:
        if was >= 0 and now >= 0 and old_names[was].strip() != new_names[now].strip():
            return f"{name_in(old, was)} → {name_in(new, now)}"
        return name_in(new, now) if now >= 0 else name_in(old, was)

    def times(values: Floats, rows: Rows, lacking: str) -> list[str]:
        texts = format_quantities(at(values, rows), Kind.TIME)
        return CodedTexts([*texts.texts, lacking], np.where(rows < 0, len(texts.texts), texts.codes)).expanded()

    columns = {
        "Kernel": list(starmap(name, pairs)),
        "Before": times(old.times(diff.basis), lines.before, "new"),
        "After": times(diff.time_after, lines.after, "gone"),
        "Gain": each_distinct(at(diff.speedups, lines.after), gain_text).expanded(),
        "Saved in all": _signed_times(np.where(lines.saved == 0, math.nan, lines.saved)),
    }
    if not (np.isnan(old.shares_of_roof).all() and np.isnan(new.shares_of_roof).all()):
        shares = at(old.shares_of_roof, lines.before).tolist(), at(new.shares_of_roof, lines.after).tolist()
        columns["Share of roof"] = [
            " → ".join([short_percent(each) for each in both if each >= 0]) for both in zip(*shares, strict=True)
        ]
    changed = np.append(may_differ(diff), False)[lines.after].tolist()
    remarks = (" ".join(differences(diff, now)) if each else "" for (_, now), each in zip(pairs, changed, strict=True))
    return columns | {"Also changed": list(remarks)}


def kernel_grid(diff: Diff, lines: Lines) -> Grid:
    """Those texts with their tones, made a page at a time."""
    speedups = at(diff.speedups, lines.after)

    @lru_cache(maxsize=8)
    def page(number: int) -> dict[str, list[str]]:
        return kernel_texts(diff, lines.part(slice(number * _PAGE, (number + 1) * _PAGE)))

    titles = list(page(0))
    last = len(titles) - 1

    def entry(line: int, column: int) -> Entry:
        texts, title = page(line // _PAGE), titles[column]
        text, was, now = texts[title][line % _PAGE], int(lines.before[line]), int(lines.after[line])
        if title == "Gain":
            return _gain(speedups[line])
        if column:
            return Entry(text, Tone.MUTED if column == last or text in ("new", "gone") else Tone.PLAIN)
        labels = (side.labels[row][:1000] for side, row in ((diff.before, was), (diff.after, now)) if row >= 0)
        whole = f"{' → '.join(dict.fromkeys(labels))}\n{texts[titles[last]][line % _PAGE]}".rstrip()
        return Entry(text, Tone.MUTED if now < 0 else Tone.PLAIN, whole)

    return Grid(titles, len(lines.saved), entry, (0, last), (last,))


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
            Entry(format_quantity(side.total(basis), Kind.TIME)),
            gain,
        ]
        for side, role, gain in zip(sides, roles, [*gains, Entry("")], strict=True)
    ]
    return Grid.of(["Run", "Role", "Machine", "Kernels", time_title(basis), "Gain since"], rows, (0, 1, 2))
