"""A report as plain data, and the user's choices about it, which are saved with the document."""

from dataclasses import asdict, dataclass
from typing import NamedTuple

from roofline_gui.analysis.grids import Grid
from roofline_gui.analysis.report.headline import Headline
from roofline_gui.document.state import State

RUNS, SEARCH, COMPARISON, WORKLOAD, KERNEL = "runs", "search", "comparison", "workload", "kernel"
SUBJECTS = {
    RUNS: "Before and after",
    SEARCH: "The best set-up",
    COMPARISON: "The machines compared",
    WORKLOAD: "The kernels, on the machine in use",
    KERNEL: "The Calculator's kernel",
}
"""What a report can be about. Left to itself, it takes the first that the document has."""

LONGEST_TITLE = 200

_SETTING = "report"


@dataclass(frozen=True)
class Choices:
    """Each is blank until the user chooses it."""

    title: str = ""
    note: str = ""
    about: str = ""


def choices_of(state: State) -> Choices:
    saved = state.settings.get(_SETTING)
    items = saved.items() if isinstance(saved, dict) else ()
    return Choices(**{key: text for key, text in items if key in asdict(Choices()) and isinstance(text, str)})


def with_choices(state: State, choices: Choices) -> State:
    saved = {key: text for key, text in asdict(choices).items() if text}
    return state if choices == choices_of(state) else state.with_setting(_SETTING, saved)


class Section(NamedTuple):
    title: str
    text: str = ""
    """Before the table. It may have several lines."""
    table: Grid | None = None
    points: tuple[str, ...] = ()
    """A list, after the table."""


@dataclass(frozen=True)
class Report:
    """In the order in which it is read. The chart goes after `table`, and the first page ends with `closing`."""

    title: str
    headline: Headline
    given: str
    """The main inputs, in a line."""
    reason: str
    """Follows the answer."""
    note: str
    table: Grid | None
    closing: tuple[Section, ...]
    details: tuple[Section, ...]
    footer: str

    @property
    def subtitle(self) -> str:
        return " · ".join(filter(None, [self.headline.subject * (self.title != self.headline.subject), self.given]))
