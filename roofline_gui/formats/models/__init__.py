"""A Hugging Face config.json, read into the shape of a model. It is no document: a builder makes one from it."""

import re
from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.imported import Imported, ReadOptions

CONFIG = "config.json"

_CONFIG_KEY = re.compile(rb'"(model_type|architectures|num_hidden_layers)"\s*:')
_KIND = re.compile(rb"""^kind\s*=\s*["'](llm|cnn)["']""", re.M)


def is_checkpoint(path: Path) -> bool:
    """Whether it is a model's folder, or a file of the weights in one."""
    return (path / CONFIG).is_file() or (path.suffix.lower() == ".safetensors" and path.with_name(CONFIG).is_file())


def recognises(path: Path, head: bytes) -> bool:
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if path.suffix.lower() == ".toml":
        return bool(_KIND.search(text))
    return path.name == CONFIG or (text.startswith(b"{") and bool(_CONFIG_KEY.search(text)))


def read(path: Path, options: ReadOptions) -> Imported:
    found = _KIND.search(path.read_bytes()) if path.suffix.lower() == ".toml" else None
    kind = found[1].decode() if found else "llm"
    raise RooflineError(f"it holds a model's sizes, and no kernels yet. Give it to build, as in: {kind} model={path}")
