"""New, open, save and recover, with the one guard that asks about unsaved work."""

import os
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog

from roofline_gui.document.progress import Progress
from roofline_gui.document.state import CALCULATOR, KERNELS, State
from roofline_gui.formats import models, native
from roofline_gui.formats.imported import Imported, ReadOptions
from roofline_gui.formats.reading import read_file, reader_for
from roofline_gui.ui.actions import Action
from roofline_gui.ui.messages import ask
from roofline_gui.ui.preferences import Preferences
from roofline_gui.ui.session import COMPARE, Session
from roofline_gui.ui.shell.autosave import Autosave, abandoned
from roofline_gui.ui.tasks import attempt
from roofline_gui.ui.workloads.commands import insert_workload, open_model

_DOCUMENT_FILTER = "Roofline documents (*.roofline)"


def _changed_at(path: Path | None) -> int | None:
    try:
        return path.stat().st_mtime_ns if path else None
    except OSError:
        return None


class Documents(QObject):
    saved = Signal()

    def __init__(self, session: Session, preferences: Preferences) -> None:
        super().__init__(session)
        self._session, self._preferences = session, preferences
        self.autosave = Autosave(session)
        session.importing.connect(self.import_file)
        self._on_disk: int | None = None
        """When the document's file was last changed, as far as this window knows."""

    @property
    def title(self) -> str:
        file = self._session.path or self._session.source
        return file.name if file else "Untitled"

    def may_leave(self) -> bool:
        """Whether the document may be closed, after asking about any unsaved work."""
        if not self._session.commit_entry():
            return False
        if not self._session.document.modified:
            return True
        answer = ask(self._session.window, f"Save the changes to {self.title}?", ["&Save", "&Don't Save"])
        return self.save() if answer == 0 else answer == 1

    def start(self, state: State, file: Path | None = None, is_document: bool = False) -> bool:
        """Show a state that came from `file`, without asking. False where that was cancelled."""
        file = file and file.absolute()
        changed_at = _changed_at(file)
        if not self._session.open(state, file if is_document else None, None if is_document else file):
            return False
        self._on_disk = changed_at
        self._session.revealing.emit(CALCULATOR if self._session.snapshot.on_calculator else KERNELS)
        return True

    def new(self) -> None:
        if self.may_leave():
            self.start(State())

    def _folder(self) -> Path:
        file = self._session.path or self._session.source or next(iter(self._preferences.recent()), None)
        return file.parent if file else Path.cwd()

    def _choose(self, title: str) -> Path | None:
        from roofline_gui.ui.importing.importer import FILE_FILTER

        name, _ = QFileDialog.getOpenFileName(self._session.window, title, str(self._folder()), FILE_FILTER)
        return Path(name) if name else None

    def _load(self, path: Path, origin: Path | None = None, is_document: bool = False) -> Imported | None:
        """Show the document in `path` as that of `origin`, and say whatever had to be decided in reading it."""
        window = self._session.window
        imported = attempt(window, f"Opening {path.name}…", lambda p: read_file(path, ReadOptions(progress=p)))
        if imported is None or not self.start(imported.state, origin, is_document):
            return None
        from roofline_gui.ui.machines.updating import offer

        if (report := imported.report).warnings:
            from roofline_gui.ui.importing.report import headline, show_report

            details = Action("Details", lambda: show_report(window, self.title, report))
            offer(self._session, headline(f"Opened {self.title}.", report), [details])
        else:
            offer(self._session)
        return imported

    def open(self, path: Path | None = None) -> None:
        path = path.absolute() if path else self._choose("Open")
        reader = path and attempt(self._session.window, "Opening…", lambda _: reader_for(path))
        if path is None or reader is None or not self.may_leave():
            return
        if reader is native:
            opened = self._load(path, path, is_document=True) is not None
        elif reader is models:
            opened = open_model(self._session, path)
        else:
            from roofline_gui.ui.importing.importer import open_file

            opened = open_file(self._session, path)
        if opened:
            self._preferences.remember(path)

    def open_example(self, path: Path) -> None:
        imported = self._load(path) if self.may_leave() else None
        if imported and not imported.report.warnings and isinstance(about := imported.state.settings.get("about"), str):
            self._session.notice.emit(about, [])
        if imported and imported.state.search:
            self._session.revealing.emit(COMPARE)

    def import_file(self, path: Path | None = None) -> None:
        from roofline_gui.ui.importing.importer import import_file

        if not (self._session.commit_entry() and (path := path or self._choose("Import"))):
            return
        reader = attempt(self._session.window, "Opening…", lambda _: reader_for(path))
        if reader and (insert_workload if reader is models else import_file)(self._session, path):
            self._preferences.remember(path)

    def save(self) -> bool:
        path = self._session.path
        if path and _changed_at(path) not in (None, self._on_disk):
            text = f"{path.name} has been changed by something else since it was opened here."
            answer = ask(self._session.window, text, ["Save &As…", "&Replace It"])
            return self._write(path) if answer == 1 else answer == 0 and self.save_as()
        return self._write(path) if path else self.save_as()

    def save_as(self) -> bool:
        if not self._session.commit_entry():
            return False
        proposal = self._folder() / Path(self.title).with_suffix(native.SUFFIX)
        name, _ = QFileDialog.getSaveFileName(self._session.window, "Save As", str(proposal), _DOCUMENT_FILTER)
        if not name:
            return False
        path = Path(name)
        if path.suffix.lower() != native.SUFFIX:
            path = Path(name + native.SUFFIX)
            if os.path.exists(path) and ask(self._session.window, f"{path.name} already exists.", ["&Replace"]) is None:
                return False
        return self._write(path)

    def _write(self, path: Path) -> bool:
        if not self._session.commit_entry():
            return False
        state = self._session.state

        def work(_: Progress) -> bool:
            self._session.check_target(path)
            native.write(state, path)
            return True

        if not attempt(self._session.window, f"Saving {path.name}…", work):
            return False
        self._session.path, self._on_disk = path, _changed_at(path)
        self._session.document.mark_saved(state)
        self._preferences.remember(path)
        self.autosave.follow()
        self.saved.emit()
        self._session.message.emit(f"Saved {path}")
        return True

    def offer_recovery(self) -> None:
        """Work that is neither recovered nor discarded is offered again at the next start."""
        for recovery in abandoned():
            origin, when = recovery.origin, datetime.fromtimestamp(recovery.file.stat().st_mtime)
            question = (
                f"Roofline stopped with unsaved changes to {origin.name if origin else 'an untitled document'}. "
                f"They were kept at {when:%H:%M on %Y-%m-%d}."
            )
            answer = ask(self._session.window, question, ["&Recover", "&Discard"], dismiss="&Later")
            is_document = origin is not None and origin.suffix.lower() == native.SUFFIX
            if answer == 0 and self.may_leave() and self._load(recovery.file, origin, is_document):
                self._session.document.mark_saved(None)
                if (self._on_disk or 0) > (_changed_at(recovery.file) or 0):
                    self._on_disk = None
                self.autosave.take_over(recovery)
                self.saved.emit()
                return
            if answer == 1:
                recovery.remove()
            recovery.release()
