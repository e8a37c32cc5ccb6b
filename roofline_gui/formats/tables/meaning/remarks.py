"""Checks on a column that was chosen, and what the report says where the choice may be wrong."""

import math

import numpy as np

from roofline_gui.core.messages import Argument, Hint, Message, use
from roofline_gui.formats.tables.choices import noun
from roofline_gui.formats.tables.meaning.deliberation import Deliberation, map_key
from roofline_gui.formats.tables.meaning.evidence import distance

_ALLOWED = 0.03
_HIGHEST = {"max", "maximum"}
_SIZE_WORDS = {"memory", "mem", "size", "gpu", "cuda", "cpu", "self"}


def is_a_roof(known: Deliberation, option: list[int]) -> bool:
    """A bandwidth or a rate that is the same in every row, or that stands beside a peak, may be the machine's."""
    meaning, written = known.meanings[option[0]], known.evidence.written(option[0])
    if meaning.kind not in ("performance", "bandwidth") or meaning.words & {"achieved", "measured", "effective"}:
        return False
    beside_peak = meaning.kind == "bandwidth" and any("peak" in other.words for other in known.meanings.values())
    return bool(len(written) > (0 if beside_peak else 1 if meaning.words & _HIGHEST else 2) and not np.ptp(written))


def is_consistent(known: Deliberation, option: list[int]) -> bool:
    """Said only of rates and intensities, which come last, when what they are held against has been chosen."""
    meaning = known.meanings[option[0]]
    data = f"bytes.{meaning.role}"
    operands = {"intensity": ("flops", data), "performance": ("flops", "time"), "bandwidth": (data, "time")}
    if meaning.kind not in operands or not known.evidence.settled.keys() >= set(operands[meaning.kind]):
        return True
    above, below = (known.evidence.settled[operand] for operand in operands[meaning.kind])
    with np.errstate(all="ignore"):
        apart = distance(known.values(option), above / below)
    if not _ALLOWED < apart < math.inf:
        return True
    words = " over ".join(map(noun, operands[meaning.kind]))
    known.assumed.append(
        f"{known.quoted(option)} differs from {words} by a factor of {math.exp(min(apart, 700)):.3g}, and was not "
        "used in their place. Check the units of those columns."
    )
    return False


def remark_on(known: Deliberation, option: list[int], rivals: list[list[int]]) -> None:
    meaning, titles = known.meanings[option[0]], known.quoted(option)
    if meaning.kind in ("bytes", "bandwidth") and meaning.part and len(option) == 1:
        known.assumed.append(f"{titles} was taken as all of the {noun(meaning.field)}, though it may be only a part.")
    elif rivals or (meaning.strange and len(option) == 1 and meaning.kind in ("time", "bytes")):
        others = f", and not {known.quoted((c for rival in rivals for c in rival), 'or')}" if rivals else ""
        verb = "was" if len(option) == 1 else "were"
        known.assumed.append(f"{titles} {verb} taken as the {noun(meaning.field)}{others}.")
    elif meaning.kind in ("performance", "bandwidth") and meaning.words & _HIGHEST:
        known.assumed.append(f"{titles} was taken as measured, though it may be a ceiling.")
    elif meaning.kind == "bytes" and meaning.words <= _SIZE_WORDS and meaning.words & {"memory", "mem", "size"}:
        known.assumed.append(f"{titles} was taken as the {noun(meaning.field)}, though it may be a footprint.")


def remark_on_scope(known: Deliberation) -> None:
    """Beside a profiler's `Calls`, or a `Total` column, a bare `Time` is often the sum over the launches."""
    chosen = {c: choice for c, choice in known.choices.items() if c not in known.pinned}
    hints = any(
        choice.total or (choice.field == "count" and "count" not in known.meanings[c].words)
        for c, choice in chosen.items()
    )
    unsaid = [
        column
        for column, choice in chosen.items()
        if choice.kind in ("flops", "bytes", "time") and not choice.total and not known.meanings[column].says_each
    ]
    if known.counts is not None and hints and unsaid:
        first = chosen[unsaid[-1]]
        as_total = {map_key(first.field): f"{known.titles[unsaid[-1]]}:{(first.unit + ' total').strip()}"}
        text = f"The figures in {known.quoted(unsaid)} were taken as those of one launch, and count once for each."
        hint = Hint(" If a column covers all launches, use for example ", Argument("columns", as_total), ".")
        known.assumed.append(Message(text, hint))


def remark_on_unused_time(known: Deliberation) -> None:
    if known.table.is_export or known.has("time") or known.has("performance"):
        return
    for column, meaning in known.meanings.items():
        title = known.titles[column]
        if column in known.choices or column in known.pinned or not meaning.timed:
            continue
        if column in known.table.numeric and meaning.unit:
            scope = ":total" if known.counts is not None and meaning.words & {"cumulative", "all"} else ""
            hint = use("If it is one", Argument("columns", {"time": title + scope}))
            known.assumed.append(Message(f"'{title}' was not taken as a measured time.", hint))
            return
        if column not in known.table.numeric and any(":" in text for text in known.table.sample(column)):
            known.assumed.append(f"'{title}' holds clock times, which were kept as text and not taken as measured.")
            return
