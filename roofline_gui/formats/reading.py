"""Opening any file. The format is told by content, and a new one is one module and one line here."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from roofline_gui.core.errors import MAX_INPUT_BYTES, RooflineError, cannot_read
from roofline_gui.formats import graphs, models
from roofline_gui.formats.imported import Imported, ReadOptions

_READERS = ("native", "graphs", "profiles", "models", "machine_files", "workbook", "tables")
"""Asked in turn. Each has `recognises(path, head)` and `read(path, options)`, and is imported only when asked."""

_HEAD_BYTES = 2**18


def reader_for(path: Path) -> ModuleType:
    try:
        if models.is_checkpoint(path):
            return models
        if path.is_dir():
            return graphs if graphs.model_in(path) else import_module("roofline_gui.formats.profiles")
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        size = path.stat().st_size
    except OSError as error:
        raise RooflineError(f"{path}: {cannot_read(error)}") from error
    if not head:
        raise RooflineError(f"{path}: the file is empty.")
    if size > MAX_INPUT_BYTES:
        raise RooflineError(f"{path}: the file is larger than the limit of 2 GiB.")
    modules = (import_module(f"roofline_gui.formats.{name}") for name in _READERS)
    reader = next((module for module in modules if module.recognises(path, head)), None)
    if reader is None:
        raise RooflineError(f"{path}: it is not a file that Roofline reads.")
    return reader


def read_file(path: Path, options: ReadOptions | None = None) -> Imported:
    """Raises `RooflineError`, with a message that starts with the file's name."""
    try:
        imported: Imported = reader_for(path).read(path, options or ReadOptions())
    except OSError as error:
        raise RooflineError(f"{path}: {cannot_read(error)}") from error
    except RooflineError as error:
        if not str(error).startswith(f"{path}:"):
            error.args = (f"{path}: " + error.message,)
        raise
    return imported
