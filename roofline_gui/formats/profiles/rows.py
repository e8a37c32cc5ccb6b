"""From a profile's rows to a document, on the device that they were measured on."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from roofline_gui.core.display import listed as listed
from roofline_gui.core.machine import Machine
from roofline_gui.core.messages import Argument, Hint, Message, todo
from roofline_gui.core.precision import PRECISIONS, precision_label
from roofline_gui.document.cells import Cell
from roofline_gui.document.input_columns import input_spec
from roofline_gui.document.state import MachineTag, State
from roofline_gui.document.table import Table
from roofline_gui.formats.imported import Imported, Report
from roofline_gui.formats.presets import match_device, own_id

Row = Mapping[str, float | str | None]
"""By input column, in base units, with `precision` as in `PRECISIONS`. Columns of the reader's own are as shown."""


def state_of(rows: Sequence[Row]) -> State:
    """A document of these rows, at the precision that most of their FLOPs have. Blank columns are left out."""
    columns: dict[str, list[Cell]] = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        unit = input_spec(key).unit
        cells = [_cell(row.get(key), unit.scale if unit else 1.0) for row in rows]
        if any(cell is not None for cell in cells):
            columns[key] = cells
    work = Counter[str]()
    for row in rows:
        precision, flops, count = row.get("precision"), row.get("flops"), row.get("count", 1)
        if isinstance(precision, str) and isinstance(flops, float) and isinstance(count, int | float) and flops > 0:
            work[precision] += int(min(flops * count, 1e300))
    if "precision" in columns:
        labels = {precision: precision_label(precision) for precision in PRECISIONS}
        columns["precision"] = [labels.get(str(cell)) for cell in columns["precision"]]
    return State(kernels=Table.of(columns), precision=work.most_common(1)[0][0] if work else None)


def _cell(value: float | str | None, scale: float) -> Cell:
    if value is None or isinstance(value, str):
        return value or None
    return value / scale if math.isfinite(value) else None


def chosen_device(devices: Mapping[str, float], report: Report) -> str | None:
    """Of the devices that a file names, the one with most of its measurements."""
    if not devices:
        return None
    device = max(devices, key=devices.__getitem__)
    if len(devices) > 1:
        report.assumed.append(f"The file mixes {listed(devices)}. All of its times are taken to belong to {device}.")
    return device


def measured_on(
    rows: Sequence[Row], report: Report, device: str | None, unnamed: str, own_roofs: Machine | None = None
) -> Imported:
    return on_device(state_of(rows), report, device, unnamed, own_roofs)


def on_device(
    state: State, report: Report, device: str | None, unnamed: str = "", own_roofs: Machine | None = None
) -> Imported:
    """Ties the times to their device, so that no other machine shows a share of its roof unasked.

    `unnamed` is the sentence that says that the file names none.
    """
    preset = match_device(device) if device else None
    if machine := preset or own_roofs:
        state = replace(state, measured_on=MachineTag(machine.id, machine.name))
    elif device:
        state = replace(state, measured_on=MachineTag(own_id(device), device))
    if not preset:
        unknown = f"{device} has no preset." if device else unnamed
        choose = (
            todo("The times belong to the machine that you choose") + Hint(" with ", Argument("machine")) + todo(".")
        )
        advice = "The file's own clocks and peaks give roofs for it." if own_roofs else choose
        report.assumed.insert(0, Message(unknown, " ", advice))
    return Imported(state, report, device, preset, own_roofs)
