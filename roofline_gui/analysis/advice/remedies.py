"""The remedies for each kind of bound, as edits that the model can be run on again."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from roofline_gui.analysis.advice.data import WORTHWHILE, Edit, Remedy
from roofline_gui.core.display import significant
from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import Floats, Kernels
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
_FEWER_BYTES = {
    MEMORY: ("quantisation", "KV-cache compression", "fusion"),
    **dict.fromkeys(CACHES, ("a narrower type", "register tiling")),
    "scaleup": ("a narrower type", "fewer exchanges"),
    "scaleout": ("a narrower gradient type", "compression"),
}
_OWN_LINK = ("a narrower type", "keeping data on the device")


def resource(machine: Machine, bound: str) -> str:
    """What can bind, as it is called inside a sentence."""
    if bound in ("compute", MEMORY, "latency"):
        return "launch latency" if bound == "latency" else bound
    return machine.label(bound)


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


def fewer_bytes(results: Results, role: str, tried: Collection[str]) -> Remedy:
    """`tried` has the means whose gain comes from a parameter, and which are therefore not named here."""
    means = ", ".join(each for each in _FEWER_BYTES.get(role, _OWN_LINK) if each not in tried)
    where = "" if role == MEMORY else f"{resource(results.machine, role)} "
    return Remedy(f"bytes.{role}", f"If the {where}bytes halve ({means})", _less_traffic(results, [role], 0.5))


def fewer_link_bytes(results: Results) -> Remedy:
    edits = _less_traffic(results, [role for role in results.roles if is_link(role)], 0.5)
    return Remedy("bytes.links", "If the bytes on links halve (a narrower gradient or activation type)", edits)


def faster(machine: Machine, bound: str) -> Remedy:
    if bound == "latency":
        return Remedy("latency", "If the launch latency halves (CUDA graphs)", (Edit("machine", "latency", 0.5),))
    more = f"{FASTER - 1:.0%} more"
    if bound == "compute":
        edits = tuple(Edit("machine", f"peak.{precision}", FASTER) for precision in machine.peaks)
        return Remedy("peak", f"{more} peak compute", edits)
    key = f"bandwidth.{bound}"
    return Remedy(key, f"{more} {resource(machine, bound)} bandwidth", (Edit("machine", key, FASTER),))


def other_precisions(machine: Machine, used: str, subject: str = "it runs") -> Iterator[Remedy]:
    """The nearest tensor-core and narrower precisions that have a higher peak on this machine."""
    for key, table in (("tensor_cores", _TENSOR), ("precision", _NARROWER)):
        better = (p for p in table.get(used, ()) if p in machine.peaks and machine.peak(p) > machine.peak(used))
        if precision := next(better, None):
            label = precision_label(precision).removesuffix(" tensor")
            how = f"on tensor cores, in {label}" if table is _TENSOR else f"in {label}, with the same bytes"
            yield Remedy(key, f"If {subject} {how}", (Edit("kernel", "precision", value=precision),))


def full_overlap(gain: float) -> Remedy:
    text = "If link traffic overlaps fully with the other work"
    return Remedy("overlap", text, (Edit("workload", "overlap", value=1.0),), gain)


def tuning(gain: float, text: str) -> Remedy:
    return Remedy("tuning", text, (Edit("measurement", "time"),), gain, basis="measured")


def kernel_remedies(one: Results, bound: str, tried: Collection[str]) -> Iterator[Remedy]:
    """What may help the only kernel of `one`, without gains."""
    if bound == "compute":
        yield from _for_compute(one)
    elif bound == "latency":
        yield from _for_latency(one)
    elif is_link(bound):
        yield fewer_bytes(one, bound, tried)
        yield from _for_link(one, bound)
    else:
        yield fewer_bytes(one, bound, tried)
        yield from _more_reuse(one, bound, tried)


def _for_compute(one: Results) -> Iterator[Remedy]:
    machine = one.machine
    yield from other_precisions(machine, PRECISIONS[one.used_precision[0]])
    if one.status[0] == Status.COUNTS:
        yield Remedy("flops", "If the FLOPs halve (sparsity, a cheaper algorithm)", (Edit("kernel", "flops", 0.5),))
    if machine.sustained_compute < 1:
        text = "If it sustains the whole peak (vectorisation, unrolling, more threads)"
        yield Remedy("sustained", text, (Edit("machine", "sustained_compute", value=1.0),))
    if one.times[MEMORY][0] > 0:
        yield Remedy("bytes.memory", "Fewer bytes, or more reuse of them", _less_traffic(one, [MEMORY], 0.5))


def _more_reuse(one: Results, role: str, tried: Collection[str]) -> Iterator[Remedy]:
    compute = float(one.times["compute"][0])
    factor = float(one.times[role][0]) / compute if compute > 0 else math.inf
    # Where the row's formulas say what a batch does, they are the better guide to how much reuse there is to be had.
    if "batch" not in tried and WORTHWHILE <= factor < math.inf:
        means = "a larger batch, blocking, data locality" if role == MEMORY else "blocking, data locality"
        text = f"At the ridge, with {significant(factor)}× the reuse ({means})"
        yield Remedy("ridge", text, _less_traffic(one, [role], 1 / factor))


def _fused(one: Results, launches: float) -> Remedy:
    keys = ["flops", "payload", *(f"bytes.{role}" for role in one.kernels.bytes)]
    on_link = any(is_link(role) and one.times[role][0] > 0 for role in one.roles)
    text = (
        f"If {launches:,.0f} messages go as one (bucketing)"
        if on_link
        else f"If {launches:,.0f} launches are fused into one"
    )
    return Remedy(f"fusion.{launches:.0f}", text, _scaled(one.kernels, keys, launches), work=launches)


def _for_latency(one: Results) -> Iterator[Remedy]:
    yield _fused(one, 2.0)
    enough = one.machine.latency / max(float(time[0]) for time in one.times.values() if time[0] > 0)
    if 2 < enough < math.inf:
        yield _fused(one, float(math.ceil(round(enough, 9))))


def _for_link(one: Results, role: str) -> Iterator[Remedy]:
    k, machine = one.kernels, one.machine
    if role == "scaleout":
        yield _fused(one, 2.0)
    if k.collective[0]:
        if k.stride[0] > 1 and role == "scaleout" and "scaleup" in machine.tiers:
            text = "If its devices are neighbours, with stride 1 (another parallel layout)"
            yield Remedy("layout", text, (Edit("kernel", "stride", value=1.0),))
        members, devices = float(one.members[0]), float(k.devices[0])
        smaller = members if role == "scaleout" and members > 1 else devices // 2
        if 1 < smaller < devices:
            means = "placement" if role == "scaleup" else "another parallel layout"
            text = f"If the same payload spans {smaller:,.0f} devices, not {devices:,.0f} ({means})"
            yield Remedy("placement", text, (Edit("kernel", "devices", value=smaller),))
    elif role == "scaleout" and "scaleup" in machine.tiers:
        text = f"If the traffic goes over {machine.label('scaleup')} instead (another parallel layout)"
        yield Remedy("layout", text, _moved(k, role, "scaleup", 1.0))
    elif MEMORY in machine.tiers and role in k.bytes:
        text = "If half of that data is in the device's own memory (placement)"
        yield Remedy("placement", text, _moved(k, role, MEMORY, 0.5))


def _moved(kernel: Kernels, source: str, target: str, share: float) -> tuple[Edit, ...]:
    def amount(column: Floats | None) -> float:
        return 0.0 if column is None else float(np.nan_to_num(column[0]))

    arriving = amount(kernel.bytes.get(target)) + share * amount(kernel.bytes.get(source))
    return Edit("kernel", f"bytes.{source}", 1 - share), Edit("kernel", f"bytes.{target}", value=arriving)
