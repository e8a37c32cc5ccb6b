"""The dialog of Edit > Change Workload, which also says what becomes of the user's edits."""

from PySide6.QtWidgets import QCheckBox, QWidget

from roofline_gui.document.built.places import title_of
from roofline_gui.document.built.replacing import Replaced
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.document.state import State
from roofline_gui.formats.model_config import load_model
from roofline_gui.ui.workloads.dialog import WorkloadDialog
from roofline_gui.ui.workloads.form import WorkloadForm
from roofline_gui.ui.workloads.preview import Lines
from roofline_gui.workloads.builder import warnings_of
from roofline_gui.workloads.changing import Reopened

_LINES_SHOWN = 5


class WorkloadChanger(WorkloadDialog):
    def __init__(self, state: State, index: int, parent: QWidget | None = None) -> None:
        reopened = Reopened(state, index, load_model)
        super().__init__(f"Change {title_of(state, reopened.workload)}", "C&hange", parent)
        self._reopened, self._recalculator = reopened, Recalculator()
        self.changed: State | None = None
        """The document as the form would leave it; None while something in the form is wrong."""
        self.edits = Lines("What becomes of your edits", ("Your edits and formulas", "After the change"), ())
        self.keep = QCheckBox("&Keep what I typed over its cells")
        self.keep.setChecked(True)
        self.keep.toggled.connect(self.refresh)
        for widget in (self.edits, self.keep):
            self._left.addWidget(widget)
            widget.hide()

        form = WorkloadForm(reopened.builder, reopened.name_of)
        model = reopened.workload.model
        form.start_with_model(f"{model.fields.get('name')}, as in this document" if model else "Choose the model…")
        self._set_form(form, [], [self.edits, self.keep])
        form.show_values(*reopened.as_it_stands())
        self.refresh()
        form.focus_order[0].setFocus()

    def _follow_form(self) -> None:
        self.changed, reopened = None, self._reopened
        # The choices decide which fields there are, even while one of those holds a mistake.
        self.form.show_values(*reopened.values(self.form.texts(choices_only=True)))
        self.form.show_values(*reopened.values(texts := self.form.texts()))
        changed = reopened.changed(texts, self.keep.isChecked())
        self._show_edits(changed.replaced)
        snapshot, workload = self._recalculator.evaluate(changed.state), changed.state.workloads[reopened.index]
        self.preview.show_workload(snapshot, workload, [*changed.remarks, *warnings_of(snapshot, workload)])
        self.changed = changed.state

    def _show_edits(self, replaced: Replaced) -> None:
        fates = {
            "Lost": replaced.lost,
            "Stops working: it reads a cell that goes": replaced.broken,
            "Kept as you left it": replaced.kept,
            "Unused, but kept for your formulas": replaced.needed,
        }
        lines = [([cell, fate], cell) for fate, cells in fates.items() for cell in cells]
        self.edits.fill(lines)
        self.edits.setVisible(bool(lines))
        height = self.edits.sizeHintForRow(0) * min(len(lines), _LINES_SHOWN) + self.edits.header().sizeHint().height()
        self.edits.setFixedHeight(height + 2 * self.edits.frameWidth())
        self.keep.setVisible(bool(replaced.kept) or not self.keep.isChecked())
