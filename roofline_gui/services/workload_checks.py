"""What a document's built workloads say of their own parameters."""

from typing import NamedTuple

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.workloads import WARNINGS


class Checked(NamedTuple):
    warnings: list[str]
    faults: dict[int, str]
    """By workload, why its parameters do not go together."""


def check_workloads(snapshot: Snapshot) -> Checked:
    """A workload whose checking cells the user has deleted says nothing."""
    checked, workloads = Checked([], {}), snapshot.state.workloads
    if not workloads:
        return checked
    from roofline_gui.workloads.builder import warnings_of
    from roofline_gui.workloads.plan import CHECK

    facts, names = snapshot.facts(), snapshot.book.names
    for index, workload in enumerate(workloads):
        is_whole = all(each.name.lower() in names for each in workload.parameters)
        if is_whole and workload.name_of(CHECK) and workload.key_of(WARNINGS) in facts:
            whose = f"{workload.name}: " if len(workloads) > 1 else ""
            try:
                checked.warnings.extend(whose + text for text in warnings_of(snapshot, workload))
            except RooflineError as error:
                checked.faults[index] = f"{whose}{error}"
    return checked
