"""A document's state as JSON values, and back: checked, migrated, and in this version's layout."""

from collections.abc import Mapping
from typing import Any

from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.state import State
from roofline_gui.formats import state_checks
from roofline_gui.formats.imported import Report
from roofline_gui.formats.state_parts import (
    TABLES,
    cell_from_json,
    cell_json,
    head_json,
    machine_from_json,
    relayout_from_json,
)

__all__ = [
    "TABLES",
    "cell_from_json",
    "cell_json",
    "head_json",
    "machine_from_json",
    "state_from_json",
    "with_missing_kinds",
    "with_missing_records",
]


def state_from_json(data: Mapping[str, Any], report: Report | None = None, progress: Progress = no_progress) -> State:
    """The state in this version's layout. `report` is told of whatever had to be decided on the way."""
    report = report or Report()
    relayout = relayout_from_json(data, progress)
    state = state_checks.with_typed_text_counting(relayout.state(), report)
    report.assumed += relayout.notes()
    return state if "workloads" in data else with_missing_kinds(with_missing_records(state), report)


def with_missing_records(state: State) -> State:
    """For a state of format 1, with all its rows. The builders are loaded only where one has written to Summary."""
    if not state.summary["key"].is_used:
        return state
    from roofline_gui.formats.migration.workloads import with_workloads

    return with_workloads(state)


def with_missing_kinds(state: State, report: Report) -> State:
    """For a state of format 1, once it has its records."""
    if not state.workloads or "kind" in state.kernels.columns:
        return state
    from roofline_gui.formats.migration.kinds import with_kinds

    return with_kinds(state, report)
