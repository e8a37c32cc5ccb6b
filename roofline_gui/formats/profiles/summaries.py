"""Kernel summaries of Nsight Systems and rocprof, as CSV or as printed. They have times, and no counts."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.imported import Imported, ReadOptions, Report
from roofline_gui.formats.profiles import printed
from roofline_gui.formats.profiles.folding import Counts, Folds
from roofline_gui.formats.profiles.kernel_names import API_CALL
from roofline_gui.formats.profiles.printed import PrintedTable
from roofline_gui.formats.profiles.recipes import NSIGHT_COMPUTE, ROCPROF_COMPUTE, only_times
from roofline_gui.formats.profiles.rocprof_folders import device_name, gpu_beside
from roofline_gui.formats.profiles.rows import chosen_device, measured_on
from roofline_gui.formats.profiles.signs import SUMMARY_HEADER
from roofline_gui.formats.profiles.source import lines

_UNIT = rf" ?\(?(?:{printed.TIME_UNIT})?\)?"
_TITLES = {
    "name": re.compile(r"name|kernel[ _]?name|operation"),
    "count": re.compile(r"instances|kern inst|calls|count"),
    "total": re.compile(rf"(?:total time|totalduration|duration|sum|time(?= \(.?s\))){_UNIT}"),
    "mean": re.compile(rf"(?:k?avg|average|mean){_UNIT}"),
    "share": re.compile(r"time ?\(%\)|percent(?:age)?(?: \(.*)?|pct"),
    "domain": re.compile(r"domain|category"),
    "grid": re.compile(r"gridxyz"),
    "block": re.compile(r"blockxyz"),
}
_KERNELS = re.compile(r"KERNEL_DISPATCH|CUDA_KERNEL|", re.I)
_NO_KERNEL = re.compile(
    rf"{API_CALL}|(?:roctx|nccl)[A-Z]\w+|hsa_\w+|[A-Z_]+_API(?:_\w+)?|KERNEL_DISPATCH|MEMORY_(?:COPY|ALLOC)\w*"
    r"|Copy(?:Host|Device)To(?:Host|Device)|async-copy|\[CUDA mem.*"
)
"""rocprof gives its tables of calls and of copies the same header as that of kernels."""
_EXPORT = (
    "Export the kernels with one of these:\n  nsys stats --report cuda_gpu_kern_sum --format csv report.nsys-rep\n"
    "  rocprofv3 --kernel-trace --stats --output-format csv -- ./your-program, which writes kernel_stats.csv"
)


class _Columns(NamedTuple):
    titles: dict[str, str]
    scales: dict[str, float]

    def cell(self, cells: dict[str, str], key: str) -> str:
        return cells.get(self.titles[key], "") if key in self.titles else ""

    def figures(self, cells: dict[str, str], decimal: str) -> tuple[float, ...]:
        """The launches, their total time and its mean. A trace has one launch in each row."""
        launches = printed.number(self.cell(cells, "count"), decimal) if "count" in self.titles else 1.0
        total, mean = (printed.seconds(self.cell(cells, k), self.scales.get(k, 1), decimal) for k in ("total", "mean"))
        return launches, total if "total" in self.titles else launches * mean, mean


def _columns(table: PrintedTable) -> _Columns:
    found = {key: next(filter(None, map(pattern.fullmatch, table.titles)), None) for key, pattern in _TITLES.items()}
    # The first versions of Nsight Systems name no unit, and write nanoseconds.
    units = {key: match[1] for key in ("total", "mean") if (match := found[key])}
    scales = {key: printed.time_scale("n" if unit is None else unit) for key, unit in units.items()}
    return _Columns({key: match[0] for key, match in found.items() if match}, scales)


def _of_kernels(table: PrintedTable) -> PrintedTable | None:
    columns, titles = _columns(table), table.titles
    has_launches = "count" in columns.titles or "corrid" in titles
    is_copies = columns.titles.get("name") == "operation" and "domain" not in columns.titles
    has_times = "total" in columns.titles or columns.titles.get("mean", "").startswith("kavg")
    if not ("name" in columns.titles and has_times and has_launches) or is_copies:
        return None
    table.rows = [(at, cells) for at, cells in table.rows if _KERNELS.fullmatch(columns.cell(cells, "domain"))]
    names = [columns.cell(cells, "name") for _, cells in table.rows]
    could_be_calls = "calls" in titles and "domain" not in titles
    is_calls = could_be_calls and sum(bool(_NO_KERNEL.fullmatch(name)) for name in names) > 0.8 * len(names)
    return table if names and not is_calls else None


def _joined(tables: list[PrintedTable]) -> list[PrintedTable]:
    """A header that is repeated above other kernels only begins a new page, while there is time left to share."""
    joined, seen, shared = list[PrintedTable](), set[str](), 0.0
    for table in tables:
        columns = _columns(table)
        names = {columns.cell(cells, "name") for _, cells in table.rows}
        shares = (printed.number(columns.cell(cells, "share").replace(",", ".").rstrip("%")) for _, cells in table.rows)
        share = sum(each for each in shares if each > 0)
        if (
            joined
            and joined[-1].titles == table.titles
            and seen.isdisjoint(names)
            and shared + share < printed.WHOLE_SHARE
        ):
            joined[-1].rows += table.rows
            joined[-1].unread += table.unread
            seen |= names
            shared += share
        else:
            joined.append(table)
            seen, shared = names, share
    return joined


def _decimal(table: PrintedTable, columns: _Columns) -> str:
    """1.234 can mean two things. Under the right reading, the total is the mean times the launches."""

    def agreeing(decimal: str) -> tuple[int, int]:
        rows = [columns.figures(cells, decimal) for _, cells in table.rows[:200]]
        agree = sum(math.isclose(launches * mean, total, rel_tol=0.02) for launches, total, mean in rows)
        return agree, sum(round(total * 1e9, 6).is_integer() for _, total, _ in rows)

    return max(".,", key=agreeing)


def _doubts(table: PrintedTable, folds: Folds) -> Iterator[str]:
    names = [fold.name for fold in folds.folds]
    if "nvtx range" in table.titles and len(set(names)) < len(names):
        yield "A launch counts under each NVTX range round it, so totals may be too high. Export cuda_gpu_kern_sum."
    if "corrid" in table.titles and any(fold.name.endswith("…") and fold.launches > 1 for fold in folds.folds):
        yield "Long names were cut short, so different kernels may share a row. Export it with --format csv."
    if any(fold.first.seconds == 0 for fold in folds.folds):
        yield "Some times were rounded to zero. Export them in nanoseconds."


def read(path: Path, options: ReadOptions) -> Imported:
    found = printed.tables_in(lines(path, options.progress), re.compile(SUMMARY_HEADER).search)
    tables = _joined([table for table in found if _of_kernels(table)])
    tables.sort(key=lambda table: "nvtx range" in table.titles)
    if not tables:
        raise RooflineError(
            f"it is a profiler's summary, but lists no kernels: calls, copies or ranges at most. {_EXPORT}"
        )
    folds, choice = Folds(options.fold), Report()
    table = printed.chosen_table(tables, options.sheet, choice)
    columns, devices = _columns(table), Counter[str]()
    decimal, is_trace = _decimal(table, columns), "corrid" in table.titles
    for at, cells in table.rows:
        name, (launches, total, _) = columns.cell(cells, "name"), columns.figures(cells, decimal)
        if name.lower() in ("total", "sum") or (not name and math.isnan(launches)):
            continue
        if not (name and launches >= 1 and total >= 0):
            table.unread.append(at)
            continue
        grid, block = (
            "×".join(columns.cell(cells, key).split() or filter(None, (cells.get(short + axis) for axis in "xyz")))
            for key, short in (("grid", "grd"), ("block", "blk"))
        )
        if named := re.sub(r" \(\d+\)$", "", cells.get("device", "")):
            devices[named] += 1
        # Two rows of a summary are two kernels, even where their names were cut to the same.
        folds.add(name, grid, block, named if is_trace else str(at), Counts(total / launches, {}), launches)
    if not folds.folds:
        raise RooflineError(f"line {table.rows[0][0]}: expected a kernel's name, its launches and their total time.")
    is_nvidia = not {"instances", "kern inst", "corrid", "qcount"}.isdisjoint(table.titles)
    report = folds.report("Nsight Systems" if is_nvidia else "rocprof")
    report.skipped += [only_times(NSIGHT_COMPUTE if is_nvidia else ROCPROF_COMPUTE), *choice.skipped]
    report.assumed += _doubts(table, folds)
    printed.report_unread(table.unread, report)
    gpu = None if is_nvidia else gpu_beside(path)
    device = device_name(gpu, report) if gpu else chosen_device(devices, report)
    imported = measured_on(folds.rows(""), report, device, "The file does not name its GPU.")
    return replace(imported, is_summary=not is_trace)
