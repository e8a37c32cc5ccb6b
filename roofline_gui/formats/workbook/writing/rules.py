"""What a sheet checks and colours by itself: validation of inputs, faulty cells and verdicts."""

import math
from typing import Any

from roofline_gui.chart.palette import bound_colour
from roofline_gui.core.machine import is_link
from roofline_gui.core.roofline import STATUS_WORDS, UNCERTAIN, Status
from roofline_gui.document.cells import Spec, Use, show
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
    """Turn down what the model cannot use, and mark it where it gets in anyway, by a paste or a formula."""
    if spec.use is not Use.INPUT or spec.text_allowed or not (spec.unit or spec.choices):
        return
    cell = corner(box)
    if spec.choices:
        rule: dict[str, Any] = {"validate": "list", "source": list(spec.choices)}
        wanted = f"Choose from {', '.join(spec.choices)}."
        fine = "OR({})".format(",".join(f'{cell}="{choice}"' for choice in spec.choices))
    else:
        least, sign = int(whole), ">" if spec.positive else ">="
        wanted = f"Type a {'whole ' * whole}number {'above 0' if spec.positive else f'from {least} up'}"
        fine = f"AND(ISNUMBER({cell}),{cell}{sign}{least}" + f",{cell}=INT({cell})" * whole
        if spec.maximum < math.inf:
            wanted += f" to {show(spec.maximum, spec.style)}"
            fine += f",{cell}<={spec.maximum}"
        fine += ")"
        # LibreOffice checks a typed formula as its text, and Excel by its result.
        rule = {"validate": "custom", "value": f'=IF(LEFT({cell},1)="=",TRUE,{fine})'}
        wanted += f", in {spec.unit.symbol}." if spec.unit and spec.heading != spec.title else "."
    title = "".join(filter(str.isprintable, spec.title))[:_MAX_TITLE]
    page.sheet.data_validation(*box, rule | {"error_title": title, "error_message": wanted})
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
