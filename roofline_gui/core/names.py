"""Short forms of kernel names, for display. The document keeps the whole name."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

LONGEST = 64

_CPP = re.compile(r"^void |\w::\w.*[<(]|\w<.*>\(|^_Z\w+$", re.S)
_ANONYMOUS = re.compile(r"(?:\(anonymous namespace\)|<?unnamed>)::")
_NAMESPACES = re.compile(r"\b(?:\w+::)+")
_CASTS = re.compile(r"\((?:unsigned )?(?:int|long|bool|char|short)\)")
_BRACKET = re.compile(r"[<>()]")
_PURPOSE = re.compile(r"\b\w*(?:Functor|[a-z]Ops?\b|_kernel|Kernel|launch_)\w*")
"""A template argument that says what a generic kernel does."""
_GENERIC = re.compile(r"gpu_kernel|elementwise|^(?:[AB]?Unary|Binary)Functor$|^ReduceOp$|traits$|_t$")
_PIECE = re.compile(r"(?:\d[\d.]*(?:,\d{3}(?!\d))*|[A-Z]*[a-z]+\d*|[A-Z]+\d*|[^\W_]+)[\W_]*|[\W_]+", re.A)
"""A word or a whole number, with the marks that follow it."""
_PATH = re.compile(r"[\w.-]+/|(?:\w+\.){2}")
"""The start of an operator's name in a model, such as encoder/layer.3/output."""
_LAYER = re.compile(r"\d[./]$")
_MARKS = "_ ,:"
_MOST_PIECES = 120
_FEWEST_LETTERS = 3


@lru_cache(maxsize=8192)
def short_name(name: str) -> str:
    """`name` without what a C++ signature adds to it. A short name, or one in words, comes back as it is."""
    if len(name) <= LONGEST:
        return name
    if _CPP.search(name[:2000]):
        name = _function(name)
    elif " " in name:
        return name
    # Generated names differ at their ends as often as at their starts.
    return name if len(name) <= LONGEST else without_middle(name, LONGEST - 21, 20)


def _head(text: str, length: int) -> str:
    """Its start, which ends inside no number."""
    return text[:length].rstrip("0123456789") if text[length : length + 1].isdigit() else text[:length]


def without_middle(text: str, head: int, tail: int) -> str:
    """At most so many characters of its start and of its end, and no part of a number."""
    return f"{_head(text, head)}…{_head(text[::-1], tail)[::-1]}"


@lru_cache(maxsize=8192)
def _pieces(name: str) -> tuple[str, ...]:
    name = name[:2000].removeprefix("aten::")
    text = _function(name, whole=True) if len(name) > LONGEST and _CPP.search(name) else name
    return tuple(_PIECE.findall(" ".join(text.splitlines())))[:_MOST_PIECES]


def _first_difference(ours: tuple[str, ...], theirs: tuple[str, ...]) -> int:
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((at for at, (a, b) in pairs if a != b and a.rstrip(_MARKS) != b.rstrip(_MARKS)), len(theirs))


def abridged(name: str, others: Iterable[str], fits: Callable[[str], bool]) -> str:
    """`name` with whole words and numbers left out until it fits, and last those that tell it from the `others`."""
    pieces = _pieces(name)
    if fits(whole := "".join(pieces)):
        return whole
    forks = {_first_difference(pieces, theirs) for theirs in map(_pieces, others) if theirs != pieces}
    telling = sorted((min(at, len(pieces) - 1) for at in forks), reverse=True)

    def text(kept: set[int]) -> str:
        parts = (
            (piece if at + 1 in kept else piece.rstrip(_MARKS)) if at in kept else "…" * (at == 0 or at - 1 in kept)
            for at, piece in enumerate(pieces)
        )
        return "".join(parts)

    kept: set[int] = set()
    layers = [at for at, piece in enumerate(pieces) if _LAYER.search(piece)] if _PATH.match(whole) else []
    for at in (*telling[:1], *layers[:2], *(min(at + 1, len(pieces) - 1) for at in layers[:1]), 0, *telling[1:]):
        kept |= {at} if fits(text(kept | {at})) else set()
    # What is kept then grows to the right, a piece at a time in each place.
    ends = sorted(kept)
    while ends:
        grown = []
        for at in (end + 1 for end in ends if end + 1 < len(pieces)):
            if at not in kept and fits(text(kept | {at})):
                kept.add(at)
                grown.append(at)
        ends = grown
    for at in reversed(range(max(kept, default=0))):
        kept |= {at} if at + 1 in kept and fits(text(kept | {at})) else set()
    short = text(kept)
    if 0 in forks and 0 not in kept and (word := pieces[0].rstrip(_MARKS)).isalpha():
        # It differs in its first word, so part of that is better than none.
        begun = (word[:letters] + short for letters in range(len(word) - 1, _FEWEST_LETTERS - 1, -1))
        return next(filter(fits, begun), short)
    return short


def _function(signature: str, whole: bool = False) -> str:
    text = _NAMESPACES.sub("", _CASTS.sub("", _ANONYMOUS.sub("", signature.removeprefix("void "))))
    first = _BRACKET.search(text)
    if first is None or not first.start():
        return text
    function = text[: first.start()]
    if first[0] != "<":
        return function
    depth, end = 0, len(text)
    for bracket in _BRACKET.finditer(text, first.start()):
        depth += 1 if bracket[0] in "<(" else -1
        if not depth:
            end = bracket.start()
            break
    arguments = text[first.end() : end]
    room = LONGEST - len(function) - 2
    if whole or len(arguments) <= room or re.fullmatch(r"\w+", arguments):
        return f"{function}<{arguments}>"
    if purpose := next((word for word in _PURPOSE.findall(arguments) if not _GENERIC.search(word)), None):
        return f"{function}<…{purpose}…>"
    return f"{function}<{_head(arguments, max(0, room - 1)).rstrip(', ')}…>"
