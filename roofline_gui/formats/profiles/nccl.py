"""Logs of nccl-tests and rccl-tests, as a collective's row for each message size."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError, check_size
from roofline_gui.formats.imported import Imported, ReadOptions, Report
from roofline_gui.formats.presets import match_device
from roofline_gui.formats.profiles.rows import Row, chosen_device, listed, measured_on
from roofline_gui.formats.profiles.source import lines


class _Test(NamedTuple):
    name: str
    operation: str
    """The model's operation that puts the same bytes on the busiest link."""
    factor: Callable[[int], float]
    """Bus bandwidth over algorithm bandwidth, for n ranks."""
    reduces: bool = False
    rooted: bool = False


def _share(n: int) -> float:
    return (n - 1) / n


_TESTS = {
    "allreduce": _Test("all-reduce", "all-reduce", lambda n: 2 * _share(n), reduces=True),
    "allgather": _Test("all-gather", "all-gather", _share),
    "reducescatter": _Test("reduce-scatter", "reduce-scatter", _share, reduces=True),
    "alltoall": _Test("all-to-all", "all-to-all", _share),
    "gather": _Test("gather", "all-to-all", _share, rooted=True),
    "scatter": _Test("scatter", "all-to-all", _share, rooted=True),
    "broadcast": _Test("broadcast", "broadcast", lambda n: 1, rooted=True),
    "reduce": _Test("reduce", "broadcast", lambda n: 1, reduces=True, rooted=True),
    "sendrecv": _Test("send", "send", lambda n: 1),
}
_ALIASES = {"hypercube": "allgather", "alltoallv": "alltoall"}

_LAUNCHER = re.compile(r"\[\d+,\d+\]<std\w+>:|\s*\d+: |\d{4}-\d\d-\d\dT\S+ |\x1b\[[\d;]*m")
"""What mpirun, srun or a log collector puts before each line."""
_DEBUG = re.compile(r"(?:\[\d{4}-[^]]*\] )?[A-Za-z][\w.-]*:\d+:\d+ \[\d+\] (?:\S+ )?NCCL ")
_RANK = re.compile(r"#\s*Rank\s+(\d{1,7})\s+(?:Group\s+(\d+)\s+)?Pid\s+\d+\s+on\s+(\S+)\s+device\s+\d+\s+\[.*?\](.*)")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\S*")
_ROW = re.compile(r"\s*\d{1,19}\s+\d+\s+[a-z]")


class _Result(NamedTuple):
    size: int
    type: str
    redop: str | None
    """None where the log has no such column."""
    root: str | None
    microseconds: float
    algbw: float
    busbw: float
    in_place: float
    wrong: bool


@dataclass
class _Run:
    line: int
    program: str = ""
    header: list[str] = field(default_factory=list)
    ranks: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The group and the host of each."""
    results: list[_Result] = field(default_factory=list)


def _number(text: str) -> float:
    try:
        return float(text) if 0 <= float(text) < math.inf else math.nan
    except ValueError:
        return math.nan


def _result(header: list[str], cells: list[str], share: float) -> _Result | None:
    """`share` is the part of the size that algbw counts."""
    if len(cells) == len(header) - 1 and "redop" in header and not cells[header.index("redop")].isalpha():
        cells.insert(header.index("redop"), "")
    first = header.index("algbw") - 1
    if len(cells) != len(header):
        return None
    lead = dict(zip(header[:first], cells, strict=False))
    times = [_number(cells[index - 1]) for index, title in enumerate(header) if title == "algbw"]
    size, algbw, busbw = int(cells[0]), _number(cells[first + 1]), _number(cells[first + 2])
    # A line that other output has broken into does not add up.
    if not (times[0] > 0 and busbw >= 0 and abs(share * size / times[0] / 1e3 - algbw) <= 0.011 + 0.06 * algbw):
        return None
    wrong = any(_number(cell) > 0 for title, cell in zip(header, cells, strict=True) if title == "#wrong")
    in_place = times[1] if len(times) > 1 else math.nan
    return _Result(size, cells[2], lead.get("redop"), lead.get("root"), times[0], algbw, busbw, in_place, wrong)


def _row(run: _Run, line: str) -> _Result | None:
    """The hypercube test's algbw leaves out the part that a rank already has. That also names it in an old log."""
    if (result := _result(run.header, line.split(), 1.0)) or not run.ranks:
        return result
    result = _result(run.header, line.split(), _share(len(_members(run))))
    if result is None or result.algbw != result.busbw or (run.program and "hypercube" not in run.program.lower()):
        return None
    run.program = run.program or "hypercube_perf"
    return result


def _whole_lines(numbered: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Without NCCL's debug output, which can land in the middle of a row."""
    begun = ""
    for number, whole in numbered:
        line = whole[:600]
        line = line[prefix.end() :] if (prefix := _LAUNCHER.match(line)) else line
        if " NCCL " in line and (debug := _DEBUG.search(line)):
            begun = f"{begun} {line[: debug.start()]}"[:600].rstrip()
        elif line.strip():
            if begun and (_ROW.match(line) or "#" in line):
                yield number - 1, begun
                begun = ""
            yield number, f"{begun} {line}".strip()
            begun = ""
    if begun:
        yield number, begun


def _runs(numbered: Iterable[tuple[int, str]], devices: Counter[str], unread: list[int]) -> list[_Run]:
    runs, rows = [_Run(1)], 0
    for number, line in _whole_lines(numbered):
        run, words = runs[-1], line.lstrip("# ").split()
        if _ROW.match(line):
            if run.header and (result := _row(run, _TIMESTAMP.sub("", line))):
                run.results.append(result)
                check_size(rows := rows + 1)
            elif run.header:
                unread.append(number)
        elif line.startswith("#"):
            named, rank = "Collective test starting:" in line, _RANK.match(line)
            is_header = words[:2] == ["size", "count"] and "algbw busbw" in " ".join(words[4:])
            if named or (words[:1] == ["nThread"] and (run.ranks or run.header)) or (rank and run.header):
                runs[-1:] = [run, _Run(number)] if run.results else [_Run(number)]
            elif is_header and run.results:
                runs.append(_Run(number, ranks=run.ranks))
            if named:
                runs[-1].program = re.split(r"[/\\]", words[-1])[-1]
            elif is_header and {"algbw", "busbw"} <= set(words) and words.index("algbw") >= 4:
                runs[-1].header = [word for word in words if word != "timestamp"]
            elif rank:
                runs[-1].ranks[int(rank[1])] = rank[2], rank[3]
                devices.update(filter(None, [rank[4].strip()]))
    return [run for run in runs if run.results]


def _members(run: _Run) -> list[int]:
    """The ranks in the first group. A split run measures several alike at once."""
    if not run.ranks:
        return []
    group = run.ranks[min(run.ranks)][0]
    members = sorted(rank for rank, (other, _) in run.ranks.items() if other == group)
    return list(range(members[-1] + 1)) if len(members) == len(run.ranks) else members


def _identify(run: _Run, report: Report) -> tuple[_Test, int]:
    """The test and its number of ranks: as named, or from the ratio of the two bandwidths and the other columns."""
    key = re.sub(r"_perf.*|_", "", run.program.lower())
    named, devices = _TESTS.get(_ALIASES.get(key, key)), len(_members(run))
    if named and devices:
        return named, devices
    best = max(run.results, key=lambda result: result.algbw)
    where = f"the run from line {run.line}"

    def fits(test: _Test, n: int) -> bool:
        return abs(test.factor(n) * best.algbw - best.busbw) <= (0.016 if best.busbw < 1000 else 0.16)

    sizes = [devices] if devices else range(2, 4097)
    found = [(test, n) for test in ([named] if named else _TESTS.values()) for n in sizes if fits(test, n)]
    if not devices and len({n for _, n in found}) != 1:
        raise RooflineError(f"{where} has no '# Rank' lines to give its number of devices. Open the whole log.")
    if not found:
        raise RooflineError(
            f"{where} is of no known collective: busbw {best.busbw:g} and algbw {best.algbw:g} fit none on {devices} "
            "ranks. If it is one, put a line such as '# Collective test starting: all_reduce_perf' before it."
        )
    reduces, rooted = best.redop not in (None, "", "none"), not (best.root or "-").startswith("-")
    # Newer logs give sendrecv the operator "sum", though it adds nothing.
    by_columns = [
        (test, n) for test, n in found if test.rooted == rooted and (test.reduces == reduces or test.name == "send")
    ]
    if best.redop == "":
        by_columns = [(test, n) for test, n in by_columns if test.name == "all-to-all"] or by_columns
    (test, n), *others = by_columns or found
    ratio = f"the ratio of busbw to algbw ({best.busbw / best.algbw:.3f})" if best.algbw else "its bandwidths"
    if named:
        report.derived.append(f"The log lists no ranks for {where}. They are {n}, going by {ratio}.")
    elif others:
        report.assumed.append(
            f"The log does not name the operation of {where}. With {counted(n, 'rank')}, {ratio} and its columns fit "
            f"{listed((t.name for t, _ in [(test, n), *others]), 'or')}. It is read as {test.name}: "
            "if that is wrong, change the Collective column."
        )
    else:
        report.derived.append(
            f"The log does not name the operation of {where}. With {counted(n, 'rank')}, {ratio} and its columns "
            f"make it {test.name}."
        )
    return test, n


def _stride(run: _Run, domain: float | None, report: Report) -> float | None:
    """The stride that leaves as many of the group in a scale-up domain as shared a host."""
    members = _members(run)
    hosts = Counter(run.ranks[rank][1] for rank in members if rank in run.ranks)
    apart = members[1] - members[0] if len(members) > 1 else 1
    together = max(hosts.values(), default=1)
    # A domain of more than 16 devices spans hosts, so the log does not show its edges.
    if len(hosts) < 2 or (domain and (domain > 16 or together == min(len(members), max(1, domain // apart)))):
        return apart if apart > 1 else None
    placed = f"The run from line {run.line} has {counted(together, 'rank')} on each of {len(hosts)} hosts."
    if domain and together < domain and domain // (domain // together) == together:
        report.derived.append(f"{placed} A stride of {domain // together:g} puts that many in a scale-up domain.")
        return domain // together
    report.assumed.append(f"{placed} Its roof holds only if the machine's scale-up domain takes in that many.")
    return apart if apart > 1 else None


def _size_words(size: int) -> str:
    power = min(4, max(0, (size + size // 1000).bit_length() - 1) // 10)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def _rows(run: _Run, group: str, test: _Test, devices: int, stride: float | None) -> Iterator[Row]:
    varied = len({(result.type, result.redop) for result in run.results}) > 1
    notes = [f"Its busiest link carries what that of {test.operation} does."] * (test.name != test.operation)
    for result in run.results:
        kind = f" {result.type} {result.redop or ''}".removesuffix(" none").rstrip() if varied else ""
        yield {
            "name": f"{test.name} {_size_words(result.size)}{kind}",
            "time": result.microseconds / 1e6,
            "operation": test.operation,
            "payload": result.size,
            "devices": devices,
            "stride": stride,
            "group": group,
            "note": " ".join(notes + ["The test found wrong values in its result."] * result.wrong),
            "own.algbw (GB/s)": result.algbw,
            "own.busbw (GB/s)": result.busbw,
            "own.In place (ms)": result.in_place / 1e3,
        }


def read(path: Path, options: ReadOptions) -> Imported:
    report, devices, unread = Report(), Counter[str](), list[int]()
    runs = _runs(lines(path, options.progress), devices, unread)
    if not runs:
        cause = f"its rows, from line {unread[0]}, do not fit its header" if unread else "the test printed no result"
        raise RooflineError(f"it is a log of nccl-tests, but {cause}.")
    device = chosen_device(devices, report)
    preset = match_device(device) if device else None
    rows, groups = list[Row](), Counter[str]()
    for run in runs:
        test, ranks = _identify(run, report)
        group = run.program or test.name
        groups[group] += 1
        group += f" (run {groups[group]})" * (groups[group] > 1)
        rows += _rows(run, group, test, ranks, _stride(run, preset.domain if preset else None, report))
    report.read.append(f"nccl-tests log: {counted(len(rows), 'row')} from {counted(len(runs), 'run')}.")
    report.read.append("Where the log has in-place and out-of-place times, the out-of-place ones are used.")
    if wrong := sum(result.wrong for run in runs for result in run.results):
        report.assumed.append(f"The test found wrong values in {counted(wrong, 'row')}. Their times are kept.")
    if unread:
        report.skipped.append(f"Left out {counted(len(unread), 'broken row')}, the first on line {unread[0]}.")
    return measured_on(rows, report, device, "The log names no device.")
