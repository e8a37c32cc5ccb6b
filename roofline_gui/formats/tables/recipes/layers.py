"""The trees of a network's modules that torchinfo, fvcore and FlopCounterMode print."""

import math
import re
from itertools import takewhile

from roofline_gui.core.display import some_of
from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.spreadsheets.grid import Raw, Record, text_of
from roofline_gui.formats.spreadsheets.numbers import amount_in

_FAR_OFF = (
    "The work of {} may be far off, as torchinfo miscounts layers that run on tokens. "
    "Roofline mends a Linear layer that is listed with its output_size and num_params."
)


def _rounding(figure: str) -> float:
    """How far off it is at most, with three decimals of its prefix, as fvcore writes it. torchinfo writes two."""
    return 0.0005 * amount_in(re.sub(r"^[\d.,]+(?=[KMGTP])|.*", "1", figure, count=1))


def _own_work(rows: list[Record], key: str, depths: list[int], notes: list[str]) -> list[Record]:
    """The rows that have work of their own. A module's figure includes those of the modules inside it."""
    own = [amount_in(row[key]) for row in rows]
    slack = [_rounding(text_of(row[key])) for row in rows]
    errors, around, parents = list(slack), list[int](), set[int]()
    for index, depth in enumerate(depths):
        while around and depths[around[-1]] >= depth:
            around.pop()
        if own[index] > 0:
            for parent in around[-1:]:
                own[parent], errors[parent] = own[parent] - own[index], errors[parent] + slack[index]
                parents.add(parent)
            around.append(index)
    if names := [f"'{next(iter(rows[index].values()))}'" for index in sorted(parents)]:
        notes.append(f"The work of {some_of(names, 3)} includes that of other rows. Only what is left of it was kept.")
    return [row | {key: work} for row, work, error in zip(rows, own, errors, strict=True) if work > error]


def fvcore(rows: list[Record], notes: list[str]) -> list[Record]:
    """The first row is the whole model, and the others have dotted names."""
    depths, around = [0] * bool(rows), list[str]()
    for name in (text_of(row["module"]) for row in rows[1:]):
        around = [*(each for each in around if name.startswith(each + ".")), name]
        depths.append(len(around))
    return _own_work(rows, "#flops", depths, notes)


def flop_counter(rows: list[Record], notes: list[str]) -> list[Record]:
    """The first row is the whole model, and its operators follow it, each after a dash."""
    operators = takewhile(lambda row: text_of(row["module"]).startswith("-"), rows[1:])
    return [row | {"module": text_of(row["module"]).lstrip("- ")} for row in operators] or rows


def torchinfo(rows: list[Record], notes: list[str]) -> list[Record]:
    if rows and next(iter(rows[-1].values())) == "Total":
        total = text_of(rows.pop()["mult-adds"])
        listed = sum(macs for row in rows if (macs := amount_in(row["mult-adds"])) > 0)
        if amount_in(total) - 10 * _rounding(total) > listed:
            notes.append(f"The rows lack some of torchinfo's total, {total} multiply-adds. Print every layer.")
    if rows and all(row["mult-adds"] == "--" for row in rows):
        raise RooflineError(
            "torchinfo shows no work in these rows. It counts only the layers that have weights, and misses "
            "MultiheadAttention. If the model has other such layers, print every layer."
        )
    depths, weights_of, remarked = [], dict[float, float](), dict[str, list[str]]()
    for row in rows:
        key = next(iter(row))
        # Lines that draw the tree take five characters for each level.
        branch, _, row[key] = text_of(row[key]).rpartition("─")
        depths.append(len(branch) // 5 + 1 if branch else 0)
        if (macs := amount_in(row["mult-adds"])) > 0:
            # A layer that runs again has `(recursive)` in place of its weights.
            if (weights := amount_in(text_of(row.get("param #", "")).strip("()"))) > 0:
                weights_of[macs] = weights
            shape = [int(size) for size in re.findall(r"-?\d+", text_of(row.get("output shape", "")))]
            row["mult-adds"], remark = _mended(text_of(row[key]), macs, shape, weights_of.get(macs, math.nan))
            remarked.setdefault(remark, []).append(f"'{row[key]}'")
    notes += [remark.format(some_of(names, 3)) for remark, names in remarked.items() if remark]
    return _own_work(rows, "mult-adds", depths, notes)


def _mended(name: str, macs: float, shape: list[int], weights: float) -> tuple[Raw, str]:
    """A layer's multiply-adds and any remark. torchinfo uses each weight once for a sample, unless it is a Conv's."""
    if re.match(r"Embedding\b", name):
        return "", "An Embedding only looks up rows, so what torchinfo counts for it was left out."
    if name.startswith("ConvTranspose"):
        return macs, "torchinfo counts {} at the size of its output. Scale that work down to the size of its input."
    if not shape and name.startswith("Linear"):
        return macs, _FAR_OFF
    if len(shape) < 3 or 0 in shape:
        return macs, ""
    per_sample, for_tokens = shape[0] * weights, math.prod(shape[:-1]) * weights
    if re.match(r"\w*Linear\b", name) and macs == per_sample != for_tokens:
        return for_tokens, "torchinfo counted Linear layers for one token. That was multiplied by their tokens."
    if re.match(r"Conv1D\b", name) and macs == per_sample * shape[-1] and not weights % shape[-1]:
        return for_tokens, "torchinfo took Conv1D for a convolution. It was counted as the Linear layer that it is."
    is_known = (
        macs == for_tokens
        or 1 in (shape[-1], math.prod(shape[1:-1]))
        or re.match(r"\w*Conv\d[dD]|\w*Norm|LSTM|GRU|RNN|PReLU", name)
    )
    is_doubtful = not is_known and (len(shape) == 3 or macs <= per_sample or name.startswith("Linear"))
    return macs, _FAR_OFF if is_doubtful else ""
