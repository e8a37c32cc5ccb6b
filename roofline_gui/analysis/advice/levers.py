"""The parameters that advice may turn: those that builders declare, and the user's own, told by their names."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache

from roofline_gui.document import levers
from roofline_gui.document.book import Book
from roofline_gui.document.workloads import Lever, Trade, Turn

_BY_NAME = {
    "micro_?batch(_?size)?": levers.LARGER,
    "batch(_?size)?": levers.BATCH,
    "grad(ient)?_bits": levers.NARROWER_GRADIENTS,
    "index_bits": levers.NARROWER_INDICES,
    r"(weight|kv)\w*_bits": levers.NARROWER_STORED,
    "bits": levers.NARROWER,
    "bytes_per_weight": replace(levers.NARROWER_STORED, least=0.5),
    "bytes_per_(element|value|param(eter)?)": replace(levers.NARROWER, least=0.5),
    "(tile|block)(_size|_[mnk])?": levers.LARGER,
    "attention": Lever(Turn.SWITCH, switches={"standard": "fused"}),
    "recompute": levers.LESS_RECOMPUTATION,
    "tp": levers.TENSOR_PARALLEL,
}
"""A word before a pattern, or a number after it that tells two apart, may go with it."""


def levers_of(book: Book) -> dict[str, Lever]:
    """By name, in the order of the Parameters sheet."""
    built = {each.name.lower(): each.lever for workload in book.state.workloads for each in workload.parameters}
    own = _own_names(book)
    found = {name: _named(name, own) if name in own else built[name.lower()] for name in book.parameters.defined}
    return {name: lever for name, lever in found.items() if lever}


def trades_of(book: Book) -> Iterator[Trade]:
    """With the names of the Parameters sheet in place of keys. A key that is in use gets its workload's prefix."""
    spelled = {name.lower(): name for name in book.parameters.defined}
    own = {name.lower(): name for name in _own_names(book)}
    owners = [
        (
            each.prefix,
            each.trades,
            {p.key: spelled[name] for p in each.parameters if (name := p.name.lower()) in spelled},
        )
        for each in book.state.workloads
    ]
    keys = set()
    for prefix, trades, names in [*owners, ("own_", levers.PARALLEL_TRADES, own)]:
        for trade in trades:
            if trade.doubled in names and trade.halved in names:
                keys.add(key := prefix + trade.key if trade.key in keys else trade.key)
                yield Trade(key, names[trade.doubled], names[trade.halved], names.get(trade.limit or ""))


def _own_names(book: Book) -> set[str]:
    built = {each.name.lower() for workload in book.state.workloads for each in workload.parameters}
    return {name for name in book.parameters.defined if name.lower() not in built}


def _named(name: str, beside: Collection[str]) -> Lever | None:
    """The rows of a GEMM, an `m` that has an `n` and a `k` beside it, are its batch."""
    is_side = re.fullmatch(r"(\w+_)?m", name) and name[:-1] + "n" in beside and name[:-1] + "k" in beside
    return _by_pattern(name) or (levers.BATCH if is_side else None)


@lru_cache(maxsize=1024)
def _by_pattern(name: str) -> Lever | None:
    matches = (lever for word, lever in _BY_NAME.items() if re.fullmatch(rf"(\w+_)?({word})(_\d+)?", name, re.I))
    return next(matches, None)
