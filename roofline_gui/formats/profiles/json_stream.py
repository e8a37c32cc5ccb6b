"""The members of a large JSON document, and the items of one array in it, a few at a time.

Profilers write JSON by hand, and so write what strict parsers refuse: `inf`, `nan`, 64-bit unsigned numbers, control
characters, and names with backslashes or quotes left as they are. So each item goes through the standard decoder, and
is mended where that stops.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NoReturn

from roofline_gui.core.errors import RooflineError

_SPACE = re.compile(r"\s*")
_LARGEST_ITEM = 2**26
_MARGIN = 64
"""A value that ends this near the end of the text so far may be a number that goes on."""


_REACH = 2**14
"""How far a mend looks to each side of a fault."""
_MOST_MENDS = 1000
"""In one item."""

_KEY = r'"[\w .%()/-]{1,80}"\s*:'
_NO_VALUE = re.compile(r"(?:-?(?:inf|nan)|N/A)(?=\s*[,}\]])|(?=[,}])")
_ELLIPSIS = re.compile(r"\.\.\.(?=\s*[,\]])")
_NEXT_KEY = re.compile(_KEY)
_FOLLOWING_KEY = re.compile(rf",\s*{_KEY}")
_TEXT_MEMBER = re.compile(rf'(?s:.*)({_KEY})\s*"')
_END_OF_TEXT = re.compile(rf'"(?=\s*,\s*{_KEY}|\s*}}\s*[,}}\]])')
_END_OF_NAME = re.compile(r'"(?=\s*,\s*"(?:pid|tid|ph|cat|ts)"\s*:)')


def _mend(text: str, start: int, error: json.JSONDecodeError) -> tuple[int, int, str] | None:
    """From where to where to replace the text of the item at `start`, and with what. None for any other damage."""
    at = error.pos
    near = max(start, at - _REACH)
    before = text[near:at].rstrip()
    if text.startswith(",", at) and error.msg.startswith("Illegal trailing"):
        return at, at + 1, ""
    if before.endswith(",") and text.startswith(("}", "]"), at):
        return near + len(before) - 1, near + len(before), ""
    if error.msg == "Expecting value":
        gap = _ELLIPSIS.match(text, at) or (_NO_VALUE.match(text, at) if before.endswith((":", ",", "[")) else None)
        return (at, gap.end(), "null") if gap else None
    if near + len(before) < at and _NEXT_KEY.match(text, at):
        return at, at, ","
    if error.msg.startswith("Invalid \\") or before.endswith('"'):
        member = _TEXT_MEMBER.match(text, near, at)
        ends = _END_OF_NAME if member and member[1].startswith('"name"') else _END_OF_TEXT
        end = member and (ends.search(text, member.end(), at + _REACH) or _END_OF_TEXT.search(text, at, at + _REACH))
        # A text that would take in another event is no stray sign: a piece of the file is missing.
        if (
            member
            and end
            and end.start() + len('", "') >= at
            and '"ph"' not in (raw := text[member.end() : end.start()])
        ):
            return member.end(), end.start(), raw.replace("\\", "\\\\").replace('"', '\\"')
    if error.msg.startswith("Invalid \\"):
        at = text.rindex("\\", start, at + 1)
        return at, at, "\\"
    return None


class JsonStream:
    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = blocks
        self._decode = json.JSONDecoder(strict=False).raw_decode
        self._text, self._at, self._lines, self._ended = "", 0, 0, False

    def members(self, array: str, wanted: Collection[str] | None = None) -> Iterator[tuple[str, Any]]:
        """Each key with its value, but `array` with each of its items. A document that is an array is that one.

        Keys that are not `wanted` are passed over unread, so that a broken log message or comment does no harm.
        """
        if self._peek() == "[":
            yield from ((array, self._value()) for _ in self._items("[", "]"))
        else:
            for _ in self._items("{", "}"):
                key = self._value()
                self._expect(":")
                if key == array and self._peek() == "[":
                    yield from ((array, self._value()) for _ in self._items("[", "]"))
                elif wanted is None or key in wanted:
                    yield str(key), self._value()
                else:
                    self._pass_over([array, *wanted])
        if self._peek():
            self._fail("more text follows the end of the trace", self._at)

    def _pass_over(self, keys: Collection[str]) -> None:
        """A value; or if it is broken, all up to the next of these keys or else the document's last brace."""
        with suppress(RooflineError):
            self._value(mends=0)
            if self._peek() == "}" or _FOLLOWING_KEY.match(self._text, self._at):
                return
        following = re.compile(rf',\s*"(?:{"|".join(keys)})"\s*:|}}\s*\Z')
        while not ((found := following.search(self._text, self._at)) and (self._ended or found[0][0] == ",")):
            if self._ended:
                self._fail("expected '}'", len(self._text))
            self._at = max(self._at, len(self._text) - _REACH)
            self._more()
        self._at = found.start()

    def _items(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self._peek() != closing:
            yield
            if self._peek() not in (closing, "{" if closing == "]" else '"'):
                self._expect(",")
                while self._peek() == ",":
                    self._at += 1
        self._at += 1

    def _more(self) -> bool:
        """At least doubles the unread text, so that a long item is not decoded over and over."""
        self._lines += self._text.count("\n", 0, self._at)
        parts, added = [self._text[self._at :]], 0
        while added <= len(parts[0]) and not self._ended:
            block = next(self._blocks, None)
            self._ended = block is None
            parts.append(block or "")
            added += len(parts[-1])
        self._text, self._at = "".join(parts), 0
        return added > 0

    def _peek(self) -> str:
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def _expect(self, sign: str) -> None:
        if self._peek() != sign:
            self._fail(f"expected '{sign}'", self._at)
        self._at += 1

    def _value(self, mends: int = _MOST_MENDS) -> Any:
        self._peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unfinished = error.pos + _MARGIN > len(self._text) or error.msg.startswith("Unterminated")
                if not self._ended and (unfinished or error.pos + _REACH > len(self._text)):
                    if len(self._text) - self._at > _LARGEST_ITEM:
                        self._fail(f"one value is longer than the limit of {_LARGEST_ITEM:,} characters", self._at)
                    self._more()
                elif mends and (mend := _mend(self._text, self._at, error)):
                    self._lines += self._text.count("\n", 0, self._at)
                    self._text, self._at = self._text[self._at : mend[0]] + mend[2] + self._text[mend[1] :], 0
                    mends -= 1
                else:
                    cut = unfinished and not self._text.rstrip().endswith(("}", "]"))
                    self._fail(error.msg.lower().removesuffix(" at"), len(self._text) if cut else error.pos)
            except (RecursionError, ValueError):
                self._fail("a value is nested too deeply, or has too many digits", self._at)
            else:
                if self._ended or end + _MARGIN < len(self._text):
                    self._at = end
                    return value
                self._more()

    def _fail(self, cause: str, at: int) -> NoReturn:
        line = self._lines + self._text.count("\n", 0, at) + 1
        if self._ended and at >= len(self._text):
            raise RooflineError(f"line {line}: the trace is cut short. Let the profiler finish writing it.")
        raise RooflineError(f"line {line}: it is not valid JSON: {cause}.")
