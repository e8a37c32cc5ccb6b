"""What is known of an ONNX graph's tensors without running it, and one node as its rules see it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from roofline_gui.workloads.graphs import sizes
from roofline_gui.workloads.graphs.graph import Element, Tensor
from roofline_gui.workloads.graphs.sizes import Size

Shape = tuple[Size, ...]
Data = NDArray[np.object_]

MOST_FOLLOWED = 256
"""Elements in a tensor whose values are followed, as those of a shape are."""

_ELEMENTS = {
    "DOUBLE": Element(64, "fp64"),
    "FLOAT": Element(32, "fp32"),
    "FLOAT16": Element(16, "fp16"),
    "BFLOAT16": Element(16, "bf16"),
    "FLOAT8": Element(8, "fp8"),
    "FLOAT6": Element(6, "fp8"),
    "FLOAT4": Element(4, "fp4"),
    "INT64": Element(64),
    "INT32": Element(32),
    "INT16": Element(16),
    "INT8": Element(8, "int8"),
    "INT4": Element(4, "int4"),
    "INT2": Element(2, "int4"),
    "BOOL": Element(8),
    "COMPLEX64": Element(64),
    "COMPLEX128": Element(128),
}
_BY_TYPE = {
    number: element
    for name, number in TensorProto.DataType.items()
    for start, element in _ELEMENTS.items()
    if name.removeprefix("U") == start or name.startswith(start + "E")
}


class Unknown(Exception):
    """Says, in a sentence, why a node cannot be counted."""


@dataclass(frozen=True)
class Value:
    id: str
    type: int = 0
    known_shape: Shape | None = None
    data: Data | None = None
    is_live: bool = True
    """Whether it is worked out in each run, and not once as the model is loaded."""
    is_weight: bool = False

    @property
    def shape(self) -> Shape:
        if self.known_shape is None:
            raise Unknown("The shape of one of its tensors is not known.")
        return self.known_shape

    @property
    def element(self) -> Element:
        if self.type not in _BY_TYPE:
            raise Unknown("One of its tensors does not hold numbers of a known width.")
        return _BY_TYPE[self.type]

    @property
    def tensor(self) -> Tensor:
        return Tensor(self.id, self.shape, self.element, self.is_weight)


def stored(id: str, tensor: TensorProto) -> Value:
    """A weight. Only a few numbers are ever looked at, and none that is kept in another file."""
    shape, data = tuple(tensor.dims), None
    if min(shape, default=0) < 0:
        raise ValueError(f"{id[:80]} has a negative side")
    element = _BY_TYPE.get(tensor.data_type, Element(0))
    is_here = tensor.data_location != TensorProto.EXTERNAL and not tensor.external_data
    if is_here and prod(shape) <= MOST_FOLLOWED and (element.bits >= 32 or tensor.data_type == TensorProto.BOOL):
        try:
            data = followed(numpy_helper.to_array(tensor))
        except ValueError:
            data = None  # Its values have been stripped.
    return Value(id, tensor.data_type, shape, data, is_live=False, is_weight=True)


def followed(values: Any) -> Data:
    """As Python's own numbers, with whole ones as `int`, so that they mix with open sizes."""
    array = np.array(values, dtype=object)
    flat = [int(n) if isinstance(n, bool | float) and float(n).is_integer() else n for n in array.flat]
    return np.array(flat, dtype=object).reshape(array.shape)


class Node:
    def __init__(self, proto: NodeProto, inputs: Sequence[Value | None], same: Callable[[Size, Size], Size]) -> None:
        """`same` is told of two sizes that must be equal, and returns the simpler."""
        self.type, self.inputs, self.same = proto.op_type, inputs, same
        self.output_count = len(proto.output)
        self.outputs: list[Value] = []
        self.fixed_batch: int | None = None
        """The batch that the graph's constants were written for, where it has been made a dimension."""
        self._attributes = {each.name: each for each in proto.attribute}

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute."""
        value = helper.get_attribute_value(self._attributes[name]) if name in self._attributes else default
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def has(self, index: int) -> bool:
        return index < len(self.inputs) and self.inputs[index] is not None

    def __getitem__(self, index: int) -> Value:
        if (value := self.inputs[index]) is None:
            raise IndexError(index)
        return value

    @property
    def given(self) -> list[Value]:
        return [each for each in self.inputs if each is not None]

    def data(self, index: int) -> Data:
        if (data := self[index].data) is None:
            raise Unknown("Its sizes depend on values that are not in the file.")
        return data

    def numbers(self, index: int, attribute: str = "", default: Sequence[Size] = ()) -> list[Any]:
        """An input's values. Older versions of an operator have them in an attribute."""
        if attribute in self._attributes:
            return list(np.ravel(self.get(attribute)).tolist())
        return list(self.data(index).flat) if self.has(index) else list(default)

    def axis(self, default: int) -> int:
        return range(len(self[0].shape))[int(self.get("axis", default))]

    def broadcast(self, *shapes: Sequence[Size]) -> Shape:
        result: list[Size] = [1] * max(map(len, shapes))
        for shape in shapes:
            for axis, side in enumerate(shape, len(result) - len(shape)):
                result[axis] = (
                    side if result[axis] == 1 else result[axis] if side == 1 else self.same(result[axis], side)
                )
        return tuple(result)

    def split(self, size: Size, parts: Size) -> Size:
        """One of so many equal parts."""
        part = size // parts
        if sizes.divided(size, parts) is None:
            self.same(size, part * parts)
        return part
