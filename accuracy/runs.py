"""Published runs of whole language models, beside what the builder gives for each. Nothing is fitted to them."""

import csv
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from accuracy.timings import preset
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kernels import Floats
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
_TIMES = ("step_time_overlapped", "expected_step_time", "expected_step_time_low", "expected_step_time_high")

_model = cache(load_model)


class Run(NamedTuple):
    id: str
    set: str
    machine: str
    trains: bool
    has_experts: bool
    measured: float
    """Seconds for a step, or for a whole request. So are the four after it."""
    ceiling: float
    """At full overlap."""
    expected: float
    low: float
    high: float


class _Step(NamedTuple):
    """One build that a run's time is made of."""

    machine: str
    precision: str
    keys: Mapping[str, str]
    repeats: float

    @property
    def numbers(self) -> dict[str, float]:
        return {key: float(text) for key, text in self.keys.items() if text[0].isdigit()}

    @property
    def sheet(self) -> tuple[str, ...]:
        """What it has in common with the steps that differ from it only in parameters."""
        numbers = self.numbers
        return self.machine, self.precision, *(key if key in numbers else text for key, text in self.keys.items())


def _times(steps: Sequence[_Step]) -> Floats:
    """A row of `_TIMES` for each of some steps that share a sheet."""
    first = steps[0]
    state = set_precision(pick_machine(State(), preset(first.machine)), first.precision)
    state = add_workload(state, read_request(BUILDERS["llm"], first.keys, state, _model)).state
    names = Book(state).names
    varied = [key for key in first.numbers if key in names]  # A dense model has no ep.
    batch = Batch(state, [Address(*names[key][:3]) for key in varied])
    found = []
    for chunk in batch.over(*([step.numbers[key] for step in steps] for key in varied)):
        facts = chunk.facts()
        found.append(np.transpose([facts[key].numbers for key in _TIMES]))
    return np.vstack(found)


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


def _steps(row: Mapping[str, str], folder: Path) -> list[_Step]:
    keys = {key: row[key] for key in _KEYS if row[key]} | dict(pair.split("=") for pair in row["shape"].split())
    if "/" in keys["model"]:
        keys["model"] = str(folder.absolute() / keys["model"])
    step = _Step(row["machine"], row["precision"] or "bf16", keys, 1)
    if row["load"] != "closed-loop":
        return [step]
    # Prompts arrive one at a time, and each user waits through those of all the users on its replica.
    prompt = keys | {"phase": "prefill", "batch": row["dp"], "output": "1"}
    return [
        step._replace(keys=prompt, repeats=float(row["batch"]) / float(row["dp"])),
        step._replace(keys=keys | {"phase": "decode"}, repeats=float(row["output"]) - 1),
    ]


def read_runs(folder: Path) -> list[Run]:
    """Those that are not marked as suspect."""
    with (folder / "runs.tsv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if not row["suspect"]]
    sheets: dict[tuple[str, ...], list[tuple[int, _Step]]] = {}
    for index, row in enumerate(rows):
        for step in _steps(row, folder):
            sheets.setdefault(step.sheet, []).append((index, step))
    times, has_experts = np.zeros((len(rows), len(_TIMES))), {}
    for alike in sheets.values():
        for (index, step), each in zip(alike, _times([step for _, step in alike]), strict=True):
            times[index] += step.repeats * each
            has_experts[index] = bool(_model("llm", step.keys["model"]).experts)
    if refused := [row["id"] for row, each in zip(rows, times, strict=True) if not (each > 0).all()]:
        raise RooflineError(f"The builder gives no expected time for {', '.join(refused)}")
    return [
        Run(row["id"], row["set"], row["machine"], row["phase"] == "train", has_experts[n], _measured(row), *times[n])
        for n, row in enumerate(rows)
    ]
