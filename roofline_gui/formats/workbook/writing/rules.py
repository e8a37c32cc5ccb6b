"""What a sheet checks and colours by itself: validation of inputs, faulty cells and verdicts."""

import math
from typing import Any

from roofline_gui.chart.palette import bound_colour
from roofline_gui.core.machine import is_link
from roofline_gui.core.roofline import STATUS_WORDS, UNCERTAIN, Status
from roofline_gui.document.cells import Spec, Use
from roofline_gui.formats.workbook.writing.export import Export, ExportedSheet
from roofline_gui.formats.workbook.writing.styles import FAULT, GREY
from roofline_gui.formula.address import column_letters

Box = tuple[int, int, int, int]
"""Top, left, bottom and right."""

_MAX_TITLE, _MAX_MESSAGE = 32, 255


def corner(box: Box) -> str:
    return f"{column_letters(box[1])}{box[0] + 1}"


def highlight(export: Export, page: ExportedSheet, box: Box, test: str, looks: dict[str, Any]) -> None:
    """`test` is a formula written for the box's first cell."""
    rule = {"type": "formula", "criteria": "=" + test, "format": export.workbook.add_format(looks)}
    page.sheet.conditional_format(*box, rule)


def explain(page: ExportedSheet, box: Box, spec: Spec) -> None:
    """Show a column's help when its heading is selected."""
    if spec.help:
        page.sheet.data_validation(*box, {"validate": "any", "input_message": spec.help[:_MAX_MESSAGE]})


def check_input(export: Export, page: ExportedSheet, box: Box, spec: Spec, whole: bool = False) -> None:
    """Mark what the model cannot use. A number is never turned down, since LibreOffice would refuse every formula."""
    if spec.use is not Use.INPUT or spec.text_allowed or not (spec.unit or spec.choices):
        return
    cell = corner(box)
    if spec.choices:
        title = "".join(filter(str.isprintable, spec.title))[:_MAX_TITLE]
        warning = {
            "error_type": "warning",
            "error_title": title,
            "error_message": f"Choose from {', '.join(spec.choices)}.",
        }
        page.sheet.data_validation(*box, {"validate": "list", "source": list(spec.choices), **warning})
        fine = "OR({})".format(",".join(f'{cell}="{choice}"' for choice in spec.choices))
    else:
        fine = f"AND(ISNUMBER({cell}),{cell}{'>' if spec.positive else '>='}{int(whole)}"
        fine += f",{cell}=INT({cell})" * whole + f",{cell}<={spec.maximum}" * (spec.maximum < math.inf) + ")"
    faulty = f"NOT({fine})" if spec.required else f'IF({cell}="",FALSE,NOT({fine}))'
    highlight(export, page, box, f"IFERROR({faulty},TRUE)", FAULT)


def colour_verdicts(export: Export, page: ExportedSheet, box: Box) -> None:
    cell, machine = corner(box), export.snapshot.machine
    words = {machine.verdict(bound): bound for bound in ("compute", "latency", *export.book.state.roles)}
    for setup in export.snapshot.setups:
        words = {setup.machine.verdict(role): role for role in setup.machine.tiers if is_link(role)} | words
    for text, bound in words.items():
        if text.isprintable() and len(text) < _MAX_MESSAGE // 2:
            test = '{}="{}"'.format(cell, text.replace('"', '""'))
            highlight(export, page, box, test, {"font_color": bound_colour(bound)})
    faults = [UNCERTAIN, *(text for status, text in STATUS_WORDS.items() if status >= Status.INVALID)]
    highlight(export, page, box, "OR({})".format(",".join(f'{cell}="{text}"' for text in faults)), FAULT)
    highlight(export, page, box, f'{cell}="{STATUS_WORDS[Status.IDLE]}"', {"font_color": GREY})
