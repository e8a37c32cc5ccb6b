"""The window's colours, for a light or a dark desktop."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QGuiApplication, QPalette

from roofline_gui.chart import palette
from roofline_gui.document.cell_formats import FILLS

_TINT = 0.1

# For a light and for a dark desktop.
_COLOURS = {
    "window": ("#f4f5f7", "#141517"),
    "card": (palette.LIGHT.background, palette.DARK.background),
    "border": ("#e0e3e8", "#33363b"),
    "control_border": ("#c3c9d2", "#4b5058"),
    "track": ("#e9ebef", "#33363b"),
    "hover": ("#eceff3", "#2c2f34"),
    "text": (palette.LIGHT.text, palette.DARK.text),
    "muted_text": ("#5b6472", "#a3a9b4"),
    "accent": ("#0b66c3", "#6cb2ff"),
    "selection": ("#1769cf", "#2b6cc4"),
    "selected_text": ("#ffffff", "#ffffff"),
    "input_fill": ("#fffcee", "#212a38"),
    "input_text": ("#0b47b8", "#9cc7ff"),
    "heading_fill": ("#f6f7f9", "#26292d"),
    "result_fill": (palette.LIGHT.background, palette.DARK.background),
    "fault_fill": ("#fde7e7", "#452225"),
    "fault_text": ("#b00020", "#ff9d9d"),
    "good_text": ("#00754f", "#4fd6a0"),
    "notice_fill": ("#eaf3fe", "#1f3048"),
}

_DARK_FILLS = {"yellow": "#423a12", "green": "#1b3f27", "blue": "#1c3759", "pink": "#502740", "grey": "#383a3e"}


@dataclass(frozen=True)
class Theme:
    dark: bool
    window: QColor
    """Behind the cards."""
    card: QColor
    border: QColor
    """Of cards, and between rows."""
    control_border: QColor
    track: QColor
    """The empty part of a bar or a slider."""
    hover: QColor
    text: QColor
    muted_text: QColor
    accent: QColor
    selection: QColor
    selected_text: QColor
    input_fill: QColor
    input_text: QColor
    heading_fill: QColor
    result_fill: QColor
    fault_fill: QColor
    fault_text: QColor
    good_text: QColor
    notice_fill: QColor

    def bound(self, bound: str) -> QColor:
        """For `compute`, `latency`, `launch` or a tier's role. It reads as text on a card."""
        return QColor(palette.bound_colour(bound, self.dark))

    def fill(self, name: str) -> QColor:
        """One of the fills that a cell can be given."""
        return QColor((_DARK_FILLS if self.dark else FILLS)[name])

    def tint(self, colour: QColor, share: float = _TINT) -> QColor:
        """A card with a little of `colour` in it."""
        mixed = zip(colour.getRgbF()[:3], self.card.getRgbF()[:3], strict=True)  # type: ignore[index]
        return QColor.fromRgbF(*(share * ours + (1 - share) * cards for ours, cards in mixed))

    def on_tint(self, colour: QColor) -> QColor:
        """`colour` as text on its own tint."""
        return colour if self.dark else colour.darker(115)


LIGHT, DARK = (Theme(dark, **{name: QColor(pair[dark]) for name, pair in _COLOURS.items()}) for dark in (False, True))


def current_theme() -> Theme:
    """Widgets get a `PaletteChange` event when this changes."""
    return DARK if QGuiApplication.palette().color(QPalette.ColorRole.Base).lightness() < 128 else LIGHT
