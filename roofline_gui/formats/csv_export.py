"""The kernels and their results as a CSV file, under the headings of the Kernels sheet."""

import csv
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

_CHUNK_ROWS = 10_000


def write_csv(snapshot: Snapshot, path: Path, progress: Progress = no_progress) -> list[str]:
    notes = []
    if snapshot.on_calculator:
        snapshot = evaluate(_calculator_as_table(snapshot))
        notes.append("The Kernels sheet is empty, so the file holds the Calculator's kernel.")
    sheet = snapshot.book.kernels
    columns = [i for i, key in enumerate(sheet.keys) if not (key in sheet.results and sheet.results[key].working)]
    # Without the mark, Excel reads UTF-8 as the system's code page.
    with replacing(path) as temporary, temporary.open("w", -1, "utf-8-sig", "replace", "") as file:
        writer = csv.writer(file)
        for start in range(0, sheet.rows, _CHUNK_ROWS):
            progress(start / sheet.rows)
            rows = np.arange(start, min(start + _CHUNK_ROWS, sheet.rows))
            fields = [map(outgoing, snapshot.column(KERNELS, column, rows).tolist()) for column in columns]
            writer.writerows(zip(*fields, strict=True))
    return notes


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
