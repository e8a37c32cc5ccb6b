"""The CSV that Roofline writes itself, whose columns need no guessing."""

import re
from collections.abc import Collection, Mapping

from roofline_gui.core.machine import ROLES
from roofline_gui.document.input_columns import ALWAYS, input_spec, inputs_in_use, possible_inputs
from roofline_gui.document.result_columns import MAIN, result_columns
from roofline_gui.formats.tables.choices import DROPPED, OWN, Choice
from roofline_gui.formats.tables.headers import WORDED

ALWAYS_HEADINGS = frozenset(input_spec(key).heading for key in ALWAYS)
_COPIED_HEADINGS = frozenset(
    [input_spec(key).heading for key in ("name", "flops", "bytes.memory", "time")]
    + [column.spec.heading for column in MAIN if column.key in ("verdict", "time")]
)
"""A copy from the window lacks the columns that are hidden there, as unused ones are."""
_SINCE_BEFORE = {"Before (ms)", "Gain"}
_REMARKS = {"Remarks", "Remarks at export"}
_ESCAPED = re.compile(r"'[=+\-@'\t\r]")


def is_export(headers: Collection[str]) -> bool:
    return ALWAYS_HEADINGS.issubset(headers) or _COPIED_HEADINGS.issubset(headers)


def unescaped(texts: list[str]) -> list[str]:
    """Without the apostrophes that kept a spreadsheet from running text as a formula."""
    return [text[1:] if text[:1] == "'" and _ESCAPED.match(text) else text for text in texts]


def _before_results(order: list[str]) -> list[str]:
    verdict = MAIN[0].spec.heading
    return order[: order.index(verdict)] if verdict in order else order


def export_choices(headers: Mapping[int, str]) -> dict[int, Choice]:
    """Inputs are read and results are dropped. The second column with such a header is the user's own."""
    order = list(headers.values())
    tiers = order[order.index(input_spec("bytes.memory").heading) : order.index(input_spec("time").heading)]
    standard = {input_spec(key).heading for key in possible_inputs(ROLES)}
    own = [found[1] for header in tiers if header not in standard and (found := re.fullmatch(r"(\w+) \(GB\)", header))]
    inputs = {input_spec(key).heading: key for key in possible_inputs([*ROLES, *own])}
    # A column of the user's own stands after the results, and may be older than the input that has its title.
    inputs = {header: key for header, key in inputs.items() if key not in WORDED or header in _before_results(order)}
    used = inputs_in_use([inputs[header] for header in order if header in inputs], [*ROLES, *own])
    computed = result_columns(tuple(used)).values()
    results = {column.spec.heading for column in computed} | _REMARKS | _SINCE_BEFORE
    first_step = next(column.spec.heading for column in computed if column.working)
    in_sheet_order = results.isdisjoint(_before_results(order))
    choices, among_own = {}, False
    for column, header in headers.items():
        # Between the remarks and the working, a column may be older than the result that has its title.
        among_own = among_own and header != first_step
        if key := inputs.pop(header, None):
            unit = input_spec(key).unit
            choices[column] = Choice(key, unit.symbol if unit else "", total=False)
        else:
            is_result = header in results and not among_own
            choices[column] = Choice(DROPPED if is_result or header.startswith("Compare ") else OWN)
            results -= {header} if is_result else set()
        among_own |= header in _REMARKS and in_sheet_order
    return choices
