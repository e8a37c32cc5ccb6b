"""Operations on the chart's labels and series."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import Any

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.annotations import MOST_ANNOTATED, KernelLabel, Series
from roofline_gui.document.state import State


def _with(state: State, **parts: Any) -> State:
    return state.with_annotations(replace(state.annotated, **parts).named_from(state.kernels))


def with_labels(state: State, rows: Sequence[int], **changes: Any) -> State:
    """With fields of `KernelLabel` set for some kernels."""
    labels = {label.row: label for label in state.annotated.labels}
    if not any(value is not None for value in changes.values()):
        rows = [row for row in rows if row in labels]
    labels |= {row: replace(labels.get(row, KernelLabel(row)), **changes) for row in rows}
    kept = tuple(labels[row] for row in sorted(labels) if labels[row] != KernelLabel(row))
    if len(kept) > MOST_ANNOTATED:
        raise RooflineError(f"Labels can be set by hand for {MOST_ANNOTATED} kernels, not {len(kept):,}.")
    return _with(state, labels=kept)


def with_series(state: State, series: Sequence[Series]) -> State:
    return _with(state, series=tuple(each for each in series if each.rows))


def unjoined(state: State, rows: Sequence[int]) -> State:
    gone, every = set(rows), state.annotated.series
    return with_series(state, [replace(each, rows=tuple(r for r in each.rows if r not in gone)) for each in every])


def joined(state: State, rows: Sequence[int], to: int | None = None) -> State:
    """With `rows` as a new series, or at the end of the one numbered `to`. A kernel is in one series at most."""
    gone = set(rows)
    every = [replace(each, rows=tuple(r for r in each.rows if r not in gone)) for each in state.annotated.series]
    if to is None:
        every.append(Series(_series_name(state, rows, {each.name for each in every if each.rows}), ()))
    last = every[to := len(every) - 1 if to is None else to]
    every[to] = replace(last, rows=(*last.rows, *rows))
    if (length := len(every[to].rows)) > MOST_ANNOTATED:
        raise RooflineError(f"A series can join {MOST_ANNOTATED} kernels, not {length:,}.")
    return with_series(state, every)


def _series_name(state: State, rows: Sequence[int], taken: set[str]) -> str:
    """The words that the kernels' names start with, as `gemm` for `gemm 512` and `gemm 1024`."""
    names = state.kernels["name"]
    words = zip(*(name.split() if isinstance(name := names[row], str) else [] for row in rows), strict=False)
    shared = " ".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, words))
    if (shared := shared.rstrip(" ,:;-")) and shared not in taken:
        return shared
    return next(name for number in count(1) if (name := f"Series {number}") not in taken)
