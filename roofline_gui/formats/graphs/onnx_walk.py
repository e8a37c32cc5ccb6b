"""One pass through an ONNX graph, which finds every tensor's shape and counts each node."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.graphs import onnx_attention, onnx_counts, onnx_shapes
from roofline_gui.formats.graphs.onnx_arithmetic import data_of
from roofline_gui.formats.graphs.onnx_values import Data, Node, Shape, Unknown, Value, stored
from roofline_gui.workloads.graphs import sizes
from roofline_gui.workloads.graphs.graph import BATCH, Need, Operator, check_length
from roofline_gui.workloads.graphs.sizes import Open, Size, Step

UNFORESEEN_LENGTH = 100
"""The starting value of a length that only a run can tell."""

_DOMAINS = ("", "ai.onnx", "com.microsoft")
_MISFITS = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)
_LARGEST_SIDE, _MOST_AXES = 2**62, 32
_RESULT_LIKE = {"QLinearConv": 7, "QLinearMatMul": 7, "QGemm": 8, "QuantizeLinear": 2, "DequantizeLinear": 1}
_RESULT_LIKE |= {"MatMulIntegerToFloat": 2, "EmbedLayerNormalization": 2, "GatherBlockQuantized": 2}
"""For operators that the onnx library may not know, the input whose type the result has, where it is not the first."""
_NO_PARAMETERS = {"BatchNormalization": (3, 4), "DequantizeLinear": (1, 2), "MatMulNBits": (1, 2, 3)}
_NO_PARAMETERS |= {"MatMulBnb4": (1, 2), "GroupQueryAttention": (7, 8), "RotaryEmbedding": (1, 2, 3)}
"""Inputs that are statistics, scales or tables, or that hold several weights in each element."""


class Walk:
    def __init__(
        self,
        model: ModelProto,
        inputs: Sequence[Value],
        start: Mapping[str, int],
        fixed: int | None,
        settled: Mapping[str, Size],
    ) -> None:
        """`start` has the open dimensions in their order, and `settled` those that an earlier pass found to follow
        from others. `fixed` is the batch that the graph was written for, if that has been made a dimension."""
        self._settled = settled
        self._model, self._start, self._fixed = model, dict(start), fixed
        self._opsets = {"" if each.domain == "ai.onnx" else each.domain: each.version for each in model.opset_import}
        shapes = [each.known_shape and tuple(sizes.substituted(s, settled) for s in each.shape) for each in inputs]
        self._values = {each.id: replace(each, known_shape=shape) for each, shape in zip(inputs, shapes, strict=True)}
        self._where = ""
        self._weights: dict[str, int] = {}
        self.operators: list[Operator] = []
        self.needs: dict[tuple[Size, Size], Need] = {}
        self.follow: dict[str, Size] = {}
        """Open dimensions that have turned out to equal something else."""
        self.unforeseen: dict[str, str] = {}
        """By the dimension that stands for it, each node whose result's length depends on the data."""
        self.at_load: list[str] = []
        """The types of the nodes that work only on shapes and constants."""
        self.remarks: list[str] = []
        self.outputs = frozenset(each.id for each in self._graph(model.graph))

    @property
    def parameters(self) -> int:
        return sum(self._weights.values())

    def _graph(self, graph: GraphProto) -> list[Value]:
        for tensor in graph.initializer:
            self._keep(stored(tensor.name, tensor))
        for sparse in graph.sparse_initializer:
            self._keep(Value(sparse.values.name, sparse.values.data_type, tuple(sparse.dims), None, False, True))
        declared = {each.name: each.type.tensor_type for each in (*graph.value_info, *graph.output)}
        for proto in _in_order(graph.node, self._values):
            check_length(len(self.operators))
            self._node(proto, declared)
        if missing := [each.name for each in graph.output if each.name not in self._values]:
            raise RooflineError(f"the model is damaged: nothing makes its output '{missing[0][:80]}'.")
        return [self._values[each.name] for each in graph.output]

    def _keep(self, value: Value) -> None:
        self._values[value.id] = value
        with suppress(Unknown):
            is_index = value.element.precision is None
            if isinstance(count := sizes.product(value.shape), int) and count > 1 and not is_index:
                self._weights[value.id] = count

    def _node(self, proto: NodeProto, declared: Mapping[str, onnx.TypeProto.Tensor]) -> None:
        self._where = proto.name or next(iter(proto.output), "")
        node = Node(proto, [self._values[name] if name else None for name in proto.input], self._same)
        node.fixed_batch = self._fixed
        is_known = proto.domain in _DOMAINS
        if is_known and node.type == "Constant":
            self._keep(_constant(proto))
            return
        if is_known and node.type == "If" and self._branch(proto, node):
            return
        types, shapes, fault = self._inferred(proto, node) if is_known else ([], [], "")
        is_live = node.type not in ("Shape", "Size") and any(each.is_live for each in node.given)
        is_live |= node.type == "DequantizeLinear" or any(each.HasField("g") for each in proto.attribute)
        is_live |= not is_known
        is_weight = all(each.is_weight for each in node.given) and bool(node.given)
        for at, name in enumerate(proto.output):
            type, shape = next(iter(types[at:]), 0), next(iter(shapes[at:]), None)
            if name in declared:
                type, shape = (
                    type or declared[name].elem_type,
                    self._declared(declared[name]) if shape is None else shape,
                )
            varies = any(isinstance(side, Open) for side in shape or ())
            value = Value(name, type, shape, None, is_live or varies, (is_weight or not is_live) and not varies)
            node.outputs += [value] * bool(name)
        if node.outputs and not node.outputs[0].is_live:
            fill = _fill(node) if node.type == "ConstantOfShape" else None
            node.outputs[0] = replace(node.outputs[0], data=data_of(node, fill))
        self._values |= {each.id: each for each in node.outputs}
        if any(each.is_live for each in node.outputs):
            self._count(proto, node, fault if is_known else "")
        else:
            self.at_load.append(node.type)
            if node.type == "ConstantOfShape" and node.outputs:
                self._keep(node.outputs[0])

    def _count(self, proto: NodeProto, node: Node, fault: str) -> None:
        try:
            if proto.domain not in _DOMAINS or not onnx_counts.is_counted(node.type):
                raise Unknown("Roofline has no count for this operator. Type one in, or delete the row.")
            if any(each.known_shape is None for each in node.outputs[:1]):
                raise Unknown(fault or "The shape of its result is not known.")
            operator = onnx_counts.operator_of(node)
        except (Unknown, *_MISFITS) as error:
            note = str(error) if isinstance(error, Unknown) else "Its inputs do not fit the operator."
            operator = Operator(node.type, *onnx_counts.moved(node), note=note)
        name, scope = _named(proto)
        self.operators.append(operator._replace(name=name, scope=scope))
        for at in filter(node.has, _NO_PARAMETERS.get(node.type, ())):
            self._weights[node[at].id] = 0
        if operator.flops and node.get("K") and node.get("N"):
            self._weights[node[1].id] = node.get("K") * node.get("N")
        if operator.flops is not None and node.type == "GatherBlockQuantized" and node[0].id in self._weights:
            stored_bits = sizes.at(sizes.product(node[0].shape), self._start) * node[0].element.bits
            self._weights |= {node[0].id: stored_bits // node.get("bits", 4), node[2].id: 0}

    def _branch(self, proto: NodeProto, node: Node) -> bool:
        """Walk the branch that runs. False where the data decides that."""
        test = node[0]
        if test.data is not None:
            size = node.numbers(0)[0]
            taken = sizes.at(size, self._start)
            self._same(size, taken)
        elif test.id in (each.name for each in self._model.graph.input):
            taken = 1
            self.remarks.append(f"The input {test.id[:80]} chooses between two graphs, and is taken to be true.")
        else:
            return False
        results = self._graph(node.get("then_branch" if taken else "else_branch"))
        self._values |= dict(zip(proto.output, results, strict=True))
        return True

    # Shapes.

    def _inferred(self, proto: NodeProto, node: Node) -> tuple[list[int], Sequence[Shape | None], str]:
        """The types and shapes of its outputs, and why any shape is missing."""
        rule = onnx_shapes.RULES.get(node.type)
        if node.type in onnx_attention.TYPES:
            rule = lambda node: onnx_attention.attention(node).shapes  # noqa: E731
        types, shapes = self._from_library(proto, node, with_shapes=rule is None)
        if rule and not any(types) and node.given:
            like = _RESULT_LIKE.get(node.type, 0)
            types = [node[like].type if node.has(like) else TensorProto.FLOAT] * node.output_count
        try:
            found: Sequence[Shape | None] = rule(node) if rule else shapes
            if node.type == "NonZero":
                found = [(len(node[0].shape), sizes.product(node[0].shape))]
                self.remarks.append("NonZero is taken to find every element, which is the most that it can.")
            for side in (side for shape in found for side in shape or ()):
                if not (isinstance(side, Open) or (isinstance(side, int) and 0 <= side < _LARGEST_SIDE)):
                    raise ValueError
            if any(len(shape or ()) > _MOST_AXES for shape in found):
                raise ValueError
        except Unknown as error:
            is_run_dependent = node.type == "Range" and any(each.is_live for each in node.given)
            return types, [(self._unforeseen(),)] if is_run_dependent else [], str(error)
        except _MISFITS:
            return types, [], "The shapes of its inputs do not fit the operator."
        return types, [(self._unforeseen(), 3)] if node.type == "NonMaxSuppression" else found, ""

    def _unforeseen(self) -> Size:
        name = f"length_{len(self.unforeseen) + 1}"
        self.unforeseen[name] = self._where
        self._start.setdefault(name, UNFORESEEN_LENGTH)
        return sizes.substituted(sizes.named(name), self._settled)

    def _from_library(self, proto: NodeProto, node: Node, with_shapes: bool) -> tuple[list[int], list[Shape | None]]:
        """Open sizes go through the library as names."""
        opens: dict[Size, str] = {}
        types, data = {}, {}
        try:
            for name, value in zip(proto.input, node.inputs, strict=True):
                if value is None:
                    continue
                shape = value.known_shape
                sides = [s if isinstance(s, int) else opens.setdefault(s, f"s{len(opens)}") for s in shape or ()]
                types[name] = helper.make_tensor_type_proto(
                    value.type, sides if with_shapes and shape is not None else None
                )
                if with_shapes and value.data is not None and value.type == TensorProto.INT64:
                    with suppress(TypeError):
                        data[name] = numpy_helper.from_array(value.data.astype(np.int64))
            domain = "" if proto.domain == "ai.onnx" else proto.domain
            schema = onnx.defs.get_schema(proto.op_type, self._opsets[domain], domain)
            found = onnx.shape_inference.infer_node_outputs(
                schema, proto, types, data, opset_imports=list(self._model.opset_import)
            )
        except (
            *_MISFITS,
            RuntimeError,
            onnx.defs.SchemaError,
            onnx.checker.ValidationError,
            onnx.shape_inference.InferenceError,
        ):
            return [], []
        results = [found.get(name, onnx.TypeProto()).tensor_type for name in proto.output]
        by_name = {name: size for size, name in opens.items()}
        return [each.elem_type for each in results], [_shape(each, by_name) for each in results]

    def _declared(self, type: onnx.TypeProto.Tensor) -> Shape | None:
        """The shape that the file gives a tensor, unless that was written for another batch."""
        known = {
            dim.dim_param: side
            for each in self._model.graph.input
            for dim, side in zip(
                each.type.tensor_type.shape.dim, self._values[each.name].known_shape or (), strict=False
            )
        }
        return None if self._fixed else _shape(type, {name: side for name, side in known.items() if name})

    def _same(self, a: Size, b: Size) -> Size:
        if a == b:
            return a
        if isinstance(a, int) and isinstance(b, int):
            raise ValueError
        if self._fixed and sizes.substituted(a - b, {BATCH: self._fixed}) == 0:
            return a if BATCH in sizes.factors(a) else b
        a, b = sorted((a, b), key=lambda side: (len(list(sizes.factors(side))), self._place(side)))
        for one, other in ((b, a), (a, b)):
            step = sizes.alone(one)
            # A mask that is cut to the length of the keys has that length.
            if isinstance(step, Step) and step.function == "min" and other in step[1:]:
                step = sizes.alone(step.right if step.left == other else step.left)
            value = sizes.substituted(other, self.follow)
            if isinstance(step, str) and step != BATCH and step not in sizes.factors(value):
                self.follow.setdefault(step, value)
                return other
        self.needs.setdefault((a, b), Need(a, b, self._where))
        return a

    def _place(self, size: Size) -> int:
        return list(self._start).index(name) if isinstance(name := sizes.alone(size), str) else -1


def _shape(type: onnx.TypeProto.Tensor, opens: Mapping[str, Size]) -> Shape | None:
    sides = [dim.dim_value if dim.HasField("dim_value") else opens.get(dim.dim_param, -1) for dim in type.shape.dim]
    return tuple(sides) if type.HasField("shape") and -1 not in map(sizes.sign, sides) else None


def _constant(proto: NodeProto) -> Value:
    value = helper.get_attribute_value(proto.attribute[0])
    if isinstance(value, onnx.SparseTensorProto):
        return Value(proto.output[0], value.values.data_type, tuple(value.dims), None, False, True)
    if not isinstance(value, TensorProto):
        array = np.array(value)
        kinds = {"f": np.float32, "i": np.int64}
        value = numpy_helper.from_array(array.astype(kinds.get(array.dtype.kind, object)))
    return stored(proto.output[0], value)


def _fill(node: Node) -> Data | None:
    value = node.get("value")
    return stored("", value).data if isinstance(value, TensorProto) else np.zeros(1, dtype=object)


def _in_order(nodes: Iterable[NodeProto], known: Mapping[str, Value]) -> Iterable[NodeProto]:
    """Each node once its inputs are in `known`. A graph should list them so, and some tools do not."""
    waiting: dict[str, list[NodeProto]] = {}
    for listed in nodes:
        ready = [listed]
        while ready:
            node = ready.pop()
            if lacking := next((name for name in node.input if name and name not in known), None):
                waiting.setdefault(lacking, []).append(node)
                continue
            yield node
            ready += [each for name in node.output for each in waiting.pop(name, ())]
    for name, (node, *_) in waiting.items():
        raise RooflineError(f"the model is damaged: its {node.op_type[:40]} reads '{name[:80]}', which nothing makes.")


def _named(proto: NodeProto) -> tuple[str, tuple[str, ...]]:
    """Its name, and the modules that it is in. PyTorch's newer exporter keeps those apart from the name."""
    name = proto.name or next(iter(proto.output), "")
    scopes = next((each.value for each in proto.metadata_props if each.key == "pkg.torch.onnx.name_scopes"), "")
    with suppress(ValueError, SyntaxError, TypeError, IndexError, RecursionError):
        if module := str(ast.literal_eval(scopes[:4000])[-2]):
            return f"{module}/{name.removeprefix('node_')}", (module,)
    return name, tuple(name.partition(";")[0].split("/")[:-1])
