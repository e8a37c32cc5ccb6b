"""Aligned tables and lines of plain text, in which users' text cannot move the cursor."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from roofline_gui.core.display import format_quantity
from roofline_gui.core.display_columns import CodedTexts
from roofline_gui.core.kernels import Rows, Texts
from roofline_gui.core.machine import MEMORY, Machine
from roofline_gui.core.precision import fall_back, precision_label
from roofline_gui.core.units import Kind

_PIECE_ROWS = 1000
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


class TextTable(NamedTuple):
    columns: Sequence[Sequence[str] | CodedTexts]
    left: Container[int] = (0,)
    """The columns of words. The others hold figures, and are aligned on the right."""
    has_header: bool = True

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], left: Container[int] = (0,), has_header: bool = True) -> "TextTable":
        return cls(list(zip(*rows, strict=True)), left, has_header)

    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(c.expanded() if isinstance(c, CodedTexts) else c for c in self.columns), strict=True))

    def pieces(self) -> Iterator[str]:
        """Its text, in pieces that are small enough to stay in the processor's cache."""
        last = len(self.columns) - 1
        sides = [str.rjust if i not in self.left else str.ljust if i < last else None for i in range(last + 1)]
        columns = list(map(_padded, self.columns, sides))
        for start in range(0, len(columns[0][1]) if columns else 0, _PIECE_ROWS):
            cells = (texts[codes[start : start + _PIECE_ROWS]].tolist() for texts, codes in columns)
            yield "\n" * bool(start) + "\n".join(map(str.rstrip, map("  ".join, zip(*cells, strict=True))))

    def __str__(self) -> str:
        return "".join(self.pieces())


def _padded(column: Sequence[str] | CodedTexts, pad: Callable[[str, int], str] | None) -> tuple[Texts, Rows]:
    texts, codes = column if isinstance(column, CodedTexts) else (column, np.arange(len(column)))
    texts = texts if "".join(texts).isprintable() else list(map(one_line, texts))
    padded = map(pad, texts, repeat(max(map(len, texts)))) if pad else texts
    return np.fromiter(padded, object, len(texts)), codes


def one_line(text: str) -> str:
    """Line breaks and escape codes become a space."""
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = (0,)) -> str:
    return str(TextTable.of(rows, left))


def machine_line(machine: Machine, precision: str) -> str:
    """Which machine the results are for, with the two roofs in use."""
    peak = format_quantity(machine.peak(precision), Kind.RATE) or "no peak"
    bandwidth = format_quantity(machine.bandwidth(MEMORY), Kind.BANDWIDTH) or "no bandwidth"
    used = precision_label(fall_back(precision, machine.peaks) or precision)
    return one_line(f"Machine: {machine.name} ({used} {peak}, {machine.label(MEMORY)} {bandwidth})")
