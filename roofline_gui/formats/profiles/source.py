"""A profile as a stream of text, however it was packed or encoded, with progress and within the size limit."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

from roofline_gui.core.errors import MAX_INPUT_BYTES, RooflineError, cannot_read
from roofline_gui.document.progress import Progress
from roofline_gui.formats.encoding import encoding_of, plain_text

_GZIP = b"\x1f\x8b"
_BLOCK = 2**18
_LONGEST_LINE = 2**26
_TAG = re.compile(
    r"(?:> ?|\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d:.,+Z-]*\]?(?: |$))?"
    r"(?P<rank> *\d+:(?: |$)|\[(?:rank)?[\d,]+\](?:<std(?:out|err)>)?:? ?)?"
)
"""A quotation's mark or a time, and a rank as srun, mpirun and torchrun write it."""


def head_text(head: bytes) -> str:
    """The text at the start of a file, given its first bytes."""
    if head.startswith(_GZIP):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, _BLOCK)
        except zlib.error:
            return ""
    return plain_text(head.decode(encoding_of(head), "replace").replace("\r", "\n"))


def blocks(path: Path, progress: Progress) -> Iterator[str]:
    """The file's text in pieces, with every line ending as a newline."""
    with _reading(), ExitStack() as stack:
        file, size = stack.enter_context(path.open("rb")), max(1, path.stat().st_size)
        stream = stack.enter_context(gzip.open(file)) if file.peek(2).startswith(_GZIP) else file
        data = stream.read(_BLOCK)
        characters = codecs.getincrementaldecoder(encoding_of(data))("replace")
        decoder = io.IncrementalNewlineDecoder(characters, translate=True)
        while data:
            if stream.tell() > MAX_INPUT_BYTES:
                raise RooflineError("unpacked, the file is larger than the limit of 2 GiB.")
            progress(min(1.0, file.tell() / size))
            yield decoder.decode(data)
            data = stream.read(_BLOCK)
        yield decoder.decode(b"", final=True)


def lines(path: Path, progress: Progress) -> Iterator[tuple[int, str]]:
    """Each line without its ending, and its number."""
    number, length, begun = 1, 0, list[str]()
    for block in blocks(path, progress):
        *whole, rest = block.split("\n")
        if whole:
            whole[0] = "".join(begun) + whole[0]
            yield from enumerate(map(plain_text, whole), number)
            number, length, begun = number + len(whole), 0, []
        begun.append(rest)
        length += len(rest)
        if length > _LONGEST_LINE:
            raise RooflineError(f"line {number} is longer than the limit of {_LONGEST_LINE:,} characters.")
    if length:
        yield number, plain_text("".join(begun))


def untagged(numbered: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Without the time or the rank that a log puts before each line. Ranks' lines mix, so each rank's come together."""
    by_rank: dict[str, list[tuple[int, str]]] = {}
    for number, line in numbered:
        tag = _TAG.match(line)
        assert tag
        if tag["rank"]:
            by_rank.setdefault(tag["rank"].strip(), []).append((number, line[tag.end() :]))
        else:
            yield number, line[tag.end() :]
    yield from chain.from_iterable(by_rank.values())


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise RooflineError("it cannot be unpacked: the gzip file is damaged or cut short.") from error
    except OSError as error:
        raise cannot_read(error) from error
