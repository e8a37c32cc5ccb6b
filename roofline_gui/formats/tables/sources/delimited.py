"""Text tables: finding their encoding and separator, and reading them into a grid."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from roofline_gui.core.errors import MAX_ROWS, RooflineError
from roofline_gui.document.progress import Progress
from roofline_gui.formats.encoding import encoding_of
from roofline_gui.formats.spreadsheets.grid import BLOCK_ROWS, HEAD_ROWS, JOINT, Grid
from roofline_gui.formats.tables.headers import meaning_of
from roofline_gui.formats.tables.own_export import is_export
from roofline_gui.formats.tables.sources import markdown
from roofline_gui.formats.tables.sources.printouts import cutter_for

_ALIGNED = "  "
"""Stands for columns that are lined up with runs of spaces."""
_MARKDOWN = "|-"
"""Stands for the bars of tables that may have prose round them."""
_SEPARATORS = ("\t", ";", ",", "|", _ALIGNED, " ")
_SAMPLE = 2**18
_LONGEST_CELL = 2**24
_NOT_UTF_8 = "The text is not UTF-8, so it was read as Windows-1252."
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_BREAK = re.compile(r"\r\n?|\n")
_BOXED = re.compile(r"^ *[\u2500-\u257f].*[\u2500-\u257f] *\r?$", re.M)
_MODULE_TREE = re.compile(r"^\w+\(\r?\n(?=.*(?:#flops: |% MACs,))(?:  .*\n)+", re.M)
_BOX = dict.fromkeys(range(0x2500, 0x2580), "-") | dict.fromkeys(map(ord, "│┃║"), "|")


def read_text(path: Path, head: bytes, notes: list[str], progress: Progress) -> list[Grid]:
    """One grid, or those of a Markdown page with several tables. They have `notes` as theirs."""
    encoding = encoding_of(head)
    try:
        return _read(path, encoding, "strict", notes, progress)
    except UnicodeError:
        if not encoding.startswith("utf-8"):
            raise RooflineError(f"its {encoding[:6].upper()} text is damaged or cut short.") from None
    return _read(path, "cp1252", "replace", [_NOT_UTF_8, *notes], progress)


def _read(path: Path, encoding: str, errors: str, notes: list[str], progress: Progress) -> list[Grid]:
    def lines() -> Iterator[str]:
        file.seek(0)
        return chain.from_iterable(io.StringIO(piece, newline="") for piece in _pieces(file))

    def grid_of(rows: Iterator[list[str]], separator: str, name: str = "") -> Grid:
        grid, filled, size = Grid(name, separator, notes=notes), 0, path.stat().st_size
        while block := list(islice(rows, BLOCK_ROWS)):
            grid.add(block)
            if (filled := filled + len(block) - block.count([])) > MAX_ROWS * 1.05:
                raise RooflineError(f"it has more rows than the limit of {MAX_ROWS:,} kernel rows.")
            progress(raw.tell() / size)
        return grid

    with path.open("rb") as raw, io.TextIOWrapper(raw, encoding, errors, newline="") as file:
        sample = file.read(_SAMPLE)
        is_ours = is_export(sample.partition("\r\n")[0].split(","))
        if not is_ours and len(_CONTROL.findall(sample[:8192].rstrip("\0"))) > 2 + min(len(sample), 8192) / 25:
            raise RooflineError("it is neither a workbook nor a text table: it holds binary data.")
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        if not is_ours and (cutter := cutter_for(sample)):
            return [grid_of(cutter(lines()), ",")]
        if (separator := _separator(_cleaned(sample))) == _MARKDOWN:
            return [grid_of(markdown.table_rows(each), "|", name) for name, each in markdown.sheets_of(lines()).items()]
        padded = f'{separator} "' in sample
        with suppress(csv.Error):
            return [grid_of(_rows(lines(), separator, padded, strict=True), separator)]
        return [grid_of(_leniently(lines(), separator, padded), separator)]


def _pieces(file: TextIO) -> Iterator[str]:
    while text := file.read(_SAMPLE):
        text += file.readline(_LONGEST_CELL)
        if len(text) > _LONGEST_CELL:
            raise RooflineError(f"it has a line of more than {_LONGEST_CELL:,} characters, so it is not a table.")
        text = text.rstrip("\0\x1a").replace("\ufeff", "")
        # Fixed-width exports pad a cell with NUL. Inside a cell, it stands where data was lost.
        if "\0" in text and re.search(r"\0[^\0\s,;|\"]|\0{256}", text):
            raise RooflineError("it is damaged: part of its text has been overwritten with zero bytes.")
        yield _cleaned(text)


def _cleaned(text: str) -> str:
    """A table that is drawn with lines reads as one of bars and dashes. A tree from fvcore or ptflops is no table."""
    text = text.replace("\0", "")
    if "#flops: " in text or "% MACs," in text:
        text = _MODULE_TREE.sub(lambda tree: "\n" * tree[0].count("\n"), text)
    return _BOXED.sub(lambda line: line[0].translate(_BOX), text) if "─" in text or "│" in text else text


def _rows(lines: Iterable[str], separator: str, padded: bool = True, strict: bool = False) -> Iterator[list[str]]:
    if separator == _MARKDOWN:
        return markdown.table_rows(lines)
    if separator == _ALIGNED:
        return _aligned(lines)
    if separator == " ":
        lines = (line.strip().removeprefix("# ").replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator == " " or padded, strict=strict)


def _aligned(lines: Iterable[str]) -> Iterator[list[str]]:
    """pandas leaves only one space before a number that fills its column. That ends where the cell above it does."""
    above, width = "", 0
    for line in lines:
        cells = re.split(r"\s{2,}|\t", line.strip())
        if len(cells) < width:
            ends = [cell.end() for cell in re.finditer(r"\S+(?: \S+)*", above)]
            closer = re.split(r"\s{2,}|\t|(?<=\d) (?=-?\d)", line.strip())
            if len(closer) == width and {word.end() for word in re.finditer(r"\S+", line)}.issuperset(ends[1:]):
                cells = closer
        above, width = line, len(cells)
        yield cells


def _separator(sample: str) -> str:
    """The one that gives a header with most meaning, and rows as wide as it."""
    if stated := re.match(r'"?sep=(.)"?\s*$', sample.lstrip("\ufeff"), re.I | re.M):
        return stated[1]
    every = sample.splitlines()
    lines = [line for line in every[:HEAD_ROWS] if line.strip()]

    def merit(separator: str) -> tuple[bool, int, float]:
        is_page = separator == _MARKDOWN
        try:
            rows = [row for row in _rows(every if is_page else lines, separator) if len(row) > 1]
        except csv.Error:
            rows = []
        if not rows:
            return False, 0, 0
        width, alike = Counter(map(len, rows)).most_common(1)[0]
        headers = (row for row in rows[: HEAD_ROWS if is_page else 60] if len(row) == width or separator != " ")
        known = max((len({meaning_of(cell).kind for cell in row[:200]} - {""}) for row in headers), default=0)
        numeric = sum(any(re.fullmatch(r"\s*[-+]?[.,]?\d[^;|\t]*", cell) for cell in row) for row in rows)
        share = 1.0 if is_page else min(alike, numeric + 1) / len(lines)
        return numeric > 0 and share > (0.6 if separator.isspace() and separator != "\t" else 0.1), min(known, 2), share

    bars = _MARKDOWN if markdown.has_table(every) else "|"
    return max((bars if each == "|" else each for each in _SEPARATORS), key=merit)


def _leniently(lines: Iterable[str], separator: str, padded: bool) -> Iterator[list[str]]:
    """Text after a closing quote is harmless. A stray quote is not: it makes one cell of the rows up to the next."""
    line, width = 1, 2
    # One more line marks the end, unless an open quote swallows it or the cell outgrows its limit first.
    with suppress(csv.Error):
        for row in _rows(chain(lines, [f'"{JOINT}"']), separator, padded):
            if row == [JOINT]:
                return
            broken, width = [cell for cell in row if _BREAK.search(cell)], max(width, len(row))
            if JOINT in "".join(row) or any(cell.count(separator) >= width - 1 for cell in broken):
                break
            line += 1 + len(_BREAK.findall(",".join(broken)))
            yield row
    raise RooflineError(f"a quote that opens on line {line} is never closed. The file may be cut short.")
