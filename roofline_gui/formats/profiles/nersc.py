"""The data.txt of NERSC's plotting scripts: a machine's roofs, and dots that have intensities but no counts."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import CACHES, MEMORY, Machine, Source, Tier
from roofline_gui.core.precision import find_precision, precision_label
from roofline_gui.document.state import MachineTag, Scenario
from roofline_gui.formats.imported import Imported, ReadOptions, Report
from roofline_gui.formats.presets import own_id
from roofline_gui.formats.profiles.rows import Row, listed, state_of
from roofline_gui.formats.profiles.source import lines

_WORD = re.compile(r"""['‘’]([^'‘’]*)['‘’]|["“”]([^"“”]*)["“”]|(#.*)|([^\s#]+)""")
"""Quoted names may hold spaces and commas, and may touch."""
_KEYS = ("memroofs", "mem_roof_names", "comproofs", "comp_roof_names", "ai", "flops", "labels")
_ALIASES = {"gflops": "flops", "label": "labels"}


class _Line(NamedTuple):
    number: int
    key: str
    words: list[str]

    def numbers(self, zero_allowed: bool = True) -> list[float]:
        values = []
        for word in self.words:
            try:
                value = float(word.removesuffix(","))
            except ValueError:
                hint = " Write it with a decimal point and no grouping." if "," in word else ""
                raise RooflineError(f"line {self.number}: '{word[:40]}' in {self.key} is not a number.{hint}") from None
            if not (0 <= value < 1e100 and (value or zero_allowed)):
                least = "from zero up" if zero_allowed else "above zero"
                raise RooflineError(f"line {self.number}: {word[:40]} in {self.key} is not a finite number {least}.")
            values.append(value)
        return values


def _keyed_lines(path: Path, options: ReadOptions, report: Report) -> dict[str, _Line]:
    found: dict[str, _Line] = {}
    unknown = []
    for number, text in lines(path, options.progress):
        words = [m[m.lastindex] for m in _WORD.finditer(text) if m.lastindex and m[3] is None and m[4] != ","]
        if not words:
            continue
        key = _ALIASES.get(words[0].lower(), words[0].lower())
        if key not in _KEYS and not key.startswith("ai_"):
            unknown.append(number)
            continue
        if key in found:
            raise RooflineError(f"line {number}: {words[0]} was already given on line {found[key].number}.")
        found[key] = _Line(number, words[0][:40], words[1:])
    if unknown:
        report.skipped.append(f"Left out {counted(len(unknown), 'line')} with no known keyword, from {unknown[0]} on.")
    return found


def _roofs(found: dict[str, _Line], values_key: str, names_key: str) -> dict[str, float]:
    """By name, from GB/s or GFLOP/s."""
    if values_key not in found or not found[values_key].words:
        raise RooflineError(f"it is laid out as NERSC's data.txt, but has no line of {values_key}.")
    values = found[values_key].numbers(zero_allowed=False)
    if names_key not in found and len(values) == 1:
        return {"DRAM" if values_key == "memroofs" else "Peak": values[0] * 1e9}
    names = found[names_key].words if names_key in found else []
    if not len(values) == len(names) == len(set(names) - {""}):
        raise RooflineError(
            f"line {found[values_key].number}: {values_key} has {counted(len(values), 'value')}, "
            f"and {names_key} has {counted(len(set(names) - {''}), 'different name')}."
        )
    return {name: value * 1e9 for name, value in zip(names, values, strict=True)}


def _cache(name: str) -> str | None:
    return next((role for role in CACHES if re.match(rf"{role}(?!\d)", name, re.I)), None)


def _roles(bandwidths: dict[str, float], found: dict[str, _Line], report: Report) -> dict[str, str]:
    """The name of the roof that has each role."""
    memories = [name for name in bandwidths if not _cache(name)]
    with_dots = [name for name in memories if f"ai_{name.lower()}" in found]
    memory = min(with_dots or memories or bandwidths, key=bandwidths.__getitem__)
    if len(memories) != 1:
        others = " Other memories are drawn, and limit nothing." * (len(memories) > 1)
        report.assumed.append(f"Of {listed(bandwidths)}, {memory} is taken as the memory.{others}")
    fastest_last = sorted(bandwidths, key=bandwidths.__getitem__)
    return {MEMORY: memory, **{role: name for name in fastest_last if name != memory and (role := _cache(name))}}


def _machine(name: str, found: dict[str, _Line], report: Report) -> Machine:
    bandwidths, rates = _roofs(found, "memroofs", "mem_roof_names"), _roofs(found, "comproofs", "comp_roof_names")
    roles, top = _roles(bandwidths, found, report), max(rates, key=rates.__getitem__)
    precision = next(filter(None, map(find_precision, [top, *re.findall(r"\w+", top)])), None)
    if precision is None:
        precision = "fp16" if "tensor" in top.lower() else "fp64"
        report.assumed.append(f"The roof '{top}' names no precision. It is listed as {precision_label(precision)}.")
    if len(rates) > 1:
        report.assumed.append(f"The highest compute roof, '{top}', is the peak. The others are drawn as ceilings.")
    sourced = {f"peak.{precision}": top, **{f"bandwidth.{role}": label for role, label in roles.items()}}
    return Machine(
        f"Roofs of {name}",
        {precision: rates[top]},
        {role: Tier(label, bandwidths[label]) for role, label in roles.items()},
        id=own_id(f"roofs of {name}"),
        ceilings={label: rate for label, rate in rates.items() if label != top},
        bandwidth_ceilings={label: rate for label, rate in bandwidths.items() if label not in roles.values()},
        sources={key: Source("measured", name, f"the roof '{label}'") for key, label in sourced.items()},
    )


def _dots(found: dict[str, _Line], machine: Machine, report: Report) -> list[Row]:
    by_label = {tier.label.lower(): role for role, tier in machine.tiers.items()}
    ceilings = {label.lower() for label in machine.bandwidth_ceilings}
    columns: dict[str, _Line] = {}
    for key, line in sorted(found.items(), key=lambda item: item[0][3:] not in by_label):
        if key.partition("_")[0] == "ai" and line.words:
            column = f"intensity.{by_label.get(key[3:]) or _cache(key[3:]) or MEMORY}"
            if column in columns or key[3:] in ceilings:
                report.skipped.append(f"Left out {line.key} on line {line.number}: a kernel has one memory intensity.")
            else:
                columns[column] = line
    if "flops" in found and found["flops"].words:
        if not columns:
            raise RooflineError(f"line {found['flops'].number}: there are rates, but no line of AI to place them.")
        columns["performance"] = found["flops"]
    if not columns:
        return []
    first = next(iter(columns.values()))
    for line in columns.values():
        if len(line.words) != len(first.words):
            raise RooflineError(
                f"line {line.number}: {line.key} has {counted(len(line.words), 'value')}, "
                f"and {first.key} on line {first.number} has {len(first.words)}."
            )
    labels, dots = found["labels"].words if "labels" in found else [], len(first.words)
    if labels and len(labels) != dots:
        report.assumed.append(
            f"The file has {counted(len(labels), 'label')} for {counted(dots, 'dot')}, matched in order."
        )
    values = {key: line.numbers() for key, line in columns.items()}
    values["performance"] = [rate * 1e9 for rate in values.get("performance", [math.nan] * dots)]
    names = [*labels, *(f"Kernel {number + 1}" for number in range(len(labels), dots))]
    return [{"name": names[dot], **{key: column[dot] for key, column in values.items()}} for dot in range(dots)]


def read(path: Path, options: ReadOptions) -> Imported:
    report = Report()
    found = _keyed_lines(path, options, report)
    machine = _machine(path.name, found, report)
    rows = _dots(found, machine, report)
    report.read.append(f"NERSC roofline data: roofs in GB/s and GFLOP/s, and {counted(len(rows), 'dot')}.")
    state = replace(
        state_of(rows),
        machines=(Scenario(machine, kept=True),),
        precision=machine.usual_precision,
        measured_on=MachineTag(machine.id, machine.name) if rows else None,
    )
    return Imported(state, report)
