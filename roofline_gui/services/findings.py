"""What an analysis, a comparison or a sweep has found, in each form that a front end shows or writes."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass

from roofline_gui.chart.margins import Plot
from roofline_gui.chart.overlay import Overlay
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.formats.json_report import Json
from roofline_gui.formats.plain_text import TextTable
from roofline_gui.services.input_files import InputFile

Records = Sequence[Sequence[float | str | bool | None]]
"""The rows of a table of values, headers first."""

Section = str | TextTable
"""Lines of text, or a table."""


@dataclass(frozen=True, eq=False)
class Findings:
    snapshot: Snapshot
    inputs: tuple[InputFile, ...]
    warnings: Callable[[int | None], list[str]]
    """Given the most rows that may have a warning of their own, or None for all."""
    report: Callable[[list[str]], Json]
    """The JSON, given the warnings as the front end words them."""
    sections: Callable[[int | None], Iterable[Section]]
    """What there is to read, given the most kernels to list, or None for all."""
    records: Records | None = None
    """What a CSV file gets in place of the kernel table."""
    overlay: Overlay | None = None
    """What the chart shows besides the document."""
    advice: Callable[[], str] = str
    """The verdict and what would help, in lines."""
    plot: Plot | None = None
    """What a picture shows in place of the roofline."""

    @classmethod
    def of(
        cls,
        snapshot: Snapshot,
        inputs: tuple[InputFile, ...],
        warnings: Sequence[str],
        report: Json,
        sections: Sequence[Section],
        records: Records,
        overlay: Overlay | None,
    ) -> "Findings":
        """From parts that are complete, and short enough to show whole."""

        def with_warnings(worded: list[str]) -> Json:
            return deepcopy(report) | {"warnings": worded}

        return cls(snapshot, inputs, lambda _: list(warnings), with_warnings, lambda _: sections, records, overlay)
