import pytest
from PySide6.QtWidgets import QApplication

from tests.ui.hands import Hands


@pytest.fixture
def window(qtbot):
    """The real window, active and at 1280×720."""
    from roofline_gui.ui.shell.window import MainWindow

    window = MainWindow()
    window.resize(1280, 720)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield window
    window.workspace.editing.cancel()
    window.session.document.mark_saved(window.session.state)
    window.close()
    # Offscreen, Qt crashes at exit if the clipboard still holds data that Python made.
    QApplication.clipboard().clear()
    window.deleteLater()
    qtbot.wait(1)


@pytest.fixture
def hands(qtbot, window):
    return Hands(qtbot, window)
