"""The layout of the first release, to which the addresses in format 1 refer.

It repeats keys and titles that the document also has, on purpose: these must stay as they are when those change.
"""

from collections.abc import Collection, Iterable, Sequence

from roofline_gui.document.layout import SavedLayout
from roofline_gui.document.state import State

_CACHES = {"l1": "L1", "l2": "L2", "l3": "L3"}
_LINKS = {"host": "Host link", "scaleup": "Scale-up link", "scaleout": "Scale-out link"}
_PRECISIONS = {
    name: name.upper().replace("_TENSOR", " tensor")
    for name in ("fp64", "fp64_tensor", "fp32", "tf32", "fp16", "bf16", "fp8", "fp4", "int8", "int4")
}
_ALWAYS = ("name", "flops", "bytes.memory", "time", "count", "precision", "group")
_COLLECTIVE = {"operation": "Collective", "payload": "Payload (GB)", "devices": "Devices", "stride": "Stride"}
_RESULTS = {
    "verdict": "Verdict",
    "intensity": "Intensity (FLOP/B)",
    "attainable": "Attainable (TFLOP/s)",
    "time": "Best case (ms)",
    "total_time": "All launches (ms)",
    "share_of_time": "Share of time",
    "share_of_peak": "Share of peak",
    "achieved": "Achieved (TFLOP/s)",
    "share_of_roof": "Share of roof",
    "headroom": "Headroom (ms)",
    "no_overlap_time": "No overlap (ms)",
    "remarks": "Remarks",
}
_SUMMARY = {
    "overlap": "Overlap",
    "devices": "Devices",
    "time": "Workload time at best",
    "time_serial": "With no overlap",
    "time_overlapped": "With full overlap",
    "measured": "Measured time",
    "flops": "Work",
    "bytes": "Memory traffic",
    "left_out": "Rows left out",
    "energy": "Energy",
    "cost": "Cost",
}
_FIGURES = {
    "capacity": "Memory capacity",
    "domain": "Devices per scale-up domain",
    "units": "SMs or cores",
    "power": "Power",
    "price": "Price per hour",
    "latency": "Launch latency",
    "sustained_compute": "Sustained compute",
    "sustained_bandwidth": "Sustained bandwidth",
}
_CALCULATOR = {
    "Inputs": "Inputs",
    "peak": "Peak compute",
    "bandwidth": "Memory bandwidth",
    "flops": "Kernel work",
    "bytes": "Data moved",
    "measured": "Measured time",
    "gap 1": "",
    "Results": "Results",
    "ridge": "Ridge point",
    "intensity": "Operational intensity",
    "attainable": "Attainable",
    "share_of_peak": "Share of peak",
    "verdict": "Bottleneck",
    "time": "Best-case time",
    "achieved": "Achieved",
    "share_of_roof": "Share of roof",
    "check": "Input check",
    "gap 2": "",
    "Derating": "Derating",
    **{key: _FIGURES[key] for key in ("sustained_compute", "sustained_bandwidth", "latency")},
    "gap 3": "",
    "Further tiers": "Further tiers",
    **{role: _LINKS[role] for role in ("scaleup", "scaleout", "host")},
    **_CACHES,
}


def first_layout(state: State) -> SavedLayout:
    """`state` has its roles listed. The Calculator's labels that a machine changes are given in their plain form."""
    tiers = {"memory": "Memory", **_CACHES, **_LINKS, **{role: role for role in state.own_roles}}
    own = {f"own tier {n}": role for n, role in enumerate([*state.own_roles, *[""] * 4][:4], 1)}
    kernels = _kernel_columns(state.kernels.columns, tiers)
    names = [f"workload_{key}" for key in _SUMMARY] + [f"roof_{role}" for role in tiers]
    names += [f"label_{role}" for role in _links(tiers)]
    names += _prefixed("kernel_", "name group count flops bytes measured time total_time total_flops total_bytes")
    names += _prefixed("kernel_", "local_time link_time") if "result.link_time" in kernels else []
    names += _prefixed("machine_", "precision peak domain latency bytes_factor capacity units power price")
    return SavedLayout(
        rows={
            "Calculator": _CALCULATOR | own,
            "Machines": _machine_rows(state, tiers),
            "Summary": {"header": "Result"} | {f"workload_{key}": title for key, title in _SUMMARY.items()},
        },
        columns={
            "Kernels": kernels,
            "Parameters": {key: key.title() for key in ("name", "value", "note", "slider")}
            | {"low": "From", "high": "To"},
            "Summary": {"label": "Result", "value": "Value", "unit": "Unit", "note": "Note"},
        },
        names=tuple(sorted(map(str.lower, [*names, "machine_peaks", "machine_precisions"]))),
    )


def _prefixed(prefix: str, names: str) -> list[str]:
    return [prefix + name for name in names.split()]


def _links(roles: Iterable[str]) -> list[str]:
    return [role for role in roles if role != "memory" and role not in _CACHES]


def _kernel_columns(stored: Collection[str], tiers: dict[str, str]) -> dict[str, str]:
    possible = {
        "name": "Kernel",
        "flops": "Work (GFLOP)",
        **{f"bytes.{role}": f"{'Data' if role == 'memory' else title} (GB)" for role, title in tiers.items()},
        "time": "Measured (ms)",
        "intensity.memory": "Stated intensity (FLOP/B)",
        **{f"intensity.{role}": f"Stated {title} intensity (FLOP/B)" for role, title in _CACHES.items()},
        "performance": "Stated rate (TFLOP/s)",
        **_COLLECTIVE,
        **{key: key.title() for key in ("count", "precision", "group", "undercounted", "note")},
    }
    wanted = {*_ALWAYS, *stored, *(_COLLECTIVE if any(key in stored for key in _COLLECTIVE) else ())}
    inputs = {key: title for key, title in possible.items() if key in wanted}
    return {
        **inputs,
        **{f"result.{key}": title for key, title in _RESULTS.items()},
        **{key: key.removeprefix("own.") for key in stored if key.startswith("own.")},
        **{f"result.{key}": title for key, title in _steps(list(inputs), tiers).items()},
    }


def _steps(inputs: Sequence[str], tiers: dict[str, str]) -> dict[str, str]:
    linked = _LINKS if "operation" in inputs else ()
    roles = [role for role in tiers if {f"bytes.{role}", f"intensity.{role}"} & {*inputs} or role in linked]
    steps = {"given": "Given", "work": "Work used (GFLOP)", "peak": "Peak used (TFLOP/s)"}
    steps |= {"time.compute": "Compute time (ms)"} | ({"members": "In one domain"} if linked else {})
    for role in roles:
        steps |= {f"traffic.{role}": f"{tiers[role]} traffic (GB)", f"time.{role}": f"{tiers[role]} time (ms)"}
        steps |= {f"intensity.{role}": f"{tiers[role]} intensity (FLOP/B)"} if role != "memory" else {}
    steps["longest"] = "Longest (ms)"
    steps |= {"local_time": "Off the links (ms)", "link_time": "On the links (ms)"} if _links(roles) else {}
    totals = {"total_flops": "All work (GFLOP)", "total_bytes": "All data (GB)", "total_measured": "All measured (ms)"}
    return steps | totals


def _machine_rows(state: State, tiers: dict[str, str]) -> dict[str, str]:
    keys: list[str] = []
    for base in (scenario.base for scenario in state.machines):
        keys += [f"ceiling.{name}" for name in base.ceilings]
        keys += [f"bandwidth_ceiling.{name}" for name in base.bandwidth_ceilings]
    keys += [key for each in state.machines for key in each.cells if key.startswith(("ceiling.", "bandwidth_ceiling."))]
    peaks = {f"peak.{name}": title for name, title in _PRECISIONS.items()}
    in_use = {"precision": "Precision", "peak": "Its peak", **peaks}
    for role, title in tiers.items():
        in_use |= {f"roof.{role}": title} | ({f"label.{role}": f"{title}: name"} if _links([role]) else {})
    in_use |= {key: _FIGURES[key] for key in ("domain", "latency")} | {"bytes_factor": "Factor on bytes"}
    in_use |= {key: _FIGURES[key] for key in ("sustained_compute", "sustained_bandwidth")}
    sections = {
        "Peaks": peaks,
        "Bandwidths": {f"bandwidth.{role}": title for role, title in tiers.items()},
        "Other figures": _FIGURES,
        "Ceilings": {key: key.partition(".")[2] for key in keys},
        "Names of the tiers": {f"label.{role}": title for role, title in tiers.items()},
        "In use": {f"use.{key}": title for key, title in in_use.items()},
    }
    rows = {"name": "Machine", "precision": "Precision", "bytes_factor": "Factor on bytes"}
    for heading, lines in sections.items():
        rows |= {heading: heading, **lines} if lines else {}
    return rows
