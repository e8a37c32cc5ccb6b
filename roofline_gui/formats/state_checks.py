"""What a state that was read from a file must hold to, beyond the types of its parts."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from roofline_gui.core.display import counted, general
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.core.precision import PRECISIONS
from roofline_gui.document.annotations import is_colour
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell, Quantity, Spec, constant, read_entry
from roofline_gui.document.input_columns import possible_inputs
from roofline_gui.document.own_sheets import name_fault
from roofline_gui.document.sheets.summary import INPUTS
from roofline_gui.document.state import Fact, Parameter, State
from roofline_gui.formats.imported import Report
from roofline_gui.formula.address import Address

_MISMATCHES_NAMED = 5


def repeated(items: Iterable[str]) -> str | None:
    """The first item that is there more than once."""
    return next((item for item, count in Counter(items).items() if count > 1), None)


def unexpected(key: object) -> str:
    return f"{key!r:.40} is not expected there. If a newer Roofline saved the file, open it with that one"


def require_known(part: str, keys: Iterable[object], known: Collection[object]) -> None:
    """A key that no sheet shows would be dropped in silence, so it is refused."""
    for key in keys:
        if key not in known:
            raise RooflineError(f"it is damaged in '{part}': {unexpected(key)}.")


def checked(state: State) -> State:
    """`state` with its roles listed. Its parts must agree, and nothing may be there twice."""
    for part in ("active", "baseline"):
        if getattr(state, part) not in range(len(state.machines)):
            raise RooflineError(f"it is damaged in '{part}': there is no machine number {getattr(state, part)}.")
    require_known("precision", [state.precision], (None, *PRECISIONS))
    require_known("machines", [name for each in state.machines for name in each.base.peaks], PRECISIONS)
    for index, sheet in enumerate(state.own_sheets):
        if fault := name_fault(sheet.name, (each.name for each in state.own_sheets[:index])):
            raise RooflineError(f"it is damaged in 'own_sheets': {sheet.name!r:.40} cannot be a name, as {fault}.")
    book = Book(state)
    inputs = [key for key in state.kernels.columns if not field_key(key).is_own]
    require_known("kernels", inputs, possible_inputs(book.state.roles))
    require_known("parameters", state.parameters.columns, Parameter._fields)
    require_known("summary", state.summary.columns, Fact._fields)
    require_known("calculator", state.calculator, book.calculator.kernel_keys.values())
    require_known("workload", state.workload, INPUTS)
    figures = {line.key for line in book.machines.lines if line.spec.editable}
    require_known("machines", [key for each in state.machines for key in each.cells], figures)
    if twice := repeated(name.lower() for name in state.parameters["name"].texts({}).tolist() if name):
        raise RooflineError(f"it is damaged in 'parameters': two are called '{twice}'. Names ignore case.")
    if twice := repeated(each.base.id for each in state.machines):
        raise RooflineError(f"it is damaged in 'machines': two have the id '{twice}'.")
    if twice := repeated(fact.key for each in state.workloads for fact in each.facts):
        raise RooflineError(f"it is damaged in 'workloads': two have the result '{twice}'.")
    _check_runs(state)
    _check_annotations(state)
    return book.state


def _check_annotations(state: State) -> None:
    for series in state.annotations.series:
        if series.colour is not None and not is_colour(series.colour):
            raise RooflineError(f"it is damaged in 'annotations': {series.colour!r:.40} is no colour like '#0072b2'.")
    if not all(abs(part) < 1e6 for label in state.annotations.labels for part in label.offset or ()):
        raise RooflineError("it is damaged in 'annotations': a label's offset is out of range.")


def _check_runs(state: State) -> None:
    if twice := repeated(run.name for run in state.earlier_runs):
        raise RooflineError(f"it is damaged in 'earlier_runs': two are called '{twice}'.")
    if state.before is not None and state.before_index is None:
        raise RooflineError(f"it is damaged in 'before': there is no run called {state.before!r:.40}.")
    for run in state.earlier_runs:
        roles = State(kernels=run.kernels).with_roles_listed().roles
        require_known("earlier_runs", run.kernels.columns, possible_inputs(roles))
        require_known("earlier_runs", [run.precision, *(run.machine.peaks if run.machine else ())], (None, *PRECISIONS))
        if any(column.formulas for column in run.kernels.columns.values()):
            raise RooflineError(f"it is damaged in 'earlier_runs': the run '{run.name}' holds a formula.")


def with_typed_text_counting(state: State, report: Report) -> State:
    """A quantity shows its text and computes with its value. Where the two disagree, the text is what was meant."""
    notes = []
    for name in state.sheet_names:
        sheet, edits = Book(state)[name], dict[tuple[int, int], Cell]()
        for place, cell in sheet.quantities().items():
            if (meant := _meant(cell, sheet.spec(*place))) != cell:
                edits[place] = meant
                notes.append(
                    f"{Address(name, *place)} is typed as '{cell.text}', but the file gives its value as "
                    f"{general(cell.value)}. The typed text counts."
                )
        state = sheet.written(edits) if edits else state
    more = len(notes) - _MISMATCHES_NAMED
    report.assumed += notes[:_MISMATCHES_NAMED] + [f"The same holds for {counted(more, 'more cell')}."] * (more > 0)
    return state


@lru_cache(maxsize=4096)
def _meant(cell: Quantity, spec: Spec) -> Cell:
    """It may have been typed with either decimal mark. Text that is no quantity stays text."""
    readings = [read_entry(cell.text, spec, decimal) for decimal in ".,"] if cell.text.lstrip()[:1] != "=" else []
    numbers = [each for each in readings if isinstance(each, float | Quantity)]
    if any(isinstance(value := constant(each), float) and math.isclose(value, cell.value) for each in numbers):
        return cell
    return numbers[0] if numbers else cell.text
