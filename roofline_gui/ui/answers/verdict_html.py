"""Advice as the rich text of the verdict panel. Everything that may hold a user's text is escaped."""

import re
from collections.abc import Iterable
from html import escape

from roofline_gui.analysis.advice.data import Advice, Remedy, leader_lists
from roofline_gui.chart.palette import bound_colour
from roofline_gui.core.names import short_name
from roofline_gui.ui.theme import Theme

ROW, WORKLOAD, REASSIGN, PARAMETERS = "row", "workload", "reassign", "parameters"
"""What links do. That of a row is followed by a slash and its number."""

_NO_HELP_ROWS = 2
"""More remedies that do not help are run together in one paragraph."""
_FAR_BELOW = re.compile(r"^Far below \w+ roof")
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:[munpµ]?s|[kMGTPE]?(?:FLOP|B))\b)")


def advice_html(advice: Advice, theme: Theme, machine: str, subject: bool, workload_link: bool) -> str:
    """`machine` is the active one's name, `subject` whether to name what the advice is about."""
    muted, fault = theme.muted_text.name(), theme.fault_text.name()

    def link(target: str, text: str, tip: str = "") -> str:
        title = f' title="{escape(f"<qt>{escape(tip)}</qt>")}"' if tip else ""
        return f'<a href="{target}"{title} style="color:{theme.accent.name()}">{escape(text)}</a>'

    def remedies(listed: Iterable[Remedy], helps: bool) -> list[tuple[str, str]]:
        if helps:
            return [(f"<b>{remedy.gain_text}</b>", escape(remedy.description)) for remedy in listed]
        return [(_tinted(remedy.gain_text, muted), _tinted(remedy.description, muted)) for remedy in listed]

    colour = bound_colour(advice.bound, theme.dark) if advice.bound else fault if advice.problem else muted
    verdict = f'<span style="font-size:large; font-weight:bold; color:{colour}">{escape(advice.verdict)}</span>'
    about = f"<b>{escape(short_name(advice.subject))}</b>" if subject else ""
    about += f" ({link(WORKLOAD, 'whole workload')})" if workload_link else ""
    lines = [
        f"{verdict}&nbsp; {escape(advice.summary)}",
        ". ".join(filter(None, [about, _tinted(advice.problem or "", fault) or escape(advice.detail)])),
        escape(advice.detail) if advice.problem else "",
        *(_FAR_BELOW.sub(r"<b>\g<0></b>", escape(warning)) for warning in advice.warnings),
    ]
    if advice.measured_elsewhere:
        lines.append(f"{escape(advice.measured_elsewhere)} {link(REASSIGN, f'Assign the measurements to {machine}')}")
    blocks = [_paragraphs(lines)]
    few = len(advice.no_help) <= _NO_HELP_ROWS and not advice.most_headroom
    blocks.append(_table(remedies(advice.remedies, True) + remedies(advice.no_help if few else (), False)))
    for title, leaders in leader_lists(advice):
        names = [link(f"{ROW}/{each.row}", short_name(each.name), each.name) for each, _ in leaders]
        entries = [f"{name} {_tinted(f'({text})', muted)}" for name, (_, text) in zip(names, leaders, strict=True)]
        blocks.append(_paragraphs([f"{title}: {', '.join(entries)}"]))
    useless = " · ".join(f"{remedy.description} ({remedy.gain_text})" for remedy in advice.no_help)
    last = [_tinted(f"Will not help: {useless}", muted)] if useless and not few else []
    last += [_tinted(note, muted) for note in advice.notes]
    if advice.untried_parameters:
        last.append(link(PARAMETERS, "Try the parameters too") + _tinted(" (there are many formulas)", muted))
    return "".join([*blocks, _paragraphs(last)])


def _tinted(text: str, colour: str) -> str:
    return text and f'<span style="color:{colour}">{escape(text)}</span>'


def _paragraphs(lines: Iterable[str]) -> str:
    """A number stays on one line with its unit."""
    return "".join(f'<p style="margin:0 0 2px 0">{_BEFORE_UNIT.sub("&nbsp;", line)}</p>' for line in lines if line)


def _table(rows: list[tuple[str, str]]) -> str:
    cells = (
        f'<tr><td align="right" style="white-space:nowrap; padding:1px 10px 1px 0">{gain}</td>'
        f'<td style="padding:1px 0">{text}</td></tr>'
        for gain, text in rows
    )
    return f'<table cellspacing="0" style="margin-bottom:2px">{"".join(cells)}</table>' if rows else ""
