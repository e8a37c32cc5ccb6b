"""Published runs of whole language models, beside what the builder gives for each. Nothing is fitted to them."""

import csv
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from accuracy.timings import preset
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kernels import Floats
from roofline_gui.document.machine_edits import pick_machine, set_precision
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.formats.model_config import load_model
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


@cache
def _times(machine: str, precision: str, keys: tuple[tuple[str, str], ...]) -> Floats:
    state = set_precision(pick_machine(State(), preset(machine)), precision)
    added = add_workload(state, read_request(BUILDERS["llm"], dict(keys), state, _model))
    added.warnings(snapshot := evaluate(added.state))
    facts = snapshot.facts()
    return np.array([facts[key] for key in _TIMES], float)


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
    raise RooflineError(f"{row['id']}: '{row['measured_unit']}' is no known unit.")


def judged(row: Mapping[str, str], folder: Path) -> Run:
    keys = {key: row[key] for key in _KEYS if row[key]} | dict(pair.split("=") for pair in row["shape"].split())
    if "/" in keys["model"]:
        keys["model"] = str(folder / keys["model"])

    def times(**changes: str) -> Floats:
        return _times(row["machine"], row["precision"] or "bf16", tuple((keys | changes).items()))

    if row["load"] == "closed-loop":
        # Prompts arrive one at a time, and each user waits through those of all the users on its replica.
        users, steps = float(row["batch"]) / float(row["dp"]), float(row["output"]) - 1
        found = users * times(phase="prefill", batch=row["dp"], output="1") + steps * times(phase="decode")
    else:
        found = times()
    has_experts = bool(_model("llm", keys["model"]).experts)
    return Run(row["id"], row["set"], row["machine"], row["phase"] == "train", has_experts, _measured(row), *found)


def read_runs(folder: Path, every: int = 1) -> list[Run]:
    """Those that are not marked as suspect, or one in `every` of them."""
    with (folder / "runs.tsv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if not row["suspect"]]
    return [judged(row, folder) for row in rows[::every]]
