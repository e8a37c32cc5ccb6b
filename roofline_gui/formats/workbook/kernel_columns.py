"""What each column of a workbook's Kernels sheet is, told by its heading."""

from collections.abc import Collection, Mapping

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.document.cells import Cell, as_text, constant
from roofline_gui.document.input_columns import input_spec, own_key, possible_inputs
from roofline_gui.document.layout import Labels
from roofline_gui.document.sheets.kernels import REMARKS, KernelSheet
from roofline_gui.formats.imported import Report
from roofline_gui.formats.workbook.labels import TABLE_ALONE, label
from roofline_gui.formula.address import column_letters

REMARKS_HEADING = "Remarks at export"
EXTRA = "extra"
"""The key of any column that only the workbook has."""


def is_computed(key: str) -> bool:
    return key == EXTRA or field_key(key).is_result


def headings(columns: Labels) -> dict[str, str]:
    """The sheet's headings as the workbook has them, by key."""
    return {key: REMARKS_HEADING if key == REMARKS else heading for key, heading in columns.items()}


def exported_keys(exported: Labels, extras: Collection[str], header: Mapping[int, Cell]) -> dict[int, str]:
    """By the file's column. Where two were exported under one heading, they are taken in their order."""
    waiting: dict[str, list[str]] = {}
    for key, heading in [*exported.items(), *((EXTRA, heading) for heading in extras)]:
        waiting.setdefault(label(heading), []).append(key)
    inputs = {
        label(heading) for key, heading in exported.items() if not (field_key(key).is_result or field_key(key).is_own)
    }
    keys = {}
    for column, cell in header.items():
        heading = label(as_text(constant(cell)))
        if waiting.get(heading):
            keys[column] = waiting[heading].pop(0)
        elif heading in inputs:
            raise RooflineError(
                f"its sheet Kernels has a second column headed '{cell}'. Rename the one that you added."
            )
    return keys


def with_added_columns(
    sheet: KernelSheet,
    exported: Labels,
    keys: Mapping[int, str],
    header: Mapping[int, Cell],
    filled: Collection[int],
    report: Report,
) -> dict[int, str]:
    """`keys`, with a key for each other column that is `filled`."""
    keys, added = dict(keys), sorted(set(filled) - keys.keys())
    for heading in (exported[key] for key in sheet.inputs if key in exported and key not in keys.values()):
        if added:
            # Under a new heading the figures may be in another unit.
            raise RooflineError(
                f"its sheet Kernels no longer has a column headed '{heading}'. Put that heading back." + TABLE_ALONE
            )
        report.assumed.append(f"The column '{heading}' was deleted from Kernels, so it is blank.")
    optional = {label(input_spec(key).heading): key for key in possible_inputs(sheet.state.roles)}
    for column in added:
        title = as_text(constant(header.get(column))).strip() or f"Column {column_letters(column)}"
        if (known := optional.get(label(title))) and known not in keys.values():
            keys[column] = known
            report.assumed.append(f"The added column '{title}' is an input here. The workbook's formulas ignored it.")
        else:
            keys[column] = own_key(title, keys.values())
            report.read.append(f"The added column '{field_key(keys[column]).member}' is kept as one of your own.")
    return dict(sorted(keys.items()))
