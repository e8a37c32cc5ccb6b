"""The columns that could give one field, in order of how well their headers suit it."""

from collections.abc import Sequence
from dataclasses import replace

from roofline_gui.core.fields import field_key
from roofline_gui.formats.tables.headers import FIGURES
from roofline_gui.formats.tables.meaning.deliberation import Deliberation

_TRAFFIC_WORDS = {"total", "moved", "traffic", "access", "accessed", "transferred", "sum"}
_SIDES_OF_A_ROOF = ({"compute", "comp", "math", "flop"}, {"memory", "mem", "hbm", "dram"})


def is_needed(known: Deliberation, each: str) -> bool:
    """Whether the table would lack a figure that it must have, without this field."""
    kind, role = field_key(each)
    if kind in ("flops", "bytes", "time"):
        return True
    if kind == "performance":
        return not known.has("flops") or not known.has("bytes.memory")
    return not known.has("flops", f"bytes.{role}") and not (kind == "bandwidth" and known.has(f"intensity.{role}"))


def options_for(known: Deliberation, each: str) -> list[list[int]]:
    """The columns that could give a field, best first. An option of several columns is their sum."""
    columns = [column for column, meaning in known.meanings.items() if meaning.field == each]
    if pinned := [column for column in columns if column in known.pinned]:
        return [pinned]
    columns = [column for column in columns if column not in known.choices]
    parts = [c for c in columns if known.meanings[c].part and each.startswith(("bytes", "bandwidth"))]
    options = [[column] for column in columns if column not in parts]
    if parts := _one_breakdown(known, parts):
        plainest = min((known.meanings[c].statistic, known.meanings[c].total) for c in parts)
        options.append([c for c in parts if (known.meanings[c].statistic, known.meanings[c].total) == plainest])
    return sorted(options, key=lambda option: rank(known, option))


def rank(known: Deliberation, option: Sequence[int]) -> float:
    meaning = known.meanings[option[0]]
    if meaning.part and meaning.kind in ("bytes", "bandwidth"):
        return -0.25 if len(option) > 1 else 6
    place = (
        meaning.rank + 8 * meaning.footprint - 1.5 * (meaning.kind == "bytes" and bool(meaning.words & _TRAFFIC_WORDS))
    )
    if meaning.total:
        has_mean = any((m.each or "self" in m.words) and m.field == meaning.field for m in known.meanings.values())
        place += 2.5 if has_mean or known.counts is not None else -0.5
    # Under a header of two rows, the columns that belong with one that is in use start as it does.
    named = {
        known.titles[c].split()[0]
        for c, m in known.meanings.items()
        if m.kind in FIGURES and (c in known.pinned or c in known.choices)
    }
    return place - 0.1 * (known.titles[option[0]].split()[0] in named)


def _one_breakdown(known: Deliberation, parts: list[int]) -> list[int]:
    """Bytes read and written already hold the weights and activations that other columns list."""
    directed = [column for column in parts if not known.meanings[column].operand]
    return directed if len(directed) > 1 else parts


def pair_in_with_out(known: Deliberation) -> None:
    """`Bytes in` is a part of the traffic beside `Bytes out`, though alone it may only lead to a unit."""
    data = {column: meaning for column, meaning in known.meanings.items() if meaning.kind == "bytes"}
    outgoing = {meaning.words - {"out"} for meaning in data.values() if "out" in meaning.words}
    for column, meaning in data.items():
        if "in" in meaning.words and meaning.words - {"in"} in outgoing:
            known.meanings[column] = replace(meaning, words=meaning.words | {"read"})


def drop_modelled_times(known: Deliberation) -> None:
    """A compute time beside a memory time is the sheet's own roofline, and neither was measured."""
    times = {c: m.words for c, m in known.meanings.items() if m.kind == "time" and c not in known.pinned}
    sides = [[column for column in times if times[column] & words] for words in _SIDES_OF_A_ROOF]
    for column in sides[0] + sides[1] if all(sides) else ():
        known.meanings[column] = replace(known.meanings[column], kind="")
