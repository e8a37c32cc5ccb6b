"""The files that a document was made from, which are never written to."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats import profiles

_DOCUMENT_SUFFIX = ".roofline"


class InputFile(NamedTuple):
    path: Path
    is_document: bool = False
    """Whether it is the document's own `.roofline` file, which saving the document may replace."""


def input_file(path: Path, is_document: bool = False) -> InputFile:
    """With its links followed now, so that a change of the working folder does not lose sight of it."""
    return InputFile(Path(os.path.realpath(path)), is_document)


def check_not_input(path: Path, inputs: Iterable[InputFile]) -> None:
    """Refuse to write to `path` where it is one of `inputs` under any name: its own, a symbolic link or a hard link."""
    inputs = list(inputs)
    same = [each for each in inputs if _is_same(path, each.path)]
    if os.path.exists(path) and any(_is_same(path, file) for each in inputs for file in profiles.read_with(each.path)):
        raise RooflineError(f"{path}: this file was read with the profile, and is never written to.")
    if same and not (path.suffix.lower() == _DOCUMENT_SUFFIX and any(each.is_document for each in same)):
        other = "" if same[0].path.name == path.name else f" ({same[0].path.name})"
        raise RooflineError(f"{path}: this is the file that was read{other}, which is never written to.")


def _is_same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return False
