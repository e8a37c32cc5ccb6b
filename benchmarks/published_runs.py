"""Sets the ceiling, at full overlap and data-sheet rates, beside each published run in measured_runs.tsv.

The exit status is 1 where a run beats its ceiling, which would mean that a count or a preset is wrong.
"""

import argparse
import csv
import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from roofline_gui.core.display import format_quantity
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import Kind
from roofline_gui.document.machine_edits import pick_machine, set_precision
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.model_config import load_model
from roofline_gui.formats.plain_text import aligned
from roofline_gui.workloads.builder import add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "samples"

# Where the variant is not stated, the fastest gives the ceiling.
_MACHINES = {"A100": "a100-80gb-sxm", "H100": "h100-sxm"}
_ARCHITECTURES = {"Llama": "llama-2-7b", "Mixtral": "mixtral-8x7b", "GPT": "gpt2", "MT-NLG": "gpt2", "MPT": "gpt2"}
"""A preset with the same kind of layer. The sizes are the file's."""
_COLUMNS = ("phase", "layers", "hidden", "heads", "kv_heads", "ffn", "vocab", "tp", "pp", "dp", "weight_bits")
_COLUMNS += ("context", "recompute")

_IN_NOTES = {
    "microbatch": r"Microbatch (\d+)",
    "interleave": r"(\d+) interleaved stages",
    "output": r"(\d+) tokens are generated",
    "kv_bits": r"FP(\d+) KV cache",
}
"""Settings that only a run's note states. One that it does not state keeps its default."""


class Run(NamedTuple):
    id: str
    phase: str
    machine: str
    devices: int
    measured: float
    """Seconds for one step; likewise `ceiling`."""
    ceiling: float

    @property
    def ratio(self) -> float:
        return self.measured / self.ceiling


def _matching(table: Mapping[str, str], text: str) -> str:
    found = next((value for key, value in table.items() if key in text), None)
    if found is None:
        raise RooflineError(f"'{text}' is none of {', '.join(table)}.")
    return found


def _keys(row: Mapping[str, str]) -> dict[str, str]:
    keys = {key: row[key] for key in _COLUMNS if row[key]}
    keys |= {key: found[1] for key, pattern in _IN_NOTES.items() if (found := re.search(pattern, row["note"]))}
    if "FSDP" in row["note"]:
        keys["shard_optimizer"] = "yes"
    return keys | {"model": _matching(_ARCHITECTURES, row["model"]), "batch": row["global_batch"]}


def _step_time(row: Mapping[str, str], model_flops: float) -> float:
    value, devices = float(row["measured_value"]), float(row["devices"])
    tokens = float(row["global_batch"]) * (1 if row["phase"] == "decode" else float(row["context"]))
    seconds = {
        "s/iteration": value,
        "ms to first token": value / 1e3,
        "tokens/s": tokens / value,
        "output tokens/s/GPU": tokens / devices / value,
        # A count without the masked scores is the smaller one, so it gives the run its shortest time.
        "TFLOP/s/GPU": model_flops / devices / (value * 1e12),
    }
    return seconds[row["measured_unit"]]


def compare(row: Mapping[str, str]) -> Run:
    state = pick_machine(State(), find_machine(_matching(_MACHINES, row["machine"])))
    state = set_precision(state, row["precision"] or "bf16")
    added = add_workload(state, read_request(BUILDERS["llm"], _keys(row), state, load_model))
    snapshot = evaluate(added.state)
    added.warnings(snapshot)
    if snapshot.named("devices") != float(row["devices"]):
        raise RooflineError(f"{row['id']}: tp × pp × dp is not its {row['devices']} devices.")
    measured = _step_time(row, snapshot.facts()["model_flops"])
    machine, devices = snapshot.machine.id, int(row["devices"])
    return Run(row["id"], row["phase"], machine, devices, measured, snapshot.totals.time_overlapped)


def published_runs(path: Path) -> list[Run]:
    with (path / "measured_runs.tsv" if path.is_dir() else path).open(encoding="utf-8-sig", newline="") as file:
        return [compare(row) for row in csv.DictReader(file, delimiter="\t")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, default=SAMPLES, help="measured_runs.tsv, or its folder")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    try:
        runs = published_runs(args.path)
    except (OSError, RooflineError) as error:
        parser.error(str(error))
    if args.json:
        print(json.dumps([run._asdict() | {"ratio": run.ratio} for run in runs], indent=1))
    else:
        rows = [["Run", "Phase", "Machine", "Devices", "Measured", "Ceiling", "Ratio", "Sustained"]]
        for run in runs:
            times = [format_quantity(time, Kind.TIME) for time in (run.measured, run.ceiling)]
            rows.append([*run[:3], str(run.devices), *times, f"{run.ratio:.2f}", f"{1 / run.ratio:.0%}"])
        print(aligned(rows, left=(0, 1, 2)))
    return 0 if all(run.ratio >= 1 for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
