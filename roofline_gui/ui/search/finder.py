"""One window's search, which follows the document on a thread of its own while its form or its chart is in view."""

import threading
from concurrent.futures import Future

from PySide6.QtCore import QObject, QTimer, Signal

from roofline_gui.analysis.search import Point, Search, search, with_point, with_setup
from roofline_gui.analysis.search.form import NOTHING_TO_TRY, answer, current_setup, meanwhile
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.progress import Cancelled
from roofline_gui.document.searches import SearchSetup
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import State
from roofline_gui.ui.session import Session

_POLL_MS = 25


class _Run:
    def __init__(self, snapshot: Snapshot, setup: SearchSetup) -> None:
        self.future, self.stop, self.done = Future[Search](), threading.Event(), 0.0
        threading.Thread(target=self._work, args=(snapshot, setup), name="Find Best").start()

    def _progress(self, share: float) -> None:
        self.done = share
        if self.stop.is_set() or not threading.main_thread().is_alive():
            raise Cancelled

    def _work(self, snapshot: Snapshot, setup: SearchSetup) -> None:
        try:
            self.future.set_result(search(snapshot, meanwhile(snapshot, setup), self._progress))
        except Exception as error:
            self.future.set_exception(error)


class Finder(QObject):
    changed = Signal()
    progressed = Signal(float)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.setup = SearchSetup()
        self.found: Search | None = None
        """While it is `busy`, that of an earlier state."""
        self.searched = self.setup
        """The set-up that `found` answers."""
        self.fault = ""
        """Why the set-up was refused."""
        self.cancelled = self._using = False
        self._state: State | None = None
        self._run: _Run | None = None
        self._viewers: set[QObject] = set()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        session.changed.connect(self._follow)
        session.replaced.connect(self._forget)

    @classmethod
    def of(cls, session: Session) -> "Finder":
        return session.findChild(cls) or cls(session)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def words(self, found: Search | None) -> str:
        """How things stand, for a view that shows `found`."""
        if not self.setup.vary:
            return NOTHING_TO_TRY
        if found and not self.fault:
            return answer(self._session.snapshot, self.searched, found)
        return self.fault or ("The search was cancelled." if self.cancelled else "Searching…")

    def watch(self, viewer: QObject, watching: bool) -> None:
        self._viewers = self._viewers | {viewer} if watching else self._viewers - {viewer}
        if self.busy and not self._viewers:
            self._stop()
            self._state = None
        self._follow()

    def _forget(self) -> None:
        self.found = None

    def _follow(self) -> None:
        if self._viewers and not self._using and self._state is not self._session.state:
            self.start()

    def start(self) -> None:
        """The thread starts at the first poll, so that a burst of edits makes one search."""
        self._stop()
        self._state, self.setup = self._session.state, current_setup(self._session.snapshot)
        self.fault, self.cancelled = "", False
        if self.setup.vary:
            self._timer.start()
        else:
            self.found = None
        self.changed.emit()

    def cancel(self) -> None:
        self._stop()
        self.found, self.cancelled = None, True
        self.changed.emit()

    def _stop(self) -> None:
        self._timer.stop()
        if self._run:
            self._run.stop.set()
        self._run = None

    def _poll(self) -> None:
        self._run = run = self._run or _Run(self._session.document.settle(), self.setup)
        if not run.future.done():
            self.progressed.emit(run.done)
            return
        self._stop()
        self.found, self.searched = None, self.setup
        try:
            self.found = run.future.result()
        except RooflineError as error:
            self.fault = str(error)
        finally:
            self.changed.emit()

    def save(self, setup: SearchSetup) -> None:
        if setup != self.setup:
            self._session.apply("Find Best set-up", lambda state: with_setup(state, setup))

    def use(self, point: Point) -> None:
        """As one undo step."""
        if (found := self.found) is None or self.busy:
            return
        settings = ", ".join(f"{each.label} {each.text(point.values[each.key])}" for each in found.inputs)
        name = f"Use {point.machine.name}'s settings"
        # Another of its candidates changes nothing that the search depends on, so it need not run again.
        self._using = True
        done = self._session.apply(name, lambda state: with_setup(with_point(state, found, point), self.setup))
        self._using, self._state = False, self._session.state
        self.changed.emit()
        if done:
            self._session.message.emit(f"Now on {point.machine.name}, with {settings}.")
