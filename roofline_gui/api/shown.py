"""What a document and a study have in common: results that can be read, printed, shown in a notebook and saved."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roofline_gui.api import arguments
from roofline_gui.api.arguments import FileName
from roofline_gui.api.refusals import as_keyword, refusing
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.messages import Wording, worded
from roofline_gui.services.exporting import export
from roofline_gui.services.findings import Findings, Section

if TYPE_CHECKING:
    import pandas

    from roofline_gui.ui.plot.export import Picture

MOST_KERNELS, MOST_WARNINGS = 40, 10
"""What a person reads at a glance. A script gets all."""

_NOTEBOOK_DPI = 192


class Shown:
    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.wording: Wording = as_keyword
        """The command line, which is built on this class, puts its own here."""

    @property
    @refusing
    def warnings(self) -> list[str]:
        """What was assumed or skipped, and each row's problem."""
        return self._warnings(None)

    @refusing
    def results(self) -> dict[str, Any]:
        """What the command prints with `--json`: unrounded, in FLOP, bytes and seconds, and None where absent."""
        return self.findings.report(self._warnings(None))

    @refusing
    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each kernel of a document, each machine of a comparison, or each point of a sweep."""
        from roofline_gui.api.frames import data_frame

        return data_frame(self.findings)

    @refusing
    def save(self, path: FileName, *, values_only: bool = False) -> list[str]:
        """Write .roofline, .xlsx, .csv, .json, .png, .svg or .pdf. Returns what there is to know about the file.

        A file that was read is never written to, but for the document's own .roofline file.
        """
        target, plain = arguments.path("path", path), arguments.switch("values_only", values_only)
        return export(self.findings, target, plain, self.results, self._draw)

    def text_pieces(self, most_kernels: int | None) -> Iterator[str]:
        """What the command prints, with a blank line between sections."""
        sections = [*self._sections(most_kernels), self.findings.advice()]
        for index, section in enumerate(s for s in sections if (s if isinstance(s, str) else s.columns)):
            yield "\n\n" * bool(index)
            yield from [section] if isinstance(section, str) else section.pieces()

    @refusing
    def __str__(self) -> str:
        return "".join(self.text_pieces(MOST_KERNELS))

    __repr__ = __str__

    @refusing
    def _repr_html_(self) -> str:
        from roofline_gui.api.notebook import Chart, page

        warnings, chart = self._warnings(MOST_WARNINGS), None
        try:
            picture = self._picture(thin=True)
            chart = Chart(picture.encoded(".png", dpi=_NOTEBOOK_DPI), picture.width_mm, picture.title)
        except RooflineError as error:
            warnings.append(str(error))
        return page(warnings, chart, self.findings.advice(), self._sections(MOST_KERNELS))

    def _warnings(self, most: int | None) -> list[str]:
        return [worded(text, self.wording) for text in self.findings.warnings(most)]

    def _sections(self, most: int | None) -> list[Section]:
        return [worded(each, self.wording) if isinstance(each, str) else each for each in self.findings.sections(most)]

    def _picture(self, thin: bool = False) -> "Picture":
        try:
            from roofline_gui.ui.plot.export import picture_of_workload
        except ImportError as error:
            raise RooflineError(f"A picture needs Qt, which could not be loaded: {error}") from error
        return picture_of_workload(self.findings.snapshot, self.findings.overlay, thin, self.findings.plot)

    def _draw(self, path: Path) -> list[str]:
        (picture := self._picture()).write(path)
        return picture.left_out


class Study(Shown):
    """A comparison, a sweep or a search. It stays as it is when its document changes."""
