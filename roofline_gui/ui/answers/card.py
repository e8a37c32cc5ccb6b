"""One card of the answer strip. It paints itself, so that a new figure costs no layout."""

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from roofline_gui.analysis.cards.data import GOOD, SPARE, TROUBLE, VERDICT, Card, Change, whole_percent
from roofline_gui.ui.answers.lettering import LARGE, SMALL, fitted, scaled, write
from roofline_gui.ui.icons import icon
from roofline_gui.ui.messages import tooltip
from roofline_gui.ui.theme import Theme, current_theme

_SIDE, _TOP, _GAP, _ARROW = 12, 9, 5, 7
ABOVE = 5
"""How far the badge of a change stands out above the card."""
_AMBER = QColor("#f0a500")
_RIGHT, _CENTRE = Qt.AlignmentFlag.AlignRight, Qt.AlignmentFlag.AlignHCenter


def _colour(tone: str, theme: Theme) -> QColor:
    own = {"": theme.text, TROUBLE: theme.fault_text, GOOD: theme.good_text, SPARE: theme.muted_text}
    return own[tone] if tone in own else theme.bound(tone)


class CardView(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        self.card = Card("", "", "")
        self.change: Change | None = None
        self.setAccessibleName("Answer")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def show_card(self, card: Card, change: Change | None) -> None:
        if (card.text, card.bar, card.tone, change) != (self.card.text, self.card.bar, self.card.tone, self.change):
            self.update()
        self.card, self.change = card, change
        moved = f"{'Up' if change.up else 'Down'} {change.size} since the last edit." if change else ""
        moved = (
            f"{card.since.size.capitalize()} than in the earlier run."
            if card.since and card.since.good is not None
            else moved * (not card.since)
        )
        self.setAccessibleName(card.text)
        self.setAccessibleDescription(" ".join(filter(None, [card.detail, moved])))
        self.setToolTip(tooltip("\n".join(filter(None, [card.text, card.detail, moved]))))

    def _heights(self) -> tuple[int, int]:
        return QFontMetrics(scaled(self.font(), SMALL)).height(), QFontMetrics(scaled(self.font(), LARGE)).height()

    def sizeHint(self) -> QSize:
        """Wide enough for what it says now."""
        small, large = self._heights()
        card, width = self.card, QFontMetrics(scaled(self.font(), SMALL)).horizontalAdvance
        if card.key == VERDICT:
            needed = 20 * small
        else:
            value = QFontMetrics(scaled(self.font(), LARGE, True)).horizontalAdvance(card.value[:8])
            lines = width(card.title[:32]), value + _GAP + width(card.unit), width(card.note[:36])
            needed = max(*lines, 9 * small)
        return QSize(needed + 2 * _SIDE, ABOVE + 2 * _TOP + 2 * small + large + 6)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, card, (small, large) = current_theme(), self.card, self._heights()
        alarm = card.key == VERDICT and card.tone == TROUBLE
        edge = theme.fault_text if alarm else theme.control_border if self.underMouse() else theme.border
        fill = theme.fault_fill if alarm else theme.card
        if card.warning:
            edge, fill = _AMBER, theme.tint(_AMBER)
        title = QRect(_SIDE, ABOVE + _TOP, self.width() - 2 * _SIDE, small)
        value = QRect(_SIDE, title.bottom() + 3, title.width(), large)
        note = title.translated(0, small + large + 6)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.accent if self.hasFocus() else edge)
            painter.setBrush(fill)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, ABOVE + 0.5, -0.5, -0.5), 8, 8)
            font = scaled(self.font(), SMALL)
            if QFontMetrics(font).horizontalAdvance(card.warning) > note.width():
                self._paint_warning(painter, title.united(note), font, theme)
                return
            self._paint_value(painter, value, font, theme)
            if self.change:
                self._paint_change(painter, theme)
            write(painter, title, card.title, fitted(font, card.title, title.width()), theme.muted_text)
            if card.pinned:
                icon("pin").paint(painter, QRect(note.right() - 11, note.center().y() - 6, 13, 13))
                note.setRight(note.right() - 14)
            if card.warning:
                write(painter, note, card.warning, font, theme.text)
            elif card.bar:
                self._paint_bar(painter, note, font, theme)
            else:
                # A figure is left out before it is cut through.
                font, words = fitted(font, card.note, note.width()), card.note
                if QFontMetrics(font).horizontalAdvance(words) > note.width():
                    words = words.partition(" · ")[0]
                    font = fitted(scaled(self.font(), SMALL), words, note.width())
                write(painter, note, words, font, theme.text if alarm else theme.muted_text)

    def _paint_value(self, painter: QPainter, box: QRect, small: QFont, theme: Theme) -> None:
        """A long one is written smaller before it is cut."""
        card = self.card
        unit = _GAP + QFontMetrics(small).horizontalAdvance(card.unit) if card.unit else 0
        font = scaled(self.font(), 0.86 * LARGE if card.key == VERDICT else LARGE, True)
        font = fitted(font, card.value, box.width() - unit, 0.65)
        metrics = QFontMetrics(font)
        text = metrics.elidedText(card.value, Qt.TextElideMode.ElideRight, box.width())
        base, wide = box.center().y() + 1 + metrics.capHeight() // 2, metrics.horizontalAdvance(text)
        painter.setFont(font)
        painter.setPen(_colour(card.tone, theme))
        painter.drawText(box.left(), base, text)
        line = QFontMetrics(small)
        rest = QRect(box.left() + wide + _GAP, base - line.ascent(), box.width() - wide - _GAP + 2, line.height())
        write(painter, rest, card.unit, small, theme.muted_text)

    def _paint_warning(self, painter: QPainter, box: QRect, font: QFont, theme: Theme) -> None:
        """One that is longer than a line takes the title's room too."""
        strong = scaled(self.font(), 1.15, True)
        head = QRect(box.left(), box.top() - 3, box.width(), QFontMetrics(strong).height())
        write(painter, head, self.card.value, strong, theme.on_tint(_colour(self.card.tone, theme)))
        painter.setFont(font)
        painter.setPen(theme.text)
        rest = QRect(box.left(), head.bottom() + 3, box.width(), 3 * QFontMetrics(font).lineSpacing())
        words = QFontMetrics(font).elidedText(self.card.warning, Qt.TextElideMode.ElideRight, int(2.6 * box.width()))
        painter.drawText(rest, Qt.TextFlag.TextWordWrap, words)

    def _paint_change(self, painter: QPainter, theme: Theme) -> None:
        """A badge on the card's upper edge, where it takes no room from the words."""
        assert self.change
        up, size, good = self.change
        colour = theme.muted_text if good is None else theme.good_text if good else theme.fault_text
        font = scaled(self.font(), SMALL, True)
        metrics = QFontMetrics(font)
        wide = metrics.horizontalAdvance(size) + _ARROW + 3 + 2 * _GAP
        badge = QRect(self.width() - _GAP - wide - 2, 0, wide, metrics.height() + 1)
        painter.setPen(theme.border)
        painter.setBrush(theme.card)
        painter.drawRoundedRect(QRectF(badge).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
        write(painter, badge.adjusted(0, 0, -_GAP, 0), size, font, colour, _RIGHT)
        x, y, rise = badge.left() + _GAP, QRectF(badge).center().y(), 3 if up else -3
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon([QPointF(x, y + rise), QPointF(x + _ARROW, y + rise), QPointF(x + _ARROW / 2, y - rise)])

    def _paint_bar(self, painter: QPainter, box: QRect, font: QFont, theme: Theme) -> None:
        """Parts with names fill the line, and say their names where there is room. One without is a gauge."""
        parts, metrics = self.card.bar, QFontMetrics(font)
        area = QRectF(box) if parts[0].name else QRectF(box.left(), box.center().y() - 3, box.width(), 7)
        left = area.left()
        painter.setPen(Qt.PenStyle.NoPen)
        if not parts[0].name:
            painter.setBrush(theme.track)
            painter.drawRoundedRect(area, 3, 3)
        for tone, share, name in parts:
            wide = share * (area.width() + 2)
            stretch, spare = QRectF(left, area.top(), max(wide - 2, 2), area.height()), tone == SPARE
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.track if spare else _colour(tone, theme))
            painter.drawRoundedRect(stretch, 3, 3)
            labels = (f"{name} {whole_percent(share)}", name, whole_percent(share)) if name else ()
            label = next((each for each in labels if metrics.horizontalAdvance(each) + 6 <= wide), "")
            write(painter, stretch.toRect(), label, font, theme.muted_text if spare else theme.card, _CENTRE)
            left += wide
