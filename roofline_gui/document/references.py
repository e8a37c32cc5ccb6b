"""Rewriting every formula of a state, and moving its formats, when rows, columns or names move."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from roofline_gui.document.book import Book
from roofline_gui.document.cell_formats import with_lines_moved
from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES, PARAMETERS, State
from roofline_gui.formula.address import Address, Area, parse_reference
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import Following, LineMap, Rewrite, following_lines

REFERENCES = "references"
"""The setting that holds, by any label, formulas such as `=Kernels!B2` that must follow their cells."""


def rewrite_all(state: State, rewrite: Rewrite) -> State:
    def on(home: str) -> Callable[[Formula], Formula]:
        return replace(rewrite, home=home) if isinstance(rewrite, Following) else lambda formula: rewrite(formula, home)

    for name in state.sheet_names:
        state = Book(state)[name].with_formulas(on(name))
    if any(each.values for each in state.machines):
        state = replace(state, machines=tuple(each.with_value_formulas(on(PARAMETERS)) for each in state.machines))
    for name, lines in rewrite.lines.items() if isinstance(rewrite, Following) else ():
        state = state.with_formats(with_lines_moved(state.formats, name, *lines))
    if isinstance(kept := state.settings.get(REFERENCES), Mapping):
        texts = {label: on(CALCULATOR)(Formula(text)).text for label, text in kept.items() if isinstance(text, str)}
        state = state.with_setting(REFERENCES, texts)
    if state.search and (search := state.search.with_names(partial(_followed, on(CALCULATOR)))) != state.search:
        state = replace(state, search=search)
    return state


def _followed(rewrite: Callable[[Formula], Formula], name: str) -> str:
    """A set-up names a cell or a parameter as a formula would. Anything else is the key or title of a result."""
    text = name.strip().removeprefix("=")
    return rewrite(Formula(f"={text}")).text[1:] if text.isidentifier() or parse_reference(text) else name


def line_map(old: Sequence[Hashable], new: Sequence[Hashable]) -> LineMap | None:
    """Where each line has gone, told by its key; None where nothing has moved."""
    if list(old) == list(new):
        return None
    places = {key: index for index, key in enumerate(new)}
    return LineMap(np.array([places.get(key, -1) for key in old], np.intp), len(new) - len(old))


def readers_of(book: Book, area: Area) -> Iterator[Address]:
    """The cells whose formulas name any of those cells. A filled-down formula counts once."""
    for sheet in book:
        for column, source in sheet.formulas().items():
            for row, formula in source.distinct().items():
                may_read = sheet.name == area.sheet or "!" in formula.text
                if may_read and any(each.area(sheet.name).meets(area) for each in formula.references()):
                    yield Address(sheet.name, row + source.offset, column)


def _with_room_for_tiers(old: Book, new: Book) -> State:
    """A new tier's row on the Calculator is inserted, where the free cells that it would take are filled or read."""
    first, last, state = old.calculator.last_tier + 1, new.calculator.last_tier, new.state
    if first > last:
        return state
    taken = new.calculator.area(first, 0, last, max(column for _, column in new.calculator.form))
    if state.free.keys().isdisjoint(new.calculator.form) and not any(readers_of(old, taken)):
        return state
    rows = LineMap(np.arange(first), last + 1 - first)
    return rewrite_all(replace(state, free=rows.moved_cells(state.free)), following_lines(CALCULATOR, rows=rows))


def relaid(before: State, after: State) -> State:
    """`after`, its formulas made to follow the columns and rows that the program has moved since `before`."""
    old, new = Book(before), Book(after)
    after = _with_room_for_tiers(old, new)
    if columns := line_map(old.kernels.keys, new.kernels.keys):
        after = rewrite_all(after, following_lines(KERNELS, columns=columns))
    if rows := line_map(list(old.machines.index), list(new.machines.index)):
        after = rewrite_all(after, following_lines(MACHINES, rows=rows))
    return after
