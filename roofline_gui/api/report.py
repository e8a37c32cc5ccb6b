"""Writing a document's report from Python and the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from roofline_gui.analysis.report.data import COMPARISON, choices_of
from roofline_gui.analysis.search import with_setup
from roofline_gui.api.refusals import as_keyword
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.messages import worded
from roofline_gui.formats.report.markdown_report import markdown_page
from roofline_gui.services import reporting
from roofline_gui.services.input_files import check_not_input
from roofline_gui.services.loading import Loaded


@dataclass(frozen=True, repr=False)
class WrittenReport:
    markdown: str
    """The report, without its chart."""
    notes: tuple[str, ...]

    @property
    def warnings(self) -> list[str]:
        """What was assumed or left out."""
        return [worded(each, as_keyword) for each in self.notes]

    def __repr__(self) -> str:
        return self.markdown

    _repr_markdown_ = __repr__


def write_reports(
    loaded: Loaded, names_machines: bool, given: Mapping[str, str], paths: Sequence[Path]
) -> WrittenReport:
    """`given` takes the place of the choices that are saved. No file is written where one is plainly refused."""
    reporting.check_targets(paths, lambda path: check_not_input(path, loaded.inputs))
    if names_machines and (saved := loaded.state.search):
        machines = tuple(each.base.id for each in loaded.state.machines)
        loaded = loaded.changed(with_setup(loaded.state, replace(saved, machines=machines)))
    choices = replace(choices_of(loaded.state), **given)
    if "about" not in given:
        compares = names_machines and len(loaded.state.machines) > 1
        choices = replace(choices, about=COMPARISON if compares else reporting.saved_subject(loaded.snapshot))
    material = reporting.gather(loaded, choices.about)
    report, notes = material.report(choices), material.warnings
    if paths:
        try:
            from roofline_gui.ui.report.pages import Pages
        except ImportError as error:
            raise RooflineError(f"A report's chart needs Qt, which could not be loaded: {error}") from error
        pages = Pages(report, material)
        notes += tuple(pages.left_out)
        for path in paths:
            reporting.write_report(report, pages, path)
    return WrittenReport(markdown_page(report, None), notes)
