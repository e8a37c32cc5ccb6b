"""Models that bring their own operators: ONNX files, and PyTorch modules. onnx and torch are imported when needed."""

from pathlib import Path

from roofline_gui.formats.imported import Imported, ReadOptions
from roofline_gui.formats.models import is_checkpoint

SUFFIX = ".onnx"

_VERSION_FIELD, _NEXT_FIELDS = 0x08, b"\x12\x1a\x22\x28\x32\x3a"
"""A model starts with its version, and goes on with its maker, its description or its graph."""


def recognises(path: Path, head: bytes) -> bool:
    starts_as_one = len(head) > 3 and head[0] == _VERSION_FIELD and head[1] < 32 and head[2] in _NEXT_FIELDS
    return starts_as_one or path.suffix.lower() == SUFFIX


def model_in(path: Path) -> Path | None:
    """The ONNX file that `path` is, or the only one in a folder that has no config.json."""
    try:
        if not path.is_dir():
            return path if path.suffix.lower() == SUFFIX else None
        found = [] if is_checkpoint(path) else list(path.glob(f"*{SUFFIX}"))
    except OSError:
        return None
    return found[0] if len(found) == 1 else None


def read(path: Path, options: ReadOptions) -> Imported:
    from roofline_gui.formats.graphs.onnx_file import read_model

    return read_model(model_in(path) or path, options)
