"""Kernels that went and kernels that came which look like one kernel under two names. Only the user pairs them."""

import re
from difflib import SequenceMatcher

import numpy as np

from roofline_gui.core.kernels import Floats, Rows
from roofline_gui.core.names import short_name
from roofline_gui.document.history.diff import Diff
from roofline_gui.document.history.pairing import SAME_WORK

MOST_OFFERED = 60
"""Of those that went, and of those that came: the ones with most time."""

_ALIKE = 0.7
_ALIKE_WITH_SAME_WORK = 0.3
_MOST_WORK = 2.0
"""One kernel is not taken for another that has over so many times its FLOPs."""
_SIZES = re.compile(r"\[[\d, ]+\]|\d+(?:×\d+)+")


def _longest(rows: Rows, times: Floats) -> list[int]:
    longest: list[int] = rows[np.argsort(-np.nan_to_num(times), kind="stable")][:MOST_OFFERED].tolist()
    return longest


def unpaired(diff: Diff) -> tuple[list[int], list[int]]:
    """Rows that went and rows that came, the longest first."""
    return _longest(diff.went, diff.saved_by_going), _longest(diff.came, -diff.saved[diff.came])


def likely_pairs(diff: Diff) -> dict[str, str]:
    """By their labels. Names must be alike, and less so where the FLOPs agree. Tensor sizes in a name must agree."""
    went, came = unpaired(diff)
    if not (went and came):
        return {}
    old, new = diff.before, diff.after
    scores = []
    for now in came:
        matcher = SequenceMatcher(None, b=short_name(new.labels[now]).lower()[:100], autojunk=False)
        for was in went:
            if old.labels[was] in diff.parted or _SIZES.findall(old.labels[was]) != _SIZES.findall(new.labels[now]):
                continue
            flops = old.results.kernels.flops[was], new.results.kernels.flops[now]
            if max(flops) > _MOST_WORK * min(flops) > 0:
                continue
            same_work = bool(flops[0] > 0 and np.isclose(*flops, rtol=SAME_WORK))
            least = _ALIKE_WITH_SAME_WORK if same_work else _ALIKE
            matcher.set_seq1(short_name(old.labels[was]).lower()[:100])
            if matcher.quick_ratio() >= least and (score := matcher.ratio()) >= least:
                scores.append((-score - same_work, was, now))
    pairs: dict[str, str] = {}
    for _, was, now in sorted(scores):
        if old.labels[was] not in pairs and new.labels[now] not in pairs.values():
            pairs[old.labels[was]] = new.labels[now]
    return pairs
