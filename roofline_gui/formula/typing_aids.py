"""Help with a formula that is still being typed, which the tokenizer would refuse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from roofline_gui.formula.address import Reference, parse_reference
from roofline_gui.formula.functions import DECLARED

_TEXT = r'"[^"]*"?'
_WORDS = re.compile(rf"{_TEXT}|(?:(?:'[^']+'|\w+)!)?[\w$.]+(?::[\w$]+)?\(?")
_CALL_PIECES = re.compile(rf"{_TEXT}|'[^']*'?|[\w.]+\(?|[(){{}},]")

FUNCTIONS = {name: DECLARED[name].signature for name in sorted(DECLARED)}
"""The functions that are offered, with their arguments."""


class Mention(NamedTuple):
    start: int
    end: int
    target: Reference | str
    """A reference, or a word that may be a name."""


def mentions(text: str) -> Iterator[Mention]:
    if text.startswith("="):
        for match in _WORDS.finditer(text):
            if not match[0].startswith('"') and not match[0].endswith("("):
                yield Mention(*match.span(), parse_reference(match[0]) or match[0])


def _in_formula(text: str, cursor: int) -> bool:
    return text.startswith("=") and cursor > 0 and text[:cursor].count('"') % 2 == 0


def expects_reference(text: str, cursor: int) -> bool:
    """Whether a click on a cell should insert its address."""
    before, after = text[:cursor].rstrip(), text[cursor:].lstrip()
    return _in_formula(text, cursor) and before[-1] in "=+-*/^&(,:<>" and not re.match(r'[\w$"(]', after)


def word_before(text: str, cursor: int) -> str:
    """The start of a name or function that ends at the cursor."""
    match = re.search(r"(?<![\w.$!:])[^\W\d][\w.]*$", text[:cursor]) if _in_formula(text, cursor) else None
    return match[0] if match else ""


def arguments_at(text: str, cursor: int) -> tuple[str, str, str] | None:
    """The signature of the innermost function around the cursor, cut before and after the argument that it is in."""
    opened: list[tuple[str, int]] = []
    for piece in _CALL_PIECES.findall(text[:cursor]) if text.startswith("=") else ():
        if piece[0] in "\"'":
            continue
        if piece[-1] in "({":
            opened.append((piece[:-1].upper(), 0))
        elif opened and piece in ")}":
            opened.pop()
        elif opened and piece == ",":
            opened[-1] = opened[-1][0], opened[-1][1] + 1
    name, index = next((call for call in reversed(opened) if call[0] in FUNCTIONS), ("", 0))
    if not name:
        return None
    arguments = FUNCTIONS[name][len(name) + 1 : -1].split(", ")
    # From the ellipsis on, it cannot be told which is meant until the bracket closes.
    start = min(index, arguments.index("…") if "…" in arguments else len(arguments))
    stop = len(arguments) if "…" in arguments[: index + 1] else start + 1
    if start == len(arguments):
        return FUNCTIONS[name], "", ""
    before, after = "".join(f"{a}, " for a in arguments[:start]), "".join(f", {a}" for a in arguments[stop:])
    return f"{name}({before}", ", ".join(arguments[start:stop]), f"{after})"


def with_dollars_cycled(text: str, cursor: int) -> tuple[str, int]:
    """What F4 does to the reference at the cursor: A1, $A$1, A$1, $A1. Also gives the new cursor."""
    following = {(False, False): (True, True), (True, True): (True, False), (True, False): (False, True)}
    for start, end, target in mentions(text):
        if start <= cursor <= end and isinstance(target, Reference):
            fixed = following.get(target.fixed[:2], (False, False))
            new = str(target._replace(fixed=fixed * 2))
            return text[:start] + new + text[end:], start + len(new)
    return text, cursor


def with_brackets_closed(text: str) -> str:
    """A formula with the closing brackets that were left off its end, as spreadsheets add them."""
    bare = re.sub(_TEXT, "", text)
    return text + ")" * (bare.count("(") - bare.count(")")) if _in_formula(text, len(text)) else text
