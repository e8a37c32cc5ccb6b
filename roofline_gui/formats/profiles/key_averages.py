"""The table that PyTorch prints for `key_averages()`.

It lists the same GPU time up to three times: under a kernel, its operator and an annotation around that.
"""

import math
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from roofline_gui.core.display import counted, format_quantity, percent
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import PREFIXES, Kind
from roofline_gui.formats.imported import Imported, ReadOptions, Report
from roofline_gui.formats.profiles import printed
from roofline_gui.formats.profiles.kernel_names import API_CALL, kind_by_name
from roofline_gui.formats.profiles.printed import PrintedTable
from roofline_gui.formats.profiles.recipes import only_times
from roofline_gui.formats.profiles.rows import Row, measured_on
from roofline_gui.formats.profiles.signs import KEY_AVERAGES_HEADER
from roofline_gui.formats.profiles.source import lines

_TRACE = 'torch.profiler.profile(record_shapes=True), and open what its export_chrome_trace("trace.json") writes'
_ANNOTATION = re.compile(r"ProfilerStep|Optimizer\.|nccl:|## |.*\.forward$|Torch-Compiled|FSDP::|execute_context_")
_OVERHEAD = re.compile(
    r"Activity Buffer Request|Command Buffer Full|Unrecognized|.*(?:Module|Function) Loading|Buffer Flush"
    rf"|{API_CALL}"
)
"""The profiler's own events and the driver's calls, to which it can attribute a kernel a second time."""
_OPERATOR = re.compile(r"\w+::\w+|autograd::.*|\w+Backward\d*")
"""Tells an operator from a kernel where the table has no times on the CPU."""
_ROUNDING = 0.02


class _Event(NamedTuple):
    name: str
    shapes: str
    calls: float
    on_host: bool
    own: float
    """Seconds over all calls, on the device where the table has one, without those of the operators that it called."""
    whole: float
    flops: float


def _title_of_calls(table: PrintedTable) -> str | None:
    return next((title for title in table.titles if title.endswith(" of calls")), None)


def _events(table: PrintedTable, device: str) -> list[_Event]:
    prefix = next(filter(None, (re.fullmatch("total ([kmgtp]?)flops", title) for title in table.titles)), None)
    scale = PREFIXES[prefix[1].upper().replace("K", "k")] if prefix else math.nan
    decimal = "," if any(re.search(r",\d\d%", cells.get("self cpu %", "")) for _, cells in table.rows) else "."
    counts, events = _title_of_calls(table), []
    for at, cells in table.rows:
        host, own, whole = (
            printed.seconds(cells.get(title, ""), decimal=decimal)
            for title in ("cpu total" if "cpu total" in cells else "self cpu", f"self {device}", f"{device} total")
        )
        calls = printed.number(cells.get(counts, "")) if counts else 1.0
        flops = printed.number(cells.get(prefix[0], ""), decimal) * scale if prefix else math.nan
        if prefix and math.isnan(flops):  # With stacks, PyTorch swaps these two cells.
            flops = printed.number(cells.get("source location", ""), decimal) * scale
        if not (cells.get("name") and calls >= 1 and own >= 0):
            table.unread.append(at)
        else:
            on_host = bool(_OPERATOR.fullmatch(cells["name"])) if math.isnan(host) else host > 0
            events.append(_Event(cells["name"], cells.get("input shapes", ""), calls, on_host, own, whole, flops))
    return events


def _total(events: list[_Event]) -> float:
    return sum(event.own for event in events)


def _each_time_once(events: list[_Event], stated: float) -> tuple[list[_Event], str]:
    """The operators or the kernels, whichever tell more, and the word for them. `stated` is the table's own total."""
    on_host = defaultdict[str, set[float]](set)
    for event in events:
        if event.on_host:
            on_host[event.name].add(event.own)
    operators = [each for each in events if each.on_host and each.own > 0 and not _OVERHEAD.fullmatch(each.name)]
    # An annotation has a namesake on the host. So has a compiled kernel, but with the same time.
    kernels = [
        each
        for each in events
        if not (each.on_host or _ANNOTATION.match(each.name) or each.own > stated * (1 + _ROUNDING))
        and each.own > 0
        and (each.name not in on_host or each.own in on_host[each.name])
    ]

    def merit(some: list[_Event]) -> float:
        return -_total(some) if _total(some) > stated * (1 + _ROUNDING) else _total(some)

    tells_more = any(each.flops > 0 or len(each.shapes) > 2 for each in operators)
    if operators and merit(operators) >= merit(kernels) * (0.8 if tells_more else 1 - _ROUNDING):
        return operators, "operator"
    return kernels, "kernel"


def _row(event: _Event) -> Row:
    return {
        "name": f"{event.name} {event.shapes}" if len(event.shapes) > 2 else event.name,
        "flops": event.flops / event.calls if _does_its_work(event) else None,
        "time": event.own / event.calls,
        "count": event.calls,
        "kind": "gemm" if re.fullmatch(r"aten::(?:add|b|baddb)?mm", event.name) else kind_by_name(event.name),
    }


def _does_its_work(event: _Event) -> bool:
    """A convolution's FLOPs are listed under an operator that only calls another."""
    return event.flops > 0 and not event.own < event.whole / 2


def read(path: Path, options: ReadOptions) -> Imported:
    tables = [
        t for t in printed.tables_in(lines(path, options.progress), re.compile(KEY_AVERAGES_HEADER).search) if t.rows
    ]
    if not tables:
        raise RooflineError("it has the header of PyTorch's key_averages() table, but none of its rows.")
    report = Report()
    table = printed.chosen_table(tables, options.sheet, report)
    devices = [match[1] for title in table.titles if (match := re.fullmatch(r"(\w+) time avg", title))]
    devices += [each for each in ("cuda", "xpu") if f"self {each}" in table.titles]
    device = devices[-1] if devices else "cpu"
    if device == "cpu" and "self cpu total" in table.titles:
        table.rows = [(at, cells | {"self cpu": cells.get("self cpu total", "")}) for at, cells in table.rows]
    elif f"self {device}" not in table.titles:
        raise RooflineError(
            f"line {table.line}: the table has no column Self {device.upper()}, and its totals hold one another. "
            f"Record it with {_TRACE}."
        )
    footer = re.search(rf"self {device} time total: *(\S+?s)", "\n".join(table.after), re.I)
    stated, events = printed.seconds(footer[1]) if footer else math.nan, _events(table, device)
    chosen, word = (
        ([e for e in events if e.own > 0], "operator") if device == "cpu" else _each_time_once(events, stated)
    )
    if not chosen:
        raise RooflineError(f"line {table.line}: no row of the table has any time under Self {device.upper()}.")
    where = "CPU" if device == "cpu" else "GPU"
    report.read.append(
        f"PyTorch's key_averages(): {counted(len(chosen), word)}, each with its own time on the {where}."
    )
    if device != "cpu" and sum(event.own > 0 for event in events) > len(chosen):
        report.read.append("The other rows list the same time again, and are left out.")
    rows = [_row(event) for event in chosen]
    report.skipped.insert(0, only_times(_TRACE, "byte counts" if any(row["flops"] for row in rows) else "work or data"))
    if stated > 0 and abs((share := _total(chosen) / stated) - 1) > _ROUNDING:
        cause = "Print it with row_limit=-1 for the rest." if share < 1 else "Some may be annotations around others."
        total = format_quantity(stated, Kind.TIME)
        report.skipped.append(f"The rows add up to {percent(share)} of the table's own total, {total}. {cause}")
    if not _title_of_calls(table):
        report.assumed.append("The table has no column of calls, so each row's time is that of all its calls.")
    if any(row["flops"] for row in rows):
        report.assumed.append("The table does not give the types, so its FLOPs take the document's precision.")
    printed.report_unread(table.unread, report)
    return replace(measured_on(rows, report, None, f"The table does not name its {where}."), is_summary=True)
