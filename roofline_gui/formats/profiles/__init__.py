"""Profilers' output. Every file is asked about here, so a profiler's module is imported only to read one."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.imported import Imported, ReadOptions
from roofline_gui.formats.profiles.signs import profiler_of
from roofline_gui.formats.profiles.source import head_text

_NSIGHT_REPORT = b"NVR\0"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_ALSO_TABLES = ("summaries", "key_averages", "rocprof")
"""A user who says what their columns mean has these read as any other table."""


def _profiler(path: Path, head: bytes) -> str | None:
    """The name of its module."""
    if head.startswith(_NSIGHT_REPORT) or (head.startswith(_ZSTANDARD) and ".ncu-rep" in path.name.lower()):
        return "nsight_report"
    return profiler_of(head_text(head))


def _profiler_at(path: Path) -> str | None:
    with path.open("rb") as file:
        return _profiler(path, file.read(2**18))


def recognises(path: Path, head: bytes) -> bool:
    return _profiler(path, head) is not None


def files_of(path: Path) -> list[Path]:
    """Those that hold the kernels: the file itself, or what an AMD profiler wrote into a folder."""
    if not path.is_dir():
        return [path]
    from roofline_gui.formats.profiles.rocprof_folders import files_in

    return files_in(path)


def read_with(path: Path) -> list[Path]:
    """The other files that opening `path` may have read."""
    with suppress(RooflineError, OSError):
        files = files_of(path)
        if files[0].is_file() and _profiler_at(files[0]) == "rocprof":
            from roofline_gui.formats.profiles.rocprof_folders import files_beside

            return [file for file in (*files, *files_beside(files[0])) if file != path]
        return files if path.is_dir() else []
    return []


def read(path: Path, options: ReadOptions) -> Imported:
    files = files_of(path)
    if (profiler := _profiler_at(files[0])) is None:
        raise RooflineError("it is not the output of a profiler that Roofline reads.")
    if profiler in _ALSO_TABLES and options.mapping.keys() - {"name", "time", "count"}:
        module = "roofline_gui.formats.tables"
    elif profiler.startswith("rocprof"):
        from roofline_gui.formats.profiles import rocprof

        return rocprof.read(files, options, is_json=profiler != "rocprof")
    else:
        module = f"{__name__}.{profiler}"
    imported: Imported = import_module(module).read(files[0], options)
    return imported
