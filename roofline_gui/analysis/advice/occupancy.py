"""Occupancy and stall reasons, where a profile has brought them into the table."""

from dataclasses import replace

from roofline_gui.analysis.advice.data import Advice, Leader, Remedy, portion
from roofline_gui.analysis.advice.kernel import CHECKS
from roofline_gui.document.cells import Cell
from roofline_gui.document.table import Table

OCCUPANCY, POSSIBLE_OCCUPANCY, STALLS = "own.Occupancy (%)", "own.Possible occupancy (%)", "own.Main stalls"

_REASONS = {
    "long scoreboard": ("waiting for memory", "larger, contiguous transfers"),
    "short scoreboard": ("waiting for shared memory or special functions", "fewer bank conflicts in shared memory"),
    "wait": ("waiting for an earlier instruction", "unrolling"),
    "barrier": ("waiting for other warps", "fewer barriers"),
    "math pipe throttle": ("the arithmetic units are full", "fewer instructions"),
    "lg throttle": ("too many memory instructions", "larger, contiguous transfers"),
    "mio throttle": ("too many shared-memory or special instructions", "fewer bank conflicts in shared memory"),
    "tex throttle": ("too many texture or FP64 instructions", "fewer texture or FP64 instructions"),
    "not selected": ("enough other warps are ready", "fewer instructions"),
    "no instruction": ("waiting for the instruction cache", "less unrolling"),
}
"""For each of Nsight Compute's common stall reasons, what it means and what most often helps."""


def stall_text(reason: str, share: float) -> str:
    meaning = f", {_REASONS[reason][0]}" if reason in _REASONS else ""
    return f"{reason} ({share:.0%}{meaning})"


def _aimed(remedy: Remedy, stalls: Cell) -> Remedy:
    """Tuning starts at the main stall, which may have nothing to do with the roof that binds."""
    reason = stalls.partition(" (")[0] if isinstance(stalls, str) else ""
    if remedy.key != "tuning" or not remedy.remarks or reason not in _REASONS:
        return remedy
    return replace(remedy, remarks=(f"Going by its main stall, try {_REASONS[reason][1]}.",))


def findings(table: Table, row: int) -> str:
    reached, possible, stalls = (
        table[key][row] if key in table.columns else None for key in (OCCUPANCY, POSSIBLE_OCCUPANCY, STALLS)
    )
    limit = f" of a possible {portion(possible / 100)}" if isinstance(possible, float) else ""
    occupancy = f"Occupancy is {portion(reached / 100)}{limit}." if isinstance(reached, float) else ""
    return f"{occupancy} Its main stalls are {stalls}.".strip() if isinstance(stalls, str) else occupancy


def with_stalls(advice: Advice, table: Table) -> Advice:
    """What the profile found, in place of asking the user to look it up."""
    if OCCUPANCY not in table.columns and STALLS not in table.columns:
        return advice

    def told(leaders: tuple[Leader, ...]) -> tuple[Leader, ...]:
        return tuple(each._replace(reason=f"{each.reason} {findings(table, each.row)}".strip()) for each in leaders)

    found = "" if advice.row is None else findings(table, advice.row)
    if advice.row is not None and not found:
        return advice
    instead = "." if found else ": see each kernel's occupancy and stalls."
    stalls = table[STALLS][advice.row] if advice.row is not None and STALLS in table.columns else None
    return replace(
        advice,
        remedies=tuple(_aimed(remedy, stalls) for remedy in advice.remedies),
        detail=f"{advice.detail} {found}".strip(),
        warnings=tuple(warning.replace(CHECKS, instead) for warning in advice.warnings),
        most_headroom=told(advice.most_headroom),
        most_time=told(advice.most_time),
    )
