"""The rows of Parameters and Summary in titled sections. It is a view: each row keeps its address."""

from typing import NamedTuple

from roofline_gui.document.book import Book
from roofline_gui.document.sheets.summary import EXPECTED_TOTALS, INPUT_ROWS
from roofline_gui.document.workloads import FITS, STATUS, WARNINGS, Role

_OWN = "Your own"
_ROLE_TITLES = {Role.KNOB: "Main inputs", Role.INPUT: "Other inputs", Role.DERIVED: "Derived from the inputs and model"}


class Section(NamedTuple):
    title: str
    rows: list[int]
    """The sheet's. The last section ends in the empty row that is there for typing."""
    derived: bool = False


def _with_the_rest(sections: list[Section], rows: range) -> list[Section]:
    """No row is in two sections, and those that are in none come last."""
    left, kept = dict.fromkeys(rows, True), []
    for section in sections:
        if own := [row for row in section.rows if left.pop(row, False)]:
            kept.append(section._replace(rows=own))
    return [*kept, Section(_OWN, list(left))] if kept else []


def of_parameters(book: Book) -> list[Section]:
    """None where no workload has parameters."""
    workloads, rows = book.state.workloads, {name.lower(): row for name, row in book.parameters.defined.items()}
    sections = [
        Section(
            f"{workload.name}: {title.lower()}" if len(workloads) > 1 else title,
            sorted(rows.get(each.name.lower(), 0) for each in workload.parameters if each.role is role),
            role is Role.DERIVED,
        )
        for role, title in _ROLE_TITLES.items()
        for workload in workloads
    ]
    return _with_the_rest(sections, range(1, book.parameters.rows + 1))


def of_summary(book: Book) -> list[Section]:
    sheet, inputs = book.summary, list(INPUT_ROWS.values())
    rows = {key: address.row for key, (address, _) in sheet.fact_cells.items()}
    sections = []
    for workload in book.state.workloads:
        first = [fact for fact in workload.facts if fact.headline or fact.kind in (STATUS, FITS, WARNINGS)]
        for title, facts in (workload.name, first), (f"{workload.name}: in detail", workload.facts):
            sections.append(Section(title, sorted(rows.get(fact.key, 0) for fact in facts)))
    names = sheet.names()
    expected = [names[total.name].top for total in EXPECTED_TOTALS]
    sections.append(Section("Settings", inputs))
    sections.append(Section("All kernels", [row for row in range(inputs[-1] + 1, sheet.offset) if row not in expected]))
    sections.append(Section("All kernels, expected", expected))
    return _with_the_rest(sections, range(1, sheet.rows + 1))
