"""The prefixes that keep one workload's names and JSON keys apart from another's."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

from roofline_gui.document.book import Book
from roofline_gui.document.built.places import Places, with_record
from roofline_gui.document.state import State
from roofline_gui.document.workloads import Workload


def free_prefix(state: State, workload: Workload, names: Collection[str] = ()) -> str:
    """The first with which neither the workload's keys nor `names` are in use in `state`."""
    taken_names, taken_keys = set(Book(state).names), set(state.summary["key"].texts({}).tolist())
    prefixes = (f"{workload.kind}_{number}_" if number > 1 else "" for number in count(1))
    return next(
        prefix
        for prefix in prefixes
        if all(prefix != each.prefix for each in state.workloads)
        and taken_names.isdisjoint(prefix + name for name in names)
        and taken_keys.isdisjoint(prefix + fact.kind for fact in workload.facts)
    )


def with_prefix(state: State, index: int, prefix: str) -> State:
    """With `prefix` before the keys of one workload's facts."""
    workload = state.workloads[index]
    keys = {row: prefix + kind for kind, row in Places(Book(state), workload).facts.items()}
    state = replace(state, summary=state.summary.with_cells({"key": keys}))
    return with_record(state, index, workload.with_prefix(prefix))
