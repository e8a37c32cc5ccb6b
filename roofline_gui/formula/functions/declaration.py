"""How a function is declared: by its signature and the kinds of its arguments, from which all else follows."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

from roofline_gui.formula.coercion import as_integer, as_logical, as_number, as_text, as_value, as_whole
from roofline_gui.formula.matrix import Matrix, Operand
from roofline_gui.formula.numeric import BAD_NUMBER, DIV_ZERO
from roofline_gui.formula.store import Range
from roofline_gui.formula.tree import Constant, Node
from roofline_gui.formula.values import BAD_VALUE, CellError, FormulaError, Value

MAX_ARGUMENTS = 255


class Lambda(NamedTuple):
    call: Callable[..., "Result"]


Result = Operand | Range | Lambda
_NOT_NUMBERS = {bool, str, Matrix, Range, CellError, Lambda, type(None)}


class Scope(Protocol):
    """What a function that evaluates its own arguments is given."""

    @property
    def here(self) -> Range:
        """The formula's own cell."""

    def evaluate(self, node: Node) -> Result: ...

    def operand(self, node: Node) -> Operand: ...

    def binding(self, variables: Mapping[str, Result]) -> "Scope": ...


def is_omitted(argument: Node) -> bool:
    return type(argument) is Constant and argument.value is None


def operand_of(result: Result) -> Operand:
    """With a range read, and a matrix of one cell as its value."""
    if type(result) is Range:
        return result.read()
    if type(result) is Matrix:
        return result.at(0, 0) if result.size == 1 else result
    return BAD_VALUE if type(result) is Lambda else result  # type: ignore[return-value]


def matrix_of(result: Result) -> Matrix:
    """An error that stands in place of a whole array is raised."""
    if isinstance(result, Range):
        return result.matrix()
    if isinstance(result, Lambda):
        raise FormulaError(BAD_VALUE)
    return result if isinstance(result, Matrix) else Matrix.of([[as_value(result)]])


def _of_type(wanted: type) -> Callable[[Result], Result]:
    def checked(result: Result) -> Result:
        if not isinstance(result, wanted):
            raise FormulaError(result if isinstance(result, CellError) else BAD_VALUE)
        return result

    return checked


class Kind(NamedTuple):
    convert: Callable[[Any], Any]
    single: bool
    """Whether it is one value, so that an array in its place calls the function once for each cell."""


NUMBER = Kind(as_number, True)
WHOLE = Kind(as_whole, True)
INTEGER = Kind(as_integer, True)
TEXT = Kind(as_text, True)
LOGICAL = Kind(as_logical, True)
VALUE = Kind(as_value, True)
VALUE_OR_ERROR = Kind(lambda value: value, True)
ARRAY = Kind(matrix_of, False)
TABLE = Kind(lambda result: result if isinstance(result, Range) else matrix_of(result), False)
"""An array of which only a part may be read."""
CELLS = Kind(_of_type(Range), False)
LAMBDA = Kind(_of_type(Lambda), False)
ANY = Kind(lambda result: result, False)


@dataclass(frozen=True, eq=False)
class Declaration:
    signature: str
    """As it is shown. Square brackets mark what may be left off, and `…` says that more may follow."""
    compute: Callable[..., Any]
    kinds: tuple[Kind, ...]
    repeat: int = 1
    """How many of the last `kinds` go on repeating."""
    lazy: bool = False
    """Whether `compute` takes a `Scope` and the arguments' trees."""
    volatile: bool = False
    gives_array: bool = False
    skips: bool = False
    """Whether an empty argument takes its default. In the older functions it is a blank."""

    @cached_property
    def counts(self) -> range:
        """The numbers of arguments that it takes."""
        listed = [each for each in self.signature[:-1].partition("(")[2].split(", ") if each]
        needed = sum(each[0] not in "[…" for each in listed)
        if "…" not in listed:
            return range(needed, len(listed) + 1)
        return range(needed, MAX_ARGUMENTS + 1, self.repeat if needed == len(listed) - 1 else 1)

    @cache  # noqa: B019 (declarations last as long as the program)
    def kinds_for(self, count: int) -> Sequence[Kind]:
        return (*self.kinds, *self.kinds[-self.repeat :] * count)[:count]

    def default(self, position: int) -> Any:
        """What `compute` takes where an argument is not given; None where it has no default."""
        defaults = self.compute.__defaults__ or ()
        index = position - self.compute.__code__.co_argcount + len(defaults)
        return defaults[index] if 0 <= index < len(defaults) else None


DECLARED: dict[str, Declaration] = {}
_F = TypeVar("_F", bound=Callable[..., Any])


def offer(signature: str, *kinds: Kind, also: str = "", **traits: Any) -> Callable[[_F], _F]:
    """Declare a function. `also` lists its other names, and `traits` are fields of `Declaration`."""

    def declare(compute: _F) -> _F:
        first, bracket, arguments = signature.partition("(")
        for name in (first, *also.split()):
            DECLARED[name] = Declaration(name + bracket + arguments, compute, kinds, **traits)
        return compute

    return declare


def attempt(compute: Callable[..., Any], arguments: Iterable[Any]) -> Result:
    """What a function gives, which may be any of Python's and numpy's numbers, or the error that it fails with."""
    try:
        returned = compute(*arguments)
        if type(returned) in _NOT_NUMBERS:
            return returned  # type: ignore[no-any-return]
        return number + 0.0 if math.isfinite(number := float(returned)) else BAD_NUMBER
    except FormulaError as failure:
        return failure.error
    except ZeroDivisionError:
        return DIV_ZERO
    except (OverflowError, ValueError):
        # Python's mathematics raises these where a number is too large, or outside a function's domain.
        return BAD_NUMBER


def first_value(result: Result) -> Value:
    """The value in the top left corner."""
    operand = operand_of(result.part(0, 0, 1, 1) if isinstance(result, Range) else result)
    return operand.at(0, 0) if isinstance(operand, Matrix) else operand
