"""What the dialogs that insert and change a workload share: a builder's form, and beside it the rows that it gives."""

from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.graphs import model_in
from roofline_gui.ui.messages import for_window
from roofline_gui.ui.workloads.form import WorkloadForm
from roofline_gui.ui.workloads.model_box import ModelBox
from roofline_gui.ui.workloads.preview import WorkloadPreview
from roofline_gui.workloads.options import MODEL
from roofline_gui.workloads.shapes import UnknownFamilyError

_TYPING_PAUSE_MS = 60
_SIZE = QSize(1180, 650)


class WorkloadDialog(QDialog):
    def __init__(self, title: str, verb: str, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAcceptDrops(True)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.refresh)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setProperty("card", True)
        self._scroll.setViewportMargins(2, 4, 2, 4)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setAccessibleName("Parameters")
        self.preview = WorkloadPreview()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)

        self._left, sides, whole = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        self._left.addWidget(self._scroll, 1)
        sides.setSpacing(12)
        self._left.setSpacing(8)
        sides.addLayout(self._left, 8)
        sides.addWidget(self.preview, 7)
        whole.addLayout(sides, 1)
        whole.addWidget(buttons)
        self.confirm.setDefault(True)
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def _set_form(self, form: WorkloadForm, before: list[QWidget], after: list[QWidget]) -> None:
        """`before` and `after` are its neighbours in the order of the Tab key."""
        self.form = form
        form.edited.connect(self._pause.start)
        form.file_chosen.connect(self.take_file)
        if earlier := self._scroll.takeWidget():
            earlier.deleteLater()  # It may still be handling the click that chose a file of another kind.
        self._scroll.setWidget(form)
        for behind in (form, self._scroll.viewport()):
            behind.setAutoFillBackground(False)
        for one, other in pairwise([*before, *form.focus_order, *after, self.preview.tabs]):
            self.setTabOrder(one, other)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.take_file(next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()))

    def take_file(self, path: Path) -> None:
        """A model's file, or the folder that holds it."""
        if model_in(path):
            self.preview.show_fault("An ONNX model cannot take this workload's place. Add it with File > Import.")
        elif isinstance(box := self.form.fields.get(MODEL), ModelBox):
            box.take_file(path)
        else:
            self.preview.show_fault("This kind of workload has no model. Add a model with Insert > Workload.")

    def _follow_form(self) -> None:
        """Work out and show what the form amounts to. Raises `RooflineError` while something in it is wrong."""
        raise NotImplementedError

    @property
    def is_stale(self) -> bool:
        """Whether the preview has yet to follow what was just typed."""
        return self._pause.isActive()

    def refresh(self) -> None:
        self._pause.stop()
        try:
            self._follow_form()
        except RooflineError as error:
            if isinstance(error, UnknownFamilyError):
                self.form.ask_for_agreement()
            self.preview.show_fault(self.form.in_plain_words(for_window(str(error))))
            self.confirm.setEnabled(False)
        else:
            self.confirm.setEnabled(True)

    def accept(self) -> None:
        if self.is_stale:
            self.refresh()
        if self.confirm.isEnabled():
            super().accept()
