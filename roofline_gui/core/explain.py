"""Words for what is wrong with a row, or worth knowing about it."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from roofline_gui.core.collectives import OPERATIONS
from roofline_gui.core.fields import field_key
from roofline_gui.core.kernels import UNKNOWN, Mask, Rows, out_of_range
from roofline_gui.core.kinds import KINDS
from roofline_gui.core.machine import REDUCING_SWITCH, TOPOLOGIES, positive, role_title
from roofline_gui.core.messages import todo
from roofline_gui.core.precision import PRECISIONS, precision_label
from roofline_gui.core.roofline import Results, Status

ABOVE_ROOF = (
    "Measured above its roof. The usual causes are a wrong precision, data served from cache, or a roof set too low."
)
ABOVE_RING = (
    "Measured above its roof, which counts the bytes of a ring. This machine's switch can add up an all-reduce itself, "
    "so each device sends less."
)
ABOVE_EVEN_ROUTING = (
    "Measured above its roof, which counts the experts that even routing reads. Uneven routing reads fewer."
)
ABOVE = (ABOVE_ROOF, ABOVE_RING, ABOVE_EVEN_ROUTING)


def _field_words(key: str) -> str:
    family, role = field_key(key)
    words = {"flops": "FLOP count", "time": "measured time", "bytes": "byte count", "devices": "device count"}
    return f"{role_title(role)} {words.get(family, family)}".strip().replace("Memory ", "")


def problem(results: Results, row: int, cell_fault: Callable[[str], str | None] = lambda key: None) -> str | None:
    """Why a row has no verdict that can be relied on. `cell_fault` may say why a column's cell could not be read."""
    k, status = results.kernels, results.status[row]
    if status == Status.INVALID:
        return " ".join(_input_faults(results, row, cell_fault))
    if status == Status.CANNOT_RUN:
        return _machine_fault(results, row)
    if status in (Status.NO_FLOPS, Status.NO_BYTES):
        if k.collective[row]:
            return "A collective needs a payload and a number of devices."
        given = [role for role, column in k.bytes.items() if not math.isnan(column[row])]
        if status == Status.NO_FLOPS and results.time_only[row]:
            lacks, what = (
                ("The FLOP count is missing.", "it") if given else ("It has only a time.", "its work and data")
            )
            return lacks + todo(f" Type {what} to get a verdict.")
        if status == Status.NO_FLOPS:
            return "The FLOP count is missing." if given else "The FLOP count and the bytes are missing."
        return (
            "Its only bytes are on a cache that this machine has no figure for." if given else "The bytes are missing."
        )
    if results.classified[row] and k.undercounted[row]:
        if results.bound[row] == 0:
            return "Its FLOPs are undercounted. Compute binds even so, but its share of the roof is not known."
        return "Its FLOPs are undercounted, so what limits it is not known."
    return None


def alike(results: Results, rows: Rows) -> tuple[Rows, Rows]:
    """One of `rows` for each problem that they have, and for each row the place of its own among those.

    It tells rows apart by all that `problem` reads. An invalid row's problem may quote its cell, so it stands alone.
    """
    if not len(rows):
        return rows, rows
    k = results.kernels
    signs = [
        k.collective,
        k.undercounted,
        results.time_only,
        results.bound == 0,
        np.isnan(results.members),
        np.isnan(results.link_share),
    ]
    signs += [*map(np.isnan, k.bytes.values()), *map(np.isinf, results.times.values())]
    kinds = np.zeros(len(rows), np.int64)
    for sign in signs:
        kinds = kinds * 2 + np.broadcast_to(sign, len(k))[rows]
    for codes in (results.status, results.asked_precision, results.used_precision):
        kinds = kinds * 32 + codes[rows] + 2
    kinds = np.where(results.status[rows] == Status.INVALID, -1 - rows, kinds)
    _, firsts, places = np.unique(kinds, return_index=True, return_inverse=True)
    return rows[firsts], places


def _input_faults(results: Results, row: int, cell_fault: Callable[[str], str | None]) -> list[str]:
    k, faults = results.kernels, []
    for key, column in k.numbers():
        if out_of_range(key, column[row : row + 1])[0]:
            whole = "is not a whole number from 1 up"
            cause = "is negative" if column[row] < 0 else "is not a finite number" if math.isinf(column[row]) else whole
            unreadable = cell_fault(key)
            faults.append(f"The {_field_words(key)} {f'cannot be read: {unreadable}' if unreadable else cause}.")
    if k.precision[row] == UNKNOWN:
        faults.append(f"The precision is none of {', '.join(map(precision_label, PRECISIONS))}.")
    if k.operation[row] == UNKNOWN:
        faults.append(f"The collective is none of {', '.join(OPERATIONS)}.")
    return faults


def _machine_fault(results: Results, row: int) -> str:
    machine = results.machine
    if math.isnan(positive(results.bytes_factor)):
        return f"The factor on bytes of {machine.name} is not a positive number."
    if math.isinf(results.times["compute"][row]):
        if results.used_precision[row] < 0:
            asked = precision_label(PRECISIONS[results.asked_precision[row]])
            return f"It cannot run on {machine.name}, which has no peak for {asked}."
        used = precision_label(PRECISIONS[results.used_precision[row]])
        return f"The {used} peak or the sustained compute of {machine.name} is not a positive number."
    for role in results.roles:
        if math.isinf(results.times[role][row]):
            if role not in machine.tiers:
                return f"It moves bytes on a tier that {machine.name} has no bandwidth for: {role_title(role)}."
            if role == "scaleup" and math.isnan(results.link_share[row]):
                return f"The scale-up topology of {machine.name} is none of {', '.join(TOPOLOGIES)}."
            return f"The {machine.label(role)} bandwidth or the sustained share of it is not a positive number."
    if results.kernels.collective[row] and math.isnan(results.members[row]):
        return f"It cannot be split until the devices per scale-up domain of {machine.name} are given."
    if not 0 <= machine.latency < math.inf:
        return f"The launch latency of {machine.name} is not a time from zero up."
    return "Its time is too large to work out."


@np.errstate(all="ignore")
def _reduced_in_switch(results: Results, rows: Rows | slice) -> Mask:
    """Which of `rows` are above their roof by no more than a reducing switch explains.

    There a device sends S(g+1)/g of an all-reduce, where a ring has it send 2S(g-1)/g.
    """
    above = results.above_roof[rows] & (results.kernels.operation[rows] == OPERATIONS.index("all-reduce"))
    if results.machine.topology != REDUCING_SWITCH or not above.any():
        return np.zeros(len(above), bool)
    g, times = results.members[rows], {key: time[rows] for key, time in results.times.items()}
    times["scaleup"] = times["scaleup"] * (g + 1) / (2 * (g - 1))
    least = reduce(np.fmax, times.values(), np.array(results.machine.latency))
    explained: Mask = above & (results.measured_time[rows] >= least)
    return explained


def remarks(results: Results, rows: Rows | slice = slice(None)) -> list[tuple[str, Mask]]:
    """Each remark that holds for any of `rows`, with the rows that it holds for."""
    machine, k = results.machine, results.kernels
    found: list[tuple[str, Mask]] = []
    asked, used = results.asked_precision[rows], results.used_precision[rows]
    swapped = results.classified[rows] & (asked != used) & (results.work[rows] > 0)
    for code in np.flatnonzero(np.bincount(asked[swapped])):
        holds = swapped & (asked == code)
        wanted, taken = (precision_label(PRECISIONS[codes[holds][0]]) for codes in (asked, used))
        found.append((f"{machine.name} has no {wanted} peak, so its {taken} peak is used.", holds))
    for role in dict.fromkeys([*k.bytes, *k.intensity]):
        if role not in results.roles:
            holds = np.any([given[role][rows] > 0 for given in (k.bytes, k.intensity) if role in given], axis=0)
            found.append((f"{role_title(role)} traffic is ignored: {machine.name} has no figure for it.", holds))
    zero = results.classified[rows] & (k.measured_time[rows] == 0)
    found.append(("Its measured time is zero, so it counts as not measured.", zero))
    above, reduced = results.above_roof[rows], _reduced_in_switch(results, rows)
    routed = above & (k.kind[rows] == KINDS.index("experts")) & ~k.collective[rows]
    if routed.any():
        routed &= ~(results.times["compute"][rows] > results.measured_time[rows])
    found += zip(ABOVE, (above & ~reduced & ~routed, reduced, routed), strict=True)
    return [(text, holds) for text, holds in found if holds.any()]
