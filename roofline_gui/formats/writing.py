"""Writing a document to a file, in the format that the file's suffix names."""

from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.snapshot import Snapshot

SUFFIXES = (".xlsx", ".csv", ".roofline")


def write_file(
    snapshot: Snapshot, path: Path, values_only: bool = False, progress: Progress = no_progress
) -> list[str]:
    """Returns what the user should know about the file, in sentences. A failure leaves an older file whole."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        from roofline_gui.formats.workbook.writing.writer import write_workbook

        return write_workbook(snapshot, path, values_only, progress)
    if suffix == ".csv":
        from roofline_gui.formats.csv_export import write_csv

        return write_csv(snapshot, path, progress)
    if suffix == ".roofline":
        from roofline_gui.formats import native

        native.write(snapshot.state, path)
        return []
    raise RooflineError(f"{path}: its name must end in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}.")
