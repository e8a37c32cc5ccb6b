"""The remedies for each kind of bound, as edits that the model can be run on again."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from roofline_gui.analysis.advice.data import WORTHWHILE, Edit, Remedy, capitalised
from roofline_gui.core.display import listed, significant
from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Floats, Kernels
from roofline_gui.core.kinds import KINDS
from roofline_gui.core.machine import CACHES, MEMORY, Machine, is_link
from roofline_gui.core.precision import PRECISIONS, precision_label
from roofline_gui.core.roofline import Results, Status

FASTER = 1.5

_TENSOR = {"fp64": ("fp64_tensor",), "fp32": ("tf32",)}
_NARROWER = {
    "fp64": ("fp32",),
    "fp64_tensor": ("fp32", "tf32"),
    "fp32": ("bf16", "fp16"),
    "tf32": ("bf16", "fp16"),
    "fp16": ("fp8", "int8"),
    "bf16": ("fp8", "int8"),
    "fp8": ("fp4",),
    "int8": ("int4",),
}
_WIDE = ("fp64", "fp64_tensor", "fp32", "tf32")
_STREAMING = ("norm", "activation", "elementwise")
"""Kinds that use each value once, so that they have no reuse to gain and nothing for tensor cores to do."""
_LESS_MEMORY = {
    "gemm": ("quantisation",),
    "experts": ("quantisation",),
    "attention_decode": ("KV-cache compression",),
}
_FEWER_BYTES = {
    MEMORY: ("quantisation", "fusion"),
    **dict.fromkeys(CACHES, ("a narrower type", "register tiling")),
    "scaleup": ("a narrower type", "making fewer exchanges"),
    "scaleout": ("a narrower type", "compression"),
}
_OWN_LINK = ("a narrower type", "keeping data on the device")

COMPUTE_TUNING = ("vectorisation", "unrolling", "more threads")
ACCURACY = "Check the accuracy."
IN_THROUGHPUT = "The gain is in throughput."


def resource(machine: Machine, bound: str) -> str:
    """What can bind, as it is called inside a sentence."""
    if bound in ("compute", MEMORY, "latency"):
        return "launch latency" if bound == "latency" else bound
    return machine.label(bound)


def kind_names(codes: Iterable[int]) -> list[str]:
    """A row with no kind is a general one."""
    return [KINDS[max(code, 0)] for code in codes]


def by_means(means: Iterable[str]) -> tuple[str]:
    return (f"{capitalised(listed(means, 'or'))} can do that.",)


def edited(results: Results, edits: Iterable[Edit]) -> Results:
    """The model run again after edits to the kernels and the machine."""
    kernels, machine = results.kernels, results.machine
    for edit in edits:
        if edit.target == "kernel":
            kernels = _edited_kernels(kernels, edit)
        elif edit.target == "machine":
            machine = machine.with_figures({edit.key: _changed(machine.figures()[edit.key], edit)})
    return replace(results, kernels=kernels, machine=machine)


@np.errstate(over="ignore")
def _changed(old: Any, edit: Edit) -> Any:
    return edit.value if edit.factor is None else old * edit.factor


def _edited_kernels(kernels: Kernels, edit: Edit) -> Kernels:
    field, role = field_key(edit.key)
    old = getattr(kernels, field)
    if field == "precision":
        return replace(kernels, precision=np.full(len(kernels), PRECISIONS.index(str(edit.value)), np.int8))
    column = np.broadcast_to(_changed(old.get(role) if role else old, edit), len(kernels))
    change: dict[str, Any] = {field: {**old, role: column} if role else column}
    return replace(kernels, **change)


def _scaled(kernels: Kernels, keys: Collection[str], factor: float) -> tuple[Edit, ...]:
    """Edits to those of `keys` that hold a figure."""
    columns = (key for key, column in kernels.numbers() if key in keys and (column > 0).any())
    return tuple(Edit("kernel", key, factor) for key in columns)


def _less_traffic(results: Results, roles: Collection[str], factor: float) -> tuple[Edit, ...]:
    keys = [f"bytes.{role}" for role in roles] + ["payload"] * any(map(is_link, roles))
    stated = _scaled(results.kernels, [f"intensity.{role}" for role in roles], 1 / factor)
    return _scaled(results.kernels, keys, factor) + stated


def fewer_bytes(results: Results, role: str, kinds: Iterable[str], tried: Collection[str]) -> Iterator[Remedy]:
    """By the means that suit `kinds`. Those in `tried` get their gain from a parameter, and may leave none here."""
    usual = _FEWER_BYTES.get(role, _OWN_LINK)
    suited = (each for kind in kinds for each in (_LESS_MEMORY.get(kind, usual) if role == MEMORY else usual))
    wide = PRECISIONS[results.asked_precision[0]] in _WIDE if len(results) == 1 else results.precision in _WIDE
    means = ["a narrower type" if wide and each == "quantisation" else each for each in suited if each not in tried]
    if means:
        change = "Move half as much data" if role == MEMORY else f"Halve the {resource(results.machine, role)} traffic"
        edits = _less_traffic(results, [role], 0.5)
        yield Remedy(f"bytes.{role}", change, edits, remarks=by_means(dict.fromkeys(means)))


def fewer_link_bytes(results: Results) -> Remedy:
    edits = _less_traffic(results, [role for role in results.roles if is_link(role)], 0.5)
    return Remedy("bytes.links", "Halve the traffic on links", edits, remarks=by_means(["a narrower type"]))


def fewer_launches(machine: Machine) -> Remedy:
    edits = tuple(Edit("machine", f"expected.{key}", 0.5) for key in machine.expected if key.endswith(".launch"))
    return Remedy("launches", "Launch half as many kernels", edits, remarks=by_means(["fusing small kernels"]))


def faster(machine: Machine, bound: str) -> Remedy:
    if bound == "latency":
        edit = Edit("machine", "latency", 0.5)
        return Remedy("latency", "Halve the launch latency", (edit,), remarks=by_means(["CUDA graphs"]))
    more = f"{FASTER - 1:.0%} more"
    if bound == "compute":
        edits = tuple(Edit("machine", f"peak.{precision}", FASTER) for precision in machine.peaks)
        return Remedy("peak", f"{more} peak compute", edits)
    key = f"bandwidth.{bound}"
    return Remedy(key, f"{more} {resource(machine, bound)} bandwidth", (Edit("machine", key, FASTER),))


def other_precisions(machine: Machine, used: str, subject: str = "it") -> Iterator[Remedy]:
    """The nearest tensor-core and narrower precisions that have a higher peak on this machine."""
    for key, table in (("tensor_cores", _TENSOR), ("precision", _NARROWER)):
        better = (p for p in table.get(used, ()) if p in machine.peaks and machine.peak(p) > machine.peak(used))
        if precision := next(better, None):
            label = precision_label(precision).removesuffix(" tensor")
            change = f"Run {subject} {'on tensor cores, ' * (table is _TENSOR)}in {label}"
            remarks = ("The gain assumes the same bytes.",) * (table is _NARROWER)
            remarks += (ACCURACY,) * (precision != "fp64_tensor")
            yield Remedy(key, change, (Edit("kernel", "precision", value=precision),), remarks=remarks)


def full_overlap(gain: float, expected_gain: float) -> Remedy:
    edit = Edit("workload", "overlap", value=1.0)
    return Remedy("overlap", "Overlap link traffic with the other work", (edit,), gain, expected_gain=expected_gain)


def tuning(change: str, gain: float, expected_gain: float, *remarks: str) -> Remedy:
    edits = (Edit("measurement", "time"),)
    return Remedy("tuning", change, edits, gain, basis="measured", remarks=remarks, expected_gain=expected_gain)


def kernel_remedies(one: Results, bound: str, tried: Collection[str], launch_bound: bool) -> Iterator[Remedy]:
    """What may help the only kernel of `one`, without gains."""
    kinds = kind_names(one.kernels.kind)
    if bound == "latency" or bound == "scaleout" or launch_bound:
        yield _fused(one, 2.0)
    if bound == "compute":
        yield from _for_compute(one, *kinds)
    elif bound == "latency":
        enough = one.machine.latency / max(float(time[0]) for time in one.times.values() if time[0] > 0)
        if 2 < enough < math.inf:
            yield _fused(one, float(math.ceil(round(enough, 9))))
    else:
        yield from fewer_bytes(one, bound, kinds, tried)
        if is_link(bound):
            yield from _for_link(one, bound)
        elif kinds[0] not in (*_STREAMING, "attention_decode"):
            yield from _more_reuse(one, bound, tried)


def _for_compute(one: Results, kind: str) -> Iterator[Remedy]:
    machine = one.machine
    if kind not in _STREAMING:
        yield from other_precisions(machine, PRECISIONS[one.used_precision[0]])
    if one.status[0] == Status.COUNTS:
        means = by_means(["sparsity"] * (kind not in _STREAMING) + ["a cheaper algorithm"])
        yield Remedy("flops", "Do half as much arithmetic", (Edit("kernel", "flops", 0.5),), remarks=means)
    if machine.sustained_compute < 1:
        edit = Edit("machine", "sustained_compute", value=1.0)
        yield Remedy("sustained", "Sustain the whole peak", (edit,), remarks=by_means(COMPUTE_TUNING))
    if one.times[MEMORY][0] > 0:
        yield Remedy("bytes.memory", "Move half as much data", _less_traffic(one, [MEMORY], 0.5))


def _more_reuse(one: Results, role: str, tried: Collection[str]) -> Iterator[Remedy]:
    compute = float(one.times["compute"][0])
    factor = float(one.times[role][0]) / compute if compute > 0 else math.inf
    # Where the row's formulas say what a batch does, they are the better guide to how much reuse there is to be had.
    if "batch" not in tried and WORTHWHILE <= factor < math.inf:
        means = by_means(["a larger batch"] * (role == MEMORY) + ["blocking", "better data locality"])
        change = f"Reuse the data {significant(factor).removesuffix('.0')} times as much, to reach the ridge"
        yield Remedy("ridge", change, _less_traffic(one, [role], 1 / factor), remarks=means)


def _fused(one: Results, launches: float) -> Remedy:
    keys = ["flops", "payload", *(f"bytes.{role}" for role in one.kernels.bytes)]
    on_link = any(is_link(role) and one.times[role][0] > 0 for role in one.roles)
    change = f"Send {launches:,.0f} messages as one bucket" if on_link else f"Fuse {launches:,.0f} launches into one"
    edits = _scaled(one.kernels, keys, launches)
    return Remedy(f"fusion.{launches:.0f}", change, edits, work=launches, remarks=(IN_THROUGHPUT,))


def _for_link(one: Results, role: str) -> Iterator[Remedy]:
    k, machine, layout = one.kernels, one.machine, by_means(["another parallel layout"])
    if k.collective[0]:
        if k.stride[0] > 1 and role == "scaleout" and "scaleup" in machine.tiers:
            edit = Edit("kernel", "stride", value=1.0)
            yield Remedy("layout", "Run it on neighbouring devices, with stride 1", (edit,), remarks=layout)
        members, devices = float(one.members[0]), float(k.devices[0])
        smaller = members if role == "scaleout" and members > 1 else devices // 2
        if 1 < smaller < devices:
            change = f"Spread the same payload over {smaller:,.0f} devices, not {devices:,.0f}"
            yield Remedy("placement", change, (Edit("kernel", "devices", value=smaller),), remarks=layout)
    elif role == "scaleout" and "scaleup" in machine.tiers:
        change = f"Send the traffic over {machine.label('scaleup')} instead"
        yield Remedy("layout", change, _moved(k, role, "scaleup", 1.0), remarks=layout)
    elif MEMORY in machine.tiers and role in k.bytes:
        yield Remedy("placement", "Keep half of that data in the device's own memory", _moved(k, role, MEMORY, 0.5))


def _moved(kernel: Kernels, source: str, target: str, share: float) -> tuple[Edit, ...]:
    def amount(column: Floats | None) -> float:
        return 0.0 if column is None else float(np.nan_to_num(column[0]))

    arriving = amount(kernel.bytes.get(target)) + share * amount(kernel.bytes.get(source))
    return Edit("kernel", f"bytes.{source}", 1 - share), Edit("kernel", f"bytes.{target}", value=arriving)
