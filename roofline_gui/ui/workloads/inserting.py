"""The dialog of Insert > Workload."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QLabel, QWidget

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.book import Book
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.document.table import Table
from roofline_gui.formats.graphs import model_in
from roofline_gui.formats.model_config import load_model
from roofline_gui.ui.workloads.dialog import WorkloadDialog
from roofline_gui.ui.workloads.form import WorkloadForm
from roofline_gui.workloads.builder import Request, add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS
from roofline_gui.workloads.options import MODEL


class WorkloadChooser(WorkloadDialog):
    def __init__(self, state: State, parent: QWidget | None = None) -> None:
        super().__init__("Insert Workload", "&Insert", parent)
        self.request: Request | None = None
        """What the form amounts to; None while something in it is wrong."""
        self.onnx_file: Path | None = None
        """To import in place of a workload."""
        # The preview needs the document's machines and parameters, and not its million rows.
        self._state = replace(state, kernels=Table.of({}), summary=Table.of({}), free={})
        self._in_document = set(Book(self._state).names)

        self.kind = QComboBox()
        self.kind.setAccessibleName("Kind of workload")
        for builder in BUILDERS.values():
            self.kind.addItem(builder.title, builder.kind)
        title = QLabel("&Kind")
        title.setBuddy(self.kind)
        self.share = QCheckBox()
        self.share.setChecked(True)
        top = QHBoxLayout()
        top.addWidget(title)
        top.addWidget(self.kind, 1)
        self._left.insertLayout(0, top)
        self._left.addWidget(self.share)

        self.kind.currentIndexChanged.connect(self._show_form)
        self.share.toggled.connect(self.refresh)
        self._show_form()
        self.kind.setFocus()

    def _show_form(self) -> None:
        builder = BUILDERS[self.kind.currentData()]
        self._set_form(WorkloadForm(builder), [self.kind], [self.share])
        names = [each.key for each in builder.options if each.shared and each.key in self._in_document]
        self.share.setText(f"&Share {' and '.join(names)} with the rest of the document")
        self.share.setVisible(bool(names))
        self.refresh()

    def take_file(self, path: Path) -> None:
        """The kind of workload follows the file. An ONNX model needs no form, and closes the dialog."""
        if file := model_in(path):
            self.onnx_file = file
            self.reject()
            return
        kind = "llm" if path.suffix.lower() != ".toml" or MODEL not in self.form.fields else self.form.builder.kind
        for each in ("llm", "cnn"):
            with suppress(RooflineError):
                load_model(each, str(path))
                kind = each
        self.kind.setCurrentIndex(self.kind.findData(kind))
        super().take_file(path)

    def _follow_form(self) -> None:
        self.request = None
        # The choices decide which fields there are, even while one of those holds a mistake.
        self.form.show_values(self._read(self.form.texts(choices_only=True)).values)
        request = self._read(self.form.texts())
        self.form.show_values(request.values)
        added = add_workload(self._state, request)
        snapshot = evaluate(added.state)
        remarks = [*request.remarks, *added.warnings(snapshot), *self._effects(request, added.prefix)]
        self.preview.show_workload(snapshot, added.state.workloads[-1], remarks)
        self.request = request

    def _read(self, texts: dict[str, str]) -> Request:
        return read_request(self.form.builder, texts, self._state, load_model, self.share.isChecked())

    def _effects(self, request: Request, prefix: str) -> list[str]:
        before = self._read(self.form.texts(choices_only=True)).values
        moved = [key for key in request.shared if key in self._in_document and request.values[key] != before[key]]
        effects = [f"This changes {key} for the whole document." for key in moved]
        return effects + ([f"The names of this workload's parameters will start with {prefix}."] if prefix else [])
