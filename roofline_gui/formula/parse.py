"""A formula, cut into the references and names that can be rewritten, and screened for what is refused."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import formualizer

from roofline_gui.formula.address import Reference, parse_reference
from roofline_gui.formula.names import NAME
from roofline_gui.formula.values import CellError

MAX_LENGTH = 8_192
MAX_DEPTH = 64
MAX_GENERATED = 100_000

_UNTRACKABLE = ("INDIRECT", "OFFSET")
_SIZE_ARGUMENTS = {"SEQUENCE": (0, 1), "RANDARRAY": (0, 1), "MAKEARRAY": (0, 1), "MUNIT": (0, 0), "EXPAND": (1, 2)}


class Name(NamedTuple):
    text: str
    local: bool = False
    """Whether LET or LAMBDA binds it."""

    def __str__(self) -> str:
        return self.text


class Call(NamedTuple):
    """A function's name and its opening bracket."""

    text: str
    arguments: int = 1

    @property
    def function(self) -> str:
        return self.text.upper().removeprefix("_XLFN.").removeprefix("_XLWS.")

    def __str__(self) -> str:
        return self.text + "("


Part = str | Reference | Name | Call


class Parsed(NamedTuple):
    parts: tuple[Part, ...]
    fault: CellError | None = None
    refused: bool = False
    """Whether the fault is a limit or a banned function, for which an edit is turned down."""


@dataclass(frozen=True)
class Formula:
    text: str
    """With its leading `=`."""

    @cached_property
    def parsed(self) -> Parsed:
        return _parse(self.text)

    def __str__(self) -> str:
        return self.text

    def references(self) -> Iterator[Reference]:
        return (part for part in self.parsed.parts if isinstance(part, Reference))

    def names(self) -> Iterator[str]:
        """The defined names that it uses, in lower case."""
        return (part.text.lower() for part in self.parsed.parts if isinstance(part, Name) and not part.local)

    def functions(self) -> set[str]:
        return {part.function for part in self.parsed.parts if isinstance(part, Call)}

    def rewritten(self, change: Callable[[Part], Part]) -> "Formula":
        """With each part replaced by `change(part)`; itself where nothing changes."""
        parts = tuple(map(change, self.parsed.parts))
        return self if parts == self.parsed.parts else Formula("".join(map(str, parts)))


@dataclass
class _Bracket:
    """An open bracket and what has been seen in it."""

    function: str
    position: int
    arguments: list[list[int]] = field(default_factory=lambda: [[]])
    """For each argument, the positions of its parts."""
    bound: set[str] = field(default_factory=set)


class _RefusalError(Exception):
    pass


def _parse(text: str) -> Parsed:
    try:
        if len(text) > MAX_LENGTH:
            raise _RefusalError(f"The formula has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
        parts, fault = _cut(text)
    except _RefusalError as refusal:
        return Parsed((text,), CellError("#VALUE!", str(refusal)), refused=True)
    except (formualizer.TokenizerError, UnicodeError):
        return Parsed((text,), CellError("#NAME?", "The formula cannot be read: check its brackets and quotes."))
    try:
        formualizer.parse(text)
    except formualizer.ParserError as error:
        if "height limit" in str(error):
            limit = "The formula chains more than the limit of 255 operators. Use SUM or PRODUCT."
            return Parsed(tuple(parts), CellError("#VALUE!", limit), refused=True)
        hint = "separate arguments with commas" if ";" in parts else "an operator or a value is missing"
        fault = fault or CellError("#NAME?", f"The formula cannot be read: {hint}.")
    return Parsed(tuple(parts), fault)


def _cut(text: str) -> tuple[list[Part], CellError | None]:
    parts: list[Part] = ["="]
    brackets: list[_Bracket] = []
    generated = [1.0, 1.0]
    fault = None
    for token in formualizer.tokenize(text).tokens():
        kind, subtype, value = str(token.token_type), str(token.subtype), token.value
        part: Part = value
        if kind == "Sep" and brackets:
            _end_argument(brackets[-1], parts)
        elif subtype == "Close":
            _close(brackets.pop(), parts, generated)
        elif kind != "Whitespace" and brackets:
            brackets[-1].arguments[-1].append(len(parts))
        if subtype == "Open":
            part = Call(value[:-1]) if kind == "Func" else value
            brackets.append(_Bracket(part.function if isinstance(part, Call) else "", len(parts)))
            if len(brackets) > MAX_DEPTH:
                raise _RefusalError(f"The formula is nested deeper than the limit of {MAX_DEPTH} levels.")
        elif subtype == "Range":
            if reference := parse_reference(value):
                part = reference
            elif NAME.fullmatch(value):
                part = Name(value, any(value.lower() in bracket.bound for bracket in brackets))
            else:
                fault = CellError("#REF!", f"'{value}' is not a cell or a name of this document.")
        parts.append(part)
    return parts, fault


def _end_argument(bracket: _Bracket, parts: list[Part]) -> None:
    """At a comma, mark the variable that the argument before it declares, and bring one into scope."""
    index = len(bracket.arguments) - 1
    if bracket.function in ("LET", "LAMBDA"):
        # A LET variable is not in scope in its own value.
        has_value = bracket.function == "LET" and index % 2 == 1
        for position in bracket.arguments[index - has_value][:1]:
            if isinstance(name := parts[position], Name):
                parts[position] = Name(name.text, local=True)
                if has_value or bracket.function == "LAMBDA":
                    bracket.bound.add(name.text.lower())
    bracket.arguments.append([])


def _close(bracket: _Bracket, parts: list[Part], generated: list[float]) -> None:
    function = bracket.function
    if isinstance(call := parts[bracket.position], Call):
        parts[bracket.position] = call._replace(arguments=0 if bracket.arguments == [[]] else len(bracket.arguments))
    if function in _UNTRACKABLE:
        raise _RefusalError(f"{function} is not supported, because what it reads cannot be tracked. Use INDEX.")
    for axis, index in enumerate(_SIZE_ARGUMENTS.get(function, ())):
        positions = bracket.arguments[index] if index < len(bracket.arguments) else []
        try:
            size = float("".join(str(parts[position]) for position in positions) or 1)
        except ValueError:
            # A size that is worked out is checked when it is known.
            size = 1
        generated[axis] = max(generated[axis], size)
        if math.prod(generated) > MAX_GENERATED:
            raise _RefusalError(f"{function} would generate more than the limit of {MAX_GENERATED:,} cells.")
