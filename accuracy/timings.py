"""Published timings of single kernels, with the work and traffic that the builders would count for them."""

import csv
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from roofline_gui.core.kernels import Floats, Kernels, Mask
from roofline_gui.core.kinds import OF_OPERATION, profile_for, stand_ins
from roofline_gui.core.roofline import Results, evaluate
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.workloads.operators import SOFTMAX_FLOPS

Row = dict[str, Any]

PUBLISHERS = {
    "aic": "ai-dynamo/aiconfigurator",
    "aiter": "ROCm/aiter",
    "deepbench": "baidu-research/DeepBench",
    "neusight": "sitar-lab/NeuSight",
    "vidur": "microsoft/vidur",
}

_TYPES = {
    "fp32": ("fp32", 4),
    "fp16": ("fp16", 2),
    "bf16": ("bf16", 2),
    "fp8": ("fp8", 1),
    "fp8_block": ("fp8", 1),
    "int8": ("int8", 1),
    "nvfp4": ("fp4", 0.5),
    "w8a16": ("bf16", 1),
    "w4a16": ("bf16", 0.5),
    "w4a16_mxfp4": ("bf16", 0.5),
}
"""The precision of the arithmetic, and the bytes in a weight."""
_ELEMENTWISE = {"norm": "norm", "softmax": "norm", "gated_activation": "activation", "gelu": "activation"}
_CACHED_BYTES = 110e6
"""Up to this size, the L40S's repeats and Vidur's sums find their data in the L2 cache."""
_LAUNCH_BYTES = 1e6
"""Up to this size the launch is all of the time, wherever the data is."""
_ABOUT = ("device", "source", "library", "dtype", "kv_dtype", "routing", "time_us")

NARROW_WEIGHTS, SKEWED = "narrow weights, 16-bit arithmetic", "skewed routing over several devices"
"""Timings that have no figures of their own. They are judged apart, and never fitted."""

preset = cache(find_machine)


def is_collective(profile: str) -> bool:
    return "collective" in stand_ins(profile)


@dataclass(frozen=True, eq=False)
class Timings:
    """Those of one device and profile."""

    device: str
    profile: str
    aside: str
    """Why they are not fitted, if they are not."""
    kernels: Kernels
    held_out: Mask
    """Half of the shapes, and the same half for every device, width and library."""
    sources: tuple[str, ...]

    @property
    def measured(self) -> Floats:
        return self.kernels.measured_time

    @cached_property
    def results(self) -> Results:
        return evaluate(self.kernels, preset(self.device))

    @property
    def shows_launch(self) -> bool:
        """NeuSight timed only large shapes, and the L40S's small ones are left out."""
        return self.sources != ("neusight",) and (self.device != "l40s" or is_collective(self.profile))


def _activation_bytes(row: Row) -> int:
    return 4 if row["dtype"] == "fp32" else 2


def _gemm(row: Row) -> Row | None:
    m, n, k = (row[side] for side in ("nmk" if row["source"] == "deepbench" else "mnk"))
    moved = n * k * _TYPES[row["dtype"]][1] + m * (n + k) * _activation_bytes(row)
    return {"kind": "gemm", "flops": 2 * m * n * k, "bytes": moved} if min(n, k) >= 1024 else None


def _attention(row: Row, kind: str, queries: float, keys: float) -> Row | None:
    if row["dtype"] != "bf16" or row["context"] < 128 or row["heads"] > 16 * row["kv_heads"]:
        return None
    size, queries = row["head_dim"], queries * row["batch"] * row["heads"]
    cache = 2 * row["batch"] * row["context"] * row["kv_heads"] * size * _TYPES[row["kv_dtype"]][1]
    return {"kind": kind, "flops": queries * keys * (4 * size + SOFTMAX_FLOPS), "bytes": 4 * queries * size + cache}


def _prefill(row: Row) -> Row | None:
    return _attention(row, "attention_prefill", row["context"], (row["context"] + 1) / 2)


def _decode(row: Row) -> Row | None:
    beats_the_ceiling = (row["device"], row["library"]) == ("a100-80gb-sxm", "trtllm-1.0.0")
    return None if beats_the_ceiling else _attention(row, "attention_decode", 1, row["context"])


def _experts(row: Row) -> Row | None:
    hidden, width, ep = row["hidden"], row["expert_ffn"] / row["tp"], row["ep"]
    if width < 192 or row["tp"] * ep > 8:
        return None
    routed = max(1, row["tokens"] * row["active_experts"] / ep)
    hit = max(1, row["experts"] / ep * (1 - (1 - row["active_experts"] / row["experts"]) ** row["tokens"]))
    moved = 3 * hit * hidden * width * _TYPES[row["dtype"]][1] + 2 * routed * (3 * hidden + 6 * width)
    skewed = {"aside": SKEWED} if ep > 1 and row["routing"] != "balanced" else {}
    return {"kind": "experts", "flops": 6 * routed * hidden * width, "bytes": moved, **skewed}


def _elementwise(row: Row) -> Row | None:
    moved = row["rows"] * row["width"] * row["tensors"] * _activation_bytes(row)
    if (row["source"], row["op"]) == ("vidur", "add") and _LAUNCH_BYTES < moved < _CACHED_BYTES:
        return None
    return {"kind": _ELEMENTWISE.get(row["op"], "elementwise"), "flops": 0.0, "bytes": moved}


def _collective(row: Row) -> Row | None:
    if row["source"] == "vidur":  # Its times include the host's, and its network is not described.
        return None
    kind = "collective" if row["library"].startswith("nccl") else "custom_collective"
    return {"kind": kind, "operation": row["op"], "payload": row["bytes"], "devices": row["devices"]}


_FILES: dict[str, Callable[[Row], Row | None]] = {
    "gemm": _gemm,
    "attention_prefill": _prefill,
    "attention_decode": _decode,
    "moe": _experts,
    "elementwise": _elementwise,
    "collective": _collective,
}
"""Each gives a row's keywords for `Kernels.of`, or None for a shape that no model uses or a time not to be trusted."""


def _rows(path: Path) -> Iterator[tuple[Row, bool]]:
    """Each row, and whether its shape is held out."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            shape = ",".join(text for key, text in row.items() if key not in _ABOUT)
            numbers = {key: float(text) for key, text in row.items() if text[:1].isdigit()}
            yield row | numbers, zlib.crc32(shape.encode()) % 1000 < 500


def _profile(device: str, kernel: Row) -> str:
    if "operation" in kernel and "scaleup" not in preset(device).tiers:
        return "network"
    if kernel["kind"] == "collective":
        return OF_OPERATION.get(kernel["operation"], "collective")
    return profile_for(kernel["kind"], kernel["precision"])


def read_timings(folder: Path) -> list[Timings]:
    groups: dict[tuple[str, str, str], list[tuple[Row, bool, str]]] = {}
    for name, count in _FILES.items():
        for row, held_out in _rows(folder / "kernels" / f"{name}.csv"):
            kernel = count(row)
            if kernel is None or (row["device"] == "l40s" and kernel.get("bytes", np.inf) < _CACHED_BYTES):
                continue
            precision, weight = _TYPES[row["dtype"]]
            aside = kernel.pop("aside", "")
            aside = NARROW_WEIGHTS if precision == "bf16" and weight < 2 else aside
            kernel |= {"precision": precision, "measured_time": row["time_us"] * 1e-6}
            key = row["device"], _profile(row["device"], kernel), aside
            groups.setdefault(key, []).append((kernel, held_out, row["source"]))
    found = []
    for key, rows in sorted(groups.items()):
        kernels, held, sources = zip(*rows, strict=True)
        columns = {name: [each[name] for each in kernels] for name in kernels[0]}
        found.append(Timings(*key, Kernels.of(**columns), np.array(held), tuple(sorted(set(sources)))))
    return found
