"""The Help menu's pages, made from the same declarations as what they describe."""

import html
from collections.abc import Iterable, Iterator, Mapping

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from roofline_gui import __version__
from roofline_gui.core.machine import ROLES
from roofline_gui.document.input_columns import input_spec, possible_inputs
from roofline_gui.document.result_columns import result_columns
from roofline_gui.ui.actions import Menu
from roofline_gui.ui.grid.keys import HABITS

Sections = Mapping[str, Iterable[tuple[str, str]]]


def _show(parent: QWidget | None, title: str, introduction: str, sections: Sections) -> None:
    page = f"<p>{html.escape(introduction)}</p>" if introduction else ""
    for heading, rows in sections.items():
        cells = "".join(
            f"<tr><td width='32%'><b>{html.escape(term)}</b></td><td>{html.escape(text)}</td></tr>"
            for term, text in rows
        )
        page += f"<h3>{heading}</h3><table width='100%' cellpadding='3'>{cells}</table>" if cells else ""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    text = QTextBrowser()
    text.setAccessibleName(title)
    text.document().setDocumentMargin(14)
    text.setHtml(page)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    layout.addWidget(text)
    layout.addWidget(buttons)
    dialog.resize(680, 560 if sections else 190)
    dialog.finished.connect(dialog.deleteLater)
    dialog.show()


def _shortcuts(menu: Menu) -> Iterator[tuple[str, str]]:
    for action in menu:
        if action and action.shortcut:
            keys = (
                QKeySequence(each).toString(QKeySequence.SequenceFormat.NativeText)
                for each in action.shortcut.split(";")
            )
            yield ", ".join(keys), action.text.replace("&", "").removesuffix("…")


def show_shortcuts(parent: QWidget | None, menus: Mapping[str, Menu]) -> None:
    sections = {title.replace("&", ""): _shortcuts(menu) for title, menu in menus.items()}
    _show(parent, "Keyboard Shortcuts", "", {"On a sheet": HABITS, **sections})


def show_columns(parent: QWidget | None) -> None:
    inputs = possible_inputs(ROLES)
    results = result_columns(tuple(inputs)).values()
    sections = {
        "Results": [(column.spec.heading, column.help) for column in results if not column.working],
        "Inputs": [(input_spec(key).heading, input_spec(key).help) for key in inputs],
        "Steps of the calculation": [(column.spec.heading, column.help) for column in results if column.working],
    }
    introduction = (
        "A time “at best” has every kernel at its roof. An “expected” time is an estimate of a real run. "
        "Figures are for one launch on one device, unless they say otherwise."
    )
    _show(parent, "What the Columns Mean", introduction, sections)


def show_about(parent: QWidget | None) -> None:
    text = (
        f"Roofline {__version__}, a roofline calculator that works like a spreadsheet. It is under the MIT licence, "
        "and uses Qt through PySide6 under the LGPL, version 3. It makes no network connection."
    )
    _show(parent, "About Roofline", text, {})
