"""The text of a file that is small enough to hold whole, however an editor or a shell encoded it."""

import codecs
from pathlib import Path

from roofline_gui.core.errors import RooflineError, cannot_read
from roofline_gui.formats.encoding import encoding_of

_LIMIT_BYTES = 2**24
_USUAL_BYTES = 2**16


def decoded(data: bytes) -> str:
    """`data` may be only the start of a file. Every kind of line end becomes a line feed."""
    try:
        text = codecs.getincrementaldecoder(encoding_of(data))().decode(data)
    except UnicodeError:
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            # A read sets aside all the memory that it is asked for, which on Windows takes time.
            data = file.read(_USUAL_BYTES)
            if len(data) == _USUAL_BYTES:
                data += file.read(_LIMIT_BYTES + 1 - _USUAL_BYTES)
    except OSError as error:
        raise cannot_read(error) from error
    if len(data) > _LIMIT_BYTES:
        raise RooflineError("it is larger than the limit of 16 MiB for a machine file.")
    return decoded(data)
