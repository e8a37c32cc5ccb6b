"""Opening a file as a new document, or bringing it into the one that is open."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TypeVar

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError, cannot_read
from roofline_gui.core.machine import Machine
from roofline_gui.document.machine_edits import (
    pick_measured_machine,
)
from roofline_gui.document.progress import Progress
from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES, State
from roofline_gui.formats import native
from roofline_gui.formats.imported import ReadOptions
from roofline_gui.formats.tables.draft import Draft
from roofline_gui.formats.tables.remembered import remember
from roofline_gui.formula.address import Address
from roofline_gui.services import preset_updates
from roofline_gui.services.importing import (
    Incoming,
    as_next_run,
    brought_in,
    questions,
    start_reading,
    with_earlier_run,
)
from roofline_gui.services.input_files import input_file
from roofline_gui.services.loading import as_document
from roofline_gui.services.machines import machines_of_profile
from roofline_gui.ui.actions import Action, literal
from roofline_gui.ui.importing.dialog import ImportDialog
from roofline_gui.ui.importing.report import headline, show_report
from roofline_gui.ui.machines.updating import apply_with_presets, offer
from roofline_gui.ui.messages import ask, show_error
from roofline_gui.ui.runs.commands import keeping
from roofline_gui.ui.session import Notice, Session
from roofline_gui.ui.tasks import attempt

_KINDS = {
    "Roofline documents": "*.roofline",
    "Workbooks": "*.xlsx *.xlsm *.xls *.ods",
    "Text tables": "*.csv *.tsv *.txt *.md",
    "Profiles": "*.csv *.json *.gz *.log *.txt *.out *.ncu-rep *.ncu-repz",
    "Models": "*.onnx *.json *.toml",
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


def open_file(session: Session, path: Path) -> bool:
    """As a new document, without asking about the present one. A table is previewed only if it needs an answer."""
    incoming, _ = _Import(session, path).read(preview=False)
    if incoming is None or not session.open(as_document(incoming.imported), source=path):
        return False
    _Import(session, path, lambda again: as_document(again.imported)).announce(incoming, "Opened", 0)
    return True


def import_file(session: Session, path: Path) -> bool:
    """Into the present document, as one undo step. A table is always previewed."""
    return _Import(session, path).bring_in()


def add_next_run(session: Session, path: Path) -> bool:
    """In place of the table, which is kept as the run before it."""
    return _Import(session, path).bring_in(how=_How.NEXT_RUN)


def add_earlier_run(session: Session, path: Path) -> bool:
    return _Import(session, path).bring_in(how=_How.EARLIER_RUN)


class _How(Enum):
    """What becomes of a file's kernels."""

    ADD = "&Add"
    REPLACE = "&Replace Them"
    NEXT_RUN = "Compare as the &Next Run"
    EARLIER_RUN = "Compare as an &Earlier Run"


class _Import:
    def __init__(
        self, session: Session, path: Path, build: Callable[[Incoming], State] | None = None, in_table: bool = True
    ) -> None:
        """`build` makes the document that this import gave, from another reading of the file.

        `in_table` is False for an earlier run.
        """
        self._in_table = in_table
        self._session, self._path, self._build = session, path, build
        self._result = session.state

    def _attempt(self, work: Callable[[Progress], T]) -> T | None:
        def named(progress: Progress) -> T:
            try:
                return work(progress)
            except OSError as error:
                raise RooflineError(f"{self._path.name}: {cannot_read(error)}") from error
            except RooflineError as error:
                raise RooflineError(f"{self._path.name}: {str(error).removeprefix(f'{self._path}: ')}") from error

        return attempt(self._session.window, f"Reading {self._path.name}…", named)

    def read(
        self, preview: bool, existing: int = 0, earlier: Incoming | None = None
    ) -> tuple[Incoming | None, _How | None]:
        """The file, and what is to become of its rows, where the dialog has asked that."""
        started = self._attempt(partial(start_reading, self._path, preview, earlier))
        if not isinstance(started, Draft):
            return started and started.named_after(self._path), None
        dialog = ImportDialog(self._session.window, self._path.name, started, existing)
        try:
            imported = self._attempt(dialog.draft.read) if dialog.exec() else None
        finally:
            dialog.deleteLater()
        if imported is None:
            return None, None
        draft = dialog.draft
        if draft.found.table and dialog.remember.isChecked():
            try:
                remember(draft.found.table, draft.pinned)
            except RooflineError as error:
                show_error(self._session.window, f"The columns will not be remembered. {error}")
        how = _How.NEXT_RUN if dialog.next_run.isChecked() else _How.REPLACE if dialog.replace.isChecked() else _How.ADD
        return Incoming(imported, draft.options, draft.pinned).named_after(self._path), how

    def bring_in(self, earlier: Incoming | None = None, how: _How | None = None) -> bool:
        """Where `how` is given, a table is previewed only if it needs an answer."""
        session, before, name = self._session, self._session.state, self._path.name
        existing = 0 if session.snapshot.on_calculator else len(before.kernels)
        incoming, chosen = self.read(preview=not how, existing=0 if how else existing, earlier=earlier)
        if incoming is None or (asked := self._attempt(lambda _: questions(session.snapshot, incoming))) is None:
            return False
        how = how or chosen or (self._ask_how(existing, asked.is_rerun) if asked.replace_rows else _How.ADD)
        if how is None:
            return False
        if how is _How.EARLIER_RUN and incoming.has_kernels and not existing:
            how = _How.ADD
        is_run = how in (_How.NEXT_RUN, _How.EARLIER_RUN)
        if is_run and not incoming.has_kernels and (existing or how is _How.NEXT_RUN):
            show_error(session.window, f"{name}: it has no kernel table to compare with.")
            return False
        build = self._builder(how, asked.machines, existing)
        if not self._apply(build, incoming):
            return False
        is_own_file = self._path.suffix.lower() == native.SUFFIX and not is_run
        session.imported.append(input_file(self._path, is_document=is_own_file))
        session.brought_in.emit()
        done = _Import(session, self._path, build, in_table=how is not _How.EARLIER_RUN)
        first_row = len(before.kernels) if how is _How.ADD else 0
        done.announce(incoming, "Compared with" if how is _How.EARLIER_RUN else "Imported", first_row)
        return True

    def _ask_how(self, existing: int, is_rerun: bool) -> _How | None:
        ways = _How.ADD, _How.REPLACE, _How.NEXT_RUN
        question = f"Add the kernels of {self._path.name} below the document's {counted(existing, 'kernel')}?"
        if is_rerun:
            ways = _How.NEXT_RUN, _How.ADD, _How.REPLACE
            question = f"{self._path.name} times the same kernels as the document. Compare the two runs?"
        answer = ask(self._session.window, question, [each.value for each in ways])
        return None if answer is None else ways[answer]

    def _builder(self, how: _How, offered: list[Machine], existing: int) -> Callable[[Incoming], State]:
        before = self._session.state
        if how is _How.EARLIER_RUN:
            return partial(with_earlier_run, before, path=self._path)
        # A profiler measures the roofs again with each run, and the earlier run keeps its own.
        is_remeasured = how is _How.NEXT_RUN and [each.name for each in offered] == [before.scenario.name]
        machine = offered[0] if is_remeasured else self._choose_machine(offered)
        if how is _How.NEXT_RUN and existing:
            return partial(as_next_run, keeping(self._session)(before), path=self._path, machine=machine)
        return partial(brought_in, before, replacing=how is _How.REPLACE, machine=machine)

    def _apply(self, build: Callable[[Incoming], State], incoming: Incoming) -> bool:
        state = self._attempt(lambda _: build(incoming))
        return state is not None and self._session.apply(f"Import {self._path.name}", lambda _: state)

    def _choose_machine(self, offered: list[Machine]) -> Machine | None:
        if not offered:
            return None
        question = f"Which machine should the kernels of {self._path.name} be judged on?"
        present = self._session.state.scenario
        names = [literal(each.name) + " (this file's figures)" * (each.name == present.name) for each in offered]
        answer = ask(self._session.window, question, names, dismiss=f"Keep {literal(present.name)}")
        return None if answer is None else offered[answer]

    def announce(self, incoming: Incoming, verb: str, first_row: int) -> None:
        session, state = self._session, incoming.imported.state
        if incoming.has_kernels:
            what = counted(len(state.kernels), "kernel")
            session.revealing.emit(Address(KERNELS, first_row + 1, 0) if first_row else KERNELS)
        else:
            what = f"the machine {state.scenario.name}" if incoming.is_machine_only else "the Calculator's inputs"
            session.revealing.emit(MACHINES if incoming.is_machine_only else CALCULATOR)

        def notice() -> Notice | None:
            if incoming.has_kernels and not len(session.state.kernels):
                return None
            advice = (
                f" Choose the machine that it {'runs' if incoming.is_model else 'ran'} on."
                * incoming.lacks_machine(session.state)
            )
            text = headline(f"{verb} {what} from {self._path.name}.{advice}", incoming.imported.report)
            return text, list(self._actions(incoming))

        if verb == "Opened" and preset_updates.offered(session.state) and (now := notice()):
            offer(session, *now)
        else:
            session.live_notice.emit(notice)

    def _pick_preset(self) -> None:
        from roofline_gui.ui.importing.machine_question import choose_machine

        if machine := choose_machine(self._session.window, self._path.name):
            apply_with_presets(
                self._session, "Pick Machine", [machine], partial(pick_measured_machine, machine=machine)
            )

    def _actions(self, incoming: Incoming) -> Iterator[Action]:
        session, report = self._session, incoming.imported.report
        if incoming.lacks_machine(session.state):
            yield Action("Choose Machine…", self._pick_preset)
        if report.read or report.warnings:
            yield Action("Details", lambda: show_report(session.window, self._path.name, report))
        if incoming.pinned is not None:
            yield Action("Change Columns…", lambda: self._again(incoming))
        if incoming.can_refold:
            other = replace(incoming, options=ReadOptions(fold=not incoming.options.fold))
            titles = ("Fuse Operators", "Every Operator") if incoming.is_model else ("Fold Launches", "Every Launch")
            yield Action(titles[incoming.options.fold], lambda: self._again(other))
        for own in machines_of_profile(incoming.imported)[1:]:
            if self._in_table and session.state.scenario.base != own:
                pick = partial(pick_measured_machine, machine=own)
                yield Action("Profile's Roofs", partial(session.apply, "Pick Machine", pick))

    def _again(self, earlier: Incoming) -> None:
        """In place of the last reading, unless the document has been edited since: then it is another import."""
        session, build = self._session, self._build
        if not session.commit_entry():
            return
        if build is None or session.state is not self._result:
            self.bring_in(earlier)
        elif (incoming := self.read(preview=True, earlier=earlier)[0]) and self._apply(build, incoming):
            _Import(session, self._path, build, self._in_table).announce(incoming, "Read", 0)
