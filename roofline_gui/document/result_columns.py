"""The computed columns of the Kernels sheet, each declared once for the table, the exports, the JSON and the help."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roofline_gui.core.display import INFINITY
from roofline_gui.core.expected import PARTS, PROFILE_NAMES, profiles_asked
from roofline_gui.core.kinds import PROFILES, profile_used
from roofline_gui.core.machine import MEMORY, is_link, role_title
from roofline_gui.core.roofline import INVALID, Results, Status
from roofline_gui.core.units import FLOP_B, GB, GB_S, GFLOP, MS, NUMBER, PERCENT, TFLOP_S, Unit
from roofline_gui.document import expected_formulas as likely
from roofline_gui.document import row_formulas as excel
from roofline_gui.document.cells import Spec, Style, Use
from roofline_gui.document.expected_rows import place_of
from roofline_gui.document.row_formulas import Row, choose

RESULT = "result."
"""Before its own key, a computed column's key on the sheet."""
MEASURED_SUM = "workload_measured"


@dataclass(frozen=True)
class ResultColumn:
    key: str
    title: str
    unit: Unit | None
    help: str
    compute: Callable[[Results], NDArray[Any]]
    """Text, or numbers in base units with NaN for blank."""
    formula: Callable[[Row], str]
    """The same as an Excel formula in the column's unit, without its `=`."""
    style: Style = Style.FIXED
    working: bool = False
    """A step on the way, hidden until asked for."""
    infinity: str = INFINITY
    """The text for an infinite value, which a workbook cannot hold."""

    @property
    def spec(self) -> Spec:
        return Spec(Use.RESULT, self.title, self.unit, Style.PERCENT if self.unit is PERCENT else self.style, self.help)

    @np.errstate(all="ignore")
    def cells(self, results: Results, rows: NDArray[np.intp] | slice = slice(None)) -> NDArray[np.object_]:
        """The values as the sheet has them: in its unit, and as text where they are blank or infinite."""
        column = self.compute(results)[rows]
        if self.unit is None:
            return column
        cells: NDArray[np.object_] = (column / self.unit.scale).astype(object)
        cells[np.isnan(column)] = ""
        cells[np.isinf(column)] = self.infinity
        return cells


def _where_number(cell: str, result: str) -> str:
    return choose((f"ISNUMBER({cell})", result))


def _if_expects(formula: Callable[[Row], str]) -> Callable[[Row], str]:
    return lambda row: formula(row) if row.expects else '""'


MAIN = (
    ResultColumn(
        "verdict",
        "Verdict",
        None,
        "What limits the kernel: the slowest of compute, a memory or link, and the launch. Compute wins a tie.",
        lambda results: results.verdict,
        excel.verdict,
        Style.VERDICT,
    ),
    ResultColumn(
        "intensity",
        "Intensity",
        FLOP_B,
        "FLOPs for each byte of memory traffic. A kernel with none uses the bytes on its slowest cache or link.",
        lambda results: results.intensity,
        excel.intensity,
    ),
    ResultColumn(
        "attainable",
        "Attainable",
        TFLOP_S,
        "The highest speed that the roofs allow: the FLOPs divided by the best-case time.",
        lambda results: results.attainable,
        lambda r: choose((f"N({r['longest']})>0", f"{r['work']}/{r['longest']}")),
    ),
    ResultColumn(
        "time",
        "Best case",
        MS,
        "The time of one launch at best: the longest of FLOPs ÷ peak, bytes ÷ bandwidth, and the launch latency.",
        lambda results: results.time,
        lambda r: excel.timed(r, r["longest"]),
    ),
    ResultColumn(
        "expected_time",
        "Expected",
        MS,
        "The likely time for one launch, from the machine's figures for the row's kind. Blank until it has some.",
        lambda results: results.expected_time,
        _if_expects(likely.one_launch),
    ),
    ResultColumn(
        "total_time",
        "All launches",
        MS,
        "The best-case time of all the kernel's launches together.",
        lambda results: results.total_time,
        lambda r: _where_number(r["time"], f"{r['time']}*{r.launches}"),
    ),
    ResultColumn(
        "share_of_time",
        "Share of time",
        PERCENT,
        "This row's part of the sum of all best-case times.",
        lambda results: results.share_of_time,
        lambda r: excel.quotient(r["total_time"], r.time_sum),
    ),
    ResultColumn(
        "share_of_peak",
        "Share of peak",
        PERCENT,
        "The attainable speed as a share of the peak for the kernel's precision.",
        lambda results: results.share_of_peak,
        lambda r: excel.quotient(r["attainable"], r["peak"]),
    ),
    ResultColumn(
        "achieved",
        "Achieved",
        TFLOP_S,
        "The measured speed: the FLOPs divided by the measured time.",
        lambda results: results.achieved,
        excel.achieved,
    ),
    ResultColumn(
        "share_of_roof",
        "Share of roof",
        PERCENT,
        "How close the measured speed is to the roof. Blank if it was measured on another machine.",
        lambda results: results.share_of_roof,
        excel.share_of_roof,
    ),
    ResultColumn(
        "measured_over_expected",
        "Measured / expected",
        NUMBER,
        "Near 1, the kernel is as fast as is usual for its kind and size. Well above 1, it is slow, not just small.",
        lambda results: results.measured_over_expected,
        _if_expects(likely.measured_over_expected),
    ),
    ResultColumn(
        "headroom",
        "Headroom",
        MS,
        "The most time that tuning could save over all launches, if the FLOPs and bytes stay the same.",
        lambda results: results.headroom,
        lambda r: excel.against_measurement(r, f"{r.launches}*({r.cell('time')}-{r['time']})"),
    ),
    ResultColumn(
        "no_overlap_time",
        "No overlap",
        MS,
        "The time of one launch if computing and moving data never overlap. A well-tuned kernel is faster.",
        lambda results: results.no_overlap_time,
        lambda r: excel.timed(r, f"SUM({r.times(['compute', *r.roles])},{r.machine('latency')})"),
    ),
    ResultColumn(
        "total_measured",
        "All measured",
        MS,
        "The measured time of all the kernel's launches together.",
        lambda results: results.total_measured,
        lambda r: choose(
            (f'AND({r["given"]}<>"{INVALID}",ISNUMBER({r.cell("time")}))', f"{r.cell('time')}*{r.launches}")
        ),
    ),
    ResultColumn(
        "measured_share",
        "Measured share",
        PERCENT,
        "This row's part of the sum of all measured times.",
        lambda results: results.measured_share,
        lambda r: _where_number(
            r["total_measured"], f'IF(N({MEASURED_SUM})>0,{r["total_measured"]}/{MEASURED_SUM},"")'
        ),
    ),
    ResultColumn(
        "achieved_bandwidth",
        "Achieved bandwidth",
        GB_S,
        "The bytes to and from memory, divided by the measured time.",
        lambda results: results.achieved_bandwidth,
        excel.achieved_bandwidth,
    ),
)


def _step(
    key: str,
    title: str,
    unit: Unit | None,
    help: str,
    compute: Callable[[Results], NDArray[Any]],
    formula: Callable[[Row], str],
) -> ResultColumn:
    infinity = excel.NO_ROOF if unit is MS else INFINITY
    return ResultColumn(key, title, unit, help, compute, formula, Style.SIGNIFICANT, working=True, infinity=infinity)


def _of_role(columns: dict[str, NDArray[Any]], role: str, results: Results) -> NDArray[Any]:
    return columns[role] if role in columns else np.full(len(results), np.nan)


def _tier_steps(role: str) -> Iterator[ResultColumn]:
    title = role_title(role)
    yield _step(
        f"traffic.{role}",
        f"{title} traffic",
        GB,
        "The bytes that count on this tier, with collectives split and the machine's factor applied.",
        lambda results: _of_role(results.traffic, role, results),
        lambda r: excel.traffic(r, role),
    )
    yield _step(
        f"time.{role}",
        f"{title} time",
        MS,
        "The bytes on this tier divided by its bandwidth.",
        lambda results: _of_role(results.times, role, results),
        lambda r: excel.tier_time(r, role),
    )
    if role != MEMORY:
        yield _step(
            f"intensity.{role}",
            f"{title} intensity",
            FLOP_B,
            "FLOPs for each byte on this tier.",
            lambda results: results.intensity_on(role),
            lambda r: excel.quotient(r["work"], r[f"traffic.{role}"]),
        )


def _total_step(
    key: str, title: str, unit: Unit, source: str, compute: Callable[[Results], NDArray[Any]]
) -> ResultColumn:
    return _step(
        key,
        title,
        unit,
        "The total over all launches, for kernels that have a best-case time.",
        lambda results: np.where(results.time > 0, np.fmax(compute(results), 0.0) * results.kernels.launches, np.nan),
        lambda r: choose((f"N({r['time']})>0", f"N({r[source]})*{r.launches}")),
    )


def _profiles(results: Results) -> NDArray[np.object_]:
    titles = np.array([*PROFILES.values(), "", ""], object)
    return np.where(results.time > 0, titles[profiles_asked(results)], np.array("", object))


def _places(results: Results) -> NDArray[np.float64]:
    used = [profile_used(results.machine.expected, name) for name in PROFILE_NAMES]
    places = np.array([*(place_of(name) if name else np.nan for name in used), np.nan, np.nan], float)
    return np.where(results.expected_time > 0, places[profiles_asked(results)], np.nan)


def _expected_step(key: str, title: str, help: str, part: str, formula: Callable[[Row], str]) -> ResultColumn:
    return _step(key, title, MS, help, lambda results: results.expected_sums[part], _if_expects(formula))


_EXPECTED_STEPS = (
    _step(
        "profile",
        "Profile",
        None,
        "The set of expected-time figures for this kernel's kind and precision.",
        _profiles,
        likely.profile,
    ),
    _step(
        "place",
        "Figures from",
        NUMBER,
        "Where the figures that it uses start on the Machines sheet.",
        _places,
        _if_expects(likely.place),
    ),
    *(
        _expected_step(
            f"expected_{part}", f"Expected: {part}", "This part of the expected time, over all launches.", part, formula
        )
        for part, formula in zip(PARTS, (likely.compute, likely.memory, likely.links, likely.launch), strict=True)
    ),
    _step(
        "total_expected",
        "All expected",
        MS,
        "The expected time of all launches: the sum of the four parts.",
        lambda results: results.expected_total_time,
        _if_expects(likely.all_launches),
    ),
    _expected_step(
        "expected_hidden", "Expected: hidden", "Link time that is hidden behind other kernels.", "hidden", likely.hidden
    ),
    _expected_step(
        "expected_error",
        "Expected: error",
        "The expected time of all launches, multiplied by its error.",
        "error",
        likely.error,
    ),
)
EXPECTED_STEPS = frozenset(step.key for step in _EXPECTED_STEPS)


def _working(inputs: Sequence[str]) -> Iterator[ResultColumn]:
    roles = excel.roles_of(inputs)
    words = np.array([excel.GIVEN_WORDS[status] for status in Status], object)
    yield _step(
        "given",
        "Given",
        None,
        "Which inputs the row has, and whether they are valid.",
        lambda res: words[res.given],
        excel.given,
    )
    work_help = "The FLOPs that count; 1 GFLOP stands in where only an intensity is given."
    yield _step("work", "Work used", GFLOP, work_help, lambda results: results.work, excel.work)
    yield _step(
        "peak",
        "Peak used",
        TFLOP_S,
        "The peak that applies to this kernel, after any stand-in precision and sustained share.",
        lambda results: np.where(np.isnan(results.work), np.nan, results.peak),
        excel.peak,
    )
    yield _step(
        "time.compute",
        "Compute time",
        MS,
        "The FLOPs divided by the peak that applies.",
        lambda results: results.times["compute"],
        lambda r: excel.needed(r["work"], r["peak"]),
    )
    if "operation" in inputs:
        yield _step(
            "members",
            "In one domain",
            NUMBER,
            "How many of a collective's devices share a scale-up domain.",
            lambda results: np.where(results.given == Status.COUNTS, results.members, np.nan),
            excel.members,
        )
        yield _step(
            "link_share",
            "Share of the links",
            NUMBER,
            "The part of the scale-up bandwidth that reaches a collective's group: less than 1 on a mesh or a torus.",
            lambda results: np.where(np.isnan(results.work), np.nan, results.link_share),
            excel.link_share,
        )
    for role in roles:
        yield from _tier_steps(role)
    yield _step(
        "longest",
        "Longest",
        MS,
        "The longest of the times above, which sets the best case.",
        lambda results: results.longest,
        excel.longest,
    )
    if links := [role for role in roles if is_link(role)]:
        local = ["compute", *(role for role in roles if role not in links)]
        yield _step(
            "local_time",
            "Off the links",
            MS,
            "The best-case time of all launches, leaving out the links.",
            lambda results: results.local_time,
            lambda r: excel.timed(r, f"MAX({r.times(local)},{r.machine('latency')})*{r.launches}"),
        )
        yield _step(
            "link_time",
            "On the links",
            MS,
            "The time of all launches on their slowest link.",
            lambda results: results.link_time,
            lambda r: excel.timed(r, f"MAX({r.times(links)},0)*{r.launches}"),
        )
    yield _total_step("total_flops", "All work", GFLOP, "work", lambda results: results.work)
    yield _total_step("total_bytes", "All data", GB, "traffic.memory", lambda results: results.traffic[MEMORY])


@lru_cache(maxsize=64)
def result_columns(inputs: tuple[str, ...]) -> dict[str, ResultColumn]:
    """The computed columns of a table with these input columns, by their keys on the sheet."""
    return {RESULT + column.key: column for column in (*MAIN, *_working(inputs), *_EXPECTED_STEPS)}
