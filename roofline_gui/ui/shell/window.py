"""The main window. It only wires the parts together."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QMainWindow, QSplitter, QVBoxLayout, QWidget

from roofline_gui.document.state import CALCULATOR, State
from roofline_gui.ui.actions import fill_menu
from roofline_gui.ui.answers.card import ABOVE
from roofline_gui.ui.answers.knobs import Knobs
from roofline_gui.ui.answers.strip import AnswerStrip
from roofline_gui.ui.answers.verdict import VerdictPanel
from roofline_gui.ui.appearance import set_appearance
from roofline_gui.ui.plot.panel import ChartPanel
from roofline_gui.ui.preferences import Preferences
from roofline_gui.ui.session import Session
from roofline_gui.ui.shell import menus
from roofline_gui.ui.shell.documents import Documents
from roofline_gui.ui.shell.examples import StartButton
from roofline_gui.ui.shell.notice_bar import NoticeBar
from roofline_gui.ui.shell.status_bar import StatusBar
from roofline_gui.ui.shell.toolbar import Toolbar
from roofline_gui.ui.shell.workspace import Workspace
from roofline_gui.ui.shortcuts import MenuShortcuts

_FIRST_SIZE = QSize(1440, 860)
_LEAST_STATUS = 200
"""Many tabs scroll rather than leave less room for messages."""
_GAP = 8


def _splitter(orientation: Qt.Orientation, name: str, parts: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(_GAP)
    splitter.setObjectName(name)
    for part in parts:
        splitter.addWidget(part)
    splitter.setSizes(list(parts.values()))
    return splitter


class MainWindow(QMainWindow):
    def __init__(self, state: State | None = None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.preferences = Preferences()
        self.session = session = Session(self, state)
        self.documents = Documents(session, self.preferences)
        self.workspace = Workspace(session)
        self.workspace.edit_menu = menus.cell_menu(self.workspace)
        self.chart, self.verdict, self.notice = ChartPanel(session), VerdictPanel(session), NoticeBar(session)
        self.strip, self.knobs = AnswerStrip(session, _GAP), Knobs(session)
        self.status = StatusBar(self.workspace)
        self.menus = menus.menus(self)
        for title, actions in self.menus.items():
            fill_menu(self.menuBar().addMenu(title), actions)
        MenuShortcuts(self.menuBar())
        self.toolbar = Toolbar(session, self.menus, StartButton(self.documents, self.preferences))
        self.addToolBar(self.toolbar)
        self._arrange()
        session.finding.connect(self.verdict.setHidden)
        session.changed.connect(self._show_title)
        self.documents.saved.connect(self._show_title)
        self._show_title()
        self._restore_layout()
        self.workspace.show_sheet(CALCULATOR)

    def _arrange(self) -> None:
        self.workspace.add_below(self.notice)
        sheets = QVBoxLayout(left := QWidget())
        sheets.setContentsMargins(0, 0, 0, 0)
        sheets.setSpacing(_GAP)
        sheets.addWidget(self.knobs)
        sheets.addWidget(self.workspace, 1)
        right = _splitter(Qt.Orientation.Vertical, "chart_and_advice", {self.chart: 6280, self.verdict: 3720})
        across = _splitter(Qt.Orientation.Horizontal, "sheets_and_chart", {left: 5900, right: 4100})
        self._splitters = right, across
        foot = QHBoxLayout()
        foot.addWidget(self.workspace.tabs)
        foot.addWidget(self.workspace.tabs.add_button)
        foot.addSpacing(3 * _GAP)
        self.status.setMinimumWidth(_LEAST_STATUS)
        foot.addWidget(self.status, 1)
        layout = QVBoxLayout(centre := QWidget())
        layout.setSpacing(0)
        layout.setContentsMargins(_GAP, _GAP - ABOVE, _GAP, 4)
        layout.addWidget(self.strip)
        layout.addSpacing(_GAP)
        layout.addWidget(across, 1)
        layout.addSpacing(4)
        layout.addLayout(foot)
        self.setCentralWidget(centre)

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.documents.title.replace('[*]', '[*][*]')}[*] – Roofline")
        self.setWindowModified(self.session.document.modified)

    def _restore_layout(self) -> None:
        if not self.restoreGeometry(self.preferences.layout("geometry")):
            self.resize(self.screen().availableSize().boundedTo(_FIRST_SIZE))
        for splitter in self._splitters:
            splitter.restoreState(self.preferences.layout(splitter.objectName()))

    def show_whole(self) -> None:
        """A window as tall as the screen is maximised, since its title bar would push the sheet tabs off the bottom."""
        if self.height() >= self.screen().availableSize().height():
            self.setWindowState(self.windowState() | Qt.WindowState.WindowMaximized)
        self.show()

    def set_appearance(self, appearance: str) -> None:
        self.preferences.set("appearance", appearance)
        set_appearance(appearance)

    def has_appearance(self, appearance: str) -> bool:
        return (self.preferences.text("appearance") or "system") == appearance

    def focus_next_pane(self) -> None:
        """Tab moves within a sheet, so this is the keyboard's way out of one."""
        workspace, focus = self.workspace, QApplication.focusWidget()
        panes = [workspace.page(self.session.sheet), self.chart, self.verdict, self.toolbar.machine]
        panes += [
            self.strip,
            self.knobs,
            next(iter(self.notice.buttons), self.notice.close_button),
            workspace.editing.bar,
        ]
        panes = [pane for pane in panes if pane.isVisible()]
        now = next((i for i, pane in enumerate(panes) if focus and (pane is focus or pane.isAncestorOf(focus))), -1)
        panes[(now + 1) % len(panes)].setFocus(Qt.FocusReason.TabFocusReason)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        """The drop returns at once, so that the file manager is not held up by a question."""
        first, *others = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        QTimer.singleShot(0, self, lambda: self.documents.open(first))
        if others:
            self.session.message.emit(f"Only {first.name} is opened. File > Import adds the others to it.")

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.documents.may_leave():
            event.ignore()
            return
        self.preferences.set("geometry", self.saveGeometry())
        for splitter in self._splitters:
            self.preferences.set(splitter.objectName(), splitter.saveState())
        self.documents.autosave.close()
