"""Writing to standard output and standard error, either of which may be full, closed or a terminal."""

import errno
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from roofline_gui.cli.wording import with_flags
from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.plain_text import one_line


def prepare_streams() -> None:
    """A file or a pipe gets UTF-8. The system's own encoding may lack the arrow, or the letters of a kernel's name."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            # What is written to a closed stream is dropped. `print` would send it to the other one.
            setattr(sys, name, stream := open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        if isinstance(stream, io.TextIOWrapper):
            keep = stream.encoding.lower().startswith("utf") or (stream.isatty() and stream.encoding != "ascii")
            stream.reconfigure(encoding=None if keep else "utf-8", errors="replace")


def _give_up(stream: TextIO) -> None:
    """Python would complain again when it flushes the stream at exit."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def printing() -> Iterator[None]:
    """Around whatever writes to standard output. A `BrokenPipeError` goes on, since its reader has only had enough."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        _give_up(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise
        if sys.platform == "win32" and error.errno == errno.EINVAL:
            # That is how Windows reports a pipe that its reader has closed.
            raise BrokenPipeError from error
        from roofline_gui.formats.files import write_fault

        raise RooflineError(f"The results could not be printed, because {write_fault(error)}.") from error


def show(*paragraphs: str) -> None:
    with printing():
        print(*paragraphs, sep="\n\n")


def show_json(report: object) -> None:
    from roofline_gui.formats.json_report import print_json

    with printing():
        print_json(report)


def tell(text: str, end: str = "\n") -> None:
    """On standard error. Where that fails there is nowhere to say so, and the results matter more."""
    try:
        print(text, end=end, file=sys.stderr, flush=True)
    except OSError:
        _give_up(sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    if lines := [f"warning: {one_line(with_flags(warning))}" for warning in warnings]:
        tell("\n".join(lines))
