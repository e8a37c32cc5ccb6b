"""The labels in the Group column, by which SUMIF and the records find a workload's rows."""

import re
from collections.abc import Iterable
from itertools import count

import numpy as np

from roofline_gui.core.kernels import Mask, Texts
from roofline_gui.document.state import State

LONGEST = 120
"""With every sign escaped, a label must still fit the 255 characters that Excel allows a text in a formula."""


def in_groups(groups: Texts, labels: Iterable[str]) -> Mask:
    """The rows that have one of `labels`. Case is ignored, as SUMIF ignores it."""
    wanted, found = {label.lower() for label in labels}, np.zeros(len(groups), bool)
    for group in set(groups.tolist()):
        if group.lower() in wanted:
            found |= groups == group
    return found


def quoted_criterion(label: str) -> str:
    """The text in a formula with which SUMIF finds `label`, reading no wildcard or comparison into it."""
    escaped = re.sub(r"[~*?]", r"~\g<0>", label).replace('"', '""')
    return f'"={escaped}"' if label.startswith(("=", "<", ">")) else f'"{escaped}"'


def label_of(name: str, part: str) -> str:
    """The group that a builder gives one part of the workload called `name`."""
    return f"{name} {part}".strip()


def free_name(state: State, name: str, parts: Iterable[str], own: Iterable[str] = ()) -> str:
    """`name`, numbered where it or the label of one of its parts is in use. Labels in `own` do not count."""
    used = {*state.kernels["group"].texts({}).tolist(), *state.summary["label"].texts({}).tolist()}
    used |= {label for each in state.workloads for label in each.groups.values()}
    taken, suffixes = {label.lower() for label in used} - {label.lower() for label in own}, ["", *parts]
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(each for each in names if taken.isdisjoint(label_of(each, part).lower() for part in suffixes))
