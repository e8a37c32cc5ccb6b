"""What a group of layers tells the builder, and the kernels that groups are made of."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from roofline_gui.workloads import spelled
from roofline_gui.workloads.llm.passes import Pass
from roofline_gui.workloads.operators import elementwise
from roofline_gui.workloads.plan import Plan, Work, term, times

ONCE = "The weights and the input are read once, and the output is written once."
ON_EVERY_RANK = f"{ONCE} Every tp rank does all of it."
OTHER = "other"
"""The part of the weights that checkpoints never quantise: routers, norms and the like."""


class Step(NamedTuple):
    forward: Work
    backward: Work | None
    launches: str
    """In one pass through the model."""
    runs: str = "forward_runs"
    """How often training runs the forward kernel."""
    is_attention: bool = False

    def with_work(self, **changes: Any) -> "Step":
        """With fields changed in both directions."""
        backward = self.backward and self.backward._replace(**changes)
        return self._replace(forward=self.forward._replace(**changes), backward=backward)


class Weights(NamedTuple):
    part: str
    """`OTHER`, or one of `shapes.WEIGHT_PARTS`."""
    whole: str
    """The parameters in all the group's layers."""
    local: str
    """Those of them on one tp rank."""
    total: str = "layer_params"
    """The name of the sum that they count in."""


class Exchange(NamedTuple):
    """An all-reduce among the tp ranks, beside those that end the blocks of the model's `layers`."""

    name: str
    elements: str
    launches: str
    note: str


def in_stage(layers: str, local: bool = True) -> str:
    """The most of these layers that a pipeline stage has, where they are spread evenly. Without `local`, all."""
    if not local:
        return layers
    return "stage_layers" if layers == "layers" else f"ROUNDUP({term(layers)}*stage_layers/layers,0)"


class Group:
    """Layers of one kind. Every size is a formula, and a part that the group lacks is an empty one."""

    part = OTHER

    def __init__(self, run: Pass, layers: str) -> None:
        self.run, self.model, self.layers = run, run.model, layers

    def define(self, plan: Plan) -> None:
        """Adds the names that its formulas share, and its refusals."""

    def steps(self) -> Iterator[Step]:
        raise NotImplementedError

    def weights(self) -> Iterator[Weights]:
        raise NotImplementedError

    def exchanges(self) -> Iterator[Exchange]:
        return iter(())

    def vectors(self) -> str:
        """The small parameters of one layer, which every tp rank is taken to hold whole."""
        return ""

    def cache(self, length: str, local: bool = False) -> str:
        """Elements that a sequence of `length` tokens has in the KV cache. `local` asks for the fullest device's."""
        return ""

    def cache_for_token(self) -> str:
        return self.cache("1")

    def state_bits(self, local: bool = False) -> str:
        """What a sequence keeps that does not grow as it is decoded."""
        return ""

    def kept(self) -> str:
        """Elements that one layer keeps for a token's backward pass, on one device."""
        return ""

    def products(self, prefix: str) -> str:
        """A token's multiply-adds beside those with `layer_params`. `prefix` is before the pass's own names."""
        return ""

    def shared(self) -> str:
        """Elements of a token that the rest of its sequence needs, in one layer of one device."""
        return ""

    def averaged(self, size: str) -> str:
        """A size of each of its layers, for the model's average layer."""
        return size if self.layers == "layers" or not size else f"{times(size, self.layers)}/layers"

    def linear(
        self,
        name: str,
        inputs: str,
        outputs: str,
        note: str = ONCE,
        rows: str = "",
        copies: str = "1",
        output_bits: str = "act_bits",
        part: str = "",
    ) -> Step:
        """In each layer, `rows` vectors go through `copies` matrices between them."""
        name, rows, bits = self.run.label + name, rows or self.run.tokens, self.run.bits(part or self.part)
        flops, weights = spelled.product_flops(times(rows, inputs), outputs), times(copies, inputs, outputs)
        if output_bits == "act_bits":
            activations = f"{rows}*({inputs}+{outputs})*act_bits"
        else:
            activations = f"{rows}*({times(inputs, 'act_bits')}+{times(outputs, output_bits)})"
        backward = Work(
            name,
            f"2*{flops}",
            f"{weights}*({bits}+gradient_bits)+2*{activations}",
            "Two products of the forward one's size: the input's gradient and the weights'.",
            "gemm",
        )
        return Step(Work(name, flops, f"{weights}*{bits}+{activations}", note, "gemm"), backward, self.layers)


def total(*sizes: str) -> str:
    return "+".join(filter(None, sizes))


def less(whole: str, *parts: str) -> str:
    return "-".join([whole, *(term(each) for each in parts if each)])


def scaled(work: Work, launches: str, flops: str, traffic: str, runs: str = "forward_runs") -> Step:
    """A kernel whose backward pass is a multiple of its forward one."""
    note = f"Taken as {flops}× the FLOPs and {traffic}× the bytes of the forward kernel."
    backward = work._replace(flops=times(flops, work.flops), bits=times(traffic, work.bits), note=note)
    return Step(work, backward, launches, runs)


def along_tokens(name: str, operation: str, elements: str) -> Work:
    work = elementwise(name, operation, elements)
    return work._replace(note=f"{work.note} The tp ranks share it out.")


def norms(run: Pass, launches: str) -> Step:
    return scaled(along_tokens(f"{run.label}norm", "norm", f"{run.tokens}*hidden/tp"), launches, "2", "1.5")


def residuals(run: Pass, launches: str) -> Step:
    work = along_tokens(f"{run.label}residual add", "add", f"{run.tokens}*hidden/tp")
    return scaled(work, launches, "1", "1").with_work(fused=True)


def norm_size(run: Pass) -> str:
    return "2*hidden" if "norm_bias" in run.model.vectors else "hidden"
