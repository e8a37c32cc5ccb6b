"""The document's workload on other machines and with other inputs, leaving the document as it is."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from roofline_gui.analysis.caches import cache_notes, unshared_caches, without_caches
from roofline_gui.analysis.subject import kernel_name, time_shares, uses_calculator, workload
from roofline_gui.document.machine_edits import activate
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import State

# All but the first were released from this module, and so can still be imported from it.
__all__ = [
    "Trials",
    "cache_notes",
    "kernel_name",
    "time_shares",
    "unshared_caches",
    "uses_calculator",
    "without_caches",
    "workload",
]


class Trials:
    """Evaluates variants of a state, one after another, on one thread."""

    def __init__(self, state: State, ignored_caches: Iterable[str] = ()) -> None:
        self._ignored = dict.fromkeys(f"bandwidth.{role}" for role in ignored_caches)
        # A precision that was never chosen follows the active machine, and would differ from trial to trial.
        self.state = replace(state, precision=state.document_precision)

    @cached_property
    def _recalculator(self) -> Recalculator:
        return Recalculator()

    def on(self, index: int) -> State:
        """The state with the machine in that column active."""
        return activate(self.state, index)

    def evaluate(self, state: State) -> Snapshot:
        if self._ignored:
            machines = tuple(replace(each, cells={**each.cells, **self._ignored}) for each in state.machines)
            state = replace(state, machines=machines)
        return self._recalculator.evaluate(state)
