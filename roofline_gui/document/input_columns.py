"""The input columns of the Kernels sheet. Their keys are the fields of `--map`."""

from collections.abc import Collection, Sequence

from roofline_gui.core.collectives import OPERATIONS, find_operation
from roofline_gui.core.fields import field_key
from roofline_gui.core.kinds import KINDS, LAUNCHES, find_kind, find_launch
from roofline_gui.core.machine import CACHES, MEMORY, role_title
from roofline_gui.core.precision import PRECISIONS, find_precision, precision_label
from roofline_gui.core.units import FLOP_B, GB, GFLOP, MS, NUMBER, TFLOP_S, Unit
from roofline_gui.document.cells import Spec, Use

OWN = "own."
"""Before its title, the key of a column of the user's own."""

ALWAYS = ("name", "flops", "bytes.memory", "time", "count", "precision", "group")
COLLECTIVE = ("operation", "payload", "devices", "stride")
"""These come and go together."""

PRECISION_CHOICES = tuple(map(precision_label, PRECISIONS))


def _input(title: str, unit: Unit | None, help: str) -> Spec:
    return Spec(Use.INPUT, title, unit, help=help)


def precision_input(help: str) -> Spec:
    return Spec(Use.INPUT, "Precision", help=help, choices=PRECISION_CHOICES, spelling=find_precision)


_SPECS = {
    "name": _input("Kernel", None, "The kernel's name."),
    "flops": _input("Work", GFLOP, "Operations in one launch on one device. A multiply-add is two."),
    "bytes.memory": _input("Data", GB, "Bytes read from and written to memory in one launch on one device."),
    "time": _input("Measured", MS, "The measured time of one launch. Optional."),
    "performance": _input("Stated rate", TFLOP_S, "A measured speed, for a kernel whose FLOPs and time are not known."),
    "operation": Spec(
        Use.INPUT,
        "Collective",
        help="An operation between devices, such as all-reduce. Its bytes are spread over the links.",
        choices=OPERATIONS,
        spelling=find_operation,
    ),
    "payload": _input("Payload", GB, "The size of the collective's whole buffer."),
    "devices": _input("Devices", NUMBER, "How many devices take part in the collective."),
    "stride": _input(
        "Stride", NUMBER, "How far apart the collective's ranks are. Blank means 1, for neighbouring devices."
    ),
    "count": _input("Count", NUMBER, "How many times the kernel runs. Blank means once."),
    "precision": precision_input(
        "The precision whose peak applies to this kernel. Blank means the document's precision."
    ),
    "group": _input("Group", None, "Any label, for subtotals, filters and colours."),
    "kind": Spec(
        Use.INPUT,
        "Kind",
        help="What sort of kernel it is, for the expected time. Blank is general, which has the widest range.",
        choices=KINDS,
        spelling=find_kind,
    ),
    "launch": Spec(
        Use.INPUT,
        "Launch",
        help="For the expected time. Shared: fused with another kernel. Hidden: it overlaps other work.",
        choices=LAUNCHES,
        spelling=find_launch,
    ),
    "undercounted": _input(
        "Undercounted", None, "Any text here marks the FLOP count as too low, so the kernel gets no verdict."
    ),
    "note": _input("Note", None, "What the row's figures assume."),
}


def input_spec(key: str) -> Spec:
    if key in _SPECS:
        return _SPECS[key]
    family, rest = field_key(key)
    if family == "bytes":
        return _input(role_title(rest), GB, f"Bytes on this tier ({role_title(rest)}) in one launch on one device.")
    if family == "intensity":
        title = "Stated intensity" if rest == MEMORY else f"Stated {role_title(rest)} intensity"
        return _input(
            title, FLOP_B, "FLOPs per byte, for a kernel whose counts are not known. It gets a dot, but no time."
        )
    return Spec(Use.FREE, field_key(key).member, help="A column of your own. Its formulas may read results.")


def possible_inputs(roles: Sequence[str]) -> list[str]:
    """Every input column, in the sheet's order."""
    tiers = [f"bytes.{role}" for role in roles]
    stated = [f"intensity.{role}" for role in (MEMORY, *CACHES)]
    rest = ["count", "precision", "group", "kind", "launch", "undercounted"]
    return ["name", "flops", *tiers, "time", *stated, "performance", *COLLECTIVE, *rest, "note"]


def inputs_in_use(keys: Collection[str], roles: Sequence[str]) -> list[str]:
    """The input columns of a table that has stored `keys`."""
    wanted = {*ALWAYS, *keys, *(COLLECTIVE if any(key in keys for key in COLLECTIVE) else ())}
    return [key for key in possible_inputs(roles) if key in wanted]


def own_key(title: str, taken: Collection[str]) -> str:
    """A key for a new column of the user's own, numbered where its title is in use."""
    key, number = OWN + title, 1
    while key in taken:
        number += 1
        key = f"{OWN}{title} {number}"
    return key
