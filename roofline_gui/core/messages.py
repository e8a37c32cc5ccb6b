"""Messages that point at something the user can say, which each front end words in its own way.

The command line says `--sheet Kernels`, Python says `sheet='Kernels'`, and the window has a control or says nothing.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple


class Argument(NamedTuple):
    """Something that the user can say, under its keyword in the Python interface."""

    name: str
    value: str | int | Mapping[str, str] | None = None
    key: str | None = None
    """The one entry that is meant, where the argument has several, as `columns` does."""


Wording = Callable[[Argument], str | None]
"""How a front end writes an argument. None where it has no way to take it."""


class Hint:
    """A part of a message that is left out wherever one of its arguments cannot be given."""

    def __init__(self, *parts: str | Argument) -> None:
        self.parts = parts


Part = str | Argument | Hint


class Message(str):
    """Text that remembers its parts. As a plain string it has no hints. `+` keeps the parts; an f-string does not."""

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part, wording: Wording = lambda _: None) -> "Message":
        flat = tuple(each for part in parts for each in (part.parts if isinstance(part, Message) else [part]))
        message = super().__new__(cls, "".join(_written(part, wording) for part in flat))
        message.parts = flat
        return message

    def __add__(self, other: Part) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)

    def arguments(self) -> Iterator[Argument]:
        for part in self.parts:
            inner = part.parts if isinstance(part, Hint) else [part]
            yield from (each for each in inner if isinstance(each, Argument))


def _written(part: Part, wording: Wording) -> str:
    if isinstance(part, Argument):
        return wording(part) or part.key or part.name
    if isinstance(part, Hint):
        texts = [wording(each) if isinstance(each, Argument) else each for each in part.parts]
        return "" if None in texts else "".join(map(str, texts))
    return part


def worded(text: str, wording: Wording) -> str:
    """`text` as one front end says it."""
    return str(Message(text, wording=wording)) if isinstance(text, Message) else text


def spaced(*texts: str) -> Message:
    """Those that are not empty, with a space between them. `" ".join` would lose their parts."""
    return Message(*[part for text in texts if text for part in (" ", text)][1:])


def use(lead: str, argument: Argument) -> Hint:
    """A closing sentence such as `To read it, use --header-row 6.`"""
    return Hint(f" {lead}, use ", argument, ".")


class _Todo(str):
    pass


def todo(text: str) -> Message:
    """Words that tell the document's author what to do. A report's reader has no cell to type into."""
    return Message(_Todo(text))


def stated(text: str) -> str:
    """`text` without its hints and without what it asks the author to do."""
    parts = text.parts if isinstance(text, Message) else [text]
    return Message(*(part for part in parts if not isinstance(part, _Todo))).strip()
