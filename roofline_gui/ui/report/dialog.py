"""The report from the window: its title and note beside a preview, and saving or printing it."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from roofline_gui.analysis.report.data import LONGEST_TITLE, SUBJECTS, Choices, choices_of, with_choices
from roofline_gui.core.display import counted, listed
from roofline_gui.core.errors import RooflineError
from roofline_gui.services import reporting
from roofline_gui.services.loading import Loaded
from roofline_gui.services.reporting import Material
from roofline_gui.ui.messages import ask, plain_label, show_error
from roofline_gui.ui.report.pages import Pages
from roofline_gui.ui.report.printing import print_pages
from roofline_gui.ui.session import Session
from roofline_gui.ui.tasks import attempt

_FILTERS = {"PDF (*.pdf)": ".pdf", "Web page (*.html)": ".html", "Markdown (*.md)": ".md"}
_FORM_WIDTH, _EDGE = 290, 10
_LARGEST = QSize(1200, 1100)


def _gather(session: Session, parent: QWidget | None, about: str | None = None) -> Material | None:
    """About what was last chosen, unless it is told. None where it was cancelled or refused."""
    snapshot = session.settled()
    about = reporting.saved_subject(snapshot) if about is None else about
    return attempt(parent, "Working out the report…", partial(reporting.gather, Loaded(snapshot.state), about))


def open_report(session: Session) -> None:
    if session.commit_entry() and (material := _gather(session, session.window)):
        dialog = ReportDialog(session, material)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()


def print_report(session: Session) -> None:
    if session.commit_entry() and (material := _gather(session, session.window)):
        print_pages(session, session.window, Pages(material.report(choices_of(session.state)), material))


class Preview(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Preview")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setMinimumSize(360, 300)
        self.setWidget(desk := QWidget())
        desk.setObjectName("desk")
        desk.setStyleSheet("#desk { background: #8c9096; }")
        self._column = QVBoxLayout(desk)
        self._column.setContentsMargins(_EDGE, _EDGE, _EDGE, _EDGE)
        self._column.setSpacing(_EDGE)
        self._sheets: list[QLabel] = []

    def show_pages(self, pages: Pages) -> None:
        ratio, width = self.devicePixelRatioF(), self.viewport().width() - 2 * _EDGE
        while len(self._sheets) < len(pages):
            self._sheets.append(QLabel())
            self._column.addWidget(self._sheets[-1])
        for page, sheet in enumerate(self._sheets):
            sheet.setVisible(page < len(pages))
            if page < len(pages):
                pixmap = QPixmap.fromImage(pages.image(page, round(width * ratio)))
                pixmap.setDevicePixelRatio(ratio)
                sheet.setPixmap(pixmap)


class ReportDialog(QDialog):
    def __init__(self, session: Session, material: Material) -> None:
        super().__init__(session.window)
        self.setWindowTitle("Report")
        self._session, self._material, self._saved = session, material, choices_of(session.state)
        self._pause = QTimer(self, singleShot=True, interval=200)
        self._pause.timeout.connect(self.refresh)
        self.about = QComboBox()
        for subject in reporting.subjects_of(session.snapshot):
            self.about.addItem(SUBJECTS[subject], subject)
        self.about.setCurrentIndex(self.about.findData(material.about))
        self.about.activated.connect(self._choose_subject)
        self.title = QLineEdit(self._saved.title, maxLength=LONGEST_TITLE)
        self.title.textChanged.connect(self._changed)
        self.note = QPlainTextEdit(self._saved.note, placeholderText="Anything that the reader should know")
        self.note.setTabChangesFocus(True)
        self.note.textChanged.connect(self._changed)
        self.length, self.preview = plain_label(wrap=True), Preview()
        form = QWidget()
        form.setFixedWidth(_FORM_WIDTH)
        fields = QVBoxLayout(form)
        fields.setContentsMargins(0, 0, 6, 0)
        named: list[tuple[str, QWidget]] = [("&Title", self.title), ("&Note", self.note)]
        for text, field in [("&About", self.about)] * (self.about.count() > 1) + named:
            field.setAccessibleName(text.replace("&", ""))
            fields.addWidget(label := QLabel(text))
            label.setBuddy(field)
            fields.addWidget(field)
        fields.addWidget(self.length)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.save_button = buttons.addButton("&Save As…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.print_button = buttons.addButton("&Print…", QDialogButtonBox.ButtonRole.ActionRole)
        self.save_button.clicked.connect(self._save)
        self.print_button.clicked.connect(self._print)
        buttons.rejected.connect(self.reject)
        fields.addWidget(buttons)
        layout = QHBoxLayout(self)
        layout.addWidget(form)
        layout.addWidget(self.preview, 1)
        self.save_button.setDefault(True)
        self.title.setFocus()
        self.finished.connect(self._keep)
        self.resize(self.screen().availableSize().boundedTo(_LARGEST) * 0.92)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._pause.start(0 if not self.length.text() else 200)

    def _changed(self) -> None:
        self._pause.start(200)

    def _choices(self) -> Choices:
        return replace(self._saved, title=self.title.text(), note=self.note.toPlainText())

    def pages(self) -> Pages:
        return Pages(self._material.report(self._choices()), self._material)

    def refresh(self) -> None:
        self.preview.show_pages(pages := self.pages())
        self.title.setPlaceholderText(pages.report.headline.subject)
        length = f"{counted(len(pages), 'page')}. It can be saved as PDF, HTML or Markdown."
        remarks = [length, "The title and the note are kept with the document.", *pages.left_out]
        self.length.setText(" ".join(remarks))

    def _choose_subject(self) -> None:
        if material := _gather(self._session, self, self.about.currentData()):
            self._material, self._saved = material, replace(self._saved, about=material.about)
            self.refresh()
        self.about.setCurrentIndex(self.about.findData(self._material.about))

    def _keep(self) -> None:
        """However the dialog is closed, what was typed is not lost."""
        self._pause.stop()
        choices = self._choices()
        if choices != choices_of(self._session.state):
            self._session.apply("Edit Report", lambda state: with_choices(state, choices))

    def _choose_path(self) -> Path | None:
        known = self._session.path or self._session.source
        start = str(known.with_name(f"{known.stem} report")) if known else "report"
        name, kind = QFileDialog.getSaveFileName(self, "Save report", start, ";;".join(_FILTERS))
        if not name:
            return None
        path = Path(name if Path(name).suffix.lower() in reporting.SUFFIXES else name + _FILTERS.get(kind, ".pdf"))
        # The dialog has asked about the name that was typed, and about no other.
        taken = [each.name for each in reporting.files_of(path) if each != Path(name) and os.path.exists(each)]
        return None if taken and ask(self, f"There is already {listed(taken)}.", ["Replace"]) is None else path

    def _save(self) -> None:
        if path := self._choose_path():
            pages = self.pages()
            try:
                reporting.check_targets([path], self._session.check_target)
                written = reporting.write_report(pages.report, pages, path)
            except RooflineError as error:
                show_error(self, str(error))
                return
            self.accept()
            self._session.message.emit(f"Wrote {listed(map(str, written))}.")

    def _print(self) -> None:
        if print_pages(self._session, self, self.pages()):
            self.accept()
