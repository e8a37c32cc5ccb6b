"""Filling cells from their neighbours: Ctrl+D and the fill handle."""

import re
from collections.abc import Callable, Sequence

from roofline_gui.core.display import exact
from roofline_gui.core.units import split_quantity
from roofline_gui.document.blocks import Block
from roofline_gui.document.book import Book
from roofline_gui.document.cell_formats import with_copy
from roofline_gui.document.cells import Cell, Quantity, Spec, read_entry
from roofline_gui.document.clipboard import adapted
from roofline_gui.document.edits import fill_down, set_cells
from roofline_gui.document.state import State
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import shifted

_NUMBERED = re.compile(r"(.*\D)(\d{1,9})", re.S)


def fill(state: State, source: Block, target: Block, series: bool = True, backwards: bool = False) -> State:
    """Extend `source` over `target`, which has the same columns or the same rows, and comes after it or before.

    Formulas shift. With `series`, numbers and numbered names continue; anything else repeats, as formats do.
    """
    sheet = Book(state)[source.sheet]
    down = list(source.columns) == list(target.columns)
    seed_rows, rows = source.rows.tolist(), target.rows.tolist()
    edits: dict[tuple[int, int], Cell] = {}
    for line in source.columns if down else seed_rows:
        seeds = [(row, line) for row in seed_rows] if down else [(line, column) for column in source.columns]
        if not all(sheet.spec(*seed).editable for seed in seeds):
            continue
        cells = [sheet.cell(*seed) for seed in seeds]
        if down and len(cells) == 1 and isinstance(cells[0], Formula):
            filled = fill_down(state, Address(source.sheet, *seeds[0]), cells[0], target.rows)
            if filled:
                state = filled
                continue
        places = [(row, line) for row in rows] if down else [(line, column) for column in target.columns]
        continued = _series(cells, sheet.spec(*seeds[0])) if series else None
        for index, place in enumerate(places, -len(places) if backwards else len(seeds)):
            cell, seed = continued(index) if continued else cells[index % len(cells)], seeds[index % len(seeds)]
            moved = isinstance(cell, Formula) and shifted(cell, place[0] - seed[0], place[1] - seed[1])
            edits[place] = moved or adapted(cell, sheet.spec(*place))
    state = state.with_formats(with_copy(state.formats, target, state.formats, source, backwards=backwards))
    return set_cells(state, source.sheet, edits)


def _trend(numbers: Sequence[float]) -> Callable[[int], float]:
    """The least-squares line through them, as in Excel, without its rounding noise."""
    middle, mean = (len(numbers) - 1) / 2, sum(numbers) / len(numbers)
    spread = sum((index - middle) ** 2 for index in range(len(numbers)))
    step = sum((index - middle) * (number - mean) for index, number in enumerate(numbers)) / spread if spread else 1.0

    def at(index: int) -> float:
        value = mean + step * (index - middle)
        return 0.0 if abs(value) < abs(step) * 1e-12 else float(f"{value:.14g}")

    return at


def _series(cells: Sequence[Cell], spec: Spec) -> Callable[[int], Cell] | None:
    numbers = [cell for cell in cells if isinstance(cell, float)]
    if len(numbers) == len(cells) > 1:
        return _trend(numbers)
    quantities = [parts for cell in cells if isinstance(cell, Quantity) and (parts := split_quantity(cell.text))]
    if len(quantities) == len(cells) > 1 and len({unit for _, unit in quantities}) == 1:
        digits = [
            number
            for text, _ in quantities
            if isinstance(number := read_entry(text, Spec(spec.use, unit=spec.unit)), float)
        ]
        amount, unit = _trend(digits), quantities[0][1]
        return lambda index: read_entry(f"{exact(amount(index))} {unit}", spec)
    names = [match for cell in cells if isinstance(cell, str) and (match := _NUMBERED.fullmatch(cell))]
    if len(names) == len(cells) and len({name[1] for name in names}) == 1 and not spec.choices:
        number_at = _trend([float(name[2]) for name in names])
        width = len(names[0][2]) if names[0][2].startswith("0") else 1
        return lambda index: f"{names[0][1]}{abs(round(number_at(index))):0{width}}"
    return None
