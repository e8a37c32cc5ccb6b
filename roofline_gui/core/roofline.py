"""The roofline model: what binds each kernel on a machine, and how fast it could run at best."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, reduce
from typing import TypeVar

import numpy as np

from roofline_gui.core import collectives, expected
from roofline_gui.core.kernels import UNSET, Codes, Floats, Kernels, Mask, Texts
from roofline_gui.core.kinds import ATTENTION, KINDS, NARROW
from roofline_gui.core.machine import CACHES, MEMORY, Machine, in_role_order, is_link
from roofline_gui.core.precision import PRECISIONS, fall_back, known_precision

TIE = 1e-12
"""Times within this relative distance are equal."""

INVALID = "Invalid Roofline Input"
UNCERTAIN = "Uncertain: FLOPs undercounted"

ACROSS_ROWS = ("share_of_time", "measured_share")
"""The results in which a row's value depends on other rows."""

T = TypeVar("T")


class Status(IntEnum):
    COUNTS = 0
    """Has FLOPs and bytes, so it gets a verdict and times."""
    RATIO = 1
    """Has only an intensity, so it gets a verdict and no times."""
    IDLE = 2
    EMPTY = 3
    INVALID = 4
    NO_FLOPS = 5
    NO_BYTES = 6
    CANNOT_RUN = 7


STATUS_WORDS = {
    Status.IDLE: "Idle",
    Status.EMPTY: "",
    Status.INVALID: INVALID,
    Status.NO_FLOPS: "FLOPs missing",
    Status.NO_BYTES: "Bytes missing",
    Status.CANNOT_RUN: "Cannot run here",
}
"""What stands in place of a verdict."""

NOMINAL_FLOPS = 1e9
"""The work that a row with only an intensity is given, so that one calculation classifies every row."""


def _result(compute: Callable[["Results"], T]) -> "cached_property[T]":
    """A column worked out on first use. Blanks and zeros pass through the arithmetic as NaN and infinity."""
    return cached_property(np.errstate(all="ignore")(compute))


@dataclass(frozen=True, eq=False)
class Results:
    """Result columns for `kernels` on `machine`, in base units, per launch unless they say otherwise. NaN is blank."""

    kernels: Kernels
    machine: Machine
    precision: str
    bytes_factor: float = 1.0
    measured_here: bool = True
    """False where the measurements were taken on another machine."""

    def __len__(self) -> int:
        return len(self.kernels)

    def part(self, rows: slice) -> "Results":
        """Some rows as a table of their own, with the columns that are worked out already."""
        part = replace(self, kernels=self.kernels.take(rows))
        for key, column in vars(self).items():
            if isinstance(column, np.ndarray) and key not in (*ACROSS_ROWS, "expected_figures"):
                vars(part)[key] = column[rows]
            elif isinstance(column, dict):
                vars(part)[key] = {role: each[rows] for role, each in column.items()}
        return part

    def _blank(self) -> Floats:
        return np.broadcast_to(np.float64("nan"), len(self))

    def _largest(self, columns: Iterable[Floats]) -> Floats:
        return reduce(np.fmax, columns, np.zeros(len(self)))

    # What the rows ask of this machine.

    @_result
    def members(self) -> Floats:
        """Devices of a collective that share a scale-up domain."""
        k = self.kernels
        inside = collectives.members(k.devices, np.nan_to_num(k.stride, nan=1.0), collectives.domain_size(self.machine))
        return np.where(k.collective & ~k.invalid, inside, np.nan)

    @_result
    def link_share(self) -> Floats:
        """The part of the scale-up bandwidth that a row can use."""
        return collectives.link_share(self.kernels.operation, self.members, self.machine)

    @_result
    def moved(self) -> dict[str, Floats]:
        """Bytes by role, with collectives split over this machine's links."""
        k = self.kernels
        moved = {MEMORY: self._blank(), **k.bytes}
        if k.collective.any():
            shares = collectives.split(k.operation, k.payload, k.devices, self.members)
            for role, share in zip(("scaleup", collectives.outer_role(self.machine)), shares, strict=True):
                typed = moved.get(role, self._blank())
                moved[role] = np.where(np.isnan(self.members * share), typed, np.nan_to_num(typed) + share)
        factor = self.bytes_factor
        return {role: moved[role] if factor == 1 else moved[role] * factor for role in in_role_order(moved)}

    @cached_property
    def roles(self) -> list[str]:
        """The roles that count: all in use, but for caches that the machine lacks."""
        used = in_role_order([*self.moved, *self.kernels.intensity])
        return [role for role in used if role not in CACHES or role in self.machine.tiers]

    @_result
    def given(self) -> Codes:
        """Each row's `Status` as far as its inputs decide it."""
        k = self.kernels

        def any_of(columns: Iterable[Floats]) -> Mask:
            return reduce(np.logical_or, (column == column for column in columns), np.zeros(len(self), bool))

        has_flops = k.collective | (k.flops == k.flops)
        has_bytes = any_of(column for role, column in k.bytes.items() if role in self.roles)
        if k.collective.any():
            has_bytes = np.where(k.collective, ~np.isnan(k.payload * k.devices), has_bytes)
        given = np.full(len(self), Status.NO_FLOPS, np.int8)
        for status, rows in (
            (Status.NO_BYTES, has_flops),
            (Status.RATIO, any_of(column for role, column in k.intensity.items() if role in self.roles)),
            (Status.COUNTS, has_flops & has_bytes),
            (Status.IDLE, k.count == 0),
            (Status.EMPTY, k.empty),
            (Status.INVALID, k.invalid),
        ):
            given[rows] = status
        return given

    @_result
    def work(self) -> Floats:
        """The FLOPs that the model uses."""
        k = self.kernels
        work = np.where(self.given == Status.COUNTS, np.fmax(k.flops, 0.0), np.nan)
        if k.intensity:
            stated = [column for role, column in k.intensity.items() if role in self.roles]
            none = reduce(np.fmin, stated, self._blank()) == 0
            work = np.where(self.given == Status.RATIO, np.where(none, 0.0, NOMINAL_FLOPS), work)
        return work

    @_result
    def traffic(self) -> dict[str, Floats]:
        """The bytes that the model uses, by role."""
        counts = self.given == Status.COUNTS
        traffic = {role: np.where(counts, self.moved.get(role, np.nan), np.nan) for role in self.roles}
        for role, stated in self.kernels.intensity.items():
            if role in traffic:
                nominal = NOMINAL_FLOPS / np.where(stated == 0, 1.0, stated) * self.bytes_factor
                traffic[role] = np.where(self.given == Status.RATIO, nominal, traffic[role])
        return traffic if self._has_factor else dict.fromkeys(traffic, self._blank())

    @property
    def _has_factor(self) -> bool:
        """Without a usable factor on bytes, nothing is known of the traffic."""
        return 0 < self.bytes_factor < np.inf

    @cached_property
    def asked_precision(self) -> Codes:
        codes = self.kernels.precision
        asked = np.where(codes < 0, np.int8(PRECISIONS.index(self.precision)), codes)
        if self.precision in NARROW:
            attends = np.isin(self.kernels.kind, [KINDS.index(kind) for kind in ATTENTION])
            asked[attends & (codes < 0)] = PRECISIONS.index("bf16")
        return asked

    @cached_property
    def used_precision(self) -> Codes:
        """The precision whose peak each row is judged against; `UNSET` where the machine has none for it."""
        found = [fall_back(precision, self.machine.peaks) for precision in PRECISIONS]
        return np.array([PRECISIONS.index(name) if name else UNSET for name in found], np.int8)[self.asked_precision]

    @cached_property
    def peak(self) -> Floats:
        return np.array([self.machine.peak(precision) for precision in PRECISIONS])[self.asked_precision]

    # The time that each resource needs.

    @_result
    def times(self) -> dict[str, Floats]:
        """By `compute` and by role. Infinite where the row needs a roof that the machine lacks."""

        def needed(amount: Floats, rate: Floats | float) -> Floats:
            time = amount / rate
            lacking = np.isnan(rate)
            return np.where(lacking, np.where(amount > 0, np.inf, amount), time) if np.any(lacking) else time

        tiers = {role: needed(amount, self.machine.bandwidth(role)) for role, amount in self.traffic.items()}
        if self.kernels.collective.any():
            tiers["scaleup"] = needed(tiers["scaleup"], self.link_share)
        return {"compute": needed(self.work, self.peak), **tiers}

    @_result
    def longest(self) -> Floats:
        """The largest of those times and the launch latency. Infinite where the row cannot run."""
        longest = self._largest(self.times.values())
        counts = self.given == Status.COUNTS
        if self.kernels.collective.any():
            longest[counts & self.kernels.collective & np.isnan(self.members)] = np.inf
        latency = self.machine.latency if self.machine.latency >= 0 else np.inf
        if latency:
            longest = np.where(counts & (longest > 0), np.maximum(longest, latency), longest)
        if not self._has_factor:
            longest[:] = np.inf
        longest[self.given > Status.RATIO] = np.nan
        return longest

    @cached_property
    def status(self) -> Codes:
        status = self.given.copy()
        status[self.longest == 0] = Status.IDLE
        status[np.isinf(self.longest)] = Status.CANNOT_RUN
        return status

    @cached_property
    def classified(self) -> Mask:
        return self.status <= Status.RATIO

    @cached_property
    def time_only(self) -> Mask:
        """Rows that were measured but lack their work or their data. Profilers give many, and they are no fault."""
        k = self.kernels
        lacking: Mask = (self.given == Status.NO_FLOPS) | (self.given == Status.NO_BYTES)
        return lacking & (k.measured_time > 0) & ~k.collective

    @cached_property
    def bounds(self) -> tuple[str, ...]:
        """What can bind, in the order in which they win a tie."""
        return (*self.times, "latency")

    @_result
    def bound(self) -> Codes:
        """Indexes `bounds`; `UNSET` where a row has no verdict."""
        # Counting those that fall short before the first that does not is quicker than assigning through masks.
        bound, undecided = np.zeros(len(self), np.int8), np.ones(len(self), bool)
        threshold = self.longest * (1 - TIE)
        for time in self.times.values():
            undecided &= ~(time >= threshold)
            bound += undecided
        bound[~self.classified] = UNSET
        return bound

    @cached_property
    def verdicts(self) -> tuple[str, ...]:
        """Every text that the verdict column can show."""
        return (*map(self.machine.verdict, self.bounds), *STATUS_WORDS.values(), UNCERTAIN)

    @cached_property
    def verdict_code(self) -> Codes:
        """Indexes `verdicts`."""
        code = np.where(self.classified, self.bound, self.status + np.int8(len(self.bounds) - Status.IDLE))
        code[self.classified & self.kernels.undercounted] = len(self.verdicts) - 1
        return code

    @cached_property
    def verdict(self) -> Texts:
        return np.array(self.verdicts, object)[self.verdict_code]

    # Results.

    def _timed(self, time: Floats) -> Floats:
        timed = np.where(self.status == Status.COUNTS, time, np.nan)
        timed[self.status == Status.IDLE] = 0.0
        return timed

    @_result
    def time(self) -> Floats:
        """Best-case time: everything overlaps."""
        return self._timed(self.longest)

    @_result
    def no_overlap_time(self) -> Floats:
        return self._timed(sum((np.fmax(time, 0.0) for time in self.times.values()), np.array(self.machine.latency)))

    @_result
    def total_time(self) -> Floats:
        """Best-case time of all launches."""
        return self.time * self.kernels.launches

    @_result
    def local_time(self) -> Floats:
        """Of all launches, the largest time that is not a link's."""
        local = self._largest(time for key, time in self.times.items() if key == "compute" or not is_link(key))
        return self._timed(np.maximum(local, self.machine.latency)) * self.kernels.launches

    @_result
    def link_time(self) -> Floats:
        """Of all launches, the largest time on a link."""
        links = self._largest(self.times[role] for role in self.roles if is_link(role))
        return self._timed(links) * self.kernels.launches

    @_result
    def share_of_time(self) -> Floats:
        share: Floats = self.total_time / np.nansum(self.total_time)
        return share

    def intensity_on(self, role: str) -> Floats:
        """FLOP per byte on one tier: infinite for no bytes, NaN where they are blank."""
        with np.errstate(all="ignore"):
            return self.work / self.traffic.get(role, self._blank())

    @_result
    def intensity(self) -> Floats:
        """On the memory tier, or else on the tier that takes longest."""
        amount = np.fmax(self.traffic[MEMORY], 0.0)
        slowest = np.where(amount > 0, np.inf, 0.0)
        for role in self.roles[1:]:
            slower = self.times[role] > slowest
            amount, slowest = np.where(slower, self.traffic[role], amount), np.fmax(slowest, self.times[role])
        return self.work / amount if self._has_factor else self._blank()

    @_result
    def attainable(self) -> Floats:
        """FLOP/s at best."""
        rate = np.where(self.bound == 0, self.peak, self.work / self.longest)
        rate[~self.classified] = np.nan
        return rate

    @_result
    def share_of_peak(self) -> Floats:
        return self.attainable / self.peak

    @cached_property
    def expected_figures(self) -> Floats:
        return expected.figure_table(self)

    def _expected(self, part: str) -> Floats:
        return expected.column(self, part) if self.machine.expected else self._blank()

    @cached_property
    def expected_time(self) -> Floats:
        """How long a launch is likely to take. Never less than `time`; blank where the machine has no figures."""
        return self._expected("time")

    @cached_property
    def expected_split(self) -> dict[str, Floats]:
        """That time by `compute`, `memory`, `links` and `launch`."""
        return {part: self._expected(part) for part in expected.PARTS}

    @cached_property
    def expected_error(self) -> Floats:
        """Four in five such kernels were measured within a factor of 1 + this."""
        return self._expected("error")

    @cached_property
    def expected_sums(self) -> dict[str, Floats]:
        """Over all launches, by the fields of `expected.Sums`."""
        blank = dict.fromkeys(expected.Sums._fields, self._blank())
        return expected.columns_over_launches(self) if self.machine.expected else blank

    @_result
    def expected_total_time(self) -> Floats:
        """Expected time of all launches."""
        if "expected_sums" in vars(self):
            return self.expected_sums["time"]
        return self.expected_time * self.kernels.launches if self.machine.expected else self._blank()

    @_result
    def expected_rate(self) -> Floats:
        """Expected FLOP/s."""
        return self.work / self.expected_time if self.machine.expected else self._blank()

    @_result
    def measured_over_expected(self) -> Floats:
        """Above 1 where a kernel is slower than is usual for its kind and size."""
        if not (self.measured_here and self.machine.expected and self.kernels.any_measured):
            return self._blank()
        return self.measured_time / self.expected_time

    @_result
    def measured_time(self) -> Floats:
        """The measured times that can be divided by."""
        k = self.kernels
        return np.where((k.measured_time > 0) & ~k.invalid & (self.status != Status.IDLE), k.measured_time, np.nan)

    @_result
    def achieved(self) -> Floats:
        """Measured FLOP/s."""
        k = self.kernels
        rate = np.where(k.collective, np.fmax(k.flops, 0.0), k.flops) / self.measured_time
        return np.where(np.isnan(rate) & ~k.invalid & (self.status != Status.IDLE), k.performance, rate)

    @_result
    def achieved_bandwidth(self) -> Floats:
        """Measured bytes per second, to and from memory."""
        return self.kernels.bytes.get(MEMORY, self._blank()) / self.measured_time

    @_result
    def total_measured(self) -> Floats:
        """Measured time of all launches."""
        return np.where(self.kernels.invalid, np.nan, self.kernels.measured_time) * self.kernels.launches

    @_result
    def measured_share(self) -> Floats:
        share: Floats = self.total_measured / np.nansum(self.total_measured)
        return share

    @_result
    def share_of_roof(self) -> Floats:
        """Above 1 where a measurement beats its roof; it is never clamped."""
        if not self.measured_here:
            return self._blank()
        share = self.time / self.measured_time
        return np.where(np.isnan(share) & (self.attainable > 0), self.achieved / self.attainable, share)

    @_result
    def headroom(self) -> Floats:
        """Over all launches, the most time that tuning could win."""
        return self.kernels.launches * (self.measured_time - self.time) if self.measured_here else self._blank()

    @cached_property
    def above_roof(self) -> Mask:
        return self.share_of_roof > 1 + 1e-9


def evaluate(kernels: Kernels, machine: Machine, precision: str | None = None) -> Results:
    """Put `kernels` on `machine`. Rows with no precision of their own take `precision`, or the machine's usual one."""
    found = machine.usual_precision if precision is None else known_precision(precision)
    return Results(kernels, machine, found)
