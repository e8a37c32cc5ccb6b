"""Exporting the document as a workbook or a CSV file."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.progress import Progress
from roofline_gui.formats.writing import write_file
from roofline_gui.ui.actions import Action
from roofline_gui.ui.messages import ask, show_error
from roofline_gui.ui.session import Session
from roofline_gui.ui.tasks import attempt

LARGE_ROWS = 100_000
"""Above this, a spreadsheet takes minutes over the formulas, and values only are offered."""

_FILTERS = {".xlsx": "Excel workbook (*.xlsx)", ".csv": "CSV (*.csv)"}


def actions(session: Session) -> list[Action | None]:
    return [
        Action("&Export Workbook…", partial(export, session), "Ctrl+E"),
        Action("Export &Values Only…", partial(export, session, values_only=True)),
        Action("Export &CSV…", partial(export, session, suffix=".csv")),
        Action("Export &Blank Template…", partial(export_template, session)),
    ]


def export(session: Session, *, suffix: str = ".xlsx", values_only: bool = False) -> None:
    if not session.commit_entry():
        return
    snapshot = session.settled()
    if suffix == ".xlsx" and not values_only and (rows := len(snapshot.kernels)) > LARGE_ROWS:
        text = (
            f"With formulas in {rows:,} rows, a spreadsheet may take minutes to open the workbook and to recalculate."
        )
        answer = ask(session.window, text, ["Export values only", "Export with formulas"])
        if answer is None:
            return
        values_only = answer == 0
    name = session.path.stem if session.path else f"{session.source.stem} roofline" if session.source else "roofline"
    if path := _choose(session, name + " values" * values_only, suffix):
        _write(session, path, partial(write_file, snapshot, path, values_only))


def export_template(session: Session) -> None:
    from roofline_gui.formats.workbook.writing.writer import write_template

    if path := _choose(session, "roofline template", ".xlsx"):
        _write(session, path, lambda progress: write_template(path))


def _choose(session: Session, name: str, suffix: str) -> Path | None:
    origin = session.path or session.source
    proposed = (origin.parent if origin else Path.cwd()) / (name + suffix)
    while chosen := QFileDialog.getSaveFileName(session.window, "Export", str(proposed), _FILTERS[suffix])[0]:
        # The dialog has asked about the name that was typed, and not about one with a suffix added.
        is_whole = Path(chosen).suffix.lower() in _FILTERS
        path = Path(chosen if is_whole else chosen + suffix)
        try:
            session.check_target(path)
        except RooflineError as error:
            show_error(session.window, f"{error} Choose another name.")
            continue
        if (
            is_whole
            or not os.path.exists(path)
            or ask(session.window, f"{path.name} already exists.", ["Replace it"]) == 0
        ):
            return path
    return None


def _write(session: Session, path: Path, write: Callable[[Progress], list[str]]) -> None:
    notes = attempt(session.window, f"Exporting {path.name}…", write)
    session.message.emit("Nothing was exported." if notes is None else f"Exported {path}")
    if notes:
        session.notice.emit(f"Exported {path.name}. {' '.join(notes)}", [])
