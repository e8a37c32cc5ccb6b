"""Kinds of kernel, and the figures that a machine has for each, from which an expected time follows."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

KINDS = (
    "general",
    "gemm",
    "attention_prefill",
    "attention_decode",
    "experts",
    "norm",
    "activation",
    "elementwise",
    "collective",
    "custom_collective",
)
"""`collective` is a library's, such as NCCL's; `custom_collective` is an inference engine's own all-reduce."""

LAUNCHES = ("shared", "hidden")
"""A row shares another row's launch, or its time on the links is hidden behind the other rows."""

PROFILES = {
    "general": "General",
    "gemm": "GEMM",
    "gemm_32": "GEMM from 32 bits",
    "gemm_8": "GEMM at 8 bits",
    "gemm_4": "GEMM at 4 bits",
    "attention_prefill": "Prefill attention",
    "attention_decode": "Decode attention",
    "experts": "Experts",
    "experts_8": "Experts at 8 bits",
    "experts_4": "Experts at 4 bits",
    "norm": "Norm",
    "activation": "Activation",
    "elementwise": "Elementwise",
    "collective": "Collective",
    "all_reduce": "All-reduce",
    "all_to_all": "All-to-all",
    "custom_collective": "Custom collective",
    "network": "Across domains",
}
"""A profile is the figures for one kind at one width, or for one sort of collective. These are their titles.

With no width it is for 16 bits, and stands in for the others. `network` is for any collective that leaves its domain.
"""
ATTENTION, NARROW = ("attention_prefill", "attention_decode"), ("fp8", "fp4", "int8", "int4")
"""In a document of one of those precisions, attention runs at BF16 unless its row has a precision of its own."""
OF_OPERATION = {"all-reduce": "all_reduce", "all-to-all": "all_to_all"}

_BITS = {"fp64": 32, "fp64_tensor": 32, "fp32": 32, "tf32": 32, "fp8": 8, "int8": 8, "fp4": 4, "int4": 4}
_NEXT = {
    "general": None,
    "gemm_32": "gemm",
    "gemm_8": "gemm",
    "gemm_4": "gemm_8",
    "experts_8": "experts",
    "experts_4": "experts_8",
    "collective": None,
    "all_reduce": "collective",
    "all_to_all": "collective",
    "custom_collective": "all_reduce",
    "network": "collective",
}
REQUIRED = ("bandwidth", "error")


class Profile(NamedTuple):
    """In seconds, and shares of 1."""

    launch: float
    compute: float
    """The share of the peak that a large kernel reaches."""
    bandwidth: float
    """Likewise of a tier's bandwidth, which for a collective is the link's."""
    per_device: float
    ramp: float
    """A collective of this length at best loses as much again in getting up to speed."""
    error: float
    """Four in five measurements lie within a factor of 1 + this."""


def _letters(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.lower())


_KIND_BY_LETTERS = {_letters(kind): kind for kind in KINDS}


def find_kind(text: str) -> str | None:
    """The kind that `text` names (`GEMM`, `attention decode`), or None."""
    return _KIND_BY_LETTERS.get(_letters(text))


def find_launch(text: str) -> str | None:
    return name if (name := _letters(text)) in LAUNCHES else None


def figures_of(profile: str) -> tuple[str, ...]:
    """The fields of `Profile` that this one can have."""
    if "collective" in stand_ins(profile):
        return ("launch", "per_device", "ramp", "bandwidth", "error")
    return ("launch", "compute", "bandwidth", "error")


def profile_for(kind: str, precision: str) -> str:
    """The profile that a row asks for."""
    name = f"{kind}_{_BITS.get(precision)}"
    return name if name in PROFILES else kind


def stand_ins(profile: str) -> list[str]:
    """The profiles to try, in order: itself, other widths, and but for a collective the general one."""
    following = _NEXT.get(profile, "general")
    return [profile, *(stand_ins(following) if following else ())]


def profile_used(expected: Mapping[str, float], profile: str) -> str | None:
    """The first stand-in of which `expected`, a machine's figures, has any figure."""
    return next((p for p in stand_ins(profile) if any(f"{p}.{name}" in expected for name in figures_of(p))), None)


def figure_fault(name: str, value: float | None) -> str | None:
    """What is wrong with a figure of a profile, to follow its title in a sentence."""
    if value is None:
        return "is blank" if name in REQUIRED else None
    if name in ("compute", "bandwidth"):
        return None if 0 < value <= 1 else "must be above 0% and at most 100%"
    return None if 0 <= value < math.inf else "must be a number from 0 up"


def faults(expected: Mapping[str, float], profile: str) -> dict[str, str]:
    """By figure."""
    found = {name: figure_fault(name, expected.get(f"{profile}.{name}")) for name in figures_of(profile)}
    return {name: fault for name, fault in found.items() if fault}


def figures_used(expected: Mapping[str, float], profile: str) -> Profile | None:
    """The figures for a row that asks for `profile`. None where there are none, or they are faulty.

    A blank time is 0, and a blank share of the peak is that of the bandwidth. A stand-in's error is at least the
    general one.
    """
    used = profile_used(expected, profile)
    if used is None or faults(expected, used):
        return None
    found = {name: expected.get(f"{used}.{name}", 0.0) for name in Profile._fields}
    found["compute"] = found["compute"] or found["bandwidth"]
    if used != profile and (widest := expected.get("general.error", 0.0)) < math.inf:
        found["error"] = max(found["error"], widest)
    return Profile(**found)
