"""A report as Markdown, in which no text of the user's can turn into markup."""

import html
import re
from collections.abc import Iterator
from urllib.parse import quote

from roofline_gui.analysis.grids import Entry, Grid, Tone
from roofline_gui.analysis.report.data import Report, Section
from roofline_gui.formats.plain_text import one_line

_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
"""An underscore within a word is no markup."""
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=:]))")


def _escaped(text: str) -> str:
    plain = one_line(text).encode(errors="replace").decode().strip()
    return html.escape(_MARKUP.sub(r"\\\g<0>", plain), quote=False)


def _lines(text: str) -> list[str]:
    return [_STARTS_A_BLOCK.sub(r"\1\\", _escaped(line)) for line in text.splitlines()]


def _paragraph(text: str, before: str = "") -> str:
    return "  \n".join(before + line for line in _lines(text))


def _table(grid: Grid) -> str:
    def cell(entry: Entry) -> str:
        return f"**{_escaped(entry.text)}**" if entry.tone is Tone.BEST else _escaped(entry.text)

    columns = range(len(grid.headers))
    rows = [list(map(_escaped, grid.headers)), ["---" if column in grid.left else "--:" for column in columns]]
    rows += [[cell(grid.entry(row, column)) for column in columns] for row in range(grid.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) if grid.rows else ""


def _section(part: Section) -> Iterator[str]:
    yield from (f"## {_escaped(part.title)}", _paragraph(part.text), _table(part.table) if part.table else "")
    yield "\n".join(_paragraph(one_line(each), "- ") for each in part.points)


def markdown_page(report: Report, picture: str | None) -> str:
    """`picture` is the name of the chart's file, which lies beside this one."""
    figures = [
        [
            Entry(card.title),
            Entry(f"{card.value} {card.unit}".rstrip(), Tone.BEST),
            Entry(" · ".join(filter(None, [card.since and card.since.size, card.note]))),
        ]
        for card in report.headline.figures
    ]
    parts = [
        f"# {_escaped(report.title)}",
        _paragraph(report.subtitle),
        _paragraph(report.note, "> "),
        f"## {_escaped(report.headline.question)}",
        f"**{_escaped(report.headline.answer)}**",
        _paragraph(report.reason),
        _table(Grid.of(["Figure", "Value", ""], figures, (0, 2))),
        _table(report.table) if report.table else "",
        f"![Chart]({quote(picture, errors='replace')})" if picture else "",
        *(text for each in (*report.closing, *report.details) for text in _section(each)),
        _paragraph(report.footer),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
