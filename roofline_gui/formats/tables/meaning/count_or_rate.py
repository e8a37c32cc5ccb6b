"""Whether a column headed GFLOPS counts operations, or counts them per second."""

from dataclasses import replace

import numpy as np

from roofline_gui.core.messages import Argument, Message, use
from roofline_gui.formats.tables.headers import Meaning
from roofline_gui.formats.tables.layout.table import FoundTable
from roofline_gui.formats.tables.meaning.evidence import ROUGHLY, Evidence, distance

_FASTEST_TFLOPS = 1e5
"""Several times what any one device does. A count that implies more was probably a rate."""


def settle_counts_and_rates(
    table: FoundTable, meanings: dict[int, Meaning], evidence: Evidence
) -> tuple[dict[int, str], list[int]]:
    """Change the meanings that are rates. Returns what was assumed of each column, and those that are left open."""
    open_columns = [column for column, meaning in meanings.items() if meaning.either and column in table.numeric]

    def agrees(column: int, meaning: Meaning) -> bool:
        return evidence.error(meaning.field, evidence.values([column], [meaning]), [column], shapes=True) < ROUGHLY

    for column in open_columns:
        if agrees(column, meanings[column].as_rate()) and not agrees(column, meanings[column]):
            meanings[column] = meanings[column].as_rate()
    notes, doubtful = dict[int, str](), []
    for column in open_columns:
        meaning = meanings[column]
        if meaning.kind != "flops" or agrees(column, meaning):
            continue
        is_rate, reason = _by_neighbours(column, table, meanings, evidence)
        title = table.titles[column]
        if is_rate is None:
            doubtful.append(column)
        elif reason and meaning.unit:
            symbol = meaning.unit.symbol
            what = "a rate" if is_rate else "a count"
            other = {"flops": f"{title}:{symbol}"} if is_rate else {"performance": f"{title}:{symbol}/s"}
            hint = use("If it is not", Argument("columns", other))
            notes[column] = Message(f"'{title}' was taken as {what}, {reason}.", hint)
        if is_rate:
            meanings[column] = meaning.as_rate()
    return notes, doubtful


def _by_neighbours(
    column: int, table: FoundTable, meanings: dict[int, Meaning], evidence: Evidence
) -> tuple[bool | None, str]:
    """Whether it is a rate, or None where that cannot be told; and the reason, where it is worth a warning."""
    meaning = meanings[column]
    others = {c: m for c, m in meanings.items() if c != column and m.kind}
    kinds = {other.kind for other in others.values()}
    values = evidence.values([column], [meaning])

    def is_plain_count(other: Meaning) -> bool:
        return other.kind == "flops" and (not other.either or other.says_count or _is_bare(other))

    times = [evidence.values([c], [m]) for c, m in others.items() if m.kind == "time" and not evidence.lacks_unit(c, m)]
    with np.errstate(all="ignore"):
        too_fast = bool(times) and all(np.mean(values / time > _FASTEST_TFLOPS) > 0.5 and time.any() for time in times)
    if is_plain_count(meaning):
        by_spelling = not replace(meaning, written="").says_count and not _is_bare(meaning)
        alone = not kinds & {"bytes", "performance", "flops"} and kinds & {"time", "bandwidth", "intensity"}
        unsure = (by_spelling and (alone or too_fast)) or (alone and not meaning.says_count)
        return False, "by its spelling" if unsure else ""
    if "performance" in kinds:
        return False, ""
    counts = {c: m for c, m in others.items() if is_plain_count(m) and m.precision == meaning.precision}
    if counts:
        is_copy = any(distance(values, evidence.values([c], [m])) < ROUGHLY for c, m in counts.items())
        return not is_copy, "" if is_copy else f"since '{table.titles[next(iter(counts))]}' is the count"
    if "bytes" in kinds:
        is_large = meaning.unit is not None and meaning.unit.scale >= 1e12 and "time" in kinds
        unsure = too_fast or is_large or "bandwidth" in kinds
        return None if unsure else False, "since it stands beside a count of bytes"
    if "bandwidth" in kinds:
        return True, "since it stands beside a bandwidth"
    if "intensity" in kinds and "time" not in kinds:
        return True, "since it stands beside an intensity and no time"
    return None, ""


def _is_bare(meaning: Meaning) -> bool:
    """Rates are all but never written without a prefix."""
    return meaning.unit is not None and meaning.unit.scale == 1
