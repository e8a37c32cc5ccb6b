"""The first card: what binds and where the time goes, unless there is trouble to tell of."""

from dataclasses import replace

import numpy as np

from roofline_gui.analysis.advice.advising import workload_steps
from roofline_gui.analysis.advice.data import Advice
from roofline_gui.analysis.advice.kernel import FAR_BELOW, kernel_headline
from roofline_gui.analysis.advice.times_only import MOST, TIMES_ONLY, uncounted
from roofline_gui.analysis.advice.waits import waits_of
from roofline_gui.analysis.cards.data import SPARE, TROUBLE, VERDICT, Card, Part, whole_percent
from roofline_gui.analysis.cards.measured import Measured
from roofline_gui.analysis.cards.waits import waiting_verdict
from roofline_gui.analysis.subject import kernel_name, time_shares
from roofline_gui.core.display import counted, significant
from roofline_gui.core.expected import MOSTLY
from roofline_gui.core.machine import MEMORY, is_link
from roofline_gui.core.messages import todo
from roofline_gui.core.names import short_name
from roofline_gui.core.roofline import STATUS_WORDS, Results, Status
from roofline_gui.core.workload import Totals, totals
from roofline_gui.document.sheets.calculator import CALCULATOR_KERNEL, RESULT_ROWS
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR, KERNELS
from roofline_gui.document.workloads import FITS, STATUS, WARNINGS, Workload
from roofline_gui.formula.address import Address

_INPUT_COLUMNS = (1, 2)
_VISIBLE = 0.005


def _trouble(title: str, what: str, why: str, place: Address | None) -> Card:
    return Card(VERDICT, title, what, note=why, tone=TROUBLE, place=place)


def _parts(results: Results, sums: Totals) -> tuple[Part, ...]:
    """Of the expected time, or without one, of the best-case time."""
    machine = results.machine
    if sums.expected_time > 0:
        links = [role for role, amount in sums.bytes.items() if is_link(role) and amount > 0]
        shares = {part: time / sums.expected_time for part, time in sums.expected_split.items()}
        waiting = shares.pop("links")
        parts = [Part(part, share, part) for part, share in shares.items()]
        if links:
            parts.append(Part(links[0], waiting, machine.label(links[0]) if len(links) == 1 else "links"))
    else:
        parts = [
            Part(bound, share, bound if bound in ("compute", "latency", MEMORY) else machine.label(bound))
            for bound, share in time_shares(results).items()
        ]
    return tuple(sorted((part for part in parts if part.share >= _VISIBLE), key=lambda part: -part.share))


def _bound(title: str, advice: Advice, results: Results, sums: Totals, place: Address | None) -> Card:
    parts = _parts(results, sums)
    whose = "expected" if sums.expected_time > 0 else "best-case"
    sentences = [f"{advice.verdict} {advice.summary}.", advice.detail, f"The bar divides the {whose} time."]
    detail = " ".join(filter(None, sentences)) if parts else advice.detail
    card = Card(VERDICT, title, advice.verdict, detail=detail, tone=advice.bound or "", bar=parts, place=place)
    if parts and parts[0].tone == "launch" and parts[0].share > MOSTLY:
        return replace(card, value="Launches take most time", tone="launch")
    return card if parts else replace(card, note=advice.detail)


def calculator_verdict(snapshot: Snapshot) -> Card:
    one, place = snapshot.calculator, Address(CALCULATOR, RESULT_ROWS["verdict"], 1)
    title, advice = f"{CALCULATOR_KERNEL} on {snapshot.machine.name}", kernel_headline(one)
    if problem := snapshot.calculator_problem:
        rows = range(snapshot.book.calculator.rows)
        cells = (Address(CALCULATOR, row, column) for row in rows for column in _INPUT_COLUMNS)
        faulty = (cell for cell in cells if snapshot.book.spec(cell).editable and snapshot.fault(cell))
        return _trouble(title, advice.verdict, problem, next(faulty, place))
    return _bound(title, advice, one, totals(one), place)


def _title(snapshot: Snapshot) -> str:
    workloads, machine = snapshot.state.workloads, snapshot.machine.name
    if not workloads or len(snapshot.kernels) > sum(len(each.rows) for each in workloads):
        return f"{counted(snapshot.totals.rows, 'kernel')} on {machine}"
    if len(workloads) > 1:
        return f"{len(workloads)} workloads on {machine}"
    name = workloads[0].name_of(workloads[0].devices)
    devices = snapshot.named(name) if name and snapshot.book.parameters.row_of(name) else None
    many = f"{devices:,.0f} × " if isinstance(devices, float) and devices > 1 else ""
    return f"{workloads[0].name} on {many}{machine}"


def _workload_trouble(snapshot: Snapshot, workload: Workload, title: str) -> Card | None:
    cells = snapshot.book.summary.fact_cells
    places = {fact.kind: cells[fact.key][0] for fact in workload.facts if fact.key in cells}
    title = title if len(snapshot.state.workloads) == 1 else workload.name
    if FITS in places and snapshot.value(places[FITS]) is False:
        needs, has = (
            kind in places and snapshot.value(places[kind]) for kind in ("memory_per_device", "usable_memory")
        )
        why = ""
        if isinstance(needs, float) and isinstance(has, float):
            why = f"A device needs {significant(needs)} GB and has {significant(has)} GB."
        card = _trouble(title, "Does not fit in memory", why, places[FITS])
        narrower = str(workload.model.fields.get("narrower", "")) if workload.model else ""
        is_too_wide = narrower and WARNINGS in places and narrower in snapshot.text(places[WARNINGS])
        return replace(card, warning=narrower) if is_too_wide else card
    if STATUS in places and snapshot.totals.left_out and (status := snapshot.text(places[STATUS])) != "OK":
        return _trouble(title, STATUS_WORDS[Status.INVALID], status, places[STATUS])
    return None


def _with_warning(card: Card, snapshot: Snapshot) -> Card:
    cells = snapshot.book.summary.fact_cells
    for fact in (fact for workload in snapshot.state.workloads for fact in workload.facts if fact.kind == WARNINGS):
        if fact.key in cells and isinstance(text := snapshot.value(cells[fact.key][0]), str) and text:
            return replace(card, warning=text, place=cells[fact.key][0])
    return card


def _rows_left_out(snapshot: Snapshot, title: str, profile: bool) -> Card | None:
    """A profile often has rows with only a time. They are no fault, and another card counts them."""
    sums, status = snapshot.totals, snapshot.results.status
    if not sums.left_out:
        return None
    faulty = (status == Status.INVALID) | (status == Status.CANNOT_RUN)
    if not faulty.any() and (profile or not sums.time > 0):
        return None
    row = int(np.argmax(faulty if faulty.any() else ~np.isin(status, [Status.EMPTY, Status.COUNTS, Status.IDLE])))
    why = snapshot.problem(row) or "It has no work or data to give it a time."
    what = f"{sums.left_out:,} of {counted(sums.rows, 'row')} left out"
    return _trouble(
        title, what, f"{short_name(kernel_name(snapshot.kernels, row))}: " + why, Address(KERNELS, row + 1, 0)
    )


def _times_only(snapshot: Snapshot, title: str, advice: Advice) -> Card | None:
    if not snapshot.totals.left_out or not (part := uncounted(snapshot.results)).share > MOST:
        return None
    row = int(np.argmax(np.where(snapshot.results.time_only, snapshot.results.total_measured, 0.0)))
    place = Address(
        KERNELS, row + 1, snapshot.book.kernels.index["flops" if "work" in part.lacking else "bytes.memory"]
    )
    value = TIMES_ONLY + f" for {whole_percent(part.share)} of the time" * (snapshot.totals.time > 0)
    note = todo(f"Type {part.lacking} to get a verdict")
    return Card(VERDICT, title, value, note=note, detail=advice.detail, place=place)


def table_verdict(snapshot: Snapshot, measured: Measured | None) -> Card:
    """`measured` is a profile's."""
    title, advice = _title(snapshot), next(workload_steps(snapshot))
    # A wait does not depend on the machine, so it is told even where rows cannot run on this one.
    if (waits := waits_of(snapshot)) and not snapshot.kernels.invalid.any():
        idle_cell = Address(*snapshot.book.names["workload_idle_time"][:3])
        if waiting := waiting_verdict(waits, title, advice, idle_cell):
            return waiting
    troubles = (_workload_trouble(snapshot, workload, title) for workload in snapshot.state.workloads)
    if trouble := next(filter(None, troubles), None) or _rows_left_out(snapshot, title, measured is not None):
        return trouble
    if times_only := _times_only(snapshot, title, advice):
        return times_only
    if advice.problem:
        return _trouble(title, advice.verdict, advice.problem, Address(KERNELS, 1, 0))
    card = _bound(title, advice, snapshot.results, snapshot.totals, Address(KERNELS, 1, 0))
    if measured and (share := measured.share_of_roof) < FAR_BELOW:
        bar = Part(advice.bound or MEMORY, share, "at best"), Part(SPARE, 1 - share, "headroom")
        detail = f"{advice.verdict} {advice.summary}. The bar divides the measured time."
        words = f"{'Small kernels,' if card.tone == 'launch' else 'Running'} at {whole_percent(share)} of the roof"
        card = replace(card, value=words, bar=bar, detail=detail)
    return _with_warning(card, snapshot)
