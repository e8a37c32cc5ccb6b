"""Making a remedy's edits in the document, as the Try button does."""

from dataclasses import replace

from roofline_gui.analysis.advice.data import Advice, Edit, Remedy
from roofline_gui.core.display import exact
from roofline_gui.core.precision import precision_label
from roofline_gui.core.units import NUMBER, Unit
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Cell, Quantity
from roofline_gui.document.edits import set_cells, set_parameter
from roofline_gui.document.input_columns import input_spec
from roofline_gui.document.machine_edits import set_figures, set_precision
from roofline_gui.document.machine_rows import figure_spec
from roofline_gui.document.references import relaid
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR, State
from roofline_gui.formula.parse import Formula


def tried(snapshot: Snapshot, advice: Advice, remedy: Remedy) -> State:
    """The state after one of the remedies in the advice for `snapshot`, whose `can_try` is true."""
    if not remedy.can_try:
        raise ValueError(f"'{remedy.change}' is no change to the document.")
    state = snapshot.state
    for edit in remedy.edits:
        state = _made(state, edit, advice.row)
    return state


def _made(state: State, edit: Edit, row: int | None) -> State:
    book, key = Book(state), edit.key
    if edit.target == "parameter":
        return set_parameter(state, key, edit.value)
    if edit.target == "workload":
        return replace(state, workload={**state.workload, key: edit.value})
    if edit.target == "machine":
        cell = _changed(book.machines.figure(key, state.active), edit, figure_spec(key).unit)
        return set_figures(state, state.active, {key: cell})
    if row is not None:
        cell = _changed(state.kernels[key][row], edit, input_spec(key).unit)
        return relaid(state, replace(state, kernels=state.kernels.with_cells({key: {row: cell}})))
    if key == "precision":
        return set_precision(state, str(edit.value))
    place = next(place for place, name in book.calculator.kernel_keys.items() if name == key)
    return set_cells(state, CALCULATOR, {place: _changed(state.calculator.get(key), edit, input_spec(key).unit)})


def _changed(cell: Cell, edit: Edit, unit: Unit | None) -> Cell:
    """A formula that is scaled stays a formula."""
    if isinstance(edit.value, str):
        return precision_label(edit.value)
    if edit.value is not None:
        return edit.value / (unit or NUMBER).scale
    factor = 1.0 if edit.factor is None else edit.factor
    if isinstance(cell, Formula):
        return Formula(f"=({cell.text[1:]})*{exact(factor)}")
    number = cell.value if isinstance(cell, Quantity) else cell
    return number * factor if isinstance(number, float) else cell
