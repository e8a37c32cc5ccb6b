"""The commands that collect what a roofline needs, for the reports of files that lack it."""

import shlex
from pathlib import Path

from roofline_gui.core.messages import todo

NSIGHT_EXPORT = ("--csv", "--page", "raw", "--print-units", "base")
BYTE_METRICS = ("dram__bytes.sum", "lts__t_bytes.sum", "l1tex__t_bytes.sum")


def nsight_compute(byte_metrics: tuple[str, ...] = BYTE_METRICS) -> str:
    return (
        f"ncu --set roofline --metrics {','.join(byte_metrics)},sm__inst_executed_pipe_tensor.sum"
        f" {' '.join(NSIGHT_EXPORT)} --log-file profile.csv ./your-program"
    )


NSIGHT_COMPUTE = nsight_compute()
ROCPROF_COMPUTE = "rocprof-compute profile --name run --roof-only -- ./your-program"


def conversion_advice(path: Path) -> str:
    source, target = (shlex.quote(str(name)) for name in (path, path.with_suffix(".csv")))
    if source == target:
        target = "profile.csv"
    return (
        "it is Nsight Compute's binary report. Convert it, and open the CSV:\n"
        f"  ncu --import {source} {' '.join(NSIGHT_EXPORT)} > {target}"
    )


def only_times(command: str, lacking: str = "work or data") -> str:
    return f"The file has times, but no {lacking}." + todo(f" Type them, or collect them with: {command}")
