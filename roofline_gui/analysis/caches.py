"""A fair comparison counts only the caches that all of its machines have."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from roofline_gui.core.kernels import Kernels
from roofline_gui.core.machine import CACHES, Machine, role_title


def unshared_caches(machines: Collection[Machine]) -> tuple[str, ...]:
    """The caches that only some have. Counting them would punish a machine for being better documented."""
    return tuple(role for role in CACHES if 0 < sum(role in each.tiers for each in machines) < len(machines))


def without_caches(machine: Machine, caches: Iterable[str]) -> Machine:
    return replace(machine, tiers={role: tier for role, tier in machine.tiers.items() if role not in caches})


def cache_notes(kernels: Kernels, caches: Iterable[str]) -> list[str]:
    used = [role_title(role) for role in caches if role in kernels.bytes or role in kernels.intensity]
    return [f"{' and '.join(used)} traffic is ignored on all machines: not all have a figure for it."] if used else []
