"""Nsight Compute's binary report, which only the user's own `ncu` can read."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.progress import Progress
from roofline_gui.formats.imported import Imported, ReadOptions
from roofline_gui.formats.profiles import nsight
from roofline_gui.formats.profiles.recipes import NSIGHT_EXPORT, conversion_advice

_LONGEST_WAIT = 600
_TICK = 0.1


def _find_ncu() -> str | None:
    """A window that was not started from a shell often lacks CUDA on its path. The working folder is never searched."""
    folders = [*os.get_exec_path(), "/usr/local/cuda/bin"]
    # The ncu.bat that Windows has on its path only starts this file, and would pass the report's name to a shell.
    names = ("ncu.exe", "target/windows-desktop-win7-x64/ncu.exe") if os.name == "nt" else ("ncu",)
    candidates = (os.path.join(folder, name) for folder in folders if os.path.isabs(folder) for name in names)
    return next(filter(shutil.which, candidates), None)


def _convert(ncu: str, report: Path, target: Path, progress: Progress) -> int:
    """The status that `ncu` ends with. Cancelling ends it."""
    command = [ncu, "--import", os.path.abspath(report), *NSIGHT_EXPORT]
    with target.open("wb") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    try:
        for _ in range(round(_LONGEST_WAIT / _TICK)):
            try:
                return process.wait(_TICK)
            except subprocess.TimeoutExpired:
                progress(0.0)
        raise RooflineError(f"{ncu} did not finish in {_LONGEST_WAIT} seconds, and {conversion_advice(report)}")
    finally:
        process.kill()
        process.wait()


def read(path: Path, options: ReadOptions) -> Imported:
    if (ncu := _find_ncu()) is None:
        raise RooflineError(f"{conversion_advice(path)}\nWith ncu on the PATH, Roofline does that itself.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        target = Path(folder, "profile.csv")
        try:
            status = _convert(ncu, path, target, options.progress)
        except OSError as error:
            raise RooflineError(f"{ncu} could not be run ({error.strerror}), and {conversion_advice(path)}") from error
        with target.open("rb") as output:
            start = output.read(2**16).decode(errors="replace")
        if status or "Process ID" not in start:
            said = " ".join(start[:400].replace("==ERROR==", "").split()) or "nothing"
            raise RooflineError(f"{ncu} could not convert it, and said: {said}")
        imported = nsight.read(target, options)
    return replace(imported, report=replace(imported.report, read=[f"Converted with {ncu}.", *imported.report.read]))
