"""One row of the advice: a gain, a change with its consequence, and a button."""

import re

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QPushButton, QWidget

from roofline_gui.analysis.advice.table import Line
from roofline_gui.ui.answers.lettering import SMALL, scaled, write
from roofline_gui.ui.messages import tooltip
from roofline_gui.ui.theme import current_theme

_GAP = 10
_GAIN = 1.15


def share_out(text: str, metrics: QFontMetrics, spare: int, width: int) -> tuple[str, str]:
    """Sentences that do not fit under the change go into the `spare` room beside it. The tooltip has them all."""
    wide = metrics.horizontalAdvance
    below, beside = re.split(r"(?<=\.) (?=[A-Z])", text), list[str]()
    for sentence in sorted(below, key=wide, reverse=True):
        if wide(" ".join(below)) > width and wide(" ".join([*beside, sentence])) <= spare:
            below.remove(sentence)
            beside.append(sentence)
    return " ".join(beside), " ".join(below)


class AdviceRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.line = Line("", "", "")
        self.stale = False
        """Whether it is about the document before the last edit, and waits to be replaced."""
        self.button = QPushButton("Show", self)
        self.button.setObjectName("narrow")
        self.button.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_line(self, line: Line) -> None:
        self.line, self.stale = line, False
        verb = "Try" if line.remedy else "Show"
        self.button.setVisible(line.remedy is not None or line.row is not None)
        self.button.setText(verb)
        self.button.setAccessibleName(f"{verb}: {line.change}")
        self.setAccessibleName(f"{line.gain}: {line.change}. {line.consequence}".rstrip())
        self.setToolTip(tooltip(f"{line.change}\n{line.consequence}".rstrip()))
        self.update()

    def outdate(self) -> None:
        if not self.stale:
            self.stale = True
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide, high = self.fontMetrics().horizontalAdvance("Show") + 26, self.button.sizeHint().height()
        self.button.setGeometry(self.width() - wide, (self.height() - high + 1) // 2, wide, high)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line, high = current_theme(), self.line, self.fontMetrics().height()
        strong = scaled(self.font(), _GAIN, True)
        gain = QRect(0, 0, QFontMetrics(strong).horizontalAdvance("00.0 ms"), self.height())
        right = self.width() if self.button.isHidden() else self.button.x() - 8
        top = (self.height() - (2 * high if line.consequence else high)) // 2
        words = QRect(gain.right() + _GAP, top, right - gain.right() - _GAP, high)
        lively = line.helps and not self.stale
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), 1, theme.track)
            figure = "…" if self.stale else line.gain
            fits = QFontMetrics(strong).horizontalAdvance(figure) <= gain.width()
            font = strong if line.helps and fits else scaled(self.font(), SMALL)
            write(
                painter,
                gain,
                figure,
                font,
                theme.good_text if lively else theme.muted_text,
                Qt.AlignmentFlag.AlignRight,
            )
            write(painter, words, line.change, self.font(), theme.text if lively else theme.muted_text)
            if not self.stale:
                small = scaled(self.font(), SMALL)
                rest = words.adjusted(self.fontMetrics().horizontalAdvance(line.change) + _GAP, 1, 0, 0)
                beside, below = share_out(line.consequence, QFontMetrics(small), rest.width(), words.width())
                write(painter, rest, beside, small, theme.muted_text)
                write(painter, words.translated(0, high + 1), below, small, theme.muted_text)
