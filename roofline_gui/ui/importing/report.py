"""Saying what an import read, assumed, derived and skipped."""

import html
from dataclasses import asdict

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from roofline_gui.core.display import counted
from roofline_gui.formats.imported import Report
from roofline_gui.ui.messages import for_window

_SHORT = 110


def headline(what: str, report: Report) -> str:
    """One line: what happened, and the only warning or how many there are."""
    warnings = [for_window(line) for line in report.warnings]
    if len(warnings) == 1 and len(warnings[0]) <= _SHORT:
        return f"{what} {warnings[0]}"
    parts = [f"{len(lines)} {title}" for title, lines in asdict(report).items() if lines and title != "read"]
    return f"{what} {counted(len(warnings), 'note')}: {', '.join(parts)}." if parts else what


class ReportDialog(QDialog):
    def __init__(self, parent: QWidget | None, name: str, report: Report) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import Report: {name}")
        self.text = QTextBrowser()
        self.text.setAccessibleName("Report")
        self.text.document().setIndentWidth(18)
        self.text.setHtml("".join(_section(title, lines) for title, lines in asdict(report).items() if lines))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(self.text)
        layout.addWidget(buttons)
        self.resize(680, 440)


def _section(title: str, lines: list[str]) -> str:
    items = "".join(f"<li style='white-space:pre-wrap'>{html.escape(for_window(line))}</li>" for line in lines)
    return f"<h3>{title.title()}</h3><ul>{items}</ul>"


def show_report(parent: QWidget | None, name: str, report: Report) -> None:
    dialog = ReportDialog(parent, name, report)
    dialog.exec()
    dialog.deleteLater()
