"""What a saved document's addresses refer to, and keeping them true in a version with other rows and columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.book import Book
from roofline_gui.document.edits import rename_in_formulas
from roofline_gui.document.references import line_map, rewrite_all
from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES, SUMMARY, State
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.remap import Moves, line_after, remapped
from roofline_gui.formula.rewrite import Following

Labels = Mapping[str, str]
"""The label of each row or column that the program lays out, by its key and in order."""

_DOUBTS_NAMED = 5


@dataclass(frozen=True)
class SavedLayout:
    rows: Mapping[str, Labels]
    """By sheet. The user's rows follow these."""
    columns: Mapping[str, Labels]
    names: tuple[str, ...]
    """Those that the program defines, in lower case."""

    def __post_init__(self) -> None:
        """Without one of these, its lines would all count as new, and every address there would be moved."""
        parts = dict.fromkeys((CALCULATOR, MACHINES, SUMMARY), self.rows) | {KERNELS: self.columns}
        if missing := [name for name, part in parts.items() if not part.get(name)]:
            raise ValueError(f"it has nothing on the sheet {missing[0]}")

    @classmethod
    def of(cls, book: Book) -> "SavedLayout":
        return cls(
            {sheet.name: labels for sheet in book if (labels := sheet.row_labels())},
            {sheet.name: labels for sheet in book if (labels := sheet.column_labels())},
            tuple(sorted(map(str.lower, book.built_in_names))),
        )


class Relayout:
    """The way from the layout that a state was saved in to this version's."""

    def __init__(self, state: State, saved: SavedLayout) -> None:
        self._book, self.saved = Book(state), saved
        self.now = now = SavedLayout.of(self._book)
        self.moves = {
            sheet.name: Moves(
                line_map(list(saved.rows.get(sheet.name, ())), list(now.rows.get(sheet.name, ()))),
                line_map(list(saved.columns.get(sheet.name, ())), list(now.columns.get(sheet.name, ()))),
            )
            for sheet in self._book
        }
        """By sheet."""
        parameters = [name.lower() for name in self._book.parameters.defined]
        self.renamed = {
            name: next(new for n in range(2, len(parameters) + 3) if (new := f"{name}_{n}") not in parameters)
            for name in parameters
            if name in now.names and name not in saved.names
        }
        """The new names of the parameters that are called what this version calls something of its own."""
        self._doubts: dict[tuple[str, str], None] = {}

    def formula(self, formula: Formula, home: str) -> Formula:
        """`formula` as it must read now. Where that is not certain, `notes` says so."""
        new, is_certain = remapped(formula, home, self.moves)
        if not is_certain:
            self._doubts[home, new.text] = None
        return new

    def state(self) -> State:
        state = self._book.state
        if rows := self.moves[CALCULATOR].rows:
            free = {(line_after(rows, row), column): cell for (row, column), cell in state.free.items()}
            if any(row < 0 for row, _ in free):
                raise RooflineError("it has cells beside a row of the Calculator that only a newer Roofline has.")
            state = replace(state, free=free)
        if hidden := sorted(state.free.keys() & self._book.calculator.form.keys()):
            raise RooflineError(f"it is damaged in 'free': {Address(CALCULATOR, *hidden[0])} is no free cell.")
        if any(map(any, self.moves.values())):
            rows_moved = {name: moved.rows.lines for name, moved in self.moves.items() if moved.rows}
            state = rewrite_all(state, Following(self.formula, rows_moved, lines=self.moves))
        defined = self._book.parameters.defined.items()
        names = {row - 1: self.renamed[name.lower()] for name, row in defined if name.lower() in self.renamed}
        return rename_in_formulas(replace(state, parameters=state.parameters.with_cells({"name": names})), self.renamed)

    def notes(self, doubtful: Iterable[tuple[str, str]] = ()) -> list[str]:
        """What the user should know of the rewriting so far. `doubtful` adds formulas, each as its sheet and text."""
        doubts = list(self._doubts | dict.fromkeys(doubtful))
        notes = [
            f"The parameter {old} is now called {new}, because the program has come to use its name."
            for old, new in self.renamed.items()
        ]
        notes += [
            f"Check the formula {text} on {home}: the rows or columns that it reads have changed since it was saved."
            for home, text in doubts[:_DOUBTS_NAMED]
        ]
        more = len(doubts) - _DOUBTS_NAMED
        return notes + [f"The same holds for {counted(more, 'more formula')}."] * (more > 0)
