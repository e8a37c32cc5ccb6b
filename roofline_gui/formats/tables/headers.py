"""What a header says about its column, going by its words alone."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from roofline_gui.core.errors import MAX_COLUMNS
from roofline_gui.core.kinds import find_kind, find_launch
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.precision import find_precision
from roofline_gui.core.units import FLOP_B, GB, GFLOP, MS, NUMBER, TB_S, TFLOP_S, Kind, Unit, parse_unit
from roofline_gui.formats.tables.header_units import Spelling, spelling_of

UNITS = {
    "flops": GFLOP,
    "bytes": GB,
    "time": MS,
    "intensity": FLOP_B,
    "performance": TFLOP_S,
    "bandwidth": TB_S,
    "count": NUMBER,
    "payload": GB,
    "devices": NUMBER,
    "stride": NUMBER,
}
"""The unit that each kind of number is brought to. In these, rate × time = work and bandwidth × time = data."""
WORDED = {"kind": (("kind", "kernel kind", "type", "kernel type"), find_kind), "launch": (("launch",), find_launch)}
"""The inputs that hold one of a few words, each with its titles and what knows those words."""
FIGURES = ("flops", "bytes", "time", "intensity", "performance", "bandwidth")
TIERED = ("bytes", "intensity", "bandwidth")
KIND_OF_UNIT = {UNITS[kind].kind: kind for kind in FIGURES}


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NAMING = {
    "intensity": _set("intensity ai oi intensität"),
    "bandwidth": _set("bandwidth bw bandbreite"),
    "performance": _set("performance perf throughput rate speed leistung"),
    "time": _set("time duration latency runtime elapsed walltime dur zeit dauer laufzeit temps durée"),
    "flops": _set("work arbeit operations compute computation computations"),
    "bytes": _set(
        "traffic data memory mem access accesses accessed moved transferred transfer movement volume daten données"
    ),
}
_ROLES = {
    MEMORY: _set("hbm hbm2 hbm2e hbm3 hbm3e dram ddr ddr4 ddr5 gddr vram ram global gmem"),
    "l1": _set("l1 l1d l1tex"),
    "l2": _set("l2 lts"),
    "l3": _set("l3 llc mall"),
    "host": _set("pcie h2d d2h"),
    "scaleup": _set("nvlink nvswitch xgmi ici scaleup"),
    "scaleout": _set("infiniband ib ethernet roce network scaleout"),
}
_CACHE_WORDS = _ROLES["l1"] | _ROLES["l2"] | _ROLES["l3"]
_OPERANDS = _set(
    "input inputs weight weights activation activations act acts output outputs kv param params "
    "ifmap ofmap filter filters"
)
_PARTS = _OPERANDS | _set(
    "read reads rd load loads loaded fetch fetched write writes written wr store stores stored out h2d d2h"
)
_HELD = _set("usage used footprint resident rss alloc allocation required requirement consumption checkpoint file")
_NOT_BYTES = _set(
    "param params parameters words elements elems floats doubles sectors transactions requests lines instructions"
)
_ACCESSES = _set("accesses loads stores reads writes")
"""With a prefix alone, as in `Loads (M)`, these count something of unknown size."""
_STATISTICS = {"median": 2, "med": 2, "p50": 2, "min": 3, "minimum": 3, "best": 3, "max": 4, "maximum": 4}
_MEANS = _set("mean avg average each")
_TOTALS = _set("total sum tot overall summed aggregate aggregated accumulated")
_RATED = _set("achieved sustained effective attained observed actual reached") | _NAMING["performance"]
_COUNTED = _set("work num number count # amount operations") | _TOTALS
_PREFERRED = _set("kernel gpu cuda device measured")
_NEVER = _set(
    "% pct percent percentage share fraction util utilization utilisation efficiency std stddev stdev dev deviation "
    "var variance err error cv ridge balance peak capacity start end begin stamp timestamp date cumulative speedup "
    "hit miss clock cycles shared smem lds sram register registers spill limit allocated reserved free steps id "
    "p90 p95 p99 diff delta rf roof roofline ceiling attainable bound headroom overlap "
    "log log2 log10 ln normalized normalised relative overhead queue idle warmup"
)
_MODELLED = _set(
    "theoretical theory ideal predicted est estimate estimated expected model modelled modeled sol case spec "
    "projected budget target goal deadline timeout sla slo"
)
_FILLERS = _set(
    "arithmetic arith operational op of the in unit units first value size cache link ex exec execution wall run self "
    "direct ratio and t real"
)
_NAMES = {"name": 0, "kernel": 0, "kernels": 0, "kernelname": 0}
_NAMES |= dict.fromkeys(_set("layer op ops operator operation function label routine loop node module"), 1)
_NAMES |= dict.fromkeys(_set("variant benchmark test case app application workload model description algorithm"), 3)
_GROUPS = _set("group category phase stage family section")
_PRECISIONS = _set("precision dtype datatype prec")
_COUNTS = _set("count calls ncalls launches instances invocations occurrences executions multiplicity")
_LAUNCHES = _COUNTS | _set("iterations iters runs layers")
_KNOWN = frozenset().union(
    *(*_NAMING.values(), *_ROLES.values(), _PARTS, _STATISTICS, _MEANS, _TOTALS, _RATED, _COUNTED, _PREFERRED),
    *(_NEVER, _MODELLED, _FILLERS, _NAMES, _GROUPS, _PRECISIONS, _COUNTS, ["type", "per", "host", "cpu"]),
)
_PLAIN = _KNOWN - _NAMES.keys() - _GROUPS - _NAMING["flops"] - _NAMING["bytes"] - {"type", "host", "cpu"} | {"kernel"}


@dataclass(frozen=True)
class Meaning:
    kind: str = ""
    """A field without its tier, or nothing."""
    unit: Unit | None = None
    role: str = MEMORY
    rank: int = 0
    """Of rivals for one field, the lowest is taken."""
    words: frozenset[str] = frozenset()
    written: str = ""
    """The unit as the header spells it."""
    strange: bool = False
    """Whether it has words that may change its meaning, as in `compile time`."""
    barred: bool = False
    """Whether it is a spread, a share, a limit or the like, whatever its unit."""
    each: bool = False

    @property
    def field(self) -> str:
        return f"{self.kind}.{self.role}" if self.kind in TIERED else self.kind

    @property
    def total(self) -> bool:
        return (bool(self.words & _TOTALS) or ("all" in self.words and bool(self.words & _LAUNCHES))) and not self.each

    @property
    def says_each(self) -> bool:
        return self.each or bool(self.statistic)

    @property
    def timed(self) -> bool:
        """Whether it names a time of any sort, measured or not."""
        return bool(self.words & _NAMING["time"]) or (self.unit is not None and self.unit.kind is Kind.TIME)

    @property
    def footprint(self) -> bool:
        """Whether its bytes are memory that is held, rather than traffic."""
        is_held = bool(self.words & _HELD) or self.words >= {"model", "size"} or self.words >= {"working", "set"}
        return self.kind == "bytes" and is_held

    @property
    def operand(self) -> bool:
        """Whether it says whose bytes they are, such as the weights'."""
        return bool(self.words & _OPERANDS)

    @property
    def part(self) -> bool:
        """Whether it is one part of the traffic, such as the bytes read."""
        return bool(self.words & _PARTS)

    @property
    def statistic(self) -> int:
        return max((_STATISTICS.get(word, 0) for word in self.words), default=0)

    @property
    def either(self) -> bool:
        """Whether it is spelled in a way that people use for counts and for rates alike."""
        return self.kind == "flops" and self.written.lower().endswith("ops")

    @property
    def says_count(self) -> bool:
        return bool(self.words & _COUNTED) or self.each or self.written.endswith("OPs")

    @property
    def precision(self) -> str | None:
        return next(filter(None, map(find_precision, sorted(self.words))), None)

    @property
    def qualifies(self) -> bool:
        """Whether it could stand under another header, to say which part, tier or unit a column is."""
        return bool(self.kind or self.unit or self.barred or (self.words and not self.strange) or self.words == {"s"})

    def as_rate(self) -> "Meaning":
        return replace(self, kind="performance", unit=self.unit and parse_unit(self.unit.symbol + "/s"))


@lru_cache(maxsize=2 * MAX_COLUMNS)
def meaning_of(header: str) -> Meaning:
    """What a column of numbers under `header` is; or, where it can be no such column, what a column of text is."""
    if len(header) > 120 or not re.search(r"[^\W\d_]", header):
        return Meaning()
    spelling = spelling_of(re.sub(r"(?i)\bscale[- ](up|out)", r"scale\1", header), _KNOWN, _NAMING["time"])
    words = frozenset(spelling.words)
    kind = _kind(spelling, words)
    own = _NAMING.get(kind, frozenset()) | (_NAMING["bytes"] if kind in TIERED else set())
    own |= _NAMING["flops"] if kind in ("performance", "intensity") else set()
    own |= _LAUNCHES | {"all"} if "all" in words else set()
    others = [word for word in words - _PLAIN - own if not find_precision(word)]
    barred = spelling.foreign or bool(words & _NEVER) or {"cache", "size"} <= words
    barred |= kind == "time" and words == {"all", "launches"}
    barred |= kind == "bytes" and "size" in words and bool(words & _CACHE_WORDS) and not words & _PARTS
    barred |= kind == "bytes" and bool(words & _NOT_BYTES) and spelling.written.upper() in ("", "B")
    barred |= kind in ("time", "performance", "bandwidth") and bool(words & _MODELLED)
    barred |= kind in ("flops", "bytes", "time") and "ratio" in words
    barred |= kind == "time" and bool(re.search(r"(?i)\d\d+[ _]?(?:iter|runs|reps|calls|launches)", header))
    meaning = Meaning(
        kind,
        _unit(kind, spelling),
        next((role for role, names in _ROLES.items() if words & names), MEMORY),
        words=words,
        written=spelling.written,
        strange=bool(others),
        barred=barred,
        each=spelling.each or bool(words & _MEANS),
    )
    if barred or not kind:
        return replace(meaning, kind="" if barred else _other_kind(words))
    rank = meaning.statistic + len(others) - bool(words & _PREFERRED) + 3 * bool(words & {"cpu", "host"})
    meaning = replace(meaning, rank=rank + (meaning.unit is None))
    return meaning.as_rate() if meaning.either and words & _RATED else meaning


def _kind(spelling: Spelling, words: frozenset[str]) -> str:
    named = next((kind for kind, names in _NAMING.items() if words & names), "")
    if spelling.unit is None:
        if words & _PRECISIONS or "type" in words or words & _COUNTS:
            return ""
        if named == "performance" and words & (_NAMING["bytes"] | _ROLES[MEMORY]):
            return "bandwidth"
        return named or ("bytes" if words & _PARTS and words <= _PARTS | _ROLES[MEMORY] | {"size"} else "")
    kind = KIND_OF_UNIT[spelling.unit.kind]
    if spelling.written.lower() in ("gbs", "mbs") and not named and not words & (_RATED | _ROLES[MEMORY]):
        return ""  # A global or micro batch size.
    if kind in ("flops", "bytes") and named in ("intensity", "time"):
        return named
    return "bandwidth" if kind == "bytes" and named in ("bandwidth", "performance") else kind


def _unit(kind: str, spelling: Spelling) -> Unit | None:
    unit = spelling.unit
    if unit is None:
        if kind == "intensity":
            return FLOP_B
        if kind == "bytes" and _ACCESSES.intersection(spelling.words):
            return None
        return (
            parse_unit(spelling.prefix + UNITS[kind].kind.base)
            if spelling.prefix and kind in ("flops", "bytes")
            else None
        )
    if spelling.rescaled:
        return None
    if kind == "bandwidth" and unit.kind is Kind.BYTES:
        return parse_unit(unit.symbol + "/s")
    if kind and unit.kind is not UNITS[kind].kind:
        return FLOP_B if kind == "intensity" else None
    return unit


def _other_kind(words: frozenset[str]) -> str:
    if words & _COUNTS and words <= _COUNTS | _COUNTED | _set("of call launch kernel name op operation layer repeat"):
        return "count"
    if words & _PRECISIONS or {"data", "type"} <= words:
        return "precision"
    if words & _GROUPS:
        return "group"
    return "name" if words & _NAMES.keys() else ""


def name_rank(header: str) -> int | None:
    """How well a header suits the kernels' names, the lowest being best; None where it does not."""
    words = set(spelling_of(header, _KNOWN, ()).words) - {"#"} or {header.strip().lower()}
    ranks = [_NAMES[word] for word in words if word in _NAMES]
    if not ranks or words & {"size", "shape", "count", "details"} or words & _GROUPS:
        return None
    return min(3, max(ranks) + 2 * len(words - _NAMES.keys()))


def without_roof_words(label: str) -> tuple[str, bool]:
    """A label without the words that make it a machine's limit, and whether it had any."""
    plain = re.sub(r"(?i)peak|theoretical|(?<![a-z])max(?:imum)?(?![a-z])", " ", label)
    return plain, plain != label
