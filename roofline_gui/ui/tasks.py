"""Long work off the window's thread, with progress and Cancel."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from PySide6.QtCore import QDeadlineTimer, QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QProgressBar, QVBoxLayout, QWidget

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.progress import Cancelled, Progress
from roofline_gui.ui.messages import plain_label, show_error

T = TypeVar("T")

_AT_ONCE_S = 0.01
_DIALOG_MS = 250
"""Work that ends within this shows no dialog."""
_PROGRESS_MS = 50
_FLAG = QEventLoop.ProcessEventsFlag
_NO_INPUT = _FLAG.ExcludeUserInputEvents


class _ProgressDialog(QDialog):
    def __init__(self, parent: QWidget | None, text: str, stop: threading.Event) -> None:
        super().__init__(parent)
        self.setWindowTitle("Roofline")
        self.setMinimumWidth(360)
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self._stop, self._label = stop, plain_label(text, wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximum(0)
        self.bar.setAccessibleName("Progress")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for widget in (self._label, self.bar, buttons):
            layout.addWidget(widget)

    def reject(self) -> None:
        """The dialog stays until the work has stopped."""
        self._stop.set()
        self._label.setText("Stopping…")


def _run_events(future: "Future[T]", limit_ms: int, flags: QEventLoop.ProcessEventsFlag = _FLAG.AllEvents) -> bool:
    """Until the work is done or the time is up. Says whether it is done."""
    loop, deadline = QEventLoop(), QDeadlineTimer(limit_ms)
    timer = QTimer(interval=5)
    timer.timeout.connect(lambda: loop.quit() if future.done() or deadline.hasExpired() else None)
    timer.start()
    loop.exec(flags)
    timer.stop()
    return future.done()


def run_task(parent: QWidget | None, text: str, work: Callable[[Progress], T]) -> T:
    """Return what `work` returns, or raise what it raises, such as `Cancelled`. The window repaints meanwhile."""
    stop, done = threading.Event(), [0.0]

    def progress(share: float) -> None:
        done[0] = share
        if stop.is_set():
            raise Cancelled

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work, progress)
        # Keys and clicks wait their turn until a dialog is there to shut them out.
        if not wait([future], _AT_ONCE_S).done and not _run_events(future, _DIALOG_MS, _NO_INPUT):
            dialog = _ProgressDialog(parent, text, stop)
            dialog.show()
            while not _run_events(future, _PROGRESS_MS):
                dialog.bar.setMaximum(1000 if done[0] else 0)
                dialog.bar.setValue(round(1000 * done[0]))
            dialog.hide()
            dialog.deleteLater()
        return future.result()


def attempt(parent: QWidget | None, text: str, work: Callable[[Progress], T]) -> T | None:
    """`run_task`, with None where the work is cancelled or refused. A refusal is shown."""
    try:
        return run_task(parent, text, work)
    except Cancelled:
        return None
    except RooflineError as error:
        show_error(parent, str(error))
        return None
