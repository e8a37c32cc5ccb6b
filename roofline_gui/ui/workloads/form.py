"""A field for each option that a builder declares, in groups."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QGridLayout, QHBoxLayout, QLineEdit, QPushButton, QWidget

from roofline_gui.formats.model_config import model_presets
from roofline_gui.ui.answers.lettering import SMALL, scaled
from roofline_gui.ui.icons import IconButton
from roofline_gui.ui.messages import plain_label, tooltip
from roofline_gui.ui.workloads.model_box import ModelBox
from roofline_gui.workloads.builder import Builder
from roofline_gui.workloads.options import MODEL, NEAREST_FAMILY, Option, Values

_FIELD_CHARACTERS = 18
_WORK, _DEVICES, _FORMATS, _MORE, _SIZES = _GROUPS = (
    "The work",
    "Devices",
    "Number formats",
    "More options",
    "The model's sizes",
)
_FOLDED = (_MORE, _SIZES)


def _group_of(option: Option) -> str:
    if option.of_model:
        return _SIZES
    if option.key in ("tp", "pp", "ep", "dp", "cp", "zero", "devices"):
        return _DEVICES
    if option.key in ("weight_format", "weight_bits", "act_bits", "kv_bits", "state_bits", "value_bits"):
        return _FORMATS
    asked = (MODEL, NEAREST_FAMILY.key, "phase", "attention", "op", "output", "train_tokens")
    return _WORK if option.knob or option.key in asked else _MORE


class WorkloadForm(QWidget):
    """A field follows its default, which can depend on other fields, until it is edited."""

    edited = Signal()
    file_chosen = Signal(Path)

    def __init__(self, builder: Builder, name_of: Callable[[str], str] = str) -> None:
        """`name_of` gives what formulas call the parameter with a key."""
        super().__init__()
        self.builder, self._name_of = builder, name_of
        self.fields: dict[str, QLineEdit | QComboBox] = {}
        self.focus_order: list[QWidget] = []
        self._rows: dict[str, list[QWidget]] = {}
        self._typed: dict[str, str] = {}
        self._applying = {option.key for option in builder.options}
        self.folds: dict[str, IconButton] = {}
        self._headings: dict[str, QWidget] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(12, 2, 12, 10)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(2, 1)
        for title in _GROUPS:
            if options := [option for option in builder.options if _group_of(option) == title]:
                self._add_heading(grid, title)
                for option in options:
                    self._add_row(grid, grid.rowCount(), option)
        grid.setRowStretch(grid.rowCount(), 1)
        self._show_rows()

    def _add_heading(self, grid: QGridLayout, title: str) -> None:
        heading: QWidget
        if title in _FOLDED:
            heading = self.folds[title] = fold = IconButton("closed", title, "Show or hide these", labelled=True)
            fold.setCheckable(True)
            fold.setStyleSheet("QToolButton:checked { background: transparent; }")
            fold.toggled.connect(self._show_rows)
            self.focus_order.append(fold)
        else:
            heading = plain_label(title)
            heading.setContentsMargins(0, 8, 0, 1)
        heading.setFont(scaled(self.font(), 1, True))
        grid.addWidget(heading, grid.rowCount(), 0, 1, 3, Qt.AlignmentFlag.AlignLeft)
        self._headings[title] = heading

    def _add_row(self, grid: QGridLayout, row: int, option: Option) -> None:
        field = self.fields[option.key] = self._field(option)
        called = f"\nFormulas call it {self._name_of(option.key)}." * option.is_parameter
        name = plain_label(option.label or option.key)
        name.setBuddy(field)
        field.setAccessibleName(name.text())
        field.setAccessibleDescription(option.help)
        for widget in (name, field):
            widget.setToolTip(tooltip(option.help + called))
        self.focus_order.append(field)
        grid.addWidget(name, row, 0)
        if option.key == MODEL:
            grid.addLayout(self._with_browse_button(field), row, 1, 1, 2)
            return
        field.setFixedWidth(_FIELD_CHARACTERS * self.fontMetrics().horizontalAdvance("0"))
        help = plain_label(option.help, wrap=True)
        help.setProperty("muted", True)
        help.setFont(scaled(self.font(), SMALL))
        grid.addWidget(field, row, 1)
        grid.addWidget(help, row, 2)
        self._rows[option.key] = [name, field, help]

    def _show_rows(self) -> None:
        """Those that apply, in the groups that are not folded."""
        in_use = set()
        for option in self.builder.options:
            title, applies = _group_of(option), option.key in self._applying
            in_use |= {title} if applies else set()
            for widget in self._rows.get(option.key, ()):
                widget.setVisible(applies and (title not in self.folds or self.folds[title].isChecked()))
        for title, heading in self._headings.items():
            heading.setVisible(title in in_use)
        for fold in self.folds.values():
            fold.set_icon("opened" if fold.isChecked() else "closed")

    def ask_for_agreement(self) -> None:
        """Show the field with which the nearest family is agreed to."""
        self._applying.add(NEAREST_FAMILY.key)
        self._show_rows()

    def in_plain_words(self, fault: str) -> str:
        """A message about an option starts with its key. That gives way to its label, and its field is unfolded."""
        for option in self.builder.options:
            if option.label and (start := re.match(rf"(\w+_\d+_)?{option.key}\b( =)?", fault)):
                if fold := self.folds.get(_group_of(option)):
                    fold.setChecked(True)
                return option.label + ":" * bool(start[2]) + fault[start.end() :]
        return fault.replace(f"{NEAREST_FAMILY.key}=yes", f"“{NEAREST_FAMILY.label}” set to yes")

    def _field(self, option: Option) -> QLineEdit | QComboBox:
        if option.key != MODEL and not option.choices:
            line = QLineEdit()
            line.setAcceptDrops(False)
            line.textEdited.connect(lambda text: self._edit(option.key, text))
            return line
        box: QComboBox
        if option.key == MODEL:
            box = ModelBox(model_presets(self.builder.kind))
            box.chosen.connect(lambda source: self._edit(MODEL, source))
        else:
            box = QComboBox()
            for choice in option.choices:
                box.addItem(choice, choice)
            box.activated.connect(lambda: self._edit(option.key, box.currentData()))
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setMaxVisibleItems(24)
        box.setCurrentIndex(max(0, box.findData(option.default)) if isinstance(option.default, str) else 0)
        return box

    def _with_browse_button(self, field: QWidget) -> QHBoxLayout:
        self.browse = QPushButton("Open &config.json…" if self.builder.kind == "llm" else "&Open Layers…")
        self.browse.setAutoDefault(False)
        self.browse.clicked.connect(self._choose_file)
        self.focus_order.append(self.browse)
        line = QHBoxLayout()
        line.setSpacing(10)
        line.addWidget(field, 1)
        line.addWidget(self.browse)
        return line

    def start_with_model(self, text: str) -> None:
        """Offer first the model that the workload has already, which no text names."""
        if isinstance(box := self.fields.get(MODEL), QComboBox):
            box.insertItem(0, text, "")
            box.setCurrentIndex(0)

    def _choose_file(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open a Model", "", "Models (*.json *.toml *.onnx);;All files (*)")
        if path:
            self.file_chosen.emit(Path(path))

    def _edit(self, key: str, text: str) -> None:
        self._typed[key] = text
        if key == MODEL and isinstance(agreement := self.fields.get(NEAREST_FAMILY.key), QComboBox):
            # What was agreed to was another model's assumptions.
            self._typed.pop(NEAREST_FAMILY.key, None)
            agreement.setCurrentIndex(0)
        self.edited.emit()

    def texts(self, choices_only: bool = False) -> dict[str, str]:
        """What has been entered: in the fields that apply, or in all the lists."""
        if choices_only:
            return {key: text for key, text in self._typed.items() if isinstance(self.fields[key], QComboBox)}
        return {key: text for key, text in self._typed.items() if key in self._applying}

    def show_values(self, values: Values, own: Collection[str] = ()) -> None:
        """Show the fields that apply, with these values where nothing has been entered. All but `own` are defaults."""
        self._applying = {*values, MODEL}
        self._show_rows()
        for option in self.builder.options:
            if option.key == MODEL or option.key not in values:
                continue
            field, text = self.fields[option.key], option.written(values[option.key])
            if isinstance(field, QComboBox):
                field.setCurrentIndex(field.findData(text))
                continue
            # A default that is a formula stays in the background, to be typed over without deleting it first.
            field.setPlaceholderText("" if option.key in own else text)
            shown = "" if text.startswith("=") and option.key not in own else text
            if option.key not in self._typed and field.text() != shown:
                field.setText(shown)
                if field.hasFocus():
                    field.selectAll()
