"""How cells look: the same conventions as in the window."""

from typing import Any

from xlsxwriter.utility import xl_range

from roofline_gui.core.money import with_currency
from roofline_gui.core.units import PERCENT
from roofline_gui.document.cells import Spec, Style, Use
from roofline_gui.formats.excel_styles import HEADING_FILL, INPUT_FILL
from roofline_gui.formats.workbook.writing.sheet_xml import Cells
from roofline_gui.formula.address import LAST_ROW
from roofline_gui.formula.values import Value

FAULT = {"font_color": "#B00020", "bg_color": "#FDE3E3"}
GREY = "#6B7280"

_USES: dict[Use, dict[str, Any]] = {
    Use.HEADING: {"bold": True, "bg_color": HEADING_FILL},
    Use.NOTE: {"font_color": GREY},
    Use.INPUT: {"font_color": "#0B50C8", "bg_color": INPUT_FILL, "border": 1, "border_color": "#E4DCBD"},
}

# A fixed number of decimals would show a small value as 0.00.
_DECIMALS = "[>=1]#,##0.00;[>=0.001]0.0000#;0.00E+00"
_MONEY = (("[>=0.1]", "#,##0.00"), ("[>=0.000001]", "0.000####"), ("", "0.00E+00"))
THREE_DIGITS = "[>=100]#,##0;[>=10]0.0;0.00"
_SHARE = "[=0]0%;[>=0.001]0.00%;0.0000%"
_NUMBERS = {Style.FIXED: _DECIMALS, Style.SIGNIFICANT: _DECIMALS, Style.PERCENT: _SHARE}
PART = FAULT | {"num_format": ";".join(section + '" (part)"' for section in _DECIMALS.split(";"))}
"""For a total that leaves out some of the work."""

_REFINED = {
    _DECIMALS: [({"criteria": "==", "value": 0}, "0"), ({"criteria": "<=", "value": -0.001}, "#,##0.00###")],
    THREE_DIGITS: [
        ({"criteria": "between", "minimum": low, "maximum": high}, shown)
        for low, high, shown in ((1e-300, 0.001, "0.00E+00"), (0.001, 0.1, "0.0000#"), (0.1, 0.9995, "0.000"))
    ],
    _SHARE: [({"criteria": "between", "minimum": 1e-300, "maximum": 1e-5}, "0.00E+00")],
}
"""A number format holds two conditions. The further ones are conditional formats."""


def figure_looks(value: Value) -> dict[str, str]:
    """For a figure whose kind is not known, such as a row that a builder adds: a large one needs no decimals."""
    if not isinstance(value, float):
        return {}
    return {"num_format": "#,##0" if abs(value) >= 1e5 else "General" if value.is_integer() else THREE_DIGITS}


class Styles:
    """Gives the index by which a cell names its format."""

    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._known: dict[frozenset[tuple[str, Any]], int] = {}
        self._looks: dict[int, dict[str, Any]] = {}
        self._refinable: dict[int, str] = {}

    def of(self, spec: Spec, **changes: Any) -> int:
        looks = dict(_USES.get(spec.use, {}))
        if style := _NUMBERS.get(Style.PERCENT if spec.unit is PERCENT else spec.style):
            looks["num_format"] = style
        if spec.use is Use.RESULT and spec.unit:
            looks["align"] = "right"
        if spec.style is Style.VERDICT:
            looks["indent"] = int("align" not in changes)
        if spec.strong:
            looks["bold"] = True
        return self._index(looks | changes, refinable=spec.use is not Use.INPUT)

    def changed(self, style: int, changes: dict[str, Any]) -> int:
        return self._index(self._looks.get(style, {}) | changes, style in self._refinable) if changes else style

    def without_input_colours(self, style: int) -> int:
        """For an input's cell that repeats another. The user's own colours stay."""
        usual = _USES[Use.INPUT].items()
        return self._index({key: look for key, look in self._looks[style].items() if (key, look) not in usual}, False)

    def _index(self, looks: dict[str, Any], refinable: bool) -> int:
        key = frozenset(looks.items())
        if key not in self._known:
            self._known[key] = self._workbook.add_format(looks)._get_xf_index()
            self._looks[self._known[key]] = looks
            if refinable:
                self._refinable[self._known[key]] = looks.get("num_format", "")
        return self._known[key]

    def of_money(self, currency: str, **looks: Any) -> int:
        lead, _, tail = with_currency("|", currency).partition("|")
        lead, tail = (f'"{text}"' if text else "" for text in (lead, tail))
        sections = (f"{test}{lead}{digits}{tail}" for test, digits in _MONEY)
        return self.of(Spec(Use.RESULT), align="right", **looks | {"num_format": ";".join(sections)})

    def refine_numbers(self, sheet: Any, cells: Cells) -> None:
        boxes = [((*place, *place), entry.style) for place, entry in cells.entries.items()]
        if block := cells.block:
            boxes += [((block.top, at, LAST_ROW, at), strip.style) for at, strip in enumerate(block.strips)]
        for number_format, rules in _REFINED.items():
            chosen = [box for box, style in boxes if self._refinable.get(style) == number_format]
            ranges = " ".join(xl_range(*box) for box in chosen)
            for rule, shown in rules if chosen else ():
                looks = self._workbook.add_format({"num_format": shown})
                sheet.conditional_format(*chosen[0], {"type": "cell", "format": looks, "multi_range": ranges, **rule})
