"""Aligned tables and lines of plain text, in which users' text cannot move the cursor."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from roofline_gui.core.display import format_quantity
from roofline_gui.core.machine import MEMORY, Machine
from roofline_gui.core.precision import fall_back, precision_label
from roofline_gui.core.units import Kind

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


class TextTable(NamedTuple):
    columns: Sequence[Sequence[str]]
    left: Container[int] = (0,)
    """The columns of words. The others hold figures, and are aligned on the right."""
    has_header: bool = True

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], left: Container[int] = (0,), has_header: bool = True) -> "TextTable":
        return cls(list(zip(*rows, strict=True)), left, has_header)

    def __str__(self) -> str:
        columns = [each if "".join(each).isprintable() else list(map(one_line, each)) for each in self.columns]
        fields = (f"%{'-' * (i in self.left)}{max(map(len, column))}s" for i, column in enumerate(columns))
        return "\n".join(map(str.rstrip, map("  ".join(fields).__mod__, zip(*columns, strict=True))))


def one_line(text: str) -> str:
    """Line breaks and escape codes become a space."""
    return _CONTROLS.sub(" ", text)


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = (0,)) -> str:
    return str(TextTable.of(rows, left))


def machine_line(machine: Machine, precision: str) -> str:
    """Which machine the results are for, with the two roofs in use."""
    peak = format_quantity(machine.peak(precision), Kind.RATE) or "no peak"
    bandwidth = format_quantity(machine.bandwidth(MEMORY), Kind.BANDWIDTH) or "no bandwidth"
    used = precision_label(fall_back(precision, machine.peaks) or precision)
    return one_line(f"Machine: {machine.name} ({used} {peak}, {machine.label(MEMORY)} {bandwidth})")
