"""A model as a list of operators, each with the tensors that it reads and writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from roofline_gui.core.errors import RooflineError
from roofline_gui.workloads.counts import FIXED_NORM, NORM, Pass
from roofline_gui.workloads.graphs import sizes
from roofline_gui.workloads.graphs.sizes import Count, Size

BATCH = "batch"
QUANTISE = "QuantizeLinear"
_MOST_OPERATORS = 50_000


def check_length(operators: int) -> None:
    if operators > _MOST_OPERATORS:
        raise RooflineError(f"the model has more than {_MOST_OPERATORS:,} operators, which is the limit.")


class Element(NamedTuple):
    bits: int
    precision: str | None = None
    """Whose peak a matrix product of such elements has."""

    @property
    def is_float(self) -> bool:
        return self.precision is not None and not self.precision.startswith("int")


class Tensor(NamedTuple):
    id: str
    shape: tuple[Size, ...]
    """Of the part that is read or written."""
    element: Element
    is_weight: bool = False
    start: int = 0
    """Where that part starts."""

    @property
    def elements(self) -> Count:
        return Count.of(*self.shape)


class Fuses(Enum):
    """How an operator can share a kernel with others."""

    HOST = "a matrix product or convolution, which takes in the pointwise work on its result"
    POINTWISE = "with its neighbours"
    ROWWISE = "a norm, a softmax or a sum along the last axis: with pointwise neighbours, but not with a host"
    VIEW = "it only renames its input, or widens it for whichever kernel reads it"
    OPERAND = "a transposition, which a host does as it reads"
    NEVER = "never"


class Operator(NamedTuple):
    type: str
    reads: tuple[Tensor, ...] = ()
    writes: tuple[Tensor, ...] = ()
    flops: Count | None = None
    """None where it is not counted. Then `note` says why."""
    kind: str = "general"
    precision: str | None = None
    fuses: Fuses = Fuses.NEVER
    note: str = ""
    name: str = ""
    scope: tuple[str, ...] = ()
    """The modules that it is in, from the outermost."""


class Dimension(NamedTuple):
    name: str
    value: int
    note: str


class Need(NamedTuple):
    """Two sizes that must be equal for the graph to run."""

    left: Size
    right: Size
    operator: str


@dataclass(frozen=True)
class Graph:
    name: str
    operators: Sequence[Operator]
    outputs: frozenset[str]
    """The tensors that are written whether or not an operator reads them."""
    dimensions: Sequence[Dimension] = ()
    follow: Mapping[str, Size] = field(default_factory=dict)
    """The graph's names for sizes that follow from its dimensions."""
    needs: Sequence[Need] = ()
    parameters: int = 0
    batch_name: str = BATCH
    """What the graph itself calls the batch."""

    @property
    def values(self) -> dict[str, int]:
        return {each.name: each.value for each in self.dimensions}

    def matrix_flops(self, **changed: int) -> list[int]:
        """Of each matrix product and convolution, with some dimensions changed."""
        values = self.values | changed
        return [sizes.at(each.flops.size, values) for each in self.operators if each.flops and each.fuses is Fuses.HOST]

    @property
    def grows_with_batch(self) -> bool:
        """Whether twice the batch is twice the work, as it is where the first axis really is a batch."""
        once, twice = (self.matrix_flops(**{BATCH: times * self.values[BATCH]}) for times in (1, 2))
        pairs = list(zip(once, twice, strict=True))
        # What is the same for every item, such as a table of positions, is a small part.
        return all(b in (a, 2 * a) for a, b in pairs) and 20 * sum(a for a, b in pairs if a == b) <= sum(once)


def passing(operator: Operator, each: Pass) -> Operator:
    """`operator` as one that works element by element. On integers that is no floating-point work."""
    floats = [tensor.element for tensor in (*operator.reads, *operator.writes) if tensor.element.is_float]
    flops = each.flops * operator.writes[0].elements if floats else Count()
    # FP8 and narrower numbers are widened for such work.
    precision = next((element.precision for element in floats if element.bits >= 16), None)
    fuses = Fuses.ROWWISE if each.kind == NORM.kind and each != FIXED_NORM else Fuses.POINTWISE
    return operator._replace(flops=flops, kind=each.kind, precision=precision, fuses=fuses)


def picked(table: Tensor, result: Tensor) -> Tensor:
    """The part of `table` that is read to give `result`. A row that is picked twice need be read only once."""
    whole, part = table.elements.size, result.elements.size
    return table._replace(shape=result.shape if (least := sizes.smaller(part, whole)) == part else (least,))
