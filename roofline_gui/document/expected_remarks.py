"""Why there is no expected time, and how far one can be trusted, in sentences."""

import numpy as np

from roofline_gui.core.expected import PROFILE_NAMES, blocks, profiles_asked
from roofline_gui.core.kernels import UNKNOWN, Mask, Rows
from roofline_gui.core.kinds import KINDS, LAUNCHES, PROFILES, profile_used
from roofline_gui.core.roofline import Results
from roofline_gui.document.expected_rows import fault_words

_NONE = "No expected time: "


def found(results: Results, rows: Rows | slice = slice(None)) -> list[tuple[str, Mask]]:
    """Each reason why some of `rows` have a best-case time and no expected one, on a machine that has figures."""
    k, machine = results.kernels, results.machine
    if not machine.expected:
        return []
    asked, timed = profiles_asked(results, rows), results.time[rows] > 0
    lacking = timed & np.isnan(results.expected_figures[0])[asked]
    if not lacking.any():
        return []
    reasons = {
        f"its Kind is none of {', '.join(KINDS)}": k.kind[rows] == UNKNOWN,
        f"its Launch must be blank, {' or '.join(LAUNCHES)}": k.launch[rows] == UNKNOWN,
    }
    for code in np.unique(asked[lacking & (asked >= 0)]).tolist():
        used = profile_used(machine.expected, name := PROFILE_NAMES[code])
        reason = fault_words(machine, used) if used else f"{machine.name} has no figures for '{PROFILES[name]}'"
        reasons[reason] = reasons.get(reason, False) | (asked == code)
    return [(f"{_NONE}{reason}.", holds & timed) for reason, holds in reasons.items() if (holds & timed).any()]


def basis(results: Results) -> str | None:
    """What a reader should know about the whole table's expected time, or about its absence."""
    machine = results.machine
    if not machine.expected:
        return f"{_NONE}{machine.name} has no figures for it. Calibrate the machine on measured times to get one."
    codes: set[int] = set()
    for rows in blocks(len(results)):
        asked = profiles_asked(results, rows)
        codes.update(np.flatnonzero(np.bincount(asked[(asked >= 0) & (results.time[rows] > 0)])).tolist())
    used = [profile_used(machine.expected, PROFILE_NAMES[code]) or "" for code in sorted(codes)]
    lenders = dict.fromkeys(machine.borrowed_from[name] for name in used if name in machine.borrowed_from)
    if not lenders:
        return None
    how_far = "is" if all(name in machine.borrowed_from for name in used) else "is partly"
    return f"The expected time on {machine.name} {how_far} borrowed from {' and '.join(lenders)}, so it is less sure."
