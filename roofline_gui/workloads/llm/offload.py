"""Weights that stay in host memory, and are either read over the host link or computed on the host."""

from dataclasses import replace
from typing import NamedTuple

from roofline_gui.core.machine import HOST_MEMORY
from roofline_gui.document.cells import Cell
from roofline_gui.document.state import State
from roofline_gui.document.workloads import Workload
from roofline_gui.formula.parse import Formula
from roofline_gui.workloads.options import Option, Values
from roofline_gui.workloads.plan import Plan, Work, times


class Held(NamedTuple):
    """The weights, as formulas in parameters where all have one width, and otherwise in bits."""

    local: str
    """On the fullest device."""
    read: str
    """What a pass reads of the whole model's, but for routed experts."""
    of_expert: str
    """One of a routed expert's parameters. Empty where there are none."""
    width: str
    """The factor that gives bits."""
    tokens: str
    """In the largest launch."""

    @property
    def bits(self) -> str:
        return times(self.local, self.width)


def _infers(values: Values) -> bool:
    return bool(values["phase"] != "train")


def _computes(values: Values) -> bool:
    return values.get("offload_mode") == "computed"


OPTIONS = (
    Option(
        "offload",
        "The share of the weights that stays in host memory: 0.5 is half. Routed experts go first.",
        0,
        (0, 1),
        whole=False,
        zero_allowed=True,
        maximum=1,
        when=_infers,
        label="Offloaded weights",
    ),
    Option(
        "offload_mode",
        "Whether they are streamed to the device at every step, or computed by the host, as in llama.cpp.",
        "streamed",
        choices=("streamed", "computed"),
        when=_infers,
        label="Offloaded weights are",
    ),
    Option(
        "host_bandwidth",
        "In GB/s, for each device. Two channels of DDR5-5200 give 83.2.",
        83.2,
        (10, 1000),
        whole=False,
        when=_computes,
        label="Host memory bandwidth",
    ),
    Option(
        "host_tokens",
        "The host computes launches of up to this many tokens. For larger ones the weights are streamed.",
        8,
        (1, 64),
        when=_computes,
        label="Most tokens on the host",
    ),
    Option(
        "host_capacity",
        "GB of host memory that each device's weights may use. Blank means enough.",
        None,
        whole=False,
        when=_infers,
        label="Host memory",
    ),
)


def define_shares(plan: Plan, held: Held) -> None:
    """It follows `local_params`."""
    plan.refuse("offload>1", "offload is a share of the weights, at most 1.")
    plan.refuse('IF(ISNUMBER(host_capacity),FALSE,host_capacity<>"")', "host_capacity must be a number, or blank.")
    read = f"{_rest(bool(held.of_expert))}*({held.read})/tp"
    if held.of_expert:
        experts = times("local_expert_params", held.of_expert)
        note = "The share of the routed experts that stays in host memory."
        plan.define("experts_offloaded", f"MIN(1,offload*{held.local}/MAX(1,{experts}))", note)
        rest = f"MAX(0,offload*{held.local}-{experts})/({held.local}-{experts})"
        plan.define("rest_offloaded", rest, "Likewise of the other weights, once all the experts are there.")
        read += f"+experts_offloaded*{times('expert_params', held.of_expert)}*experts_hit/experts/expert_tp"
    note = "Parameters in host memory that one pass reads, for one device of each stage."
    if held.width == "1":
        read, note = f"({read})/weight_bits", f"{note} They are counted at the average width."
    plan.define("host_params", read, note)
    if _computes(plan.values):
        plan.define("on_host", f"IF({held.tokens}<=host_tokens,1,0)", "1 where the host computes with them.")


def _rest(has_experts: bool) -> str:
    return "rest_offloaded" if has_experts else "offload"


def on_device(plan: Plan, work: Work, has_experts: bool) -> str:
    """The share of a kernel's launches that the host does not take over."""
    if _computes(plan.values) and work.kind in ("gemm", "experts"):
        return f"1-on_host*{'experts_offloaded' if work.kind == 'experts' else _rest(has_experts)}"
    return "1"


def write_rows(plan: Plan) -> None:
    computes, size = _computes(plan.values), "host_params*weight_bits"
    note = "Offloaded weights cross the host link in every pass. The device then reads them as it does its own."
    streamed = Work("weights from the host", "0", f"(1-on_host)*{size}" if computes else size, note, "gemm")
    plan.row(streamed, "passes", tier="host")
    if computes:
        note = "The host's arithmetic is taken to keep up with its memory."
        plan.row(Work("layers on the host", "0", f"on_host*{size}", note, "gemm"), "passes", tier=HOST_MEMORY)


def write_host_bytes(plan: Plan, weights: Held) -> str:
    """Returns the condition that the host has room for them."""
    note = "What offload leaves in host memory, for the fullest device."
    held = plan.fact("host_bytes_per_device", "Weights in host memory", f"offload*{weights.bits}/8/1E9", "GB", note)
    room = f"IF(ISNUMBER(host_capacity),{held}<=host_capacity,TRUE)"
    plan.warn(f"NOT({room})", f"It does not fit: the host needs {{ROUND({held},1)}} GB and has {{host_capacity}} GB.")
    return room


def write_least_offload(plan: Plan, held: Held, memory: str, usable: str) -> None:
    """`memory` and `usable` are the addresses of a device's needs and of its room, in GB."""
    weights = f"{held.bits}/8/1E9"
    share = f"MAX(0,ROUNDUP(offload+({memory}-{usable})/({weights}),2))"
    most = f"IF(ISNUMBER(host_capacity),MIN(1,host_capacity/({weights})),1)"
    note = "The smallest offload with which it fits. Blank where none is enough."
    plan.fact("least_offload", "Offload needed", f'IF({share}<={most},100*{share},"")', "%", note, [usable])


def with_host_memory(state: State, workload: Workload) -> State:
    """Gives the document's machines the host's memory as a tier, where the workload computes there."""
    if not (name := workload.name_of("host_bandwidth")):
        return state
    cells: dict[str, Cell] = {f"bandwidth.{HOST_MEMORY}": Formula("=" + name), f"label.{HOST_MEMORY}": "Host memory"}
    machines = (
        each if HOST_MEMORY in each.base.tiers else replace(each, cells={**cells, **each.cells})
        for each in state.machines
    )
    return replace(state, machines=tuple(machines))
