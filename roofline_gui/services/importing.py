"""Bringing a file into a document that is open: what must be asked first, and the state that the answers give."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from roofline_gui.core.machine import EXAMPLE_MACHINE, Machine
from roofline_gui.core.messages import Argument, Hint, Message
from roofline_gui.document.cells import show
from roofline_gui.document.edits import set_cells
from roofline_gui.document.history import edits
from roofline_gui.document.machine_edits import has_measurements, pick_machine
from roofline_gui.document.merge import merge
from roofline_gui.document.progress import Progress, part_of
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.run_records import RunRecord
from roofline_gui.document.sheets.calculator import BANDWIDTH, PEAK
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR, State
from roofline_gui.document.table import Table
from roofline_gui.formats import graphs, native, profiles, tables, workbook
from roofline_gui.formats.imported import Imported, ReadOptions
from roofline_gui.formats.reading import read_file, reader_for
from roofline_gui.formats.tables.choices import Choice
from roofline_gui.formats.tables.draft import Draft
from roofline_gui.formats.tables.sources import open_sheets
from roofline_gui.formula.address import Address
from roofline_gui.services.loading import as_document
from roofline_gui.services.machines import as_measured_on, machines_of_profile
from roofline_gui.services.preset_updates import own_copy


@dataclass(frozen=True)
class Incoming:
    """A file that has been read, with what it takes to read it again. The cells themselves are let go."""

    imported: Imported
    options: ReadOptions
    pinned: dict[int, Choice] | None = None
    """None for anything but a table."""
    is_profile: bool = False
    is_document: bool = False
    """Whether it is a `.roofline` file or an export, which has more in it than kernels."""
    is_model: bool = False

    @cached_property
    def has_kernels(self) -> bool:
        """Only a document can have rows that are all blank."""
        state = self.imported.state
        return len(state.kernels) > 0 and not (self.is_document and evaluate(state).on_calculator)

    @property
    def is_machine_only(self) -> bool:
        state = self.imported.state
        has_machine = state.scenario.base != EXAMPLE_MACHINE
        return not self.has_kernels and has_machine and state.calculator == State().calculator

    @property
    def can_refold(self) -> bool:
        """Whether a profile's launches or a model's operators could be read the other way: folded, or a row each."""
        counts = self.imported.state.kernels["count"]
        has_launches = self.is_profile and not self.imported.is_summary
        return self.is_model or (has_launches and (not self.options.fold or bool((counts.numbers({}) > 1).any())))

    def named_after(self, path: Path) -> "Incoming":
        """With its kernels as a run that has the file's name. A document keeps the name that it has, or lacks."""
        if self.is_document or not self.has_kernels:
            return self
        return replace(self, imported=replace(self.imported, state=edits.with_source(self.imported.state, path)))

    def lacks_machine(self, state: State) -> bool:
        """Whether its rows need a real machine, which neither it nor the document that they went into has."""
        own = self.imported.state
        is_measured = self.has_kernels and has_measurements(own) and not self.is_document
        needs_one = self.is_profile or is_measured or own.precision not in (None, *EXAMPLE_MACHINE.peaks)
        return needs_one and not machines_of_profile(self.imported) and state.scenario.base == EXAMPLE_MACHINE


def start_reading(path: Path, preview: bool, earlier: Incoming | None, progress: Progress) -> Incoming | Draft:
    """A table that has questions, or with `preview` any table, comes back as a draft for the user to settle."""
    options, reader = earlier.options if earlier else ReadOptions(), reader_for(path)
    if reader is not tables:
        imported = read_file(path, replace(options, progress=progress))
        return Incoming(
            imported,
            options,
            is_profile=reader is profiles,
            is_document=reader in (native, workbook),
            is_model=reader is graphs,
        )
    draft = Draft.of(open_sheets(path, part_of(progress, 0, 0.4)), options, part_of(progress, 0.4, 0.9))
    table = draft.found.table
    if earlier and earlier.pinned and table and earlier.pinned.keys() <= table.titles.keys():
        draft = draft.with_pins(earlier.pinned)
    is_only_a_form = table is None and len(draft.found.sheets.names) == 1
    if draft.plan.questions or (preview and not is_only_a_form):
        return draft
    return Incoming(draft.read(part_of(progress, 0.9, 1)), draft.options, draft.pinned if table else None)


class ImportQuestions(NamedTuple):
    replace_rows: bool
    """Whether to ask if its rows go below the document's, or take their place."""
    machines: list[Machine]
    """Those to offer in place of the document's. With none, there is nothing to ask."""
    is_rerun: bool = False
    """Whether it times the document's kernels again, and so is more likely to be compared than added."""


def _is_rerun(snapshot: Snapshot, table: Table) -> bool:
    if not (snapshot.kernels.any_measured and table["time"].is_used):
        return False
    known, names = set(snapshot.kernels.name.tolist()) - {""}, table["name"]
    first = range(min(len(table), 1000))
    return 2 * sum(names[row] in known for row in first) >= len(first)


def questions(snapshot: Snapshot, incoming: Incoming) -> ImportQuestions:
    offered = [] if _restores(snapshot.state, incoming) else _machines_in(incoming)
    offered = [own_copy(snapshot.state, machine) for machine in offered]
    machine = snapshot.state.scenario.base
    # A model names no machine: one is offered only in place of the example.
    is_there = machine in offered or (incoming.is_model and machine != EXAMPLE_MACHINE)
    joins = incoming.has_kernels and not snapshot.on_calculator
    is_rerun = joins and _is_rerun(snapshot, incoming.imported.state.kernels)
    return ImportQuestions(joins, [] if is_there else offered, is_rerun)


def brought_in(before: State, incoming: Incoming, replacing: bool, machine: Machine | None) -> State:
    """`before` with the file in it, given the answers. What the user should know is added to the file's report."""
    state, report = incoming.imported.state, incoming.imported.report
    if _restores(before, incoming):
        return state
    if incoming.is_document:
        hint = Hint(": ", Argument("open"), " has them")
        report.skipped.append(Message("Its free cells and other machines stay behind", hint, "."))
    if incoming.is_machine_only:
        return pick_machine(before, evaluate(state).machine)
    if not incoming.has_kernels:
        if state.own_sheets:
            hint = Hint(": ", Argument("open"), " has them")
            report.skipped.append(
                Message("Only its Calculator's values come in, and its sheets stay behind", hint, ".")
            )
        return _with_calculator(before, state)
    if machine is None and before.scenario.base in (own_copy(before, each) for each in _machines_in(incoming)):
        machine = before.scenario.base
    after = as_measured_on(merge(before, state, replacing), incoming.imported, machine)
    owners = {tag.name for tag in (before.measured_on, state.measured_on) if tag}
    if len(owners) > 1 and not replacing and after.measured_on:
        report.assumed.append(
            f"The table now has times measured on {' and on '.join(sorted(owners))}. All are taken as those of "
            f"{after.measured_on.name}."
        )
    return after


def as_next_run(kept: State, incoming: Incoming, path: Path, machine: Machine | None) -> State:
    """The file takes the table's place in `kept`, which already has that table among its earlier runs."""
    after = brought_in(kept, incoming, True, machine)
    return edits.with_own_name(replace(after, run=_record(incoming, path)))


def with_earlier_run(state: State, incoming: Incoming, path: Path) -> State:
    """The file is on the machine that it names, or else on the table's."""
    run = edits.as_earlier(evaluate(as_document(incoming.imported)))
    return edits.add_earlier(state, replace(run, record=_record(incoming, path)))


def _record(incoming: Incoming, path: Path) -> RunRecord:
    return edits.with_source(replace(incoming.imported.state, earlier_runs=()), path).run


def _machines_in(incoming: Incoming) -> list[Machine]:
    """Those that the file names or describes for its kernels."""
    state, named = incoming.imported.state, machines_of_profile(incoming.imported)
    if named or not incoming.has_kernels or state.scenario.base == EXAMPLE_MACHINE:
        return named
    return [evaluate(replace(state, kernels=State().kernels)).machine if state.scenario.cells else state.scenario.base]


def _restores(state: State, incoming: Incoming) -> bool:
    """Whether the file is a whole document, and nothing has been typed, added or picked in the one that it joins."""
    new = State()
    tables_used = any(map(len, (state.kernels, state.parameters, state.summary)))
    parts = ("calculator", "free", "workload", "machines", "own_sheets", "earlier_runs")
    return incoming.is_document and not tables_used and all(getattr(state, p) == getattr(new, p) for p in parts)


def _with_calculator(state: State, incoming: State) -> State:
    """The values, since the cells that formulas read there may be in use here."""
    snapshot = evaluate(incoming)
    sheet = snapshot.book.calculator
    places = [
        PEAK,
        BANDWIDTH,
        *(place for place, key in sheet.kernel_keys.items() if key in state.calculator or key in incoming.calculator),
    ]
    values = {place: snapshot.value(Address(CALCULATOR, *place)) for place in places}
    return set_cells(state, CALCULATOR, {p: v if isinstance(v, float) else show(v) or None for p, v in values.items()})
