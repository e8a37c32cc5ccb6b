"""Line icons in the theme's colour, and the button that shows one."""

from functools import cache

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QToolButton

from roofline_gui.ui.theme import current_theme

_SIDE = 16
_RING = "M1.5 8a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0"
_TRAY = "M2 10v3.5h12V10"
_PATHS = {
    "open": "M1.5 13V3h4l1.5 2h6v2M1.5 13l2-6H15l-2 6z",
    "save": "M2.5 2.5h9l2 2v9h-11zM5 13.5v-4h6v4M5.5 5h4",
    "undo": "M5.5 2.5l-3 3 3 3M2.5 5.5h7a4 4 0 0 1 0 8H6",
    "redo": "M10.5 2.5l3 3-3 3M13.5 5.5h-7a4 4 0 0 0 0 8H10",
    "import": f"{_TRAY}M8 2v8M5 7l3 3 3-3",
    "export": f"{_TRAY}M8 10V2M5 5l3-3 3 3",
    "add": f"{_RING}M8 5v6M5 8h6",
    "plus": "M8 3.5v9M3.5 8h9",
    "compare": "M2.5 2.5h4v11h-4zM9.5 6.5h4v7h-4z",
    "find": "M1.5 6.5a5 5 0 1 0 10 0a5 5 0 1 0-10 0M10.2 10.2l4.3 4.3",
    "fit": "M2.5 5.5v-3h3M10.5 2.5h3v3M13.5 10.5v3h-3M5.5 13.5h-3v-3",
    "lock": "M3 7h10v6.5H3zM5.5 7V4.5a2.5 2.5 0 0 1 5 0V7",
    "pin": "M5 2h6M6 2v4.5L3.5 10h9L10 6.5V2M8 10v4.5",
    "picture": "M2 3h12v10H2zM2 11l3.5-3.5 4 4L11 10l3 2.5M10.5 6h.1",
    "options": "M2 5h3M8.5 5H14M2 11h5.5M11 11h3M5 5a1.7 1.7 0 1 0 0-.01M7.5 11a1.7 1.7 0 1 0 0-.01",
    "filter": "M2 3h12L9.5 8.5v4l-3 1.5v-5.5z",
    "table": "M2 3h12v10H2zM2 6.5h12M6 3v10",
    "book": "M8 4v9.5M8 4C6.5 2.8 4 2.6 1.5 3v9.5c2.5-.4 5-.2 6.5 1 1.5-1.2 4-1.4 6.5-1V3C12 2.6 9.5 2.8 8 4",
    "closed": "M6 4l4 4-4 4",
    "opened": "M4 6l4 4 4-4",
    "back": "M10 3L5 8l5 5",
    "close": "M4 4l8 8M12 4l-8 8",
}


@cache
def _drawn(name: str, colour: str) -> QIcon:
    pen = f'fill="none" stroke="{colour}" stroke-width="1.15" stroke-linecap="round" stroke-linejoin="round"'
    renderer = QSvgRenderer(f'<svg viewBox="0 0 {_SIDE} {_SIDE}"><path d="{_PATHS[name]}" {pen}/></svg>'.encode())
    made = QIcon()
    for scale in (1, 3):
        pixmap = QPixmap(scale * _SIDE, scale * _SIDE)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer.render(painter)
        made.addPixmap(pixmap)
        faint = QPixmap(pixmap.size())
        faint.fill(Qt.GlobalColor.transparent)
        with QPainter(faint) as painter:
            painter.setOpacity(0.3)
            painter.drawPixmap(0, 0, pixmap)
        made.addPixmap(faint, QIcon.Mode.Disabled)
    return made


def icon(name: str) -> QIcon:
    return _drawn(name, current_theme().text.name())


class IconButton(QToolButton):
    """`text` names it for a screen reader, and stands beside the icon where it is `labelled`."""

    def __init__(self, name: str, text: str, tip: str = "", labelled: bool = False) -> None:
        super().__init__()
        self._name = name
        self.setText(f" {text}" if labelled else text)
        self.setAccessibleName(text)
        self.setAccessibleDescription(tip)
        self.setToolTip(tip or text)
        self.setIcon(icon(name))
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setAutoRaise(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if labelled:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def set_icon(self, name: str) -> None:
        self._name = name
        self.setIcon(icon(name))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.setIcon(icon(self._name))
