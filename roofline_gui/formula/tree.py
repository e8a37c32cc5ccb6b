"""A formula as a tree, for the evaluators. Its leaves are constants, and the references and names of `parse`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from roofline_gui.formula.address import Reference
from roofline_gui.formula.parse import Call, Formula, Name, Part
from roofline_gui.formula.values import CellError, Value


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    value: Value
    """None for an argument that is left out, as in `IF(A1,,2)`."""


@dataclass(frozen=True, slots=True, eq=False)
class ArrayConstant:
    rows: tuple[tuple[Value, ...], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Unary:
    operator: str
    """`-`, `+` or `@` before the operand; `%` or `#` after it."""
    operand: "Node"


@dataclass(frozen=True, slots=True, eq=False)
class Binary:
    operator: str
    """Between references, `:` is their span, a space their intersection and `,` their union."""
    left: "Node"
    right: "Node"


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    name: str
    """In capitals, without a file's `_xlfn.`."""
    arguments: tuple["Node", ...]


@dataclass(frozen=True, slots=True, eq=False)
class Invocation:
    """A call of what an expression gives, as in `LAMBDA(x,x+1)(2)`."""

    callee: "Node"
    arguments: tuple["Node", ...]


Node = Constant | ArrayConstant | Reference | Name | Unary | Binary | Function | Invocation

_LEVELS = (
    ("=", "<>", "<", ">", "<=", ">="),
    ("&",),
    ("+", "-"),
    ("*", "/"),
    ("^",),
    ("%",),
    (),
    (" ",),
    (":",),
    ("#",),
)
_BINDING = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_PREFIX = _LEVELS.index(())
_ERRORS = ("#DIV/0!", "#REF!", "#NAME?", "#VALUE!", "#NUM!", "#N/A", "#NULL!", "#SPILL!", "#CALC!")


@lru_cache(maxsize=4096)
def tree_of(formula: Formula) -> Node:
    """A formula that cannot be read is a `Constant` that holds its error."""
    if formula.parsed.fault:
        return Constant(formula.parsed.fault)
    try:
        return _Reader(formula.parsed.parts[1:]).whole()
    except _UnreadableError as error:
        return Constant(CellError("#NAME?", f"The formula cannot be read: {error}."))


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Binary):
        return node.left, node.right
    if isinstance(node, Unary):
        return (node.operand,)
    if isinstance(node, Invocation):
        return node.callee, *node.arguments
    return node.arguments if isinstance(node, Function) else ()


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, each before its children, from left to right."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


class _UnreadableError(Exception):
    pass


def _is_space(part: Part) -> bool:
    return isinstance(part, str) and part.isspace()


def _without_spaces(parts: Sequence[Part]) -> Iterator[Part]:
    """Only a space between two references means something."""
    solid = [index for index, part in enumerate(parts) if not _is_space(part)]
    for before, index in zip([None, *solid], solid, strict=False):
        if before is not None and index > before + 1:
            ends = isinstance(parts[before], Reference | Name) or parts[before] == ")"
            if ends and (not isinstance(parts[index], str) or parts[index] == "("):
                yield " "
        yield parts[index]


class _Reader:
    """Precedence climbing. As in Excel, a sign binds tighter than `^`, and `^` groups from the left."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._ahead: list[Part] = ["", *reversed(list(_without_spaces(parts)))]

    def whole(self) -> Node:
        node = self._expression()
        self._expect("")
        return node

    def _takes(self, text: str) -> bool:
        found = self._ahead[-1] == text
        if found:
            self._ahead.pop()
        return found

    def _expect(self, text: str) -> None:
        if not self._takes(text):
            raise _UnreadableError("an operator or a bracket is missing")

    def _expression(self, lowest: int = 0) -> Node:
        signs = []
        while self._ahead[-1] in ("-", "+", "@"):
            signs.append(str(self._ahead.pop()))
        node = self._expression(_PREFIX) if signs else self._operand()
        for sign in reversed(signs):
            node = Unary(sign, node)
        while isinstance(operator := self._ahead[-1], str) and _BINDING.get(operator, -1) >= lowest:
            self._ahead.pop()
            if operator in ("%", "#"):
                node = Unary(operator, node)
            else:
                node = Binary(operator, node, self._expression(_BINDING[operator] + 1))
        return node

    def _operand(self) -> Node:
        part = self._ahead.pop()
        node: Node
        if isinstance(part, Reference | Name):
            return part
        if isinstance(part, Call):
            node = Function(part.function, self._arguments())
        elif part == "(":
            node = self._expression()
            while self._takes(","):
                node = Binary(",", node, self._expression())
            self._expect(")")
        else:
            return self._array() if part == "{" else Constant(_literal(part))
        while self._takes("("):
            node = Invocation(node, self._arguments())
        return node

    def _arguments(self) -> tuple[Node, ...]:
        if self._takes(")"):
            return ()
        arguments: list[Node] = []
        while not arguments or self._takes(","):
            arguments.append(Constant(None) if self._ahead[-1] in (",", ")") else self._expression())
        self._expect(")")
        return tuple(arguments)

    def _array(self) -> ArrayConstant:
        rows = [[self._element()]]
        while not self._takes("}"):
            if self._takes(";"):
                rows.append([])
            else:
                self._expect(",")
            rows[-1].append(self._element())
        if len(set(map(len, rows))) > 1:
            raise _UnreadableError("the rows between its braces differ in length")
        return ArrayConstant(tuple(map(tuple, rows)))

    def _element(self) -> Value:
        match self._expression():
            case Constant(value):
                return value
            case Unary("-" | "+" as sign, Constant(float(number))):
                return -number if sign == "-" else number
        raise _UnreadableError("only numbers, text, TRUE, FALSE and errors can stand between braces")


def _literal(text: str) -> Value:
    if text.startswith('"'):
        return text[1:-1].replace('""', '"')
    if text.upper() in ("TRUE", "FALSE"):
        return text.upper() == "TRUE"
    if code := next((code for code in _ERRORS if text.upper().endswith(code)), None):
        return CellError(code)
    try:
        number = float(text)
    except ValueError:
        raise _UnreadableError(f"a value is missing before '{text}'" if text else "its last value is missing") from None
    return number if math.isfinite(number) else CellError("#NUM!")
