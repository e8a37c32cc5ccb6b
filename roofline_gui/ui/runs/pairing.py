"""The dialog in which kernels that went are paired with kernels that came."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QGridLayout, QScrollArea, QVBoxLayout, QWidget

from roofline_gui.analysis.runs.changes import name_in
from roofline_gui.analysis.runs.likeness import likely_pairs, unpaired
from roofline_gui.core.display import format_quantity
from roofline_gui.core.units import Kind
from roofline_gui.document.history.diff import Diff
from roofline_gui.document.history.sides import Side
from roofline_gui.ui.messages import plain_label, tooltip


class PairDialog(QDialog):
    def __init__(self, parent: QWidget | None, diff: Diff) -> None:
        super().__init__(parent)
        self.setWindowTitle("Pair Kernels")
        (went, came), likely = unpaired(diff), likely_pairs(diff)
        self.boxes: dict[str, QComboBox] = {}
        """By the label of the kernel that went."""
        grid = QGridLayout(body := QWidget())
        for column, text in enumerate((f"Only in “{diff.before.name}”", "Is now")):
            grid.addWidget(heading := plain_label(text), 0, column)
            heading.setProperty("muted", True)

        def described(side: Side, row: int) -> str:
            time = format_quantity(side.times(diff.basis)[row], Kind.TIME)
            return name_in(side, row)[:80] + f"  ({time})" * bool(time)

        choices = {"": "Gone", **{diff.after.labels[row]: described(diff.after, row) for row in came}}
        for line, row in enumerate(went, 1):
            label, name = diff.before.labels[row], plain_label(described(diff.before, row))
            self.boxes[label] = box = QComboBox()
            for key, text in choices.items():
                box.addItem(text, key)
            box.setCurrentIndex(list(choices).index(likely.get(label, "")))
            box.setAccessibleName(f"What {name.text()} is now")
            box.activated.connect(lambda _, box=box: self._take_from_others(box))
            name.setToolTip(tooltip(label[:1000]))
            grid.addWidget(name, line, 0)
            grid.addWidget(box, line, 1)
        grid.setRowStretch(len(went) + 1, 1)
        grid.setColumnStretch(1, 1)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(body)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.ok = buttons.addButton("&Pair", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        words = ["Say which kernels have only changed their names."]
        words += ["Those that look alike are filled in: check them."] * bool(likely)
        words += ["Only those with most time are listed."] * (len(went) + len(came) < len(diff.went) + len(diff.came))
        layout = QVBoxLayout(self)
        for widget in (plain_label(" ".join(words), wrap=True), scroller, buttons):
            layout.addWidget(widget)
        self.ok.setDefault(True)
        self.ok.setEnabled(bool(likely))
        size = body.sizeHint()
        self.resize(min(max(size.width() + 60, 560), 1100), min(size.height() + 120, 560))

    @property
    def pairs(self) -> dict[str, str]:
        return {label: box.currentData() for label, box in self.boxes.items() if box.currentData()}

    def _take_from_others(self, chosen: QComboBox) -> None:
        for box in self.boxes.values():
            if box is not chosen and box.currentIndex() == chosen.currentIndex():
                box.setCurrentIndex(0)
        self.ok.setEnabled(bool(self.pairs))
