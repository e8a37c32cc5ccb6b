"""Published runs of whole language models, beside what the builder gives for each. Nothing is fitted to them."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from accuracy.timings import preset
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.batch import Batch
from roofline_gui.document.book import Book
from roofline_gui.document.machine_edits import pick_machine, set_precision
from roofline_gui.document.state import State
from roofline_gui.formats.model_config import load_model
from roofline_gui.formula.address import Address
from roofline_gui.workloads.builder import add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS

_KEYS = ("phase", "model", "tp", "pp", "ep", "dp", "weight_bits", "kv_bits", "batch", "context", "output")
_KEYS += ("microbatch", "recompute", "interleave", "shard_optimizer")
_ZERO_STAGES = {"FULL_SHARD": "3", "SHARD_GRAD_OP": "2"}
_MEMORY = ("memory_per_device", "usable_memory")
_TIMES = ("step_time_overlapped", "expected_step_time", "expected_step_time_low", "expected_step_time_high")
_PER_TOKEN = ("time_per_token", *(f"expected_time_per_token{end}" for end in ("", "_low", "_high")))

_model = cache(load_model)


class Run(NamedTuple):
    id: str
    set: str
    machine: str
    trains: bool
    has_experts: bool
    fits: bool
    per_token: tuple[float, ...]
    """In a closed loop, the five times below for one token."""
    first_token_ratio: float
    """In a closed loop, the time to first token as measured over that expected, which leaves out queueing."""
    measured: float
    """Seconds for a step, or for a whole request. So are the four after it."""
    ceiling: float
    """At full overlap."""
    expected: float
    low: float
    high: float


class _Step(NamedTuple):
    """The build that stands for a run."""

    machine: str
    precision: str
    keys: Mapping[str, str]

    @property
    def numbers(self) -> dict[str, float]:
        return {key: float(text) for key, text in self.keys.items() if text[0].isdigit()}

    @property
    def sheet(self) -> tuple[str, ...]:
        """What it has in common with the steps that differ from it only in parameters."""
        numbers = self.numbers
        return self.machine, self.precision, *(key if key in numbers else text for key, text in self.keys.items())


def _times(steps: Sequence[_Step]) -> list[dict[str, float]]:
    """The times of each of some steps that share a sheet."""
    first = steps[0]
    state = set_precision(pick_machine(State(), preset(first.machine)), first.precision)
    state = add_workload(state, read_request(BUILDERS["llm"], first.keys, state, _model)).state
    names = Book(state).names
    varied = [key for key in first.numbers if key in names]  # A dense model has no ep.
    batch = Batch(state, [Address(*names[key][:3]) for key in varied])
    found: list[dict[str, float]] = []
    for chunk in batch.over(*([step.numbers[key] for step in steps] for key in varied)):
        facts = chunk.facts()
        keys = [*_MEMORY, *_TIMES, *[*_PER_TOKEN, "expected_time_to_first_token"] * (first.keys["phase"] == "serve")]
        found += [dict(zip(keys, row, strict=True)) for row in np.transpose([facts[key].numbers for key in keys])]
    return found


def _measured(row: Mapping[str, Any]) -> float:
    value, batch = float(row["measured_value"]), float(row["batch"])
    match row["measured_unit"]:
        case "s/batch":
            return value
        case "ms to first token":
            return value / 1e3
        case "ms/token":
            return (float(row["ttft_ms"]) + (float(row["output"]) - 1) * value) / 1e3
        case "tokens/s":
            return batch * float(row["context"]) / value
        case "output tokens/s":
            return batch / value
        case "output tokens/s/GPU":
            return batch * float(row["output"]) / float(row["devices"]) / value
    raise RooflineError(f"{row['id']}: '{row['measured_unit']}' is no known unit")


def _step(row: Mapping[str, str], folder: Path) -> _Step:
    keys = {key: row[key] for key in _KEYS if row[key]} | dict(pair.split("=") for pair in row["shape"].split())
    if "/" in keys["model"]:
        keys["model"] = str(folder.absolute() / keys["model"])
    if sharding := re.match(r"FSDP (\w+)", row["note"]):
        keys["zero"] = _ZERO_STAGES[sharding[1]]
    if row["load"] == "closed-loop":
        keys["phase"] = "serve"
    return _Step(row["machine"], row["precision"] or "bf16", keys)


def _run(row: Mapping[str, str], step: _Step, times: Mapping[str, float]) -> Run:
    if not all(time > 0 for time in times.values()):
        raise RooflineError(f"The builder gives no expected time for {row['id']}")
    per_token: tuple[float, ...] = ()
    ratio = math.nan
    if step.keys["phase"] == "serve" and row["measured_unit"] == "ms/token":
        per_token = (float(row["measured_value"]) / 1e3, *(times[key] for key in _PER_TOKEN))
        ratio = float(row["ttft_ms"]) / 1e3 / times["expected_time_to_first_token"]
    trains, has_experts = row["phase"] == "train", bool(_model("llm", step.keys["model"]).experts)
    whole = (times[key] for key in _TIMES)
    fits = times["memory_per_device"] <= times["usable_memory"]
    return Run(
        row["id"], row["set"], row["machine"], trains, has_experts, fits, per_token, ratio, _measured(row), *whole
    )


def read_runs(folder: Path) -> list[Run]:
    """Those that are not marked as suspect."""
    with (folder / "runs.tsv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if not row["suspect"]]
    steps, sheets = [_step(row, folder) for row in rows], dict[tuple[str, ...], list[int]]()
    for index, step in enumerate(steps):
        sheets.setdefault(step.sheet, []).append(index)
    times: dict[int, dict[str, float]] = {}
    for alike in sheets.values():
        times.update(zip(alike, _times([steps[index] for index in alike]), strict=True))
    return [_run(row, steps[index], times[index]) for index, row in enumerate(rows)]
