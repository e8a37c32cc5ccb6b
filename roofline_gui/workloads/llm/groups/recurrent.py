"""Layers that keep a state of fixed size: Mamba, and linear attention by the delta rule."""

from collections.abc import Iterator
from typing import NamedTuple

from roofline_gui.workloads.llm.groups.group import Exchange, Group, Step, Weights, in_stage, scaled, total
from roofline_gui.workloads.llm.passes import Pass
from roofline_gui.workloads.plan import Plan, Work, times


class _Kind(NamedTuple):
    """In its formulas, `{h}` is the heads, `{v}` their values together, and `{k}` their keys."""

    label: str
    projections: tuple[tuple[str, str, str], ...]
    """The name, inputs and outputs of each matrix before the scan."""
    convolved: str
    """Channels of the short convolution."""
    vectors: str
    flops: int
    """For each element of the state and each token."""


_QKV = "{v}+2*{k}"
_KINDS = {
    "mamba": _Kind(
        "mamba",
        (("in", "hidden", "2*{v}"), ("x", "{v}", "step_rank+2*state_dim"), ("step", "step_rank", "{v}")),
        "{v}",
        "{v}*(state_dim+3)",
        5,
    ),
    "mamba2": _Kind("mamba", (("in", "hidden", "2*{v}+2*{k}+{h}"),), _QKV, "2*{v}+2*{k}+3*{h}", 5),
    "gated-delta": _Kind("linear attention", (("in", "hidden", "2*({v}+{k}+{h})"),), _QKV, "2*{h}+state_head_dim", 7),
    "kimi-delta": _Kind(
        "linear attention",
        (
            ("in", "hidden", "{v}+2*{k}+{h}+2*state_dim"),
            ("decay", "state_dim", "{k}"),
            ("gate", "state_dim", "{v}"),
        ),
        _QKV,
        "{k}+{h}+state_head_dim",
        7,
    ),
}
"""A scan decays the state, adds to it and reads it: 1 + 2 + 2 FLOP. The delta rule reads it once more."""


def _sized(formula: str, local: bool) -> str:
    heads, groups = ("local_state_heads", "local_state_groups") if local else ("state_heads", "state_groups")
    return formula.format(h=heads, v=f"{heads}*state_head_dim", k=f"{groups}*state_dim")


class Recurrent(Group):
    part = "recurrent"

    def __init__(self, run: Pass, layers: str) -> None:
        super().__init__(run, layers)
        self._kind = _KINDS[self.model.recurrence]
        self._matrices = (*self._kind.projections, ("out", "{v}", "hidden"))

    def define(self, plan: Plan) -> None:
        plan.refuse("MOD(state_heads,tp)>0", "tp = {tp} does not divide the {state_heads} heads of the state.")
        plan.define("local_state_heads", "state_heads/tp", "Heads of a recurrent layer on one device.")
        plan.define("local_state_groups", "ROUNDUP(state_groups/tp,0)", "Their groups. A group is never split.")
        if self.run.phase == "train":
            plan.refuse("cp>1", "cp must be 1: a recurrent layer's state is not counted across devices.")

    def _state(self, local: bool) -> str:
        return _sized(f"{{v}}*state_dim+{times(self._kind.convolved, 'conv_kernel')}", local)

    def steps(self) -> Iterator[Step]:
        *before, out = (
            self.linear(f"{self._kind.label} {name} projection", _sized(inputs, True), _sized(outputs, True))
            for name, inputs, outputs in self._matrices
        )
        yield from before
        label, _, convolved, _, flops = self._kind
        channels, values = _sized(convolved, True), _sized("{v}", True)
        # A step that checks drafted tokens writes a state for each, to go back to the last one that is kept.
        states = {"decode": "(sequences+tokens)", "prefill": "sequences"}.get(self.run.phase, "")
        if self.run.prefixed:
            states = "sequences*IF(shared_prefix>0,2,1)"

        def step(name: str, flops: str, elements: str, state: str, note: str) -> Step:
            moved = total(times("tokens", elements, "act_bits"), states and times(states, state, "state_bits"))
            kind = "elementwise" if self.run.phase == "decode" else "general"
            return scaled(Work(f"{label} {name}", times("tokens", flops), moved, note, kind), self.layers, "2", "2")

        window, state = times(channels, "conv_kernel"), f"{values}*state_dim"
        note = "Each channel with its own last few values, which are part of the state."
        yield step("convolution", f"2*{window}", times("2", channels), window, note)
        note = (
            f"{flops} FLOP for each element of the state and each token, with the gate fused. "
            "Kernels that work in chunks do more. No scan has been timed."
        )
        yield step("scan", f"{flops}*{state}", _sized("3*{v}+2*{k}", True), state, note)
        yield out

    def weights(self) -> Iterator[Weights]:
        layer = total(*(times(inputs, outputs) for _, inputs, outputs in self._matrices))
        yield Weights(self.part, *(times(self.layers, _sized(layer, local)) for local in (False, True)))

    def exchanges(self) -> Iterator[Exchange]:
        if self.model.step_rank:
            note = "Sums the partial outputs of the x projection."
            yield Exchange("mamba tp all-reduce", "tokens*(step_rank+2*state_dim)", self.layers, note)

    def vectors(self) -> str:
        return _sized(total(times(self._kind.convolved, "conv_kernel"), self._kind.vectors), False)

    def state_bits(self, local: bool = False) -> str:
        return times(in_stage(self.layers, local), self._state(local), "state_bits")

    def kept(self) -> str:
        return _sized(total(self._matrices[0][2], self._kind.convolved, "2*{v}"), True)
