"""Giving each piece of a trace's time to one operator.

A trace lists all of its operators before any of its kernels, so joining them needs them all. They wait in a
temporary database, which sorts on disk: memory then grows with the distinct operators and not with the trace.
"""

import sqlite3
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from roofline_gui.document.progress import Progress
from roofline_gui.document.run_records import RunRecord
from roofline_gui.formats.profiles.kernel_names import communicates
from roofline_gui.formats.profiles.pytorch_inputs import whole_number
from roofline_gui.formats.profiles.pytorch_operators import COLLECTIVE, ELEMENTWISE, Operator, Operators
from roofline_gui.formats.profiles.wall_time import Activity, timed_run

_OPERATORS = ("cpu_op", "operator")
_LAUNCHES = ("cuda_runtime", "cuda_driver", "runtime", "xpu_runtime", "xpu_driver", "privateuse1_runtime")
_TRANSFERS = ("gpu_memcpy", "gpu_memset", "memcpy", "memset")

_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE operators (thread, start, finish, operator, external);
CREATE TABLE launches (correlation INTEGER PRIMARY KEY, thread, start);
CREATE TABLE kernels (correlation, external, duration, kernel, device, began);
"""
_IN_ORDER = """
WITH placed AS (
    SELECT k.*, l.thread, l.start FROM kernels k
    LEFT JOIN launches l ON l.correlation = k.correlation AND l.thread IN (SELECT thread FROM operators)
)
SELECT thread, start, finish, 0 AS is_kernel, operator, 0, rowid AS place FROM operators
UNION ALL SELECT thread, start, start, 1, kernel, duration, 0 FROM placed WHERE thread NOTNULL
UNION ALL SELECT IFNULL(o.thread, -1), IFNULL(o.start, 0), IFNULL(o.finish, 0), 1, kernel, duration, 0 FROM placed p
    LEFT JOIN (SELECT thread, MAX(start) AS start, finish, external FROM operators
               WHERE EXISTS (SELECT 1 FROM placed WHERE thread ISNULL) GROUP BY external) o ON o.external = p.external
    WHERE p.thread ISNULL
ORDER BY thread, start, finish DESC, is_kernel, place
"""
"""Operators and kernels by thread, parents first. A kernel stands where it was launched; if that call is not on
an operator's thread, it takes the place of the operator that it names."""

_ON_DEVICES = """
SELECT device, began, began + duration, kernel FROM kernels
WHERE duration > 0 AND (began > 0 OR (SELECT MAX(began) FROM kernels) < 1e12) ORDER BY began
"""
"""A kernel whose start the profiler lost is written at time 0, long before the rest."""

T = TypeVar("T", bound=Hashable)


class Kernel(NamedTuple):
    name: str
    grid: str
    transfer: bool = False
    bytes: int | None = None


class Call(NamedTuple):
    """Time that belongs to an operator, a kernel, or an operator and the longest of its kernels."""

    operator: Operator | None
    kernel: Kernel | None
    nanoseconds: int


class _Numbered(Generic[T]):
    def __init__(self) -> None:
        self.numbers: dict[T, int] = {}

    def __call__(self, item: T) -> int:
        return self.numbers.setdefault(item, len(self.numbers))


def _nanoseconds(microseconds: Any) -> int:
    value = float(microseconds) if isinstance(microseconds, str) else microseconds
    if not 0 <= value < 4e15:
        raise ValueError
    return int(round(value * 1000))  # noqa: RUF046


@dataclass
class _Open:
    """An operator that has begun and not ended."""

    operator: Operator
    finish: int
    duration: int
    """On the CPU, less that of the operators inside it."""
    kernels: list[Call] = field(default_factory=list)
    inner: list[Call] = field(default_factory=list)
    counts: bool = False
    """Whether its count covers all that happens inside it."""


class Timeline:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._operators, self._threads, self._kernels = Operators(), _Numbered[str](), _Numbered[Kernel]()
        self._waiting: dict[str, list[tuple[int | None, ...]]] = {"operators": [], "launches": [], "kernels": []}
        self.operators = self.with_shapes = self.kernels = self.launches = self.graphs = self.unreadable = 0
        self.devices: dict[int | None, float] = {}
        """The kernels' time, by device number."""

    def close(self) -> None:
        self._database.close()

    def add(self, event: Any) -> None:
        if not isinstance(event, dict) or event.get("ph") != "X":
            return
        category, args = str(event.get("cat")).lower(), event.get("args")
        if event.get("pid") == "CPU functions":  # PyTorch without Kineto writes no categories.
            category = _OPERATORS[0]
        if category in _OPERATORS or category in _LAUNCHES or category in _TRANSFERS or category == "kernel":
            try:
                start, duration = _nanoseconds(event["ts"]), _nanoseconds(event["dur"])
                name = event["name"].encode(errors="replace").decode()
            except (KeyError, TypeError, ValueError, AttributeError):
                self.unreadable += 1
            else:
                thread = f"{event.get('pid')} {event.get('tid')}"
                self._add(category, name, thread, start, duration, args if isinstance(args, dict) else {})

    def _add(self, category: str, name: str, thread: str, start: int, duration: int, args: Mapping[str, Any]) -> None:
        correlation = whole_number(args.get("correlation"))
        external = whole_number(args.get("External id", args.get("external id")))
        if category in _OPERATORS:
            self.operators += 1
            self.with_shapes += "Input Dims" in args or "Input dims" in args
            operator = self._operators.number(name, args)
            self._store("operators", (self._threads(thread), start, start + duration, operator, external))
        elif category in _LAUNCHES:
            self.launches += "Launch" in name
            self.graphs += "GraphLaunch" in name
            if correlation is not None:
                self._store("launches", (correlation, self._threads(thread), start + duration // 2))
        else:
            grid, device = args.get("grid"), whole_number(args.get("device"))
            words = "×".join(str(whole_number(side)) for side in grid[:3]) if isinstance(grid, list) else ""
            kernel = Kernel(name, words, category in _TRANSFERS, whole_number(args.get("bytes")))
            self.kernels += 1
            self.devices[device] = self.devices.get(device, 0) + duration
            # Some versions repeat the correlation as the external id, which then names no operator.
            named = None if external == correlation else external
            self._store("kernels", (correlation, named, duration, self._kernels(kernel), device, start))

    def _store(self, table: str, row: tuple[int | None, ...]) -> None:
        self._waiting[table].append(row)
        if len(self._waiting[table]) >= 4096:
            self._flush(table)

    def _flush(self, table: str) -> None:
        if rows := self._waiting[table]:
            self._database.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)
            rows.clear()

    def _in_order(self, progress: Progress) -> Iterator[tuple[int, ...]]:
        for table in self._waiting:
            self._flush(table)
        done, stopped = 0, list[BaseException]()

        def report() -> int:
            try:
                progress(done / (self.operators + self.kernels))
            except BaseException as stop:  # SQLite would swallow it.
                stopped.append(stop)
            return len(stopped)

        self._database.set_progress_handler(report, 200_000)
        try:
            for row in self._database.execute(_IN_ORDER):
                done += 1
                yield row
        except sqlite3.OperationalError:
            if not stopped:
                raise
        if stopped:
            raise stopped[0]

    def run(self) -> RunRecord:
        """From the first kernel's start to the last one's end, or on a CPU from the first operator to the last."""
        for table in self._waiting:
            self._flush(table)
        if not self.kernels:
            (span,) = self._database.execute("SELECT MAX(finish) - MIN(start) FROM operators").fetchone()
            return RunRecord(wall_time=span / 1e9 if span else None)
        sends = [communicates(kernel.name) for kernel in self._kernels.numbers]
        rows = self._database.execute(_ON_DEVICES)
        return timed_run(Activity(device, start, finish, sends[kernel]) for device, start, finish, kernel in rows)

    def attribute(self, emit: Callable[[Call], None], progress: Progress) -> int:
        """Emits each piece of time once: the kernels', or if there are none the operators' own.

        Returns how many matrix products, convolutions and attentions launched no kernel in a trace that has some.
        """
        nest, kernels, current = _Nest(emit, on_gpu=self.kernels > 0), list(self._kernels.numbers), None
        for thread, start, finish, is_kernel, number, duration, _ in self._in_order(progress):
            # Going by its middle, an event stays inside its parent though their times are rounded.
            nest.close_before((start + finish) / 2 if thread == current else float("inf"))
            current = thread
            if is_kernel:
                nest.launch(Call(None, kernels[number], duration))
            else:
                nest.open(self._operators.all[number], start, finish)
        nest.close_before(float("inf"))
        return nest.without_kernels


class _Nest:
    """The operators that are open on one thread. The outermost one that can be counted takes all the time in it."""

    def __init__(self, emit: Callable[[Call], None], on_gpu: bool) -> None:
        self._emit, self._on_gpu = emit, on_gpu
        self._stack: list[_Open] = []
        self._counted: list[_Open] = []
        self.without_kernels = 0

    def open(self, operator: Operator, start: int, finish: int) -> None:
        if self._stack:
            self._stack[-1].duration -= finish - start
        entry = _Open(operator, finish, finish - start, counts=operator.kind is not None)
        if entry.counts:
            for outer in self._counted[-8:]:
                # torch.distributed's own record of a collective knows its group, which a wrapper's does not.
                outer.counts &= not (outer.operator.collective and operator.collective and operator.collective.devices)
                # Autocast and tensor subclasses call an operator again, with the types and shapes that really run.
                lighter = outer.operator.kind == ELEMENTWISE != operator.kind
                changed = (outer.operator.label, outer.operator.precision) != (operator.label, operator.precision)
                outer.counts &= not (lighter or (changed and outer.operator.name == operator.name))
            self._counted.append(entry)
        self._stack.append(entry)

    def launch(self, call: Call) -> None:
        operator = self._stack[-1].operator if self._stack else None
        if call.kernel and call.kernel.transfer:
            # Where the trace gives no size, only the operator's shapes tell two copies apart.
            self._emit(call._replace(operator=operator if call.kernel.bytes is None else None))
        elif operator and not operator.opaque:
            self._stack[-1].kernels.append(call)
        else:
            self._pass_up(call._replace(operator=operator))

    def _pass_up(self, call: Call) -> None:
        (self._counted[-1].inner.append if self._counted else self._emit)(call)

    def close_before(self, time: float) -> None:
        while self._stack and self._stack[-1].finish < time:
            entry = self._stack.pop()
            if entry.operator.kind:
                self._counted.pop()
            parts = entry.kernels if self._on_gpu else [Call(None, None, max(0, entry.duration))]
            if entry.counts:
                parts += entry.inner
            else:
                for call in entry.inner:
                    self._pass_up(call)
            if parts:
                operator = entry.operator if entry.counts else _uncounted(entry.operator)
                longest = max(parts, key=lambda call: call.nanoseconds)
                self._pass_up(Call(operator, longest.kernel, sum(call.nanoseconds for call in parts)))
            elif entry.counts and entry.operator.kind not in (ELEMENTWISE, COLLECTIVE) and not self._counted:
                self.without_kernels += 1


def _uncounted(operator: Operator) -> Operator:
    if operator.kind is None:
        return operator
    return Operator(
        operator.name, f"{operator.label} (outer call)", note="Its work is counted in the operator that it calls."
    )
