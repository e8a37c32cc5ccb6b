"""Occupancy and stall reasons, where a profile has brought them into the table."""

from dataclasses import replace

from roofline_gui.analysis.advice.data import Advice, Leader, portion
from roofline_gui.analysis.advice.kernel import CHECKS
from roofline_gui.document.table import Table

OCCUPANCY, POSSIBLE_OCCUPANCY, STALLS = "own.Occupancy (%)", "own.Possible occupancy (%)", "own.Main stalls"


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
    return replace(
        advice,
        detail=f"{advice.detail} {found}".strip(),
        warnings=tuple(warning.replace(CHECKS, instead) for warning in advice.warnings),
        most_headroom=told(advice.most_headroom),
        most_time=told(advice.most_time),
    )
