"""Findings as HTML for a notebook. It sets no colours, so that it follows a dark theme, and all text is escaped."""

import base64
import html
from collections.abc import Iterable
from typing import NamedTuple

from roofline_gui.formats.plain_text import TextTable, one_line
from roofline_gui.services.findings import Section

_PX_PER_MM = 96 / 25.4
_FACTS_IN_A_TABLE = 8
_PLAIN = "tex2jax_ignore mathjax_ignore"
"""Without these classes a notebook takes the text between two dollar signs for mathematics."""


class Chart(NamedTuple):
    png: bytes
    width_mm: float
    title: str


def page(warnings: Iterable[str], chart: Chart | None, advice: str, sections: Iterable[Section]) -> str:
    """Warnings come first, where they cannot be missed. The advice stands beside the chart if there is room."""
    parts = [f"<p><strong>Warning:</strong> {_escaped(warning)}</p>" for warning in warnings]
    parts.append(_side_by_side([_image(chart) if chart else "", _paragraph(advice, "flex:1 1 24em")]))
    parts += [_paragraph(each) if isinstance(each, str) else _tables(each) for each in sections]
    return f'<div class="{_PLAIN}">{"".join(parts)}</div>'


def _escaped(text: str) -> str:
    # A lone surrogate cannot be sent to the browser.
    return html.escape(one_line(text).encode(errors="replace").decode())


def _side_by_side(parts: Iterable[str]) -> str:
    return f'<div style="display:flex;flex-wrap:wrap;gap:0 2em;align-items:flex-start">{"".join(parts)}</div>'


def _image(chart: Chart) -> str:
    source = "data:image/png;base64," + base64.b64encode(chart.png).decode()
    return f'<img src="{source}" width="{chart.width_mm * _PX_PER_MM:.0f}" alt="Chart: {_escaped(chart.title)}">'


def _paragraph(text: str, style: str = "") -> str:
    lines = "<br>".join(map(_escaped, text.split("\n")))
    return f'<p style="white-space:pre-wrap;margin:0.6em 0;{style}">{lines}</p>' if text else ""


def _tables(table: TextTable) -> str:
    """A list of facts, which has no header, is cut into short tables that stand side by side."""

    def row(tag: str, texts: Iterable[str]) -> str:
        sides = ("left" if index in table.left else "right" for index in range(len(table.columns)))
        cells = (
            f'<{tag} style="text-align:{side};white-space:nowrap">{_escaped(text)}</{tag}>'
            for side, text in zip(sides, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    def whole(head: str, rows: Iterable[Iterable[str]]) -> str:
        body = "".join(row("td", texts) for texts in rows)
        return f'<div style="overflow-x:auto"><table style="margin-left:0">{head}<tbody>{body}</tbody></table></div>'

    rows = table.rows()
    if table.has_header:
        return whole(f"<thead>{row('th', rows[0])}</thead>", rows[1:])
    starts = range(0, len(rows), _FACTS_IN_A_TABLE)
    return _side_by_side(whole("", rows[start : start + _FACTS_IN_A_TABLE]) for start in starts)
