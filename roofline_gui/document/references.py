"""Rewriting every formula of a state when rows, columns or names move."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from roofline_gui.document.book import Book
from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES, State
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import Following, LineMap, Rewrite, following_lines

REFERENCES = "references"
"""The setting that holds, by any label, formulas such as `=Kernels!B2` that must follow their cells."""


def rewrite_all(state: State, rewrite: Rewrite) -> State:
    def on(home: str) -> Callable[[Formula], Formula]:
        return replace(rewrite, home=home) if isinstance(rewrite, Following) else lambda formula: rewrite(formula, home)

    for name in state.sheet_names:
        state = Book(state)[name].with_formulas(on(name))
    if isinstance(kept := state.settings.get(REFERENCES), Mapping):
        texts = {label: on(CALCULATOR)(Formula(text)).text for label, text in kept.items() if isinstance(text, str)}
        state = state.with_setting(REFERENCES, texts)
    return state


def line_map(old: Sequence[Hashable], new: Sequence[Hashable]) -> LineMap | None:
    """Where each line has gone, told by its key; None where nothing has moved."""
    if list(old) == list(new):
        return None
    places = {key: index for index, key in enumerate(new)}
    return LineMap(np.array([places.get(key, -1) for key in old], np.intp), len(new) - len(old))


def relaid(before: State, after: State) -> State:
    """`after`, its formulas made to follow the Kernels columns and Machines rows that have moved since `before`."""
    old, new = Book(before), Book(after)
    after = new.state
    if columns := line_map(old.kernels.keys, new.kernels.keys):
        after = rewrite_all(after, following_lines(KERNELS, columns=columns))
    if rows := line_map(list(old.machines.index), list(new.machines.index)):
        after = rewrite_all(after, following_lines(MACHINES, rows=rows))
    return after
