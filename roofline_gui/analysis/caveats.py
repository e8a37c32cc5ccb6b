"""Why a speed-up that is worked out correctly may still mislead."""

import math
from collections.abc import Iterable

import numpy as np

from roofline_gui.analysis.advice.data import portion
from roofline_gui.analysis.advice.kernel import FAR_BELOW
from roofline_gui.analysis.advice.waits import waits_of
from roofline_gui.core.display import format_quantity, general, significant
from roofline_gui.core.machine import MEMORY, Machine
from roofline_gui.core.messages import todo
from roofline_gui.core.precision import fall_back, precision_label
from roofline_gui.core.roofline import Status
from roofline_gui.core.units import Kind
from roofline_gui.document.machine_rows import Setup
from roofline_gui.document.own_values import own_values
from roofline_gui.document.snapshot import Snapshot

_WEIGHT_BITS = "weight_bits"


def _main_roofs(setup: Setup) -> dict[str, str]:
    """Titles, by figure key."""
    used = fall_back(setup.precision, setup.machine.peaks) or setup.precision
    return {f"peak.{used}": f"{precision_label(used)} peak", f"bandwidth.{MEMORY}": "memory bandwidth"}


def estimated_roofs(setup: Setup) -> list[str]:
    sources = setup.machine.sources
    return [title for key, title in _main_roofs(setup).items() if key in sources and sources[key].estimate]


def unlike_roofs(machines: Iterable[tuple[Machine, Setup]]) -> list[str]:
    """Where measured roofs stand beside data-sheet ones. Each set-up comes with the preset that it started from."""
    kinds: dict[tuple[str, str], bool] = {}
    for base, setup in machines:
        figures = setup.machine.figures()
        for key in _main_roofs(setup).keys() & figures.keys():
            measured = key in base.sources and base.sources[key].basis == "measured"
            # A what-if scales its original's figure, so the first of a preset speaks for all.
            kinds.setdefault((base.name, key), measured or math.isclose(figures[key], base.achieved.get(key, 0)))
    mixed = [
        words
        for family, words in (("peak.", "peaks"), ("bandwidth.", "memory bandwidths"))
        if len({measured for (_, key), measured in kinds.items() if key.startswith(family)}) > 1
    ]
    note = f"Some {' and '.join(mixed)} are measured and others are from a data sheet, so the latter look faster."
    return [note] if mixed else []


def unexplained_time(snapshot: Snapshot) -> list[str]:
    """Where the measurements are so far below the roofs that higher roofs need not help."""
    state, kernels = snapshot.state, snapshot.kernels
    if not kernels.any_measured:
        return []
    if (waits := waits_of(snapshot)) and waits.lead:
        return [
            f"{waits.lead[0]} for {portion(waits.lead[1])} of the trace. "
            "These speed-ups are of the kernels' roofs alone, so the whole run would gain much less."
        ]
    own = [index for index in range(len(state.machines)) if state.measured_on and state.measured_here(index)]
    if own_values(state, index := own[0] if own else state.baseline):
        return []
    results = snapshot.results_on(index)
    known = (results.status == Status.COUNTS) & (kernels.measured_time > 0) & ~kernels.undercounted
    measured = float(np.sum(kernels.measured_time[known] * kernels.launches[known]))
    best = float(np.sum(results.total_time[known]))
    if not 0 < best < FAR_BELOW * measured:
        return []
    unless = "The" if own else "Unless they ran on a much slower machine, the"
    return [
        f"The measured rows took {format_quantity(measured, Kind.TIME)}, {significant(measured / best)} times their "
        f"best case on {results.machine.name}. {unless} roofs are not what limits them, and higher ones may not help."
    ]


def bytes_notes(snapshot: Snapshot, setup: Setup, bounds: Iterable[str]) -> list[str]:
    """Where a scenario's bytes are not what its precision suggests."""
    name, factor = setup.machine.name, setup.bytes_factor
    bytes_bind = not setup.machine.tiers.keys().isdisjoint(bounds)
    if factor == 1 and bytes_bind and setup.precision != snapshot.state.document_precision:
        return [f"{name}: a precision changes the peak only." + todo(" For smaller data too, set a factor on bytes.")]
    names = [key for each in snapshot.state.workloads if (key := each.name_of(_WEIGHT_BITS))] or [_WEIGHT_BITS]
    widths = {key: snapshot.named(key) for key in names if snapshot.book.parameters.row_of(key)}
    return [
        f"{key} is {general(bits)} already, so the factor on bytes of {name} makes that {general(bits * factor)} bits."
        for key, bits in widths.items()
        if factor < 1 and isinstance(bits, float) and bits < 16
    ]
