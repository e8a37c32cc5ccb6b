"""The names, groups and notes of a graph's rows, from the graph's own names."""

import re
from collections import Counter
from collections.abc import Sequence

from roofline_gui.core.display import listed
from roofline_gui.workloads.graphs import sizes
from roofline_gui.workloads.graphs.fusion import Kernel
from roofline_gui.workloads.graphs.graph import Fuses, Tensor

NOT_COUNTED = "not counted"

_MOST_GROUPS = 12
"""Summary adds up a workload group by group, in formulas of a limited length."""
_LONGEST_GROUP, _LONGEST_NAME = 32, 200


def plain(text: str) -> str:
    """On one line, and without the braces that mark a formula in a builder's texts."""
    return " ".join(re.sub(r"[\x00-\x1f]", " ", text).translate({123: "(", 125: ")"}).split())


def name_of(kernel: Kernel) -> str:
    lead, others = kernel.lead, [each.type for each in kernel.others]
    name = lead.name[-_LONGEST_NAME:].lstrip("/")
    name = name if lead.type.lower() in name.lower() else f"{name} {lead.type}"
    folded = [f"{len(others)} fused"] if len(others) > 2 else others
    return plain(" + ".join([name, *folded]).replace("Normalization", "Norm") if folded else name)


def note_of(kernel: Kernel, name_of: sizes.NameOf) -> str:
    def shapes(tensors: Sequence[Tensor]) -> str:
        return ", ".join(f"[{', '.join(sizes.text(side, name_of) for side in each.shape)}]" for each in tensors[:6])

    moved = f"{shapes(kernel.reads)} → {shapes(kernel.writes)}.".strip() if kernel.writes else ""
    folded = f"Fused with {listed(each.type for each in kernel.others)}." if kernel.others else ""
    return " ".join(filter(None, [moved, folded, kernel.lead.note]))


def groups_of(kernels: Sequence[Kernel]) -> list[str]:
    """By module, with all the layers of a stack together. Where the names tell no modules, by the sort of operator."""
    modules = _modules([_path(each) for each in kernels])
    chosen = [_label(module) for module in modules]
    chosen = chosen if len(set(modules)) > 1 else [_sort(each) for each in kernels]
    spelled: dict[str, str] = {}  # Spreadsheets tell no two groups apart by case.
    return [
        NOT_COUNTED if kernel.flops is None else spelled.setdefault(group.lower(), group)
        for kernel, group in zip(kernels, chosen, strict=True)
    ]


def _modules(paths: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The start of each path. A module with more than half of the rows gives way to the modules inside it."""
    modules: list[tuple[str, ...]] = [()] * len(paths)
    while True:
        ((largest, rows),) = Counter(modules).most_common(1)
        split = [path[: len(each) + (each == largest)] for each, path in zip(modules, paths, strict=True)]
        if 2 * rows <= len(paths) or split == modules or len(set(split)) > _MOST_GROUPS:
            return modules
        modules = split


def _label(module: tuple[str, ...]) -> str:
    label = ".".join(module[-2:])
    return (label if len(label) <= _LONGEST_GROUP else module[-1][:_LONGEST_GROUP]) or "other"


def _path(kernel: Kernel) -> tuple[str, ...]:
    parts = (part for module in kernel.lead.scope for part in re.sub(r"[^\w.-]", "_", module).split("."))
    return tuple(dict.fromkeys(part for part in parts if part and not part.isdigit()))


def _sort(kernel: Kernel) -> str:
    lead = kernel.lead
    if lead.kind == "general":
        return "convolutions" if lead.fuses is Fuses.HOST else "other"
    sorts = {"gemm": "matrix products", "norm": "norms", "activation": "activations", "elementwise": "elementwise"}
    return sorts.get(lead.kind, "attention")
