"""What a hardware profiler counted in each launch, and like launches as one row."""

import math
from collections import deque
from dataclasses import dataclass, field

from roofline_gui.analysis.advice.occupancy import OCCUPANCY, POSSIBLE_OCCUPANCY, STALLS
from roofline_gui.core.display import counted, listed
from roofline_gui.core.errors import check_size
from roofline_gui.core.precision import PRECISIONS, precision_label
from roofline_gui.formats.imported import Report
from roofline_gui.formats.profiles.kernel_names import kind_by_name
from roofline_gui.formats.profiles.rows import Row

_RATE_TOLERANCE = 0.01
"""FLOPs that come from a rate and a clock, each rounded to two decimals, differ this much for the same work."""
_BYTES_TOLERANCE = 0.05
"""Traffic varies with what the caches held. Past this, launches are taken to have different shapes."""
_STRAY_SHARE = 0.001
"""A difference on one tier that is this small beside the busiest tier's bytes is noise."""
_SHAPES_TRIED = 64
"""How many of the latest rows with its name and grid a launch is compared with, which keeps reading linear."""


@dataclass
class Counts:
    seconds: float
    bytes: dict[str, float]
    flops: dict[tuple[str, bool], float] = field(default_factory=dict)
    """By precision, and whether on the tensor cores. Only what was measured is here."""
    counters: set[str] = field(default_factory=set)
    """The instructions that were counted, and `tensor` if anything measures the tensor cores."""
    exact: bool = True
    """False where a count comes from a rounded rate."""
    tensor_instructions: float = math.nan
    undercounted: str = ""
    note: str = ""
    occupancy: float = math.nan
    """In per cent, as is the next."""
    possible_occupancy: float = math.nan
    stalls: str = ""


@dataclass
class Fold:
    """Launches of one shape, with their figures summed."""

    name: str
    grid: str
    block: str
    first: Counts
    launches: float
    sums: dict[str | tuple[str, bool], float]

    def takes(self, counts: Counts) -> bool:
        first, stray = self.first, _STRAY_SHARE * max(self.first.bytes.values(), default=0)
        tolerance = 0 if first.exact and counts.exact else _RATE_TOLERANCE
        pairs = [(amount, counts.flops[kind]) for kind, amount in first.flops.items()]
        if not math.isnan(first.tensor_instructions):
            pairs.append((first.tensor_instructions, counts.tensor_instructions))
        return all(math.isclose(*pair, rel_tol=tolerance) for pair in pairs) and all(
            math.isclose(amount, counts.bytes[role], rel_tol=_BYTES_TOLERANCE, abs_tol=stray)
            for role, amount in first.bytes.items()
        )

    def row(self, kinds: list[tuple[str, bool]], units: str) -> Row:
        mean = {key: amount / self.launches for key, amount in self.sums.items()}
        by_precision = dict.fromkeys((precision for precision, _ in self.first.flops), 0.0)
        for kind in self.first.flops:
            by_precision[kind[0]] += mean[kind]
        flops = sum(by_precision.values()) if by_precision else None
        precision = max(by_precision, key=by_precision.__getitem__) if flops else None
        notes = [self.first.note]
        if precision == "fp16" and not mean.get(("fp16", True)):
            notes.append(f"Its FP16 work is outside the {units} cores, where a data sheet's FP16 peak is out of reach.")
        return {
            "name": self.name,
            "flops": flops,
            **{f"bytes.{role}": mean[role] for role in self.first.bytes},
            "time": mean["time"],
            "count": self.launches,
            "precision": precision,
            "kind": kind_by_name(self.name),
            "undercounted": self.first.undercounted if by_precision else None,
            "note": " ".join(filter(None, notes)),
            OCCUPANCY: round(mean["occupancy"], 2),
            POSSIBLE_OCCUPANCY: self.first.possible_occupancy,
            STALLS: self.first.stalls,
            **{f"own.{_title(*kind, units)} (GFLOP)": mean.get(kind, math.nan) / 1e9 for kind in kinds},
            "own.Tensor instructions": self.first.tensor_instructions or None,
            "own.Grid": self.grid,
            "own.Block": self.block,
        }


def _title(precision: str, tensor: bool, units: str) -> str:
    return precision_label(precision).removesuffix(" tensor") + f" {units}" * tensor


class Folds:
    def __init__(self, fold: bool) -> None:
        self.folds: list[Fold] = []
        self.counters: set[str] = set()
        self._recent: dict[tuple[object, ...], deque[Fold]] | None = {} if fold else None

    def add(self, name: str, grid: str, block: str, device: str, counts: Counts, launches: float = 1.0) -> None:
        self.counters |= counts.counters
        figures: dict[str | tuple[str, bool], float] = {"time": counts.seconds, "occupancy": counts.occupancy}
        figures.update(counts.flops.items())
        figures.update(counts.bytes.items())
        fold = Fold(name, grid, block, counts, 0.0, dict.fromkeys(figures, 0.0))
        if self._recent is None:
            self.folds.append(fold)
        else:
            blank = math.isnan(counts.seconds), math.isnan(counts.tensor_instructions), not counts.undercounted
            work = tuple(counts.flops.values()) if counts.exact else ()
            like = (name, grid, block, device, tuple(figures), frozenset(counts.counters), blank, work)
            recent = self._recent.setdefault(like, deque(maxlen=_SHAPES_TRIED))
            if same := next((other for other in recent if other.takes(counts)), None):
                fold = same
            else:
                recent.appendleft(fold)
                self.folds.append(fold)
        check_size(len(self.folds))
        fold.launches += launches
        for key, amount in figures.items():
            fold.sums[key] += launches * amount

    def rows(self, units: str) -> list[Row]:
        """`units` is the vendor's word for its tensor cores."""
        for counts in (fold.first for fold in self.folds):
            # A launch with fewer counters than the rest was cut short, or profiled another way.
            if counts.flops and not counts.undercounted and (lacking := self.counters - counts.counters):
                counts.undercounted = f"It lacks counters that other launches have: {listed(sorted(lacking))}."
        kinds = {kind for fold in self.folds for kind in fold.first.flops if fold.sums[kind]}
        split = sorted(kinds, key=lambda kind: (PRECISIONS.index(kind[0]), kind[1]))
        return [fold.row(split, units) for fold in self.folds]

    def report(self, source: str) -> Report:
        report, total = Report(), round(sum(fold.launches for fold in self.folds))
        report.read.append(f"{source}: {total:,} launch{'es' * (total != 1)} in {counted(len(self.folds), 'row')}.")
        if total > len(self.folds):
            report.read.append("Launches with the same name, grid and work share a row, which holds their means.")
        return report
