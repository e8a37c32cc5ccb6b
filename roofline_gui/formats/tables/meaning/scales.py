"""The scale of a column's figures: their unit, and whether they are for one launch or for all."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from roofline_gui.core.messages import Argument, Message, use
from roofline_gui.core.units import Unit, parse_unit
from roofline_gui.formats.tables.choices import USUAL_UNITS, Choice, Question
from roofline_gui.formats.tables.headers import UNITS
from roofline_gui.formats.tables.meaning.deliberation import Deliberation, map_key
from roofline_gui.formats.tables.meaning.evidence import EXACTLY, ROUGHLY

_BASE_UNITS_FROM = 1e6
"""Whole numbers that reach this are taken as FLOP or bytes where no unit is given."""


def settle_unit(known: Deliberation, option: list[int], ask: bool) -> bool:
    """Returns whether the unit is known."""
    first = known.meanings[option[0]]
    bare = [column for column in option if known.evidence.lacks_unit(column, known.meanings[column])]
    if not bare:
        if not (option[0] in known.pinned and known.pinned[option[0]].unit):
            _doubt_unit(known, option)
        return True
    units = [parse_unit(symbol) for symbol in USUAL_UNITS[first.kind] if "MAC" not in symbol]
    errors = [known.error(option, known.says_total(option), unit) for unit in units] if bare == option else [math.inf]
    written = np.concatenate([known.evidence.written(column) for column in bare])
    is_whole = bool(np.all(written == np.round(written))) and written.max(initial=0) >= _BASE_UNITS_FROM
    if min(errors) < ROUGHLY:
        unit, reason = units[errors.index(min(errors))], "the other columns show"
    elif first.kind == "bytes" and all(known.meanings[c].words in ({"fetch", "size"}, {"write", "size"}) for c in bare):
        unit, reason = parse_unit("KiB"), "rocprof writes it"
    elif first.kind in ("flops", "bytes") and is_whole:
        unit, reason = parse_unit(UNITS[first.kind].kind.base), "its large whole numbers suggest"
    else:
        if ask:
            _ask_unit(known, option, bare)
        return False
    _set_unit(known, bare, unit)
    known.assumed.append(f"No unit is given for {known.quoted(bare)}. It was read in {unit.symbol}, as {reason}.")
    return True


def settle_total(known: Deliberation, option: list[int]) -> bool | None:
    """Whether the figures are sums over the launches; None where that has to be asked."""
    pinned, meaning, says = known.pinned.get(option[0]), known.meanings[option[0]], known.says_total(option)
    if known.counts is None or meaning.kind not in ("flops", "bytes", "time") or (pinned and pinned.total is not None):
        return says and known.counts is not None
    as_said, opposite = known.error(option, says), known.error(option, not says)
    # The work is chosen first, and the others are held against it.
    if meaning.kind != "flops" and min(as_said, opposite) < ROUGHLY:
        return says if as_said < ROUGHLY else not says
    work_is_total = any(choice.kind == "flops" and choice.total for choice in known.choices.values())
    # `Total data` may add up reads and writes, or launches; and a bare `Data` beside `Total work` may be either.
    is_open = says != work_is_total if meaning.kind == "bytes" else meaning.kind == "time" and work_is_total > says
    if is_open and known.has("flops") and not meaning.says_each:
        named = "+".join(known.titles[column] for column in option)
        symbol = meaning.unit.symbol + " " if meaning.unit else ""
        answers = tuple({map_key(meaning.field): f"{named}:{symbol}{scope}"} for scope in ("each", "total"))
        text = f"Is {known.quoted(option)} for one launch, or the total over the count?"
        known.questions.append(Question(text, tuple(option), answers))
        return None
    return says


def _set_unit(known: Deliberation, option: Sequence[int], unit: Unit) -> None:
    for column in option:
        known.meanings[column] = replace(known.meanings[column], unit=unit)


def _ask_unit(known: Deliberation, option: list[int], bare: list[int]) -> None:
    meaning = known.meanings[option[0]]

    def answer(symbol: str) -> Mapping[str, str]:
        units = {c: symbol if c in bare else getattr(known.meanings[c].unit, "symbol", symbol) for c in option}
        return {map_key(meaning.field): "+".join(f"{known.titles[column]}:{units[column]}" for column in option)}

    minutes = ("min",) if meaning.kind == "time" and "min" in meaning.words else ()
    answers = tuple(map(answer, minutes + USUAL_UNITS[meaning.kind][:4]))
    known.questions.append(Question(f"In what unit is column {known.quoted(bare)}?", tuple(bare), answers))
    known.choices |= {column: Choice(meaning.field) for column in option}


def _doubt_unit(known: Deliberation, option: list[int]) -> None:
    """Headers that are often wrong about their own unit: MB for MiB, Gb for GB, and MACs for millions of them."""
    meaning, titles = known.meanings[option[0]], known.quoted(option)
    unit, total = meaning.unit, known.says_total(option)
    if unit is None or any(known.meanings[column].unit != unit for column in option):
        return
    error = known.error(option, total)
    if meaning.kind in ("bytes", "bandwidth") and re.fullmatch(r"[kMGT]B(/s)?", unit.symbol):
        binary = parse_unit(unit.symbol.upper().replace("B", "iB"))
        if known.error(option, total, binary) < min(EXACTLY, error / 4):
            _set_unit(known, option, binary)
            known.assumed.append(f"{titles} was read in {binary.symbol}, not {unit.symbol}, as the other columns show.")
        elif re.fullmatch("[KMGT]b(ps)?|[kmgt]bps", meaning.written) and error > ROUGHLY:
            bits = parse_unit(unit.symbol.replace("B", "bit"))
            in_bits = meaning.kind == "bandwidth" and meaning.written[0].isupper()
            in_bits = in_bits or known.error(option, total, bits) < ROUGHLY
            _set_unit(known, option, bits if in_bits else unit)
            known.assumed.append(f"{titles} was read as {'bits, not bytes' if in_bits else 'bytes, not bits'}.")
    elif meaning.kind in ("flops", "bytes") and unit.scale <= 2 and not known.table.numbers(option[0]).symbols:
        written = known.evidence.written(option[0])
        has_fractions = np.any(written != np.round(written))
        if not known.table.per_thing and 0 < written.max(initial=0) < _BASE_UNITS_FROM / (1 if has_fractions else 10):
            text = f"{titles} was read in {unit.symbol}, as its header says, though its small numbers suggest a prefix."
            prefixed = {map_key(meaning.field): f"{known.titles[option[0]]}:M{unit.symbol}"}
            known.assumed.append(Message(text, use("If so", Argument("columns", prefixed))))
