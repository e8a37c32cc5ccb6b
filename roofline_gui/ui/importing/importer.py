"""Opening a file as a new document, or bringing it into the one that is open."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.machine import EXAMPLE_MACHINE, Machine
from roofline_gui.document.cells import show
from roofline_gui.document.edits import set_cells
from roofline_gui.document.machine_edits import (
    has_measurements,
    pick_machine,
    pick_measured_machine,
)
from roofline_gui.document.merge import merge
from roofline_gui.document.progress import Progress
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.sheets.calculator import BANDWIDTH, PEAK
from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES, State
from roofline_gui.formats import native, profiles, tables, workbook
from roofline_gui.formats.imported import Imported, ReadOptions
from roofline_gui.formats.reading import read_file, reader_for
from roofline_gui.formats.tables.choices import Choice
from roofline_gui.formats.tables.draft import Draft
from roofline_gui.formats.tables.reader import stage
from roofline_gui.formats.tables.remembered import remember
from roofline_gui.formats.tables.sources import open_sheets
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Action, literal
from roofline_gui.ui.importing.dialog import ImportDialog
from roofline_gui.ui.importing.report import headline, show_report
from roofline_gui.ui.messages import ask, show_error
from roofline_gui.ui.session import Session
from roofline_gui.ui.tasks import attempt

_KINDS = {
    "Roofline documents": "*.roofline",
    "Workbooks": "*.xlsx *.xlsm *.xls *.ods",
    "Text tables": "*.csv *.tsv *.txt",
    "Profiles": "*.csv *.json *.gz *.log *.txt",
    "Machines": "*.toml *.json *.csv",
}
FILE_FILTER = ";;".join(
    [
        f"All that Roofline reads ({' '.join(dict.fromkeys(' '.join(_KINDS.values()).split()))})",
        *(f"{name} ({patterns})" for name, patterns in _KINDS.items()),
        "All files (*)",
    ]
)

T = TypeVar("T")


@dataclass(frozen=True)
class _Read:
    """A file that has been read, with what it takes to read it again. The cells themselves are let go."""

    imported: Imported
    options: ReadOptions
    pinned: dict[int, Choice] | None = None
    """None for anything but a table."""
    is_profile: bool = False
    is_document: bool = False
    """Whether it is a `.roofline` file or an export, which has more in it than kernels."""
    replacing: bool | None = None
    """None where the user has not been asked."""


def open_file(session: Session, path: Path) -> bool:
    """As a new document, without asking about the present one. A table is previewed only if it needs an answer."""
    read = _Import(session, path).read(preview=False)
    if read is None:
        return False
    state, machine = read.imported.state, read.imported.preset or read.imported.own_roofs
    session.open(pick_measured_machine(state, machine), source=path)
    _Import(session, path, lambda imported: pick_measured_machine(imported.state, machine)).announce(read, "Opened", 0)
    return True


def import_file(session: Session, path: Path) -> bool:
    """Into the present document, as one undo step. A table is always previewed."""
    return _Import(session, path).bring_in()


def _is_machine_only(state: State) -> bool:
    return not len(state.kernels) and state.scenario.base != EXAMPLE_MACHINE and state.calculator == State().calculator


def _is_blank(state: State) -> bool:
    """Whether nothing has been typed, added or picked, so that a whole document can take its place."""
    new = State()
    tables_used = any(map(len, (state.kernels, state.parameters, state.summary)))
    parts = ("calculator", "free", "workload", "machines")
    return not tables_used and all(getattr(state, part) == getattr(new, part) for part in parts)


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


class _Import:
    def __init__(self, session: Session, path: Path, build: Callable[[Imported], State] | None = None) -> None:
        """`build` makes the document that this import gave, from another reading of the file."""
        self._session, self._path, self._build = session, path, build
        self._result = session.state

    def _attempt(self, work: Callable[[Progress], T]) -> T | None:
        def named(progress: Progress) -> T:
            try:
                return work(progress)
            except RooflineError as error:
                raise RooflineError(f"{self._path.name}: {str(error).removeprefix(f'{self._path}: ')}") from error

        return attempt(self._session.window, f"Reading {self._path.name}…", named)

    def read(self, preview: bool, existing: int = 0, earlier: _Read | None = None) -> _Read | None:
        options = earlier.options if earlier else ReadOptions()

        def start(progress: Progress) -> _Read | Draft:
            reader = reader_for(self._path)
            if reader is not tables:
                imported = read_file(self._path, replace(options, progress=progress))
                return _Read(imported, options, is_profile=reader is profiles, is_document=reader in (native, workbook))
            draft = Draft.of(open_sheets(self._path, stage(progress, 0, 0.4)), options, stage(progress, 0.4, 0.9))
            table = draft.found.table
            if earlier and earlier.pinned and table and earlier.pinned.keys() <= table.titles.keys():
                draft = draft.with_pins(earlier.pinned)
            is_only_a_form = table is None and len(draft.found.sheets.names) == 1
            if draft.plan.questions or (preview and not is_only_a_form):
                return draft
            return _Read(draft.read(stage(progress, 0.9, 1)), draft.options, draft.pinned if table else None)

        started = self._attempt(start)
        return self._through_dialog(started, existing) if isinstance(started, Draft) else started

    def _through_dialog(self, draft: Draft, existing: int) -> _Read | None:
        dialog = ImportDialog(self._session.window, self._path.name, draft, existing)
        try:
            accepted = dialog.exec()
            imported = self._attempt(dialog.draft.read) if accepted else None
        finally:
            dialog.deleteLater()
        if imported is None:
            return None
        draft = dialog.draft
        if draft.found.table and dialog.remember.isChecked():
            try:
                remember(draft.found.table, draft.pinned)
            except RooflineError as error:
                show_error(self._session.window, f"The columns will not be remembered. {error}")
        return _Read(imported, draft.options, draft.pinned, replacing=dialog.replace.isChecked())

    def bring_in(self, earlier: _Read | None = None) -> bool:
        session, before = self._session, self._session.state
        existing = len(before.kernels)
        read = self.read(preview=True, existing=existing, earlier=earlier)
        if read is None:
            return False
        incoming, replacing = read.imported.state, read.replacing
        if replacing is None and existing and len(incoming.kernels):
            question = f"Add the kernels of {self._path.name} below the document's {counted(existing, 'kernel')}?"
            if (answer := ask(session.window, question, ["&Add", "&Replace Them"])) is None:
                return False
            replacing = answer == 1
        restores = read.is_document and _is_blank(before)
        machine = None if restores else self._choose_machine(read.imported)
        if read.is_document and not restores:
            read.imported.report.skipped.append("Its free cells and other machines stay behind: File > Open has them.")

        def build(imported: Imported) -> State:
            if restores:
                return imported.state
            if _is_machine_only(imported.state):
                return pick_machine(before, evaluate(imported.state).machine)
            if not len(imported.state.kernels):
                return _with_calculator(before, imported.state)
            return pick_measured_machine(merge(before, imported.state, bool(replacing)), machine)

        state = self._attempt(lambda _: build(read.imported))
        if state is None or not session.apply(f"Import {self._path.name}", lambda _: state):
            return False
        owners = {tag.name for tag in (before.measured_on, incoming.measured_on) if tag}
        if len(owners) > 1 and not replacing and session.state.measured_on:
            read.imported.report.assumed.append(
                f"The table now has times measured on {' and on '.join(sorted(owners))}. All are taken as those of "
                f"{session.state.measured_on.name}."
            )
        _Import(session, self._path, build).announce(read, "Imported", 0 if replacing else existing)
        return True

    def _choose_machine(self, imported: Imported) -> Machine | None:
        """One that the file names or describes, if the user wants it."""
        state, present = imported.state, self._session.state.scenario
        offered = [machine for machine in (imported.preset, imported.own_roofs) if machine]
        if not offered and len(state.kernels) and state.scenario.base != EXAMPLE_MACHINE:
            offered = [
                evaluate(replace(state, kernels=State().kernels)).machine
                if state.scenario.cells
                else state.scenario.base
            ]
        if not offered or present.base in offered:
            return present.base if offered else None
        question = f"Which machine should the kernels of {self._path.name} be judged on?"
        names = [literal(machine.name) for machine in offered]
        answer = ask(self._session.window, question, names, dismiss=f"Keep {literal(present.name)}")
        return None if answer is None else offered[answer]

    def announce(self, read: _Read, verb: str, first_row: int) -> None:
        session, state, name = self._session, read.imported.state, self._path.name
        if len(state.kernels):
            what = counted(len(state.kernels), "kernel")
            session.revealing.emit(Address(KERNELS, first_row + 1, 0) if first_row else KERNELS)
        else:
            what = f"the machine {state.scenario.name}" if _is_machine_only(state) else "the Calculator's inputs"
            session.revealing.emit(MACHINES if _is_machine_only(state) else CALCULATOR)
        advice = " Choose the machine that it ran on." if self._lacks_machine(read) else ""
        text = headline(f"{verb} {what} from {name}.{advice}", read.imported.report)
        session.notice.emit(text, list(self._actions(read)))

    def _lacks_machine(self, read: _Read) -> bool:
        is_offered = read.imported.preset or read.imported.own_roofs
        state = read.imported.state
        is_measured = len(state.kernels) > 0 and has_measurements(state) and not read.is_document
        needs_one = read.is_profile or is_measured or state.precision not in (None, *EXAMPLE_MACHINE.peaks)
        return needs_one and not is_offered and self._session.state.scenario.base == EXAMPLE_MACHINE

    def _pick_preset(self) -> None:
        from roofline_gui.ui.importing.machine_question import choose_machine

        if machine := choose_machine(self._session.window, self._path.name):
            self._session.apply("Pick Machine", partial(pick_measured_machine, machine=machine))

    def _actions(self, read: _Read) -> Iterator[Action]:
        session, imported = self._session, read.imported
        if self._lacks_machine(read):
            yield Action("Choose Machine…", self._pick_preset)
        if imported.report.read or imported.report.warnings:
            yield Action("Details", lambda: show_report(session.window, self._path.name, imported.report))
        if read.pinned is not None:
            yield Action("Change Columns…", lambda: self._again(read))
        counts = imported.state.kernels["count"]
        if read.is_profile and (not read.options.fold or (counts.numbers({}) > 1).any()):
            other = replace(read, options=ReadOptions(fold=not read.options.fold))
            yield Action("Every Launch" if read.options.fold else "Fold Launches", lambda: self._again(other))
        if imported.preset and (own := imported.own_roofs) and session.state.scenario.base != own:
            yield Action(
                "Profile's Roofs", lambda: session.apply("Pick Machine", lambda s: pick_measured_machine(s, own))
            )

    def _again(self, earlier: _Read) -> None:
        """In place of the last reading, unless the document has been edited since: then it is another import."""
        session, build = self._session, self._build
        if not session.commit_entry():
            return
        if build is None or session.state is not self._result:
            self.bring_in(earlier)
        elif read := self.read(preview=True, earlier=earlier):
            state = self._attempt(lambda _: build(read.imported))
            if state and session.apply(f"Import {self._path.name}", lambda _: state):
                _Import(session, self._path, build).announce(read, "Read", 0)
