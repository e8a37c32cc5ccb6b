"""Starting Qt where there is no window, and perhaps no display."""

import sys

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from roofline_gui.core.errors import RooflineError


def start_qt() -> None:
    """Unless it is running."""
    application = QApplication.instance()
    if application is None:
        # Windows and macOS need no display, and their fonts are out of the offscreen platform's reach.
        offscreen = (
            [] if sys.platform in ("win32", "darwin") else ["-platform", "offscreen", "-platformtheme", "generic"]
        )
        QApplication(["roofline", *offscreen])
    elif not isinstance(application, QGuiApplication):
        raise RooflineError("No picture can be drawn, because this program has started Qt without its graphics.")
