"""Format Cells: every format in one dialog, with the active cell as its sample."""

from dataclasses import asdict, replace

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QIcon, QPixmap, QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QFormLayout, QHBoxLayout, QSpinBox

from roofline_gui.document import cell_formats
from roofline_gui.document.cell_formats import CURRENCY, GENERAL, PLAIN, SUFFIX, UNIT, CellFormat
from roofline_gui.document.number_formats import formatted, suits, units_like
from roofline_gui.ui.grid import formatting
from roofline_gui.ui.grid.view import SheetView
from roofline_gui.ui.messages import plain_label
from roofline_gui.ui.theme import current_theme

_SAMPLE = 1234.5678
_NUMBER_FIELDS = {"number", "decimals", "symbol"}


def _choices(items: dict[str, str], current: str) -> QComboBox:
    box = QComboBox()
    for key, text in items.items():
        box.addItem(text, key)
    box.setCurrentIndex(max(box.findData(current), 0))
    return box


class FormatDialog(QDialog):
    def __init__(self, grid: SheetView) -> None:
        super().__init__(grid.window())
        self.setWindowTitle("Format Cells")
        self._look, self._unit = grid.cells.look(*grid.selection.active), formatting.active_unit(grid)
        old, units = self._look.format, units_like(self._unit)
        own = self._unit.symbol if self._unit else ""
        self._symbols = {
            UNIT: (units, own if own in units else next(iter(units), "")),
            CURRENCY: (list("$€£¥"), formatting.usual_currency(grid)),
            SUFFIX: ([], ""),
        }
        """For each number format that has a symbol, those on offer and the first choice."""
        if suits(old, self._unit) and old.number in self._symbols:
            self._symbols[old.number] = self._symbols[old.number][0], old.symbol
        offered = {
            number: "Unit" if number == SUFFIX else number.title()
            for number in cell_formats.NUMBERS
            if number == GENERAL or (units if number == UNIT else suits(CellFormat(number), self._unit))
        }
        self.number = _choices(offered, old.number)
        self.decimals = QSpinBox(maximum=cell_formats.MAX_DECIMALS)
        self.decimals.setValue(2 if old.number == GENERAL else old.decimals)
        self.symbol = QComboBox()
        self.sample = plain_label()
        self.align = _choices({"": "Usual"} | {each: each.title() for each in cell_formats.ALIGNMENTS}, old.align)
        self.fill = _choices({"": "None"} | {each: each.title() for each in cell_formats.FILLS}, old.fill)
        for index, name in enumerate(cell_formats.FILLS, 1):
            swatch = QPixmap(16, 16)
            swatch.fill(current_theme().fill(name))
            self.fill.setItemIcon(index, QIcon(swatch))
        self.bold, self.italic, self.wrap = (QCheckBox(text) for text in ("&Bold", "&Italic", "&Wrap"))
        boxes = QHBoxLayout()
        for box, is_on in ((self.bold, old.bold), (self.italic, old.italic), (self.wrap, old.wrap)):
            box.setChecked(is_on)
            boxes.addWidget(box)
        form = QFormLayout(self)
        rows = {"&Number": self.number, "&Decimals": self.decimals, "&Unit or currency": self.symbol}
        for label, field in (rows | {"Sample": self.sample, "&Alignment": self.align, "&Fill": self.fill}).items():
            form.addRow(label, field)
            if field is not self.sample:
                field.setAccessibleName(label.replace("&", ""))
        form.addRow("Text", boxes)
        note = plain_label(f"A bare number in this cell is still in {own}." if units else "A format changes no value.")
        note.setProperty("muted", True)
        form.addRow(note)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form.addRow(buttons)
        self._offer_symbols()
        self._opened_with = self.chosen()
        self.number.currentIndexChanged.connect(self._offer_symbols)
        self.decimals.valueChanged.connect(self._show_sample)
        self.symbol.currentTextChanged.connect(self._show_sample)

    def _offer_symbols(self) -> None:
        number = self.number.currentData()
        symbols, first = self._symbols.get(number, ([], ""))
        self.symbol.blockSignals(True)
        self.symbol.clear()
        self.symbol.setEditable(number in (CURRENCY, SUFFIX))
        if self.symbol.isEditable():
            allowed = QRegularExpression(rf'(?:[^"\p{{C}}\p{{Z}}]| ){{0,{cell_formats.LONGEST_SYMBOL}}}')
            self.symbol.setValidator(QRegularExpressionValidator(allowed, self))
        self.symbol.addItems(symbols + [first] * bool(first and first not in symbols))
        self.symbol.setCurrentText(first)
        self.symbol.blockSignals(False)
        self.symbol.setEnabled(number in self._symbols)
        self.decimals.setEnabled(number != GENERAL)
        self._show_sample()

    def _show_sample(self) -> None:
        value = self._look.value if isinstance(self._look.value, float) else _SAMPLE
        text = formatted(value, self.chosen(), self._unit, with_unit=bool(units_like(self._unit)))
        self.sample.setText(text or "As the program shows it")

    def chosen(self) -> CellFormat:
        symbol = "".join(filter(str.isprintable, self.symbol.currentText())).strip()
        number = self.number.currentData()
        number = cell_formats.FIXED if number in self._symbols and not symbol else number
        return replace(
            PLAIN.with_number(number, self.decimals.value(), symbol),
            bold=self.bold.isChecked(),
            italic=self.italic.isChecked(),
            wrap=self.wrap.isChecked(),
            align=self.align.currentData(),
            fill=self.fill.currentData(),
        )

    def changes(self) -> dict[str, object]:
        """Only what was changed here, so that the other selected cells keep the rest of their own formats."""
        old, new = asdict(self._opened_with), asdict(self.chosen())
        changed = {key for key in new if new[key] != old[key]}
        return {key: new[key] for key in changed | (_NUMBER_FIELDS if changed & _NUMBER_FIELDS else set())}


def format_cells(grid: SheetView) -> None:
    dialog = FormatDialog(grid)
    if dialog.exec():
        formatting.set_look(grid, "Format Cells", **dialog.changes())
    dialog.deleteLater()
