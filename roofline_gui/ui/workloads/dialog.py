"""The dialog of Insert > Workload: a builder's form, and beside it the rows that it would add."""

from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.book import Book
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.document.table import Table
from roofline_gui.formats.model_config import load_model
from roofline_gui.ui.workloads.form import WorkloadForm
from roofline_gui.ui.workloads.preview import WorkloadPreview
from roofline_gui.workloads.builder import Request, add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS

_TYPING_PAUSE_MS = 60
_SIZE = QSize(1180, 650)


class WorkloadChooser(QDialog):
    def __init__(self, state: State, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Insert Workload")
        self.request: Request | None = None
        """What the form amounts to; None while something in it is wrong."""
        # The preview needs the document's machines and parameters, and not its million rows.
        self._state = replace(state, kernels=Table.of({}), summary=Table.of({}), free={})
        self._in_document = set(Book(self._state).names)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.refresh)

        self.kind = QComboBox()
        self.kind.setAccessibleName("Kind of workload")
        for builder in BUILDERS.values():
            self.kind.addItem(builder.title, builder.kind)
        title = QLabel("&Kind")
        title.setBuddy(self.kind)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setAccessibleName("Parameters")
        self.share = QCheckBox()
        self.share.setChecked(True)
        self.preview = WorkloadPreview()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.insert = buttons.addButton("&Insert", QDialogButtonBox.ButtonRole.AcceptRole)

        top, left, sides, whole = QHBoxLayout(), QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        top.addWidget(title)
        top.addWidget(self.kind, 1)
        left.addLayout(top)
        left.addWidget(self._scroll, 1)
        left.addWidget(self.share)
        sides.addLayout(left, 15)
        sides.addWidget(self.preview, 14)
        whole.addLayout(sides, 1)
        whole.addWidget(buttons)
        self.insert.setDefault(True)
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))

        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.kind.currentIndexChanged.connect(self._show_form)
        self.share.toggled.connect(self.refresh)
        self._show_form()

    def _show_form(self) -> None:
        builder = BUILDERS[self.kind.currentData()]
        self.form = WorkloadForm(builder)
        self.form.edited.connect(self._pause.start)
        self._scroll.setWidget(self.form)
        order = [self.kind, *self.form.focus_order, self.share]
        for before, after in pairwise(order):
            self.setTabOrder(before, after)
        names = [each.key for each in builder.options if each.shared and each.key in self._in_document]
        self.share.setText(f"&Share {' and '.join(names)} with the rest of the document")
        self.share.setVisible(bool(names))
        self.refresh()

    @property
    def is_stale(self) -> bool:
        """Whether the preview has yet to follow what was just typed."""
        return self._pause.isActive()

    def refresh(self) -> None:
        self._pause.stop()
        self.request = None
        try:
            # The choices decide which fields there are, even while one of those holds a mistake.
            self.form.show_values(self._read(self.form.texts(choices_only=True)).values)
            request = self._read(self.form.texts())
            self.form.show_values(request.values)
            added = add_workload(self._state, request)
            snapshot = evaluate(added.state)
            remarks = [*request.remarks, *added.warnings(snapshot), *self._effects(request, added.prefix)]
        except RooflineError as error:
            self.preview.show_fault(str(error))
        else:
            self.request = request
            self.preview.show_workload(snapshot, remarks)
        self.insert.setEnabled(self.request is not None)

    def _read(self, texts: dict[str, str]) -> Request:
        return read_request(self.form.builder, texts, self._state, load_model, self.share.isChecked())

    def _effects(self, request: Request, prefix: str) -> list[str]:
        before = self._read(self.form.texts(choices_only=True)).values
        moved = [key for key in request.shared if key in self._in_document and request.values[key] != before[key]]
        effects = [f"{key} changes for the whole document." for key in moved]
        return effects + ([f"Its own parameters' names start with {prefix}."] if prefix else [])

    def accept(self) -> None:
        if self.is_stale:
            self.refresh()
        if self.request is not None:
            super().accept()
