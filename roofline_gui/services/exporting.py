"""Writing findings to a file, in the format that its suffix names."""

from collections.abc import Callable
from pathlib import Path

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.files import check_writable
from roofline_gui.formats.json_report import Json, write_json
from roofline_gui.formats.writing import SUFFIXES, write_file
from roofline_gui.services.findings import Findings
from roofline_gui.services.input_files import check_not_input

_PICTURES = (".png", ".svg", ".pdf")
_ALL_SUFFIXES = (*SUFFIXES, ".json", *_PICTURES)


def check_target(findings: Findings, path: Path) -> None:
    check_not_input(path, findings.inputs)
    if path.suffix.lower() not in _ALL_SUFFIXES:
        raise RooflineError(f"{path}: its name must end in {', '.join(_ALL_SUFFIXES[:-1])} or {_ALL_SUFFIXES[-1]}.")
    check_writable(path)


def export(
    findings: Findings, path: Path, values_only: bool, report: Callable[[], Json], draw: Callable[[Path], list[str]]
) -> list[str]:
    """Returns what the user should know about the file. The front end words the JSON, and draws a picture."""
    check_target(findings, path)
    suffix = path.suffix.lower()
    if suffix in _PICTURES:
        return draw(path)
    if suffix == ".json":
        write_json(report(), path)
    elif suffix == ".csv" and findings.records is not None:
        from roofline_gui.formats.csv_export import write_records

        return write_records(findings.records, path)
    else:
        return write_file(findings.snapshot, path, values_only)
    return []
