"""Keeping a formula's value when the program, and not the user, has added rows or columns to a sheet.

A range that takes in a line that the user inserts is meant to. One that takes in a new result would silently give
another sum, or look up the wrong column.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from roofline_gui.formula.address import LAST_COLUMN, LAST_ROW, Reference
from roofline_gui.formula.parse import Call, Formula, Part
from roofline_gui.formula.rewrite import LineMap

Span = tuple[int, int]

_TAKE_SEVERAL_RANGES = {"SUM", "PRODUCT", "MIN", "MAX", "AVERAGE", "MEDIAN", "COUNT", "COUNTA", "AND", "OR"}
_ROWS, _COLUMNS = 0, 1
_LOOKUPS = {"VLOOKUP": _COLUMNS, "HLOOKUP": _ROWS}
"""The axis along which each counts its third argument."""


class Moves(NamedTuple):
    """Where a sheet's lines have gone; None where they are as they were."""

    rows: LineMap | None
    columns: LineMap | None


class _Argument(NamedTuple):
    function: str
    place: int
    positions: Sequence[Sequence[int]]
    """For each argument of that call, where its parts are."""


def line_after(lines: LineMap | None, line: int) -> int:
    """Where one row or column has gone; -1 where it is gone."""
    return line if lines is None else int(lines.new[line]) if line < len(lines.new) else line + lines.growth


def remapped(formula: Formula, home: str, moves: Mapping[str, Moves]) -> tuple[Formula, bool]:
    """The formula that reads the same cells, and whether it is certain to give the same value."""
    if not any(map(any, moves.values())):
        return formula, True
    old = formula.parsed.parts
    parts, arguments = list(old), _whole_arguments(old)
    is_certain = not any(
        isinstance(part, Call) and part.function == function and not part.arguments
        for part in old
        for function, lines in zip(("ROW", "COLUMN"), moves.get(home, ()), strict=False)
        if lines
    )
    for position, part in enumerate(old):
        if isinstance(part, Reference) and any(moved := moves.get(part.sheet or home, Moves(None, None))):
            is_certain &= _follow(parts, position, part, moved, arguments.get(position, _Argument("", 0, ())))
    return (formula if tuple(parts) == old else Formula("".join(map(str, parts)))), is_certain


def _follow(parts: list[Part], position: int, reference: Reference, moves: Moves, argument: _Argument) -> bool:
    """Rewrite the reference at `position`, and any number that counts within it. Says whether that is certain."""
    old = (reference.top, reference.bottom), (reference.left, reference.right)
    down, across = _stretches(moves.rows, *old[0], LAST_ROW), _stretches(moves.columns, *old[1], LAST_COLUMN)
    if not down or not across:
        parts[position] = "#REF!"
        return False

    def over(rows: Span, columns: Span) -> Reference:
        return reference._replace(top=rows[0], bottom=rows[1], left=columns[0], right=columns[1])

    function, new = argument.function, [(min(each)[0], max(each)[1]) for each in (down, across)]
    parts[position] = over(*new)
    if function in ("ROW", "COLUMN"):
        return new[function == "COLUMN"] == old[function == "COLUMN"]
    widened = {axis for axis, stretches in enumerate((down, across)) if len(stretches) > 1}
    if widened and function in _TAKE_SEVERAL_RANGES:
        parts[position] = ",".join(str(over(rows, columns)) for rows in down for columns in across)
        return True
    counting: dict[int, int] = {}
    if function in _LOOKUPS and argument.place == 1:
        # Along the other axis it finds its line by a value.
        counting, widened = {_LOOKUPS[function]: 2}, widened & {_LOOKUPS[function]}
    elif function == "INDEX" and argument.place == 0:
        is_one_row = len(argument.positions) == 2 and reference.top == reference.bottom
        counting = {_COLUMNS: 1} if is_one_row else {_ROWS: 1, _COLUMNS: 2}
    for axis in widened & counting.keys():
        lines, found = moves[axis], argument.positions[counting[axis] : counting[axis] + 1]
        text = "".join(str(parts[each]) for positions in found for each in positions)
        if text.isdecimal() and 0 < int(text) <= old[axis][1] - old[axis][0] + 1:
            parts[found[0][0]] = str(line_after(lines, old[axis][0] + int(text) - 1) - new[axis][0] + 1)
            widened.remove(axis)
    return not widened


def _stretches(lines: LineMap | None, first: int, last: int, end: int) -> list[Span]:
    """Where the lines from `first` to `last` now lie, as runs of neighbours. Empty where one of them is gone."""
    if lines is None:
        return [(first, last)]
    known = len(lines.new)
    spans = [(line, line) for line in lines.new[first : last + 1].tolist()]
    if last >= known:
        spans.append((line_after(lines, max(first, known)), end if last == end else min(line_after(lines, last), end)))
    return list(_joined(spans)) if min(spans)[0] >= 0 else []


def _joined(spans: Sequence[Span]) -> Iterator[Span]:
    start, stop = spans[0]
    for first, last in spans[1:]:
        if first != stop + 1:
            yield start, stop
            start = first
        stop = last
    yield start, stop


def _whole_arguments(parts: Sequence[Part]) -> dict[int, _Argument]:
    """By position, the parts that are all of one argument of a call."""
    found: dict[int, _Argument] = {}
    calls: list[tuple[str, list[list[int]]]] = []
    for position, part in enumerate(parts):
        if calls and part in (")", "}"):
            function, arguments = calls.pop()
            found |= {at[0]: _Argument(function, n, arguments) for n, at in enumerate(arguments) if len(at) == 1}
        elif calls and part == ",":
            calls[-1][1].append([])
        elif calls and str(part).strip():
            calls[-1][1][-1].append(position)
        if isinstance(part, Call) or part in ("(", "{"):
            calls.append((part.function if isinstance(part, Call) else "", [[]]))
    return found
