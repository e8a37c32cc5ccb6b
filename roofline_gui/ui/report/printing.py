"""Sending a report's pages to a printer."""

from pathlib import Path

from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from roofline_gui.core.errors import RooflineError
from roofline_gui.ui.messages import show_error
from roofline_gui.ui.report.pages import Pages
from roofline_gui.ui.session import Session


def print_pages(session: Session, parent: QWidget | None, pages: Pages) -> bool:
    """Ask for a printer. False where nothing was printed."""
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(pages.report.title)
    printer.setFullPage(True)
    dialog = QPrintDialog(printer, parent)
    dialog.setMinMax(1, len(pages))
    accepted = dialog.exec()
    dialog.deleteLater()
    if not accepted:
        return False
    ranges = printer.pageRanges()
    wanted = [page for page in range(len(pages)) if ranges.isEmpty() or ranges.contains(page + 1)]
    if printer.pageOrder() is QPrinter.PageOrder.LastPageFirst:
        wanted.reverse()
    try:
        if name := printer.outputFileName():
            session.check_target(Path(name))
        if not wanted:
            raise RooflineError(f"Nothing was printed, because the report ends on page {len(pages)}.")
        if not pages.print_on(printer, wanted):
            raise RooflineError("The printer did not take the report. Save it as a PDF from File > Report.")
    except RooflineError as error:
        show_error(parent, str(error))
        return False
    session.message.emit(f"Wrote {name}." if name else f"Sent the report to {printer.printerName()}.")
    return True
