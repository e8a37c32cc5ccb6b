"""An ONNX file as a graph: its inputs' open dimensions, their starting values, and whether its batch can change."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.graphs.onnx_values import Value
from roofline_gui.formats.graphs.onnx_walk import UNFORESEEN_LENGTH, Walk
from roofline_gui.formats.graphs.reporting import imported, tally
from roofline_gui.formats.imported import Imported, ReadOptions, Report
from roofline_gui.workloads.graphs import sizes
from roofline_gui.workloads.graphs.graph import BATCH, Dimension, Graph, Need, check_length
from roofline_gui.workloads.graphs.naming import plain
from roofline_gui.workloads.graphs.sizes import Size

_NAMELESS = re.compile(r"|\?|None|-1|unk_*\d+|[su]\d+|dim_?\d+|(Dynamic|p2o\.).*", re.I)
_A_BATCH = re.compile(r".*batch.*|n|b|bs", re.I)
_CACHE_LENGTHS = ("past_sequence_length", "sequence_length")
_WHOLE_LENGTH = re.compile(r"total_sequence_length|past_sequence_length \+ (1|sequence_length)")
"""What exporters of language models call the sum of those two."""
_LENGTH, _IMAGE_SIDE = 128, 224
_OTHER_STARTS = (256, 512, 384, 640, 1024, 64, 32, *range(4096, 0, -1))
_MOST_DIMENSIONS, _MOST_WALKS = 24, 8


def read_model(path: Path, options: ReadOptions) -> Imported:
    model, name = _loaded(path), path.resolve().parent.name if path.stem == "model" else path.stem
    name = path.resolve().parent.parent.name if name == "onnx" else name
    try:
        options.progress(0.2)
        graph, report = _Reading(model, name).graph()
        options.progress(0.5)
        if not graph.operators:
            raise RooflineError("the model has no operator that does any work.")
        if BATCH not in graph.values and (fixed := _fixed_batch(model)):
            graph, report = _with_batch_freed(graph, report, _Reading(model, name, fixed), fixed)
        options.progress(0.7)
        return imported(graph, options.fold, report)
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RuntimeError) as error:
        raise RooflineError("the model could not be read, and may be damaged.") from error


def _loaded(path: Path) -> onnx.ModelProto:
    data = path.read_bytes()
    if data.startswith(b"version https://git-lfs"):
        raise RooflineError("it is only Git LFS's pointer to the model. Fetch the model with git lfs pull.")
    try:
        model = onnx.load_model_from_string(data)
    except (DecodeError, ValueError):
        raise RooflineError("it is not a whole ONNX model. It may be damaged, or its download cut short.") from None
    if not model.graph.node or not (model.opset_import or model.ir_version < 3):
        raise RooflineError("it is not a whole ONNX model: it lacks its graph or the version of its operators.")
    check_length(len(model.graph.node) // 10)  # Most nodes of some graphs only work out shapes.
    if not model.opset_import:
        model.opset_import.add(version=1)
    try:
        return onnx.inliner.inline_local_functions(model) if model.functions else model
    except (RuntimeError, ValueError, onnx.checker.ValidationError) as error:
        raise RooflineError(f"the model's functions are damaged: {plain(str(error))[:200]}") from None


def _inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """Older files list their weights as inputs too."""
    weights = {each.name for each in model.graph.initializer}
    return [each for each in model.graph.input if each.name not in weights]


def _fixed_batch(model: onnx.ModelProto) -> int | None:
    shapes = (each.type.tensor_type.shape.dim for each in _inputs(model))
    return next((max(dims[0].dim_value, 0) for dims in shapes if len(dims) > 1), None)


def _with_batch_freed(graph: Graph, report: Report, reading: "_Reading", fixed: int) -> tuple[Graph, Report]:
    """The first axis becomes a knob if the work grows in step with it, and is the same as before at its own value."""
    freed, its_report = reading.graph()
    unknown = [sum(each.flops is None for each in one.operators) for one in (graph, freed)]
    is_tied = any(BATCH in sizes.factors(need.left - need.right) for need in freed.needs)
    is_same = unknown[0] == unknown[1] and freed.matrix_flops() == graph.matrix_flops()
    if BATCH in freed.values and is_same and not is_tied and freed.grows_with_batch:
        its_report.read.append(f"The file fixes its batch at {fixed}. Here it is a parameter, which starts there.")
        return freed, its_report
    report.read.append(f"There is no batch to change: the model's shapes hold only with a first axis of {fixed}.")
    return graph, report


class _Reading:
    def __init__(self, model: onnx.ModelProto, name: str, fixed: int | None = None) -> None:
        self._model, self._name, self._fixed = model, name, fixed
        self._start: dict[str, int] = {}
        self._own: set[str] = set()
        """The names that the file itself gives."""
        self._batch_name = BATCH
        self._inputs = [self._input(each) for each in _inputs(model)]
        if any("past" in name.lower() for name in self._start):
            # With a cache, the usual step brings one new token.
            self._start |= {name: 1 for name in self._start if re.fullmatch(r"(decoder_)?seq[a-z_]*", name)}

    def _input(self, info: onnx.ValueInfoProto) -> Value:
        type = info.type.tensor_type
        if info.type.HasField("tensor_type") and not type.HasField("shape"):
            raise RooflineError(f"its input '{plain(info.name)[:80]}' has no shape. Export the model with one.")
        dims = type.shape.dim
        sides = (self._side(plain(info.name), dim, axis, len(dims)) for axis, dim in enumerate(dims))
        return Value(info.name, type.elem_type, tuple(sides) if info.type.HasField("tensor_type") else None)

    def _side(self, of: str, dim: onnx.TensorShapeProto.Dimension, axis: int, rank: int) -> Size:
        name = plain(dim.dim_param)
        is_nameless, leads = bool(_NAMELESS.fullmatch(name)), axis == 0 and rank > 1
        is_batch = dim.dim_value == self._fixed or (is_nameless and BATCH not in self._start)
        if dim.dim_value > 0 and not (leads and dim.dim_value == self._fixed):
            return dim.dim_value
        if name == self._batch_name or (leads and is_batch) or name.lower() == BATCH:
            name = BATCH
        elif _A_BATCH.fullmatch(name) and BATCH not in self._start and (leads or BATCH in name.lower()):
            self._batch_name, name = name, BATCH
        elif is_nameless:
            name = f"{of}_axis_{axis}"
        else:
            self._own.add(name)
        is_image = rank == 4 and axis > 0 and not re.search("seq|len|past|token", name, re.I)
        first = (self._fixed or 1) if name == BATCH else 1 if axis == 0 and rank > 1 else _LENGTH
        self._start.setdefault(name, _IMAGE_SIDE if is_image else first)
        return sizes.named(name)

    def _walk(self) -> tuple[Walk, dict[str, Size]]:
        """Again, for as long as a pass finds that one open dimension follows from others."""
        follow: dict[str, Size] = {}
        if set(_CACHE_LENGTHS) <= self._start.keys():
            whole = sum(map(sizes.named, _CACHE_LENGTHS))
            follow = {name: whole for name in self._start if _WHOLE_LENGTH.fullmatch(name)}
        for _ in range(_MOST_WALKS):
            walk = Walk(self._model, self._inputs, self._start, self._fixed, follow)
            if not walk.follow:
                return walk, follow
            for name, size in walk.follow.items():
                if name not in sizes.factors(size := sizes.substituted(size, follow)):
                    follow = {key: sizes.substituted(each, {name: size}) for key, each in follow.items()} | {name: size}
        raise RooflineError("its open dimensions depend on each other in ways that Roofline cannot follow.")

    def graph(self) -> tuple[Graph, Report]:
        walk, follow = self._walk()
        needs, follow = list(walk.needs.values()), {name: size for name, size in follow.items() if name in self._own}
        sides = {side for each in walk.operators for tensor in (*each.reads, *each.writes) for side in tensor.shape}
        sides |= {*follow.values(), *(side for need in needs for side in (need.left, need.right))}
        sides |= {each.flops.size for each in walk.operators if each.flops}
        used = {factor for side in sides for factor in sizes.factors(side)}
        start = self._start | dict.fromkeys(walk.unforeseen, UNFORESEEN_LENGTH)
        start = _suited({name: value for name, value in start.items() if name in used}, needs)
        if len(start) > _MOST_DIMENSIONS:
            raise RooflineError(f"it leaves {len(start)} dimensions open, and the limit is {_MOST_DIMENSIONS}.")
        notes = {
            name: f"It is the length that {plain(node)[-80:]} gives, which depends on the data."
            for name, node in walk.unforeseen.items()
        }
        notes[BATCH] = "How many items are processed together."
        dimensions = [Dimension(name, value, notes.get(name, "")) for name, value in start.items()]
        graph = Graph(self._name, walk.operators, walk.outputs, dimensions, follow, needs, walk.parameters)
        return replace(graph, batch_name=self._batch_name), self._report(walk)

    def _report(self, walk: Walk) -> Report:
        report = Report(assumed=list(dict.fromkeys(walk.remarks)))
        if walk.at_load:
            nodes = counted(len(walk.at_load), "node")
            report.read.append(f"No row is needed for {nodes} on shapes and constants: {tally(walk.at_load)}.")
        return report


def _suited(start: dict[str, int], needs: Sequence[Need]) -> dict[str, int]:
    """Starting values at which the graph can run, if changing those that are alike finds some."""

    def others() -> Iterator[dict[str, int]]:
        yield start
        failing = [need for need in needs if sizes.at(need.left - need.right, start)]
        names = {name for need in failing for name in sizes.factors(need.left - need.right) if name in start} - {BATCH}
        for value in _OTHER_STARTS if names else ():
            yield {name: value if name in names else usual for name, usual in start.items()}

    gaps = list(dict.fromkeys(need.left - need.right for need in needs))
    return next((values for values in others() if not any(sizes.at(gap, values) for gap in gaps)), start)
