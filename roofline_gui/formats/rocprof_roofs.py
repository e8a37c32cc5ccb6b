"""The roofline.csv of rocprofiler-compute: a row for each device, and a value and two bounds for each roof."""

import csv
import re
from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import MEMORY, Machine, Source
from roofline_gui.core.units import GB_S, parse_unit
from roofline_gui.formats.roofs import Roof, Section, machine_of, remarks, roof_value

_GFLOP_S = parse_unit("GFLOP/s")
_HEADER = re.compile(
    r'^(?=.*\bdev(?:ice|id)\b)(?=.*\bHBMBw\b)(?:.*?([,;\t|])[ "]*HBMBw\b|.*?HBMBw[ "]*(.))', re.I | re.M
)
_ROOF = re.compile(r"(.+?)(bw|flops|ops)", re.I)
_ROLES = {"HBM": MEMORY, "L1": "l1", "L2": "l2", "MALL": "l3"}
_PRECISIONS = {
    "FP64": "fp64",
    "FP32": "fp32",
    "MFMAF64": "fp64_tensor",
    "MFMABF16": "bf16",
    "MFMAF16": "fp16",
    "MFMAF8": "fp8",
    "MFMAF4": "fp4",
    "MFMAF6F4": "fp4",
    "MFMAI8": "int8",
}
"""MFMA is the matrix units, which are WMMA on other GPUs. Their FP32 rate is full FP32, not TF32, so it has no
precision of its own here."""
_NOTE = "One device as ROCm counts them: on an MI250 or MI250X, one of the two dies."


def recognises(start: str) -> bool:
    return bool(_HEADER.search(start))


def sections(text: str, path: Path, id: str) -> list[Section]:
    match = _HEADER.search(text)
    assert match
    delimiter, first_line = match[1] or match[2], text.count("\n", 0, match.start()) + 1
    try:
        rows = csv.reader(text[match.start() :].split("\n"), delimiter=delimiter, skipinitialspace=True)
        header, *body = ([cell.strip() for cell in row] for row in rows)
    except csv.Error as error:
        raise RooflineError(f"it is not valid CSV: {error}.") from None
    device = next((i for i, name in enumerate(header) if name.lower() in ("device", "devid")), None)
    columns = {i: found for i, name in enumerate(header) if (found := _ROOF.fullmatch(name))}
    if device is None or not columns:
        raise RooflineError(f"line {first_line}: expected the columns device and HBMBw.")
    # The tool never groups digits, so a comma inside a cell with no point is a spreadsheet's decimal comma.
    numbers = [row[i] for row in body for i in columns if i < len(row)]
    decimal = "," if any(re.search(r",(?!\d{3}\b)\d+$", cell) for cell in numbers) else "."
    found_sections: dict[str, Section] = {}
    for line, row in enumerate(body, first_line + 1):
        if row == header or sum(map(bool, row)) < 2 or row[0].startswith("#"):
            continue
        if len(row) <= max(device, *columns) or any(row[len(header) :]):
            raise RooflineError(f"line {line}: it has {len(row)} cells, and the header has {len(header)}.")
        number = re.sub(r"[.,]0+$", "", row[device])
        title = f"device {number}"
        if title in found_sections:
            title += f", line {line}"
        source = Source("measured", f"{path.name}, {title}", "rocprofiler-compute")
        compute, bandwidths = list[Roof](), list[Roof]()
        for index, (name, kind) in ((i, (m[1].upper(), m[2].lower())) for i, m in columns.items() if row[i]):
            value = roof_value(row[index], GB_S if kind == "bw" else _GFLOP_S, f"line {line}, {header[index]}", decimal)
            if kind == "bw":
                bandwidths.append(Roof(name, value, _ROLES.get(name), source))
            else:
                precision = _PRECISIONS.get(re.sub("^WMMA|^MFMA_?", "MFMA", name))
                compute.append(Roof(re.sub("^(MFMA|WMMA)", r"\1 ", name), value, precision, source))
        blank = Machine(f"{path.stem} ({title})", {}, {}, f"{id}-{number}", vendor="AMD", note=_NOTE)
        machine = machine_of(blank, compute, bandwidths)
        found_sections[title] = Section(title, machine, remarks(machine))
    return list(found_sections.values())
