"""The kernels and their results as a CSV file, under the headings of the Kernels sheet."""

import csv
import io
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from roofline_gui.document.cells import as_text
from roofline_gui.document.clipboard_text import outgoing
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.snapshot import CALCULATOR_KERNEL, Snapshot
from roofline_gui.document.state import CALCULATOR, KERNELS, Scenario, State
from roofline_gui.document.table import Table
from roofline_gui.formats.files import replacing
from roofline_gui.formula.address import Address
from roofline_gui.formula.values import Value

_CHUNK_ROWS = 10_000


def write_csv(snapshot: Snapshot, path: Path, progress: Progress = no_progress) -> list[str]:
    notes = []
    if snapshot.on_calculator:
        snapshot = evaluate(_calculator_as_table(snapshot))
        notes.append("The Kernels sheet is empty, so the file holds the Calculator's kernel.")
    sheet = snapshot.book.kernels
    columns = [i for i, key in enumerate(sheet.keys) if not (key in sheet.results and sheet.results[key].working)]

    def chunks() -> Iterator[Iterable[Iterable[str]]]:
        for start in range(0, sheet.rows, _CHUNK_ROWS):
            progress(start / sheet.rows)
            rows = np.arange(start, min(start + _CHUNK_ROWS, sheet.rows))
            fields = [map(outgoing, snapshot.column(KERNELS, column, rows).tolist()) for column in columns]
            yield zip(*fields, strict=True)

    return notes + _write_chunks(chunks(), path)


def write_records(records: Iterable[Iterable[Value]], path: Path) -> list[str]:
    """Any table of values. What is not finite is blank."""

    def field(value: Value) -> str:
        return "" if isinstance(value, float) and not math.isfinite(value) else outgoing(value)

    return _write_chunks([(map(field, record) for record in records)], path)


def _write_chunks(chunks: Iterable[Iterable[Iterable[str]]], path: Path) -> list[str]:
    replaced = False
    # Without the mark, Excel reads UTF-8 as the system's code page.
    with replacing(path) as temporary, temporary.open("w", -1, "utf-8-sig", "replace", "") as file:
        for rows in chunks:
            csv.writer(chunk := io.StringIO(newline="")).writerows(rows)
            text = chunk.getvalue()
            # Readers, this program's among them, take a NUL for damage.
            replaced |= "\0" in text
            file.write(text.replace("\0", "␀"))
    return ["A text table cannot hold the character NUL, so the sign ␀ stands in its place."] * replaced


def _calculator_as_table(snapshot: Snapshot) -> State:
    cells = {key: snapshot.value(Address(CALCULATOR, *at)) for at, key in snapshot.book.calculator.kernel_keys.items()}
    columns = {key: [v if isinstance(v, float) else as_text(v)] for key, v in cells.items() if as_text(v)}
    return replace(
        State(),
        kernels=Table.of({"name": [CALCULATOR_KERNEL], **columns}),
        machines=(Scenario(snapshot.machine),),
        precision=snapshot.precision,
        measured_on=snapshot.state.measured_on,
        own_roles=snapshot.state.own_roles,
    )
