"""Renaming a workload's groups, so that its record and the formulas that sum its rows follow."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.book import Book
from roofline_gui.document.built.labels import LONGEST, in_groups, quoted_criterion
from roofline_gui.document.built.places import Places, with_record
from roofline_gui.document.references import rewrite_all
from roofline_gui.document.state import KERNELS, State
from roofline_gui.document.workloads import STATUS
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import Following


def reads_groups(book: Book, formula: Formula, home: str) -> bool:
    column = book.kernels.index["group"]
    areas = [reference.area(home) for reference in formula.references()]
    areas += [book.names[name] for name in formula.names() if name in book.names]
    return any(area.sheet == KERNELS and area.left <= column <= area.right for area in areas)


def with_criteria(formula: Formula, labels: Mapping[str, str]) -> Formula:
    """With the new label wherever it looks for an old one."""
    criteria = {quoted_criterion(old).lower(): quoted_criterion(new) for old, new in labels.items()}
    return formula.rewritten(lambda part: criteria.get(part.lower(), part) if type(part) is str else part)


def rename_groups(state: State, labels: Mapping[str, str]) -> State:
    """With the new label for each old one: in the rows, the records, and the formulas that read the Group column."""
    if not (labels := {old: new for old, new in labels.items() if old != new}):
        return state
    groups, book = state.kernels["group"].texts({}), Book(state)
    cells = {row: new for old, new in labels.items() for row in np.flatnonzero(in_groups(groups, [old])).tolist()}
    workloads = tuple(
        replace(each, groups={part: labels.get(label, label) for part, label in each.groups.items()})
        for each in state.workloads
    )
    state = replace(state, kernels=state.kernels.with_cells({"group": cells}), workloads=workloads)

    def rewrite(formula: Formula, home: str) -> Formula:
        return with_criteria(formula, labels) if reads_groups(book, formula, home) else formula

    return rewrite_all(state, Following(rewrite))


def rename_workload(state: State, index: int, name: str) -> State:
    """In its record, and in its heading on Summary unless that was reworded."""
    workload, table = state.workloads[index], state.summary
    row = Places(Book(state), workload).facts.get(STATUS)
    if row is not None and table["label"][row] == workload.name:
        table = table.with_cells({"label": {row: name}})
    return with_record(replace(state, summary=table), index, replace(workload, name=name))


def follow_groups(state: State, refusing: bool = True) -> State:
    """After the Group column was edited: a group whose rows all have one new label has been renamed.

    A label that cannot serve is refused, or without `refusing` leaves the group with no rows.
    """
    groups = state.kernels["group"].texts({}) if state.workloads else np.empty(0, object)
    present = {group.lower() for group in set(groups.tolist())}
    for index, workload in enumerate(state.workloads):
        for part, old in workload.groups.items():
            if old.lower() in present:
                continue
            found = Places(Book(state), state.workloads[index]).kernels
            labels = {groups[row] for each, row in found.items() if workload.rows[each].part == part}
            if len(labels) != 1 or not (new := labels.pop()):
                continue
            if not (fault := _unfit(state, old, new)):
                state = rename_groups(state, {old: new})
                state = state if part else rename_workload(state, index, new)
            elif refusing:
                raise RooflineError(fault)
    return state


def _unfit(state: State, old: str, new: str) -> str | None:
    if len(new) > LONGEST:
        return f"Summary finds the rows of '{old}' by their group, which can have at most {LONGEST} characters."
    if any(label.lower() == new.lower() for each in state.workloads for label in each.groups.values()):
        return f"The rows of '{old}' need a group of their own, because Summary tells them from the others by it."
    return None
