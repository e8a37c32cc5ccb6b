"""The sizes of text in the cards and the advice, as multiples of the desktop's, and how a line of it is painted."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from roofline_gui.core.names import without_middle

SMALL, LARGE = 0.92, 1.8


def scaled(font: QFont, factor: float, strong: bool = False) -> QFont:
    made = QFont(font)
    if font.pointSizeF() > 0:
        made.setPointSizeF(factor * font.pointSizeF())
    else:
        made.setPixelSize(round(factor * font.pixelSize()))
    if strong:
        made.setWeight(QFont.Weight.DemiBold)
    return made


def write(
    painter: QPainter,
    box: QRect,
    text: str,
    font: QFont,
    colour: QColor,
    side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
) -> None:
    """One line, cut short where it is too long, but not inside a number."""
    if text:
        painter.setFont(font)
        painter.setPen(colour)
        whole = " ".join(text.split())
        text = painter.fontMetrics().elidedText(whole, Qt.TextElideMode.ElideRight, box.width() + 1)
        text = text if text == whole else without_middle(whole, max(0, len(text) - 1), 0)
        painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)


def fitted(font: QFont, text: str, width: int, least: float = 0.82) -> QFont:
    """`font`, made up to `least` times as large where `text` is too long for it."""
    wide = QFontMetrics(font).horizontalAdvance(text)
    return font if wide <= width else scaled(font, max(least, 0.95 * width / (wide or 1)))
