"""The application's palette and style sheet, in light or dark: the desktop's choice, unless the user makes another."""

from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from roofline_gui.ui.theme import DARK, LIGHT, Theme

APPEARANCES = ("system", "light", "dark")

_ROLE = QPalette.ColorRole
_STYLE = Path(__file__).with_name("style")


def _palette(theme: Theme) -> QPalette:
    palette = QPalette(theme.card, theme.window)
    colours = {
        **dict.fromkeys((_ROLE.Base, _ROLE.ToolTipBase), theme.card),
        **dict.fromkeys((_ROLE.Text, _ROLE.WindowText, _ROLE.ButtonText, _ROLE.ToolTipText), theme.text),
        **dict.fromkeys((_ROLE.Link, _ROLE.LinkVisited), theme.accent),
        **dict.fromkeys((_ROLE.Highlight, _ROLE.Accent), theme.selection),
        _ROLE.AlternateBase: theme.heading_fill,
        _ROLE.Mid: theme.control_border,
        _ROLE.Midlight: theme.border,
        _ROLE.HighlightedText: theme.selected_text,
        _ROLE.PlaceholderText: theme.muted_text,
    }
    for role, colour in colours.items():
        palette.setColor(role, colour)
    for role in (_ROLE.Text, _ROLE.WindowText, _ROLE.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, theme.tint(theme.text, 0.45))
    return palette


def _style_sheet(theme: Theme) -> str:
    colours = {name: colour.name() for name, colour in vars(theme).items() if isinstance(colour, QColor)}
    return Template((_STYLE / "widgets.qss").read_text(encoding="utf-8")).substitute(colours, folder=_STYLE.as_posix())


def _dress(theme: Theme) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if (sheet := _style_sheet(theme)) != application.styleSheet():
        # While a style sheet is in force, widgets keep the palette that they had.
        application.setStyleSheet("")
        application.setPalette(_palette(theme))
        application.setStyleSheet(sheet)


def _follow_desktop() -> None:
    forced = QApplication.styleHints().property("forced")
    _dress(DARK if (forced or QApplication.styleHints().colorScheme().name.lower()) == "dark" else LIGHT)


def start_appearance(appearance: str) -> None:
    QApplication.setStyle("Fusion")
    set_appearance(appearance)
    QApplication.styleHints().colorSchemeChanged.connect(_follow_desktop)


def set_appearance(appearance: str) -> None:
    """Not every desktop lets Qt choose its colour scheme, so a forced one is remembered beside it."""
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    QApplication.styleHints().setProperty("forced", appearance if appearance in schemes else "")
    QApplication.styleHints().setColorScheme(schemes.get(appearance, Qt.ColorScheme.Unknown))
    _follow_desktop()
