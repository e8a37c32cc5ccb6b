"""Starting the application, and keeping it alive through an unexpected exception."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication, QWidget

from roofline_gui import __version__
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.progress import Cancelled
from roofline_gui.document.state import State
from roofline_gui.formats import native
from roofline_gui.formats.files import user_folder
from roofline_gui.formats.reading import reader_for
from roofline_gui.services.input_files import InputFile
from roofline_gui.ui.appearance import start_appearance
from roofline_gui.ui.messages import for_window, show_error
from roofline_gui.ui.preferences import Preferences
from roofline_gui.ui.shell.window import MainWindow

_SWITCH_S = 0.0002


class ErrorReporter:
    """An exception hook that logs and shows. One raised again and again, as in painting, is shown once."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._shown: set[str] = set()

    def __call__(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, RooflineError):
            self._show(str(error))
            return
        details = "".join(traceback.format_exception(kind, error, trace))
        if isinstance(error, Cancelled) or details in self._shown:
            return
        self._shown.add(details)
        log, logged = user_folder("logs") / "errors.log", ""
        with suppress(OSError):
            log.parent.mkdir(parents=True, exist_ok=True)
            with log.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} Roofline {__version__}\n{details}\n")
            logged = f" The details are in {log}."
        self._show(
            f"Something went wrong: {kind.__name__}: {error}\n\nYour document is still open.{logged}", details, details
        )

    def _show(self, text: str, details: str = "", key: str = "") -> None:
        def show() -> None:
            show_error(self._window, text, details)
            QTimer.singleShot(2_000, lambda: self._shown.discard(key))

        QTimer.singleShot(0, self._window, show)


class _FileOpener(QObject):
    """macOS hands over files as events, not as arguments."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.documents.open(Path(event.file()))
        return isinstance(event, QFileOpenEvent)


def make_application() -> QApplication:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Roofline")
    application.setApplicationVersion(__version__)
    # Many of Qt's calls let go of the interpreter's lock, and each then waits this long for a worker to give it back.
    sys.setswitchinterval(_SWITCH_S)
    # A full collection would otherwise walk every object of every library, for 40 ms.
    gc.freeze()
    application.setDesktopFileName("roofline")
    application.setWindowIcon(QIcon(str(Path(__file__).with_name("icon.svg"))))
    start_appearance(os.environ.get("ROOFLINE_THEME") or Preferences().text("appearance"))
    return application


def run_window(
    state: State | None = None, path: Path | None = None, warnings: Sequence[str] = (), inputs: Sequence[InputFile] = ()
) -> int:
    """Show `state`, which came from `path` where that is given; or with no state, open `path`."""
    application = make_application()
    window = MainWindow(state if path is None else None)
    sys.excepthook = ErrorReporter(window)
    # Ctrl+C in the terminal ends the process, and autosave has the work.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "darwin":
        application.installEventFilter(_FileOpener(window))
    if state is not None and path is not None:
        window.documents.start(state, path, is_document=reader_for(path) is native)
        window.preferences.remember(path)
    window.session.imported += inputs
    if warnings:
        window.session.notice.emit(" ".join(map(for_window, warnings)), [])
    window.show_whole()

    def begin() -> None:
        if state is None and path is not None:
            window.documents.open(path)
        window.documents.offer_recovery()

    QTimer.singleShot(0, window, begin)
    return application.exec()
