"""Findings as HTML for a notebook. It sets no colours, so that it follows a dark theme, and all text is escaped."""

import base64
import html
from collections.abc import Iterable
from typing import NamedTuple

from roofline_gui.formats.plain_text import TextTable, one_line
from roofline_gui.services.findings import Section

_PX_PER_MM = 96 / 25.4
_PLAIN = "tex2jax_ignore mathjax_ignore"
"""Without these classes a notebook takes the text between two dollar signs for mathematics."""


class Chart(NamedTuple):
    png: bytes
    width_mm: float
    title: str


def page(chart: Chart | None, sections: Iterable[Section], warnings: Iterable[str]) -> str:
    parts = [_image(chart)] if chart else []
    parts += [_paragraph(each) if isinstance(each, str) else _table(each) for each in sections]
    parts += [_paragraph(f"Warning: {warning}") for warning in warnings]
    return f'<div class="{_PLAIN}">{"".join(parts)}</div>'


def _escaped(text: str) -> str:
    # A lone surrogate cannot be sent to the browser.
    return html.escape(one_line(text).encode(errors="replace").decode())


def _image(chart: Chart) -> str:
    source = "data:image/png;base64," + base64.b64encode(chart.png).decode()
    return f'<img src="{source}" width="{chart.width_mm * _PX_PER_MM:.0f}" alt="Chart: {_escaped(chart.title)}">'


def _paragraph(text: str) -> str:
    lines = "<br>".join(map(_escaped, text.split("\n")))
    return f'<p style="white-space:pre-wrap;margin:0.6em 0">{lines}</p>' if text else ""


def _table(table: TextTable) -> str:
    def row(tag: str, texts: Iterable[str]) -> str:
        sides = ("left" if index in table.left else "right" for index in range(len(table.columns)))
        cells = (
            f'<{tag} style="text-align:{side};white-space:nowrap">{_escaped(text)}</{tag}>'
            for side, text in zip(sides, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    rows = table.rows()
    if not rows:
        return ""
    head = f"<thead>{row('th', rows.pop(0))}</thead>" if table.has_header else ""
    body = "".join(row("td", texts) for texts in rows)
    return f'<div style="overflow-x:auto"><table style="margin-left:0">{head}<tbody>{body}</tbody></table></div>'
