"""A PyTorch module as a graph, whose batch is open where runs at two batches show how each size follows it."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.graphs import torch_calls
from roofline_gui.formats.graphs.reporting import imported
from roofline_gui.formats.graphs.torch_calls import Call, Run, Seen
from roofline_gui.formats.graphs.torch_counts import operator_of
from roofline_gui.formats.imported import Imported, Report
from roofline_gui.workloads.graphs import sizes
from roofline_gui.workloads.graphs.graph import BATCH, Dimension, Graph
from roofline_gui.workloads.graphs.sizes import Size


def read_module(
    module: Any, inputs: Sequence[Any], keywords: Mapping[str, Any], backward: bool, fuse: bool
) -> Imported:
    if not isinstance(module, torch.nn.Module) or isinstance(module, torch.jit.ScriptModule):
        raise RooflineError(f"from_torch needs a torch.nn.Module that is not scripted, not a {type(module).__name__}.")
    module = getattr(module, "_orig_mod", module)  # What torch.compile wraps.
    name, parameters = type(module).__name__, sum(each.numel() for each in module.parameters())

    def graph_of(run: Run, *dimensions: Dimension) -> Graph:
        return Graph(name, [*map(operator_of, run.calls)], run.outputs, dimensions, parameters=parameters)

    try:
        first = torch_calls.run(module, inputs, keywords, backward)
    except RooflineError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        hint = " Only masks and indices that you give on the CPU keep their values." * ("meta" in cause.lower())
        raise RooflineError(f"{name} could not be run on these inputs: {cause.rstrip('.')}.{hint}") from error
    if not first.calls:
        raise RooflineError(f"{name} calls no operator that does any work.")
    graph, report = graph_of(first), Report()
    if not backward and any(each.flags.get("training") or "bernoulli" in each.type for each in first.calls):
        report.assumed.append(f"{name} is in training mode. For inference, call its eval() first.")
    if torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda"):
        report.assumed.append("Autocast is not followed. Convert the module and its inputs with to(dtype).")
    tensors = [each for each in tree_leaves((inputs, keywords)) if isinstance(each, torch.Tensor) and each.dim() > 1]
    if tensors and (batch := len(tensors[0])):

        def run(times: int) -> Run:
            def repeated(tensor: Any) -> Any:
                copy = torch_calls.stand_in(tensor)
                return torch.cat([copy] * times) if copy.dim() and len(copy) == batch else copy

            copies = {id(each): repeated(each) for each in tree_leaves((inputs, keywords)) if torch.is_tensor(each)}
            more, named = tree_map_only(torch.Tensor, lambda each: copies[id(each)], (tuple(inputs), dict(keywords)))
            return torch_calls.run(module, more, named, backward)

        try:
            # PyTorch takes short cuts with a side of 1.
            lower, times = (first, 1) if batch > 1 else (run(2), 2)
            open_run = _open(lower, run(2 * times), batch * times)
        except Exception:  # Whatever the module raises, it takes only the batch that it was given.
            open_run = None
        dimension = Dimension(BATCH, batch, "How many items are processed together: the first axis of the inputs.")
        freed = open_run and graph_of(open_run, dimension)
        if freed and sum(freed.matrix_flops()) == sum(graph.matrix_flops()) and freed.grows_with_batch:
            graph = freed
        else:
            report.read.append("There is no batch to change: the work does not grow in step with the first axis.")
    return imported(graph, fuse, report)


def _open(once: Run, twice: Run, batch: int) -> Run:
    """`once` is at `batch`. Raises ValueError unless each side either stays as it is or doubles with the batch."""

    def side(a: Size, b: Size) -> Size:
        if a != b and (b != 2 * a or sizes.divided(a, batch) is None):
            raise ValueError
        return a if a == b else a // batch * sizes.named(BATCH)

    def shape(a: Sequence[Size], b: Sequence[Size]) -> tuple[Size, ...]:
        return tuple(side(*pair) for pair in zip(a, b, strict=True))

    def seen(ours: Sequence[Seen], theirs: Sequence[Seen]) -> tuple[Seen, ...]:
        return tuple(
            Seen(a.tensor._replace(shape=shape(a.tensor.shape, b.tensor.shape)), shape(a.shape, b.shape))
            for a, b in zip(ours, theirs, strict=True)
        )

    def call(a: Call, b: Call) -> Call:
        if a.type != b.type:
            raise ValueError
        return a._replace(inputs=seen(a.inputs, b.inputs), outputs=seen(a.outputs, b.outputs))

    return Run([call(*pair) for pair in zip(once.calls, twice.calls, strict=True)], once.outputs)
