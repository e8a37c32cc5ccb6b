"""Help > Manual: the pages of `docs`, read from this computer."""

import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, QUrl, Signal
from PySide6.QtGui import (
    QDesktopServices,
    QFont,
    QImage,
    QKeySequence,
    QResizeEvent,
    QShortcut,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFragment,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from roofline_gui.formats.files import manual_folder
from roofline_gui.ui.icons import IconButton
from roofline_gui.ui.theme import current_theme

_JOBS = ("tour", "verdict", "runs", "language-models", "own-models", "search", "chart", "report", "export")
_FIRST = (*_JOBS, "sheets", "formulas", "workloads", "what-if", "import", "profilers", "machines", "model")
_LAST = ("architecture", "performance", "packaging")
"""The pages for developers. Those that are in neither list stand between them."""
_SIZE = QSize(1080, 680)
_MARGIN = 22
_PAGE = Qt.ItemDataRole.UserRole
_Property = QTextFormat.Property


def pages() -> dict[str, str]:
    """The text of each page by its file's name, in the order of reading."""

    def place(path: Path) -> tuple[int, str]:
        order = (*_FIRST, "", *_LAST)
        return order.index(path.stem if path.stem in order else ""), path.stem

    return {path.name: path.read_text("utf-8") for path in sorted(manual_folder().glob("*.md"), key=place)}


def _anchor(heading: str) -> str:
    """As GitHub makes it, which is how the pages link to one another."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


class ManualPage(QTextBrowser):
    turned = Signal()

    def __init__(self, texts: dict[str, str]) -> None:
        super().__init__()
        self._texts = texts
        self.name = ""
        self.visited: list[tuple[str, int]] = []
        """The earlier pages, and how far each was scrolled."""
        self.setAccessibleName("Page of the manual")
        self.setOpenLinks(False)
        self.anchorClicked.connect(self.follow)

    def follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif (name := link.path() or self.name) in self._texts:
            self.visited += [(self.name, self.verticalScrollBar().value())] if self.name else []
            self._show(name)
            if heading := self.heading(link.fragment()):
                top = self.document().documentLayout().blockBoundingRect(heading).top()
                self.verticalScrollBar().setValue(round(top) - _MARGIN // 2)

    def go_back(self) -> None:
        if self.visited:
            self._show(*self.visited.pop())

    def heading(self, anchor: str) -> QTextBlock | None:
        headings = (block for block in self._blocks() if block.blockFormat().headingLevel())
        return next((block for block in headings if _anchor(block.text()) == anchor), None)

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _show(self, name: str, scrolled: int = 0) -> None:
        self.name, document = name, self.document()
        features = QTextDocument.MarkdownFeature
        document.setMarkdown(self._texts[name], features.MarkdownDialectGitHub | features.MarkdownNoHTML)
        document.setDocumentMargin(_MARGIN)
        cursor = QTextCursor(document)
        cursor.beginEditBlock()
        for block in self._blocks():
            self._style_block(block)
            for fragment in [each.fragment() for each in block]:  # type: ignore[attr-defined]
                self._style_fragment(fragment)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _style_table(frame)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        # Asking for the last block's place lays the whole page out, which gives the scroll bar its range.
        document.documentLayout().blockBoundingRect(document.lastBlock())
        self.verticalScrollBar().setValue(scrolled)
        self.turned.emit()

    def _style_block(self, block: QTextBlock) -> None:
        style, cursor = block.blockFormat(), QTextCursor(block)
        if style.hasProperty(_Property.BlockCodeFence):
            style.setBackground(current_theme().heading_fill)
            style.setNonBreakableLines(False)
        elif style.headingLevel():
            style.setTopMargin(20)
            style.setBottomMargin(6)
        elif not cursor.currentTable():
            style.setTopMargin(3 if block.textList() else 9)
            style.setBottomMargin(3 if block.textList() else 9)
            style.setLineHeight(3, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        cursor.setBlockFormat(style)

    def _style_fragment(self, fragment: QTextFragment) -> None:
        cursor, style = QTextCursor(self.document()), fragment.charFormat()
        cursor.setPosition(fragment.position())
        cursor.setPosition(fragment.position() + fragment.length(), QTextCursor.MoveMode.KeepAnchor)
        if style.isImageFormat():
            picture, ratio = style.toImageFormat(), self.devicePixelRatioF()
            image = QImage(str(manual_folder() / picture.name()))
            width = min(image.width(), max(100, self.width() - 2 * _MARGIN - 20))
            scaled = image.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
            self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(picture.name()), scaled)
            picture.setWidth(width)
            cursor.setCharFormat(picture)
        elif style.isAnchor():
            style.setForeground(current_theme().accent)
            cursor.setCharFormat(style)
        elif style.fontFixedPitch() or cursor.blockFormat().hasProperty(_Property.BlockCodeFence):
            style.clearProperty(_Property.FontPointSize)
            style.clearProperty(_Property.FontPixelSize)
            cursor.setCharFormat(style)

    def _show_again(self) -> None:
        if self.name:
            self._show(self.name, self.verticalScrollBar().value())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width() and "![" in self._texts.get(self.name, ""):
            self._show_again()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._show_again()


def _style_table(table: QTextTable) -> None:
    theme, style = current_theme(), table.format()
    style.setBorder(0)
    style.setCellSpacing(0)
    style.setCellPadding(5)
    style.setTopMargin(10)
    style.setBottomMargin(10)
    table.setFormat(style)
    for row in range(table.rows()):
        for column in range(table.columns()):
            cell = table.cellAt(row, column)
            look = cell.format().toTableCellFormat()
            look.setBottomBorder(1)
            look.setBottomBorderBrush(theme.border)
            look.setBottomBorderStyle(style.BorderStyle.BorderStyle_Solid)
            if not row:
                look.setBackground(theme.heading_fill)
                title, bold = cell.firstCursorPosition(), QTextCharFormat()
                title.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
                bold.setFontWeight(QFont.Weight.DemiBold)
                title.mergeCharFormat(bold)
            cell.setFormat(look)


class Manual(QDialog):
    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Roofline Manual")
        self._texts = pages()
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the manual")
        self.back = IconButton("back", "Back", "Back to the page before (Alt+Left)")
        self.contents, self.page = QListWidget(), ManualPage(self._texts)
        self.contents.setAccessibleName("Contents")
        self.contents.setFixedWidth(30 * self.fontMetrics().horizontalAdvance("0"))
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A scroll bar that came and went would change the width to which pictures are fitted.
        self.page.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        for name, text in self._texts.items():
            item = QListWidgetItem(text.partition("\n")[0].lstrip("# ").partition(":")[0], self.contents)
            item.setData(_PAGE, name)
            item.setSizeHint(QSize(0, self.fontMetrics().height() + 10))
        layout = QGridLayout(self)
        layout.addWidget(self.back, 0, 0)
        layout.addWidget(self.search, 0, 1)
        layout.addWidget(self.contents, 1, 0, 1, 2)
        layout.addWidget(self.page, 0, 2, 2, 1)
        layout.setColumnStretch(2, 1)
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))
        self.contents.currentItemChanged.connect(self._turn_to)
        self.page.turned.connect(self._show_place)
        self.back.clicked.connect(self.page.go_back)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Back, self, self.page.go_back)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        self.contents.setCurrentRow(0)
        self.page.setFocus()

    def _turn_to(self, item: QListWidgetItem | None) -> None:
        if item and item.data(_PAGE) != self.page.name:
            self.page.follow(QUrl(item.data(_PAGE)))
            self.page.find(self.search.text().strip())

    def _show_place(self) -> None:
        self.contents.setCurrentRow(list(self._texts).index(self.page.name))
        self.back.setEnabled(bool(self.page.visited))

    def _matching(self) -> list[int]:
        sought = self.search.text().strip().lower()
        return [row for row, text in enumerate(self._texts.values()) if sought in " ".join(text.lower().split())]

    def _filter(self) -> None:
        matching = self._matching()
        for row in range(self.contents.count()):
            self.contents.setRowHidden(row, row not in matching)
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        """On this page, or else on the next one that has it."""
        sought, matching = self.search.text().strip(), self._matching()
        if sought and matching and not self.page.find(sought):
            self.contents.setCurrentRow(
                next((row for row in matching if row > self.contents.currentRow()), matching[0])
            )
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self.page.find(sought)


def show_manual(parent: QWidget | None) -> None:
    """There is one for each window, which keeps its place."""
    manual = (parent and parent.findChild(Manual)) or Manual(parent)
    manual.show()
    manual.raise_()
    manual.activateWindow()
