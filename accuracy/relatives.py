"""Which GPU borrows the figures that it lacks from which. A preset that is not here has no expected time."""

from collections.abc import Container

from accuracy.timings import is_collective
from roofline_gui.core.machine import Machine

_FAMILIES = (
    # The measured members of a family, the boards with the same chip and like clocks, and where
    # it turns for what none of them has.
    ("h100-sxm h200", "h800-sxm", "a100-80gb-sxm b200"),
    ("h200 h100-sxm", "gh200", "a100-80gb-sxm b200"),
    ("a100-80gb-sxm a100-80gb-pcie", "a100-40gb-sxm a800-80gb-sxm", "h100-sxm"),
    ("b200 gb200 b300", "", "h100-sxm"),
    ("l40s l4", "rtx-6000-ada", "a100-80gb-sxm h100-sxm"),
    ("t4", "", "l40s a100-80gb-sxm"),
    ("v100-sxm2", "", "a100-80gb-sxm"),
    ("mi300x", "mi325x", "mi355x h100-sxm"),
    ("mi355x", "", "mi300x h100-sxm b200"),
    ("", "h100-pcie h100-nvl h20", "h100-sxm"),
    ("", "rtx-4090 rtx-4080 rtx-4070 rtx-4060-laptop", "l40s l4 a100-80gb-sxm"),
    ("", "a10 a30 a40 rtx-a6000 rtx-3090 rtx-3080 rtx-3060 jetson-agx-orin-64gb", "a100-80gb-sxm h100-sxm"),
    ("", "rtx-5090 rtx-5080 rtx-pro-6000 rtx-pro-6000-server dgx-spark", "l40s a100-80gb-sxm b200"),
    ("", "p100-pcie", "v100-sxm2 a100-80gb-sxm"),
    ("", "mi250x mi210 mi100 rx-7900-xtx ryzen-ai-max-395", "mi300x mi355x a100-80gb-sxm h100-sxm"),
)
_OVER_PCIE = "l40s"
"""The one device whose collectives were timed with no scale-up link."""
_LOW_POWER = ("l4", "t4")
"""Boards of about 70 W. In FP32 GEMMs they reach under half of their peaks, where the others reach over 70%."""

GPUS = tuple(dict.fromkeys(id for measured, others, _ in _FAMILIES for id in f"{measured} {others}".split()))


def _family(id: str) -> tuple[list[str], list[str]]:
    measured, _, beyond = next(each for each in _FAMILIES if id in f"{each[0]} {each[1]}".split())
    return measured.split(), beyond.split()


def lenders(machine: Machine, profile: str) -> list[str]:
    """The devices whose figures may serve for `machine`, nearest first."""
    measured, beyond = _family(machine.id)
    if is_collective(profile) and "scaleup" not in machine.tiers:
        return [_OVER_PCIE]
    others = [each for each in (*measured, *beyond) if not (profile == "gemm_32" and each in _LOW_POWER)]
    return [] if profile == "network" else [machine.id, *others]


def are_siblings(id: str, lender: str) -> bool:
    """Whether the two are of one family."""
    return lender in _family(id)[0]


def nearest_of_another_family(id: str, profile: str, measured: Container[tuple[str, str]]) -> str | None:
    """Among the devices and profiles that were `measured`."""
    return next((each for each in _family(id)[1] if (each, profile) in measured), None)
