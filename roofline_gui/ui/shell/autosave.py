"""Keeping unsaved work on disk in the background, and finding what a process that died left behind.

Each running copy has its own recovery file and holds a lock on it, so that no other copy offers or removes it.
"""

import uuid
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.state import State
from roofline_gui.formats.files import replacing, user_folder
from roofline_gui.ui.session import Notice, Session

_DELAY_MS = 1_500
_MS_PER_ROW = 0.02
"""A large table is written less often."""


class Recovery:
    """A recovery file, its lock, and the note of which document it stands for."""

    def __init__(self, stem: Path) -> None:
        self.file, self._note = stem.with_suffix(".roofline"), stem.with_suffix(".origin")
        self._lock = QLockFile(str(stem.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)

    def claim(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    @property
    def origin(self) -> Path | None:
        try:
            text = self._note.read_text(encoding="utf-8", errors="surrogateescape")
        except OSError:
            return None
        return Path(text) if text else None

    def write(self, state: State, origin: Path | None) -> None:
        from roofline_gui.formats import native

        with replacing(self._note) as temporary:
            temporary.write_text(str(origin or ""), encoding="utf-8", errors="surrogateescape")
        native.write(state, self.file)

    def remove(self) -> None:
        for path in (self.file, self._note):
            with suppress(OSError):
                path.unlink()


def abandoned() -> Iterator[Recovery]:
    """Claims each in turn, the newest first. The caller releases it."""
    found = []
    for file in user_folder("recovery").glob("[!.]*.roofline"):
        with suppress(OSError):
            found.append((file.stat().st_mtime, file))
    for _, file in sorted(found, reverse=True):
        recovery = Recovery(file)
        if recovery.claim() and file.exists():
            yield recovery


class Autosave(QObject):
    _ended = Signal(str)
    """A write, with its fault if it had one."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._recovery = Recovery(user_folder("recovery") / uuid.uuid4().hex)
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._kept: State | None = None
        self._fault = ""
        """Why the last write failed."""
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._keep)
        self._ended.connect(self._report)
        session.changed.connect(self.follow)

    def follow(self) -> None:
        """The document has changed, or has been saved. Further edits do not put the next write off."""
        if not self._session.document.modified:
            self._timer.stop()
            if self._kept is not None:
                self._kept, self._job = None, self._worker.submit(self._recovery.remove)
        elif not self._timer.isActive():
            self._timer.start(_DELAY_MS + round(_MS_PER_ROW * len(self._session.state.kernels)))

    def take_over(self, recovery: Recovery) -> None:
        """Carry on with the file that the document was recovered from, so that it is never without one."""
        self._worker.submit(self._recovery.remove).result()
        self._recovery.release()
        self._recovery, self._kept = recovery, self._session.state

    def _keep(self) -> None:
        session = self._session
        if self._job and not self._job.done():
            self.follow()
        elif session.document.modified and session.state is not self._kept:
            self._kept = session.state
            self._job = self._worker.submit(self._write, session.state, session.path or session.source)

    def _write(self, state: State, origin: Path | None) -> None:
        try:
            self._recovery.file.parent.mkdir(parents=True, exist_ok=True)
            self._recovery.claim()
            self._recovery.write(state, origin)
        except (OSError, RooflineError) as error:
            self._ended.emit(str(error))
        else:
            self._ended.emit("")

    def _report(self, fault: str) -> None:
        """Once for each spell of trouble. The notice goes when a write succeeds."""
        before, self._fault = self._fault, fault
        if fault and not before:
            self._session.live_notice.emit(self._notice)
        elif before and not fault:
            self._session.notice_outdated.emit()

    def _notice(self) -> Notice | None:
        return (f"Autosave is not working, so save your work yourself. {self._fault}", []) if self._fault else None

    def close(self) -> None:
        """The user has saved the work or let it go."""
        self._timer.stop()
        self._session.changed.disconnect(self.follow)
        self._worker.shutdown()
        self._recovery.remove()
        self._recovery.release()
