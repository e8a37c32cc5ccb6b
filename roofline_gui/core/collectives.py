"""Splitting a collective's payload over a machine's links."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from roofline_gui.core.machine import FULL_MESH, TOPOLOGIES, TORUS_LINKS, Machine

Floats = NDArray[np.float64]

OPERATIONS = ("all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast", "send")
_BY_LETTERS = {name.replace("-", ""): name for name in OPERATIONS} | {"sendrecv": "send"}


def find_operation(text: str) -> str | None:
    """The operation that `text` names (`AllReduce`, `all_gather`), or None."""
    return _BY_LETTERS.get(re.sub(r"[\s_-]", "", text.lower()))


def domain_size(machine: Machine) -> float:
    """Devices in a scale-up domain: 1 with no such link, and NaN where there is one of unknown reach."""
    if "scaleup" not in machine.tiers:
        return 1.0
    return machine.domain if machine.domain is not None and 1 <= machine.domain < math.inf else math.nan


def outer_role(machine: Machine) -> str:
    """The link that joins domains."""
    return "scaleout" if "scaleup" in machine.tiers or "scaleout" in machine.tiers else "host"


def members(devices: Floats, stride: Floats, domain: float) -> Floats:
    """How many of a group's devices share a domain."""
    inside = np.minimum(devices, np.maximum(1.0, np.floor(domain / stride)))
    return np.where(devices == 1, 1.0, inside)


def split(operation: NDArray[np.int8], payload: Floats, devices: Floats, inside: Floats) -> tuple[Floats, Floats]:
    """Bytes that each device sends inside its domain, and out of it. `operation` indexes `OPERATIONS`."""
    domains = np.ceil(devices / inside)
    passes = np.where(operation == OPERATIONS.index("all-reduce"), 2.0, 1.0)
    kinds = [operation == OPERATIONS.index(name) for name in ("all-to-all", "broadcast", "send")]
    inner = [(inside - 1) / devices, inside > 1, (domains == 1) & (devices > 1)]
    outer = [(devices - inside) / devices, (domains > 1) / inside, domains > 1]
    return (
        payload * np.select(kinds, inner, passes * (inside - 1) / inside),
        payload * np.select(kinds, outer, passes / inside * (domains - 1) / domains),
    )


def link_share(operation: NDArray[np.int8], inside: Floats, machine: Machine) -> Floats:
    """The part of a device's scale-up bandwidth that reaches the rest of its group. NaN for an unknown topology."""
    group, domain = np.where(operation == OPERATIONS.index("send"), 2.0, inside), domain_size(machine)
    if machine.topology == FULL_MESH:
        share = (group - 1) / (domain - 1)
    elif links := TORUS_LINKS.get(machine.topology):
        # The most compact block of the torus: each doubling gives a device one more link, as 2, 2x2, 2x2x2 and 4x2x2.
        share = np.minimum(links, np.ceil(np.log2(group))) / links
    else:
        share = np.full(len(inside), 1.0 if machine.topology in ("", *TOPOLOGIES) else np.nan)
    return np.where((inside > 1) & (group < domain), share, 1.0)
