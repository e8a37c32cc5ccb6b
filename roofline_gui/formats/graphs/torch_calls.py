"""Running a PyTorch module on tensors that hold no data, and noting each operator that it calls."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from roofline_gui.workloads.graphs.graph import Element, Tensor, check_length
from roofline_gui.workloads.graphs.sizes import Size

ATTENTION = "scaled_dot_product_attention"

_PRECISIONS = {"float64": "fp64", "float32": "fp32", "float16": "fp16", "bfloat16": "bf16", "int8": "int8"}
_PRECISIONS |= {"uint8": "int8"}
_LARGEST_KEPT = 2**24
"""Elements in a tensor of integers that keeps its values, so that a model can look at its masks and positions."""


class Seen(NamedTuple):
    """A tensor as one call had it."""

    tensor: Tensor
    shape: tuple[Size, ...]
    """With the sides along which it only repeats itself, which `tensor` has as 1."""


class Call(NamedTuple):
    type: str
    inputs: tuple[Seen, ...]
    outputs: tuple[Seen, ...]
    flags: Mapping[str, Any]
    """Its arguments that are true or false or lists of those, and a pool's window."""
    scope: str
    backward: bool
    is_pointwise: bool = False


class Run(NamedTuple):
    calls: list[Call]
    outputs: frozenset[str]


def _element(dtype: Any) -> Element:
    name = str(dtype).removeprefix("torch.")
    return Element(8 * dtype.itemsize, "fp8" if name.startswith("float8") else _PRECISIONS.get(name))


def _tensors(values: Any) -> list[Any]:
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


def _emptied(tensor: Any) -> Any:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")


def stand_in(tensor: Any) -> Any:
    """A copy that the run may change."""
    keeps_values = not tensor.is_meta and not tensor.requires_grad and _keeps_values(tensor)
    return (
        tensor.detach().to("cpu", copy=True) if keeps_values else _emptied(tensor).requires_grad_(tensor.requires_grad)
    )


class _Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, weights: Sequence[Any]) -> None:
        super().__init__()
        self.calls: list[Call] = []
        self.scopes, self.backward = [""], False
        self._held = [each.untyped_storage() for each in weights]  # So that no other gets their `id`.
        self._weights = set(map(id, self._held))
        self._versions: dict[int, int] = {}
        self._tagged: set[Any] = set()

    def seen(self, tensor: Any, is_written: bool = False) -> Seen:
        """Views of one storage are one tensor, until it is written to."""
        self._held.append(storage := tensor.untyped_storage())
        if is_written or id(storage) not in self._versions:
            self._versions[id(storage)] = len(self._held)
        shape = tuple(tensor.shape)
        own = tuple(side if step else min(side, 1) for side, step in zip(shape, tensor.stride(), strict=True))
        name, is_weight = str(self._versions[id(storage)]), id(storage) in self._weights
        return Seen(Tensor(name, own, _element(tensor.dtype), is_weight, tensor.storage_offset()), shape)

    def note(self, type: str, inputs: Any, outputs: Any, flags: Mapping[str, Any], is_pointwise: bool = False) -> None:
        check_length(len(self.calls))
        read = tuple(map(self.seen, _tensors(inputs)))
        written = tuple(self.seen(each, is_written=True) for each in _tensors(outputs))
        self.calls.append(Call(type, read, written, flags, self.scopes[-1], self.backward, is_pointwise))

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        inputs, kwargs = _tensors((args, kwargs)), kwargs or {}
        result = _result(function, args, kwargs)
        schema, name = function._schema, function.overloadpacket.__name__
        storages = [each.untyped_storage() for each in inputs]
        is_view = all(any(each.untyped_storage() is one for one in storages) for each in _tensors(result))
        is_idle = (is_view and not schema.is_mutable) or torch.Tag.inplace_view in function.tags or "empty" in name
        if not is_idle and any(each.numel() for each in _tensors(result)):
            given = dict(zip((each.name for each in schema.arguments), args, strict=False)) | kwargs
            flags = {key: value for key, value in given.items() if {*map(type, tree_leaves(value))} == {bool}}
            if "pool" in name and (window := given.get("kernel_size")):
                flags["kernel_size"] = [*window] * (int(name.partition("pool")[2][0]) // len(window))
            read = [value for key, value in given.items() if key != "out"]
            name = name if function.namespace == "aten" else f"{function.namespace}::{name}"
            self.note(name, read, result, flags, torch.Tag.pointwise in function.tags)
        return result

    # Which module a call belongs to.

    def enter(self, name: str, _: Any, args: Any, kwargs: Any) -> None:
        self.tag((args, kwargs))
        self.scopes.append(name)

    def leave(self, _: Any, args: Any, result: Any) -> None:
        self.tag(result)
        self.scopes.pop()

    def tag(self, values: Any) -> None:
        """The steps of the backward pass that lead from `values` and have no module yet belong to the present one."""
        scope, steps = self.scopes[-1], [each.grad_fn for each in _tensors(values)]
        while steps:
            if (step := steps.pop()) is not None and step not in self._tagged:
                self._tagged.add(step)
                step.register_prehook(lambda _: self.scopes.__setitem__(-1, scope))
                steps += [following for following, _ in step.next_functions]


def _keeps_values(tensor: Any) -> bool:
    return bool(tensor.numel() <= (1 if tensor.is_floating_point() or tensor.is_complex() else _LARGEST_KEPT))


def _result(function: Any, args: Any, kwargs: Mapping[str, Any]) -> Any:
    """On the meta device, unless it is small and its inputs have their values."""

    def on(device: str, convert: Any) -> Any:
        ours, named = tree_map_only(torch.Tensor, convert, (args, kwargs))
        return function(*ours, **(named | {"device": torch.device(device)} if "device" in named else named))

    def emptied(tensor: Any) -> Any:
        """An index keeps its values, since the result's shape can depend on them."""
        is_index = function is torch.ops.aten.index.Tensor and tensor is not args[0]
        return tensor if tensor.is_meta or is_index else _emptied(tensor)

    if any(each.is_meta for each in _tensors((args, kwargs))):
        return on("meta", emptied)
    with suppress(RuntimeError):  # Some results need the values.
        is_new = not function.is_view and not function._schema.is_mutable
        if is_new and not all(map(_keeps_values, _tensors(result := on("meta", emptied)))):
            return result
    return on("cpu", lambda tensor: tensor)


@contextmanager
def _fused_attention(recorder: _Recorder) -> Iterator[None]:
    """On meta tensors PyTorch would take attention apart and widen it to FP32, as it does on no accelerator."""

    class Attention(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(context: Any, q: Any, k: Any, v: Any, mask: Any, is_causal: bool) -> Any:
            result = q.new_empty((*q.shape[:-1], v.shape[-1]))
            if q.dim() == 4:  # Fused kernels write the heads of a position side by side.
                result = torch.empty_permuted(result.shape, (0, 2, 1, 3), dtype=q.dtype, device="meta")
            context.save_for_backward(q, k, v, result, mask)
            context.flags = {"is_causal": is_causal}
            recorder.note(ATTENTION, (q, k, v, mask), result, context.flags)
            return result

        @staticmethod
        def backward(context: Any, gradient: Any) -> Any:
            saved = context.saved_tensors
            gradients = [torch.empty_like(each) for each in saved[:3]]
            recorder.note(f"{ATTENTION}_backward", (*saved, gradient), gradients, context.flags)
            return *gradients, None, None

    def attend(q: Any, k: Any, v: Any, mask: Any = None, _: float = 0, is_causal: bool = False, **__: Any) -> Any:
        return Attention.apply(q, k, v, mask, is_causal)

    library = torch.library.Library("aten", "IMPL")
    try:
        with warnings.catch_warnings(action="ignore"):
            library.impl(ATTENTION, attend, "AutogradMeta")
        yield
    finally:
        library._destroy()


class _Step(torch.nn.Module):  # type: ignore[misc]
    """Both passes in one call, so that the stand-ins for the weights serve a recomputation too."""

    def __init__(self, module: Any, recorder: _Recorder, backward: bool) -> None:
        super().__init__()
        self.module, self._recorder, self._backward = module, recorder, backward

    def forward(self, *inputs: Any, **keywords: Any) -> Any:
        with torch.random.fork_rng([]), self._recorder:
            result = self.module(*inputs, **keywords)
        if self._backward:
            loss = getattr(result, "loss", None)
            ends = [each for each in _tensors(result if loss is None else loss) if each.requires_grad]
            if not ends:
                raise ValueError("none of its outputs needs a gradient, so there is no backward pass")
            gradients, self._recorder.backward = [torch.ones_like(each) for each in ends], True
            with self._recorder:
                torch.autograd.backward(ends, gradients)
        return result


def run(module: Any, inputs: Sequence[Any], keywords: Mapping[str, Any], backward: bool) -> Run:
    """The module, its gradients and the inputs are left as they were."""
    with torch.inference_mode(False), torch.set_grad_enabled(backward), ExitStack() as stack:
        named = (*module.named_parameters("module"), *module.named_buffers("module"))
        weights = {name: stand_in(each) for name, each in named}
        copies = {id(each): stand_in(each) for each in _tensors((inputs, keywords))}
        inputs, keywords = tree_map_only(torch.Tensor, lambda each: copies[id(each)], (tuple(inputs), dict(keywords)))
        recorder = _Recorder(list(weights.values()))
        for name, part in module.named_modules():
            stack.enter_context(part.register_forward_pre_hook(partial(recorder.enter, name), with_kwargs=True))
            stack.enter_context(part.register_forward_hook(recorder.leave))
        stack.enter_context(_fused_attention(recorder))
        result = torch.func.functional_call(_Step(module, recorder, backward), weights, inputs, keywords)
        gradients = [each.grad for each in (*weights.values(), *copies.values()) if each.is_leaf]
        return Run(recorder.calls, frozenset(recorder.seen(each).tensor.id for each in _tensors((result, gradients))))
